// SPDX-License-Identifier: LGPL-2.1-or-later
/* A set of counters: finds the threads or CPUs of its target, and sums over them. */
#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "site.h"

/* How often to start over on a process that keeps starting threads or children. */
#define MAX_ATTACH_TRIES 8

/* A child takes its copy of a group apart as it exits, and the group cannot be read meanwhile. */
#define MAX_READ_TRIES 1000
#define READ_RETRY_US 100

#define USER_ONLY_NOTE "only user space is counted: "

/* @sites holds those of the target's threads or of all @nr_cpus CPUs first, then the devices'. */
struct xpmu_perf_set {
	struct xpmu_perf_plan plan;
	struct xpmu_site *sites;
	unsigned int nr_sites;
	unsigned int nr_cpus;
	struct xpmu_perf_counter counters[];
};

struct threads {
	pid_t *ids;
	unsigned int count;
};

static int is_thread_entry(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static int compare_ids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

/* After `unshare --pid`, /proc goes on showing the outer namespace, with other numbers. */
static bool proc_has_our_pids(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}

/* Gives a sorted list, which is empty if /proc does not show the process. */
static int list_threads(pid_t pid, struct threads *threads)
{
	struct dirent **entries = NULL;
	char path[32] = "/proc/self/task";
	int count;

	if (pid)
		snprintf(path, sizeof(path), "/proc/%d/task", pid);
	*threads = (struct threads){};
	if (!proc_has_our_pids())
		return 0;
	count = scandir(path, &entries, is_thread_entry, NULL);
	if (count < 0)
		return errno == EMFILE || errno == ENFILE || errno == ENOMEM ? -errno : 0;

	threads->ids = calloc(count + 1, sizeof(*threads->ids));
	for (int i = 0; i < count; i++) {
		if (threads->ids)
			threads->ids[threads->count++] = strtol(entries[i]->d_name, NULL, 10);
		free(entries[i]);
	}
	free(entries);
	if (!threads->ids)
		return -ENOMEM;
	qsort(threads->ids, threads->count, sizeof(*threads->ids), compare_ids);
	return 0;
}

/* Returns -EAGAIN if the process now has a thread that is not among the @known. */
static int check_threads(pid_t pid, const struct threads *known)
{
	struct threads now;
	int err = list_threads(pid, &now);

	for (unsigned int i = 0; !err && i < now.count; i++) {
		if (!bsearch(&now.ids[i], known->ids, known->count, sizeof(pid_t), compare_ids))
			err = -EAGAIN;
	}
	free(now.ids);
	return err;
}

static void note_hole(struct xpmu_perf_set *set)
{
	for (unsigned int i = 0; i < set->plan.count; i++)
		set->counters[i].has_hole |= !set->counters[i].request.event.device_wide;
}

/* Makes room for the target's sites and for the devices'. */
static int reserve_sites(struct xpmu_perf_set *set, unsigned int count)
{
	set->sites = calloc(count + set->plan.count, sizeof(*set->sites));
	return set->sites ? 0 : -ENOMEM;
}

static int add_site(struct xpmu_perf_set *set, pid_t pid, int cpu, bool device_wide)
{
	struct xpmu_site *site = &set->sites[set->nr_sites++];

	*site = (struct xpmu_site){ .pid = pid, .cpu = cpu, .device_wide = device_wide };
	return xpmu_site_open(site, &set->plan);
}

static void remove_sites(struct xpmu_perf_set *set)
{
	while (set->nr_sites)
		xpmu_site_free(&set->sites[--set->nr_sites]);
	free(set->sites);
	set->sites = NULL;
}

static int read_site(struct xpmu_perf_set *set, struct xpmu_site *site)
{
	int err = xpmu_site_read(site, &set->plan);

	for (int tries = 1; err == -ECHILD && tries < MAX_READ_TRIES; tries++) {
		usleep(READ_RETRY_US);
		err = xpmu_site_read(site, &set->plan);
	}
	return err;
}

static int attach_threads(struct xpmu_perf_set *set, const pid_t *ids, unsigned int count)
{
	int err = reserve_sites(set, count);
	bool found = false;

	for (unsigned int i = 0; !err && i < count; i++) {
		err = add_site(set, ids[i], -1, false);
		/* A child that started while a group was being put together has only part of it. */
		if (!err && (set->plan.flags & XPMU_OPEN_INHERIT))
			err = xpmu_site_read(&set->sites[i], &set->plan);
		found |= !err;
		if (err == -ESRCH)
			err = 0;
	}
	return err || found ? err : -ESRCH;
}

static int attach_target_once(struct xpmu_perf_set *set, pid_t pid)
{
	struct threads threads;
	int err;

	if (set->plan.flags & XPMU_OPEN_THREAD)
		return attach_threads(set, &pid, 1);

	err = list_threads(pid, &threads);
	if (!err && threads.count) {
		err = attach_threads(set, threads.ids, threads.count);
		if (!err && (set->plan.flags & XPMU_OPEN_INHERIT))
			err = check_threads(pid, &threads);
	} else if (!err) {
		note_hole(set);
		err = attach_threads(set, &pid, 1);
	}
	free(threads.ids);
	return err;
}

/*
 * A thread that starts meanwhile has inherited the events if its creator had them already, and
 * nothing tells which. Attaching to it could count it twice, so the only cure is to start over.
 * A child that starts meanwhile can also break a group, or keep an event from joining one.
 */
static int attach_target(struct xpmu_perf_set *set, pid_t pid)
{
	int err = attach_target_once(set, pid);

	for (int tries = 2; tries <= MAX_ATTACH_TRIES; tries++) {
		if (!(set->plan.flags & XPMU_OPEN_INHERIT) ||
		    (err != -EAGAIN && err != -ECHILD && err != -ENOSPC))
			break;
		remove_sites(set);
		set->plan.ungroup_software = tries == MAX_ATTACH_TRIES;
		err = attach_target_once(set, pid);
	}
	if (err != -EAGAIN)
		return err;
	note_hole(set);
	return 0;
}

static int attach_cpus(struct xpmu_perf_set *set)
{
	int err;

	set->nr_cpus = sysconf(_SC_NPROCESSORS_CONF);
	err = reserve_sites(set, set->nr_cpus);
	for (unsigned int cpu = 0; !err && cpu < set->nr_cpus; cpu++)
		err = add_site(set, -1, cpu, false);
	return err;
}

static int attach_devices(struct xpmu_perf_set *set)
{
	unsigned int first = set->nr_sites;
	int err = 0;

	for (unsigned int i = 0; !err && i < set->plan.count; i++) {
		const struct xpmu_perf_event *event = &set->counters[i].request.event;
		unsigned int site = first;

		while (site < set->nr_sites && set->sites[site].cpu != event->cpu)
			site++;
		if (event->device_wide && site == set->nr_sites)
			err = add_site(set, -1, event->cpu, true);
	}
	return err;
}

/* Nothing tells of a CPU that comes online, so what it did before this read is lost. */
static void attach_new_cpus(struct xpmu_perf_set *set)
{
	long attached = 0;

	for (unsigned int cpu = 0; cpu < set->nr_cpus; cpu++)
		attached += set->sites[cpu].attached;
	if (attached == set->nr_cpus || attached >= sysconf(_SC_NPROCESSORS_ONLN))
		return;

	for (unsigned int cpu = 0; cpu < set->nr_cpus; cpu++) {
		struct xpmu_site *site = &set->sites[cpu];
		bool failed;

		if (site->attached)
			continue;
		failed = xpmu_site_open(site, &set->plan) || xpmu_site_enable(site, &set->plan);
		for (unsigned int i = 0; (failed || site->attached) && i < set->plan.count; i++)
			set->counters[i].estimates += !set->counters[i].request.event.device_wide;
		if (failed)
			xpmu_site_close(site);
	}
}

static void explain_counters(struct xpmu_perf_set *set)
{
	const struct xpmu_perf_failure kernel_denied = { .error = -EACCES, .with_kernel = true };
	struct xpmu_perf_facts facts;
	bool have_facts = false;

	for (unsigned int i = 0; i < set->plan.count; i++) {
		struct xpmu_perf_counter *counter = &set->counters[i];
		bool counts = counter->opened && !counter->blocked;
		char cause[XPMU_TEXT_SIZE];

		if (counts && !counter->user_only)
			continue;
		if (!have_facts)
			xpmu_perf_gather_facts(&facts);
		have_facts = true;
		xpmu_perf_explain(counts ? &kernel_denied : &counter->failure, &facts, cause);
		snprintf(counter->reason, XPMU_TEXT_SIZE, "%s%.*s", counts ? USER_ONLY_NOTE : "",
			 (int)(XPMU_TEXT_SIZE - sizeof(USER_ONLY_NOTE)), cause);
	}
}

static bool are_valid(const struct xpmu_perf_request *requests, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		const struct xpmu_perf_event *event = &requests[i].event;

		if (!event->nr_parts || event->nr_parts > XPMU_MAX_CORE_TYPES ||
		    (event->device_wide && event->cpu < 0))
			return false;
	}
	return true;
}

