/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `xpmu report` for the kinds of capture that have a profile. */
#ifndef XPMU_CLI_SUMMARY_H
#define XPMU_CLI_SUMMARY_H

#include "reports.h"
#include "userspace/summary/columns.h"
#include "userspace/summary/views.h"

struct cli_summary;

/* What an option shows. @argument is set once the option has been given. */
struct cli_view {
	void (*show)(struct cli_summary *job, const char *argument);
	struct cli_summary *job;
	const char *argument;
};

/**
 * struct cli_summary - zero it; all but the last three are for the options below
 * @view: the one that was asked for, or one without @view.show.
 * @format: of tables.
 * @columns: lists of the table's.
 * @sort: the column to sort it by, or NULL.
 * @reverse: the other way round.
 * @by: what its rows keep apart, or NULL.
 * @filter: for functions' names, or NULL.
 * @threads: ids and globs.
 * @cpus: a list, or NULL.
 * @min_percent: of inclusive time, or NULL.
 * @limit: of rows; 0 for the view's own.
 * @formulas: other metrics than the CPU's.
 * @path: of the capture.
 * @summary: once it is open.
 * @has_heading: that has been printed, with the notices.
 */
struct cli_summary {
	struct cli_view view;
	enum cli_format format;
	struct cli_list columns;
	const char *sort;
	bool reverse;
	const char *by;
	const char *filter;
	struct cli_list threads;
	const char *cpus;
	const char *min_percent;
	int limit;
	struct cli_formulas formulas;

	const char *path;
	struct summary summary;
	bool has_heading;
};

const char *cli_set_view(void *target, const char *text); /* struct cli_view */
const char *cli_set_limit(void *target, const char *text); /* int */

/* clang-format off */
#define CLI_VIEW(job, name, argument, help, show) \
	{ name, 0, argument, help, cli_set_view, &(struct cli_view){ show, job, NULL } }

#define CLI_SUMMARY_OPTIONS(job) \
	CLI_VIEW(job, "summary", NULL, "each thread's top five functions", cli_show_summary), \
	CLI_VIEW(job, "table", NULL, "every function", cli_show_table), \
	CLI_VIEW(job, "butterfly", "FUNCTION", "its callers and callees", cli_show_butterfly), \
	CLI_VIEW(job, "inlined", NULL, "inlined functions, ranked", cli_show_inlined), \
	CLI_VIEW(job, "skipped", NULL, "functions that were not hooked, and why", cli_show_skipped), \
	CLI_VIEW(job, "threads", NULL, "every thread, idle ones too", cli_show_threads), \
	CLI_VIEW(job, "modules", NULL, "the executables and libraries", cli_show_modules), \
	CLI_VIEW(job, "edit", "FUNCTION", "open its source in $VISUAL or $EDITOR", cli_show_source), \
	CLI_FORMAT_OPTIONS(&(job)->format), \
	{ "columns", 0, "LIST", "the table's columns, or all", cli_append, &(job)->columns }, \
	{ "sort", 0, "COLUMN", "sort it by this; exclusive_ns by default", cli_set_text, &(job)->sort }, \
	{ "reverse", 0, NULL, "the other way round", cli_set_flag, &(job)->reverse }, \
	{ "by", 0, "KEYS", "a row for each: function, thread, cpu or thread,cpu", \
	  cli_set_text, &(job)->by }, \
	{ "filter", 0, "GLOB", "only functions whose names contain this", cli_set_text, &(job)->filter }, \
	{ "thread", 0, "TID|GLOB", "only these threads; repeatable", cli_append, &(job)->threads }, \
	{ "cpu", 0, "LIST", "only these CPUs, such as 0-3,6", cli_set_text, &(job)->cpus }, \
	{ "min-inclusive", 0, "PCT", "only rows with at least this share of the time", \
	  cli_set_text, &(job)->min_percent }, \
	{ "limit", 0, "N|all", "at most so many rows; text has 40 by default", \
	  cli_set_limit, &(job)->limit }, \
	CLI_METRIC_OPTIONS(&(job)->formulas)
/* clang-format on */

/* Also sets the path, and chooses the table if no view was asked for and an option is the table's. */
void cli_summary_parse(struct cli_summary *job, int argc, char **argv, const struct cli_usage *help,
		       const struct cli_option *options);

/* Applies the filters. */
void cli_summary_open(struct cli_summary *job, const struct profile *profile);

/* Shows the view, and frees all. */
void cli_summary_show(struct cli_summary *job);

void cli_show_summary(struct cli_summary *job, const char *unused);
void cli_show_table(struct cli_summary *job, const char *unused);
void cli_show_butterfly(struct cli_summary *job, const char *function);
void cli_show_histogram(struct cli_summary *job, const char *function);
void cli_show_flame(struct cli_summary *job, const char *unused);
void cli_show_inlined(struct cli_summary *job, const char *unused);
void cli_show_skipped(struct cli_summary *job, const char *unused);
void cli_show_suggestions(struct cli_summary *job, const char *unused);
void cli_show_threads(struct cli_summary *job, const char *unused);
void cli_show_modules(struct cli_summary *job, const char *unused);
void cli_show_source(struct cli_summary *job, const char *pattern);

/* The run, the coverage, the hooks' cost and the notices. */
void cli_summary_heading(struct cli_summary *job);

/* What a newcomer would misread in the rows of summary_top(). */
void cli_summary_hints(FILE *out, const struct profile *profile, const struct summary_rows *top);

/* Prints the rows that pass the filters, which were merged with the SUMMARY_BY_* bits of @by. */
void cli_summary_table(const struct cli_summary *job, const struct summary_rows *rows,
		       unsigned int by);

/* Opens the file of a view that has everything, and so takes no filter or format. */
FILE *cli_summary_output(const struct cli_summary *job, const char *path);

/* That of --min-inclusive, or else @fallback. */
double cli_summary_min_percent(const struct cli_summary *job, double fallback);

/* As cli_table_new(). Text has shorter headings for the percentages. */
struct cli_table *cli_summary_start_table(const struct cli_summary *job,
					  const struct cli_column *columns);

/* Counts a row in @count, and returns whether it is within the limit. */
bool cli_summary_admit(const struct cli_summary *job, size_t *count);

/* Ends the table, and in text says how many of the @count rows it left out. */
void cli_summary_end_table(const struct cli_summary *job, struct cli_table *table, size_t count);

/* A time in a fitting unit in text, and in nanoseconds in data. */
/* clang-format off */
#define CLI_TIME_COLUMNS(name) \
	{ name, CLI_RIGHT | CLI_TEXT_ONLY, 0 }, { name "_ns", CLI_DATA_ONLY, 0 }
/* clang-format on */
void cli_summary_time(struct cli_table *table, double time_ns);

/* "NAME:LINE" in text, and the path and the line in data. */
/* clang-format off */
#define CLI_SOURCE_COLUMNS \
	{ "source", CLI_TEXT_ONLY | CLI_OPTIONAL, 0 }, { "file", CLI_DATA_ONLY, 0 }, \
	{ "line", CLI_DATA_ONLY, 0 }
/* clang-format on */
void cli_summary_source(struct cli_table *table, const char *file, __u32 line);

/* A number that names something, and so has no commas. */
void cli_summary_label(struct cli_table *table, enum cli_format format, __u64 number);

#endif
