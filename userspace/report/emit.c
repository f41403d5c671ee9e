// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <json.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "emit.h"

void report_json_string(FILE *out, const char *text)
{
	struct json_object *string = json_object_new_string(text);
	const char *json = NULL, *bracket;

	if (string)
		json = json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE);
	if (!json)
		err(EXIT_FAILURE, "writing JSON");
	/* In a page, it could end the script. */
	for (; (bracket = strchr(json, '<')); json = bracket + 1)
		fprintf(out, "%.*s\\u003c", (int)(bracket - json), json);
	fputs_unlocked(json, out);
	json_object_put(string);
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

void report_json_integer(FILE *out, long long number)
{
	fprintf(out, "%lld", number);
}
