// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis.h"
#include "compare.h"
#include "driver/model/env.h"
#include "userspace/capture/matrix.h"
#include "userspace/lib/array.h"
#include "userspace/report/significance.h"

#define NR_BATCHES 20
/* A GPU need not shade just the same fragments each time. */
#define SIZE_TOLERANCE 0.02

static int add(struct frames_differences *list, struct frames_difference difference,
	       const struct report_estimate estimates[2])
{
	struct frames_difference *room = xpmu_append(list->items, list->count);

	if (!room)
		return xpmu_no_memory();
	*room = difference;
	room->mean_ns[0] = estimates[0].value;
	room->mean_ns[1] = estimates[1].value;
	room->p_value = difference.is_unlike ? NAN : report_welch(estimates[0], estimates[1]);
	return 0;
}

/* Neighbouring frames are alike, so the test is on the means of long stretches. */
static struct report_estimate estimate_pace(const struct frames_pace *pace)
{
	size_t count = pace->nr_counted < NR_BATCHES ? pace->nr_counted : NR_BATCHES;
	double batches[NR_BATCHES] = {};
	struct report_estimate estimate;

	for (size_t i = 0; i < count; i++) {
		size_t first = i * pace->nr_counted / count,
		       end = (i + 1) * pace->nr_counted / count;

		for (size_t j = first; j < end; j++)
			batches[i] += pace->counted_ns[j] / (double)(end - first);
	}
	estimate = report_estimate_batches(batches, count);
	estimate.value = pace->mean_ns;
	return estimate;
}

static int compare_paces(const struct frames_capture captures[2], struct frames_differences *list)
{
	struct report_estimate estimates[2] = {};
	size_t most[2] = {};
	int error = 0;

	for (int side = 0; side < 2; side++) {
		for (size_t i = 0; !error && i < captures[side].nr_streams; i++) {
			struct frames_pace pace;

			error = frames_find_pace(&pace, &captures[side], i, NULL);
			if (!error && pace.count > most[side]) {
				most[side] = pace.count;
				estimates[side] = estimate_pace(&pace);
			}
			arena_free(&pace.arena);
		}
	}
	if (error || !most[0] || !most[1])
		return error;
	return add(list,
		   (struct frames_difference){
			   .frame = FRAMES_NO_FRAME, .draw = FRAMES_WHOLE_FRAME, .label = "" },
		   estimates);
}

static const char *text_of(const struct frames_analysis *analysis, size_t draw, int word)
{
	return frames_text(analysis->capture, frames_draw_words(analysis->frame, draw)[word]);
}

static bool have_same_draws(const struct frames_analysis analyses[2])
{
	bool are_same = analyses[0].nr_draws == analyses[1].nr_draws &&
			analyses[0].frame->timing == analyses[1].frame->timing;

	for (size_t i = 0; are_same && i < analyses->nr_draws; i++)
		are_same = !strcmp(text_of(&analyses[0], i, FRAMES_DRAW_NAME),
				   text_of(&analyses[1], i, FRAMES_DRAW_NAME));
	return are_same;
}

/* NaN if it was not counted. */
static double size_of(const struct frames_analysis *analysis, size_t draw, const char *name)
{
	for (size_t i = 0; i < analysis->nr_values; i++) {
		const struct frames_value_row *row = &analysis->values[i];

		if (draw < row->draws.count && !strcmp(row->name, name))
			return capture_number_of(row->draws.words[draw]);
	}
	return NAN;
}

