// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * arm64 instructions. Capstone gives their text. It knows neither the sizes of accesses nor, before
 * version 5, atomics and SVE, so the rest follows the encoding tables of the Arm ARM, part C4.
 */
#include "cpu.h"

#ifdef __aarch64__
#include <asm/ptrace.h>
#include <capstone/capstone.h>
#include <elf.h>
#include <stdio.h>

/* Loads and stores ignore an address's top byte. */
#define ADDRESS_MASK (~0ULL >> 8)
#define MAX_SVE_BYTES 256

#define FIELD(word, high, low) ((word) >> (low) & ((2U << ((high) - (low))) - 1))
#define SIGNED_FIELD(word, high, low) \
	((__s64)((__s32)((word) << (31 - (high))) >> (31 - (high) + (low))))
#define BIT_OF(word, bit) FIELD(word, bit, bit)

/* An access of @size bytes, so far beyond the base register. */
struct transfer {
	__u64 flags;
	__u64 size;
	__u64 offset;
};

static bool is_transfer(__u32 word)
{
	return (word & 0x0a000000) == 0x08000000;
}

/* Also the ordered loads and stores, and the compare-and-swaps. */
static bool is_exclusive_group(__u32 word)
{
	return (word & 0x3f000000) == 0x08000000;
}

static bool is_compare_and_swap(__u32 word)
{
	return is_exclusive_group(word) && BIT_OF(word, 21) &&
	       (BIT_OF(word, 23) || !BIT_OF(word, 31));
}

static bool is_exclusive(__u32 word)
{
	return is_exclusive_group(word) && !BIT_OF(word, 23) && !is_compare_and_swap(word);
}

/* LDAPR lies among them, but only loads. */
static bool is_atomic_operation(__u32 word)
{
	return (word & 0x3f200c00) == 0x38200000 && FIELD(word, 15, 12) <= 8;
}

static bool is_sve_transfer(__u32 word)
{
	return (word & 0x9e000000) == 0x84000000;
}

static bool is_zero_block(__u32 word)
{
	return (word & 0xffffffe0) == 0xd50b7420;
}

static __u64 value_of(const struct user_regs_struct *regs, unsigned int number)
{
	return number == 31 ? 0 : regs->regs[number];
}

static __u64 base_of(const struct user_regs_struct *regs, __u32 word)
{
	return FIELD(word, 9, 5) == 31 ? regs->sp : regs->regs[FIELD(word, 9, 5)];
}

static __u64 direction(bool loads)
{
	return loads ? ITRACE_READ : ITRACE_WRITE;
}

static struct transfer exclusive_transfer(__u32 word)
{
	bool is_pair = BIT_OF(word, 21) && !BIT_OF(word, 23);

	return (struct transfer){
		.flags = is_compare_and_swap(word) ? ITRACE_READ | ITRACE_WRITE :
						     direction(BIT_OF(word, 22)),
		.size = is_pair ? 8U << BIT_OF(word, 30) : 1U << FIELD(word, 31, 30),
	};
}

/* LD1 to LD4 and their stores, of whole registers or of one lane. */
static struct transfer structure_transfer(__u32 word)
{
	static const __u8 registers[16] = { 4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2 };
	struct transfer transfer = { .flags = direction(BIT_OF(word, 22)) };
	unsigned int scale = FIELD(word, 15, 14);

	if (!BIT_OF(word, 24)) {
		transfer.size = registers[FIELD(word, 15, 12)] * (8U << BIT_OF(word, 30));
		return transfer;
	}
	if (scale == 3)
		scale = FIELD(word, 11, 10);
	else if (scale == 2)
		scale += BIT_OF(word, 10);
	transfer.size = ((BIT_OF(word, 13) << 1 | BIT_OF(word, 21)) + 1) << scale;
	return transfer;
}

static struct transfer pair_transfer(__u32 word)
{
	__u64 size = 4U << (BIT_OF(word, 26) ? FIELD(word, 31, 30) : BIT_OF(word, 31));
	bool is_post_indexed = FIELD(word, 24, 23) == 1;

