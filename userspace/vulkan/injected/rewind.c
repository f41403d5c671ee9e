// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Images that the frame moves, draws into or writes get their first layout back, and their contents
 * unless it discards those. Buffers get back the ranges that copies and dispatches may write. The
 * contents of what cannot be copied stay as the frame leaves them.
 */
#include "descriptors.h"
#include "picture.h"
#include "resources.h"
#include "rewind.h"

#define CHUNK_SIZE (8 << 20)
#define UNTOUCHED VK_IMAGE_LAYOUT_MAX_ENUM
#define SOURCE VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL
#define TARGET VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL

/* Of one level of one layer. */
struct layouts {
	VkImageLayout first, last;
	VkImageAspectFlags aspects;
	bool is_saved;
};

struct history {
	struct history *next;
	const struct image *image;
	struct queue *queue;
	VkImage copy;
	struct layouts layouts[];
};

struct saved_range {
	struct queue *queue;
	VkBuffer buffer, chunk;
	VkBufferCopy back;
};

struct used_set {
	struct device *device;
	VkDescriptorSet handle;
	uint64_t serial;
};

/* The process ends with the last repeat, so none of this is freed. @queue and @buffer are saving. */
static struct {
	struct history *histories;
	VECTOR(struct saved_range) ranges;
	VECTOR(struct used_set) sets;
	VECTOR(struct queue *) queues;
	VkBuffer chunk;
	VkDeviceSize chunk_size, chunk_used;
	struct queue *queue;
	VkCommandBuffer buffer;
} saved;

static VkImage create_copy(struct device *device, const struct image *image)
{
	VkImageCreateInfo info = image->info;
	VkMemoryRequirements needs;
	VkDeviceMemory memory;
	VkImage copy;

	if (~info.usage & COPYABLE_IMAGE || info.flags & VK_IMAGE_CREATE_DISJOINT_BIT)
		return VK_NULL_HANDLE;
	info.flags = 0;
	info.usage = COPYABLE_IMAGE;
	info.tiling = VK_IMAGE_TILING_OPTIMAL;
	info.initialLayout = VK_IMAGE_LAYOUT_UNDEFINED;
	if (device->next.CreateImage(device->handle, &info, NULL, &copy))
		return VK_NULL_HANDLE;
	device->next.GetImageMemoryRequirements(device->handle, copy, &needs);
	memory = memory_allocate(device, &needs, 0);
	if (memory && !device->next.BindImageMemory(device->handle, copy, memory, 0))
		return copy;
	return VK_NULL_HANDLE;
}

static struct history *history_of(struct image *image)
{
	size_t count = (size_t)image->info.mipLevels * image->info.arrayLayers;
	struct history *history = image->history;

	if (history)
		return history;
	history = calloc(1, sizeof(*history) + count * sizeof(*history->layouts));
	if (!history)
		return NULL;
	*history = (struct history){ saved.histories, image, saved.queue, VK_NULL_HANDLE };
	for (size_t i = 0; i < count; i++)
		history->layouts[i].first = UNTOUCHED;
	saved.histories = history;
	image->history = history;
	return history;
}

static VkImageSubresourceRange range_of(const struct history *history, size_t index)
{
	uint32_t nr_layers = history->image->info.arrayLayers;

	return (VkImageSubresourceRange){ history->layouts[index].aspects, index / nr_layers, 1,
					  index % nr_layers, 1 };
}

static void copy_level(const struct history *history, VkCommandBuffer buffer,
		       const VkImageSubresourceRange *range, VkImage from, VkImage to)
{
	const VkExtent3D *extent = &history->image->info.extent;
	uint32_t level = range->baseMipLevel;
	const VkImageSubresourceLayers where = { range->aspectMask, level, range->baseArrayLayer,
						 1 };
	const VkImageCopy region = {
		.srcSubresource = where,
		.dstSubresource = where,
		.extent = { extent->width >> level ?: 1, extent->height >> level ?: 1,
			    extent->depth >> level ?: 1 },
	};

	history->queue->device->next.CmdCopyImage(buffer, from, SOURCE, to, TARGET, 1, &region);
}

static bool can_return_to(VkImageLayout layout)
{
	return layout != VK_IMAGE_LAYOUT_UNDEFINED && layout != VK_IMAGE_LAYOUT_PREINITIALIZED &&
	       layout != UNTOUCHED;
}

