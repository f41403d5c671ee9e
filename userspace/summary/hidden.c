// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A function that is not hooked is part of its caller's exclusive value, but its hooked callees are
 * not. Edges do not tell whose the deeper ones are, so those count with the most that they can be.
 */
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "graph.h"
#include "hidden.h"

/* Bounds the stack. All that lies below so long a chain of lone functions is taken to be hidden. */
#define MAX_LONE_DEPTH 1000

/**
 * struct caller - a function, or a cycle of lone ones
 * @first: NULL, or the first of the rows in which it calls a lone function.
 * @is_visited: @hidden is known, or is infinite while it is being found.
 * @hidden: below it.
 */
struct caller {
	const struct profile_edge *first;
	bool is_visited;
	double hidden;
};

/* @calls are of lone functions, with each caller's together. */
struct search {
	struct summary_rows calls;
	struct caller *callers;
	size_t nr_functions;
	size_t index;
};

/* A recursive call adds nothing to the inclusive value, which then bounds nothing. */
static int keep_lone_calls(struct search *search, const struct summary_coverage *coverage)
{
	struct summary_rows *calls = &search->calls;
	struct summary_graph graph;
	int error = summary_graph_of_rows(calls, search->nr_functions, &graph);
	size_t count = 0;

	for (size_t i = 0; !error && i < calls->count; i++) {
		struct profile_edge row = calls->items[i];

		if (!coverage[row.function].is_lone)
			continue;
		if (row.caller != PROFILE_NONE &&
		    graph.vertices[row.caller].cycle == graph.vertices[row.function].cycle)
			row.inclusive[search->index] = ULLONG_MAX;
		calls->items[count++] = row;
	}
	calls->count = count;
	summary_graph_free(&graph);
	return error;
}

static __u32 head_of(const struct summary_graph *graph, __u32 function)
{
	return function != PROFILE_NONE && graph->vertices[function].cycle ?
		       graph->vertices[function].cycle - 1 :
		       function;
}

/* Lone functions that call one another become one, so that each of their calls counts once. */
static int join_lone_cycles(struct search *search, const struct summary_coverage *coverage)
{
	struct summary_rows *calls = &search->calls;
	struct summary_rows rooted = { .items = calloc(calls->count + 1, sizeof(*calls->items)),
				       .count = calls->count };
	struct summary_graph graph;
	int error;

	if (!rooted.items)
		return xpmu_no_memory();
	for (size_t i = 0; i < calls->count; i++) {
		struct profile_edge *row = &rooted.items[i];

		*row = calls->items[i];
		if (row->caller != PROFILE_NONE && !coverage[row->caller].is_lone)
			row->caller = PROFILE_NONE;
	}
	error = summary_graph_of_rows(&rooted, search->nr_functions, &graph);
	for (size_t i = 0; !error && i < calls->count; i++) {
		calls->items[i].caller = head_of(&graph, calls->items[i].caller);
		calls->items[i].function = head_of(&graph, calls->items[i].function);
	}
	summary_graph_free(&graph);
	free(rooted.items);
	return error;
}

static int by_caller(const void *left, const void *right)
{
	const struct profile_edge *a = left, *b = right;

	return (a->caller > b->caller) - (a->caller < b->caller);
}

static void group_by_caller(struct search *search)
{
	struct profile_edge *rows = search->calls.items;

	qsort(rows, search->calls.count, sizeof(*rows), by_caller);
	for (size_t i = search->calls.count; i--;) {
		if (rows[i].caller != PROFILE_NONE)
			search->callers[rows[i].caller].first = &rows[i];
	}
}

static double hidden_of(const struct search *search, __u32 function, unsigned int depth)
{
	const struct profile_edge *row, *end = search->calls.items + search->calls.count;
	struct caller *own = &search->callers[function];
	double sum = 0;

	if (own->is_visited || !own->first)
		return own->hidden;
	if (depth == MAX_LONE_DEPTH)
		return INFINITY;
	own->is_visited = true;
	own->hidden = INFINITY;
	for (row = own->first; row < end && row->caller == function; row++) {
		double exclusive = (double)row->exclusive[search->index];

		sum += exclusive;
		if (row->function != function)
			sum += fmin(fdim((double)row->inclusive[search->index], exclusive),
				    hidden_of(search, row->function, depth + 1));
	}
	own->hidden = sum;
	return sum;
}

int summary_find_hidden(const struct summary *summary, size_t index,
			struct summary_coverage *coverage)
{
	size_t count = summary->profile->nr_functions;
	struct search search = { .callers = calloc(count + 1, sizeof(*search.callers)),
				 .nr_functions = count,
				 .index = index };
	int error;

	if (!search.callers)
		return xpmu_no_memory();
	error = summary_merge(summary, SUMMARY_BY_CALLER, &search.calls);
	error = error ?: keep_lone_calls(&search, coverage);
	error = error ?: join_lone_cycles(&search, coverage);
	if (!error)
		group_by_caller(&search);
	for (size_t i = 0; !error && i < count; i++)
		coverage[i].hidden = coverage[i].is_lone ? 0 : hidden_of(&search, i, 0);
	free(search.calls.items);
	free(search.callers);
	return error;
}
