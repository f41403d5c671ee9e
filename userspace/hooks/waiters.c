// SPDX-License-Identifier: GPL-2.0-or-later
/* Answers the threads at AGENT_WAIT: in the dynamic loader, or where the user asked for it. */
#include "internal.h"

#define MAX_ARRIVAL_TRIES 100

static struct task *find_counted(const struct space *space, __u32 index)
{
	struct task *task = space->tasks;

	while (task && task->index != index)
		task = task->next;
	return task;
}

static int follow_loader(struct space *space)
{
	int result = space_read_maps(space) ?: placements_survey(space);

	if (result <= 0)
		return result;
	result = space_hold(space);
	if (result)
		return result;
	placements_write_stubs(space);
	/* None can be in a library that has yet to run. */
	space->knows_fibres = true;
	placements_patch(space);
	return 0;
}

/* A signal can take it out of the agent for a while. */
static struct task *hold_in_agent(struct space *space, __u32 index)
{
	struct user_regs_struct regs;

	for (int i = 0; i < MAX_ARRIVAL_TRIES; i++) {
		struct task *task = space_hold(space) ? NULL : find_counted(space, index);

		if (!task || tracee_get_regs(&task->tracee, &regs))
			break;
		if (space_has_agent_at(REGS_PC(&regs), space))
			return task;
		space_resume(space);
		tracee_await_any(XPMU_NS_PER_MS);
	}
	return NULL;
}

static void announce(struct space *space, struct hooks_arrival *arrival)
{
	const struct hooks_options *options = space->hooks->options;
	struct task *task = hold_in_agent(space, arrival->index);
	int result;

	ledger_release(space->ledger, arrival->index);
	if (!task)
		return;
	for (size_t i = 0; i < space->nr_placements; i++) {
		if (space->placements[i].module &&
		    &space->placements[i].module->public == arrival->module)
			arrival->bias = space->placements[i].bias;
	}
	arrival->thread = &task->tracee;
	task->is_waiting = true;
	result = options->arrive(arrival, options->data);
	if (result < 0)
		hooks_fail(space->hooks, result);
	if (result <= 0)
		return;
	/* Later, there may be no other thread to do this through. */
	hooks_fail(space->hooks, placements_revert(space));
	space->has_lent_task = true;
	space->hooks->has_lent_task = true;
	task_forget(space->hooks, task);
}

static void serve_one(struct space *space, __u32 index, __u32 function, __u64 cfa)
{
	struct hooks *hooks = space->hooks;
	const struct module *module = modules_find(&hooks->modules, function);
	struct task *task = find_counted(space, index);

	if (module && task && !task->is_borrowing) {
		struct hooks_arrival arrival = {
			.index = index,
			.module = &module->public,
			.function = function - module->public.first_function,
			.cfa = cfa,
		};

		task->is_waiting = true;
		if ((long)arrival.function == module->loader_function) {
			hooks_notify(hooks, follow_loader(space), space_name(space),
				     "has libraries that are not hooked");
		} else if (hooks->options->arrive) {
			announce(space, &arrival);
			space_resume(space);
			return;
		}
	}
	ledger_release(space->ledger, index);
	space_resume(space);
	task = find_counted(space, index);
	if (task)
		task->is_waiting = false;
}

bool waiters_serve(struct space *space)
{
	__u32 index, function;
	__u64 cfa;

	if (!space->ledger || !space->tasks ||
	    !ledger_find_waiter(space->ledger, &index, &function, &cfa))
		return false;
	serve_one(space, index, function, cfa);
	return true;
}
