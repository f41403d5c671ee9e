// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lock order: a target's exec_update_lock or a counter's lock, then perf's own locks and the CPU
 * hotplug lock, which perf takes to create and release events.
 */
#include <linux/cpuhotplug.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "account.h"
#include "model/scaled.h"
#include "task_counter.h"
#include "task_target.h"

/* How often to start over on a process that keeps starting threads. */
#define MAX_ATTACH_TRIES 8

/**
 * struct site - a counter on one thread or CPU
 * @node: in the counter's list.
 * @cpu: -1 for a thread.
 * @nr_events: how many of @events exist.
 * @events: one for each type of core that can count here.
 * @scaled: what they have counted.
 */
struct site {
	struct list_head node;
	int cpu;
	unsigned int nr_events;
	struct perf_event *events[XPMU_MAX_CORE_TYPES];
	struct xpmu_scaled scaled;
};

/**
 * struct xpmu_task_counter - one counter of one session
 * @event: what it counts.
 * @flags: XPMU_OPEN_* bits.
 * @account: is charged for each site.
 * @hotplug: with %XPMU_OPEN_ALL_TASKS, hears of CPUs that come online.
 * @online_work: extends the counter to them.
 * @lock: guards the fields below and the sites, once the counter is open.
 * @sites: where it counts.
 * @supported: some site has had an event.
 * @paused: see xpmu_task_counter_pause().
 * @has_hole: a thread or CPU is not covered.
 * @estimates: as in &struct xpmu_detail.
 */
struct xpmu_task_counter {
	struct xpmu_task_event event;
	u32 flags;
	struct xpmu_account *account;
	struct hlist_node hotplug;
	struct work_struct online_work;
	struct mutex lock; /* see above */
	struct list_head sites;
	bool supported;
	bool paused;
	bool has_hole;
	u32 estimates;
};

static enum cpuhp_state hotplug_state;

static void site_update(struct xpmu_task_counter *counter, struct site *site)
{
	struct xpmu_perf_count parts[XPMU_MAX_CORE_TYPES];
	enum xpmu_scaling scaling = XPMU_SCALE;

	lockdep_assert_held(&counter->lock);
	if (!site->nr_events)
		return;
	/* Backwards, as xpmu_scaled_update() asks. */
	for (unsigned int i = site->nr_events; i--;)
		parts[i].count = perf_event_read_value(site->events[i], &parts[i].enabled_ns,
						       &parts[i].running_ns);
	if (counter->paused)
		scaling = XPMU_SCALE_DROP;
	else if (site->cpu < 0 &&
		 (counter->event.partial || site->nr_events < counter->event.nr_configs))
		scaling = XPMU_SCALE_NOT;
	xpmu_scaled_update(&site->scaled, parts, site->nr_events, scaling);
}

static void site_release_events(struct site *site)
{
	while (site->nr_events)
		perf_event_release_kernel(site->events[--site->nr_events]);
}

static int site_create_events(struct xpmu_task_counter *counter, struct site *site,
			      struct task_struct *task)
{
	bool on_exec = task && (counter->flags & XPMU_OPEN_ON_EXEC);
	struct perf_event_attr attr = {
		.type = counter->event.type,
		.size = sizeof(attr),
		.inherit = task && (counter->flags & XPMU_OPEN_INHERIT),
		.disabled = on_exec,
		.enable_on_exec = on_exec,
	};

	for (unsigned int i = 0; i < counter->event.nr_configs; i++) {
		struct perf_event *event;

		attr.config = counter->event.configs[i];
		event = perf_event_create_kernel_counter(&attr, site->cpu, task, NULL, NULL);
		/* The CPU is of another type. */
		if (event == ERR_PTR(-ENOENT))
			continue;
		if (IS_ERR(event)) {
			site_release_events(site);
			return PTR_ERR(event);
		}
		site->events[site->nr_events++] = event;
	}
	if (site->nr_events)
		counter->supported = true;
	else
		counter->has_hole = true;
	return 0;
}

