/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether two measurements differ by more than their noise. */
#ifndef XPMU_REPORT_SIGNIFICANCE_H
#define XPMU_REPORT_SIGNIFICANCE_H

#include <stddef.h>

/* A value, the variance of that estimate, and its degrees of freedom. */
struct report_estimate {
	double value;
	double variance;
	double freedom;
};

/* Of the mean of successive batches. The variance is NaN if they are too few. */
struct report_estimate report_estimate_batches(const double *batches, size_t count);

/* Welch's two-sided p-value. */
double report_welch(struct report_estimate a, struct report_estimate b);

/* Holm's correction, in place, for having made all these tests. A NaN is no test. */
int report_holm(double *p_values, size_t count);

/* The same after Benjamini and Hochberg, which bounds the share of false marks among all marks. */
int report_benjamini_hochberg(double *p_values, size_t count);

#endif
