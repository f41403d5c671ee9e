// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu stat */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "counters.h"
#include "driver/model/env.h"
#include "formulas.h"
#include "table.h"
#include "userspace/stat/stat.h"
#include "workload.h"

/* Text is for eyes, and costs far less laid out in batches than a few rows at a time. */
#define TEXT_BATCH_NS (20 * XPMU_NS_PER_MS)

static const struct cli_usage usage = {
	.synopsis = "[OPTION...] [--] [COMMAND [ARGUMENT...]]",
	.description =
		"Counts while COMMAND runs, or until Ctrl-C. Counters of device scope count everybody's\n"
		"work; those of task scope count COMMAND and its children, or all tasks if there is none.\n"
		"With a COMMAND the results go to standard error, and its exit status is passed on.",
	.runs_command = true,
};

struct job {
	struct cli_list events;
	struct cli_formulas formulas;
	struct xpmu_context_options discovery;
	struct cli_workload workload;
	__u64 interval_ns;
	int repeat;
	const char *output;
	enum xpmu_mode mode;
	enum cli_format format;

	struct xpmu_selection *selection;
	struct stat_tally tally;
	enum cli_extent extent;
	struct cli_reasons explained;
	FILE *out;
	struct cli_table *table;
	__u64 flushed_ns;
};

static const char *set_repeat(void *target, const char *text)
{
	if (strcmp(text, "0") != 0)
		return cli_set_count(target, text) ? "a number of runs, or 0 for no end" : NULL;
	*(int *)target = INT_MAX;
	return NULL;
}

static void parse(struct job *job, int argc, char **argv)
{
	const struct cli_option options[] = {
		CLI_EVENT_OPTION(&job->events),
		CLI_METRIC_OPTIONS(&job->formulas),
		CLI_WORKLOAD_OPTIONS(&job->workload),
		{ "interval", 'I', "MS", "print the counts of every MS milliseconds",
		  cli_set_milliseconds, &job->interval_ns },
		{ "repeat", 'r', "N",
		  "run N times, or with 0 until Ctrl-C; print mean and deviation", set_repeat,
		  &job->repeat },
		{ "output", 'o', "FILE", "write the results to FILE; - is standard output",
		  cli_set_text, &job->output },
		CLI_CATALOG_OPTIONS(&job->discovery),
		CLI_MODE_OPTION(&job->mode),
		CLI_FORMAT_OPTIONS(&job->format),
		{},
	};

	job->workload.argv = cli_parse(argc, argv, &usage, options);
	if (job->repeat > 1 && job->interval_ns)
		cli_usage_error("give only one of --repeat and --interval");
	if (job->repeat > 1 && !cli_workload_has_command(&job->workload) &&
	    !job->workload.duration_ns)
		cli_usage_error("--repeat needs a command or a --duration");
	if (job->interval_ns && job->interval_ns < XPMU_NS_PER_MS)
		cli_usage_error("--interval must be at least 1 ms");
}

static void print_heading(const struct job *job)
{
	const struct cli_workload *workload = &job->workload;

	fputs("\nCounters for ", job->out);
	if (workload->pid)
		fprintf(job->out, "process %d", workload->pid);
	else if (cli_workload_counts_all(&job->workload))
		fputs("all tasks", job->out);
	else
		for (char **word = workload->argv; *word; word++)
			fprintf(job->out, "%s%s%s", word == workload->argv ? "'" : " ", *word,
				word[1] ? "" : "'");
	if (job->tally.elapsed_s.count > 1)
		fprintf(job->out, ", mean of %u runs", job->tally.elapsed_s.count);
	fputs(":\n\n", job->out);
}

static void start_table(struct job *job)
{
	unsigned int of_metrics = !job->tally.metrics ? CLI_TEXT_ONLY | CLI_DATA_ONLY :
				  job->interval_ns    ? 0 :
							CLI_OPTIONAL;
	const struct cli_column columns[] = {
		{ "time_s", job->interval_ns ? CLI_RIGHT : CLI_DATA_ONLY, 8 },
		{ "counter", 0, 0 },
		{ "value", CLI_RIGHT, job->interval_ns ? 15 : 0 },
		{ "unit", CLI_OPTIONAL, 0 },
		{ "stddev", CLI_RIGHT | CLI_OPTIONAL, 0 },
		{ "per_second", CLI_DATA_ONLY, 0 },
		{ "rate", CLI_RIGHT | CLI_TEXT_ONLY, 10 },
		{ "scope", 0, 0 },
		{ "status", 0, job->interval_ns ? 11 : 0 },
		{ "counted", CLI_RIGHT, 0 },
		{ "runs", CLI_DATA_ONLY, 0 },
		{ "user_only", CLI_OPTIONAL, 0 },
		{ "simulated", CLI_OPTIONAL, 0 },
		{ "reason", CLI_DATA_ONLY, 0 },
		{ "all_tasks", CLI_DATA_ONLY, 0 },
		{ "finding", of_metrics, 7 },
		{ "advice", of_metrics | CLI_DATA_ONLY, 0 },
		{ "note", of_metrics | CLI_TEXT_ONLY, 0 },
		{ "interval_s", CLI_DATA_ONLY | (job->interval_ns ? 0 : CLI_TEXT_ONLY), 0 },
		{},
	};

	if (job->format == CLI_TEXT && !job->interval_ns)
		print_heading(job);
	job->table = cli_table_new(job->out, job->format, columns);
}

