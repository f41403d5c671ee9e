// SPDX-License-Identifier: GPL-2.0-or-later
#include "scene.h"

#include <vulkan_shaders.h>

#define NR_BINDINGS 4
#define SHADER(code) create_shader(code, sizeof(code))
/* Where the specification says that a pointer is ignored. */
#define IGNORED ((void *)8)

static const VkDescriptorType types[NR_BINDINGS] = {
	VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
	VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
	VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
	VK_DESCRIPTOR_TYPE_SAMPLER,
};

void give_descriptors(VkCommandBuffer buffer, VkPipelineBindPoint point)
{
	const VkDescriptorImageInfo image = { gpu.sampler, gpu.texture.view,
					      VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL };
	const VkDescriptorBufferInfo clock = { gpu.clock, 0, VK_WHOLE_SIZE };
	VkWriteDescriptorSet writes[NR_BINDINGS];

	for (uint32_t i = 0; i < NR_BINDINGS; i++)
		writes[i] = *INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = gpu.set,
				  .dstBinding = i, .descriptorCount = 1, .descriptorType = types[i],
				  .pImageInfo = i ? &image : IGNORED,
				  .pBufferInfo = i ? IGNORED : &clock);
	if (!buffer)
		vkUpdateDescriptorSets(gpu.device, NR_BINDINGS, writes, 0, NULL);
	else if (ways.push)
		EXTENSION(vkCmdPushDescriptorSetKHR, buffer, point, gpu.layout, 0, NR_BINDINGS,
			  writes);
	else
		vkCmdBindDescriptorSets(buffer, point, gpu.layout, 0, 1, &gpu.set, 0, NULL);
}

static void create_layouts(void)
{
	VkDescriptorSetLayoutBinding bindings[NR_BINDINGS];
	const VkPushConstantRange constants = { STAGES, 0, 48 };
	VkDescriptorPoolSize sizes[NR_BINDINGS];

	for (uint32_t i = 0; i < NR_BINDINGS; i++) {
		bindings[i] =
			(VkDescriptorSetLayoutBinding){ i, types[i], 1, VK_SHADER_STAGE_ALL, NULL };
		sizes[i] = (VkDescriptorPoolSize){ types[i], 1 };
	}
	CHECK(vkCreateDescriptorSetLayout(
		gpu.device,
		INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
		     .flags = ways.push ? VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR :
					  0,
		     .bindingCount = NR_BINDINGS, .pBindings = bindings),
		NULL, &gpu.set_layout));
	CHECK(vkCreatePipelineLayout(gpu.device,
				     INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
					  .setLayoutCount = 1, .pSetLayouts = &gpu.set_layout,
					  .pushConstantRangeCount = 1,
					  .pPushConstantRanges = &constants),
				     NULL, &gpu.layout));
	if (ways.push)
		return;
	CHECK(vkCreateDescriptorPool(gpu.device,
				     INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
					  .maxSets = 1, .poolSizeCount = NR_BINDINGS,
					  .pPoolSizes = sizes),
				     NULL, &gpu.set_pool));
	CHECK(vkAllocateDescriptorSets(gpu.device,
				       INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
					    .descriptorPool = gpu.set_pool, .descriptorSetCount = 1,
					    .pSetLayouts = &gpu.set_layout),
				       &gpu.set));
	give_descriptors(NULL, 0);
}

