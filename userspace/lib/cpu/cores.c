// SPDX-License-Identifier: LGPL-2.1-or-later
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdlib.h>

#include "cores.h"
#include "userspace/lib/sysfs.h"

/* Perf's own rule: a core PMU lists its "cpus", while any other has a "cpumask" or neither. */
static bool read_core_pmu(const char *devices, const char *name, long long *type)
{
	char pmu[PATH_MAX];

	return !xpmu_path_join(pmu, devices, name) && xpmu_sysfs_has(pmu, "cpus") &&
	       !xpmu_sysfs_read_number(pmu, "type", type) && *type >= PERF_TYPE_RAW &&
	       *type <= INT_MAX;
}

void xpmu_cores_read(struct xpmu_cores *cores, const char *devices)
{
	char(*names)[NAME_MAX + 1];
	int count = xpmu_sysfs_list(devices, "*", &names);

	*cores = (struct xpmu_cores){};
	for (int i = 0; i < count; i++) {
		long long type;

		if (read_core_pmu(devices, names[i], &type)) {
			if (cores->count < XPMU_MAX_CORE_TYPES)
				cores->pmu_types[cores->count] = type;
			cores->count++;
		}
	}
	free(names);
}

static struct xpmu_cores machine_cores;

static void read_machine_cores(void)
{
	xpmu_cores_read(&machine_cores, "/sys/bus/event_source/devices");
}

const struct xpmu_cores *xpmu_cores_get(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_machine_cores);
	return &machine_cores;
}

static bool is_per_core(__u32 type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;
}

void xpmu_cores_spread(const struct xpmu_cores *cores, const struct xpmu_perf_part *part,
		       struct xpmu_perf_event *event)
{
	event->parts[0] = *part;
	event->nr_parts = 1;
	event->partial = false;
	if (cores->count < 2 || !is_per_core(part->type))
		return;

	event->partial = cores->count > XPMU_MAX_CORE_TYPES;
	event->nr_parts = event->partial ? XPMU_MAX_CORE_TYPES : cores->count;
	for (unsigned int i = 0; i < event->nr_parts; i++) {
		event->parts[i] = *part;
		if (part->type == PERF_TYPE_RAW)
			event->parts[i].type = cores->pmu_types[i];
		else
			event->parts[i].config =
				xpmu_cpu_config_on(part->config, cores->pmu_types[i]);
	}
}
