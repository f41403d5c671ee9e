// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * glibc cancels a thread by a signal whose handler unwinds the stack, and that would skip every
 * destructor if it began in a stub or a probe. So the signal is sent again until it lands elsewhere.
 * Stepping out would be quicker, but a thread that is being stepped dies with xpmu.
 */
#include <unistd.h>

#include "internal.h"

#define SIGCANCEL __SIGRTMIN
#define RUN_US 20
#define MAX_DELAYS 20000

bool cancels_delay(struct task *task)
{
	struct tracee *tracee = &task->tracee;
	unsigned int nr_delays = task->nr_cancel_delays;
	struct user_regs_struct regs;

	if (tracee->signal != SIGCANCEL)
		return false;
	/* The handler heeds only a signal from its own process. */
	if (ptrace(nr_delays ? PTRACE_SETSIGINFO : PTRACE_GETSIGINFO, tracee->tid, 0L,
		   &task->cancel))
		return false;
	task->nr_cancel_delays = 0;
	if (task->space->is_held || nr_delays == MAX_DELAYS || tracee_get_regs(tracee, &regs) ||
	    !space_has_arena_at(REGS_PC(&regs), task->space))
		return false;
	task->nr_cancel_delays = nr_delays + 1;
	tracee->signal = 0;
	task_resume(task);
	usleep(RUN_US);
	tgkill(task->pid, tracee->tid, SIGCANCEL);
	return true;
}
