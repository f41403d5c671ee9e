/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each name's brackets took of each frame. Errors are as in libxpmu. */
#ifndef XPMU_REPORT_FRAME_CONTENTS_H
#define XPMU_REPORT_FRAME_CONTENTS_H

#include "brackets.h"

/* The brackets of one name that began in one frame. Their time is NaN if one is incomplete. */
struct frame_share {
	__u64 count;
	double length_ns;
};

/**
 * struct frame_contents
 * @brackets: whose they are.
 * @groups: the brackets that took the most time.
 * @nr_groups: how many.
 * @shares: frame after frame.
 */
struct frame_contents {
	const struct report_brackets *brackets;
	const struct bracket_group *groups[16];
	size_t nr_groups;
	struct frame_share *shares;
};

/* The caller frees @contents->shares whatever this returns. */
int report_frame_contents(const struct report_brackets *brackets, struct frame_contents *contents);

/* One for each of @contents->groups, or NULL. */
const struct frame_share *report_frame_shares(const struct frame_contents *contents,
					      const struct bracket_instance *frame);

#endif
