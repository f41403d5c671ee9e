/* SPDX-License-Identifier: GPL-2.0-only */
/* A simulated device, as its configfs front end and its source share it. */
#ifndef XPMU_PROVIDERS_SIM_H
#define XPMU_PROVIDERS_SIM_H

#include <linux/configfs.h>
#include <linux/wait.h>

#include "driver/provider.h"

enum sim_fault {
	SIM_FAULT_NONE,
	SIM_FAULT_FAIL,
	SIM_FAULT_HANG,
	SIM_FAULT_ASLEEP
};

/**
 * struct sim_counter - a simulated register
 * @added: counts put in by hand or by @step.
 * @step: counts added at each read.
 * @rate_ratio: @rate per nanosecond, as a fixed-point ratio.
 * @born_ns: when @rate began.
 * @zero: the true count at which the register last was zero.
 * @selected: it has a slot of its bank.
 * @rate: counts added each second.
 * @row: its index in the device's table, or -1.
 * @desc: its description, less the name.
 * @unit: room for that of @desc.
 * @node: in its device's list.
 * @item: its folder.
 */
struct sim_counter {
	atomic64_t added;
	u64 step;
	u64 rate_ratio;
	u64 born_ns;
	atomic64_t zero;
	bool selected;
	u64 rate;
	int row;
	struct xpmu_counter_desc desc;
	char unit[XPMU_UNIT_SIZE];
	struct list_head node;
	struct config_item item;
};

/**
 * struct sim_device - a simulated device
 * @fault: how it misbehaves.
 * @calls: how often the core has called it.
 * @started: it is between start and stop.
 * @plain: each register is just what has been added to it.
 * @unhung: is woken when @fault changes.
 * @lock: covers the fields below, and the counters' settings.
 * @device: non-NULL while it is live.
 * @source: its description.
 * @counters: in order of creation.
 * @rows: while it is live, the counters by index, each with a reference.
 * @slots: which counter each selector counts.
 * @group: its folder.
 */
struct sim_device {
	enum sim_fault fault;
	unsigned long calls;
	bool started;
	bool plain;
	wait_queue_head_t unhung;
	struct mutex lock; /* see above */
	struct xpmu_device *device;
	struct xpmu_source source;
	struct list_head counters;
	struct sim_counter *rows[XPMU_MAX_COUNTERS];
	struct sim_counter *slots[XPMU_MAX_BANKS][XPMU_MAX_SLOTS];
	struct config_group group;
};

/* Both need the device's lock. */
int sim_device_plug(struct sim_device *sim);
void sim_device_unplug(struct sim_device *sim);

void sim_device_set_fault(struct sim_device *sim, enum sim_fault fault);

/* Everything that it has ever counted, whatever its register says. */
u64 sim_counter_truth(const struct sim_counter *counter, u64 now_ns);

#endif
