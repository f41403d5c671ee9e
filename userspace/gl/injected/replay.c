// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The replayer plays the frame over and over, but each repeat starts from the state that the last
 * one left. So repeats are compared with the first play. If they differ, the render targets are put
 * back before each, and if they still differ, xpmu is told.
 */
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

#include "effects.h"

struct window {
	struct window *next;
	unsigned long surface;
	GLint width, height;
};

static struct {
	enum {
		REACHING,
		FIRST_PLAY,
		CHECKING,
		ORDERED,
		/* With one pass to a process, the frame before has the effects too, to compile them. */
		WARMING,
		ONLY_PASS,
	} stage;
	struct frames_order order;
	struct gl_picture picture;
	struct window *windows;
	__u32 nr_draws;
	bool rewinds, is_in_doubt, must_redo;
} replay;

static const struct frames_order plain;

bool gl_replay_is_first_play(void)
{
	return replay.stage == FIRST_PLAY;
}

GLint gl_replay_samples(void)
{
	return (GLint)strtol(getenv(GL_SAMPLES_ENVIRONMENT) ?: "", NULL, 10);
}

static void take_order(void)
{
	if (!frames_client_next_order(&replay.order))
		_exit(0);
}

static void give_up(const char *reason)
{
	frames_client_cannot_repeat(reason);
	_exit(0);
}

void gl_replay_context_created(void)
{
	if (replay.stage == FIRST_PLAY)
		give_up("it creates a context");
}

/*
 * The replayer has just grown its window to fit the viewport. EGL may keep the small buffers until
 * the next swap, which a frame could not wait for, and which some traces never make.
 */
void gl_replay_viewport(GLint right, GLint top)
{
	struct gl_context *context = gl_current;
	struct window *window;

	if (!gl_role_is(FRAMES_REPLAY) || !context->is_egl || !context->surface)
		return;
	LL_SEARCH_SCALAR(replay.windows, window, surface, context->surface);
	if (!window) {
		window = calloc(1, sizeof(*window));
		if (!window)
			return;
		window->surface = context->surface;
		LL_PREPEND(replay.windows, window);
	}
	if ((right <= window->width && top <= window->height) ||
	    gl_bound_framebuffer(GL_DRAW_FRAMEBUFFER))
		return;
	window->width = MAX(window->width, right);
	window->height = MAX(window->height, top);
	DRIVER(eglSwapBuffers)(context->display, (EGLSurface)context->surface);
	context->width = 0;
}

static void reach(void)
{
	__u32 left = gl_layer.welcome->frame - frames_client_frame_number();

	if (!gl_layer.welcome->is_one_pass) {
		if (left)
			return;
		replay.stage = FIRST_PLAY;
		gl_pass_begin(&plain, false);
		return;
	}
	if (left > 1)
		return;
	if (replay.stage == REACHING)
		take_order();
	replay.stage = left ? WARMING : ONLY_PASS;
	if (!left || !(replay.order.wants & FRAMES_WANT_PICTURE))
		gl_pass_begin(&replay.order, !left);
}

void gl_replay_start(void)
{
	reach();
	gl_replay_context_created();
	if (gl_current->surface_samples < gl_replay_samples())
		frames_client_note(
			"The replay has a window with fewer samples than the program had.");
	if (!gl_layer.welcome->is_one_pass && getenv(GL_ONE_PLAY_ENVIRONMENT))
		give_up("the trace has several threads, and nothing that marks its frames");
}

static bool has_first_picture(void)
{
	const struct gl_picture *now = gl_pass_picture(), *first = &replay.picture;

	if (!now->pixels || !first->pixels)
		return !now->pixels && !first->pixels;
	return now->width == first->width && now->height == first->height &&
	       !memcmp(now->pixels, first->pixels, (size_t)4 * now->width * now->height);
}

static void keep_first_picture(void)
{
	const struct gl_picture *now = gl_pass_picture();
	size_t size = (size_t)4 * now->width * now->height;

	replay.picture = *now;
	replay.picture.pixels = now->pixels ? malloc(size) : NULL;
	if (replay.picture.pixels)
		memcpy(replay.picture.pixels, now->pixels, size);
	else
		frames_client_note(
			"The frame's pixels cannot be read, so it has no pictures, and its repeats are checked only by their number of draws.");
}

/* A variant may leave its marks, so the next baseline is checked as well. */
static void check_repeat(void)
{
	if (gl_layer.nr_draws != replay.nr_draws)
		give_up("a repeat has another number of draws");
	replay.must_redo = false;
	if (gl_layer.order.effects) {
		replay.is_in_doubt = true;
		return;
	}
	if (!replay.is_in_doubt && !(gl_layer.order.wants & FRAMES_WANT_PICTURE))
		return;
	replay.is_in_doubt = !has_first_picture();
	if (replay.is_in_doubt && replay.rewinds)
		give_up(replay.stage == CHECKING ?
				"a repeat gives other pixels, so it depends on what the frame before left" :
				"a later repeat gives other pixels, so a pass left state in the driver");
	replay.rewinds |= replay.is_in_doubt;
	replay.must_redo = replay.is_in_doubt;
}

void gl_replay_ending(void)
{
	if (!gl_layer.is_in_pass)
		return;
	gl_pass_end();
	if (gl_current) {
		gl_sampling_release();
		gl_textures_restore();
	}
	if (replay.stage == FIRST_PLAY) {
		keep_first_picture();
		replay.nr_draws = gl_layer.nr_draws;
		replay.is_in_doubt = true;
	} else if (replay.stage == CHECKING || replay.stage == ORDERED) {
		check_repeat();
	}
	if (!replay.must_redo)
		gl_pass_report();
}

void gl_replay_ended(void)
{
	if (replay.stage == REACHING || replay.stage == WARMING) {
		reach();
		return;
	}
	if (replay.stage == FIRST_PLAY) {
		replay.stage = CHECKING;
	} else if (!replay.must_redo) {
		take_order();
		if (replay.stage == ONLY_PASS)
			_exit(0);
		replay.stage = ORDERED;
	}
	if (replay.rewinds && gl_current)
		gl_targets_rewind();
	gl_pass_begin(replay.stage == ORDERED ? &replay.order : &plain, replay.stage == ORDERED);
}
