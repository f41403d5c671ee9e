// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compare.h"
#include "series.h"
#include "significance.h"
#include "userspace/lib/error.h"

#define MAX_BATCHES 20
#define SIGNIFICANCE 0.05
/* Two runs of one program seldom differ more in their relative variance. */
#define MAX_VARIANCE_RATIO 4

const char *report_verdict_name(enum report_verdict verdict)
{
	static const char *const names[] = { "n/a",   "same",	"unclear", "better",
					     "worse", "higher", "lower" };

	return names[verdict];
}

/* Each row's level over all points but one. */
static void leave_out(struct report *report, const struct report_series *series, size_t left_out,
		      double (*levels)[MAX_BATCHES])
{
	const struct xpmu_value *results;

	for (size_t row = 0; row < report->nr_counters; row++) {
		double sum = 0, measured_ns = 0;

		for (size_t point = 0; point < series->nr_points; point++) {
			const struct report_cell *cell = report_series_cell(series, point, row);

			if (point != left_out && cell->measured_ns) {
				sum += cell->level * cell->measured_ns;
				measured_ns += cell->measured_ns;
			}
		}
		levels[row][left_out] = measured_ns ? sum / measured_ns : NAN;
		report->inputs[row] = report->rows[row].total;
		report->inputs[row].value = levels[row][left_out];
	}
	results = report_metric_levels(report);
	for (size_t row = report->nr_counters; row < report->nr_rows; row++)
		levels[row][left_out] = results[row - report->nr_counters].value;
}

/*
 * The jackknife: how far a level moves without a batch says what that batch adds to its noise.
 * Unlike a batch's own ratio, that exists when the batch is idle.
 */
static int estimate_rows(struct report *report, struct report_estimate *estimates)
{
	double(*levels)[MAX_BATCHES] = calloc(report->nr_rows, sizeof(*levels));
	struct report_series series = {};
	int error = levels ? report_series_build(report, MAX_BATCHES, false, &series) :
			     xpmu_no_memory();

	for (size_t point = 0; !error && point < series.nr_points; point++)
		leave_out(report, &series, point, levels);
	for (size_t row = 0; !error && row < report->nr_rows; row++) {
		estimates[row] = report_estimate_batches(levels[row], series.nr_points);
		estimates[row].variance *= pow((double)series.nr_points - 1, 2);
		estimates[row].value = report->rows[row].level;
	}
	report_series_free(&series);
	free(levels);
	return error;
}

/*
 * A total is as uncertain as its level. A run's length is its work over the rate of that, and so as
 * uncertain as its steadiest rate; its estimate goes after the rows'.
 */
static void estimate_totals(const struct report *report, struct report_estimate *estimates)
{
	struct report_estimate *elapsed = &estimates[report->nr_rows];

	*elapsed = (struct report_estimate){ report->elapsed.level, NAN, 0 };
	for (size_t i = 0; i < report->nr_rows; i++) {
		const struct report_row *row = &report->rows[i];
		struct report_estimate *estimate = &estimates[i];
		double variance = estimate->variance * pow(elapsed->value / row->level, 2);

		if (row->counter && row->is_rate && isfinite(variance) &&
		    !(variance >= elapsed->variance)) {
			elapsed->variance = variance;
			elapsed->freedom = estimate->freedom;
		}
		if (row->is_rate && row->level)
			estimate->variance *= pow(row->total.value / row->level, 2);
		estimate->value = row->total.value;
	}
}

/* A new stall makes a run's rates look noisy, and must not hide the time that it adds. */
static void limit_noise(struct report_estimate *elapsed, const struct report_estimate *other)
{
	double most = MAX_VARIANCE_RATIO * other->variance * pow(elapsed->value / other->value, 2);

	if (elapsed->variance > most) {
		elapsed->variance = most;
		elapsed->freedom = other->freedom;
	}
}

static void compare_totals(struct report *const reports[2],
			   struct report_estimate *const estimates[2], struct report_change *change)
{
	struct report_estimate *elapsed[2];

	for (int side = 0; side < 2; side++) {
		estimate_totals(reports[side], estimates[side]);
		elapsed[side] = &estimates[side][reports[side]->nr_rows];
		change->rows[side] = &reports[side]->elapsed;
	}
	limit_noise(elapsed[0], elapsed[1]);
	limit_noise(elapsed[1], elapsed[0]);
}

