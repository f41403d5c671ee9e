// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <sys/param.h>

#include "driver/model/env.h"
#include "results.h"
#include "timers.h"
#include "watch.h"

#define MAX_MARKS 1024
#define MARKS_KEPT_NS XPMU_NS_PER_S
#define MAX_SERVINGS 256

/* @row is valid once @is_stored. @marks are those that wait to be stored, from frame @first on. */
struct stream {
	bool is_stored;
	__u32 row;
	__u64 nr_frames;
	__u32 first;
	__u32 nr_marks;
	__u64 marks[MAX_MARKS][FRAMES_MARK_WORDS];
	struct frames_order order;
	struct frames_times times;
};

/* Under Zink both layers see the same frames, and the program's own API says more about them. */
bool frames_is_wanted(const struct frames_settings *settings, const struct frames_peer *peer)
{
	if (settings->backend)
		return settings->backend == frames_backends[peer->hello.api];
	return !(peer->hello.flags & FRAMES_HELLO_TRANSLATED);
}

static __u32 row_of(struct frames_live *live, struct frames_peer *peer)
{
	struct stream *stream = peer->data;

	if (!stream->is_stored)
		stream->row = frames_store_stream(live->store, peer);
	stream->is_stored = true;
	return stream->row;
}

static void store_marks(struct frames_live *live, struct frames_peer *peer)
{
	struct stream *stream = peer->data;
	struct frames_mark_row row = { .marks = { stream->nr_marks, stream->marks[0] },
				       .first = stream->first };

	if (!stream->nr_marks)
		return;
	row.stream = row_of(live, peer);
	frames_store_add(live->store, FRAMES_MARKS_TABLE, &row);
	stream->nr_marks = 0;
}

static void take_mark(struct frames_live *live, struct frames_peer *peer,
		      const struct frames_mark *mark)
{
	struct stream *stream = peer->data;
	__u64 *words = stream->marks[stream->nr_marks];

	if (!stream->nr_marks++)
		stream->first = mark->frame;
	words[FRAMES_MARK_TIME] = mark->time_ns - MIN(mark->time_ns, live->start_ns);
	words[FRAMES_MARK_CPU] = mark->cpu_ns;
	stream->nr_frames++;
	live->nr_frames = MAX(live->nr_frames, stream->nr_frames);
	if (stream->nr_marks == MAX_MARKS ||
	    words[FRAMES_MARK_TIME] - stream->marks[0][FRAMES_MARK_TIME] > MARKS_KEPT_NS)
		store_marks(live, peer);
}

static void welcome(struct frames_live *live, struct frames_peer *peer)
{
	const struct frames_settings *settings = live->settings;
	struct frames_welcome answer = { FRAMES_IDLE };

	if (frames_is_wanted(settings, peer))
		peer->data = calloc(1, sizeof(struct stream));
	if (peer->data) {
		answer.role = FRAMES_LIVE;
		answer.effects = settings->override.effects;
		live->nr_connected++;
	}
	frames_peer_answer(peer, &answer, sizeof(answer));
}

static void schedule(struct frames_live *live, struct frames_peer *peer)
{
	const struct frames_settings *settings = live->settings;
	const struct frames_device *device = &peer->device;
	struct frames_schedule answer = { .frames = { settings->every, ~0U },
					  .every = settings->every,
					  .order.effects = settings->override.effects };
	__u32 missing = answer.order.effects &
			~(device->effects_in_place | device->effects_at_start);
	struct frames_order *order = &answer.order;

	if (missing)
		frames_store_note(live->store, "The override was not on in %s: %s.",
				  peer->hello.program, frames_why_not(peer, missing));
	order->effects &= ~missing;
	frames_limit_order(order, &settings->draws);
	if (settings->frames.count) {
		answer.frames = settings->frames.items[0];
		answer.every = settings->every ?: 1;
	}
	if (answer.every) {
		order->timing = frames_choose_clock(device, settings->clock) == FRAMES_CLOCK_GPU ?
					FRAMES_TIME_STAMPS :
					FRAMES_TIME_ISOLATED;
		order->wants = settings->mode == XPMU_MODE_OFF ? 0 : FRAMES_WANT_STATISTICS;
		/* A forced driver that crashed would take the program with it. */
		if (order->wants && frames_allow_counters(live->store, peer, XPMU_MODE_DEFAULT))
			order->wants |= FRAMES_WANT_COUNTERS;
	}
	((struct stream *)peer->data)->order = *order;
	frames_peer_answer(peer, &answer, sizeof(answer));
}

