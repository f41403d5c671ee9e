// SPDX-License-Identifier: GPL-2.0-or-later
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "descendants.h"
#include "userspace/hooks/proc.h"
#include "userspace/lib/array.h"

struct processes {
	pid_t *pids;
	pid_t *parents;
	int count;
};

/* In a pid namespace with no /proc of its own, the numbers there are those of other processes. */
static bool is_proc_ours(void)
{
	char self[32] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}

static void add_children(struct cli_descendants *descendants, struct processes *all, pid_t parent)
{
	for (int i = 0; i < all->count; i++) {
		int fd, *room;

		if (all->parents[i] != parent)
			continue;
		all->parents[i] = 0;
		fd = syscall(SYS_pidfd_open, all->pids[i], 0);
		if (fd >= 0) {
			room = cli_need(xpmu_append(descendants->fds, descendants->count));
			*room = fd;
		}
		add_children(descendants, all, all->pids[i]);
	}
}

/* By their parents, since /proc/PID/task/TID/children can leave one out while another ends. */
void cli_descendants_find(struct cli_descendants *descendants, pid_t command)
{
	struct processes all;

	if (!is_proc_ours())
		return;
	all.count = proc_list("/proc", &all.pids);
	all.parents = cli_need(calloc(MAX(all.count, 1), sizeof(*all.parents)));
	for (int i = 0; i < all.count; i++)
		all.parents[i] = (pid_t)proc_status(all.pids[i], "PPid");
	add_children(descendants, &all, command);
	free(all.pids);
	free(all.parents);
}

void cli_descendants_end(struct cli_descendants *descendants, __u64 deadline_ns)
{
	for (size_t i = 0; i < descendants->count; i++) {
		struct pollfd end = { descendants->fds[i], POLLIN, 0 };
		__u64 now_ns = xpmu_clock_ns();
		__u64 left_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;

		if (poll(&end, 1, (int)(left_ns / XPMU_NS_PER_MS)) <= 0)
			syscall(SYS_pidfd_send_signal, end.fd, SIGTERM, NULL, 0);
		close(end.fd);
	}
	free(descendants->fds);
	*descendants = (struct cli_descendants){};
}
