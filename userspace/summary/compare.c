// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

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

/**
 * struct entry - what one function, or all of one name, did in one capture
 * @name: theirs.
 * @side: the capture.
 * @function: its index there, if it ran.
 * @is_skipped: it was not hooked.
 * @is_unseen: the other capture left its module out.
 * @is_misnamed: it goes by its address, and the other capture is of another build.
 * @calls: that began.
 * @whole_calls: that also ended.
 * @value: in the column.
 * @variance: of that.
 * @hidden: of the callees that the other capture counts as part of it.
 */
struct entry {
	const char *name;
	int side;
	__u32 function;
	bool is_skipped;
	bool is_unseen;
	bool is_misnamed;
	__u64 calls;
	__u64 whole_calls;
	double value;
	double variance;
	double hidden;
};

/* For each function of a capture. @is_lone: only this one hooked it. @hidden is as in its entry. */
struct coverage {
	bool is_lone;
	double hidden;
};

struct work {
	const struct summary_comparison *comparison;
	struct entry *entries;
	size_t nr_entries;
	double least[2];
	struct coverage *coverage[2];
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

static double scale_of(const struct summary_comparison *comparison, int side)
{
	__u64 elapsed_ns = comparison->summaries[side]->profile->elapsed_ns;

	return comparison->by_rates && !comparison->per_call ?
		       XPMU_NS_PER_S / (double)(elapsed_ns ?: 1) :
		       1;
}

/* What the other capture has of one module. */
struct counterpart {
	__u32 module;
	bool is_left_out;
	bool is_same_build;
};

static bool has_namesake(const struct profile *profile, const struct profile_module *module,
			 bool of_its_build)
{
	for (size_t i = 0; i < profile->nr_modules; i++) {
		const struct profile_module *other = &profile->modules[i];

		if (!strcmp(basename(other->path), basename(module->path)) &&
		    (!of_its_build || (!strcmp(other->build_id, module->build_id) &&
				       other->nr_functions == module->nr_functions)))
			return true;
	}
	return false;
}

/* The options that choose modules come before those that find their symbols. */
static size_t choice_length(const char *options)
{
	const char *rest = strstr(options, " --symbol-path ");

	return rest ? (size_t)(rest - options) : strlen(options);
}

/*
 * With the same choice, a module that @other lacks was not loaded, and took no time. And if it has
 * one that @own lacks, that may be the same under another name.
 */
static bool chooses_fewer(const struct profile *other, const struct profile *own)
{
	size_t length = choice_length(own->options);

	for (size_t i = 0; i < other->nr_modules; i++) {
		if (!has_namesake(own, &other->modules[i], false))
			return false;
	}
	return length != choice_length(other->options) ||
	       strncmp(own->options, other->options, length) != 0;
}

static int add_entries(struct work *work, int side)
{
	const struct summary_comparison *comparison = work->comparison;
	const struct summary *summary = comparison->summaries[side];
	const struct summary_column *column = comparison->columns[side];
	const struct profile *profile = summary->profile;
	const struct profile *other = comparison->summaries[!side]->profile;
	struct counterpart counterpart = { .module = PROFILE_NONE };
	bool has_fewer = chooses_fewer(other, profile);
	double scale = scale_of(comparison, side), whole = 0, largest = 0;
	struct summary_rows rows;
	int error = summary_merge(summary, 0, &rows);

	for (size_t i = 0; !error && i < rows.count; i++) {
		const struct profile_edge *row = &rows.items[i];
		const struct profile_function *function = &profile->functions[row->function];
		const struct profile_module *module = &profile->modules[function->module];
		struct entry *entry = &work->entries[work->nr_entries++];
		__u64 part = column->field == SUMMARY_CALLS ? row->entries :
							      row->exclusive[column->index];

		if (counterpart.module != function->module)
			counterpart = (struct counterpart){
				function->module,
				has_fewer && !has_namesake(other, module, false),
				has_namesake(other, module, true),
			};
		entry->name = function->name;
		entry->side = side;
		entry->function = row->function;
		entry->is_unseen = counterpart.is_left_out;
		entry->is_misnamed = !counterpart.is_same_build && !function->symbol[0] &&
				     strstr(function->name, "+0x");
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
	sum->is_unseen |= entry->is_unseen;
	sum->is_misnamed |= entry->is_misnamed;
	sum->hidden += entry->hidden;
	sum->calls += entry->calls;
	sum->whole_calls += entry->whole_calls;
	sum->value += entry->value;
	sum->variance += entry->variance;
}

/* Sums the entries of one name, from @start on, and returns where the next name starts. */
static size_t sum_namesakes(const struct work *work, size_t start, struct entry sums[2])
{
	const struct entry *entries = work->entries;
	size_t end = start;

	sums[0] = sums[1] = (struct entry){};
	for (; end < work->nr_entries && !by_name(&entries[start], &entries[end]); end++)
		add_up(&sums[entries[end].side], &entries[end]);
	return end;
}

/* A sum has a name if its function ran. */
static bool is_unhooked(const struct entry sums[2], int side)
{
	return !sums[side].name && (sums[side].is_skipped || sums[!side].is_unseen);
}

/* A function that is not hooked is part of its caller's exclusive value. */
static void find_hidden_callees(struct work *work)
{
	const struct summary_comparison *comparison = work->comparison;
	struct entry *entries = work->entries, sums[2];

	for (size_t start = 0, end; start < work->nr_entries; start = end) {
		end = sum_namesakes(work, start, sums);
		for (const struct entry *entry = &entries[start]; entry < &entries[end]; entry++) {
			if (!entry->is_skipped)
				work->coverage[entry->side][entry->function].is_lone =
					is_unhooked(sums, !entry->side);
		}
	}
	for (int side = 0; side < 2; side++) {
		const struct summary *summary = comparison->summaries[side];
		const struct profile *profile = summary->profile;
		struct coverage *coverage = work->coverage[side];

		for (const struct profile_edge *edge = profile->edges;
		     edge < profile->edges + profile->nr_edges; edge++) {
			if (edge->caller != PROFILE_NONE && coverage[edge->function].is_lone &&
			    summary_is_chosen(summary, edge->thread, edge->cpu))
				coverage[edge->caller].hidden +=
					(double)edge->inclusive[comparison->columns[side]->index];
		}
	}
	for (struct entry *entry = entries; entry < entries + work->nr_entries; entry++) {
		if (!entry->is_skipped)
			entry->hidden = scale_of(comparison, entry->side) *
					work->coverage[entry->side][entry->function].hidden;
	}
}

static const char *obstacle_of(const struct entry sums[2])
{
	if (is_unhooked(sums, 0) || is_unhooked(sums, 1))
		return sums[0].name ? "not hooked in the second" : "not hooked in the first";
	if (sums[0].is_misnamed || sums[1].is_misnamed)
		return "it has no name, and the builds differ";
	return NULL;
}

/* A call that began before the capture has time, and is not among the calls. */
static double divisor_of(const struct summary_comparison *comparison, const struct entry *sum)
{
	return comparison->per_call && sum->name ? (double)sum->calls ?: NAN : 1;
}

static struct report_estimate estimate_of(const struct summary_comparison *comparison,
					  const struct entry *sum)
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
			     const struct entry sums[2], struct report_estimate estimates[2])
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
				  const struct entry sums[2], bool is_noisy)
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