/* A counter that is there twice meets its namesakes in order. */
static size_t pair_rows(struct report *const reports[2], struct report_change *changes)
{
	size_t count = reports[0]->nr_rows;

	for (size_t i = 0; i < count; i++)
		changes[i].rows[0] = &reports[0]->rows[i];
	for (size_t i = 0; i < reports[1]->nr_rows; i++) {
		const struct report_row *row = &reports[1]->rows[i];
		size_t match = 0;

		while (match < reports[0]->nr_rows &&
		       (changes[match].rows[1] || strcmp(changes[match].rows[0]->name, row->name) ||
			!changes[match].rows[0]->counter != !row->counter))
			match++;
		changes[match < reports[0]->nr_rows ? match : count++].rows[1] = row;
	}
	return count;
}

static const char *obstacle_of(const struct report_row *a, const struct report_row *b)
{
	if (!isfinite(a->level) || !isfinite(b->level))
		return "no value";
	if (a->total.status >= XPMU_STATUS_SATURATED || b->total.status >= XPMU_STATUS_SATURATED)
		return "not counted in full";
	if (a->user_only != b->user_only)
		return "only one counts the kernel";
	if (a->simulated != b->simulated)
		return "only one is simulated";
	if (strcmp(a->unit, b->unit) != 0)
		return "the units differ";
	return strcmp(a->formula, b->formula) ? "the formulas differ" : NULL;
}

static void show(struct report_change *change, bool by_totals)
{
	const struct report_row *shown = change->rows[1] ?: change->rows[0];

	change->unit = by_totals ? shown->unit : shown->shown_unit;
	for (int side = 0; side < 2; side++) {
		const struct report_row *row = change->rows[side];

		if (!row)
			change->values[side] = NAN;
		else
			change->values[side] = by_totals ? row->total.value :
							   row->level * shown->shown_factor;
	}
}

static size_t index_of(const struct report *report, const struct report_row *row)
{
	return row == &report->elapsed ? report->nr_rows : (size_t)(row - report->rows);
}

static void test(struct report *const reports[2], struct report_estimate *const estimates[2],
		 struct report_change *change)
{
	const struct report_row *a = change->rows[0], *b = change->rows[1];
	double from = change->values[0], to = change->values[1];

	change->percent = NAN;
	change->p_value = NAN;
	if (!a || !b) {
		change->reason = a ? "only in the first" : "only in the second";
		return;
	}
	change->reason = obstacle_of(a, b);
	if (change->reason)
		return;
	change->percent = from == to ? 0 : 100 * (to - from) / fabs(from);
	change->p_value = report_welch(estimates[0][index_of(reports[0], a)],
				       estimates[1][index_of(reports[1], b)]);
	if (!isnan(change->p_value))
		change->reason = "";
	else
		change->reason = a == &reports[0]->elapsed ? "too few samples with a count" :
							     "too few samples";
}

enum report_verdict report_judge(double percent, double p_value, double threshold_percent,
				 enum metrics_direction direction)
{
	bool rose = percent > 0;

	if (isnan(p_value))
		return REPORT_UNKNOWN;
	if (fabs(percent) < threshold_percent || !percent)
		return REPORT_SAME;
	if (p_value >= SIGNIFICANCE)
		return REPORT_UNCLEAR;
	if (direction == METRICS_NEITHER)
		return rose ? REPORT_HIGHER : REPORT_LOWER;
	return rose == (direction == METRICS_HIGH_IS_GOOD) ? REPORT_BETTER : REPORT_WORSE;
}

int report_compare(struct report *const reports[2], bool by_totals, double threshold_percent,
		   struct report_change **result)
{
	size_t room = reports[0]->nr_rows + reports[1]->nr_rows + 2, count = 0;
	struct report_change *changes = calloc(room, sizeof(*changes));
	struct report_estimate *all = calloc(room, sizeof(*all));
	double *p_values = calloc(room, sizeof(*p_values));
	int error = changes && all && p_values ? 0 : xpmu_no_memory();

	if (!error) {
		struct report_estimate *estimates[2] = { all, all + reports[0]->nr_rows + 1 };

		error = estimate_rows(reports[0], estimates[0]) ?:
				estimate_rows(reports[1], estimates[1]);
		count = error ? 0 : pair_rows(reports, changes);
		if (!error && by_totals)
			compare_totals(reports, estimates, &changes[count++]);
		for (size_t i = 0; i < count; i++) {
			show(&changes[i], by_totals);
			test(reports, estimates, &changes[i]);
			p_values[i] = changes[i].p_value;
		}
	}
	error = error ?: report_holm(p_values, count);
	for (size_t i = 0; !error && i < count; i++) {
		const struct report_row *row = changes[i].rows[1];

		changes[i].p_value = p_values[i];
		changes[i].verdict = report_judge(changes[i].percent, p_values[i],
						  threshold_percent,
						  row ? row->direction : METRICS_NEITHER);
	}
	free(all);
	free(p_values);
	if (error)
		free(changes);
	*result = error ? NULL : changes;
	return error ?: (int)count;
}
