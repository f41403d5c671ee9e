// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu report */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "bracket_tables.h"
#include "counters.h"
#include "driver/model/env.h"
#include "reports.h"
#include "userspace/capture/run.h"

/* Text waits in memory until it is flushed. */
#define FLUSH_ROWS 1000

static const struct cli_usage usage = {
	.synopsis = "[OPTION...] FILE",
	.description =
		"Prints a capture's totals, metrics and findings, or its samples. It can also write them\n"
		"as a web page with zoomable charts, or as a trace for Perfetto.\n"
		"Other kinds of capture have other options, which `xpmu report --help FILE` lists.",
};

struct job {
	enum cli_format format;
	bool series;
	bool brackets;
	bool instances;
	bool frames;
	int worst;
	struct cli_list names;
	const char *html;
	const char *perfetto;
	__u64 from_ns;
	__u64 to_ns;
	struct cli_formulas formulas;
	struct xpmu_context_options catalog;
	const char *path;

	struct report *report;
	struct cli_table *table;
	size_t nr_waiting;
};

static const char *set_start(void *target, const char *text)
{
	return strcmp(text, "0") != 0 ? cli_set_seconds(target, text) : NULL;
}

static bool wants_brackets(const struct job *job)
{
	return job->brackets || job->instances || job->frames;
}

static void check_outputs(struct job *job)
{
	bool is_file = job->html || job->perfetto;
	int nr_tables;

	if (job->worst > BRACKETS_MAX_WORST)
		cli_usage_error("--worst takes a number up to %d", BRACKETS_MAX_WORST);
	job->instances |= job->worst && !wants_brackets(job);
	job->brackets |= job->names.count && !is_file && !wants_brackets(job);
	nr_tables = job->series + job->brackets + job->instances + job->frames;
	if (is_file && (nr_tables || job->format != CLI_TEXT))
		cli_usage_error(
			"--html and --perfetto do not go with --csv, --json or --series, nor with the tables of brackets");
	if (nr_tables > 1)
		cli_usage_error("give only one of --series, --brackets, --instances and --frames");
	if ((job->from_ns || job->to_ns) && !nr_tables && !is_file)
		cli_usage_error(
			"--from and --to need --series, --html or --perfetto, or a table of brackets");
}

static void parse(struct job *job, int argc, char **argv)
{
	const struct cli_option options[] = {
		CLI_FORMAT_OPTIONS(&job->format),
		{ "series", 0, NULL, "print every sample instead of the totals", cli_set_flag,
		  &job->series },
		{ "brackets", 0, NULL, "print the percentiles of each bracket's time and counters",
		  cli_set_flag, &job->brackets },
		{ "instances", 0, NULL, "print every bracket and frame, with its counters",
		  cli_set_flag, &job->instances },
		{ "frames", 0, NULL, "print every frame, with its counters and brackets",
		  cli_set_flag, &job->frames },
		{ "worst", 0, "N", "of those, only the N longest of each name", cli_set_count,
		  &job->worst },
		{ "bracket", 0, "GLOB", "only the brackets and frames of this name; repeatable",
		  cli_append, &job->names },
		{ "html", 0, "OUT", "write one self-contained web page", cli_set_text, &job->html },
		{ "perfetto", 0, "OUT", "write a trace that Perfetto opens", cli_set_text,
		  &job->perfetto },
		{ "from", 0, "S", "samples and charts start this far in", set_start,
		  &job->from_ns },
		{ "to", 0, "S", "and end this far in", cli_set_seconds, &job->to_ns },
		CLI_METRIC_OPTIONS(&job->formulas),
		CLI_CATALOG_OPTIONS(&job->catalog),
		{},
	};
	char **operands = cli_parse(argc, argv, &usage, options);

	job->path = operands[0];
	if (!operands[0] || operands[1])
		cli_usage_error("give one capture");
	check_outputs(job);
	if (job->to_ns && job->to_ns <= job->from_ns)
		cli_usage_error("--to must be later than --from");
}

static double seconds_of(__u64 time_ns)
{
	return (double)time_ns / XPMU_NS_PER_S;
}

static void print_heading(const struct report *report)
{
	const struct capture *capture = report->capture;
	const struct capture_run *run = &capture->run;

	if (run->command[0])
		printf("Command:  %s\n", run->command);
	if (capture->ending.exit_status)
		printf("Exit:     status %u\n", capture->ending.exit_status);
	printf("Counted:  %s, for %.6f s\n", run->target, seconds_of(capture->elapsed_ns));
	printf("Samples:  %llu, at %.6g Hz\n", capture->nr_samples, 1 / seconds_of(run->period_ns));
	printf("Recorded: %s by %s\n", report->started, run->writer);
	printf("Machine:  %s, Linux %s, %s, %u CPUs\n", run->host, run->kernel, run->architecture,
	       run->cpus);
	for (size_t i = 0; i < run->nr_devices; i++) {
		const struct xpmu_device_info *device = &capture->devices[i];
		const char *words[] = { device->id.gpu, device->id.driver, device->id.model };

		printf("Device:   %s", device->name);
		for (size_t j = 0; j < XPMU_COUNT(words); j++)
			printf("%s%s", words[j][0] ? ", " : "", words[j]);
		printf("; evidence: %s%s\n", xpmu_evidence_name(device->evidence),
		       device->flags & XPMU_DEVICE_SIMULATED ? "; simulated" : "");
	}
	for (size_t i = 0; i < report->nr_notices; i++)
		printf("%s%s\n", i ? "" : "\n", report->notices[i]);
	putchar('\n');
}

