// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Fills summary.html in. Tables go in as an array for each column, which is the most compact JSON
 * and the quickest to parse. The page filters and sorts them, and shows all as text.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "columns.h"
#include "userspace/capture/run.h"
#include "userspace/report/emit.h"
#include "userspace/report/page.h"
#include "views.h"

#define FLAME_PERCENT 0.01
/* Each takes a pass over the edges, and up to a megabyte. */
#define MAX_THREAD_FLAMES 12
#define METRIC_DIGITS 4

extern const struct xpmu_asset xpmu_summary_page[];

struct page {
	struct summary *summary;
	const char *path;
	int *error;
};

static void write_functions(FILE *out, const struct profile *profile)
{
	const struct profile_function *rows = profile->functions;
	size_t count = profile->nr_functions;

	fputs("\"functions\":{", out);
	report_json_column(out, "name", i, count, report_json_string(out, rows[i].name));
	report_json_column(out, "pattern", i, count,
			   report_json_string(out, summary_pattern_of(&rows[i]) == rows[i].name ?
							   "" :
							   rows[i].symbol));
	/* A tab stands for the file before. */
	report_json_column(out, "file", i, count,
			   report_json_string(out, i && !strcmp(rows[i].file, rows[i - 1].file) &&
								   rows[i].file[0] ?
							   "\t" :
							   rows[i].file));
	report_json_column(out, "skipped", i, count, report_json_string(out, rows[i].skipped));
	report_json_column(out, "module", i, count, report_json_integer(out, rows[i].module));
	report_json_column(out, "line", i, count, report_json_integer(out, rows[i].line));
	fprintf(out, "\"count\":%zu},", count);
}

static void write_threads(FILE *out, const struct summary *summary)
{
	fputs("\"threads\":[", out);
	for (size_t i = 0; i < summary->profile->nr_threads; i++) {
		const struct profile_thread *thread = &summary->profile->threads[i];

		fputs(i ? ",{" : "{", out);
		report_json_member(out, "name", thread->name);
		report_json_member(out, "process", thread->process);
		report_json_member(out, "affinity", thread->affinity);
		fprintf(out, "\"tid\":%u,\"pid\":%u,\"timeNs\":%llu,\"calls\":%llu,\"hasRun\":%d}",
			thread->tid, thread->pid, summary->threads[i].time_ns,
			summary->threads[i].calls, summary->threads[i].has_run);
	}
	fputs("],", out);
}

static void write_parts(FILE *out, const struct profile *profile)
{
	fputs("\"modules\":[", out);
	for (size_t i = 0; i < profile->nr_modules; i++) {
		const struct profile_module *module = &profile->modules[i];

		fputs(i ? ",{" : "{", out);
		report_json_member(out, "path", module->path);
		report_json_member(out, "source", module->source);
		report_json_member(out, "buildId", module->build_id);
		fprintf(out, "\"functions\":%u,\"hooked\":%u}", module->nr_functions,
			module->nr_hooked);
	}
	fputs("],\"counters\":[", out);
	for (size_t i = 0; i < profile->nr_counters; i++) {
		const struct profile_counter *counter = &profile->counters[i];

		fputs(i ? ",{" : "{", out);
		report_json_member(out, "name", counter->spec.name);
		fprintf(out, "\"isCounted\":%d,\"userOnly\":%d,\"hookCost\":%llu}",
			summary_is_counted(counter), counter->user_only, counter->hook_cost);
	}
	fputs("],", out);
}

void summary_write_members(FILE *out, const struct summary *summary, const char *path)
{
	const struct profile *profile = summary->profile;
	const struct capture_run *run = &profile->run;
	char started[XPMU_NAME_SIZE];

	report_json_member(out, "path", path);
	report_json_member(out, "command", run->command);
	report_json_member(out, "target", run->target);
	report_json_member(out, "options", profile->options);
	report_json_member(out, "started", capture_run_started(run, started));
	report_json_member(out, "host", run->host);
	report_json_member(out, "kernel", run->kernel);
	report_json_member(out, "architecture", run->architecture);
	fprintf(out,
		"\"cpus\":%u,\"pid\":%lu,\"elapsedNs\":%llu,\"hookCostPs\":%llu,\"exitStatus\":%u,",
		run->cpus, summary_attached_pid(profile), profile->elapsed_ns,
		profile->hook_cost_ps, profile->ending.exit_status);
	report_json_column(out, "notices", i, summary->nr_notices,
			   report_json_string(out, summary->notices[i]));
	write_parts(out, profile);
	write_threads(out, summary);
	write_functions(out, profile);
}

