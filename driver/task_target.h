/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the threads that a session's task counters follow. Everything here may sleep. */
#ifndef XPMU_TASK_TARGET_H
#define XPMU_TASK_TARGET_H

#include <linux/sched.h>

/* The threads of @named's process at one moment, or @named alone. Each holds a reference. */
struct xpmu_threads {
	struct task_struct *named;
	unsigned int count;
	struct task_struct *tasks[];
};

/* @pid is in the caller's namespace, and 0 is the caller. Returns the list or an ERR_PTR(). */
struct xpmu_threads *xpmu_threads_get(pid_t pid, bool whole_process);
void xpmu_threads_put(struct xpmu_threads *threads);

/* Whether the process now has a thread that is not in the list. */
bool xpmu_threads_have_grown(const struct xpmu_threads *threads);

/*
 * Checks that the caller may trace @task, and keeps it from gaining privileges by exec until it is
 * unlocked. Returns 0, -EACCES, -EINTR, or -ESRCH if it is exiting.
 */
int xpmu_task_lock_traceable(struct task_struct *task);
void xpmu_task_unlock(struct task_struct *task);

#endif
