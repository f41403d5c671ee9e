// SPDX-License-Identifier: GPL-2.0-or-later
/* The butterfly, the histogram, the flame graph and the inlined functions. */
#include <math.h>
#include <string.h>

#include "summary.h"

#define BAR_WIDTH 30
#define FLAME_BAR_WIDTH 12
#define FLAME_TEXT_PERCENT 1
#define FLAME_DATA_PERCENT 0.01

struct butterfly {
	const struct cli_summary *job;
	struct cli_table *table;
	const struct profile_edge *centre;
};

static const char *name_of(const struct cli_summary *job, __u32 function)
{
	return function == PROFILE_NONE ? "(not hooked)" :
					  job->summary.profile->functions[function].name;
}

static void print_wing(const struct butterfly *view, const char *role, __u32 function,
		       const struct profile_edge *row)
{
	const struct summary *summary = &view->job->summary;
	const struct profile_function *functions = summary->profile->functions;
	bool is_hooked = function != PROFILE_NONE;

	cli_table_text(view->table, name_of(view->job, view->centre->function));
	cli_table_text(view->table, role);
	cli_table_integer(view->table, row->entries);
	cli_summary_time(view->table, (double)row->inclusive[0]);
	cli_table_number(view->table,
			 summary_percent(summary, PROFILE_NONE, (double)row->inclusive[0]), 2);
	cli_summary_time(view->table, (double)row->exclusive[0]);
	cli_table_number(view->table,
			 summary_percent(summary, PROFILE_NONE, (double)row->exclusive[0]), 2);
	cli_summary_source(view->table, is_hooked ? functions[function].file : "",
			   is_hooked ? functions[function].line : 0);
	cli_table_text(view->table, is_hooked || view->job->format == CLI_TEXT ?
					    name_of(view->job, function) :
					    NULL);
}

/* Returns how many rows the limit left out. */
static size_t print_side(const struct butterfly *view, const struct summary_rows *edges,
			 bool is_callers)
{
	size_t count = 0, nr_left_out = 0;

	for (const struct profile_edge *edge = edges->items; edge < edges->items + edges->count;
	     edge++) {
		if ((is_callers ? edge->function : edge->caller) != view->centre->function)
			continue;
		if (cli_summary_admit(view->job, &count))
			print_wing(view, is_callers ? "caller" : "callee",
				   is_callers ? edge->caller : edge->function, edge);
		else
			nr_left_out++;
	}
	return nr_left_out;
}

/* A glob can name thousands, each of which takes a pass over the edges. */
static void find(const struct cli_summary *job, const char *pattern, struct summary_rows *found)
{
	enum {
		MAX_FOUND = 100
	};

	cli_check(summary_find(&job->summary, pattern, found));
	if (found->count > MAX_FOUND)
		errx(EXIT_FAILURE,
		     "'%s' names %zu functions, and the most is %d; --filter lists them", pattern,
		     found->count, MAX_FOUND);
}

void cli_show_butterfly(struct cli_summary *job, const char *function)
{
	static const struct cli_column columns[] = {
		{ "centre", CLI_DATA_ONLY, 0 },
		{ "role", 0, 0 },
		{ "calls", CLI_RIGHT, 0 },
		CLI_TIME_COLUMNS("inclusive"),
		{ "inclusive_percent", CLI_RIGHT, 0 },
		CLI_TIME_COLUMNS("exclusive"),
		{ "exclusive_percent", CLI_RIGHT, 0 },
		CLI_SOURCE_COLUMNS,
		{ "function", 0, 0 },
		{},
	};
	struct butterfly view = { .job = job };
	struct summary_rows found, edges;
	size_t nr_left_out = 0;

	find(job, function, &found);
	cli_check(summary_merge(&job->summary, SUMMARY_BY_CALLER, &edges));
	summary_sort(edges.items, edges.count, inclusive);
	view.table = cli_summary_start_table(job, columns);
	for (view.centre = found.items; view.centre < found.items + found.count; view.centre++) {
		if (view.centre > found.items && job->format == CLI_TEXT) {
			cli_table_end(view.table);
			putchar('\n');
			view.table = cli_summary_start_table(job, columns);
		}
		nr_left_out += print_side(&view, &edges, true);
		print_wing(&view, job->format == CLI_TEXT ? "==> self" : "self",
			   view.centre->function, view.centre);
		nr_left_out += print_side(&view, &edges, false);
	}
	cli_table_end(view.table);
	if (nr_left_out && job->format == CLI_TEXT)
		printf("... and %zu more, which --limit all shows.\n", nr_left_out);
	free(found.items);
	free(edges.items);
}

