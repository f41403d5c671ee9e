// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "series.h"
#include "userspace/capture/level.h"
#include "userspace/capture/writer.h"
#include "userspace/lib/error.h"

/* Samples are decoded only if blocks would give under this share of the points, and up to a limit. */
#define MIN_BLOCK_SHARE 4
#define MAX_DECODED_VALUES 50000000

/**
 * struct builder
 * @report: the source.
 * @capture: its capture.
 * @series: the result. Until the end, a cell's level is its sum over time.
 * @max_points: that there is room for.
 * @width_ns: the spans whose middles are in one step of this length make a point.
 * @step: that of the last point.
 * @pending: for each counter.
 * @with_peaks: the spans give the metrics their ranges.
 * @is_input: for each counter, whether a metric reads it.
 * @point: the one that add_sample_peaks() has reached.
 */
struct builder {
	struct report *report;
	const struct capture *capture;
	struct report_series *series;
	size_t max_points;
	__u64 width_ns;
	__u64 step;
	struct capture_pending *pending;
	bool with_peaks;
	bool *is_input;
	size_t point;
};

static void place(struct builder *builder, const struct capture_span *span)
{
	__u64 middle_ns = MAX((span->start_ns + span->end_ns) / 2, builder->capture->from_ns);
	__u64 step = (middle_ns - builder->capture->from_ns) / builder->width_ns;
	/* The last sample can be too short to have a level. */
	bool is_sliver = span->end_ns - span->start_ns < builder->capture->run.period_ns / 2;
	struct report_series *series = builder->series;

	if (!series->nr_points ||
	    (step > builder->step && !is_sliver && series->nr_points < builder->max_points)) {
		for (size_t i = 0; i < series->nr_rows; i++)
			report_series_cell(series, series->nr_points, i)->range = CAPTURE_NO_RANGE;
		series->edges_ns[series->nr_points++] = span->start_ns;
		builder->step = step;
	}
	series->edges_ns[series->nr_points] = span->end_ns;
	series->nr_samples += span->nr_samples;
}

/* Gives a level to the points of the last @length_ns. */
static void spread(const struct report_series *series, size_t row, double level, __u64 length_ns)
{
	for (size_t point = series->nr_points; length_ns && point--;) {
		struct report_cell *cell = report_series_cell(series, point, row);
		__u64 part_ns =
			MIN(length_ns, series->edges_ns[point + 1] - series->edges_ns[point]);

		cell->level += level * (double)part_ns;
		cell->measured_ns += (double)part_ns;
		capture_range_widen(&cell->range, level, level);
		length_ns -= part_ns;
	}
}

/* A sample's are the metrics over the report's inputs. */
static void add_peaks(struct builder *builder, size_t point, const struct capture_span *span)
{
	struct report *report = builder->report;
	struct report_cell *cells = report_series_cell(builder->series, point, 0);
	const struct xpmu_value *level = span->ranges ? NULL : report_metric_levels(report);

	for (size_t i = report->nr_counters; i < report->nr_rows; i++) {
		if (span->ranges) {
			capture_range_widen(&cells[i].range, span->ranges[i].low,
					    span->ranges[i].high);
		} else {
			capture_range_widen(&cells[i].range, level->value, level->value);
			level++;
		}
	}
}

/* As capture_level(), and makes the level the report's input. */
static inline __u64 take_level(struct builder *builder, const struct capture_span *span,
			       size_t counter, double *level)
{
	const struct capture *capture = builder->capture;
	const struct xpmu_value *value = &span->values[counter];
	__u64 length_ns =
		capture_level(&builder->pending[counter], &capture->counters[counter].spec, value,
			      span->end_ns - span->start_ns, capture->run.period_ns, level);

	builder->report->inputs[counter] = capture_level_input(value, length_ns, *level);
	return length_ns;
}

static int add_span(const struct capture_span *span, void *data)
{
	struct builder *builder = data;
	const struct capture *capture = builder->capture;
	struct report_series *series = builder->series;

	place(builder, span);
	for (size_t i = 0; i < capture->run.nr_counters; i++) {
		struct capture_range *range =
			&report_series_cell(series, series->nr_points - 1, i)->range;
		double level;
		__u64 length_ns = take_level(builder, span, i, &level);

		if (!isnan(level))
			spread(series, i, level, length_ns);
		range->statuses |= 1U << span->values[i].status;
		if (span->ranges) {
			range->statuses |= span->ranges[i].statuses;
			capture_range_widen(range, span->ranges[i].low, span->ranges[i].high);
		}
	}
	if (builder->with_peaks)
		add_peaks(builder, series->nr_points - 1, span);
	return 0;
}

