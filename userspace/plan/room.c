// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps track of which bytes are taken, and finds islands among the rest. */
#include <sys/param.h>

#include "userspace/plan/placer.h"

#define MAX_STAGE 200
#define MAX_WINDOW 32
/* How many of the latest pieces are searched for spare bytes. */
#define MAX_HOSTS 64

static void set_marks(struct placer *placer, __u64 address, size_t size, __u8 marks, bool is_set)
{
	for (__u64 at = address; at < address + size; at += ARCH_UNIT) {
		struct cell *cell = cell_at(placer, at);

		cell->marks = is_set ? cell->marks | marks : cell->marks & ~marks;
	}
}

int placer_add_piece(struct placer *placer, __u64 address, __u64 end, enum form form)
{
	struct plan *plan = placer->plan;

	vector_push(&plan->pieces, .address = address, .function = placer->function,
		    .size = end - address, .form = form, .opening = NO_PROBE);
	if (plan->pieces.has_failed)
		return FAILED;
	set_marks(placer, address, end - address, MARK_CLAIMED, true);
	return plan->pieces.count - 1;
}

int placer_undo(struct placer *placer, size_t index)
{
	while (placer->plan->pieces.count > index) {
		const struct piece *piece = piece_of(placer, --placer->plan->pieces.count);

		set_marks(placer, piece->address, piece->size, MARK_CLAIMED, false);
		if (piece->island)
			set_marks(placer, piece->island, ARCH_JUMP_SIZE, MARK_ISLAND, false);
	}
	return FAILED;
}

bool placer_depend(struct placer *placer, int index, int earlier, int distance)
{
	struct piece *piece = piece_of(placer, index);

	if (earlier == FAILED || piece_of(placer, earlier)->stage > MAX_STAGE)
		return false;
	piece->stage = MAX(piece->stage, piece_of(placer, earlier)->stage + distance);
	return true;
}

int placer_find_window(const struct placer *placer, __u64 address)
{
	for (size_t i = placer->plan->pieces.count; i-- > placer->first;) {
		const struct piece *piece = piece_of(placer, i);

		if (address - piece->address < piece->size)
			return piece_is_window(piece) && !piece->is_pending ? (int)i : FAILED;
	}
	return FAILED;
}

bool placer_is_movable(const struct placer *placer, __u64 address)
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

__u64 placer_stretch(const struct placer *placer, const struct range *range, __u64 start,
		     __u64 least, __u8 barred)
{
	__u64 end = start;

	while (end < least) {
		if (is_free_padding(placer, end))
			end++;
		else if (end < range->end && !(cell_at(placer, end)->marks & MARK_DEAD) &&
			 placer_is_movable(placer, end))
			end += cell_at(placer, end)->size;
		else
			return 0;
	}
	if (end - start > MAX_WINDOW || has_marks(placer, start + ARCH_UNIT, end, barred))
		return 0;
	return end;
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
			return placer_depend(placer, index, host, 2);
	return false;
}

static bool evict(struct placer *placer, int index, __u64 from, __u64 start)
{
	const struct plan *plan = placer->plan;
	const struct range *range;
	__u32 holder;
	__u64 end;
	int host;

	if (!placer_is_movable(placer, start) ||
	    cell_at(placer, start)->marks & (MARK_DEAD | MARK_EXIT) ||
	    !within_page(start, ARCH_JUMP_SIZE))
		return false;
	holder = code_range_at(&plan->code, start);
	if (holder == NO_RANGE)
		return false;
	range = &plan->code.ranges[holder];
	if (range->owner != placer->function &&
	    (!placer->may_borrow || !plan_hooks(plan, range->owner)))
		return false;

	end = placer_stretch(placer, range, start, start + 2 * ARCH_JUMP_SIZE,
			     MARK_PINNED | MARK_TARGET | MARK_EXIT);
	host = end ? placer_add_piece(placer, start, end, FORM_JUMP) : FAILED;
	if (host == FAILED)
		return false;
	if (take_spare(placer, index, from, host))
		return true;
	placer_undo(placer, host);
	return false;
}

bool placer_find_island(struct placer *placer, int index, __u64 from, bool evicts)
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