static void print_bar(struct cli_table *table, double length)
{
	char bar[BAR_WIDTH + 1] = "";

	memset(bar, '#', (size_t)fmin(fmax(round(length), 0), BAR_WIDTH));
	cli_table_text(table, bar);
}

/* A bar's length is the logarithm of its calls, so that a single one shows beside a million. */
static void print_buckets(const struct cli_summary *job, struct cli_table *table, __u32 function,
			  const struct summary_histogram *histogram)
{
	size_t median = summary_quantile(histogram, 0.5), tail = summary_quantile(histogram, 0.99);
	double tallest = 2, below = 0;

	for (size_t i = 0; i < histogram->count; i++)
		tallest = fmax(tallest, (double)histogram->buckets[i].calls);
	for (size_t i = 0; i < histogram->count; i++) {
		const struct profile_bucket *bucket = &histogram->buckets[i];
		char note[48] = "";

		if (i == median || i == tail)
			snprintf(note, sizeof(note), i == median ? "median" : "99th percentile");
		else if (bucket->low_ns >= 2 * histogram->buckets[tail].high_ns)
			snprintf(note, sizeof(note), "spike, %.0f times the median",
				 (double)bucket->low_ns /
					 (double)histogram->buckets[median].high_ns);
		below += (double)bucket->calls;
		cli_table_text(table, name_of(job, function));
		cli_summary_time(table, (double)bucket->low_ns);
		cli_summary_time(table, (double)bucket->high_ns);
		cli_table_integer(table, bucket->calls);
		cli_table_number(table, 100 * below / (double)histogram->calls, 3);
		print_bar(table, 1 + (BAR_WIDTH - 1) * log((double)bucket->calls) / log(tallest));
		cli_table_text(table, note);
	}
}

static void print_histogram_text(const struct cli_summary *job, const struct cli_column *columns,
				 const struct profile_edge *row,
				 const struct summary_histogram *histogram)
{
	char min[SUMMARY_TIME_SIZE], max[SUMMARY_TIME_SIZE];
	struct cli_table *table;

	if (!histogram->count) {
		printf("%s: no call both began and returned within the capture.\n",
		       name_of(job, row->function));
		return;
	}
	printf("%s: %llu whole calls, from %s to %s\n\n", name_of(job, row->function),
	       histogram->calls, summary_time(min, (double)row->min_ns),
	       summary_time(max, (double)row->max_ns));
	table = cli_summary_start_table(job, columns);
	print_buckets(job, table, row->function, histogram);
	cli_table_end(table);
	fputs("\nTo see what such a slow call does:\n  ", stdout);
	summary_print_command(stdout, job->summary.profile, "callgraph", row->function,
			      summary_spike_threshold(histogram));
	putchar('\n');
}

void cli_show_histogram(struct cli_summary *job, const char *function)
{
	static const struct cli_column columns[] = {
		{ "function", CLI_DATA_ONLY, 0 },
		CLI_TIME_COLUMNS("low"),
		CLI_TIME_COLUMNS("high"),
		{ "calls", CLI_RIGHT, 0 },
		{ "percentile", CLI_RIGHT, 0 },
		{ "log scale", CLI_TEXT_ONLY, 0 },
		{ "note", 0, 0 },
		{},
	};
	struct summary_rows found;
	struct cli_table *table;

	if (job->cpus)
		cli_usage_error(
			"a histogram is of whole calls, which can move between CPUs, and takes no --cpu");
	find(job, function, &found);
	table = job->format == CLI_TEXT ? NULL : cli_summary_start_table(job, columns);
	for (size_t i = 0; i < found.count; i++) {
		struct summary_histogram histogram;

		cli_check(summary_histogram(&job->summary, found.items[i].function, &histogram));
		if (table) {
			print_buckets(job, table, found.items[i].function, &histogram);
		} else {
			fputs(i ? "\n" : "", stdout);
			print_histogram_text(job, columns, &found.items[i], &histogram);
		}
		free(histogram.buckets);
	}
	if (table)
		cli_table_end(table);
	free(found.items);
}

