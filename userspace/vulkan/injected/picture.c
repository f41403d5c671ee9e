// SPDX-License-Identifier: LGPL-2.1-or-later
#include "picture.h"
#include "resources.h"

#define COLOUR_BITS 0xffffff

static const struct format {
	VkFormat format;
	bool is_bgra, is_10_bit;
} formats[] = {
	{ VK_FORMAT_R8G8B8A8_UNORM, false, false },
	{ VK_FORMAT_R8G8B8A8_SRGB, false, false },
	{ VK_FORMAT_A8B8G8R8_UNORM_PACK32, false, false },
	{ VK_FORMAT_A8B8G8R8_SRGB_PACK32, false, false },
	{ VK_FORMAT_B8G8R8A8_UNORM, true, false },
	{ VK_FORMAT_B8G8R8A8_SRGB, true, false },
	{ VK_FORMAT_A2B10G10R10_UNORM_PACK32, false, true },
	{ VK_FORMAT_A2R10G10B10_UNORM_PACK32, true, true },
};

void record_transition(const struct device *device, VkCommandBuffer buffer, VkImage image,
		       const VkImageSubresourceRange *range, VkImageLayout from, VkImageLayout to)
{
	const VkImageMemoryBarrier barrier = {
		.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
		.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
		.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
		.oldLayout = from,
		.newLayout = to,
		.srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
		.dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
		.image = image,
		.subresourceRange = *range,
	};

	device->next.CmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
					VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1,
					&barrier);
}

static VkResult copy_out(struct queue *queue, const struct picture_source *source, VkBuffer target)
{
	const VkImageSubresourceRange range = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1 };
	const VkBufferImageCopy region = {
		.imageSubresource = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1 },
		.imageExtent = { source->extent.width, source->extent.height, 1 },
	};
	const VkMemoryBarrier to_host = { .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
					  .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
					  .dstAccessMask = VK_ACCESS_HOST_READ_BIT };
	const struct device *device = queue->device;
	struct batch *batch = batch_get(queue);
	VkCommandBuffer buffer;

	if (!batch)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	buffer = batch_begin_buffer(batch);
	if (buffer) {
		record_transition(device, buffer, source->image, &range,
				  VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
				  VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
		device->next.CmdCopyImageToBuffer(buffer, source->image,
						  VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, target, 1,
						  &region);
		record_transition(device, buffer, source->image, &range,
				  VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
				  VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
		device->next.CmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_TRANSFER_BIT,
						VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL,
						0, NULL);
	}
	return batch_run_errand(batch, buffer);
}

static void convert(uint32_t *to, const uint32_t *from, size_t count, bool is_10_bit)
{
	memcpy(to, from, count * sizeof(*to));
	for (size_t i = 0; i < count; i++) {
		if (is_10_bit)
			to[i] = (to[i] >> 2 & 0xff) | (to[i] >> 4 & 0xff00) |
				(to[i] >> 6 & 0xff0000);
		to[i] &= COLOUR_BITS;
	}
}

void picture_take(struct picture *picture, struct queue *queue, const struct picture_source *source)
{
	size_t count = (size_t)source->extent.width * source->extent.height;
	const struct format *format = formats;
	struct device *device = queue->device;
	VkDeviceMemory memory;
	VkBuffer buffer;
	void *mapped;

	*picture = (struct picture){ .extent = source->extent };
	while (format < formats + XPMU_COUNT(formats) && format->format != source->format)
		format++;
	if (format == formats + XPMU_COUNT(formats)) {
		frames_client_note(
			"there are no pictures, since the swapchain has neither 8 nor 10 bits a colour");
		return;
	}
	if (!buffer_create(device, count * sizeof(uint32_t),
			   VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
				   VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
			   &buffer, &memory))
		return;
	if (!copy_out(queue, source, buffer) &&
	    !device->next.MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, &mapped)) {
		picture->pixels = calloc(count, sizeof(uint32_t));
		picture->is_bgra = format->is_bgra;
		if (picture->pixels)
			convert(picture->pixels, mapped, count, format->is_10_bit);
	}
	device->next.DestroyBuffer(device->handle, buffer, NULL);
	device->next.FreeMemory(device->handle, memory, NULL);
}

void picture_send(const struct picture *picture)
{
	if (picture->pixels)
		frames_client_picture(picture->extent.width, picture->extent.height,
				      picture->pixels, picture->extent.width * sizeof(uint32_t),
				      picture->is_bgra);
}

void picture_free(struct picture *picture)
{
	free(picture->pixels);
	picture->pixels = NULL;
}

bool pictures_match(const struct picture *first, const struct picture *second)
{
	return !first->pixels || !second->pixels ||
	       !memcmp(first->pixels, second->pixels,
		       sizeof(uint32_t) * first->extent.width * first->extent.height);
}
