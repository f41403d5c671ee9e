/* SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later */
/* The counters of the "cpu" device: perf's generic hardware, cache and software events. */
#ifndef XPMU_MODEL_CPU_EVENTS_H
#define XPMU_MODEL_CPU_EVENTS_H

#include "source.h"

#define XPMU_CPU_PROVIDER "cpu"
#define XPMU_CPU_IDENTITY                                                     \
	{                                                                     \
		.provider = XPMU_CPU_PROVIDER, .driver = "perf", .gpu = "cpu" \
	}

/* The most types of core that a hybrid machine may have. */
#define XPMU_MAX_CORE_TYPES 4

#define XPMU_NR_CPU_ROWS 52

/**
 * struct xpmu_cpu_row - one generic event
 * @name: the counter's name.
 * @description: one line.
 * @config: perf_event_attr.config, without a type of core.
 * @type: perf_event_attr.type.
 */
struct xpmu_cpu_row {
	const char *name;
	const char *description;
	__u64 config;
	__u32 type;
};

extern const struct xpmu_cpu_row xpmu_cpu_rows[XPMU_NR_CPU_ROWS];

struct xpmu_counter_desc xpmu_cpu_row_desc(const struct xpmu_cpu_row *row);

/* Clocks count nanoseconds, in user space and the kernel alike whatever is excluded. */
bool xpmu_cpu_event_is_clock(__u32 type, __u64 config);

/* The config of a hardware or cache event on one type of core, given its PMU's number. */
__u64 xpmu_cpu_config_on(__u64 config, __u32 pmu_type);

#endif
