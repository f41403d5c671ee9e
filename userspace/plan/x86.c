// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads and writes x86-64 instructions. */
#include "userspace/plan/code.h"

#ifndef PLAN_ARM64
#include <Zydis/Zydis.h>

#define MAX_NODES 4096
#define MAX_LOOK_BACK 48
#define RED_ZONE 128
#define REG_RSP 4
#define REG_RBP 5

/* All that the planner needs of an instruction, but for its displacement and immediate. */
struct shape {
	__u32 size : 4;
	__u32 kind : 4;
	__u32 use : 3;
	/* Offsets, or 0. Only a displacement of 32 bits has one. */
	__u32 modrm : 4;
	__u32 displacement : 4;
	__u32 immediate : 4;
	__u32 immediate_size : 4;
};

union entry {
	struct shape shape;
	struct {
		__u32 : 4;
		__u32 child : 28;
	};
};

/*
 * The bytes before the displacement and immediate decide the shape, and few such runs are common.
 * So Zydis's answers are kept in a trie over those bytes, which is several times as fast.
 */
struct decoder {
	ZydisDecoder zydis;
	__u32 nr_nodes;
	union entry nodes[MAX_NODES][256];
};

const size_t arch_decoder_size = sizeof(struct decoder);

void arch_decoder_init(struct decoder *decoder)
{
	ZydisDecoderInit(&decoder->zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	decoder->nr_nodes = 1;
}

static bool sets_stack(const ZydisDecodedInstruction *zydis)
{
	int reg = zydis->raw.modrm.reg | zydis->raw.rex.R << 3;
	int rm = zydis->raw.modrm.mod == 3 ? zydis->raw.modrm.rm | zydis->raw.rex.B << 3 : -1;

	if (zydis->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT || !zydis->raw.rex.W)
		return false;
	return (zydis->opcode == 0x8b && reg == REG_RSP && rm != REG_RBP) ||
	       (zydis->opcode == 0x89 && rm == REG_RSP && reg != REG_RBP);
}

static enum insn_kind kind_of_call(const ZydisDecodedInstruction *zydis)
{
	if (zydis->raw.imm[0].is_relative)
		return INSN_CALL;
	/* A far one, or one whose operand would move with the stack pointer. */
	if (zydis->raw.modrm.reg != 2 ||
	    (zydis->raw.modrm.rm == REG_RSP && !zydis->raw.rex.B &&
	     (zydis->raw.modrm.mod == 3 || zydis->raw.sib.base == REG_RSP)))
		return INSN_CALL_FIXED;
	return INSN_CALL_INDIRECT;
}

static enum insn_kind kind_of(const ZydisDecodedInstruction *zydis)
{
	switch (zydis->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return zydis->opcode == 0x90 || zydis->opcode == 0x1f ? INSN_NOP : INSN_PLAIN;
	case ZYDIS_MNEMONIC_INT3:
		return INSN_FILL;
	case ZYDIS_MNEMONIC_ENDBR64:
		return INSN_LANDING;
	case ZYDIS_MNEMONIC_RET:
		return zydis->opcode <= 0xc3 ? INSN_RETURN : INSN_FIXED;
	case ZYDIS_MNEMONIC_CALL:
		return kind_of_call(zydis);
	case ZYDIS_MNEMONIC_JMP:
		if (zydis->raw.imm[0].is_relative)
			return INSN_JUMP;
		return zydis->raw.modrm.reg == 4 ? INSN_JUMP_INDIRECT : INSN_FIXED;
	case ZYDIS_MNEMONIC_MOV:
		return sets_stack(zydis) ? INSN_SETS_STACK : INSN_PLAIN;
	/* The kernel, or a signal's handler, sees where these are. */
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	/* These have no long form, or none that is worth having. */
	case ZYDIS_MNEMONIC_LOOP:
	case ZYDIS_MNEMONIC_LOOPE:
	case ZYDIS_MNEMONIC_LOOPNE:
	case ZYDIS_MNEMONIC_JECXZ:
	case ZYDIS_MNEMONIC_JRCXZ:
	case ZYDIS_MNEMONIC_XBEGIN:
		return INSN_FIXED;
	default:
		return zydis->raw.imm[0].is_relative ? INSN_BRANCH : INSN_PLAIN;
	}
}

static struct shape shape_of(const ZydisDecodedInstruction *zydis)
{
	const ZydisDecodedInstructionRaw *raw = &zydis->raw;
	bool has_modrm = zydis->attributes & ZYDIS_ATTRIB_HAS_MODRM;
	struct shape shape = {
		.size = zydis->length,
		.kind = kind_of(zydis),
		.modrm = has_modrm ? raw->modrm.offset : 0,
		.displacement = raw->disp.size == 32 ? raw->disp.offset : 0,
	};

	if (raw->imm[0].is_relative || raw->imm[0].size >= 32) {
		shape.immediate = raw->imm[0].offset;
		shape.immediate_size = raw->imm[0].size / 8;
	}
	if (raw->imm[0].is_relative)
		shape.use = USE_BRANCH;
	else if (shape.displacement && has_modrm && raw->modrm.mod == 0 && raw->modrm.rm == 5)
		shape.use = zydis->mnemonic == ZYDIS_MNEMONIC_LEA ? USE_ADDRESS : USE_MEMORY;
	else if (shape.displacement && shape.kind != INSN_NOP)
		shape.use = USE_ABSOLUTE;
	return shape;
}

static void remember(struct decoder *decoder, const __u8 *bytes,
		     const ZydisDecodedInstruction *zydis, struct shape shape)
{
	union entry *entry = &decoder->nodes[0][bytes[0]];
	size_t size = zydis->length;

	/* Its opcode comes last. */
	if (zydis->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW)
		return;
	if (zydis->raw.disp.size)
		size = zydis->raw.disp.offset;
	else if (zydis->raw.imm[0].size)
		size = zydis->raw.imm[0].offset;

	for (size_t i = 1; i < size; i++) {
		if (!entry->child && decoder->nr_nodes == MAX_NODES)
			return;
		if (!entry->child)
			entry->child = decoder->nr_nodes++;
		entry = &decoder->nodes[entry->child][bytes[i]];
	}
	entry->shape = shape;
}

static __attribute__((noinline)) struct shape ask_zydis(struct decoder *decoder, const __u8 *bytes,
							size_t size)
{
	ZydisDecodedInstruction zydis;
	struct shape shape = {};

	if (ZYAN_SUCCESS(
		    ZydisDecoderDecodeInstruction(&decoder->zydis, NULL, bytes, size, &zydis))) {
		shape = shape_of(&zydis);
		remember(decoder, bytes, &zydis, shape);
	}
	return shape;
}

/* Its size is 0 if there is no instruction. */
static inline struct shape find_shape(struct decoder *decoder, const __u8 *bytes, size_t size)
{
	__u32 node = 0;

	for (size_t i = 0; i < size; i++) {
		union entry entry = decoder->nodes[node][bytes[i]];

		if (entry.shape.size)
			return entry.shape.size <= size ? entry.shape : (struct shape){};
		node = entry.child;
		if (!node)
			break;
	}
	return ask_zydis(decoder, bytes, size);
}

static __s64 read_signed(const __u8 *bytes, size_t size)
{
	__s64 quad;
	__s32 word;

	if (size == sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		return word;
	}
	if (size == sizeof(quad)) {
		memcpy(&quad, bytes, sizeof(quad));
		return quad;
	}
	return size == 1 ? (__s8)bytes[0] : (__s16)(bytes[0] | bytes[1] << 8);
}

bool arch_decode(const struct code *code, const __u8 *bytes, size_t size, __u64 address,
		 struct insn *insn)
{
	struct shape shape = find_shape(code->decoder, bytes, size);

	*insn = (struct insn){ .size = shape.size, .kind = shape.kind, .use = shape.use };
	if (shape.use == USE_BRANCH)
		insn->target = read_signed(bytes + shape.immediate, shape.immediate_size);
	else if (shape.immediate)
		insn->constant = read_signed(bytes + shape.immediate, shape.immediate_size);
	if (shape.displacement)
		insn->target = read_signed(bytes + shape.displacement, sizeof(__s32));
	if (shape.use != USE_ABSOLUTE)
		insn->target += address + shape.size;
	return shape.size;
}

struct full {
	ZydisDecodedInstruction insn;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode_fully(const struct code *code, __u64 address, struct full *full)
{
	size_t size = code_cell(code, address)->size;

	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&code->decoder->zydis,
						   image_bytes(&code->image, address, size), size,
						   &full->insn, full->operands));
}

