// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "internal.h"

#define FIRST_RUN_NS (50 * XPMU_NS_PER_US)
#define LAST_RUN_NS (500 * XPMU_NS_PER_MS)
/* A task that needs longer to leave may be waiting for another, so then all of them run. */
#define LONELY_RUN_NS XPMU_NS_PER_MS

struct space *space_create(struct hooks *hooks)
{
	struct space *space = calloc(1, sizeof(*space));

	if (space) {
		space->hooks = hooks;
		space->memory = -1;
		space->next = hooks->spaces;
		hooks->spaces = space;
	}
	return space;
}

void space_destroy(struct space *space)
{
	struct hooks *hooks = space->hooks;
	struct space **link = &hooks->spaces;

	while (space->tasks)
		task_forget(hooks, space->tasks);
	if (space->ledger) {
		hooks_fail(hooks, ledger_collect(space->ledger, hooks->modules.nr_functions,
						 hooks->profile));
		ledger_close(space->ledger, space->is_vacated);
	}
	while (*link != space)
		link = &(*link)->next;
	*link = space->next;
	if (space->memory >= 0)
		close(space->memory);
	maps_free(&space->maps);
	for (size_t i = 0; i < space->nr_placements; i++)
		plan_output_free(&space->placements[i].output);
	free(space->arenas);
	free(space->placements);
	free(space->counters);
	free(space->fibres);
	free(space);
}

const char *space_name(const struct space *space)
{
	return basename(space->program.path);
}

int space_open_memory(struct space *space)
{
	if (space->memory < 0)
		space->memory = proc_open(space->tasks->tracee.tid, O_RDWR, "mem");
	if (space->memory < 0)
		return xpmu_fail(space->memory, "cannot open its memory: %s",
				 strerror(-space->memory));
	return 0;
}

int space_read_maps(struct space *space)
{
	int error = xpmu_fail(-ESRCH, "it has ended");

	for (const struct task *task = space->tasks; task && error == -ESRCH; task = task->next)
		error = maps_read(task->tracee.tid, &space->maps);
	return error;
}

static struct task *find_running(const struct space *space)
{
	struct task *task = space->tasks;

	while (task && task->tracee.stop == TRACEE_PAUSED && !task->is_borrowing)
		task = task->next;
	return task;
}

int space_hold(struct space *space)
{
	__u64 deadline_ns = xpmu_clock_ns() + STOP_TIMEOUT_S * XPMU_NS_PER_S, now_ns;
	struct task *task, *next;

	for (task = space->is_held ? NULL : space->tasks; task; task = next) {
		next = task->next;
		/* One whose cancellation is on its way stops for that, and must not pause first. */
		if (task->tracee.stop != TRACEE_RUNNING || task->is_borrowing ||
		    task->delays[DELAY_CANCEL].count)
			continue;
		/* It may also have been given another id by an exec. */
		if (tracee_interrupt(&task->tracee) && task->tracee.tid == space->hooks->command)
			task_forget(space->hooks, task);
	}
	space->is_held = true;
	while ((task = find_running(space))) {
		now_ns = xpmu_clock_ns();
		if (now_ns >= deadline_ns)
			return xpmu_fail(-ETIMEDOUT, "its thread %d did not stop within %d s",
					 task->tracee.tid, STOP_TIMEOUT_S);
		if (!events_take_one(space->hooks))
			tracee_await_any(deadline_ns - now_ns);
	}
	return space->tasks ? 0 : xpmu_fail(-ESRCH, "it has ended");
}

void space_resume(struct space *space)
{
	struct task *task;

	space->is_held = false;
	fibres_forget(space);
	for_each_task(task, space) {
		if (task->tracee.stop == TRACEE_PAUSED)
			task_resume(task);
	}
}

bool space_is_vacant(struct space *space, bool (*test)(__u64 pc, const void *data),
		     const void *data)
{
	struct stacks stacks = { space->memory, &space->maps, NULL };
	bool is_vacant = true;
	struct task *task;

	for_each_task(task, space) {
		task->is_inside = stack_is_at(&stacks, &task->tracee, test, data);
		is_vacant &= !task->is_inside;
	}
	stacks_close(&stacks);
	return is_vacant;
}

static void run_for(struct space *space, __u64 time_ns)
{
	__u64 end_ns = xpmu_clock_ns() + time_ns, now_ns;
	struct task *task;

	space->is_held = false;
	fibres_forget(space);
	for_each_task(task, space) {
		if (task->is_inside || time_ns > LONELY_RUN_NS)
			task_resume(task);
	}
	while ((now_ns = xpmu_clock_ns()) < end_ns) {
		if (!events_take_one(space->hooks))
			tracee_await_any(end_ns - now_ns);
	}
}

int space_vacate(struct space *space, bool (*test)(__u64 pc, const void *data), const void *data)
{
	for (__u64 time_ns = FIRST_RUN_NS;; time_ns *= 2) {
		int error = space_hold(space) ?: space_read_maps(space);
		__u32 index, function;
		__u64 cfa;

		if (error)
			return error;
		if (space_is_vacant(space, test, data))
			return 1;
		if (time_ns > LAST_RUN_NS || space->tasks->tracee.is_job_stopped)
			return 0;
		for (size_t i = 0; space->ledger && i < space->hooks->profile->nr_threads &&
				   ledger_find_waiter(space->ledger, &index, &function, &cfa);
		     i++)
			ledger_release(space->ledger, index);
		run_for(space, time_ns);
	}
}

int space_move_tasks(struct space *space, const struct plan_move *moves, size_t count)
{
	struct stacks stacks = { space->memory, &space->maps, NULL };
	int error = 0;

	for (struct task *task = space->tasks; task && !error; task = task->next)
		error = stack_move(&stacks, &task->tracee, moves, count);
	return error ?: fibres_move(space, moves, count);
}

static bool is_in_site(__u64 pc, const void *site)
{
	return pc - *(const __u64 *)site < BOOTSTRAP_SIZE;
}

int space_begin_remote(struct space *space, struct task *task, struct remote *remote)
{
	struct user_regs_struct regs;
	__u64 site = 0;
	int error;

	/* A pending signal is delivered meanwhile, and its frame may replace a left-over one. */
	fibres_forget(space);
	error = tracee_get_regs(&task->tracee, &regs);
	if (error)
		return error;
	for (size_t i = 0; i < space->nr_arenas && !site; i++) {
		if (remote_site_reaches(arena_site(&space->arenas[i]), REGS_PC(&regs)))
			site = arena_site(&space->arenas[i]);
	}
	if (!site) {
		error = space_read_maps(space);
		if (error)
			return error;
		site = remote_find_site(&space->maps, space->memory, REGS_PC(&regs));
		/* An xpmu that was killed can have left a thread there, if it could not run since. */
		if (!space->ledger && !space->is_fresh &&
		    !space_is_vacant(space, is_in_site, &site))
			return xpmu_fail(
				-EBUSY,
				"it has yet to finish what an earlier xpmu began; let it run, and try again");
	}
	return remote_begin(remote, &task->tracee, space->memory, site);
}

static bool is_in_any(const struct space *space, __u64 pc,
		      bool (*holds)(const struct arena *arena, __u64 address))
{
	for (size_t i = 0; i < space->nr_arenas; i++) {
		if (holds(&space->arenas[i], pc))
			return true;
	}
	return false;
}

bool space_has_arena_at(__u64 pc, const void *space)
{
	return is_in_any(space, pc, arena_holds);
}

bool space_has_agent_at(__u64 pc, const void *space)
{
	return is_in_any(space, pc, arena_agent_holds);
}