/* PROFILE_NONE becomes -1. */
static void write_keys(FILE *out, const char *name, const struct summary_rows *rows, size_t offset)
{
	report_json_column(out, name, i, rows->count,
			   report_json_integer(out, *(const __s32 *)((const char *)&rows->items[i] +
								     offset)));
}

static void write_cell(FILE *out, const struct summary *summary,
		       const struct summary_column *column, const struct profile_edge *row)
{
	struct summary_cell cell = summary_cell(summary, column, row);

	if (column->type == SUMMARY_COUNT && !isnan(cell.number))
		report_json_integer(out, (__s64)cell.count);
	else
		report_json_number(out, cell.number, METRIC_DIGITS);
}

/* What the page cannot look up or get by one division. */
static bool is_stored(const struct summary_column *column)
{
	return column->field >= SUMMARY_NR_PLAIN_FIELDS || column->type == SUMMARY_COUNT;
}

/* Of an edge or a top row, the page shows only the calls and the two times. */
static void write_rows(FILE *out, const struct summary *summary,
		       const struct summary_columns *columns, const struct summary_rows *rows)
{
	fputc('{', out);
	write_keys(out, "function", rows, offsetof(struct profile_edge, function));
	write_keys(out, "thread", rows, offsetof(struct profile_edge, thread));
	if (columns->count > SUMMARY_EXCLUSIVE + 1)
		write_keys(out, "cpu", rows, offsetof(struct profile_edge, cpu));
	else
		write_keys(out, "caller", rows, offsetof(struct profile_edge, caller));
	for (const struct summary_column *column = columns->items;
	     column < columns->items + columns->count; column++) {
		if (is_stored(column))
			report_json_column(out, column->name, i, rows->count,
					   write_cell(out, summary, column, &rows->items[i]));
	}
	fprintf(out, "\"row count\":%zu}", rows->count);
}

static bool is_alone(const struct summary_rows *rows, size_t index)
{
	const struct profile_edge *row = &rows->items[index];

	return (!index || row[-1].function != row->function) &&
	       (index + 1 == rows->count || row[1].function != row->function);
}

/* Adds the rows of a coarser grouping, but for the functions that have only one row in the finest. */
static int add_grouping(const struct summary *summary, unsigned int by, struct summary_rows *all,
			size_t nr_finest, __u8 *groupings)
{
	struct summary_rows rows;
	int error = summary_merge(summary, by, &rows);

	for (size_t i = 0, finest = 0; i < rows.count; i++) {
		while (all->items[finest].function != rows.items[i].function)
			finest++;
		if (is_alone(&(struct summary_rows){ all->items, nr_finest }, finest)) {
			groupings[finest] |= 1 << by;
		} else {
			groupings[all->count] = 1 << by;
			all->items[all->count++] = rows.items[i];
		}
	}
	free(rows.items);
	return error;
}

/* The rows of every way to group them, each with a bit for each way that it serves. */
static int write_table(FILE *out, const struct summary *summary,
		       const struct summary_columns *columns)
{
	const unsigned int finest = SUMMARY_BY_THREAD | SUMMARY_BY_CPU;
	struct summary_rows rows;
	int error = summary_merge(summary, finest, &rows);
	size_t nr_finest = rows.count, room = (finest + 1) * nr_finest + 1;
	struct profile_edge *items = reallocarray(rows.items, room, sizeof(*items));
	__u8 *groupings = malloc(room);

	rows.items = items ?: rows.items;
	if (!items || !groupings)
		error = xpmu_no_memory();
	else
		memset(groupings, 1 << finest, nr_finest);
	for (unsigned int by = 0; !error && by < finest; by++)
		error = add_grouping(summary, by, &rows, nr_finest, groupings);
	if (!error) {
		report_json_column(out, "groupings", i, rows.count,
				   report_json_integer(out, groupings[i]));
		fputs("\"table\":", out);
		write_rows(out, summary, columns, &rows);
		fputc(',', out);
	}
	free(rows.items);
	free(groupings);
	return error;
}

static int edges_of(const struct summary *summary, struct summary_rows *rows)
{
	return summary_merge(summary, SUMMARY_BY_THREAD | SUMMARY_BY_CALLER, rows);
}

static int write_list(FILE *out, const char *name, const struct summary *summary,
		      const struct summary_columns *all,
		      int (*list)(const struct summary *summary, struct summary_rows *rows))
{
	struct summary_rows rows;
	int error = list(summary, &rows);

	fprintf(out, "\"%s\":", name);
	write_rows(out, summary, &(struct summary_columns){ all->items, SUMMARY_EXCLUSIVE + 1 },
		   &rows);
	fputc(',', out);
	free(rows.items);
	return error;
}

