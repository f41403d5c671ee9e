// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <sys/param.h>

#include "graph.h"

/* Tarjan's marks. @next is its call to follow next, and @below the vertex under it on the stack. */
struct visit {
	__u32 order;
	__u32 low;
	__u32 parent;
	__u32 below;
	size_t next;
};

/* Without recursion, since a chain of calls can be as long as there are functions. */
static void find_cycles(struct summary_graph *graph, struct visit *visits)
{
	__u32 at = graph->root, top = at, order = 1;

	visits[at] = (struct visit){ 1, 1, PROFILE_NONE, PROFILE_NONE, graph->vertices[at].first };
	while (at != PROFILE_NONE) {
		struct visit *visit = &visits[at];

		if (visit->next < graph->vertices[at].end) {
			__u32 callee = graph->calls[visit->next++].callee;

			if (!visits[callee].order) {
				order++;
				visits[callee] = (struct visit){ order, order, at, top,
								 graph->vertices[callee].first };
				at = top = callee;
			} else if (!graph->vertices[callee].cycle) {
				visit->low = MIN(visit->low, visits[callee].order);
			}
			continue;
		}
		for (; visit->low == visit->order && top != visit->below; top = visits[top].below)
			graph->vertices[top].cycle = at + 1;
		at = visit->parent;
		if (at != PROFILE_NONE)
			visits[at].low = MIN(visits[at].low, visit->low);
	}
}

static bool is_outer(const struct summary_vertex *vertices, const struct summary_call *call)
{
	return vertices[call->caller].cycle != vertices[call->callee].cycle;
}

static int by_place(const void *left, const void *right, void *vertices)
{
	const struct summary_call *a = left, *b = right;

	return is_outer(vertices, a) - is_outer(vertices, b) ?:
		       (a->time_ns < b->time_ns) - (a->time_ns > b->time_ns);
}

static void order_calls(struct summary_graph *graph, struct summary_vertex *vertex)
{
	qsort_r(graph->calls + vertex->first, vertex->end - vertex->first, sizeof(*graph->calls),
		by_place, graph->vertices);
	vertex->own_ns = vertex->exclusive_ns;
	vertex->first_outer = vertex->end;
	while (vertex->first_outer > vertex->first &&
	       is_outer(graph->vertices, &graph->calls[vertex->first_outer - 1]))
		vertex->own_ns += (double)graph->calls[--vertex->first_outer].time_ns;
}

static void add_calls(struct summary_graph *graph, const struct summary_rows *rows)
{
	struct summary_vertex *vertices = graph->vertices;

	for (size_t i = 0; i < rows->count; i++)
		vertices[MIN(rows->items[i].caller, graph->root)].end++;
	for (size_t i = 0; i <= graph->root; i++) {
		vertices[i].first = graph->nr_calls;
		graph->nr_calls += vertices[i].end;
		vertices[i].end = vertices[i].first;
	}
	for (const struct profile_edge *row = rows->items; row < rows->items + rows->count; row++) {
		__u32 caller = MIN(row->caller, graph->root);

		graph->calls[vertices[caller].end++] =
			(struct summary_call){ MAX(row->inclusive[0], row->exclusive[0]), caller,
					       row->function };
		vertices[row->function].exclusive_ns += (double)row->exclusive[0];
		vertices[row->function].nr_callers += caller != row->function;
	}
}

int summary_graph_of_rows(const struct summary_rows *rows, size_t nr_functions,
			  struct summary_graph *graph)
{
	size_t nr_vertices = nr_functions + 1;
	struct visit *visits = calloc(nr_vertices, sizeof(*visits));
	int error = 0;

	*graph = (struct summary_graph){
		.vertices = calloc(nr_vertices, sizeof(*graph->vertices)),
		.calls = calloc(rows->count + 1, sizeof(*graph->calls)),
		.root = nr_vertices - 1,
	};
	if (!visits || !graph->vertices || !graph->calls)
		error = xpmu_no_memory();
	if (!error) {
		add_calls(graph, rows);
		find_cycles(graph, visits);
		for (size_t i = 0; i < nr_vertices; i++)
			order_calls(graph, &graph->vertices[i]);
	}
	free(visits);
	return error;
}

int summary_graph_build(const struct summary *summary, struct summary_graph *graph)
{
	struct summary_rows rows;
	int error = summary_merge(summary, SUMMARY_BY_CALLER, &rows);

	*graph = (struct summary_graph){};
	error = error ?: summary_graph_of_rows(&rows, summary->profile->nr_functions, graph);
	free(rows.items);
	return error;
}

void summary_graph_free(struct summary_graph *graph)
{
	free(graph->vertices);
	free(graph->calls);
}

static int by_parent_and_weight(const void *left, const void *right, void *data)
{
	const struct summary_branch *branches = data;
	const struct summary_branch *a = &branches[*(const __u32 *)left],
				    *b = &branches[*(const __u32 *)right];

	if (a->parent != b->parent)
		return a->parent < b->parent ? -1 : 1;
	return (a->weight < b->weight) - (a->weight > b->weight) ?: (a > b) - (a < b);
}

int summary_place_branches(struct summary_branch *branches, size_t count)
{
	__u32 *order = calloc(3 * count, sizeof(*order)), *sizes, *next;

	if (!order)
		return xpmu_no_memory();
	sizes = order + count;
	next = sizes + count;
	for (size_t i = count - 1; i; i--) {
		order[i] = i;
		sizes[branches[i].parent] += ++sizes[i];
	}
	qsort_r(order + 1, count - 1, sizeof(*order), by_parent_and_weight, branches);
	for (size_t i = 1; i < count; i++) {
		struct summary_branch *branch = &branches[order[i]];

		branch->place = next[branch->parent];
		next[branch->parent] += sizes[order[i]];
		next[order[i]] = branch->place + 1;
	}
	free(order);
	return 0;
}