/* A count goes out whole, which a double cannot do. */
static void print_value(const struct job *job, const struct report_row *row,
			const struct xpmu_value *value)
{
	if (row->counter && row->is_rate && !row->counter->spec.scale && !isnan(value->value))
		cli_table_integer(job->table, value->count);
	else
		cli_report_number(job->table, job->format, value->value);
}

static bool counts_all_tasks(const struct capture *capture)
{
	return !strcmp(capture->run.target, CAPTURE_TARGET_ALL);
}

static void print_total(const struct job *job, const struct report_row *row)
{
	const struct capture *capture = job->report->capture;
	struct cli_table *table = job->table;
	double rate = row->is_rate ? row->level : NAN;

	cli_table_text(table, row->counter ? "counter" : "metric");
	cli_table_text(table, row->name);
	print_value(job, row, &row->total);
	cli_table_text(table, row->unit);
	cli_table_number(table, rate, 0);
	cli_table_rate(table, rate, row->unit);
	cli_table_text(table, row->counter ? xpmu_scope_name(row->counter->spec.scope) : NULL);
	cli_table_text(table, row->status);
	cli_table_share(table, row->total.counted, !isnan(row->total.value));
	cli_table_bool(table, row->user_only);
	cli_table_bool(table, row->simulated);
	cli_table_text(table, row->reason);
	cli_table_text(table, metrics_direction_name(row->direction));
	cli_table_text(table, metrics_level_name(row->finding.level));
	cli_table_text(table, row->finding.advice);
	cli_table_number(table, seconds_of(capture->elapsed_ns), 0);
	cli_table_integer(table, capture->lost);
	cli_table_bool(table, !capture->ending.failure[0]);
	cli_table_bool(table, counts_all_tasks(capture));
}

static void explain(const struct report *report)
{
	struct cli_explanation *items = cli_need(calloc(report->nr_counters, sizeof(*items)));
	struct cli_reasons printed = {};

	for (size_t i = 0; i < report->nr_counters; i++)
		items[i] = (struct cli_explanation){ report->rows[i].name, report->rows[i].reason };
	fflush(stdout);
	cli_explain_each(&printed, items, report->nr_counters);
	free(printed.said);
	free(items);
}

/* Text gives the metrics a table of their own. */
static void print_totals(struct job *job)
{
	static const struct cli_column columns[] = {
		{ "type", CLI_DATA_ONLY, 0 },
		{ "name", 0, 0 },
		{ "value", CLI_RIGHT, 0 },
		{ "unit", CLI_OPTIONAL, 0 },
		{ "per_second", CLI_DATA_ONLY, 0 },
		{ "rate", CLI_RIGHT | CLI_TEXT_ONLY, 0 },
		{ "scope", 0, 0 },
		{ "status", 0, 0 },
		{ "counted", CLI_RIGHT, 0 },
		{ "user_only", CLI_OPTIONAL, 0 },
		{ "simulated", CLI_OPTIONAL, 0 },
		{ "reason", CLI_DATA_ONLY, 0 },
		{ "better", CLI_DATA_ONLY, 0 },
		{ "finding", CLI_DATA_ONLY, 0 },
		{ "advice", CLI_DATA_ONLY, 0 },
		{ "elapsed_s", CLI_DATA_ONLY, 0 },
		{ "lost", CLI_DATA_ONLY, 0 },
		{ "complete", CLI_DATA_ONLY, 0 },
		{ "all_tasks", CLI_DATA_ONLY, 0 },
		{},
	};
	struct report *report = job->report;
	size_t count = job->format == CLI_TEXT ? report->nr_counters : report->nr_rows;

	if (job->format == CLI_TEXT)
		print_heading(report);
	job->table = cli_table_new(stdout, job->format, columns);
	for (size_t i = 0; i < count; i++)
		print_total(job, &report->rows[i]);
	cli_table_end(job->table);
	if (count == report->nr_rows)
		return;
	putchar('\n');
	cli_print_metrics(stdout, CLI_TEXT, report->metrics,
			  report_metric_values(report, report->capture->totals,
					       report->capture->elapsed_ns));
}

