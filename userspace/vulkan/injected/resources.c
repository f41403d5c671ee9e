// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resources.h"

static VkResult VKAPI_CALL create_image(VkDevice handle, const VkImageCreateInfo *info,
					const VkAllocationCallbacks *allocator, VkImage *made)
{
	struct device *device = device_of(handle);
	VkResult result = device->next.CreateImage(handle, info, allocator, made);
	struct image *image;

	LOCKED;
	image = result ? NULL : OBJECT_ADD(device, IMAGE, *made, image);
	if (image) {
		image->info = *info;
		image->info.pNext = NULL;
		image->info.sharingMode = VK_SHARING_MODE_EXCLUSIVE;
		image->info.pQueueFamilyIndices = NULL;
	}
	return result;
}

static VkResult VKAPI_CALL create_buffer(VkDevice handle, const VkBufferCreateInfo *info,
					 const VkAllocationCallbacks *allocator, VkBuffer *made)
{
	struct device *device = device_of(handle);
	VkResult result = device->next.CreateBuffer(handle, info, allocator, made);
	struct buffer *buffer;

	LOCKED;
	buffer = result ? NULL : OBJECT_ADD(device, BUFFER, *made, buffer);
	if (buffer) {
		buffer->usage = info->usage;
		buffer->size = info->size;
	}
	return result;
}

void image_resolve_range(const struct image *image, VkImageSubresourceRange *range)
{
	/* The layers of a view of a volume are its slices, which share one layout. */
	if (image->info.imageType == VK_IMAGE_TYPE_3D)
		range->baseArrayLayer = 0;
	range->levelCount = MIN(range->levelCount, image->info.mipLevels - range->baseMipLevel);
	range->layerCount = MIN(range->layerCount, image->info.arrayLayers - range->baseArrayLayer);
}

static VkResult VKAPI_CALL create_view(VkDevice handle, const VkImageViewCreateInfo *info,
				       const VkAllocationCallbacks *allocator, VkImageView *made)
{
	struct device *device = device_of(handle);
	VkResult result = device->next.CreateImageView(handle, info, allocator, made);
	VkFormatProperties format;
	const struct image *image;
	struct view *view;

	LOCKED;
	view = result ? NULL : OBJECT_ADD(device, IMAGE_VIEW, *made, view);
	if (!view)
		return result;
	view->image = info->image;
	view->range = info->subresourceRange;
	image = OBJECT_FIND(device, IMAGE, info->image);
	if (!image) {
		view->range.levelCount = 1;
		return result;
	}
	image_resolve_range(image, &view->range);
	device->instance->next.GetPhysicalDeviceFormatProperties(device->physical, info->format,
								 &format);
	view->is_filterable = view->range.aspectMask != VK_IMAGE_ASPECT_STENCIL_BIT &&
			      (image->info.tiling == VK_IMAGE_TILING_OPTIMAL ?
				       format.optimalTilingFeatures :
				       format.linearTilingFeatures) &
				      VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
	return result;
}

static VkResult VKAPI_CALL create_framebuffer(VkDevice handle, const VkFramebufferCreateInfo *info,
					      const VkAllocationCallbacks *allocator,
					      VkFramebuffer *made)
{
	struct device *device = device_of(handle);
	VkResult result = device->next.CreateFramebuffer(handle, info, allocator, made);
	struct framebuffer *framebuffer;

	LOCKED;
	framebuffer = result ? NULL : OBJECT_ADD(device, FRAMEBUFFER, *made, framebuffer);
	if (framebuffer && !(info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT)) {
		framebuffer->views = arena_copy(&framebuffer->object.arena, info->pAttachments,
						info->attachmentCount * sizeof(VkImageView));
		framebuffer->nr_views = framebuffer->views ? info->attachmentCount : 0;
	}
	return result;
}

static void release_render_pass(struct object *object)
{
	struct render_pass *pass = (struct render_pass *)object;
	struct device *device = object->arena.device;

	for (int i = 0; i < NR_PARTS; i++)
		device->next.DestroyRenderPass(device->handle, pass->parts[i], NULL);
}

