// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu report, of a capture of frames */
#include <math.h>
#include <string.h>

#include "frames.h"
#include "reports.h"
#include "userspace/capture/matrix.h"

#define DEFAULT_TOP 20

static const struct cli_usage usage = {
	.synopsis = "[OPTION...] FILE",
	.description =
		"Prints each frame's verdict, its time under each variant, and its slowest draws; or a live\n"
		"run's frame times. CSV and JSON have a row for each frame, draw and variant.",
};

/* @is_shown is for each of the capture's frames. */
struct job {
	enum cli_format format;
	int top;
	struct frames_settings settings;
	struct frames_capture capture;
	bool *is_shown;
	struct cli_table *table;
};

/* The first six are promised to scripts. */
static const struct cli_column cell_columns[] = {
	{ "frame", 0, 0 },
	{ "draw", 0, 0 },
	{ "variant", 0, 0 },
	{ "mean_ns", 0, 0 },
	{ "stddev_ns", 0, 0 },
	{ "verdict", 0, 0 },
	{ "percent", 0, 0 },
	{ "p", 0, 0 },
	{ "repeats", 0, 0 },
	{ "estimated", 0, 0 },
	{ "clock", 0, 0 },
	{ "hot", 0, 0 },
	{ "kind", 0, 0 },
	{ "render_pass", 0, 0 },
	{ "call", 0, 0 },
	{ "function", 0, 0 },
	{ "label", 0, 0 },
	{ "reason", 0, 0 },
	{ "bound", 0, 0 },
	{ "checksum", 0, 0 },
	{ "errors", 0, 0 },
	{ "pid", 0, 0 },
	{},
};

#define NR_DRAW_COLUMNS 6

static void skip_cells(struct cli_table *table, int count)
{
	while (count--)
		cli_table_text(table, NULL);
}

static void print_draw_number(struct cli_table *table, size_t draw, size_t nr_draws)
{
	if (draw < nr_draws)
		cli_table_integer(table, draw);
	else
		cli_table_text(table, "all");
}

static void print_figures(struct cli_table *table, const struct frames_cell *cell)
{
	cli_table_number(table, round(cell->mean_ns), 0);
	cli_table_number(table, round(cell->stddev_ns), 0);
	cli_table_text(table, frames_change_names[cell->change]);
	cli_table_number(table, isfinite(cell->percent) ? round(cell->percent * 100) / 100 : NAN,
			 2);
	cli_table_number(table, cell->p, 0);
	cli_table_integer(table, cell->repeats);
}

static void print_cell(struct cli_table *table, const struct frames_analysis *analysis, size_t draw,
		       size_t variant)
{
	const struct frames_capture *capture = analysis->capture;
	const struct frames_cell *cell = frames_cell_at(analysis, draw, variant);
	const struct frames_trial_row *trial = analysis->trials[variant];
	const struct frames_frame_row *frame = analysis->frame;
	bool is_draw = draw < analysis->nr_draws;
	char checksum[16] = "";

	cli_table_integer(table, frame->number);
	print_draw_number(table, draw, analysis->nr_draws);
	cli_table_text(table, capture->variants[variant].name);
	print_figures(table, cell);
	cli_table_bool(table, is_draw && frames_draws_are_estimated(frame));
	cli_table_text(table,
		       frames_clock_names[is_draw ? frames_draw_clock(frame) : frame->clock]);
	if (is_draw) {
		const __u64 *words = frames_draw_words(frame, draw);

		cli_table_bool(table, analysis->is_hot[draw]);
		cli_table_text(table, frames_kind_names[words[FRAMES_DRAW_KIND]]);
		cli_table_integer(table, words[FRAMES_DRAW_RENDER_PASS]);
		cli_table_number(table,
				 words[FRAMES_DRAW_CALL] ? (double)words[FRAMES_DRAW_CALL] : NAN,
				 0);
		cli_table_text(table, frames_text(capture, words[FRAMES_DRAW_NAME]));
		cli_table_text(table, frames_text(capture, words[FRAMES_DRAW_LABEL]));
	} else {
		skip_cells(table, NR_DRAW_COLUMNS);
	}
	cli_table_text(table, cell->why_not);
	cli_table_text(table,
		       !is_draw && !variant && analysis->verdict ? analysis->verdict->name : NULL);
	if (!is_draw && trial && trial->picture.size)
		snprintf(checksum, sizeof(checksum), "%08x", trial->checksum);
	cli_table_text(table, checksum);
	cli_table_number(table, !is_draw && trial ? (double)trial->nr_errors : NAN, 0);
	cli_table_integer(table, capture->streams[frame->stream].pid);
}

