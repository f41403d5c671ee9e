// SPDX-License-Identifier: LGPL-2.1-or-later
/* A recording's ring of events, and the call that stops it. */
#include "frames.h"

/* xpmu makes pages ready for so many more, on another CPU. */
#define CHUNKS_PER_DOORBELL 16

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
		if (++lane->nr_chunks % CHUNKS_PER_DOORBELL == 1)
			agent_ring_doorbell();
	} else if (newest) {
		chunk = newest->next;
		lane->has_wrapped = true;
		chunk->nr_words = 0;
	}
	signal_barrier();
	lane->chunk = chunk;
}

void agent_stop_recording(struct agent_lane *lane, __u64 now)
{
	struct agent_header *header = agent_header();
	struct agent_lane *none = NULL;

	if (!__atomic_compare_exchange_n(&header->caught, &none, lane, false, __ATOMIC_RELEASE,
					 __ATOMIC_RELAXED))
		return;
	header->caught_ticks = now;
	__atomic_fetch_or(&header->mode, AGENT_MODE_STOPPED, __ATOMIC_RELEASE);
	agent_ring_doorbell();
}
