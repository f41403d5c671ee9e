/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An executable mapping in a process, with a copy of the agent and then a block for each module that
 * it serves: its stubs and its journal. It describes itself, for a later xpmu. Errors are as in
 * libxpmu.
 */
#ifndef XPMU_HOOKS_ARENA_H
#define XPMU_HOOKS_ARENA_H

#include "remote.h"
#include "userspace/plan/plan.h"

#define ARENA_SCRATCH_SIZE 256

/**
 * struct arena
 * @address: in the process.
 * @size: in bytes.
 * @ledger: the address of its agent's.
 * @first_block: the address after its agent.
 * @routines: of its agent, once arena_reset() has written that.
 */
struct arena {
	__u64 address;
	__u64 size;
	__u64 ledger;
	__u64 first_block;
	__u64 routines[AGENT_NR_PROBES];
};

/* Maps one within @low and @high, with room for a block of @size bytes. It must then be reset. */
int arena_create(struct remote *remote, __u64 low, __u64 high, size_t size, struct arena *arena);

/* Whether an earlier xpmu left one at @address. */
bool arena_recognise(int memory, __u64 address, struct arena *arena);

/* Leaves it with no blocks, and with an agent for this ledger. No thread may be in it. */
int arena_reset(int memory, struct arena *arena, __u64 ledger);

/* A place for a bootstrap, and one for what a remote call reads. */
__u64 arena_site(const struct arena *arena);
__u64 arena_scratch(const struct arena *arena);

bool arena_holds(const struct arena *arena, __u64 address);
bool arena_agent_holds(const struct arena *arena, __u64 address);

/* Takes a block of @size bytes, and returns its address; or 0. */
__u64 arena_allocate(int memory, const struct arena *arena, size_t size);
void arena_release(int memory, __u64 block);

/* Writes the stubs, and after them the journal. */
int arena_fill(int memory, __u64 block, const struct plan_output *output, size_t stubs_size);

/* Calls @visit for what each journal holds, and then forgets that journal. */
int arena_take_journals(int memory, const struct arena *arena,
			int (*visit)(struct plan_output *output, void *data), void *data);

#endif