static void print_row(const struct job *job, size_t index)
{
	struct xpmu_counter *counter = xpmu_selection_counter(job->selection, index);
	const struct xpmu_counter_spec *spec = xpmu_counter_describe(counter);
	const struct stat_row *row = &job->tally.rows[index];
	bool is_count = spec->kind != XPMU_KIND_GAUGE && !spec->scale;
	double value = stat_moments_mean(&row->value);
	int decimals = !is_count ? 3 : row->value.count > 1 && value < 1e6;
	struct cli_table *table = job->table;

	cli_table_number(table, stat_moments_mean(&job->tally.elapsed_s), 3);
	cli_table_text(table, xpmu_counter_name(counter));
	if (is_count && job->tally.elapsed_s.count == 1 && row->value.count)
		cli_table_integer(table, row->last.count);
	else
		cli_table_number(table, value, decimals);
	cli_table_text(table, spec->unit);
	cli_table_number(table, stat_moments_stddev(&row->value), decimals);
	cli_table_number(table, stat_moments_mean(&row->per_second), 0);
	cli_table_rate(table, stat_moments_mean(&row->per_second), spec->unit);
	cli_table_text(table, xpmu_scope_name(spec->scope));
	cli_table_text(table, xpmu_status_name(row->status));
	cli_table_share(table, stat_moments_mean(&row->counted), row->value.count);
	cli_table_integer(table, row->value.count);
	cli_table_bool(table, row->user_only);
	cli_table_bool(table, row->simulated);
	cli_table_text(table, job->tally.reasons[index]);
	cli_table_bool(table, cli_workload_counts_all(&job->workload));
	cli_table_text(table, NULL);
	cli_table_text(table, NULL);
	cli_table_text(table, NULL);
	cli_table_number(table, stat_moments_mean(&job->tally.span_s), 0);
}

static bool is_user_only(const struct job *job, const struct metrics_metric *metric)
{
	for (size_t i = 0; i < metric->nr_inputs; i++) {
		if (job->tally.rows[metric->inputs[i]].user_only)
			return true;
	}
	return false;
}

static void print_metric(const struct job *job, size_t index, const struct xpmu_value *result)
{
	struct metrics_set *set = job->tally.metrics;
	const struct metrics_metric *metric = metrics_get(set, index);
	const struct stat_moments *spans = &job->tally.metric_rows[index];
	struct metrics_finding finding = metrics_judge(set, index);
	double stddev = stat_moments_stddev(spans);
	struct cli_table *table = job->table;
	char reason[XPMU_TEXT_SIZE];

	cli_table_number(table, stat_moments_mean(&job->tally.elapsed_s), 3);
	cli_table_text(table, metric->name);
	cli_table_metric(table, job->format, metric, result->value);
	cli_table_text(table, metric->info->unit);
	cli_table_number(table, stddev, cli_metric_decimals(metric, stddev));
	cli_table_text(table, NULL);
	cli_table_text(table, NULL);
	cli_table_text(table, "metric");
	cli_table_text(table, metrics_status_name(result));
	cli_table_share(table, result->counted, !isnan(result->value));
	cli_table_integer(table, spans->count);
	cli_table_bool(table, is_user_only(job, metric));
	cli_table_bool(table, metric->simulated);
	cli_table_text(table, metrics_reason(set, index, reason));
	cli_table_bool(table, cli_workload_counts_all(&job->workload));
	cli_table_text(table, metrics_level_name(finding.level));
	cli_table_text(table, finding.advice);
	cli_table_text(table, reason);
	cli_table_number(table, stat_moments_mean(&job->tally.span_s), 0);
}

/* CSV and JSON have a column for reasons instead, because they may be on standard error too. */
static void explain(struct job *job)
{
	if (job->format == CLI_TEXT)
		cli_explain(&job->explained, job->selection, job->tally.reasons);
}

static void print_rows(struct job *job)
{
	const struct xpmu_value *results = job->tally.metrics ? stat_evaluate(&job->tally) : NULL;

	if (!job->table)
		start_table(job);
	for (size_t i = 0; i < job->tally.count; i++)
		print_row(job, i);
	for (size_t i = 0; results && i < metrics_count(job->tally.metrics); i++)
		print_metric(job, i, &results[i]);
}

static void print_interval(struct job *job)
{
	__u64 now_ns = xpmu_clock_ns();

	print_rows(job);
	if (job->format == CLI_TEXT && now_ns + job->interval_ns - job->flushed_ns < TEXT_BATCH_NS)
		return;
	job->flushed_ns = now_ns;
	cli_table_flush(job->table);
}

/* Rows that wait for their batch come before any word on how the run ended. */
static void flush_intervals(const struct job *job)
{
	if (job->table)
		cli_table_flush(job->table);
}

