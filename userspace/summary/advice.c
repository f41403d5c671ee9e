// SPDX-License-Identifier: GPL-2.0-or-later
/* Inlined functions that may matter, and hooked ones that may be worth leaving out. */
#include <stdlib.h>
#include <string.h>

#include "userspace/capture/run.h"
#include "views.h"

#define MIN_SUGGESTED_CALLS 10000
#define MAX_SUGGESTED 20
/* How many times its hook's cost a suggested function may take. */
#define MAX_COST_RATIO 2

static int by_identity(const struct profile_inline *a, const struct profile_inline *b)
{
	return strcmp(a->name, b->name)		?:
		       strcmp(a->file, b->file) ?:
						  (a->line > b->line) - (a->line < b->line);
}

static int by_weight(const void *left, const void *right)
{
	const struct summary_inlined *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return by_identity(a->place, b->place) ?:
		       (a->host_calls < b->host_calls) - (a->host_calls > b->host_calls);
}

static void weigh(struct summary_inlined *rows, size_t count)
{
	struct summary_inlined sum = { .nr_hosts = count };

	for (size_t i = 0; i < count; i++) {
		sum.sites += rows[i].place->sites;
		sum.calls += rows[i].host_calls;
		sum.runs += (double)rows[i].host_calls * rows[i].place->sites;
	}
	sum.weight = (double)sum.sites * (double)sum.calls;
	for (size_t i = 0; i < count; i++) {
		sum.place = rows[i].place;
		sum.host_calls = rows[i].host_calls;
		rows[i] = sum;
	}
}

static int by_function(const void *key, const void *row)
{
	__u32 a = *(const __u32 *)key, b = ((const struct profile_edge *)row)->function;

	return (a > b) - (a < b);
}

int summary_inlined(const struct summary *summary, struct summary_inlined **result)
{
	const struct profile *profile = summary->profile;
	struct summary_inlined *rows = calloc(profile->nr_inlines + 1, sizeof(*rows));
	struct summary_rows hosts;
	int error = rows ? summary_merge(summary, 0, &hosts) : xpmu_no_memory();
	size_t count = 0;

	*result = rows;
	if (error)
		return error;
	for (size_t i = 0; i < profile->nr_inlines; i++) {
		const struct profile_inline *place = &profile->inlines[i];
		const struct profile_edge *host = bsearch(&place->function, hosts.items,
							  hosts.count, sizeof(*host), by_function);

		if (host)
			rows[count++] = (struct summary_inlined){ .place = place,
								  .host_calls = host->entries };
	}
	free(hosts.items);
	qsort(rows, count, sizeof(*rows), by_weight);
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && !by_identity(rows[start].place, rows[end].place))
			end++;
		weigh(rows + start, end - start);
	}
	qsort(rows, count, sizeof(*rows), by_weight);
	return (int)count;
}

int summary_suggest(const struct summary *summary, struct summary_rows *rows)
{
	double limit_ns = MAX_COST_RATIO * (double)summary->profile->hook_cost_ps / 1000;
	int error = summary_merge(summary, 0, rows);
	size_t kept = 0;

	if (error)
		return error;
	for (size_t i = 0; i < rows->count; i++) {
		const struct profile_edge *row = &rows->items[i];

		if (row->entries >= MIN_SUGGESTED_CALLS && row->entries >= summary->calls / 100 &&
		    (double)row->inclusive[0] <= limit_ns * (double)row->entries)
			rows->items[kept++] = *row;
	}
	summary_sort(rows->items, kept, entries);
	rows->count = kept < MAX_SUGGESTED ? kept : MAX_SUGGESTED;
	return 0;
}

void summary_print_exclusion(FILE *out, const struct profile *profile,
			     const struct summary_rows *rows)
{
	fputs("xpmu exclude add", out);
	for (size_t i = 0; i < rows->count; i++) {
		fputc(' ', out);
		capture_print_word(out, summary_pattern_of(
						&profile->functions[rows->items[i].function]));
	}
}
