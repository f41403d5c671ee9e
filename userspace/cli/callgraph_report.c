// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu report, of a callgraph */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "summary.h"
#include "userspace/callgraph/callgraph.h"

/* Text has a tree of up to so many nodes whole, and of a larger one those with this share. */
#define WHOLE_TREE_NODES 100
#define TEXT_PERCENT 1
#define TEXT_DEPTH 200
#define MAX_INDENT 30
#define MAX_CALLERS 8
#define MAX_COLUMNS 32

static const struct cli_usage usage = {
	.synopsis = "[VIEW] [OPTION...] FILE",
	.description =
		"Shows a callgraph. The views are the options up to --edit. With none, it is the tree of the\n"
		"caught call with its hot path marked, and then what other threads ran meanwhile.",
};

/* @common is first, so that a view can get from it to the rest. */
struct job {
	struct cli_summary common;
	struct callgraph callgraph;
	struct summary_columns columns;
};

static const struct callgraph *callgraph_of(const struct cli_summary *job)
{
	return &((const struct job *)job)->callgraph;
}

static void print_caught(const struct callgraph *callgraph)
{
	const struct recording *recording = &callgraph->recording;
	const struct recording_call *call = callgraph_caught(callgraph);
	const struct profile_function *functions = callgraph->profile.functions;
	char time[SUMMARY_TIME_SIZE];

	printf("Caught:   %s, which took %s%s", functions[call->function].name,
	       call->flags & RECORDING_CUT_END ? "at least " : "",
	       summary_time(time, (double)call->inclusive[0]));
	if (recording->slower_than_ns)
		printf(": the first call over %s, of %llu seen",
		       summary_time(time, (double)recording->slower_than_ns), recording->nr_seen);
	for (size_t i = 0; i < callgraph->nr_callers && i <= MAX_CALLERS; i++) {
		call = &callgraph->chain[callgraph->nr_callers - 1 - i].call;
		printf("%s%s", i ? " < " : "\nCallers:  ",
		       i < MAX_CALLERS ? functions[call->function].name : "...");
	}
	putchar('\n');
}

/* The counters' columns go between @first and @last, which both end in an empty one. */
static struct cli_table *start_table(struct job *job, const struct cli_column *first,
				     const struct cli_column *last, size_t step)
{
	struct cli_column columns[MAX_COLUMNS] = {}, *next = columns;

	while (first->name)
		*next++ = *first++;
	for (size_t i = 0; i < 2 * job->callgraph.profile.nr_counters; i += step)
		*next++ = (struct cli_column){ job->columns.items[SUMMARY_NR_PLAIN_FIELDS + i].name,
					       CLI_RIGHT, 0 };
	while (last->name)
		*next++ = *last++;
	return cli_summary_start_table(&job->common, columns);
}

static void print_count(const struct job *job, struct cli_table *table, const __u64 *values,
			size_t counter)
{
	if (summary_is_counted(&job->callgraph.profile.counters[counter]))
		cli_table_integer(table, values[counter + 1]);
	else
		cli_report_number(table, job->common.format, NAN);
}

static void print_name(const struct job *job, struct cli_table *table, __u32 function, __u32 depth,
		       bool is_hot)
{
	const char *name = job->callgraph.profile.functions[function].name;
	char level[16] = "", *text;

	if (job->common.format != CLI_TEXT) {
		cli_table_text(table, name);
		return;
	}
	if (depth > MAX_INDENT)
		snprintf(level, sizeof(level), "[%u] ", depth);
	if (asprintf(&text, "%*s%s%s%s", 2 * (int)MIN(depth, MAX_INDENT), "", is_hot ? "* " : "  ",
		     level, name) < 0)
		cli_need(NULL);
	cli_table_text(table, text);
	free(text);
}

static struct cli_table *start_tree(struct job *job)
{
	static const struct cli_column first[] = {
		{ "thread", CLI_DATA_ONLY, 0 },
		{ "depth", CLI_DATA_ONLY, 0 },
		{ "hot", CLI_DATA_ONLY, 0 },
		CLI_TIME_COLUMNS("inclusive"),
		{ "inclusive_percent", CLI_RIGHT, 0 },
		CLI_TIME_COLUMNS("exclusive"),
		{ "calls", CLI_RIGHT, 0 },
		{ "cpus", 0, 0 },
		{},
	};
	static const struct cli_column last[] = {
		CLI_SOURCE_COLUMNS, { "note", CLI_OPTIONAL, 0 }, { "function", 0, 0 }, {}
	};