/* The last instruction before @address that writes @reg, if they run in turn; or 0. */
static __u64 find_writer(const struct code *code, __u64 start, __u64 address, ZydisRegister reg,
			 struct full *full)
{
	for (int i = 0; i < MAX_LOOK_BACK && address > start; i++) {
		address = code_previous(code, address);
		if (!insn_falls_through(code_cell(code, address)->kind) ||
		    insn_is_call(code_cell(code, address)->kind) ||
		    !decode_fully(code, address, full))
			break;
		for (const ZydisDecodedOperand *operand = full->operands;
		     operand < full->operands + full->insn.operand_count; operand++)
			if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			    operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
			    ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
							     operand->reg.value) == reg)
				return address;
	}
	return 0;
}

static bool holds_entry(const struct code *code, __u64 start, __u64 address, ZydisRegister reg)
{
	struct full full;

	if (!find_writer(code, start, address, reg, &full))
		return false;
	return full.insn.mnemonic == ZYDIS_MNEMONIC_CDQE ||
	       (full.insn.mnemonic == ZYDIS_MNEMONIC_MOVSXD &&
		full.operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY);
}

enum jump_source arch_jump_source(const struct code *code, __u64 start, __u64 address)
{
	ZydisRegister first, second = ZYDIS_REGISTER_NONE;
	const ZydisDecodedOperand *source;
	struct full full;

