// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "emit.h"

void report_json_string(FILE *out, const char *text)
{
	fputc('"', out);
	for (; *text; text++) {
		if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\' || *text == '<')
			fprintf(out, "\\u%04x", *text);
		else
			fputc(*text, out);
	}
	fputc('"', out);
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
