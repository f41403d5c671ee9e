// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds room for the jumps to the stubs.
 *
 * No way into a window may be left but its first byte. Other direct jumps into it are moved or aimed
 * anew by pieces of an earlier stage, which may need pieces of their own; so this is a search, which
 * takes back what it placed when it fails. A piece depends only on those of its own function.
 */
#include <sys/param.h>

#include "driver/model/env.h"
#include "userspace/plan/placer.h"
#include "userspace/plan/reasons.h"

#define MAX_DEPTH 3
#define MAX_TRIALS 256

/**
 * struct way - a kind of window to try
 * @form: an &enum form.
 * @size: the least that it needs.
 * @takes_targets: there may be branch targets within it.
 * @evicts: instructions may be moved only to make room for its island.
 */
struct way {
	__u8 form;
	__u8 size;
	bool takes_targets;
	bool evicts;
};

/* The cheapest at run time come first. */
static const struct way ways[] = {
#if ARCH_WINDOWS
	{ FORM_BARE, 1, false, false },
#endif
	{ FORM_JUMP, ARCH_JUMP_SIZE, false, false },
	{ FORM_CALL, ARCH_JUMP_SIZE, false, false },
#if ARCH_WINDOWS
	{ FORM_SHORT, ARCH_SHORT_SIZE, false, false },
	{ FORM_BARE, 1, true, false },
	{ FORM_JUMP, ARCH_JUMP_SIZE, true, false },
	{ FORM_SHORT, ARCH_SHORT_SIZE, false, true },
	{ FORM_SHORT, ARCH_SHORT_SIZE, true, true },
#endif
};

static const struct way roomy_way = { FORM_JUMP, 2 * ARCH_JUMP_SIZE, true, false };

/**
 * struct goal - an instruction to get into a window
 * @address: its own.
 * @range: that holds it.
 * @depth: how many pieces wait for this one.
 * @opens: it must be the window's first, and the window must be reached through its first byte.
 * @is_bypassed: the function's jumps to it must all be led into the stub.
 * @is_optional: nothing else is to be moved for its sake.
 */
struct goal {
	__u64 address;
	const struct range *range;
	int depth;
	bool opens;
	bool is_bypassed;
	bool is_optional;
};

static int cover(struct placer *placer, const struct goal *goal);

/*
 * Like placer_stretch(), for a window that ends in a call. Its stub is entered by a call, so every path through it must
 * make the real one, or a shadow stack would be left out of step.
 */
static __u64 stretch_to_call(const struct placer *placer, const struct range *range, __u64 start)
{
	for (__u64 at = start; at < range->end && at < start + ARCH_JUMP_SIZE;) {
		const struct cell *cell = cell_at(placer, at);

		at += cell->size;
		if (cell->kind == INSN_CALL || cell->kind == INSN_CALL_INDIRECT) {
			if (at - start < ARCH_JUMP_SIZE || at - start > ARCH_MAX_INSN ||
			    has_marks(placer, start, at, MARK_CLAIMED) ||
			    has_marks(placer, start + ARCH_UNIT, at, MARK_PINNED | MARK_TARGET))
				return 0;
			return at;
		}
		if (cell->kind != INSN_PLAIN && cell->kind != INSN_NOP)
			break;
	}
	return 0;
}

static void list_branches(struct placer *placer)
{
	const struct code *code = &placer->plan->code;
	struct insn insn;

	if (placer->has_branches)
		return;
	placer->has_branches = true;
	placer->branches.count = 0;
	for_each_range_of(index, code, placer->function) {
		const struct range *range = &code->ranges[index];

		for (__u64 at = range->start; at < range->end; at = code_next(code, at)) {
			if (!insn_is_direct_jump(code_cell(code, at)->kind))
				continue;
			code_read(code, at, &insn);
			vector_push(&placer->branches, insn.target, at);
		}
	}
	vector_sort(&placer->branches);
	placer->plan->pieces.has_failed |= placer->branches.has_failed;
}

static int aim_short(struct placer *placer, __u64 address, bool evicts)
{
	__u64 end = code_next(&placer->plan->code, address);
	int index = ARCH_WINDOWS && end - address < ARCH_JUMP_SIZE ?
			    placer_add_piece(placer, address, end, FORM_AIM_SHORT) :
			    FAILED;

	if (index == FAILED || placer_find_island(placer, index, end, evicts))
		return index;
	return placer_undo(placer, index);
}

