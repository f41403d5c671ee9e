/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf_event_open() on xpmu's PMUs, found through sysfs as perf finds them. */
#ifndef XPMU_TESTS_PERF_H
#define XPMU_TESTS_PERF_H

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/types.h>

struct perf_event_attr perf_attr(const char *device, const char *counter);

/* Returns the descriptor, or a negative errno. The others fail the test on any error. */
int perf_try_open(struct perf_event_attr attr, pid_t pid, int cpu, int group);
int perf_open(struct perf_event_attr attr, pid_t pid, int cpu, int group);
uint64_t perf_count(int event);

#endif
