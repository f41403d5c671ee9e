// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "compare.h"
#include "driver/model/env.h"
#include "pairs.h"
#include "userspace/report/significance.h"

#define MIN_TESTED_CALLS 5
/* Calls too few to show their noise count as changed if one total is this many times the other. */
#define UNTESTED_RATIO 1.5

bool summary_can_compare(const struct summary_column *column)
{
	return column->field >= SUMMARY_CALLS && column->field <= SUMMARY_EXCLUSIVE;
}

static bool has_noise(const struct summary *summary, const struct summary_column *column)
{
	return column->field != SUMMARY_CALLS &&
	       (!column->index || strcmp(summary->profile->counters[column->index - 1].spec.name,
					 "instructions") != 0);
}

static const char *obstacle_of(const struct summary_entry sums[2])
{
	if (summary_is_unhooked(sums, 0) || summary_is_unhooked(sums, 1))
		return sums[0].name ? "not hooked in the second" : "not hooked in the first";
	if (sums[0].is_misnamed || sums[1].is_misnamed)
		return "it has no name, and the builds differ";
	return NULL;
}

/* A call that began before the capture has time, and is not among the calls. */
static double divisor_of(const struct summary_comparison *comparison,
			 const struct summary_entry *sum)
{
	return comparison->per_call && sum->name ? (double)sum->calls ?: NAN : 1;
}

static struct report_estimate estimate_of(const struct summary_comparison *comparison,
					  const struct summary_entry *sum)
{
	double divisor = divisor_of(comparison, sum);

	return (struct report_estimate){ sum->value / divisor, sum->variance / (divisor * divisor),
					 (double)sum->whole_calls - 1 };
}

/*
 * The other capture counts up to all of a hidden callee as its caller's own. So the lesser value
 * is given that much, and if it then passes the greater, nothing can be said. Returns whether it was.
 */
static bool allow_for_hidden(const struct summary_comparison *comparison,
			     const struct summary_entry sums[2],
			     struct report_estimate estimates[2])
{
	int less = estimates[1].value < estimates[0].value;
	double hidden = sums[less].hidden / divisor_of(comparison, &sums[less]);

	if (!(hidden > estimates[less].value * comparison->threshold_percent / 100))
		return false;
	estimates[less].value += hidden;
	if (estimates[less].value > estimates[!less].value)
		estimates[less].value = NAN;
	return true;
}

static struct summary_change test(const struct summary_comparison *comparison,
				  const struct summary_entry sums[2], bool is_noisy)
{
	struct report_estimate estimates[2] = { estimate_of(comparison, &sums[0]),
						estimate_of(comparison, &sums[1]) };
	struct summary_change change = {
		.name = sums[0].name ?: sums[1].name,
		.calls = { sums[0].calls, sums[1].calls },
		.values = { estimates[0].value, estimates[1].value },
		.percent = NAN,
		.p_value = NAN,
		.reason = obstacle_of(sums),
	};
	double from, to;

	if (change.reason) {
		for (int side = 0; side < 2; side++)
			change.values[side] = sums[side].name ? change.values[side] : NAN;
		return change;
	}
	change.reason = allow_for_hidden(comparison, sums, estimates) ?
				"a callee is hooked in only one" :
				"";
	from = estimates[0].value;
	to = estimates[1].value;
	change.percent = from == to ? 0 : 100 * (to - from) / from;
	if (!sums[0].name || !sums[1].name)
		change.reason = sums[0].name ? "ran only in the first" : "ran only in the second";
	else if (is_noisy && MIN(sums[0].whole_calls, sums[1].whole_calls) >= MIN_TESTED_CALLS)
		change.p_value = report_welch(estimates[0], estimates[1]);
	else if (is_noisy && !change.reason[0])
		change.reason = "too few calls for a test";
	return change;
}

static enum report_verdict judge(const struct summary_comparison *comparison,
				 const struct summary_change *change, bool is_noisy)
{
	double p_value = change->p_value, ratio = 1 + change->percent / 100;

	if (isnan(change->percent))
		return REPORT_UNKNOWN;
	if (isnan(p_value))
		p_value = is_noisy && fmax(ratio, 1 / ratio) < UNTESTED_RATIO;
	return report_judge(change->percent, p_value, comparison->threshold_percent,
			    METRICS_LOW_IS_GOOD);
}

