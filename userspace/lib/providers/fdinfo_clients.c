// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fdinfo_clients.h"

#define MAX_TEXT_SIZE 8192
#define PROC_NAME_SIZE 48

/* Long enough for the search to come round to whichever process has the client now. */
#define MAX_ABSENCES (2 * XPMU_HOLDERS_SWEEP_STEPS)

/* Against a loop, which pids that are used again while it is followed could make. */
#define MAX_GENERATIONS 1024

static const struct xpmu_fdinfo_driver drivers[] = {
	{ "amdgpu", "gfx compute dma dec enc enc_1 jpeg vpe", "vram gtt cpu", .reads_asleep = true,
	  .omits_idle = true },
	{ "i915", "render copy video video-enhance compute", "system0 local0",
	  .reads_asleep = true },
	{ "msm", "gpu", "", .reads_asleep = true },
	{ "panfrost", "fragment vertex-tiler", "", .reads_asleep = true, .profiling_bit = 1 },
	{ "panthor", "panthor", "", .reads_asleep = true, .profiling_bit = 2 },
	{ "v3d", "render bin csd tfu cache_clean cpu", "", .reads_asleep = true },
	{ "xe", "rcs bcs vcs vecs ccs", "system gtt vram0 vram1", .reads_asleep = false },
	{},
};

const struct xpmu_fdinfo_driver *xpmu_fdinfo_driver(const struct xpmu_gpu *gpu)
{
	const struct xpmu_fdinfo_driver *driver = drivers;

	while (driver->name && strcmp(driver->name, gpu->id.driver))
		driver++;
	return driver;
}

void xpmu_clients_init(struct xpmu_clients *clients, struct xpmu_holders *search,
		       const struct xpmu_gpu *gpu, size_t index, const struct xpmu_target *target)
{
	*clients = (struct xpmu_clients){ .gpu = *gpu, .search = search, .view.gpu = index };
	if (target)
		clients->target = *target;
}

static void drop_copy(struct xpmu_client *client)
{
	if (client->copy >= 0)
		close(client->copy);
	client->copy = -1;
}

void xpmu_clients_reset(struct xpmu_clients *clients)
{
	xpmu_holders_leave(clients->search, &clients->view);
	for (size_t i = 0; i < clients->count; i++) {
		drop_copy(clients->clients[i]);
		free(clients->clients[i]);
	}
	free(clients->clients);
	clients->clients = NULL;
	clients->count = 0;
	clients->use = (struct xpmu_gpu_use){};
	clients->has_evidence = false;
	clients->start_ns = 0;
}

static int read_process_file(pid_t pid, const char *name, char *text, size_t size)
{
	char dir[PROC_NAME_SIZE];
	ssize_t length;

	snprintf(dir, sizeof(dir), "/proc/%d", pid);
	length = xpmu_sysfs_read(dir, name, text, size - 1);
	text[length < 0 ? 0 : length] = '\0';
	return length < 0 ? length : 0;
}

/* The file starts "PID (COMMAND) STATE PARENT", and a command may hold anything. */
static pid_t parent_of(pid_t pid)
{
	char text[XPMU_TEXT_SIZE], *end;

	read_process_file(pid, "stat", text, sizeof(text));
	end = strrchr(text, ')');
	return end && strlen(end) > strlen(") S ") ? strtol(end + strlen(") S "), NULL, 10) : 0;
}

static bool is_wanted(const struct xpmu_clients *clients, pid_t pid)
{
	const struct xpmu_target *target = &clients->target;

	if (!target->pid || pid == target->pid)
		return true;
	if (!(target->flags & XPMU_SESSION_INHERIT))
		return false;
	/* A descendant stays one when its parent exits. */
	for (size_t i = 0; i < clients->count; i++) {
		if (clients->clients[i]->pid == pid && clients->clients[i]->absences <= 1)
			return true;
	}
	for (int i = 0; i < MAX_GENERATIONS && pid > 0 && pid != target->pid; i++)
		pid = parent_of(pid);
	return pid == target->pid;
}

/* Adds the client if it is new. */
static struct xpmu_client *client_for(struct xpmu_clients *clients, __u64 id)
{
	size_t low = 0, high = clients->count;
	struct xpmu_client **grown, *client;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (clients->clients[middle]->id == id)
			return clients->clients[middle];
		if (clients->clients[middle]->id < id)
			low = middle + 1;
		else
			high = middle;
	}
	grown = reallocarray(clients->clients, clients->count + 1, sizeof(*grown));
	if (!grown)
		return NULL;
	clients->clients = grown;
	client = calloc(1, sizeof(*client));
	if (!client)
		return NULL;
	client->id = id;
	client->absences = 1;
	client->copy = -1;
	memmove(grown + low + 1, grown + low, (clients->count++ - low) * sizeof(*grown));
	grown[low] = client;
	return client;
}

static bool has(const struct xpmu_fdinfo *info, enum xpmu_fdinfo_key key, unsigned int index)
{
	return info->present[key] >> index & 1;
}

