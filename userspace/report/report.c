// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "brackets.h"
#include "driver/model/env.h"
#include "userspace/capture/run.h"
#include "userspace/lib/error.h"

struct metrics_input report_input_of(const struct capture *capture, size_t index)
{
	const struct capture_counter *counter = &capture->counters[index];
	const struct xpmu_device_info *device = &capture->devices[counter->device];

	return (struct metrics_input){
		.device = device->name,
		.provider = device->id.provider,
		.gpu = device->id.gpu,
		.model = device->id.model,
		.counter = counter->spec.name,
		.group = counter->group,
		.simulated = counter->simulated,
	};
}

static bool has_names(const struct metrics_set *metrics, const char *names)
{
	for (size_t i = 0; i < metrics_count(metrics); i++) {
		const char *name = metrics_get(metrics, i)->name;
		size_t length = strcspn(names, ",");

		if (strlen(name) != length || strncmp(names, name, length) != 0)
			return false;
		names += length + !!names[length];
	}
	return true;
}

static int bind_metrics(struct report *report, const char *path,
			const struct report_options *options)
{
	const struct capture *capture = report->capture;
	const char *recorded = capture->run.metric_names;
	size_t nr_requests = options->nr_requests;
	/* The recorded metrics are the same for whoever reads them. */
	struct metrics_options sources = { options->catalog, options->gpu,
					   nr_requests ? 0 : METRICS_NO_CONFIG };
	bool is_as_recorded = !nr_requests && !options->nr_files;
	struct metrics_input *inputs;
	int error;

	if (is_as_recorded && !recorded[0])
		return 0;
	error = metrics_library_open(&sources, &report->library);
	if (!error && capture->run.metrics[0]) {
		error = metrics_library_load_text(report->library, path, capture->run.metrics);
		if (error)
			return error;
	}
	for (size_t i = 0; !error && i < options->nr_files; i++)
		error = metrics_library_load(report->library, options->files[i]);
	if (error)
		return error == -EINVAL ? -EDOM : error;
	inputs = calloc(report->nr_counters, sizeof(*inputs));
	if (!inputs)
		return xpmu_no_memory();
	for (size_t i = 0; i < report->nr_counters; i++)
		inputs[i] = report_input_of(capture, i);
	error = metrics_bind(report->library, inputs, report->nr_counters,
			     is_as_recorded ? &recorded : options->requests,
			     is_as_recorded ? 1 : nr_requests, &report->metrics);
	free(inputs);
	if (error && error != -ENOMEM && (nr_requests || options->catalog || options->gpu))
		return -EDOM;
	report->has_recorded_metrics = !error && is_as_recorded && !options->catalog &&
				       !options->gpu &&
				       metrics_count(report->metrics) == capture->run.nr_metrics &&
				       has_names(report->metrics, recorded);
	return error;
}

static void add_counter(struct report *report, size_t index, double elapsed_s)
{
	const struct capture_counter *counter = &report->capture->counters[index];
	const struct xpmu_value *total = &report->capture->totals[index];
	struct report_row *row = &report->rows[index];

	*row = (struct report_row){
		.name = counter->name,
		.unit = counter->spec.unit,
		.description = counter->spec.description,
		.formula = "",
		.counter = counter,
		.simulated = counter->simulated,
		.user_only = counter->user_only,
		.total = *total,
		.status = xpmu_status_name(total->status),
		.finding.advice = "",
		.is_rate = counter->spec.kind != XPMU_KIND_GAUGE,
		.level = total->value,
	};
	memcpy(row->reason, counter->reason, sizeof(row->reason));
	/* A count that stopped early covers less than the capture. */
	if (row->is_rate)
		row->level = total->status < XPMU_STATUS_ASLEEP ? total->value / elapsed_s : NAN;
}

static void add_metric(struct report *report, size_t index, const struct xpmu_value *total)
{
	const struct metrics_metric *metric = metrics_get(report->metrics, index);
	struct report_row *row = &report->rows[report->nr_counters + index];

	*row = (struct report_row){
		.name = metric->name,
		.unit = metric->info->unit,
		.description = metric->info->meaning,
		.formula = metric->info->formula,
		.direction = metric->info->direction,
		.simulated = metric->simulated,
		.total = *total,
		.status = metrics_status_name(total),
	};
	metrics_reason(report->metrics, index, row->reason);
	row->finding = metrics_judge(report->metrics, index);
	for (size_t i = 0; i < metric->nr_inputs; i++)
		row->user_only |= report->rows[metric->inputs[i]].user_only;
}

