/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processes that a command leaves behind, as a launcher does with the program that it starts. */
#ifndef XPMU_FRAMES_ORPHANS_H
#define XPMU_FRAMES_ORPHANS_H

#include <sys/types.h>

/* @others has each child that is none of them: the command, and what a shell left. */
struct frames_orphans {
	pid_t *others;
	size_t nr_others;
};

/* From now on they become children of this process. Call it once the command has been forked. */
void frames_orphans_open(struct frames_orphans *orphans);
void frames_orphans_close(struct frames_orphans *orphans);

/* Reaps those that have ended. Returns one that has not, or 0. */
pid_t frames_orphans_reap(const struct frames_orphans *orphans);

#endif
