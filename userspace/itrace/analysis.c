// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The steps are walked twice. The first time finds each instruction's candidates for its commonest
 * stride, in constant space (Misra and Gries); the second counts those exactly.
 */
#include <stdlib.h>

#include "analysis.h"

/* A stride with over a fifth of an instruction's is sure to be among so many. */
#define NR_CANDIDATES 4

/* A copy both reads and writes, so those have a @last address each. */
struct strides {
	__u64 last[2];
	bool has_last[2];
	__s64 candidates[NR_CANDIDATES];
	__u64 counts[NR_CANDIDATES];
};

struct walk {
	struct itrace_analysis *analysis;
	struct strides *strides;
	struct cache *cache;
};

static bool next_stride(struct strides *strides, const struct itrace_step *step, __s64 *stride)
{
	size_t side = !(step->flags & ITRACE_READ);
	bool had_last = strides->has_last[side];

	if (!step->size)
		return false;
	*stride = (__s64)(step->address - strides->last[side]);
	strides->last[side] = step->address;
	strides->has_last[side] = true;
	return had_last;
}

static bool count_candidate(struct strides *strides, __s64 stride)
{
	for (size_t i = 0; i < NR_CANDIDATES; i++) {
		if (strides->candidates[i] == stride) {
			strides->counts[i]++;
			return true;
		}
	}
	return false;
}

static void nominate(struct strides *strides, __s64 stride)
{
	if (count_candidate(strides, stride))
		return;
	for (size_t i = 0; i < NR_CANDIDATES; i++) {
		if (!strides->counts[i]) {
			strides->candidates[i] = stride;
			strides->counts[i] = 1;
			return;
		}
	}
	for (size_t i = 0; i < NR_CANDIDATES; i++)
		strides->counts[i]--;
}

static int add_step(const struct itrace_step *step, __u64 number, void *data)
{
	struct walk *walk = data;
	struct itrace_sum *sum = &walk->analysis->sums[step->instruction];
	__s64 stride;

	(void)number;
	sum->executions += !(step->flags & ITRACE_MORE);
	sum->reads += !!(step->flags & ITRACE_READ);
	sum->writes += !!(step->flags & ITRACE_WRITE);
	sum->bytes += step->flags & ITRACE_PREFETCH ? 0 : step->size;
	walk->analysis->nr_unknown += !!(step->flags & ITRACE_UNKNOWN);
	if (next_stride(&walk->strides[step->instruction], step, &stride)) {
		nominate(&walk->strides[step->instruction], stride);
		sum->nr_strides++;
	}
	return cache_touch(walk->cache, step, &sum->use);
}

static int count_stride(const struct itrace_step *step, __u64 number, void *all)
{
	struct strides *strides = (struct strides *)all + step->instruction;
	__s64 stride;

	(void)number;
	if (next_stride(strides, step, &stride))
		count_candidate(strides, stride);
	return 0;
}

static int find_strides(struct capture_file *file, struct walk *walk)
{
	const struct itrace *trace = walk->analysis->trace;
	int error;

	for (size_t i = 0; i < trace->nr_instructions; i++) {
		memset(walk->strides[i].has_last, 0, sizeof(walk->strides[i].has_last));
		memset(walk->strides[i].counts, 0, sizeof(walk->strides[i].counts));
	}
	error = itrace_walk(file, trace, count_stride, walk->strides);
	for (size_t i = 0; i < trace->nr_instructions; i++) {
		struct itrace_sum *sum = &walk->analysis->sums[i];

		for (size_t j = 0; j < NR_CANDIDATES; j++) {
			if (walk->strides[i].counts[j] <= sum->stride_count)
				continue;
			sum->stride = walk->strides[i].candidates[j];
			sum->stride_count = walk->strides[i].counts[j];
		}
	}
	return error;
}