/* A live frame's own row is the interval, which print_intervals() has. */
static void print_cells(struct job *job, const struct frames_analysis *analysis)
{
	size_t nr_variants = job->capture.nr_variants;

	for (size_t i = 0; !job->capture.setup->is_live && i < nr_variants; i++)
		print_cell(job->table, analysis, analysis->nr_draws, i);
	for (size_t draw = 0; draw < analysis->nr_draws; draw++) {
		for (size_t i = 0; i < nr_variants; i++)
			print_cell(job->table, analysis, draw, i);
	}
}

static void print_intervals(struct job *job, __u32 stream)
{
	struct cli_table *table = job->table;
	struct frames_pace pace;

	cli_check(frames_find_pace(&pace, &job->capture, stream, NULL));
	for (size_t i = 0; i < pace.count; i++) {
		if (!frames_are_chosen(&job->settings.frames, pace.first + i))
			continue;
		cli_table_integer(table, pace.first + i);
		cli_table_text(table, "all");
		cli_table_text(table, job->capture.variants->name);
		print_figures(table, &(struct frames_cell){ pace.intervals_ns[i], NAN, 100, NAN, 1,
							    FRAMES_SAME, "" });
		cli_table_bool(table, false);
		cli_table_text(table, frames_clock_names[FRAMES_CLOCK_WALL]);
		skip_cells(table, NR_DRAW_COLUMNS + 4);
		cli_table_integer(table, job->capture.streams[stream].pid);
	}
	arena_free(&pace.arena);
}

static const struct cli_column counter_columns[] = {
	{ "frame", CLI_RIGHT, 0 }, { "draw", CLI_RIGHT, 0 },	     { "counter", 0, 0 },
	{ "value", CLI_RIGHT, 0 }, { "unit", CLI_OPTIONAL, 0 },	     { "source", 0, 0 },
	{ "status", 0, 0 },	   { "simulated", CLI_OPTIONAL, 0 }, {},
};

static void print_values(struct job *job, const struct frames_value_row *rows, size_t count)
{
	for (const struct frames_value_row *row = rows; row < rows + count; row++) {
		for (size_t draw = 0; draw <= row->draws.count; draw++) {
			double value = capture_number_of(
				draw < row->draws.count ? row->draws.words[draw] : row->total);

			if (isnan(value) && !row->status)
				continue;
			if (row->frame == FRAMES_NO_FRAME)
				cli_table_text(job->table, "mean");
			else
				cli_table_integer(job->table,
						  job->capture.frames[row->frame].number);
			print_draw_number(job->table, draw, row->draws.count);
			cli_table_text(job->table, row->name);
			cli_report_number(job->table, job->format, value);
			cli_table_text(job->table, row->unit);
			cli_table_text(job->table, frames_source_names[row->source]);
			cli_table_text(job->table, xpmu_status_name(row->status));
			cli_table_bool(job->table, row->is_simulated);
		}
	}
}

static void print_counters(struct job *job, const struct frames_analysis *analysis)
{
	print_values(job, analysis->values, analysis->nr_values);
}

static const struct cli_column render_pass_columns[] = {
	{ "frame", CLI_RIGHT, 0 },
	{ "render_pass", CLI_RIGHT, 0 },
	{ "first_draw", CLI_RIGHT, 0 },
	{ "last_draw", CLI_RIGHT, 0 },
	{ "mean_ns", CLI_RIGHT, 0 },
	{ "estimated", 0, 0 },
	{},
};

static void print_render_passes(struct job *job, const struct frames_analysis *analysis)
{
	for (size_t i = 0; i < analysis->nr_render_passes; i++) {
		const struct frames_render_pass *pass = &analysis->render_passes[i];

		cli_table_integer(job->table, analysis->frame->number);
		cli_table_integer(job->table, pass->number);
		cli_table_integer(job->table, pass->first);
		cli_table_integer(job->table, pass->last);
		cli_table_number(job->table, round(pass->mean_ns), 0);
		cli_table_bool(job->table, pass->is_estimated);
	}
}

static void print_text(struct job *job, const struct frames_analysis *analysis)
{
	cli_frames_print_frame(analysis, &job->settings, job->top);
}

static void for_frames(struct job *job, void (*print)(struct job *, const struct frames_analysis *))
{
	for (size_t i = 0; i < job->capture.nr_frames && !ferror(stdout); i++) {
		struct frames_analysis analysis;

		if (!job->is_shown[i])
			continue;
		cli_check(frames_analyse(&analysis, &job->capture, i, &job->settings));
		print(job, &analysis);
		frames_analysis_free(&analysis);
	}
}