static void save_level(struct history *history, size_t index)
{
	VkImage image = (VkImage)history->image->object.key.handle;
	VkImageSubresourceRange range = range_of(history, index);
	struct layouts *layouts = &history->layouts[index];
	struct device *device = saved.queue->device;

	if (!can_return_to(layouts->first))
		return;
	history->copy = history->copy ?: create_copy(device, history->image);
	if (!history->copy)
		return;
	record_transition(device, saved.buffer, history->copy, &range, VK_IMAGE_LAYOUT_UNDEFINED,
			  TARGET);
	record_transition(device, saved.buffer, image, &range, layouts->first, SOURCE);
	copy_level(history, saved.buffer, &range, image, history->copy);
	record_transition(device, saved.buffer, image, &range, SOURCE, layouts->first);
	record_transition(device, saved.buffer, history->copy, &range, TARGET, SOURCE);
	layouts->is_saved = true;
}

/* Depth and stencil are followed as one, unless the layout is only for one of them. */
static VkImageAspectFlags aspects_of(VkFormat format, VkImageAspectFlags given,
				     VkImageLayout layout)
{
	if (format < VK_FORMAT_D16_UNORM_S8_UINT || format > VK_FORMAT_D32_SFLOAT_S8_UINT)
		return given;
	if (layout == VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_OPTIMAL ||
	    layout == VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL)
		return VK_IMAGE_ASPECT_DEPTH_BIT;
	if (layout == VK_IMAGE_LAYOUT_STENCIL_ATTACHMENT_OPTIMAL ||
	    layout == VK_IMAGE_LAYOUT_STENCIL_READ_ONLY_OPTIMAL)
		return 0;
	return VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;
}

static void touch_image(VkImage handle, VkImageSubresourceRange range, VkImageLayout from,
			VkImageLayout to)
{
	struct image *image = OBJECT_FIND(saved.queue->device, IMAGE, handle);
	struct history *history = image ? history_of(image) : NULL;

	if (!history || !aspects_of(image->info.format, range.aspectMask, to))
		return;
	image_resolve_range(image, &range);
	for (uint32_t level = 0; level < range.levelCount; level++) {
		for (uint32_t layer = 0; layer < range.layerCount; layer++) {
			size_t index = (size_t)(range.baseMipLevel + level) *
					       image->info.arrayLayers +
				       range.baseArrayLayer + layer;
			struct layouts *layouts = &history->layouts[index];

			layouts->last = to;
			if (layouts->first != UNTOUCHED)
				continue;
			layouts->first = from;
			layouts->aspects = aspects_of(image->info.format, range.aspectMask, from);
			save_level(history, index);
		}
	}
}

static void touch_view(VkImageView handle, VkImageLayout from, VkImageLayout to)
{
	const struct view *view = OBJECT_FIND(saved.queue->device, IMAGE_VIEW, handle);

	if (view)
		touch_image(view->image, view->range, from, to);
}

static void save_range(VkBuffer handle, VkDeviceSize offset, VkDeviceSize size)
{
	struct device *device = saved.queue->device;
	struct buffer *buffer = OBJECT_FIND(device, BUFFER, handle);
	struct saved_range *range;
	VkDeviceMemory memory;

	if (!buffer || ~buffer->usage & COPYABLE_BUFFER || offset >= buffer->size)
		return;
	size = MIN(size, buffer->size - offset);
	if (!size || (offset >= buffer->saved_from && offset + size <= buffer->saved_to))
		return;
	if (size > saved.chunk_size - saved.chunk_used) {
		saved.chunk_size = saved.chunk_used = 0;
		if (!buffer_create(device, MAX(size, CHUNK_SIZE), 0, &saved.chunk, &memory))
			return;
		saved.chunk_size = MAX(size, CHUNK_SIZE);
	}
	range = vector_add(&saved.ranges);
	if (!range)
		return;
	*range = (struct saved_range){
		saved.queue, handle, saved.chunk, { saved.chunk_used, offset, size }
	};
	device->next.CmdCopyBuffer(saved.buffer, handle, saved.chunk, 1,
				   &(VkBufferCopy){ offset, saved.chunk_used, size });
	saved.chunk_used += size;
	buffer->saved_from = offset;
	buffer->saved_to = offset + size;
}

static void touch_descriptor(const struct descriptor *descriptor)
{
	struct device *device = saved.queue->device;

	if (descriptor->type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER &&
	    descriptor_target(device, descriptor, VK_OBJECT_TYPE_BUFFER,
			      (uint64_t)descriptor->buffer.buffer))
		save_range(descriptor->buffer.buffer, descriptor->buffer.offset,
			   descriptor->buffer.range);
}

