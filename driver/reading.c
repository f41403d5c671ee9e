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

static __always_inline struct xpmu_batch prepare(struct xpmu_device *device,
						 struct xpmu_reading *room,
						 struct xpmu_counter *const *counters,
						 unsigned int count)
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

struct xpmu_batch xpmu_batch_prepare(struct xpmu_device *device, struct xpmu_reading *room,
				     struct xpmu_counter *const *counters, unsigned int count)
{
	return prepare(device, room, counters, count);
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

/* Inline, so that the read of one counter, which BPF makes many of, has no loop and one call. */
static __always_inline void read_counters(struct xpmu_device *device,
					  struct xpmu_counter *const *counters, unsigned int count)
{
	struct xpmu_batch batch;
	int error;

	if (device->refresh_ns)
		return;
	batch = prepare(device, device->readings, counters, count);
	if (!batch.count)
		return;
	error = device->ops->read(device->priv, &batch);
	if (count > 1 || error || device->failures ||
	    !xpmu_total_try_step(&counters[0]->total, device->readings, device->now_ns))
		xpmu_batch_finish(device, &batch, error);
}

void xpmu_device_read(struct xpmu_device *device, struct xpmu_counter *const *counters,
		      unsigned int count)
{
	read_counters(device, counters, count);
}

void xpmu_device_read_all(struct xpmu_device *device)
{
	xpmu_device_read(device, device->counters, xpmu_device_nr_counters(device));
}

static __always_inline bool try_totals(struct xpmu_counter *const *counters, unsigned int count,
				       u64 *totals)
{
	struct xpmu_device *device = counters[0]->device;
	unsigned long flags;

	/* BPF can read an event from a probe anywhere, the inside of this driver included. */
	local_irq_save(flags);
	if (likely(__this_cpu_inc_return(xpmu_lock_depth) == 1 && !in_nmi())) {
		raw_spin_lock(&device->lock);
	} else if (!raw_spin_trylock(&device->lock)) {
		__this_cpu_dec(xpmu_lock_depth);
		local_irq_restore(flags);
		return false;
	}
	xpmu_device_advance(device, xpmu_clock_ns());

	read_counters(device, counters, count);
	for (unsigned int i = 0; i < count; i++)
		totals[i] = xpmu_total_at(&counters[i]->total, device->now_ns);
	xpmu_device_unlock(device, flags);
	return true;
}

bool xpmu_counter_try_total(struct xpmu_counter *counter, u64 *total)
{
	return try_totals(&counter, 1, total);
}

bool xpmu_counters_try_totals(struct xpmu_counter *const *counters, unsigned int count, u64 *totals)
{
	return try_totals(counters, count, totals);
}

void xpmu_device_count_task(struct xpmu_device *device, unsigned int row, u64 amount)
{
	struct xpmu_counter *counter = row < XPMU_MAX_COUNTERS ? READ_ONCE(device->rows[row]) :
								 NULL;

	if (counter && READ_ONCE(counter->live) && counter->task_count && in_task())
		this_cpu_add(*counter->task_count, amount);
}
EXPORT_SYMBOL_GPL(xpmu_device_count_task);
