/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Devices and counters, as the core's files share them.
 *
 * Both live as long as the module, and providers come and go behind them. Before Linux 6.16 perf
 * cannot take a PMU away from its open events, and this way no reader needs a reference either.
 *
 * Lock order, outermost first:
 *
 *	xpmu_registry_lock
 *	  xpmu_device.watchers
 *	    perf's context mutexes
 *	      the list of perf families
 *	        xpmu_device.mutex
 *	          perf's context locks, then a perf family's lock
 *	            xpmu_device.lock
 *
 * None of them is held while a provider sleeps, so one that hangs holds up only its own worker.
 */
#ifndef XPMU_DEVICE_H
#define XPMU_DEVICE_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/notifier.h>
#include <linux/percpu.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "model/total.h"
#include "mux.h"
#include "provider.h"

#define XPMU_MAX_DEVICES 256

/**
 * struct xpmu_counter - one counter of a device
 * @live: the source is counting it, so it may be read. Set with xpmu_counter_set_live().
 * @row: its index in the provider's table.
 * @total: under the device's spinlock.
 * @device: its owner.
 * @number: its index in the device, as users see it.
 * @users: how many claims it has.
 * @enabled: the sysfs toggle.
 * @supported: the provider has it.
 * @withheld: the provider cannot count it for the time being.
 * @selected: it holds a slot of its bank. Only the worker uses this.
 * @mux: its part in multiplexing.
 * @task_count: of task scope, what has been charged on each CPU.
 * @sysfs: its folder.
 * @perf_event: its files in the PMU's folder.
 * @spec: what it is. Its name and scope never change, nor does its meaning while it has users.
 *
 * The device's mutex covers the rest.
 */
struct xpmu_counter {
	bool live;
	u32 row;
	struct xpmu_total total;
	struct xpmu_device *device;
	u32 number;
	unsigned int users;
	bool enabled;
	bool supported;
	bool withheld;
	bool selected;
	struct xpmu_mux_counter mux;
	u64 __percpu *task_count;
	struct xpmu_counter_sysfs *sysfs;
	struct xpmu_pmu_event *perf_event;
	struct xpmu_counter_spec spec;
};

/**
 * struct xpmu_engine - what runs a device's source; see engine.c
 * @work: the worker, which makes every provider call that may sleep.
 * @tick: polls against wraps, refreshes a source that sleeps, and ends turns.
 * @watchdog: fires when a provider call has hung.
 * @fault_work: wakes the worker from a context that cannot.
 * @requested: passes of the worker that were asked for.
 * @served: the last of them that is complete.
 * @waiters: wait for @served.
 * @changed: claims or conditions have changed since the worker last looked.
 * @paced: the provider ends the turns.
 * @turn_over: it has, since the worker last looked.
 * @in_call: the worker is inside the provider.
 * @started: the source has been started.
 * @multiplexing: some claim is waiting for a slot.
 * @tick_ns: the period of @tick; 0 while it is off.
 * @turn_end_ns: when the selectors are next reassigned.
 * @slots: which counter each selector counts.
 * @reason: room for the provider's account of a failure.
 *
 * From @in_call on, only the worker writes.
 */
struct xpmu_engine {
	struct work_struct work;
	struct hrtimer tick;
	struct delayed_work watchdog;
	struct irq_work fault_work;
	atomic_t requested;
	atomic_t served;
	wait_queue_head_t waiters;
	atomic_t changed;
	bool paced;
	atomic_t turn_over;
	bool in_call;
	bool started;
	bool multiplexing;
	u64 tick_ns;
	u64 turn_end_ns;
	struct xpmu_counter *slots[XPMU_MAX_BANKS][XPMU_MAX_SLOTS];
	char reason[XPMU_TEXT_SIZE];
};

/**
 * struct xpmu_quarantine - why a device is left alone
 * @fault: what it did; XPMU_FAULT_NONE if it is not quarantined.
 * @counter: the counter at fault, or NULL.
 * @error: of XPMU_FAULT_ERROR, the errno.
 * @at_start: it never started, perhaps because it was busy, so the next reader tries again.
 * @reason: the provider's own words, or empty.
 */
struct xpmu_quarantine {
	enum xpmu_fault fault;
	const struct xpmu_counter *counter;
	int error;
	bool at_start;
	char reason[XPMU_TEXT_SIZE];
};