/* A layer that cannot isolate a live program's draws takes timestamps instead. */
static const char *time_pass(struct frames_live *live, struct frames_peer *peer,
			     struct frames_frame_row *frame)
{
	const struct frames_draw *draws = peer->result.draws;
	size_t nr_draws = peer->result.nr_draws;
	struct stream *stream = peer->data;
	struct frames_order order = stream->order;
	struct frames_times *times = &stream->times;
	const char *fault;

	order.timing = FRAMES_TIME_STAMPS;
	frame->clock = FRAMES_CLOCK_GPU;
	for (size_t i = 0; i < nr_draws && order.timing == FRAMES_TIME_STAMPS; i++) {
		if (draws[i].span.wall_ns)
			order.timing = FRAMES_TIME_ISOLATED;
	}
	frame->timing = order.timing;
	if (order.timing == FRAMES_TIME_ISOLATED) {
		frame->clock = frames_choose_clock(&peer->device, live->settings->clock);
		frames_take_times(peer, &order, frame->clock, times);
		times->frame_ns = (__u64)frames_sum_draws(times, MIN(nr_draws, times->nr_parts));
		return NULL;
	}
	fault = frames_take_times(peer, &order, frame->clock, times);
	if (fault || !nr_draws ||
	    !(peer->device.flags & FRAMES_DEVICE_SOFTWARE || times->has_bad_part ||
	      frames_work_is_deferred(times, NULL, nr_draws)))
		return fault;
	frames_store_note(
		live->store,
		"Timestamps beside the draws may miss their work here: the GPU defers it, or waits for the CPU. Go by the render passes, or by a replay, which isolates each draw.");
	frame->is_doubtful = true;
	return NULL;
}

static void take_pass(struct frames_live *live, struct frames_peer *peer)
{
	struct frames_frame_row frame = { .number = peer->result.pass.frame };
	const char *fault = time_pass(live, peer, &frame);
	struct stream *stream = peer->data;
	struct frames_pass_row pass = {
		.times = { stream->times.nr_parts, stream->times.parts },
		.timing = frame.timing,
		.time_ns = stream->times.frame_ns,
	};

	if (fault) {
		frames_store_note(live->store, "The draws of some frames were not kept: %s.",
				  fault);
		return;
	}
	frame.stream = row_of(live, peer);
	pass.frame = frames_store_frame(live->store, peer, &frame);
	frames_store_add(live->store, FRAMES_PASSES_TABLE, &pass);
	frames_store_values(live->store, peer, pass.frame, false);
	frames_store_values(live->store, peer, pass.frame, true);
}

static void handle(void *data, struct frames_peer *peer, enum frames_message type,
		   const void *content)
{
	struct frames_live *live = data;
	struct stream *stream = peer->data;

	if (type == FRAMES_SAY_HELLO)
		welcome(live, peer);
	if (!stream)
		return;
	if (type == FRAMES_SAY_DEVICE)
		schedule(live, peer);
	else if (type == FRAMES_SAY_FRAME)
		take_mark(live, peer, content);
	else if (type == FRAMES_SAY_PASS)
		take_pass(live, peer);
	else if (type == FRAMES_SAY_NOTE || type == FRAMES_SAY_FAILURE)
		frames_store_note(live->store, "%s", (const char *)content);
	if (type != FRAMES_GONE)
		return;
	if (*(const char *)content)
		frames_store_note(live->store, "%s was not followed to its end: %s.",
				  peer->hello.program, (const char *)content);
	store_marks(live, peer);
	live->nr_connected--;
	free(stream->times.parts);
	free(stream);
}

int frames_load_layers(const struct frames_backend *backend, struct frames_command *command)
{
	int error = 0;

	for (int api = 0; !error && api < FRAMES_NR_APIS; api++) {
		if (!backend || backend == frames_backends[api])
			error = frames_backends[api]->live(command);
	}
	return error;
}

int frames_live_open(struct frames_live *live, struct frames_command *command)
{
	return frames_server_open(handle, live, command, &live->server);
}

int frames_live_serve(struct frames_live *live)
{
	__u64 before = live->nr_frames;

	for (int i = 0; i < MAX_SERVINGS && frames_server_serve(live->server);)
		i++;
	if (live->nr_frames > before && live->nr_connected) {
		bool is_end = live->metered[0];

		frames_meter_read(&live->meter, is_end);
		live->metered[is_end] = live->nr_frames;
	}
	return frames_store_commit(live->store);
}

void frames_live_close(struct frames_live *live)
{
	frames_server_close(live->server);
	live->server = NULL;
	if (live->metered[1]) {
		frames_meter_add(&live->meter, live->metered[1] - live->metered[0]);
		frames_meter_store(&live->meter, live->store, FRAMES_NO_FRAME);
	}
	frames_meter_close(&live->meter);
}
