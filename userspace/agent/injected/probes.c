// SPDX-License-Identifier: LGPL-2.1-or-later
/* What each probe does in the usual case. */
#include <linux/futex.h>
#include <linux/time_types.h>

#include "frames.h"

/* How soon a waiting thread notices that xpmu has died. */
#define WAIT_POLL_NS 50000000

HOT bool is_owned(const struct agent_header *header)
{
	return __atomic_load_n(&header->owner, __ATOMIC_ACQUIRE) & FUTEX_TID_MASK;
}

HOT struct agent_thread *this_thread(const struct agent_header *header)
{
	__u64 pointer = agent_thread_pointer();
	struct agent_thread *thread = header->slots[agent_hash(pointer, AGENT_SLOT_BITS)];

	return unlikely(!thread || thread->pointer != pointer) ? agent_find_thread(pointer) :
								 thread;
}

/* Gives what has passed since the last probe, less this one's cost, to the innermost call. */
HOT void advance(struct agent_lane *lane, const struct agent_settings *settings,
		 enum agent_probe probe, unsigned int index, __u64 reading)
{
	__s64 passed = reading - lane->last[index] - settings->costs[probe][index];
	__u64 kept = passed > 0 ? passed : 0, debt = kept - passed;

	lane->last[index] = reading +
			    (debt < settings->max_debts[index] ? debt : settings->max_debts[index]);
	lane->values[index] += kept;
	lane->top->edge->sums[index].exclusive += kept;
}

HOT void on_enter(struct agent_lane *lane, __u64 cfa, __u32 function, unsigned int nr_values)
{
	if (unlikely(cfa >= lane->top->cfa))
		agent_enter_unnested(lane, cfa, function);
	else
		agent_push(lane, cfa, lane->top->function, function, 0, AGENT_EVENT_ENTER,
			   nr_values);
}

/* One return ends a whole chain of tail calls. */
HOT void on_exit(struct agent_lane *lane, __u64 cfa, __u32 function, unsigned int nr_values)
{
	struct agent_frame *top = lane->top;

	if (unlikely(top->cfa != cfa)) {
		if (!agent_return_to(lane, cfa, function)) {
			struct agent_edge *edge = agent_get_edge(lane, AGENT_NO_FUNCTION, function);

			if (edge)
				edge->exits++;
			return;
		}
		top = lane->top;
	}
	for (; top->cfa == cfa && top->depth; top--)
		agent_pop(lane, top, AGENT_EVENT_EXIT, nr_values);
}

HOT void mark_jump(struct agent_frame *frame, __u32 function)
{
	frame->flags |= AGENT_FRAME_JUMPED | (function == AGENT_NO_FUNCTION ? AGENT_FRAME_GONE : 0);
}

HOT void take_effect(struct agent_lane *lane, enum agent_probe probe, __u64 cfa, __u32 function,
		     unsigned int nr_values)
{
	if (probe == AGENT_ENTER)
		on_enter(lane, cfa, function, nr_values);
	else if (probe == AGENT_EXIT)
		on_exit(lane, cfa, function, nr_values);
	else if ((lane->top->cfa == cfa || agent_return_to(lane, cfa, function)) &&
		 probe == AGENT_TAIL)
		mark_jump(lane->top, function);
}

HOT void advance_time(struct agent_lane *lane, const struct agent_settings *settings,
		      enum agent_probe probe, __u64 now)
{
	bool has_gap = (__s64)(now - lane->now) > settings->gap;

	lane->now = now;
	advance(lane, settings, probe, 0, now - lane->excused);
	if (unlikely(has_gap))
		agent_check_cpu(lane);
}

static COLD void leave_out_probe(struct agent_lane *lane)
{
	__u64 now = agent_ticks();

	lane->last[0] += now - lane->now;
	lane->now = now;
	lane->was_slow = false;
}

/*
 * Counters are read on the way in and on the way out, so that only a fixed number of the probe's
 * instructions is counted.
 */
static COLD void run_counted(struct agent_thread *thread, struct agent_lane *lane,
			     enum agent_probe probe, __u64 cfa, __u32 function)
{
	const struct agent_settings *settings = &agent_header()->settings;
	__u64 now = agent_ticks(), before[AGENT_MAX_VALUES], after[AGENT_MAX_VALUES];
	unsigned int nr_values = settings->nr_values;

