/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One thread under PTRACE_SEIZE. Stops are only peeked at, so that a signal that one holds is still
 * delivered if xpmu dies. SIGCHLD must be blocked. Errors are as in libxpmu; -ESRCH is its end.
 */
#ifndef XPMU_HOOKS_TRACEE_H
#define XPMU_HOOKS_TRACEE_H

#include <signal.h>
#include <sys/ptrace.h>

#include "proc.h"
#include "restart.h"

enum tracee_stop {
	TRACEE_RUNNING,
	/* Between two instructions, where all its registers can be changed. */
	TRACEE_PAUSED,
	TRACEE_SIGNALLED,
	TRACEE_IN_SYSCALL,
	/* By clone(), fork() or vfork(). */
	TRACEE_CLONED,
	TRACEE_EXECED,
	TRACEE_EXITING,
	TRACEE_DEAD,
};

/**
 * struct tracee
 * @tid: as xpmu sees it.
 * @stop: where it was last seen.
 * @signal: what TRACEE_SIGNALLED is about to deliver.
 * @is_job_stopped: its process was stopped by a signal when it last paused.
 * @stops_at_call: when it is next resumed, it gets no further than the start of a system call.
 * @stopped_ns: when xpmu asked it to stop or saw it stop; 0 while it runs freely.
 * @restart: of its system call.
 */
struct tracee {
	pid_t tid;
	enum tracee_stop stop;
	int signal;
	bool is_job_stopped;
	bool stops_at_call;
	__u64 stopped_ns;
	struct restart restart;
};

/* Its children are seized too. Returns 0 or a negative errno, with no message. */
int tracee_seize(pid_t tid);

/* Whether @tid, or any child or tracee if that is 0, has something to report. Sets errno. */
bool tracee_peek(pid_t tid, siginfo_t *report);

/* Takes in what was peeked at. A death is left for tracee_reap(). */
void tracee_note(struct tracee *tracee, const siginfo_t *report);
void tracee_reap(pid_t tid);

/* Sleeps until some tracee may have something to report, or at most so long. */
void tracee_await_any(__u64 timeout_ns);

/* Waits for its next stop, and notes that. Fails, and leaves the report, at its end. */
int tracee_await(struct tracee *tracee);

/* Asks a running thread to pause. Other stops may come first, and each cancels the request. */
int tracee_interrupt(struct tracee *tracee);

/* Lets it go on as it would untraced; with @pause, only as far as the next TRACEE_PAUSED. */
void tracee_resume(struct tracee *tracee, bool pause);

/* Lets it go on by a ptrace request of the caller's choice, with no signal. */
int tracee_continue(struct tracee *tracee, enum __ptrace_request request);

/* It fails if the thread is not stopped, as when it has just been killed. */
int tracee_detach(struct tracee *tracee);

/* Whether any thread is still traced, be it known or not. */
bool tracee_any_is_left(void);

/* The new task of TRACEE_CLONED, or the thread's former id at TRACEE_EXECED. */
pid_t tracee_event_tid(const struct tracee *tracee);

/* A 32-bit thread gives -ENOEXEC. */
int tracee_get_regs(const struct tracee *tracee, struct user_regs_struct *regs);
int tracee_set_regs(const struct tracee *tracee, const struct user_regs_struct *regs);

/* On x86-64; no thread stops within a patch on arm64. */
bool tracee_has_shadow_stack(const struct tracee *tracee);

/* Changes nothing but what must be done before a paused thread's pc is changed. */
int tracee_leave_rseq(const struct tracee *tracee, int memory, struct user_regs_struct *regs);

#endif