static void touch_sets(const struct cmd_BindDescriptorSets *bind)
{
	for (uint32_t i = 0; i < bind->descriptorSetCount; i++) {
		struct descriptor_set *set =
			OBJECT_FIND(saved.queue->device, DESCRIPTOR_SET, bind->pDescriptorSets[i]);
		struct used_set *used = set ? vector_add(&saved.sets) : NULL;

		if (!used)
			continue;
		*used = (struct used_set){ saved.queue->device, bind->pDescriptorSets[i],
					   set->object.serial };
		if (bind->pipelineBindPoint == VK_PIPELINE_BIND_POINT_GRAPHICS || set->is_saved)
			continue;
		set->is_saved = true;
		for (uint32_t j = 0; j < set->nr_descriptors; j++)
			touch_descriptor(&set->descriptors[j]);
	}
}

static void touch_pushed(const struct cmd_PushDescriptorSetKHR *push)
{
	if (push->pipelineBindPoint == VK_PIPELINE_BIND_POINT_GRAPHICS)
		return;
	for (uint32_t i = 0; i < push->descriptorWriteCount; i++) {
		for (uint32_t j = 0; j < push->pDescriptorWrites[i].descriptorCount; j++) {
			const struct descriptor descriptor =
				descriptor_from_write(&push->pDescriptorWrites[i], j);

			touch_descriptor(&descriptor);
		}
	}
}

