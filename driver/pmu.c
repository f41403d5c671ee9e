// SPDX-License-Identifier: GPL-2.0-only
/*
 * One PMU for each device, with its events in sysfs.
 *
 * It is a software PMU with no cpumask, so that perf can open its events wherever it opens the
 * others: on any CPU, on a task, or in a sampled group. pmu_family.h says how a device's total
 * is counted once all the same.
 */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "access.h"
#include "pmu.h"
#include "pmu_family.h"

#define PMU_PREFIX "xpmu_"
#define KNOWN_BITS (XPMU_PERF_COUNTER_MASK | XPMU_PERF_UNSHARED | XPMU_PERF_WAIT | XPMU_PERF_LATCH)

/* A gauge's total is in level times microseconds, and perf is to show level times seconds. */
#define GAUGE_SCALE (-6)

struct xpmu_pmu {
	struct pmu pmu;
	struct xpmu_device *device;
	char name[sizeof(PMU_PREFIX) + XPMU_DEVICE_NAME_SIZE];
};

enum {
	FILE_UNIT,
	FILE_SCALE,
	FILE_EVENT,
	NR_FILES
};

struct event_file {
	struct device_attribute attribute;
	struct xpmu_counter *counter;
	char name[XPMU_NAME_SIZE + sizeof(".scale")];
};

struct xpmu_pmu_event {
	struct event_file files[NR_FILES];
};

static int xpmu_event_init(struct perf_event *event)
{
	struct xpmu_pmu *pmu = container_of(event->pmu, struct xpmu_pmu, pmu);
	const struct perf_event_attr *attr = &event->attr;
	struct xpmu_counter *counter;

	if (attr->type != event->pmu->type)
		return -ENOENT;

	/* The opener was checked. To fail here would fail the target's fork. */
	if (event->parent)
		return xpmu_family_inherit(event);

	if (!xpmu_may_count())
		return -EACCES;
	if (is_sampling_event(event) || has_branch_stack(event))
		return -EOPNOTSUPP;
	/*
	 * The exclude bits are ignored rather than refused: a device has no privilege levels, and
	 * perf_event_paranoid 2 obliges the group's members to set exclude_kernel.
	 */
	if ((attr->config & ~KNOWN_BITS) || attr->config1 || attr->config2)
		return -EINVAL;
	if ((attr->config & XPMU_PERF_LATCH) && event->group_leader != event)
		return -EINVAL;
	counter = xpmu_counter_find(pmu->device, attr->config & XPMU_PERF_COUNTER_MASK);
	return counter ? xpmu_family_open(event, counter) : -EINVAL;
}

/* Counting never stops while an event is on a CPU, so perf's throttling has nothing to do. */
static void xpmu_event_start(struct perf_event *event, int flags)
{
}

static void xpmu_event_stop(struct perf_event *event, int flags)
{
	if (flags & PERF_EF_UPDATE)
		xpmu_family_read(event);
}

/*
 * Perf brackets the read of a group with a transaction on the leader's PMU, and calls the read
 * operation for each event in between. The first of those calls does for the rest.
 */
struct group_read {
	const struct pmu *pmu;
	const struct perf_event *done;
};

static DEFINE_PER_CPU(struct group_read, group_read);

static void xpmu_start_txn(struct pmu *pmu, unsigned int flags)
{
	if (flags & PERF_PMU_TXN_READ)
		this_cpu_write(group_read.pmu, pmu);
}

static void xpmu_cancel_txn(struct pmu *pmu)
{
	this_cpu_write(group_read.pmu, NULL);
	this_cpu_write(group_read.done, NULL);
}

static int xpmu_commit_txn(struct pmu *pmu)
{
	xpmu_cancel_txn(pmu);
	return 0;
}

static void xpmu_event_read(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader;

	if (is_latched(event)) {
		if (event == leader)
			xpmu_family_read_group(leader, event->pmu);
	} else if (this_cpu_read(group_read.pmu) != event->pmu || in_nmi()) {
		/* An NMI may have come in between, to read an event of any group. */
		xpmu_family_read(event);
	} else if (this_cpu_read(group_read.done) != leader) {
		this_cpu_write(group_read.done, leader);
		xpmu_family_read_group(leader, event->pmu);
	}
}

PMU_FORMAT_ATTR(event, "config:0-15");
PMU_FORMAT_ATTR(unshared, "config:16");
PMU_FORMAT_ATTR(wait, "config:17");
PMU_FORMAT_ATTR(latch, "config:18");

static struct attribute *format_attrs[] = {
	&format_attr_event.attr,
	&format_attr_unshared.attr,
	&format_attr_wait.attr,
	&format_attr_latch.attr,
	NULL,
};

