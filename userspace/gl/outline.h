/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XPMU_GL_OUTLINE_H
#define XPMU_GL_OUTLINE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

#include "injected/frame_end.h"

/**
 * struct gl_outline - where the frames of an apitrace file are
 * @uses_egl: rather than GLX.
 * @end: the kind of call that ends them.
 * @nr_frames: that are whole.
 * @ends: the number of that call, for each.
 */
struct gl_outline {
	bool uses_egl;
	enum gl_frame_end end;
	size_t nr_frames;
	__u64 *ends;
};

/* The outline lasts until another trace is asked for, so that each is read once. */
int gl_outline_of(const char *path, const struct gl_outline **outline);

#endif
