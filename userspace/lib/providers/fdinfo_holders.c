// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A step lists /proc, checks the descriptors that are known, and searches the young processes and
 * a slice of the others. When inotify says that a node was opened, it searches the likely ones too
 * or, now and then, all. The slices find what no open announces: a descriptor that was sent over a
 * socket, or a container's own node.
 */
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "fdinfo_holders.h"
#include "userspace/lib/array.h"

#define YOUNG_STEPS 10
#define RECENT_STEPS 300

/* At the first step, processes with one of the last so many pids count as just started. */
#define RECENT_PIDS 64

/* The kernel gives the initial PID namespace this fixed inode number. */
#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU

#define NODES_PER_GPU 2
#define PROC_PATH_SIZE 64

/* @number is 0 if the GPU has no such node. */
struct node {
	char path[2 * XPMU_NAME_SIZE];
	dev_t number;
	int watch;
	unsigned int closes;
};

struct descriptor {
	int fd;
	size_t gpu;
};

/* @first_step is 0 if it is older than the search. @descriptors stays once it has had one. */
struct process {
	pid_t pid;
	bool is_private;
	__u64 first_step;
	struct descriptor *descriptors;
	size_t nr_descriptors;
};

/**
 * struct xpmu_holders
 * @references: atomic.
 * @lock: guards everything below.
 * @users: views that have been updated and have not left.
 * @notifier: an inotify descriptor that watches the nodes, or -1.
 * @step: how many steps were taken.
 * @step_ns: when the last began.
 * @next_full_step: the first step that may search all processes again.
 * @has_new_open: a node was opened since the last step.
 * @saw_open: a node was opened since they all were last searched.
 * @are_hidden: /proc does not list all processes, or will not show them.
 * @processes: ordered by pid.
 * @nr_processes: how many.
 * @nr_nodes: NODES_PER_GPU for each GPU.
 * @nodes: of the GPUs in turn.
 */
struct xpmu_holders {
	unsigned int references;
	pthread_mutex_t lock;
	unsigned int users;
	int notifier;
	__u64 step;
	__u64 step_ns;
	__u64 next_full_step;
	bool has_new_open;
	bool saw_open;
	bool are_hidden;
	struct process *processes;
	size_t nr_processes;
	size_t nr_nodes;
	struct node nodes[];
};

static bool is_denial(int error)
{
	return error == EACCES || error == EPERM;
}

/* Following this link takes the same right as reading the descriptors. */
bool xpmu_process_is_private(pid_t pid)
{
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/root", pid);
	return access(path, F_OK) && is_denial(errno);
}

bool xpmu_processes_are_hidden(void)
{
	struct stat namespace;

	return access("/proc/1", F_OK) || xpmu_process_is_private(1) ||
	       (!stat("/proc/self/ns/pid", &namespace) &&
		namespace.st_ino != INITIAL_PID_NAMESPACE);
}

static void describe_node(struct node *node, const struct xpmu_gpu *gpu, const char *name)
{
	char file[2 * XPMU_NAME_SIZE], text[XPMU_NAME_SIZE], *end;
	unsigned long major;

	snprintf(node->path, sizeof(node->path), "/dev/dri/%s", name);
	snprintf(file, sizeof(file), "drm/%s/dev", name);
	xpmu_sysfs_read_line(gpu->dir, file, text, sizeof(text));
	major = strtoul(text, &end, 10);
	if (*end == ':')
		node->number = makedev(major, strtoul(end + 1, NULL, 10));
}

struct xpmu_holders *xpmu_holders_new(const struct xpmu_gpu *gpus, size_t count)
{
	struct xpmu_holders *search =
		calloc(1, sizeof(*search) + count * NODES_PER_GPU * sizeof(*search->nodes));

	if (!search)
		return NULL;
	search->references = 1;
	pthread_mutex_init(&search->lock, NULL);
	for (const struct xpmu_gpu *gpu = gpus; gpu < gpus + count; gpu++) {
		describe_node(&search->nodes[search->nr_nodes++], gpu, gpu->card);
		describe_node(&search->nodes[search->nr_nodes++], gpu, basename(gpu->render));
	}
	return search;
}

struct xpmu_holders *xpmu_holders_get(struct xpmu_holders *search)
{
	__atomic_add_fetch(&search->references, 1, __ATOMIC_RELAXED);
	return search;
}

void xpmu_holders_put(struct xpmu_holders *search)
{
	if (search && !__atomic_sub_fetch(&search->references, 1, __ATOMIC_ACQ_REL))
		free(search);
}

