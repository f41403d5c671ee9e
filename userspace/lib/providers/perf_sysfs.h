/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A PMU's description of itself, as in the kernel's sysfs-bus-event_source-devices-* ABI files. */
#ifndef XPMU_LIB_PROVIDERS_PERF_SYSFS_H
#define XPMU_LIB_PROVIDERS_PERF_SYSFS_H

#include "userspace/lib/cpu/cpu.h"

/* Makes the event called @name of the PMU in the folder @pmu. Returns 0 or a negative errno. */
int xpmu_pmu_event(const char *pmu, const char *name, struct xpmu_perf_event *event);

/* Sets the bits that the PMU's format gives to @term. -ERANGE: @value does not fit. */
int xpmu_pmu_set_term(const char *pmu, const char *term, __u64 value, struct xpmu_perf_part *part);

/* A count times @factor, times ten to the power of @scale, is in @unit, which may be empty. */
struct xpmu_pmu_unit {
	char unit[XPMU_UNIT_SIZE];
	double factor;
	int scale;
};

int xpmu_pmu_event_unit(const char *pmu, const char *name, struct xpmu_pmu_unit *unit);

#endif