static struct render_pass *add_render_pass(struct device *device, VkRenderPass handle,
					   const void *info, uint32_t nr_attachments,
					   uint32_t nr_subpasses)
{
	struct render_pass *pass = OBJECT_ADD(device, RENDER_PASS, handle, render_pass);
	struct arena *arena;

	if (!pass)
		return NULL;
	arena = &pass->object.arena;
	pass->object.release = release_render_pass;
	pass->info = registry_copy(arena, info);
	pass->attachments = arena_alloc(arena, nr_attachments * sizeof(*pass->attachments));
	pass->subpasses = arena_alloc(arena, nr_subpasses * sizeof(*pass->subpasses));
	if (!pass->attachments || !pass->subpasses)
		return NULL;
	pass->nr_attachments = nr_attachments;
	pass->nr_subpasses = nr_subpasses;
	return pass;
}

/* The two kinds of create info have these members in common, but not their layout. */
#define DESCRIBE_RENDER_PASS(pass, info)                                                          \
	do {                                                                                      \
		for (uint32_t i = 0; i < (info)->attachmentCount; i++) {                          \
			(pass)->attachments[i].from = (info)->pAttachments[i].initialLayout;      \
			(pass)->attachments[i].to = (info)->pAttachments[i].finalLayout;          \
		}                                                                                 \
		for (uint32_t i = 0; i < (info)->subpassCount; i++) {                             \
			typeof((info)->pSubpasses) sub = &(info)->pSubpasses[i];                  \
                                                                                                  \
			for (uint32_t j = 0; j < sub->colorAttachmentCount; j++)                  \
				(pass)->subpasses[i].has_colour |=                                \
					sub->pColorAttachments[j].attachment !=                   \
					VK_ATTACHMENT_UNUSED;                                     \
			(pass)->subpasses[i].has_depth =                                          \
				sub->pDepthStencilAttachment &&                                   \
				sub->pDepthStencilAttachment->attachment != VK_ATTACHMENT_UNUSED; \
		}                                                                                 \
	} while (0)

static VkResult VKAPI_CALL create_render_pass(VkDevice handle, const VkRenderPassCreateInfo *info,
					      const VkAllocationCallbacks *allocator,
					      VkRenderPass *made)
{
	const VkRenderPassMultiviewCreateInfo *multiview =
		chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
	struct device *device = device_of(handle);
	VkResult result = device->next.CreateRenderPass(handle, info, allocator, made);
	struct render_pass *pass;

	LOCKED;
	if (result)
		return result;
	pass = add_render_pass(device, *made, info, info->attachmentCount, info->subpassCount);
	if (!pass)
		return result;
	DESCRIBE_RENDER_PASS(pass, info);
	for (uint32_t i = 0; multiview && i < multiview->subpassCount; i++)
		pass->subpasses[i].view_mask = multiview->pViewMasks[i];
	return result;
}

static VkResult VKAPI_CALL create_render_pass2(VkDevice handle, const VkRenderPassCreateInfo2 *info,
					       const VkAllocationCallbacks *allocator,
					       VkRenderPass *made)
{
	struct device *device = device_of(handle);
	VkResult result = device->next.CreateRenderPass2(handle, info, allocator, made);
	struct render_pass *pass;

	LOCKED;
	if (result)
		return result;
	pass = add_render_pass(device, *made, info, info->attachmentCount, info->subpassCount);
	if (!pass)
		return result;
	DESCRIBE_RENDER_PASS(pass, info);
	for (uint32_t i = 0; i < info->subpassCount; i++)
		pass->subpasses[i].view_mask = info->pSubpasses[i].viewMask;
	return result;
}

static void hand_on(VkAttachmentLoadOp *load, VkAttachmentStoreOp *store, enum part part)
{
	if (part != PART_FIRST && *load != VK_ATTACHMENT_LOAD_OP_NONE_EXT)
		*load = VK_ATTACHMENT_LOAD_OP_LOAD;
	if (part != PART_LAST)
		*store = VK_ATTACHMENT_STORE_OP_STORE;
}

