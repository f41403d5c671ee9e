// SPDX-License-Identifier: LGPL-2.1-or-later
/* A recording's ring of events, and the call that stops it. */
#include "frames.h"

void agent_next_chunk(struct agent_lane *lane)
{
	struct agent_chunk *newest = lane->chunk, *chunk = NULL;

	if (lane->nr_chunks < agent_header()->settings.max_chunks)
		chunk = agent_allocate(lane, sizeof(*chunk));
	if (chunk) {
		chunk->next = newest ? newest->next : chunk;
		signal_barrier();
		if (newest)
			newest->next = chunk;
		lane->nr_chunks++;
	} else if (newest) {
		chunk = newest->next;
		lane->has_wrapped = true;
		chunk->nr_words = 0;
	}
	signal_barrier();
	lane->chunk = chunk;
}

void agent_begin_trigger(struct agent_lane *lane)
{
	const struct agent_frame *outer = agent_frame_at(lane->top, lane->trigger_depth);

	if (outer && outer->flags & AGENT_FRAME_TRIGGER)
		return;
	lane->top->flags |= AGENT_FRAME_TRIGGER;
	lane->trigger_depth = lane->top->depth;
	lane->trigger_ticks = lane->now;
	for (unsigned int i = 0; i < agent_nr_values(); i++)
		lane->trigger_values[i] = lane->values[i];
}

void agent_end_trigger(struct agent_lane *lane, const struct agent_frame *frame)
{
	struct agent_header *header = agent_header();
	__u64 ticks = lane->values[0] - frame->start;
	struct agent_lane *none = NULL;

	lane->nr_seen++;
	if (ticks > lane->slowest)
		lane->slowest = ticks;
	if (ticks < header->settings.slower_than ||
	    !__atomic_compare_exchange_n(&header->caught, &none, lane, false, __ATOMIC_RELEASE,
					 __ATOMIC_RELAXED))
		return;
	header->caught_ticks = lane->now;
	__atomic_fetch_or(&header->mode, AGENT_MODE_STOPPED, __ATOMIC_RELEASE);
	agent_ring_doorbell();
}
