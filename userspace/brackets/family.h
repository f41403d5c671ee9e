/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A recorded process with its descendants, and the sockets that they reach the recorder by. */
#ifndef XPMU_BRACKETS_FAMILY_H
#define XPMU_BRACKETS_FAMILY_H

#include "userspace/lib/marks.h"

bool family_has(pid_t root, pid_t pid);

/* Parents come before their children. */
void family_visit(pid_t root, void (*visit)(pid_t pid, void *data), void *data);

/* Listens on "@name/@number" without blocking. Errors are as in libxpmu. */
int family_listen(const char *name, pid_t number);

/* Returns a descriptor that does not block, or -1 if nobody waits. */
int family_accept(int listener, struct ucred *peer);

/* Whether @peer is this user or root. */
static inline bool family_is_owner(const struct ucred *peer)
{
	return !peer->uid || peer->uid == geteuid();
}

#endif
