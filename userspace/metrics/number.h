/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers as people and spreadsheets write them. */
#ifndef XPMU_METRICS_NUMBER_H
#define XPMU_METRICS_NUMBER_H

#include <stdbool.h>
#include <xpmu.h>

/* Takes thousands separators, an exponent and a percent sign. @decimal_mark is '.' or ','. */
bool number_parse(const char *text, char decimal_mark, double *number);

/* Whether @text says that there is no value, as "" and "<not counted>" do; @status is then why. */
bool number_is_absent(const char *text, __u32 *status);

/* Whether it is a number with either mark. */
bool number_is_valid(const char *text);

#endif
