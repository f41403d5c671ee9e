// SPDX-License-Identifier: GPL-2.0-or-later
#include "internal.h"

struct task *task_create(pid_t tid)
{
	struct task *task = calloc(1, sizeof(*task));

	if (task) {
		task->tracee.tid = tid;
		task->pid = tid;
		task->index = PROFILE_NONE;
	}
	return task;
}

static struct task *find_in(struct task *task, pid_t tid)
{
	while (task && task->tracee.tid != tid)
		task = task->next;
	return task;
}

struct task *task_find(const struct hooks *hooks, pid_t tid)
{
	struct task *task = find_in(hooks->strays, tid);

	for (const struct space *space = hooks->spaces; space && !task; space = space->next)
		task = find_in(space->tasks, tid);
	return task;
}

static void unlink_from(struct task **link, const struct task *task)
{
	while (*link && *link != task)
		link = &(*link)->next;
	if (*link)
		*link = task->next;
}

void task_join(struct task *task, struct space *space)
{
	unlink_from(&space->hooks->strays, task);
	task->space = space;
	task->next = space->tasks;
	space->tasks = task;
}

void task_forget(struct hooks *hooks, struct task *task)
{
	task_stop_counting(task);
	unlink_from(task->space ? &task->space->tasks : &hooks->strays, task);
	free(task);
}

void task_let_go(struct hooks *hooks, struct task *task)
{
	task_stop_counting(task);
	if (!tracee_detach(&task->tracee)) {
		task_forget(hooks, task);
	} else if (task->space) {
		unlink_from(&task->space->tasks, task);
		task->space = NULL;
		task->next = hooks->strays;
		hooks->strays = task;
	}
}

void task_describe(const struct task *task)
{
	struct profile_thread *row;
	char name[XPMU_NAME_SIZE];
	int length;

	if (task->index == PROFILE_NONE)
		return;
	row = &task->space->hooks->profile->threads[task->index];
	length = proc_read(task->tracee.tid, "comm", name, sizeof(name));
	if (length > 0)
		snprintf(row->name, sizeof(row->name), "%.*s", length - 1, name);
	proc_field(task->tracee.tid, "status", "Cpus_allowed_list", row->affinity,
		   sizeof(row->affinity));
}

int task_start_counting(struct task *task, __u32 twin, bool with_counters)
{
	struct space *space = task->space;
	struct profile *profile = space->hooks->profile;
	struct profile_thread *row = xpmu_append(profile->threads, profile->nr_threads);
	long long inner_tid = proc_status(task->tracee.tid, "NSpid");
	struct ledger_thread thread = {
		.index = profile->nr_threads - 1,
		.inner_tid = inner_tid > 0 ? inner_tid : task->tracee.tid,
		.twin = twin,
	};
	int error;

	if (!row)
		return xpmu_no_memory();
	row->pid = task->pid;
	row->tid = task->tracee.tid;
	snprintf(row->process, sizeof(row->process), "%s", space_name(space));
	task->index = thread.index;
	task_describe(task);
	memset(thread.counter_fds, -1, sizeof(thread.counter_fds));
	ledgers_widen(task);
	if (with_counters)
		counters_open(task, &thread);

	error = ledger_add_thread(space->ledger, &thread);
	task->since_ns = xpmu_clock_ns();
	task->tracee.stopped_ns = task->since_ns;
	if (error)
		task->index = PROFILE_NONE;
	return error;
}

void task_stop_counting(struct task *task)
{
	struct space *space = task->space;

	if (task->index == PROFILE_NONE)
		return;
	ledger_end_thread(space->ledger, task->index);
	space->hooks->profile->threads[task->index].elapsed_ns = xpmu_clock_ns() - task->since_ns;
	for (size_t i = 0; i < space->nr_counters; i++) {
		if (space->counters[i].owner == task->index)
			space->counters[i].owner = PROFILE_NONE;
	}
	task->index = PROFILE_NONE;
}

void task_excuse(struct task *task)
{
	__u64 now_ns = xpmu_clock_ns();

	if (task->index == PROFILE_NONE || !task->tracee.stopped_ns)
		return;
	if (!task->is_waiting)
		ledger_excuse(task->space->ledger, task->index, now_ns - task->tracee.stopped_ns);
	task->tracee.stopped_ns = now_ns;
}

void task_resume(struct task *task)
{
	bool pause = task->space->is_held && !task->is_borrowing;

	if (pause && task->tracee.stop == TRACEE_PAUSED)
		return;
	if (!pause) {
		task_excuse(task);
		task->is_waiting = false;
	}
	tracee_resume(&task->tracee, pause);
}
