// SPDX-License-Identifier: GPL-2.0-or-later
/* Merges calls that have the same path. Nothing recurses, since a tree is as deep as a stack. */
#include <stdlib.h>
#include <sys/param.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include "callgraph.h"
#include "userspace/lib/array.h"
#include "userspace/summary/graph.h"

/* A call that has no node, as the caught call's callers. Its callees are roots. */
#define NO_NODE 0
#define HOT_RATIO 10

struct path {
	struct path_key {
		__u32 parent;
		__u32 thread;
		__u32 function;
		__u32 is_caught;
	} key;
	__u32 node;
	UT_hash_handle hh;
};

/**
 * struct builder
 * @callgraph: whose nodes are in the order of their first calls until the end, after an unused one.
 * @paths: finds them.
 * @branches: one for each.
 * @nr_branches: how many.
 * @nodes: of each call.
 */
struct builder {
	struct callgraph *callgraph;
	struct path *paths;
	struct summary_branch *branches;
	size_t nr_branches;
	__u32 *nodes;
};

static struct callgraph_node *add_node(struct builder *builder, __u32 parent)
{
	struct summary_branch *branch = xpmu_append(builder->branches, builder->nr_branches);

	if (!branch)
		return NULL;
	branch->parent = parent;
	return xpmu_append(builder->callgraph->nodes, builder->callgraph->nr_nodes);
}

/* NO_NODE for lack of memory. */
static __u32 node_of(struct builder *builder, size_t index)
{
	struct callgraph *callgraph = builder->callgraph;
	const struct recording_call *calls = callgraph->recording.calls, *call = &calls[index];
	bool has_caller = call->parent != PROFILE_NONE;
	struct path_key key = { has_caller ? builder->nodes[call->parent] : NO_NODE, call->thread,
				call->function, index == callgraph->recording.caught };
	struct callgraph_node *node;
	struct path *path;

	/* It reads the key by bytes. NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult) */
	HASH_FIND(hh, builder->paths, &key, sizeof(key), path);
	if (path)
		return path->node;
	node = add_node(builder, key.parent);
	path = node ? malloc(sizeof(*path)) : NULL;
	if (!path)
		return NO_NODE;
	node->sum = PROFILE_NO_CALLS;
	node->sum.thread = call->thread;
	node->sum.cpu = PROFILE_NONE;
	node->sum.caller = has_caller ? calls[call->parent].function : PROFILE_NONE;
	node->sum.function = call->function;
	node->depth = key.parent == NO_NODE ? 0 : callgraph->nodes[key.parent].depth + 1;
	*path = (struct path){ .key = key, .node = callgraph->nr_nodes - 1 };
	HASH_ADD(hh, builder->paths, key, sizeof(key), path);
	if (path->hh.tbl)
		return path->node;
	free(path);
	return NO_NODE;
}

static struct profile_edge *part_of(struct callgraph_node *node, __u32 cpu)
{
	size_t i = 0;

	while (i < node->nr_parts && node->parts[i].cpu < cpu)
		i++;
	if (i < node->nr_parts && node->parts[i].cpu == cpu)
		return &node->parts[i];
	if (!xpmu_append(node->parts, node->nr_parts))
		return NULL;
	memmove(node->parts + i + 1, node->parts + i,
		(node->nr_parts - 1 - i) * sizeof(*node->parts));
	node->parts[i] = node->sum;
	node->parts[i].cpu = cpu;
	return &node->parts[i];
}

static int add_call(struct builder *builder, size_t index)
{
	const struct recording_call *calls = builder->callgraph->recording.calls,
				    *call = &calls[index];
	__u32 found = node_of(builder, index), flags = call->flags;
	struct callgraph_node *nodes = builder->callgraph->nodes;
	struct profile_edge *part = found == NO_NODE ? NULL : part_of(&nodes[found], call->cpu);
	struct profile_edge edge = {
		.entries = !(flags & (RECORDING_CUT_START | RECORDING_RESUMED)),
		.exits = !(flags & (RECORDING_CUT_END | RECORDING_ABNORMAL)),
		.abnormal_exits = !!(flags & RECORDING_ABNORMAL),
		.min_ns = flags & ~RECORDING_ABNORMAL ? ~0ULL : call->inclusive[0],
		.max_ns = call->inclusive[0],
	};

	if (!part)
		return xpmu_no_memory();
	builder->nodes[index] = found;
	nodes[found].calls++;
	nodes[found].flags |= flags;
	memcpy(edge.inclusive, call->inclusive, sizeof(edge.inclusive));
	memcpy(edge.exclusive, call->inclusive, sizeof(edge.exclusive));
	profile_edge_add(part, &edge);
	if (!nodes[found].depth)
		return 0;
	part = part_of(&nodes[builder->nodes[call->parent]], calls[call->parent].cpu);
	for (size_t i = 0; i < PROFILE_MAX_VALUES; i++)
		part->exclusive[i] -= MIN(part->exclusive[i], call->inclusive[i]);
	return 0;
}

