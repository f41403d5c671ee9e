/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of a recording's counters are read at a bracket's ends. Reports interpolate the others. */
#ifndef XPMU_BRACKETS_COLUMNS_H
#define XPMU_BRACKETS_COLUMNS_H

#include "userspace/capture/brackets.h"
#include "userspace/lib/context.h"
#include "userspace/lib/marks.h"

/**
 * struct bracket_columns - in the order of @plan's values, and then those that only probes read
 * @indices: in the selection.
 * @counters: the same.
 * @count: how many.
 * @plan: for programs that mark. Its requests are all the counters of device scope.
 */
struct bracket_columns {
	__u32 indices[BRACKET_MAX_COLUMNS];
	const struct xpmu_counter *counters[BRACKET_MAX_COLUMNS];
	size_t count;
	struct xpmu_marks_plan plan;
};

void bracket_columns_choose(struct bracket_columns *columns, const struct xpmu_selection *selection,
			    enum xpmu_mode mode);

/* Makes programs leave out the kernel where @session has to. */
void bracket_columns_follow(struct bracket_columns *columns, const struct xpmu_session *session);

/* Whether it is perf's software event of that number. */
bool bracket_counter_is_software(const struct xpmu_counter *counter, __u64 config);

#endif