/* With one subpass, resolves do not count for compatibility, so only the last part has them. */
#define CUT_RENDER_PASS(info, Attachment, Subpass, part)                                        \
	do {                                                                                    \
		for (uint32_t i = 0; i < (info)->attachmentCount; i++) {                        \
			Attachment *attachment = (void *)&(info)->pAttachments[i];              \
                                                                                                \
			hand_on(&attachment->loadOp, &attachment->storeOp, part);               \
			hand_on(&attachment->stencilLoadOp, &attachment->stencilStoreOp, part); \
			if ((part) != PART_FIRST)                                               \
				attachment->initialLayout = attachment->finalLayout;            \
		}                                                                               \
		if ((part) != PART_LAST && (info)->subpassCount == 1)                           \
			((Subpass *)(info)->pSubpasses)->pResolveAttachments = NULL;            \
	} while (0)

VkRenderPass render_pass_part(struct render_pass *pass, enum part part)
{
	struct device *device = pass->object.arena.device;
	VkRenderPass *made = &pass->parts[part];
	struct arena arena = { .device = device };
	VkResult result;
	void *copy;

	if (*made || pass->object.arena.incomplete)
		return *made;
	copy = registry_copy(&arena, pass->info);
	if (arena.incomplete) {
		result = VK_ERROR_OUT_OF_HOST_MEMORY;
	} else if (pass->info->sType == VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO) {
		VkRenderPassCreateInfo *info = copy;

		CUT_RENDER_PASS(info, VkAttachmentDescription, VkSubpassDescription, part);
		result = device->next.CreateRenderPass(device->handle, info, NULL, made);
	} else {
		VkRenderPassCreateInfo2 *info = copy;

		CUT_RENDER_PASS(info, VkAttachmentDescription2, VkSubpassDescription2, part);
		for (uint32_t i = 0; part != PART_FIRST && i < info->attachmentCount; i++) {
			VkAttachmentDescriptionStencilLayout *stencil =
				chain_find(info->pAttachments[i].pNext,
					   VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT);

			if (stencil)
				stencil->stencilInitialLayout = stencil->stencilFinalLayout;
		}
		result = device->next.CreateRenderPass2(device->handle, info, NULL, made);
	}
	if (result)
		*made = VK_NULL_HANDLE;
	arena_clear(&arena);
	return *made;
}

static void cut_attachment(const VkRenderingAttachmentInfo *copy, enum part part)
{
	VkRenderingAttachmentInfo *attachment = (VkRenderingAttachmentInfo *)copy;

	if (!attachment)
		return;
	hand_on(&attachment->loadOp, &attachment->storeOp, part);
	if (part != PART_LAST)
		attachment->resolveMode = VK_RESOLVE_MODE_NONE;
}

const VkRenderingInfo *rendering_part(struct arena *arena, const VkRenderingInfo *info,
				      enum part part)
{
	VkRenderingInfo *copy = registry_copy(arena, info);

	if (arena->incomplete)
		return NULL;
	for (uint32_t i = 0; i < copy->colorAttachmentCount; i++)
		cut_attachment(&copy->pColorAttachments[i], part);
	cut_attachment(copy->pDepthAttachment, part);
	cut_attachment(copy->pStencilAttachment, part);
	return copy;
}

static VkResult VKAPI_CALL create_query_pool(VkDevice handle, const VkQueryPoolCreateInfo *info,
					     const VkAllocationCallbacks *allocator,
					     VkQueryPool *made)
{
	struct device *device = device_of(handle);
	VkResult result = device->next.CreateQueryPool(handle, info, allocator, made);
	struct query_pool *pool;

	LOCKED;
	pool = result ? NULL : OBJECT_ADD(device, QUERY_POOL, *made, query_pool);
	if (pool)
		pool->type = info->queryType;
	return result;
}

static VkResult VKAPI_CALL create_pipeline_layout(VkDevice handle,
						  const VkPipelineLayoutCreateInfo *info,
						  const VkAllocationCallbacks *allocator,
						  VkPipelineLayout *made)
{
	struct device *device = device_of(handle);
	VkResult result = device->next.CreatePipelineLayout(handle, info, allocator, made);
	struct pipeline_layout *layout;

	LOCKED;
	layout = result ? NULL : OBJECT_ADD(device, PIPELINE_LAYOUT, *made, pipeline_layout);
	if (!layout)
		return result;
	layout->sets = arena_copy(&layout->object.arena, info->pSetLayouts,
				  info->setLayoutCount * sizeof(*layout->sets));
	for (uint32_t i = 0; i < info->setLayoutCount; i++)
		arena_hold(&layout->object.arena, VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT,
			   (uint64_t)info->pSetLayouts[i]);
	return result;
}

