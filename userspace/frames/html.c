// SPDX-License-Identifier: GPL-2.0-or-later
/* The data of a web page, which page.js lays out. */
#include <math.h>
#include <resolv.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis.h"
#include "userspace/capture/matrix.h"
#include "userspace/report/emit.h"
#include "userspace/report/page.h"

#define DIGITS 5
/* Of a live run's chart. Each has the least, the mean and the most of the frames in it. */
#define MAX_COLUMNS 1200

extern const struct xpmu_asset xpmu_frames_page[];

struct page {
	const struct frames_capture *capture;
	const struct frames_settings *settings;
	const bool *is_shown;
	int *error;
};

/* Starts an item of an array. */
static void item(FILE *out, size_t index, const char *opening)
{
	if (index)
		putc_unlocked(',', out);
	fputs_unlocked(opening, out);
}

static void figure(FILE *out, double value)
{
	if (report_is_integer(value))
		report_json_integer(out, (long long)value);
	else
		report_json_number(out, value, DIGITS);
}

static void number(FILE *out, const char *key, double value)
{
	fprintf(out, "\"%s\":", key);
	figure(out, value);
	fputc(',', out);
}

static void numbers(FILE *out, const double *values, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		item(out, i, "");
		figure(out, values[i]);
	}
}

static void write_picture(FILE *out, struct capture_bytes png)
{
	const size_t step = 3 * 1024UL;
	char text[4 * 1024 + 1];

	fputs("\"picture\":\"", out);
	for (size_t at = 0; at < png.size; at += step) {
		b64_ntop((const __u8 *)png.data + at, MIN(step, png.size - at), text, sizeof(text));
		fputs(text, out);
	}
	fputs("\",", out);
}

/* A cell is [mean, deviation, percent, p, change], or the reason why it has no time. */
static void write_variant(FILE *out, const struct frames_analysis *analysis, size_t variant)
{
	const struct frames_trial_row *trial = analysis->trials[variant];

	item(out, variant, "{");
	if (trial && trial->picture.size && !trial->why_not[0]) {
		write_picture(out, trial->picture);
		number(out, "checksum", trial->checksum);
	}
	fputs("\"cells\":[", out);
	for (size_t draw = 0; draw <= analysis->nr_draws; draw++) {
		const struct frames_cell *cell = frames_cell_at(analysis, draw, variant);

		item(out, draw, cell->repeats ? "[" : "");
		if (!cell->repeats) {
			report_json_string(out, cell->why_not);
			continue;
		}
		numbers(out,
			(double[]){ round(cell->mean_ns), round(cell->stddev_ns), cell->percent,
				    cell->p, cell->change },
			5);
		fputc(']', out);
	}
	fputs("]}", out);
}

static void write_draws(FILE *out, const struct frames_analysis *analysis)
{
	fputs("\"draws\":[", out);
	for (size_t i = 0; i < analysis->nr_draws; i++) {
		const __u64 *words = frames_draw_words(analysis->frame, i);

		item(out, i, "{");
		report_json_member(out, "kind", frames_kind_names[words[FRAMES_DRAW_KIND]]);
		report_json_member(out, "name",
				   frames_text(analysis->capture, words[FRAMES_DRAW_NAME]));
		report_json_member(out, "label",
				   frames_text(analysis->capture, words[FRAMES_DRAW_LABEL]));
		fprintf(out, "\"call\":%llu,\"pass\":%llu,\"hot\":%d}", words[FRAMES_DRAW_CALL],
			words[FRAMES_DRAW_RENDER_PASS], analysis->is_hot[i]);
	}
	fputs("],\"passes\":[", out);
	for (size_t i = 0; i < analysis->nr_render_passes; i++) {
		const struct frames_render_pass *pass = &analysis->render_passes[i];

		item(out, i, "{");
		number(out, "time", pass->mean_ns);
		fprintf(out, "\"number\":%u,\"first\":%u,\"last\":%u,\"estimated\":%d}",
			pass->number, pass->first, pass->last, pass->is_estimated);
	}
	fputs("],", out);
}

static void write_counters(FILE *out, const struct frames_value_row *rows, size_t count)
{
	fputs("\"counters\":[", out);
	for (size_t i = 0; i < count; i++) {
		item(out, i, "{");
		report_json_member(out, "name", rows[i].name);
		report_json_member(out, "unit", rows[i].unit);
		report_json_member(out, "source", frames_source_names[rows[i].source]);
		report_json_member(out, "status", xpmu_status_name(rows[i].status));
		number(out, "simulated", rows[i].is_simulated);
		number(out, "total", capture_number_of(rows[i].total));
		fputs("\"draws\":[", out);
		for (size_t draw = 0; draw < rows[i].draws.count; draw++) {
			item(out, draw, "");
			figure(out, capture_number_of(rows[i].draws.words[draw]));
		}
		fputs("]}", out);
	}
	fputs("],", out);
}

/* Every list of notes starts with an empty one. */
static void write_note(void *out, const char *text)
{
	fputc(',', out);
	report_json_string(out, text);
}

