/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a command has started, and would leave running: a launcher script passes no signal on. */
#ifndef XPMU_CLI_DESCENDANTS_H
#define XPMU_CLI_DESCENDANTS_H

#include "cli.h"

/* @start tells it from a later owner of its pid. */
struct cli_descendant {
	pid_t pid;
	__u64 start;
};

/* Zero it. A parent comes before its children. */
struct cli_descendants {
	struct cli_descendant *all;
	size_t count;
};

void cli_descendants_find(struct cli_descendants *descendants, pid_t command);

/*
 * Lets them end by themselves until @deadline_ns, sends SIGTERM to the rest and to what those have
 * started meanwhile, and forgets all.
 */
void cli_descendants_end(struct cli_descendants *descendants, __u64 deadline_ns);

#endif
