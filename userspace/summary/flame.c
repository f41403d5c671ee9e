// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A capture has edges, not stacks. So each frame gets the share of its function's callees that it
 * has of that function's time. A cycle of calls is laid out as a tree of its heaviest edges, with
 * each of its functions once, so that every function's frames add up to its exclusive time.
 */
#include <math.h>
#include <stdlib.h>

#include "graph.h"
#include "views.h"

#define MAX_FRAMES 20000
/* Of the edges that are looked at. A large cycle is laid out anew for each way into it. */
#define MAX_STEPS 2000000
#define COARSER 4

struct node {
	struct summary_frame frame;
	__u32 parent;
};

/* A function of the cycle that is being laid out. @stamp tells which time that was. */
struct member {
	size_t stamp;
	__u32 parent;
	__u32 node;
	double subtree_ns;
};

/* The longest call is first. */
struct heap {
	struct summary_call *calls;
	size_t size;
};

/* @waiting has the nodes that are yet to be expanded, as callees. */
struct layout {
	struct summary_graph graph;
	struct node *nodes;
	size_t nr_nodes;
	double min_ns;
	size_t steps;
	struct heap waiting;

	struct member *members;
	size_t stamp;
	__u32 *order;
	struct heap frontier;
};

static void push(struct heap *heap, struct summary_call call)
{
	size_t at = heap->size++;

	for (; at && heap->calls[(at - 1) / 2].time_ns < call.time_ns; at = (at - 1) / 2)
		heap->calls[at] = heap->calls[(at - 1) / 2];
	heap->calls[at] = call;
}

static struct summary_call pop(struct heap *heap)
{
	struct summary_call *calls = heap->calls, top = calls[0], last = calls[--heap->size];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->size; at = child) {
		child += child + 1 < heap->size && calls[child + 1].time_ns > calls[child].time_ns;
		if (calls[child].time_ns <= last.time_ns)
			break;
		calls[at] = calls[child];
	}
	calls[at] = last;
	return top;
}

/* Prim's algorithm. Returns how many functions it put in @layout->order, each after its caller. */
static size_t span_cycle(struct layout *layout, __u32 entry)
{
	struct member *members = layout->members;
	size_t count = 0;

	layout->stamp++;
	push(&layout->frontier, (struct summary_call){ 0, PROFILE_NONE, entry });
	while (layout->frontier.size) {
		struct summary_call call = pop(&layout->frontier);
		const struct summary_vertex *vertex = &layout->graph.vertices[call.callee];

		if (members[call.callee].stamp == layout->stamp)
			continue;
		members[call.callee] =
			(struct member){ layout->stamp, call.caller, PROFILE_NONE, vertex->own_ns };
		layout->order[count++] = call.callee;
		layout->steps += vertex->first_outer - vertex->first;
		for (size_t i = vertex->first; i < vertex->first_outer; i++) {
			if (members[layout->graph.calls[i].callee].stamp != layout->stamp)
				push(&layout->frontier, layout->graph.calls[i]);
		}
	}
	for (size_t i = count; i-- > 1;)
		members[members[layout->order[i]].parent].subtree_ns +=
			members[layout->order[i]].subtree_ns;
	return count;
}

/* PROFILE_NONE if it is left out. */
static __u32 add_node(struct layout *layout, struct node node)
{
	if (node.parent == PROFILE_NONE || node.frame.inclusive_ns < layout->min_ns ||
	    layout->nr_nodes == MAX_FRAMES)
		return PROFILE_NONE;
	node.frame.depth = layout->nodes[node.parent].frame.depth + 1;
	if (node.frame.depth == SUMMARY_MAX_DEPTH)
		return PROFILE_NONE;
	layout->nodes[layout->nr_nodes] = node;
	return layout->nr_nodes++;
}

