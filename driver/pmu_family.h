/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For one event on its command line, perf opens an event on each CPU or thread, the kernel copies
 * those into each child, and perf adds them all up. Such a family shares one cursor into the
 * device's total: whichever member is read takes what is new, so the sum is the total, once.
 *
 * Nothing tells the kernel which events perf will add up. They are taken to be those that one
 * thread opened for one counter on different targets. The "unshared" bit opts out.
 */
#ifndef XPMU_PMU_FAMILY_H
#define XPMU_PMU_FAMILY_H

#include <linux/perf_event.h>
#include <linux/refcount.h>
#include <linux/xarray.h>

#include "device.h"

/**
 * struct family - the events that share a cursor
 * @cursor: the total up to which members have been credited.
 * @counting: @cursor is valid: some member has been enabled since it was set.
 * @taken: with the next three, for undo_scaling(): how far @cursor has been moved.
 * @credited: how much of that members have been given.
 * @enabled_ns: the members' times, summed.
 * @running_ns: likewise.
 * @lock: covers @members, @nr_active and @restarts. Reads do without it, for the sake of NMIs.
 * @members: all of them, inherited ones too.
 * @nr_active: how many are on a CPU.
 * @restarts: how often @cursor has been set.
 * @sleep_work: counts on behalf of tasks that are off their CPUs.
 * @saw_gap: at its last run, the event seemed to have been disabled for a while.
 * @claim: keeps the counter counting.
 * @refs: one for each member.
 * @node: in the list of families that can be joined.
 * @opener: the thread that opened them.
 * @on_tasks: they follow tasks, not CPUs.
 * @targets: the tasks and CPUs that have a member, by target_key().
 */
struct family {
	atomic64_t cursor;
	bool counting;
	atomic64_t taken;
	atomic64_t credited;
	atomic64_t enabled_ns;
	atomic64_t running_ns;
	raw_spinlock_t lock; /* see above */
	struct list_head members;
	unsigned int nr_active;
	unsigned int restarts;
	struct delayed_work sleep_work;
	bool saw_gap;
	struct xpmu_claim claim;
	refcount_t refs;
	struct list_head node;
	struct pid *opener;
	bool on_tasks;
	struct xarray targets;
};

/**
 * struct member - one event's place in its family
 * @family: which.
 * @event: the event.
 * @node: in the family's list.
 * @target: its key in the family's targets, unless it is inherited.
 * @enabled_ns: what the family's sum holds of its time.
 * @running_ns: likewise.
 * @has_run: it has been on a CPU, so the next two are valid.
 * @restarts: the family's when it last left a CPU.
 * @disabled_ns: how long it had been disabled by then.
 */
struct member {
	struct family *family;
	struct perf_event *event;
	struct list_head node;
	unsigned long target;
	atomic64_t enabled_ns;
	atomic64_t running_ns;
	bool has_run;
	unsigned int restarts;
	u64 disabled_ns;
};

static inline struct member *member_of(const struct perf_event *event)
{
	return event->pmu_private;
}

/* BPF reads one event at a time. A latch lets it take a group with one call of the provider. */
static inline bool is_latched(const struct perf_event *event)
{
	const struct perf_event *leader = event->group_leader;

	return (leader->attr.config & XPMU_PERF_LATCH) && leader->pmu == event->pmu;
}

/* pmu_family.c */

int xpmu_family_open(struct perf_event *event, struct xpmu_counter *counter);
int xpmu_family_inherit(struct perf_event *event);

/* pmu_count.c */

/* Sets up the family's sleep_work, and starts it if it is needed. */
void xpmu_family_start(struct family *family);

/* These stand behind the operations of &struct pmu. */
int xpmu_family_add(struct perf_event *event, int flags);
void xpmu_family_del(struct perf_event *event, int flags);
void xpmu_family_read(struct perf_event *event);
/* Reads those of a group's events that belong to @pmu, with few calls of the provider. */
void xpmu_family_read_group(struct perf_event *leader, const struct pmu *pmu);

#endif
