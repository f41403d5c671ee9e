// SPDX-License-Identifier: LGPL-2.1-or-later
#include "batch.h"
#include "counters.h"

#define QUERIES_PER_POOL 1024
#define DRAWING (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)

/* In the order of their bits, which is that of the results. Only the last needs no graphics. */
static const struct {
	VkQueryPipelineStatisticFlags bit;
	const char *name;
} statistics[] = {
	{ VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT, FRAMES_VERTICES },
	{ VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_PRIMITIVES_BIT, FRAMES_PRIMITIVES },
	{ VK_QUERY_PIPELINE_STATISTIC_VERTEX_SHADER_INVOCATIONS_BIT, FRAMES_VERTEX_INVOCATIONS },
	{ VK_QUERY_PIPELINE_STATISTIC_CLIPPING_PRIMITIVES_BIT, FRAMES_CLIPPED_PRIMITIVES },
	{ VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT,
	  FRAMES_FRAGMENT_INVOCATIONS },
	{ VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT, FRAMES_COMPUTE_INVOCATIONS },
};

static uint64_t last_serial;

static size_t first_statistic(const struct queue *queue)
{
	return queue->properties.queueFlags & VK_QUEUE_GRAPHICS_BIT ? 0 :
								      XPMU_COUNT(statistics) - 1;
}

static void free_pools(const struct device *device, struct queries *queries)
{
	vector_for_each(pool, &queries->pools)
		device->next.DestroyQueryPool(device->handle, *pool, NULL);
	queries->pools.count = 0;
}

static void free_batch(struct batch *batch)
{
	const struct device *device = batch->queue->device;

	device->next.DestroyCommandPool(device->handle, batch->pool, NULL);
	device->next.DestroyFence(device->handle, batch->fence, NULL);
	for (int kind = 0; kind < NR_QUERY_KINDS; kind++) {
		free_pools(device, &batch->queries[kind]);
		free(batch->queries[kind].pools.items);
	}
	free(batch->buffers.items);
	free(batch->segments.items);
	free(batch->rows.items);
	free(batch->set_pools.items);
	free(batch);
}

static struct batch *create_batch(struct queue *queue)
{
	const VkCommandPoolCreateInfo pool = { .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
					       .queueFamilyIndex = queue->family };
	const VkFenceCreateInfo fence = { .sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO };
	struct batch *batch = calloc(1, sizeof(*batch));
	struct device *device = queue->device;

	if (!batch)
		return NULL;
	batch->queue = queue;
	batch->arena.device = device;
	if (!device->next.CreateCommandPool(device->handle, &pool, NULL, &batch->pool) &&
	    !device->next.CreateFence(device->handle, &fence, NULL, &batch->fence))
		return batch;
	free_batch(batch);
	return NULL;
}

struct batch *batch_get(struct queue *queue)
{
	struct batch *batch = queue->spare ?: create_batch(queue);

	if (!batch)
		return NULL;
	queue->spare = batch->next;
	batch->next = NULL;
	batch->serial = ++last_serial;
	batch->stamps = (struct interval){ NO_QUERY, NO_QUERY };
	return batch;
}

void batch_put(struct batch *batch)
{
	struct device *device = batch->queue->device;

	device->next.ResetCommandPool(device->handle, batch->pool, 0);
	device->next.ResetFences(device->handle, 1, &batch->fence);
	vector_for_each(pool, &batch->set_pools)
		device->next.DestroyDescriptorPool(device->handle, pool->handle, NULL);
	free_pools(device, &batch->queries[QUERY_COUNTERS]);
	counters_stop(batch);
	arena_clear(&batch->arena);
	for (int kind = 0; kind < NR_QUERY_KINDS; kind++)
		batch->queries[kind].used = 0;
	batch->nr_buffers = batch->segments.count = batch->rows.count = batch->set_pools.count = 0;
	batch->head = batch->tail = NULL;
	batch->nr_draws = 0;
	batch->error = VK_SUCCESS;
	batch->next = batch->queue->spare;
	batch->queue->spare = batch;
}

void batches_free(struct queue *queue)
{
	while (queue->spare) {
		struct batch *batch = queue->spare;

		queue->spare = batch->next;
		free_batch(batch);
	}
}

