// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <unistd.h>

#include "seccomp.h"
#include "userspace/lib/error.h"

static __u32 compute(__u16 code, __u32 a, __u32 b)
{
	switch (BPF_OP(code)) {
	case BPF_ADD:
		return a + b;
	case BPF_SUB:
		return a - b;
	case BPF_MUL:
		return a * b;
	case BPF_DIV:
		return b ? a / b : 0;
	case BPF_OR:
		return a | b;
	case BPF_AND:
		return a & b;
	case BPF_XOR:
		return a ^ b;
	case BPF_LSH:
		return a << b % 32;
	case BPF_RSH:
		return a >> b % 32;
	default:
		return -a;
	}
}

static __u32 jump_distance(const struct sock_filter *insn, __u32 a, __u32 b)
{
	switch (BPF_OP(insn->code)) {
	case BPF_JEQ:
		return a == b ? insn->jt : insn->jf;
	case BPF_JGT:
		return a > b ? insn->jt : insn->jf;
	case BPF_JGE:
		return a >= b ? insn->jt : insn->jf;
	case BPF_JSET:
		return a & b ? insn->jt : insn->jf;
	default:
		return insn->k;
	}
}

static __u32 load(const struct sock_filter *insn, const struct seccomp_data *data,
		  const __u32 *slots)
{
	__u32 value = insn->k;

	if (BPF_MODE(insn->code) == BPF_ABS)
		memcpy(&value, (const char *)data + insn->k, sizeof(value));
	else if (BPF_MODE(insn->code) == BPF_MEM)
		value = slots[insn->k];
	else if (BPF_MODE(insn->code) == BPF_LEN)
		value = sizeof(*data);
	return value;
}

/* The kernel has checked the filter's offsets and jumps, and that it ends. */
static __u32 run_filter(const struct sock_filter *insn, const struct seccomp_data *data)
{
	__u32 a = 0, x = 0, slots[BPF_MEMWORDS] = { 0 };

	for (;; insn++) {
		__u32 operand = BPF_SRC(insn->code) == BPF_X ? x : insn->k;

		switch (BPF_CLASS(insn->code)) {
		case BPF_LD:
			a = load(insn, data, slots);
			break;
		case BPF_LDX:
			x = load(insn, data, slots);
			break;
		case BPF_ST:
			slots[insn->k] = a;
			break;
		case BPF_STX:
			slots[insn->k] = x;
			break;
		case BPF_ALU:
			a = compute(insn->code, a, operand);
			break;
		case BPF_JMP:
			insn += jump_distance(insn, a, operand);
			break;
		case BPF_RET:
			return BPF_RVAL(insn->code) == BPF_A ? a : insn->k;
		default:
			if (BPF_MISCOP(insn->code) == BPF_TAX)
				x = a;
			else
				a = x;
		}
	}
}

/* Returns 1 if all filters allow the call, 0 if one does not, or -1 if we may not read them. */
static int ask_filters(pid_t tid, const struct seccomp_data *data)
{
	static struct sock_filter filter[BPF_MAXINSNS];
	long index;

	for (index = 0; ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, filter) > 0; index++) {
		__u32 action = run_filter(filter, data) & SECCOMP_RET_ACTION_FULL;

		if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG)
			return 0;
	}
	return index ? 1 : -1;
}

/* A container's filters, which its first process or xpmu has too, fail calls rather than kill. */
static bool has_own_filters(pid_t tid)
{
	long long count = proc_status(tid, "Seccomp_filters");
	char first[32] = "0";

	proc_field(tid, "root/proc/1/status", "Seccomp_filters", first, sizeof(first));
	return count > proc_status(getpid(), "Seccomp_filters") && count > strtoll(first, NULL, 10);
}

int seccomp_check(const struct tracee *tracee, const struct system_call *call, __u64 pc)
{
	struct seccomp_data data = { call->number, REGS_AUDIT_ARCH, pc, { 0 } };
	long long mode = proc_status(tracee->tid, "Seccomp");
	int verdict = 0;

	if (mode <= SECCOMP_MODE_DISABLED)
		return 0;
	memcpy(data.args, call->args, sizeof(data.args));
	if (mode == SECCOMP_MODE_FILTER)
		verdict = ask_filters(tracee->tid, &data);
	if (!verdict)
		return xpmu_fail(-EPERM, "its seccomp filter forbids system call %ld",
				 call->number);
	if (verdict < 0 && has_own_filters(tracee->tid))
		return xpmu_fail(
			-EPERM,
			"it has a seccomp filter of its own, which might kill it and which only root may read");
	return 0;
}
