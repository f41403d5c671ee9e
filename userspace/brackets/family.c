// SPDX-License-Identifier: GPL-2.0-or-later
#include <glob.h>

#include "family.h"
#include "userspace/lib/error.h"

bool family_has(pid_t root, pid_t pid)
{
	for (int i = 0; pid > 0 && pid != root && i < XPMU_MARKS_MAX_ANCESTORS; i++)
		pid = xpmu_marks_parent(pid);
	return pid == root;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than XPMU_MARKS_MAX_ANCESTORS. */
static void descend(pid_t pid, int depth, void (*visit)(pid_t pid, void *data), void *data)
{
	char pattern[64], *word = NULL;
	size_t size = 0;
	glob_t lists;

	visit(pid, data);
	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/children", pid);
	if (depth == XPMU_MARKS_MAX_ANCESTORS || glob(pattern, GLOB_NOSORT, NULL, &lists))
		return;
	for (size_t i = 0; i < lists.gl_pathc; i++) {
		FILE *list = fopen(lists.gl_pathv[i], "re");

		if (!list)
			continue;
		while (getdelim(&word, &size, ' ', list) > 1)
			descend(strtol(word, NULL, 10), depth + 1, visit, data);
		fclose(list);
	}
	free(word);
	globfree(&lists);
}

void family_visit(pid_t root, void (*visit)(pid_t pid, void *data), void *data)
{
	descend(root, 0, visit, data);
}

int family_listen(const char *name, pid_t number)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), error;
	struct sockaddr_un address;
	socklen_t size = xpmu_marks_address(&address, name, number);

	if (fd >= 0 && !bind(fd, (struct sockaddr *)&address, size) && !listen(fd, SOMAXCONN))
		return fd;
	error = xpmu_fail(-errno, "cannot listen on @%s/%d: %m", name, number);
	if (fd >= 0)
		close(fd);
	return error;
}

int family_accept(int listener, struct ucred *peer)
{
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	socklen_t size = sizeof(*peer);

	*peer = (struct ucred){ .uid = -1 };
	if (fd >= 0)
		getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &size);
	return fd;
}
