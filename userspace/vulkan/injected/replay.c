// SPDX-License-Identifier: LGPL-2.1-or-later
/* Inside gfxrecon-replay: collects one frame's submissions, and repeats them for each order. */
#include <unistd.h>

#include "bounds.h"
#include "picture.h"
#include "queues.h"
#include "resources.h"
#include "rewind.h"

enum stage {
	BEFORE_FRAME,
	IN_FRAME,
	/* The replayer draws into images of its own, and now copies one to the swapchain. */
	AFTER_FRAME,
};

static struct {
	enum stage stage;
	struct arena arena;
	VECTOR(struct submission) submissions;
	struct picture_source shown;
} replay;

__attribute__((noreturn)) static void give_up(const char *why)
{
	frames_client_fail(why);
	_exit(EXIT_FAILURE);
}

static void check(VkResult result)
{
	char why[FRAMES_MAX_TEXT];

	if (!result)
		return;
	snprintf(why, sizeof(why), "%s while the frame was repeated (VkResult %d)",
		 result == VK_ERROR_DEVICE_LOST ? "the device was lost" : "the driver failed",
		 result);
	give_up(why);
}

void replay_mark(VkFormat mark)
{
	LOCKED;
	replay.stage = mark == VULKAN_FRAME_BEGINS ? IN_FRAME : AFTER_FRAME;
}

static void find_shown(void *context, const struct command *command)
{
	const struct cmd_BlitImage *copy = ARGUMENTS(BlitImage, command);
	const struct image *image;

	/* Both take their source first. */
	if ((command->id != COMMAND_BlitImage && command->id != COMMAND_CopyImage) ||
	    replay.shown.image)
		return;
	image = OBJECT_FIND(context, IMAGE, copy->srcImage);
	if (image)
		replay.shown = (struct picture_source){
			copy->srcImage,
			image->info.format,
			{ image->info.extent.width, image->info.extent.height },
		};
}

static void collect(struct queue *queue, const struct buffer_list *list)
{
	struct submission submission, *slot;
	const char *why_not =
		submission_init(&submission, &replay.arena, queue, list->buffers, list->count);

	if (why_not)
		give_up(why_not);
	if (replay.stage == AFTER_FRAME) {
		for (uint32_t i = 0; i < submission.nr_tapes; i++)
			tape_walk(submission.tapes[i], find_shown, queue->device);
		return;
	}
	slot = vector_add(&replay.submissions);
	if (!slot)
		check(VK_ERROR_OUT_OF_HOST_MEMORY);
	else
		*slot = submission;
}

void replay_submit(struct queue *queue, const struct buffer_list *lists, uint32_t count)
{
	size_t first = replay.submissions.count;

	if (replay.stage == BEFORE_FRAME)
		return;
	queue->device->keeps_objects = true;
	for (uint32_t i = 0; i < count; i++) {
		if (lists[i].count)
			collect(queue, &lists[i]);
	}
	if (replay.submissions.count > first)
		check(rewind_save(replay.submissions.items + first,
				  replay.submissions.count - first));
}

/* One batch for each run of submissions to the same queue. */
static struct batch *record_frame(struct frame *frame)
{
	const struct submission *all = replay.submissions.items;
	struct batch *batches = NULL, **end = &batches;

	for (size_t first = 0, last; first < replay.submissions.count; first = last) {
		struct batch *batch = batch_get(all[first].queue);

		if (!batch)
			give_up("the driver could not make a command pool");
		for (last = first;
		     last < replay.submissions.count && all[last].queue == batch->queue; last++)
			batch->nr_draws += submission_count_draws(&all[last]);
		for (size_t i = first; i < last; i++)
			player_play(batch, frame, &all[i]);
		batch_close(batch);
		check(batch->error);
		*end = batch;
		end = &batch->next;
	}
	return batches;
}

static void run_alone(struct batch *batch, VkCommandBuffer buffer)
{
	if (!buffer)
		return;
	batch_submit(batch, &buffer, 1);
	batch_wait(batch);
}

static void run_isolated(struct batch *batch)
{
	run_alone(batch, batch->head);
	vector_for_each(segment, &batch->segments) {
		frames_span_begin(&segment->span);
		run_alone(batch, segment->buffer);
		frames_span_end(&segment->span);
	}
	run_alone(batch, batch->tail);
}

static void run_together(struct batch *batch, struct frames_pass *pass)
{
	VkCommandBuffer *buffers =
		arena_alloc(&batch->arena, (batch->segments.count + 2) * sizeof(*buffers));
	uint32_t count = 0;

	if (!buffers)
		give_up("xpmu's layer ran out of memory");
	batch_send_head(batch);
	if (batch->head)
		buffers[count++] = batch->head;
	vector_for_each(segment, &batch->segments)
		buffers[count++] = segment->buffer;
	if (batch->tail)
		buffers[count++] = batch->tail;
	pass->submit_ns -= xpmu_clock_ns();
	batch_submit(batch, buffers, count);
	pass->submit_ns += xpmu_clock_ns();
	batch_wait(batch);
}

static void send_picture(struct queue *queue, const struct frames_order *order,
			 const struct picture *first_play)
{
	struct picture picture;

	picture_take(&picture, queue, &replay.shown);
	picture_send(&picture);
	if (!order->effects && !pictures_match(&picture, first_play))
		frames_client_note(
			"a repeat of the frame differs from its first play: it reads something that it also overwrites, and that could not be put back");
	picture_free(&picture);
}

static void repeat(struct queue *queue, const struct frames_order *order,
		   const struct picture *first_play)
{
	struct frame frame = { .order = order, .is_repeat = true };
	struct batch *batches = record_frame(&frame), *batch;
	struct frames_pass pass;

	check(rewind_restore());
	frames_client_begin(&pass);
	for (batch = batches; batch; batch = batch->next) {
		if (order->timing == FRAMES_TIME_ISOLATED)
			run_isolated(batch);
		else
			run_together(batch, &pass);
		check(batch->error);
	}
	frames_client_end(&pass);

	pass.why_no_counters = frames_client_text(frame.why_no_counters);
	while ((batch = batches)) {
		batches = batch->next;
		batch_report(batch, &pass);
		batch_put(batch);
	}
	if (order->wants & FRAMES_WANT_PICTURE && replay.shown.image)
		send_picture(queue, order, first_play);
	frames_client_pass(&pass);
}

void replay_present(struct queue *queue)
{
	struct picture first_play = {};
	struct frames_order order;

	LOCKED;
	if (replay.stage != AFTER_FRAME)
		return;
	device_announce(queue->device);
	check(queue->device->next.DeviceWaitIdle(queue->device->handle));
	if (!rewind_has_its_sets())
		give_up("the frame frees descriptor sets that it has used, so it cannot be repeated; try another frame");
	if (replay.shown.image)
		picture_take(&first_play, queue, &replay.shown);
	while (frames_client_next_order(&order))
		repeat(queue, &order, &first_play);
	/* What the layers below have printed is still to be written. */
	fflush(NULL);
	_exit(EXIT_SUCCESS);
}
