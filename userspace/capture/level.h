/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a chart shows of a counter: a gauge's mean, or a count's rate per second. */
#ifndef XPMU_CAPTURE_LEVEL_H
#define XPMU_CAPTURE_LEVEL_H

#include <math.h>

#include "capture.h"

/* One counter's time and count that have not been part of a level yet. Zero it. */
struct capture_pending {
	__u64 length_ns;
	double count;
};

/*
 * Takes a counter's next span, and returns the length of the time, up to the span's end, that
 * @level holds for. That is 0 if the span has to wait for the next: a stale count comes later in
 * one lump, and a span of under half a period would make a spike of a single event.
 */
static inline __u64 capture_level(struct capture_pending *pending,
				  const struct xpmu_counter_spec *spec,
				  const struct xpmu_value *value, __u64 length_ns, __u64 period_ns,
				  double *level)
{
	*level = value->value;
	if (spec->kind == XPMU_KIND_GAUGE)
		return length_ns;
	pending->length_ns += length_ns;
	pending->count += value->value;
	if (!isnan(value->value) &&
	    (value->status == XPMU_STATUS_STALE || pending->length_ns < period_ns / 2))
		return 0;
	length_ns = pending->length_ns;
	*level = pending->count * 1e9 / (double)(__s64)length_ns;
	*pending = (struct capture_pending){};
	return length_ns;
}

/* A NaN bound gives way to any number. */
static inline void capture_range_widen(struct capture_range *range, double low, double high)
{
	if (low < range->low || isnan(range->low))
		range->low = low;
	if (high > range->high || isnan(range->high))
		range->high = high;
}

/*
 * A counter as a metric's input for one sample, over one second. @length_ns and @level are from
 * capture_level(): a metric has no level while one of its inputs waits.
 */
static inline struct xpmu_value capture_level_input(const struct xpmu_value *value, __u64 length_ns,
						    double level)
{
	return (struct xpmu_value){ .value = length_ns ? level : NAN,
				    .counted = value->counted,
				    .status = value->status };
}

#define CAPTURE_NO_RANGE ((struct capture_range){ NAN, NAN, 0 })

#endif