/* Returns the GPU that a link in /proc leads to, -ENOENT if none, or -EACCES. */
static ssize_t gpu_behind(const struct xpmu_holders *search, int dir, const char *link)
{
	struct statx file;

	/* Without this flag, any file on a network file system that hangs would hang the search. */
	if (statx(dir, link, AT_STATX_DONT_SYNC, STATX_TYPE, &file))
		return is_denial(errno) ? -EACCES : -ENOENT;
	for (size_t i = 0; S_ISCHR(file.stx_mode) && i < search->nr_nodes; i++) {
		if (search->nodes[i].number &&
		    search->nodes[i].number == makedev(file.stx_rdev_major, file.stx_rdev_minor))
			return i / NODES_PER_GPU;
	}
	return -ENOENT;
}

static int search_process(const struct xpmu_holders *search, struct process *process)
{
	char path[PROC_PATH_SIZE];
	struct dirent *entry;
	int error = 0;
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%d/fd", process->pid);
	dir = opendir(path);
	if (!dir && !is_denial(errno) && errno != ENOENT && errno != ESRCH)
		return -errno;
	process->is_private = !dir && is_denial(errno);
	process->nr_descriptors = 0;
	if (!dir)
		return 0;
	while (!error && !process->is_private && (entry = readdir(dir))) {
		ssize_t gpu = entry->d_name[0] == '.' ?
				      -ENOENT :
				      gpu_behind(search, dirfd(dir), entry->d_name);
		struct descriptor *found;

		process->is_private = gpu == -EACCES;
		if (gpu < 0)
			continue;
		found = xpmu_append(process->descriptors, process->nr_descriptors);
		if (found)
			*found = (struct descriptor){ strtol(entry->d_name, NULL, 10), gpu };
		else
			error = -ENOMEM;
	}
	closedir(dir);
	return error;
}

static bool has_changed(const struct xpmu_holders *search, const struct process *process)
{
	char path[PROC_PATH_SIZE];

	for (size_t i = 0; process->descriptors && i < process->nr_descriptors; i++) {
		const struct descriptor *descriptor = &process->descriptors[i];

		snprintf(path, sizeof(path), "/proc/%d/fd/%d", process->pid, descriptor->fd);
		if (gpu_behind(search, AT_FDCWD, path) != (ssize_t)descriptor->gpu)
			return true;
	}
	return false;
}

