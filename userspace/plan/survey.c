// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes all of a module's code once, and notes what each instruction refers to. */
#include <sys/mman.h>
#include <sys/param.h>

#include "userspace/lib/error.h"
#include "userspace/plan/code.h"
#include "userspace/plan/reasons.h"

#define HUGE_PAGE (2UL << 20)

/* The decoder and then the cells, in whole huge pages. */
static size_t tables_size(const struct code *code)
{
	size_t nr_cells = (code->end - code->start) / ARCH_UNIT + 2;

	return roundup(arch_decoder_size + nr_cells * sizeof(*code->cells), HUGE_PAGE);
}

static void list_ranges(struct code *code)
{
	const struct symbols_function *functions = code->info->functions;
	__u32 index = 0;

	for (__u32 i = 0; i < code->nr_ranges; i++)
		code->ranges[i] = (struct range){
			.start = functions[i].address,
			.end = functions[i].address + functions[i].size,
			.owner = i,
			.next = NO_RANGE,
			.is_fragment = functions[i].is_fragment,
		};
	code->ranges[code->nr_ranges].start = code->end;
	for (__u64 offset = 0; offset < code->end - code->start; offset += SIGNPOST_STEP) {
		while (index < code->nr_ranges && code->ranges[index].end <= code->start + offset)
			index++;
		code->signposts[offset / SIGNPOST_STEP] = index;
	}
}

int code_open(struct code *code, struct symbols_module *module)
{
	const struct symbols_info *info = symbols_info(module);
	void *tables;
	int err;

	*code = (struct code){ .module = module, .info = info, .nr_ranges = info->nr_functions };
	err = image_open(&code->image, info->elf, info->path);
	if (err)
		return err;

	if (code->image.texts.count)
		code->start = code->image.texts.at[0].start / ARCH_UNIT * ARCH_UNIT;
	for (size_t i = 0; i < code->image.texts.count; i++)
		code->end = MAX(code->end, code->image.texts.at[i].end);
	if (code->end - code->start > PLAN_REACH)
		return xpmu_fail(-E2BIG,
				 "the code of %s spans more than the %llu MiB that a jump can",
				 info->path, PLAN_REACH >> 20);

	tables = mmap(NULL, tables_size(code), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		      -1, 0);
	if (tables == MAP_FAILED)
		return xpmu_no_memory();
	/* A large module fills them, and a fault for each page took a tenth of its time. */
	if (code->end - code->start >= HUGE_PAGE / 2)
		madvise(tables, tables_size(code), MADV_HUGEPAGE);
	code->decoder = tables;
	code->cells = tables + arch_decoder_size;
	code->ranges = calloc(code->nr_ranges + 1, sizeof(*code->ranges));
	code->signposts = calloc((code->end - code->start) / SIGNPOST_STEP + 1, sizeof(__u32));
	if (!code->ranges || !code->signposts)
		return xpmu_no_memory();
	arch_decoder_init(code->decoder);
	list_ranges(code);
	return 0;
}

void code_close(struct code *code)
{
	image_close(&code->image);
	if (code->decoder)
		munmap(code->decoder, tables_size(code));
	free(code->signposts);
	free(code->ranges);
	free(code->jumps.at);
	free(code->cases.at);
	free(code->addresses.at);
	free(code->exits.at);
}

const __u8 *code_read(const struct code *code, __u64 address, struct insn *insn)
{
	size_t size = code_cell(code, address)->size;
	const __u8 *bytes = image_bytes(&code->image, address, size);

	arch_decode(code, bytes, size, address, insn);
	return bytes;
}

__u64 code_previous(const struct code *code, __u64 address)
{
	for (__u64 size = ARCH_UNIT; size <= MIN(ARCH_MAX_INSN, address - code->start);
	     size += ARCH_UNIT)
		if (code_cell(code, address - size)->size == size)
			return address - size;
	return 0;
}

