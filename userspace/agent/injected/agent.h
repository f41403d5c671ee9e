/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The agent is freestanding: it has no data but the ledger, and uses only integer registers. */
#ifndef XPMU_AGENT_AGENT_H
#define XPMU_AGENT_AGENT_H

#include <stddef.h>

#include "layout.h"
#include "machine.h"

#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define HOT static inline __attribute__((always_inline))
#define COLD __attribute__((noinline))

/* Keeps the compiler from reordering what a signal handler on this thread could see. */
#define signal_barrier() __atomic_signal_fence(__ATOMIC_SEQ_CST)

extern const struct agent_image agent_image __attribute__((visibility("hidden")));

HOT struct agent_header *agent_header(void)
{
	return agent_image.ledger;
}

HOT __u32 agent_hash(__u64 key, unsigned int bits)
{
	return key * 0x9e3779b97f4a7c15ULL >> (64 - bits);
}

/* The routines in entry.S call these. */
void agent_enter(__u64 cfa, __u32 function);
void agent_exit(__u64 cfa, __u32 function);
void agent_tail(__u64 cfa, __u32 function);
void agent_resume(__u64 cfa, __u32 function);
void agent_wait(__u64 cfa, __u32 function);

/* Where these return NULL or false, they have counted a lost probe. */

/* table.c */
void agent_lose(void);
COLD void *agent_allocate(struct agent_lane *lane, __u64 size);
COLD struct agent_edge *agent_get_edge(struct agent_lane *lane, __u32 caller, __u32 function);

/* threads.c */
COLD struct agent_thread *agent_find_thread(__u64 pointer);
COLD struct agent_lane *agent_claim_lane(struct agent_thread *thread, __u64 cfa);
void agent_ring_doorbell(void);

/* counters.c */
void agent_read_counters(struct agent_thread *thread, __u64 *readings);

/* stack.c */
COLD bool agent_start_stack(struct agent_lane *lane, const struct agent_seed *seeds);
COLD bool agent_grow_stack(struct agent_lane *lane);
COLD void agent_check_cpu(struct agent_lane *lane);
COLD void agent_enter_unnested(struct agent_lane *lane, __u64 cfa, __u32 function);
COLD bool agent_return_to(struct agent_lane *lane, __u64 cfa, __u32 function);

/* fibres.c */
COLD void agent_leave_above(struct agent_lane *lane, __u32 depth);
COLD bool agent_unpark(struct agent_lane *lane, __u64 cfa, __u32 function);

/* log.c */
COLD void agent_next_chunk(struct agent_lane *lane);
COLD void agent_begin_trigger(struct agent_lane *lane);
COLD void agent_end_trigger(struct agent_lane *lane, const struct agent_frame *frame);

#endif
