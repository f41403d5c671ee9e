/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures of `xpmu stat`. Errors are as in libxpmu. */
#ifndef XPMU_STAT_H
#define XPMU_STAT_H

#include <stdbool.h>
#include <xpmu.h>

#include "userspace/metrics/metrics.h"

/* The main counters of each GPU device. */
int stat_select_gpus(struct xpmu_context *context, struct xpmu_selection *selection,
		     enum xpmu_mode mode);

/* Those, and then the CPU's. */
int stat_select_defaults(struct xpmu_context *context, struct xpmu_selection *selection,
			 enum xpmu_mode mode);

/* A running mean and variance. Zero it first. */
struct stat_moments {
	unsigned int count;
	double mean;
	double squares;
};

/* A NaN is left out. Too few values give a NaN. */
void stat_moments_add(struct stat_moments *moments, double value);
double stat_moments_mean(const struct stat_moments *moments);
double stat_moments_stddev(const struct stat_moments *moments);

/**
 * struct stat_row - one counter over the spans so far
 * @last: the last span's.
 * @value: of the spans that have one.
 * @per_second: the same over each span's length. A gauge has none.
 * @counted: the share of time measured.
 * @status: the worst of any span.
 * @user_only: as xpmu_session_is_user_only() says.
 * @simulated: its values are made up.
 */
struct stat_row {
	struct xpmu_value last;
	struct stat_moments value;
	struct stat_moments per_second;
	struct stat_moments counted;
	enum xpmu_status status;
	bool user_only;
	bool simulated;
};

/**
 * struct stat_tally - sums up spans of time, which are runs or the intervals of one
 * @count: of counters.
 * @rows: one for each.
 * @reasons: the same: the last that xpmu_session_reason() gave, or empty.
 * @elapsed_s: from the start of a run to the end of each span.
 * @has_measured: some counter has had a value, also before a reset.
 * @session: of the current run.
 * @start_ns: when that began.
 * @from: the sample at which the next span begins, unless @at_start.
 * @to: room for the one at which it ends.
 * @at_start: it begins with the run.
 * @values: room for a span's.
 * @metrics: NULL, or those over the counters.
 * @metric_rows: one for each: its values in the spans.
 * @span_s: the lengths of the spans.
 */
struct stat_tally {
	size_t count;
	struct stat_row *rows;
	char (*reasons)[XPMU_TEXT_SIZE];
	struct stat_moments elapsed_s;
	bool has_measured;
	struct xpmu_session *session;
	__u64 start_ns;
	struct xpmu_sample *from;
	struct xpmu_sample *to;
	bool at_start;
	struct xpmu_value *values;
	struct metrics_set *metrics;
	struct stat_moments *metric_rows;
	struct stat_moments span_s;
};

int stat_tally_init(struct stat_tally *tally, const struct xpmu_selection *selection);
void stat_tally_free(struct stat_tally *tally);

int stat_begin_run(struct stat_tally *tally, const struct xpmu_selection *selection,
		   const struct xpmu_session_options *options);
void stat_end_run(struct stat_tally *tally);

/* Ends a span now, and adds it to the rows. */
int stat_take_span(struct stat_tally *tally);

/* The same once the work has ended, when waiting for a late source must not lengthen the span. */
int stat_take_last_span(struct stat_tally *tally);

/* Takes over a set that is bound to the tally's selection. */
int stat_tally_add_metrics(struct stat_tally *tally, struct metrics_set *metrics);

/* For stat_take_span(). */
void stat_take_metrics(struct stat_tally *tally, double span_s);

/* The metrics of the counters' means, so that they agree with the rows above them. */
const struct xpmu_value *stat_evaluate(struct stat_tally *tally);

/* Forgets the spans so far. */
void stat_reset(struct stat_tally *tally);

#endif
