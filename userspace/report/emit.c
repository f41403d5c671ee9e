// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "emit.h"

void report_json_string(FILE *out, const char *text)
{
	putc_unlocked('"', out);
	for (; *text; text++) {
		if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\' || *text == '<')
			fprintf(out, "\\u%04x", *text);
		else
			putc_unlocked(*text, out);
	}
	putc_unlocked('"', out);
}

void report_json_member(FILE *out, const char *key, const char *text)
{
	fprintf(out, "\"%s\":", key);
	report_json_string(out, text);
	fputc(',', out);
}

void report_json_number(FILE *out, double number, int digits)
{
	if (isfinite(number))
		fprintf(out, "%.*g", digits, number);
	else
		fputs("null", out);
}

/* Several times as fast as fprintf(). */
void report_json_integer(FILE *out, long long number)
{
	unsigned long long left = number < 0 ? -(unsigned long long)number :
					       (unsigned long long)number;
	char digits[20];
	size_t count = 0;

	if (number < 0)
		putc_unlocked('-', out);
	do {
		digits[count++] = (char)('0' + left % 10);
	} while (left /= 10);
	while (count)
		putc_unlocked(digits[--count], out);
}
