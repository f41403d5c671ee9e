/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * How patched code calls the agent.
 *
 * A probe only looks on. It changes no return address and no register, so that unwinders, fibres
 * and shadow stacks never meet it, and any subset of the probes leaves the program correct.
 *
 * Each routine takes the running function's canonical frame address (its caller's stack pointer
 * before the call) and its number as the first two integer arguments. It keeps every other
 * register and the flags. On x86-64 it needs no alignment, and the caller steps over the red zone.
 */
#ifndef XPMU_AGENT_PROBES_H
#define XPMU_AGENT_PROBES_H

#define AGENT_NO_FUNCTION 0xffffffffU

/* No routine uses more. A stub reads that far down first, so only stubs can overflow. */
#define AGENT_STACK_SIZE 1344

/* The most that the agent shares with xpmu. The process's mapping and its file grow as needed. */
#define LEDGER_SIZE (1ULL << 30)
#define RECORDING_MAX_TRIGGERS 1024

enum agent_probe {
	/* Before a function's first instruction, after any endbr64 or bti. */
	AGENT_ENTER,
	/* Before a return. */
	AGENT_EXIT,
	/*
	 * Before a jump that leaves, or may leave, the function for good. The number is
	 * AGENT_NO_FUNCTION if the jump is known to go to code without probes.
	 */
	AGENT_TAIL,
	/*
	 * Where the function goes on after frames above it may have ended unseen, or after its stack
	 * was set aside: at a landing pad, and after a call that may reach a tail jump, that returns
	 * twice or that switches stacks.
	 */
	AGENT_RESUME,
	/* The thread waits there until xpmu lets it go, or dies. */
	AGENT_WAIT,
	AGENT_NR_PROBES,
};

#endif