/* Text indents the name. Data has the whole stack, with semicolons between its names. */
static void print_stack(const struct cli_summary *job, struct cli_table *table, const __u32 *stack,
			__u32 depth)
{
	char *text;
	size_t size;
	FILE *out = cli_need(open_memstream(&text, &size));

	for (__u32 i = 0; i < depth; i++) {
		fputs(job->format == CLI_TEXT ? " " : name_of(job, stack[i]), out);
		fputc(job->format == CLI_TEXT ? ' ' : ';', out);
	}
	fputs(name_of(job, stack[depth]), out);
	if (fclose(out))
		cli_need(NULL);
	cli_table_text(table, text);
	free(text);
}

void cli_show_flame(struct cli_summary *job, const char *unused)
{
	static const struct cli_column columns[] = {
		{ "function", CLI_DATA_ONLY, 0 },
		{ "depth", CLI_DATA_ONLY, 0 },
		{ "share", CLI_TEXT_ONLY, FLAME_BAR_WIDTH },
		{ "inclusive_percent", CLI_RIGHT, 0 },
		CLI_TIME_COLUMNS("inclusive"),
		CLI_TIME_COLUMNS("exclusive"),
		{ "estimated", CLI_OPTIONAL, 0 },
		{ "stack", 0, 0 },
		{},
	};
	double min_percent = cli_summary_min_percent(job, job->format == CLI_TEXT ?
								  FLAME_TEXT_PERCENT :
								  FLAME_DATA_PERCENT);
	struct cli_table *table = cli_summary_start_table(job, columns);
	__u32 stack[SUMMARY_MAX_DEPTH];
	struct summary_flame flame;
	bool has_estimates = false;

	(void)unused;
	cli_check(summary_flame(&job->summary, min_percent, &flame));
	for (const struct summary_frame *frame = flame.frames; frame < flame.frames + flame.count;
	     frame++) {
		double percent = summary_percent(&job->summary, PROFILE_NONE, frame->inclusive_ns);

		stack[frame->depth] = frame->function;
		has_estimates |= frame->is_estimated;
		cli_table_text(table, name_of(job, frame->function));
		cli_table_integer(table, frame->depth);
		print_bar(table, FLAME_BAR_WIDTH * percent / 100);
		cli_table_number(table, percent, 2);
		cli_summary_time(table, frame->inclusive_ns);
		cli_summary_time(table, frame->exclusive_ns);
		cli_table_bool(table, frame->is_estimated);
		print_stack(job, table, stack, frame->depth);
	}
	cli_table_end(table);
	if (job->format == CLI_TEXT)
		printf("\nFrames under %.3g%% are left out.%s\n", flame.min_percent,
		       has_estimates ?
			       " The capture has callers, not whole stacks, so below a function\n"
			       "with several callers its time is shared out in proportion, and marked as estimated." :
			       "");
	free(flame.frames);
}

void cli_show_inlined(struct cli_summary *job, const char *unused)
{
	static const struct cli_column columns[] = {
		{ "weight", CLI_RIGHT, 0 },
		{ "sites", CLI_RIGHT, 0 },
		{ "hosts", CLI_RIGHT, 0 },
		{ "runs", CLI_RIGHT, 0 },
		CLI_SOURCE_COLUMNS,
		{ "function", 0, 0 },
		{ "host", 0, 0 },
		{ "host_sites", CLI_DATA_ONLY, 0 },
		{ "host_calls", CLI_DATA_ONLY, 0 },
		{},
	};
	struct cli_table *table = cli_summary_start_table(job, columns);
	struct summary_inlined *rows;
	size_t nr_rows = cli_check(summary_inlined(&job->summary, &rows)), count = 0;

	(void)unused;
	/* Text names only the most called host. */
	for (size_t i = 0; i < nr_rows; i += job->format == CLI_TEXT ? rows[i].nr_hosts : 1) {
		const struct summary_inlined *row = &rows[i];

		if (!summary_name_fits(row->place->name, job->filter) ||
		    !cli_summary_admit(job, &count))
			continue;
		cli_table_number(table, row->weight, 0);
		cli_table_integer(table, row->sites);
		cli_table_integer(table, row->nr_hosts);
		cli_table_number(table, row->runs, 0);
		cli_summary_source(table, row->place->file, row->place->line);
		cli_table_text(table, row->place->name);
		cli_table_text(table, name_of(job, row->place->function));
		cli_table_integer(table, row->place->sites);
		cli_table_integer(table, row->host_calls);
	}
	cli_summary_end_table(job, table, count);
	if (job->format == CLI_TEXT)
		puts(nr_rows ?
			     "\nInlined code is ranked, not measured: its weight is its sites times its hosts' calls." :
			     "Inlined functions are known from debug information, which -g adds.");
	free(rows);
}
