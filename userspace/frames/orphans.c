// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "orphans.h"
#include "userspace/lib/array.h"

static void list_children(pid_t **children, size_t *count)
{
	FILE *file = fopen("/proc/thread-self/children", "re");
	char *word = NULL;
	size_t size = 0;
	pid_t *room;

	*count = 0;
	if (!file)
		return;
	while (getdelim(&word, &size, ' ', file) > 0 && (room = xpmu_append(*children, *count)))
		*room = (pid_t)strtol(word, NULL, 10);
	free(word);
	fclose(file);
}

void frames_orphans_open(struct frames_orphans *orphans)
{
	*orphans = (struct frames_orphans){};
	list_children(&orphans->others, &orphans->nr_others);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void frames_orphans_close(struct frames_orphans *orphans)
{
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	free(orphans->others);
}

static bool is_orphan(const struct frames_orphans *orphans, pid_t child)
{
	for (size_t i = 0; i < orphans->nr_others; i++) {
		if (orphans->others[i] == child)
			return false;
	}
	return true;
}

pid_t frames_orphans_reap(const struct frames_orphans *orphans)
{
	pid_t *children = NULL;
	size_t count;
	bool has_reaped = true;
	pid_t alive = 0;

	/* One that has ended may have left children of its own since the list was read. */
	while (has_reaped && !alive) {
		has_reaped = false;
		list_children(&children, &count);
		for (size_t i = 0; i < count; i++) {
			pid_t child = children[i];
			pid_t ended = is_orphan(orphans, child) ? waitpid(child, NULL, WNOHANG) :
								  -1;

			has_reaped |= ended > 0;
			alive = ended ? alive : child;
		}
	}
	free(children);
	return alive;
}