/**
 * struct xpmu_device - a set of counters with one source
 * @lock: covers the totals, the next three fields, @quarantine, and reads that do not sleep. Take
 *	it with xpmu_device_lock().
 * @now_ns: the latest time seen, so that the totals never see time go back.
 * @generation: grows whenever counters may have changed, except by quick steps.
 * @failures: reads that have failed in a row.
 * @ops: the provider's. With the next three fields, it changes only while the device is gone.
 * @priv: the provider's.
 * @refresh_ns: as in &struct xpmu_source.
 * @slice_ns: as in &struct xpmu_source.
 * @quarantine: why it is left alone.
 * @mutex: covers @id to @mux, and the growth of @counters and @rows.
 * @id: what it is.
 * @flags: XPMU_DEVICE_* bits.
 * @present: it has a provider.
 * @mode: its own, as written to sysfs.
 * @forced: how many sessions force it.
 * @evidence: why it is on the allowlist.
 * @users: the claims on all its counters.
 * @mux: the claims that need a selector.
 * @watchers: are told when the condition of its counters may have changed.
 * @engine: runs the source.
 * @number: its index, as users see it.
 * @name: its name, as users see it.
 * @is_cpu: its counters are perf's own, so it has no PMU and needs more privilege.
 * @sysfs: its folder.
 * @pmu: its PMU.
 * @nr_counters: the length of @counters; read it with xpmu_device_nr_counters().
 * @nr_rows: the length of @rows.
 * @counters: by number.
 * @rows: by index in the provider's table.
 * @readings: room for one read: under @lock, or the worker's if the source sleeps.
 */
struct xpmu_device {
	raw_spinlock_t lock; /* see above */
	u64 now_ns;
	u64 generation;
	unsigned int failures;
	const struct xpmu_source_ops *ops;
	void *priv;
	u64 refresh_ns;
	u64 slice_ns;
	struct xpmu_quarantine quarantine;

	struct mutex mutex; /* see above */
	struct xpmu_identity id;
	unsigned int flags;
	bool present;
	enum xpmu_mode mode;
	unsigned int forced;
	enum xpmu_evidence evidence;
	unsigned int users;
	struct xpmu_mux mux;

	struct blocking_notifier_head watchers;
	struct xpmu_engine engine;

	u32 number;
	char name[XPMU_DEVICE_NAME_SIZE];
	bool is_cpu;
	struct xpmu_device_sysfs *sysfs;
	struct xpmu_pmu *pmu;

	unsigned int nr_counters;
	unsigned int nr_rows;
	struct xpmu_counter *counters[XPMU_MAX_COUNTERS];
	struct xpmu_counter *rows[XPMU_MAX_COUNTERS];
	struct xpmu_reading readings[XPMU_MAX_COUNTERS];
};

/* A reader's hold on a counter, which counts while it has any. */
struct xpmu_claim {
	struct xpmu_counter *counter;
	struct xpmu_mux_claim mux;
};

extern struct workqueue_struct *xpmu_workqueue;

static inline unsigned int xpmu_device_nr_counters(const struct xpmu_device *device)
{
	/* Pairs with the release in create_counter(). */
	return smp_load_acquire(&device->nr_counters);
}

#define xpmu_for_each_counter(counter, device) \
	for (unsigned int _i = 0;              \
	     _i < xpmu_device_nr_counters(device) && ((counter) = (device)->counters[_i]); _i++)

/* registry.c */

extern struct mutex xpmu_registry_lock;

unsigned int xpmu_nr_devices(void);
/* Both return NULL for an unknown number, which may come straight from user space. */
struct xpmu_device *xpmu_device_find(u32 number);
struct xpmu_counter *xpmu_counter_find(struct xpmu_device *device, u32 number);
void xpmu_registry_exit(void);

/* condition.c: whether a counter can count, and whether anybody wants it to. */

enum xpmu_mode xpmu_device_mode(const struct xpmu_device *device);
enum xpmu_state xpmu_device_state(const struct xpmu_device *device);
/* XPMU_STATUS_EXACT if it can count. */
enum xpmu_status xpmu_counter_condition(const struct xpmu_counter *counter);
bool xpmu_counter_is_wanted(const struct xpmu_counter *counter);
/* Takes the mutex. */
void xpmu_device_describe(struct xpmu_device *device, struct xpmu_device_info *info);

