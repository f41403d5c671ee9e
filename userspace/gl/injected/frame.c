// SPDX-License-Identifier: LGPL-2.1-or-later
/* Where frames end, and what each role does there. */
#include <stdio.h>
#include <xpmu.h>

#include "effects.h"

/* So many frames of a window go by before it is believed that it will never be swapped. */
#define PATIENCE 100

static unsigned long counts[GL_NR_ENDS];
static enum gl_frame_end replay_end;

static bool measures(const struct frames_order *order)
{
	return order->timing != FRAMES_TIME_FRAME || order->wants;
}

static bool needs_draws(void)
{
	const struct frames_schedule *schedule = frames_client_schedule();

	return schedule->order.effects || (schedule->every && measures(&schedule->order));
}

static void begin_live_frame(void)
{
	const struct frames_order *order = frames_client_live_order();

	if (measures(order) || order->effects)
		gl_pass_begin(order, measures(order));
}

void gl_frame_start(void)
{
	const char *end_name = getenv(GL_FRAME_END_ENVIRONMENT) ?: "";

	gl_layer.welcome = frames_client_open(FRAMES_API_GL, 0);
	if (!gl_role_is(FRAMES_IDLE))
		gl_device_describe();
	if (gl_role_is(FRAMES_REPLAY)) {
		for (enum gl_frame_end end = 0; end < GL_NR_ENDS; end++) {
			if (!strcmp(end_name, gl_frame_end_name(end)))
				replay_end = end;
		}
		gl_replay_start();
	} else if (gl_role_is(FRAMES_LIVE) && needs_draws()) {
		begin_live_frame();
	} else {
		gl_layer.is_idle = true;
	}
}

static bool is_on_window(void)
{
	return gl_current && gl_current->has_back_buffer;
}

static bool is_trusted(enum gl_frame_end end)
{
	return end == GL_END_SWAP || !is_on_window() || counts[end] > PATIENCE;
}

static bool ends_frame(enum gl_frame_end end)
{
	if (gl_role_is(FRAMES_REPLAY))
		return end == replay_end;
	if (end != GL_END_SWAP && (!gl_current || (end == GL_END_FLUSH && is_on_window())))
		return false;
	counts[end]++;
	if (end != gl_frame_end_choose(counts))
		return false;
	return gl_role_is(FRAMES_TRACE) || is_trusted(end);
}

bool gl_frame_ending(enum gl_frame_end end)
{
	if (end != GL_END_SWAP && gl_layer.is_idle && counts[GL_END_SWAP])
		return false;

	GL_LOCKED;
	bool is_end = gl_layer.welcome && ends_frame(end);

	if (gl_current && !gl_layer.is_idle)
		gl_targets_settle(end == GL_END_READ);
	if (is_end && gl_role_is(FRAMES_REPLAY)) {
		gl_replay_ending();
	} else if (is_end && gl_layer.is_in_pass) {
		gl_pass_end();
		gl_pass_report();
	}
	return is_end;
}

static void annotate_trace(enum gl_frame_end end)
{
	PFNGLFRAMETERMINATORGREMEDYPROC terminate;
	PFNGLSTRINGMARKERGREMEDYPROC remark;
	char words[32];

	if (counts[end] == 1 && (remark = gl_tracer.find("glStringMarkerGREMEDY"))) {
		snprintf(words, sizeof(words), GL_SAMPLES_MARKER "%d", gl_current->surface_samples);
		remark(0, words);
	}
	/* The replayer loops from one swap, or one of these, to the next. */
	if (end != GL_END_SWAP && (terminate = gl_tracer.find("glFrameTerminatorGREMEDY")))
		terminate();
}

/*
 * The program ends here, rather than by a signal, since apitrace then finishes its file. Calls made
 * while loading may have passed for frames, and the count is put right.
 */
static void end_traced_frame(enum gl_frame_end end)
{
	if (&gl_tracer && gl_current)
		annotate_trace(end);
	if (!is_trusted(end))
		return;
	if (counts[end] > gl_layer.welcome->frame + 1UL) {
		while (frames_client_frame_number() <= gl_layer.welcome->frame)
			frames_client_frame();
		exit(0);
	}
	if (frames_client_frame_number() < counts[end])
		frames_client_frame();
}

void gl_frame_ended(enum gl_frame_end end)
{
	if (gl_role_is(FRAMES_TRACE)) {
		end_traced_frame(end);
		return;
	}
	if (!gl_role_is(FRAMES_REPLAY))
		xpmu_mark_frame("OpenGL");
	frames_client_frame();
	if (gl_layer.is_idle)
		return;

	GL_LOCKED;
	if (gl_current)
		gl_current->width = 0;
	if (gl_role_is(FRAMES_REPLAY))
		gl_replay_ended();
	else
		begin_live_frame();
}

bool gl_frame_is_swapped(void)
{
	return gl_role_is(FRAMES_REPLAY) ? replay_end == GL_END_SWAP : counts[GL_END_SWAP] > 0;
}
