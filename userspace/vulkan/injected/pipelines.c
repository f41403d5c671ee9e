// SPDX-License-Identifier: LGPL-2.1-or-later
#include "pipelines.h"
#include "resources.h"
#include "spirv.h"

#define VERTEX_INPUT VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT
#define PRE_RASTER VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT
#define FRAGMENT VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT
#define OUTPUT VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT

#define VIEWPORT FRAMES_BIT(FRAMES_VIEWPORT_1X1)
#define SCISSOR FRAMES_BIT(FRAMES_SCISSOR_1X1)
#define SIMPLE_SHADER FRAMES_BIT(FRAMES_SIMPLE_SHADER)
#define NO_BLENDING FRAMES_BIT(FRAMES_NO_BLENDING)

/* Only fragment shaders have their @code kept. */
struct shader {
	struct object object;
	struct spirv_facts facts;
	const uint32_t *code;
	size_t size;
};

struct pipeline_twin {
	struct pipeline_twin *next;
	__u32 effects;
	VkPipeline handle;
};

/* A create info, and the states that have to be changed to take ignored pointers out of it. */
struct tidy_info {
	VkGraphicsPipelineCreateInfo info;
	VkPipelineViewportStateCreateInfo viewport;
	VkPipelineColorBlendStateCreateInfo blend;
};

static VkResult VKAPI_CALL create_shader(VkDevice handle, const VkShaderModuleCreateInfo *info,
					 const VkAllocationCallbacks *allocator,
					 VkShaderModule *made)
{
	struct device *device = device_of(handle);
	VkResult result = device->next.CreateShaderModule(handle, info, allocator, made);
	struct spirv_facts facts = spirv_inspect(info->pCode, info->codeSize);
	struct shader *shader;

	LOCKED;
	shader = result ? NULL : OBJECT_ADD(device, SHADER_MODULE, *made, shader);
	if (!shader)
		return result;
	shader->facts = facts;
	shader->size = info->codeSize;
	if (facts.is_fragment)
		shader->code = arena_copy(&shader->object.arena, info->pCode, info->codeSize);
	return result;
}

/* A stage has a module, or its code in its chain, or only an identifier, which tells nothing. */
static struct shader shader_of(struct device *device, const VkPipelineShaderStageCreateInfo *stage)
{
	const struct shader *module = OBJECT_FIND(device, SHADER_MODULE, stage->module);
	const VkShaderModuleCreateInfo *given =
		chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
	struct shader shader = { .facts.samples = true };

	if (module)
		return *module;
	if (given) {
		shader.facts = spirv_inspect(given->pCode, given->codeSize);
		shader.code = shader.facts.is_fragment ? given->pCode : NULL;
		shader.size = given->codeSize;
	}
	return shader;
}

static bool is_dynamic(const VkGraphicsPipelineCreateInfo *info, VkDynamicState state)
{
	for (uint32_t i = 0; info->pDynamicState && i < info->pDynamicState->dynamicStateCount;
	     i++) {
		if (info->pDynamicState->pDynamicStates[i] == state)
			return true;
	}
	return false;
}

static VkPipelineLibraryCreateInfoKHR *libraries_of(const VkGraphicsPipelineCreateInfo *info)
{
	return chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
}

/* The subsets of a pipeline's state that @info gives itself. */
static VkGraphicsPipelineLibraryFlagsEXT subsets_of(const VkGraphicsPipelineCreateInfo *info)
{
	const VkGraphicsPipelineLibraryCreateInfoEXT *library =
		chain_find(info->pNext,
			   VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
	const VkPipelineLibraryCreateInfoKHR *linked = libraries_of(info);

	if (library)
		return library->flags;
	if (info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR || (linked && linked->libraryCount))
		return 0;
	return VERTEX_INPUT | PRE_RASTER | FRAGMENT | OUTPUT;
}

static struct subpass targets_of(struct device *device, const VkGraphicsPipelineCreateInfo *info,
				 VkGraphicsPipelineLibraryFlagsEXT subsets)
{
	const struct render_pass *pass = OBJECT_FIND(device, RENDER_PASS, info->renderPass);
	const VkPipelineRenderingCreateInfo *rendering =
		chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);

	if (pass && info->subpass < pass->nr_subpasses)
		return pass->subpasses[info->subpass];
	return (struct subpass){
		.has_colour = rendering && rendering->colorAttachmentCount,
		.has_depth = !(subsets & OUTPUT) ||
			     (rendering && (rendering->depthAttachmentFormat ||
					    rendering->stencilAttachmentFormat)),
	};
}

