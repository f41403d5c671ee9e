/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * xpmu's side of the agent: its code, and the memory in which one address space's probes keep their
 * sums. Nothing in that memory is trusted. Errors are as in libxpmu.
 */
#ifndef XPMU_AGENT_LEDGER_H
#define XPMU_AGENT_LEDGER_H

#include <sys/types.h>

#include "probes.h"
#include "userspace/functions/profile.h"
#include "userspace/lib/cpu/cpu.h"

size_t agent_image_size(void);

/*
 * Writes the agent's code to @out, to run at @address, a multiple of 64, with its ledger at
 * @ledger_address. A process can have several copies. @routines gets their addresses.
 */
void agent_image_write(__u8 *out, __u64 address, __u64 ledger_address,
		       __u64 routines[AGENT_NR_PROBES]);

/* What all the ledgers of one capture share: the clock, the counters and the probes' cost. */
struct ledger_setup;

/*
 * Measures the cost, which takes some milliseconds. Fills in @profile's counters and costs.
 * Counters that cannot be counted get their status and reason there, and do not fail it.
 */
int ledger_setup_create(const struct xpmu_cpu_counter *counters, size_t nr_counters,
			struct profile *profile, struct ledger_setup **created);
void ledger_setup_free(struct ledger_setup *setup);

/* How each thread is to open counter @index on itself, with no group; NULL if it is not to. */
const struct perf_event_attr *ledger_setup_event(const struct ledger_setup *setup, size_t index);

struct ledger;

/* The addresses that a ledger takes at first. */
#define LEDGER_FIRST_ROOM (32ULL << 20)
/* It takes no more than this part of a limit on them, which the program may need itself. */
#define LEDGER_PART_OF_LIMIT 8

/* The most that one may take in process @pid, or in xpmu if that is 0. */
__u64 ledger_max_room(pid_t pid);

/*
 * Takes over @fd, an empty memfd of which the process has mapped @room bytes at @address. Probes do
 * nothing before this, after ledger_close(), and once xpmu has died. Whenever a thread reaches
 * AGENT_WAIT or wants room, 1 is added to @event_fd. If that is -1, the room is final.
 */
int ledger_open(const struct ledger_setup *setup, int fd, __u64 address, __u64 room, int event_fd,
		struct ledger **opened);

/* The size that the process's mapping should grow to, or 0. Threads may be waiting for that. */
__u64 ledger_wanted_room(const struct ledger *ledger);

/* Answers that. If @room is no more than it was, it is final. */
void ledger_set_room(struct ledger *ledger, __u64 room);

/*
 * Right after ledger_open(), for the child of a fork that will return into a probe of its parent's:
 * copies the records that this may still use. They are not collected.
 */
void ledger_copy_records(struct ledger *ledger, const struct ledger *parent);

/* With @empty, its pages are given back. No thread may then be in the agent, or return there. */
void ledger_close(struct ledger *ledger, bool empty);

/**
 * struct ledger_thread - a task that shares the address space
 * @index: in the profile's threads.
 * @inner_tid: what gettid() tells it.
 * @twin: the @index of a live task with the same thread pointer, as after vfork; or PROFILE_NONE.
 * @counter_fds: its descriptor for each counter, or -1.
 * @counter_ids: what PERF_EVENT_IOC_ID gives for it, since the program may reuse the descriptor.
 * @counter_pages: where it has mapped the event's first page, or 0.
 */
struct ledger_thread {
	__u32 index;
	pid_t inner_tid;
	__u32 twin;
	int counter_fds[PROFILE_MAX_COUNTERS];
	__u64 counter_ids[PROFILE_MAX_COUNTERS];
	__u64 counter_pages[PROFILE_MAX_COUNTERS];
};

/* The task must be stopped for these four. Probes on a task that was not added are lost. */
int ledger_add_thread(struct ledger *ledger, const struct ledger_thread *added);

/* Notes a call that is under way, outermost first. It counts as no entry. */
int ledger_seed_frame(struct ledger *ledger, __u32 index, __u64 cfa, __u32 function);

/* The same for all the calls that a task was in when it forked. */
int ledger_seed_fork(struct ledger *ledger, __u32 index, const struct ledger *parent,
		     __u32 parent_index);

/* Its open calls end now. It may also have died. A second call does nothing. */
void ledger_end_thread(struct ledger *ledger, __u32 index);

/* Takes time for which xpmu kept a task stopped out of its functions. */
void ledger_excuse(struct ledger *ledger, __u32 index, __u64 time_ns);

/* Returns whether a task is at AGENT_WAIT, and gives one such, with its probe's arguments. */
bool ledger_find_waiter(const struct ledger *ledger, __u32 *index, __u32 *function, __u64 *cfa);

/* Lets it go on. Its wait counts for no function. */
void ledger_release(struct ledger *ledger, __u32 index);

/* Probes that are lost from now on, as of a thread that was ended in a stub, are no loss. */
void ledger_settle_losses(struct ledger *ledger);

/*
 * Ends every thread, and appends the edges and buckets to @profile, with the probes' own function
 * numbers, all below @nr_functions. Adds to what was lost.
 */
int ledger_collect(struct ledger *ledger, __u32 nr_functions, struct profile *profile);

#endif