	if (!decode_fully(code, address, &full) ||
	    full.operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER)
		return JUMP_POINTER;
	first = full.operands[0].reg.value;
	source = &full.operands[1];
	for (;;) {
		address = find_writer(code, start, address, first, &full);
		if (!address)
			return JUMP_POINTER;
		if (full.insn.mnemonic != ZYDIS_MNEMONIC_MOV ||
		    source->type != ZYDIS_OPERAND_TYPE_REGISTER)
			break;
		first = source->reg.value;
	}

	if (full.insn.mnemonic == ZYDIS_MNEMONIC_LEA && source->mem.index) {
		if (source->mem.scale > 1 || source->mem.disp.value)
			return JUMP_COMPUTED;
		first = source->mem.base;
		second = source->mem.index;
	} else if (full.insn.mnemonic == ZYDIS_MNEMONIC_ADD) {
		if (source->type == ZYDIS_OPERAND_TYPE_REGISTER)
			second = source->reg.value;
	} else {
		return full.insn.mnemonic == ZYDIS_MNEMONIC_SUB ? JUMP_COMPUTED : JUMP_POINTER;
	}
	if (holds_entry(code, start, address, first) ||
	    (second && holds_entry(code, start, address, second)))
		return JUMP_SWITCH;
	return JUMP_COMPUTED;
}

__u64 arch_plt_slot(const struct code *code, __u64 address)
{
	struct insn insn;

	/* Linkers put up to two instructions before the jump: endbr64, and the entry's number. */
	for (int i = 0; i < 3; i++, address += insn.size) {
		const struct extent *segment = image_segment(&code->image, address, 1);

		if (!segment || !arch_decode(code, segment->bytes + (address - segment->start),
					     segment->end - address, address, &insn))
			break;
		if (insn.kind != INSN_LANDING && insn.kind != INSN_PLAIN)
			return insn.kind == INSN_JUMP_INDIRECT && insn.use == USE_MEMORY ?
				       insn.target :
				       0;
	}
	return 0;
}

bool arch_is_detour(const struct code *code __attribute__((unused)),
		    __u64 address __attribute__((unused)), __u64 target __attribute__((unused)))
{
	return false;
}

#define put(writer, ...) \
	writer_put(writer, (const __u8[]){ __VA_ARGS__ }, sizeof((const __u8[]){ __VA_ARGS__ }))

static void put_word(struct writer *writer, __u32 word)
{
	writer_put(writer, &word, sizeof(word));
}

/* @rest bytes of the instruction follow. */
static void put_distance(struct writer *writer, __u64 target, size_t rest)
{
	__s64 distance = target - (writer->address + sizeof(__s32) + rest);

	writer->is_too_far |= distance != (__s32)distance;
	put_word(writer, distance);
}

