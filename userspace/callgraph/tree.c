// SPDX-License-Identifier: GPL-2.0-or-later
/* Merges calls that have the same path. Nothing recurses, since a tree is as deep as a stack. */
#include <stdlib.h>
#include <sys/param.h>

#include "callgraph.h"
#include "userspace/lib/array.h"
#include "userspace/lib/hash.h"
#include "userspace/summary/graph.h"

/* A call that has no node, as the caught call's callers. Its callees are roots. */
#define NO_NODE 0
#define HOT_RATIO 10

/* Finds a node by its function and its origin: its parent's node, or for a root one of those below. */
struct path {
	UT_hash_handle hh;
	__u64 key;
	__u32 node;
};

#define ORIGIN_CAUGHT NO_NODE
#define ORIGIN_OF_THREAD(thread) (~(thread))

/* A call that is under way. Its @part stays in place, since its node gets no other call meanwhile. */
struct level {
	__u32 node;
	struct profile_edge *part;
};

/**
 * struct builder
 * @callgraph: whose nodes are in the order of their first calls until the end, after an unused one.
 * @paths: finds them.
 * @branches: one for each.
 * @nr_branches: how many.
 * @levels: by depth.
 * @nr_levels: how many there have been.
 * @caught: the node of that call.
 */
struct builder {
	struct callgraph *callgraph;
	struct path *paths;
	struct summary_branch *branches;
	size_t nr_branches;
	struct level *levels;
	size_t nr_levels;
	__u32 caught;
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
static __u32 node_of(struct builder *builder, const struct callgraph_step *step, __u32 parent)
{
	struct callgraph *callgraph = builder->callgraph;
	const struct recording_call *call = &step->call;
	__u32 origin = step->index == callgraph->recording.caught ? ORIGIN_CAUGHT :
		       parent					  ?:
								    ORIGIN_OF_THREAD(call->thread);
	__u64 key = (__u64)origin << 32 | call->function;
	struct callgraph_node *node;
	struct path *path;

	HASH_FIND(hh, builder->paths, &key, sizeof(key), path);
	if (path)
		return path->node;
	node = add_node(builder, parent);
	path = node ? xpmu_hash_new(builder->paths, key, key) : NULL;
	if (!path)
		return NO_NODE;
	node->sum = PROFILE_NO_CALLS;
	node->sum.thread = call->thread;
	node->sum.cpu = PROFILE_NONE;
	node->sum.caller = step->depth ? step[-1].call.function : PROFILE_NONE;
	node->sum.function = call->function;
	node->depth = parent == NO_NODE ? 0 : callgraph->nodes[parent].depth + 1;
	path->node = callgraph->nr_nodes - 1;
	return path->node;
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

/* @caller is NULL for a root. */
static void count_call(const struct recording_call *call, size_t nr_values,
		       struct profile_edge *part, struct profile_edge *caller)
{
	part->entries += !(call->flags & (RECORDING_CUT_START | RECORDING_RESUMED));
	part->exits += !(call->flags & (RECORDING_CUT_END | RECORDING_ABNORMAL));
	part->abnormal_exits += !!(call->flags & RECORDING_ABNORMAL);
	if (!(call->flags & ~RECORDING_ABNORMAL)) {
		part->min_ns = MIN(part->min_ns, call->inclusive[0]);
		part->max_ns = MAX(part->max_ns, call->inclusive[0]);
	}
	for (size_t i = 0; i < nr_values; i++) {
		part->inclusive[i] += call->inclusive[i];
		part->exclusive[i] += call->inclusive[i];
		if (caller)
			caller->exclusive[i] -= MIN(caller->exclusive[i], call->inclusive[i]);
	}
}

static int add_call(const struct callgraph_step *step, void *data)
{
	struct builder *builder = data;
	struct callgraph *callgraph = builder->callgraph;
	const struct recording_call *call = &step->call;
	__u64 length_ns = call->end_ns - call->start_ns;
	struct level caller = {}, *level;
	struct callgraph_node *node;

	callgraph->nr_by_bits[length_ns ? 64 - __builtin_clzll(length_ns) : 0]++;
	if (step->depth == builder->nr_levels && !xpmu_append(builder->levels, builder->nr_levels))
		return xpmu_no_memory();
	level = &builder->levels[step->depth];
	*level = (struct level){};
	if (step->depth < callgraph->nr_callers &&
	    step->index == callgraph->chain[step->depth].index)
		return 0;
	if (step->depth)
		caller = level[-1];

	level->node = node_of(builder, step, caller.node);
	node = &callgraph->nodes[level->node];
	level->part = level->node == NO_NODE ? NULL : part_of(node, call->cpu);
	if (!level->part)
		return xpmu_no_memory();
	if (step->index == callgraph->recording.caught)
		builder->caught = level->node;
	node->calls++;
	node->flags |= call->flags;
	count_call(call, 1 + callgraph->profile.nr_counters, level->part, caller.part);
	return 0;
}

/* Roots go by their threads, with the caught call and the rest of its thread in front. */
static void weigh_nodes(const struct builder *builder)
{
	const struct callgraph *callgraph = builder->callgraph;

	for (size_t i = 1; i < callgraph->nr_nodes; i++) {
		struct callgraph_node *node = &callgraph->nodes[i];
		double *weight = &builder->branches[i].weight;

		for (size_t part = 0; part < node->nr_parts; part++)
			profile_edge_add(&node->sum, &node->parts[part]);
		if (node->depth)
			*weight = (double)node->sum.inclusive[0];
		else if (node->sum.thread == callgraph_caught(callgraph)->thread)
			*weight = 1 + (i == builder->caught);
		else
			*weight = -(double)node->sum.thread;
	}
}

static int sort_nodes(const struct builder *builder)
{
	struct callgraph *callgraph = builder->callgraph;
	struct summary_branch *branches = builder->branches;
	struct callgraph_node *nodes = callgraph->nodes;
	int error;

	weigh_nodes(builder);
	error = summary_place_branches(branches, callgraph->nr_nodes);
	if (error)
		return error;
	branches[NO_NODE].place = --callgraph->nr_nodes;
	for (size_t i = 0; i < callgraph->nr_nodes; i++) {
		while (branches[i].place != i) {
			__u32 place = branches[i].place;
			struct callgraph_node displaced = nodes[place];

			nodes[place] = nodes[i];
			nodes[i] = displaced;
			branches[i].place = branches[place].place;
			branches[place].place = place;
		}
	}
	nodes[0].is_hot = true;
	for (size_t i = 1; i < callgraph->nr_nodes && nodes[i].depth == i &&
			   nodes[i].sum.inclusive[0] >= nodes[i - 1].sum.inclusive[0] / HOT_RATIO;
	     i++)
		nodes[i].is_hot = true;
	return 0;
}

/* Of one function: where its next edge goes, and how many of its calls are under way. */
struct tally {
	size_t next;
	size_t nr_active;
};

/* As in a summary, a call within another of its function adds no inclusive time. */
static void list_edges(const struct callgraph *callgraph, struct tally *tallies, __u32 *stack)
{
	__u32 depth = 0;

	for (size_t i = 0; i < callgraph->nr_nodes; i++) {
		const struct callgraph_node *node = &callgraph->nodes[i];
		struct tally *tally = &tallies[node->sum.function];

		while (depth > node->depth)
			tallies[stack[--depth]].nr_active--;
		for (size_t part = 0; part < node->nr_parts; part++) {
			struct profile_edge *edge = &callgraph->profile.edges[tally->next++];

			*edge = node->parts[part];
			if (tally->nr_active)
				memset(edge->inclusive, 0, sizeof(edge->inclusive));
		}
		stack[depth++] = node->sum.function;
		tally->nr_active++;
	}
}

/* They are in the order of their functions. */
static int add_edges(struct callgraph *callgraph, size_t nr_levels)
{
	struct profile *profile = &callgraph->profile;
	struct tally *tallies = calloc(profile->nr_functions + 1, sizeof(*tallies));
	__u32 *stack = calloc(nr_levels + 1, sizeof(*stack));

	free(profile->edges);
	profile->edges = NULL;
	if (tallies && stack) {
		for (size_t i = 0; i < callgraph->nr_nodes; i++)
			tallies[callgraph->nodes[i].sum.function + 1].next +=
				callgraph->nodes[i].nr_parts;
		for (size_t i = 0; i < profile->nr_functions; i++)
			tallies[i + 1].next += tallies[i].next;
		profile->nr_edges = tallies[profile->nr_functions].next;
		profile->edges = calloc(profile->nr_edges + 1, sizeof(*profile->edges));
	}
	if (profile->edges)
		list_edges(callgraph, tallies, stack);
	free(tallies);
	free(stack);
	return profile->edges ? 0 : xpmu_no_memory();
}

int callgraph_build_tree(struct callgraph *callgraph)
{
	struct builder builder = { .callgraph = callgraph };
	int error = add_node(&builder, NO_NODE) ? 0 : xpmu_no_memory();

	error = error ?: callgraph_walk(callgraph, add_call, NULL, &builder);
	xpmu_hash_free(builder.paths, free);
	free(builder.levels);
	error = error ?: sort_nodes(&builder);
	free(builder.branches);
	return error ?: add_edges(callgraph, builder.nr_levels);
}