/* Takes its last reading. Call it with the mutex and the spinlock held. */
void xpmu_counter_stop(struct xpmu_counter *counter);
/* Stops at once whatever may no longer count, and has the worker start whatever now may. */
void xpmu_device_reconsider(struct xpmu_device *device);

/* Each of these returns once the change is in effect. */
void xpmu_counter_set_enabled(struct xpmu_counter *counter, bool enabled);
int xpmu_device_set_mode(struct xpmu_device *device, enum xpmu_mode mode);
void xpmu_device_force(struct xpmu_device *device, bool force);

/*
 * Claims with the same @group other than 0 are multiplexed together; -ENOSPC if they cannot be.
 * The counter is running by the end of the next xpmu_engine_sync().
 */
int xpmu_claim_add(struct xpmu_claim *claim, struct xpmu_counter *counter, u64 group);
/* With the device's mutex held, so that the worker sees several claims arrive at once. */
int xpmu_claim_add_locked(struct xpmu_claim *claim, struct xpmu_counter *counter, u64 group);
void xpmu_claim_remove(struct xpmu_claim *claim);

/* engine.c */

void xpmu_engine_init(struct xpmu_device *device);
/* Has the worker look at the claims and conditions again, without waiting for it. */
void xpmu_engine_notify(struct xpmu_device *device);
/* Asks for a pass of the worker, which reads a source that sleeps. Returns a ticket for it. */
int xpmu_engine_request(struct xpmu_device *device);
/* Gives up at @deadline, in jiffies, or on a fatal signal. */
void xpmu_engine_wait(struct xpmu_device *device, int ticket, unsigned long deadline);
unsigned long xpmu_engine_deadline(void);
void xpmu_engine_sync(struct xpmu_device *device);
/* Of a device that is gone: waits, however long it takes, until the provider is out of use. */
void xpmu_engine_drain(struct xpmu_device *device);

/* reading.c: turns the provider's readings into totals. Call these with the spinlock held. */

/* Both do nothing if the source sleeps. */
void xpmu_device_read(struct xpmu_device *device, struct xpmu_counter *const *counters,
		      unsigned int count);
void xpmu_device_read_all(struct xpmu_device *device);

/* The two halves of a read, for a caller that has to unlock between them. */
struct xpmu_batch xpmu_batch_prepare(struct xpmu_device *device, struct xpmu_reading *room,
				     struct xpmu_counter *const *counters, unsigned int count);
void xpmu_batch_finish(struct xpmu_device *device, const struct xpmu_batch *batch, int error);

void xpmu_device_quarantine(struct xpmu_device *device, enum xpmu_fault fault,
			    const struct xpmu_counter *counter, int error, const char *reason);

static inline void xpmu_counter_set_live(struct xpmu_counter *counter, bool live)
{
	lockdep_assert_held(&counter->device->lock);
	counter->device->generation++;
	WRITE_ONCE(counter->live, live);
}

/* Readings from before this time are stale. */
static inline u64 xpmu_device_stale_ns(const struct xpmu_device *device)
{
	return device->refresh_ns ? xpmu_stale_ns(device->now_ns, device->refresh_ns) : 0;
}

/* Both take the lock themselves, in any context, and fail if this CPU has interrupted a holder. */
bool xpmu_counter_try_total(struct xpmu_counter *counter, u64 *total);
/* Of one device. */
bool xpmu_counters_try_totals(struct xpmu_counter *const *counters, unsigned int count,
			      u64 *totals);

DECLARE_PER_CPU(unsigned int, xpmu_lock_depth);

static inline void xpmu_device_advance(struct xpmu_device *device, u64 now_ns)
{
	device->now_ns = max(device->now_ns, now_ns);
}

static __always_inline unsigned long xpmu_device_lock(struct xpmu_device *device, u64 now_ns)
	__acquires(&device->lock)
{
	unsigned long flags;

	local_irq_save(flags);
	__this_cpu_inc(xpmu_lock_depth);
	raw_spin_lock(&device->lock);
	xpmu_device_advance(device, now_ns);
	return flags;
}

static inline void xpmu_device_unlock(struct xpmu_device *device, unsigned long flags)
	__releases(&device->lock)
{
	raw_spin_unlock(&device->lock);
	__this_cpu_dec(xpmu_lock_depth);
	local_irq_restore(flags);
}

#endif
