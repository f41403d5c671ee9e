/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What libc has no call for. */
#ifndef XPMU_LIB_CPU_SYSTEM_H
#define XPMU_LIB_CPU_SYSTEM_H

#include "cpu.h"

struct perf_event_attr;

/* Returns a close-on-exec descriptor or a negative errno. */
int xpmu_perf_event_open(struct perf_event_attr *attr, pid_t pid, int cpu, int leader);

/* Whether the event opens: 0 or a negative errno. It is never enabled. */
int xpmu_perf_event_try(__u32 type, __u64 config, bool with_kernel, pid_t pid, int cpu);

#endif
