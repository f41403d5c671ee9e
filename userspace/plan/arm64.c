// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads and writes arm64 instructions. The few classes that matter are told by their masks. Every
 * instruction that is moved stays one instruction, and needs no register but its own.
 */
#include "userspace/plan/code.h"

#ifdef PLAN_ARM64
#define MAX_LOOK 16
#define LITERAL_SIZE 16
#define PROBE_FRAME 32
#define REG_LR 30
#define NOP 0xd503201f
#define OP_B 0x14000000
#define OP_BL 0x94000000
#define OP_LDR_LITERAL 0x58000000
#define OP_ADD_IMMEDIATE 0x91000000

const size_t arch_decoder_size;

void arch_decoder_init(struct decoder *decoder __attribute__((unused)))
{
}

static __u32 bits(__u32 word, int low, int count)
{
	return word >> low & ((1U << count) - 1);
}

static __s64 signed_bits(__u32 word, int low, int count)
{
	return (__s32)(word << (32 - low - count)) >> (32 - count);
}

static bool is_adr(__u32 word)
{
	return (word & 0x9f000000) == 0x10000000;
}

static bool is_adrp(__u32 word)
{
	return (word & 0x9f000000) == 0x90000000;
}

static bool is_test_branch(__u32 word)
{
	return (word & 0x7e000000) == 0x36000000;
}

static __s64 adr_offset(__u32 word)
{
	return signed_bits(word, 5, 19) * 4 + bits(word, 29, 2);
}

static __u64 adrp_page(__u32 word, __u64 address)
{
	return (address & ~0xfffULL) + adr_offset(word) * 4096;
}

/* 0, which is no instruction, outside the file. */
static __u32 word_at(const struct code *code, __u64 address)
{
	const __u8 *bytes = image_bytes(&code->image, address, sizeof(__u32));
	__u32 word = 0;

	if (bytes)
		memcpy(&word, bytes, sizeof(word));
	return word;
}

static enum insn_kind kind_of_register_branch(__u32 word)
{
	switch (bits(word, 21, 3)) {
	case 0:
		return INSN_JUMP_INDIRECT;
	case 1:
		/* The call to the stub overwrites x30. */
		if ((word & 0xfffffc1f) == 0xd63f0000 && bits(word, 5, 5) != REG_LR)
			return INSN_CALL_INDIRECT;
		return INSN_CALL_FIXED;
	case 2:
		return INSN_RETURN;
	default:
		return INSN_FIXED;
	}
}

static enum insn_kind kind_of_other(__u32 word)
{
	if (word == NOP)
		return INSN_NOP;
	/* bti, paciasp, pacibsp */
	if ((word & 0xffffff3f) == 0xd503241f || (word & 0xffffffbf) == 0xd503233f)
		return INSN_LANDING;
	/* svc, brk and the like; udf; exclusive loads and stores */
	if ((word & 0xff000000) == 0xd4000000 || !(word >> 16) || (word & 0x3f800000) == 0x08000000)
		return INSN_FIXED;
	/* The three steps of a memory copy or set must be adjacent. */
	if ((word & 0x3b200c00) == 0x19000400)
		return INSN_FIXED;
	/* mov sp, xN */
	if ((word & 0xfffffc1f) == (OP_ADD_IMMEDIATE | ARCH_SP) && bits(word, 5, 5) != ARCH_FP)
		return INSN_SETS_STACK;
	return INSN_PLAIN;
}

/* Whether the address that an adr makes is soon used by a load, and so is no label. */
static bool is_loaded_from(const __u8 *adr, size_t size)
{
	__u32 reg = adr[0] & 0x1f, word;

	for (size_t i = 1; i <= MAX_LOOK && (i + 1) * sizeof(word) <= size; i++) {
		memcpy(&word, adr + i * sizeof(word), sizeof(word));
		if ((word & 0x0a000000) == 0x08000000 && bits(word, 5, 5) == reg)
			return true;
		/* A branch, or the register's next use. */
		if ((word & 0x1c000000) == 0x14000000 || bits(word, 0, 5) == reg)
			break;
	}
	return false;
}

bool arch_decode(const struct code *code, const __u8 *bytes, size_t size, __u64 address,
		 struct insn *insn)
{
	const struct extent *segment;
	__u32 word;

	*insn = (struct insn){ .size = sizeof(word) };
	if (size < sizeof(word))
		return false;
	memcpy(&word, bytes, sizeof(word));