static __u32 engines_of(const struct xpmu_fdinfo *info)
{
	const __u32 *present = info->present;

	return present[FDINFO_NS] |
	       (present[FDINFO_CYCLES] & (present[FDINFO_TOTAL_CYCLES] | present[FDINFO_MAX_HZ]));
}

/* How long one count of an engine is; 0 if that takes another reading to tell. */
static double ns_per_count(const struct xpmu_fdinfo *info, unsigned int engine,
			   struct xpmu_engine_mark *mark, __u64 now_ns)
{
	__u64 total = info->values[FDINFO_TOTAL_CYCLES][engine];
	__u64 hz = info->values[FDINFO_MAX_HZ][engine];
	double ns = 0;

	if (has(info, FDINFO_NS, engine))
		return 1;
	if (!has(info, FDINFO_TOTAL_CYCLES, engine))
		return hz ? (double)XPMU_NS_PER_S / hz : 0;
	if (mark->time_ns && total > mark->total_cycles)
		ns = (double)(now_ns - mark->time_ns) / (total - mark->total_cycles);
	if (!mark->time_ns || total != mark->total_cycles) {
		mark->total_cycles = total;
		mark->time_ns = now_ns;
	}
	return ns;
}

static void count_engine(struct xpmu_clients *clients, struct xpmu_client *client,
			 const struct xpmu_fdinfo *info, unsigned int engine, __u64 now_ns)
{
	__u64 raw = info->values[has(info, FDINFO_NS, engine) ? FDINFO_NS : FDINFO_CYCLES][engine];
	struct xpmu_engine_mark *mark = &client->marks[engine];
	double busy_ns = ns_per_count(info, engine, mark, now_ns);

	if (!clients->start_ns) {
		mark->counted = raw;
		mark->is_settled = true;
	}
	/* A counter may dip, and must then be held until it has caught up. */
	if (raw <= mark->counted) {
		mark->is_settled = true;
		return;
	}
	if (!busy_ns) {
		clients->lost_work = true;
		return;
	}
	busy_ns *= (double)(raw - mark->counted) / (info->values[FDINFO_CAPACITY][engine] ?: 1);
	/* A new client counts from zero, unless it proves to be an old one that was hidden. */
	if (!mark->is_settled && busy_ns > now_ns - clients->start_ns) {
		clients->lost_work = true;
	} else {
		client->use.busy_ns[engine] += (__u64)busy_ns;
		clients->use.busy_ns[engine] += (__u64)busy_ns;
	}
	mark->counted = raw;
	mark->is_settled = true;
}

static void count_engines(struct xpmu_clients *clients, struct xpmu_client *client,
			  const struct xpmu_fdinfo *info)
{
	__u32 engines = engines_of(info);
	__u64 now_ns = xpmu_clock_ns();

	for (unsigned int i = 0; i < clients->engines.count; i++) {
		if (engines >> i & 1)
			count_engine(clients, client, info, i, now_ns);
	}
}

static void count_memory(struct xpmu_clients *clients, struct xpmu_client *client,
			 const struct xpmu_fdinfo *info)
{
	for (unsigned int i = 0; i < clients->regions.count; i++) {
		enum xpmu_fdinfo_key key = FDINFO_RESIDENT;

		while (key < FDINFO_TOTAL && !has(info, key, i))
			key++;
		client->use.bytes[i] = info->values[key][i];
		clients->use.bytes[i] += client->use.bytes[i];
	}
}

static void take_evidence(struct xpmu_clients *clients, const struct xpmu_fdinfo *info,
			  bool is_first)
{
	if (is_first) {
		clients->has_evidence = true;
		clients->has_stats = false;
		clients->shown_engines = 0;
		clients->shown_regions = 0;
	}
	/* Without an id, one client cannot be told from two. */
	if (!info->has_driver || !info->has_id)
		return;
	clients->has_stats = true;
	clients->shown_engines |= engines_of(info);
	for (enum xpmu_fdinfo_key key = FDINFO_RESIDENT; key <= FDINFO_TOTAL; key++)
		clients->shown_regions |= info->present[key];
}

/* @info borrows from @text. */
static int read_descriptor(struct xpmu_clients *clients, pid_t pid, int fd,
			   char text[MAX_TEXT_SIZE], struct xpmu_fdinfo *info)
{
	char name[PROC_NAME_SIZE];
	int error;

	snprintf(name, sizeof(name), "fdinfo/%d", fd);
	error = read_process_file(pid, name, text, MAX_TEXT_SIZE);
	xpmu_fdinfo_parse(text, &clients->engines, &clients->regions, info);
	return error;
}

/*
 * A client's totals vanish with its last descriptor, so a copy keeps them for one more update.
 * That is only for a command that this process ran: closing the copy of a client that lives on can
 * wait for its jobs. And it is only of a render node, as the other would keep the display too.
 */
