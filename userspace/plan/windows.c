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
#include "userspace/plan/pieces.h"
#include "userspace/plan/reasons.h"

#define PAGE 4096
#define MAX_DEPTH 3
#define MAX_TRIALS 256
#define MAX_STAGE 200
/* How many of the latest pieces are searched for spare bytes. */
#define MAX_HOSTS 64
#define FAILED (-1)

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

static struct cell *cell_at(const struct placer *placer, __u64 address)
{
	return code_cell(&placer->plan->code, address);
}

static struct piece *piece_of(const struct placer *placer, size_t index)
{
	return &placer->plan->pieces.at[index];
}

static bool within_page(__u64 address, size_t size)
{
	return address % PAGE + size <= PAGE;
}

static void set_marks(struct placer *placer, __u64 address, size_t size, __u8 marks, bool is_set)
{
	for (__u64 at = address; at < address + size; at += ARCH_UNIT) {
		struct cell *cell = cell_at(placer, at);

		cell->marks = is_set ? cell->marks | marks : cell->marks & ~marks;
	}
}

static bool has_marks(const struct placer *placer, __u64 address, __u64 end, __u8 marks)
{
	return code_has_marks(&placer->plan->code, address, end, marks);
}

/* Returns its index. */
static int add_piece(struct placer *placer, __u64 address, __u64 end, enum form form)
{
	struct plan *plan = placer->plan;

	vector_push(&plan->pieces, .address = address, .function = placer->function,
		    .size = end - address, .form = form, .opening = NO_PROBE);
	if (plan->pieces.has_failed)
		return FAILED;
	set_marks(placer, address, end - address, MARK_CLAIMED, true);
	return plan->pieces.count - 1;
}

/* Takes back the pieces from @index on. */
static int undo(struct placer *placer, size_t index)
{
	while (placer->plan->pieces.count > index) {
		const struct piece *piece = piece_of(placer, --placer->plan->pieces.count);

		set_marks(placer, piece->address, piece->size, MARK_CLAIMED, false);
		if (piece->island)
			set_marks(placer, piece->island, ARCH_JUMP_SIZE, MARK_ISLAND, false);
	}
	return FAILED;
}

static bool depend(struct placer *placer, int index, int earlier, int distance)
{
	struct piece *piece = piece_of(placer, index);

	if (earlier == FAILED || piece_of(placer, earlier)->stage > MAX_STAGE)
		return false;
	piece->stage = MAX(piece->stage, piece_of(placer, earlier)->stage + distance);
	return true;
}

/* The function's finished window that holds @address. */
static int find_window(const struct placer *placer, __u64 address)
{
	for (size_t i = placer->plan->pieces.count; i-- > placer->first;) {
		const struct piece *piece = piece_of(placer, i);

		if (address - piece->address < piece->size)
			return piece_is_window(piece) && !piece->is_pending ? (int)i : FAILED;
	}
	return FAILED;
}

static bool is_movable(const struct placer *placer, __u64 address)
{
	const struct cell *cell = cell_at(placer, address);

	return cell->size && !(cell->marks & (MARK_CLAIMED | MARK_ISLAND)) &&
	       cell->kind != INSN_FILL && cell->kind != INSN_LANDING && cell->kind != INSN_FIXED &&
	       !insn_is_call(cell->kind);
}

static bool is_free_padding(const struct placer *placer, __u64 address)
{
	return (cell_at(placer, address)->marks & (MARK_DEAD | MARK_CLAIMED | MARK_ISLAND)) ==
	       MARK_DEAD;
}

/* The end of the shortest window from @start that reaches @least; or 0. */
static __u64 stretch(const struct placer *placer, const struct range *range, __u64 start,
		     __u64 least, __u8 barred)
{
	__u64 end = start;

	while (end < least) {
		if (is_free_padding(placer, end))
			end++;
		else if (end < range->end && !(cell_at(placer, end)->marks & MARK_DEAD) &&
			 is_movable(placer, end))
			end += cell_at(placer, end)->size;
		else
			return 0;
	}
	if (end - start > PLAN_MAX_PATCH || has_marks(placer, start + ARCH_UNIT, end, barred))
		return 0;
	return end;
}

