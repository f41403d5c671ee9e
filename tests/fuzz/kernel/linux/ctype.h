/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XPMU_FUZZ_LINUX_CTYPE_H
#define XPMU_FUZZ_LINUX_CTYPE_H

#include <stdbool.h>

/* The kernel's table is of Latin-1. */
static inline bool is_latin1_lower(unsigned char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 0xdf && c != 0xf7);
}

#define islower is_latin1_lower

#endif
