/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives a profile its modules and functions, once the hooks are out. Errors are as in libxpmu. */
#ifndef XPMU_FUNCTIONS_DESCRIBE_H
#define XPMU_FUNCTIONS_DESCRIBE_H

#include "profile.h"
#include "userspace/hooks/hooks.h"

/* For each of the probes' function numbers, its index in the profile's functions or PROFILE_NONE. */
struct profile_numbering {
	__u32 *rows;
	__u32 count;
};

/*
 * All @rows start as PROFILE_NONE. To have a function described that is in no edge, set its row to
 * anything else. The caller frees @rows.
 */
int profile_numbering_create(const struct hooks_module *modules,
			     struct profile_numbering *numbering);

/* Fills in the modules, functions and inlines, and @numbering, and renumbers edges and buckets. */
int profile_describe(struct profile *profile, const struct hooks_module *modules,
		     struct profile_numbering *numbering);

/* Why a function has no hooks, or NULL. */
const char *profile_skip_reason(const struct hooks_module *module, size_t function);

#endif