	if ((word & 0x7c000000) == OP_B) {
		insn->kind = word >> 31 ? INSN_CALL : INSN_JUMP;
		insn->use = USE_BRANCH;
		insn->target = address + signed_bits(word, 0, 26) * 4;
	} else if ((word & 0xff000000) == 0x54000000 || (word & 0x7c000000) == 0x34000000) {
		/* b.cond; cbz, cbnz, tbz, tbnz. The conditions "al" and "nv" have no opposite. */
		insn->kind = (word & 0xff00000e) == 0x5400000e ? INSN_FIXED : INSN_BRANCH;
		insn->use = USE_BRANCH;
		insn->target = address + signed_bits(word, 5, is_test_branch(word) ? 14 : 19) * 4;
	} else if ((word & 0xfe000000) == 0xd6000000) {
		insn->kind = kind_of_register_branch(word);
	} else if (is_adr(word)) {
		insn->use = is_loaded_from(bytes, size) ? USE_MEMORY : USE_ADDRESS;
		insn->target = address + adr_offset(word);
	} else if ((word & 0x3b000000) == 0x18000000) {
		/* A literal moves with its load, so it must be constant. */
		insn->use = USE_MEMORY;
		insn->target = address + signed_bits(word, 5, 19) * 4;
		segment = image_segment(&code->image, insn->target, LITERAL_SIZE);
		insn->kind = segment && !segment->is_writable ? INSN_PLAIN : INSN_FIXED;
	} else {
		insn->kind = kind_of_other(word);
	}
	return true;
}

static bool raises_stack(__u32 word)
{
	/* add sp, sp, #N; ldp ..., [sp], #N; ldr ..., [sp], #N */
	return (word & 0xff8003ff) == 0x910003ff || (word & 0x3be003e0) == 0x28c003e0 ||
	       (word & 0xfbf00fe0) == 0xf84007e0;
}

enum jump_source arch_jump_source(const struct code *code, __u64 start, __u64 address)
{
	__u32 reg = bits(word_at(code, address), 5, 5);
	bool is_loaded = false;

	for (int i = 0; i < MAX_LOOK && address > start; i++) {
		enum insn_kind kind;
		__u32 word;

		address -= sizeof(word);
		word = word_at(code, address);
		kind = code_cell(code, address)->kind;
		if (!insn_falls_through(kind) || insn_is_call(kind))
			break;
		/* Clang before 15 does not describe epilogues in the unwind tables. */
		if (raises_stack(word))
			return JUMP_AFTER_EPILOGUE;
		if (is_loaded || kind != INSN_PLAIN || bits(word, 0, 5) != reg)
			continue;
		/* add xN, xM, register */
		if ((word & 0xff000000) == 0x8b000000)
			return JUMP_SWITCH;
		/* sub xN, xM, register */
		if ((word & 0xff000000) == 0xcb000000)
			return JUMP_COMPUTED;
		is_loaded = true;
	}
	return JUMP_POINTER;
}

