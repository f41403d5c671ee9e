// SPDX-License-Identifier: GPL-2.0-or-later
/* x86-64 instructions, through Zydis. */
#include "cpu.h"

#ifdef __x86_64__
#include <Zydis/Zydis.h>
#include <cpuid.h>
#include <elf.h>
#include <stdio.h>

#define DIRECTION_FLAG (1U << 10)

/* The XSAVE area, in its standard form. CPUID says where each of its later components lies. */
#define XSAVE_SIZE 16384
#define XSAVE_XMM_OFFSET 160
#define XSAVE_LEAF 0xd
enum {
	XSAVE_YMM_HIGH = 2,
	XSAVE_MASKS = 5,
	XSAVE_ZMM_HIGH = 6,
	XSAVE_ZMM_16 = 7
};

struct decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* One memory operand, and what is being done to it. */
struct reference {
	const struct decoded *decoded;
	const ZydisDecodedOperand *operand;
	const struct cpu_state *state;
	__u64 flags;
};

static bool decode(const __u8 *bytes, size_t size, struct decoded *decoded)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded->instruction,
						   decoded->operands));
}

static bool is_vector(const ZydisDecodedOperand *operand)
{
	ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);

	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       (class == ZYDIS_REGCLASS_XMM || class == ZYDIS_REGCLASS_YMM ||
		class == ZYDIS_REGCLASS_ZMM || class == ZYDIS_REGCLASS_MASK ||
		class == ZYDIS_REGCLASS_MMX || class == ZYDIS_REGCLASS_X87);
}

/* ITRACE_* bits, or 0 if the operand touches no memory. */
static unsigned int flags_of(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
	ZydisInstructionCategory category = decoded->instruction.meta.category;

	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || category == ZYDIS_CATEGORY_NOP ||
	    category == ZYDIS_CATEGORY_WIDENOP ||
	    (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM &&
	     operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB))
		return 0;
	if (category == ZYDIS_CATEGORY_PREFETCH || category == ZYDIS_CATEGORY_PREFETCHWT1)
		return ITRACE_PREFETCH;
	return (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? ITRACE_READ : 0) |
	       (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? ITRACE_WRITE : 0);
}

static enum itrace_class classify(const struct decoded *decoded)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	unsigned int flags = 0;
	bool has_vector = false;

	for (size_t i = 0; i < instruction->operand_count; i++) {
		flags |= flags_of(decoded, &decoded->operands[i]);
		has_vector |= is_vector(&decoded->operands[i]);
	}
	if (instruction->attributes & ZYDIS_ATTRIB_HAS_LOCK ||
	    (instruction->mnemonic == ZYDIS_MNEMONIC_XCHG && flags))
		return ITRACE_ATOMIC;

	switch (instruction->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
	case ZYDIS_CATEGORY_UNCOND_BR:
		return ITRACE_BRANCH;
	case ZYDIS_CATEGORY_CALL:
		return ITRACE_CALL;
	case ZYDIS_CATEGORY_RET:
		return ITRACE_RETURN;
	case ZYDIS_CATEGORY_STRINGOP:
		return ITRACE_STRING;
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_INTERRUPT:
	case ZYDIS_CATEGORY_SYSTEM:
		return ITRACE_SYSTEM;
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
	case ZYDIS_CATEGORY_CET:
	case ZYDIS_CATEGORY_PREFETCH:
		return ITRACE_NOP;
	case ZYDIS_CATEGORY_DATAXFER:
	case ZYDIS_CATEGORY_PUSH:
	case ZYDIS_CATEGORY_POP:
		if (flags)
			return flags & ITRACE_WRITE ? ITRACE_STORE : ITRACE_LOAD;
		return ITRACE_MOVE;
	case ZYDIS_CATEGORY_CMOV:
		return ITRACE_MOVE;
	case ZYDIS_CATEGORY_X87_ALU:
	case ZYDIS_CATEGORY_AVX:
		return ITRACE_VECTOR;
	default:
		if (has_vector)
			return ITRACE_VECTOR;
		return instruction->operand_count ? ITRACE_INTEGER : ITRACE_OTHER;
	}
}

