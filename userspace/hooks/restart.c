// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "tracee.h"

#define NO_TIMEOUT (-1)

/* Where a stopped thread's registers no longer say what the call was. */
#ifdef __aarch64__
#define CALL_IS_FORGOTTEN true
#else
#define CALL_IS_FORGOTTEN false
#endif

/**
 * struct fragile_call - one that has done nothing when it fails with EINTR; see signal(7)
 * @number: its own.
 * @timeout_arg: the argument that points to its relative timeout, or NO_TIMEOUT.
 * @is_in_ms: that is the timeout itself, in milliseconds.
 * @timed_out: its result then.
 */
static const struct fragile_call {
	long number;
	int timeout_arg;
	bool is_in_ms;
	long timed_out;
} fragile_calls[] = {
#ifdef SYS_epoll_wait
	{ SYS_epoll_wait, 3, true, 0 },
#endif
	{ SYS_epoll_pwait, 3, true, 0 },
	{ SYS_epoll_pwait2, 3, false, 0 },
	{ SYS_io_getevents, 4, false, 0 },
	{ SYS_rt_sigtimedwait, 2, false, -EAGAIN },
	{ SYS_semtimedop, 3, false, -EAGAIN },
	{ SYS_semop, NO_TIMEOUT, false, 0 },
	{ SYS_io_uring_enter, NO_TIMEOUT, false, 0 },
	/* These are fragile on a socket that has a timeout. */
	{ SYS_accept, NO_TIMEOUT, false, 0 },
	{ SYS_accept4, NO_TIMEOUT, false, 0 },
	{ SYS_connect, NO_TIMEOUT, false, 0 },
	{ SYS_preadv2, NO_TIMEOUT, false, 0 },
	{ SYS_pwritev2, NO_TIMEOUT, false, 0 },
	{ SYS_sendfile, NO_TIMEOUT, false, 0 },
	{ SYS_splice, NO_TIMEOUT, false, 0 },
	{ SYS_read, NO_TIMEOUT, false, 0 },
	{ SYS_readv, NO_TIMEOUT, false, 0 },
	{ SYS_recvfrom, NO_TIMEOUT, false, 0 },
	{ SYS_recvmsg, NO_TIMEOUT, false, 0 },
	{ SYS_recvmmsg, NO_TIMEOUT, false, 0 },
	{ SYS_write, NO_TIMEOUT, false, 0 },
	{ SYS_writev, NO_TIMEOUT, false, 0 },
	{ SYS_sendto, NO_TIMEOUT, false, 0 },
	{ SYS_sendmsg, NO_TIMEOUT, false, 0 },
	{ SYS_sendmmsg, NO_TIMEOUT, false, 0 },
};

static const struct fragile_call *find_fragile(long number)
{
	for (size_t i = 0; i < XPMU_COUNT(fragile_calls); i++) {
		if (fragile_calls[i].number == number)
			return &fragile_calls[i];
	}
	return NULL;
}

/* For a blocked thread, the file has the call's number, its arguments, the sp and the pc. */
void restart_before_interrupt(struct tracee *tracee)
{
	struct restart *restart;
	char text[256], *at;

	if (!CALL_IS_FORGOTTEN || tracee->restart.is_watched)
		return;
	restart = &tracee->restart;
	proc_read(tracee->tid, "syscall", text, sizeof(text));
	restart->call.number = strtol(text, &at, 10);
	for (int i = 0; i < REGS_NR_ARGS; i++)
		restart->call.args[i] = strtoull(at, &at, 16);
	strtoull(at, &at, 16);
	restart->pc = strtoull(at, NULL, 16);
}

const struct system_call *restart_blocked_in(const struct tracee *tracee,
					     const struct user_regs_struct *regs)
{
	const struct restart *restart = &tracee->restart;

	return restart->pc == REGS_PC(regs) + REGS_SYSCALL_SIZE ? &restart->call : NULL;
}

static bool is_ignored(pid_t tid, int signal)
{
	if (signal == SIGCHLD || signal == SIGCONT || signal == SIGURG || signal == SIGWINCH)
		return !proc_has_signal(tid, "SigCgt", signal);
	return proc_has_signal(tid, "SigIgn", signal);
}

