// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu report, of a function summary */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "summary.h"
#include "userspace/lib/array.h"

#define TEXT_ROWS 40

static const struct cli_usage usage = {
	.synopsis = "[VIEW] [OPTION...] FILE",
	.description =
		"Shows a function summary. The views are the options up to --edit. With none, text is the\n"
		"summary, and CSV and JSON are the table, with a row for each function, thread and CPU.",
};

const char *cli_set_view(void *target, const char *text)
{
	const struct cli_view *view = target;

	if (view->job->view.show)
		cli_usage_error("give only one view at a time");
	view->job->view = (struct cli_view){ view->show, view->job, text };
	return NULL;
}

const char *cli_set_limit(void *target, const char *text)
{
	*(int *)target = INT_MAX;
	return strcasecmp(text, "all") && cli_set_count(target, text) ? "a number from 1, or all" :
									NULL;
}

double cli_summary_min_percent(const struct cli_summary *job, double fallback)
{
	const char *expected = job->min_percent ? cli_set_percent(&fallback, job->min_percent) :
						  NULL;

	if (expected)
		cli_usage_error("--min-inclusive takes %s, not '%s'", expected, job->min_percent);
	return fallback;
}

static bool shapes_table(const struct cli_summary *job)
{
	return job->columns.count || job->sort || job->reverse || job->by;
}

static bool picks_rows(const struct cli_summary *job)
{
	return job->filter || job->min_percent || job->limit;
}

void cli_summary_parse(struct cli_summary *job, int argc, char **argv, const struct cli_usage *help,
		       const struct cli_option *options)
{
	char **operands = cli_parse(argc, argv, help, options);

	job->path = operands[0];
	if (!operands[0] || operands[1])
		cli_usage_error("give one capture");
	if (!job->view.show && (shapes_table(job) || job->filter))
		job->view.show = cli_show_table;
	if (shapes_table(job) && job->view.show != cli_show_table)
		cli_usage_error("--columns, --sort, --reverse and --by are for the table");
	cli_summary_min_percent(job, 0);
}

void cli_summary_open(struct cli_summary *job, const struct profile *profile)
{
	const struct cli_list *requests = &job->formulas.requests;

	cli_check(summary_open(&job->summary, profile));
	cli_check(summary_choose_threads(&job->summary, job->threads.items, job->threads.count));
	if (job->cpus && summary_choose_cpus(&job->summary, job->cpus))
		cli_usage_error("--cpu: %s", xpmu_error());
	if (!profile->nr_counters && !requests->count)
		return;
	cli_formulas_open(&job->formulas, &(struct xpmu_context_options){},
			  requests->count ? 0 : METRICS_NO_CONFIG);
	cli_formulas_restore(&job->formulas, job->path, profile->run.metrics);
	cli_formulas_check(summary_bind_metrics(&job->summary, job->formulas.library,
						requests->items, requests->count));
}

void cli_summary_show(struct cli_summary *job)
{
	job->view.show(job, job->view.argument);
	fflush(stdout);
	for (size_t i = 0; !job->has_heading && i < job->summary.nr_notices; i++)
		warnx("%s: %s", job->path, job->summary.notices[i]);
	summary_close(&job->summary);
	cli_formulas_close(&job->formulas);
	free(job->columns.items);
	free(job->threads.items);
}

FILE *cli_summary_output(const struct cli_summary *job, const char *path)
{
	if (job->format != CLI_TEXT || picks_rows(job) || job->threads.count || job->cpus)
		cli_usage_error(
			"a page or trace has all of the capture, and takes no filter or format");
	return cli_open_output(path, NULL);
}

struct cli_table *cli_summary_start_table(const struct cli_summary *job,
					  const struct cli_column *columns)
{
	struct cli_column *shown = NULL, *column;
	struct cli_table *table;
	size_t count = 0;

	do {
		column = cli_need(xpmu_append(shown, count));
		*column = *columns++;
		if (job->format != CLI_TEXT || !column->name)
			continue;
		if (!strcmp(column->name, "inclusive_percent"))
			column->name = "incl%";
		else if (!strcmp(column->name, "exclusive_percent"))
			column->name = "excl%";
	} while (column->name);
	table = cli_table_new(stdout, job->format, shown);
	free(shown);
	return table;
}

static size_t limit_of(const struct cli_summary *job)
{
	return job->limit ?: job->format == CLI_TEXT ? TEXT_ROWS : INT_MAX;
}

bool cli_summary_admit(const struct cli_summary *job, size_t *count)
{
	return ++*count <= limit_of(job);
}

void cli_summary_end_table(const struct cli_summary *job, struct cli_table *table, size_t count)
{
	cli_table_end(table);
	if (job->format == CLI_TEXT && !count)
		puts("There is nothing to show.");
	else if (job->format == CLI_TEXT && count > limit_of(job))
		printf("... and %zu more, which --limit all shows.\n", count - limit_of(job));
}

void cli_summary_source(struct cli_table *table, const char *file, __u32 line)
{
	char text[NAME_MAX + 16];

	snprintf(text, sizeof(text), "%.*s:%u", NAME_MAX, basename(file), line);
	cli_table_text(table, file[0] ? text : NULL);
	cli_table_text(table, file);
	cli_table_number(table, line ? (double)line : NAN, 0);
}

void cli_summary_time(struct cli_table *table, double time_ns)
{
	char text[SUMMARY_TIME_SIZE];

	cli_table_text(table, isnan(time_ns) ? NULL : summary_time(text, time_ns));
	cli_table_number(table, round(time_ns), 0);
}

void cli_summary_label(struct cli_table *table, enum cli_format format, __u64 number)
{
	char text[24];

	if (format != CLI_TEXT) {
		cli_table_integer(table, number);
		return;
	}
	snprintf(text, sizeof(text), "%llu", number);
	cli_table_text(table, text);
}

static void write_page(struct cli_summary *job, const char *path)
{
	FILE *out = cli_summary_output(job, path);

	cli_check(summary_write_html(&job->summary, job->path, out));
	cli_close_output(out, path);
}

int report_functions(int argc, char **argv)
{
	struct cli_summary job = {};
	const struct cli_option options[] = {
		CLI_VIEW(&job, "html", "OUT", "write one self-contained web page with every view",
			 write_page),
		CLI_VIEW(&job, "histogram", "FUNCTION", "how long its calls took",
			 cli_show_histogram),
		CLI_VIEW(&job, "flame", NULL, "the flame graph, as a tree", cli_show_flame),
		CLI_VIEW(&job, "suggest", NULL, "small, hot functions that are worth excluding",
			 cli_show_suggestions),
		CLI_SUMMARY_OPTIONS(&job),
		{},
	};
	struct profile profile;

	cli_summary_parse(&job, argc, argv, &usage, options);
	if (!job.view.show)
		job.view.show = job.format == CLI_TEXT && !picks_rows(&job) ? cli_show_summary :
									      cli_show_table;
	cli_check(profile_read(job.path, &profile));
	cli_summary_open(&job, &profile);
	cli_summary_show(&job);
	profile_free(&profile);
	return EXIT_SUCCESS;
}
