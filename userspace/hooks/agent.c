// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts the agent into an address space, and takes it out again. */
#include "internal.h"

int agent_prepare(struct space *space, pid_t tid)
{
	struct module *executable;
	int error;

	if (program_is_wine(&space->program))
		return xpmu_fail(-EOPNOTSUPP, "it runs Windows code under Wine");
	error = maps_read(tid, &space->maps) ?: placements_get_executable(space, &executable);
	if (error)
		return error;
	if (executable->public.refusal)
		return xpmu_fail(-EOPNOTSUPP, "%s", executable->public.refusal);
	program_find_folders(&space->program, tid, executable->search_path);
	error = placements_survey(space);
	return error < 0 ? error : 0;
}

/* Those of io_uring, say, never run the program's code and cannot make calls. */
static int drop_kernel_threads(struct space *space)
{
	struct user_regs_struct regs;
	struct task *task, *next;

	for (task = space->tasks; task; task = next) {
		next = task->next;
		if (!tracee_get_regs(&task->tracee, &regs) && !REGS_PC(&regs) && !REGS_SP(&regs))
			task_let_go(space->hooks, task);
	}
	return space->tasks ? 0 : xpmu_fail(-ESRCH, "it has ended");
}

int agent_install(struct space *space)
{
	int result = space_hold(space) ?: drop_kernel_threads(space) ?: space_open_memory(space);
	struct task *task;

	if (!result && !space->is_fresh)
		result = leftovers_take_over(space) ?: space_read_maps(space);
	result = result ?: placements_survey(space);
	if (result <= 0)
		return result;
	result = ledgers_create(space, NULL);
	for (size_t i = 0; i < space->nr_arenas && !result; i++)
		result = arena_reset(space->memory, &space->arenas[i], space->ledger_address);
	if (result)
		return result;

	/* Remote calls can let a signal in, so they all come before the stacks are looked at. */
	placements_write_stubs(space);
	for_each_task(task, space) {
		hooks_notify(space->hooks, task_start_counting(task, PROFILE_NONE, true),
			     space_name(space), "has a thread that is not counted");
	}
	if (!space->is_fresh)
		placements_seed(space);
	placements_patch(space);
	return 0;
}

#define copy_array(to, from, array, count)                                                   \
	({                                                                                   \
		while ((to)->count < (from)->count && xpmu_append((to)->array, (to)->count)) \
			(to)->array[(to)->count - 1] = (from)->array[(to)->count - 1];       \
		(to)->count == (from)->count;                                                \
	})

int agent_inherit(struct task *child, const struct task *parent)
{
	const struct space *from = parent->space;
	struct space *space = child->space;
	int error = space_open_memory(space);
	char cause[XPMU_TEXT_SIZE];

	if (error)
		return error;
	if (!copy_array(space, from, arenas, nr_arenas) ||
	    !copy_array(space, from, placements, nr_placements) ||
	    !copy_array(space, from, counters, nr_counters))
		return xpmu_no_memory();
	for (size_t i = 0; i < space->nr_placements; i++)
		space->placements[i].output = (struct plan_output){ 0 };
	/* It has its parent's descriptors, but not their pages. */
	for (size_t i = 0; i < space->nr_counters; i++) {
		space->counters[i].owner = PROFILE_NONE;
		space->counters[i].page = 0;
	}
	space->ledger_address = from->ledger_address;
	space->ledger_room = from->ledger_room;
	error = ledgers_create(space, parent);
	if (error) {
		/* It would count in its parent's ledger. */
		xpmu_set_reason(cause, "%s", xpmu_error());
		return placements_revert(space) ?: xpmu_fail(error, "%s", cause);
	}
	error = task_start_counting(child, PROFILE_NONE, true);
	if (error || parent->index == PROFILE_NONE)
		return error;
	return ledger_seed_fork(space->ledger, child->index, from->ledger, parent->index);
}

static void stop_counting(struct task *task)
{
	task_describe(task);
	task_excuse(task);
	task_stop_counting(task);
}

static int take_out(struct space *space)
{
	struct task *task;
	int result;

	/* A thread that waits for room could not leave the agent. */
	ledgers_widen(space->tasks);
	result = placements_revert(space);
	if (result)
		return result;
	if (space->ledger)
		ledger_settle_losses(space->ledger);
	/* From now on their calls end unseen. Those in the agent have a probe to finish. */
	space_is_vacant(space, space_has_agent_at, space);
	for_each_task(task, space) {
		if (!task->is_inside)
			stop_counting(task);
	}
	result = space_vacate(space, space_has_agent_at, space);
	if (result < 0)
		return result;
	space->is_vacated = result && !space->has_lent_task &&
			    !fibres_may_be_at(space, space_has_agent_at, space);
	for_each_task(task, space)
		stop_counting(task);
	if (space->is_vacated)
		counters_close_unowned(space->tasks);
	return 0;
}

int agent_remove(struct space *space)
{
	int error = space_hold(space);
	struct task *task, *next;

	if (!error && space->nr_arenas) {
		faults_serve(space);
		error = take_out(space);
	}
	/* While any is traced, ignored signals still wake the others, so the fragile ones go last. */
	for (task = space->tasks; task; task = next) {
		next = task->next;
		if (!task->tracee.restart.is_watched)
			task_let_go(space->hooks, task);
	}
	while (space->tasks)
		task_let_go(space->hooks, space->tasks);
	return error;
}
