/* SPDX-License-Identifier: GPL-2.0-only */
/* A device's perf PMU. The CPU device has none, and these then do nothing. */
#ifndef XPMU_PMU_H
#define XPMU_PMU_H

#include "device.h"

int xpmu_pmu_add_device(struct xpmu_device *device);
void xpmu_pmu_remove_device(struct xpmu_device *device);
int xpmu_pmu_add_counter(struct xpmu_counter *counter);
void xpmu_pmu_remove_counter(struct xpmu_counter *counter);

/* The perf_event_attr.type of the device's events. */
u32 xpmu_pmu_type(const struct xpmu_device *device);

#endif
