// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "compat.h"
#include "task_target.h"

static struct task_struct *get_task(pid_t nr)
{
	struct task_struct *task;
	struct pid *pid;

	if (!nr)
		return get_task_struct(current);
	pid = find_get_pid(nr);
	task = get_pid_task(pid, PIDTYPE_PID);
	put_pid(pid);
	return task;
}

struct xpmu_threads *xpmu_threads_get(pid_t pid, bool whole_process)
{
	struct task_struct *named = get_task(pid), *task;
	struct xpmu_threads *threads;
	unsigned int room;

	if (!named)
		return ERR_PTR(-ESRCH);
	room = whole_process ? get_nr_threads(named) : 1;
	threads = kvzalloc(struct_size(threads, tasks, room), GFP_KERNEL_ACCOUNT);
	if (!threads) {
		put_task_struct(named);
		return ERR_PTR(-ENOMEM);
	}
	threads->named = named;
	if (!whole_process) {
		threads->tasks[threads->count++] = get_task_struct(named);
		return threads;
	}

	rcu_read_lock();
	for_each_thread(named, task) {
		if (threads->count == room)
			break;
		threads->tasks[threads->count++] = get_task_struct(task);
	}
	rcu_read_unlock();
	return threads;
}

void xpmu_threads_put(struct xpmu_threads *threads)
{
	for (unsigned int i = 0; i < threads->count; i++)
		put_task_struct(threads->tasks[i]);
	put_task_struct(threads->named);
	kvfree(threads);
}

/* New threads join the process's list at its end, so the last one tells. */
bool xpmu_threads_have_grown(const struct xpmu_threads *threads)
{
	struct task_struct *task, *last = NULL;

	rcu_read_lock();
	for_each_thread(threads->named, task)
		last = task;
	rcu_read_unlock();

	for (unsigned int i = 0; i < threads->count; i++) {
		if (threads->tasks[i] == last)
			return false;
	}
	return last;
}

static bool is_callers_own(const struct cred *theirs)
{
	const struct cred *ours = current_cred();

	return uid_eq(ours->uid, theirs->uid) && uid_eq(ours->uid, theirs->euid) &&
	       uid_eq(ours->uid, theirs->suid) && gid_eq(ours->gid, theirs->gid) &&
	       gid_eq(ours->gid, theirs->egid) && gid_eq(ours->gid, theirs->sgid) &&
	       ours->user_ns == theirs->user_ns &&
	       cap_issubset(theirs->cap_permitted, ours->cap_permitted);
}

/*
 * The rule of ptrace_may_access() for PTRACE_MODE_READ_REALCREDS, which modules cannot call. Nor
 * can they ask the security modules. It is stricter on one point: an undumpable task needs
 * CAP_SYS_PTRACE in the initial user namespace.
 */
static bool may_trace(struct task_struct *task)
{
	const struct cred *theirs;
	bool allowed;

	if (same_thread_group(task, current))
		return true;

	theirs = get_task_cred(task);
	allowed = is_callers_own(theirs) || ns_capable(theirs->user_ns, CAP_SYS_PTRACE);
	put_cred(theirs);

	/* Pairs with commit_creds(), which makes a task undumpable before it changes its ids. */
	smp_rmb();
	return allowed && (xpmu_task_is_dumpable(task) || capable(CAP_SYS_PTRACE));
}

/*
 * An exec that gains privileges holds exec_update_lock while it changes the credentials and
 * detaches all perf events. So an event made under the lock is either refused or detached.
 */
int xpmu_task_lock_traceable(struct task_struct *task)
{
	if (down_read_killable(&task->signal->exec_update_lock))
		return -EINTR;
	if (may_trace(task) && !(READ_ONCE(task->flags) & PF_EXITING))
		return 0;
	xpmu_task_unlock(task);
	return READ_ONCE(task->flags) & PF_EXITING ? -ESRCH : -EACCES;
}

void xpmu_task_unlock(struct task_struct *task)
{
	up_read(&task->signal->exec_update_lock);
}
