// SPDX-License-Identifier: GPL-2.0-or-later
/* Fills page.html in. All of a capture goes in as JSON, which page.js shows as text. */
#include <float.h>
#include <string.h>
#include <sys/param.h>

#include "brackets.h"
#include "driver/model/names.h"
#include "emit.h"
#include "page.h"
#include "series.h"

/* A cell is three numbers such as "1.234e+10," and a status. */
#define CELL_BYTES 31
#define SERIES_BYTES 4300000
#define MIN_POINTS 16
#define MAX_POINTS 20000
#define CHART_DIGITS 4

extern const struct xpmu_asset xpmu_report_page[];

struct page {
	const struct report *report;
	const struct report_series *series;
	int *error;
};

static const char *truth(bool value)
{
	return value ? "true" : "false";
}

static void write_levels(FILE *out, const char *key, const struct report_series *series, size_t row,
			 size_t offset, double factor)
{
	fprintf(out, "\"%s\":[", key);
	for (size_t point = 0; point < series->nr_points; point++) {
		const void *field = (char *)report_series_cell(series, point, row) + offset;

		fputs(point ? "," : "", out);
		report_json_number(out, *(const double *)field * factor, CHART_DIGITS);
	}
	fputs("],", out);
}

static void write_row(FILE *out, const struct report *report, const struct report_series *series,
		      size_t index)
{
	const struct report_row *row = &report->rows[index];

	fputs(index ? ",\n{" : "\n{", out);
	report_json_member(out, "name", row->name);
	report_json_member(out, "unit", row->unit);
	report_json_member(out, "description", row->description);
	report_json_member(out, "scope",
			   row->counter ? xpmu_scope_name(row->counter->spec.scope) : "");
	report_json_member(out, "status", row->status);
	report_json_member(out, "reason", row->reason);
	report_json_member(out, "good", metrics_direction_name(row->direction));
	report_json_member(out, "finding", metrics_level_name(row->finding.level));
	report_json_member(out, "advice", row->finding.advice);
	report_json_member(out, "levelUnit", row->shown_unit);
	fprintf(out, "\"isMetric\":%s,\"isRate\":%s,\"simulated\":%s,\"userOnly\":%s,\"total\":",
		truth(!row->counter), truth(row->is_rate), truth(row->simulated),
		truth(row->user_only));
	report_json_number(out, row->total.value, DBL_DECIMAL_DIG);
	fputs(",\"level\":", out);
	report_json_number(out, row->level * row->shown_factor, DBL_DIG);
	fprintf(out, ",\"counted\":%g,", row->total.counted);

	write_levels(out, "mean", series, index, offsetof(struct report_cell, level),
		     row->shown_factor);
	if (series->nr_samples > series->nr_points) {
		write_levels(out, "low", series, index, offsetof(struct report_cell, range.low),
			     row->shown_factor);
		write_levels(out, "high", series, index, offsetof(struct report_cell, range.high),
			     row->shown_factor);
	}
	fputs("\"statuses\":\"", out);
	for (size_t point = 0; point < series->nr_points; point++)
		fputc('0' + report_cell_status(report_series_cell(series, point, index)), out);
	fputs("\"}", out);
}

static void write_devices(FILE *out, const struct capture *capture)
{
	for (size_t i = 0; i < capture->run.nr_devices; i++) {
		const struct xpmu_device_info *device = &capture->devices[i];

		fputs(i ? ",{" : "{", out);
		report_json_member(out, "name", device->name);
		report_json_member(out, "gpu", device->id.gpu);
		report_json_member(out, "driver", device->id.driver);
		report_json_member(out, "model", device->id.model);
		report_json_member(out, "evidence", xpmu_evidence_name(device->evidence));
		fprintf(out, "\"simulated\":%s}", truth(device->flags & XPMU_DEVICE_SIMULATED));
	}
}

static void write_run(FILE *out, const struct report *report)
{
	const struct capture *capture = report->capture;
	const struct capture_run *run = &capture->run;

	report_json_member(out, "command", run->command);
	report_json_member(out, "target", run->target);
	report_json_member(out, "started", report->started);
	report_json_member(out, "host", run->host);
	report_json_member(out, "kernel", run->kernel);
	report_json_member(out, "architecture", run->architecture);
	report_json_member(out, "writer", run->writer);
	report_json_member(out, "mode", xpmu_mode_names[run->mode]);
	fprintf(out, "\"cpus\":%u,\"periodNs\":%llu,\"elapsedNs\":%llu,\"samples\":%llu,",
		run->cpus, run->period_ns, capture->elapsed_ns, capture->nr_samples);
	fprintf(out, "\"exitStatus\":%u,\"notices\":[", capture->ending.exit_status);
	for (size_t i = 0; i < report->nr_notices; i++) {
		fputs(i ? "," : "", out);
		report_json_string(out, report->notices[i]);
	}
	fputs("],\"devices\":[", out);
	write_devices(out, capture);
	fputs("],", out);
}

static void write_data(FILE *out, const void *data)
{
	const struct page *page = data;
	const struct report *report = page->report;
	const struct report_series *series = page->series;

	fputc('{', out);
	write_run(out, report);
	fputs("\"statusNames\":[", out);
	for (int status = 0; status <= XPMU_STATUS_GONE; status++)
		fprintf(out, "%s\"%s\"", status ? "," : "", xpmu_status_name(status));
	fprintf(out, "],\"chartedSamples\":%llu,\"edgesUs\":[", series->nr_samples);
	for (size_t i = 0; i <= series->nr_points; i++)
		fprintf(out, "%s%llu", i ? "," : "", series->edges_ns[i] / XPMU_NS_PER_US);
	fputs("],\"rows\":[", out);
	for (size_t i = 0; i < report->nr_rows; i++)
		write_row(out, report, series, i);
	fputc(']', out);
	if (report->brackets) {
		fputs(",\"brackets\":", out);
		*page->error = report_brackets_write_json(report->brackets, out);
	}
	fputc('}', out);
}

int report_write_html(struct report *report, FILE *out)
{
	size_t room = SERIES_BYTES / CELL_BYTES / report->nr_rows;
	struct report_series series;
	int error =
		report_series_build(report, MAX(MIN(room, MAX_POINTS), MIN_POINTS), true, &series);

	if (!error)
		report_write_page(out, xpmu_report_page, write_data,
				  &(struct page){ report, &series, &error });
	report_series_free(&series);
	return error;
}
