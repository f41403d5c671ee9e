/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plays tapes into a batch, with an order's effects and measurements. It needs the layer's lock. */
#ifndef XPMU_VULKAN_PLAYER_H
#define XPMU_VULKAN_PLAYER_H

#include "batch.h"
#include "tape.h"

/**
 * struct frame - one pass over a frame, across its batches
 * @order: how it is drawn.
 * @is_repeat: it has run before, so the program's queries, events and labels are left out. Only a
 *	repeat can have its draws isolated: each then gets a segment of its own.
 * @nr_draws: so far.
 * @nr_render_passes: likewise.
 * @labels: of the command buffers, which a later one may close.
 * @why_no_counters: for the pass's report.
 */
struct frame {
	const struct frames_order *order;
	bool is_repeat;
	uint32_t nr_draws, nr_render_passes;
	struct frames_labels labels;
	const char *why_no_counters;
};

/* The command buffers of one VkSubmitInfo, and the queue's label at the time. */
struct submission {
	struct queue *queue;
	const char *label;
	uint32_t nr_tapes;
	struct tape **tapes;
};

/* Finds the tapes of @buffers, and keeps them for as long as @arena. Returns why not, or NULL. */
const char *submission_init(struct submission *submission, struct arena *arena, struct queue *queue,
			    const VkCommandBuffer *buffers, uint32_t count);

/* Adds one segment to @batch, or more if draws are isolated. Set the batch's @nr_draws first. */
void player_play(struct batch *batch, struct frame *frame, const struct submission *submission);

uint32_t submission_count_draws(const struct submission *submission);

#endif
