/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What stepping must know of the machine's instructions. x86-64.c and arm64.c supply it. */
#ifndef XPMU_ITRACE_CPU_H
#define XPMU_ITRACE_CPU_H

#include "trace.h"
#include "userspace/hooks/regs.h"

#ifdef __aarch64__
#define CPU_MAX_LENGTH 4
/* A call leaves the stack pointer where it is. */
#define CPU_CALL_PUSH 0
/* A return address may be signed in the bits above. */
#define CPU_CODE_MASK (~0ULL >> 16)
#define CPU_SYSCALL_NUMBER regs[8]
#else
#define CPU_MAX_LENGTH 15
#define CPU_CALL_PUSH 8
#define CPU_SYSCALL_NUMBER rax
#endif

/* It can go elsewhere than to the next instruction. */
#define CPU_JUMPS (1U << 0)
/* Where it goes is not in the instruction. */
#define CPU_INDIRECT (1U << 1)
#define CPU_SYSCALL (1U << 2)
/* It marks a place that indirect calls may go to, and so stays in front of a probe. */
#define CPU_LANDS (1U << 3)
/* A string instruction with a rep prefix. Each step is one round. */
#define CPU_REPEATS (1U << 4)
/* It pushes the flags, and with them the one that makes the CPU step. */
#define CPU_PUSHES_FLAGS (1U << 5)
/* An exclusive load and its store. The store fails after any trap in between. */
#define CPU_OPENS_PAIR (1U << 6)
#define CPU_CLOSES_PAIR (1U << 7)

/**
 * struct cpu_instruction
 * @bytes: as they were in the process.
 * @length: how many.
 * @class: an &enum itrace_class.
 * @traits: CPU_* bits.
 * @target: of a direct jump, or 0.
 * @mnemonic: without prefixes.
 * @text: all of it.
 */
struct cpu_instruction {
	__u8 bytes[CPU_MAX_LENGTH];
	__u8 length;
	__u8 class;
	unsigned int traits;
	__u64 target;
	char mnemonic[24];
	char text[128];
};

/* A stopped thread. @read_regset is as PTRACE_GETREGSET, for the few that need vector registers. */
struct cpu_state {
	struct user_regs_struct regs;
	bool (*read_regset)(int type, void *buffer, size_t size, void *data);
	void *data;
};

/* Only @flags, @size and @address of each are set. */
struct cpu_accesses {
	struct itrace_step items[ITRACE_MAX_ACCESSES];
	size_t count;
};

/* Whatever is not understood is ITRACE_OTHER, and touches unknown memory. */
void cpu_decode(const __u8 *bytes, size_t size, __u64 address, struct cpu_instruction *instruction);

/* What the instruction touches when run from @before. @after is needed only with CPU_REPEATS. */
void cpu_list_accesses(const struct cpu_instruction *instruction, const struct cpu_state *before,
		       const struct user_regs_struct *after, struct cpu_accesses *accesses);

/* Whether a direct jump is taken with these registers. It is needed only within a pair. */
bool cpu_takes_jump(const struct cpu_instruction *instruction, const struct user_regs_struct *regs);

/* An access that goes on where the last one ended joins it. */
static inline void cpu_add_access(struct cpu_accesses *accesses, __u64 flags, __u64 address,
				  __u64 size)
{
	struct itrace_step *next = &accesses->items[accesses->count];

	if (accesses->count && next[-1].flags == flags &&
	    next[-1].address + next[-1].size == address) {
		next[-1].size += size;
	} else if (accesses->count < ITRACE_MAX_ACCESSES) {
		*next = (struct itrace_step){ .flags = flags, .size = size, .address = address };
		accesses->count++;
	}
}

#endif
