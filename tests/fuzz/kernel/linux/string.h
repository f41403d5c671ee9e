/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XPMU_FUZZ_LINUX_STRING_H
#define XPMU_FUZZ_LINUX_STRING_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define kbasename basename
#define strscpy(to, from, size) snprintf(to, size, "%s", from)

bool strstarts(const char *text, const char *prefix);
void strreplace(char *text, char old, char new);
int match_string(const char *const *texts, size_t count, const char *text);

#endif