static void add_sum(struct itrace_sum *sum, const struct itrace_sum *more)
{
	sum->executions += more->executions;
	sum->reads += more->reads;
	sum->writes += more->writes;
	sum->bytes += more->bytes;
	sum->use.lines += more->use.lines;
	sum->use.bytes += more->use.bytes;
}

int itrace_analyse(struct capture_file *file, const struct itrace *trace, size_t cache_bytes,
		   struct itrace_analysis *analysis)
{
	struct walk walk = { analysis, calloc(trace->nr_instructions + 1, sizeof(*walk.strides)),
			     cache_create(cache_bytes) };
	int error;

	*analysis = (struct itrace_analysis){
		.trace = trace,
		.sums = calloc(trace->nr_instructions + 1, sizeof(*analysis->sums)),
	};
	if (analysis->sums && walk.strides && walk.cache)
		error = itrace_walk(file, trace, add_step, &walk) ?: find_strides(file, &walk);
	else
		error = xpmu_no_memory();
	for (size_t i = 0; !error && i < trace->nr_instructions; i++) {
		analysis->sums[i].instruction = i;
		add_sum(&analysis->total, &analysis->sums[i]);
	}
	if (walk.cache)
		analysis->footprint = cache_finish(walk.cache);
	free(walk.strides);
	return error;
}

struct order {
	const struct itrace *trace;
	enum itrace_grouping grouping;
};

static int compare(__u64 a, __u64 b)
{
	return (a > b) - (a < b);
}

static int compare_keys(const void *a, const void *b, void *data)
{
	const struct order *order = data;
	const struct itrace_instruction *all = order->trace->instructions;
	const struct itrace_instruction *first = &all[((const struct itrace_sum *)a)->instruction];
	const struct itrace_instruction *second = &all[((const struct itrace_sum *)b)->instruction];
	int functions = compare(first->function, second->function);

	switch (order->grouping) {
	case ITRACE_BY_CLASS:
		return compare(first->class, second->class);
	case ITRACE_BY_MNEMONIC:
		return strcmp(first->mnemonic, second->mnemonic) ?:
			       compare(first->class, second->class);
	case ITRACE_BY_FUNCTION:
		return functions;
	case ITRACE_BY_LINE:
		return functions				  ?:
			       compare(first->line, second->line) ?:
								    strcmp(first->file, second->file);
	default:
		return functions					?:
			       compare(first->address, second->address) ?:
			       compare(first - all, second - all);
	}
}

static int compare_sizes(const void *a, const void *b, void *data)
{
	const struct itrace_sum *first = a, *second = b;
	const struct order *order = data;

	if (order->grouping == ITRACE_BY_ACCESS && first->use.lines != second->use.lines)
		return compare(second->use.lines, first->use.lines);
	return compare(second->executions, first->executions) ?: compare_keys(a, b, data);
}

int itrace_group(const struct itrace_analysis *analysis, enum itrace_grouping grouping,
		 struct itrace_sum **groups, size_t *count)
{
	struct order order = { analysis->trace, grouping };
	size_t nr_sums = analysis->trace->nr_instructions;
	struct itrace_sum *sums = calloc(nr_sums + 1, sizeof(*sums));

	if (!sums)
		return xpmu_no_memory();
	memcpy(sums, analysis->sums, nr_sums * sizeof(*sums));
	qsort_r(sums, nr_sums, sizeof(*sums), compare_keys, &order);

	*count = 0;
	for (size_t i = 0; i < nr_sums; i++) {
		if (grouping == ITRACE_BY_ACCESS && !sums[i].bytes && !sums[i].use.lines)
			continue;
		if (*count && !compare_keys(&sums[*count - 1], &sums[i], &order))
			add_sum(&sums[*count - 1], &sums[i]);
		else
			sums[(*count)++] = sums[i];
	}
	if (grouping != ITRACE_BY_INSTRUCTION)
		qsort_r(sums, *count, sizeof(*sums), compare_sizes, &order);
	*groups = sums;
	return 0;
}
