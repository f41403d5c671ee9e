// SPDX-License-Identifier: GPL-2.0-or-later
/* A capture of frames, for reading in a terminal. */
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "frames.h"
#include "reports.h"
#include "userspace/capture/matrix.h"

#define WIDTH 100
#define CELL_WIDTH 5
#define MAX_RENDER_PASSES 20

static void print_paragraph(const char *lead, const char *text)
{
	int indent = (int)strlen(lead), column = printf("%s", lead);

	while (*text) {
		int length = (int)strcspn(text, " ");

		if (column > indent && column + 1 + length > WIDTH)
			column = printf("\n%*s", indent, "") - 1;
		column += printf("%s%.*s", column > indent ? " " : "", length, text);
		text += length + strspn(text + length, " ");
	}
	putchar('\n');
}

static void print_note(void *data, const char *text)
{
	(void)data;
	print_paragraph("- ", text);
}

void cli_frames_print_heading(const struct frames_capture *capture)
{
	const struct frames_setup_row *setup = capture->setup;
	const struct capture_run *run = &capture->run;
	char started[XPMU_NAME_SIZE];

	printf(setup->trace[0] ? "Trace:    %s\n" : "Command:  %s\n",
	       setup->trace[0] ? setup->trace : run->command);
	if (capture->ending.exit_status)
		printf("Exit:     status %u\n", capture->ending.exit_status);
	for (size_t i = 0; i < capture->nr_streams; i++)
		printf("Renderer: %s; %s %s; %s\n", capture->streams[i].model,
		       capture->streams[i].driver, capture->streams[i].version,
		       capture->streams[i].api);
	if (setup->is_live && capture->variants->effects[0])
		printf("Override: %s\n", capture->variants->name);
	if (setup->draws[0])
		printf("Draws:    limited to %s\n", setup->draws);
	printf("Recorded: %s by %s on %s\n", capture_run_started(run, started), run->writer,
	       run->host);
	if (capture->ending.failure[0] || capture->nr_notes)
		putchar('\n');
	if (capture->ending.failure[0])
		print_paragraph("The capture is incomplete: ", capture->ending.failure);
	for (size_t i = 0; i < capture->nr_notes; i++)
		print_note(NULL, capture->notes[i].text);
}

static void print_counters(const struct frames_value_row *values, size_t count)
{
	static const struct cli_column columns[] = {
		{ "counter", 0, 0 },
		{ "per frame", CLI_RIGHT, 0 },
		{ "unit", CLI_OPTIONAL, 0 },
		{ "source", 0, 0 },
		{ "status", CLI_OPTIONAL, 0 },
		{ "simulated", CLI_OPTIONAL, 0 },
		{},
	};
	struct cli_table *table;

	if (!count)
		return;
	putchar('\n');
	table = cli_table_new(stdout, CLI_TEXT, columns);
	for (const struct frames_value_row *row = values; row < values + count; row++) {
		cli_table_text(table, row->name);
		cli_report_number(table, CLI_TEXT, capture_number_of(row->total));
		cli_table_text(table, row->unit);
		cli_table_text(table, frames_source_names[row->source]);
		cli_table_text(table, row->status ? xpmu_status_name(row->status) : NULL);
		cli_table_bool(table, row->is_simulated);
	}
	cli_table_end(table);
}

void cli_frames_print_paces(const struct frames_capture *capture,
			    const struct frames_ranges *chosen, enum cli_format format)
{
	static const struct cli_column columns[] = {
		{ "program", 0, 0 },
		{ "pid", CLI_RIGHT, 0 },
		{ "api", 0, 0 },
		{ "frames", CLI_RIGHT, 0 },
		{ "fps", CLI_RIGHT, 0 },
		{ "mean_ms", CLI_RIGHT, 0 },
		{ "stddev_ms", CLI_DATA_ONLY, 0 },
		{ "p50_ms", CLI_RIGHT, 0 },
		{ "p90_ms", CLI_RIGHT, 0 },
		{ "p95_ms", CLI_RIGHT, 0 },
		{ "p99_ms", CLI_RIGHT, 0 },
		{ "p99.9_ms", CLI_RIGHT, 0 },
		{ "max_ms", CLI_RIGHT, 0 },
		{ "cpu_ms", CLI_RIGHT, 0 },
		{},
	};
	struct cli_table *table = cli_table_new(stdout, format, columns);
	const struct frames_value_row *values;
	size_t count;

	for (size_t i = 0; i < capture->nr_streams; i++) {
		struct frames_pace pace;

		cli_check(frames_find_pace(&pace, capture, i, chosen));
		cli_table_text(table, capture->streams[i].program);
		cli_table_integer(table, capture->streams[i].pid);
		cli_table_text(table, capture->streams[i].api);
		cli_table_integer(table, pace.nr_chosen);
		cli_table_number(table, 1e9 / pace.mean_ns, 1);
		cli_table_number(table, pace.mean_ns / 1e6, 3);
		cli_table_number(table, pace.stddev_ns / 1e6, 3);
		for (size_t j = 0; j < FRAMES_NR_PERCENTILES; j++)
			cli_table_number(table,
					 frames_percentile(&pace, frames_percentiles[j]) / 1e6, 3);
		cli_table_number(table, pace.cpu_ns / 1e6, 3);
		arena_free(&pace.arena);
	}
	cli_table_end(table);
	values = frames_values_of(capture, FRAMES_NO_FRAME, &count);
	print_counters(values, format == CLI_TEXT ? count : 0);
}