static VkResult VKAPI_CALL create_swapchain(VkDevice handle, const VkSwapchainCreateInfoKHR *given,
					    const VkAllocationCallbacks *allocator,
					    VkSwapchainKHR *made)
{
	struct device *device = device_of(handle);
	VkSwapchainCreateInfoKHR info = *given;
	VkSurfaceCapabilitiesKHR surface;
	struct swapchain *swapchain;
	VkResult result;

	if (!device->instance->next.GetPhysicalDeviceSurfaceCapabilitiesKHR(device->physical,
									    info.surface, &surface))
		info.imageUsage |= surface.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
	result = device->next.CreateSwapchainKHR(handle, &info, allocator, made);
	if (result || !(info.imageUsage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT))
		return result;

	LOCKED;
	swapchain = OBJECT_ADD(device, SWAPCHAIN_KHR, *made, swapchain);
	if (swapchain) {
		swapchain->format = info.imageFormat;
		swapchain->extent = info.imageExtent;
	}
	return result;
}

static void VKAPI_CALL destroy_swapchain(VkDevice handle, VkSwapchainKHR swapchain,
					 const VkAllocationCallbacks *allocator)
{
	object_destroy(handle, VK_OBJECT_TYPE_SWAPCHAIN_KHR, (uint64_t)swapchain, allocator);
}

VkDeviceMemory memory_allocate(struct device *device, const VkMemoryRequirements *needs,
			       VkMemoryPropertyFlags flags)
{
	VkMemoryAllocateInfo info = { .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
				      .allocationSize = needs->size };
	VkPhysicalDeviceMemoryProperties types;
	VkDeviceMemory memory;

	device->instance->next.GetPhysicalDeviceMemoryProperties(device->physical, &types);
	for (; info.memoryTypeIndex < types.memoryTypeCount; info.memoryTypeIndex++) {
		if (needs->memoryTypeBits >> info.memoryTypeIndex & 1 &&
		    (types.memoryTypes[info.memoryTypeIndex].propertyFlags & flags) == flags &&
		    !device->next.AllocateMemory(device->handle, &info, NULL, &memory))
			return memory;
	}
	return VK_NULL_HANDLE;
}

bool buffer_create(struct device *device, VkDeviceSize size, VkMemoryPropertyFlags flags,
		   VkBuffer *buffer, VkDeviceMemory *memory)
{
	const VkBufferCreateInfo info = {
		.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
		.size = size,
		.usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
	};
	VkMemoryRequirements needs;

	if (device->next.CreateBuffer(device->handle, &info, NULL, buffer))
		return false;
	device->next.GetBufferMemoryRequirements(device->handle, *buffer, &needs);
	*memory = memory_allocate(device, &needs, flags);
	if (*memory && !device->next.BindBufferMemory(device->handle, *buffer, *memory, 0))
		return true;
	device->next.DestroyBuffer(device->handle, *buffer, NULL);
	device->next.FreeMemory(device->handle, *memory, NULL);
	return false;
}

const struct hook resource_hooks[] = {
	HOOK(CreateImage, create_image, NEEDS_DESCRIPTORS),
	HOOK(CreateBuffer, create_buffer, NEEDS_DESCRIPTORS),
	HOOK(CreateImageView, create_view, NEEDS_DESCRIPTORS),
	HOOK(CreateFramebuffer, create_framebuffer, NEEDS_DESCRIPTORS),
	HOOK(CreateRenderPass, create_render_pass, NEEDS_TAPES),
	HOOK(CreateRenderPass2, create_render_pass2, NEEDS_TAPES),
	HOOK(CreateQueryPool, create_query_pool, NEEDS_TAPES),
	HOOK(CreatePipelineLayout, create_pipeline_layout, NEEDS_TAPES),
	HOOK(CreateSwapchainKHR, create_swapchain, NEEDS_SWAPCHAINS),
	HOOK(DestroySwapchainKHR, destroy_swapchain, NEEDS_SWAPCHAINS),
	{},
};