__u64 code_after_landing(const struct code *code, __u64 address, __u64 end)
{
	while (address < end && code_cell(code, address)->kind == INSN_LANDING)
		address = code_next(code, address);
	return address;
}

static void note_branch(struct code *code, __u32 index, const struct insn *insn)
{
	struct range *range = index == NO_RANGE ? NULL : &code->ranges[index];
	bool is_inner = range && insn->target >= range->start && insn->target < range->end;

	if (insn->kind == INSN_CALL) {
		code_mark(code, insn->target, MARK_PINNED | MARK_CALLED);
		if (is_inner && insn->target != range->start)
			range->has_inner_call = true;
	} else if (!range || insn->kind == INSN_FIXED) {
		code_mark(code, insn->target, MARK_PINNED);
	} else if (is_inner) {
		code_mark(code, insn->target, MARK_TARGET);
	} else {
		vector_push(&code->jumps, insn->target, index,
			    .is_conditional = insn->kind == INSN_BRANCH);
	}
}

static void note_guess(struct code *code, __u32 index, __u64 address)
{
	if (code->image.is_fixed && image_segment(&code->image, address, 1))
		vector_push(&code->addresses, address, index, .is_guess = true);
}

static void note_references(struct code *code, __u32 index, const struct insn *insn)
{
	__u32 holder;

	if (insn->constant)
		note_guess(code, index, insn->constant);
	switch (insn->use) {
	case USE_BRANCH:
		note_branch(code, index, insn);
		break;
	case USE_ADDRESS:
		vector_push(&code->addresses, insn->target, index, .is_guess = index == NO_RANGE);
		break;
	case USE_ABSOLUTE:
		note_guess(code, index, insn->target);
		break;
	case USE_MEMORY:
		if (index == NO_RANGE || !code_holds(code, insn->target))
			break;
		code_mark(code, insn->target, MARK_PINNED);
		holder = code_range_at(code, insn->target);
		if (holder != NO_RANGE)
			code->ranges[holder].flaw = SKIP_DATA;
		break;
	default:
		break;
	}
}

/* Compilers restore the stack pointer from a copy only where the frame has another anchor. */
static bool leaves_stack(struct code *code, __u32 index, __u64 address)
{
	struct symbols_cfa cfa;

	if (symbols_cfa(code->module, address, &cfa))
		return cfa.reg != ARCH_FP;
	return !code->info->functions[index].has_unwind;
}

static void note_kind(struct code *code, __u32 index, __u64 address, const struct insn *insn)
{
	struct range *range = &code->ranges[index];

	if (insn->kind == INSN_RETURN || insn->kind == INSN_JUMP_INDIRECT)
		range->has_return = true;
	if (insn->kind == INSN_JUMP_INDIRECT && insn->use != USE_MEMORY)
		range->has_indirect = true;
	if (insn->kind == INSN_SETS_STACK && leaves_stack(code, index, address))
		range->sets_stack = true;
	range->has_call |= insn_is_call(insn->kind);
}

/* @index is NO_RANGE between functions. Those bytes may be code, so their branches count too. */
static void decode(struct code *code, __u32 index, __u64 address, __u64 end)
{
	const __u8 *bytes = image_bytes(&code->image, address, end - address);
	struct insn insn;

	for (; bytes && address < end; address += insn.size, bytes += insn.size) {
		struct cell *cell = code_cell(code, address);

		if (!arch_decode(code, bytes, end - address, address, &insn)) {
			if (index != NO_RANGE) {
				code->ranges[index].flaw = SKIP_UNDECODED;
				code->ranges[index].is_garbled = true;
			}
			index = NO_RANGE;
			insn.size = ARCH_UNIT;
			continue;
		}
		cell->size = insn.size;
		cell->kind = insn.kind;
		if (insn.use != USE_NONE || insn.constant)
			note_references(code, index, &insn);
		if (insn.kind == INSN_PLAIN || index == NO_RANGE)
			continue;
		if (insn_is_call(insn.kind) && address + insn.size < end)
			code_mark(code, address + insn.size, MARK_PINNED);
		note_kind(code, index, address, &insn);
	}
}