static int by_difference(const void *left, const void *right)
{
	const struct summary_change *a = left, *b = right;
	double x = fmax(fabs(a->values[1] - a->values[0]), -1),
	       y = fmax(fabs(b->values[1] - b->values[0]), -1);

	return (x < y) - (x > y) ?: strcmp(a->name, b->name);
}

static int judge_all(const struct summary_comparison *comparison, const struct summary_pair *pairs,
		     size_t count, bool is_noisy, struct summary_change *changes)
{
	double *p_values = calloc(count + 1, sizeof(*p_values));
	int error;

	if (!p_values)
		return xpmu_no_memory();
	for (size_t i = 0; i < count; i++) {
		changes[i] = test(comparison, pairs[i].sums, is_noisy);
		p_values[i] = changes[i].p_value;
	}
	error = report_holm(p_values, count);
	for (size_t i = 0; i < count; i++) {
		changes[i].p_value = p_values[i];
		changes[i].verdict = judge(comparison, &changes[i], is_noisy);
	}
	free(p_values);
	return error;
}

static void turn_into_totals(const struct summary_comparison *comparison, struct summary_pair *pair)
{
	for (int side = 0; side < 2; side++) {
		double seconds = (double)comparison->summaries[side]->profile->elapsed_ns /
				 XPMU_NS_PER_S;

		pair->sums[side].value *= seconds;
		pair->sums[side].variance *= seconds * seconds;
		pair->sums[side].hidden *= seconds;
	}
}

/* A call that is cut off by the capture's start or end, as a main loop is, grows with its length. */
static bool has_same_calls(const struct summary_entry sums[2])
{
	return sums[0].calls && sums[0].calls == sums[1].calls &&
	       sums[0].ended_calls == sums[0].calls && sums[1].ended_calls == sums[1].calls;
}

/*
 * The same calls in a longer run, as those of start-up are, have a lower rate and are no better.
 * Leaves totals in @pairs.
 */
static int doubt_rates(const struct summary_comparison *comparison, struct summary_pair *pairs,
		       size_t count, struct summary_change *changes)
{
	struct summary_change *totals = calloc(count + 1, sizeof(*totals));
	int error;

	if (!totals)
		return xpmu_no_memory();
	for (size_t i = 0; i < count; i++)
		turn_into_totals(comparison, &pairs[i]);
	error = judge_all(comparison, pairs, count, true, totals);
	for (size_t i = 0; !error && i < count; i++) {
		enum report_verdict verdict = changes[i].verdict;

		if ((verdict == REPORT_BETTER || verdict == REPORT_WORSE) &&
		    verdict != totals[i].verdict && has_same_calls(pairs[i].sums)) {
			changes[i].verdict = REPORT_UNCLEAR;
			changes[i].reason = "the same calls in runs of different lengths";
		}
	}
	free(totals);
	return error;
}

static int list_changes(const struct summary_comparison *comparison, struct summary_pair *pairs,
			size_t count, struct summary_change *changes)
{
	bool is_rate = comparison->by_rates && !comparison->per_call;
	bool is_noisy = is_rate || has_noise(comparison->summaries[0], comparison->columns[0]);
	int error = judge_all(comparison, pairs, count, is_noisy, changes);

	if (!error && is_rate)
		error = doubt_rates(comparison, pairs, count, changes);
	if (!error)
		qsort(changes, count, sizeof(*changes), by_difference);
	return error;
}

int summary_compare(const struct summary_comparison *comparison, struct summary_change **changes)
{
	struct summary_pair *pairs = NULL;
	size_t count = 0;
	int error = summary_find_pairs(comparison, &pairs, &count);

	*changes = calloc(count + 1, sizeof(**changes));
	if (!error)
		error = *changes ? list_changes(comparison, pairs, count, *changes) :
				   xpmu_no_memory();
	free(pairs);
	return error ?: (int)count;
}
