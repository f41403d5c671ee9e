// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The usual probe: of a known thread, in step with the stack, with no counters and nothing to
 * allocate. It calls nothing, so that it saves few registers. Whatever else it meets, it changes
 * nothing and passes on to agent_probe().
 */
#include "frames.h"

/* Odd, and far from any fraction of AGENT_NR_RECENT, so that neighbouring functions differ. */
#define RECENT_STRIDE 1265

/* What one copy of a probe handles. The usual one then fits the registers that entry.S saves. */
enum reach {
	USUAL,
	/* Tail calls too, and edges that are not recent. */
	UNUSUAL,
	/* For a recording. */
	LOGGED,
};

HOT struct agent_thread *find_thread(const struct agent_header *header, __u64 cfa)
{
	__u64 pointer = agent_thread_pointer();
	const struct agent_hint *hint = agent_hint_at(cfa);
	struct agent_thread *thread = hint->thread;

	if (unlikely(hint->pointer != pointer))
		thread = header->slots[agent_hash(pointer, AGENT_SLOT_BITS)];
	return unlikely(!thread) || unlikely(thread->pointer != pointer) ? NULL : thread;
}

HOT struct agent_lane *claim_lane(const struct agent_header *header, __u64 cfa)
{
	struct agent_thread *thread = header->only ?: find_thread(header, cfa);

	if (unlikely(!thread) || unlikely(thread->lane.busy))
		return NULL;
	thread->lane.busy = cfa;
	signal_barrier();
	return &thread->lane;
}

/* The time since the last probe, less this one's cost. Fails after a gap, or with too much debt. */
HOT bool find_time(const struct agent_lane *lane, const struct agent_settings *settings,
		   enum agent_probe probe, __u64 now, __u64 *kept)
{
	__s64 passed = now - lane->last[0] - settings->costs[probe][0];

	*kept = passed > 0 ? passed : 0;
	return passed + settings->max_debts[0] <= settings->gap;
}

/* Returns the lane's time, which would otherwise be loaded again behind the clock. */
HOT __u64 spend_time(struct agent_lane *lane, const struct agent_settings *settings,
		     enum agent_probe probe, const struct agent_frame *top, __u64 kept)
{
	__u64 time = lane->values[0] + kept;

	lane->last[0] += settings->costs[probe][0] + kept;
	agent_spend(lane, top, 0, kept);
	return time;
}

HOT struct agent_edge *find_edge(struct agent_lane *lane, __u32 caller, __u32 function,
				 enum reach reach)
{
	__u32 *recent = lane->recent, index = (function * RECENT_STRIDE + caller) % AGENT_NR_RECENT;
	char *ledger = (char *)agent_header();
	struct agent_key *key;

	if (!unlikely(!recent)) {
		__u32 offset = recent[index];

		key = (void *)(ledger + offset);
		if (!unlikely(!offset) && agent_key_is(key, caller, function, lane->cpu))
			return (void *)key;
	}
	if (reach == USUAL || (!recent && ++lane->nr_look_ups == AGENT_BUSY_LOOK_UPS))
		return NULL;
	key = *agent_look_up(lane->table, caller, function, lane->cpu);
	if (recent)
		recent[index] = key ? (char *)key - ledger : 0;
	return (void *)key;
}

HOT bool enter(struct agent_lane *lane, const struct agent_settings *settings, __u64 cfa,
	       __u32 function, enum reach reach)
{
	struct agent_frame *top = lane->top;
	struct agent_edge *edge;
	__u64 now, kept, time;
	__u32 flags = 0;

	if (unlikely(cfa >= top->cfa)) {
		if (reach == USUAL || !agent_is_tail_call(top, cfa) || agent_is_repeated(top))
			return false;
		flags = AGENT_FRAME_JUMPED_TO;
	}
	if (unlikely(top->is_last))
		return false;
	edge = find_edge(lane, top->function, function, reach);
	if (unlikely(!edge))
		return false;
	now = agent_ticks();
	if (unlikely(!find_time(lane, settings, AGENT_ENTER, now, &kept)))
		return false;
	time = spend_time(lane, settings, AGENT_ENTER, top, kept);
	edge->entries++;
	top = agent_open_frame(lane, top, edge, cfa, flags, &time, 1);
	if (reach == LOGGED)
		agent_write_event(lane, top, AGENT_EVENT_ENTER, now, 1);
	if (reach == LOGGED && agent_tally_of(edge)->is_trigger)
		agent_begin_trigger(lane, now, 1);
	return true;
}

HOT void close_call(struct agent_lane *lane, struct agent_frame *frame, __u64 time)
{
	frame->edge->exits++;
	agent_close_frame(lane, frame, &time, 1);
}

HOT bool is_short(struct agent_duration duration)
{
	return duration.ticks < AGENT_FIRST_BLOCK_TICKS;
}

