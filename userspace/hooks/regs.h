/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What differs between processors in a stopped thread: registers, system calls and signal frames. */
#ifndef XPMU_HOOKS_REGS_H
#define XPMU_HOOKS_REGS_H

#include <elf.h>
#include <sys/user.h>

#include "driver/model/env.h"

/* The kernel's own errors, which a tracer sees in a call that is to be restarted. */
#define ERESTARTSYS 512
#define ERESTARTNOINTR 513
#define ERESTARTNOHAND 514
#define ERESTART_RESTARTBLOCK 516

#define REGS_NR_ARGS 6
#define BOOTSTRAP_SIZE 112

#ifdef __aarch64__
#define REGS_PC(regs) ((regs)->pc)
#define REGS_SP(regs) ((regs)->sp)
#define REGS_RESULT(all) ((all)->regs[0])
#define REGS_MACHINE EM_AARCH64
#define REGS_AUDIT_ARCH AUDIT_ARCH_AARCH64
#define REGS_DWARF_SP 31
#define REGS_SYSCALL_SIZE 4
#define BOOTSTRAP_REACH (127ULL << 20)
#else
#define REGS_PC(regs) ((regs)->rip)
#define REGS_SP(regs) ((regs)->rsp)
#define REGS_RESULT(regs) ((regs)->rax)
#define REGS_MACHINE EM_X86_64
#define REGS_AUDIT_ARCH AUDIT_ARCH_X86_64
#define REGS_DWARF_SP 7
#define REGS_SYSCALL_SIZE 2
#define BOOTSTRAP_REACH XPMU_U64_MAX
#endif

struct system_call {
	long number;
	__u64 args[REGS_NR_ARGS];
};

/* The call that a thread is in or has just left. On arm64 its result replaces the first argument. */
void regs_get_call(const struct user_regs_struct *regs, struct system_call *call);

/* Makes the thread run @call at @pc, where there is a system call instruction. */
void regs_set_call(struct user_regs_struct *regs, __u64 pc, const struct system_call *call);

/*
 * Does to the registers what the kernel would do to restart an interrupted call, so that they alone
 * say how the thread goes on. @blocked_in is the call that it was last seen in, or NULL.
 */
void regs_settle(struct user_regs_struct *regs, const struct system_call *blocked_in);

/*
 * Writes code to run at @address, which makes a system call and goes on as @saved, which is settled.
 * From beyond BOOTSTRAP_REACH, it loses the register that is set aside for linkers' veneers. The last
 * six bytes are spare.
 */
void regs_write_bootstrap(__u8 code[BOOTSTRAP_SIZE], __u64 address,
			  const struct user_regs_struct *saved);

/**
 * struct signal_frame - what a signal handler returns to
 * @pc_slot: where @pc is kept.
 * @pc: of the interrupted code.
 * @sp: likewise.
 */
struct signal_frame {
	__u64 pc_slot;
	__u64 pc;
	__u64 sp;
};

#define SIGNAL_FRAME_ALIGNMENT 16

/* Whether @bytes, which a stack has at @address, look like the context in a signal frame. */
bool regs_parse_signal_frame(const __u8 *bytes, size_t size, __u64 address,
			     struct signal_frame *frame);

#endif