	agent_read_counters(thread, before);
	for (unsigned int i = 1; i < nr_values; i++)
		advance(lane, settings, probe, i, before[i]);
	advance_time(lane, settings, probe, now);
	take_effect(lane, probe, cfa, function, nr_values);
	agent_read_counters(thread, after);
	for (unsigned int i = 1; i < nr_values; i++)
		lane->last[i] += after[i] - before[i];
	leave_out_probe(lane);
}

HOT void run_timed(struct agent_lane *lane, const struct agent_settings *settings,
		   enum agent_probe probe, __u64 cfa, __u32 function)
{
	/* Nothing begins or ends, so the clock need not be read. */
	if ((probe == AGENT_TAIL || probe == AGENT_RESUME) && lane->top->cfa == cfa) {
		if (probe == AGENT_TAIL)
			mark_jump(lane->top, function);
		lane->last[0] += settings->costs[probe][0];
		return;
	}
	advance_time(lane, settings, probe, agent_ticks());
	take_effect(lane, probe, cfa, function, 1);
	if (unlikely(lane->was_slow))
		leave_out_probe(lane);
}

static COLD void run_unusual(enum agent_probe probe, __u64 cfa, __u32 function)
{
	const struct agent_header *header = agent_header();
	struct agent_thread *thread = this_thread(header);
	struct agent_lane *lane = thread ? agent_claim_lane(thread, cfa) : NULL;
	__u64 before;
	bool is_in_handler;

	if (!lane)
		return;
	before = lane->now;
	is_in_handler = lane != &thread->lane && lane->top->depth;
	if (header->settings.nr_values > 1)
		run_counted(thread, lane, probe, cfa, function);
	else
		run_timed(lane, &header->settings, probe, cfa, function);
	/* The handler's calls have this time, so the interrupted one must not. */
	if (is_in_handler)
		thread->lane.excused += lane->now - before;
	/* Nothing would tell this lane of the end of a handler that leaves by a jump. */
	if (is_in_handler && probe == AGENT_TAIL && lane->top->depth &&
	    agent_frame_at(lane->top, 1)->cfa == cfa)
		agent_leave_above(lane, 0);
	signal_barrier();
	lane->busy = 0;
}

HOT void run(enum agent_probe probe, __u64 cfa, __u32 function)
{
	const struct agent_header *header = agent_header();
	__u64 pointer = agent_thread_pointer();
	struct agent_thread *thread;

	if (unlikely(!is_owned(header) || header->is_stopped))
		return;
	thread = header->slots[agent_hash(pointer, AGENT_SLOT_BITS)];
	if (unlikely(!thread || thread->pointer != pointer || thread->lane.busy ||
		     header->settings.nr_values > 1)) {
		run_unusual(probe, cfa, function);
		return;
	}
	thread->lane.busy = cfa;
	signal_barrier();
	run_timed(&thread->lane, &header->settings, probe, cfa, function);
	signal_barrier();
	thread->lane.busy = 0;
}

void agent_enter(__u64 cfa, __u32 function)
{
	run(AGENT_ENTER, cfa, function);
}

void agent_exit(__u64 cfa, __u32 function)
{
	run(AGENT_EXIT, cfa, function);
}

void agent_tail(__u64 cfa, __u32 function)
{
	run(AGENT_TAIL, cfa, function);
}

void agent_resume(__u64 cfa, __u32 function)
{
	run(AGENT_RESUME, cfa, function);
}

void agent_wait(__u64 cfa, __u32 function)
{
	const struct agent_header *header = agent_header();
	struct __kernel_timespec poll = { .tv_nsec = WAIT_POLL_NS };
	struct agent_thread *thread = is_owned(header) ? this_thread(header) : NULL;
	__u64 start = agent_ticks(), excused;

	if (!thread)
		return;
	excused = thread->lane.excused;
	thread->wait_cfa = cfa;
	thread->wait_function = function;
	__atomic_store_n(&thread->is_waiting, 1, __ATOMIC_RELEASE);
	agent_ring_doorbell();
	while (is_owned(header) && __atomic_load_n(&thread->is_waiting, __ATOMIC_ACQUIRE))
		agent_syscall(__NR_futex, (long)&thread->is_waiting, FUTEX_WAIT, 1, (long)&poll);
	/* This takes the place of what xpmu has excused meanwhile. */
	thread->lane.excused = excused + agent_ticks() - start;
}
