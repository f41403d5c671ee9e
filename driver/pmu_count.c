// SPDX-License-Identifier: GPL-2.0-only
/* Credits a device's work to the events of a family. */
#include "compat.h"
#include "model/ratio.h"
#include "pmu_family.h"

/* How far the count may lag while all of a family's tasks sleep. */
#define SLEEP_PERIOD_MS 10

/* How many events of a group are read at once. They are listed on the stack. */
#define BATCH_SIZE 16

static bool is_task_scope(const struct family *family)
{
	return family->claim.counter->spec.scope == XPMU_SCOPE_TASK;
}

/* A family of task scope has no cursor, and never is. */
static bool is_counting(struct family *family)
{
	/* Pairs with the release in restart(). */
	return smp_load_acquire(&family->counting);
}

static void restart(struct family *family)
{
	u64 total;

	if (!xpmu_counter_try_total(family->claim.counter, &total))
		return;
	atomic64_set(&family->cursor, total);
	family->restarts++;
	/* Pairs with the acquire in is_counting(). */
	smp_store_release(&family->counting, true);
}

static __always_inline u64 take_up_to(struct family *family, u64 total)
{
	s64 cursor = atomic64_read(&family->cursor);

	do {
		if ((s64)(total - cursor) <= 0)
			return 0;
	} while (!atomic64_try_cmpxchg(&family->cursor, &cursor, total));
	return total - cursor;
}

static __always_inline u64 take_new(struct family *family)
{
	u64 total;

	if (!is_counting(family) || !xpmu_counter_try_total(family->claim.counter, &total))
		return 0;
	return take_up_to(family, total);
}

/* Adds what a member's time has grown by to the family's, and returns the sum. */
static u64 sum_time(atomic64_t *sum_ns, atomic64_t *seen_ns, u64 time_ns)
{
	return atomic64_add_return(time_ns - atomic64_xchg(seen_ns, time_ns), sum_ns);
}

/* Perf brings an event's times up to its context's clock only at a read or after a turn. */
static u64 unbooked_ns(const struct perf_event *event)
{
	const struct perf_event_context *context = READ_ONCE(event->ctx);

#ifdef CONFIG_CGROUP_PERF
	/* A cgroup's event goes by another clock. */
	if (event->cgrp)
		return 0;
#endif
	if (!context)
		return 0;
	return max_t(s64, xpmu_perf_context_ns(context) - READ_ONCE(event->tstamp), 0);
}

/* An event bound to both a task and a CPU is for sampling, and is not scaled. */
static bool may_be_scaled(const struct perf_event *event)
{
	return !(READ_ONCE(event->group_leader)->group_caps & PERF_EV_CAP_SOFTWARE) &&
	       !(event->hw.target && event->cpu >= 0);
}

/*
 * In a group with CPU events that are multiplexed, perf scales the family's count up by its summed
 * times, although it has missed nothing. So the count is held to that share of what was taken.
 */
static u64 undo_scaling(const struct perf_event *event, u64 count)
{
	struct member *member = member_of(event);
	struct family *family = member->family;
	u64 enabled_ns = event->total_time_enabled, running_ns = event->total_time_running;
	u64 since_ns = unbooked_ns(event);
	s64 due, credited;

	enabled_ns += since_ns;
	if (READ_ONCE(event->state) == PERF_EVENT_STATE_ACTIVE)
		running_ns += since_ns;
	enabled_ns = sum_time(&family->enabled_ns, &member->enabled_ns, enabled_ns);
	running_ns = sum_time(&family->running_ns, &member->running_ns, running_ns);
	due = atomic64_add_return(count, &family->taken);
	if (running_ns < enabled_ns)
		due = xpmu_ratio_apply(due, xpmu_ratio(running_ns, enabled_ns));

	/* If another member is being read too, it gives the credit. */
	credited = atomic64_read(&family->credited);
	if (due <= credited || !atomic64_try_cmpxchg(&family->credited, &credited, due))
		return 0;
	return due - credited;
}

/* Of what was taken, the part that @event is to be given. */
static __always_inline u64 share_of(const struct perf_event *event, u64 count)
{
	return unlikely(may_be_scaled(event)) ? undo_scaling(event, count) : count;
}

/* Like a hardware counter's, this count is per CPU, and the task owns it while it runs there. */
static void read_task_count(struct perf_event *event, const struct xpmu_counter *counter)
{
	s64 previous, now;

	do {
		previous = local64_read(&event->hw.prev_count);
		now = this_cpu_read(*counter->task_count);
	} while (local64_cmpxchg(&event->hw.prev_count, previous, now) != previous);
	local64_add(now - previous, &event->count);
}

void xpmu_family_read(struct perf_event *event)
{
	struct family *family = member_of(event)->family;

	if (!is_task_scope(family))
		local64_add(share_of(event, take_new(family)), &event->count);
	else if (READ_ONCE(event->oncpu) == smp_processor_id())
		read_task_count(event, family->claim.counter);
}

