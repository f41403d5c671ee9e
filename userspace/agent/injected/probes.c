// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a probe does in every case. */
#include "frames.h"

/* What has passed, less a probe's cost, goes to the innermost call. Some debt can wait. */
static void advance(struct agent_lane *lane, enum agent_probe probe, unsigned int index,
		    __u64 reading)
{
	const struct agent_settings *settings = &agent_header()->settings;
	__s64 passed = reading - lane->last[index] - settings->costs[probe][index];
	__u64 kept = passed > 0 ? passed : 0, debt = kept - passed;

	lane->last[index] = reading + (debt <= settings->max_debts[index] ? debt : 0);
	agent_spend(lane, lane->top, index, kept);
}

static void advance_time(struct agent_lane *lane, enum agent_probe probe, __u64 now)
{
	bool has_gap = (__s64)(now - lane->last[0]) > (__s64)agent_header()->settings.gap / 2;

	if (lane->excused)
		lane->last[0] += __atomic_exchange_n(&lane->excused, 0, __ATOMIC_RELAXED);
	lane->now = now;
	advance(lane, probe, 0, now);
	if (has_gap)
		agent_check_cpu(lane);
}

/* One return ends a whole chain of tail calls. */
static void leave(struct agent_lane *lane, __u64 cfa, __u32 function)
{
	if (lane->top->cfa != cfa && !agent_return_to(lane, cfa, function)) {
		struct agent_edge *edge = agent_get_edge(lane, AGENT_NO_FUNCTION, function);

		if (edge)
			edge->exits++;
		return;
	}
	for (struct agent_frame *top = lane->top; top->cfa == cfa && top->depth; top--)
		agent_pop(lane, top, AGENT_EVENT_EXIT);
}

static void take_effect(struct agent_lane *lane, enum agent_probe probe, __u64 cfa, __u32 function)
{
	if (probe == AGENT_ENTER)
		agent_begin_call(lane, cfa, function);
	else if (probe == AGENT_EXIT)
		leave(lane, cfa, function);
	else if ((lane->top->cfa == cfa || agent_return_to(lane, cfa, function)) &&
		 probe == AGENT_TAIL)
		agent_mark_jump(lane->top, function);
}

static bool has_room_for_cache(void)
{
	const struct agent_header *header = agent_header();

	return __atomic_load_n(&header->used, __ATOMIC_RELAXED) <
	       sizeof(*header) + header->max_size / AGENT_CACHES_PART;
}

/*
 * Counters are read on the way in and on the way out, so that only a fixed number of the probe's
 * instructions is counted.
 */
static void run(struct agent_thread *thread, struct agent_lane *lane, enum agent_probe probe,
		__u64 cfa, __u32 function)
{
	__u64 now = agent_ticks(), before[AGENT_MAX_VALUES], after[AGENT_MAX_VALUES];
	unsigned int nr_values = agent_nr_values();

	if (nr_values > 1)
		agent_read_counters(thread, before);
	for (unsigned int i = 1; i < nr_values; i++)
		advance(lane, probe, i, before[i]);
	advance_time(lane, probe, now);
	take_effect(lane, probe, cfa, function);
	if (!lane->recent && lane->nr_look_ups == AGENT_BUSY_LOOK_UPS && has_room_for_cache())
		lane->recent = agent_allocate(lane, AGENT_NR_RECENT * sizeof(*lane->recent));
	if (nr_values > 1)
		agent_read_counters(thread, after);
	for (unsigned int i = 1; i < nr_values; i++)
		lane->last[i] += after[i] - before[i];
	if (nr_values > 1 || lane->was_slow)
		lane->last[0] += agent_ticks() - now;
	lane->was_slow = false;
}

static void run_in_handler(struct agent_thread *thread, struct agent_lane *lane,
			   enum agent_probe probe, __u64 cfa, __u32 function)
{
	__u64 before = lane->last[0];
	bool is_in_call = lane->top->depth;

	run(thread, lane, probe, cfa, function);
	/* The handler's calls have this time, so the interrupted one must not. */
	if (is_in_call)
		__atomic_fetch_add(&thread->lane.excused, lane->last[0] - before, __ATOMIC_RELAXED);
	/* Nothing would tell this lane of the end of a handler that leaves by a jump. */
	if (probe == AGENT_TAIL && lane->top->depth && agent_frame_at(lane->top, 1)->cfa == cfa)
		agent_leave_above(lane, 0);
}

void agent_probe(__u64 cfa, __u32 function, enum agent_probe probe)
{
	const struct agent_header *header = agent_header();
	struct agent_thread *thread;
	struct agent_lane *lane;

	if (!agent_is_owned(header) || header->mode & AGENT_MODE_STOPPED)
		return;
	thread = agent_find_thread();
	lane = thread ? agent_claim_lane(thread, cfa) : NULL;
	if (!lane)
		return;
	if (agent_hint_at(cfa)->thread != thread || agent_hint_at(cfa)->pointer != thread->pointer)
		*agent_hint_at(cfa) = (struct agent_hint){ thread->pointer, thread };
	if (lane == &thread->lane)
		run(thread, lane, probe, cfa, function);
	else
		run_in_handler(thread, lane, probe, cfa, function);
	signal_barrier();
	lane->busy = 0;
}

void agent_wait(__u64 cfa, __u32 function)
{
	const struct agent_header *header = agent_header();
	struct agent_thread *thread = agent_is_owned(header) ? agent_find_thread() : NULL;
	__u64 start = agent_ticks(), excused;

	if (!thread)
		return;
	excused = thread->lane.excused;
	thread->wait_cfa = cfa;
	thread->wait_function = function;
	__atomic_store_n(&thread->is_waiting, 1, __ATOMIC_RELEASE);
	agent_ring_doorbell();
	while (agent_is_owned(header) && __atomic_load_n(&thread->is_waiting, __ATOMIC_ACQUIRE))
		agent_await_change(&thread->is_waiting, 1);
	/* This takes the place of what xpmu has excused meanwhile. */
	thread->lane.excused = excused + agent_ticks() - start;
}
