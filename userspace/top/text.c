// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>

#include "driver/model/env.h"
#include "text.h"

wchar_t top_take_char(const char **text)
{
	size_t left = strnlen(*text, MB_CUR_MAX), length;
	wchar_t wide = 0;

	length = mbrtowc(&wide, *text, left, &(mbstate_t){});
	*text += length && length <= left ? length : 1;
	/* Those with no width include the marks that reverse the text behind them. */
	return length <= left && wcwidth(wide) > 0 ? wide : L'?';
}

void top_make_printable(char *text)
{
	const char *next = text;

	while (*next) {
		const char *start = next;

		if (top_take_char(&next) == L'?')
			*text++ = '?';
		else
			while (start < next)
				*text++ = *start++;
	}
	*text = '\0';
}

struct top_quantity top_quantity_of(double value, const char *unit)
{
	static const char *const decimal[] = { "", "k", "M", "G", "T", "P", "E" };
	static const char *const binary[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	const char *rest = unit + strcspn(unit, "/");
	struct top_quantity quantity = { "n/a", "" };
	size_t step = 0, length = rest - unit;
	bool is_binary = !strncmp(unit, "bytes", length) && length == strlen("bytes");
	double base;

	if (!isfinite(value))
		return quantity;
	for (size_t i = 0; i < XPMU_COUNT(binary); i++) {
		if (strlen(binary[i]) == length && !strncmp(unit, binary[i], length)) {
			is_binary = true;
			step = i;
		}
	}
	/* "2,400 MHz" reads better than "2.40k MHz". */
	base = is_binary ? 1024 : 1000;
	if (is_binary || fabs(value) >= 1e4) {
		for (; fabs(value) >= base && step + 1 < XPMU_COUNT(decimal); step++)
			value /= base;
	}
	snprintf(quantity.number, sizeof(quantity.number), fabs(value) < 1e4 ? "%.*f%s" : "%.*g%s",
		 fabs(value) >= 100			 ? 0 :
		 fabs(value) >= 10 || !strcmp(unit, "%") ? 1 :
							   2,
		 value, is_binary ? "" : decimal[step]);
	snprintf(quantity.unit, sizeof(quantity.unit), "%s%s", is_binary ? binary[step] : "",
		 is_binary ? rest : unit);
	return quantity;
}
