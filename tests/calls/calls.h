/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Programs whose calls are known. Each prints what a hook could disturb, and returns 0. */
#ifndef XPMU_TESTS_CALLS_H
#define XPMU_TESTS_CALLS_H

#include <stdio.h>
#include <stdlib.h>

#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

/* After a call, it keeps that from becoming a tail call. */
#define STAY() __asm__ volatile("" ::: "memory")

/* Uses so much of the thread's CPU time, in a function that a test can exclude. */
void burn_us(long us);

#define SCENES(X)       \
	X(empty)        \
	X(nested)       \
	X(recursion)    \
	X(spike)        \
	X(migration)    \
	X(threads)      \
	X(faults)       \
	X(longjmp)      \
	X(tail_longjmp) \
	X(busy_threads) \
	X(tail)         \
	X(tail_away)    \
	X(fibres)       \
	X(last_turn)    \
	X(many_fibres)  \
	X(preempted)    \
	X(signals)      \
	X(samples)      \
	X(sampled_naps) \
	X(pile_up)      \
	X(handler_jump) \
	X(high_handler) \
	X(traps)        \
	X(stuck)        \
	X(barrier)      \
	X(overflow)     \
	X(locked)       \
	X(confined)     \
	X(registers)    \
	X(vectors)      \
	X(known)

#define DECLARE(name) int scene_##name(long count);
SCENES(DECLARE)

#endif
