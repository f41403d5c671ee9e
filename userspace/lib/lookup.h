/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef XPMU_LIB_LOOKUP_H
#define XPMU_LIB_LOOKUP_H

#include <xpmu.h>

/* The longest name or glob. */
#define XPMU_MAX_NAME 255

/*
 * Visits the counters that a name, a glob or a device's name stands for, until @visit gives a
 * negative errno. ENOENT: there is none.
 */
int xpmu_lookup(struct xpmu_context *context, const char *name,
		int (*visit)(void *argument, struct xpmu_counter *counter), void *argument);

/* The number of single-character edits, swaps included, from one to the other in any case. */
unsigned int xpmu_edit_distance(const char *from, const char *to);

#endif