static void expand(struct layout *layout, __u32 index)
{
	const struct summary_frame entry = layout->nodes[index].frame;
	const struct summary_graph *graph = &layout->graph;
	size_t count = span_cycle(layout, entry.function);
	double whole_ns = layout->members[entry.function].subtree_ns;
	double share = whole_ns ? entry.inclusive_ns / whole_ns : 0;
	struct node node = { .frame.is_estimated = entry.is_estimated ||
						   graph->vertices[entry.function].nr_callers > 1 };

	for (size_t i = 0; i < count; i++) {
		const struct summary_vertex *vertex = &graph->vertices[layout->order[i]];
		struct member *member = &layout->members[layout->order[i]];

		member->node = index;
		if (i) {
			node.frame.function = layout->order[i];
			node.frame.inclusive_ns = share * member->subtree_ns;
			node.parent = layout->members[member->parent].node;
			member->node = add_node(layout, node);
		}
		if (member->node == PROFILE_NONE)
			continue;
		layout->nodes[member->node].frame.exclusive_ns = share * vertex->exclusive_ns;
		node.parent = member->node;
		for (size_t call = vertex->first_outer; call < vertex->end; call++) {
			node.frame.function = graph->calls[call].callee;
			node.frame.inclusive_ns = share * (double)graph->calls[call].time_ns;
			if (add_node(layout, node) == PROFILE_NONE)
				break;
			push(&layout->waiting,
			     (struct summary_call){ (__u64)node.frame.inclusive_ns, 0,
						    layout->nr_nodes - 1 });
		}
	}
}

/*
 * Node 0 is the root, one level above the first frames. The widest nodes get their callees first,
 * for as long as the steps last. Returns whether the frames had room.
 */
static bool lay_out(struct layout *layout)
{
	const struct summary_graph *graph = &layout->graph;

	layout->nodes[0].frame = (struct summary_frame){ graph->root, -1,
							 graph->vertices[graph->root].own_ns, 0,
							 false };
	layout->nr_nodes = 1;
	layout->steps = 0;
	layout->waiting.size = 0;
	expand(layout, 0);
	while (layout->waiting.size && layout->nr_nodes < MAX_FRAMES && layout->steps <= MAX_STEPS)
		expand(layout, pop(&layout->waiting).callee);
	return layout->nr_nodes < MAX_FRAMES;
}

static int list_frames(const struct layout *layout, struct summary_flame *flame)
{
	struct summary_branch *branches = calloc(layout->nr_nodes, sizeof(*branches));
	int error;

	flame->frames = calloc(layout->nr_nodes, sizeof(*flame->frames));
	for (size_t i = 0; branches && i < layout->nr_nodes; i++)
		branches[i] = (struct summary_branch){ layout->nodes[i].parent, 0,
						       layout->nodes[i].frame.inclusive_ns };
	error = branches && flame->frames ? summary_place_branches(branches, layout->nr_nodes) :
					    xpmu_no_memory();
	for (size_t i = 1; !error && i < layout->nr_nodes; i++, flame->count++)
		flame->frames[branches[i].place] = layout->nodes[i].frame;
	free(branches);
	return error;
}

int summary_flame(const struct summary *summary, double min_percent, struct summary_flame *flame)
{
	struct layout layout = {};
	int error = summary_graph_build(summary, &layout.graph);

	*flame = (struct summary_flame){ .min_percent = fmax(min_percent, 1e-4) };
	layout.nodes = calloc(MAX_FRAMES, sizeof(*layout.nodes));
	layout.members = calloc(layout.graph.root + 1, sizeof(*layout.members));
	layout.order = calloc(layout.graph.root + 1, sizeof(*layout.order));
	layout.frontier.calls = calloc(layout.graph.nr_calls + 1, sizeof(*layout.frontier.calls));
	layout.waiting.calls = calloc(MAX_FRAMES, sizeof(*layout.waiting.calls));
	if (!layout.nodes || !layout.members || !layout.order || !layout.frontier.calls ||
	    !layout.waiting.calls)
		error = xpmu_no_memory();
	while (!error) {
		layout.min_ns = fmax((double)summary->time_ns, 1) * flame->min_percent / 100;
		if (lay_out(&layout))
			break;
		flame->min_percent *= COARSER;
	}
	if (!error && layout.waiting.size)
		flame->min_percent = fmax(flame->min_percent,
					  summary_percent(summary, PROFILE_NONE,
							  (double)layout.waiting.calls[0].time_ns));
	error = error ?: list_frames(&layout, flame);
	summary_graph_free(&layout.graph);
	free(layout.nodes);
	free(layout.members);
	free(layout.order);
	free(layout.frontier.calls);
	free(layout.waiting.calls);
	return error;
}
