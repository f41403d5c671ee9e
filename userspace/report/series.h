/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A report's levels over time, at no more points than the caller has room for. */
#ifndef XPMU_REPORT_SERIES_H
#define XPMU_REPORT_SERIES_H

#include "report.h"

/**
 * struct report_cell - one row at one point
 * @level: the mean, or NaN.
 * @measured_ns: the time that a counter's mean is over.
 * @range: of its samples.
 */
struct report_cell {
	double level;
	double measured_ns;
	struct capture_range range;
};

/**
 * struct report_series
 * @nr_points: how many.
 * @edges_ns: point n lasts from edge n to edge n + 1.
 * @nr_rows: as in the report.
 * @cells: point after point.
 * @nr_samples: that all the points stand for.
 */
struct report_series {
	size_t nr_points;
	__u64 *edges_ns;
	size_t nr_rows;
	struct report_cell *cells;
	__u64 nr_samples;
};

/*
 * Covers the capture's window. Without @with_peaks, a metric's range may be only its level, which
 * is quicker. Call report_series_free() whatever it returns.
 */
int report_series_build(struct report *report, size_t max_points, bool with_peaks,
			struct report_series *series);
void report_series_free(struct report_series *series);

static inline struct report_cell *report_series_cell(const struct report_series *series,
						     size_t point, size_t row)
{
	return &series->cells[point * series->nr_rows + row];
}

/* The worst of its samples. */
static inline enum xpmu_status report_cell_status(const struct report_cell *cell)
{
	return 31 - __builtin_clz(cell->range.statuses | 1);
}

#endif
