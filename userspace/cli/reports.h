/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the commands that read captures share. */
#ifndef XPMU_CLI_REPORTS_H
#define XPMU_CLI_REPORTS_H

#include "formulas.h"
#include "userspace/report/report.h"

/* Of `xpmu diff`. */
#define EXIT_DIFFERENT 1
#define EXIT_TROUBLE 2
#define CLI_THRESHOLD_PERCENT 5

/* clang-format off */
/* For a structure with these three members. */
#define CLI_DIFF_OPTIONS(job) \
	{ "threshold", 0, "PERCENT", "the least change that counts; 5 by default", \
	  cli_set_percent, &(job)->threshold_percent }, \
	{ "fail-on", 0, "WHAT", "change: any, the default; worse: only one for the worse", \
	  cli_set_fail_on, &(job)->only_worse }, \
	{ "rates", 0, NULL, "take counts per second, for commands that do no fixed work", \
	  cli_set_flag, &(job)->by_rates }
/* clang-format on */

const char *cli_set_percent(void *target, const char *text); /* double */
const char *cli_set_fail_on(void *target, const char *text); /* bool: only worse */

/* Warns if two commands had different exit statuses. */
void cli_check_exits(__u32 a, __u32 b);

/* Two cells: one for a column of text only, and one for a column of data only. */
void cli_report_change(struct cli_table *table, double percent);

#define KIND(name) int report_##name(int argc, char **argv);
#define COMPARED_KIND(name) KIND(name) int diff_##name(int argc, char **argv);
#include "kinds.h"
#undef KIND
#undef COMPARED_KIND

/* As cli_open_output(), but never overwrites a capture. */
FILE *cli_open_report_output(const char *path);

/* If that fails, ends the program with @failure_status. */
struct report *cli_open_report(const char *path, const struct cli_formulas *formulas,
			       const struct xpmu_context_options *catalog, int failure_status);

/* Prints the report's notices on standard error. */
void cli_warn_of(const struct report *report, const char *path);

/* In text, a missing value is "n/a", and a present one has as many decimals as read well. */
void cli_report_number(struct cli_table *table, enum cli_format format, double number);

#endif
