// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts the agent into an address space, answers it, and takes it out again. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

#define LEDGER_PATH "/memfd:" REMOTE_NAME
#define MAX_ARRIVAL_TRIES 100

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

static int resize(int fd)
{
	if (ftruncate(fd, LEDGER_SIZE))
		return xpmu_fail(-errno, "cannot size the memory for its sums: %m");
	return 0;
}

static int map_ledger(struct space *space, struct remote *remote, int remote_fd, int fd,
		      bool is_used)
{
	int flags = MAP_SHARED | MAP_NORESERVE | (space->ledger_address ? MAP_FIXED : 0);
	/* Under mlockall(), mapping it would fill it, unless it is still empty. */
	long result = is_used ? resize(fd) : 0;

	result = result ?:
			  remote_call(remote, mmap, space->ledger_address, LEDGER_SIZE,
				      PROT_READ | PROT_WRITE, flags, remote_fd);
	if (result < 0)
		return result;
	space->ledger_address = result;
	remote_call(remote, madvise, space->ledger_address, LEDGER_SIZE, MADV_DONTDUMP);
	return resize(fd);
}

/* It replaces what is at the ledger's address, if that is known; @is_used if probes lead there. */
static int create_ledger(struct space *space, bool is_used)
{
	struct remote remote;
	int error = space_begin_remote(space, space->tasks, &remote), remote_fd, fd;

	if (error)
		return error;
	remote_fd = remote_call(&remote, memfd_create, remote_name(&remote), MFD_CLOEXEC);
	if (remote_fd < 0) {
		remote_end(&remote);
		return remote_fd;
	}
	fd = proc_open(remote.tracee->tid, O_RDWR, "fd/%d", remote_fd);
	if (fd < 0)
		error = xpmu_fail(fd, "cannot open the memory for its sums: %s", strerror(-fd));
	error = error ?: map_ledger(space, &remote, remote_fd, fd, is_used);
	remote_call(&remote, close, remote_fd);
	remote_end(&remote);
	if (!error)
		return ledger_open(space->hooks->options->setup, fd, space->ledger_address,
				   space->hooks->event_fd, &space->ledger);
	if (fd >= 0)
		close(fd);
	return error;
}

int agent_find_arenas(struct space *space)
{
	int error = space_read_maps(space);

	for (size_t i = 0; !error && i < space->maps.count; i++) {
		const struct mapping *mapping = &space->maps.items[i];
		struct arena arena, *added;

		if (!mapping->is_code || mapping->inode || *mapping->path)
			continue;
		/* Neighbours merge into one mapping. */
		for (__u64 at = mapping->start;
		     at < mapping->end && arena_recognise(space->memory, at, &arena) &&
		     arena.size <= mapping->end - at;
		     at += arena.size) {
			added = xpmu_append(space->arenas, space->nr_arenas);
			if (!added)
				return xpmu_no_memory();
			*added = arena;
		}
	}
	return error;
}

static bool is_in_arena(__u64 pc, const void *arena)
{
	return arena_holds(arena, pc);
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

static bool is_in_any_arena(__u64 pc, const void *space)
{
	return is_in_any(space, pc, arena_holds);
}

static bool is_in_any_agent(__u64 pc, const void *space)
{
	return is_in_any(space, pc, arena_agent_holds);
}

static __u64 find_free_ledger(const struct space *space, const struct arena *busy, size_t nr_busy)
{
	for (size_t i = 0; i < space->maps.count; i++) {
		const struct mapping *mapping = &space->maps.items[i];
		bool is_free = !strcmp(mapping->path, LEDGER_PATH) &&
			       mapping->end - mapping->start == LEDGER_SIZE;

		for (size_t j = 0; j < nr_busy; j++)
			is_free &= busy[j].ledger != mapping->start;
		if (is_free)
			return mapping->start;
	}
	return 0;
}

/* Keeps the arenas and the ledger of an earlier xpmu, but for any that a thread will not leave. */
static int take_over_leftovers(struct space *space)
{
	int result = agent_find_arenas(space);
	size_t nr_free = 0;

	if (!result && space->nr_arenas)
		result = placements_revert(space) ?: space_vacate(space, is_in_any_arena, space);
	if (result < 0)
		return result;
	for (size_t i = 0; i < space->nr_arenas; i++) {
		struct arena arena = space->arenas[i];

		if (!result && !space_is_vacant(space, is_in_arena, &arena))
			continue;
		space->arenas[i] = space->arenas[nr_free];
		space->arenas[nr_free++] = arena;
	}
	space->ledger_address =
		find_free_ledger(space, space->arenas + nr_free, space->nr_arenas - nr_free);
	space->nr_arenas = nr_free;
	return 0;
}

int agent_install(struct space *space)
{
	int result = space_hold(space) ?: space_open_memory(space);
	struct task *task;

	if (!result && !space->is_fresh)
		result = take_over_leftovers(space) ?: space_read_maps(space);
	result = result ?: placements_survey(space);
	if (result <= 0)
		return result;
	result = create_ledger(space, false);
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
	/* It has its parent's descriptors, but not their pages. */
	for (size_t i = 0; i < space->nr_counters; i++) {
		space->counters[i].owner = PROFILE_NONE;
		space->counters[i].page = 0;
	}
	space->ledger_address = from->ledger_address;
	error = create_ledger(space, true);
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
		if (is_in_any_agent(REGS_PC(&regs), space))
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

bool agent_serve(struct space *space)
{
	__u32 index, function;
	__u64 cfa;

	if (!space->ledger || !space->tasks ||
	    !ledger_find_waiter(space->ledger, &index, &function, &cfa))
		return false;
	serve_one(space, index, function, cfa);
	return true;
}

static void stop_counting(struct task *task)
{
	task_describe(task);
	task_excuse(task);
	task_stop_counting(task);
}

static int take_out(struct space *space)
{
	int result = placements_revert(space);
	struct task *task;

	if (result)
		return result;
	/* From now on their calls end unseen. Those in the agent have a probe to finish. */
	space_is_vacant(space, is_in_any_agent, space);
	for_each_task(task, space) {
		if (!task->is_inside)
			stop_counting(task);
	}
	result = space_vacate(space, is_in_any_agent, space);
	if (result < 0)
		return result;
	space->is_vacated = result && !space->has_lent_task;
	for_each_task(task, space)
		stop_counting(task);
	if (space->is_vacated)
		counters_close_unowned(space->tasks);
	return 0;
}

int agent_remove(struct space *space)
{
	int error = space_hold(space);

	if (!error && space->nr_arenas)
		error = take_out(space);
	while (space->tasks) {
		tracee_detach(&space->tasks->tracee);
		task_forget(space->hooks, space->tasks);
	}
	return error;
}