/*
 * The same for one that ends in a call. Its stub is entered by a call, so every path through it must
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

static bool take_island(struct placer *placer, int index, __u64 from, __u64 address)
{
	if (address + ARCH_SHORT_REACH < from || address > from + ARCH_SHORT_REACH ||
	    !within_page(address, ARCH_JUMP_SIZE) ||
	    has_marks(placer, address, address + ARCH_JUMP_SIZE, MARK_ISLAND))
		return false;
	piece_of(placer, index)->island = address;
	piece_of(placer, index)->stage = MAX(piece_of(placer, index)->stage, 1);
	set_marks(placer, address, ARCH_JUMP_SIZE, MARK_ISLAND, true);
	return true;
}

static bool take_spare(struct placer *placer, int index, __u64 from, int host)
{
	const struct piece *window = piece_of(placer, host);
	__u64 at = window->address;

	if (window->is_pending || window->form == FORM_CALL || !piece_is_window(window) ||
	    window->stage > MAX_STAGE)
		return false;
	if (window->form != FORM_BARE)
		at += window->form == FORM_JUMP ? ARCH_JUMP_SIZE : ARCH_SHORT_SIZE;
	for (; at + ARCH_JUMP_SIZE <= window->address + window->size; at++)
		if (take_island(placer, index, from, at))
			return depend(placer, index, host, 2);
	return false;
}

static bool evict(struct placer *placer, int index, __u64 from, __u64 start)
{
	const struct plan *plan = placer->plan;
	const struct range *range;
	__u32 holder;
	__u64 end;
	int host;

	if (!is_movable(placer, start) || cell_at(placer, start)->marks & (MARK_DEAD | MARK_EXIT) ||
	    !within_page(start, ARCH_JUMP_SIZE))
		return false;
	holder = code_range_at(&plan->code, start);
	if (holder == NO_RANGE)
		return false;
	range = &plan->code.ranges[holder];
	if (range->owner != placer->function &&
	    (!placer->may_borrow || !plan_hooks(plan, range->owner)))
		return false;

	end = stretch(placer, range, start, start + 2 * ARCH_JUMP_SIZE,
		      MARK_PINNED | MARK_TARGET | MARK_EXIT);
	host = end ? add_piece(placer, start, end, FORM_JUMP) : FAILED;
	if (host == FAILED)
		return false;
	if (take_spare(placer, index, from, host))
		return true;
	undo(placer, host);
	return false;
}

/* Gives a piece an island that a short jump which ends at @from can reach. */
static bool find_island(struct placer *placer, int index, __u64 from, bool evicts)
{
	const struct code *code = &placer->plan->code;
	__u64 low = from - MIN(from - code->start, ARCH_SHORT_REACH);
	__u64 high = MIN(from + ARCH_SHORT_REACH + ARCH_JUMP_SIZE, code->end);
	size_t count = placer->plan->pieces.count, run = 0;

	/* From the far end of the padding, since the return before it may need the start. */
	for (__u64 at = high; at-- > low;) {
		run = is_free_padding(placer, at) ? run + 1 : 0;
		if (run >= ARCH_JUMP_SIZE && take_island(placer, index, from, at))
			return true;
	}
	for (size_t i = count; i-- > placer->first && count - i <= MAX_HOSTS;)
		if (take_spare(placer, index, from, i))
			return true;
	for (__u64 at = low; evicts && at < high; at++)
		if (evict(placer, index, from, at))
			return true;
	return false;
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
			    add_piece(placer, address, end, FORM_AIM_SHORT) :
			    FAILED;

	if (index == FAILED || find_island(placer, index, end, evicts))
		return index;
	return undo(placer, index);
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
		return find_window(placer, address);
	if (size && within_page(address + cell->size - size, size))
		return add_piece(placer, address, address + cell->size, FORM_AIM);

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
		    !depend(placer, index, redirect(placer, from, depth), 1))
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
	       depend(placer, index, find_window(placer, previous), 1);
}

static int try_window(struct placer *placer, const struct goal *goal, const struct way *way,
		      __u64 start, __u64 end)
{
	bool is_bare = way->form == FORM_BARE;
	int index;

	if (!within_page(start,
			 way->form == FORM_CALL ? end - start : MIN(way->size, ARCH_JUMP_SIZE)))
		return FAILED;
	index = placer->trials-- > 0 ? add_piece(placer, start, end, way->form) : FAILED;
	if (index == FAILED)
		return FAILED;
	piece_of(placer, index)->is_pending = true;
	piece_of(placer, index)->is_bypassed = goal->is_bypassed;

	if (is_bare && !is_cut_off(placer, index))
		return undo(placer, index);
	for (__u64 at = start; at < end; at += ARCH_UNIT)
		if (cell_at(placer, at)->marks & MARK_TARGET &&
		    (at != start || is_bare || goal->is_bypassed) &&
		    !redirect_all(placer, index, at, goal->depth))
			return undo(placer, index);
	if (way->form == FORM_SHORT &&
	    !find_island(placer, index, start + ARCH_SHORT_SIZE, way->evicts))
		return undo(placer, index);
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
		end = stretch(placer, goal->range, start, least, barred);
		return end ? try_window(placer, goal, way, start, end) : FAILED;
	}

	for (;;) {
		int index;

		end = stretch(placer, goal->range, start, MAX(least, start + way->size), barred);
		index = end ? try_window(placer, goal, way, start, end) : FAILED;
		if (index != FAILED || goal->opens || !ARCH_WINDOWS ||
		    start == goal->range->start || cell_at(placer, start)->marks & barred ||
		    least - start > 2 * ARCH_JUMP_SIZE)
			return index;
		start = code_previous(code, start);
		if (!is_movable(placer, start) || cell_at(placer, start)->marks & MARK_DEAD)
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
	__u64 entry = code_after_landing(code, function->start, function->end);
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

			if ((is_claimed ? find_window(placer, goal.address) :
					  cover(placer, &goal)) == FAILED) {
				undo(placer, placer->first);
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
