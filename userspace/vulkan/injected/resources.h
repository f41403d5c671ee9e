/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Records of images, buffers, render passes and the like. All need the layer's lock. */
#ifndef XPMU_VULKAN_RESOURCES_H
#define XPMU_VULKAN_RESOURCES_H

#include "objects.h"

#define COPYABLE_IMAGE (VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT)
#define COPYABLE_BUFFER (VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT)

/* @info has no pointers. @history is rewind.c's. */
struct image {
	struct object object;
	VkImageCreateInfo info;
	struct history *history;
};

/* @saved_from and @saved_to bound what rewind.c saved last. */
struct buffer {
	struct object object;
	VkBufferUsageFlags usage;
	VkDeviceSize size, saved_from, saved_to;
};

/* @range has no VK_REMAINING_*, if the image is known. */
struct view {
	struct object object;
	VkImage image;
	VkImageSubresourceRange range;
	bool is_filterable;
};

struct framebuffer {
	struct object object;
	uint32_t nr_views;
	const VkImageView *views;
};

struct subpass {
	uint32_t view_mask;
	bool has_colour, has_depth;
};

struct transition {
	VkImageLayout from, to;
};

/* A render pass that is cut up has a first part, middle ones, and a last. */
enum part {
	PART_FIRST,
	PART_MIDDLE,
	PART_LAST,
	NR_PARTS
};

/* @info is a VkRenderPassCreateInfo or a VkRenderPassCreateInfo2. */
struct render_pass {
	struct object object;
	const VkBaseInStructure *info;
	uint32_t nr_attachments, nr_subpasses;
	struct transition *attachments;
	struct subpass *subpasses;
	VkRenderPass parts[NR_PARTS];
};

struct pipeline_layout {
	struct object object;
	const VkDescriptorSetLayout *sets;
};

struct query_pool {
	struct object object;
	VkQueryType type;
};

/* A compatible pass that hands its attachments on from part to part, or VK_NULL_HANDLE. */
VkRenderPass render_pass_part(struct render_pass *pass, enum part part);

/* The same for dynamic rendering, or NULL. */
const VkRenderingInfo *rendering_part(struct arena *arena, const VkRenderingInfo *info,
				      enum part part);

void image_resolve_range(const struct image *image, VkImageSubresourceRange *range);

/* Memory that belongs to the layer, with @flags if there is such; else VK_NULL_HANDLE. */
VkDeviceMemory memory_allocate(struct device *device, const VkMemoryRequirements *needs,
			       VkMemoryPropertyFlags flags);

/* A buffer for copies in both directions, bound to memory of its own. */
bool buffer_create(struct device *device, VkDeviceSize size, VkMemoryPropertyFlags flags,
		   VkBuffer *buffer, VkDeviceMemory *memory);

#endif