static unsigned int traits_of(const struct decoded *decoded, enum itrace_class class)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	bool is_direct = decoded->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

	if (class == ITRACE_BRANCH || class == ITRACE_CALL || class == ITRACE_RETURN)
		return CPU_JUMPS | (is_direct && class != ITRACE_RETURN ? 0 : CPU_INDIRECT);
	if (class == ITRACE_STRING &&
	    instruction->attributes &
		    (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
		return CPU_REPEATS;
	if (instruction->mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
	    (instruction->mnemonic == ZYDIS_MNEMONIC_INT &&
	     decoded->operands[0].imm.value.u == 0x80))
		return CPU_SYSCALL;
	if (instruction->mnemonic == ZYDIS_MNEMONIC_PUSHF ||
	    instruction->mnemonic == ZYDIS_MNEMONIC_PUSHFQ)
		return CPU_PUSHES_FLAGS;
	return instruction->mnemonic == ZYDIS_MNEMONIC_ENDBR64 ? CPU_LANDS : 0;
}

void cpu_decode(const __u8 *bytes, size_t size, __u64 address, struct cpu_instruction *instruction)
{
	ZydisFormatter formatter;
	struct decoded decoded;

	*instruction = (struct cpu_instruction){ .mnemonic = "(unknown)", .text = "(unknown)" };
	if (!decode(bytes, size, &decoded))
		return;
	instruction->length = decoded.instruction.length;
	memcpy(instruction->bytes, bytes, instruction->length);
	instruction->class = classify(&decoded);
	instruction->traits = traits_of(&decoded, instruction->class);
	snprintf(instruction->mnemonic, sizeof(instruction->mnemonic), "%s",
		 ZydisMnemonicGetString(decoded.instruction.mnemonic));

	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
				  ZYDIS_PADDING_DISABLED);
	ZydisFormatterFormatInstruction(&formatter, &decoded.instruction, decoded.operands,
					decoded.instruction.operand_count_visible,
					instruction->text, sizeof(instruction->text), address,
					NULL);
}

/* All 64 bits of the register that holds @name, or 0 for none. */
static __u64 general_register(const struct user_regs_struct *regs, ZydisRegister name)
{
	const __u64 values[] = { regs->rax, regs->rcx, regs->rdx, regs->rbx, regs->rsp, regs->rbp,
				 regs->rsi, regs->rdi, regs->r8,  regs->r9,  regs->r10, regs->r11,
				 regs->r12, regs->r13, regs->r14, regs->r15 };

	name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
	return name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15 ?
		       values[name - ZYDIS_REGISTER_RAX] :
		       0;
}

static const __u8 *component(const __u8 *xsave, unsigned int index)
{
	/* CPUID is slow in a virtual machine. */
	static unsigned int offsets[XSAVE_ZMM_16 + 1];
	unsigned int unused;

	if (!offsets[index])
		__cpuid_count(XSAVE_LEAF, index, unused, offsets[index], unused, unused);
	return xsave + offsets[index];
}

/* Fills 64 bytes from a vector or mask register. */
static bool vector_register(const struct cpu_state *state, ZydisRegister name, __u8 *value)
{
	ZydisRegisterClass class = ZydisRegisterGetClass(name);
	size_t number = (__u8)ZydisRegisterGetId(name);
	__u8 xsave[XSAVE_SIZE];

	if (class == ZYDIS_REGCLASS_MMX ||
	    !state->read_regset(NT_X86_XSTATE, xsave, sizeof(xsave), state->data))
		return false;
	if (class == ZYDIS_REGCLASS_MASK) {
		memcpy(value, component(xsave, XSAVE_MASKS) + 8 * number, 8);
	} else if (number >= 16) {
		memcpy(value, component(xsave, XSAVE_ZMM_16) + 64 * (number - 16), 64);
	} else {
		memcpy(value, xsave + XSAVE_XMM_OFFSET + 16 * number, 16);
		if (class != ZYDIS_REGCLASS_XMM)
			memcpy(value + 16, component(xsave, XSAVE_YMM_HIGH) + 16 * number, 16);
		if (class == ZYDIS_REGCLASS_ZMM)
			memcpy(value + 32, component(xsave, XSAVE_ZMM_HIGH) + 32 * number, 32);
	}
	return true;
}

