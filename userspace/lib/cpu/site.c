// SPDX-License-Identifier: LGPL-2.1-or-later
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "site.h"
#include "system.h"

/* Software events never wait for hardware, so they all share one group, and so one read. */
#define SOFTWARE_GROUP (~0ULL)
#define NO_GROUP 0

#define READ_FORMAT \
	(PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

struct group_reading {
	__u64 size;
	__u64 enabled_ns;
	__u64 running_ns;
	__u64 counts[XPMU_MAX_COUNTERS + 1];
};

/**
 * struct xpmu_site_event - one descriptor
 * @fd: the descriptor.
 * @size: how many events it leads, itself included; 0 if it is another's sibling.
 * @key: a leader's: events with the same key join it.
 * @last: a leader's last sibling, or itself.
 * @next: in its group.
 * @count: where its readings go; NULL for the sentinel.
 */
struct xpmu_site_event {
	int fd;
	unsigned int size;
	__u64 key;
	struct xpmu_site_event *last;
	struct xpmu_site_event *next;
	struct xpmu_perf_count *count;
};

bool xpmu_part_is_kernel_only(const struct xpmu_perf_part *part)
{
	return part->type == PERF_TYPE_TRACEPOINT ||
	       (part->type == PERF_TYPE_SOFTWARE &&
		(part->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		 part->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
		 part->config == PERF_COUNT_SW_CGROUP_SWITCHES));
}

static bool is_generic(const struct xpmu_perf_part *part)
{
	return part->type == PERF_TYPE_HARDWARE || part->type == PERF_TYPE_HW_CACHE;
}

/* A group cannot span PMUs, so on a hybrid machine it becomes one for each type of core. */
static __u64 group_key(const struct xpmu_perf_plan *plan, const struct xpmu_perf_request *request,
		       const struct xpmu_perf_part *part)
{
	const struct xpmu_perf_event *event = &request->event;
	__u64 pmu = is_generic(part) ? part->config >> PERF_PMU_TYPE_SHIFT : part->type;

	if (part->type == PERF_TYPE_SOFTWARE)
		return plan->ungroup_software ? NO_GROUP : SOFTWARE_GROUP;
	if (!request->group)
		return NO_GROUP;
	if (event->nr_parts == 1 && !event->partial && !event->device_wide)
		pmu = 0;
	return pmu << 32 | request->group;
}

static struct xpmu_site_event *find_leader(struct xpmu_site *site, __u64 key)
{
	for (unsigned int i = 0; key != NO_GROUP && i < site->nr_events; i++) {
		if (site->events[i].size && site->events[i].key == key)
			return &site->events[i];
	}
	return NULL;
}

static int open_descriptor(const struct xpmu_site *site, const struct xpmu_perf_plan *plan,
			   const struct xpmu_perf_part *part, unsigned int exclude,
			   const struct xpmu_site_event *leader)
{
	struct perf_event_attr attr = {
		.type = part->type,
		.config = part->config,
		.config1 = part->config1,
		.config2 = part->config2,
		.read_format = READ_FORMAT,
		.inherit = site->cpu < 0 && (plan->flags & XPMU_OPEN_INHERIT),
		.exclude_user = !!(exclude & XPMU_EXCLUDE_USER),
		.exclude_kernel = !!(exclude & XPMU_EXCLUDE_KERNEL),
		.exclude_hv = !!exclude,
		.disabled = !leader,
		/* Without this, Arm leaves a disabled leader out when checking that a group fits. */
		.enable_on_exec = !leader,
	};
	int fd = xpmu_perf_event_open(&attr, site->pid, site->cpu, leader ? leader->fd : -1);

	if (!leader || (fd != -EINVAL && fd != -ENODEV))
		return fd;

	/* Either the event or its group is at fault. */
	fd = xpmu_perf_event_open(&attr, site->pid, site->cpu, -1);
	if (fd < 0)
		return fd;
	close(fd);
	return -ENOSPC;
}

static void add_event(struct xpmu_site *site, int fd, struct xpmu_site_event *leader, __u64 key,
		      struct xpmu_perf_count *count)
{
	struct xpmu_site_event *event = &site->events[site->nr_events++];

	*event = (struct xpmu_site_event){ .fd = fd, .key = key, .count = count };
	if (leader)
		leader->last->next = event;
	else
		leader = event;
	leader->last = event;
	leader->size++;
}

/* Opens all that the counter asks for or, failing that, as much as the system allows. */
static int open_allowed(const struct xpmu_site *site, const struct xpmu_perf_plan *plan,
			struct xpmu_perf_counter *counter, const struct xpmu_perf_part *part,
			const struct xpmu_site_event *leader, unsigned int *exclude)
{
	int fd;

	*exclude = counter->request.event.exclude;
	if (counter->user_only || xpmu_cpu_event_is_clock(part->type, part->config))
		*exclude = XPMU_EXCLUDE_KERNEL;
	fd = open_descriptor(site, plan, part, *exclude, leader);
	if (fd != -EACCES || *exclude || site->cpu >= 0 || xpmu_part_is_kernel_only(part))
		return fd;

	*exclude = XPMU_EXCLUDE_KERNEL;
	fd = open_descriptor(site, plan, part, *exclude, leader);
	counter->user_only = fd >= 0;
	return fd;
}

/* Returns an error only if it is not just this counter's. */
static int open_part(struct xpmu_site *site, const struct xpmu_perf_plan *plan, unsigned int index,
		     const struct xpmu_perf_part *part)
{
	struct xpmu_perf_counter *counter = &plan->counters[index];
	const struct xpmu_perf_event *event = &counter->request.event;
	__u64 key = group_key(plan, &counter->request, part);
	struct xpmu_site_event *leader = find_leader(site, key);
	struct xpmu_cell *cell = &site->cells[index];
	unsigned int exclude;
	int fd = open_allowed(site, plan, counter, part, leader, &exclude);

	if (fd >= 0) {
		add_event(site, fd, leader, key, &cell->parts[cell->nr_parts++]);
		counter->opened = true;
		return 0;
	}
	if (fd == -ESRCH || fd == -ENOSPC || fd == -EMFILE || fd == -ENFILE || fd == -ENOMEM)
		return fd;
	counter->blocked = fd == -EACCES || fd == -EPERM || fd == -ENOSYS || fd == -EBUSY;
	counter->failure = (struct xpmu_perf_failure){
		.error = fd,
		.pid = site->pid,
		.with_kernel = !(exclude & XPMU_EXCLUDE_KERNEL),
		.hardware = !event->device_wide && part->type != PERF_TYPE_SOFTWARE &&
			    part->type != PERF_TYPE_TRACEPOINT,
	};
	return 0;
}

static int open_counter(struct xpmu_site *site, const struct xpmu_perf_plan *plan,
			unsigned int index)
{
	struct xpmu_perf_counter *counter = &plan->counters[index];
	const struct xpmu_perf_event *event = &counter->request.event;
	struct xpmu_perf_part untyped = event->parts[0];
	struct xpmu_cell *cell = &site->cells[index];
	int err = 0;

	cell->nr_parts = 0;
	xpmu_scaled_restart(&cell->scaled);
	if (event->device_wide != site->device_wide ||
	    (site->device_wide && event->cpu != site->cpu))
		return 0;

	for (unsigned int i = 0; !err && !counter->blocked && i < event->nr_parts; i++)
		err = open_part(site, plan, index, &event->parts[i]);
	/* Older Arm kernels cannot be told the type of core, and take the first that fits. */
	if (!err && !counter->blocked && !cell->nr_parts && event->nr_parts > 1 &&
	    is_generic(&untyped)) {
		untyped.config &= PERF_HW_EVENT_MASK;
		err = open_part(site, plan, index, &untyped);
	}
	if (err)
		return err;
	cell->partial = site->cpu < 0 && (event->partial || cell->nr_parts < event->nr_parts);
	counter->has_hole |= !cell->nr_parts;
	return 0;
}

/*
 * A CPU that goes offline switches its events off for good, and the only sign is that their groups
 * fall apart. This makes sure that there is a group to do so.
 */
static int add_sentinel(struct xpmu_site *site, const struct xpmu_perf_plan *plan)
{
	const struct xpmu_perf_part dummy = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_DUMMY };
	int fd = open_descriptor(site, plan, &dummy, XPMU_EXCLUDE_KERNEL, site->events);

	if (fd < 0)
		return fd;
	add_event(site, fd, site->events, NO_GROUP, NULL);
	return 0;
}

