// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/rseq.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "tracee.h"
#include "userspace/lib/error.h"

#define OPTIONS                                                                                   \
	(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | \
	 PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT)
#define SYSCALL_TRAP (SIGTRAP | 0x80)
#define DEATH_CHECK_NS (20 * XPMU_NS_PER_MS)

static int has_ended(void)
{
	return xpmu_fail(-ESRCH, "it has ended");
}

int tracee_seize(pid_t tid)
{
	return ptrace(PTRACE_SEIZE, tid, 0L, (long)OPTIONS) ? -errno : 0;
}

bool tracee_peek(pid_t tid, siginfo_t *report)
{
	errno = 0;
	report->si_pid = 0;
	return !waitid(tid ? P_PID : P_ALL, tid, report, WEXITED | WNOHANG | WNOWAIT | __WALL) &&
	       report->si_pid;
}

static enum tracee_stop stop_of(const siginfo_t *report)
{
	if (report->si_code != CLD_TRAPPED)
		return TRACEE_DEAD;
	switch (report->si_status >> 8) {
	case 0:
		return report->si_status == SYSCALL_TRAP ? TRACEE_IN_SYSCALL : TRACEE_SIGNALLED;
	case PTRACE_EVENT_STOP:
		return TRACEE_PAUSED;
	case PTRACE_EVENT_EXEC:
		return TRACEE_EXECED;
	case PTRACE_EVENT_EXIT:
		return TRACEE_EXITING;
	default:
		return TRACEE_CLONED;
	}
}

void tracee_note(struct tracee *tracee, const siginfo_t *report)
{
	siginfo_t taken = { 0 };

	tracee->stop = stop_of(report);
	tracee->signal = report->si_status & 0xff;
	tracee->stopped_ns = tracee->stopped_ns ?: xpmu_clock_ns();
	if (tracee->stop != TRACEE_PAUSED && tracee->stop != TRACEE_EXECED)
		return;
	/*
	 * A pause may last, and would hide other threads' reports. After an exec that changed the
	 * thread's id, newer kernels refuse requests until the report is taken.
	 */
	waitid(P_PID, tracee->tid, &taken, WSTOPPED | WNOHANG | __WALL);
	/* It has been killed since, and must go on to report its death. */
	if (!taken.si_pid || stop_of(&taken) != tracee->stop) {
		if (taken.si_pid)
			tracee_continue(tracee, PTRACE_CONT);
		tracee->stop = TRACEE_RUNNING;
	} else if (tracee->stop == TRACEE_PAUSED) {
		tracee->is_job_stopped = tracee->signal != SIGTRAP;
	}
}

void tracee_reap(pid_t tid)
{
	waitpid(tid, NULL, WNOHANG | __WALL);
}

void tracee_await_any(__u64 timeout_ns)
{
	struct timespec timeout = { timeout_ns / XPMU_NS_PER_S, timeout_ns % XPMU_NS_PER_S };
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigtimedwait(&signals, NULL, &timeout);
}

int tracee_await(struct tracee *tracee)
{
	__u64 check_ns = xpmu_clock_ns() + DEATH_CHECK_NS;
	siginfo_t report;

	/* A blocking wait would never see a leader die before its threads have been reaped. */
	while (!tracee_peek(tracee->tid, &report)) {
		if (errno == ECHILD || (xpmu_clock_ns() >= check_ns && proc_is_dead(tracee->tid)))
			return has_ended();
		tracee_await_any(DEATH_CHECK_NS);
	}
	if (stop_of(&report) >= TRACEE_EXECED)
		return has_ended();
	tracee_note(tracee, &report);
	return tracee->stop == TRACEE_RUNNING ? has_ended() : 0;
}

int tracee_interrupt(struct tracee *tracee)
{
	restart_before_interrupt(tracee);
	tracee->stopped_ns = tracee->stopped_ns ?: xpmu_clock_ns();
	return ptrace(PTRACE_INTERRUPT, tracee->tid, 0L, 0L) ? has_ended() : 0;
}

static int let_run(struct tracee *tracee, enum __ptrace_request request)
{
	long signal = tracee->stop == TRACEE_SIGNALLED ? tracee->signal : 0;

	tracee->stop = TRACEE_RUNNING;
	return ptrace(request, tracee->tid, 0L, signal) ? has_ended() : 0;
}

void tracee_resume(struct tracee *tracee, bool pause)
{
	enum __ptrace_request request =
		tracee->restart.is_watched || tracee->stops_at_call ? PTRACE_SYSCALL : PTRACE_CONT;

	tracee->stops_at_call = false;
	if (pause)
		ptrace(PTRACE_INTERRUPT, tracee->tid, 0L, 0L);
	else
		tracee->stopped_ns = 0;
	if (!pause && tracee->stop == TRACEE_PAUSED && tracee->is_job_stopped)
		request = PTRACE_LISTEN;
	let_run(tracee, request);
}

int tracee_continue(struct tracee *tracee, enum __ptrace_request request)
{
	tracee->signal = 0;
	return let_run(tracee, request);
}

int tracee_detach(struct tracee *tracee)
{
	return let_run(tracee, PTRACE_DETACH);
}

bool tracee_any_is_left(void)
{
	/* This flag leaves out an ordinary child, but no tracee. */
	return !waitid(P_ALL, 0, &(siginfo_t){ 0 }, WEXITED | WNOHANG | WNOWAIT | __WCLONE);
}

pid_t tracee_event_tid(const struct tracee *tracee)
{
	unsigned long message = 0;

	ptrace(PTRACE_GETEVENTMSG, tracee->tid, 0L, &message);
	return message;
}

int tracee_get_regs(const struct tracee *tracee, struct user_regs_struct *regs)
{
	struct iovec vector = { regs, sizeof(*regs) };

	if (ptrace(PTRACE_GETREGSET, tracee->tid, (long)NT_PRSTATUS, &vector))
		return has_ended();
	if (vector.iov_len != sizeof(*regs))
		return xpmu_fail(-ENOEXEC, "it is a 32-bit program");
	return 0;
}

int tracee_set_regs(const struct tracee *tracee, const struct user_regs_struct *regs)
{
	struct iovec vector = { (void *)regs, sizeof(*regs) };

	return ptrace(PTRACE_SETREGSET, tracee->tid, (long)NT_PRSTATUS, &vector) ? has_ended() : 0;
}

bool tracee_has_shadow_stack(const struct tracee *tracee)
{
	char features[64];

	return proc_field(tracee->tid, "status", "x86_Thread_features", features,
			  sizeof(features)) &&
	       strstr(features, "shstk");
}

/* The stop has preempted a restartable sequence, which the kernel aborts only if the pc is in it. */
int tracee_leave_rseq(const struct tracee *tracee, int memory, struct user_regs_struct *regs)
{
	struct __ptrace_rseq_configuration area;
	struct rseq_cs section;
	__u64 address;

	if (ptrace(PTRACE_GET_RSEQ_CONFIGURATION, tracee->tid, sizeof(area), &area) <= 0 ||
	    !area.rseq_abi_pointer ||
	    memory_read(memory, area.rseq_abi_pointer + offsetof(struct rseq, rseq_cs), &address,
			sizeof(address)) ||
	    !address || memory_read(memory, address, &section, sizeof(section)) ||
	    REGS_PC(regs) - section.start_ip >= section.post_commit_offset)
		return 0;
	REGS_PC(regs) = section.abort_ip;
	return tracee_set_regs(tracee, regs);
}