static void write_buckets(FILE *out, const struct profile *profile)
{
	const struct profile_bucket *rows = profile->buckets;
	size_t count = profile->nr_buckets;

	fputs("\"buckets\":{", out);
	report_json_column(out, "function", i, count, report_json_integer(out, rows[i].function));
	report_json_column(out, "thread", i, count, report_json_integer(out, rows[i].thread));
	report_json_column(out, "low", i, count, report_json_integer(out, rows[i].low_ns));
	report_json_column(out, "width", i, count,
			   report_json_integer(out, rows[i].high_ns - rows[i].low_ns));
	report_json_column(out, "calls", i, count, report_json_integer(out, rows[i].calls));
	fprintf(out, "\"count\":%zu},", count);
}

static int write_inlined(FILE *out, const struct summary *summary)
{
	struct summary_inlined *rows;
	int count = summary_inlined(summary, &rows);

	fputs("\"inlined\":[", out);
	for (int first = 0; first < count; first += (int)rows[first].nr_hosts) {
		const struct summary_inlined *row = &rows[first];

		fputs(first ? ",\n{" : "{", out);
		report_json_member(out, "name", row->place->name);
		report_json_member(out, "file", row->place->file);
		report_json_column(out, "hosts", i, row->nr_hosts,
				   fprintf(out, "[%u,%u,%llu]", row[i].place->function,
					   row[i].place->sites, row[i].host_calls));
		fprintf(out, "\"line\":%u,\"sites\":%llu,\"weight\":%.0f,\"runs\":%.0f}",
			row->place->line, row->sites, row->weight, row->runs);
	}
	fputs("],", out);
	free(rows);
	return count < 0 ? count : 0;
}

static int write_flame(FILE *out, struct summary *summary, __u32 thread)
{
	struct summary_flame flame;
	int error;

	summary_choose_thread(summary, thread);
	error = summary_flame(summary, FLAME_PERCENT, &flame);
	fprintf(out, "\"%d\":{", (int)thread);
	report_json_column(out, "frames", i, flame.count,
			   fprintf(out, "[%u,%u,%.0f,%.0f,%d]", flame.frames[i].function,
				   flame.frames[i].depth, flame.frames[i].inclusive_ns,
				   flame.frames[i].exclusive_ns, flame.frames[i].is_estimated));
	fprintf(out, "\"minPercent\":%.3g}", flame.min_percent);
	summary_choose_thread(summary, PROFILE_NONE);
	free(flame.frames);
	return error;
}

static int write_flames(FILE *out, struct summary *summary)
{
	struct summary_rows top;
	int error = summary_top(summary, &top);

	fputs("\"flames\":{", out);
	error = error ?: write_flame(out, summary, PROFILE_NONE);
	for (size_t i = 0, count = 0; !error && i < top.count && count < MAX_THREAD_FLAMES; i++) {
		if (i && top.items[i].thread == top.items[i - 1].thread)
			continue;
		fputc(',', out);
		error = write_flame(out, summary, top.items[i].thread);
		count++;
	}
	fputc('}', out);
	free(top.items);
	return error;
}

static void write_data(FILE *out, const void *data)
{
	const struct page *page = data;
	struct summary *summary = page->summary;
	struct summary_columns columns;
	int error = summary_columns(summary, &columns);
	const struct summary_column *more = columns.items + SUMMARY_NR_PLAIN_FIELDS;

	fputc('{', out);
	summary_write_members(out, summary, page->path);
	write_buckets(out, summary->profile);
	if (!error)
		report_json_column(out, "moreColumns", i, columns.count - SUMMARY_NR_PLAIN_FIELDS,
				   report_json_string(out, more[i].name));
	error = error ?: write_table(out, summary, &columns);
	error = error ?: write_list(out, "edges", summary, &columns, edges_of);
	error = error ?: write_list(out, "top", summary, &columns, summary_top);
	error = error ?: write_list(out, "suggested", summary, &columns, summary_suggest);
	error = error ?: write_inlined(out, summary);
	*page->error = error ?: write_flames(out, summary);
	fputc('}', out);
	free(columns.items);
}

int summary_write_html(struct summary *summary, const char *path, FILE *out)
{
	int error = 0;

	report_write_page(out, xpmu_summary_page, write_data,
			  &(struct page){ summary, path, &error });
	return error;
}