int xpmu_site_open(struct xpmu_site *site, struct xpmu_perf_plan *plan)
{
	bool is_cpu = site->cpu >= 0 && !site->device_wide;
	size_t room = 1;
	int err = 0;

	if (is_cpu && xpmu_perf_event_try(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, false, -1,
					  site->cpu) == -ENODEV)
		return 0;

	for (unsigned int i = 0; i < plan->count; i++)
		room += plan->counters[i].request.event.nr_parts;
	if (!site->events)
		site->events = calloc(room, sizeof(*site->events));
	if (!site->cells)
		site->cells = calloc(plan->count + 1, sizeof(*site->cells));
	if (!site->events || !site->cells)
		return -ENOMEM;

	for (unsigned int i = 0; !err && i < plan->count; i++)
		err = open_counter(site, plan, i);
	if (!err && is_cpu && site->nr_events)
		err = add_sentinel(site, plan);
	if (err)
		xpmu_site_close(site);
	site->attached = !err;
	return is_cpu && err == -ENODEV ? 0 : err;
}

int xpmu_site_enable(struct xpmu_site *site, const struct xpmu_perf_plan *plan)
{
	if (site->cpu < 0 && (plan->flags & XPMU_OPEN_ON_EXEC))
		return 0;
	for (unsigned int i = 0; i < site->nr_events; i++) {
		if (site->events[i].size && ioctl(site->events[i].fd, PERF_EVENT_IOC_ENABLE, 0))
			return -errno;
	}
	return 0;
}