	/* STGP also stores a tag, and counts in those. */
	if (!BIT_OF(word, 26) && FIELD(word, 31, 30) == 1 && !BIT_OF(word, 22))
		return (struct transfer){ ITRACE_WRITE, 16,
					  is_post_indexed ? 0 : SIGNED_FIELD(word, 21, 15) * 16 };
	return (struct transfer){ direction(BIT_OF(word, 22)), 2 * size,
				  is_post_indexed ? 0 : SIGNED_FIELD(word, 21, 15) * size };
}

static __u64 extended_index(const struct user_regs_struct *regs, __u32 word)
{
	__u64 index = value_of(regs, FIELD(word, 20, 16));

	if (BIT_OF(word, 13))
		return index;
	return BIT_OF(word, 15) ? (__u64)(__s32)index : (__u32)index;
}

static struct transfer register_transfer(const struct user_regs_struct *regs, __u32 word)
{
	unsigned int opc = FIELD(word, 23, 22), mode = FIELD(word, 11, 10),
		     is_vector = BIT_OF(word, 26);
	unsigned int scale = is_vector && opc & 2 ? 4 : FIELD(word, 31, 30);
	struct transfer transfer = { direction(is_vector ? opc & 1 : opc), 1U << scale, 0 };

	if (is_atomic_operation(word))
		return (struct transfer){ ITRACE_READ | ITRACE_WRITE, transfer.size, 0 };
	if (BIT_OF(word, 24))
		transfer.offset = (__u64)FIELD(word, 21, 10) << scale;
	else if (!BIT_OF(word, 21))
		transfer.offset = mode == 1 ? 0 : SIGNED_FIELD(word, 20, 12);
	else if (mode == 2)
		transfer.offset = extended_index(regs, word) << (BIT_OF(word, 12) ? scale : 0);
	else if (!mode && FIELD(word, 15, 12) == 12)
		return (struct transfer){ ITRACE_READ, transfer.size, 0 };
	else
		return (struct transfer){};

	if (!is_vector && scale == 3 && opc == 2)
		return (struct transfer){ ITRACE_PREFETCH, 1, transfer.offset };
	return transfer;
}

/* Its size is 0 if it is not understood. */
static struct transfer transfer_of(const struct user_regs_struct *regs, __u32 word)
{
	unsigned int top = FIELD(word, 31, 30);

	if (is_exclusive_group(word))
		return exclusive_transfer(word);
	if ((word & 0xbe000000) == 0x0c000000)
		return structure_transfer(word);
	if ((word & 0x3a000000) == 0x28000000)
		return pair_transfer(word);
	if ((word & 0x3a000000) == 0x38000000)
		return register_transfer(regs, word);
	/* LDAPUR and STLUR. */
	if ((word & 0x3f200c00) == 0x19000000)
		return (struct transfer){ direction(FIELD(word, 23, 22)), 1U << top,
					  SIGNED_FIELD(word, 20, 12) };
	if ((word & 0x3b000000) != 0x18000000)
		return (struct transfer){};

	/* A literal has no base. */
	return (struct transfer){
		.flags = top == 3 ? ITRACE_PREFETCH : ITRACE_READ,
		.size = top == 3 ? 1 : 4U << (BIT_OF(word, 26) ? top : top & 1),
		.offset = regs->pc + SIGNED_FIELD(word, 23, 5) * 4 - base_of(regs, word),
	};
}

