// SPDX-License-Identifier: LGPL-2.1-or-later
/* A program that runs as it likes. Results are fetched some frames later, without waiting. */
#include <utlist.h>

#include "queues.h"

/* A submitted batch, or else the end of a measured frame, with its @pass. */
struct pending {
	struct pending *prev, *next;
	struct batch *batch;
	struct frames_pass pass;
};

/* @frame and @pass are of the frame being drawn; @reported is of the oldest pending. */
static struct {
	struct frame frame;
	struct frames_pass pass;
	struct frames_pass reported;
} live;

static bool is_measured(const struct device *device)
{
	return frames_client_live_order() == &frames_client_schedule()->order &&
	       device_is_announced(device);
}

static void report(struct pending *end)
{
	end->pass.span = live.reported.span;
	end->pass.why_no_counters = end->pass.why_no_counters ?: live.reported.why_no_counters;
	frames_client_pass(&end->pass);
	live.reported = (struct frames_pass){};
}

static void retire(struct device *device)
{
	while (device->pending) {
		struct pending *first = device->pending;
		struct batch *batch = first->batch;

		if (batch &&
		    device->next.GetFenceStatus(device->handle, batch->fence) == VK_NOT_READY)
			return;
		if (batch && batch->is_measured)
			batch_report(batch, &live.reported);
		if (batch)
			batch_put(batch);
		else
			report(first);
		DL_DELETE(device->pending, first);
		free(first);
	}
}

/* The first of a frame is enough. */
static void note_failure(const struct frames_order *order, const char *why)
{
	char text[FRAMES_MAX_TEXT];

	if (live.pass.why_not)
		return;
	live.pass.why_not = frames_client_text(why);
	snprintf(text, sizeof(text), "Some or all draws ran %s: %s.",
		 order->effects ? "without the override" : "untimed", why);
	frames_client_note(text);
}

/* Puts a buffer of @batch in the place of each list that has tapes. */
static void play_lists(struct batch *batch, struct buffer_list *lists, uint32_t count)
{
	struct submission *submissions = arena_alloc(&batch->arena, count * sizeof(*submissions));

	for (uint32_t i = 0; submissions && i < count; i++) {
		const char *why_not = submission_init(&submissions[i], &batch->arena, batch->queue,
						      lists[i].buffers, lists[i].count);

		if (why_not) {
			note_failure(live.frame.order, why_not);
			submissions[i].nr_tapes = 0;
		}
		batch->nr_draws += submission_count_draws(&submissions[i]);
	}
	for (uint32_t i = 0; submissions && i < count && !batch->error; i++) {
		if (!submissions[i].nr_tapes)
			continue;
		player_play(batch, &live.frame, &submissions[i]);
		if (batch->error)
			break;
		lists[i].buffers =
			arena_copy(&batch->arena,
				   &batch->segments.items[batch->segments.count - 1].buffer,
				   sizeof(VkCommandBuffer));
		lists[i].count = 1;
	}
}

static void insert(struct batch *batch, struct buffer_list *list, VkCommandBuffer buffer,
		   bool is_first)
{
	VkCommandBuffer *buffers = arena_alloc(&batch->arena, (list->count + 1) * sizeof(*buffers));

	if (!buffers || !buffer || !list->buffers)
		return;
	memcpy(buffers + is_first, list->buffers, list->count * sizeof(*buffers));
	buffers[is_first ? 0 : list->count] = buffer;
	*list = (struct buffer_list){ buffers, list->count + 1 };
}

struct batch *live_submit(struct queue *queue, struct buffer_list *lists, uint32_t count)
{
	const struct frames_order *order = frames_client_live_order();
	struct frames_order unmeasured;
	bool measures = is_measured(queue->device), plays;
	struct batch *batch;

	while (count && !lists[0].count)
		lists++, count--;
	while (count && !lists[count - 1].count)
		count--;
	if (!measures) {
		unmeasured = *order;
		unmeasured.timing = FRAMES_TIME_FRAME;
		unmeasured.wants = 0;
		order = &unmeasured;
	}
	plays = queue->device->needs & NEEDS_TAPES &&
		(order->effects || frames_order_wants_rows(order));
	/* A program that never presents must not pile them up. */
	retire(queue->device);
	batch = count && (plays || measures) ? batch_get(queue) : NULL;
	if (!batch)
		return NULL;

	batch->is_measured = measures;
	live.frame.order = order;
	if (plays)
		play_lists(batch, lists, count);
	live.frame.order = NULL;
	if (measures) {
		batch_close(batch);
		batch_send_head(batch);
		insert(batch, &lists[0], batch->head, true);
		insert(batch, &lists[count - 1], batch->tail, false);
	}
	if (!batch->error && !batch->arena.incomplete)
		return batch;
	note_failure(order,
		     "xpmu's layer could not record a submission again, which ran as it was");
	live_submitted(batch, VK_ERROR_UNKNOWN);
	return NULL;
}

void live_submitted(struct batch *batch, VkResult result)
{
	struct device *device = batch->queue->device;
	struct pending *pending = result ? NULL : calloc(1, sizeof(*pending));

	LOCKED;
	if (!pending) {
		device->next.QueueWaitIdle(batch->queue->handle);
		batch_put(batch);
		live.pass.flags |= FRAMES_PASS_DISJOINT;
		return;
	}
	pending->batch = batch;

	DL_APPEND(device->pending, pending);
}

void live_end_frame(struct device *device)
{
	struct pending *end;

	LOCKED;
	end = device->needs & NEEDS_SUBMISSIONS && is_measured(device) ? calloc(1, sizeof(*end)) :
									 NULL;
	if (end) {
		end->pass = live.pass;
		end->pass.frame = frames_client_frame_number();
		end->pass.why_no_counters = frames_client_text(live.frame.why_no_counters);
		DL_APPEND(device->pending, end);
	}
	live.pass = (struct frames_pass){};
	live.frame = (struct frame){};
	device_announce(device);
	frames_client_frame();
	retire(device);
}

void live_finish(struct device *device)
{
	struct pending *pending;
	bool is_whole = false;

	if (!device->pending)
		return;
	/* What follows the last present is no frame. */
	for (pending = device->pending->prev; !is_whole; pending = pending->prev) {
		if (pending->batch)
			pending->batch->is_measured = false;
		is_whole = !pending->batch || pending == device->pending;
	}
	device->next.DeviceWaitIdle(device->handle);
	retire(device);
}
