/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef XPMU_LIB_SELECTION_H
#define XPMU_LIB_SELECTION_H

#include <xpmu.h>

#define XPMU_MAX_SELECTED 8192

struct xpmu_choice {
	struct xpmu_counter *counter;
	unsigned int group;
};

struct xpmu_selection {
	struct xpmu_context *context;
	struct xpmu_choice *choices;
	size_t count;
	unsigned int last_group;
};

#endif
