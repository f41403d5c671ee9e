/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The agent is freestanding: it has no data but the ledger, and uses only integer registers. */
#ifndef XPMU_AGENT_AGENT_H
#define XPMU_AGENT_AGENT_H

#include <linux/futex.h>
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

HOT bool agent_is_owned(const struct agent_header *header)
{
	return __atomic_load_n(&header->owner, __ATOMIC_ACQUIRE) & FUTEX_TID_MASK;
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

COLD void agent_probe(__u64 cfa, __u32 function, enum agent_probe probe);

/* Where these return NULL or false, they have counted a lost probe. */

/* calls.c */
struct agent_frame *agent_push(struct agent_lane *lane, __u64 cfa, __u32 caller, __u32 function,
			       __u32 flags, enum agent_event_kind kind);
void agent_pop(struct agent_lane *lane, struct agent_frame *frame, enum agent_event_kind kind);

/* table.c */
void agent_lose(void);
void *agent_allocate(struct agent_lane *lane, __u64 size);
struct agent_edge *agent_get_edge(struct agent_lane *lane, __u32 caller, __u32 function);

/* threads.c */
struct agent_thread *agent_find_thread(void);
struct agent_lane *agent_claim_lane(struct agent_thread *thread, __u64 cfa);
void agent_ring_doorbell(void);
/* It may return early, and soon does if xpmu has died. */
void agent_await_change(__u32 *futex, __u32 value);

/* counters.c */
void agent_read_counters(struct agent_thread *thread, __u64 *readings);

/* stack.c */
bool agent_start_stack(struct agent_lane *lane, const struct agent_seed *seeds);
bool agent_grow_stack(struct agent_lane *lane);
void agent_check_cpu(struct agent_lane *lane);
void agent_begin_call(struct agent_lane *lane, __u64 cfa, __u32 function);
bool agent_return_to(struct agent_lane *lane, __u64 cfa, __u32 function);

/* fibres.c */
void agent_leave_above(struct agent_lane *lane, __u32 depth);
bool agent_unpark(struct agent_lane *lane, __u64 cfa, __u32 function);

/* log.c */
void agent_next_chunk(struct agent_lane *lane);
COLD void agent_stop_recording(struct agent_lane *lane, __u64 now);

#endif
