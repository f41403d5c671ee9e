// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "summary.h"
#include "userspace/lib/array.h"

int summary_add_notice(struct summary *summary, const char *format, ...)
{
	char **notice = xpmu_append(summary->notices, summary->nr_notices);
	va_list args;
	int length;

	if (!notice)
		return xpmu_no_memory();
	va_start(args, format);
	length = vasprintf(notice, format, args);
	va_end(args);
	summary->nr_notices -= length < 0;
	return length < 0 ? xpmu_no_memory() : 0;
}

static int add_notices(struct summary *summary)
{
	const struct profile *profile = summary->profile;
	int error = 0;

	if (profile->ending.failure[0])
		error = summary_add_notice(summary, "The capture ended early: %s.",
					   profile->ending.failure);
	if (!error && profile->lost)
		error = summary_add_notice(
			summary,
			"%llu entries and exits were lost for lack of room, so figures are too low.",
			profile->lost);
	for (size_t i = 0; !error && i < profile->nr_counters; i++) {
		const struct profile_counter *counter = &profile->counters[i];

		if (counter->status != XPMU_STATUS_EXACT)
			error = summary_add_notice(summary, "The counter %s is %s%s%s.",
						   counter->spec.name,
						   xpmu_status_name(counter->status),
						   counter->reason[0] ? ": " : "", counter->reason);
	}
	for (size_t i = 0; !error && i < profile->nr_modules; i++) {
		const struct profile_module *module = &profile->modules[i];

		if (module->notice[0])
			error = summary_add_notice(summary, "%s: %s.", basename(module->path),
						   module->notice);
	}
	return error;
}

static void add_up_chosen(struct summary *summary)
{
	summary->time_ns = 0;
	summary->calls = 0;
	for (size_t i = 0; i < summary->profile->nr_threads; i++) {
		if (summary->threads[i].is_chosen) {
			summary->time_ns += summary->threads[i].time_ns;
			summary->calls += summary->threads[i].calls;
		}
	}
}

void summary_choose_thread(struct summary *summary, __u32 thread)
{
	for (size_t i = 0; i < summary->profile->nr_threads; i++)
		summary->threads[i].is_chosen = thread == PROFILE_NONE || thread == i;
	add_up_chosen(summary);
}

/* A thread that sleeps from start to end has as much time as any, and is seldom what matters. */
static __u32 find_lead(const struct summary *summary)
{
	const struct profile_thread *threads = summary->profile->threads;
	__u32 busiest = 0, lead = PROFILE_NONE;

	for (size_t i = 0; i < summary->profile->nr_threads; i++) {
		if (summary->threads[i].time_ns > summary->threads[busiest].time_ns)
			busiest = i;
	}
	for (size_t i = 0; i < summary->profile->nr_threads; i++) {
		if (threads[i].tid == threads[busiest].pid &&
		    (lead == PROFILE_NONE ||
		     summary->threads[i].time_ns > summary->threads[lead].time_ns))
			lead = i;
	}
	return lead;
}

int summary_open(struct summary *summary, const struct profile *profile)
{
	*summary = (struct summary){ .profile = profile };
	summary->threads = calloc(profile->nr_threads + 1, sizeof(*summary->threads));
	if (!summary->threads)
		return xpmu_no_memory();
	for (size_t i = 0; i < profile->nr_edges; i++) {
		const struct profile_edge *edge = &profile->edges[i];
		struct summary_thread *thread = &summary->threads[edge->thread];

		thread->time_ns += edge->exclusive[0];
		thread->calls += edge->entries;
		thread->has_run = true;
	}
	summary->lead = find_lead(summary);
	summary_choose_thread(summary, PROFILE_NONE);
	return add_notices(summary);
}

void summary_close(struct summary *summary)
{
	while (summary->nr_notices)
		free(summary->notices[--summary->nr_notices]);
	free(summary->notices);
	free(summary->threads);
	metrics_set_free(summary->metrics);
}

static bool thread_fits(const struct profile_thread *thread, const char *pattern)
{
	char tid[16];

	snprintf(tid, sizeof(tid), "%u", thread->tid);
	return !strcmp(pattern, tid) || !strcmp(pattern, thread->name) ||
	       !fnmatch(pattern, thread->name, FNM_CASEFOLD);
}

int summary_choose_threads(struct summary *summary, const char *const *patterns, size_t count)
{
	const struct profile *profile = summary->profile;

	for (size_t i = 0; i < profile->nr_threads; i++)
		summary->threads[i].is_chosen = !count;
	for (; count; count--, patterns++) {
		bool is_found = false;

		for (size_t i = 0; i < profile->nr_threads; i++) {
			if (thread_fits(&profile->threads[i], *patterns))
				summary->threads[i].is_chosen = is_found = true;
		}
		if (!is_found)
			return xpmu_fail(-ENOENT,
					 "no thread has the id or name '%s'; --threads lists them",
					 *patterns);
	}
	add_up_chosen(summary);
	return 0;
}

