// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis.h"
#include "userspace/report/significance.h"
#include "userspace/stat/stat.h"

#define FALSE_DISCOVERIES 0.05
#define FLUKE 0.7
/* With this much of the frame spent on making the calls, the GPU waits for them. */
#define WAITING 0.9

/*
 * Smaller differences come from where things lie in memory, which no number of repeats averages
 * out. Between two processes they are larger.
 */
#define LEAST_PERCENT 3.0
#define LEAST_PERCENT_APART 8.0

const char *const frames_change_names[] = { "n/a", "same", "faster", "slower" };
const char *const frames_kind_names[] = { "draw", "dispatch", "clear", "blit" };
const char *const frames_source_names[] = { "pipeline", "driver", "device" };

enum figure {
	OF_FRAME = -1,
	OF_WALL = -2,
	OF_SUBMIT = -3
};

/* The passes of one variant, series and timing, by repeat. @scratch has room for as many. */
struct sample {
	const struct frames_pass_row **passes;
	size_t count;
	double *scratch;
};

/* @baselines has the moments of each draw and of the frame, in series 0. */
struct analyser {
	struct frames_analysis *analysis;
	const struct frames_pass_row *passes;
	size_t nr_passes;
	double least_variance;
	struct sample samples[2];
	struct stat_moments *baselines;
	double *p_values;
};

