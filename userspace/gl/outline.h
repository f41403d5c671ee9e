/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XPMU_GL_OUTLINE_H
#define XPMU_GL_OUTLINE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stdio.h>

#include "injected/traces.h"

/**
 * struct gl_outline - where the frames of an apitrace file are
 * @uses_egl: rather than GLX.
 * @has_threads: more than one thread has a context.
 * @samples: of its window.
 * @end: the kind of call that ends them.
 * @nr_frames: that are whole.
 * @frames: the number of each one's last call, and whether the replayer takes that for its end.
 */
struct gl_outline {
	bool uses_egl, has_threads;
	unsigned long samples;
	enum gl_frame_end end;
	size_t nr_frames;
	struct gl_outline_frame {
		__u64 last_call;
		bool is_marked;
	} * frames;
};

/* Fills in a zeroed @outline from what `apitrace dump` has printed. Free its frames. */
int gl_outline_read(FILE *lines, struct gl_outline *outline);

/* The outline lasts until another trace is asked for, so that each is read once. */
int gl_outline_of(const char *path, const struct gl_outline **outline);

#endif