static int print_sample(const struct capture_span *span, void *data)
{
	struct job *job = data;
	struct report *report = job->report;
	__u64 length_ns = span->end_ns - span->start_ns;
	const struct xpmu_value *results = report_metric_values(report, span->values, length_ns);
	bool all_tasks = counts_all_tasks(report->capture);

	for (size_t i = 0; i < report->nr_rows; i++) {
		const struct report_row *row = &report->rows[i];
		const struct xpmu_value *value = row->counter ? &span->values[i] : results++;

		cli_table_number(job->table, seconds_of(span->end_ns), 6);
		cli_table_number(job->table, seconds_of(length_ns), 6);
		cli_table_text(job->table, row->counter ? "counter" : "metric");
		cli_table_text(job->table, row->name);
		print_value(job, row, value);
		cli_table_text(job->table, row->unit);
		cli_table_text(job->table, metrics_status_name(value));
		cli_table_share(job->table, value->counted, !isnan(value->value));
		cli_table_integer(job->table, span->lost);
		cli_table_bool(job->table, row->simulated);
		cli_table_number(job->table,
				 row->is_rate ? value->value / seconds_of(length_ns) : NAN, 0);
		cli_table_bool(job->table, all_tasks);
	}
	job->nr_waiting += report->nr_rows;
	if (job->nr_waiting >= FLUSH_ROWS) {
		cli_table_flush(job->table);
		job->nr_waiting = 0;
	}
	return ferror(stdout);
}

static void print_series(struct job *job)
{
	static const struct cli_column columns[] = {
		{ "time_s", CLI_RIGHT, 12 },
		{ "interval_s", CLI_DATA_ONLY, 0 },
		{ "type", CLI_DATA_ONLY, 0 },
		{ "name", 0, 0 },
		{ "value", CLI_RIGHT, 15 },
		{ "unit", CLI_OPTIONAL, 0 },
		{ "status", 0, 11 },
		{ "counted", CLI_RIGHT, 0 },
		{ "lost", CLI_RIGHT, 0 },
		{ "simulated", CLI_OPTIONAL, 0 },
		{ "per_second", CLI_DATA_ONLY, 0 },
		{ "all_tasks", CLI_DATA_ONLY, 0 },
		{},
	};

	job->table = cli_table_new(stdout, job->format, columns);
	cli_check(capture_walk(job->report->capture, CAPTURE_SAMPLES, print_sample, job));
	cli_table_end(job->table);
}

static void write_file(struct report *report, const char *path,
		       int (*write)(struct report *report, FILE *out))
{
	FILE *out;

	if (!path)
		return;
	out = cli_open_output(path, NULL);
	cli_check(write(report, out));
	cli_close_output(out, path);
}

static void open_brackets(const struct job *job)
{
	bool is_overview = !wants_brackets(job) && !job->html && !job->perfetto;
	const struct bracket_choice choice = {
		.globs = job->names.items,
		.nr_globs = job->names.count,
		.needs_frames = job->frames,
		.max_worst = is_overview ? 0 :
			     job->worst	 ?:
					   BRACKETS_DEFAULT_WORST,
	};
	const struct report_brackets *brackets;

	cli_check(report_brackets_open(job->report, &choice));
	brackets = job->report->brackets;
	if (!brackets->stored.count && !brackets->stored.lost &&
	    (wants_brackets(job) || job->names.count))
		errx(EXIT_FAILURE,
		     "%s has no brackets or frames; record with --bracket FUNCTION, or mark the source",
		     job->path);
	if (job->frames && !brackets->frames.count)
		errx(EXIT_FAILURE,
		     "%s has no frames, which xpmu_mark_frame() marks; --instances lists its brackets",
		     job->path);
	if (job->names.count && !brackets->nr_groups)
		errx(EXIT_FAILURE, "%s has no bracket of that name%s; --brackets lists them",
		     job->path, job->from_ns || job->to_ns ? " at that time" : "");
}

static void print_overview(struct job *job)
{
	print_totals(job);
	if (job->report->brackets && job->report->brackets->nr_groups) {
		putchar('\n');
		cli_print_bracket_times(job->report->brackets);
	}
}

int report_counters(int argc, char **argv)
{
	struct capture *capture;
	struct job job = {};
	bool is_file;

	parse(&job, argc, argv);
	job.report = cli_open_report(job.path, &job.formulas, &job.catalog);
	capture = job.report->capture;
	if (job.from_ns && job.from_ns >= capture->elapsed_ns)
		errx(EXIT_FAILURE, "%s ends at %.6f s, before --from", job.path,
		     seconds_of(capture->elapsed_ns));
	capture->from_ns = job.from_ns;
	capture->to_ns = MIN(job.to_ns ?: XPMU_U64_MAX, capture->elapsed_ns);

	is_file = job.html || job.perfetto;
	if (wants_brackets(&job) || (!job.series && job.format == CLI_TEXT))
		open_brackets(&job);
	if (is_file || job.series || wants_brackets(&job) || job.format != CLI_TEXT)
		cli_warn_of(job.report, job.path);
	write_file(job.report, job.html, report_write_html);
	write_file(job.report, job.perfetto, report_write_perfetto);
	if (job.series)
		print_series(&job);
	else if (job.brackets)
		cli_print_brackets(job.report->brackets, job.format);
	else if (job.instances)
		cli_print_instances(job.report->brackets, job.format, job.worst);
	else if (job.frames)
		cli_print_frames(job.report->brackets, job.format, job.worst);
	else if (!is_file)
		print_overview(&job);
	if (!is_file && job.format == CLI_TEXT)
		explain(job.report);

	report_close(job.report);
	cli_formulas_close(&job.formulas);
	free(job.names.items);
	return EXIT_SUCCESS;
}
