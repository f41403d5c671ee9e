/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A capture of one call, with all that ran meanwhile. Errors are as in libxpmu. */
#ifndef XPMU_CALLGRAPH_H
#define XPMU_CALLGRAPH_H

#include "userspace/agent/recording.h"
#include "userspace/summary/summary.h"

#define CALLGRAPH_KIND "callgraph"
#define CALLGRAPH_FLAGS \
	(RECORDING_CUT_START | RECORDING_CUT_END | RECORDING_ABNORMAL | RECORDING_RESUMED)

/**
 * struct callgraph_node - the calls of one function, on one thread and one path of calls
 * @sum: of them all, with no CPU. Its inclusive values count recursive calls too.
 * @depth: from 0. Its parent is the last node with a lesser one.
 * @calls: how many, whole or not.
 * @flags: the RECORDING_* bits that any of them has.
 * @is_hot: it is the caught call, or a hot node's longest callee if that has a tenth of its time.
 * @parts: @sum for each CPU that calls began on, in order.
 * @nr_parts: how many.
 */
struct callgraph_node {
	struct profile_edge sum;
	__u32 depth;
	__u64 calls;
	__u32 flags;
	bool is_hot;
	struct profile_edge *parts;
	size_t nr_parts;
};

/* A call, with its @index among all and its @depth from its thread's outermost. */
struct callgraph_step {
	struct recording_call call;
	__u32 index;
	__u32 depth;
};

/**
 * struct callgraph
 * @file: stays open, since the calls are read from it at each walk.
 * @profile: has the edges of @nodes, and no buckets.
 * @recording: without its calls.
 * @chain: the caught call's callers from the outermost, and then itself.
 * @nr_callers: how many come before it.
 * @nodes: depth first, the longest first. The caught call is the first, and each thread's follow
 *	one another. The caught call's callers have none.
 * @nr_nodes: how many.
 * @nr_by_bits: how many calls have a length of each number of bits.
 */
struct callgraph {
	struct capture_file *file;
	struct profile profile;
	struct recording recording;
	struct callgraph_step *chain;
	size_t nr_callers;
	struct callgraph_node *nodes;
	size_t nr_nodes;
	size_t nr_by_bits[64];
};

/* As profile_write(). The calls' functions are indices in @profile. */
int callgraph_write(struct capture_file *file, const struct profile *profile,
		    const struct recording *recording);

/* Checks the whole file. Call callgraph_free() whatever it returns. */
int callgraph_read(const char *path, struct callgraph *callgraph);
void callgraph_free(struct callgraph *callgraph);

/* A result other than 0 ends the walk, and is its result. */
typedef int callgraph_visitor(const struct callgraph_step *step, void *data);

/* Visits each call as it begins and, unless @leave is NULL, as it ends. @step[-1] is its caller. */
int callgraph_walk(const struct callgraph *callgraph, callgraph_visitor *enter,
		   callgraph_visitor *leave, void *data);

/* For callgraph_read(): fills in the nodes, the numbers by length and the profile's edges. */
int callgraph_build_tree(struct callgraph *callgraph);

static inline const struct recording_call *callgraph_caught(const struct callgraph *callgraph)
{
	return &callgraph->chain[callgraph->nr_callers].call;
}

/* Says that a thread's buffer was full. The caller frees it; NULL for lack of memory. */
char *callgraph_gap_notice(const struct profile *profile, const struct recording *recording,
			   size_t index);

/* Such as "0-3,6", cut short if need be. Returns @text. */
const char *callgraph_cpus(const struct callgraph_node *node, char text[XPMU_TEXT_SIZE]);

/* What RECORDING_* bits say, in words; may be empty. Returns @text. */
const char *callgraph_note(__u32 flags, char text[XPMU_TEXT_SIZE]);

/* @summary is of its profile, and @path is its file. */
int callgraph_write_html(const struct callgraph *callgraph, const struct summary *summary,
			 const char *path, FILE *out);
int callgraph_write_perfetto(const struct callgraph *callgraph, const struct summary *summary,
			     FILE *out);

#endif
