// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "driver/model/env.h"
#include "hidden.h"
#include "pairs.h"
#include "userspace/lib/array.h"
#include "views.h"

/* The share of the subtracted cost that is taken to differ from run to run. */
#define HOOK_COST_DOUBT 0.25
/* In a flat profile, shares are of this many times the largest function, not of the whole. */
#define FLAT_RATIO 10

struct work {
	const struct summary_comparison *comparison;
	struct summary_entry *entries;
	size_t nr_entries;
	double least[2];
	struct summary_coverage *coverage[2];
};

/*
 * A sum of calls has the variance of one call for each. Recursive calls are in the histogram, but
 * not in the inclusive time, and a counter is taken to vary as the time does.
 */
static int measure_noise(const struct summary *summary, const struct summary_column *column,
			 const struct profile_edge *row, struct summary_entry *entry)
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
		struct summary_entry *entry = &work->entries[work->nr_entries++];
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
		entry->ended_calls = row->exits + row->abnormal_exits;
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
			work->entries[work->nr_entries++] = (struct summary_entry){
				.name = profile->functions[i].name, .side = side, .is_skipped = true
			};
	}
	return error;
}

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct summary_entry *)left)->name,
		      ((const struct summary_entry *)right)->name);
}

static void add_up(struct summary_entry *sum, const struct summary_entry *entry)
{
	sum->name = entry->is_skipped ? sum->name : entry->name;
	sum->is_skipped |= entry->is_skipped;
	sum->is_unseen |= entry->is_unseen;
	sum->is_misnamed |= entry->is_misnamed;
	sum->hidden += entry->hidden;
	sum->calls += entry->calls;
	sum->whole_calls += entry->whole_calls;
	sum->ended_calls += entry->ended_calls;
	sum->value += entry->value;
	sum->variance += entry->variance;
}

/* Sums the entries of one name, from @start on, and returns where the next name starts. */
static size_t sum_namesakes(const struct work *work, size_t start, struct summary_entry sums[2])
{
	const struct summary_entry *entries = work->entries;
	size_t end = start;

	sums[0] = sums[1] = (struct summary_entry){};
	for (; end < work->nr_entries && !by_name(&entries[start], &entries[end]); end++)
		add_up(&sums[entries[end].side], &entries[end]);
	return end;
}

static int add_hidden(struct work *work, int side)
{
	const struct summary_comparison *comparison = work->comparison;
	int error = summary_find_hidden(comparison->summaries[side],
					comparison->columns[side]->index, work->coverage[side]);

	for (size_t i = 0; !error && i < work->nr_entries; i++) {
		struct summary_entry *entry = &work->entries[i];

		if (entry->side == side && !entry->is_skipped)
			entry->hidden = scale_of(comparison, side) *
					work->coverage[side][entry->function].hidden;
	}
	return error;
}

static int find_hidden_callees(struct work *work)
{
	struct summary_entry *entries = work->entries, sums[2];
	bool has_lone[2] = {};
	int error = 0;

	for (size_t start = 0, end; start < work->nr_entries; start = end) {
		end = sum_namesakes(work, start, sums);
		for (const struct summary_entry *entry = &entries[start]; entry < &entries[end];
		     entry++) {
			if (entry->is_skipped || !summary_is_unhooked(sums, !entry->side))
				continue;
			work->coverage[entry->side][entry->function].is_lone = true;
			has_lone[entry->side] = true;
		}
	}
	for (int side = 0; side < 2 && !error; side++)
		error = has_lone[side] ? add_hidden(work, side) : 0;
	return error;
}

static int list_pairs(struct work *work, struct summary_pair **pairs, size_t *count)
{
	int error = 0;

	qsort(work->entries, work->nr_entries, sizeof(*work->entries), by_name);
	if (work->comparison->columns[0]->field == SUMMARY_EXCLUSIVE)
		error = find_hidden_callees(work);
	for (size_t start = 0; !error && start < work->nr_entries;) {
		struct summary_pair pair, *room;

		start = sum_namesakes(work, start, pair.sums);
		if (!(pair.sums[0].name && pair.sums[0].value >= work->least[0]) &&
		    !(pair.sums[1].name && pair.sums[1].value >= work->least[1]))
			continue;
		room = xpmu_append(*pairs, *count);
		if (!room)
			return xpmu_no_memory();
		*room = pair;
	}
	return error;
}

int summary_find_pairs(const struct summary_comparison *comparison, struct summary_pair **pairs,
		       size_t *count)
{
	size_t nr_first = comparison->summaries[0]->profile->nr_functions;
	size_t nr_functions = nr_first + comparison->summaries[1]->profile->nr_functions;
	struct summary_coverage *coverage = calloc(nr_functions + 1, sizeof(*coverage));
	struct summary_entry *entries = calloc(2 * nr_functions + 1, sizeof(*entries));
	int error;

	if (coverage && entries) {
		struct work work = { .comparison = comparison,
				     .entries = entries,
				     .coverage = { coverage, coverage + nr_first } };

		error = add_entries(&work, 0)	      ?:
				add_entries(&work, 1) ?:
							list_pairs(&work, pairs, count);
	} else {
		error = xpmu_no_memory();
	}
	free(entries);
	free(coverage);
	return error;
}
