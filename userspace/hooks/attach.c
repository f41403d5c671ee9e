// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "internal.h"
#include "userspace/lib/sysfs.h"

#define YAMA_NO_ATTACH 3

static int explain_refusal(pid_t tid, int error)
{
	pid_t tracer = proc_status(tid, "TracerPid");
	char name[XPMU_NAME_SIZE] = "";
	long long scope = 0;

	if (error == -ESRCH || proc_is_dead(tid))
		return xpmu_fail(-ESRCH, "it has ended");
	if (tracer > 0) {
		proc_field(tracer, "status", "Name", name, sizeof(name));
		return xpmu_fail(-EBUSY, "%s (process %d) is tracing it already", name, tracer);
	}
	if (geteuid() && proc_status(tid, "Uid") != getuid())
		return xpmu_fail(error,
				 "it belongs to another user; run xpmu as that user or as root");
	xpmu_sysfs_read_number("/proc/sys/kernel/yama", "ptrace_scope", &scope);
	if (scope >= YAMA_NO_ATTACH)
		return xpmu_fail(error,
				 "kernel.yama.ptrace_scope is %lld, which forbids all tracing",
				 scope);
	if (scope && geteuid())
		return xpmu_fail(
			error, "kernel.yama.ptrace_scope is %lld; set it to 0, or run xpmu as root",
			scope);
	return xpmu_fail(error, "ptrace() failed: %s; this takes CAP_SYS_PTRACE", strerror(-error));
}

int attach_thread(struct space *space, pid_t pid, pid_t tid, enum program_role role)
{
	struct task *task = task_create(tid);
	int error;

	if (!task)
		return xpmu_no_memory();
	error = tracee_seize(tid);
	if (error) {
		free(task);
		return explain_refusal(tid, error);
	}
	task->pid = pid;
	task->role = role;
	task_join(task, space);
	return 0;
}

static int list_threads(pid_t pid, pid_t **tids)
{
	char folder[32];
	int count;

	snprintf(folder, sizeof(folder), "/proc/%d/task", pid);
	count = proc_list(folder, tids);
	return count < 0 ? xpmu_fail(-ESRCH, "there is no such process") : count;
}

/* Returns how many were new. Those that a seized thread starts are traced from birth. */
static int attach_threads(struct space *space, pid_t pid, enum program_role role)
{
	pid_t *tids;
	int count = list_threads(pid, &tids), result = count < 0 ? count : 0;

	for (int i = 0; i < count && result >= 0; i++) {
		int error;

		if (task_find(space->hooks, tids[i]))
			continue;
		error = attach_thread(space, pid, tids[i], role);
		if (!error)
			result++;
		else if (error != -ESRCH && proc_status(tids[i], "TracerPid") != gettid())
			result = error;
	}
	free(tids);
	return result;
}

/* A clone() that was under way at the seize is not reported, but is over once its thread pauses. */
static int attach_all_threads(struct space *space, pid_t pid, enum program_role role)
{
	int result;

	while ((result = attach_threads(space, pid, role)) > 0) {
		space->is_held = false;
		result = space->is_due ? space_hold(space) : 0;
		if (result)
			return result;
	}
	return result ?: space->tasks ? 0 : xpmu_fail(-ESRCH, "it has ended");
}

/* The first thread may have ended before the others. */
static int find_live_thread(pid_t pid)
{
	pid_t *tids;
	int count = list_threads(pid, &tids), tid = 0;

	for (int i = 0; i < count && !tid; i++)
		tid = proc_is_dead(tids[i]) ? 0 : tids[i];
	free(tids);
	return count < 0 ? count : tid ?: xpmu_fail(-ESRCH, "it has ended");
}

static int attach_one(struct hooks *hooks, pid_t pid, enum program_role role)
{
	int tid = find_live_thread(pid), result;
	struct program prepared;
	struct space *space;

	if (tid < 0)
		return tid;
	space = space_create(hooks);
	if (!space)
		return xpmu_no_memory();
	program_identify(&space->program, tid);
	if (proc_status(tid, "TracerPid") > 0)
		return explain_refusal(tid, -EPERM);
	/* Its signals wait for xpmu from the first seize on, so what is slow comes before. */
	if (*space->program.path == '/' &&
	    program_is_chosen(&space->program, hooks->options, tid, role)) {
		result = agent_prepare(space, tid);
		if (result)
			return result;
		space->is_due = true;
	}
	result = attach_all_threads(space, pid, role);
	if (result) {
		space->is_due = false;
		space_resume(space);
		return result;
	}

	/* If it has made an exec meanwhile, it is prepared anew at the next update. */
	program_identify(&prepared, space->is_held ? space->tasks->tracee.tid : tid);
	if (strcmp(prepared.path, space->program.path) != 0) {
		space->program = prepared;
		space->is_due = program_is_chosen(&prepared, hooks->options, pid, role);
	} else if (space->is_due) {
		result = agent_install(space);
		space->is_due = false;
	}
	space_resume(space);
	return result;
}

/* Each is attached before its children are looked for, so that none is born unseen. */
static int attach_children(struct hooks *hooks, pid_t parent)
{
	pid_t *pids;
	int count = proc_list("/proc", &pids), error = 0;

	if (count < 0)
		return xpmu_fail(count, "cannot list the processes: %s", strerror(-count));
	for (int i = 0; i < count && !error; i++) {
		char name[32];

		if (pids[i] == getpid() || proc_status(pids[i], "PPid") != parent ||
		    proc_status(pids[i], "TracerPid") == gettid())
			continue;
		snprintf(name, sizeof(name), "process %d", pids[i]);
		hooks_notify(hooks, attach_one(hooks, pids[i], ROLE_DESCENDANT), name,
			     "is not hooked");
		error = attach_children(hooks, pids[i]);
	}
	free(pids);
	return error;
}

int attach_process(struct hooks *hooks, pid_t pid)
{
	int error = attach_one(hooks, pid, ROLE_ATTACHED);

	if (error)
		return xpmu_fail(error, "cannot attach to process %d: %s", pid, xpmu_error());
	return hooks->options->process ? attach_children(hooks, pid) : 0;
}
