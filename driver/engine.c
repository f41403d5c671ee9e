// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs a device's source while it has readers. One worker makes every call that may sleep, and
 * readers only ever wait for it with a deadline, so a provider that hangs cannot hang them.
 */
#include <linux/jiffies.h>

#include "compat.h"
#include "device.h"

/* How often a gauge that costs little to read is sampled for its mean. */
#define GAUGE_PERIOD_NS (10 * NSEC_PER_MSEC)

static void quarantine(struct xpmu_device *device, enum xpmu_fault fault, int error,
		       const char *reason)
{
	unsigned long flags = xpmu_device_lock(device, xpmu_clock_ns());

	xpmu_device_quarantine(device, fault, NULL, error, reason);
	xpmu_device_unlock(device, flags);
}

static void begin_call(struct xpmu_engine *engine, u64 limit_ns)
{
	engine->reason[0] = '\0';
	WRITE_ONCE(engine->in_call, true);
	queue_delayed_work(xpmu_workqueue, &engine->watchdog, nsecs_to_jiffies(limit_ns));
}

static void end_call(struct xpmu_engine *engine)
{
	cancel_delayed_work_sync(&engine->watchdog);
	WRITE_ONCE(engine->in_call, false);
}

static void watchdog_fired(struct work_struct *work)
{
	struct xpmu_device *device = container_of(work, struct xpmu_device, engine.watchdog.work);

	quarantine(device, XPMU_FAULT_HANG, 0, NULL);
	wake_up_all(&device->engine.waiters);
}

static void read_source(struct xpmu_device *device)
{
	unsigned long flags = xpmu_device_lock(device, xpmu_clock_ns());
	struct xpmu_batch batch = {};
	int error;

	if (device->refresh_ns)
		batch = xpmu_batch_prepare(device, device->readings, device->counters,
					   xpmu_device_nr_counters(device));
	else
		xpmu_device_read_all(device);
	xpmu_device_unlock(device, flags);
	if (!batch.count)
		return;

	batch.reason = device->engine.reason;
	begin_call(&device->engine, XPMU_HANG_NS);
	error = device->ops->read(device->priv, &batch);
	end_call(&device->engine);

	flags = xpmu_device_lock(device, xpmu_clock_ns());
	xpmu_batch_finish(device, &batch, error);
	xpmu_device_unlock(device, flags);
}

static void set_slot(struct xpmu_device *device, unsigned int bank, unsigned int slot,
		     struct xpmu_counter *counter)
{
	struct xpmu_counter **holder = &device->engine.slots[bank][slot];
	int error;

	if (*holder == counter)
		return;
	if (*holder)
		(*holder)->selected = false;
	*holder = counter;
	if (counter)
		counter->selected = true;

	begin_call(&device->engine, XPMU_HANG_NS);
	error = device->ops->select(device->priv, bank + 1, slot, counter ? (int)counter->row : -1);
	end_call(&device->engine);
	if (error)
		quarantine(device, XPMU_FAULT_ERROR, error, NULL);
}

/* Hands the slots of those whose turn is over to those who are planned and have none. */
static void assign_slots(struct xpmu_device *device, unsigned int bank)
{
	unsigned int next = 0, nr_counters = xpmu_device_nr_counters(device);

	for (unsigned int slot = 0; slot < device->mux.slots[bank]; slot++) {
		struct xpmu_counter *counter = device->engine.slots[bank][slot];

		if (counter && counter->mux.planned)
			continue;
		for (counter = NULL; !counter && next < nr_counters; next++) {
			counter = device->counters[next];
			if (counter->mux.bank != bank + 1 || !counter->mux.planned ||
			    counter->selected)
				counter = NULL;
		}
		set_slot(device, bank, slot, counter);
	}
}

/*
 * Whoever changes a condition stops the counters only afterwards. The worker may see the change
 * first, and must not take the slot or the source from under a counter that is still being read.
 */
static bool keep_or_stop(struct xpmu_counter *counter)
{
	bool wanted = xpmu_counter_is_wanted(counter);

	if (!wanted && counter->live)
		xpmu_counter_stop(counter);
	return wanted;
}

/* Lets wanted counters be read if they need no slot, or have one and are to keep it. */
static void update_live(struct xpmu_device *device, bool end_turn)
{
	unsigned long flags = xpmu_device_lock(device, xpmu_clock_ns());
	struct xpmu_counter *counter;

	lockdep_assert_held(&device->mutex);
	xpmu_for_each_counter(counter, device) {
		if (!keep_or_stop(counter))
			continue;
		if (end_turn && counter->mux.bank)
			xpmu_total_end_turn(&counter->total);
		xpmu_counter_set_live(counter, !counter->mux.bank ||
						       (counter->selected && counter->mux.planned));
		if (counter->mux.bank && !counter->mux.planned)
			xpmu_total_wait(&counter->total, device->now_ns);
	}
	xpmu_device_unlock(device, flags);
}

