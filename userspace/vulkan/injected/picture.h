/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading back an image that is ready to be presented. */
#ifndef XPMU_VULKAN_PICTURE_H
#define XPMU_VULKAN_PICTURE_H

#include "batch.h"

struct picture_source {
	VkImage image;
	VkFormat format;
	VkExtent2D extent;
};

/* Of 4 bytes a pixel. @pixels is NULL if there is none. */
struct picture {
	uint32_t *pixels;
	VkExtent2D extent;
	bool is_bgra;
};

/* Waits for the queue. It needs the layer's lock. */
void picture_take(struct picture *picture, struct queue *queue,
		  const struct picture_source *source);
void picture_send(const struct picture *picture);
void picture_free(struct picture *picture);

/* Whether the colours are the same. True if either is missing. */
bool pictures_match(const struct picture *first, const struct picture *second);

void record_transition(const struct device *device, VkCommandBuffer buffer, VkImage image,
		       const VkImageSubresourceRange *range, VkImageLayout from, VkImageLayout to);

#endif
