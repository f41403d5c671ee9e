/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who calls whom, with the cycles found. Errors are as in libxpmu. */
#ifndef XPMU_SUMMARY_GRAPH_H
#define XPMU_SUMMARY_GRAPH_H

#include "summary.h"

/* Within a cycle, inclusive time is counted only at the outermost call, so @time_ns only ranks. */
struct summary_call {
	__u64 time_ns;
	__u32 caller;
	__u32 callee;
};

/**
 * struct summary_vertex - a function
 * @first: the index of its first call. Those within its cycle come first.
 * @first_outer: that of its first call out of the cycle. The longest of those is first.
 * @end: past its last.
 * @cycle: for functions that can reach one another, one's index plus 1. 0 if the root cannot.
 * @nr_callers: other than itself.
 * @exclusive_ns: its own time.
 * @own_ns: that, and the time of its calls out of the cycle.
 */
struct summary_vertex {
	size_t first;
	size_t first_outer;
	size_t end;
	__u32 cycle;
	__u32 nr_callers;
	double exclusive_ns;
	double own_ns;
};

/* There is a vertex for each function, and then @root, which calls what no function does. */
struct summary_graph {
	struct summary_vertex *vertices;
	struct summary_call *calls;
	size_t nr_calls;
	__u32 root;
};

/* Call summary_graph_free() whatever these return. */
int summary_graph_build(const struct summary *summary, struct summary_graph *graph);
int summary_graph_of_rows(const struct summary_rows *rows, size_t nr_functions,
			  struct summary_graph *graph);
void summary_graph_free(struct summary_graph *graph);

/* A node of a tree. The root is the first, and every other comes after its parent. */
struct summary_branch {
	__u32 parent;
	__u32 place;
	double weight;
};

/* Numbers all but the root from 0, depth first, the heaviest first. */
int summary_place_branches(struct summary_branch *branches, size_t count);

#endif
