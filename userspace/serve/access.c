// SPDX-License-Identifier: GPL-2.0-or-later
#include <arpa/inet.h>
#include <err.h>
#include <grp.h>
#include <limits.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "access.h"
#include "listener.h"
#include "userspace/lib/module.h"
#include "userspace/lib/sysfs.h"

#define NO_ID ((id_t)-1)
#define LINE_SIZE 64

static void copy_endpoint(const struct serve_address *from, __be32 *address, __be16 *port)
{
	if (from->any.sa_family == AF_INET) {
		*address = from->ip4.sin_addr.s_addr;
		*port = from->ip4.sin_port;
	} else {
		memcpy(address, &from->ip6.sin6_addr, sizeof(from->ip6.sin6_addr));
		*port = from->ip6.sin6_port;
	}
}

/* Asks the kernel for the socket whose two ends are ours the other way round. */
static uid_t tcp_owner(const struct serve_address *peer, const struct serve_address *self)
{
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} query = {
		{ sizeof(query), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0 },
		{ .sdiag_family = peer->any.sa_family,
		  .sdiag_protocol = IPPROTO_TCP,
		  .id.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } },
	};
	struct {
		struct nlmsghdr header;
		struct inet_diag_msg body;
	} reply;
	struct inet_diag_sockid *id = &query.body.id;
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
	bool found;

	if (fd < 0)
		return SERVE_UNKNOWN_UID;
	copy_endpoint(peer, id->idiag_src, &id->idiag_sport);
	copy_endpoint(self, id->idiag_dst, &id->idiag_dport);
	found = send(fd, &query, sizeof(query), 0) == sizeof(query) &&
		recv(fd, &reply, sizeof(reply), 0) == sizeof(reply) &&
		reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
	close(fd);
	/*
	 * With no such connection, the kernel answers with whoever listens on the peer's port. A
	 * socket that has been closed has no inode, and seems to be root's.
	 */
	if (!found || reply.body.idiag_state == TCP_LISTEN || !reply.body.idiag_inode)
		return SERVE_UNKNOWN_UID;
	return reply.body.idiag_uid;
}

static id_t parse_id(const char *text)
{
	char *end;
	unsigned long long id = strtoull(text, &end, 10);

	return end == text || *end || id > NO_ID ? NO_ID : id;
}

static bool maps_every_user(void)
{
	char line[LINE_SIZE];

	xpmu_sysfs_read_line("/proc/self", "uid_map", line, sizeof(line));
	return !line[0] || strstr(line, " 4294967295");
}

/* In a user namespace, all the users outside it share one uid. */
static bool is_ambiguous(uid_t uid)
{
	char line[LINE_SIZE];

	xpmu_sysfs_read_line("/proc/sys/kernel", "overflowuid", line, sizeof(line));
	return uid == parse_id(line) && !maps_every_user();
}

uid_t serve_peer_uid(int fd)
{
	struct serve_address peer = { .length = sizeof(peer.local) }, self = peer;
	struct ucred credentials = { .uid = SERVE_UNKNOWN_UID };
	socklen_t size = sizeof(credentials);

	if (getsockname(fd, &self.any, &self.length))
		return SERVE_UNKNOWN_UID;
	if (self.any.sa_family == AF_UNIX)
		getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &size);
	else if (!getpeername(fd, &peer.any, &peer.length))
		credentials.uid = tcp_owner(&peer, &self);
	return is_ambiguous(credentials.uid) ? SERVE_UNKNOWN_UID : credentials.uid;
}

static uid_t find_user(const char *name)
{
	const struct passwd *user = getpwnam(name);

	return user ? user->pw_uid : parse_id(name);
}

static gid_t find_group(const char *name)
{
	const struct group *group = getgrnam(name);

	return group ? group->gr_gid : parse_id(name);
}

/* A socket does not tell its process's groups, so this asks which the user would log in with. */
static bool is_member(uid_t uid, gid_t gid)
{
	const struct passwd *user = gid == NO_ID ? NULL : getpwuid(uid);
	static gid_t groups[NGROUPS_MAX];
	int count = NGROUPS_MAX;

	if (!user || getgrouplist(user->pw_name, user->pw_gid, groups, &count) < 0)
		return false;
	while (count--) {
		if (groups[count] == gid)
			return true;
	}
	return false;
}

enum serve_clearance serve_clearance_of(const struct serve_policy *policy, uid_t uid)
{
	char line[LINE_SIZE];

	if (policy->is_public || !uid || uid == geteuid())
		return SERVE_EVERYTHING;
	if (uid == SERVE_UNKNOWN_UID)
		return SERVE_IDENTITIES;
	for (size_t i = 0; i < policy->nr_users; i++) {
		if (find_user(policy->users[i]) == uid)
			return SERVE_EVERYTHING;
	}
	for (size_t i = 0; i < policy->nr_groups; i++) {
		if (is_member(uid, find_group(policy->groups[i])))
			return SERVE_EVERYTHING;
	}
	/* The module's group is a number of the initial user namespace. */
	xpmu_sysfs_read_line(XPMU_MODULE_DIR, "parameters/group", line, sizeof(line));
	return is_member(uid, parse_id(line)) && maps_every_user() ? SERVE_MODULE_GPUS :
								     SERVE_IDENTITIES;
}

void serve_policy_check(const struct serve_policy *policy)
{
	for (size_t i = 0; i < policy->nr_users; i++) {
		if (find_user(policy->users[i]) == NO_ID)
			warnx("--allow-user: there is no user '%s' yet", policy->users[i]);
	}
	for (size_t i = 0; i < policy->nr_groups; i++) {
		if (find_group(policy->groups[i]) == NO_ID)
			warnx("--allow-group: there is no group '%s' yet", policy->groups[i]);
	}
}

bool serve_host_is_literal(const char *host)
{
	char inside[INET6_ADDRSTRLEN];
	struct in6_addr address;
	int end = 0;

	if (!host || !strcasecmp(host, "localhost") || inet_pton(AF_INET, host, &address) == 1)
		return true;
	return sscanf(host, "[%45[^]]]%n", inside, &end) == 1 && end && !host[end] &&
	       inet_pton(AF_INET6, inside, &address) == 1;
}
