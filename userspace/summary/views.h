/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The analyses of a summary's chosen threads and CPUs. Errors are as in libxpmu. */
#ifndef XPMU_SUMMARY_VIEWS_H
#define XPMU_SUMMARY_VIEWS_H

#include "summary.h"

#define SUMMARY_MAX_DEPTH 256

/**
 * struct summary_frame - a function of a flame graph, on one path of calls
 * @function: its index.
 * @depth: from 0 to below SUMMARY_MAX_DEPTH. Its caller is the last frame with a lesser one.
 * @inclusive_ns: with callees, also those that are too small to have frames.
 * @exclusive_ns: without.
 * @is_estimated: a function above it has several callers, or is recursive, so its time was shared
 *	out in proportion.
 */
struct summary_frame {
	__u32 function;
	__u32 depth;
	double inclusive_ns;
	double exclusive_ns;
	bool is_estimated;
};

/* Depth first, the widest first. Those under @min_percent may be missing. The caller frees @frames. */
struct summary_flame {
	struct summary_frame *frames;
	size_t count;
	double min_percent;
};

/* Raises @min_percent if the graph would be too large. */
int summary_flame(const struct summary *summary, double min_percent, struct summary_flame *flame);

/* The buckets that have calls, in order. The caller frees @buckets. */
struct summary_histogram {
	struct profile_bucket *buckets;
	size_t count;
	__u64 calls;
};

/* Buckets know no CPU. */
int summary_histogram(const struct summary *summary, __u32 function,
		      struct summary_histogram *histogram);

/* The bucket that holds the call with this share of the calls at or below it. */
size_t summary_quantile(const struct summary_histogram *histogram, double share);

/* A --slower-than that catches the slowest bucket's calls, with room for them to vary. */
__u64 summary_spike_threshold(const struct summary_histogram *histogram);

/**
 * struct summary_inlined - an inlined function, and one function that it is in
 * @place: both.
 * @host_calls: of that one.
 * @sites: how many places it has in all the functions that ran.
 * @calls: of all those.
 * @weight: @sites times @calls.
 * @runs: how often it would have been called, if every call passed each of its places once.
 * @nr_hosts: how many rows it has. They follow one another, the most called first.
 */
struct summary_inlined {
	const struct profile_inline *place;
	__u64 host_calls;
	__u64 sites;
	__u64 calls;
	double weight;
	double runs;
	size_t nr_hosts;
};

/* By weight. The caller frees @result. Returns how many. */
int summary_inlined(const struct summary *summary, struct summary_inlined **result);

/* Functions that are called often, and take little longer than their hooks. The most called is first. */
int summary_suggest(const struct summary *summary, struct summary_rows *rows);

/* Prints "xpmu exclude add" with their names. */
void summary_print_exclusion(FILE *out, const struct profile *profile,
			     const struct summary_rows *rows);

/* One self-contained page, with every thread and CPU. @path is the capture's. */
int summary_write_html(struct summary *summary, const char *path, FILE *out);

/* For a page: the run, the notices, the counters, modules, functions and threads, each with its comma. */
void summary_write_members(FILE *out, const struct summary *summary, const char *path);

#endif
