/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a capture with fewer hooks counts as a function's own. Errors are as in libxpmu. */
#ifndef XPMU_SUMMARY_HIDDEN_H
#define XPMU_SUMMARY_HIDDEN_H

#include "summary.h"

/**
 * struct summary_coverage - of one function of a capture
 * @is_lone: only this capture hooked it.
 * @hidden: the most that lone functions can add to its exclusive value in the other.
 */
struct summary_coverage {
	bool is_lone;
	double hidden;
};

/* Finds each function's hidden part of the value at @index. */
int summary_find_hidden(const struct summary *summary, size_t index,
			struct summary_coverage *coverage);

#endif
