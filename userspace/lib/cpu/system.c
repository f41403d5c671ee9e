// SPDX-License-Identifier: LGPL-2.1-or-later
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "system.h"

int xpmu_perf_event_open(struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	int fd;

	attr->size = sizeof(*attr);
	fd = syscall(SYS_perf_event_open, attr, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int xpmu_perf_event_try(__u32 type, __u64 config, bool with_kernel, pid_t pid, int cpu)
{
	struct perf_event_attr attr = {
		.type = type,
		.config = config,
		.disabled = true,
		.exclude_kernel = !with_kernel,
	};
	int fd = xpmu_perf_event_open(&attr, pid, cpu, -1);

	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}
