// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks each function once all ways into it are known, for its exits, padding and flaws. */
#include "userspace/plan/code.h"
#include "userspace/plan/reasons.h"

#define MARK_REACHED (MARK_TARGET | MARK_PINNED)

enum import_kind code_destination(const struct code *code, const struct insn *insn, __u64 *address)
{
	const struct import *import;
	__u64 slot = insn->target;

	*address = insn->target;
	if (insn->use == USE_BRANCH) {
		if (code_range_at(code, insn->target) != NO_RANGE)
			return IMPORT_LOCAL;
		slot = arch_plt_slot(code, insn->target);
		if (!slot)
			return IMPORT_LOCAL;
	} else if (insn->use != USE_MEMORY) {
		return IMPORT_UNKNOWN;
	}
	import = image_import(&code->image, slot);
	if (!import)
		return IMPORT_UNKNOWN;
	*address = import->target;
	return import->kind;
}

const struct exit *code_exit_at(const struct code *code, __u64 address)
{
	return &code->exits.at[vector_rank(&code->exits, address)];
}

static void add_exit(struct code *code, __u64 address, enum exit_kind kind, __u32 target)
{
	struct cell *cell = code_cell(code, address);
	bool may_stay = cell->kind == INSN_BRANCH;

	if (cell->kind == INSN_JUMP_INDIRECT) {
		const struct range *range = &code->ranges[code_range_at(code, address)];

		may_stay = range->has_indirect && kind == EXIT_TO_UNKNOWN;
	}
	cell->marks |= MARK_EXIT;
	vector_push(&code->exits, address, target, kind, !may_stay);
}

static bool has_prefix(const struct code *code, __u32 index, const char *prefix)
{
	const char *name = code->info->functions[index].name;

	return name && !strncmp(name, prefix, strlen(prefix));
}

/* LLVM shares runs of instructions among functions, also ones that take a frame down. */
static bool is_outlined(const struct code *code, __u32 index)
{
	return has_prefix(code, index, "OUTLINED_FUNCTION_");
}

static void add_local_jump(struct code *code, __u32 index, __u64 address, __u64 to)
{
	struct range *range = &code->ranges[index];
	__u32 target = code_range_at(code, to);
	const struct range *other = target == NO_RANGE ? NULL : &code->ranges[target];

	if (other && has_prefix(code, target, "__x86_return_thunk"))
		add_exit(code, address, EXIT_RETURN, NO_RANGE);
	else if (other && to == other->start && !other->is_fragment && !other->is_framed &&
		 !is_outlined(code, target) &&
		 (to != range->end || !code_has_frame(code, index, address)))
		add_exit(code, address, EXIT_TO_FUNCTION, target);
	else if (!code_has_frame(code, index, address))
		add_exit(code, address, EXIT_TO_UNPROBED, NO_RANGE);
	else if (to != range->end && other && (other->has_return || is_outlined(code, target)))
		range->flaw = SKIP_SHARED_END;
}

static void add_jump(struct code *code, __u32 index, __u64 address, const struct insn *insn)
{
	__u64 to;

	switch (code_destination(code, insn, &to)) {
	case IMPORT_LOCAL:
		add_local_jump(code, index, address, to);
		break;
	case IMPORT_RUNTIME:
		add_exit(code, address, EXIT_TO_UNPROBED, NO_RANGE);
		break;
	default:
		add_exit(code, address, EXIT_TO_UNKNOWN, NO_RANGE);
		break;
	}
}

static void visit_direct(struct code *code, __u32 index, __u64 address)
{
	const struct range *range = &code->ranges[index], *owner = &code->ranges[range->owner];
	struct insn insn;
	__u32 target;

	code_read(code, address, &insn);
	/* A loop goes back to the instruction after the landing pad; a call, to the pad. */
	if (insn.target == owner->start && code_cell(code, owner->start)->kind == INSN_LANDING &&
	    !owner->is_fragment) {
		add_exit(code, address, EXIT_TO_FUNCTION, range->owner);
		return;
	}
	if (insn.target >= range->start && insn.target < range->end)
		return;
	target = code_range_at(code, insn.target);
	if ((target == NO_RANGE || code->ranges[target].owner != range->owner) &&
	    !arch_is_detour(code, address, insn.target))
		add_jump(code, index, address, &insn);
}