/* Makes the direct jump at @address follow its target into a stub. Returns the piece that does. */
static int redirect(struct placer *placer, __u64 address, int depth)
{
	const struct code *code = &placer->plan->code;
	const struct cell *cell = cell_at(placer, address);
	size_t size = arch_aim_size(cell);
	struct goal goal = { .address = address, .depth = depth + 1 };
	int index;

	if (cell->marks & MARK_CLAIMED)
		return placer_find_window(placer, address);
	if (size && within_page(address + cell->size - size, size))
		return placer_add_piece(placer, address, address + cell->size, FORM_AIM);

	goal.range = &code->ranges[code_range_at(code, address)];
	index = aim_short(placer, address, false);
	if (index == FAILED && depth < MAX_DEPTH)
		index = cover(placer, &goal);
	return index == FAILED ? aim_short(placer, address, true) : index;
}

static bool redirect_all(struct placer *placer, int index, __u64 target, int depth)
{
	__u64 start = piece_of(placer, index)->address, size = piece_of(placer, index)->size;

	list_branches(placer);
	for (size_t i = vector_rank(&placer->branches, target);
	     i < placer->branches.count && placer->branches.at[i].to == target; i++) {
		__u64 from = placer->branches.at[i].from;

		if (from - start >= size &&
		    !placer_depend(placer, index, redirect(placer, from, depth), 1))
			return false;
	}
	return true;
}

/* Whether the instruction before a bare window never goes on into it, other than from a stub. */
static bool is_cut_off(struct placer *placer, int index)
{
	__u64 start = piece_of(placer, index)->address;
	__u64 previous = code_previous(&placer->plan->code, start);
	const struct cell *cell = previous ? cell_at(placer, previous) : NULL;

	if (!cell)
		return false;
	if (cell->marks & MARK_DEAD || !insn_falls_through(cell->kind))
		return true;
	return cell->marks & MARK_CLAIMED &&
	       placer_depend(placer, index, placer_find_window(placer, previous), 1);
}

static int try_window(struct placer *placer, const struct goal *goal, const struct way *way,
		      __u64 start, __u64 end)
{
	bool is_bare = way->form == FORM_BARE;
	int index;

	if (!within_page(start,
			 way->form == FORM_CALL ? end - start : MIN(way->size, ARCH_JUMP_SIZE)))
		return FAILED;
	index = placer->trials-- > 0 ? placer_add_piece(placer, start, end, way->form) : FAILED;
	if (index == FAILED)
		return FAILED;
	piece_of(placer, index)->is_pending = true;
	piece_of(placer, index)->is_bypassed = goal->is_bypassed;

	if (is_bare && !is_cut_off(placer, index))
		return placer_undo(placer, index);
	for (__u64 at = start; at < end; at += ARCH_UNIT)
		if (cell_at(placer, at)->marks & MARK_TARGET &&
		    (at != start || is_bare || goal->is_bypassed) &&
		    !redirect_all(placer, index, at, goal->depth))
			return placer_undo(placer, index);
	if (way->form == FORM_SHORT &&
	    !placer_find_island(placer, index, start + ARCH_SHORT_SIZE, way->evicts))
		return placer_undo(placer, index);
	piece_of(placer, index)->is_pending = false;
	return index;
}