HOT __u64 *place_short(struct agent_duration duration)
{
	return agent_place_duration(duration, agent_tally_of(duration.edge)->calls);
}

/* The call below has jumped to this one, and ends with it. */
HOT bool leave_jumped_to(struct agent_lane *lane, const struct agent_settings *settings,
			 struct agent_frame *top, __u64 kept)
{
	struct agent_duration duration = agent_duration_of(top, lane->values[0] + kept);

	if (top[-1].cfa != top->cfa || !is_short(duration) ||
	    top[-1].flags & (AGENT_FRAME_JUMPED_TO | AGENT_FRAME_PARTIAL | AGENT_FRAME_EXITED))
		return false;
	close_call(lane, top, spend_time(lane, settings, AGENT_EXIT, top, kept));
	++*place_short(duration);
	return true;
}

/* The earlier duration's bucket is found after the clock, which waits for loads, and stored to last. */
HOT bool leave(struct agent_lane *lane, const struct agent_settings *settings, __u64 cfa,
	       enum reach reach)
{
	__u32 obstacles = AGENT_FRAME_PARTIAL | AGENT_FRAME_EXITED |
			  (reach == UNUSUAL ? 0 : AGENT_FRAME_JUMPED_TO);
	struct agent_frame *top = lane->top;
	__u64 now, kept, time, *bucket;

	if (unlikely(top->cfa != cfa) || unlikely(top->flags & obstacles) ||
	    unlikely(!lane->duration.edge) || unlikely(!is_short(lane->duration)))
		return false;
	now = agent_ticks();
	bucket = place_short(lane->duration);
	if (unlikely(!find_time(lane, settings, AGENT_EXIT, now, &kept)))
		return false;
	time = lane->values[0] + kept;
	if (reach != UNUSUAL || !(top->flags & AGENT_FRAME_JUMPED_TO))
		spend_time(lane, settings, AGENT_EXIT, top, kept);
	else if (leave_jumped_to(lane, settings, top, kept))
		top--;
	else
		return false;
	close_call(lane, top, time);
	lane->duration = agent_duration_of(top, time);
	if (reach == LOGGED)
		agent_write_event(lane, top, AGENT_EVENT_EXIT, now, 1);
	if (reach == LOGGED && top->flags & AGENT_FRAME_TRIGGER)
		agent_end_trigger(lane, top, now);
	signal_barrier();
	++*bucket;
	return true;
}

/* Nothing begins or ends, so the clock need not be read. */
HOT bool go_on(struct agent_lane *lane, const struct agent_settings *settings,
	       enum agent_probe probe, __u64 cfa, __u32 function)
{
	if (unlikely(lane->top->cfa != cfa))
		return false;
	if (probe == AGENT_TAIL)
		agent_mark_jump(lane->top, function);
	lane->last[0] += settings->costs[probe][0];
	return true;
}

/* Whether xpmu is alive, and asks for this mode alone. */
HOT bool is_in_mode(const struct agent_header *header, __u32 mode)
{
	__u64 state = __atomic_load_n(&header->state, __ATOMIC_ACQUIRE);

	return state - ((__u64)mode << 32) - 1 < FUTEX_TID_MASK;
}

HOT bool run(enum agent_probe probe, __u64 cfa, __u32 function, enum reach reach)
{
	const struct agent_header *header = agent_header();
	struct agent_lane *lane;
	bool is_done;

	if (unlikely(!is_in_mode(header, reach == LOGGED ? AGENT_MODE_LOGS : 0)))
		return false;
	lane = claim_lane(header, cfa);
	if (!lane)
		return false;
	if (reach == LOGGED && unlikely(!lane->chunk || agent_chunk_is_full(lane->chunk, 1)))
		is_done = false;
	else if (probe == AGENT_ENTER)
		is_done = enter(lane, &header->settings, cfa, function, reach);
	else if (probe == AGENT_EXIT)
		is_done = leave(lane, &header->settings, cfa, reach);
	else
		is_done = go_on(lane, &header->settings, probe, cfa, function);
	signal_barrier();
	lane->busy = 0;
	return is_done;
}

#define DEFINE_PROBE(name, probe)                                                              \
	static COLD void name##_further(__u64 cfa, __u32 function)                             \
	{                                                                                      \
		if (!run(probe, cfa, function, LOGGED) && !run(probe, cfa, function, UNUSUAL)) \
			agent_probe(cfa, function, probe);                                     \
	}                                                                                      \
	void agent_##name(__u64 cfa, __u32 function)                                           \
	{                                                                                      \
		if (unlikely(!run(probe, cfa, function, USUAL)))                               \
			name##_further(cfa, function);                                         \
	}

DEFINE_PROBE(enter, AGENT_ENTER)
DEFINE_PROBE(exit, AGENT_EXIT)
DEFINE_PROBE(tail, AGENT_TAIL)
DEFINE_PROBE(resume, AGENT_RESUME)