static bool is_table_of_labels(const struct code *code, __u64 table)
{
	const __u8 *bytes = image_bytes(&code->image, table, sizeof(__u64));
	__u64 first;
	__u32 holder;

	if (!bytes || !code->image.is_fixed)
		return false;
	memcpy(&first, bytes, sizeof(first));
	holder = code_range_at(code, first);
	return holder != NO_RANGE &&
	       (first != code->ranges[holder].start || code->ranges[holder].is_fragment);
}

/* Returns whether the jump may stay within the function. */
static bool visit_indirect(struct code *code, __u32 index, __u64 address)
{
	struct range *range = &code->ranges[index];
	enum jump_source source;
	struct insn insn;

	code_read(code, address, &insn);
	if (insn.use == USE_MEMORY && image_import(&code->image, insn.target)) {
		add_jump(code, index, address, &insn);
		return false;
	}
	if (insn.use == USE_ABSOLUTE && is_table_of_labels(code, insn.target))
		return true;

	source = arch_jump_source(code, range->start, address);
	if (source == JUMP_COMPUTED && code->ranges[range->owner].has_label)
		range->flaw = SKIP_COMPUTED;
	if (source == JUMP_SWITCH || source == JUMP_COMPUTED ||
	    (source == JUMP_POINTER && code_has_frame(code, index, address)))
		return true;
	add_exit(code, address, EXIT_TO_UNKNOWN, NO_RANGE);
	return false;
}

static bool is_reached_within(const struct code *code, __u64 address, __u8 marks)
{
	return code_has_marks(code, address + ARCH_UNIT, code_next(code, address), marks);
}

/* The end of the padding from @address on that nothing leads to. */
static __u64 skip_padding(const struct code *code, __u64 address, __u64 end)
{
	while (address < end && insn_is_padding(code_cell(code, address)->kind) &&
	       !(code_cell(code, address)->marks & MARK_REACHED) &&
	       !is_reached_within(code, address, MARK_REACHED))
		address = code_next(code, address);
	return address;
}

static void mark_dead(struct code *code, __u64 address, __u64 end)
{
	for (; ARCH_WINDOWS && address < end; address++)
		code_cell(code, address)->marks |= MARK_DEAD;
}

static void visit_gap(struct code *code, const struct range *range, bool is_reached)
{
	__u64 limit = range[1].start < code->end ? range[1].start : code->end;
	__u64 end = skip_padding(code, range->end, limit);

	for (__u64 at = range->end; at < limit && code_cell(code, at)->kind == INSN_FILL;
	     at = code_next(code, at))
		if (!(code_cell(code, at)->marks & MARK_REACHED))
			mark_dead(code, at, code_next(code, at));
	if (is_reached)
		return;
	/* What follows must be the end of the section, or code that is known to start there. */
	if (end == limit || !code_cell(code, end)->size ||
	    code_cell(code, end)->marks & MARK_REACHED)
		mark_dead(code, range->end, end);
}

/* Some code jumps over a lock prefix, which is harmless if the instruction stays where it is. */
static void visit_overlap(struct code *code, struct range *range, __u64 address)
{
	struct cell *cell = code_cell(code, address);
	size_t rest = cell->size - ARCH_UNIT;
	struct insn insn;
	const __u8 *bytes = code_read(code, address, &insn);

	if (cell->kind == INSN_PLAIN &&
	    !code_has_marks(code, address + 2 * ARCH_UNIT, address + cell->size, MARK_TARGET) &&
	    arch_decode(code, bytes + ARCH_UNIT, rest, address + ARCH_UNIT, &insn) &&
	    insn.size == rest && insn.kind == INSN_PLAIN)
		cell->kind = INSN_FIXED;
	else
		range->flaw = SKIP_OVERLAP;
}

