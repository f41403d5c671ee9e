/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counter values that a user brings: typed, or in a CSV file. Errors are as in libxpmu. */
#ifndef XPMU_METRICS_VALUES_H
#define XPMU_METRICS_VALUES_H

#include "arena.h"
#include "metrics.h"

/**
 * struct metrics_values - inputs for metrics_bind() and metrics_evaluate(); zero it first
 * @inputs: of two with one name, the first counts.
 * @values: one for each.
 * @faults: the same: what is wrong with the value, or NULL. That matters only if it is used.
 * @may_be_running: the same: it is a sum of rows that never fall, which is wrong if they are totals.
 * @count: how many.
 * @arena: holds their texts.
 */
struct metrics_values {
	struct metrics_input *inputs;
	struct xpmu_value *values;
	const char **faults;
	bool *may_be_running;
	size_t count;
	struct arena arena;
};

void metrics_values_free(struct metrics_values *values);

/* These three return the index. The first does not copy the strings of @input. */
int metrics_values_put(struct metrics_values *values, struct metrics_input input,
		       struct xpmu_value value);
int metrics_values_add_elapsed(struct metrics_values *values, double elapsed_s);

/* Takes a counter under any of its names. Its value is missing. */
int metrics_values_add(struct metrics_values *values, const char *name);

/* Takes NAME=NUMBER as a counter, and any other NAME=FORMULA as a metric of @library. */
int metrics_values_assign(struct metrics_values *values, struct metrics_library *library,
			  const char *assignment);

/* What a count in a row of a file is. */
enum metrics_rows {
	/* Of its interval; but a count that looks like a running total gets a fault. */
	METRICS_ROWS_UNKNOWN,
	METRICS_ROWS_INTERVALS,
	METRICS_ROWS_TOTALS,
};

/*
 * Adds each counter's total over a file, or a gauge's mean, and "elapsed" if the file tells it.
 * "-" is standard input. @decimal_mark is '.', ',', or 0 to go by the file.
 */
int metrics_values_read_csv(struct metrics_values *values, struct metrics_library *library,
			    const char *path, char decimal_mark, enum metrics_rows rows);

/* Binds, and fails with the fault of any value that the metrics read. */
int metrics_values_bind(const struct metrics_values *values, struct metrics_library *library,
			const char *const *requests, size_t nr_requests, struct metrics_set **set);

#endif
