// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compare.h"
#include "driver/model/env.h"
#include "userspace/report/significance.h"
#include "views.h"

#define MIN_TESTED_CALLS 5
/* Calls too few to show their noise count as changed if one total is this many times the other. */
#define UNTESTED_RATIO 1.5
/* The share of the subtracted cost that is taken to differ from run to run. */
#define HOOK_COST_DOUBT 0.25
/* In a flat profile, shares are of this many times the largest function, not of the whole. */
#define FLAT_RATIO 10

/* What one function, or all of one name, did in one capture. */
struct entry {
	const char *name;
	int side;
	bool is_skipped;
	__u64 calls;
	__u64 whole_calls;
	double value;
	double variance;
};

struct work {
	const struct summary_comparison *comparison;
	struct entry *entries;
	size_t nr_entries;
	double least[2];
};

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

/*
 * A sum of calls has the variance of one call for each. Recursive calls are in the histogram, but
 * not in the inclusive time, and a counter is taken to vary as the time does.
 */
static int measure_noise(const struct summary *summary, const struct summary_column *column,
			 const struct profile_edge *row, struct entry *entry)
{
	const struct profile *profile = summary->profile;
	double cost = column->index ? (double)profile->counters[column->index - 1].hook_cost :
				      (double)profile->hook_cost_ps / 1000;
	struct summary_histogram histogram;
	int error = summary_histogram(summary, row->function, &histogram);
	double sum = 0, squares = 0;

	for (size_t i = 0; i < histogram.count; i++) {
		double low = (double)histogram.buckets[i].low_ns,
		       high = (double)histogram.buckets[i].high_ns;

		sum += (double)histogram.buckets[i].calls * (low + high) / 2;
		squares += (double)histogram.buckets[i].calls *
			   (low * low + low * high + high * high) / 3;
	}
	entry->whole_calls = histogram.calls;
	entry->variance = pow(HOOK_COST_DOUBT * cost * (double)row->entries, 2);
	if (sum)
		entry->variance += (squares - sum * sum / (double)histogram.calls) *
				   pow((double)row->inclusive[column->index] / sum, 2);
	free(histogram.buckets);
	return error;
}

static int add_entries(struct work *work, int side)
{
	const struct summary_comparison *comparison = work->comparison;
	const struct summary *summary = comparison->summaries[side];
	const struct summary_column *column = comparison->columns[side];
	const struct profile *profile = summary->profile;
	double scale = comparison->by_rates ? XPMU_NS_PER_S / (double)(profile->elapsed_ns ?: 1) :
					      1;
	double whole = 0, largest = 0;
	struct summary_rows rows;
	int error = summary_merge(summary, 0, &rows);

	for (size_t i = 0; !error && i < rows.count; i++) {
		const struct profile_edge *row = &rows.items[i];
		struct entry *entry = &work->entries[work->nr_entries++];
		__u64 part = column->field == SUMMARY_CALLS ? row->entries :
							      row->exclusive[column->index];

		entry->name = profile->functions[row->function].name;
		entry->side = side;
		entry->calls = row->entries;
		entry->value = scale * summary_cell(summary, column, row).number;
		error = measure_noise(summary, column, row, entry);
		entry->variance *= scale * scale;
		whole += scale * (double)part;
		largest = fmax(largest, scale * (double)part);
	}
	work->least[side] = fmin(whole, FLAT_RATIO * largest) * comparison->min_percent / 100;
	free(rows.items);
	for (size_t i = 0; i < profile->nr_functions; i++) {
		if (profile->functions[i].skipped[0])
			work->entries[work->nr_entries++] = (struct entry){
				.name = profile->functions[i].name, .side = side, .is_skipped = true
			};
	}
	return error;
}

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct entry *)left)->name, ((const struct entry *)right)->name);
}

