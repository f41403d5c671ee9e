// SPDX-License-Identifier: GPL-2.0-or-later
#define MATHLIB_STANDALONE
#include <Rmath.h>
#include <math.h>
#include <stdlib.h>

#include "significance.h"
#include "userspace/lib/error.h"
#include "userspace/stat/stat.h"

#define MIN_BATCHES 5
#define MIN_INDEPENDENT 3.0

/*
 * Batches are far less alike than neighbouring samples. What likeness is left, as in a run with
 * long phases, is taken as AR(1), and makes them count as fewer.
 */
struct report_estimate report_estimate_batches(const double *batches, size_t count)
{
	struct stat_moments moments = {};
	double products = 0, likeness = 0, independent, size = (double)count;

	for (size_t i = 0; i < count; i++)
		stat_moments_add(&moments, batches[i]);
	if (count < MIN_BATCHES || moments.count < count)
		return (struct report_estimate){ stat_moments_mean(&moments), NAN, 0 };
	for (size_t i = 1; i < count; i++)
		products += (batches[i] - moments.mean) * (batches[i - 1] - moments.mean);
	if (moments.squares > 0)
		likeness = products / moments.squares;
	/* The plain estimate is low by about this much. */
	likeness = fmax(likeness + (1 + 4 * likeness) / size, 0);
	independent = fmax(size * (1 - likeness) / (1 + likeness), MIN_INDEPENDENT);
	return (struct report_estimate){ moments.mean, moments.squares / (size - 1) / independent,
					 independent - 1 };
}

double report_welch(struct report_estimate a, struct report_estimate b)
{
	double variance = a.variance + b.variance, difference = fabs(a.value - b.value), share;

	if (!isfinite(variance) || !isfinite(difference))
		return NAN;
	/* Steady values can still differ by rounding. */
	if (difference <= 1e-9 * fabs(a.value))
		return 1;
	if (!variance)
		return 0;
	share = a.variance / variance;
	return 2 * pt(-difference / sqrt(variance),
		      1 / (share * share / a.freedom + (1 - share) * (1 - share) / b.freedom), true,
		      false);
}

static int by_value(const void *left, const void *right)
{
	double a = **(double *const *)left, b = **(double *const *)right;

	return (a > b) - (a < b);
}

/* The values that are tests, ascending; or NULL. */
static double **sort_tests(double *p_values, size_t count, size_t *tests)
{
	double **order = calloc(count + 1, sizeof(*order));

	*tests = 0;
	for (size_t i = 0; order && i < count; i++) {
		if (!isnan(p_values[i]))
			order[(*tests)++] = &p_values[i];
	}
	if (order)
		qsort(order, *tests, sizeof(*order), by_value);
	return order;
}

int report_holm(double *p_values, size_t count)
{
	size_t tests;
	double **order = sort_tests(p_values, count, &tests), least = 0;

	if (!order)
		return xpmu_no_memory();
	for (size_t i = 0; i < tests; i++) {
		least = fmax(least, fmin(*order[i] * (double)(tests - i), 1));
		*order[i] = least;
	}
	free(order);
	return 0;
}

int report_benjamini_hochberg(double *p_values, size_t count)
{
	size_t tests;
	double **order = sort_tests(p_values, count, &tests), most = 1;

	if (!order)
		return xpmu_no_memory();
	for (size_t rank = tests; rank; rank--) {
		most = fmin(most, *order[rank - 1] * (double)tests / (double)rank);
		*order[rank - 1] = most;
	}
	free(order);
	return 0;
}
