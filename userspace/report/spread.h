/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Percentiles of any number of values, in a few kilobytes. Errors are as in libxpmu. */
#ifndef XPMU_REPORT_SPREAD_H
#define XPMU_REPORT_SPREAD_H

#include <linux/types.h>
#include <stddef.h>

/* Values that agree in their first eight bits. @key rises with them. */
struct spread_bucket {
	__s64 key;
	__u64 count;
	double high;
};

/* Zero it. @buckets are in order. @overlap is the part of @total that lies within other values. */
struct spread {
	struct spread_bucket *buckets;
	size_t nr_buckets;
	__u64 count;
	double total;
	double overlap;
	double low;
};

/* With what overlaps counted once; NaN if there are no values. */
double spread_net_total(const struct spread *spread);

__s64 spread_key(double value);
int spread_add(struct spread *spread, double value);
void spread_free(struct spread *spread);

/*
 * One of the values, by the nearest rank, or NaN if there is none. It can be up to 0.8% too high,
 * except for 0, 100 and whole numbers up to 256.
 */
double spread_percentile(const struct spread *spread, unsigned int percent);

#endif
