/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums up the readings of a CSV file, whichever way it lays them out. */
#ifndef XPMU_METRICS_TOTALS_H
#define XPMU_METRICS_TOTALS_H

#include "sheet.h"
#include "values.h"

#define TOTALS_OTHER_DEVICE \
	"is of a second device; keep one's rows, or name the counters as in drm_1.jobs"

/**
 * struct reading - one cell of one counter; no string is NULL
 * @name: the counter's.
 * @text: the cell.
 * @fault: NULL, or what is wrong with its row.
 * @period: tells the file's intervals apart; empty if it has one.
 * @part: the CPU or socket, where an interval has a reading for each.
 * @gpu: the physical one, if the file says.
 * @times: what turns the number into the counter's unit.
 * @counted: the share of the time.
 * @span_s: how long a gauge had the value, where the file says; otherwise the same for all.
 * @status: an &enum xpmu_status.
 * @is_gauge: the file says that it is a level.
 * @is_count: the file says that it is not, whatever its name suggests.
 * @is_idle: no value means that there was nothing to count.
 * @may_repeat: a second reading of one period is another copy of the counter, and no mistake.
 * @simulated: the file says so.
 */
struct reading {
	const char *name;
	const char *text;
	const char *fault;
	const char *period;
	const char *part;
	const char *gpu;
	double times;
	double counted;
	double span_s;
	__u32 status;
	bool is_gauge;
	bool is_count;
	bool is_idle;
	bool may_repeat;
	bool simulated;
};

/**
 * struct totals - set the first three, and zero the rest
 * @sheet: the file.
 * @values: where the totals go.
 * @library: tells gauges.
 * @arena: holds the items of the indices.
 * @counters: by name.
 * @last: the last that was added.
 * @recent: the last that had a reading.
 * @periods: by name.
 * @period: the last that had a reading.
 * @nr_periods: how many.
 * @nr_numbers: in all readings.
 * @starts_at_first_row: after totals_store(): the first row is a starting point, and no interval.
 */
struct totals {
	const struct sheet *sheet;
	struct metrics_values *values;
	struct metrics_library *library;
	struct arena arena;
	struct index counters;
	struct total *last;
	struct total *recent;
	struct index periods;
	struct period *period;
	size_t nr_periods;
	size_t nr_numbers;
	bool starts_at_first_row;
};

/* An exact reading of the only period. */
struct reading totals_reading(const char *name, const char *text);

int totals_add(struct totals *totals, const struct reading *reading, size_t line);

/* Puts the totals into @totals->values. @starts_at_zero: the file's earliest time is 0. */
int totals_store(struct totals *totals, enum metrics_rows rows, bool starts_at_zero);
void totals_free(struct totals *totals);

#endif
