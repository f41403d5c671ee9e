/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the samples say of a counter between any two times. Errors are as in libxpmu. */
#ifndef XPMU_REPORT_CURVE_H
#define XPMU_REPORT_CURVE_H

#include "userspace/capture/capture.h"

/**
 * struct curve - running totals at the ends of samples or, in a long capture, of runs of them
 * @capture: whose they are.
 * @times_ns: of the points; the first is 0.
 * @nr_points: how many.
 * @cells: point after point.
 */
struct curve {
	const struct capture *capture;
	__u64 *times_ns;
	size_t nr_points;
	struct curve_cell *cells;
};

/* Times as points and the shares of the way on from them. */
struct curve_span {
	size_t first;
	size_t last;
	double first_share;
	double last_share;
	__u64 length_ns;
	bool is_covered;
};

/* Covers the whole capture, whatever its window. Call curve_free() whatever it returns. */
int curve_build(const struct capture *capture, struct curve *curve);
void curve_free(struct curve *curve);

struct curve_span curve_find(const struct curve *curve, __u64 start_ns, __u64 length_ns);

/* Exact, or what is wrong with a sample that overlaps @span; a missing value comes first. */
enum xpmu_status curve_status(const struct curve *curve, const struct curve_span *span,
			      size_t counter);

/* A count's change or a gauge's mean, in its unit, if the status says that there is one. */
double curve_value(const struct curve *curve, const struct curve_span *span, size_t counter);

#endif
