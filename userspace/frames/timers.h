/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a layer's raw timer values to times that can be believed. */
#ifndef XPMU_FRAMES_TIMERS_H
#define XPMU_FRAMES_TIMERS_H

#include "server.h"
#include "store.h"

/*
 * @parts has the time of each draw, then of each render pass; or none. @has_bad_part: the
 * timestamps of one are impossible.
 */
struct frames_times {
	__u64 frame_ns;
	__u64 *parts;
	size_t nr_parts;
	bool has_bad_part;
};

/* FRAMES_NO_TIME if the timer ran backwards. It may have wrapped. */
__u64 frames_ticks_ns(const struct frames_device *device, const struct frames_span *span);

/* The clock that suits @device, unless @wanted names one. */
enum frames_clock frames_choose_clock(const struct frames_device *device, enum frames_clock wanted);

/* Returns NULL, or why the pass is void. */
const char *frames_take_times(const struct frames_peer *peer, const struct frames_order *order,
			      enum frames_clock clock, struct frames_times *times);

/* The sum of the first @nr_draws parts. */
double frames_sum_draws(const struct frames_times *times, size_t nr_draws);

/* Whether the timestamps beside the draws miss their work. @isolated may be NULL. */
bool frames_work_is_deferred(const struct frames_times *stamped,
			     const struct frames_times *isolated, size_t nr_draws);

#endif
