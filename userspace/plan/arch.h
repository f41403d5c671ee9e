/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the planner needs to know of the machine's own instruction set. */
#ifndef XPMU_PLAN_ARCH_H
#define XPMU_PLAN_ARCH_H

#include <elf.h>
#include <string.h>

#include "userspace/plan/plan.h"

/*
 * ARCH_UNIT: instructions are multiples of this.
 * ARCH_WINDOWS: a jump can be longer than an instruction, so that every way into the code matters.
 * ARCH_SP, ARCH_FP: in DWARF's numbers.
 * ARCH_CALL_PUSHES: the canonical frame address is this far above the stack pointer at an entry.
 */
#ifdef PLAN_ARM64
#define ARCH_MACHINE EM_AARCH64
#define ARCH_RELATIVE R_AARCH64_RELATIVE
#define ARCH_GLOB_DAT R_AARCH64_GLOB_DAT
#define ARCH_JUMP_SLOT R_AARCH64_JUMP_SLOT
#define ARCH_UNIT 4
#define ARCH_WINDOWS 0
#define ARCH_JUMP_SIZE 4
#define ARCH_SP 31
#define ARCH_FP 29
#define ARCH_CALL_PUSHES 0
#else
#define ARCH_MACHINE EM_X86_64
#define ARCH_RELATIVE R_X86_64_RELATIVE
#define ARCH_GLOB_DAT R_X86_64_GLOB_DAT
#define ARCH_JUMP_SLOT R_X86_64_JUMP_SLOT
#define ARCH_UNIT 1
#define ARCH_WINDOWS 1
#define ARCH_JUMP_SIZE 5
#define ARCH_SP 7
#define ARCH_FP 6
#define ARCH_CALL_PUSHES 8
#endif

/* The short jump of ARCH_WINDOWS, and how far it reaches from its end. */
#define ARCH_SHORT_SIZE 2
#define ARCH_SHORT_REACH 127
#define ARCH_MAX_INSN 15
#define ARCH_MAX_CFA_OFFSET (1 << 23)

enum insn_kind {
	INSN_PLAIN,
	/* Plain, but it sets the stack pointer from something other than the frame pointer. */
	INSN_SETS_STACK,
	INSN_NOP,
	/* A breakpoint, which is also used as padding. */
	INSN_FILL,
	/* Indirect branches must land on it. */
	INSN_LANDING,
	/* It works only where it is. */
	INSN_FIXED,
	INSN_RETURN,
	INSN_JUMP,
	INSN_JUMP_INDIRECT,
	/* A conditional jump. */
	INSN_BRANCH,
	INSN_CALL,
	INSN_CALL_INDIRECT,
	/* An indirect call that cannot be made from a stub. */
	INSN_CALL_FIXED,
};

enum insn_use {
	USE_NONE,
	USE_BRANCH,
	USE_ADDRESS,
	USE_MEMORY,
	/* A displacement, which is an address only in code that is not position-independent. */
	USE_ABSOLUTE,
};

/* @constant is an immediate operand wide enough to be an address, or 0. */
struct insn {
	__u64 target;
	__u64 constant;
	__u8 size;
	__u8 kind;
	__u8 use;
};

static inline bool insn_falls_through(enum insn_kind kind)
{
	return kind != INSN_RETURN && kind != INSN_JUMP && kind != INSN_JUMP_INDIRECT;
}

static inline bool insn_is_call(enum insn_kind kind)
{
	return kind == INSN_CALL || kind == INSN_CALL_INDIRECT || kind == INSN_CALL_FIXED;
}

static inline bool insn_is_padding(enum insn_kind kind)
{
	return kind == INSN_NOP || kind == INSN_FILL;
}

static inline bool insn_is_direct_jump(enum insn_kind kind)
{
	return kind == INSN_JUMP || kind == INSN_BRANCH;
}

struct cell;
struct code;
struct decoder;

/* A decoder starts as so many zeroes. */
extern const size_t arch_decoder_size;
void arch_decoder_init(struct decoder *decoder);
bool arch_decode(const struct code *code, const __u8 *bytes, size_t size, __u64 address,
		 struct insn *insn);

/* Where an indirect jump gets its target from. */
enum jump_source {
	/* It is loaded whole, or its origin is not seen. */
	JUMP_POINTER,
	/* The same, just after the function gave up its frame. */
	JUMP_AFTER_EPILOGUE,
	/* A base, plus an entry of a table. */
	JUMP_SWITCH,
	JUMP_COMPUTED,
};

enum jump_source arch_jump_source(const struct code *code, __u64 start, __u64 address);

/* The address of the pointer through which an entry of the PLT jumps, or 0. */
__u64 arch_plt_slot(const struct code *code, __u64 address);

/* Whether the linker put in this jump to run one instruction elsewhere. */
bool arch_is_detour(const struct code *code, __u64 address, __u64 target);

/**
 * struct writer - makes code for the process
 * @out: where the next byte goes; NULL to only measure.
 * @address: its address in the process.
 * @bias: is added to the file's addresses.
 * @is_too_far: something was out of an instruction's reach.
 * @pushed: by how much the stack pointer is below the program's at @address.
 * @watched: an address in the process, or 0.
 * @watched_pushed: @pushed as it was there.
 */
struct writer {
	__u8 *out;
	__u64 address;
	__u64 bias;
	bool is_too_far;
	int pushed;
	__u64 watched;
	int watched_pushed;
};

/* As a writer's @pushed: other registers differ from the program's too. */
#define WRITER_IN_PROBE (-1)

static inline void writer_put(struct writer *writer, const void *bytes, size_t size)
{
	if (writer->address == writer->watched)
		writer->watched_pushed = writer->pushed;
	if (writer->out)
		writer->out = mempcpy(writer->out, bytes, size);
	writer->address += size;
}

/* Targets are addresses in the process; but @address, of an instruction to move, is the file's. */
void arch_put_probe(struct writer *writer, __u64 routine, __u32 function, struct symbols_cfa cfa);
void arch_put_jump(struct writer *writer, __u64 target);
/* Stands for jumps that a stub does not need, where probes must cost the same instructions. */
void arch_put_filler(struct writer *writer, unsigned int count);
/* Any instruction but a direct jump or a call. */
void arch_put_moved(struct writer *writer, const struct code *code, __u64 address);
/* The condition of a branch: it goes on at the next @size bytes if taken, and else after them. */
void arch_put_condition(struct writer *writer, const struct code *code, __u64 address, size_t size);

/* A call of @size bytes to a stub, that stub's start, and its end: the call that was at @address. */
void arch_put_call(struct writer *writer, __u64 stub, size_t size);
void arch_put_call_undo(struct writer *writer);
void arch_put_call_redo(struct writer *writer, const struct code *code, __u64 address);

/* How many of a direct jump's last bytes give it a target as far away as the stubs; or 0. */
size_t arch_aim_size(const struct cell *cell);
void arch_put_aim(struct writer *writer, __u64 target);
/* A short jump, or only its last byte. */
void arch_put_short(struct writer *writer, __u64 target, bool is_whole);

#endif