static int start(struct xpmu_perf_set *set, pid_t pid)
{
	int err;

	if (pid < 0)
		return -ESRCH;
	err = set->plan.flags & XPMU_OPEN_ALL_TASKS ? attach_cpus(set) : attach_target(set, pid);
	if (!err)
		err = attach_devices(set);
	if (err)
		return err;
	/* The diagnosis comes first, so that a caller who counts itself does not count that. */
	explain_counters(set);
	for (unsigned int i = 0; !err && i < set->nr_sites; i++)
		err = xpmu_site_enable(&set->sites[i], &set->plan);
	return err;
}

int xpmu_perf_open(struct xpmu_perf_set **opened, const struct xpmu_perf_request *requests,
		   unsigned int count, pid_t pid, unsigned int flags, char *reason)
{
	struct xpmu_perf_failure failure = { .error = -ENOMEM, .pid = pid };
	struct xpmu_perf_facts facts;
	struct xpmu_perf_set *set;

	*opened = NULL;
	if (count > XPMU_MAX_COUNTERS) {
		snprintf(reason, XPMU_TEXT_SIZE, "at most %d CPU counters can be open together",
			 XPMU_MAX_COUNTERS);
		return -E2BIG;
	}
	if (!are_valid(requests, count) || (pid && (flags & XPMU_OPEN_ALL_TASKS))) {
		snprintf(reason, XPMU_TEXT_SIZE, "a malformed event, or both all tasks and one");
		return -EINVAL;
	}

	set = calloc(1, sizeof(*set) + count * sizeof(*set->counters));
	if (set) {
		set->plan = (struct xpmu_perf_plan){ set->counters, count, flags, false };
		for (unsigned int i = 0; i < count; i++)
			set->counters[i].request = requests[i];
		failure.error = start(set, pid);
	}
	if (!failure.error) {
		*opened = set;
		return 0;
	}
	xpmu_perf_close(set);
	xpmu_perf_gather_facts(&facts);
	xpmu_perf_explain(&failure, &facts, reason);
	return failure.error;
}

