/* SPDX-License-Identifier: GPL-2.0-or-later */
/* JSON that is streamed, since a page or a trace has millions of numbers. */
#ifndef XPMU_REPORT_EMIT_H
#define XPMU_REPORT_EMIT_H

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

/* Whether it reads the same as an integer as it does with DBL_DIG digits, which are slower to print. */
static inline bool report_is_integer(double number)
{
	return fabs(number) < 1e15 && number == (double)(long long)number;
}

/* Also safe inside an HTML script element. */
void report_json_string(FILE *out, const char *text);

/* Writes "KEY":"TEXT", with the comma. */
void report_json_member(FILE *out, const char *key, const char *text);

/* With so many significant @digits; null unless it is finite. */
void report_json_number(FILE *out, double number, int digits);

void report_json_integer(FILE *out, long long number);

/* Writes "KEY":[...], with the comma. @write is a statement, which writes item @index. */
#define report_json_column(out, key, index, count, write)              \
	do {                                                           \
		report_json_string(out, key);                          \
		fputs(":[", out);                                      \
		for (size_t index = 0; (index) < (count); (index)++) { \
			if (index)                                     \
				putc_unlocked(',', out);               \
			write;                                         \
		}                                                      \
		fputs("],", out);                                      \
	} while (0)

#endif
