// SPDX-License-Identifier: GPL-2.0-only
/* Decides which family a perf event belongs to. */
#include <linux/pid.h>
#include <linux/slab.h>

#include "pmu_family.h"

/* Covers the list, and is held when a family's last reference goes. */
static DEFINE_MUTEX(families_lock);
static LIST_HEAD(families);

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
	/* A latch only saves time, and must not change which counters fit or take turns. */
	u64 group = is_latched(event) ? 0 : event->group_leader->id;
	int error;

	if (!family)
		return ERR_PTR(-ENOMEM);
	raw_spin_lock_init(&family->lock);
	INIT_LIST_HEAD(&family->members);
	INIT_LIST_HEAD(&family->node);
	refcount_set(&family->refs, 1);
	xa_init(&family->targets);
	family->on_tasks = event->hw.target;

	error = xa_insert(&family->targets, target_key(event), NULL, GFP_KERNEL_ACCOUNT);
	if (!error)
		error = xpmu_claim_add(&family->claim, counter, group);
	if (error) {
		xa_destroy(&family->targets);
		kfree(family);
		/* On EINVAL, perf breaks up a weak group that is too large. */
		return ERR_PTR(error == -ENOSPC ? -EINVAL : error);
	}

	family->opener = get_pid(task_pid(current));
	if (!(event->attr.config & XPMU_PERF_UNSHARED))
		list_add_tail(&family->node, &families);
	xpmu_family_start(family);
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