/* Each restart starts the timeout anew, so a stream of signals would keep it from ever passing. */
static bool has_timed_out(const struct tracee *tracee, const struct fragile_call *fragile)
{
	double waited_s = (double)(xpmu_clock_ns() - tracee->restart.first_ns) / XPMU_NS_PER_S;
	struct timespec timeout;
	struct iovec here = { &timeout, sizeof(timeout) }, there = here;
	__u64 arg;

	if (fragile->timeout_arg == NO_TIMEOUT)
		return false;
	arg = tracee->restart.call.args[fragile->timeout_arg];
	if (fragile->is_in_ms)
		return (int)arg >= 0 && waited_s * 1000 >= (int)arg;
	memcpy(&there.iov_base, &arg, sizeof(arg));
	return process_vm_readv(tracee->tid, &here, 1, &there, 1, 0) == sizeof(timeout) &&
	       waited_s >= timeout.tv_sec + (double)timeout.tv_nsec / XPMU_NS_PER_S;
}

static bool find_call(struct restart *restart, const struct user_regs_struct *regs)
{
	struct system_call call;

	regs_get_call(regs, &call);
	if (CALL_IS_FORGOTTEN) {
		call.args[0] = restart->call.args[0];
		return restart->pc == REGS_PC(regs) && !memcmp(&call, &restart->call, sizeof(call));
	}
	restart->call = call;
	restart->pc = REGS_PC(regs);
	return true;
}

static void restart_call(struct tracee *tracee, struct user_regs_struct *regs)
{
	struct restart *restart = &tracee->restart;
	const struct fragile_call *fragile;

	if (!find_call(restart, regs))
		return;
	fragile = find_fragile(restart->call.number);
	if (!fragile ||
	    (tracee->stop == TRACEE_SIGNALLED && !is_ignored(tracee->tid, tracee->signal)))
		return;
	if (!restart->is_watched)
		restart->first_ns = xpmu_clock_ns();
	restart->is_entered = false;
	restart->is_watched = !has_timed_out(tracee, fragile);
	if (!restart->is_watched)
		REGS_RESULT(regs) = fragile->timed_out;
	else if (CALL_IS_FORGOTTEN)
		regs_set_call(regs, restart->pc - REGS_SYSCALL_SIZE, &restart->call);
	else
		REGS_RESULT(regs) = -ERESTARTNOHAND;
	tracee_set_regs(tracee, regs);
}

/* A handler's signal must still interrupt a call that has been rewound but not yet made again. */
static void interrupt_call(struct tracee *tracee, struct user_regs_struct *regs)
{
	struct restart *restart = &tracee->restart;

	if (!restart->is_entered && restart_blocked_in(tracee, regs)) {
		REGS_PC(regs) = restart->pc;
		REGS_RESULT(regs) = -EINTR;
		tracee_set_regs(tracee, regs);
	}
	restart->is_watched = false;
	restart->pc = 0;
}

/* As sigsuspend() has, whose caller must learn of any other signal that the mask lets in. */
static bool has_passing_mask(pid_t tid)
{
	__u64 lasting;

	return ptrace(PTRACE_GETSIGMASK, tid, sizeof(lasting), &lasting) ||
	       lasting != proc_signals(tid, "SigBlk");
}

void restart_after_handler(struct tracee *tracee)
{
	struct user_regs_struct regs;
	struct system_call call;
	long error;

	if (CALL_IS_FORGOTTEN || tracee_get_regs(tracee, &regs))
		return;
	regs_get_call(&regs, &call);
	error = -(long)REGS_RESULT(&regs);
	if (error != ERESTARTSYS && error != ERESTARTNOHAND && error != ERESTART_RESTARTBLOCK &&
	    (error != EINTR || !find_fragile(call.number)))
		return;
	if (call.number < 0 || has_passing_mask(tracee->tid))
		return;
	REGS_RESULT(&regs) = -ERESTARTNOINTR;
	tracee_set_regs(tracee, &regs);
}

void restart_at_stop(struct tracee *tracee)
{
	struct restart *restart = &tracee->restart;
	struct user_regs_struct regs;
	bool is_interrupted;

	if (tracee_get_regs(tracee, &regs))
		return;
	is_interrupted = (long)REGS_RESULT(&regs) == -EINTR;
	if (tracee->stop == TRACEE_IN_SYSCALL) {
		if (REGS_PC(&regs) != restart->pc || (restart->is_entered && !is_interrupted))
			*restart = (struct restart){ 0 };
		else if (!restart->is_entered)
			restart->is_entered = true;
		else /* Another thread may take the signal, and this one would not stop again. */
			tracee_interrupt(tracee);
	} else if (tracee->stop == TRACEE_SIGNALLED && restart->is_watched &&
		   !is_ignored(tracee->tid, tracee->signal)) {
		interrupt_call(tracee, &regs);
	} else if (is_interrupted && (tracee->stop != TRACEE_PAUSED || !tracee->is_job_stopped)) {
		restart_call(tracee, &regs);
	}
}