static void write_frame(FILE *out, const struct page *page, const struct frames_analysis *analysis)
{
	number(out, "number", analysis->frame->number);
	number(out, "passCount", (double)analysis->nr_passes);
	number(out, "estimated", frames_draws_are_estimated(analysis->frame));
	report_json_member(out, "clock", frames_clock_names[analysis->frame->clock]);
	report_json_member(out, "sentence", analysis->sentence);
	report_json_member(out, "advice", analysis->advice);
	fputs("\"shares\":[", out);
	numbers(out, analysis->shares, analysis->shares ? page->settings->nr_rules : 0);
	fputs("],\"notes\":[\"\"", out);
	frames_explain(analysis, write_note, out);
	fputs("],", out);
	write_draws(out, analysis);
	write_counters(out, analysis->values, analysis->nr_values);
	fputs("\"variants\":[", out);
	for (size_t i = 0; i < page->capture->nr_variants; i++)
		write_variant(out, analysis, i);
	fputs("]}", out);
}

static void write_pace(FILE *out, const struct frames_pace *pace)
{
	size_t step = howmany(pace->count, MAX_COLUMNS);

	number(out, "count", (double)pace->count);
	number(out, "first", pace->first);
	number(out, "step", (double)step);
	number(out, "mean", pace->mean_ns);
	number(out, "cpu", pace->cpu_ns);
	fputs("\"percentiles\":[", out);
	for (size_t i = 0; i < FRAMES_NR_PERCENTILES; i++) {
		item(out, i, "[");
		numbers(out,
			(double[]){ frames_percentiles[i],
				    frames_percentile(pace, frames_percentiles[i]) },
			2);
		fputc(']', out);
	}
	fputs("],\"columns\":[", out);
	for (size_t first = 0; first < pace->count; first += step) {
		size_t end = MIN(first + step, pace->count);
		double column[] = { INFINITY, 0, 0 };

		for (size_t i = first; i < end; i++) {
			column[0] = fmin(column[0], pace->intervals_ns[i]);
			column[1] += pace->intervals_ns[i] / (double)(end - first);
			column[2] = fmax(column[2], pace->intervals_ns[i]);
		}
		item(out, first, "[");
		numbers(out, column, 3);
		fputc(']', out);
	}
	fputs("]}", out);
}

static int write_streams(FILE *out, const struct frames_capture *capture)
{
	int error = 0;

	fputs("\"streams\":[", out);
	for (size_t i = 0; !error && i < capture->nr_streams; i++) {
		const struct frames_stream_row *stream = &capture->streams[i];
		struct frames_pace pace;

		item(out, i, "{");
		report_json_member(out, "program", stream->program);
		report_json_member(out, "api", stream->api);
		report_json_member(out, "model", stream->model);
		report_json_member(out, "version", stream->version);
		number(out, "pid", stream->pid);
		error = frames_find_pace(&pace, capture, i, NULL);
		if (!error)
			write_pace(out, &pace);
		arena_free(&pace.arena);
	}
	fputs("],", out);
	return error;
}

static void write_run(FILE *out, const struct page *page)
{
	const struct frames_capture *capture = page->capture;
	const struct frames_value_row *means;
	char started[XPMU_NAME_SIZE];
	size_t count;

	report_json_member(out, "title",
			   capture->setup->trace[0] ? capture->setup->trace : capture->run.command);
	report_json_member(out, "started", capture_run_started(&capture->run, started));
	report_json_member(out, "host", capture->run.host);
	report_json_member(out, "failure", capture->ending.failure);
	report_json_member(out, "limit", capture->setup->draws);
	number(out, "live", capture->setup->is_live);
	number(out, "repeats", capture->setup->repeats);
	number(out, "measured", (double)capture->nr_frames);
	means = frames_values_of(capture, FRAMES_NO_FRAME, &count);
	write_counters(out, means, count);
	fputs("\"notes\":[\"\"", out);
	for (size_t i = 0; i < capture->nr_notes; i++)
		write_note(out, capture->notes[i].text);
	fputs("],\"rules\":[", out);
	for (size_t i = 0; i < page->settings->nr_rules; i++) {
		item(out, i, "");
		report_json_string(out, page->settings->rules[i].name);
	}
	fputs("],\"variants\":[", out);
	for (size_t i = 0; i < capture->nr_variants; i++) {
		item(out, i, "{");
		report_json_member(out, "name", capture->variants[i].name);
		fputs("\"meaning\":", out);
		report_json_string(out, capture->variants[i].meaning);
		fputc('}', out);
	}
	fputs("],", out);
}

static void write_data(FILE *out, const void *data)
{
	const struct page *page = data;
	size_t count = 0;

	fputc('{', out);
	write_run(out, page);
	*page->error = write_streams(out, page->capture);
	fputs("\"frames\":[", out);
	for (size_t i = 0; !*page->error && i < page->capture->nr_frames; i++) {
		struct frames_analysis analysis;

		if (!page->is_shown[i])
			continue;
		*page->error = frames_analyse(&analysis, page->capture, i, page->settings);
		item(out, count++, "{");
		if (!*page->error)
			write_frame(out, page, &analysis);
		frames_analysis_free(&analysis);
	}
	fputs("]}", out);
}

int frames_write_html(const struct frames_capture *capture, const struct frames_settings *settings,
		      const bool *is_shown, FILE *out)
{
	int error = 0;

	report_write_page(out, xpmu_frames_page, write_data,
			  &(struct page){ capture, settings, is_shown, &error });
	return error;
}
