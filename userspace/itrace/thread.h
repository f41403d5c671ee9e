/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moves one thread on through ptrace, so that the program behaves as it would have. */
#ifndef XPMU_ITRACE_THREAD_H
#define XPMU_ITRACE_THREAD_H

#include <signal.h>

#include "cpu.h"

/* Every arm64 CPU has two, and most have four or six. */
#define THREAD_MAX_BREAKPOINTS 4

enum thread_stop {
	/* It got where it was sent. */
	THREAD_ARRIVED,
	/* A signal came first. Its handler, if it has one, has returned. */
	THREAD_SIGNALLED,
	/* The trace is over, and the thread's outcome says why. */
	THREAD_DONE,
};

/**
 * struct thread - set the first four, and zero the rest
 * @tid: it must be stopped, and attached by PTRACE_SEIZE.
 * @is_child: its end is left for the caller to wait for.
 * @should_stop: is asked some times a second.
 * @data: for that.
 * @state: its registers.
 * @memory_fd: its /proc/PID/mem.
 * @guard: the address of guard.h's page, or 0.
 * @outcome: after THREAD_DONE.
 * @nr_handlers: signals whose handlers have run.
 * @signal: to be delivered when it goes on, or 0.
 * @is_asked: @should_stop has said so.
 * @is_gone: it has died.
 * @may_be_in_syscall: it has not yet moved, so it may be about to restart one.
 * @has_open_trap: SIGTRAP is known not to be blocked.
 * @blocks_trap: the program has it blocked, and is to get that back.
 * @on_alarm: what this process had.
 * @own_mask: the same.
 */
struct thread {
	pid_t tid;
	bool is_child;
	bool (*should_stop)(void *data);
	void *data;

	struct cpu_state state;
	int memory_fd;
	__u64 guard;
	enum itrace_outcome outcome;
	__u64 nr_handlers;
	int signal;
	bool is_asked;
	bool is_gone;
	bool may_be_in_syscall;
	bool has_open_trap;
	bool blocks_trap;
	struct sigaction on_alarm;
	sigset_t own_mask;
};

/* Uses SIGALRM until thread_release(), which must follow whatever this returns. */
int thread_take(struct thread *thread);

/* Lets it run on as it would have. */
void thread_release(struct thread *thread);

/* Sets the outcome, and says THREAD_DONE. For ITRACE_FAILED, set the error's message first. */
enum thread_stop thread_end(struct thread *thread, enum itrace_outcome outcome);

int thread_set_pc(struct thread *thread, __u64 address);

/* One instruction, or one round of a string instruction. */
enum thread_stop thread_step(struct thread *thread, const struct cpu_instruction *instruction);

/*
 * Runs at full speed until it is at one of @addresses. This takes hardware breakpoints, since other
 * threads run the same code. Returns false, with nothing done, if there are too few.
 */
bool thread_run_to(struct thread *thread, const __u64 *addresses, size_t count,
		   enum thread_stop *stop);

/* The system call that it is at, which a signal can come before: see @was_entered. */
enum thread_stop thread_run_syscall(struct thread *thread, bool *was_entered);

#endif
