/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The search for room. It names pieces by their index, as the array moves. */
#ifndef XPMU_PLAN_PLACER_H
#define XPMU_PLAN_PLACER_H

#include "userspace/plan/pieces.h"

#define PAGE 4096
#define FAILED (-1)

struct branch {
	__u64 to;
	__u64 from;
};

/**
 * struct placer - places one function's pieces
 * @plan: they are appended to it.
 * @function: which.
 * @first: the index of its first piece.
 * @branches: its direct jumps, by target, if @has_branches.
 * @has_branches: they are listed only when needed.
 * @is_roomy: its entry's window should have room for an island.
 * @may_borrow: islands may be made in other functions.
 * @nr_resumptions: how many have been tried.
 * @trials: how many more windows may be tried for the probe in hand.
 */
struct placer {
	struct plan *plan;
	__u32 function;
	size_t first;
	VECTOR(struct branch) branches;
	bool has_branches;
	bool is_roomy;
	bool may_borrow;
	unsigned int nr_resumptions;
	int trials;
};

static inline struct cell *cell_at(const struct placer *placer, __u64 address)
{
	return code_cell(&placer->plan->code, address);
}

static inline struct piece *piece_of(const struct placer *placer, size_t index)
{
	return &placer->plan->pieces.at[index];
}

static inline bool within_page(__u64 address, size_t size)
{
	return address % PAGE + size <= PAGE;
}

static inline bool has_marks(const struct placer *placer, __u64 address, __u64 end, __u8 marks)
{
	return code_has_marks(&placer->plan->code, address, end, marks);
}

/* room.c */
/* Returns its index. */
int placer_add_piece(struct placer *placer, __u64 address, __u64 end, enum form form);
/* Takes back the pieces from @index on. */
int placer_undo(struct placer *placer, size_t index);
bool placer_depend(struct placer *placer, int index, int earlier, int distance);
/* The function's finished window that holds @address. */
int placer_find_window(const struct placer *placer, __u64 address);
bool placer_is_movable(const struct placer *placer, __u64 address);
/* The end of the shortest window from @start that reaches @least; or 0. */
__u64 placer_stretch(const struct placer *placer, const struct range *range, __u64 start,
		     __u64 least, __u8 barred);
/* Gives a piece an island that a short jump which ends at @from can reach. */
bool placer_find_island(struct placer *placer, int index, __u64 from, bool evicts);

/* windows.c */
void placer_start(struct placer *placer, __u32 function);
/* Places the entry and the exits, or nothing. Returns the reason why not, or NULL. */
const char *placer_hook(struct placer *placer);
/* Returns a new window that starts at @address, or NULL. */
struct piece *placer_open(struct placer *placer, __u64 address);
/* Leads as many loops as it can past the probe at @address. */
void placer_bypass(struct placer *placer, __u64 address);

/* resume.c: the pieces are in order before, but not after. */
int plan_add_resumptions(struct placer *placer);

#endif
