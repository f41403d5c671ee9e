// SPDX-License-Identifier: GPL-2.0-only
/*
 * For one event on its command line, perf opens an event on each CPU or thread, the kernel copies
 * those into each child, and perf adds them all up. Such a family shares one cursor into the
 * device's total: whichever member is read takes what is new, so the sum is the total, once.
 *
 * Nothing tells the kernel which events perf will add up. They are taken to be those that one
 * thread opened for one counter on different targets. The "unshared" bit opts out.
 */
#include <linux/perf_event.h>
#include <linux/pid.h>
#include <linux/refcount.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "compat.h"
#include "device.h"
#include "model/ratio.h"
#include "pmu_family.h"

/* How far the count may lag while all of a family's tasks sleep. */
#define SLEEP_PERIOD_MS 10

/* How many events of a group are read at once. They are listed on the stack. */
#define BATCH_SIZE 16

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

/* Covers the list, and is held when a family's last reference goes. */
static DEFINE_MUTEX(families_lock);
static LIST_HEAD(families);

static struct member *member_of(const struct perf_event *event)
{
	return event->pmu_private;
}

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
	/* It goes by another clock. */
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

	/* The leader is the head of its siblings' list. */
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

int xpmu_family_add(struct perf_event *event, int flags)
{
	struct member *member = member_of(event);
	struct family *family = member->family;
	bool reenabled;

	if (is_task_scope(family)) {
		local64_set(&event->hw.prev_count,
			    this_cpu_read(*family->claim.counter->task_count));
		return 0;
	}

	raw_spin_lock(&family->lock);
	reenabled = member->has_run && member->restarts == family->restarts &&
		    member->disabled_ns != time_disabled(event);
	if (!family->counting || (reenabled && !family->nr_active))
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

/* Perf reads a task's event only while the task runs, but the device works on while it sleeps. */
static void sleep_work(struct work_struct *work)
{
	struct family *family = container_of(work, struct family, sleep_work.work);
	struct perf_event *event;

	/* RCU keeps a group's leader, which need not be a member, from being freed. */
	rcu_read_lock();
	raw_spin_lock_irq(&family->lock);
	if (!family->nr_active) {
		event = find_enabled(family);
		if (!event)
			WRITE_ONCE(family->counting, false);
		else if (!family->counting)
			restart(family);
		else
			count_for_sleeper(family, event);
	}
	raw_spin_unlock_irq(&family->lock);
	rcu_read_unlock();

	queue_delayed_work(xpmu_workqueue, &family->sleep_work, msecs_to_jiffies(SLEEP_PERIOD_MS));
}

static void put_family(struct family *family)
{
	bool last;

	if (refcount_dec_not_one(&family->refs))
		return;
	mutex_lock(&families_lock);
	last = refcount_dec_and_test(&family->refs);
	if (last)
		list_del(&family->node);
	mutex_unlock(&families_lock);
	if (!last)
		return;

	cancel_delayed_work_sync(&family->sleep_work);
	xpmu_claim_remove(&family->claim);
	xa_destroy(&family->targets);
	put_pid(family->opener);
	kfree(family);
}

static void destroy_member(struct perf_event *event)
{
	struct member *member = member_of(event);
	struct family *family = member->family;

	raw_spin_lock_irq(&family->lock);
	list_del(&member->node);
	raw_spin_unlock_irq(&family->lock);
	if (!event->parent)
		xa_release(&family->targets, member->target);
	put_family(family);
	kfree(member);
}

/* Takes over a reference to the member's family. */
static void install_member(struct member *member, struct perf_event *event)
{
	member->event = event;
	event->pmu_private = member;
	event->destroy = destroy_member;

	raw_spin_lock_irq(&member->family->lock);
	list_add_tail(&member->node, &member->family->members);
	raw_spin_unlock_irq(&member->family->lock);
}

int xpmu_family_inherit(struct perf_event *event)
{
	struct member *member = kzalloc(sizeof(*member), GFP_KERNEL_ACCOUNT);

	if (!member)
		return -ENOMEM;
	member->family = member_of(event->parent)->family;
	refcount_inc(&member->family->refs);
	install_member(member, event);
	return 0;
}

static unsigned long target_key(const struct perf_event *event)
{
	unsigned long pid = event->hw.target ? task_pid_nr(event->hw.target) : 0;

	return pid * (nr_cpu_ids + 1) + event->cpu + 1;
}

/* Returns NULL if there is none to join. */
static struct family *join_family(const struct perf_event *event, struct xpmu_counter *counter)
{
	struct family *family;

	list_for_each_entry(family, &families, node) {
		int error;

		if (family->opener != task_pid(current) || family->claim.counter != counter ||
		    family->on_tasks != !!event->hw.target)
			continue;
		error = xa_insert(&family->targets, target_key(event), NULL, GFP_KERNEL_ACCOUNT);
		if (error == -EBUSY)
			continue;
		if (error)
			return ERR_PTR(error);
		refcount_inc(&family->refs);
		return family;
	}
	return NULL;
}

static struct family *found_family(const struct perf_event *event, struct xpmu_counter *counter)
{
	struct family *family = kzalloc(sizeof(*family), GFP_KERNEL_ACCOUNT);
	int error;

	if (!family)
		return ERR_PTR(-ENOMEM);
	raw_spin_lock_init(&family->lock);
	INIT_LIST_HEAD(&family->members);
	INIT_LIST_HEAD(&family->node);
	INIT_DELAYED_WORK(&family->sleep_work, sleep_work);
	refcount_set(&family->refs, 1);
	xa_init(&family->targets);
	family->on_tasks = event->hw.target;

	error = xa_insert(&family->targets, target_key(event), NULL, GFP_KERNEL_ACCOUNT);
	if (!error)
		error = xpmu_claim_add(&family->claim, counter, event->group_leader->id);
	if (error) {
		xa_destroy(&family->targets);
		kfree(family);
		/* On EINVAL, perf breaks up a weak group that is too large. */
		return ERR_PTR(error == -ENOSPC ? -EINVAL : error);
	}

	family->opener = get_pid(task_pid(current));
	if (!(event->attr.config & XPMU_PERF_UNSHARED))
		list_add_tail(&family->node, &families);
	if (family->on_tasks && !is_task_scope(family))
		queue_delayed_work(xpmu_workqueue, &family->sleep_work,
				   msecs_to_jiffies(SLEEP_PERIOD_MS));
	return family;
}

/* Perf has no way to carry a status, so a counter that cannot count does not open. */
static int check_counting(struct xpmu_counter *counter)
{
	enum xpmu_status status;

	if (READ_ONCE(counter->total.status) == XPMU_STATUS_NOT_COUNTED)
		xpmu_engine_sync(counter->device);
	status = xpmu_counter_condition(counter) ?: READ_ONCE(counter->total.status);
	if (status == XPMU_STATUS_GONE)
		return -ENODEV;
	return status >= XPMU_STATUS_UNSUPPORTED || READ_ONCE(counter->withheld) ? -EOPNOTSUPP : 0;
}

int xpmu_family_open(struct perf_event *event, struct xpmu_counter *counter)
{
	struct member *member = kzalloc(sizeof(*member), GFP_KERNEL_ACCOUNT);
	struct family *family = NULL;
	int error;

	if (!member)
		return -ENOMEM;
	mutex_lock(&families_lock);
	if (!(event->attr.config & XPMU_PERF_UNSHARED))
		family = join_family(event, counter);
	if (!family)
		family = found_family(event, counter);
	mutex_unlock(&families_lock);
	if (IS_ERR(family)) {
		kfree(member);
		return PTR_ERR(family);
	}

	member->family = family;
	member->target = target_key(event);
	install_member(member, event);

	error = check_counting(counter);
	if (!error || (event->attr.config & XPMU_PERF_WAIT))
		return 0;
	event->destroy = NULL;
	destroy_member(event);
	return error;
}