static void take_copy(const struct xpmu_clients *clients, struct xpmu_client *client,
		      const struct xpmu_holder *holder)
{
	char path[PROC_NAME_SIZE];
	struct stat held, render;
	int process;

	if (client->copy >= 0 || !clients->target.pid || parent_of(clients->target.pid) != getpid())
		return;
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", holder->pid, holder->fd);
	if (stat(path, &held) || stat(clients->gpu.render, &render) ||
	    held.st_rdev != render.st_rdev)
		return;
	process = syscall(SYS_pidfd_open, holder->pid, 0);
	if (process < 0)
		return;
	client->copy = syscall(SYS_pidfd_getfd, process, holder->fd, 0);
	close(process);
}

/* Returns false if the work of a client that has just left cannot be had. */
static bool count_last_work(struct xpmu_clients *clients, struct xpmu_client *client)
{
	char text[MAX_TEXT_SIZE];
	struct xpmu_fdinfo info;
	bool is_kept = client->copy >= 0 &&
		       !read_descriptor(clients, getpid(), client->copy, text, &info) &&
		       info.has_id && info.id == client->id;

	if (is_kept)
		count_engines(clients, client, &info);
	drop_copy(client);
	return is_kept;
}

/* Returns 1 if the descriptor was read, 0 if it has gone, or a negative errno. */
static int read_holder(struct xpmu_clients *clients, const struct xpmu_holder *holder,
		       bool is_first)
{
	char name[PROC_NAME_SIZE], text[MAX_TEXT_SIZE];
	struct xpmu_client *client;
	struct xpmu_fdinfo info;
	int error = read_descriptor(clients, holder->pid, holder->fd, text, &info);

	if (error) {
		clients->is_partial |= error != -ENOENT && error != -ESRCH;
		return 0;
	}
	/* The number may have gone to another file since the search, or to another GPU. */
	if ((!info.has_driver && clients->has_evidence && clients->has_stats) ||
	    (info.pci_address && strcmp(info.pci_address, clients->gpu.id.gpu)))
		return 0;
	take_evidence(clients, &info, is_first);
	if (!info.has_driver || !info.has_id)
		return 1;

	client = client_for(clients, info.id);
	if (!client)
		return -ENOMEM;
	if (!client->absences)
		return 1;
	client->absences = 0;
	if (client->pid != holder->pid) {
		client->pid = holder->pid;
		snprintf(name, sizeof(name), "%d/comm", holder->pid);
		xpmu_sysfs_read_line("/proc", name, client->command, sizeof(client->command));
		take_copy(clients, client, holder);
	}
	count_engines(clients, client, &info);
	count_memory(clients, client, &info);
	return 1;
}

static void drop_absent_clients(struct xpmu_clients *clients)
{
	size_t kept = 0;

	for (size_t i = 0; i < clients->count; i++) {
		struct xpmu_client *client = clients->clients[i];

		if (client->absences == 1 && !count_last_work(clients, client))
			clients->lost_work = true;
		if (client->absences)
			memset(client->use.bytes, 0, sizeof(client->use.bytes));
		if (client->absences > MAX_ABSENCES)
			free(client);
		else
			clients->clients[kept++] = client;
	}
	clients->count = kept;
}

static int read_holders(struct xpmu_clients *clients)
{
	const struct xpmu_holder_view *view = &clients->view;
	bool is_first = true, wanted = false;

	for (size_t i = 0; i < clients->count; i++)
		clients->clients[i]->absences++;
	memset(clients->use.bytes, 0, sizeof(clients->use.bytes));
	for (size_t i = view->count; i--;) {
		int result;

		if (i + 1 == view->count || view->holders[i].pid != view->holders[i + 1].pid)
			wanted = is_wanted(clients, view->holders[i].pid);
		result = wanted ? read_holder(clients, &view->holders[i], is_first) : 0;
		if (result < 0)
			return result;
		is_first &= !result;
	}
	drop_absent_clients(clients);
	return 0;
}

int xpmu_clients_update(struct xpmu_clients *clients)
{
	unsigned int closes = clients->view.closes;
	__u64 now_ns = xpmu_clock_ns();
	int error = xpmu_holders_update(clients->search, &clients->view);

	if (error)
		return error;
	clients->is_partial = clients->target.pid ? xpmu_process_is_private(clients->target.pid) :
						    clients->view.is_partial;
	/* That may have been a client which came and went between two updates. */
	clients->lost_work = clients->start_ns && closes != clients->view.closes;
	clients->is_asleep = !xpmu_fdinfo_driver(&clients->gpu)->reads_asleep &&
			     xpmu_gpu_is_asleep(clients->gpu.dir);
	if (clients->is_asleep) {
		/* The GPU's clock stands still meanwhile, so it cannot be compared with ours. */
		for (size_t i = 0; i < clients->count; i++) {
			for (unsigned int engine = 0; engine < clients->engines.count; engine++)
				clients->clients[i]->marks[engine].time_ns = 0;
		}
		return 0;
	}
	error = read_holders(clients);
	clients->start_ns = clients->start_ns ?: now_ns;
	return error;
}
