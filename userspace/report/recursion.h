/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the brackets that lie within another of their name. Errors are as in libxpmu. */
#ifndef XPMU_REPORT_RECURSION_H
#define XPMU_REPORT_RECURSION_H

#include "frame_index.h"

/* Zero it. @exists: some bracket is an inner one. */
struct recursion {
	struct recursion_track *tracks;
	bool exists;
};

/* Give each thread's brackets in the order of their ends, as a capture has them. */
int recursion_add(struct recursion *recursion, const struct bracket *bracket);
bool recursion_is_inner(const struct recursion *recursion, const struct bracket *bracket);

typedef void recursion_visitor(const struct bracket *parent, __u64 start_ns, __u64 length_ns,
			       void *data);

/* In a later walk over all brackets: visits those of its name that lie directly within @bracket. */
int recursion_take_children(const struct recursion *recursion, const struct bracket *bracket,
			    recursion_visitor *visit, void *data);

void recursion_free(struct recursion *recursion);

#endif