/* Sets @fell_apart if the group has, in which case each of its events is read as one of its own. */
static int read_group(const struct xpmu_site_event *leader, bool *fell_apart)
{
	const struct xpmu_site_event *event = leader;
	struct group_reading reading;

	while (event) {
		ssize_t length = read(event->fd, &reading, sizeof(reading));

		if (length <= 0)
			return length ? -errno : -EIO;
		*fell_apart |= reading.size < leader->size;
		for (__u64 i = 0; i < reading.size && event; i++, event = event->next) {
			if (event->count)
				*event->count = (struct xpmu_perf_count){ reading.counts[i],
									  reading.enabled_ns,
									  reading.running_ns };
		}
	}
	return 0;
}

int xpmu_site_read(struct xpmu_site *site, const struct xpmu_perf_plan *plan)
{
	bool fell_apart = false;

	if (!site->attached)
		return 0;
	/* Backwards, as xpmu_scaled_update() asks. */
	for (unsigned int i = site->nr_events; i--;) {
		int err = site->events[i].size ? read_group(&site->events[i], &fell_apart) : 0;

		if (err)
			return err;
	}
	for (unsigned int i = 0; i < plan->count; i++) {
		struct xpmu_cell *cell = &site->cells[i];

		if (cell->nr_parts)
			xpmu_scaled_update(&cell->scaled, cell->parts, cell->nr_parts,
					   cell->partial ? XPMU_SCALE_NOT : XPMU_SCALE);
	}
	if (fell_apart && site->cpu >= 0 && !site->device_wide)
		xpmu_site_close(site);
	return 0;
}

void xpmu_site_close(struct xpmu_site *site)
{
	while (site->nr_events)
		close(site->events[--site->nr_events].fd);
	site->attached = false;
}

void xpmu_site_free(struct xpmu_site *site)
{
	xpmu_site_close(site);
	free(site->events);
	free(site->cells);
}
