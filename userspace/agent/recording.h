/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Catching one call with all that ran meanwhile. Each thread logs its calls in a ring. The first
 * call of a trigger that is slow enough stops all the probes of its process. Errors are as in
 * libxpmu.
 */
#ifndef XPMU_AGENT_RECORDING_H
#define XPMU_AGENT_RECORDING_H

#include "ledger.h"

#define RECORDING_MAX_BUFFER (LEDGER_SIZE / 2)

/* It began before the span, or before what its thread's ring still held. */
#define RECORDING_CUT_START (1U << 0)
/* It was still under way when the span ended. */
#define RECORDING_CUT_END (1U << 1)
/* It was left by an exception, longjmp or a switch to another fibre. */
#define RECORDING_ABNORMAL (1U << 2)
/* It went on from an earlier one that was left for another fibre. */
#define RECORDING_RESUMED (1U << 3)

/**
 * struct recording_call - a call, as far as it lies within the caught one's span of time
 * @thread: its index in the profile's threads.
 * @cpu: where it began.
 * @function: the probes' number for it.
 * @parent: the index of its caller's call, or PROFILE_NONE.
 * @flags: RECORDING_* bits.
 * @start_ns: since the caught call began, by the real clock, which all threads share.
 * @end_ns: the same.
 * @inclusive: its time in nanoseconds and its counts, without the hooks' cost. It is at least the
 *	sum of its callees'.
 */
struct recording_call {
	__u32 thread;
	__u32 cpu;
	__u32 function;
	__u32 parent;
	__u32 flags;
	__u64 start_ns;
	__u64 end_ns;
	__u64 inclusive[PROFILE_MAX_VALUES];
};

/* This thread's ring was full, so its calls before @until_ns are missing. */
struct recording_gap {
	__u32 thread;
	__u64 until_ns;
};

/**
 * struct recording - zero it, and set the first two. ledger_collect() fills in the rest.
 * @slower_than_ns: the call must take longer than this, without the hooks' cost.
 * @buffer_bytes: the most that each thread's ring grows to. A call takes 64, and 16 more for each
 *	counter.
 * @nr_seen: calls of the triggers that ended, caught or not. Those within another do not count.
 * @slowest_ns: the longest of those.
 * @start_ns: when the caught call began, in CLOCK_MONOTONIC.
 * @caught: its index in @calls. It has its whole time and counts, even after a gap.
 * @calls: each thread's together, in the order in which they began, callers included. There are
 *	none if nothing was caught.
 * @nr_calls: how many.
 * @gaps: one for each ring that was too small.
 * @nr_gaps: how many.
 */
struct recording {
	__u64 slower_than_ns;
	__u64 buffer_bytes;
	__u64 nr_seen;
	__u64 slowest_ns;
	__u64 start_ns;
	size_t caught;
	struct recording_call *calls;
	size_t nr_calls;
	struct recording_gap *gaps;
	size_t nr_gaps;
};

/* Before any ledger is opened. It measures the cost again. @recording must outlast the ledgers. */
int ledger_setup_record(struct ledger_setup *setup, struct recording *recording);

/* Before the function with this number is hooked. E2BIG past RECORDING_MAX_TRIGGERS. */
int ledger_setup_add_trigger(struct ledger_setup *setup, __u32 function);

/* Whether it is time to finish. When that becomes so, the ledger's event descriptor is signalled. */
bool ledger_setup_has_caught(const struct ledger_setup *setup);

void recording_free(struct recording *recording);

#endif