static void check_span(struct job *job, int error)
{
	if (error)
		flush_intervals(job);
	cli_check(error);
}

static void print_footer(const struct job *job)
{
	const struct stat_moments *elapsed = &job->tally.elapsed_s;

	if (job->tally.metrics)
		cli_print_advice(job->out, job->tally.metrics);
	fprintf(job->out, "\n%.6f s elapsed", stat_moments_mean(elapsed));
	if (elapsed->count > 1)
		fprintf(job->out, ", standard deviation %.6f s", stat_moments_stddev(elapsed));
	fputs("\n\n", job->out);
	cli_flush_output(job->out);
}

/* The end of the interval that is under way. One that was missed is not made up for. */
static __u64 next_interval_ns(const struct job *job)
{
	__u64 now_ns = xpmu_clock_ns();

	if (!job->interval_ns)
		return 0;
	return now_ns + job->interval_ns - (now_ns - job->workload.start_ns) % job->interval_ns;
}

/* A bad -o keeps the command from running, and a bad command keeps the old results. */
static void start(struct job *job)
{
	bool has_command = cli_workload_has_command(&job->workload);
	FILE *reserved = job->out ? NULL : cli_reserve_output(job->output);

	cli_workload_start(&job->workload);
	if (!job->out)
		job->out = cli_open_output(job->output, has_command ? stderr : stdout);
	if (reserved)
		fclose(reserved);
	if (!has_command)
		explain(job);
}

/* Part of a run would drag the mean of whole ones down, so it counts only for want of those. */
static void take_run(struct job *job)
{
	enum cli_extent extent = cli_workload_extent(&job->workload);

	if (extent < job->extent)
		return;
	if (extent > job->extent && job->tally.elapsed_s.count)
		stat_reset(&job->tally);
	job->extent = extent;
	job->workload.has_results = true;
	check_span(job, stat_take_last_span(&job->tally));
}

static int run_once(struct job *job)
{
	struct xpmu_session_options options = { .size = sizeof(options), .mode = job->mode };
	struct cli_workload *workload = &job->workload;
	int error;

	cli_workload_prepare(workload);
	cli_workload_target(workload, &options);
	error = stat_begin_run(&job->tally, job->selection, &options);
	/* The runs so far are still worth printing, as when the process of -p has ended. */
	if (error && job->tally.elapsed_s.count) {
		warnx("stopped repeating: %s", xpmu_error());
		job->repeat = 1;
		return EXIT_FAILURE;
	}
	cli_check(error);
	start(job);
	while (cli_workload_wait(workload, -1, next_interval_ns(job)) == CLI_DEADLINE) {
		check_span(job, stat_take_span(&job->tally));
		print_interval(job);
		explain(job);
		stat_reset(&job->tally);
		if (ferror(job->out) && !cli_workload_has_command(workload))
			break;
	}
	take_run(job);
	stat_end_run(&job->tally);
	flush_intervals(job);
	return cli_workload_finish(workload);
}

static void select_counters(struct job *job, struct xpmu_context *context)
{
	struct cli_formulas *formulas = &job->formulas;
	const struct cli_list *requests = &formulas->requests;
	struct metrics_set *metrics;

	if (requests->count || formulas->files.count)
		cli_formulas_open(formulas, &job->discovery,
				  METRICS_THIS_MACHINE | (cli_workload_counts_all(&job->workload) ?
								  METRICS_ALL_TASKS :
								  0));
	job->selection = cli_select_with_metrics(context, &job->events, formulas, job->mode);
	cli_check(stat_tally_init(&job->tally, job->selection));
	if (!formulas->library)
		return;
	cli_formulas_check(metrics_bind_selection(formulas->library, job->selection,
						  requests->items, requests->count, &metrics));
	cli_check(stat_tally_add_metrics(&job->tally, metrics));
}

int cmd_stat(int argc, char **argv)
{
	struct job job = { .repeat = 1 };
	struct xpmu_context *context;
	int status = EXIT_SUCCESS;

	parse(&job, argc, argv);
	/* Whole lines, which neither cost a call for each cell nor mingle with the command's. */
	setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
	context = cli_open_context(&job.discovery);
	select_counters(&job, context);

	do {
		int result = run_once(&job);

		status = status ?: result;
	} while (--job.repeat && !job.workload.interrupted && !job.workload.failed_to_run);

	cli_failure_status = status ?: EXIT_FAILURE;
	print_rows(&job);
	cli_table_end(job.table);
	if (job.format == CLI_TEXT && !job.interval_ns)
		print_footer(&job);
	explain(&job);
	cli_close_output(job.out, job.output);
	if (!cli_workload_has_command(&job.workload) && !job.tally.has_measured &&
	    job.mode != XPMU_MODE_OFF)
		status = EXIT_FAILURE;

	stat_tally_free(&job.tally);
	cli_formulas_close(&job.formulas);
	xpmu_selection_free(job.selection);
	xpmu_context_close(context);
	free(job.explained.said);
	free(job.events.items);
	return status;
}
