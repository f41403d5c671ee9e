/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Some calls, such as epoll_wait(), fail with EINTR whenever their thread is woken, though no handler
 * runs. Tracing wakes threads for pauses and for ignored signals, so it restarts those calls.
 */
#ifndef XPMU_HOOKS_RESTART_H
#define XPMU_HOOKS_RESTART_H

#include "regs.h"

/**
 * struct restart
 * @call: the one that the thread was last seen in.
 * @pc: where that returns to, or 0 if there is none.
 * @is_watched: it was restarted, and the thread stops at system calls until it ends.
 * @is_entered: the thread has made it again.
 * @first_ns: when it was first restarted.
 */
struct restart {
	struct system_call call;
	__u64 pc;
	bool is_watched;
	bool is_entered;
	__u64 first_ns;
};

struct tracee;

void restart_before_interrupt(struct tracee *tracee);

/* For each TRACEE_PAUSED, TRACEE_SIGNALLED and TRACEE_IN_SYSCALL in the program's own code. */
void restart_at_stop(struct tracee *tracee);

/* For a signal that was due before the call that it interrupts: that is made after the handler. */
void restart_after_handler(struct tracee *tracee);

/* For regs_settle(). */
const struct system_call *restart_blocked_in(const struct tracee *tracee,
					     const struct user_regs_struct *regs);

#endif
