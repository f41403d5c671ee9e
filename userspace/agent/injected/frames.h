/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opening and closing a call. Where @nr_values is a constant, the loops over it fold away. */
#ifndef XPMU_AGENT_FRAMES_H
#define XPMU_AGENT_FRAMES_H

#include "agent.h"

HOT __u32 agent_key_hash(__u32 caller, __u32 function, __u32 cpu)
{
	return agent_hash(((__u64)caller << 32 | function) + ((__u64)cpu << 20), 32);
}

HOT bool agent_key_is(const struct agent_key *key, __u32 caller, __u32 function, __u32 cpu)
{
	return !unlikely(key->function != function) && !unlikely(key->caller != caller) &&
	       !unlikely(key->cpu != cpu);
}

/* Returns the key's place, which holds NULL if it is not there. */
HOT struct agent_key **agent_look_up(struct agent_table *table, __u32 caller, __u32 function,
				     __u32 cpu)
{
	for (__u32 i = agent_key_hash(caller, function, cpu);; i++) {
		struct agent_key **slot = &table->slots[i & table->mask];

		if (!*slot || agent_key_is(*slot, caller, function, cpu))
			return slot;
	}
}

/* Its address is known at once, where waiting for the thread pointer's hash cost a fifth of a call. */
HOT struct agent_hint *agent_hint_at(__u64 cfa)
{
	return &agent_header()->hints[cfa / (128 << 10) % AGENT_NR_HINTS];
}

HOT struct agent_tally *agent_tally_of(const struct agent_edge *edge)
{
	return (void *)((char *)agent_header() + edge->tally);
}

/* The frame at @depth, if the stack reaches that far. */
HOT struct agent_frame *agent_frame_at(struct agent_frame *top, __u32 depth)
{
	return depth <= top->depth ? top - (top->depth - depth) : NULL;
}

/* Gives @amount of a value to the innermost call. */
HOT void agent_spend(struct agent_lane *lane, const struct agent_frame *top, unsigned int index,
		     __u64 amount)
{
	lane->values[index] += amount;
	top->edge->sums[index].exclusive += amount;
}

/* There must be room above @top. */
HOT struct agent_frame *agent_open_frame(struct agent_lane *lane, struct agent_frame *top,
					 struct agent_edge *edge, __u64 cfa, __u32 flags,
					 const __u64 *values, unsigned int nr_values)
{
	struct agent_tally *tally = agent_tally_of(edge);
	struct agent_frame *frame = top + 1;
	__u32 function = edge->key.function, depth = top->depth;
	__s64 distance;

	frame->cfa = cfa;
	frame->edge = edge;
	frame->start = values[0];
	for (unsigned int i = 0; i < nr_values; i++)
		frame->marks[i] = values[i];
	frame->function = function;
	frame->depth = depth + 1;
	/*
	 * A depth that proves itself needs no upkeep, however its call ends. For one above the top,
	 * the top stands in, since no processor can guess that branch.
	 */
	distance = (__s64)tally->outermost - depth;
	if (top[distance & distance >> 63].function != function) {
		tally->outermost = depth + 1;
		flags |= AGENT_FRAME_OUTERMOST;
	}
	frame->flags = flags;
	signal_barrier();
	lane->top = frame;
	return frame;
}

HOT void agent_add_inclusive(const struct agent_frame *frame, const __u64 *values,
			     unsigned int nr_values)
{
	if (!(frame->flags & AGENT_FRAME_OUTERMOST))
		return;
	for (unsigned int i = 0; i < nr_values; i++)
		frame->edge->sums[i].inclusive += values[i] - frame->marks[i];
}

/* @frame is the top one, and not at depth 0. */
HOT void agent_close_frame(struct agent_lane *lane, struct agent_frame *frame, const __u64 *values,
			   unsigned int nr_values)
{
	lane->top = frame - 1;
	signal_barrier();
	agent_add_inclusive(frame, values, nr_values);
}

HOT struct agent_duration agent_duration_of(const struct agent_frame *frame, __u64 time)
{
	return (struct agent_duration){ frame->edge, time - frame->start };
}

/* Notes the extremes, which may be done twice. Returns what to add 1 to in @block. */
HOT __u64 *agent_place_duration(struct agent_duration duration, __u64 *block)
{
	if (unlikely(duration.ticks < duration.edge->min))
		duration.edge->min = duration.ticks;
	if (unlikely(duration.ticks > duration.edge->max))
		duration.edge->max = duration.ticks;
	return &block[agent_bucket_of(duration.ticks) % AGENT_BUCKETS_PER_BLOCK];
}

HOT void agent_mark_jump(struct agent_frame *frame, __u32 function)
{
	frame->flags |= AGENT_FRAME_JUMPED | (function == AGENT_NO_FUNCTION ? AGENT_FRAME_GONE : 0);
}

HOT bool agent_is_tail_call(const struct agent_frame *top, __u64 cfa)
{
	return top->cfa == cfa &&
	       (top->flags & (AGENT_FRAME_JUMPED | AGENT_FRAME_GONE)) == AGENT_FRAME_JUMPED;
}

/* Functions that tail-call each other for ever keep one frame each, and this one gives way. */
HOT bool agent_is_repeated(const struct agent_frame *frame)
{
	return (frame->flags & (AGENT_FRAME_JUMPED_TO | AGENT_FRAME_OUTERMOST)) ==
	       AGENT_FRAME_JUMPED_TO;
}

HOT bool agent_chunk_is_full(const struct agent_chunk *chunk, unsigned int nr_values)
{
	return chunk->nr_words > AGENT_CHUNK_WORDS - agent_event_words(nr_values);
}

/* If a probe was left and goes on, its chunk may have filled up since it looked. */
HOT void agent_write_event(const struct agent_lane *lane, const struct agent_frame *frame,
			   enum agent_event_kind kind, __u64 ticks, unsigned int nr_values)
{
	struct agent_chunk *chunk = lane->chunk;
	__u64 used = chunk->nr_words;
	struct agent_event *event = (struct agent_event *)&chunk->words[used];

	if (unlikely(used > AGENT_CHUNK_WORDS - agent_event_words(nr_values)))
		return;
	event->ticks = ticks;
	event->function = frame->function;
	event->depth = frame->depth;
	event->cpu = lane->cpu;
	event->kind = kind;
	for (unsigned int i = 0; i < nr_values; i++)
		event->values[i] = lane->values[i];
	signal_barrier();
	chunk->nr_words = used + agent_event_words(nr_values);
}

/* The top frame has just been opened. */
HOT void agent_begin_trigger(struct agent_lane *lane, __u64 now, unsigned int nr_values)
{
	struct agent_frame *top = lane->top, *outer = agent_frame_at(top, lane->trigger_depth);

	if (outer && outer->flags & AGENT_FRAME_TRIGGER)
		return;
	top->flags |= AGENT_FRAME_TRIGGER;
	lane->trigger_depth = top->depth;
	lane->trigger_ticks = now;
	for (unsigned int i = 0; i < nr_values; i++)
		lane->trigger_values[i] = lane->values[i];
}

HOT void agent_end_trigger(struct agent_lane *lane, const struct agent_frame *frame, __u64 now)
{
	__u64 ticks = lane->values[0] - frame->start;

	lane->nr_seen++;
	if (unlikely(ticks > lane->slowest))
		lane->slowest = ticks;
	if (unlikely(ticks >= agent_header()->settings.slower_than))
		agent_stop_recording(lane, now);
}

HOT unsigned int agent_nr_values(void)
{
	return agent_header()->settings.nr_values;
}

#endif