	return start_table(job, first, last, 1);
}

static void print_node(const struct job *job, struct cli_table *table,
		       const struct callgraph_node *node, double percent)
{
	const struct profile *profile = &job->callgraph.profile;
	const struct profile_edge *sum = &node->sum;
	char text[XPMU_TEXT_SIZE];

	cli_table_integer(table, profile->threads[sum->thread].tid);
	cli_table_integer(table, node->depth);
	cli_table_bool(table, node->is_hot);
	cli_summary_time(table, (double)sum->inclusive[0]);
	cli_table_number(table, percent, 2);
	cli_summary_time(table, (double)sum->exclusive[0]);
	cli_table_integer(table, node->calls);
	cli_table_text(table, callgraph_cpus(node, text));
	for (size_t i = 0; i < profile->nr_counters; i++) {
		print_count(job, table, sum->inclusive, i);
		print_count(job, table, sum->exclusive, i);
	}
	cli_summary_source(table, profile->functions[sum->function].file,
			   profile->functions[sum->function].line);
	cli_table_text(table, callgraph_note(node->flags, text));
	print_name(job, table, sum->function, node->depth, node->is_hot);
}

/* Text has a table for each thread. */
static struct cli_table *start_thread(struct job *job, struct cli_table *table, __u32 index)
{
	const struct profile_thread *thread = &job->callgraph.profile.threads[index];

	if (job->common.format != CLI_TEXT)
		return table ?: start_tree(job);
	if (table)
		cli_table_end(table);
	printf(index == callgraph_caught(&job->callgraph)->thread ?
		       "\nThread %u \"%s\"; * marks the hot path:\n" :
		       "\nMeanwhile, thread %u \"%s\":\n",
	       thread->tid, thread->name);
	return start_tree(job);
}

static void show_tree(struct cli_summary *common, const char *unused)
{
	struct job *job = (struct job *)common;
	const struct callgraph *callgraph = &job->callgraph;
	bool is_text = common->format == CLI_TEXT;
	double min_percent =
		cli_summary_min_percent(common, is_text && callgraph->nr_nodes > WHOLE_TREE_NODES ?
							TEXT_PERCENT :
							0);
	__u32 max_depth = is_text && !common->min_percent ? TEXT_DEPTH : PROFILE_NONE;
	struct cli_table *table = NULL;
	__u32 thread = PROFILE_NONE;
	size_t nr_left_out = 0;

	(void)unused;
	if (common->cpus || common->filter || common->limit)
		cli_usage_error("the tree takes --thread and --min-inclusive, but no other filter");
	if (is_text) {
		print_caught(callgraph);
		cli_summary_heading(common);
	}
	for (const struct callgraph_node *node = callgraph->nodes;
	     node < callgraph->nodes + callgraph->nr_nodes; node++) {
		double percent = summary_percent(&common->summary, node->sum.thread,
						 (double)node->sum.inclusive[0]);

		if (!common->summary.threads[node->sum.thread].is_chosen)
			continue;
		if ((percent < min_percent && !node->is_hot) || node->depth > max_depth) {
			nr_left_out++;
			continue;
		}
		if (node->sum.thread != thread)
			table = start_thread(job, table, node->sum.thread);
		thread = node->sum.thread;
		print_node(job, table, node, percent);
	}
	cli_table_end(table ?: start_tree(job));
	if (is_text && nr_left_out)
		printf("\n%zu rows that are under %g%% or very deep are left out; --min-inclusive 0 shows them.\n",
		       nr_left_out, min_percent);
}

struct listing {
	struct job *job;
	struct cli_table *table;
	double min_percent;
	size_t count;
};