int frames_compare_numbers(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/*
 * Noise adds time, and on a busy machine does so to a third of the passes or more. A fastest pass
 * that stands alone is a fluke of the clock, which can charge a thread's time to the next span.
 */
double frames_summarise(double *passes, size_t count)
{
	size_t first, kept = MAX(count / 4, 1);
	double sum = 0;

	if (!count)
		return NAN;
	qsort(passes, count, sizeof(*passes), frames_compare_numbers);
	first = count > 2 && passes[0] < FLUKE * passes[1];
	for (size_t i = first; i < first + kept; i++)
		sum += passes[i];
	return sum / (double)kept;
}

static int by_repeat(const void *left, const void *right)
{
	const struct frames_pass_row *const *a = left, *const *b = right;

	return (int)(*a)->repeat - (int)(*b)->repeat;
}

static void gather(const struct analyser *analyser, struct sample *sample, __u32 variant,
		   __u32 series, __u32 timing)
{
	sample->count = 0;
	for (size_t i = 0; i < analyser->nr_passes; i++) {
		const struct frames_pass_row *pass = &analyser->passes[i];

		if (pass->variant == variant && pass->series == series && pass->timing == timing)
			sample->passes[sample->count++] = pass;
	}
	qsort(sample->passes, sample->count, sizeof(void *), by_repeat);
}

/* @part is an &enum figure, or an index of the passes' times. */
static __u64 time_of(const struct frames_pass_row *pass, long part)
{
	if (part >= 0)
		return part < (long)pass->times.count ? pass->times.words[part] : FRAMES_NO_TIME;
	return part == OF_FRAME ? pass->time_ns : part == OF_WALL ? pass->wall_ns : pass->submit_ns;
}

static struct stat_moments over_repeats(const struct sample *sample, long part)
{
	struct stat_moments moments = {};
	size_t count = 0;

	for (size_t i = 0; i < sample->count; i++) {
		__u64 time_ns = time_of(sample->passes[i], part);

		if (time_ns != FRAMES_NO_TIME)
			sample->scratch[count++] = (double)time_ns;
		if (i + 1 < sample->count &&
		    sample->passes[i + 1]->repeat == sample->passes[i]->repeat)
			continue;
		stat_moments_add(&moments, frames_summarise(sample->scratch, count));
		count = 0;
	}
	return moments;
}

static double mean_of(const struct sample *sample, long part)
{
	struct stat_moments moments = over_repeats(sample, part);

	return stat_moments_mean(&moments);
}

static struct report_estimate estimate_of(const struct analyser *analyser,
					  const struct stat_moments *moments)
{
	double stddev = stat_moments_stddev(moments), count = moments->count;

	return (struct report_estimate){ stat_moments_mean(moments),
					 stddev * stddev / count + analyser->least_variance,
					 count - 1 };
}

static const char *why_not(const struct frames_analysis *analysis, size_t draw, __u32 variant)
{
	const struct frames_trial_row *trial = analysis->trials[variant];

	if (!trial)
		return "";
	if (draw < analysis->nr_draws && trial->why_nots.count && trial->why_nots.words[draw])
		return frames_text(analysis->capture, trial->why_nots.words[draw]);
	return trial->why_not;
}

static void fill_cell(const struct analyser *analyser, size_t draw, __u32 variant)
{
	const struct frames_analysis *analysis = analyser->analysis;
	struct frames_cell *cell = frames_cell_at(analysis, draw, variant);
	long part = draw < analysis->nr_draws ? (long)draw : OF_FRAME;
	struct stat_moments own, base;

	*cell = (struct frames_cell){
		NAN, NAN, NAN, NAN, 0, FRAMES_UNKNOWN, why_not(analysis, draw, variant)
	};
	if (cell->why_not[0])
		return;
	own = over_repeats(&analyser->samples[0], part);
	if (!variant)
		analyser->baselines[draw] = own;
	base = analysis->series[variant] ? over_repeats(&analyser->samples[1], part) :
					   analyser->baselines[draw];
	cell->repeats = own.count;
	cell->mean_ns = stat_moments_mean(&own);
	cell->stddev_ns = stat_moments_stddev(&own);
	cell->percent = 100 * cell->mean_ns / stat_moments_mean(&base);
	if (!own.count)
		cell->why_not = analyser->samples[0].count ? "it could not be timed" :
							     "the run ended before it was measured";
	else if (!variant)
		cell->change = FRAMES_SAME;
	else if (own.count < 2 || base.count < 2)
		cell->why_not = "one repeat cannot be told apart from noise";
	else
		cell->p = report_welch(estimate_of(analyser, &own), estimate_of(analyser, &base));
}

/* Corrects together the tests of @count cells that lie @step apart. */
static int decide(const struct analyser *analyser, struct frames_cell *cells, size_t count,
		  size_t step)
{
	const struct frames_analysis *analysis = analyser->analysis;
	int error;

	for (size_t i = 0; i < count; i++)
		analyser->p_values[i] = cells[i * step].p;
	error = report_benjamini_hochberg(analyser->p_values, count);
	for (size_t i = 0; i < count; i++) {
		struct frames_cell *cell = &cells[i * step];
		size_t variant = (cell - analysis->cells) / (analysis->nr_draws + 1);
		double least = analysis->series[variant] ? LEAST_PERCENT_APART : LEAST_PERCENT;

		cell->p = analyser->p_values[i];
		if (isnan(cell->p))
			continue;
		if (cell->p > FALSE_DISCOVERIES || !(fabs(cell->percent - 100) >= least))
			cell->change = FRAMES_SAME;
		else
			cell->change = cell->percent < 100 ? FRAMES_FASTER : FRAMES_SLOWER;
	}
	return error;
}

static void gather_both(struct analyser *analyser, __u32 variant, __u32 timing)
{
	__u32 series = analyser->analysis->series[variant];

	gather(analyser, &analyser->samples[0], variant, series, timing);
	gather(analyser, &analyser->samples[1], 0, series, timing);
}

/* Each variant's draws are corrected alone, or one that changes all would excuse false marks. */
static int fill_variant(struct analyser *analyser, __u32 variant)
{
	struct frames_analysis *analysis = analyser->analysis;

	gather_both(analyser, variant, analysis->frame->timing);
	for (size_t draw = 0; draw < analysis->nr_draws; draw++)
		fill_cell(analyser, draw, variant);
	if (!analysis->capture->setup->is_live)
		gather_both(analyser, variant, FRAMES_TIME_FRAME);
	fill_cell(analyser, analysis->nr_draws, variant);
	analysis->submit_ns[variant] = mean_of(&analyser->samples[0], OF_SUBMIT);
	if (!variant)
		analysis->wall_ns = mean_of(&analyser->samples[0], OF_WALL);
	return decide(analyser, frames_cell_at(analysis, 0, variant), analysis->nr_draws, 1);
}

/* The layer's calls count on a software renderer, and on a GPU that has to wait for them. */
static void doubt_slowdown(const struct frames_analysis *analysis, size_t variant)
{
	const struct frames_stream_row *stream =
		&analysis->capture->streams[analysis->frame->stream];
	struct frames_cell *cell = frames_cell_at(analysis, analysis->nr_draws, variant);
	double more_ns = cell->mean_ns * (1 - 100 / cell->percent);

	if (cell->change != FRAMES_SLOWER || !analysis->capture->variants[variant].effects[0] ||
	    !(stream->is_software || analysis->submit_ns[variant] > WAITING * cell->mean_ns))
		return;
	for (int api = 0; api < FRAMES_NR_APIS; api++) {
		if (strcmp(stream->api, frames_api_names[api]) != 0 ||
		    more_ns > (double)analysis->nr_draws * frames_backends[api]->draw_cost_ns)
			continue;
		cell->change = FRAMES_UNKNOWN;
		cell->why_not = "putting it on so many small draws may cost that much";
	}
}

/* A deviation above the mean alone would mark one in six of draws that are all alike. */
static void find_hot_draws(const struct analyser *analyser)
{
	struct frames_analysis *analysis = analyser->analysis;
	struct stat_moments moments = {};
	double *sorted = analyser->p_values, least_ns;

	for (size_t i = 0; i < analysis->nr_draws; i++) {
		double time_ns = frames_cell_at(analysis, i, 0)->mean_ns;

		if (isnan(time_ns))
			continue;
		sorted[moments.count] = time_ns;
		stat_moments_add(&moments, time_ns);
		analysis->draws_ns += time_ns;
	}
	if (moments.count < 2)
		return;
	qsort(sorted, moments.count, sizeof(*sorted), frames_compare_numbers);
	least_ns = fmin(moments.mean + stat_moments_stddev(&moments), analysis->draws_ns / 2);
	least_ns = fmax(least_ns, 2 * sorted[(moments.count - 1) / 2]);
	for (size_t i = 0; i < analysis->nr_draws; i++)
		analysis->is_hot[i] = frames_cell_at(analysis, i, 0)->mean_ns > least_ns;
}

static void find_render_passes(struct analyser *analyser)
{
	struct frames_analysis *analysis = analyser->analysis;
	struct frames_render_pass *pass = NULL;

	gather(analyser, &analyser->samples[0], 0, 0, FRAMES_TIME_STAMPS);
	for (size_t i = 0; i < analysis->nr_draws; i++) {
		__u32 number = frames_draw_words(analysis->frame, i)[FRAMES_DRAW_RENDER_PASS];
		double draw_ns = frames_cell_at(analysis, i, 0)->mean_ns;

		if (!pass || pass->number != number) {
			double time_ns =
				mean_of(&analyser->samples[0], (long)(analysis->nr_draws + number));

			pass = &analysis->render_passes[analysis->nr_render_passes++];
			*pass = (struct frames_render_pass){ number, i, i, isnan(time_ns),
							     time_ns };
		}
		pass->last = i;
		if (pass->is_estimated && !isnan(draw_ns))
			pass->mean_ns = draw_ns + (isnan(pass->mean_ns) ? 0 : pass->mean_ns);
	}
}

/* Rows are in the order of their frames. */
static size_t first_of(const void *rows, size_t count, size_t size, size_t offset, __u64 frame)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;
		__u32 found;

		memcpy(&found, (const char *)rows + middle * size + offset, sizeof(found));
		if (found < frame)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

#define FIRST_OF(capture, table, number)                                      \
	((capture)->table + first_of((capture)->table, (capture)->nr_##table, \
				     sizeof(*(capture)->table),               \
				     offsetof(typeof(*(capture)->table), frame), number))

const struct frames_value_row *frames_values_of(const struct frames_capture *capture, __u32 frame,
						size_t *count)
{
	const struct frames_value_row *first = FIRST_OF(capture, values, frame);

	*count = FIRST_OF(capture, values, frame + 1ULL) - first;
	return first;
}

bool frames_is_current(const struct frames_capture *capture, size_t frame)
{
	const struct frames_frame_row *row = &capture->frames[frame];

	return frame + 1 == capture->nr_frames || row[1].stream != row->stream ||
	       row[1].number != row->number;
}

static int set_up(struct analyser *analyser, size_t frame)
{
	struct frames_analysis *analysis = analyser->analysis;
	const struct frames_capture *capture = analysis->capture;
	const struct frames_trial_row *end = FIRST_OF(capture, trials, frame + 1);
	double tick_ns = (double)capture->streams[analysis->frame->stream].tick_fs / 1e6;
	struct arena *arena = &analysis->arena;
	size_t nr_rows = analysis->nr_draws + 1;

	for (const struct frames_trial_row *row = FIRST_OF(capture, trials, frame); row < end;
	     row++)
		analysis->trials[row->variant] = row;
	analysis->values = frames_values_of(capture, frame, &analysis->nr_values);
	analyser->passes = FIRST_OF(capture, passes, frame);
	analyser->nr_passes = FIRST_OF(capture, passes, frame + 1) - analyser->passes;
	analysis->nr_passes = analyser->nr_passes;
	for (size_t i = 0; i < analyser->nr_passes; i++) {
		const struct frames_pass_row *pass = &analyser->passes[i];

		analysis->nr_void += pass->nr_void;
		if (pass->variant)
			analysis->series[pass->variant] = pass->series;
	}
	/* Repeats that agree to the tick are still no more exact than a tick. */
	tick_ns = analysis->frame->clock == FRAMES_CLOCK_GPU ? fmax(tick_ns, 1) : 1;
	analyser->least_variance = tick_ns * tick_ns / 6;

	for (int i = 0; i < 2; i++) {
		analyser->samples[i].passes =
			arena_array(arena, analyser->nr_passes + 1, sizeof(void *));
		analyser->samples[i].scratch =
			arena_array(arena, analyser->nr_passes + 1, sizeof(double));
	}
	analyser->p_values = arena_array(arena, nr_rows + capture->nr_variants, sizeof(double));
	analysis->cells =
		arena_array(arena, nr_rows * capture->nr_variants, sizeof(*analysis->cells));
	analyser->baselines = arena_array(arena, nr_rows, sizeof(*analyser->baselines));
	analysis->is_hot = arena_array(arena, nr_rows, sizeof(bool));
	analysis->render_passes = arena_array(arena, nr_rows, sizeof(*analysis->render_passes));
	return arena->failed ? -ENOMEM : 0;
}

int frames_analyse(struct frames_analysis *analysis, const struct frames_capture *capture,
		   size_t frame, const struct frames_settings *settings)
{
	struct analyser analyser = { .analysis = analysis };
	int error;

	*analysis = (struct frames_analysis){ .capture = capture,
					      .frame = &capture->frames[frame],
					      .nr_draws = capture->frames[frame].draws.count,
					      .sentence = "",
					      .advice = "" };
	error = set_up(&analyser, frame);
	for (size_t i = 0; !error && i < capture->nr_variants; i++)
		error = fill_variant(&analyser, i);
	error = error ?:
			decide(&analyser, frames_cell_at(analysis, analysis->nr_draws, 0),
			       capture->nr_variants, analysis->nr_draws + 1);
	if (error)
		return error;
	for (size_t i = 1; i < capture->nr_variants; i++)
		doubt_slowdown(analysis, i);
	find_hot_draws(&analyser);
	find_render_passes(&analyser);
	return capture->setup->is_live ? 0 : frames_judge(analysis, settings);
}

void frames_analysis_free(struct frames_analysis *analysis)
{
	arena_free(&analysis->arena);
}

static int by_time(const void *left, const void *right, void *analysis)
{
	__u32 a = *(const __u32 *)left, b = *(const __u32 *)right;
	double a_ns = fmax(frames_cell_at(analysis, a, 0)->mean_ns, -1);
	double b_ns = fmax(frames_cell_at(analysis, b, 0)->mean_ns, -1);

	return frames_compare_numbers(&b_ns, &a_ns) ?: (int)a - (int)b;
}

__u32 *frames_rank_draws(const struct frames_analysis *analysis)
{
	__u32 *draws = calloc(analysis->nr_draws + 1, sizeof(*draws));

	for (size_t i = 0; draws && i < analysis->nr_draws; i++)
		draws[i] = i;
	if (draws)
		qsort_r(draws, analysis->nr_draws, sizeof(*draws), by_time, (void *)analysis);
	return draws;
}
