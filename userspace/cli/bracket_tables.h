/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables of brackets and frames that `xpmu report` prints. */
#ifndef XPMU_CLI_BRACKET_TABLES_H
#define XPMU_CLI_BRACKET_TABLES_H

#include "table.h"
#include "userspace/report/brackets.h"

/* As text: how long each of the main ones takes. */
void cli_print_bracket_times(const struct report_brackets *brackets);

/* The spread of each one's time and counters. */
void cli_print_brackets(struct report_brackets *brackets, enum cli_format format);

/* A row for each instance, or for each of the worst. */
void cli_print_instances(struct report_brackets *brackets, enum cli_format format, bool only_worst);

/* The same for frames, with the brackets in each. */
void cli_print_frames(struct report_brackets *brackets, enum cli_format format, bool only_worst);

#endif
