/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a capture of counters says, in the form that every output uses. Errors are as in libxpmu. */
#ifndef XPMU_REPORT_H
#define XPMU_REPORT_H

#include <stdio.h>

#include "userspace/capture/capture.h"
#include "userspace/metrics/metrics.h"

#define REPORT_MAX_NOTICES 6

/**
 * struct report_row - a counter or a metric
 * @name: with its device's in front.
 * @unit: of @total; may be empty.
 * @description: one line.
 * @formula: a metric's; else empty.
 * @counter: NULL for a metric.
 * @direction: which way is good.
 * @simulated: its values are made up.
 * @user_only: it, or an input of it, leaves out the kernel.
 * @total: over the whole capture.
 * @status: that of @total, in a word.
 * @reason: why that is not exact, or empty.
 * @finding: what it means.
 * @is_rate: it grows with time, so its level is its value per second. Otherwise that is its value.
 * @level: over the whole capture, or NaN.
 * @shown_factor: people see a level times this.
 * @shown_unit: in this unit.
 */
struct report_row {
	const char *name;
	const char *unit;
	const char *description;
	const char *formula;
	const struct capture_counter *counter;
	enum metrics_direction direction;
	bool simulated;
	bool user_only;
	struct xpmu_value total;
	const char *status;
	char reason[XPMU_TEXT_SIZE];
	struct metrics_finding finding;
	bool is_rate;
	double level;
	double shown_factor;
	char shown_unit[XPMU_NAME_SIZE];
};

/**
 * struct report
 * @capture: its source.
 * @library: the definitions of the metrics.
 * @metrics: those bound to the counters, or NULL.
 * @has_recorded_metrics: they are those of the capture, in its order, so its blocks have their ranges.
 * @rows: the counters, then the metrics.
 * @nr_counters: how many of the first.
 * @nr_rows: how many in all.
 * @elapsed: the run's length, as one more metric.
 * @inputs: room for each counter's value.
 * @started: when the recording did, in UTC.
 * @notices: sentences that whoever reads the figures must see.
 * @nr_notices: how many.
 * @brackets: NULL until report_brackets_open().
 */
struct report {
	struct capture *capture;
	struct metrics_library *library;
	struct metrics_set *metrics;
	bool has_recorded_metrics;
	struct report_row *rows;
	size_t nr_counters;
	size_t nr_rows;
	struct report_row elapsed;
	struct xpmu_value *inputs;
	char started[XPMU_NAME_SIZE];
	char notices[REPORT_MAX_NOTICES][2 * XPMU_TEXT_SIZE];
	size_t nr_notices;
	struct report_brackets *brackets;
};

#define report_add_notice(report, ...) \
	snprintf((report)->notices[(report)->nr_notices++], sizeof(*(report)->notices), __VA_ARGS__)

/**
 * struct report_options - which metrics a report has
 * @requests: as in metrics_bind(). With none, it has the recorded ones.
 * @nr_requests: how many.
 * @files: of YAML, whose definitions replace the recorded ones.
 * @nr_files: how many.
 * @catalog: as in &struct metrics_options.
 * @gpu: the same.
 */
struct report_options {
	const char *const *requests;
	size_t nr_requests;
	const char *const *files;
	size_t nr_files;
	const char *catalog;
	const char *gpu;
};

/* EDOM: the requests, the catalog or the GPU cannot be had, or a metric file has a mistake. */
int report_open(const char *path, const struct report_options *options, struct report **opened);
void report_close(struct report *report);

/* Describes one of its counters. The strings last as long as the capture. */
struct metrics_input report_input_of(const struct capture *capture, size_t index);

/* Gives each metric over @length_ns, in which the counters had @values. NULL if there is none. */
const struct xpmu_value *report_metric_values(struct report *report,
					      const struct xpmu_value *values, __u64 length_ns);

/* Takes each counter's level from @report->inputs, and gives each metric's. */
const struct xpmu_value *report_metric_levels(struct report *report);

/* One self-contained page, of at most about 5 MB, and 3 MB more with brackets. */
int report_write_html(struct report *report, FILE *out);

/* In the Trace Event Format. */
int report_write_perfetto(struct report *report, FILE *out);

#endif
