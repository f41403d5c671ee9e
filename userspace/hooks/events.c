// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows tasks through their births, execs, signals and ends. Nothing here waits for long. */
#include <sched.h>
#include <unistd.h>

#include "internal.h"
#include "privilege.h"

static __u64 clone_flags(const struct task *parent)
{
	struct user_regs_struct regs;
	struct system_call call;
	__u64 flags = 0;
	struct iovec here = { &flags, sizeof(flags) }, there = here;

	if (tracee_get_regs(&parent->tracee, &regs))
		return 0;
	regs_get_call(&regs, &call);
	switch (call.number) {
	case SYS_clone:
		return call.args[0];
	case SYS_clone3:
		memcpy(&there.iov_base, &call.args[0], sizeof(there.iov_base));
		if (process_vm_readv(parent->tracee.tid, &here, 1, &there, 1, 0) < 0)
			memory_read(parent->space->memory, call.args[0], &flags, sizeof(flags));
		return flags;
#ifdef SYS_vfork
	case SYS_vfork:
		return CLONE_VM | CLONE_VFORK;
#endif
	default:
		return 0;
	}
}

/* A task that cannot be kept track of must not be left stopped. */
static struct task *add_stray(struct hooks *hooks, pid_t tid)
{
	struct task *task = task_create(tid);

	if (!task) {
		hooks_fail(hooks, xpmu_no_memory());
		tracee_detach(&(struct tracee){ .tid = tid });
		return NULL;
	}
	task->next = hooks->strays;
	hooks->strays = task;
	return task;
}

static struct task *await_child(struct hooks *hooks, pid_t tid)
{
	struct task *child = task_find(hooks, tid) ?: add_stray(hooks, tid);

	/* One that is born while xpmu attaches may have been found already. */
	if (!child || child->space)
		return NULL;
	if (child->tracee.stop != TRACEE_RUNNING || !tracee_await(&child->tracee))
		return child;
	task_forget(hooks, child);
	return NULL;
}

static int share_space(struct task *child, const struct task *parent, __u64 flags)
{
	task_join(child, parent->space);
	child->is_borrowing = flags & CLONE_VFORK;
	if (parent->index == PROFILE_NONE)
		return 0;
	/* With descriptors of its own, its counters could not be closed after it. */
	return task_start_counting(child, flags & CLONE_SETTLS ? PROFILE_NONE : parent->index,
				   flags & CLONE_FILES);
}

static int copy_space(struct task *child, const struct task *parent)
{
	struct space *space = space_create(parent->space->hooks);

	if (!space)
		return xpmu_no_memory();
	space->program = parent->space->program;
	task_join(child, space);
	if (parent->space->ledger)
		return agent_inherit(child, parent);
	space->is_due = parent->space->is_due;
	return 0;
}

static void on_clone(struct hooks *hooks, struct task *parent)
{
	struct task *child = await_child(hooks, tracee_event_tid(&parent->tracee));
	__u64 flags = clone_flags(parent);
	bool is_thread;
	int error;

	if (!child)
		return;
	is_thread = proc_status(child->tracee.tid, "Tgid") == parent->pid;
	if (is_thread)
		child->pid = parent->pid;
	if (is_thread || program_is_wrapper(&parent->space->program))
		child->role = parent->role;
	if (is_thread || flags & CLONE_VM)
		error = share_space(child, parent, flags);
	else
		error = copy_space(child, parent);
	hooks_notify(hooks, error, space_name(parent->space), "has a child that is not counted");
	if (child->space)
		task_resume(child);
}

/* Returns whether it has been let go. */
static bool keep_privilege(struct hooks *hooks, struct task *task)
{
	const char *name = space_name(task->space);
	int error;

	if (!privilege_was_withheld(task->tracee.tid)) {
		if (*task->space->program.path != '/' && geteuid())
			hooks_notify(hooks, xpmu_fail(-EACCES, "its file may not be read"), name,
				     "is not hooked, and gets no privilege if it is set-user-ID");
		return false;
	}
	error = privilege_repeat_exec(&task->tracee);
	if (error) {
		hooks_notify(hooks, error, name, "runs without its set-user-ID or capabilities");
		return false;
	}
	hooks_notify(hooks, xpmu_fail(-EPERM, "it would lose its set-user-ID or capabilities"),
		     name, "and what it starts are not followed");
	task_let_go(hooks, task);
	return true;
}