static int print_call(const struct callgraph_step *step, void *data)
{
	const struct recording_call *call = &step->call;
	struct listing *listing = data;
	const struct job *job = listing->job;
	const struct cli_summary *common = &job->common;
	const struct profile *profile = &job->callgraph.profile;
	bool is_caught = step->index == job->callgraph.recording.caught;
	struct cli_table *table = listing->table;
	char note[XPMU_TEXT_SIZE];

	if (!summary_is_chosen(&common->summary, call->thread, call->cpu) ||
	    summary_percent(&common->summary, call->thread, (double)call->inclusive[0]) <
		    listing->min_percent ||
	    !summary_name_fits(profile->functions[call->function].name, common->filter) ||
	    !cli_summary_admit(common, &listing->count))
		return 0;
	cli_summary_label(table, common->format, profile->threads[call->thread].tid);
	cli_summary_label(table, common->format, call->cpu);
	cli_table_integer(table, step->depth);
	cli_table_bool(table, is_caught);
	cli_table_integer(table, call->start_ns);
	cli_table_integer(table, call->end_ns);
	cli_table_integer(table, call->inclusive[0]);
	for (size_t counter = 0; counter < profile->nr_counters; counter++)
		print_count(job, table, call->inclusive, counter);
	cli_table_text(table, callgraph_note(call->flags, note));
	print_name(job, table, call->function, step->depth, is_caught);
	return 0;
}

static void show_calls(struct cli_summary *common, const char *unused)
{
	static const struct cli_column first[] = {
		{ "thread", CLI_RIGHT, 0 },	  { "cpu", CLI_RIGHT, 0 },
		{ "depth", CLI_DATA_ONLY, 0 },	  { "caught", CLI_DATA_ONLY, 0 },
		{ "start_ns", CLI_RIGHT, 0 },	  { "end_ns", CLI_RIGHT, 0 },
		{ "inclusive_ns", CLI_RIGHT, 0 }, {},
	};
	static const struct cli_column last[] = { { "note", CLI_OPTIONAL, 0 },
						  { "function", 0, 0 },
						  {} };
	struct job *job = (struct job *)common;
	struct listing listing = { job, start_table(job, first, last, 2),
				   cli_summary_min_percent(common, 0), 0 };

	(void)unused;
	cli_check(callgraph_walk(&job->callgraph, print_call, NULL, &listing));
	cli_summary_end_table(common, listing.table, listing.count);
}

static void write_page(struct cli_summary *job, const char *path)
{
	FILE *out = cli_summary_output(job, path);

	cli_check(callgraph_write_html(callgraph_of(job), &job->summary, job->path, out));
	cli_close_output(out, path);
}

static void write_trace(struct cli_summary *job, const char *path)
{
	FILE *out = cli_summary_output(job, path);

	cli_check(callgraph_write_perfetto(callgraph_of(job), &job->summary, out));
	cli_close_output(out, path);
}

int report_callgraph(int argc, char **argv)
{
	struct job job = {};
	struct cli_summary *common = &job.common;
	const struct cli_option options[] = {
		CLI_VIEW(common, "html", "OUT", "write one self-contained web page with a timeline",
			 write_page),
		CLI_VIEW(common, "perfetto", "OUT", "write a trace that Perfetto opens",
			 write_trace),
		CLI_VIEW(common, "calls", NULL, "every call, in order", show_calls),
		CLI_SUMMARY_OPTIONS(common),
		{},
	};

	cli_summary_parse(common, argc, argv, &usage, options);
	common->view.show = common->view.show ?: show_tree;
	cli_check(callgraph_read(common->path, &job.callgraph));
	cli_summary_open(common, &job.callgraph.profile);
	cli_check(summary_columns(&common->summary, &job.columns));
	if (callgraph_caught(&job.callgraph)->flags & RECORDING_CUT_END)
		cli_check(summary_add_notice(
			&common->summary,
			"The caught call had not returned when its thread or the wait ended; these times are up to then."));
	for (size_t i = 0; i < job.callgraph.recording.nr_gaps; i++) {
		char *notice = cli_need(
			callgraph_gap_notice(&job.callgraph.profile, &job.callgraph.recording, i));

		cli_check(summary_add_notice(&common->summary, "%s", notice));
		free(notice);
	}
	cli_summary_show(common);
	free(job.columns.items);
	callgraph_free(&job.callgraph);
	return EXIT_SUCCESS;
}