/* @extra is added before the address is cut to its width, as an index is. */
static __u64 address_of(const struct reference *reference, __u64 extra)
{
	const ZydisDecodedInstruction *instruction = &reference->decoded->instruction;
	const ZydisDecodedOperandMem *memory = &reference->operand->mem;
	const struct user_regs_struct *regs = &reference->state->regs;
	__u64 address = memory->disp.value + extra + general_register(regs, memory->base) +
			general_register(regs, memory->index) * memory->scale;

	if (memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP)
		address += regs->rip + instruction->length;
	if (instruction->address_width == 32 && memory->base != ZYDIS_REGISTER_RSP)
		address = (__u32)address;
	if (memory->segment == ZYDIS_REGISTER_FS)
		return address + regs->fs_base;
	return memory->segment == ZYDIS_REGISTER_GS ? address + regs->gs_base : address;
}

/* What some instructions add to the address that their operand gives. */
static __u64 implied_offset(const struct reference *reference)
{
	const ZydisDecodedInstruction *instruction = &reference->decoded->instruction;
	const ZydisDecodedOperand *operand = reference->operand, *bit = operand + 1;
	const struct user_regs_struct *regs = &reference->state->regs;
	bool is_hidden = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
	__u64 size = operand->size / 8;

	if (operand->mem.base == ZYDIS_REGISTER_RSP && is_hidden && reference->flags & ITRACE_WRITE)
		return -size;
	if (operand->mem.base == ZYDIS_REGISTER_RSP && !is_hidden &&
	    instruction->mnemonic == ZYDIS_MNEMONIC_POP)
		return size;

	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_XLAT:
		return (__u8)regs->rax;
	case ZYDIS_MNEMONIC_BT:
	case ZYDIS_MNEMONIC_BTC:
	case ZYDIS_MNEMONIC_BTR:
	case ZYDIS_MNEMONIC_BTS:
		if (bit->type != ZYDIS_OPERAND_TYPE_REGISTER)
			return 0;
		return (__s64)(general_register(regs, bit->reg.value) << (64 - bit->size)) >>
			       (64 - bit->size + 3) &
		       -size;
	default:
		return 0;
	}
}

/* AVX-512 leaves memory alone under a mask only in the instructions that also suppress its faults. */
static bool obeys_mask(const ZydisDecodedInstruction *instruction)
{
	if (instruction->avx.mask.reg <= ZYDIS_REGISTER_K0 ||
	    instruction->avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID)
		return false;

	switch (instruction->meta.exception_class) {
	case ZYDIS_EXCEPTION_CLASS_E1:
	case ZYDIS_EXCEPTION_CLASS_E2:
	case ZYDIS_EXCEPTION_CLASS_E3:
	case ZYDIS_EXCEPTION_CLASS_E4:
	case ZYDIS_EXCEPTION_CLASS_E5:
	case ZYDIS_EXCEPTION_CLASS_E6:
	case ZYDIS_EXCEPTION_CLASS_E10:
	case ZYDIS_EXCEPTION_CLASS_E11:
	case ZYDIS_EXCEPTION_CLASS_E12:
		return true;
	default:
		return false;
	}
}

/* The register whose elements' signs choose the elements, before AVX-512; or none. */
static ZydisRegister sign_mask_of(const struct reference *reference, size_t *element_size)
{
	const ZydisDecodedOperand *operands = reference->decoded->operands;

	switch (reference->decoded->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_MASKMOVQ:
	case ZYDIS_MNEMONIC_MASKMOVDQU:
	case ZYDIS_MNEMONIC_VMASKMOVDQU:
		*element_size = 1;
		return operands[1].reg.value;
	case ZYDIS_MNEMONIC_VMASKMOVPS:
	case ZYDIS_MNEMONIC_VPMASKMOVD:
		*element_size = 4;
		return operands[1].reg.value;
	case ZYDIS_MNEMONIC_VMASKMOVPD:
	case ZYDIS_MNEMONIC_VPMASKMOVQ:
		*element_size = 8;
		return operands[1].reg.value;
	default:
		if (reference->operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB &&
		    reference->decoded->instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX)
			return operands[2].reg.value;
		return ZYDIS_REGISTER_NONE;
	}
}

/* Sets a bit of @mask for each element that is touched. */
static bool read_mask(const struct reference *reference, size_t *element_size, __u64 *mask)
{
	const ZydisDecodedInstruction *instruction = &reference->decoded->instruction;
	ZydisRegister signs = sign_mask_of(reference, element_size);
	__u8 value[64] = {};

	*mask = 0;
	if (signs == ZYDIS_REGISTER_NONE) {
		if (!vector_register(reference->state, instruction->avx.mask.reg, value))
			return false;
		memcpy(mask, value, sizeof(*mask));
		return true;
	}
	if (!vector_register(reference->state, signs, value))
		return false;
	for (size_t i = 0; i < sizeof(value) / *element_size; i++)
		*mask |= (__u64)(value[(i + 1) * *element_size - 1] >> 7) << i;
	return true;
}