static void create_render_pass(void)
{
	const VkImageLayout layout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
	const VkAttachmentDescription attachments[] = {
		{ .format = FORMAT,
		  .samples = VK_SAMPLE_COUNT_1_BIT,
		  .loadOp = ways.trail ? VK_ATTACHMENT_LOAD_OP_LOAD : VK_ATTACHMENT_LOAD_OP_CLEAR,
		  .initialLayout = layout,
		  .finalLayout = layout },
		{ .format = FORMAT,
		  .samples = VK_SAMPLE_COUNT_4_BIT,
		  .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
		  .storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE,
		  .finalLayout = layout },
	};
	const VkAttachmentReference references[] = { { 0, layout }, { 1, layout } };
	const VkSubpassDescription subpass = { .colorAttachmentCount = 1,
					       .pColorAttachments = &references[ways.msaa],
					       .pResolveAttachments = ways.msaa ? references :
										  NULL };
	const VkSubpassDependency dependency = {
		0,
		1,
		VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
		VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
		VK_ACCESS_MEMORY_WRITE_BIT,
		VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
		0,
	};
	const void *views = INFO(RenderPassMultiviewCreateInfo, RENDER_PASS_MULTIVIEW_CREATE_INFO,
				 .subpassCount = 1 + ways.subpasses,
				 .pViewMasks = (uint32_t[]){ 3, 3 });

	CHECK(vkCreateRenderPass(gpu.device,
				 INFO(RenderPassCreateInfo, RENDER_PASS_CREATE_INFO,
				      .pNext = ways.multiview ? views : NULL,
				      .attachmentCount = 1 + ways.msaa, .pAttachments = attachments,
				      .subpassCount = 1 + ways.subpasses,
				      .pSubpasses = (VkSubpassDescription[]){ subpass, subpass },
				      .dependencyCount = ways.subpasses,
				      .pDependencies = &dependency),
				 NULL, &gpu.render_pass));
	CHECK(vkCreateFramebuffer(gpu.device,
				  INFO(FramebufferCreateInfo, FRAMEBUFFER_CREATE_INFO,
				       .renderPass = gpu.render_pass,
				       .attachmentCount = 1 + ways.msaa,
				       .pAttachments =
					       (VkImageView[]){ gpu.canvas.view, gpu.samples.view },
				       .width = gpu.size, .height = gpu.size, .layers = 1),
				  NULL, &gpu.framebuffer));
}

static VkShaderModule create_shader(const uint32_t *code, size_t size)
{
	VkShaderModule module;

	CHECK(vkCreateShaderModule(gpu.device,
				   INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO,
					.codeSize = size, .pCode = code),
				   NULL, &module));
	return module;
}

static VkPipelineShaderStageCreateInfo stage_of(VkShaderStageFlagBits stage, VkShaderModule module)
{
	return *INFO(PipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
		     .stage = stage, .module = module, .pName = "main");
}

static VkPipeline create_pipeline(const VkGraphicsPipelineCreateInfo *info)
{
	VkPipeline pipeline;

	CHECK(vkCreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, info, NULL, &pipeline));
	return pipeline;
}

/* One library for each of the four subsets. */
static VkPipeline link_pipeline(const VkGraphicsPipelineCreateInfo *whole, VkPipeline *libraries)
{
	for (int i = 0; i < 4; i++) {
		VkGraphicsPipelineCreateInfo info = *whole;

		info.pNext = INFO(GraphicsPipelineLibraryCreateInfoEXT,
				  GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
				  .pNext = (void *)whole->pNext, .flags = 1 << i);
		info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
		info.stageCount = i == 1 || i == 2;
		info.pStages += i == 2;
		libraries[i] = create_pipeline(&info);
	}
	return create_pipeline(
		INFO(GraphicsPipelineCreateInfo, GRAPHICS_PIPELINE_CREATE_INFO,
		     .pNext = INFO(PipelineLibraryCreateInfoKHR, PIPELINE_LIBRARY_CREATE_INFO_KHR,
				   .libraryCount = 4, .pLibraries = libraries),
		     .layout = gpu.layout, .renderPass = whole->renderPass,
		     .subpass = whole->subpass));
}

static VkShaderModule fragment_shader(enum material material)
{
	if (material == TEXTURED)
		return ways.separate ? SHADER(SEPARATE) : SHADER(COMBINED);
	return material == SHADED ? SHADER(COSTLY) : SHADER(PLAIN);
}