__u64 arch_plt_slot(const struct code *code, __u64 address)
{
	__u32 page, load;

	if (kind_of_other(word_at(code, address)) == INSN_LANDING)
		address += sizeof(page);
	page = word_at(code, address);
	load = word_at(code, address + sizeof(page));
	/* adrp x16, PAGE; ldr x17, [x16, #OFFSET] */
	if (!is_adrp(page) || bits(page, 0, 5) != 16 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	return adrp_page(page, address) + bits(load, 10, 12) * sizeof(__u64);
}

/* For errata 835769 and 843419 of the Cortex-A53. */
bool arch_is_detour(const struct code *code, __u64 address, __u64 target)
{
	__u32 back = word_at(code, target + sizeof(back));

	return (back & 0xfc000000) == OP_B && target + signed_bits(back, 0, 26) * 4 == address;
}

static void put(struct writer *writer, __u32 word)
{
	writer_put(writer, &word, sizeof(word));
}

static __u32 fit(struct writer *writer, __s64 value, int count)
{
	writer->is_too_far |= value != signed_bits(value, 0, count);
	return bits(value, 0, count);
}

static void put_branch(struct writer *writer, __u32 opcode, __u64 target)
{
	put(writer, opcode | fit(writer, (__s64)(target - writer->address) / 4, 26));
}

void arch_put_probe(struct writer *writer, __u64 routine, __u32 function, struct symbols_cfa cfa)
{
	__u32 offset = cfa.offset + (cfa.reg == ARCH_SP ? PROBE_FRAME : 0);

	put(writer, 0xd10003ff | (AGENT_STACK_SIZE + PROBE_FRAME) << 10); /* sub sp, sp, #N */
	writer->pushed = AGENT_STACK_SIZE + PROBE_FRAME;
	put(writer, 0xf94003ff); /* ldr xzr, [sp] */
	put(writer, 0x910003ff | (AGENT_STACK_SIZE + PROBE_FRAME) << 10); /* add sp, sp, #N */
	writer->pushed = 0;
	put(writer, 0xa9be07e0); /* stp x0, x1, [sp, #-32]! */
	writer->pushed = WRITER_IN_PROBE;
	put(writer, 0xf9000bfe); /* str x30, [sp, #16] */
	put(writer, OP_ADD_IMMEDIATE | bits(offset, 0, 12) << 10 | cfa.reg << 5);
	put(writer, OP_ADD_IMMEDIATE | 1 << 22 | bits(offset, 12, 12) << 10); /* ..., lsl #12 */
	put(writer, 0x52800001 | bits(function, 0, 16) << 5); /* movz w1, #N */
	put(writer, 0x72a00001 | bits(function, 16, 16) << 5); /* movk w1, #N, lsl #16 */
	put_branch(writer, OP_BL, routine);
	put(writer, 0xf9400bfe); /* ldr x30, [sp, #16] */
	put(writer, 0xa8c207e0); /* ldp x0, x1, [sp], #32 */
	writer->pushed = 0;
}

void arch_put_jump(struct writer *writer, __u64 target)
{
	put_branch(writer, OP_B, target);
}

void arch_put_filler(struct writer *writer, unsigned int count)
{
	while (count--)
		put(writer, NOP);
}

/* A load of the literal that follows it and the jump back, which is its window's only way on. */
static void put_literal(struct writer *writer, __u32 load, __u64 back, const void *value,
			size_t size)
{
	put(writer, load | 2 << 5);
	arch_put_jump(writer, back);
	writer_put(writer, value, size);
}

void arch_put_moved(struct writer *writer, const struct code *code, __u64 address)
{
	__u64 back = code_next(code, address) + writer->bias, value;
	__u32 word = word_at(code, address), pages;
	struct insn insn;

	code_read(code, address, &insn);
	if (is_adrp(word)) {
		value = adrp_page(word, address) + writer->bias;
		pages = fit(writer, (__s64)(value - (writer->address & ~0xfffULL)) / 4096, 21);
		put(writer,
		    (word & 0x9f00001f) | bits(pages, 0, 2) << 29 | bits(pages, 2, 19) << 5);
	} else if (is_adr(word)) {
		value = insn.target + writer->bias;
		put_literal(writer, OP_LDR_LITERAL | bits(word, 0, 5), back, &value, sizeof(value));
	} else if (insn.use == USE_MEMORY) {
		put_literal(writer, word & 0xff00001f, back,
			    image_bytes(&code->image, insn.target, LITERAL_SIZE), LITERAL_SIZE);
	} else {
		put(writer, word);
	}
}

void arch_put_condition(struct writer *writer, const struct code *code, __u64 address, size_t size)
{
	__u32 word = word_at(code, address);

	word ^= (word & 0xff000000) == 0x54000000 ? 1 : 1 << 24;
	word &= is_test_branch(word) ? 0xfff8001f : 0xff00001f;
	put(writer, word | (size / sizeof(word) + 1) << 5);
}

void arch_put_call(struct writer *writer, __u64 stub, size_t size __attribute__((unused)))
{
	put_branch(writer, OP_BL, stub);
}

/* The return address is in x30, where the real call would put it too. */
void arch_put_call_undo(struct writer *writer __attribute__((unused)))
{
}

void arch_put_call_redo(struct writer *writer, const struct code *code, __u64 address)
{
	struct insn insn;

	code_read(code, address, &insn);
	if (insn.kind == INSN_CALL)
		arch_put_jump(writer, insn.target + writer->bias);
	else
		put(writer, word_at(code, address) & ~(1 << 21)); /* blr becomes br */
}

size_t arch_aim_size(const struct cell *cell)
{
	return cell->kind == INSN_JUMP ? cell->size : 0;
}

void arch_put_aim(struct writer *writer, __u64 target)
{
	arch_put_jump(writer, target);
}

void arch_put_short(struct writer *writer, __u64 target, bool is_whole __attribute__((unused)))
{
	arch_put_jump(writer, target);
}
#endif
