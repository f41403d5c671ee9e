// SPDX-License-Identifier: GPL-2.0-or-later
#include <bpf/bpf.h>
#include <linux/perf_event.h>

#include "cpu_events.h"
#include "userspace/lib/cpu/system.h"
#include "userspace/lib/sysfs.h"

#define ALIGN_ATTEMPTS 3

/* Unless @latch is negative, the event moves only when that one is read, which may be itself. */
struct event {
	int fd;
	int latch;
};

static int open_gpu_event(const struct xpmu_counter *counter, __u64 flags, int cpu, int leader)
{
	struct perf_event_attr attr = { .config = counter->in_module | XPMU_PERF_WAIT | flags };
	char pmu[128];
	long long type;

	snprintf(pmu, sizeof(pmu), "/sys/bus/event_source/devices/xpmu_%s",
		 counter->device->info.name);
	if (xpmu_sysfs_read_number(pmu, "type", &type))
		return -ENOENT;
	attr.type = type;
	return xpmu_perf_event_open(&attr, -1, cpu, leader);
}

/* A probe reads the columns in order, so a device's first can latch its others. */
static struct event open_device_event(const struct bracket_columns *columns, size_t column, int cpu,
				      const struct event *earlier)
{
	const struct xpmu_counter *counter = columns->counters[column];
	int fd, latch = -1;

	for (size_t i = 0; latch < 0 && i < column; i++) {
		if (columns->counters[i]->device == counter->device)
			latch = earlier[i].latch;
	}
	if (latch < 0) {
		fd = open_gpu_event(counter, XPMU_PERF_UNSHARED | XPMU_PERF_LATCH, cpu, -1);
		/* An older module has no latches. */
		if (fd != -EINVAL)
			return (struct event){ fd, fd };
	}
	return (struct event){ open_gpu_event(counter, XPMU_PERF_UNSHARED, cpu, latch), latch };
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

static struct event open_event(const struct bracket_columns *columns, size_t column, int cpu,
			       const struct event *earlier)
{
	const struct xpmu_counter *counter = columns->counters[column];

	if (column < columns->plan.nr_requests)
		return open_device_event(columns, column, cpu, earlier);
	if (counter->event.nr_parts)
		return (struct event){ open_cpu_event(&counter->event, cpu), -1 };
	return (struct event){ open_gpu_event(counter, 0, cpu, -1), -1 };
}

static bool read_total(const struct event *event, __u64 *total)
{
	if (event->latch >= 0 && read(event->latch, total, sizeof(*total)) != sizeof(*total))
		return false;
	return read(event->fd, total, sizeof(*total)) == sizeof(*total);
}

/* Two events began at different totals. Returns whether the counter stood still to show how far. */
static bool find_offset(const struct event *first, const struct event *event, __u64 *offset)
{
	__u64 before, own, after;

	for (int i = 0; i < ALIGN_ATTEMPTS; i++) {
		if (!read_total(first, &before) || !read_total(event, &own) ||
		    !read_total(first, &after))
			break;
		*offset = before + (after - before) / 2 - own;
		if (before == after)
			return true;
	}
	return false;
}

/* Returns whether any opened, which none does on a CPU that is offline. */
static bool open_events(const struct bracket_columns *columns, __u64 skipped, int cpu,
			int events_map, struct event *events)
{
	bool has_any = false;

	for (size_t i = 0; i < columns->count; i++) {
		__u32 key = cpu * columns->count + i;

		events[i] = skipped >> i & 1 ? (struct event){ -1, -1 } :
					       open_event(columns, i, cpu, events);
		if (events[i].fd < 0)
			continue;
		bpf_map_update_elem(events_map, &key, &events[i].fd, BPF_ANY);
		has_any = true;
	}
	return has_any;
}

static void close_events(const struct event *events, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (events[i].fd >= 0)
			close(events[i].fd);
	}
}

static void align_cpu(const struct bracket_columns *columns, const struct event *first,
		      const struct event *events, int cpu, int cpus_map)
{
	struct probe_cpu own = {};

	for (size_t i = 0; i < columns->plan.nr_requests; i++) {
		if (!find_offset(&first[i], &events[i], &own.offsets[i]))
			own.inexact |= 1ULL << i;
	}
	bpf_map_update_elem(cpus_map, &cpu, &own, BPF_ANY);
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

void bracket_events_open(const struct bracket_columns *columns,
			 const struct probe_shortcuts *shortcuts, int nr_cpus, int events_map,
			 int cpus_map)
{
	__u64 skipped = shortcuts->clocks | shortcuts->switches | shortcuts->migrations |
			shortcuts->unsupported;
	struct event first[BRACKET_MAX_COLUMNS] = {}, events[BRACKET_MAX_COLUMNS] = {};
	bool has_first = false;

	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		if (!has_first) {
			has_first = open_events(columns, skipped, cpu, events_map, first);
		} else if (open_events(columns, skipped, cpu, events_map, events)) {
			align_cpu(columns, first, events, cpu, cpus_map);
			close_events(events, columns->count);
		}
	}
	if (has_first)
		close_events(first, columns->count);
}
