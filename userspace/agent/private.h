/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files behind ledger.h and recording.h share. */
#ifndef XPMU_AGENT_PRIVATE_H
#define XPMU_AGENT_PRIVATE_H

#include <linux/perf_event.h>
#include <pthread.h>
#include <semaphore.h>

#include "injected/layout.h"
#include "injected/machine.h"
#include "recording.h"
#include "userspace/lib/error.h"
#include "userspace/lib/hash.h"

// NOLINTNEXTLINE(misc-redundant-expression)
_Static_assert(PROFILE_MAX_VALUES == AGENT_MAX_VALUES && PROFILE_NONE == AGENT_NO_FUNCTION,
	       "the agent's sums are a profile's");

/**
 * struct ledger_setup
 * @profile: the caller's.
 * @settings: for each ledger.
 * @lone_settings: the same, with the lower costs of one that has only had one task.
 * @ns_per_tick: of the agent's clock.
 * @base_ticks: a reading of that clock.
 * @base_ns: CLOCK_MONOTONIC at the same moment.
 * @events: each counter's. One whose size is 0 cannot be counted.
 * @recording: the caller's, or NULL.
 * @triggers: of that.
 * @nr_triggers: how many.
 * @open: the head of the list of open ledgers, which changes though the setup does not.
 */
struct ledger_setup {
	struct profile *profile;
	struct agent_settings settings;
	struct agent_settings lone_settings;
	double ns_per_tick;
	__u64 base_ticks;
	__u64 base_ns;
	struct perf_event_attr events[PROFILE_MAX_COUNTERS];
	struct recording *recording;
	__u32 triggers[RECORDING_MAX_TRIGGERS];
	__u32 nr_triggers;
	struct ledger **open;
};

/**
 * struct ledger_task - xpmu's own record of a task
 * @index: in the profile's threads.
 * @thread: the agent's record, in xpmu's mapping.
 * @twin: the task whose thread pointer it borrowed, or NULL.
 * @seeds: a copy of the calls that were under way.
 * @nr_seeds: how many.
 * @last_seed: the end of the agent's list of them, or NULL.
 * @seed_cpu: where it last ran before that.
 * @end: the agent's clock when it ended, or 0.
 * @prev: among the tasks that are alive.
 * @next: the same.
 * @hh: by @index.
 */
struct ledger_task {
	__u32 index;
	struct agent_thread *thread;
	struct ledger_task *twin;
	struct agent_seed *seeds;
	size_t nr_seeds;
	struct agent_seed *last_seed;
	__u32 seed_cpu;
	__u64 end;
	struct ledger_task *prev, *next;
	UT_hash_handle hh;
};

/**
 * struct ledger
 * @setup: the capture's.
 * @header: xpmu's mapping of the memory.
 * @address: the process's.
 * @fd: of the memory.
 * @size: of that. Touching the mapping beyond it is fatal.
 * @room: what that can grow to within the process's mapping.
 * @max_room: what that can grow to.
 * @size_lock: for changing those three.
 * @own_room: the size of xpmu's mapping.
 * @tasks: all that it has had.
 * @alive: those that have not ended.
 * @event_fd: the caller's.
 * @owner: the thread that holds the robust futex and answers the doorbell.
 * @is_owned: is posted once it does.
 * @is_closing: tells it to end.
 * @has_settled: @lost is final.
 * @lost: probes.
 * @prev: among the open ledgers.
 * @next: the same.
 */
struct ledger {
	const struct ledger_setup *setup;
	struct agent_header *header;
	__u64 address;
	int fd;
	__u64 size;
	__u64 room;
	__u64 max_room;
	pthread_mutex_t size_lock;
	__u64 own_room;
	struct ledger_task *tasks;
	struct ledger_task *alive;
	int event_fd;
	pthread_t owner;
	sem_t is_owned;
	bool is_closing;
	bool has_settled;
	__u64 lost;
	struct ledger *prev, *next;
};

static inline __u64 ledger_size(const struct ledger *ledger)
{
	return __atomic_load_n(&ledger->size, __ATOMIC_ACQUIRE);
}

/* Makes room up to the offset @end, and returns whether there is. */
bool ledger_grow(struct ledger *ledger, __u64 end);

/* xpmu's address of @size bytes that the process has at @pointer; NULL outside the ledger. */
void *ledger_reach(const struct ledger *ledger, const void *pointer, __u64 size);

#define ledger_get(ledger, pointer) \
	((__typeof__(pointer))ledger_reach(ledger, pointer, sizeof(*(pointer))))

static inline bool ledger_has_caught(const struct ledger *ledger)
{
	return __atomic_load_n(&ledger->header->mode, __ATOMIC_ACQUIRE) & AGENT_MODE_STOPPED;
}

struct ledger_task *ledger_find_task(const struct ledger *ledger, __u32 index);

/* A lane's open calls are at 1 to @depth of the result. That is 0 if it has none, or is damaged. */
const struct agent_frame *ledger_frames(const struct ledger *ledger, const struct agent_lane *lane,
					__u32 *depth);

/* The lane after @lane, which is the task's @number from 0; or NULL. */
static inline const struct agent_lane *ledger_next_lane(const struct ledger *ledger,
							const struct agent_lane *lane,
							unsigned int number)
{
	return number + 1 < AGENT_MAX_LANES ? ledger_get(ledger, lane->nested) : NULL;
}

/* One of a lane's values as the profile has it: the time in nanoseconds, and counts as they are. */
static inline __u64 ledger_value(const struct ledger_setup *setup, unsigned int index, __u64 value)
{
	double ns = value * setup->ns_per_tick + 0.5;

	return index ? value : ns < 0x1p62 ? (__u64)ns : 1ULL << 62;
}

/* Sets the costs in both settings, and the counters' in the profile. */
int ledger_measure_costs(struct ledger_setup *setup);

/* Adds to the recording, if there is one. */
int ledger_collect_recording(const struct ledger *ledger, __u32 nr_functions);

#endif