/* SVE's LD1 and ST1 of consecutive elements, which is what memcpy() and vectorised loops use. */
static bool add_sve(const struct cpu_state *state, __u32 word, struct cpu_accesses *accesses)
{
	bool stores = FIELD(word, 31, 29) == 7, loads = FIELD(word, 31, 29) == 5;
	bool by_register = FIELD(word, 15, 13) == 2;
	bool by_number = FIELD(word, 15, 13) == (stores ? 7 : 5) && !BIT_OF(word, 20);
	unsigned int in_memory = FIELD(word, 24, 23), in_register = FIELD(word, 22, 21);
	struct {
		struct user_sve_header header;
		__u8 registers[35 * MAX_SVE_BYTES];
	} sve;
	const __u8 *predicate;
	__u64 count, first;

	if ((!loads && !stores) || (!by_register && !by_number) ||
	    (stores && in_memory > in_register) ||
	    !state->read_regset(NT_ARM_SVE, &sve, sizeof(sve), state->data) ||
	    sve.header.vl > MAX_SVE_BYTES)
		return false;
	/* The loads that extend a sign have both sizes inverted. */
	if (in_memory > in_register) {
		in_memory = 3 - in_memory;
		in_register = 3 - in_register;
	}

	predicate = sve.registers + 32 * sve.header.vl + FIELD(word, 12, 10) * sve.header.vl / 8;
	count = sve.header.vl >> in_register;
	first = by_register ? value_of(&state->regs, FIELD(word, 20, 16)) :
			      SIGNED_FIELD(word, 19, 16) * count;
	/* A thread that the kernel holds no SVE state for has no bit in any predicate. */
	for (__u64 i = 0; sve.header.flags & SVE_PT_REGS_SVE && i < count; i++) {
		__u64 bit = i << in_register;
		__u64 address = base_of(&state->regs, word) + ((first + i) << in_memory);

		if (predicate[bit / 8] >> bit % 8 & 1)
			cpu_add_access(accesses, direction(loads), address & ADDRESS_MASK,
				       1U << in_memory);
	}
	return true;
}

static __u32 word_of(const struct cpu_instruction *instruction)
{
	__u32 word;

	memcpy(&word, instruction->bytes, sizeof(word));
	return word;
}

void cpu_list_accesses(const struct cpu_instruction *instruction, const struct cpu_state *before,
		       const struct user_regs_struct *after, struct cpu_accesses *accesses)
{
	const struct user_regs_struct *regs = &before->regs;
	__u32 word = word_of(instruction);
	struct transfer transfer = {};

	(void)after;
	accesses->count = 0;
	if (is_zero_block(word)) {
		__u64 size;

		asm("mrs %0, dczid_el0" : "=r"(size));
		size = 4ULL << (size & 15);
		cpu_add_access(accesses, ITRACE_WRITE,
			       value_of(regs, FIELD(word, 4, 0)) & ADDRESS_MASK & -size, size);
		return;
	}
	if (is_transfer(word))
		transfer = transfer_of(regs, word);
	else if (!is_sve_transfer(word) || add_sve(before, word, accesses))
		return;

	if (transfer.size)
		cpu_add_access(accesses, transfer.flags,
			       (base_of(regs, word) + transfer.offset) & ADDRESS_MASK,
			       transfer.size);
	else
		cpu_add_access(accesses, ITRACE_UNKNOWN, 0, 0);
}

static bool classify_jump(__u32 word, __u64 address, struct cpu_instruction *instruction)
{
	instruction->class = ITRACE_BRANCH;
	if ((word & 0x7c000000) == 0x14000000) {
		instruction->target = address + SIGNED_FIELD(word, 25, 0) * 4;
		instruction->class = BIT_OF(word, 31) ? ITRACE_CALL : ITRACE_BRANCH;
	} else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) {
		instruction->target = address + SIGNED_FIELD(word, 23, 5) * 4;
	} else if ((word & 0x7e000000) == 0x36000000) {
		instruction->target = address + SIGNED_FIELD(word, 18, 5) * 4;
	} else if ((word & 0xfe000000) == 0xd6000000) {
		instruction->traits |= CPU_INDIRECT;
		if (FIELD(word, 22, 21))
			instruction->class = FIELD(word, 22, 21) == 1 ? ITRACE_CALL : ITRACE_RETURN;
	} else {
		return false;
	}
	instruction->traits |= CPU_JUMPS;
	return true;
}

static enum itrace_class classify(__u32 word, const char *mnemonic)
{
	const struct user_regs_struct no_regs = {};

