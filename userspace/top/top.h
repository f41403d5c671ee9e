/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures of `xpmu top`. Errors are as in libxpmu. */
#ifndef XPMU_TOP_H
#define XPMU_TOP_H

#include "processes.h"
#include "userspace/stat/live.h"
#include "userspace/stat/stat.h"

/**
 * struct top_row - a counter or a metric, over the last interval
 * @name: with its device in front.
 * @device: as it was at the start; the name is empty if there is none.
 * @is_metric: @source is an index of the metrics, not of the counters.
 * @is_verdict: its value is yes or no.
 * @source: that index.
 * @simulated: its values are made up.
 * @user_only: as xpmu_session_is_user_only() says.
 * @factor: turns a count's rate into @unit; 0 for a level or a metric.
 * @unit: of @value.
 * @value: a count's rate, a gauge's mean or a metric's result; or NaN.
 * @status: as a word.
 * @reason: why it is missing or partial; may be empty.
 * @finding: of a metric.
 * @history: of @value.
 */
struct top_row {
	const char *name;
	struct xpmu_device_info device;
	bool is_metric;
	bool is_verdict;
	size_t source;
	bool simulated;
	bool user_only;
	double factor;
	char unit[2 * XPMU_UNIT_SIZE];
	double value;
	const char *status;
	char reason[XPMU_TEXT_SIZE];
	struct metrics_finding finding;
	struct top_history history;
};

/**
 * struct top
 * @context: the caller's.
 * @choice: what is counted.
 * @tally: counts it.
 * @pid: the target, or 0.
 * @rows: by physical GPU, then the CPU; each one's counters before its metrics.
 * @nr_rows: how many.
 * @processes: that use a GPU.
 * @time_s: the end of the last interval, from the start; 0 before the first.
 */
struct top {
	struct xpmu_context *context;
	struct live_choice choice;
	struct stat_tally tally;
	pid_t pid;
	struct top_row *rows;
	size_t nr_rows;
	struct top_processes processes;
	double time_s;
};

/* Zero @top, and set @context and @choice, which it then owns. */
int top_start(struct top *top, const struct xpmu_session_options *session);
void top_free(struct top *top);

/* Ends an interval. */
int top_update(struct top *top);

/* "yes" or "no"; NULL if the row is no verdict, or has no value. */
const char *top_verdict(const struct top_row *row);

/* Whether two rows are of the same physical GPU, or both of the CPU. */
bool top_same_section(const struct top_row *left, const struct top_row *right);

#endif
