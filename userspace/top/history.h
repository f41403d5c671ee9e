/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recent values that a sparkline shows. */
#ifndef XPMU_TOP_HISTORY_H
#define XPMU_TOP_HISTORY_H

#include <math.h>
#include <stddef.h>

#define TOP_HISTORY 256

/* Zero it first. */
struct top_history {
	float values[TOP_HISTORY];
	size_t count;
};

static inline void top_history_add(struct top_history *history, double value)
{
	history->values[history->count++ % TOP_HISTORY] = value;
}

/* Age 0 is the latest. NaN if there is none. */
static inline double top_history_get(const struct top_history *history, size_t age)
{
	if (age >= history->count || age >= TOP_HISTORY)
		return NAN;
	return history->values[(history->count - 1 - age) % TOP_HISTORY];
}

#endif
