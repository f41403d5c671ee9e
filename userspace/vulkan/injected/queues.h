/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Submissions and presents, as live.c and replay.c see them. */
#ifndef XPMU_VULKAN_QUEUES_H
#define XPMU_VULKAN_QUEUES_H

#include "player.h"

/* The command buffers of one VkSubmitInfo or VkSubmitInfo2. */
struct buffer_list {
	const VkCommandBuffer *buffers;
	uint32_t count;
};

/*
 * May put other buffers into @lists. Returns a batch whose fence must follow the submission, after
 * which it goes to live_submitted(); or NULL.
 */
struct batch *live_submit(struct queue *queue, struct buffer_list *lists, uint32_t count);
void live_submitted(struct batch *batch, VkResult result);

/* After the present. */
void live_end_frame(struct device *device);

/* Waits for all that is on its way, and reports it. */
void live_finish(struct device *device);

/* See bounds.h. */
void replay_mark(VkFormat mark);
void replay_submit(struct queue *queue, const struct buffer_list *lists, uint32_t count);

/* Does not return once the frame has been marked and played. */
void replay_present(struct queue *queue);

#endif
