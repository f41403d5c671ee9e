// SPDX-License-Identifier: GPL-2.0-only
/* The simulated hardware. */
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "driver/model/ratio.h"
#include "sim.h"

u64 sim_counter_truth(const struct sim_counter *counter, u64 now_ns)
{
	u64 age_ns = now_ns > counter->born_ns ? now_ns - counter->born_ns : 0;

	return atomic64_read(&counter->added) + xpmu_ratio_apply(age_ns, counter->rate_ratio);
}

static u64 read_register(struct sim_counter *counter, u64 now_ns)
{
	u64 truth = sim_counter_truth(counter, now_ns);
	u64 count = truth - atomic64_read(&counter->zero);
	u64 limit = counter->desc.max ?: U64_MAX;

	if (counter->desc.kind == XPMU_KIND_CLEAR_ON_READ)
		atomic64_set(&counter->zero, truth);
	if (counter->desc.kind == XPMU_KIND_GAUGE || count <= limit)
		return count;
	if (counter->desc.kind != XPMU_KIND_WRAPPING)
		return limit;
	div64_u64_rem(count, limit + 1, &count);
	return count;
}

static u64 take_step(struct sim_counter *counter)
{
	return atomic64_add_return(counter->step, &counter->added);
}

/* What every call has in common. Only one that may sleep can hang. */
static int enter(struct sim_device *sim, bool may_sleep)
{
	WRITE_ONCE(sim->calls, sim->calls + 1);
	if (may_sleep)
		wait_event_idle(sim->unhung, READ_ONCE(sim->fault) != SIM_FAULT_HANG);
	return READ_ONCE(sim->fault) == SIM_FAULT_FAIL ? -EIO : 0;
}

static noinline int read_registers(struct sim_device *sim, struct xpmu_batch *batch)
{
	struct xpmu_reading *reading = batch->readings, *end = reading + batch->count;
	int error = enter(sim, sim->source.refresh_ns);
	bool asleep = READ_ONCE(sim->fault) == SIM_FAULT_ASLEEP;

	if (error)
		return error;
	/* The core promises not to read before it has started, or without having selected. */
	if (WARN_ON_ONCE(!READ_ONCE(sim->started)))
		return -EPROTO;

	for (; reading < end; reading++) {
		struct sim_counter *counter = sim->rows[reading->counter];

		if (WARN_ON_ONCE(counter->desc.bank && !READ_ONCE(counter->selected)))
			return -EPROTO;
		take_step(counter);
		if (asleep)
			reading->status = XPMU_STATUS_ASLEEP;
		else
			reading->raw = read_register(counter, batch->now_ns);
	}
	return 0;
}

static int sim_read(void *priv, struct xpmu_batch *batch)
{
	struct xpmu_reading *reading = batch->readings, *end = reading + batch->count;
	struct sim_device *sim = priv;

	if (!READ_ONCE(sim->plain) || READ_ONCE(sim->fault) || !READ_ONCE(sim->started))
		return read_registers(sim, batch);

	/* The benchmarks' case: nothing but numbers in memory. */
	WRITE_ONCE(sim->calls, sim->calls + 1);
	for (; reading < end; reading++)
		reading->raw = take_step(sim->rows[reading->counter]);
	return 0;
}

static int sim_start(void *priv, char *reason)
{
	struct sim_device *sim = priv;
	int error = enter(sim, true);

	WARN_ON_ONCE(sim->started);
	if (error)
		strscpy(reason, "its simulated fault is set", XPMU_TEXT_SIZE);
	WRITE_ONCE(sim->started, !error);
	return error;
}

static void sim_stop(void *priv)
{
	struct sim_device *sim = priv;

	enter(sim, true);
	WARN_ON_ONCE(!sim->started);
	WRITE_ONCE(sim->started, false);
}

static int sim_select(void *priv, unsigned int bank, unsigned int slot, int row)
{
	struct sim_device *sim = priv;
	struct sim_counter **holder = &sim->slots[bank - 1][slot];
	int error = enter(sim, true);

	if (*holder)
		WRITE_ONCE((*holder)->selected, false);
	*holder = row < 0 ? NULL : sim->rows[row];
	if (*holder) {
		WARN_ON_ONCE((*holder)->selected || (*holder)->desc.bank != bank);
		atomic64_set(&(*holder)->zero, sim_counter_truth(*holder, xpmu_clock_ns()));
		WRITE_ONCE((*holder)->selected, true);
	}
	return error;
}

static const struct xpmu_source_ops sim_ops = {
	.start = sim_start,
	.stop = sim_stop,
	.read = sim_read,
	.select = sim_select,
};

void sim_device_set_fault(struct sim_device *sim, enum sim_fault fault)
{
	WRITE_ONCE(sim->fault, fault);
	wake_up_all(&sim->unhung);
}

static void release_rows(struct sim_device *sim)
{
	while (sim->source.nr_counters) {
		struct sim_counter *counter = sim->rows[--sim->source.nr_counters];

		counter->row = -1;
		config_item_put(&counter->item);
	}
}

static void add_row(struct sim_device *sim, struct sim_counter *counter,
		    struct xpmu_counter_desc *table)
{
	counter->row = sim->source.nr_counters++;
	counter->born_ns = counter->born_ns ?: xpmu_clock_ns();
	counter->rate_ratio = xpmu_ratio(counter->rate, NSEC_PER_SEC);
	if (counter->rate || counter->desc.max || counter->desc.bank ||
	    counter->desc.kind == XPMU_KIND_CLEAR_ON_READ || atomic64_read(&counter->zero))
		sim->plain = false;
	config_item_get(&counter->item);
	sim->rows[counter->row] = counter;

	table[counter->row] = counter->desc;
	table[counter->row].name = config_item_name(&counter->item);
	table[counter->row].unit = counter->unit;
	table[counter->row].description = "A simulated counter";
}

int sim_device_plug(struct sim_device *sim)
{
	struct xpmu_counter_desc *table = kvcalloc(XPMU_MAX_COUNTERS, sizeof(*table), GFP_KERNEL);
	struct xpmu_device *device = ERR_PTR(-ENOSPC);
	struct sim_counter *counter;

	if (!table)
		return -ENOMEM;
	sim->plain = true;
	list_for_each_entry(counter, &sim->counters, node) {
		if (sim->source.nr_counters == XPMU_MAX_COUNTERS)
			goto out;
		add_row(sim, counter, table);
	}
	sim->source.ops = &sim_ops;
	sim->source.counters = table;
	device = xpmu_device_register(&sim->source, sim);
out:
	kvfree(table);
	if (IS_ERR(device))
		release_rows(sim);
	else
		sim->device = device;
	return PTR_ERR_OR_ZERO(device);
}

void sim_device_unplug(struct sim_device *sim)
{
	/* As any provider must, it gives up on a call that hangs before it unregisters. */
	if (sim->fault == SIM_FAULT_HANG)
		sim_device_set_fault(sim, SIM_FAULT_NONE);
	xpmu_device_unregister(sim->device);
	sim->device = NULL;
	release_rows(sim);
}