static int add_calls(struct builder *builder)
{
	struct callgraph *callgraph = builder->callgraph;
	const struct recording *recording = &callgraph->recording;
	int error = add_node(builder, NO_NODE) ? 0 : xpmu_no_memory();

	memset(builder->nodes, 0xff, recording->nr_calls * sizeof(*builder->nodes));
	for (__u32 i = callgraph_caught(callgraph)->parent; i != PROFILE_NONE;
	     i = recording->calls[i].parent)
		builder->nodes[i] = NO_NODE;
	for (size_t i = 0; !error && i < recording->nr_calls; i++) {
		__u32 parent = recording->calls[i].parent;

		callgraph->depths[i] = parent == PROFILE_NONE ? 0 : callgraph->depths[parent] + 1;
		if (builder->nodes[i] != NO_NODE)
			error = add_call(builder, i);
	}
	return error;
}

/* Roots go by their threads, with the caught call and the rest of its thread in front. */
static int sort_nodes(struct builder *builder)
{
	struct callgraph *callgraph = builder->callgraph;
	const struct recording *recording = &callgraph->recording;
	struct callgraph_node *sorted = calloc(callgraph->nr_nodes, sizeof(*sorted));
	int error;

	for (size_t i = 1; i < callgraph->nr_nodes; i++) {
		struct callgraph_node *node = &callgraph->nodes[i];
		double *weight = &builder->branches[i].weight;

		for (size_t part = 0; part < node->nr_parts; part++)
			profile_edge_add(&node->sum, &node->parts[part]);
		if (node->depth)
			*weight = (double)node->sum.inclusive[0];
		else if (node->sum.thread == callgraph_caught(callgraph)->thread)
			*weight = 1 + (i == builder->nodes[recording->caught]);
		else
			*weight = -(double)node->sum.thread;
	}
	error = sorted ? summary_place_branches(builder->branches, callgraph->nr_nodes) :
			 xpmu_no_memory();
	if (error) {
		free(sorted);
		return error;
	}
	for (size_t i = 1; i < callgraph->nr_nodes; i++)
		sorted[builder->branches[i].place] = callgraph->nodes[i];
	free(callgraph->nodes);
	callgraph->nodes = sorted;
	callgraph->nr_nodes--;
	sorted[0].is_hot = true;
	for (size_t i = 1; i < callgraph->nr_nodes && sorted[i].depth == i &&
			   sorted[i].sum.inclusive[0] >= sorted[i - 1].sum.inclusive[0] / HOT_RATIO;
	     i++)
		sorted[i].is_hot = true;
	return 0;
}

static int by_function(const void *left, const void *right)
{
	const struct profile_edge *a = left, *b = right;

	return (a->function > b->function) - (a->function < b->function);
}

/* As in a summary, a call within another of its function adds no inclusive time. */
static int add_edges(struct callgraph *callgraph)
{
	struct profile *profile = &callgraph->profile;
	__u32 *stack = calloc(callgraph->nr_nodes + 1, sizeof(*stack)), depth = 0;
	__u32 *active = calloc(profile->nr_functions, sizeof(*active));
	size_t count = 1;

	for (size_t i = 0; i < callgraph->nr_nodes; i++)
		count += callgraph->nodes[i].nr_parts;
	free(profile->edges);
	profile->edges = stack && active ? calloc(count, sizeof(*profile->edges)) : NULL;
	profile->nr_edges = 0;
	for (size_t i = 0; profile->edges && i < callgraph->nr_nodes; i++) {
		const struct callgraph_node *node = &callgraph->nodes[i];

		while (depth > node->depth)
			active[stack[--depth]]--;
		for (size_t part = 0; part < node->nr_parts; part++) {
			struct profile_edge *edge = &profile->edges[profile->nr_edges++];

			*edge = node->parts[part];
			if (active[edge->function])
				memset(edge->inclusive, 0, sizeof(edge->inclusive));
		}
		stack[depth++] = node->sum.function;
		active[node->sum.function]++;
	}
	free(stack);
	free(active);
	if (!profile->edges)
		return xpmu_no_memory();
	qsort(profile->edges, profile->nr_edges, sizeof(*profile->edges), by_function);
	return 0;
}

int callgraph_build_tree(struct callgraph *callgraph)
{
	size_t nr_calls = callgraph->recording.nr_calls;
	struct builder builder = { .callgraph = callgraph,
				   .nodes = calloc(nr_calls, sizeof(*builder.nodes)) };
	struct path *path;
	int error;

	callgraph->depths = calloc(nr_calls, sizeof(*callgraph->depths));
	error = builder.nodes && callgraph->depths ? add_calls(&builder) : xpmu_no_memory();
	error = error ?: sort_nodes(&builder);
	path = builder.paths;
	HASH_CLEAR(hh, builder.paths);
	for (struct path *next; path; path = next) {
		next = path->hh.next;
		free(path);
	}
	free(builder.branches);
	free(builder.nodes);
	return error ?: add_edges(callgraph);
}
