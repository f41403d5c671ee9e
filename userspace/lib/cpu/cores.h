/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The machine's types of core, each of which has a PMU of its own. */
#ifndef XPMU_LIB_CPU_CORES_H
#define XPMU_LIB_CPU_CORES_H

#include "cpu.h"

/* @count can exceed the room in @pmu_types. Below 2, the machine is not hybrid. */
struct xpmu_cores {
	unsigned int count;
	__u32 pmu_types[XPMU_MAX_CORE_TYPES];
};

/* @devices is a folder like /sys/bus/event_source/devices. */
void xpmu_cores_read(struct xpmu_cores *cores, const char *devices);

/* This machine's, read once. */
const struct xpmu_cores *xpmu_cores_get(void);

/* Makes @event count @part on each type of core that can. */
void xpmu_cores_spread(const struct xpmu_cores *cores, const struct xpmu_perf_part *part,
		       struct xpmu_perf_event *event);

#endif
