/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures of `xpmu diff`. Errors are as in libxpmu. */
#ifndef XPMU_REPORT_COMPARE_H
#define XPMU_REPORT_COMPARE_H

#include "report.h"

enum report_verdict {
	REPORT_UNKNOWN,
	REPORT_SAME,
	REPORT_UNCLEAR,
	REPORT_BETTER,
	REPORT_WORSE,
	REPORT_HIGHER,
	REPORT_LOWER,
};

/**
 * struct report_change - a counter or metric of either report
 * @rows: in the two; one may be NULL.
 * @values: their totals, or their levels as people see them; NaN without one.
 * @unit: of those.
 * @percent: from the first value to the second; infinite from zero, and NaN without both.
 * @p_value: corrected for the number of changes; NaN if there was no test.
 * @verdict: same if the change is under the threshold, and else unclear unless it is significant.
 * @reason: why that is unknown, or empty.
 */
struct report_change {
	const struct report_row *rows[2];
	double values[2];
	const char *unit;
	double percent;
	double p_value;
	enum report_verdict verdict;
	const char *reason;
};

/*
 * Compares levels or, with @by_totals, totals and lengths. The caller frees @result. Returns how
 * many changes it has.
 */
int report_compare(struct report *const reports[2], bool by_totals, double threshold_percent,
		   struct report_change **result);

enum report_verdict report_judge(double percent, double p_value, double threshold_percent,
				 enum metrics_direction direction);
const char *report_verdict_name(enum report_verdict verdict);

#endif
