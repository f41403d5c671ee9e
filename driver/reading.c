// SPDX-License-Identifier: GPL-2.0-only
/* Turns a provider's readings into totals, and quarantines a provider that cannot be believed. */
#include <linux/preempt.h>

#include "device.h"

DEFINE_PER_CPU(unsigned int, xpmu_lock_depth);

void xpmu_device_quarantine(struct xpmu_device *device, enum xpmu_fault fault,
			    const struct xpmu_counter *culprit, int error, const char *reason)
{
	struct xpmu_quarantine *quarantine = &device->quarantine;
	struct xpmu_counter *counter;

	lockdep_assert_held(&device->lock);
	if (quarantine->fault)
		return;

	quarantine->counter = culprit;
	quarantine->error = error;
	quarantine->at_start = fault == XPMU_FAULT_ERROR && !device->engine.started;
	quarantine->reason[0] = '\0';
	if (reason && xpmu_text_is_plain(reason, sizeof(quarantine->reason)))
		strscpy(quarantine->reason, reason, sizeof(quarantine->reason));
	WRITE_ONCE(quarantine->fault, fault);

	xpmu_for_each_counter(counter, device) {
		xpmu_counter_set_live(counter, false);
		if (counter->total.status < XPMU_STATUS_UNSUPPORTED)
			xpmu_total_pause(&counter->total, XPMU_STATUS_BLOCKED, device->now_ns);
	}
	/* This may be an NMI, or inside the scheduler, where no work can be queued. */
	irq_work_queue(&device->engine.fault_work);
}

struct xpmu_batch xpmu_batch_prepare(struct xpmu_device *device, struct xpmu_reading *room,
				     struct xpmu_counter *const *counters, unsigned int count)
{
	struct xpmu_reading *reading = room;

	lockdep_assert_held(&device->lock);
	for (unsigned int i = 0; i < count; i++) {
		if (counters[i]->live && counters[i]->spec.scope == XPMU_SCOPE_DEVICE)
			*reading++ = (struct xpmu_reading){ .counter = counters[i]->row };
	}
	return (struct xpmu_batch){
		.readings = room,
		.count = reading - room,
		.now_ns = device->now_ns,
	};
}

static noinline void note_failure(struct xpmu_device *device, const struct xpmu_batch *batch,
				  int error)
{
	if (++device->failures >= XPMU_MAX_FAILURES)
		xpmu_device_quarantine(device, XPMU_FAULT_ERROR, NULL, error, batch->reason);
	for (unsigned int i = 0; i < batch->count; i++)
		batch->readings[i].status = XPMU_STATUS_STALE;
}

void xpmu_batch_finish(struct xpmu_device *device, const struct xpmu_batch *batch, int error)
{
	const struct xpmu_reading *end = batch->readings + batch->count;
	u64 now_ns = device->now_ns;

	lockdep_assert_held(&device->lock);
	device->generation++;
	if (unlikely(error))
		note_failure(device, batch, error);
	else
		device->failures = 0;

	for (const struct xpmu_reading *reading = batch->readings; reading < end; reading++) {
		struct xpmu_counter *counter = device->rows[reading->counter];
		enum xpmu_fault fault;

		if (unlikely(!counter->live))
			continue;
		fault = xpmu_total_update(&counter->total, reading, now_ns);
		if (unlikely(fault))
			xpmu_device_quarantine(device, fault, counter, 0, NULL);
	}
}

void xpmu_device_read(struct xpmu_device *device, struct xpmu_counter *const *counters,
		      unsigned int count)
{
	struct xpmu_batch batch;

	if (device->refresh_ns)
		return;
	batch = xpmu_batch_prepare(device, device->readings, counters, count);
	if (batch.count)
		xpmu_batch_finish(device, &batch, device->ops->read(device->priv, &batch));
}

void xpmu_device_read_all(struct xpmu_device *device)
{
	xpmu_device_read(device, device->counters, xpmu_device_nr_counters(device));
}

static u64 read_total(struct xpmu_counter *counter)
{
	xpmu_device_read(counter->device, &counter, 1);
	return xpmu_total_at(&counter->total, counter->device->now_ns);
}

bool xpmu_counter_try_total(struct xpmu_counter *counter, u64 *total)
{
	struct xpmu_device *device = counter->device;
	unsigned long flags;

	/* BPF can read an event from a probe anywhere, the inside of this driver included. */
	if (!in_nmi() && !this_cpu_read(xpmu_lock_depth)) {
		flags = xpmu_device_lock(device, xpmu_clock_ns());
		*total = read_total(counter);
		xpmu_device_unlock(device, flags);
		return true;
	}

	if (!raw_spin_trylock(&device->lock))
		return false;
	__this_cpu_inc(xpmu_lock_depth);
	xpmu_device_advance(device, xpmu_clock_ns());
	*total = read_total(counter);
	__this_cpu_dec(xpmu_lock_depth);
	raw_spin_unlock(&device->lock);
	return true;
}

void xpmu_device_count_task(struct xpmu_device *device, unsigned int row, u64 amount)
{
	struct xpmu_counter *counter = row < XPMU_MAX_COUNTERS ? READ_ONCE(device->rows[row]) :
								 NULL;

	if (counter && READ_ONCE(counter->live) && counter->task_count && in_task())
		this_cpu_add(*counter->task_count, amount);
}
EXPORT_SYMBOL_GPL(xpmu_device_count_task);
