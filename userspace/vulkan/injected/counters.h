/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The driver's own counters, through VK_KHR_performance_query. */
#ifndef XPMU_VULKAN_COUNTERS_H
#define XPMU_VULKAN_COUNTERS_H

#include "batch.h"

/* Those of a queue family that can be put around one command, and be counted in one pass. */
struct counter_set {
	VkQueryPoolPerformanceCreateInfoKHR info;
	struct counter {
		__u32 name, unit;
		VkPerformanceCounterStorageKHR storage;
	} * counters;
	struct arena arena;
};

/* Before the batch's first buffer. Returns why it cannot count, or NULL. */
const char *counters_start(struct batch *batch);
void counters_stop(struct batch *batch);

void counters_report(const struct counter_set *set, uint32_t draw, const void *results);
void counters_free(struct counter_set *set);

#endif