static int add_sample_peaks(const struct capture_span *span, void *data)
{
	struct builder *builder = data;
	const struct report_series *series = builder->series;
	double level;

	while (builder->point + 1 < series->nr_points &&
	       series->edges_ns[builder->point + 1] < span->end_ns)
		builder->point++;
	for (size_t i = 0; i < builder->report->nr_counters; i++) {
		if (builder->is_input[i])
			take_level(builder, span, i, &level);
	}
	add_peaks(builder, builder->point, span);
	return 0;
}

/* Blocks lack the ranges of metrics that were not recorded, so this decodes those metrics' inputs. */
static int find_peaks(struct builder *builder)
{
	const struct report *report = builder->report;
	const struct metrics_metric *metric;

	for (size_t i = 0; (metric = metrics_get(report->metrics, i)); i++) {
		for (size_t j = 0; j < metric->nr_inputs; j++)
			builder->is_input[metric->inputs[j]] = true;
	}
	memset(builder->pending, 0, report->nr_counters * sizeof(*builder->pending));
	return capture_walk_counters(builder->capture, builder->is_input, add_sample_peaks,
				     builder);
}

static void finish_point(struct report *report, struct report_cell *cells)
{
	const struct xpmu_value *levels;

	for (size_t i = 0; i < report->nr_counters; i++) {
		struct report_cell *cell = &cells[i];

		cell->level = cell->measured_ns ? cell->level / cell->measured_ns : NAN;
		report->inputs[i] = (struct xpmu_value){ .value = cell->level,
							 .counted = 1,
							 .status = report_cell_status(cell) };
	}
	levels = report_metric_levels(report);
	for (size_t i = report->nr_counters; i < report->nr_rows; i++, levels++) {
		cells[i].level = levels->value;
		cells[i].range.statuses = 1U << levels->status;
		capture_range_widen(&cells[i].range, levels->value, levels->value);
	}
}

static bool is_long(const struct capture *capture, size_t max_points)
{
	__u64 length_ns = capture->to_ns - capture->from_ns;
	__u64 nr_periods = length_ns / capture->run.period_ns;

	return length_ns / CAPTURE_BLOCK_NS * MIN_BLOCK_SHARE >= max_points ||
	       nr_periods > MAX_DECODED_VALUES / capture->run.nr_counters;
}

int report_series_build(struct report *report, size_t max_points, bool with_peaks,
			struct report_series *series)
{
	const struct capture *capture = report->capture;
	__u64 length_ns = capture->to_ns - capture->from_ns;
	bool by_block = is_long(capture, max_points);
	bool has_peaks = with_peaks && report->nr_rows > report->nr_counters;
	__u64 span_ns = MAX(capture->run.period_ns, by_block ? CAPTURE_BLOCK_NS : 0);
	struct builder builder = {
		.report = report,
		.capture = capture,
		.series = series,
		/* A span at either end can reach out of the window. */
		.max_points = MIN(max_points, length_ns / span_ns + 2),
		.width_ns = roundup(length_ns / max_points + 1, span_ns),
		.pending = calloc(report->nr_counters, sizeof(*builder.pending)),
		.with_peaks = has_peaks && (!by_block || report->has_recorded_metrics),
		.is_input = calloc(report->nr_counters, sizeof(*builder.is_input)),
	};
	int error;

	*series = (struct report_series){
		.edges_ns = calloc(builder.max_points + 1, sizeof(*series->edges_ns)),
		.nr_rows = report->nr_rows,
		.cells = calloc(builder.max_points * report->nr_rows, sizeof(*series->cells)),
	};
	if (builder.pending && builder.is_input && series->edges_ns && series->cells)
		error = capture_walk(capture, by_block ? CAPTURE_BLOCKS : CAPTURE_SAMPLES, add_span,
				     &builder);
	else
		error = xpmu_no_memory();
	if (!error && has_peaks && !builder.with_peaks)
		error = find_peaks(&builder);
	for (size_t point = 0; !error && point < series->nr_points; point++)
		finish_point(report, report_series_cell(series, point, 0));
	free(builder.pending);
	free(builder.is_input);
	return error;
}

void report_series_free(struct report_series *series)
{
	free(series->edges_ns);
	free(series->cells);
}