void arch_put_probe(struct writer *writer, __u64 routine, __u32 function, struct symbols_cfa cfa)
{
	put(writer, 0x48, 0x8d, 0x64, 0x24, 0x100 - RED_ZONE); /* lea -128(%rsp), %rsp */
	writer->pushed = RED_ZONE;
	put(writer, 0x57); /* push %rdi */
	writer->pushed += sizeof(__u64);
	put(writer, 0x56); /* push %rsi */
	writer->pushed += sizeof(__u64);
	put(writer, 0x8b, 0xb4, 0x24); /* mov -N(%rsp), %esi */
	put_word(writer, -AGENT_STACK_SIZE);
	writer->pushed = WRITER_IN_PROBE;
	if (cfa.reg == ARCH_SP) {
		put(writer, 0x48, 0x8d, 0xbc, 0x24); /* lea N(%rsp), %rdi */
		put_word(writer, cfa.offset + RED_ZONE + 2 * sizeof(__u64));
	} else {
		put(writer, 0x48, 0x8d, 0xbd); /* lea N(%rbp), %rdi */
		put_word(writer, cfa.offset);
	}
	put(writer, 0xbe); /* mov $N, %esi */
	put_word(writer, function);
	arch_put_call(writer, routine, ARCH_JUMP_SIZE);
	put(writer, 0x5e, 0x5f); /* pop %rsi; pop %rdi */
	put(writer, 0x48, 0x8d, 0xa4, 0x24); /* lea N(%rsp), %rsp */
	put_word(writer, RED_ZONE);
	writer->pushed = 0;
}

void arch_put_jump(struct writer *writer, __u64 target)
{
	put(writer, 0xe9);
	put_distance(writer, target, 0);
}

void arch_put_filler(struct writer *writer __attribute__((unused)),
		     unsigned int count __attribute__((unused)))
{
}

/* @toggle flips bits of the ModRM byte. */
static void put_copy(struct writer *writer, const struct code *code, __u64 address, __u8 toggle)
{
	__u8 bytes[ARCH_MAX_INSN + 1] = {};
	struct shape shape;
	struct insn insn;
	const __u8 *original = code_read(code, address, &insn);
	size_t rest;

	shape = find_shape(code->decoder, original, insn.size);
	memcpy(bytes, original, insn.size);
	bytes[shape.modrm] ^= toggle;
	if (insn.use != USE_ADDRESS && insn.use != USE_MEMORY) {
		writer_put(writer, bytes, insn.size);
		return;
	}
	rest = insn.size - shape.displacement - sizeof(__s32);
	writer_put(writer, bytes, shape.displacement);
	put_distance(writer, insn.target + writer->bias, rest);
	writer_put(writer, bytes + insn.size - rest, rest);
}

void arch_put_moved(struct writer *writer, const struct code *code, __u64 address)
{
	put_copy(writer, code, address, 0);
}

void arch_put_condition(struct writer *writer, const struct code *code, __u64 address, size_t size)
{
	struct insn insn;
	const __u8 *bytes = code_read(code, address, &insn);
	__u8 opcode = bytes[find_shape(code->decoder, bytes, insn.size).immediate - 1];

	/* The short form of the opposite condition. */
	put(writer, 0x70 | ((opcode & 0xf) ^ 1), size);
}

void arch_put_call(struct writer *writer, __u64 stub, size_t size)
{
	/* Prefixes that mean nothing, rather than a nop, so that no thread can stop between. */
	while (size-- > ARCH_JUMP_SIZE)
		put(writer, 0x2e);
	put(writer, 0xe8);
	put_distance(writer, stub, 0);
}

void arch_put_call_undo(struct writer *writer)
{
	writer->pushed = ARCH_CALL_PUSHES;
	put(writer, 0x48, 0x8d, 0x64, 0x24, 0x08); /* lea 8(%rsp), %rsp */
	writer->pushed = 0;
}

void arch_put_call_redo(struct writer *writer, const struct code *code, __u64 address)
{
	struct insn insn;
	__u64 back = code_next(code, address) + writer->bias;

	code_read(code, address, &insn);
	put(writer, 0xff, 0x35); /* push N(%rip) */
	put_word(writer, insn.kind == INSN_CALL ? ARCH_JUMP_SIZE : insn.size);
	writer->pushed = ARCH_CALL_PUSHES;
	if (insn.kind == INSN_CALL)
		arch_put_jump(writer, insn.target + writer->bias);
	else
		put_copy(writer, code, address, (2 ^ 4) << 3); /* ff /2 calls; ff /4 jumps */
	writer->pushed = 0;
	writer_put(writer, &back, sizeof(back));
}

size_t arch_aim_size(const struct cell *cell)
{
	return cell->size >= ARCH_JUMP_SIZE ? sizeof(__s32) : 0;
}

void arch_put_aim(struct writer *writer, __u64 target)
{
	put_distance(writer, target, 0);
}

void arch_put_short(struct writer *writer, __u64 target, bool is_whole)
{
	if (is_whole)
		put(writer, 0xeb);
	put(writer, target - (writer->address + 1));
}
#endif
