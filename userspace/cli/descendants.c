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

/* With their parents, since /proc/PID/task/TID/children can leave one out while another ends. */
static struct processes list_processes(void)
{
	struct processes all = {};

	all.count = is_proc_ours() ? proc_list("/proc", &all.pids) : 0;
	all.parents = cli_need(calloc(MAX(all.count, 1), sizeof(*all.parents)));
	for (int i = 0; i < all.count; i++)
		all.parents[i] = (pid_t)proc_status(all.pids[i], "PPid");
	return all;
}

/* Each is taken only once from @all. */
static void add_family(struct cli_descendants *descendants, struct processes *all, int index)
{
	struct cli_descendant *room = cli_need(xpmu_append(descendants->all, descendants->count));
	pid_t pid = all->pids[index];

	*room = (struct cli_descendant){ pid, proc_start_time(pid) };
	all->pids[index] = 0;
	all->parents[index] = 0;
	for (int i = 0; i < all->count; i++) {
		if (all->parents[i] == pid)
			add_family(descendants, all, i);
	}
}

void cli_descendants_find(struct cli_descendants *descendants, pid_t command)
{
	struct processes all = list_processes();

	for (int i = 0; i < all.count; i++) {
		if (all.parents[i] == command)
			add_family(descendants, &all, i);
	}
	free(all.pids);
	free(all.parents);
}

/* Returns a pidfd, or -1 if it has ended. */
static int open_process(const struct cli_descendant *process)
{
	int fd = syscall(SYS_pidfd_open, process->pid, 0);

	if (fd < 0 || proc_start_time(process->pid) == process->start)
		return fd;
	close(fd);
	return -1;
}

static bool outlasts(const struct cli_descendant *process, __u64 deadline_ns)
{
	struct pollfd end = { open_process(process), POLLIN, 0 };
	__u64 now_ns = xpmu_clock_ns();
	__u64 left_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
	bool is_alive = end.fd >= 0 && poll(&end, 1, (int)(left_ns / XPMU_NS_PER_MS)) <= 0;

	if (end.fd >= 0)
		close(end.fd);
	return is_alive;
}

static void terminate_families(const struct cli_descendants *survivors)
{
	struct processes all = list_processes();
	struct cli_descendants doomed = {};

	for (size_t i = 0; i < survivors->count; i++) {
		for (int j = 0; j < all.count; j++) {
			if (all.pids[j] == survivors->all[i].pid && outlasts(&survivors->all[i], 0))
				add_family(&doomed, &all, j);
		}
	}
	for (size_t i = 0; i < doomed.count; i++) {
		int fd = open_process(&doomed.all[i]);

		if (fd < 0)
			continue;
		syscall(SYS_pidfd_send_signal, fd, SIGTERM, NULL, 0);
		close(fd);
	}
	free(doomed.all);
	free(all.pids);
	free(all.parents);
}

void cli_descendants_end(struct cli_descendants *descendants, __u64 deadline_ns)
{
	size_t first = 0;

	while (first < descendants->count && !outlasts(&descendants->all[first], deadline_ns))
		first++;
	if (first < descendants->count)
		terminate_families(descendants);
	free(descendants->all);
	*descendants = (struct cli_descendants){};
}
