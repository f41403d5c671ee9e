// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "perf.h"
#include "sim.h"

#define PMU "/sys/bus/event_source/devices/xpmu_%s/"

struct perf_event_attr perf_attr(const char *device, const char *counter)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	char path[PATH_MAX];

	snprintf(path, sizeof(path), PMU "type", device);
	attr.type = strtoul(read_line(path), NULL, 0);
	snprintf(path, sizeof(path), PMU "events/%s", device, counter);
	attr.config = strtoul(read_line(path) + strlen("event="), NULL, 0);
	return attr;
}

int perf_try_open(struct perf_event_attr attr, pid_t pid, int cpu, int group)
{
	long fd = syscall(SYS_perf_event_open, &attr, pid, cpu, group, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int perf_open(struct perf_event_attr attr, pid_t pid, int cpu, int group)
{
	int event = perf_try_open(attr, pid, cpu, group);

	ck_assert_int_ge(event, 0);
	return event;
}

uint64_t perf_count(int event)
{
	uint64_t count;

	ck_assert_int_eq(read(event, &count, sizeof(count)), sizeof(count));
	return count;
}
