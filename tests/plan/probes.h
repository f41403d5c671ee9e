/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stands in for the agent: probes that count, and check the frames that they are told of. */
#ifndef XPMU_TESTS_PLAN_PROBES_H
#define XPMU_TESTS_PLAN_PROBES_H

#include "userspace/agent/probes.h"

#define PROBES_MAX_FUNCTIONS (1 << 20)
#define PROBES_LINK_SIZE 32

/* @surprises: probes whose frame was not the function's, or above which frames were left open. */
struct probes_counts {
	unsigned long hits[AGENT_NR_PROBES];
	unsigned long surprises;
};

extern struct probes_counts probes_counts[PROBES_MAX_FUNCTIONS];

/* Writes a routine that can lie near the stubs. */
void probes_write_link(void *link, enum agent_probe probe);

#endif