void xpmu_perf_close(struct xpmu_perf_set *set)
{
	if (set)
		remove_sites(set);
	free(set);
}

static __u8 sum_counter(struct xpmu_perf_set *set, unsigned int index, __u64 *value,
			struct xpmu_detail *detail)
{
	struct xpmu_perf_counter *counter = &set->counters[index];

	*value = 0;
	if (counter->blocked)
		return XPMU_STATUS_BLOCKED;
	if (!counter->opened)
		return XPMU_STATUS_UNSUPPORTED;
	for (unsigned int i = 0; i < set->nr_sites; i++) {
		if (set->sites[i].cells)
			xpmu_scaled_sum(&set->sites[i].cells[index].scaled, value, detail);
	}
	/* A hole makes every interval inexact. */
	counter->estimates += counter->has_hole;
	detail->estimates = counter->estimates;
	return xpmu_scaled_status(detail);
}

int xpmu_perf_read(struct xpmu_perf_set *set, __u64 *values, __u8 *statuses,
		   struct xpmu_detail *details)
{
	bool stale = false;
	__u64 now_ns;

	for (unsigned int i = 0; i < set->nr_sites; i++) {
		int err = read_site(set, &set->sites[i]);

		if (err == -ECHILD)
			stale = true;
		else if (err)
			return err;
	}
	attach_new_cpus(set);

	now_ns = details ? xpmu_clock_ns() : 0;
	for (unsigned int i = 0; i < set->plan.count; i++) {
		struct xpmu_detail detail = { .updated_ns = now_ns };

		statuses[i] = sum_counter(set, i, &values[i], &detail);
		if (stale && statuses[i] < XPMU_STATUS_STALE)
			statuses[i] = XPMU_STATUS_STALE;
		if (details)
			details[i] = detail;
	}
	return 0;
}

bool xpmu_perf_is_user_only(const struct xpmu_perf_set *set, unsigned int index)
{
	return set->counters[index].user_only;
}

const char *xpmu_perf_reason(const struct xpmu_perf_set *set, unsigned int index)
{
	return set->counters[index].reason;
}

enum xpmu_status xpmu_perf_probe(const struct xpmu_perf_event *event, char *reason)
{
	struct xpmu_perf_request request = { .event = *event };
	struct xpmu_detail detail = {};
	struct xpmu_perf_set *set;
	enum xpmu_status status;
	__u64 value;

	if (xpmu_perf_open(&set, &request, 1, 0, XPMU_OPEN_THREAD | XPMU_OPEN_ON_EXEC, reason))
		return XPMU_STATUS_BLOCKED;
	status = sum_counter(set, 0, &value, &detail);
	memcpy(reason, set->counters[0].reason, XPMU_TEXT_SIZE);
	xpmu_perf_close(set);
	return status;
}