bool code_has_frame(struct code *code, __u32 index, __u64 address)
{
	struct symbols_cfa cfa;

	if (!symbols_cfa(code->module, address, &cfa))
		return code->info->functions[index].has_unwind;
	return cfa.reg != ARCH_SP || cfa.offset != ARCH_CALL_PUSHES;
}

/* Written by hand, the unwind rules may be right only after a landing pad, or a nop in its place. */
static __u64 skip_preamble(const struct code *code, const struct range *range)
{
	const struct cell *cell = code_cell(code, range->start);

	if ((cell->kind == INSN_LANDING || cell->kind == INSN_NOP) &&
	    range->start + cell->size < range->end)
		return range->start + cell->size;
	return range->start;
}

static void decode_range(struct code *code, __u32 index)
{
	const struct symbols_function *function = &code->info->functions[index];
	struct range *range = &code->ranges[index];

	if (range->is_decoded)
		return;
	if (!code_holds(code, range->start) || range->end > code->end ||
	    range->end <= range->start || range->start % ARCH_UNIT ||
	    !image_bytes(&code->image, range->start, function->size)) {
		range->flaw = SKIP_UNDECODED;
		return;
	}
	range->is_decoded = true;

	decode(code, index, range->start, range->end);
	range->is_framed = code_has_frame(code, index, skip_preamble(code, range));
	/* Around a call, gcc may restore a stack pointer that has not changed. */
	range->switches = (range->sets_stack && !range->has_call) ||
			  (function->name && image_name_switches(function->name));
}

static void decode_gaps(struct code *code, const struct extent *text)
{
	__u32 index =
		ordered_rank(code->ranges, code->nr_ranges, sizeof(*code->ranges), text->start);
	__u64 address = index ? MAX(text->start, code->ranges[index - 1].end) : text->start;

	for (; index <= code->nr_ranges && address < text->end; index++) {
		__u64 end = MIN(code->ranges[index].start, text->end);

		if (address < end)
			decode(code, NO_RANGE, roundup(address, ARCH_UNIT), end);
		address = MAX(address, code->ranges[index].end);
	}
}

static int finish(struct code *code)
{
	image_read_imports(&code->image);
	code_pin_tables(code);
	code_find_owners(code);
	code_find_exits(code);
	if (code->jumps.has_failed || code->cases.has_failed || code->addresses.has_failed ||
	    code->exits.has_failed || code->image.imports.has_failed)
		return xpmu_no_memory();
	return 0;
}

int code_survey(struct code *code)
{
	const char *flaw = code->image.has_text_relocations ? SKIP_RELOCATED : NULL;

	if (symbols_landing_pads(code->module, &code->pads, &code->nr_pads)) {
		code->nr_pads = 0;
		flaw = SKIP_PADS;
	}
	for (size_t i = 0; i < code->nr_pads; i++)
		code_mark(code, code->pads[i], MARK_PINNED);
	for (__u32 i = 0; i < code->nr_ranges; i++) {
		decode_range(code, i);
		if (flaw)
			code->ranges[i].flaw = flaw;
	}
	for (size_t i = 0; i < code->image.texts.count; i++)
		decode_gaps(code, &code->image.texts.at[i]);
	code_pin_pointers(code);
	code->is_whole = true;
	return finish(code);
}

int code_survey_one(struct code *code, __u32 function)
{
	size_t nr_jumps;

	decode_range(code, function);
	code_mark(code, code->ranges[function].start, MARK_CALLED);
	nr_jumps = code->jumps.count;
	for (size_t i = 0; i < nr_jumps; i++) {
		__u32 target = code_range_at(code, code->jumps.at[i].to);

		if (target != NO_RANGE)
			decode_range(code, target);
	}
	return finish(code);
}
