/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `xpmu diff` does alike for every kind of capture. */
#ifndef XPMU_CLI_CHANGES_H
#define XPMU_CLI_CHANGES_H

#include "reports.h"
#include "userspace/report/compare.h"

/**
 * struct cli_diff - zero it
 * @threshold_percent: the least change that counts.
 * @only_worse: a change for the better, or in no direction, does not.
 * @by_rates: take counts per second.
 * @format: of the table.
 * @paths: of the two captures.
 * @has_compared: a verdict was known.
 * @has_failed: one was a change that counts.
 */
struct cli_diff {
	double threshold_percent;
	bool only_worse;
	bool by_rates;
	enum cli_format format;
	char **paths;
	bool has_compared;
	bool has_failed;
};

/* clang-format off */
#define CLI_DIFF_OPTIONS(diff) \
	{ "threshold", 0, "PERCENT", "the least change that counts; 5 by default", \
	  cli_set_percent, &(diff)->threshold_percent }, \
	{ "fail-on", 0, "WHAT", "change: any, the default; worse: only one for the worse", \
	  cli_set_fail_on, &(diff)->only_worse }, \
	{ "rates", 0, NULL, "take counts per second, for commands that do no fixed work", \
	  cli_set_flag, &(diff)->by_rates }, \
	CLI_FORMAT_OPTIONS(&(diff)->format)

#define CLI_CHANGE_COLUMNS \
	{ "change", CLI_RIGHT | CLI_TEXT_ONLY, 0 }, \
	{ "change_percent", CLI_DATA_ONLY, 0 }, \
	{ "p", CLI_RIGHT, 0 }, \
	{ "verdict", 0, 0 }
/* clang-format on */

const char *cli_set_fail_on(void *target, const char *text); /* bool: only worse */

void cli_diff_parse(struct cli_diff *diff, int argc, char **argv, const struct cli_usage *usage,
		    const struct cli_option *options);

/* Two commands with different exit statuses did not do the same job: warns, and asks for rates. */
void cli_diff_check_exits(struct cli_diff *diff, __u32 a, __u32 b);

/* The cells of CLI_CHANGE_COLUMNS. */
void cli_table_change(struct cli_table *table, double percent, double p_value,
		      enum report_verdict verdict);

/* Lets a verdict count towards the exit status, which the second then gives. */
void cli_diff_count(struct cli_diff *diff, enum report_verdict verdict);
int cli_diff_status(const struct cli_diff *diff);

#endif
