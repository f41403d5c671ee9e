/* SPDX-License-Identifier: GPL-2.0-or-later */
/* xpmu's own devices, read around frames. Errors are as in libxpmu. */
#ifndef XPMU_FRAMES_METER_H
#define XPMU_FRAMES_METER_H

#include "store.h"
#include "userspace/stat/stat.h"

#define FRAMES_MAX_CLOCKS 8

/* Zero it first. Until it is opened, the calls do nothing. */
struct frames_meter {
	struct xpmu_session *session;
	struct xpmu_sample *samples[2];
	struct xpmu_value *values;
	struct stat_moments *means;
};

/* A NULL or empty @selection leaves it closed. Close @meter even after a failure. */
int frames_meter_open(struct frames_meter *meter, const struct xpmu_selection *selection,
		      const struct xpmu_session_options *options);
void frames_meter_close(struct frames_meter *meter);

/* Reads the beginning of a span, or its end. */
void frames_meter_read(struct frames_meter *meter, bool is_end);

/* Adds the span, which was @nr_frames long, to the means. */
void frames_meter_add(struct frames_meter *meter, __u64 nr_frames);
void frames_meter_store(struct frames_meter *meter, struct frames_store *store, __u32 frame);

/* Of every GPU: the clocks that decide how fast it draws. */
int frames_select_clocks(struct xpmu_context *context, struct xpmu_selection *selection);

/* For a meter of those. A clock that is stopped or cannot be read is 0. */
void frames_meter_levels(struct frames_meter *meter, double levels[FRAMES_MAX_CLOCKS]);

#endif