static void tidy_shading(struct pipeline *pipeline, struct tidy_info *tidy,
			 VkGraphicsPipelineLibraryFlagsEXT subsets)
{
	VkGraphicsPipelineCreateInfo *info = &tidy->info;
	VkShaderStageFlags stages = 0;

	if (!(subsets & (PRE_RASTER | FRAGMENT)))
		info->stageCount = 0;
	for (uint32_t i = 0; i < info->stageCount; i++) {
		stages |= info->pStages[i].stage;
		pipeline->samples |=
			shader_of(pipeline->object.arena.device, &info->pStages[i]).facts.samples;
	}
	if (stages & VK_SHADER_STAGE_FRAGMENT_BIT)
		pipeline->fixed |= SIMPLE_SHADER;
	if (!(stages & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT))
		info->pTessellationState = NULL;
	if (!(subsets & VERTEX_INPUT) || stages & VK_SHADER_STAGE_MESH_BIT_EXT) {
		info->pVertexInputState = NULL;
		info->pInputAssemblyState = NULL;
	}
	if (is_dynamic(info, VK_DYNAMIC_STATE_VERTEX_INPUT_EXT))
		info->pVertexInputState = NULL;
}

static void tidy_rasterization(struct pipeline *pipeline, struct tidy_info *tidy,
			       VkGraphicsPipelineLibraryFlagsEXT subsets)
{
	VkGraphicsPipelineCreateInfo *info = &tidy->info;

	if (!(subsets & PRE_RASTER))
		info->pRasterizationState = NULL;
	pipeline->discards |= info->pRasterizationState &&
			      info->pRasterizationState->rasterizerDiscardEnable &&
			      !is_dynamic(info, VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE);
	if (!(subsets & PRE_RASTER) || pipeline->discards) {
		info->pViewportState = NULL;
		return;
	}
	if (is_dynamic(info, VK_DYNAMIC_STATE_VIEWPORT) ||
	    is_dynamic(info, VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT))
		pipeline->dynamic |= VIEWPORT;
	if (is_dynamic(info, VK_DYNAMIC_STATE_SCISSOR) ||
	    is_dynamic(info, VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT))
		pipeline->dynamic |= SCISSOR;
	if (!info->pViewportState)
		return;
	pipeline->fixed |= (VIEWPORT | SCISSOR) & ~pipeline->dynamic;
	tidy->viewport = *info->pViewportState;
	info->pViewportState = &tidy->viewport;
	if (pipeline->dynamic & VIEWPORT)
		tidy->viewport.pViewports = NULL;
	if (pipeline->dynamic & SCISSOR)
		tidy->viewport.pScissors = NULL;
}

static void tidy_output(struct pipeline *pipeline, struct tidy_info *tidy,
			VkGraphicsPipelineLibraryFlagsEXT subsets)
{
	VkGraphicsPipelineCreateInfo *info = &tidy->info;
	struct subpass targets = targets_of(pipeline->object.arena.device, info, subsets);

	if (pipeline->discards)
		subsets = 0;
	if (!(subsets & (FRAGMENT | OUTPUT)))
		info->pMultisampleState = NULL;
	if (!(subsets & FRAGMENT) || !targets.has_depth)
		info->pDepthStencilState = NULL;
	if (!(subsets & OUTPUT) || !targets.has_colour) {
		info->pColorBlendState = NULL;
		return;
	}
	if (is_dynamic(info, VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT))
		pipeline->dynamic |= NO_BLENDING;
	if (!info->pColorBlendState)
		return;
	tidy->blend = *info->pColorBlendState;
	info->pColorBlendState = &tidy->blend;
	if (!(pipeline->dynamic & NO_BLENDING)) {
		for (uint32_t i = 0; i < tidy->blend.attachmentCount; i++)
			pipeline->fixed |= tidy->blend.pAttachments[i].blendEnable ? NO_BLENDING :
										     0;
	}
}

static void release_pipeline(struct object *object)
{
	struct device *device = object->arena.device;

	for (struct pipeline_twin *twin = ((struct pipeline *)object)->twins; twin;
	     twin = twin->next)
		device->next.DestroyPipeline(device->handle, twin->handle, NULL);
}

static void add_pipeline(struct device *device, VkPipeline handle,
			 const VkGraphicsPipelineCreateInfo *info)
{
	struct pipeline *pipeline = OBJECT_ADD(device, PIPELINE, handle, pipeline);
	const VkPipelineLibraryCreateInfoKHR *linked = libraries_of(info);
	VkGraphicsPipelineLibraryFlagsEXT subsets = subsets_of(info);
	struct tidy_info tidy = { .info = *info };

	if (!pipeline)
		return;
	pipeline->object.release = release_pipeline;
	for (uint32_t i = 0; linked && i < linked->libraryCount; i++) {
		struct pipeline *library = OBJECT_FIND(device, PIPELINE, linked->pLibraries[i]);

		if (!library) {
			pipeline->object.arena.incomplete = true;
			continue;
		}
		arena_keep(&pipeline->object.arena, &library->object);
		pipeline->fixed |= library->fixed;
		pipeline->dynamic |= library->dynamic;
		pipeline->samples |= library->samples;
		pipeline->discards |= library->discards;
	}
	tidy_shading(pipeline, &tidy, subsets);
	tidy_rasterization(pipeline, &tidy, subsets);
	tidy_output(pipeline, &tidy, subsets);
	tidy.info.flags &= ~(VK_PIPELINE_CREATE_DERIVATIVE_BIT |
			     VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT);
	pipeline->info = registry_copy(&pipeline->object.arena, &tidy.info);
}

