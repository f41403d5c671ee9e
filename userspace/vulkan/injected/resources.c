// SPDX-License-Identifier: LGPL-2.1-or-later
#include "resources.h"

static bool fits_like(const VkMemoryRequirements *wider, const VkMemoryRequirements *given)
{
	return wider->size <= given->size && wider->alignment <= given->alignment &&
	       !(given->memoryTypeBits & ~wider->memoryTypeBits);
}

/*
 * What a repeat overwrites must be saved by copying. Returns @given, or @wider with the usage for
 * that, if such an image still fits where the capture puts it.
 */
static const VkImageCreateInfo *copyable_image(struct device *device,
					       const VkImageCreateInfo *given,
					       VkImageCreateInfo *wider)
{
	const VkImageUsageFlags written = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
					  VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT |
					  VK_IMAGE_USAGE_STORAGE_BIT;
	const VkImageCreateInfo *both[] = { wider, given };
	VkMemoryRequirements needs[2];

	*wider = *given;
	wider->usage |= COPYABLE_IMAGE;
	if (layer_role != FRAMES_REPLAY || device->may_be_imageless ||
	    wider->usage == given->usage || !(given->usage & written) ||
	    given->usage & VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT ||
	    given->flags & VK_IMAGE_CREATE_DISJOINT_BIT || given->tiling != VK_IMAGE_TILING_OPTIMAL)
		return given;
	for (int i = 0; i < 2; i++) {
		VkImage trial;

		if (device->next.CreateImage(device->handle, both[i], NULL, &trial))
			return given;
		device->next.GetImageMemoryRequirements(device->handle, trial, &needs[i]);
		device->next.DestroyImage(device->handle, trial, NULL);
	}
	return fits_like(&needs[0], &needs[1]) ? wider : given;
}

/* The same for a buffer. */
static const VkBufferCreateInfo *copyable_buffer(struct device *device,
						 const VkBufferCreateInfo *given,
						 VkBufferCreateInfo *wider)
{
	const VkBufferCreateInfo *both[] = { wider, given };
	VkMemoryRequirements needs[2];

	*wider = *given;
	wider->usage |= COPYABLE_BUFFER;
	if (layer_role != FRAMES_REPLAY || wider->usage == given->usage ||
	    !(given->usage &
	      (VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT)))
		return given;
	for (int i = 0; i < 2; i++) {
		VkBuffer trial;

		if (device->next.CreateBuffer(device->handle, both[i], NULL, &trial))
			return given;
		device->next.GetBufferMemoryRequirements(device->handle, trial, &needs[i]);
		device->next.DestroyBuffer(device->handle, trial, NULL);
	}
	return fits_like(&needs[0], &needs[1]) ? wider : given;
}

static VkResult VKAPI_CALL create_image(VkDevice handle, const VkImageCreateInfo *given,
					const VkAllocationCallbacks *allocator, VkImage *made)
{
	struct device *device = device_of(handle);
	VkImageCreateInfo wider;
	const VkImageCreateInfo *info = copyable_image(device, given, &wider);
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

static VkResult VKAPI_CALL create_buffer(VkDevice handle, const VkBufferCreateInfo *given,
					 const VkAllocationCallbacks *allocator, VkBuffer *made)
{
	struct device *device = device_of(handle);
	VkBufferCreateInfo wider;
	const VkBufferCreateInfo *info = copyable_buffer(device, given, &wider);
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
		.usage = COPYABLE_BUFFER,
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
	HOOK(CreateQueryPool, create_query_pool, NEEDS_TAPES),
	HOOK(CreatePipelineLayout, create_pipeline_layout, NEEDS_TAPES),
	{},
};
