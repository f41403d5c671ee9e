/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Values and untrusted names, as a terminal can show them. */
#ifndef XPMU_TOP_TEXT_H
#define XPMU_TOP_TEXT_H

#include <stddef.h>
#include <wchar.h>

/* Takes a character off @text, or '?' for one that is invalid or could steer the terminal. */
wchar_t top_take_char(const char **text);

/* The same for all of @text, in place. */
void top_make_printable(char *text);

struct top_quantity {
	char number[32];
	char unit[48];
};

/* Scales @value by a prefix that suits @unit. NaN gives "n/a" and no unit. */
struct top_quantity top_quantity_of(double value, const char *unit);

#endif
