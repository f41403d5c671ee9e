// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu diff, of function summaries */
#include <math.h>

#include "changes.h"
#include "summary.h"
#include "userspace/capture/run.h"
#include "userspace/summary/compare.h"

#define DEFAULT_MIN_PERCENT 1

static const struct cli_usage usage = {
	.synopsis = "[OPTION...] A B",
	.description =
		"Compares the functions of two summaries by name: the totals of two whole commands, or else\n"
		"rates. A change counts if it is both significant and at least the threshold. The exit status\n"
		"is then 1; it is 0 with no such change, and 2 if nothing could be compared.",
};

struct job {
	struct cli_diff diff;
	const char *column;
	const char *filter;
	struct cli_list threads;

	struct profile profiles[2];
	struct summary summaries[2];
	struct summary_columns columns[2];
	struct summary_comparison comparison;
};

static void parse(struct job *job, int argc, char **argv)
{
	const struct cli_option options[] = {
		CLI_DIFF_OPTIONS(&job->diff),
		{ "column", 0, "NAME",
		  "exclusive_ns, the default; inclusive_ns, calls or a counter's", cli_set_text,
		  &job->column },
		{ "min-share", 0, "PERCENT",
		  "leave out functions with less of the whole; 1 by default", cli_set_percent,
		  &job->comparison.min_percent },
		{ "per-call", 0, NULL,
		  "compare it for each call, as for a loop with no frame limit", cli_set_flag,
		  &job->comparison.per_call },
		{ "filter", 0, "GLOB", "only functions whose names contain this", cli_set_text,
		  &job->filter },
		{ "thread", 0, "GLOB", "only the threads of this name; repeatable", cli_append,
		  &job->threads },
		{},
	};

	cli_diff_parse(&job->diff, argc, argv, &usage, options);
}

static void open_side(struct job *job, int side)
{
	struct profile *profile = &job->profiles[side];
	struct summary *summary = &job->summaries[side];
	const char *path = job->diff.paths[side];
	const struct summary_column *column;

	cli_check(profile_read(path, profile));
	cli_check(summary_open(summary, profile));
	cli_check(summary_columns(summary, &job->columns[side]));
	for (size_t i = 0; i < summary->nr_notices; i++)
		warnx("%s: %s", path, summary->notices[i]);
	column = summary_column_named(&job->columns[side], job->column);
	if (!column || summary_choose_threads(summary, job->threads.items, job->threads.count))
		errx(EXIT_TROUBLE, "%s: %s", path, xpmu_error());
	if (!summary_can_compare(column))
		cli_usage_error("--column takes calls, or an inclusive or exclusive time or count");
	if (job->comparison.per_call && column->field == SUMMARY_CALLS)
		cli_usage_error("--per-call needs a time or a count, not calls");
	if (column->index && !summary_is_counted(&profile->counters[column->index - 1]))
		errx(EXIT_TROUBLE, "%s has no values of %s", path, column->name);
	job->comparison.summaries[side] = summary;
	job->comparison.columns[side] = column;
	job->diff.by_rates |= !capture_is_whole_run(&profile->run, &profile->ending);
}

static void check_scopes(const struct job *job)
{
	const struct summary_column *const *columns = job->comparison.columns;

	if (columns[0]->index && job->profiles[0].counters[columns[0]->index - 1].user_only !=
					 job->profiles[1].counters[columns[1]->index - 1].user_only)
		errx(EXIT_TROUBLE, "only one of the captures counts the kernel's part of %s",
		     columns[0]->name);
}

static void print_heading(const struct job *job)
{
	bool per_call = job->comparison.per_call;

	for (int side = 0; side < 2; side++) {
		const struct capture_run *run = &job->profiles[side].run;
		char time[SUMMARY_TIME_SIZE];

		printf("%c: %s, %llu calls and %s in the hooked functions of %s\n", 'A' + side,
		       job->diff.paths[side], job->summaries[side].calls,
		       summary_time(time, (double)job->summaries[side].time_ns),
		       run->command[0] ? run->command : run->target);
	}
	printf("A and B are %s%s. --min-share 0 adds the smaller functions.\n",
	       job->comparison.columns[0]->name,
	       per_call		  ? " per call" :
	       job->diff.by_rates ? " per second" :
				    "");
	if (job->diff.by_rates && !per_call)
		puts("In a loop with no frame limit, what one function saves goes to the others; see --per-call.");
	putchar('\n');
}

static int print_changes(struct job *job, const struct summary_change *changes, int count)
{
	static const struct cli_column columns[] = {
		{ "a", CLI_RIGHT, 0 },	     { "b", CLI_RIGHT, 0 },
		CLI_CHANGE_COLUMNS,	     { "calls_a", CLI_RIGHT, 0 },
		{ "calls_b", CLI_RIGHT, 0 }, { "reason", CLI_OPTIONAL, 0 },
		{ "function", 0, 0 },	     {},
	};
	struct cli_table *table = cli_table_new(stdout, job->diff.format, columns);

	for (const struct summary_change *change = changes; change < changes + count; change++) {
		if (!summary_name_fits(change->name, job->filter))
			continue;
		cli_report_number(table, job->diff.format, change->values[0]);
		cli_report_number(table, job->diff.format, change->values[1]);
		cli_table_change(table, change->percent, change->p_value, change->verdict);
		for (int side = 0; side < 2; side++)
			cli_table_number(table,
					 isnan(change->values[side]) ? NAN :
								       (double)change->calls[side],
					 0);
		cli_table_text(table, change->reason);
		cli_table_text(table, change->name);
		cli_diff_count(&job->diff, change->verdict);
	}
	cli_table_end(table);
	return cli_diff_status(&job->diff);
}

int diff_functions(int argc, char **argv)
{
	struct job job = { .column = "exclusive_ns",
			   .comparison.min_percent = DEFAULT_MIN_PERCENT };
	struct summary_change *changes;
	int count, status;

	parse(&job, argc, argv);
	open_side(&job, 0);
	open_side(&job, 1);
	check_scopes(&job);
	cli_diff_check_exits(&job.diff, job.profiles[0].ending.exit_status,
			     job.profiles[1].ending.exit_status);
	job.comparison.by_rates = job.diff.by_rates;
	job.comparison.threshold_percent = job.diff.threshold_percent;
	count = cli_check(summary_compare(&job.comparison, &changes));
	if (job.diff.format == CLI_TEXT)
		print_heading(&job);
	status = print_changes(&job, changes, count);

	free(changes);
	free(job.threads.items);
	for (int side = 0; side < 2; side++) {
		free(job.columns[side].items);
		summary_close(&job.summaries[side]);
		profile_free(&job.profiles[side]);
	}
	return status;
}