static void next_turn(struct xpmu_device *device)
{
	struct xpmu_counter *counter;
	bool waiting;

	read_source(device);

	mutex_lock(&device->mutex);
	xpmu_for_each_counter(counter, device) {
		counter->mux.usable = xpmu_counter_is_wanted(counter);
		counter->mux.planned = false;
	}
	waiting = xpmu_mux_plan(&device->mux);
	update_live(device, true);
	mutex_unlock(&device->mutex);

	for (unsigned int bank = 0; bank < XPMU_MAX_BANKS; bank++)
		assign_slots(device, bank);
	WRITE_ONCE(device->engine.multiplexing, waiting);
	device->engine.turn_end_ns = xpmu_clock_ns() + device->slice_ns;
}

static bool timer_ends_turns(const struct xpmu_engine *engine)
{
	return READ_ONCE(engine->multiplexing) && !READ_ONCE(engine->paced);
}

static bool turn_is_due(struct xpmu_device *device, bool changed)
{
	struct xpmu_engine *engine = &device->engine;
	bool turn_over = atomic_xchg(&engine->turn_over, 0);

	/* A newcomer waits for a full turn to end: a short one would give a noisy rate. */
	if (timer_ends_turns(engine))
		return xpmu_clock_ns() + engine->tick_ns / 2 >= engine->turn_end_ns;
	if (engine->multiplexing)
		return turn_over;
	return changed && device->ops->select;
}

static u64 tick_period(struct xpmu_device *device)
{
	u64 period_ns = device->refresh_ns ?: U64_MAX;
	struct xpmu_counter *counter;

	if (timer_ends_turns(&device->engine))
		period_ns = min(period_ns, device->slice_ns);
	xpmu_for_each_counter(counter, device) {
		if (!xpmu_counter_is_wanted(counter))
			continue;
		period_ns = min(period_ns, xpmu_spec_poll_ns(&counter->spec));
		if (counter->spec.kind == XPMU_KIND_GAUGE && !device->refresh_ns)
			period_ns = min_t(u64, period_ns, GAUGE_PERIOD_NS);
	}
	return period_ns == U64_MAX ? 0 : min(period_ns, XPMU_MAX_REFRESH_NS);
}

static void set_tick(struct xpmu_engine *engine, u64 period_ns)
{
	if (period_ns == engine->tick_ns)
		return;
	hrtimer_cancel(&engine->tick);
	engine->tick_ns = period_ns;
	if (period_ns)
		hrtimer_start(&engine->tick, ns_to_ktime(period_ns), HRTIMER_MODE_REL);
}

void xpmu_device_poll(struct xpmu_device *device)
{
	unsigned long flags = xpmu_device_lock(device, xpmu_clock_ns());

	xpmu_device_read_all(device);
	xpmu_device_unlock(device, flags);
}
EXPORT_SYMBOL_GPL(xpmu_device_poll);

static enum hrtimer_restart tick_fired(struct hrtimer *timer)
{
	struct xpmu_device *device = container_of(timer, struct xpmu_device, engine.tick);

	/* Here rather than in the worker, which a busy machine could delay past a wrap. */
	xpmu_device_poll(device);

	if (device->refresh_ns || timer_ends_turns(&device->engine))
		queue_work(xpmu_workqueue, &device->engine.work);
	hrtimer_forward_now(timer, ns_to_ktime(device->engine.tick_ns));
	return HRTIMER_RESTART;
}

static void start_source(struct xpmu_device *device)
{
	struct xpmu_engine *engine = &device->engine;
	int error = 0;

	if (device->ops->start) {
		begin_call(engine, XPMU_START_HANG_NS);
		error = device->ops->start(device->priv, engine->reason);
		end_call(engine);
	}
	if (error)
		quarantine(device, XPMU_FAULT_ERROR, error, engine->reason);
	else
		WRITE_ONCE(engine->started, true);
}

static void stop_source(struct xpmu_device *device)
{
	struct xpmu_engine *engine = &device->engine;

	set_tick(engine, 0);
	WRITE_ONCE(engine->multiplexing, false);
	for (unsigned int bank = 0; bank < XPMU_MAX_BANKS; bank++) {
		for (unsigned int slot = 0; slot < device->mux.slots[bank]; slot++)
			set_slot(device, bank, slot, NULL);
	}
	if (device->ops->stop) {
		begin_call(engine, XPMU_START_HANG_NS);
		device->ops->stop(device->priv);
		end_call(engine);
	}
	WRITE_ONCE(engine->started, false);
}

