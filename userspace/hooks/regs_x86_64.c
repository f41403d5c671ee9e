// SPDX-License-Identifier: GPL-2.0-or-later
#include "regs.h"

#ifdef __x86_64__
#include <stddef.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define USER_CS 0x33
#define UC_KNOWN_FLAGS 7UL
/* The context is followed by the siginfo and then, once aligned, by the vector registers. */
#define MAX_FPSTATE_DISTANCE 1024

void regs_get_call(const struct user_regs_struct *regs, struct system_call *call)
{
	*call = (struct system_call){
		regs->orig_rax, { regs->rdi, regs->rsi, regs->rdx, regs->r10, regs->r8, regs->r9 }
	};
}

void regs_set_call(struct user_regs_struct *regs, __u64 pc, const struct system_call *call)
{
	regs->rip = pc;
	regs->orig_rax = -1;
	regs->rax = call->number;
	regs->rdi = call->args[0];
	regs->rsi = call->args[1];
	regs->rdx = call->args[2];
	regs->r10 = call->args[3];
	regs->r8 = call->args[4];
	regs->r9 = call->args[5];
}

void regs_settle(struct user_regs_struct *regs, const struct system_call *blocked_in)
{
	(void)blocked_in;
	if ((long)regs->orig_rax < 0)
		return;
	switch (-regs->rax) {
	case ERESTARTSYS:
	case ERESTARTNOINTR:
	case ERESTARTNOHAND:
		regs->rax = regs->orig_rax;
		regs->rip -= REGS_SYSCALL_SIZE;
		break;
	case ERESTART_RESTARTBLOCK:
		regs->rax = SYS_restart_syscall;
		regs->rip -= REGS_SYSCALL_SIZE;
		break;
	}
	regs->orig_rax = -1;
}

/* It uses neither the stack, which may have a shadow, nor the flags. */
void regs_write_bootstrap(__u8 code[BOOTSTRAP_SIZE], __u64 address,
			  const struct user_regs_struct *saved)
{
	static const __u8 system_call[] = { 0x0f, 0x05 };
	static const __u8 jump_through_next[] = { 0xff, 0x25, 0, 0, 0, 0 };
	const struct {
		__u8 number;
		__u64 value;
	} loads[] = {
		{ 0, saved->rax }, { 1, saved->rcx },  { 2, saved->rdx },
		{ 6, saved->rsi }, { 7, saved->rdi },  { 8, saved->r8 },
		{ 9, saved->r9 },  { 10, saved->r10 }, { 11, saved->r11 },
	};

	(void)address;
	memset(code, 0, BOOTSTRAP_SIZE);
	code = mempcpy(code, system_call, sizeof(system_call));
	for (size_t i = 0; i < XPMU_COUNT(loads); i++) {
		/* movabs */
		*code++ = 0x48 | loads[i].number >> 3;
		*code++ = 0xb8 | (loads[i].number & 7);
		code = mempcpy(code, &loads[i].value, sizeof(__u64));
	}
	code = mempcpy(code, jump_through_next, sizeof(jump_through_next));
	memcpy(code, &saved->rip, sizeof(__u64));
}

bool regs_parse_signal_frame(const __u8 *bytes, size_t size, __u64 address,
			     struct signal_frame *frame)
{
	const ucontext_t *context = (const void *)bytes;
	const greg_t *regs = context->uc_mcontext.gregs;

	if (size < offsetof(ucontext_t, uc_sigmask) || (__u16)regs[REG_CSGSFS] != USER_CS ||
	    context->uc_link || context->uc_flags & ~UC_KNOWN_FLAGS ||
	    (unsigned long)context->uc_mcontext.fpregs - address > MAX_FPSTATE_DISTANCE)
		return false;
	frame->pc_slot = address + offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]);
	frame->pc = regs[REG_RIP];
	frame->sp = regs[REG_RSP];
	return true;
}
#endif
