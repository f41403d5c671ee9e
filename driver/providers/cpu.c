// SPDX-License-Identifier: GPL-2.0-only
/*
 * The "cpu" device: perf's generic events. Sessions count them as task counters, so all that is
 * done here is to find out, once, which of them this machine has and on which types of core.
 */
#include <linux/cpumask.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "builtin.h"
#include "driver/provider.h"

/* Core PMUs register early in the boot, and so have low numbers. */
#define MAX_CORE_PMU_TYPE 64

struct core_pmus {
	unsigned int count;
	u32 types[XPMU_MAX_CORE_TYPES];
	bool too_many;
};

static struct xpmu_task_event events[XPMU_NR_CPU_ROWS];
static struct xpmu_device *device;

/* The event stays disabled, and is the caller's own so that it needs no rights. */
static struct perf_event *create_trial(u32 type, u64 config, int cpu)
{
	struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.config = config,
		.disabled = true,
	};

	return perf_event_create_kernel_counter(&attr, cpu, current, NULL, NULL);
}

/* Returns the type of the PMU that takes the event, or an error. In 6.1 the clocks have none. */
static int pmu_of(u32 type, u64 config, int cpu)
{
	struct perf_event *event = create_trial(type, config, cpu);
	int pmu_type;

	if (IS_ERR(event))
		return PTR_ERR(event);
	pmu_type = max(event->pmu->type, 0);
	perf_event_release_kernel(event);
	return pmu_type;
}

static void add_core_pmu(struct core_pmus *pmus, int type)
{
	if (type < 0)
		return;
	for (unsigned int i = 0; i < pmus->count; i++) {
		if (pmus->types[i] == type)
			return;
	}
	if (pmus->count < XPMU_MAX_CORE_TYPES)
		pmus->types[pmus->count++] = type;
	else
		pmus->too_many = true;
}

/*
 * Perf does not export its list of PMUs. Asking by CPU misses an x86 type whose cores are all
 * offline, and asking by type fails on Arm kernels that lack PERF_PMU_CAP_EXTENDED_HW_TYPE.
 */
static void find_core_pmus(struct core_pmus *pmus)
{
	int cpu;

	for_each_present_cpu(cpu)
		add_core_pmu(pmus, pmu_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, cpu));
	for (u32 type = PERF_TYPE_RAW; type < MAX_CORE_PMU_TYPE; type++) {
		u64 config = xpmu_cpu_config_on(PERF_COUNT_HW_CPU_CYCLES, type);

		add_core_pmu(pmus, pmu_of(PERF_TYPE_HARDWARE, config, -1));
	}
}

static void find_event(struct xpmu_task_event *event, const struct xpmu_cpu_row *row,
		       const struct core_pmus *pmus)
{
	bool hybrid = row->type != PERF_TYPE_SOFTWARE && pmus->count > 1;

	event->type = row->type;
	for (unsigned int i = 0; hybrid && i < pmus->count; i++) {
		u64 config = xpmu_cpu_config_on(row->config, pmus->types[i]);

		if (pmu_of(row->type, config, -1) == pmus->types[i])
			event->configs[event->nr_configs++] = config;
	}
	if (!event->nr_configs && pmu_of(row->type, row->config, -1) >= 0)
		event->configs[event->nr_configs++] = row->config;
	event->partial = hybrid && (event->nr_configs < pmus->count || pmus->too_many);
}

static void find_events(void)
{
	/* Without one that stays, x86 would set up and free buffers on all CPUs for each trial. */
	struct perf_event *anchor = create_trial(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, -1);
	struct core_pmus pmus = {};

	if (!IS_ERR(anchor))
		find_core_pmus(&pmus);
	for (unsigned int i = 0; i < XPMU_NR_CPU_ROWS; i++)
		find_event(&events[i], &xpmu_cpu_rows[i], &pmus);
	if (!IS_ERR(anchor))
		perf_event_release_kernel(anchor);
}

static int register_device(void)
{
	static const struct xpmu_source_ops no_ops;
	struct xpmu_source source = {
		.id = XPMU_CPU_IDENTITY,
		.ops = &no_ops,
		.nr_counters = XPMU_NR_CPU_ROWS,
	};
	struct xpmu_counter_desc *counters;

	counters = kcalloc(XPMU_NR_CPU_ROWS, sizeof(*counters), GFP_KERNEL);
	if (!counters)
		return -ENOMEM;
	for (unsigned int i = 0; i < XPMU_NR_CPU_ROWS; i++) {
		counters[i] = xpmu_cpu_row_desc(&xpmu_cpu_rows[i]);
		counters[i].unsupported = !events[i].nr_configs;
	}
	source.counters = counters;
	device = xpmu_device_register(&source, NULL);
	kfree(counters);
	return PTR_ERR_OR_ZERO(device);
}

void xpmu_cpu_event(unsigned int counter, struct xpmu_task_event *event)
{
	*event = events[counter];
}

int xpmu_cpu_init(void)
{
	int err = xpmu_task_counters_init();

	if (err)
		return err;
	find_events();
	err = register_device();
	if (err)
		xpmu_task_counters_exit();
	return err;
}

void xpmu_cpu_exit(void)
{
	xpmu_device_unregister(device);
	xpmu_task_counters_exit();
}