static int compare_processes(const void *left, const void *right)
{
	return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

static void free_processes(struct xpmu_holders *search)
{
	for (size_t i = 0; i < search->nr_processes; i++)
		free(search->processes[i].descriptors);
	free(search->processes);
	search->processes = NULL;
	search->nr_processes = 0;
}

/* Gives the processes with only their pids filled in, in order. Returns how many, or an errno. */
static ssize_t list_processes(struct process **listed, size_t room)
{
	DIR *dir = opendir("/proc");
	struct process *processes;
	struct dirent *entry;
	size_t count = 0;

	if (!dir)
		return -errno;
	processes = calloc(room, sizeof(*processes));
	while (processes && (entry = readdir(dir))) {
		pid_t pid = strtol(entry->d_name, NULL, 10);

		if (pid > 0)
			processes[count++] = (struct process){ .pid = pid };
		if (count == room) {
			struct process *full = processes;

			room *= 2;
			processes = reallocarray(full, room, sizeof(*processes));
			if (!processes)
				free(full);
		}
	}
	closedir(dir);
	if (!processes)
		return -ENOMEM;
	qsort(processes, count, sizeof(*processes), compare_processes);
	*listed = processes;
	return count;
}

static pid_t last_pid(void)
{
	char text[XPMU_NAME_SIZE], *space;

	xpmu_sysfs_read_line("/proc", "loadavg", text, sizeof(text));
	space = strrchr(text, ' ');
	return space ? strtol(space, NULL, 10) : 0;
}

static int update_processes(struct xpmu_holders *search, bool is_first)
{
	struct process *listed = NULL, *old = search->processes;
	ssize_t count = list_processes(&listed, search->nr_processes + 64);
	pid_t last = is_first ? last_pid() : 0;
	size_t next = 0;

	if (!listed)
		return count;
	for (ssize_t i = 0; i < count; i++) {
		while (next < search->nr_processes && old[next].pid < listed[i].pid)
			next++;
		if (next < search->nr_processes && old[next].pid == listed[i].pid) {
			listed[i] = old[next];
			old[next++] = (struct process){};
		} else if (!is_first || (unsigned int)(last - listed[i].pid) < RECENT_PIDS) {
			listed[i].first_step = search->step;
		}
	}
	free_processes(search);
	search->processes = listed;
	search->nr_processes = count;
	return 0;
}

/* Without inotify, or the right to read a node, the slices still find everything. */
static void watch_nodes(struct xpmu_holders *search)
{
	search->notifier = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	for (struct node *node = search->nodes; node < search->nodes + search->nr_nodes; node++)
		node->watch = node->number ? inotify_add_watch(search->notifier, node->path,
							       IN_OPEN | IN_CLOSE) :
					     -1;
}

/* The watches are on files, so no event has a name behind it. */
static void take_events(struct xpmu_holders *search)
{
	struct inotify_event event;

	while (read(search->notifier, &event, sizeof(event)) == sizeof(event)) {
		bool is_overflow = event.mask & IN_Q_OVERFLOW;

		search->has_new_open |= is_overflow || (event.mask & IN_OPEN);
		for (size_t i = 0; i < search->nr_nodes; i++)
			search->nodes[i].closes +=
				is_overflow ||
				(search->nodes[i].watch == event.wd && (event.mask & IN_CLOSE));
	}
}

static bool is_due(const struct xpmu_holders *search, const struct process *process)
{
	__u64 age = process->first_step ? search->step - process->first_step : XPMU_U64_MAX;

	return age < YOUNG_STEPS || (search->step + process->pid) % XPMU_HOLDERS_SWEEP_STEPS == 0 ||
	       (search->has_new_open && (age < RECENT_STEPS || process->descriptors)) ||
	       has_changed(search, process);
}

static int take_step(struct xpmu_holders *search)
{
	bool is_first = !search->nr_processes, is_full = is_first;
	int error;

	search->step++;
	search->step_ns = xpmu_clock_ns();
	take_events(search);
	search->saw_open |= search->has_new_open;
	/* A program that opens a node again and again must not make every step a full one. */
	if (search->saw_open && search->step >= search->next_full_step) {
		search->next_full_step = search->step + XPMU_HOLDERS_SWEEP_STEPS;
		is_full = true;
	}
	search->saw_open &= !is_full;

	error = update_processes(search, is_first);
	for (size_t i = 0; !error && i < search->nr_processes; i++) {
		struct process *process = &search->processes[i];

		if (is_full || is_due(search, process))
			error = search_process(search, process);
	}
	search->has_new_open = false;
	return error;
}

static int fill_view(const struct xpmu_holders *search, struct xpmu_holder_view *view)
{
	const struct process *process, *end = search->processes + search->nr_processes;
	struct xpmu_holder *holders;
	size_t room = 1;

	for (process = search->processes; process < end; process++)
		room += process->nr_descriptors;
	holders = reallocarray(view->holders, room, sizeof(*holders));
	if (!holders)
		return -ENOMEM;
	view->holders = holders;
	view->count = 0;
	view->is_partial = search->are_hidden;
	for (process = search->processes; process < end; process++) {
		view->is_partial |= process->is_private;
		for (size_t i = 0; i < process->nr_descriptors; i++) {
			if (process->descriptors[i].gpu == view->gpu)
				holders[view->count++] =
					(struct xpmu_holder){ process->pid,
							      process->descriptors[i].fd };
		}
	}
	view->closes = 0;
	for (size_t i = 0; i < NODES_PER_GPU; i++)
		view->closes += search->nodes[view->gpu * NODES_PER_GPU + i].closes;
	return 0;
}

int xpmu_holders_update(struct xpmu_holders *search, struct xpmu_holder_view *view)
{
	bool is_new_user = !view->step;
	int error = 0;

	pthread_mutex_lock(&search->lock);
	if (is_new_user && !search->users++) {
		watch_nodes(search);
		search->are_hidden = xpmu_processes_are_hidden();
	}
	if (!search->nr_processes || view->step == search->step ||
	    xpmu_clock_ns() - search->step_ns >= XPMU_FDINFO_REFRESH_NS)
		error = take_step(search);
	else
		take_events(search);
	view->step = search->step;
	error = error ?: fill_view(search, view);
	pthread_mutex_unlock(&search->lock);
	return error;
}

void xpmu_holders_leave(struct xpmu_holders *search, struct xpmu_holder_view *view)
{
	pthread_mutex_lock(&search->lock);
	if (view->step && !--search->users) {
		if (search->notifier >= 0)
			close(search->notifier);
		free_processes(search);
		search->next_full_step = 0;
	}
	pthread_mutex_unlock(&search->lock);
	free(view->holders);
	*view = (struct xpmu_holder_view){ .gpu = view->gpu };
}