/* The thread has taken its leader's id, and the rest of its process is gone. */
static void on_exec(struct hooks *hooks, struct task *leader)
{
	struct tracee tracee = leader->tracee;
	struct task *task = task_find(hooks, tracee_event_tid(&tracee)) ?: leader;
	enum program_role role = ROLE_DESCENDANT;
	struct space *space;

	if (task->space)
		role = program_role_after_exec(&task->space->program, task->role);
	if (task != leader)
		task_forget(hooks, task);
	task_forget(hooks, leader);
	task = add_stray(hooks, tracee.tid);
	if (!task)
		return;
	task->tracee.stop = tracee.stop;
	task->role = role;
	space = space_create(hooks);
	if (!space) {
		hooks_fail(hooks, xpmu_no_memory());
		return;
	}
	task_join(task, space);
	program_identify(&space->program, tracee.tid);
	if (keep_privilege(hooks, task))
		return;
	space->is_due = program_is_wine(&space->program) ||
			(*space->program.path == '/' &&
			 program_is_chosen(&space->program, hooks->options, tracee.tid, role));
	space->is_fresh = true;
	space->is_held = space->is_due;
	task_resume(task);
}

static void on_death(struct hooks *hooks, pid_t tid)
{
	struct task *task = task_find(hooks, tid);

	if (task)
		task_forget(hooks, task);
	if (tid != hooks->command)
		tracee_reap(tid);
}

static bool has_died(const siginfo_t *report)
{
	return report->si_code != CLD_TRAPPED;
}

static bool peek(struct hooks *hooks, siginfo_t *report)
{
	struct task *task;

	if (!tracee_peek(0, report))
		return false;
	if (report->si_pid != hooks->command || !has_died(report))
		return true;
	/* The command's end hides other reports, and its SIGCHLD was meant for our caller. */
	hooks->command_has_ended = true;
	for (const struct space *space = hooks->spaces; space; space = space->next) {
		for_each_task(task, space) {
			if (tracee_peek(task->tracee.tid, report))
				return true;
		}
	}
	return false;
}

bool events_take_one(struct hooks *hooks)
{
	siginfo_t report;
	struct task *task;

	if (!peek(hooks, &report))
		return false;
	if (has_died(&report)) {
		on_death(hooks, report.si_pid);
		return true;
	}
	task = task_find(hooks, report.si_pid) ?: add_stray(hooks, report.si_pid);
	if (!task)
		return true;
	tracee_note(&task->tracee, &report);
	if (task->tracee.stop == TRACEE_RUNNING)
		return true;
	hooks->saw_job_stop |= task->tracee.is_job_stopped;
	if (task->tracee.stop == TRACEE_EXECED) {
		on_exec(hooks, task);
	} else if (task->tracee.stop == TRACEE_EXITING) {
		task_describe(task);
		task_excuse(task);
		task_let_go(hooks, task);
	} else if (task->space) {
		if (task->tracee.stop == TRACEE_CLONED)
			on_clone(hooks, task);
		else
			restart_at_stop(&task->tracee);
		if (task->tracee.stop == TRACEE_SIGNALLED)
			faults_intercept(task);
		if (task->tracee.stop != TRACEE_SIGNALLED || !delays_put_off(task))
			task_resume(task);
	} else if (task->tracee.stop != TRACEE_PAUSED) {
		tracee_resume(&task->tracee, true);
	}
	return true;
}

static bool is_traced(const struct hooks *hooks, pid_t pid)
{
	const struct task *task;

	for (const struct space *space = hooks->spaces; space; space = space->next) {
		for_each_task(task, space) {
			if (task->pid == pid)
				return true;
		}
	}
	return false;
}

static struct task *find_orphan(const struct hooks *hooks)
{
	for (struct task *task = hooks->strays; task; task = task->next) {
		pid_t tid = task->tracee.tid;

		if (task->tracee.stop == TRACEE_PAUSED && proc_status(tid, "Tgid") == tid &&
		    !is_traced(hooks, proc_status(tid, "PPid")))
			return task;
	}
	return NULL;
}

/* Their hooks would count in their parents' ledgers. */
bool events_release_orphans(struct hooks *hooks)
{
	struct space *space = NULL;
	struct task *orphan;

	while ((orphan = find_orphan(hooks)) && (space = space_create(hooks))) {
		task_join(orphan, space);
		if (!space_open_memory(space))
			leftovers_find_arenas(space);
		agent_remove(space);
	}
	return space;
}
