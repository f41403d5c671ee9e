/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures of `xpmu diff` for two profiles. Errors are as in libxpmu. */
#ifndef XPMU_SUMMARY_COMPARE_H
#define XPMU_SUMMARY_COMPARE_H

#include "columns.h"
#include "userspace/report/compare.h"

/**
 * struct summary_comparison - what to compare
 * @summaries: the two.
 * @columns: of each, a sum that summary_can_compare() takes.
 * @by_rates: take it per second.
 * @per_call: or, before that, for each call.
 * @threshold_percent: the least change that counts.
 * @min_percent: leave out a function that has less than this of the whole in both.
 */
struct summary_comparison {
	const struct summary *summaries[2];
	const struct summary_column *columns[2];
	bool by_rates;
	bool per_call;
	double threshold_percent;
	double min_percent;
};

/**
 * struct summary_change - the functions of one name
 * @name: theirs.
 * @calls: in each capture.
 * @values: the same; NaN where it was not hooked, or cannot be told.
 * @percent: from the first value to the second; infinite from zero.
 * @p_value: corrected for the number of changes; NaN if there was no test.
 * @verdict: as for counters.
 * @reason: why there was no test, or empty.
 */
struct summary_change {
	const char *name;
	__u64 calls[2];
	double values[2];
	double percent;
	double p_value;
	enum report_verdict verdict;
	const char *reason;
};

/* Calls, and the inclusive or exclusive time or count. */
bool summary_can_compare(const struct summary_column *column);

/* The greatest difference is first. The caller frees @changes. Returns how many. */
int summary_compare(const struct summary_comparison *comparison, struct summary_change **changes);

#endif
