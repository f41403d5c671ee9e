/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The columns of the function table. Errors are as in libxpmu. */
#ifndef XPMU_SUMMARY_COLUMNS_H
#define XPMU_SUMMARY_COLUMNS_H

#include "summary.h"

enum summary_field {
	SUMMARY_FUNCTION,
	SUMMARY_THREAD,
	SUMMARY_CPU,
	SUMMARY_CALLS,
	SUMMARY_INCLUSIVE,
	SUMMARY_EXCLUSIVE,
	SUMMARY_INCLUSIVE_PERCENT,
	SUMMARY_EXCLUSIVE_PERCENT,
	SUMMARY_EXITS,
	SUMMARY_ABNORMAL_EXITS,
	SUMMARY_MEAN,
	SUMMARY_MIN,
	SUMMARY_MAX,
	SUMMARY_THREAD_NAME,
	SUMMARY_PID,
	SUMMARY_PROCESS,
	SUMMARY_MODULE,
	SUMMARY_FILE,
	SUMMARY_LINE,
	SUMMARY_SYMBOL,
	SUMMARY_NR_PLAIN_FIELDS,
	SUMMARY_INCLUSIVE_METRIC = SUMMARY_NR_PLAIN_FIELDS,
	SUMMARY_EXCLUSIVE_METRIC,
};

enum summary_type {
	SUMMARY_TEXT,
	/* A whole number that names something. */
	SUMMARY_LABEL,
	SUMMARY_COUNT,
	SUMMARY_REAL,
};

/**
 * struct summary_column
 * @name: as in CSV.
 * @field: what it holds.
 * @type: of its cells.
 * @index: which metric; or which value of an edge, where 0 is the time.
 */
struct summary_column {
	char name[2 * XPMU_NAME_SIZE];
	enum summary_field field;
	enum summary_type type;
	size_t index;
};

/* A plain field's column has that index. The caller frees @items. */
struct summary_columns {
	struct summary_column *items;
	size_t count;
};

/* @number is NaN if a number is missing, and otherwise also holds @count. */
struct summary_cell {
	const char *text;
	__u64 count;
	double number;
};

/* Binds the metrics of @requests; or, with none, those of the CPU that the counters allow. */
int summary_bind_metrics(struct summary *summary, struct metrics_library *library,
			 const char *const *requests, size_t nr_requests);

/* All that there are. */
int summary_columns(const struct summary *summary, struct summary_columns *columns);

/* In any letter case. NULL, with an error that lists them, if there is none. */
const struct summary_column *summary_column_named(const struct summary_columns *columns,
						  const char *name);

struct summary_cell summary_cell(const struct summary *summary, const struct summary_column *column,
				 const struct profile_edge *row);

/* Figures go from the greatest, and names from the least. A missing value is always last. */
int summary_sort_rows(const struct summary *summary, const struct summary_column *column,
		      bool reverse, struct summary_rows *rows);

#endif