int summary_choose_cpus(struct summary *summary, const char *list)
{
	const size_t limit = 8 * sizeof(summary->cpus);
	char *end = (char *)list;

	summary->chooses_cpus = true;
	while (isdigit((unsigned char)*end)) {
		unsigned long first = strtoul(end, &end, 10), last = first;

		if (*end == '-' && isdigit((unsigned char)end[1]))
			last = strtoul(end + 1, &end, 10);
		if (last < first || last >= limit)
			break;
		for (; first <= last; first++)
			CPU_SET_S(first, sizeof(summary->cpus), summary->cpus);
		if (!*end)
			return 0;
		if (*end++ != ',')
			break;
	}
	return xpmu_fail(-EINVAL, "'%s' is no list of CPUs below %zu, such as 0-3,6", list, limit);
}

static int by_key(const void *left, const void *right)
{
	const struct profile_edge *a = left, *b = right;

	if (a->thread != b->thread)
		return a->thread < b->thread ? -1 : 1;
	if (a->cpu != b->cpu)
		return a->cpu < b->cpu ? -1 : 1;
	return (a->caller + 1 > b->caller + 1) - (a->caller + 1 < b->caller + 1);
}

/* Appends it, or adds it to the last row if that is from @first on and has its key. */
static void add_row(struct summary_rows *rows, size_t first, const struct profile_edge *edge)
{
	if (rows->count > first && !by_key(&rows->items[rows->count - 1], edge))
		profile_edge_add(&rows->items[rows->count - 1], edge);
	else
		rows->items[rows->count++] = *edge;
}

/* Merges the rows from @first on, which are of one function. */
static void settle(struct summary_rows *rows, size_t first)
{
	size_t end = rows->count;

	qsort(rows->items + first, end - first, sizeof(*rows->items), by_key);
	rows->count = first;
	for (size_t i = first; i < end; i++)
		add_row(rows, first, &rows->items[i]);
}

int summary_merge(const struct summary *summary, unsigned int by, struct summary_rows *rows)
{
	const struct profile *profile = summary->profile;
	size_t first = 0;

	*rows = (struct summary_rows){ calloc(profile->nr_edges + 1, sizeof(*rows->items)), 0 };
	if (!rows->items)
		return xpmu_no_memory();
	for (size_t i = 0; i < profile->nr_edges; i++) {
		struct profile_edge edge = profile->edges[i];

		if (!summary_is_chosen(summary, edge.thread, edge.cpu))
			continue;
		if (edge.function != rows->items[first].function) {
			settle(rows, first);
			first = rows->count;
		}
		edge.thread = by & SUMMARY_BY_THREAD ? edge.thread : PROFILE_NONE;
		edge.cpu = by & SUMMARY_BY_CPU ? edge.cpu : PROFILE_NONE;
		edge.caller = by & SUMMARY_BY_CALLER ? edge.caller : PROFILE_NONE;
		add_row(rows, first, &edge);
	}
	settle(rows, first);
	return 0;
}

int summary_by_descending(const void *left, const void *right, void *data)
{
	size_t offset = *(const size_t *)data;
	__u64 a = *(const __u64 *)((const char *)left + offset);
	__u64 b = *(const __u64 *)((const char *)right + offset);

	return (a < b) - (a > b);
}

static int by_thread_and_time(const void *left, const void *right, void *data)
{
	const struct summary *summary = data;
	const struct summary_thread *threads = summary->threads;
	const struct profile_edge *a = left, *b = right;

	if (a->thread == b->thread)
		return (a->exclusive[0] < b->exclusive[0]) - (a->exclusive[0] > b->exclusive[0]);
	if (a->thread == summary->lead || b->thread == summary->lead)
		return a->thread == summary->lead ? -1 : 1;
	if (threads[a->thread].time_ns != threads[b->thread].time_ns)
		return threads[a->thread].time_ns > threads[b->thread].time_ns ? -1 : 1;
	return a->thread < b->thread ? -1 : 1;
}

int summary_top(const struct summary *summary, struct summary_rows *rows)
{
	int error = summary_merge(summary, SUMMARY_BY_THREAD, rows);
	size_t kept = 0;

	if (error)
		return error;
	qsort_r(rows->items, rows->count, sizeof(*rows->items), by_thread_and_time,
		(void *)summary);
	for (size_t i = 0; i < rows->count; i++) {
		if (kept < SUMMARY_TOP ||
		    rows->items[kept - SUMMARY_TOP].thread != rows->items[i].thread)
			rows->items[kept++] = rows->items[i];
	}
	rows->count = kept;
	return 0;
}

double summary_percent(const struct summary *summary, __u32 thread, double time_ns)
{
	__u64 whole_ns = thread == PROFILE_NONE ? summary->time_ns :
						  summary->threads[thread].time_ns;

	return whole_ns ? 100 * time_ns / (double)whole_ns : NAN;
}

const char *summary_time(char text[SUMMARY_TIME_SIZE], double time_ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t step = 0;

	for (; time_ns >= 999.5 && step < 3; step++)
		time_ns /= 1000;
	snprintf(text, SUMMARY_TIME_SIZE, "%.*f %s",
		 !step || time_ns >= 99.95 ? 0 :
		 time_ns >= 9.995	   ? 1 :
					     2,
		 time_ns, units[step]);
	return text;
}