/* One pass over a range is much quicker than a look into each of its instructions. */
static bool has_overlap(const struct code *code, const struct range *range)
{
	const struct cell *cell = code_cell(code, range->start), *end = code_cell(code, range->end);
	__u8 marks = 0;

	for (; cell < end; cell++)
		marks |= cell->marks & -!cell->size;
	return marks & MARK_TARGET;
}

static void visit(struct code *code, __u32 index)
{
	struct range *range = &code->ranges[index];
	bool is_reached = true, has_orphan = false, has_switch = false, runs_on = false;
	bool may_overlap = has_overlap(code, range);
	__u64 address = range->start;

	while (address < range->end) {
		struct cell *cell = code_cell(code, address);

		if (!is_reached && !(cell->marks & MARK_REACHED)) {
			__u64 end = skip_padding(code, address, range->end);

			if (end == range->end || code_cell(code, end)->marks & MARK_REACHED) {
				mark_dead(code, address, end);
				address = end;
				continue;
			}
			cell->marks |= MARK_PINNED;
			has_orphan = true;
		}
		if (may_overlap && is_reached_within(code, address, MARK_TARGET))
			visit_overlap(code, range, address);

		if (cell->kind == INSN_RETURN)
			add_exit(code, address, EXIT_RETURN, NO_RANGE);
		else if (insn_is_direct_jump(cell->kind))
			visit_direct(code, index, address);
		else if (cell->kind == INSN_JUMP_INDIRECT)
			has_switch |= visit_indirect(code, index, address);
		is_reached = insn_falls_through(cell->kind);
		if (!insn_is_padding(cell->kind))
			runs_on = is_reached && cell->kind != INSN_FIXED;
		address += cell->size;
	}
	/* Code that nothing seems to lead to may be the cases of a table that was not found. */
	if (ARCH_WINDOWS && has_orphan && (has_switch || (range->has_label && range->has_indirect)))
		range->flaw = SKIP_COMPUTED;
	if (runs_on && range->owner == index && range->next == NO_RANGE && !range->has_call &&
	    code->exits.count == range->first_exit)
		range->flaw = range->flaw ?: SKIP_SHARED_END;
	if (!range->flaw)
		visit_gap(code, range, is_reached);
}

static void judge(struct code *code, __u32 function)
{
	struct range *range = &code->ranges[function];

	for_each_range_of(index, code, function) {
		range->flaw = range->flaw ?: code->ranges[index].flaw;
		range->switches |= code->ranges[index].switches;
		if (code->ranges[index].has_inner_call)
			range->flaw = SKIP_INNER_CALL;
	}
	if (range->is_fragment)
		range->flaw = SKIP_FRAGMENT;
	else if (range->is_framed || range->start == code->image.entry ||
		 is_outlined(code, function))
		range->flaw = SKIP_NOT_CALLED;
	else if (range->switches)
		range->flaw = SKIP_SWITCHES;
	else if (!range->flaw && range->has_label && !range->has_indirect)
		range->flaw = SKIP_DATA;

	if (!range->flaw)
		return;
	for_each_range_of(index, code, function)
		for (__u64 at = code->ranges[index].start;
		     code->ranges[index].is_decoded && at < code->ranges[index].end;
		     at += ARCH_UNIT)
			code_cell(code, at)->marks &= ~MARK_DEAD;
}

void code_find_exits(struct code *code)
{
	struct range *ranges = code->ranges;

	for (__u32 i = 0; i < code->nr_ranges; i++) {
		ranges[ranges[i].owner].has_label |= ranges[i].has_label;
		ranges[ranges[i].owner].has_indirect |= ranges[i].has_indirect;
	}
	for (__u32 i = 0; i < code->nr_ranges; i++) {
		ranges[i].first_exit = code->exits.count;
		if (ranges[i].is_decoded && !ranges[i].is_garbled)
			visit(code, i);
	}
	ranges[code->nr_ranges].first_exit = code->exits.count;
	for (__u32 i = 0; i < code->nr_ranges; i++)
		if (ranges[i].owner == i)
			judge(code, i);
}
