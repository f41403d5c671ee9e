/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Command buffers of the layer's own that go to one queue together, and all that they use. */
#ifndef XPMU_VULKAN_BATCH_H
#define XPMU_VULKAN_BATCH_H

#include "objects.h"

#define NO_QUERY UINT32_MAX

enum query_kind {
	QUERY_STAMP,
	QUERY_STATISTICS,
	QUERY_COUNTERS,
	NR_QUERY_KINDS
};

/* Numbered across @pools. Each result has @width words, the last of which says if it is there. */
struct queries {
	VECTOR(VkQueryPool) pools;
	uint32_t per_pool, used, width;
	uint64_t *results;
};

/* Two timestamps. */
struct interval {
	uint32_t begin, end;
};

/* @stamps and @span are taken if it is submitted alone. */
struct segment {
	VkCommandBuffer buffer;
	struct interval stamps;
	struct frames_span span;
};

/* Timed by @stamps, or by the segments from @first_segment up to @end_segment. */
struct row {
	struct frames_draw draw;
	uint32_t number;
	struct interval stamps;
	uint32_t first_segment, end_segment;
	uint32_t statistics, nr_views, counters;
};

struct set_pool {
	VkDescriptorPool handle;
	VkDescriptorSetLayout layout;
	uint32_t variable_count, room;
};

/**
 * struct batch - all of it needs the layer's lock
 * @next: in whichever list has it.
 * @queue: that it is for.
 * @serial: is new each time that it is used.
 * @error: the first failure; such a batch must not be submitted.
 * @pool: of @buffers, of which @nr_buffers are in use.
 * @fence: for its submission.
 * @head: resets the queries and takes the first of @stamps; it goes before the segments.
 * @tail: takes the second, and goes after them.
 * @nr_draws: that will be played into it.
 * @is_counting: it has a share in the profiling lock.
 * @is_measured: live, it is to be reported.
 */
struct batch {
	struct batch *next;
	struct queue *queue;
	uint64_t serial;
	VkResult error;
	VkCommandPool pool;
	VECTOR(VkCommandBuffer) buffers;
	size_t nr_buffers;
	VkFence fence;
	VkCommandBuffer head, tail;
	struct interval stamps;
	uint32_t nr_draws;
	bool is_counting, is_measured;
	struct queries queries[NR_QUERY_KINDS];
	VECTOR(struct segment) segments;
	VECTOR(struct row) rows;
	VECTOR(struct set_pool) set_pools;
	struct arena arena;
};

/* NULL if none can be made. Put one back only when the GPU is done with it. */
struct batch *batch_get(struct queue *queue);
void batch_put(struct batch *batch);
void batches_free(struct queue *queue);

static inline void batch_fail(struct batch *batch, VkResult error)
{
	batch->error = batch->error ?: error;
}

/* A buffer that has been begun, or NULL. */
VkCommandBuffer batch_begin_buffer(struct batch *batch);
void batch_end_buffer(struct batch *batch, VkCommandBuffer buffer);

/* The first of @count queries in one pool, or NO_QUERY. Multiview takes one for each view. */
uint32_t batch_stamp(struct batch *batch, VkCommandBuffer buffer, uint32_t count);
uint32_t batch_begin_query(struct batch *batch, VkCommandBuffer buffer, enum query_kind kind,
			   uint32_t count);
void batch_end_query(struct batch *batch, VkCommandBuffer buffer, enum query_kind kind,
		     uint32_t query);

/* After the last segment: makes @head and @tail, if the queue has a timer or there are queries. */
void batch_close(struct batch *batch);

/* Validation wants the driver's counters reset in an earlier submission: then this takes @head. */
void batch_send_head(struct batch *batch);

/* Submits buffers, and waits for them. The caller must have the queue to itself. */
void batch_submit(struct batch *batch, const VkCommandBuffer *buffers, uint32_t count);
void batch_wait(struct batch *batch);

/* Ends a buffer, runs it and puts the batch back. */
VkResult batch_run_errand(struct batch *batch, VkCommandBuffer buffer);

/* Once it has run: tells xpmu of its rows, and widens the ticks of @pass to take it in. */
void batch_report(struct batch *batch, struct frames_pass *pass);

void record_full_barrier(const struct device *device, VkCommandBuffer buffer);

#endif