/* A game that animates by the clock makes the same calls in each run, but shows other things. */
static bool are_unlike(const struct frames_analysis analyses[2], size_t draw)
{
	static const char *const sizes[] = { FRAMES_VERTICES, FRAMES_FRAGMENT_INVOCATIONS,
					     FRAMES_COMPUTE_INVOCATIONS };

	for (size_t i = 0; i < XPMU_COUNT(sizes); i++) {
		double a = size_of(&analyses[0], draw, sizes[i]);
		double b = size_of(&analyses[1], draw, sizes[i]);

		if (fabs(a - b) > SIZE_TOLERANCE * fmax(a, b))
			return true;
	}
	return strcmp(text_of(&analyses[0], draw, FRAMES_DRAW_LABEL),
		      text_of(&analyses[1], draw, FRAMES_DRAW_LABEL)) != 0;
}

static int add_cells(const struct frames_analysis analyses[2], __u32 draw,
		     struct frames_differences *list)
{
	struct frames_difference difference = { .frame = analyses->frame->number,
						.draw = draw,
						.label = "" };
	struct report_estimate estimates[2];

	for (int side = 0; side < 2; side++) {
		const struct frames_cell *cell =
			frames_cell_at(&analyses[side],
				       draw == FRAMES_WHOLE_FRAME ? analyses[side].nr_draws : draw,
				       0);

		estimates[side] =
			(struct report_estimate){ cell->mean_ns,
						  cell->stddev_ns * cell->stddev_ns / cell->repeats,
						  cell->repeats - 1.0 };
	}
	if (draw != FRAMES_WHOLE_FRAME) {
		difference.label = text_of(&analyses[1], draw, FRAMES_DRAW_LABEL);
		difference.is_unlike = are_unlike(analyses, draw);
	}
	return add(list, difference, estimates);
}

static int compare_frame(const struct frames_capture captures[2], const size_t rows[2],
			 const struct frames_settings *settings, struct frames_differences *list)
{
	struct frames_analysis analyses[2] = {};
	size_t nr_draws;
	int error = 0;

	for (int side = 0; !error && side < 2; side++)
		error = frames_analyse(&analyses[side], &captures[side], rows[side], settings);
	if (!error && analyses[0].frame->clock != analyses[1].frame->clock)
		error = xpmu_fail(-EINVAL, "the captures were timed by different clocks");
	error = error ?: add_cells(analyses, FRAMES_WHOLE_FRAME, list);
	nr_draws = !error && have_same_draws(analyses) ? analyses->nr_draws : 0;
	list->nr_unmatched += !error && !nr_draws && (analyses[0].nr_draws || analyses[1].nr_draws);
	for (size_t i = 0; !error && i < nr_draws; i++)
		error = add_cells(analyses, i, list);
	for (int side = 0; side < 2; side++)
		frames_analysis_free(&analyses[side]);
	return error;
}

static int correct(struct frames_differences *list)
{
	struct frames_difference *differences = list->items;
	double *p_values = calloc(list->count + 1, sizeof(*p_values));
	int error;

	if (!p_values)
		return xpmu_no_memory();
	for (size_t i = 0; i < list->count; i++)
		p_values[i] = differences[i].p_value;
	error = report_holm(p_values, list->count);
	for (size_t i = 0; i < list->count; i++)
		differences[i].p_value = p_values[i];
	free(p_values);
	return error;
}

int frames_compare(const struct frames_capture captures[2], const struct frames_settings *settings,
		   struct frames_differences *differences)
{
	size_t rows[2] = {};
	int error = 0;

	if (captures[0].setup->is_live != captures[1].setup->is_live)
		return xpmu_fail(-EINVAL, "a live run cannot be compared with a replay");
	if (captures->setup->is_live)
		return compare_paces(captures, differences);
	while (!error && rows[0] < captures[0].nr_frames && rows[1] < captures[1].nr_frames) {
		__u32 a = captures[0].frames[rows[0]].number,
		      b = captures[1].frames[rows[1]].number;

		if (a < b || !frames_is_current(&captures[0], rows[0])) {
			rows[0]++;
			continue;
		}
		if (a == b && frames_is_current(&captures[1], rows[1]))
			error = compare_frame(captures, rows, settings, differences);
		rows[1]++;
	}
	return error ?: correct(differences);
}
