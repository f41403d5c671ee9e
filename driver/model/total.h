/* SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later */
/*
 * A counter's 64-bit total, built from raw readings, and each reader's view of it.
 *
 * Nothing here locks. The caller serialises all calls on one total, and passes times that never
 * go back.
 */
#ifndef XPMU_MODEL_TOTAL_H
#define XPMU_MODEL_TOTAL_H

#include "env.h"

#define XPMU_MIN_POLL_NS (100 * XPMU_NS_PER_US)

/* What gets a source quarantined. */
enum xpmu_fault {
	XPMU_FAULT_NONE,
	XPMU_FAULT_ERROR,
	XPMU_FAULT_HANG,
	XPMU_FAULT_BACKWARDS,
	XPMU_FAULT_RATE,
	XPMU_FAULT_RANGE,
};

/**
 * struct xpmu_total - one counter's state
 * @value: the total up to @updated_ns. Of a gauge, the sum of level times microseconds.
 * @raw: the last raw value; a gauge's level.
 * @updated_ns: when that was read.
 * @quick_end: a step up that stays below this needs no checks; 0 while every reading does.
 * @quick_end_ns: from this time on it does, as the source could have wrapped.
 * @flaws: grows with anything that makes a value less than exact.
 * @status: the last reading's, or why there is none.
 * @kind: an &enum xpmu_kind.
 * @running: @raw is a baseline from which to count.
 * @waiting: it is off its selector, so time that passes is to be estimated.
 * @has_rate: @rate has been measured.
 * @resets: how many of the last readings, in a row, looked like a reset.
 * @estimates: as in &struct xpmu_detail.
 * @saturations: as in &struct xpmu_detail.
 * @max: the largest raw value.
 * @max_rate: the most counts in a second, or 0.
 * @wrap_ns: the least time in which the source can run through its whole range.
 * @slack_ns: by how much a source that updates in bursts may run ahead of @max_rate.
 * @since_ns: when the current turn or gap began.
 * @since_value: @value then.
 * @missed_ns: the length of all gaps that have ended.
 * @owed_ns: time spent waiting before there was a @rate to estimate it by.
 * @rate: counts per nanosecond in the last turn, as a fixed-point ratio.
 */
struct xpmu_total {
	__u64 value;
	__u64 raw;
	__u64 updated_ns;
	__u64 quick_end;
	__u64 quick_end_ns;
	__u32 flaws;
	__u8 status;
	__u8 kind;
	bool running;
	bool waiting;
	bool has_rate;
	__u8 resets;
	__u32 estimates;
	__u32 saturations;
	__u64 max;
	__u64 max_rate;
	__u64 wrap_ns;
	__u64 slack_ns;
	__u64 since_ns;
	__u64 since_value;
	__u64 missed_ns;
	__u64 owed_ns;
	__u64 rate;
};

/* Where a total stood when a reader began. */
struct xpmu_mark {
	__u64 value;
	__u32 flaws;
	/* The reader wants a gauge's level rather than its integral. */
	bool level;
	__u32 estimates;
	__u32 saturations;
	__u64 time_ns;
	__u64 missed_ns;
};

/* How often to read a counter so as to miss no overflow; XPMU_U64_MAX if never. */
__u64 xpmu_spec_poll_ns(const struct xpmu_counter_spec *spec);

/* Sets up a zeroed total, or adapts a paused one to a provider that has come back. */
void xpmu_total_configure(struct xpmu_total *total, const struct xpmu_counter_spec *spec,
			  __u64 refresh_ns);

enum xpmu_fault xpmu_total_update_checked(struct xpmu_total *total,
					  const struct xpmu_reading *reading, __u64 now_ns);

/*
 * Adds a reading if it is the usual kind, a small exact step, and returns whether it was. @now_ns
 * must be before the total's quick_end_ns.
 */