static VkResult add_buffer(struct batch *batch)
{
	const VkCommandBufferAllocateInfo info = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
		.commandPool = batch->pool,
		.commandBufferCount = 1,
	};
	const struct device *device = batch->queue->device;
	VkCommandBuffer buffer, *slot;
	VkResult result = device->next.AllocateCommandBuffers(device->handle, &info, &buffer);

	if (result)
		return result;
	slot = vector_add(&batch->buffers);
	if (!slot)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	*slot = buffer;
	return device->adopt(device->handle, buffer);
}

VkCommandBuffer batch_begin_buffer(struct batch *batch)
{
	const VkCommandBufferBeginInfo info = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
		.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
	};
	VkCommandBuffer buffer;

	if (batch->nr_buffers == batch->buffers.count)
		batch_fail(batch, add_buffer(batch));
	if (batch->error)
		return NULL;
	buffer = batch->buffers.items[batch->nr_buffers++];
	batch_fail(batch, batch->queue->device->next.BeginCommandBuffer(buffer, &info));
	return batch->error ? NULL : buffer;
}

void batch_end_buffer(struct batch *batch, VkCommandBuffer buffer)
{
	batch_fail(batch, batch->queue->device->next.EndCommandBuffer(buffer));
}

static bool add_pool(struct batch *batch, enum query_kind kind)
{
	VkQueryPoolCreateInfo info = { .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
				       .queryType = VK_QUERY_TYPE_TIMESTAMP,
				       .queryCount = QUERIES_PER_POOL };
	const struct device *device = batch->queue->device;
	struct queries *queries = &batch->queries[kind];
	VkQueryPool pool, *slot;

	queries->width = 2;
	if (kind == QUERY_STATISTICS) {
		info.queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS;
		for (size_t i = first_statistic(batch->queue); i < XPMU_COUNT(statistics); i++)
			info.pipelineStatistics |= statistics[i].bit;
		queries->width = __builtin_popcount(info.pipelineStatistics) + 1;
	} else if (kind == QUERY_COUNTERS) {
		/* A command buffer may use only one such pool. */
		info.queryType = VK_QUERY_TYPE_PERFORMANCE_QUERY_KHR;
		info.queryCount = batch->nr_draws;
		info.pNext = &batch->queue->counters->info;
		queries->width = batch->queue->counters->info.counterIndexCount;
	}
	queries->per_pool = info.queryCount;
	if (device->next.CreateQueryPool(device->handle, &info, NULL, &pool))
		return false;
	slot = vector_add(&queries->pools);
	if (slot)
		*slot = pool;
	else
		device->next.DestroyQueryPool(device->handle, pool, NULL);
	return slot;
}

static uint32_t take(struct batch *batch, enum query_kind kind, uint32_t count)
{
	struct queries *queries = &batch->queries[kind];
	uint32_t first = queries->used;

	/* Only these queues can reset a query. */
	if (!(batch->queue->properties.queueFlags & DRAWING))
		return NO_QUERY;
	if (first && first % queries->per_pool + count > queries->per_pool)
		first = roundup(first, queries->per_pool);
	if (first == queries->pools.count * queries->per_pool && !add_pool(batch, kind))
		return NO_QUERY;
	queries->used = first + count;
	return first;
}

#define POOL_AND_INDEX(queries, query) \
	(queries)->pools.items[(query) / (queries)->per_pool], (query) % (queries)->per_pool

static void write_stamp(struct batch *batch, VkCommandBuffer buffer, uint32_t query)
{
	/* At the bottom also for a beginning, so that earlier work does not count twice. */
	if (query != NO_QUERY)
		batch->queue->device->next
			.CmdWriteTimestamp(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
					   POOL_AND_INDEX(&batch->queries[QUERY_STAMP], query));
}

static uint32_t take_stamp(struct batch *batch, uint32_t count)
{
	return batch->queue->properties.timestampValidBits ? take(batch, QUERY_STAMP, count) :
							     NO_QUERY;
}

