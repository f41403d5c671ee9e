/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a paused thread is, and where it will go back to. Errors are as in libxpmu. */
#ifndef XPMU_HOOKS_STACK_H
#define XPMU_HOOKS_STACK_H

#include "maps.h"
#include "tracee.h"
#include "userspace/plan/plan.h"

/* One process, all of whose threads are paused. Zero it, and set the first two. */
struct stacks {
	int memory;
	const struct maps *maps;
	struct Dwfl *dwfl;
};

void stacks_close(struct stacks *stacks);

/**
 * struct stack_frame
 * @pc: a return address, unless @is_interrupted.
 * @sp: there. It is the canonical frame address of the frame before.
 * @is_interrupted: @pc is the next instruction to run.
 */
struct stack_frame {
	__u64 pc;
	__u64 sp;
	bool is_interrupted;
};

/* Gives as many frames as can be found, innermost first, for the caller to free. */
size_t stack_unwind(struct stacks *stacks, const struct tracee *tracee,
		    struct stack_frame **frames);

/* The one that starts at @pc, or NULL. */
const struct plan_move *stack_find_move(const struct plan_move *moves, size_t count, __u64 pc);

/* Applies @moves to the code that handlers will return to, and keeps @frames in step. */
int stack_move_frames(int memory, struct signal_frame *frames, size_t nr_frames,
		      const struct plan_move *moves, size_t count);

/* Applies @moves to the thread, and to the code that its signal handlers have interrupted. */
int stack_move(struct stacks *stacks, struct tracee *tracee, const struct plan_move *moves,
	       size_t count);

/* Whether @test holds for its pc, or for one that a signal handler will return to. */
bool stack_is_at(struct stacks *stacks, const struct tracee *tracee,
		 bool (*test)(__u64 pc, const void *data), const void *data);

#endif