	if (is_exclusive(word) || is_compare_and_swap(word) || is_atomic_operation(word))
		return ITRACE_ATOMIC;
	if (is_transfer(word)) {
		__u64 flags = transfer_of(&no_regs, word).flags;

		if (flags == ITRACE_PREFETCH)
			return ITRACE_NOP;
		return flags == ITRACE_READ ? ITRACE_LOAD : flags ? ITRACE_STORE : ITRACE_OTHER;
	}
	if (is_sve_transfer(word))
		return FIELD(word, 30, 29) == 3 ? ITRACE_STORE : ITRACE_LOAD;
	if (is_zero_block(word))
		return ITRACE_STORE;
	if ((word & 0xfffff01f) == 0xd503201f)
		return ITRACE_NOP;
	if ((word & 0xfe000000) == 0xd4000000)
		return ITRACE_SYSTEM;
	if (!strncmp(mnemonic, "mov", 3) || !strcmp(mnemonic, "fmov") || !strcmp(mnemonic, "csel"))
		return ITRACE_MOVE;
	if ((word & 0x0e000000) == 0x0e000000 || (word & 0x1e000000) == 0x04000000)
		return ITRACE_VECTOR;
	if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000)
		return ITRACE_INTEGER;
	return ITRACE_OTHER;
}

static const char *family_of(__u32 word)
{
	static const char *const operations[] = { "ldadd",  "ldclr",  "ldeor",	"ldset", "ldsmax",
						  "ldsmin", "ldumax", "ldumin", "swp" };

	if (is_atomic_operation(word))
		return operations[FIELD(word, 15, 12)];
	if (is_compare_and_swap(word))
		return "cas";
	return (word & 0x1e000000) == 0x04000000 ? "(sve)" : "(unknown)";
}

static void disassemble(__u32 word, __u64 address, struct cpu_instruction *instruction)
{
	char *mnemonic = instruction->mnemonic, *text = instruction->text;
	cs_insn *found = NULL;
	csh handle = 0;

	if (cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle) == CS_ERR_OK &&
	    cs_disasm(handle, instruction->bytes, 4, address, 1, &found)) {
		snprintf(mnemonic, sizeof(instruction->mnemonic), "%.20s", found->mnemonic);
		snprintf(text, sizeof(instruction->text), "%.20s%s%.100s", found->mnemonic,
			 *found->op_str ? " " : "", found->op_str);
		cs_free(found, 1);
	} else {
		snprintf(mnemonic, sizeof(instruction->mnemonic), "%s", family_of(word));
		snprintf(text, sizeof(instruction->text), "%s %#010x", family_of(word), word);
	}
	cs_close(&handle);
}

void cpu_decode(const __u8 *bytes, size_t size, __u64 address, struct cpu_instruction *instruction)
{
	__u32 word;

	*instruction = (struct cpu_instruction){ .length = size < 4 ? 0 : 4 };
	memcpy(instruction->bytes, bytes, instruction->length);
	word = word_of(instruction);
	disassemble(word, address, instruction);
	if (classify_jump(word, address, instruction))
		return;

	instruction->class = classify(word, instruction->mnemonic);
	if (is_exclusive(word))
		instruction->traits = BIT_OF(word, 22) ? CPU_OPENS_PAIR : CPU_CLOSES_PAIR;
	else if ((word & 0xffe0001f) == 0xd4000001)
		instruction->traits = CPU_SYSCALL;
	/* BTI, PACIASP and PACIBSP. */
	else if ((word & 0xffffff3f) == 0xd503241f || (word & 0xffffffbf) == 0xd503233f)
		instruction->traits = CPU_LANDS;
}

static bool holds(unsigned int condition, __u64 pstate)
{
	bool n = pstate & PSR_N_BIT, z = pstate & PSR_Z_BIT;
	bool c = pstate & PSR_C_BIT, v = pstate & PSR_V_BIT;
	const bool tests[] = { z, c, n, v, c && !z, n == v, n == v && !z };

	return condition >= 14 || tests[condition / 2] != (condition & 1);
}

bool cpu_takes_jump(const struct cpu_instruction *instruction, const struct user_regs_struct *regs)
{
	__u32 word = word_of(instruction);
	__u64 value = value_of(regs, FIELD(word, 4, 0));

	if ((word & 0xff000000) == 0x54000000)
		return holds(FIELD(word, 3, 0), regs->pstate);
	if ((word & 0x7e000000) == 0x34000000)
		return ((BIT_OF(word, 31) ? value : (__u32)value) != 0) == BIT_OF(word, 24);
	if ((word & 0x7e000000) == 0x36000000)
		return (value >> (BIT_OF(word, 31) << 5 | FIELD(word, 23, 19)) & 1) ==
		       BIT_OF(word, 24);
	return true;
}
#endif