static struct site *site_add(struct xpmu_task_counter *counter, int cpu)
{
	struct site *site = kzalloc(sizeof(*site), GFP_KERNEL_ACCOUNT);
	int err;

	if (!site)
		return ERR_PTR(-ENOMEM);
	err = xpmu_account_charge(counter->account, XPMU_RESOURCE_TASK_EVENTS,
				  counter->event.nr_configs);
	if (err) {
		kfree(site);
		return ERR_PTR(err);
	}
	site->cpu = cpu;
	list_add_tail(&site->node, &counter->sites);
	return site;
}

static void remove_sites(struct xpmu_task_counter *counter)
{
	struct site *site, *next;

	list_for_each_entry_safe(site, next, &counter->sites, node) {
		site_release_events(site);
		list_del(&site->node);
		kfree(site);
		xpmu_account_refund(counter->account, XPMU_RESOURCE_TASK_EVENTS,
				    counter->event.nr_configs);
	}
}

static int attach_thread(struct xpmu_task_counter *counter, struct task_struct *task)
{
	int err = xpmu_task_lock_traceable(task);

	if (err)
		return err;
	if (counter->event.nr_configs) {
		struct site *site = site_add(counter, -1);

		err = IS_ERR(site) ? PTR_ERR(site) : site_create_events(counter, site, task);
	}
	xpmu_task_unlock(task);
	return err;
}

static int attach_threads(struct xpmu_task_counter *counter, const struct xpmu_threads *threads)
{
	int result = -ESRCH;

	for (unsigned int i = 0; i < threads->count; i++) {
		int err = attach_thread(counter, threads->tasks[i]);

		if (err == -ESRCH)
			continue;
		if (err)
			return err;
		result = 0;
		cond_resched();
	}
	return result;
}

/*
 * A thread that starts meanwhile has inherited the events if its creator had them already, and
 * nothing tells which. Attaching to it could count it twice, so the only cure is to start over.
 */
static int attach_target(struct xpmu_task_counter *counter, pid_t pid)
{
	bool whole_process = !(counter->flags & XPMU_OPEN_THREAD);
	bool inherit = counter->flags & XPMU_OPEN_INHERIT;

	for (unsigned int tries = 1;; tries++) {
		struct xpmu_threads *threads = xpmu_threads_get(pid, whole_process);
		bool raced;
		int err;

		if (IS_ERR(threads))
			return PTR_ERR(threads);
		err = attach_threads(counter, threads);
		raced = !err && whole_process && inherit && xpmu_threads_have_grown(threads);
		xpmu_threads_put(threads);
		if (!raced)
			return err;
		if (tries == MAX_ATTACH_TRIES) {
			counter->has_hole = true;
			return 0;
		}
		remove_sites(counter);
	}
}

static struct site *site_of_cpu(struct xpmu_task_counter *counter, int cpu)
{
	struct site *site;

	list_for_each_entry(site, &counter->sites, node) {
		if (site->cpu == cpu)
			return site;
	}
	return site_add(counter, cpu);
}

/* Perf switches a CPU's events off for good when it goes offline, so they have to be made anew. */
static int attach_cpu(struct xpmu_task_counter *counter, int cpu)
{
	struct site *site = site_of_cpu(counter, cpu);
	int err;

	if (IS_ERR(site))
		return PTR_ERR(site);
	if (site->nr_events && READ_ONCE(site->events[0]->state) > PERF_EVENT_STATE_OFF)
		return 0;
	site_update(counter, site);
	site_release_events(site);
	xpmu_scaled_restart(&site->scaled);
	err = site_create_events(counter, site, NULL);
	/* The CPU has just left. */
	return err == -ENODEV ? 0 : err;
}

static int attach_cpus(struct xpmu_task_counter *counter)
{
	int cpu;

	lockdep_assert_held(&counter->lock);
	if (!counter->event.nr_configs)
		return 0;
	for_each_online_cpu(cpu) {
		int err = attach_cpu(counter, cpu);

		if (err)
			return err;
	}
	return 0;
}