static bool add_masked(const struct reference *reference, struct cpu_accesses *accesses)
{
	ZydisInstructionCategory category = reference->decoded->instruction.meta.category;
	bool is_packed = category == ZYDIS_CATEGORY_COMPRESS || category == ZYDIS_CATEGORY_EXPAND;
	size_t size = reference->operand->element_size / 8 ?: 1, offset = 0;
	__u64 mask;

	if (!read_mask(reference, &size, &mask))
		return false;
	for (size_t i = 0; i < reference->operand->size / 8 / size && i < 64; i++) {
		if (mask >> i & 1)
			cpu_add_access(accesses, reference->flags, address_of(reference, offset),
				       size);
		if (mask >> i & 1 || !is_packed)
			offset += size;
	}
	return true;
}

/* A gather or scatter has an odd opcode if its indices are of 64 bits. */
static bool add_scattered(const struct reference *reference, struct cpu_accesses *accesses)
{
	const struct decoded *decoded = reference->decoded;
	const ZydisDecodedOperandMem *memory = &reference->operand->mem;
	size_t index_size = decoded->instruction.opcode & 1 ? 8 : 4;
	size_t size = reference->operand->size / 8;
	size_t count = decoded->instruction.avx.vector_length / 8 /
		       (size > index_size ? size : index_size);
	__u8 indices[64] = {};
	__u64 mask;

	if (!read_mask(reference, &size, &mask) ||
	    !vector_register(reference->state, memory->index, indices))
		return false;
	for (size_t i = 0; i < count; i++) {
		__s64 index = 0;

		memcpy(&index, indices + i * index_size, index_size);
		if (index_size == 4)
			index = (__s32)index;
		if (mask >> i & 1)
			cpu_add_access(accesses, reference->flags,
				       address_of(reference, (__u64)index * memory->scale), size);
	}
	return true;
}

/* All the rounds make one access. */
static void add_repeated(const struct reference *reference, const struct user_regs_struct *after,
			 struct cpu_accesses *accesses)
{
	const struct user_regs_struct *before = &reference->state->regs;
	__u64 rounds = before->rcx - after->rcx, size = reference->operand->size / 8;
	__u64 address = address_of(reference, 0);

	if (reference->decoded->instruction.address_width == 32)
		rounds = (__u32)rounds;
	if (before->eflags & DIRECTION_FLAG)
		address -= (rounds - 1) * size;
	if (rounds)
		cpu_add_access(accesses, reference->flags, address, rounds * size);
}

static bool add_operand(const struct reference *reference, struct cpu_accesses *accesses)
{
	size_t size = reference->flags == ITRACE_PREFETCH ? 1 : reference->operand->size / 8,
	       unused;

	if (!size)
		return false;
	if (reference->operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
		return add_scattered(reference, accesses);
	if (obeys_mask(&reference->decoded->instruction) ||
	    sign_mask_of(reference, &unused) != ZYDIS_REGISTER_NONE)
		return add_masked(reference, accesses);
	cpu_add_access(accesses, reference->flags, address_of(reference, implied_offset(reference)),
		       size);
	return true;
}

void cpu_list_accesses(const struct cpu_instruction *instruction, const struct cpu_state *before,
		       const struct user_regs_struct *after, struct cpu_accesses *accesses)
{
	struct decoded decoded;

	accesses->count = 0;
	if (!decode(instruction->bytes, instruction->length, &decoded)) {
		cpu_add_access(accesses, ITRACE_UNKNOWN, 0, 0);
		return;
	}
	for (size_t i = 0; i < decoded.instruction.operand_count; i++) {
		const struct reference reference = { &decoded, &decoded.operands[i], before,
						     flags_of(&decoded, &decoded.operands[i]) };

		if (!reference.flags)
			continue;
		if (instruction->traits & CPU_REPEATS)
			add_repeated(&reference, after, accesses);
		else if (!add_operand(&reference, accesses))
			cpu_add_access(accesses, ITRACE_UNKNOWN, 0, 0);
	}
}

bool cpu_takes_jump(const struct cpu_instruction *instruction, const struct user_regs_struct *regs)
{
	return regs->rip == instruction->target;
}
#endif
