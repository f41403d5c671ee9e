/* SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later */
/* Turns what perf reports for one thread or CPU into a count that makes up for multiplexing. */
#ifndef XPMU_MODEL_SCALED_H
#define XPMU_MODEL_SCALED_H

#include "env.h"

/* A perf event's totals since it was opened. */
struct xpmu_perf_count {
	__u64 count;
	__u64 enabled_ns;
	__u64 running_ns;
};

/**
 * enum xpmu_scaling - what to make of an interval
 * @XPMU_SCALE: time not running was lost to multiplexing, and is scaled in.
 * @XPMU_SCALE_NOT: it may have been spent on a type of core that lacks the event, and is left out.
 * @XPMU_SCALE_DROP: the counter was switched off, so the interval's count is left out too.
 */
enum xpmu_scaling {
	XPMU_SCALE,
	XPMU_SCALE_NOT,
	XPMU_SCALE_DROP,
};

/**
 * struct xpmu_scaled - one counter on one thread or CPU; starts zeroed
 * @value: the count with estimates. It never falls.
 * @enabled_ns: as in &struct xpmu_detail.
 * @running_ns: as in &struct xpmu_detail.
 * @owed_ns: time lost before there was a rate to estimate it by.
 * @recent_count: over @recent_ns, this is the rate.
 * @recent_ns: the latest stretch of running time.
 * @seen_count: the events' count at the last update.
 * @seen_running_ns: their running time then.
 * @seen_missed_ns: the time for which none of them had run by then.
 */
struct xpmu_scaled {
	__u64 value;
	__u64 enabled_ns;
	__u64 running_ns;
	__u64 owed_ns;
	__u64 recent_count;
	__u64 recent_ns;
	__u64 seen_count;
	__u64 seen_running_ns;
	__u64 seen_missed_ns;
};

/*
 * Adds the interval since the last update. @parts holds one event for each type of core, at least
 * one. Read them in the reverse of the order in which they were enabled: the shortest enabled time
 * then lies within all the others, and the delay between reads cannot pass for multiplexing.
 */
void xpmu_scaled_update(struct xpmu_scaled *scaled, const struct xpmu_perf_count *parts,
			unsigned int nr_parts, enum xpmu_scaling scaling);

/* The next update comes from new events, which count from zero. */
void xpmu_scaled_restart(struct xpmu_scaled *scaled);

/* Adds one thread or CPU to a counter's @value and to the times of its @detail. */
void xpmu_scaled_sum(const struct xpmu_scaled *scaled, __u64 *value, struct xpmu_detail *detail);

/* The status of such a sum. A target that never ran has counted exactly nothing. */
enum xpmu_status xpmu_scaled_status(const struct xpmu_detail *detail);

#endif