uint32_t batch_stamp(struct batch *batch, VkCommandBuffer buffer, uint32_t count)
{
	uint32_t query = take_stamp(batch, count);

	write_stamp(batch, buffer, query);
	return query;
}

uint32_t batch_begin_query(struct batch *batch, VkCommandBuffer buffer, enum query_kind kind,
			   uint32_t count)
{
	uint32_t query = take(batch, kind, count);

	if (query != NO_QUERY)
		batch->queue->device->next.CmdBeginQuery(buffer,
							 POOL_AND_INDEX(&batch->queries[kind],
									query),
							 0);
	return query;
}

void batch_end_query(struct batch *batch, VkCommandBuffer buffer, enum query_kind kind,
		     uint32_t query)
{
	if (query != NO_QUERY)
		batch->queue->device->next.CmdEndQuery(buffer, POOL_AND_INDEX(&batch->queries[kind],
									      query));
}

static uint32_t used_of_pool(const struct queries *queries, uint32_t first)
{
	return MIN(queries->used - first, queries->per_pool);
}

void batch_close(struct batch *batch)
{
	const struct device *device = batch->queue->device;

	if (!(batch->queue->properties.queueFlags & DRAWING))
		return;
	batch->head = batch_begin_buffer(batch);
	batch->tail = batch_begin_buffer(batch);
	if (batch->error)
		return;
	batch->stamps.begin = take_stamp(batch, 1);
	batch->stamps.end = batch_stamp(batch, batch->tail, 1);
	for (int kind = 0; kind < NR_QUERY_KINDS; kind++) {
		const struct queries *queries = &batch->queries[kind];

		for (uint32_t i = 0; i * queries->per_pool < queries->used; i++)
			device->next.CmdResetQueryPool(batch->head, queries->pools.items[i], 0,
						       used_of_pool(queries,
								    i * queries->per_pool));
	}
	write_stamp(batch, batch->head, batch->stamps.begin);
	batch_end_buffer(batch, batch->head);
	batch_end_buffer(batch, batch->tail);
}

void batch_send_head(struct batch *batch)
{
	const VkSubmitInfo info = { .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
				    .commandBufferCount = 1,
				    .pCommandBuffers = &batch->head };

	if (!batch->is_counting || !batch->head || batch->error)
		return;
	batch->error = batch->queue->device->next.QueueSubmit(batch->queue->handle, 1, &info,
							      VK_NULL_HANDLE);
	batch->head = NULL;
}

void batch_submit(struct batch *batch, const VkCommandBuffer *buffers, uint32_t count)
{
	const VkSubmitInfo info = { .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
				    .commandBufferCount = count,
				    .pCommandBuffers = buffers };

	if (!batch->error)
		batch->error = batch->queue->device->next.QueueSubmit(batch->queue->handle, 1,
								      &info, batch->fence);
}

void batch_wait(struct batch *batch)
{
	const struct device *device = batch->queue->device;

	if (batch->error)
		return;
	batch->error =
		device->next.WaitForFences(device->handle, 1, &batch->fence, true, UINT64_MAX);
	device->next.ResetFences(device->handle, 1, &batch->fence);
}

void record_full_barrier(const struct device *device, VkCommandBuffer buffer)
{
	const VkMemoryBarrier all = {
		.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
		.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
		.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
	};

	device->next.CmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
					VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &all, 0, NULL, 0,
					NULL);
}

VkResult batch_run_errand(struct batch *batch, VkCommandBuffer buffer)
{
	VkResult result;

	if (buffer) {
		record_full_barrier(batch->queue->device, buffer);
		batch_end_buffer(batch, buffer);
		batch_submit(batch, &buffer, 1);
		batch_wait(batch);
	}
	result = batch->error;
	batch_put(batch);
	return result;
}

