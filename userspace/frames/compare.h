/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures of `xpmu diff` for frames. Errors are as in libxpmu. */
#ifndef XPMU_FRAMES_COMPARE_H
#define XPMU_FRAMES_COMPARE_H

#include "settings.h"

/**
 * struct frames_difference - under the baseline
 * @frame: its number, or FRAMES_NO_FRAME for the mean of a live run.
 * @draw: or FRAMES_WHOLE_FRAME.
 * @label: in the second capture.
 * @mean_ns: in the two.
 * @p_value: after the correction; NaN if there was no test.
 * @is_unlike: the draw has another label or size in each, and so no test.
 */
struct frames_difference {
	__u32 frame;
	__u32 draw;
	const char *label;
	double mean_ns[2];
	double p_value;
	bool is_unlike;
};

/* @nr_unmatched frames have no items for their draws. */
struct frames_differences {
	struct frames_difference *items;
	size_t count;
	size_t nr_unmatched;
};

/*
 * Adds to @differences the frames that both have, and their draws if those are the same calls. Of
 * live runs, it takes the process with the most frames. EINVAL: they were not measured alike.
 */
int frames_compare(const struct frames_capture captures[2], const struct frames_settings *settings,
		   struct frames_differences *differences);

#endif
