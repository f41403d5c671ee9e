/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the commands that read captures share. */
#ifndef XPMU_CLI_REPORTS_H
#define XPMU_CLI_REPORTS_H

#include "formulas.h"
#include "userspace/report/report.h"

/* How `xpmu diff` fails, since 1 means that the captures differ. */
#define EXIT_TROUBLE 2

const char *cli_set_percent(void *target, const char *text); /* double */

#define KIND(name) int report_##name(int argc, char **argv);
#define COMPARED_KIND(name) KIND(name) int diff_##name(int argc, char **argv);
#include "kinds.h"
#undef KIND
#undef COMPARED_KIND

struct report *cli_open_report(const char *path, const struct cli_formulas *formulas,
			       const struct xpmu_context_options *catalog);

/* Prints the report's notices on standard error. */
void cli_warn_of(const struct report *report, const char *path);

/* In text, a missing value is "n/a", and a present one has as many decimals as read well. */
void cli_report_number(struct cli_table *table, enum cli_format format, double number);

#endif