static int try_way(struct placer *placer, const struct goal *goal, const struct way *way)
{
	const struct code *code = &placer->plan->code;
	__u8 barred = MARK_PINNED | (way->takes_targets ? 0 : MARK_TARGET);
	__u64 start = goal->address, least = code_next(code, start), end;

	/* The call writes below the stack pointer, where only at an opening nothing can be. */
	if (way->form == FORM_CALL) {
		if (!goal->opens || (ARCH_WINDOWS ? cell_at(placer, start)->marks & MARK_TARGET :
						    goal->is_bypassed))
			return FAILED;
		end = stretch_to_call(placer, goal->range, start);
		return end ? try_window(placer, goal, way, start, end) : FAILED;
	}
	if (way->form == FORM_BARE) {
		if (goal->opens || cell_at(placer, start)->marks & barred ||
		    start == goal->range->start)
			return FAILED;
		end = placer_stretch(placer, goal->range, start, least, barred);
		return end ? try_window(placer, goal, way, start, end) : FAILED;
	}

	for (;;) {
		int index;

		end = placer_stretch(placer, goal->range, start, MAX(least, start + way->size),
				     barred);
		index = end ? try_window(placer, goal, way, start, end) : FAILED;
		if (index != FAILED || goal->opens || !ARCH_WINDOWS ||
		    start == goal->range->start || cell_at(placer, start)->marks & barred ||
		    least - start > 2 * ARCH_JUMP_SIZE)
			return index;
		start = code_previous(code, start);
		if (!placer_is_movable(placer, start) || cell_at(placer, start)->marks & MARK_DEAD)
			return FAILED;
	}
}

static int cover(struct placer *placer, const struct goal *goal)
{
	if (!goal->depth)
		placer->trials = MAX_TRIALS;
	for (const struct way *way = ways; way < ways + XPMU_COUNT(ways); way++) {
		int index;

		if (goal->is_optional && (way->takes_targets || way->evicts))
			continue;
		index = try_way(placer, goal, way);
		if (index != FAILED)
			return index;
	}
	return FAILED;
}

void placer_start(struct placer *placer, __u32 function)
{
	placer->function = function;
	placer->first = placer->plan->pieces.count;
	placer->has_branches = false;
	placer->nr_resumptions = 0;
}

static bool hook_entry(struct placer *placer, __u64 address, enum agent_probe probe)
{
	struct goal goal = {
		.address = address,
		.range = &placer->plan->code.ranges[placer->function],
		.opens = true,
		.is_bypassed = cell_at(placer, address)->marks & MARK_TARGET,
	};
	int index;

	placer->trials = MAX_TRIALS;
	index = placer->is_roomy ? try_way(placer, &goal, &roomy_way) : cover(placer, &goal);
	if (index == FAILED)
		return false;
	piece_of(placer, index)->opening = probe;
	piece_of(placer, index)->cfa_reg = ARCH_SP;
	piece_of(placer, index)->cfa_offset = ARCH_CALL_PUSHES;
	return true;
}

const char *placer_hook(struct placer *placer)
{
	const struct code *code = &placer->plan->code;
	const struct range *function = &code->ranges[placer->function];
	__u64 entry = plan_entry(placer->plan, placer->function);
	bool waits = placer->plan->wishes[placer->function] == PLAN_WAIT;

	if (entry == function->end || cell_at(placer, entry)->kind == INSN_FIXED)
		return SKIP_FIXED;
	if (!hook_entry(placer, entry, waits ? AGENT_WAIT : AGENT_ENTER))
		return SKIP_ENTRY;
	if (waits)
		return NULL;
	for_each_range_of(index, code, placer->function) {
		const struct range *range = &code->ranges[index];

		for (__u32 i = range->first_exit; i < range[1].first_exit; i++) {
			struct goal goal = { .address = code->exits.at[i].address, .range = range };
			bool is_claimed = cell_at(placer, goal.address)->marks & MARK_CLAIMED;

			if ((is_claimed ? placer_find_window(placer, goal.address) :
					  cover(placer, &goal)) == FAILED) {
				placer_undo(placer, placer->first);
				return SKIP_EXIT;
			}
		}
	}
	return NULL;
}

struct piece *placer_open(struct placer *placer, __u64 address)
{
	const struct code *code = &placer->plan->code;
	struct goal goal = {
		.address = address,
		.range = &code->ranges[code_range_at(code, address)],
		.opens = true,
		.is_optional = true,
	};
	int index = cover(placer, &goal);

	return index == FAILED ? NULL : piece_of(placer, index);
}

void placer_bypass(struct placer *placer, __u64 address)
{
	list_branches(placer);
	placer->trials = MAX_TRIALS;
	for (size_t i = vector_rank(&placer->branches, address);
	     i < placer->branches.count && placer->branches.at[i].to == address; i++) {
		__u64 from = placer->branches.at[i].from;

		if (from > address && !(cell_at(placer, from)->marks & MARK_CLAIMED))
			redirect(placer, from, MAX_DEPTH - 1);
	}
}
