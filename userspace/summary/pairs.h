/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Matches the functions of two profiles by name. Errors are as in libxpmu. */
#ifndef XPMU_SUMMARY_PAIRS_H
#define XPMU_SUMMARY_PAIRS_H

#include "compare.h"

/**
 * struct summary_entry - what one function, or all of one name, did in one capture
 * @name: theirs.
 * @side: the capture.
 * @function: its index there, if it ran.
 * @is_skipped: it was not hooked.
 * @is_unseen: the other capture left its module out.
 * @is_misnamed: it goes by its address, and the other capture is of another build.
 * @calls: that began.
 * @whole_calls: that also returned.
 * @ended_calls: whether or not they began within the capture, and however they were left.
 * @value: in the column.
 * @variance: of that.
 * @hidden: of the callees that the other capture counts as part of it.
 */
struct summary_entry {
	const char *name;
	int side;
	__u32 function;
	bool is_skipped;
	bool is_unseen;
	bool is_misnamed;
	__u64 calls;
	__u64 whole_calls;
	__u64 ended_calls;
	double value;
	double variance;
	double hidden;
};

struct summary_pair {
	struct summary_entry sums[2];
};

/* A sum has a name if its function ran. */
static inline bool summary_is_unhooked(const struct summary_entry sums[2], int side)
{
	return !sums[side].name && (sums[side].is_skipped || sums[!side].is_unseen);
}

/* Appends those that have the least share in either. The caller frees @pairs. */
int summary_find_pairs(const struct summary_comparison *comparison, struct summary_pair **pairs,
		       size_t *count);

#endif