/* Never waits: a driver need not write the queries of a multiview pass's later views. */
static void fetch(struct batch *batch, enum query_kind kind)
{
	const struct device *device = batch->queue->device;
	struct queries *queries = &batch->queries[kind];
	size_t stride = queries->width * sizeof(uint64_t);
	VkQueryResultFlags flags = VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT;

	queries->results = queries->used ? arena_alloc(&batch->arena, queries->used * stride) :
					   NULL;
	for (uint32_t first = 0; queries->results && first < queries->used;
	     first += queries->per_pool) {
		uint32_t count = used_of_pool(queries, first);
		VkResult result =
			device->next.GetQueryPoolResults(device->handle,
							 POOL_AND_INDEX(queries, first), count,
							 count * stride,
							 queries->results +
								 (size_t)first * queries->width,
							 stride,
							 kind == QUERY_COUNTERS ? 0 : flags);

		if (result < 0 || (result && kind == QUERY_COUNTERS))
			queries->results = NULL;
	}
}

static const uint64_t *result_of(const struct batch *batch, enum query_kind kind, uint32_t query)
{
	const struct queries *queries = &batch->queries[kind];
	const uint64_t *result;

	if (!queries->results || query == NO_QUERY)
		return NULL;
	result = queries->results + (size_t)query * queries->width;
	return kind == QUERY_COUNTERS || result[queries->width - 1] ? result : NULL;
}

static bool read_interval(const struct batch *batch, struct interval stamps,
			  struct frames_span *span)
{
	const uint64_t *begin = result_of(batch, QUERY_STAMP, stamps.begin);
	const uint64_t *end = result_of(batch, QUERY_STAMP, stamps.end);

	if (!begin || !end)
		return false;
	span->begin_ticks = *begin;
	span->end_ticks = *end;
	return true;
}

/* Several segments give an elapsed time, since the GPU rests between them. */
static void add_segments(const struct batch *batch, struct row *row)
{
	uint64_t mask = UINT64_MAX >> (64 - (batch->queue->properties.timestampValidBits ?: 64));
	struct frames_span *sum = &row->draw.span;

	for (uint32_t i = row->first_segment; i < row->end_segment; i++) {
		struct frames_span span = batch->segments.items[i].span;

		read_interval(batch, batch->segments.items[i].stamps, &span);
		if (row->end_segment - row->first_segment == 1) {
			*sum = span;
			return;
		}
		sum->end_ticks += (span.end_ticks - span.begin_ticks) & mask;
		sum->wall_ns += span.wall_ns;
		sum->cpu_ns += span.cpu_ns;
	}
}

static void report_statistics(const struct batch *batch, const struct row *row)
{
	size_t first = first_statistic(batch->queue);

	if (!result_of(batch, QUERY_STATISTICS, row->statistics))
		return;
	for (size_t i = first; i < XPMU_COUNT(statistics); i++) {
		struct frames_value value = { .draw = row->number,
					      .name = frames_client_text(statistics[i].name) };

		for (uint32_t view = 0; view < row->nr_views; view++) {
			const uint64_t *result =
				result_of(batch, QUERY_STATISTICS, row->statistics + view);

			value.value += result ? (double)result[i - first] : 0;
		}
		frames_client_value(&value);
	}
}

void batch_report(struct batch *batch, struct frames_pass *pass)
{
	struct frames_span *whole = &pass->span, span;

	for (int kind = 0; kind < NR_QUERY_KINDS; kind++)
		fetch(batch, kind);
	if (batch->queries[QUERY_COUNTERS].used && !batch->queries[QUERY_COUNTERS].results)
		pass->why_no_counters =
			frames_client_text("the driver gave no results for its counters");

	vector_for_each(row, &batch->rows) {
		const uint64_t *counters = result_of(batch, QUERY_COUNTERS, row->counters);

		if (!read_interval(batch, row->stamps, &row->draw.span))
			add_segments(batch, row);
		if (row->stamps.begin != NO_QUERY && !row->draw.span.end_ticks)
			row->draw.flags |= FRAMES_DRAW_UNTIMED;
		frames_client_draw(&row->draw);
		report_statistics(batch, row);
		if (counters)
			counters_report(batch->queue->counters, row->number, counters);
	}

	if (!read_interval(batch, batch->stamps, &span))
		return;
	if (!whole->begin_ticks && !whole->end_ticks) {
		whole->begin_ticks = span.begin_ticks;
		whole->end_ticks = span.end_ticks;
	} else if ((int64_t)(span.end_ticks - whole->end_ticks) > 0) {
		whole->end_ticks = span.end_ticks;
	}
}