const struct xpmu_value *report_metric_values(struct report *report,
					      const struct xpmu_value *values, __u64 length_ns)
{
	return report->metrics ? metrics_evaluate(report->metrics, values,
						  (double)length_ns / XPMU_NS_PER_S) :
				 NULL;
}

const struct xpmu_value *report_metric_levels(struct report *report)
{
	return report_metric_values(report, report->inputs, XPMU_NS_PER_S);
}

/* A formula that gives another result for the whole capture than for a mean second is an amount. */
static void add_metrics(struct report *report)
{
	const struct xpmu_value *results =
		report_metric_values(report, report->capture->totals, report->capture->elapsed_ns);
	size_t count = report->nr_rows - report->nr_counters;

	for (size_t i = 0; i < count; i++)
		add_metric(report, i, &results[i]);
	for (size_t i = 0; i < report->nr_counters; i++) {
		report->inputs[i] = report->rows[i].total;
		report->inputs[i].value = report->rows[i].level;
	}
	results = report_metric_levels(report);
	for (size_t i = 0; i < count; i++) {
		struct report_row *row = &report->rows[report->nr_counters + i];

		row->level = results[i].value;
		row->is_rate = fabs(row->level - row->total.value) > 1e-12 * fabs(row->level);
	}
}

/* Time per time reads best as a share. */
static void choose_unit(struct report_row *row)
{
	bool is_share = row->is_rate && !strcmp(row->unit, "ns");

	row->shown_factor = is_share ? 100.0 / XPMU_NS_PER_S : 1;
	snprintf(row->shown_unit, sizeof(row->shown_unit), "%s%s", is_share ? "%" : row->unit,
		 row->is_rate && !is_share ? "/s" : "");
}

static void describe(struct report *report)
{
	const struct capture *capture = report->capture;

	capture_run_started(&capture->run, report->started);
	if (capture->simulated)
		report_add_notice(
			report, "This capture has simulated values, which are made up for tests.");
	if (capture->ending.failure[0])
		report_add_notice(report, "The recording ended early, after %.3f s: %s.",
				  (double)capture->elapsed_ns / XPMU_NS_PER_S,
				  capture->ending.failure);
	if (capture->lost)
		report_add_notice(
			report,
			"%llu of %llu samples were lost. Their counts are in the samples after them, so totals are whole.",
			capture->lost, capture->lost + capture->nr_samples);
}

static int fill(struct report *report)
{
	double elapsed_s = (double)report->capture->elapsed_ns / XPMU_NS_PER_S;

	report->nr_rows = report->nr_counters +
			  (report->metrics ? metrics_count(report->metrics) : 0);
	report->rows = calloc(report->nr_rows, sizeof(*report->rows));
	report->inputs = calloc(report->nr_counters, sizeof(*report->inputs));
	if (!report->rows || !report->inputs)
		return xpmu_no_memory();
	for (size_t i = 0; i < report->nr_counters; i++)
		add_counter(report, i, elapsed_s);
	if (report->metrics)
		add_metrics(report);
	for (size_t i = 0; i < report->nr_rows; i++)
		choose_unit(&report->rows[i]);
	report->elapsed = (struct report_row){
		.name = "elapsed",
		.unit = "s",
		.formula = "",
		.direction = METRICS_LOW_IS_GOOD,
		.total = { .value = elapsed_s, .counted = 1 },
		.status = xpmu_status_name(XPMU_STATUS_EXACT),
		.level = elapsed_s,
	};
	describe(report);
	return 0;
}

int report_open(const char *path, const struct report_options *options, struct report **opened)
{
	struct report *report = calloc(1, sizeof(*report));
	int error = report ? capture_open(path, &report->capture) : xpmu_no_memory();

	if (!error) {
		report->nr_counters = report->capture->run.nr_counters;
		error = bind_metrics(report, path, options) ?: fill(report);
	}
	if (error)
		report_close(report);
	*opened = error ? NULL : report;
	return error;
}

void report_close(struct report *report)
{
	if (!report)
		return;
	report_brackets_close(report->brackets);
	metrics_set_free(report->metrics);
	metrics_library_close(report->library);
	capture_close(report->capture);
	free(report->rows);
	free(report->inputs);
	free(report);
}
