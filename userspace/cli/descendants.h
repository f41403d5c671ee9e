/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a command has started, and would leave running: a launcher script passes no signal on. */
#ifndef XPMU_CLI_DESCENDANTS_H
#define XPMU_CLI_DESCENDANTS_H

#include "cli.h"

/* Zero it. @fds are pidfds, so that no later owner of a pid is hit. A parent's comes first. */
struct cli_descendants {
	int *fds;
	size_t count;
};

void cli_descendants_find(struct cli_descendants *descendants, pid_t command);

/* Lets them end by themselves until @deadline_ns, sends SIGTERM to the rest, and forgets all. */
void cli_descendants_end(struct cli_descendants *descendants, __u64 deadline_ns);

#endif