static void touch_render_pass(const VkRenderPassBeginInfo *begin)
{
	const VkRenderPassAttachmentBeginInfo *imageless =
		chain_find(begin->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
	struct device *device = saved.queue->device;
	const struct framebuffer *framebuffer =
		OBJECT_FIND(device, FRAMEBUFFER, begin->framebuffer);
	const struct render_pass *pass = OBJECT_FIND(device, RENDER_PASS, begin->renderPass);
	const VkImageView *views = framebuffer ? framebuffer->views : NULL;

	if (!views && imageless)
		views = imageless->pAttachments;
	for (uint32_t i = 0; pass && views && i < pass->nr_attachments; i++)
		touch_view(views[i], pass->attachments[i].from, pass->attachments[i].to);
}

static void touch_attachments(const VkRenderingAttachmentInfo *each, uint32_t count)
{
	for (; each && count--; each++) {
		touch_view(each->imageView, each->imageLayout, each->imageLayout);
		if (each->resolveMode)
			touch_view(each->resolveImageView, each->resolveImageLayout,
				   each->resolveImageLayout);
	}
}

/* Every call and structure that has barriers gives these two the same names. */
#define TOUCH_BARRIERS(given)                                                          \
	do {                                                                           \
		for (uint32_t n = 0; n < (given)->imageMemoryBarrierCount; n++)        \
			touch_image((given)->pImageMemoryBarriers[n].image,            \
				    (given)->pImageMemoryBarriers[n].subresourceRange, \
				    (given)->pImageMemoryBarriers[n].oldLayout,        \
				    (given)->pImageMemoryBarriers[n].newLayout);       \
	} while (0)

#define SAVE_REGIONS(given)                                                            \
	do {                                                                           \
		for (uint32_t n = 0; n < (given)->regionCount; n++)                    \
			save_range((given)->dstBuffer, (given)->pRegions[n].dstOffset, \
				   (given)->pRegions[n].size);                         \
	} while (0)

#define SAVE_TARGET(given, size) save_range((given)->dstBuffer, (given)->dstOffset, (given)->size)

static void touch(void *unused __attribute__((unused)), const struct command *command)
{
	const VkRenderingInfo *rendering;

	switch (command->id) {
	case COMMAND_PipelineBarrier:
		TOUCH_BARRIERS(ARGUMENTS(PipelineBarrier, command));
		break;
	case COMMAND_PipelineBarrier2:
		TOUCH_BARRIERS(ARGUMENTS(PipelineBarrier2, command)->pDependencyInfo);
		break;
	case COMMAND_WaitEvents:
		TOUCH_BARRIERS(ARGUMENTS(WaitEvents, command));
		break;
	case COMMAND_WaitEvents2:
		for (uint32_t i = 0; i < ARGUMENTS(WaitEvents2, command)->eventCount; i++)
			TOUCH_BARRIERS(&ARGUMENTS(WaitEvents2, command)->pDependencyInfos[i]);
		break;
	case COMMAND_BeginRenderPass:
	case COMMAND_BeginRenderPass2:
		touch_render_pass(ARGUMENTS(BeginRenderPass, command)->pRenderPassBegin);
		break;
	case COMMAND_BeginRendering:
		rendering = ARGUMENTS(BeginRendering, command)->pRenderingInfo;
		touch_attachments(rendering->pColorAttachments, rendering->colorAttachmentCount);
		touch_attachments(rendering->pDepthAttachment, 1);
		touch_attachments(rendering->pStencilAttachment, 1);
		break;
	case COMMAND_CopyBuffer:
		SAVE_REGIONS(ARGUMENTS(CopyBuffer, command));
		break;
	case COMMAND_CopyBuffer2:
		SAVE_REGIONS(ARGUMENTS(CopyBuffer2, command)->pCopyBufferInfo);
		break;
	case COMMAND_UpdateBuffer:
		SAVE_TARGET(ARGUMENTS(UpdateBuffer, command), dataSize);
		break;
	case COMMAND_FillBuffer:
		SAVE_TARGET(ARGUMENTS(FillBuffer, command), size);
		break;
	case COMMAND_BindDescriptorSets:
		touch_sets(ARGUMENTS(BindDescriptorSets, command));
		break;
	case COMMAND_PushDescriptorSetKHR:
		touch_pushed(ARGUMENTS(PushDescriptorSetKHR, command));
		break;
	}
}

static bool note_queue(struct queue *queue)
{
	struct queue **slot;

	vector_for_each(known, &saved.queues) {
		if (*known == queue)
			return true;
	}
	slot = vector_add(&saved.queues);
	if (slot)
		*slot = queue;
	return slot;
}

VkResult rewind_save(const struct submission *submissions, size_t count)
{
	struct queue *queue = submissions->queue;
	VkResult result = queue->device->next.DeviceWaitIdle(queue->device->handle);
	struct batch *batch = !result && note_queue(queue) ? batch_get(queue) : NULL;

	if (!batch)
		return result ?: VK_ERROR_OUT_OF_HOST_MEMORY;
	/* A chunk belongs to one device and one queue family. */
	if (saved.queue != queue)
		saved.chunk_used = saved.chunk_size;
	saved.queue = queue;
	saved.buffer = batch_begin_buffer(batch);
	if (saved.buffer)
		record_full_barrier(queue->device, saved.buffer);
	for (size_t i = 0; saved.buffer && i < count; i++) {
		for (uint32_t j = 0; j < submissions[i].nr_tapes; j++)
			tape_walk(submissions[i].tapes[j], touch, NULL);
	}
	return batch_run_errand(batch, saved.buffer);
}

static void restore_image(const struct history *history, VkCommandBuffer buffer)
{
	const struct image *image = history->image;
	VkImage handle = (VkImage)image->object.key.handle;
	const struct device *device = history->queue->device;

	for (size_t i = 0; i < (size_t)image->info.mipLevels * image->info.arrayLayers; i++) {
		const VkImageSubresourceRange range = range_of(history, i);
		const struct layouts *layouts = &history->layouts[i];
		VkImageLayout now = layouts->last;

		if (layouts->is_saved) {
			record_transition(device, buffer, handle, &range, VK_IMAGE_LAYOUT_UNDEFINED,
					  TARGET);
			copy_level(history, buffer, &range, history->copy, handle);
			now = TARGET;
		}
		if (can_return_to(layouts->first) && now != layouts->first)
			record_transition(device, buffer, handle, &range, now, layouts->first);
	}
}

static VkResult restore_on(struct queue *queue)
{
	const struct device *device = queue->device;
	struct batch *batch = batch_get(queue);
	VkCommandBuffer buffer;

	if (!batch)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	buffer = batch_begin_buffer(batch);
	/* Backwards, so that where ranges overlap the oldest contents stay. */
	for (size_t i = saved.ranges.count; buffer && i--;) {
		const struct saved_range *range = &saved.ranges.items[i];

		if (range->queue != queue)
			continue;
		record_full_barrier(device, buffer);
		device->next.CmdCopyBuffer(buffer, range->chunk, range->buffer, 1, &range->back);
	}
	for (const struct history *each = saved.histories; buffer && each; each = each->next) {
		if (each->queue == queue)
			restore_image(each, buffer);
	}
	return batch_run_errand(batch, buffer);
}

VkResult rewind_restore(void)
{
	VkResult result = VK_SUCCESS;

	for (size_t i = saved.queues.count; !result && i--;)
		result = restore_on(saved.queues.items[i]);
	return result;
}

bool rewind_has_its_sets(void)
{
	vector_for_each(used, &saved.sets) {
		const struct object *set = OBJECT_FIND(used->device, DESCRIPTOR_SET, used->handle);

		if (!set || set->serial != used->serial)
			return false;
	}
	return true;
}
