/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is known of a module's code: its instructions, the ways into them, and the ways out. */
#ifndef XPMU_PLAN_CODE_H
#define XPMU_PLAN_CODE_H

#include "userspace/plan/arch.h"
#include "userspace/plan/image.h"

#define NO_RANGE 0xffffffffU
#define SIGNPOST_STEP 256

enum mark {
	/* Direct branches of its own function lead here. */
	MARK_TARGET = 1 << 0,
	/* Control arrives in a way that cannot be changed. */
	MARK_PINNED = 1 << 1,
	/* It is called, or its address is taken. */
	MARK_CALLED = 1 << 2,
	/* Padding that never runs. */
	MARK_DEAD = 1 << 3,
	MARK_EXIT = 1 << 4,
	/* Part of a piece; part of an island. */
	MARK_CLAIMED = 1 << 5,
	MARK_ISLAND = 1 << 6,
	/* A call of this address needs no probe after it. */
	MARK_QUIET = 1 << 7,
};

/* One for each place where an instruction could start. @size is 0 where none does. */
struct cell {
	__u8 size : 4;
	__u8 kind : 4;
	__u8 marks;
};

/**
 * struct range - goes with the &struct symbols_function of the same index
 * @start: its address.
 * @end: the address after it.
 * @flaw: why none of it may be changed, or NULL. A function also has its fragments' flaws.
 * @owner: itself, unless it is a fragment of a known function.
 * @next: chains a function's fragments to it.
 * @first_exit: its exits run from here to the next range's first.
 * @is_decoded: only plan_find_exits() leaves some out.
 * @is_garbled: some of it did not decode.
 * @is_fragment: it is part of another function.
 * @is_framed: the unwind tables say that no call leads to its start.
 * @has_return: it has a return or an indirect jump.
 * @has_indirect: it has an indirect jump that could stay within it.
 * @has_label: an address within it is taken.
 * @has_inner_call: it calls an address within itself.
 * @has_call: it calls anything.
 * @sets_stack: it loads the stack pointer without a frame pointer to go by.
 * @switches: it changes stacks, or returns twice.
 */
struct range {
	__u64 start;
	__u64 end;
	const char *flaw;
	__u32 owner;
	__u32 next;
	__u32 first_exit;
	bool is_decoded;
	bool is_garbled;
	bool is_fragment;
	bool is_framed;
	bool has_return;
	bool has_indirect;
	bool has_label;
	bool has_inner_call;
	bool has_call;
	bool sets_stack;
	bool switches;
};

/* From a range to an address. */
struct link {
	__u64 to;
	__u32 from;
	bool is_guess;
	bool is_conditional;
};

enum exit_kind {
	EXIT_RETURN,
	/* To the start of the range @target. */
	EXIT_TO_FUNCTION,
	/* To the C or C++ runtime, or to code of this module that is no function's start. */
	EXIT_TO_UNPROBED,
	EXIT_TO_UNKNOWN,
};

struct exit {
	__u64 address;
	__u32 target;
	__u8 kind;
	bool is_certain;
};

/**
 * struct code
 * @module: where it is from.
 * @info: the module's.
 * @image: its bytes.
 * @decoder: the architecture's.
 * @start: the address of the first cell.
 * @end: the address after the last.
 * @cells: see code_cell().
 * @ranges: with one more at the end, which is empty.
 * @nr_ranges: without that one.
 * @signposts: for each SIGNPOST_STEP bytes of the code, the first range that ends after their start.
 * @jumps: direct branches that leave their range.
 * @cases: entries of jump tables that do.
 * @addresses: those that the code takes, in the order of their ranges.
 * @exits: in order.
 * @pads: where exceptions land, in order.
 * @nr_pads: how many.
 * @is_whole: all the code was surveyed.
 */
struct code {
	struct symbols_module *module;
	const struct symbols_info *info;
	struct image image;
	struct decoder *decoder;
	__u64 start;
	__u64 end;
	struct cell *cells;
	struct range *ranges;
	__u32 nr_ranges;
	__u32 *signposts;
	VECTOR(struct link) jumps, cases, addresses;
	VECTOR(struct exit) exits;
	const __u64 *pads;
	size_t nr_pads;
	bool is_whole;
};

#define for_each_range_of(index, code, function) \
	for (__u32 index = (function); (index) != NO_RANGE; (index) = (code)->ranges[index].next)

static inline bool code_holds(const struct code *code, __u64 address)
{
	return address >= code->start && address < code->end;
}

/* There is a cell for the address after the last, too. */
static inline struct cell *code_cell(const struct code *code, __u64 address)
{
	return &code->cells[(address - code->start) / ARCH_UNIT];
}

static inline __u64 code_next(const struct code *code, __u64 address)
{
	return address + code_cell(code, address)->size;
}

static inline void code_mark(struct code *code, __u64 address, __u8 marks)
{
	if (code_holds(code, address))
		code_cell(code, address)->marks |= marks;
}

static inline bool code_has_marks(const struct code *code, __u64 address, __u64 end, __u8 marks)
{
	for (; address < end; address += ARCH_UNIT)
		if (code_cell(code, address)->marks & marks)
			return true;
	return false;
}

static inline __u32 code_range_at(const struct code *code, __u64 address)
{
	__u32 index;

	if (!code_holds(code, address))
		return symbols_find(code->module, address);
	index = code->signposts[(address - code->start) / SIGNPOST_STEP];
	while (index < code->nr_ranges && code->ranges[index].end <= address)
		index++;
	return address < code->ranges[index].start ? NO_RANGE : index;
}

/* survey.c */
int code_open(struct code *code, struct symbols_module *module);
void code_close(struct code *code);
int code_survey(struct code *code);
/* Enough of that to know one function's exits. */
int code_survey_one(struct code *code, __u32 function);
/* Decodes an instruction that the survey found. Returns its bytes. */
const __u8 *code_read(const struct code *code, __u64 address, struct insn *insn);
/* The instruction that ends at @address, or 0. */
__u64 code_previous(const struct code *code, __u64 address);
/* The first instruction from @address on that is no landing pad for indirect branches. */
__u64 code_after_landing(const struct code *code, __u64 address, __u64 end);
/* Whether the unwind tables put more on the stack at @address than a call does. */
bool code_has_frame(struct code *code, __u32 index, __u64 address);

/* targets.c */
void code_pin_pointers(struct code *code);
void code_pin_tables(struct code *code);

/* owners.c */
void code_find_owners(struct code *code);

/* exits.c */
void code_find_exits(struct code *code);
const struct exit *code_exit_at(const struct code *code, __u64 address);
/* What a call or jump to another function leads to. Sets @address for IMPORT_LOCAL. */
enum import_kind code_destination(const struct code *code, const struct insn *insn, __u64 *address);

#endif
