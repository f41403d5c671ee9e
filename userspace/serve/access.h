/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who is at the other end of a connection, and what they may see. */
#ifndef XPMU_SERVE_ACCESS_H
#define XPMU_SERVE_ACCESS_H

#include <stdbool.h>
#include <sys/types.h>

#define SERVE_UNKNOWN_UID ((uid_t)-1)

/* Each includes those before it. */
enum serve_clearance {
	SERVE_IDENTITIES,
	/* What the module gives the members of its group. */
	SERVE_MODULE_GPUS,
	SERVE_EVERYTHING,
};

/* Whom the administrator lets see everything. Users and groups are names or numbers. */
struct serve_policy {
	bool is_public;
	const char *const *users;
	size_t nr_users;
	const char *const *groups;
	size_t nr_groups;
};

/* The owner of the other end of @fd, or SERVE_UNKNOWN_UID, as for another machine. */
uid_t serve_peer_uid(int fd);

enum serve_clearance serve_clearance_of(const struct serve_policy *policy, uid_t uid);

/* Logs the policy's users and groups that do not exist, which they may later. */
void serve_policy_check(const struct serve_policy *policy);

/* Whether no web site can have pointed @host at this machine. It may be NULL. */
bool serve_host_is_literal(const char *host);

#endif
