// SPDX-License-Identifier: GPL-2.0-or-later
#include "regs.h"

#ifdef __aarch64__
#include <signal.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define NUMBER_REGISTER 8
#define VENEER_REGISTER 16
#define PSTATE_BTYPE (3ULL << 10)

#define INSN_SVC 0xd4000001U
#define INSN_B(words) (0x14000000U | ((words)&0x3ffffffU))
#define INSN_LDR_LITERAL(reg, words) (0x58000000U | (words) << 5 | (reg))
#define INSN_RET(reg) (0xd65f0000U | (reg) << 5)

struct bootstrap {
	__u32 code[REGS_NR_ARGS + 4];
	__u64 values[REGS_NR_ARGS + 2];
};

_Static_assert(sizeof(struct bootstrap) <= BOOTSTRAP_SIZE, "the bootstrap must fit");

void regs_get_call(const struct user_regs_struct *regs, struct system_call *call)
{
	call->number = regs->regs[NUMBER_REGISTER];
	memcpy(call->args, regs->regs, sizeof(call->args));
}

void regs_set_call(struct user_regs_struct *regs, __u64 pc, const struct system_call *call)
{
	regs->pc = pc;
	regs->pstate &= ~PSTATE_BTYPE;
	regs->regs[NUMBER_REGISTER] = call->number;
	memcpy(regs->regs, call->args, sizeof(call->args));
}

/* The kernel has rewound the call already, but picks restart_syscall() only after the stop. */
void regs_settle(struct user_regs_struct *regs, const struct system_call *blocked_in)
{
	struct system_call next;

	regs_get_call(regs, &next);
	if (!blocked_in || memcmp(&next, blocked_in, sizeof(next)))
		return;
	if (next.number == SYS_nanosleep ||
	    (next.number == SYS_clock_nanosleep && !(next.args[1] & TIMER_ABSTIME)))
		regs->regs[NUMBER_REGISTER] = SYS_restart_syscall;
}

static void write_load(struct bootstrap *bootstrap, unsigned int slot, unsigned int reg,
		       __u64 value)
{
	__u32 *insn = &bootstrap->code[1 + slot];

	bootstrap->values[slot] = value;
	*insn = INSN_LDR_LITERAL(reg, (__u32)((__u32 *)&bootstrap->values[slot] - insn));
}

void regs_write_bootstrap(__u8 code[BOOTSTRAP_SIZE], __u64 address,
			  const struct user_regs_struct *saved)
{
	struct bootstrap bootstrap = { .code = { INSN_SVC } };
	unsigned int slot;
	__u64 distance;

	for (slot = 0; slot < REGS_NR_ARGS; slot++)
		write_load(&bootstrap, slot, slot, saved->regs[slot]);
	write_load(&bootstrap, slot++, NUMBER_REGISTER, saved->regs[NUMBER_REGISTER]);
	distance = saved->pc - (address + (1 + slot) * sizeof(__u32));
	if (distance + BOOTSTRAP_REACH < 2 * BOOTSTRAP_REACH) {
		bootstrap.code[1 + slot] = INSN_B(distance / sizeof(__u32));
	} else {
		write_load(&bootstrap, slot++, VENEER_REGISTER, saved->pc);
		/* Unlike a branch, this may go where there is no landing pad. */
		bootstrap.code[1 + slot] = INSN_RET(VENEER_REGISTER);
	}
	memset(code, 0, BOOTSTRAP_SIZE);
	memcpy(code, &bootstrap, sizeof(bootstrap));
}

bool regs_parse_signal_frame(const __u8 *bytes, size_t size, __u64 address,
			     struct signal_frame *frame)
{
	const ucontext_t *context = (const void *)bytes;
	const struct _aarch64_ctx *first = (const void *)context->uc_mcontext.__reserved;

	if (size < offsetof(ucontext_t, uc_mcontext.__reserved) + sizeof(*first) ||
	    first->magic != FPSIMD_MAGIC || first->size != sizeof(struct fpsimd_context) ||
	    context->uc_flags || context->uc_link)
		return false;
	frame->pc_slot = address + offsetof(ucontext_t, uc_mcontext.pc);
	frame->pc = context->uc_mcontext.pc;
	frame->sp = context->uc_mcontext.sp;
	return true;
}
#endif
