/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells how a CSV file lays its counter values out. Errors are as in libxpmu. */
#ifndef XPMU_METRICS_LAYOUT_H
#define XPMU_METRICS_LAYOUT_H

#include "arena.h"
#include "sheet.h"

enum layout_kind {
	LAYOUT_PAIRS, /* a name and a value in each row */
	LAYOUT_WIDE, /* a column for each counter */
	LAYOUT_PERF, /* perf stat -x */
	LAYOUT_LONG, /* a header, then a row for each counter, as from xpmu */
};

enum column {
	COLUMN_NAME,
	COLUMN_VALUE,
	COLUMN_PERIOD,
	COLUMN_STATUS,
	COLUMN_COUNTED,
	COLUMN_SCOPE,
	COLUMN_RATE,
	COLUMN_SIMULATED,
	COLUMN_ALL_TASKS,
	COLUMN_DEVICE,
	COLUMN_GPU,
	COLUMN_UNIT,
	COLUMN_TYPE,
	COLUMN_KIND,
	COLUMN_SPAN,
	NR_COLUMNS,
};

/**
 * struct layout
 * @kind: which it is.
 * @header: a copy of the row that names the columns; its line is 0 if there is none.
 * @columns: the index of each in that row, or -1. Perf's layout has only %COLUMN_VALUE.
 * @seconds: the unit of %COLUMN_PERIOD, or 0 if that is no known time.
 * @nr_sniffed: rows that it took to tell.
 * @arena: holds @header.
 */
struct layout {
	enum layout_kind kind;
	struct sheet_row header;
	long columns[NR_COLUMNS];
	double seconds;
	size_t nr_sniffed;
	struct arena arena;
};

/* Zero @layout first, and free its arena whatever this returns. */
int layout_find(struct layout *layout, const struct sheet *sheet);

/* Perf writes [time,] [CPU,] value, unit, event, [cgroup,] [spread,] time counted, percent, ... */
bool layout_has_event_after(const struct sheet_row *row, long value);

/* The index of such a value, or -1. */
long layout_find_perf_value(const struct sheet_row *row);

#endif
