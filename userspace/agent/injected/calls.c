// SPDX-License-Identifier: LGPL-2.1-or-later
/* Beginning and ending a call, with whatever that needs allocated. */
#include "frames.h"

static void log_event(struct agent_lane *lane, const struct agent_frame *frame,
		      enum agent_event_kind kind)
{
	if (!lane->chunk)
		return;
	if (agent_chunk_is_full(lane->chunk, agent_nr_values()))
		agent_next_chunk(lane);
	agent_write_event(lane, frame, kind, lane->now, agent_nr_values());
}

struct agent_frame *agent_push(struct agent_lane *lane, __u64 cfa, __u32 caller, __u32 function,
			       __u32 flags, enum agent_event_kind kind)
{
	struct agent_edge *edge = agent_get_edge(lane, caller, function);
	struct agent_frame *frame = lane->top;

	if (!edge)
		return NULL;
	for (; frame->is_last; frame = lane->top) {
		if (!agent_grow_stack(lane))
			return NULL;
	}
	frame = agent_open_frame(lane, frame, edge, cfa, flags, lane->values, agent_nr_values());
	log_event(lane, frame, kind);
	if (kind != AGENT_EVENT_ENTER)
		return frame;
	edge->entries++;
	if (agent_tally_of(edge)->is_trigger)
		agent_begin_trigger(lane, lane->now, agent_nr_values());
	return frame;
}

static __u64 *get_block(struct agent_lane *lane, struct agent_duration duration)
{
	unsigned int index = agent_bucket_of(duration.ticks) / AGENT_BUCKETS_PER_BLOCK;
	struct agent_tally *tally = agent_tally_of(duration.edge);
	char *ledger = (char *)agent_header(), *block;

	if (!index)
		return tally->calls;
	if (tally->blocks[index - 1])
		return (void *)(ledger + tally->blocks[index - 1]);
	block = agent_allocate(lane, sizeof(tally->calls));
	tally->blocks[index - 1] = block ? block - ledger : 0;
	return (void *)block;
}

static void add_duration(struct agent_lane *lane, const struct agent_frame *frame)
{
	struct agent_duration earlier = lane->duration;
	__u64 *block = earlier.edge ? get_block(lane, earlier) : NULL;

	lane->duration = agent_duration_of(frame, lane->values[0]);
	signal_barrier();
	if (block)
		++*agent_place_duration(earlier, block);
}

void agent_pop(struct agent_lane *lane, struct agent_frame *frame, enum agent_event_kind kind)
{
	agent_close_frame(lane, frame, lane->values, agent_nr_values());
	if (kind == AGENT_EVENT_PARK) {
		frame->edge->parked++;
	} else {
		frame->edge->exits += !(frame->flags & AGENT_FRAME_EXITED);
		if (!(frame->flags & AGENT_FRAME_PARTIAL))
			add_duration(lane, frame);
	}
	log_event(lane, frame, kind);
	if (frame->flags & AGENT_FRAME_TRIGGER)
		agent_end_trigger(lane, frame, lane->now);
}
