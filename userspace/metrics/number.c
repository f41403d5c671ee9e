// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "driver/model/env.h"
#include "number.h"

#define MAX_LENGTH 64
#define DIGITS "0123456789"

static size_t separator_length(const char *text, char decimal_mark)
{
	/* A no-break space, a narrow one, and the Swiss apostrophe. */
	static const char *const separators[] = { " ", "'", "\u00a0", "\u202f", "\u2019" };

	if (*text == (decimal_mark == '.' ? ',' : '.'))
		return 1;
	for (size_t i = 0; *text && *text != decimal_mark && i < XPMU_COUNT(separators); i++) {
		if (!strncmp(text, separators[i], strlen(separators[i])))
			return strlen(separators[i]);
	}
	return 0;
}

/* Copies the digits before the mark, and returns what follows; NULL if they are badly grouped. */
static const char *copy_whole_part(const char *text, char decimal_mark, char **to)
{
	size_t digits = strspn(text, DIGITS), gap;
	bool may_group = digits >= 1 && digits <= 3 && text[0] != '0', is_grouped = false;

	for (;;) {
		*to = mempcpy(*to, text, digits);
		text += digits;
		gap = separator_length(text, decimal_mark);
		if (!gap || !isdigit((unsigned char)text[gap]))
			return !is_grouped || digits == 3 ? text : NULL;
		text += gap;
		digits = strspn(text, DIGITS);
		is_grouped = true;
		/* India groups in twos before the last three. */
		if (!may_group || digits < 2 || digits > 3)
			return NULL;
	}
}

bool number_parse(const char *text, char decimal_mark, double *number)
{
	char plain[MAX_LENGTH + 1], *to = plain, *end;
	size_t digits = strspn(text, DIGITS);

	/* Most cells are plain counts, and strtod() takes several times as long. */
	if (digits && digits <= DBL_DIG && !text[digits]) {
		*number = (double)strtoull(text, NULL, 10);
		return true;
	}
	if (strlen(text) > MAX_LENGTH)
		return false;
	if (*text == '-' || *text == '+')
		*to++ = *text++;
	text = copy_whole_part(text, decimal_mark, &to);
	if (!text || (*text && *text != decimal_mark && !strchr("eE% ", *text)))
		return false;
	memcpy(to, text, strlen(text) + 1);
	if (*to == decimal_mark)
		*to = '.';
	*number = strtod(plain, &end);
	return end > plain && isfinite(*number) && (!*end || !strcmp(end + strspn(end, " "), "%"));
}

bool number_is_absent(const char *text, __u32 *status)
{
	static const char *const words[] = { "",    "-",    "n/a",  "#n/a",	    "na",
					     "nan", "null", "none", "<not counted>" };

	if (isdigit((unsigned char)*text))
		return false;
	if (!strcasecmp(text, "<not supported>")) {
		*status = XPMU_STATUS_UNSUPPORTED;
		return true;
	}
	for (size_t i = 0; i < XPMU_COUNT(words); i++) {
		if (!strcasecmp(text, words[i])) {
			*status = XPMU_STATUS_NOT_COUNTED;
			return true;
		}
	}
	return false;
}

bool number_is_valid(const char *text)
{
	double number;

	return number_parse(text, '.', &number) || number_parse(text, ',', &number);
}
