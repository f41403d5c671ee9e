// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu diff, of captures of counters */
#include <math.h>

#include "changes.h"
#include "driver/model/env.h"
#include "userspace/capture/run.h"

static const struct cli_usage usage = {
	.synopsis = "[OPTION...] A B",
	.description =
		"Compares the counters and metrics of two captures: the totals and lengths of two whole\n"
		"commands, or else rates. A change counts if it is both significant and at least the threshold.\n"
		"The exit status is then 1; it is 0 with no such change, and 2 if nothing could be compared.",
};

struct job {
	struct cli_diff diff;
	struct cli_formulas formulas;
	struct xpmu_context_options catalog;
	struct report *reports[2];
};

static void parse(struct job *job, int argc, char **argv)
{
	const struct cli_option options[] = {
		CLI_DIFF_OPTIONS(&job->diff),
		CLI_METRIC_OPTIONS(&job->formulas),
		CLI_CATALOG_OPTIONS(&job->catalog),
		{},
	};

	cli_diff_parse(&job->diff, argc, argv, &usage, options);
}

static void print_heading(const struct job *job)
{
	for (int side = 0; side < 2; side++) {
		const struct capture *capture = job->reports[side]->capture;

		printf("%c: %s, %.3f s of %s\n", 'A' + side, job->diff.paths[side],
		       (double)capture->elapsed_ns / XPMU_NS_PER_S,
		       capture->run.command[0] ? capture->run.command : capture->run.target);
	}
	printf("Counts are %s.\n\n", job->diff.by_rates ? "per second" : "totals");
}

static void print_change(const struct job *job, struct cli_table *table,
			 const struct report_change *change)
{
	const struct report_row *a = change->rows[0], *b = change->rows[1], *row = b ?: a;

	cli_table_text(table, row->counter ? "counter" : "metric");
	cli_table_text(table, row->name);
	cli_report_number(table, job->diff.format, change->values[0]);
	cli_report_number(table, job->diff.format, change->values[1]);
	cli_table_text(table, change->unit);
	cli_table_change(table, change->percent, change->p_value, change->verdict);
	cli_table_number(table, a ? a->total.value : NAN, 0);
	cli_table_number(table, b ? b->total.value : NAN, 0);
	cli_table_text(table, a ? a->status : NULL);
	cli_table_text(table, b ? b->status : NULL);
	cli_table_bool(table, (a && a->simulated) || row->simulated);
	cli_table_text(table, change->reason);
}

static int print_changes(struct job *job, const struct report_change *changes, int count)
{
	static const struct cli_column columns[] = {
		{ "type", CLI_DATA_ONLY, 0 },
		{ "name", 0, 0 },
		{ "a", CLI_RIGHT, 0 },
		{ "b", CLI_RIGHT, 0 },
		{ "unit", CLI_OPTIONAL, 0 },
		CLI_CHANGE_COLUMNS,
		{ "total_a", CLI_DATA_ONLY, 0 },
		{ "total_b", CLI_DATA_ONLY, 0 },
		{ "status_a", 0, 0 },
		{ "status_b", 0, 0 },
		{ "simulated", CLI_OPTIONAL, 0 },
		{ "reason", CLI_OPTIONAL, 0 },
		{},
	};
	struct cli_table *table = cli_table_new(stdout, job->diff.format, columns);

	for (const struct report_change *change = changes; change < changes + count; change++) {
		const struct report_row *row = change->rows[1] ?: change->rows[0];

		if (job->formulas.requests.count &&
		    (row->counter || row == &job->reports[1]->elapsed))
			continue;
		print_change(job, table, change);
		if (!job->diff.only_worse || row->direction != METRICS_NEITHER)
			cli_diff_count(&job->diff, change->verdict);
	}
	cli_table_end(table);
	return cli_diff_status(&job->diff);
}

int diff_counters(int argc, char **argv)
{
	struct job job = {};
	struct report_change *changes;
	int count, status;

	parse(&job, argc, argv);
	for (int side = 0; side < 2; side++) {
		job.reports[side] =
			cli_open_report(job.diff.paths[side], &job.formulas, &job.catalog);
		cli_warn_of(job.reports[side], job.diff.paths[side]);
		job.diff.by_rates |= !capture_is_whole_run(&job.reports[side]->capture->run,
							   &job.reports[side]->capture->ending);
	}
	cli_diff_check_exits(&job.diff, job.reports[0]->capture->ending.exit_status,
			     job.reports[1]->capture->ending.exit_status);
	count = cli_check(report_compare(job.reports, !job.diff.by_rates,
					 job.diff.threshold_percent, &changes));
	if (job.diff.format == CLI_TEXT)
		print_heading(&job);
	status = print_changes(&job, changes, count);

	free(changes);
	report_close(job.reports[0]);
	report_close(job.reports[1]);
	cli_formulas_close(&job.formulas);
	return status;
}