void cli_frames_print_brief(FILE *out, const struct frames_capture *capture,
			    const struct frames_settings *settings)
{
	bool is_live = capture->setup->is_live;

	for (size_t i = 0; i < capture->nr_notes; i++)
		fprintf(out, "xpmu: %s\n", capture->notes[i].text);
	for (size_t i = 0; is_live && i < capture->nr_streams; i++) {
		struct frames_pace pace;

		cli_check(frames_find_pace(&pace, capture, i, NULL));
		if (pace.count)
			fprintf(out,
				"xpmu: %s: %zu frames at %.1f a second; median %.3f ms, 99th percentile %.3f ms\n",
				capture->streams[i].program, pace.count, 1e9 / pace.mean_ns,
				frames_percentile(&pace, 50) / 1e6,
				frames_percentile(&pace, 99) / 1e6);
		arena_free(&pace.arena);
	}
	for (size_t i = 0; !is_live && i < capture->nr_frames; i++) {
		struct frames_analysis analysis;

		if (!frames_is_current(capture, i))
			continue;
		cli_check(frames_analyse(&analysis, capture, i, settings));
		fprintf(out, "xpmu: frame %u, %.3f ms, draws: %zu. %s\n", analysis.frame->number,
			frames_cell_at(&analysis, analysis.nr_draws, 0)->mean_ns / 1e6,
			analysis.nr_draws, analysis.sentence);
		frames_analysis_free(&analysis);
	}
}

static void print_verdict(const struct frames_analysis *analysis,
			  const struct frames_settings *settings)
{
	const char *lead = "Parts:    ";

	print_paragraph("Verdict:  ", analysis->sentence);
	if (analysis->advice[0])
		print_paragraph("Try:      ", analysis->advice);
	for (size_t i = 0; analysis->shares && i < settings->nr_rules; i++) {
		if (!(analysis->shares[i] >= 0.005))
			continue;
		printf("%s%s %.0f%%", lead, settings->rules[i].name, 100 * analysis->shares[i]);
		lead = ", ";
	}
	if (lead[0] == ',')
		putchar('\n');
}

static void print_variants(const struct frames_analysis *analysis)
{
	static const struct cli_column columns[] = {
		{ "#", CLI_RIGHT, 0 },	       { "variant", 0, 0 },
		{ "mean_ms", CLI_RIGHT, 0 },   { "stddev_ms", CLI_RIGHT, 0 },
		{ "percent", CLI_RIGHT, 0 },   { "verdict", 0, 0 },
		{ "reason", CLI_OPTIONAL, 0 }, {},
	};
	struct cli_table *table = cli_table_new(stdout, CLI_TEXT, columns);

	for (size_t i = 0; i < analysis->capture->nr_variants; i++) {
		const struct frames_cell *cell = frames_cell_at(analysis, analysis->nr_draws, i);

		cli_table_integer(table, i);
		cli_table_text(table, analysis->capture->variants[i].name);
		cli_table_number(table, cell->mean_ns / 1e6, 3);
		cli_table_number(table, cell->stddev_ns / 1e6, 3);
		cli_table_number(table, cell->percent, 1);
		cli_table_text(table, i ? frames_change_names[cell->change] : NULL);
		cli_table_text(table, cell->why_not);
	}
	cli_table_end(table);
}

/* The marks say all that the colours do. */
static void print_cell(const struct frames_cell *cell, bool has_colour)
{
	static const char marks[] = { [FRAMES_UNKNOWN] = '?',
				      [FRAMES_SAME] = ' ',
				      [FRAMES_FASTER] = '<',
				      [FRAMES_SLOWER] = '>' };
	bool is_painted = has_colour && cell->change > FRAMES_SAME;
	bool is_strong = cell->percent < 50 || cell->percent > 200;

	if (is_painted)
		printf("\033[97;48;5;%dm", cell->change == FRAMES_FASTER ? (is_strong ? 28 : 22) :
									   (is_strong ? 124 : 52));
	if (isfinite(cell->percent))
		printf("%*.0f%c", CELL_WIDTH - 1, fmin(cell->percent, 9999), marks[cell->change]);
	else
		printf("%*s ", CELL_WIDTH - 1, "n/a");
	if (is_painted)
		fputs("\033[m", stdout);
}

