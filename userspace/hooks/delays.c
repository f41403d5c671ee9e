// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Stubs and probes cannot be unwound. So a signal whose handler does that is sent again until it
 * lands elsewhere: glibc's for cancelling a thread, and those by which a program samples itself.
 * Stepping out would be quicker, but a thread that is being stepped dies with xpmu.
 */
#include <sys/param.h>
#include <unistd.h>

#include "internal.h"

#define FIRST_RUN_US 20
#define MAX_RUN_US 1000

static const struct {
	int signal;
	unsigned int max_count;
} kinds[NR_DELAYS] = {
	[DELAY_CANCEL] = { __SIGRTMIN, 20000 },
	[DELAY_PROFILE] = { SIGPROF, 1000 },
	[DELAY_VIRTUAL] = { SIGVTALRM, 1000 },
};

/* A sample waits only up to the next system call, and a probe that reads counters may make those. */
static bool may_delay_sample(const struct task *task)
{
	return !task->space->hooks->profile->nr_counters &&
	       proc_has_signal(task->tracee.tid, "SigCgt", task->tracee.signal);
}

static void run_and_resend(struct task *task, const struct delay *delay, bool is_sample)
{
	const siginfo_t *info = &delay->info;
	struct tracee *tracee = &task->tracee;

	tracee->signal = 0;
	/* It must be pending again before the program can stop its timer or drop its handler. */
	tracee->stops_at_call = is_sample;
	task_resume(task);
	usleep(delay->run_us);
	tracee->stopped_ns = xpmu_clock_ns();
	/* The kernel takes only some kinds of details from another process. */
	if (syscall(SYS_rt_tgsigqueueinfo, task->pid, tracee->tid, info->si_signo, info))
		tgkill(task->pid, tracee->tid, info->si_signo);
}

bool delays_put_off(struct task *task)
{
	struct tracee *tracee = &task->tracee;
	struct user_regs_struct regs;
	unsigned int kind = 0, count;
	struct delay *delay;

	while (kinds[kind].signal != tracee->signal) {
		if (++kind == NR_DELAYS)
			return false;
	}
	delay = &task->delays[kind];
	count = delay->count;
	/* Some handlers heed only a signal from their own process. */
	if (ptrace(count ? PTRACE_SETSIGINFO : PTRACE_GETSIGINFO, tracee->tid, 0L, &delay->info))
		return false;
	delay->count = 0;
	if (count && kind != DELAY_CANCEL)
		restart_after_handler(tracee);
	if (task->space->is_held || count == kinds[kind].max_count ||
	    tracee_get_regs(tracee, &regs) || !space_has_arena_at(REGS_PC(&regs), task->space) ||
	    (!count && kind != DELAY_CANCEL && !may_delay_sample(task)))
		return false;
	/* On a slow or busy machine, the thread may not have got to run. */
	if (!count)
		delay->run_us = FIRST_RUN_US;
	else if (delay->pc == REGS_PC(&regs))
		delay->run_us = MIN(2 * delay->run_us, MAX_RUN_US);
	delay->pc = REGS_PC(&regs);
	delay->count = count + 1;
	run_and_resend(task, delay, kind != DELAY_CANCEL);
	return true;
}
