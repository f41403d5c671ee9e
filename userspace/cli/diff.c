// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu diff */
#include <math.h>
#include <string.h>

#include "driver/model/env.h"
#include "reports.h"
#include "userspace/report/compare.h"

static const struct cli_usage usage = {
	.synopsis = "[OPTION...] A B",
	.description =
		"Compares the counters and metrics of two captures: the totals and lengths of two whole\n"
		"commands, or else rates. A change counts if it is both significant and at least the threshold.\n"
		"The exit status is then 1; it is 0 with no such change, and 2 if nothing could be compared.",
};

struct job {
	double threshold_percent;
	bool only_worse;
	bool by_rates;
	struct cli_formulas formulas;
	struct xpmu_context_options catalog;
	enum cli_format format;
	char **paths;
	struct report *reports[2];
};

const char *cli_set_percent(void *target, const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	if (end == text || (*end && strcmp(end, "%") != 0) || !isfinite(percent) || percent < 0)
		return "a percentage from 0 up";
	*(double *)target = percent;
	return NULL;
}

const char *cli_set_fail_on(void *target, const char *text)
{
	*(bool *)target = !strcasecmp(text, "worse");
	return *(bool *)target || !strcasecmp(text, "change") ? NULL : "change or worse";
}

static void parse(struct job *job, int argc, char **argv)
{
	const struct cli_option options[] = {
		CLI_DIFF_OPTIONS(job),
		CLI_METRIC_OPTIONS(&job->formulas),
		CLI_CATALOG_OPTIONS(&job->catalog),
		CLI_FORMAT_OPTIONS(&job->format),
		{},
	};

	job->paths = cli_parse(argc, argv, &usage, options);
	if (!job->paths[0] || !job->paths[1] || job->paths[2])
		cli_usage_error("give two captures");
}

/* A command that crashed at once would otherwise look like a great improvement. */
void cli_check_exits(__u32 a, __u32 b)
{
	if (a != b)
		warnx("the commands ended differently, with status %u and %u", a, b);
}

static void print_heading(const struct job *job)
{
	for (int side = 0; side < 2; side++) {
		const struct capture *capture = job->reports[side]->capture;

		printf("%c: %s, %.3f s of %s\n", 'A' + side, job->paths[side],
		       (double)capture->elapsed_ns / XPMU_NS_PER_S,
		       capture->run.command[0] ? capture->run.command : capture->run.target);
	}
	printf("Counts are %s.\n\n", job->by_rates ? "per second" : "totals");
}

void cli_report_change(struct cli_table *table, double percent)
{
	char text[32] = "";

	if (!isnan(percent))
		snprintf(text, sizeof(text), isinf(percent) ? "from 0" : "%+.1f%%", percent);
	cli_table_text(table, text);
	cli_table_number(table, percent, 0);
}

static void print_change(const struct job *job, struct cli_table *table,
			 const struct report_change *change)
{
	const struct report_row *a = change->rows[0], *b = change->rows[1], *row = b ?: a;

	cli_table_text(table, row->counter ? "counter" : "metric");
	cli_table_text(table, row->name);
	cli_report_number(table, job->format, change->values[0]);
	cli_report_number(table, job->format, change->values[1]);
	cli_table_text(table, change->unit);
	cli_report_change(table, change->percent);
	cli_table_number(table, change->p_value, 3);
	cli_table_text(table, report_verdict_name(change->verdict));
	cli_table_number(table, a ? a->total.value : NAN, 0);
	cli_table_number(table, b ? b->total.value : NAN, 0);
	cli_table_text(table, a ? a->status : NULL);
	cli_table_text(table, b ? b->status : NULL);
	cli_table_bool(table, (a && a->simulated) || row->simulated);
	cli_table_text(table, change->reason);
}

static int print_changes(const struct job *job, const struct report_change *changes, int count)
{
	static const struct cli_column columns[] = {
		{ "type", CLI_DATA_ONLY, 0 },
		{ "name", 0, 0 },
		{ "a", CLI_RIGHT, 0 },
		{ "b", CLI_RIGHT, 0 },
		{ "unit", CLI_OPTIONAL, 0 },
		{ "change", CLI_RIGHT | CLI_TEXT_ONLY, 0 },
		{ "change_percent", CLI_DATA_ONLY, 0 },
		{ "p", CLI_RIGHT, 0 },
		{ "verdict", 0, 0 },
		{ "total_a", CLI_DATA_ONLY, 0 },
		{ "total_b", CLI_DATA_ONLY, 0 },
		{ "status_a", 0, 0 },
		{ "status_b", 0, 0 },
		{ "simulated", CLI_OPTIONAL, 0 },
		{ "reason", CLI_OPTIONAL, 0 },
		{},
	};
	struct cli_table *table = cli_table_new(stdout, job->format, columns);
	bool has_compared = false, has_failed = false;

	for (const struct report_change *change = changes; change < changes + count; change++) {
		const struct report_row *row = change->rows[1] ?: change->rows[0];

		if (job->formulas.requests.count &&
		    (row->counter || row == &job->reports[1]->elapsed))
			continue;
		print_change(job, table, change);
		has_compared |= change->verdict != REPORT_UNKNOWN &&
				(!job->only_worse || row->direction != METRICS_NEITHER);
		has_failed |= job->only_worse ? change->verdict == REPORT_WORSE :
						change->verdict > REPORT_UNCLEAR;
	}
	cli_table_end(table);
	if (has_compared)
		return has_failed ? EXIT_DIFFERENT : EXIT_SUCCESS;
	warnx(job->only_worse ? "no metric with a good direction could be compared" :
				"nothing could be compared");
	return EXIT_TROUBLE;
}

int diff_counters(int argc, char **argv)
{
	struct job job = { .threshold_percent = CLI_THRESHOLD_PERCENT };
	struct report_change *changes;
	int count, status;

	parse(&job, argc, argv);
	for (int side = 0; side < 2; side++) {
		job.reports[side] =
			cli_open_report(job.paths[side], &job.formulas, &job.catalog, EXIT_TROUBLE);
		cli_warn_of(job.reports[side], job.paths[side]);
	}
	cli_check_exits(job.reports[0]->capture->ending.exit_status,
			job.reports[1]->capture->ending.exit_status);
	job.by_rates |= !report_are_whole_runs(job.reports);
	count = report_compare(job.reports, !job.by_rates, job.threshold_percent, &changes);
	if (count < 0)
		errx(EXIT_TROUBLE, "%s", xpmu_error());
	if (job.format == CLI_TEXT)
		print_heading(&job);
	status = print_changes(&job, changes, count);

	free(changes);
	report_close(job.reports[0]);
	report_close(job.reports[1]);
	cli_formulas_close(&job.formulas);
	return status;
}
