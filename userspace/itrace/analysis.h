/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an instruction trace adds up to. Errors are as in libxpmu. */
#ifndef XPMU_ITRACE_ANALYSIS_H
#define XPMU_ITRACE_ANALYSIS_H

#include "cache.h"

/**
 * struct itrace_sum - of one instruction, or of several
 * @instruction: the one, or one of them.
 * @executions: how often they ran.
 * @reads: accesses that read.
 * @writes: accesses that wrote. One access can do both.
 * @bytes: that those touched.
 * @use: of the cache lines that they loaded.
 * @stride: the commonest distance from one access of an instruction to its next of the same kind.
 * @stride_count: how often it was that.
 * @nr_strides: how many distances there were.
 */
struct itrace_sum {
	size_t instruction;
	__u64 executions;
	__u64 reads;
	__u64 writes;
	__u64 bytes;
	struct cache_use use;
	__s64 stride;
	__u64 stride_count;
	__u64 nr_strides;
};

/**
 * struct itrace_analysis
 * @trace: what it is of.
 * @sums: for each of that one's instructions.
 * @total: of those.
 * @footprint: each line that was touched, once.
 * @nr_unknown: instructions whose addresses are not known.
 */
struct itrace_analysis {
	const struct itrace *trace;
	struct itrace_sum *sums;
	struct itrace_sum total;
	struct cache_use footprint;
	__u64 nr_unknown;
};

enum itrace_grouping {
	ITRACE_BY_CLASS,
	ITRACE_BY_MNEMONIC,
	ITRACE_BY_FUNCTION,
	/* Code without a source is a line to each function. */
	ITRACE_BY_LINE,
	ITRACE_BY_INSTRUCTION,
	/* Those that touch memory, by the lines that they load. */
	ITRACE_BY_ACCESS,
};

/* The caller frees @analysis->sums in any case. */
int itrace_analyse(struct capture_file *file, const struct itrace *trace, size_t cache_bytes,
		   struct itrace_analysis *analysis);

/* The largest first, but ITRACE_BY_INSTRUCTION as a listing. The caller frees @groups. */
int itrace_group(const struct itrace_analysis *analysis, enum itrace_grouping grouping,
		 struct itrace_sum **groups, size_t *count);

#endif
