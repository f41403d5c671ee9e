/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the commands that show metrics share. */
#ifndef XPMU_CLI_FORMULAS_H
#define XPMU_CLI_FORMULAS_H

#include "options.h"
#include "table.h"
#include "userspace/capture/capture.h"
#include "userspace/metrics/metrics.h"

/* @library is NULL until it is opened. */
struct cli_formulas {
	struct cli_list requests;
	struct cli_list files;
	struct metrics_library *library;
};

/* clang-format off */
#define CLI_METRIC_FILE_OPTION(formulas) \
	{ "metric-file", 0, "FILE", "add the metrics of a YAML file or folder; repeatable", \
	  cli_append, &(formulas)->files }

#define CLI_METRIC_OPTIONS(formulas) \
	{ "metrics", 'M', "LIST", "metrics, globs, groups and NAME=FORMULA; repeatable", \
	  cli_append, &(formulas)->requests }, \
	CLI_METRIC_FILE_OPTION(formulas)
/* clang-format on */

/* Opens the library, with the files of --metric-file in it. @flags are METRICS_* bits. */
void cli_formulas_open(struct cli_formulas *formulas, const struct xpmu_context_options *catalog,
		       unsigned int flags);

/* Adds what a capture has stored, which only the files of --metric-file then outrank. */
void cli_formulas_restore(struct cli_formulas *formulas, const char *path, const char *text);
void cli_formulas_close(struct cli_formulas *formulas);

/* Ends the program if a call with requests failed, as a usage error if those were at fault. */
void cli_formulas_check(int result);

/*
 * As cli_select(), with the counters that -M needs. Those take the place of the default ones.
 * @formulas is open if it has requests.
 */
struct xpmu_selection *cli_select_with_metrics(struct xpmu_context *context,
					       const struct cli_list *events,
					       const struct cli_formulas *formulas,
					       enum xpmu_mode mode);

/* Gives a capture the names and the definitions of its metrics. */
void cli_keep_metrics(const struct metrics_set *set, struct capture_run *run);

/* As many decimals as read well, for cli_table_number(). */
int cli_metric_decimals(const struct metrics_metric *metric, double value);

/* A cell with a result's value, which text has as "n/a" if it is missing. */
void cli_table_metric(struct cli_table *table, enum cli_format format,
		      const struct metrics_metric *metric, double value);

/* A row for each result of the last evaluation. In text, the advice follows. */
void cli_print_metrics(FILE *out, enum cli_format format, struct metrics_set *set,
		       const struct xpmu_value *results);

/* A paragraph for each finding of the last evaluation, the warnings first. */
void cli_print_advice(FILE *out, struct metrics_set *set);

#endif
