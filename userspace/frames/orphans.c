// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "orphans.h"

static void list_children(struct frames_list *children)
{
	FILE *file = fopen("/proc/thread-self/children", "re");
	char *word = NULL;
	size_t size = 0;
	pid_t *room;

	children->count = 0;
	if (!file)
		return;
	while (getdelim(&word, &size, ' ', file) > 0 &&
	       (room = frames_list_add(children, 1, sizeof(*room))))
		*room = (pid_t)strtol(word, NULL, 10);
	free(word);
	fclose(file);
}

void frames_orphans_open(struct frames_orphans *orphans)
{
	*orphans = (struct frames_orphans){};
	list_children(&orphans->others);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void frames_orphans_close(struct frames_orphans *orphans)
{
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	free(orphans->others.items);
}

static bool is_orphan(const struct frames_orphans *orphans, pid_t child)
{
	const pid_t *others = orphans->others.items;

	for (size_t i = 0; i < orphans->others.count; i++) {
		if (others[i] == child)
			return false;
	}
	return true;
}

pid_t frames_orphans_reap(const struct frames_orphans *orphans)
{
	struct frames_list children = {};
	bool has_reaped = true;
	pid_t alive = 0;

	/* One that has ended may have left children of its own since the list was read. */
	while (has_reaped && !alive) {
		has_reaped = false;
		list_children(&children);
		for (size_t i = 0; i < children.count; i++) {
			pid_t child = ((pid_t *)children.items)[i];
			pid_t ended = is_orphan(orphans, child) ? waitpid(child, NULL, WNOHANG) :
								  -1;

			has_reaped |= ended > 0;
			alive = ended ? alive : child;
		}
	}
	free(children.items);
	return alive;
}