static void attach_new_cpus(struct work_struct *work)
{
	struct xpmu_task_counter *counter = container_of(work, typeof(*counter), online_work);

	mutex_lock(&counter->lock);
	if (attach_cpus(counter))
		counter->has_hole = true;
	/* The CPU has run uncounted until now. */
	counter->estimates++;
	mutex_unlock(&counter->lock);
}

/* Creating an event here would wait for the hotplug lock, whose holder waits for this. */
static int cpu_came_online(unsigned int cpu, struct hlist_node *node)
{
	struct xpmu_task_counter *counter = container_of(node, typeof(*counter), hotplug);

	schedule_work(&counter->online_work);
	return 0;
}

static int attach_all_tasks(struct xpmu_task_counter *counter)
{
	int err = cpuhp_state_add_instance_nocalls(hotplug_state, &counter->hotplug);

	if (err)
		return err;
	mutex_lock(&counter->lock);
	err = attach_cpus(counter);
	mutex_unlock(&counter->lock);
	return err;
}

struct xpmu_task_counter *xpmu_task_counter_open(const struct xpmu_task_event *event, pid_t pid,
						 u32 flags, struct xpmu_account *account)
{
	struct xpmu_task_counter *counter;
	int err;

	if ((flags & XPMU_OPEN_ALL_TASKS) && pid)
		return ERR_PTR(-EINVAL);
	counter = kzalloc(sizeof(*counter), GFP_KERNEL_ACCOUNT);
	if (!counter)
		return ERR_PTR(-ENOMEM);
	counter->event = *event;
	counter->flags = flags;
	counter->account = account;
	INIT_HLIST_NODE(&counter->hotplug);
	INIT_WORK(&counter->online_work, attach_new_cpus);
	mutex_init(&counter->lock);
	INIT_LIST_HEAD(&counter->sites);

	err = flags & XPMU_OPEN_ALL_TASKS ? attach_all_tasks(counter) : attach_target(counter, pid);
	if (err) {
		xpmu_task_counter_close(counter);
		return ERR_PTR(err);
	}
	return counter;
}

void xpmu_task_counter_close(struct xpmu_task_counter *counter)
{
	if (!hlist_unhashed_lockless(&counter->hotplug)) {
		cpuhp_state_remove_instance_nocalls(hotplug_state, &counter->hotplug);
		cancel_work_sync(&counter->online_work);
	}
	remove_sites(counter);
	mutex_destroy(&counter->lock);
	kfree(counter);
}

u8 xpmu_task_counter_read(struct xpmu_task_counter *counter, u64 *value, struct xpmu_detail *detail)
{
	struct xpmu_detail sum = {};
	struct site *site;
	u8 status;

	*value = 0;
	mutex_lock(&counter->lock);
	list_for_each_entry(site, &counter->sites, node) {
		site_update(counter, site);
		xpmu_scaled_sum(&site->scaled, value, &sum);
	}
	/* A hole makes every interval inexact. */
	counter->estimates += counter->supported && counter->has_hole;
	sum.estimates = counter->estimates;
	if (!counter->supported)
		status = XPMU_STATUS_UNSUPPORTED;
	else if (counter->paused)
		status = XPMU_STATUS_DISABLED;
	else
		status = xpmu_scaled_status(&sum);
	mutex_unlock(&counter->lock);

	if (detail) {
		*detail = sum;
		detail->updated_ns = xpmu_clock_ns();
	}
	return status;
}

void xpmu_task_counter_pause(struct xpmu_task_counter *counter, bool paused)
{
	struct site *site;

	mutex_lock(&counter->lock);
	if (counter->paused != paused) {
		list_for_each_entry(site, &counter->sites, node)
			site_update(counter, site);
		counter->paused = paused;
	}
	mutex_unlock(&counter->lock);
}

int xpmu_task_counters_init(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "xpmu/task_counter:online",
					    cpu_came_online, NULL);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void xpmu_task_counters_exit(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}