static void add_up(struct entry *sum, const struct entry *entry)
{
	sum->name = entry->is_skipped ? sum->name : entry->name;
	sum->is_skipped |= entry->is_skipped;
	sum->calls += entry->calls;
	sum->whole_calls += entry->whole_calls;
	sum->value += entry->value;
	sum->variance += entry->variance;
}

static struct report_estimate estimate_of(const struct entry *sum)
{
	return (struct report_estimate){ sum->value, sum->variance, (double)sum->whole_calls - 1 };
}

/* A sum has a name if its function ran. */
static struct summary_change test(const struct entry sums[2], bool is_noisy)
{
	double from = sums[0].value, to = sums[1].value;
	struct summary_change change = {
		.name = sums[0].name ?: sums[1].name,
		.calls = { sums[0].calls, sums[1].calls },
		.values = { from, to },
		.percent = from == to ? 0 : 100 * (to - from) / from,
		.p_value = NAN,
		.reason = "",
	};

	for (int side = 0; side < 2; side++) {
		if (sums[side].name)
			continue;
		change.reason = side ? "ran only in the first" : "ran only in the second";
		if (sums[side].is_skipped) {
			change.reason = side ? "not hooked in the second" :
					       "not hooked in the first";
			change.values[side] = change.percent = NAN;
		}
		return change;
	}
	if (is_noisy &&
	    (sums[0].whole_calls < MIN_TESTED_CALLS || sums[1].whole_calls < MIN_TESTED_CALLS))
		change.reason = "too few calls for a test";
	else if (is_noisy)
		change.p_value = report_welch(estimate_of(&sums[0]), estimate_of(&sums[1]));
	return change;
}

static enum report_verdict judge(const struct summary_comparison *comparison,
				 const struct summary_change *change, bool is_noisy)
{
	const double *values = change->values;
	double p_value = change->p_value;

	if (isnan(change->percent))
		return REPORT_UNKNOWN;
	if (isnan(p_value))
		p_value = is_noisy &&
			  fmax(values[0], values[1]) < UNTESTED_RATIO * fmin(values[0], values[1]);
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

static int list_changes(struct work *work, struct summary_change *changes, double *p_values)
{
	const struct summary_comparison *comparison = work->comparison;
	bool is_noisy = has_noise(comparison->summaries[0], comparison->columns[0]) ||
			comparison->by_rates;
	const struct entry *entries = work->entries;
	int count = 0, error;

	qsort(work->entries, work->nr_entries, sizeof(*entries), by_name);
	for (size_t start = 0, end = 0; start < work->nr_entries; start = end) {
		struct entry sums[2] = {};

		for (; end < work->nr_entries && !by_name(&entries[start], &entries[end]); end++)
			add_up(&sums[entries[end].side], &entries[end]);
		if ((sums[0].name && sums[0].value >= work->least[0]) ||
		    (sums[1].name && sums[1].value >= work->least[1])) {
			changes[count] = test(sums, is_noisy);
			p_values[count] = changes[count].p_value;
			count++;
		}
	}
	error = report_holm(p_values, count);
	for (int i = 0; i < count; i++) {
		changes[i].p_value = p_values[i];
		changes[i].verdict = judge(comparison, &changes[i], is_noisy);
	}
	qsort(changes, count, sizeof(*changes), by_difference);
	return error ?: count;
}

int summary_compare(const struct summary_comparison *comparison, struct summary_change **changes)
{
	size_t room = 1 + 2 * (comparison->summaries[0]->profile->nr_functions +
			       comparison->summaries[1]->profile->nr_functions);
	struct work work = { .comparison = comparison,
			     .entries = calloc(room, sizeof(*work.entries)) };
	double *p_values = calloc(room, sizeof(*p_values));
	int result;

	*changes = calloc(room, sizeof(**changes));
	result = *changes && work.entries && p_values ? 0 : xpmu_no_memory();
	result = result ?: add_entries(&work, 0) ?: add_entries(&work, 1);
	result = result ?: list_changes(&work, *changes, p_values);
	free(work.entries);
	free(p_values);
	return result;
}