static bool has_column(const struct frames_analysis *analysis, size_t variant)
{
	return variant && frames_cell_at(analysis, analysis->nr_draws, variant)->repeats;
}

static void print_draw(const struct frames_analysis *analysis, __u32 draw, bool has_colour)
{
	const struct frames_capture *capture = analysis->capture;
	const __u64 *words = frames_draw_words(analysis->frame, draw);
	const char *label = frames_text(capture, words[FRAMES_DRAW_LABEL]);
	double time_ns = frames_cell_at(analysis, draw, 0)->mean_ns;

	printf("%5u %-3s ", draw, analysis->is_hot[draw] ? "hot" : "");
	if (isnan(time_ns))
		printf("%10s ", "n/a");
	else
		printf("%10.1f ", time_ns / 1e3);
	for (size_t i = 0; i < capture->nr_variants; i++) {
		if (has_column(analysis, i))
			print_cell(frames_cell_at(analysis, draw, i), has_colour);
	}
	printf(" %s%s%s\n", frames_text(capture, words[FRAMES_DRAW_NAME]), label[0] ? ": " : "",
	       label);
}

static void print_draws(const struct frames_analysis *analysis, size_t count)
{
	__u32 *ranks = cli_need(frames_rank_draws(analysis));
	bool has_colour = isatty(STDOUT_FILENO) && !getenv("NO_COLOR");
	size_t nr_columns = 0;

	count = MIN(count, analysis->nr_draws);
	printf("\nThe slowest draws, %zu of %zu%s\n%5s %3s %10s ", count, analysis->nr_draws,
	       frames_draws_are_estimated(analysis->frame) ? " (estimated)" : "", "DRAW", "",
	       "MEAN_US");
	for (size_t i = 0; i < analysis->capture->nr_variants; i++) {
		if (has_column(analysis, i))
			nr_columns += printf("%*s#%zu ", CELL_WIDTH - 3 - (i > 9), "", i) > 0;
	}
	puts(" CALL");
	for (size_t i = 0; i < count; i++)
		print_draw(analysis, ranks[i], has_colour);
	free(ranks);
	if (nr_columns)
		puts("Cells are percentages of the baseline: < is faster and > slower, beyond the noise.");
}

static void print_render_passes(const struct frames_analysis *analysis)
{
	static const struct cli_column columns[] = {
		{ "render pass", CLI_RIGHT, 0 },    { "draws", CLI_RIGHT, 0 },
		{ "mean_ms", CLI_RIGHT, 0 },	    { "estimated", CLI_OPTIONAL, 0 },
		{ "first label", CLI_OPTIONAL, 0 }, {},
	};
	struct cli_table *table = cli_table_new(stdout, CLI_TEXT, columns);

	putchar('\n');
	for (size_t i = 0; i < MIN(analysis->nr_render_passes, MAX_RENDER_PASSES); i++) {
		const struct frames_render_pass *pass = &analysis->render_passes[i];
		const __u64 *first = frames_draw_words(analysis->frame, pass->first);
		char draws[32];

		snprintf(draws, sizeof(draws), "%u-%u", pass->first, pass->last);
		cli_table_integer(table, pass->number);
		cli_table_text(table, draws);
		cli_table_number(table, pass->mean_ns / 1e6, 3);
		cli_table_bool(table, pass->is_estimated);
		cli_table_text(table, frames_text(analysis->capture, first[FRAMES_DRAW_LABEL]));
	}
	cli_table_end(table);
	if (analysis->nr_render_passes > MAX_RENDER_PASSES)
		printf("and %zu more, which --render-passes lists\n",
		       analysis->nr_render_passes - MAX_RENDER_PASSES);
}

void cli_frames_print_frame(const struct frames_analysis *analysis,
			    const struct frames_settings *settings, size_t nr_draws)
{
	const struct frames_cell *whole = frames_cell_at(analysis, analysis->nr_draws, 0);
	bool is_live = analysis->capture->setup->is_live;

	printf("\nFrame:    %u, in %.3f ms by the %s clock", analysis->frame->number,
	       whole->mean_ns / 1e6, frames_clock_names[analysis->frame->clock]);
	if (!is_live) {
		printf(" (%.3f ms elapsed); repeats: %u, passes: %zu\n", analysis->wall_ns / 1e6,
		       whole->repeats, analysis->nr_passes);
		print_verdict(analysis, settings);
	}
	putchar('\n');
	frames_explain(analysis, print_note, NULL);
	if (!is_live) {
		putchar('\n');
		print_variants(analysis);
	}
	if (analysis->nr_draws) {
		print_draws(analysis, nr_draws);
		print_render_passes(analysis);
	}
	print_counters(analysis->values, analysis->nr_values);
}