static VkPipeline create_material(enum material material)
{
	const VkPipelineShaderStageCreateInfo stages[] = {
		stage_of(VK_SHADER_STAGE_VERTEX_BIT, SHADER(GRID)),
		stage_of(VK_SHADER_STAGE_FRAGMENT_BIT, fragment_shader(material)),
	};
	const VkDynamicState dynamic[] = { VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT,
					   VK_DYNAMIC_STATE_SCISSOR,
					   VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT };
	const VkPipelineColorBlendAttachmentState blend = {
		.blendEnable = material == BLENDED,
		.srcColorBlendFactor = VK_BLEND_FACTOR_SRC_ALPHA,
		.dstColorBlendFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
		.colorWriteMask = 0xf,
	};
	const VkViewport viewport = { 0, 0, gpu.size, gpu.size, 0, 1 };
	const VkRect2D scissor = { .extent = { gpu.size, gpu.size } };
	const void *rendering = INFO(PipelineRenderingCreateInfo, PIPELINE_RENDERING_CREATE_INFO,
				     .viewMask = 3 * ways.multiview, .colorAttachmentCount = 1,
				     .pColorAttachmentFormats = (VkFormat[]){ FORMAT });
	const VkGraphicsPipelineCreateInfo info = {
		.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
		.pNext = ways.dynamic ? rendering : NULL,
		.stageCount = 2,
		.pStages = stages,
		.pVertexInputState = INFO(PipelineVertexInputStateCreateInfo,
					  PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO),
		.pInputAssemblyState = INFO(PipelineInputAssemblyStateCreateInfo,
					    PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
					    .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
		.pViewportState = INFO(PipelineViewportStateCreateInfo,
				       PIPELINE_VIEWPORT_STATE_CREATE_INFO,
				       .viewportCount = !ways.dynamic, .pViewports = &viewport,
				       .scissorCount = 1, .pScissors = &scissor),
		.pRasterizationState = INFO(PipelineRasterizationStateCreateInfo,
					    PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
					    .lineWidth = 1),
		.pMultisampleState = INFO(PipelineMultisampleStateCreateInfo,
					  PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
					  .rasterizationSamples = ways.msaa ?
									  VK_SAMPLE_COUNT_4_BIT :
									  VK_SAMPLE_COUNT_1_BIT),
		.pDepthStencilState = INFO(PipelineDepthStencilStateCreateInfo,
					   PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO),
		.pColorBlendState = INFO(PipelineColorBlendStateCreateInfo,
					 PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
					 .attachmentCount = 1, .pAttachments = &blend),
		.pDynamicState =
			INFO(PipelineDynamicStateCreateInfo, PIPELINE_DYNAMIC_STATE_CREATE_INFO,
			     .dynamicStateCount = 3 * ways.dynamic, .pDynamicStates = dynamic),
		.layout = gpu.layout,
		.renderPass = gpu.render_pass,
		.subpass = ways.subpasses && material == BLENDED,
	};
	VkPipeline pipeline = ways.libraries ? link_pipeline(&info, gpu.libraries[material]) :
					       create_pipeline(&info);

	vkDestroyShaderModule(gpu.device, stages[0].module, NULL);
	vkDestroyShaderModule(gpu.device, stages[1].module, NULL);
	return pipeline;
}

void pipelines_create(void)
{
	VkPipelineShaderStageCreateInfo step = stage_of(VK_SHADER_STAGE_COMPUTE_BIT, SHADER(STEP));

	create_layouts();
	if (!ways.dynamic)
		create_render_pass();
	for (int i = 0; i < NR_MATERIALS; i++)
		gpu.pipelines[i] = create_material(i);
	CHECK(vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1,
				       INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
					    .stage = step, .layout = gpu.layout),
				       NULL, &gpu.step));
	vkDestroyShaderModule(gpu.device, step.module, NULL);
}
