/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opening and closing a call. Where @nr_values is a constant, the loops over it fold away. */
#ifndef XPMU_AGENT_FRAMES_H
#define XPMU_AGENT_FRAMES_H

#include "agent.h"

HOT __u32 agent_key_hash(__u32 caller, __u32 function, __u32 cpu)
{
	return agent_hash(((__u64)caller << 32 | function) + ((__u64)cpu << 20), 32);
}

/* Returns the key's place, which holds NULL if it is not there. */
HOT struct agent_key **agent_look_up(struct agent_table *table, __u32 caller, __u32 function,
				     __u32 cpu)
{
	for (__u32 i = agent_key_hash(caller, function, cpu);; i++) {
		struct agent_key **slot = &table->slots[i & table->mask];
		const struct agent_key *key = *slot;

		if (!key || (key->function == function && key->caller == caller && key->cpu == cpu))
			return slot;
	}
}

HOT struct agent_edge *agent_edge_of(struct agent_lane *lane, __u32 caller, __u32 function)
{
	struct agent_key *key = *agent_look_up(lane->table, caller, function, lane->cpu);

	return unlikely(!key) ? agent_get_edge(lane, caller, function) : (struct agent_edge *)key;
}

/* The frame at @depth, if the stack reaches that far. */
HOT struct agent_frame *agent_frame_at(struct agent_frame *top, __u32 depth)
{
	return depth <= top->depth ? top - (top->depth - depth) : NULL;
}

HOT void agent_log(struct agent_lane *lane, const struct agent_frame *frame,
		   enum agent_event_kind kind, unsigned int nr_values)
{
	struct agent_chunk *chunk = lane->chunk;
	struct agent_event *event;
	__u64 used;

	if (!chunk)
		return;
	used = chunk->nr_words;
	if (unlikely(used > AGENT_CHUNK_WORDS - agent_event_words(nr_values))) {
		agent_next_chunk(lane);
		chunk = lane->chunk;
		used = 0;
	}
	event = (struct agent_event *)&chunk->words[used];
	event->ticks = lane->now;
	event->function = frame->function;
	event->depth = frame->depth;
	event->cpu = lane->cpu;
	event->kind = kind;
	for (unsigned int i = 0; i < nr_values; i++)
		event->values[i] = lane->values[i];
	signal_barrier();
	chunk->nr_words = used + agent_event_words(nr_values);
}

HOT struct agent_frame *agent_push(struct agent_lane *lane, __u64 cfa, __u32 caller, __u32 function,
				   __u32 flags, enum agent_event_kind kind, unsigned int nr_values)
{
	struct agent_edge *edge = agent_edge_of(lane, caller, function);
	struct agent_frame *top = lane->top, *frame, *outer;

	if (unlikely(!edge))
		return NULL;
	while (unlikely(top->is_last)) {
		if (!agent_grow_stack(lane))
			return NULL;
		top = lane->top;
	}
	/* A depth that proves itself needs no upkeep, however its call ends. */
	outer = agent_frame_at(top, edge->tally->outermost);
	if (!outer || outer->function != function) {
		edge->tally->outermost = top->depth + 1;
		flags |= AGENT_FRAME_OUTERMOST;
	}
	frame = top + 1;
	frame->cfa = cfa;
	frame->edge = edge;
	frame->function = function;
	frame->depth = top->depth + 1;
	frame->flags = flags;
	frame->start = lane->values[0];
	for (unsigned int i = 0; i < nr_values; i++)
		frame->marks[i] = lane->values[i];
	signal_barrier();
	lane->top = frame;
	agent_log(lane, frame, kind, nr_values);
	if (kind == AGENT_EVENT_ENTER) {
		edge->entries++;
		if (unlikely(edge->tally->is_trigger))
			agent_begin_trigger(lane);
	}
	return frame;
}

HOT void agent_add_inclusive(const struct agent_lane *lane, const struct agent_frame *frame,
			     unsigned int nr_values)
{
	if (!(frame->flags & AGENT_FRAME_OUTERMOST))
		return;
	for (unsigned int i = 0; i < nr_values; i++)
		frame->edge->sums[i].inclusive += lane->values[i] - frame->marks[i];
}

HOT void agent_add_duration(struct agent_lane *lane, struct agent_edge *edge, __u64 ticks)
{
	unsigned int bucket = agent_bucket_of(ticks);
	__u32 *offset = &edge->tally->blocks[bucket / AGENT_BUCKETS_PER_BLOCK];
	char *ledger = (char *)agent_header();

	if (unlikely(ticks < edge->min))
		edge->min = ticks;
	if (unlikely(ticks > edge->max))
		edge->max = ticks;
	if (unlikely(!*offset)) {
		char *block = agent_allocate(lane, AGENT_BUCKETS_PER_BLOCK * sizeof(__u64));

		if (!block)
			return;
		*offset = block - ledger;
	}
	((__u64 *)(ledger + *offset))[bucket % AGENT_BUCKETS_PER_BLOCK]++;
}

/* @frame is the top one, and not at depth 0. */
HOT void agent_pop(struct agent_lane *lane, struct agent_frame *frame, enum agent_event_kind kind,
		   unsigned int nr_values)
{
	struct agent_edge *edge = frame->edge;

	lane->top = frame - 1;
	signal_barrier();
	agent_add_inclusive(lane, frame, nr_values);
	if (kind == AGENT_EVENT_PARK) {
		edge->parked++;
	} else {
		edge->exits++;
		if (!unlikely(frame->flags & AGENT_FRAME_PARTIAL))
			agent_add_duration(lane, edge, lane->values[0] - frame->start);
	}
	agent_log(lane, frame, kind, nr_values);
	if (unlikely(frame->flags & AGENT_FRAME_TRIGGER))
		agent_end_trigger(lane, frame);
}

HOT unsigned int agent_nr_values(void)
{
	return agent_header()->settings.nr_values;
}

#endif
