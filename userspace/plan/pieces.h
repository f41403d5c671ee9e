/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A plan: the pieces of code that change, and how. */
#ifndef XPMU_PLAN_PIECES_H
#define XPMU_PLAN_PIECES_H

#include "userspace/plan/code.h"

#define NO_PROBE AGENT_NR_PROBES

enum form {
	/* Windows, whose instructions move to a stub. A jump leads there; */
	FORM_JUMP,
	/* or a call, which ends where the window's own call did; */
	FORM_CALL,
	/* or a short jump to an island, which is a jump in bytes that are not needed; */
	FORM_SHORT,
	/* or nothing, as all the ways into the window lead to the stub already. */
	FORM_BARE,
	/* A direct jump that stays, but is aimed at its target's place in a stub; */
	FORM_AIM,
	/* or at an island that jumps there. */
	FORM_AIM_SHORT,
};

/**
 * struct piece
 * @address: of its first instruction.
 * @island: its address, or 0. It goes in one stage earlier.
 * @function: that it serves.
 * @stub: a window's offset among the stubs.
 * @cfa_offset: for @opening.
 * @cfa_reg: for @opening.
 * @size: in bytes.
 * @form: an &enum form.
 * @stage: as in &struct plan_patch.
 * @opening: the probe before a window's first instruction, or NO_PROBE.
 * @is_bypassed: the function's own jumps to the window skip that probe.
 * @is_pending: what it depends on is still being placed, so nothing may depend on it.
 */
struct piece {
	__u64 address;
	__u64 island;
	__u32 function;
	__u32 stub;
	__s32 cfa_offset;
	__u8 cfa_reg;
	__u8 size;
	__u8 form;
	__u8 stage;
	__u8 opening;
	bool is_bypassed;
	bool is_pending;
};

/**
 * struct plan
 * @code: the module's.
 * @wishes: for each function.
 * @reasons: why each was skipped, or NULL.
 * @pieces: in order, once all are placed.
 * @stubs_size: in bytes.
 */
struct plan {
	struct code code;
	__u8 *wishes;
	const char **reasons;
	VECTOR(struct piece) pieces;
	size_t stubs_size;
};

static inline bool plan_hooks(const struct plan *plan, __u32 function)
{
	return plan->wishes[function] == PLAN_HOOK && !plan->reasons[function];
}

static inline bool piece_is_window(const struct piece *piece)
{
	return piece->form <= FORM_BARE;
}

/* The one among the first @count, which are in order, that holds @address; or NULL. */
static inline struct piece *plan_piece_at(const struct plan *plan, size_t count, __u64 address)
{
	size_t rank = ordered_rank(plan->pieces.at, count, sizeof(struct piece), address + 1);
	struct piece *piece = rank ? &plan->pieces.at[rank - 1] : NULL;

	return piece && address < piece->address + piece->size ? piece : NULL;
}

/* emit.c */
void plan_lay_out(struct plan *plan);

#endif