static const struct attribute_group format_group = { .name = "format", .attrs = format_attrs };

/* Filled as counters appear. */
static struct attribute *no_attrs[] = { NULL };
static const struct attribute_group events_group = { .name = "events", .attrs = no_attrs };

static const struct attribute_group *pmu_groups[] = { &format_group, &events_group, NULL };

int xpmu_pmu_add_device(struct xpmu_device *device)
{
	struct xpmu_pmu *pmu;
	int error;

	if (device->is_cpu)
		return 0;
	pmu = kzalloc(sizeof(*pmu), GFP_KERNEL);
	if (!pmu)
		return -ENOMEM;
	pmu->device = device;
	snprintf(pmu->name, sizeof(pmu->name), PMU_PREFIX "%s", device->name);
	pmu->pmu.module = THIS_MODULE;
	pmu->pmu.attr_groups = pmu_groups;
	pmu->pmu.task_ctx_nr = perf_sw_context;
	pmu->pmu.event_init = xpmu_event_init;
	pmu->pmu.add = xpmu_family_add;
	pmu->pmu.del = xpmu_family_del;
	pmu->pmu.start = xpmu_event_start;
	pmu->pmu.stop = xpmu_event_stop;
	pmu->pmu.read = xpmu_event_read;
	pmu->pmu.start_txn = xpmu_start_txn;
	pmu->pmu.commit_txn = xpmu_commit_txn;
	pmu->pmu.cancel_txn = xpmu_cancel_txn;

	error = perf_pmu_register(&pmu->pmu, pmu->name, -1);
	if (error)
		kfree(pmu);
	else
		device->pmu = pmu;
	return error;
}

void xpmu_pmu_remove_device(struct xpmu_device *device)
{
	if (device->pmu)
		perf_pmu_unregister(&device->pmu->pmu);
	kfree(device->pmu);
}

u32 xpmu_pmu_type(const struct xpmu_device *device)
{
	return device->pmu->pmu.type;
}

static ssize_t event_file_show(struct device *dev, struct device_attribute *attribute, char *buffer)
{
	struct event_file *file = container_of(attribute, struct event_file, attribute);
	struct xpmu_counter *counter = file->counter;
	const struct xpmu_counter_spec *spec = &counter->spec;
	const char *per_second = "";
	int scale = 0;
	ssize_t length;

	mutex_lock(&counter->device->mutex);
	if (spec->kind == XPMU_KIND_GAUGE) {
		per_second = spec->unit[0] ? "*s" : "s";
		scale = GAUGE_SCALE;
	}
	if (file == &counter->perf_event->files[FILE_UNIT])
		length = sysfs_emit(buffer, "%s%s\n", spec->unit, per_second);
	else if (file == &counter->perf_event->files[FILE_SCALE])
		length = sysfs_emit(buffer, "1e%d\n", spec->scale + scale);
	else
		length = sysfs_emit(buffer, "event=%#x\n", counter->number);
	mutex_unlock(&counter->device->mutex);
	return length;
}

static void remove_files(struct xpmu_counter *counter, unsigned int count)
{
	while (count--)
		sysfs_remove_file_from_group(&counter->device->pmu->pmu.dev->kobj,
					     &counter->perf_event->files[count].attribute.attr,
					     events_group.name);
	kfree(counter->perf_event);
}

int xpmu_pmu_add_counter(struct xpmu_counter *counter)
{
	static const char *const suffixes[NR_FILES] = { ".unit", ".scale", "" };
	struct xpmu_pmu *pmu = counter->device->pmu;

	if (!pmu)
		return 0;
	counter->perf_event = kzalloc(sizeof(*counter->perf_event), GFP_KERNEL);
	if (!counter->perf_event)
		return -ENOMEM;

	for (unsigned int i = 0; i < NR_FILES; i++) {
		struct event_file *file = &counter->perf_event->files[i];
		int error;

		snprintf(file->name, sizeof(file->name), "%s%s", counter->spec.name, suffixes[i]);
		sysfs_attr_init(&file->attribute.attr);
		file->attribute.attr.name = file->name;
		file->attribute.attr.mode = 0444;
		file->attribute.show = event_file_show;
		file->counter = counter;
		error = sysfs_add_file_to_group(&pmu->pmu.dev->kobj, &file->attribute.attr,
						events_group.name);
		if (error) {
			remove_files(counter, i);
			return error;
		}
	}
	return 0;
}

void xpmu_pmu_remove_counter(struct xpmu_counter *counter)
{
	if (counter->perf_event)
		remove_files(counter, NR_FILES);
}