static void run_source(struct xpmu_device *device, bool changed)
{
	u64 period_ns;

	if (turn_is_due(device, changed)) {
		next_turn(device);
		changed = true;
	}
	if (changed) {
		mutex_lock(&device->mutex);
		update_live(device, false);
		period_ns = tick_period(device);
		mutex_unlock(&device->mutex);
		set_tick(&device->engine, period_ns);
	}
	read_source(device);
}

static bool is_wanted(struct xpmu_device *device)
{
	struct xpmu_counter *counter;
	bool wanted = false;
	unsigned long flags;

	mutex_lock(&device->mutex);
	flags = xpmu_device_lock(device, xpmu_clock_ns());
	xpmu_for_each_counter(counter, device)
		wanted |= keep_or_stop(counter);
	xpmu_device_unlock(device, flags);
	mutex_unlock(&device->mutex);
	return wanted;
}

static void engine_work(struct work_struct *work)
{
	struct xpmu_device *device = container_of(work, struct xpmu_device, engine.work);
	struct xpmu_engine *engine = &device->engine;
	/* Whatever was done before a request is seen by the pass that serves it. */
	int ticket = atomic_read_acquire(&engine->requested);
	bool changed = atomic_xchg(&engine->changed, 0);
	bool wanted = changed ? is_wanted(device) : engine->started;

	/* A quarantine can begin, and a new reader can lift it, where no watcher may be called. */
	if (changed && (READ_ONCE(device->quarantine.fault) || (wanted && !engine->started)))
		blocking_notifier_call_chain(&device->watchers, 0, NULL);

	if (wanted && !engine->started)
		start_source(device);
	if (engine->started) {
		if (wanted)
			run_source(device, changed);
		else
			stop_source(device);
	}

	/* Pairs with the acquire in is_served(). */
	atomic_set_release(&engine->served, ticket);
	wake_up_all(&engine->waiters);
}

void xpmu_engine_notify(struct xpmu_device *device)
{
	atomic_set(&device->engine.changed, 1);
	queue_work(xpmu_workqueue, &device->engine.work);
}

static void fault_noticed(struct irq_work *work)
{
	xpmu_engine_notify(container_of(work, struct xpmu_device, engine.fault_work));
}

int xpmu_engine_request(struct xpmu_device *device)
{
	int ticket = atomic_inc_return(&device->engine.requested);

	queue_work(xpmu_workqueue, &device->engine.work);
	return ticket;
}

static bool is_served(struct xpmu_device *device, int ticket)
{
	return (int)((unsigned int)atomic_read_acquire(&device->engine.served) - ticket) >= 0 ||
	       READ_ONCE(device->quarantine.fault) == XPMU_FAULT_HANG;
}

unsigned long xpmu_engine_deadline(void)
{
	return jiffies + nsecs_to_jiffies(XPMU_WAIT_NS);
}

void xpmu_engine_wait(struct xpmu_device *device, int ticket, unsigned long deadline)
{
	long remaining = max_t(long, deadline - jiffies, 0);

	wait_event_killable_timeout(device->engine.waiters, is_served(device, ticket), remaining);
}

void xpmu_engine_sync(struct xpmu_device *device)
{
	xpmu_engine_wait(device, xpmu_engine_request(device), xpmu_engine_deadline());
}

void xpmu_device_set_paced(struct xpmu_device *device, bool paced)
{
	WRITE_ONCE(device->engine.paced, paced);
	xpmu_engine_notify(device);
}
EXPORT_SYMBOL_GPL(xpmu_device_set_paced);

void xpmu_device_end_turn(struct xpmu_device *device)
{
	if (!READ_ONCE(device->engine.multiplexing))
		return;
	atomic_set(&device->engine.turn_over, 1);
	xpmu_engine_sync(device);
}
EXPORT_SYMBOL_GPL(xpmu_device_end_turn);

void xpmu_engine_drain(struct xpmu_device *device)
{
	xpmu_engine_notify(device);
	flush_work(&device->engine.work);
	/* The last tick, or a fault while stopping, may have asked for one more idle pass. */
	irq_work_sync(&device->engine.fault_work);
	flush_work(&device->engine.work);
}

void xpmu_engine_init(struct xpmu_device *device)
{
	struct xpmu_engine *engine = &device->engine;

	INIT_WORK(&engine->work, engine_work);
	INIT_DELAYED_WORK(&engine->watchdog, watchdog_fired);
	init_irq_work(&engine->fault_work, fault_noticed);
	init_waitqueue_head(&engine->waiters);
	hrtimer_setup(&engine->tick, tick_fired, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
}