static void choose_frames(struct job *job, const char *path, size_t most_live)
{
	const struct frames_capture *capture = &job->capture;
	bool is_live = capture->setup->is_live, has_one = false;

	job->is_shown = cli_need(calloc(capture->nr_frames + 1, sizeof(bool)));
	for (size_t i = 0; i < capture->nr_frames; i++) {
		job->is_shown[i] =
			frames_is_current(capture, i) &&
			frames_are_chosen(&job->settings.frames, capture->frames[i].number);
		has_one |= job->is_shown[i];
	}
	if (!has_one && !is_live && job->settings.frames.count)
		errx(EXIT_FAILURE, "%s has none of those frames", path);
	if (is_live && most_live && !job->settings.frames.count)
		frames_keep_slowest(capture, job->is_shown, most_live);
}

static void print_all_text(struct job *job)
{
	const struct frames_capture *capture = &job->capture;

	cli_frames_print_heading(capture);
	if (capture->setup->is_live) {
		putchar('\n');
		cli_frames_print_paces(capture, &job->settings.frames, CLI_TEXT);
		if (capture->nr_frames > 1 && !job->settings.frames.count)
			printf("\nThe draws of %zu frames were timed, which slowed them. This is the slowest; --frames shows others.\n",
			       capture->nr_frames);
	}
	for_frames(job, print_text);
}

static void print_table(struct job *job, bool counters, bool render_passes)
{
	const struct frames_value_row *means;
	size_t count;

	job->table = cli_table_new(stdout, job->format,
				   counters	 ? counter_columns :
				   render_passes ? render_pass_columns :
						   cell_columns);
	for (size_t i = 0; !counters && !render_passes && i < job->capture.nr_streams; i++)
		print_intervals(job, i);
	for_frames(job, counters      ? print_counters :
			render_passes ? print_render_passes :
					print_cells);
	means = frames_values_of(&job->capture, FRAMES_NO_FRAME, &count);
	print_values(job, means, counters ? count : 0);
	cli_table_end(job->table);
}

static void write_html(struct job *job, const char *path)
{
	FILE *out = cli_open_output(path, NULL);

	cli_check(frames_write_html(&job->capture, &job->settings, job->is_shown, out));
	cli_close_output(out, path);
}

void cli_frames_warn_of(const struct frames_capture *capture, const char *path)
{
	if (capture->ending.failure[0])
		warnx("%s: the capture is incomplete: %s", path, capture->ending.failure);
}

int report_frames(int argc, char **argv)
{
	static struct job job = { .top = DEFAULT_TOP };
	const char *html = NULL, *frames = NULL, *settings = NULL;
	bool counters = false, render_passes = false, percentiles = false, is_text;
	const struct cli_option options[] = {
		CLI_FORMAT_OPTIONS(&job.format),
		{ "html", 0, "OUT", "write one self-contained web page", cli_set_text, &html },
		{ "frames", 0, "LIST", "show only these, such as 100,200-204", cli_set_text,
		  &frames },
		{ "top", 0, "N", "how many draws text shows; 20 by default", cli_set_count,
		  &job.top },
		{ "counters", 0, NULL, "print each draw's counters instead", cli_set_flag,
		  &counters },
		{ "render-passes", 0, NULL, "print each render pass's time instead", cli_set_flag,
		  &render_passes },
		{ "percentiles", 0, NULL, "print only a live run's frame rate and percentiles",
		  cli_set_flag, &percentiles },
		CLI_SETTINGS_OPTION(&settings),
		{},
	};
	char **operands = cli_parse(argc, argv, &usage, options);
	int nr_ways = !!html + counters + render_passes + percentiles;

	if (!operands[0] || operands[1])
		cli_usage_error("give one capture");
	if (nr_ways > 1 || (html && job.format != CLI_TEXT))
		cli_usage_error(
			"give one of --html, --counters, --render-passes and --percentiles; and no format with --html");
	cli_frames_load_settings(&job.settings, settings);
	job.settings.frames.count = 0;
	cli_frames_set(&job.settings, "frames", frames);
	cli_check(frames_capture_read(&job.capture, operands[0]));
	if (percentiles && !job.capture.setup->is_live)
		errx(EXIT_FAILURE, "%s is of a replay; --percentiles needs a live run",
		     operands[0]);

	is_text = !nr_ways && job.format == CLI_TEXT;
	choose_frames(&job, operands[0], is_text ? 1 : html ? FRAMES_LIVE_PAGE_FRAMES : 0);
	if (!is_text)
		cli_frames_warn_of(&job.capture, operands[0]);
	if (html)
		write_html(&job, html);
	else if (percentiles)
		cli_frames_print_paces(&job.capture, &job.settings.frames, job.format);
	else if (is_text)
		print_all_text(&job);
	else
		print_table(&job, counters, render_passes);

	free(job.is_shown);
	frames_capture_free(&job.capture);
	frames_settings_free(&job.settings);
	return EXIT_SUCCESS;
}