static int list_changes(struct work *work, struct summary_change *changes, double *p_values)
{
	const struct summary_comparison *comparison = work->comparison;
	bool is_noisy = has_noise(comparison->summaries[0], comparison->columns[0]) ||
			(comparison->by_rates && !comparison->per_call);
	struct entry sums[2];
	int count = 0, error;

	qsort(work->entries, work->nr_entries, sizeof(*work->entries), by_name);
	if (comparison->columns[0]->field == SUMMARY_EXCLUSIVE)
		find_hidden_callees(work);
	for (size_t start = 0; start < work->nr_entries;) {
		start = sum_namesakes(work, start, sums);
		if ((sums[0].name && sums[0].value >= work->least[0]) ||
		    (sums[1].name && sums[1].value >= work->least[1])) {
			changes[count] = test(comparison, sums, is_noisy);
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
			     .entries = calloc(room, sizeof(*work.entries)),
			     .coverage = { calloc(room, sizeof(struct coverage)) } };
	double *p_values = calloc(room, sizeof(*p_values));
	int result;

	*changes = calloc(room, sizeof(**changes));
	result = *changes && work.entries && work.coverage[0] && p_values ? 0 : xpmu_no_memory();
	if (!result)
		work.coverage[1] = work.coverage[0] +
				   comparison->summaries[0]->profile->nr_functions;
	result = result ?: add_entries(&work, 0) ?: add_entries(&work, 1);
	result = result ?: list_changes(&work, *changes, p_values);
	free(work.entries);
	free(work.coverage[0]);
	free(p_values);
	return result;
}
