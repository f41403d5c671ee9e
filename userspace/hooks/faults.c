// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A handler, an unwinder or a core dump must find a fault where the program has the instruction, and
 * a handler may go on at the next one. So a fault in a stub costs its function its hooks. The signal
 * is dropped, as the instruction faults again wherever it is run next, with or without xpmu.
 */
#include "internal.h"

#define FAULTED "it faulted, and was not hooked from then on"
#define OVERFLOWED "its stack had no room for a probe, and it was not hooked from then on"

static bool will_recur(const siginfo_t *info)
{
	if (info->si_code <= 0)
		return false;
	if (info->si_signo == SIGSEGV)
		return info->si_code != SEGV_MTEAERR;
	if (info->si_signo == SIGBUS)
		return info->si_code != BUS_MCEERR_AO;
	return info->si_signo == SIGFPE || info->si_signo == SIGILL;
}

static const struct placement *find_origin(const struct space *space, __u64 pc,
					   struct plan_origin *origin)
{
	for (size_t i = 0; i < space->nr_placements; i++) {
		const struct placement *placement = &space->placements[i];

		if (placement->block &&
		    plan_find_origin(placement->module->public.plan, &placement->place, pc, origin))
			return placement;
	}
	return NULL;
}

void faults_intercept(struct task *task)
{
	struct tracee *tracee = &task->tracee;
	struct user_regs_struct regs;
	struct plan_origin origin;
	siginfo_t info;

	/* The parent of a vfork() cannot be held until its child has gone on. */
	if (task->is_borrowing || ptrace(PTRACE_GETSIGINFO, tracee->tid, 0L, &info) ||
	    !will_recur(&info) || tracee_get_regs(tracee, &regs) ||
	    !find_origin(task->space, REGS_PC(&regs), &origin))
		return;
	/* The stub's return address would stay on a shadow stack. */
	if (origin.is_in_call && tracee_has_shadow_stack(tracee))
		return;
	task->fault_pc = REGS_PC(&regs);
	task->fault_is_caught = proc_has_signal(tracee->tid, "SigCgt", tracee->signal);
	tracee->signal = 0;
}

static void list_as_skipped(struct space *space, struct hooks_module *module,
			    const struct plan_origin *origin)
{
	const char *reason = origin->is_in_probe ? OVERFLOWED : FAULTED;

	module->skipped[origin->function] = reason;
	hooks_notify(space->hooks, xpmu_fail(-EFAULT, "%s", reason),
		     basename(symbols_info(module->symbols)->path),
		     "has a function that is counted only in part");
}

static int move_back(struct task *task, __u64 pc)
{
	const struct placement *placement;
	struct user_regs_struct regs;
	struct plan_origin origin;
	int error = tracee_get_regs(&task->tracee, &regs);

	/* Another signal's handler may have begun, after which it will fault again. */
	if (error || REGS_PC(&regs) != pc)
		return error;
	placement = find_origin(task->space, pc, &origin);
	if (!placement)
		return 0;
	error = placements_revert_function(task->space, placement, origin.function);
	if (error)
		return error;
	if (task->fault_is_caught || origin.is_in_probe)
		list_as_skipped(task->space, &placement->module->public, &origin);
	REGS_PC(&regs) = origin.pc;
	REGS_SP(&regs) += origin.pushed;
	return tracee_set_regs(&task->tracee, &regs);
}

bool faults_serve(struct space *space)
{
	struct task *task = space->tasks;
	int error;

	while (task && !task->fault_pc)
		task = task->next;
	if (!task)
		return false;
	error = space_hold(space);
	for_each_task(task, space) {
		if (!error && task->fault_pc)
			error = move_back(task, task->fault_pc);
		task->fault_pc = 0;
	}
	if (error != -ESRCH)
		hooks_fail(space->hooks, error);
	return true;
}
