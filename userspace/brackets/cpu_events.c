// SPDX-License-Identifier: GPL-2.0-or-later
#include <bpf/bpf.h>
#include <linux/perf_event.h>

#include "cpu_events.h"
#include "userspace/lib/cpu/system.h"
#include "userspace/lib/sysfs.h"

#define ALIGN_ATTEMPTS 3

static int open_gpu_event(const struct xpmu_counter *counter, int cpu)
{
	struct perf_event_attr attr = { .config = counter->in_module | XPMU_PERF_WAIT };
	char pmu[128];
	long long type;

	snprintf(pmu, sizeof(pmu), "/sys/bus/event_source/devices/xpmu_%s",
		 counter->device->info.name);
	if (xpmu_sysfs_read_number(pmu, "type", &type))
		return -ENOENT;
	attr.type = type;
	if (counter->spec.scope == XPMU_SCOPE_DEVICE)
		attr.config |= XPMU_PERF_UNSHARED;
	return xpmu_perf_event_open(&attr, -1, cpu, -1);
}

/* Pinned, since a probe cannot tell that an event was multiplexed, and can tell that it failed. */
static int open_cpu_event(const struct xpmu_perf_event *event, int cpu)
{
	int fd = -ENOENT;

	for (unsigned int i = 0; fd < 0 && i < event->nr_parts; i++) {
		struct perf_event_attr attr = {
			.type = event->parts[i].type,
			.config = event->parts[i].config,
			.config1 = event->parts[i].config1,
			.config2 = event->parts[i].config2,
			.pinned = true,
			.exclude_user = !!(event->exclude & XPMU_EXCLUDE_USER),
			.exclude_kernel = !!(event->exclude & XPMU_EXCLUDE_KERNEL),
			.exclude_hv = !!event->exclude,
		};

		fd = xpmu_perf_event_open(&attr, -1, cpu, -1);
	}
	return fd;
}

static bool read_total(int fd, __u64 *total)
{
	return read(fd, total, sizeof(*total)) == sizeof(*total);
}

/* Two events began at different totals. Returns whether the counter stood still to show how far. */
static bool find_offset(int first_fd, int fd, __u64 *offset)
{
	__u64 before, own, after;

	for (int i = 0; i < ALIGN_ATTEMPTS; i++) {
		if (!read_total(first_fd, &before) || !read_total(fd, &own) ||
		    !read_total(first_fd, &after))
			break;
		*offset = before + (after - before) / 2 - own;
		if (before == after)
			return true;
	}
	return false;
}

static void open_column(const struct bracket_columns *columns, size_t column, int nr_cpus,
			int events_map, struct probe_cpu *cpus)
{
	const struct xpmu_counter *counter = columns->counters[column];
	int first_fd = -1;

	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		int fd = counter->event.nr_parts ? open_cpu_event(&counter->event, cpu) :
						   open_gpu_event(counter, cpu);
		__u32 key = cpu * columns->count + column;

		if (fd < 0)
			continue;
		bpf_map_update_elem(events_map, &key, &fd, BPF_ANY);
		if (first_fd < 0) {
			first_fd = fd;
			continue;
		}
		if (column < columns->plan.nr_requests &&
		    !find_offset(first_fd, fd, &cpus[cpu].offsets[column]))
			cpus[cpu].inexact |= 1ULL << column;
		close(fd);
	}
	if (first_fd >= 0)
		close(first_fd);
}

struct probe_shortcuts bracket_events_shortcuts(const struct bracket_columns *columns)
{
	struct probe_shortcuts shortcuts = {};

	for (size_t i = 0; i < columns->count; i++) {
		const struct xpmu_counter *counter = columns->counters[i];
		bool has_kernel = !(counter->event.exclude & XPMU_EXCLUDE_KERNEL);

		if (bracket_counter_is_software(counter, PERF_COUNT_SW_TASK_CLOCK))
			shortcuts.clocks |= 1ULL << i;
		else if (has_kernel &&
			 bracket_counter_is_software(counter, PERF_COUNT_SW_CONTEXT_SWITCHES))
			shortcuts.switches |= 1ULL << i;
		else if (has_kernel &&
			 bracket_counter_is_software(counter, PERF_COUNT_SW_CPU_MIGRATIONS))
			shortcuts.migrations |= 1ULL << i;
		else if (counter->event.nr_parts &&
			 xpmu_counter_status(counter) == XPMU_STATUS_UNSUPPORTED)
			shortcuts.unsupported |= 1ULL << i;
	}
	return shortcuts;
}

int bracket_events_open(const struct bracket_columns *columns,
			const struct probe_shortcuts *shortcuts, int nr_cpus, int events_map,
			int cpus_map)
{
	__u64 skipped = shortcuts->clocks | shortcuts->switches | shortcuts->migrations |
			shortcuts->unsupported;
	struct probe_cpu *cpus = calloc(nr_cpus, sizeof(*cpus));

	if (!cpus)
		return xpmu_no_memory();
	for (size_t i = 0; i < columns->count; i++) {
		if (!(skipped >> i & 1))
			open_column(columns, i, nr_cpus, events_map, cpus);
	}
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		bpf_map_update_elem(cpus_map, &cpu, &cpus[cpu], BPF_ANY);
	free(cpus);
	return 0;
}