static VkResult VKAPI_CALL create_pipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
					    const VkGraphicsPipelineCreateInfo *infos,
					    const VkAllocationCallbacks *allocator,
					    VkPipeline *made)
{
	struct device *device = device_of(handle);
	VkResult result =
		device->next.CreateGraphicsPipelines(handle, cache, count, infos, allocator, made);

	LOCKED;
	for (uint32_t i = 0; i < count; i++) {
		if (made[i])
			add_pipeline(device, made[i], &infos[i]);
	}
	return result;
}

void shrink_viewports(const VkViewport *viewports, uint32_t count)
{
	for (VkViewport *each = (VkViewport *)viewports; each && count--; each++) {
		each->width = 1;
		/* A negative height flips the picture, and with it the faces that are culled. */
		each->height = each->height < 0 ? -1 : 1;
	}
}

void shrink_scissors(const VkRect2D *scissors, uint32_t count)
{
	for (VkRect2D *each = (VkRect2D *)scissors; each && count--; each++) {
		each->extent.width = MIN(each->extent.width, 1);
		each->extent.height = MIN(each->extent.height, 1);
	}
}

/* Any @module that it makes is the caller's to destroy. */
static bool simplify(struct arena *arena, VkPipelineShaderStageCreateInfo *stage,
		     VkShaderModule *module)
{
	VkShaderModuleCreateInfo *given =
		chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
	VkShaderModuleCreateInfo own = { .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO };
	VkShaderModuleCreateInfo *info = given && !stage->module ? given : &own;
	struct device *device = arena->device;
	struct shader shader = shader_of(device, stage);

	if (!shader.code)
		return false;
	info->codeSize = shader.size;
	info->pCode = spirv_simplify(arena, shader.code, &info->codeSize, stage->pName);
	if (!info->pCode || info == given)
		return info->pCode;
	if (device->next.CreateShaderModule(device->handle, info, NULL, &stage->module))
		return false;
	*module = stage->module;
	return true;
}

static bool apply(struct arena *arena, VkGraphicsPipelineCreateInfo *info, __u32 effects,
		  VkShaderModule *module)
{
	const VkPipelineViewportStateCreateInfo *viewport = info->pViewportState;
	const VkPipelineColorBlendStateCreateInfo *blend = info->pColorBlendState;
	const VkPipelineLibraryCreateInfoKHR *linked = libraries_of(info);

	for (uint32_t i = 0; linked && i < linked->libraryCount; i++) {
		VkPipeline *library = (VkPipeline *)&linked->pLibraries[i];

		*library = pipeline_with(OBJECT_FIND(arena->device, PIPELINE, *library), effects);
		if (!*library)
			return false;
	}
	if (viewport && effects & VIEWPORT)
		shrink_viewports(viewport->pViewports, viewport->viewportCount);
	if (viewport && effects & SCISSOR)
		shrink_scissors(viewport->pScissors, viewport->scissorCount);
	for (uint32_t i = 0; blend && effects & NO_BLENDING && i < blend->attachmentCount; i++)
		((VkPipelineColorBlendAttachmentState *)blend->pAttachments)[i].blendEnable = false;
	for (uint32_t i = 0; effects & SIMPLE_SHADER && i < info->stageCount; i++) {
		if (info->pStages[i].stage == VK_SHADER_STAGE_FRAGMENT_BIT)
			return simplify(arena, (void *)&info->pStages[i], module);
	}
	return true;
}

static VkPipeline make_twin(const struct pipeline *pipeline, __u32 effects)
{
	struct device *device = pipeline->object.arena.device;
	struct arena arena = { .device = device };
	VkGraphicsPipelineCreateInfo *info = registry_copy(&arena, pipeline->info);
	VkShaderModule module = VK_NULL_HANDLE;
	VkPipeline twin = VK_NULL_HANDLE;

	/* A failure leaves the handle null. */
	if (!arena.incomplete && apply(&arena, info, effects, &module))
		device->next.CreateGraphicsPipelines(device->handle, VK_NULL_HANDLE, 1, info, NULL,
						     &twin);
	device->next.DestroyShaderModule(device->handle, module, NULL);
	arena_clear(&arena);
	return twin;
}

VkPipeline pipeline_with(struct pipeline *pipeline, __u32 effects)
{
	struct pipeline_twin *twin = pipeline->twins;

	effects &= pipeline->fixed;
	if (!effects)
		return (VkPipeline)pipeline->object.key.handle;
	while (twin && twin->effects != effects)
		twin = twin->next;
	if (twin)
		return twin->handle;
	twin = arena_alloc(&pipeline->object.arena, sizeof(*twin));
	if (!twin || pipeline->object.arena.incomplete)
		return VK_NULL_HANDLE;
	*twin = (struct pipeline_twin){ pipeline->twins, effects, make_twin(pipeline, effects) };
	pipeline->twins = twin;
	return twin->handle;
}

const struct hook pipeline_hooks[] = {
	HOOK(CreateShaderModule, create_shader, NEEDS_PIPELINES),
	HOOK(CreateGraphicsPipelines, create_pipelines, NEEDS_PIPELINES),
	{},
};
