// SPDX-License-Identifier: GPL-2.0-or-later
/* A counter track for each row, and slices where its values are not exact. */
#include <math.h>
#include <string.h>

#include "brackets.h"
#include "emit.h"
#include "series.h"
#include "trace.h"

/* Rows times points. This keeps a trace within what a browser opens in seconds. */
#define MAX_CELLS 1000000
#define TRACE_DIGITS 9

struct trace {
	struct report_trace file;
	const struct report *report;
	struct report_series series;
};

static struct report_track track_of(size_t thread)
{
	return (struct report_track){ 1, thread };
}

static void write_slice(struct trace *trace, size_t thread, const char *name, __u64 start_ns,
			__u64 end_ns)
{
	report_trace_begin_slice(&trace->file, track_of(thread), name, start_ns, end_ns);
	fputc('}', trace->file.out);
}

/* A track holds its value until the next, so only changes are written, and the end. */
static void write_track(struct trace *trace, size_t index, const char *name, bool peaks)
{
	const struct report_row *row = &trace->report->rows[index];
	const struct report_series *series = &trace->series;
	char label[2 * XPMU_NAME_SIZE];
	double last = NAN;

	snprintf(label, sizeof(label), "%s%s", peaks ? "peak " : "",
		 row->shown_unit[0] ? row->shown_unit : "level");
	for (size_t point = 0; point <= series->nr_points; point++) {
		double level = last;

		if (point < series->nr_points) {
			const struct report_cell *cell = report_series_cell(series, point, index);

			level = (peaks ? cell->range.high : cell->level) * row->shown_factor;
		}
		if (!isfinite(level) || (level == last && point < series->nr_points))
			continue;
		report_trace_begin_event(&trace->file, 'C', track_of(1), name,
					 series->edges_ns[point]);
		fputs(",\"args\":{", trace->file.out);
		report_json_string(trace->file.out, label);
		fprintf(trace->file.out, ":%.*g}}", TRACE_DIGITS, level);
		last = level;
	}
}

/* NULL where a value is there and exact. */
static const char *flaw_of(const struct report_series *series, size_t point, size_t row)
{
	const struct report_cell *cell = report_series_cell(series, point, row);

	if (report_cell_status(cell) != XPMU_STATUS_EXACT)
		return xpmu_status_name(report_cell_status(cell));
	return isfinite(cell->level) ? NULL : "n/a";
}

static void write_flaws(struct trace *trace, size_t row, const char *name)
{
	const struct report_series *series = &trace->series;
	bool is_named = false;

	for (size_t start = 0, end; start < series->nr_points; start = end) {
		const char *flaw = flaw_of(series, start, row);

		end = start + 1;
		while (end < series->nr_points && flaw_of(series, end, row) == flaw)
			end++;
		if (!flaw)
			continue;
		if (!is_named)
			report_trace_name_thread(&trace->file, track_of(row + 2), name);
		is_named = true;
		write_slice(trace, row + 2, flaw, series->edges_ns[start], series->edges_ns[end]);
	}
}

/* Namesakes, as of a counter that is in two groups, would share a track. */
static void name_track(const struct report *report, size_t index, char name[XPMU_TEXT_SIZE])
{
	const struct report_row *row = &report->rows[index];
	const char *mark = row->simulated ? " (simulated)" : "";
	size_t number = 1;

	for (size_t i = 0; i < index; i++)
		number += !strcmp(report->rows[i].name, row->name);
	if (number > 1)
		snprintf(name, XPMU_TEXT_SIZE, "%s #%zu%s", row->name, number, mark);
	else
		snprintf(name, XPMU_TEXT_SIZE, "%s%s", row->name, mark);
}

static int write_events(struct trace *trace)
{
	const struct report *report = trace->report;
	int error = report->brackets ? report_brackets_write_trace(report->brackets, &trace->file) :
				       0;
	const struct report_series *series = &trace->series;
	const struct capture_run *run = &report->capture->run;

	report_trace_name_process(&trace->file, 1, run->command[0] ? run->command : run->target);
	report_trace_name_thread(&trace->file, track_of(1), "notices");
	for (size_t i = 0; i < report->nr_notices; i++)
		write_slice(trace, 1, report->notices[i], series->edges_ns[0],
			    series->edges_ns[series->nr_points]);
	for (size_t i = 0; i < report->nr_rows; i++) {
		char name[XPMU_TEXT_SIZE];

		name_track(report, i, name);
		write_track(trace, i, name, false);
		/* Late timers alone put a few samples together. */
		if (series->nr_samples >= 3 * series->nr_points / 2)
			write_track(trace, i, name, true);
		write_flaws(trace, i, name);
	}
	report_trace_end(&trace->file);
	return error;
}

int report_write_perfetto(struct report *report, FILE *out)
{
	struct trace trace = { .file = { .out = out, .start_ns = report->capture->run.start_ns },
			       .report = report };
	int error =
		report_series_build(report, MAX_CELLS / report->nr_rows + 1, true, &trace.series);

	error = error ?: write_events(&trace);
	report_series_free(&trace.series);
	return error;
}