static inline bool xpmu_total_step(struct xpmu_total *total, const struct xpmu_reading *reading,
				   __u64 now_ns)
{
	__u64 raw = reading->raw, previous = total->raw;

	if (reading->status || raw < previous || raw >= total->quick_end)
		return false;
	total->raw = raw;
	total->updated_ns = now_ns;
	total->value += raw - previous;
	return true;
}

/* The same, at any time. */
static inline bool xpmu_total_try_step(struct xpmu_total *total, const struct xpmu_reading *reading,
				       __u64 now_ns)
{
	return now_ns < total->quick_end_ns && xpmu_total_step(total, reading, now_ns);
}

/* Adds a reading. @now_ns is from before it was taken. A faulty one changes nothing. */
static inline enum xpmu_fault xpmu_total_update(struct xpmu_total *total,
						const struct xpmu_reading *reading, __u64 now_ns)
{
	if (xpmu_total_try_step(total, reading, now_ns))
		return XPMU_FAULT_NONE;
	return xpmu_total_update_checked(total, reading, now_ns);
}

/* Stops counting, for the reason in @status. The next reading is a new baseline. */
void xpmu_total_pause(struct xpmu_total *total, enum xpmu_status status, __u64 now_ns);

/* Multiplexing: notes the rate of the turn that has just ended. */
void xpmu_total_end_turn(struct xpmu_total *total);

/* Multiplexing: pauses, but goes on at the last turn's rate. */
void xpmu_total_wait(struct xpmu_total *total, __u64 now_ns);

/* Pauses with no estimate, but leaves readers what has been measured for them. */
void xpmu_total_suspend(struct xpmu_total *total, __u64 now_ns);

__u64 xpmu_total_extrapolate(const struct xpmu_total *total, __u64 now_ns);

/* The total at @now_ns, with estimates. It never falls. */
static inline __u64 xpmu_total_at(const struct xpmu_total *total, __u64 now_ns)
{
	return total->quick_end ? total->value : xpmu_total_extrapolate(total, now_ns);
}

/* How long it has not been counted, by @now_ns. */
static inline __u64 xpmu_total_missed_ns(const struct xpmu_total *total, __u64 now_ns)
{
	return total->missed_ns + (total->running ? 0 : now_ns - total->since_ns);
}

void xpmu_total_mark(const struct xpmu_total *total, struct xpmu_mark *mark, bool integral,
		     __u64 now_ns);

__u8 xpmu_total_view_flawed(const struct xpmu_total *total, const struct xpmu_mark *mark,
			    __u64 now_ns, __u64 stale_ns, __u64 *value);

/* Gives a reader's value and returns its status. A reading from before @stale_ns is stale. */
static inline __u8 xpmu_total_view(const struct xpmu_total *total, const struct xpmu_mark *mark,
				   __u64 now_ns, __u64 stale_ns, __u64 *value)
{
	if (!total->quick_end || total->flaws != mark->flaws || total->updated_ns < stale_ns)
		return xpmu_total_view_flawed(total, mark, now_ns, stale_ns, value);
	*value = total->value - mark->value;
	return XPMU_STATUS_EXACT;
}

static inline void xpmu_total_detail(const struct xpmu_total *total, const struct xpmu_mark *mark,
				     __u64 now_ns, struct xpmu_detail *detail)
{
	__u64 enabled_ns = now_ns - mark->time_ns;

	detail->enabled_ns = enabled_ns;
	detail->running_ns = enabled_ns - (xpmu_total_missed_ns(total, now_ns) - mark->missed_ns);
	detail->updated_ns = total->updated_ns;
	detail->estimates = total->estimates - mark->estimates;
	detail->saturations = total->saturations - mark->saturations;
}

/* The @stale_ns of a source that sleeps: it has then missed two refreshes, and some grace. */
static inline __u64 xpmu_stale_ns(__u64 now_ns, __u64 refresh_ns)
{
	__u64 limit_ns = 2 * refresh_ns + 100 * XPMU_NS_PER_MS;

	return now_ns > limit_ns ? now_ns - limit_ns : 0;
}

#endif