static void read_together(struct perf_event *const *events, struct xpmu_counter *const *counters,
			  unsigned int count)
{
	u64 totals[BATCH_SIZE];

	if (!count || !xpmu_counters_try_totals(counters, count, totals))
		return;
	for (unsigned int i = 0; i < count; i++) {
		struct perf_event *event = events[i];

		local64_add(share_of(event, take_up_to(member_of(event)->family, totals[i])),
			    &event->count);
	}
}

void xpmu_family_read_group(struct perf_event *leader, const struct pmu *pmu)
{
	struct xpmu_counter *counters[BATCH_SIZE];
	struct perf_event *events[BATCH_SIZE], *event = leader;
	unsigned int count = 0;

	/*
	 * The leader is the head of its siblings' list. Perf's own samples also walk it without
	 * the context's lock: an event leaves an active group only by an interrupt on its CPU.
	 */
	lockdep_assert_irqs_disabled();
	do {
		if (event->pmu != pmu || event->state != PERF_EVENT_STATE_ACTIVE)
			continue;
		if (!is_counting(member_of(event)->family)) {
			xpmu_family_read(event);
			continue;
		}
		events[count] = event;
		counters[count++] = member_of(event)->family->claim.counter;
		if (count == BATCH_SIZE) {
			read_together(events, counters, count);
			count = 0;
		}
	} while ((event = list_next_entry(event, sibling_list)) != leader);
	read_together(events, counters, count);
}

/*
 * Perf calls the same operations for a task that sleeps, whose device counts on, as for an event
 * that is disabled. Only in the second case does the context's clock outrun the event's.
 */
static u64 time_disabled(const struct perf_event *event)
{
	/* With inherit_stat, events trade their times. */
	return event->attr.inherit_stat ? 0 : event->tstamp - event->total_time_enabled;
}

/* Whether it has been disabled since it last left a CPU, and the cursor has stayed there. */
static bool was_disabled(const struct perf_event *event)
{
	const struct member *member = member_of(event);

	return member->has_run && member->restarts == member->family->restarts &&
	       member->disabled_ns != time_disabled(event);
}

int xpmu_family_add(struct perf_event *event, int flags)
{
	struct family *family = member_of(event)->family;

	if (is_task_scope(family)) {
		local64_set(&event->hw.prev_count,
			    this_cpu_read(*family->claim.counter->task_count));
		return 0;
	}

	raw_spin_lock(&family->lock);
	if (!family->counting || (!family->nr_active && was_disabled(event)))
		restart(family);
	family->nr_active++;
	raw_spin_unlock(&family->lock);
	return 0;
}

void xpmu_family_del(struct perf_event *event, int flags)
{
	struct member *member = member_of(event);
	struct family *family = member->family;

	xpmu_family_read(event);
	if (is_task_scope(family))
		return;

	raw_spin_lock(&family->lock);
	member->has_run = true;
	member->restarts = family->restarts;
	member->disabled_ns = time_disabled(event);
	family->nr_active--;
	raw_spin_unlock(&family->lock);
}

static struct perf_event *find_enabled(struct family *family)
{
	struct member *member;

	list_for_each_entry(member, &family->members, node) {
		struct perf_event *event = member->event;

		if (READ_ONCE(event->state) >= PERF_EVENT_STATE_INACTIVE &&
		    READ_ONCE(READ_ONCE(event->group_leader)->state) >= PERF_EVENT_STATE_INACTIVE)
			return event;
	}
	return NULL;
}

static void count_for_sleeper(struct family *family, struct perf_event *event)
{
	/* A child may be handing in its count right now. Its parent's is read for good. */
	struct perf_event *root = event->parent ?: event;
	struct perf_event *leader = READ_ONCE(root->group_leader);

	local64_add(share_of(event, take_new(family)), &root->count);

	/* Perf drops the count of an interval in which no time passed. */
	atomic64_inc(&leader->child_total_time_enabled);
	atomic64_inc(&leader->child_total_time_running);
}

/*
 * Perf reads a task's event only while the task runs, but the device works on while it sleeps.
 * Perf may be changing the event's times right now, so a gap in them must be seen twice.
 */
static void sleep_work(struct work_struct *work)
{
	struct family *family = container_of(work, struct family, sleep_work.work);
	struct perf_event *event;
	bool has_gap = false;

	/* RCU keeps a group's leader, which need not be a member, from being freed. */
	rcu_read_lock();
	raw_spin_lock_irq(&family->lock);
	if (!family->nr_active) {
		event = find_enabled(family);
		has_gap = event && was_disabled(event);
		if (!event)
			WRITE_ONCE(family->counting, false);
		else if (!family->counting || (has_gap && family->saw_gap))
			restart(family);
		else if (!has_gap)
			count_for_sleeper(family, event);
	}
	family->saw_gap = has_gap;
	raw_spin_unlock_irq(&family->lock);
	rcu_read_unlock();

	queue_delayed_work(xpmu_workqueue, &family->sleep_work, msecs_to_jiffies(SLEEP_PERIOD_MS));
}

void xpmu_family_start(struct family *family)
{
	INIT_DELAYED_WORK(&family->sleep_work, sleep_work);
	if (family->on_tasks && !is_task_scope(family))
		queue_delayed_work(xpmu_workqueue, &family->sleep_work,
				   msecs_to_jiffies(SLEEP_PERIOD_MS));
}
