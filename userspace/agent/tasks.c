// SPDX-License-Identifier: GPL-2.0-or-later
/* Telling the agent of tasks. */
#include <limits.h>
#include <linux/futex.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

#include "private.h"
#include "userspace/hooks/proc.h"
#include "userspace/lib/array.h"

/* Deeper calls count as begun before the capture, and get no time. */
#define MAX_SEEDS 4096

struct ledger_task *ledger_find_task(const struct ledger *ledger, __u32 index)
{
	struct ledger_task *task;

	HASH_FIND(hh, ledger->tasks, &index, sizeof(index), task);
	return task;
}

static void *allocate(struct ledger *ledger, size_t size)
{
	__u64 offset = agent_reserve(ledger->header, size);

	if (!offset && ledger_grow(ledger, ledger_size(ledger) + size))
		offset = agent_reserve(ledger->header, size);
	/* The program can have overwritten the count and the size. */
	return offset ? ledger_reach(ledger, (void *)(ledger->address + offset), size) : NULL;
}

static void *in_process(const struct ledger *ledger, const void *local)
{
	return local ? (void *)(ledger->address + ((char *)local - (char *)ledger->header)) : NULL;
}

/* Points the agent's list, at the place after @before, to @task. */
static void link_thread(struct ledger *ledger, const struct ledger_task *before,
			const struct ledger_task *task)
{
	__atomic_store_n(before ? &before->thread->next : &ledger->header->threads,
			 in_process(ledger, task ? task->thread : NULL), __ATOMIC_RELEASE);
}

/* No new task runs before it has been added. The profile gets the most that is subtracted. */
static void set_only_thread(struct ledger *ledger, const struct agent_thread *thread)
{
	const struct ledger_setup *setup = ledger->setup;
	const struct agent_settings *settings = thread ? &setup->lone_settings : &setup->settings;
	__u64 ticks = settings->costs[AGENT_ENTER][0] + settings->costs[AGENT_EXIT][0];

	ledger->header->only = in_process(ledger, thread);
	ledger->header->settings = *settings;
	setup->profile->hook_cost_ps =
		MAX(setup->profile->hook_cost_ps, ticks * setup->ns_per_tick * 1000);
}

int ledger_add_thread(struct ledger *ledger, const struct ledger_thread *added)
{
	struct agent_thread *thread = allocate(ledger, sizeof(*thread));
	struct ledger_task *task;

	set_only_thread(ledger, ledger->tasks ? NULL : thread);
	/* The ledger is full, and the agent will count what is lost. */
	if (!thread)
		return 0;
	task = xpmu_hash_new(ledger->tasks, index, added->index);
	if (!task)
		return xpmu_no_memory();
	task->thread = thread;
	task->twin = ledger_find_task(ledger, added->twin);
	if (task->twin) {
		task->twin->thread->nr_twins++;
		task->twin->thread->pointer = AGENT_NO_POINTER;
		thread->nr_twins = 1;
	}
	thread->pointer = AGENT_NO_POINTER;
	thread->lane.busy = AGENT_LANE_NEW;
	thread->tid = added->inner_tid;
	thread->start = agent_ticks();
	for (size_t i = 0; i < PROFILE_MAX_COUNTERS; i++)
		thread->counters[i] = (struct agent_counter){
			.page = (void *)added->counter_pages[i],
			.id = added->counter_ids[i],
			.fd = added->counter_fds[i],
		};
	link_thread(ledger, task, ledger->alive);
	link_thread(ledger, NULL, task);
	DL_PREPEND(ledger->alive, task);
	return 0;
}

int ledger_seed_frame(struct ledger *ledger, __u32 index, __u64 cfa, __u32 function)
{
	struct ledger_task *task = ledger_find_task(ledger, index);
	struct agent_seed *seed, *copy;

	seed = task && task->nr_seeds < MAX_SEEDS ? allocate(ledger, sizeof(*seed)) : NULL;
	if (!seed)
		return 0;
	copy = xpmu_append(task->seeds, task->nr_seeds);
	if (!copy)
		return xpmu_no_memory();
	*copy = (struct agent_seed){ .cfa = cfa, .function = function };
	*seed = *copy;
	if (task->last_seed) {
		task->last_seed->next = in_process(ledger, seed);
	} else {
		task->thread->seeds = in_process(ledger, seed);
		task->seed_cpu = proc_last_cpu(ledger->setup->profile->threads[index].tid);
	}
	task->last_seed = seed;
	return 0;
}

int ledger_seed_fork(struct ledger *ledger, __u32 index, const struct ledger *parent,
		     __u32 parent_index)
{
	const struct ledger_task *task = ledger_find_task(parent, parent_index);
	const struct agent_frame *frames;
	int error = 0;
	__u32 depth;

	if (!task)
		return 0;
	frames = ledger_frames(parent, &task->thread->lane, &depth);
	for (__u32 i = 1; !error && i <= depth; i++)
		error = ledger_seed_frame(ledger, index, frames[i].cfa, frames[i].function);
	for (size_t i = 0; !error && !frames && i < task->nr_seeds; i++)
		error = ledger_seed_frame(ledger, index, task->seeds[i].cfa,
					  task->seeds[i].function);
	return error;
}

/* Its record keeps its link, for an agent that is walking the list. */
void ledger_end_thread(struct ledger *ledger, __u32 index)
{
	struct ledger_task *task = ledger_find_task(ledger, index);

	if (!task || task->end)
		return;
	task->end = agent_ticks();
	task->thread->tid = 0;
	task->thread->pointer = AGENT_NO_POINTER;
	if (task->twin)
		task->twin->thread->nr_twins--;
	link_thread(ledger, task == ledger->alive ? NULL : task->prev, task->next);
	DL_DELETE(ledger->alive, task);
}

/* A task is stopped before it is added, and that part of the stop was never counted. */
void ledger_excuse(struct ledger *ledger, __u32 index, __u64 time_ns)
{
	struct ledger_task *task = ledger_find_task(ledger, index);
	__u64 ticks = time_ns / ledger->setup->ns_per_tick, age;

	if (!task)
		return;
	age = agent_ticks() - task->thread->start;
	__atomic_fetch_add(&task->thread->lane.excused, MIN(ticks, age), __ATOMIC_RELAXED);
}

bool ledger_find_waiter(const struct ledger *ledger, __u32 *index, __u32 *function, __u64 *cfa)
{
	for (const struct ledger_task *task = ledger->alive; task; task = task->next) {
		if (!__atomic_load_n(&task->thread->is_waiting, __ATOMIC_ACQUIRE))
			continue;
		*index = task->index;
		*function = task->thread->wait_function;
		*cfa = task->thread->wait_cfa;
		return true;
	}
	return false;
}

void ledger_release(struct ledger *ledger, __u32 index)
{
	struct ledger_task *task = ledger_find_task(ledger, index);

	if (!task)
		return;
	__atomic_store_n(&task->thread->is_waiting, 0, __ATOMIC_RELEASE);
	syscall(__NR_futex, &task->thread->is_waiting, FUTEX_WAKE, INT_MAX);
}
