// SPDX-License-Identifier: LGPL-2.1-or-later
/* An rtld-audit(7) library that holds new code back until the recorder has probed it. */
#include <errno.h>
#include <link.h>
#include <poll.h>

#include "userspace/brackets/loader.h"
#include "userspace/lib/marks.h"

/* Time to fetch and read large debug files. A recorder that dies ends the wait at once. */
#define TIMEOUT_S 60

static pid_t recorder;
static bool has_new_code;

unsigned int la_version(unsigned int version)
{
	const char *number = getenv(XPMU_MARKS_VARIABLE);

	recorder = number ? strtol(number, NULL, 10) : 0;
	return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* NOLINTBEGIN(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name) */
unsigned int la_objopen(struct link_map *map __attribute__((unused)),
			Lmid_t space __attribute__((unused)),
			uintptr_t *cookie __attribute__((unused)))
{
	has_new_code = true;
	return 0;
}

void la_activity(uintptr_t *cookie __attribute__((unused)), unsigned int flag)
{
	struct sockaddr_un address;
	socklen_t size = xpmu_marks_address(&address, LOADER_SOCKET, recorder);
	struct pollfd answer = { .events = POLLIN };

	if (flag != LA_ACT_CONSISTENT || !has_new_code)
		return;
	has_new_code = false;
	answer.fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (answer.fd < 0)
		return;
	if (!connect(answer.fd, (struct sockaddr *)&address, size)) {
		/* In steps, so that signals neither cut the wait short nor prolong it. */
		for (int i = 0; i < 100 * TIMEOUT_S && poll(&answer, 1, 10) <= 0; i++)
			;
	}
	close(answer.fd);
}
/* NOLINTEND(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name) */
