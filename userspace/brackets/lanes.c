// SPDX-License-Identifier: GPL-2.0-or-later
/* A program can write anything into a lane at any time, so each part is copied and then checked. */
#include <dirent.h>
#include <linux/magic.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <utlist.h>

#include "driver/model/env.h"
#include "family.h"
#include "lanes.h"

#define MAX_PROGRAMS 1024
#define MAX_LANES 8192
/* How many connections or messages to take at once, so that a flood cannot stop the sampling. */
#define BATCH 512
#define BELL_LINK "/memfd:" XPMU_MARKS_BELL " (deleted)"

struct lane {
	struct lane *prev, *next;
	struct xpmu_marks_lane *shared;
	bool has_frames;
	bool is_named;
	__u32 tail;
	__u32 lost;
};

struct program {
	struct program *prev, *next;
	int fd;
	pid_t pid;
	__u32 lost;
	bool has_left;
	struct lane *lanes;
};

struct lanes {
	pid_t root;
	const struct xpmu_marks_plan *plan;
	const struct bracket_sink *sink;
	int listener;
	int epoll;
	struct program *programs;
	size_t nr_programs;
	size_t nr_lanes;
};

static int watch(const struct lanes *lanes, int fd, void *owner)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = owner };

	return epoll_ctl(lanes->epoll, EPOLL_CTL_ADD, fd, &event);
}

int lanes_open(pid_t root, pid_t number, const struct xpmu_marks_plan *plan,
	       const struct bracket_sink *sink, struct lanes **opened)
{
	int listener = family_listen(XPMU_MARKS_SOCKET, number);
	struct lanes *lanes;

	if (listener < 0)
		return listener;
	lanes = malloc(sizeof(*lanes));
	if (!lanes) {
		close(listener);
		return xpmu_no_memory();
	}
	*lanes = (struct lanes){ .root = root,
				 .plan = plan,
				 .sink = sink,
				 .listener = listener,
				 .epoll = epoll_create1(EPOLL_CLOEXEC) };
	*opened = lanes;
	return watch(lanes, listener, NULL) ? xpmu_fail(-errno, "cannot wait for marks: %m") : 0;
}

int lanes_fd(const struct lanes *lanes)
{
	return lanes->epoll;
}

static bool is_bell(int folder, const char *name)
{
	char target[sizeof(BELL_LINK)] = "";

	return readlinkat(folder, name, target, sizeof(target)) == sizeof(target) - 1 &&
	       !strcmp(target, BELL_LINK);
}

/* Not of huge pages, on which a fault can fail. */
static bool is_memory(int fd, off_t size)
{
	struct statfs system;
	struct stat status;

	return !fstat(fd, &status) && S_ISREG(status.st_mode) && !status.st_nlink &&
	       status.st_size == size && !fstatfs(fd, &system) && system.f_type == TMPFS_MAGIC;
}

static bool is_sealed(int fd, off_t size)
{
	int seals = fcntl(fd, F_GET_SEALS);

	return seals > 0 && (seals & F_SEAL_SHRINK) && is_memory(fd, size);
}

/*
 * The program could swap the descriptor for any file, so it is pinned before it is opened. In a
 * mount namespace of its own it can give the bell's name to a device, which opening alone may start.
 */
static void ring_bell(int folder, const char *name)
{
	int pinned = openat(folder, name, O_PATH | O_CLOEXEC), fd = -1;
	char path[64];

	if (pinned < 0)
		return;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", pinned);
	if (is_bell(AT_FDCWD, path) && is_memory(pinned, sizeof(__u32)))
		fd = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
	close(pinned);
	if (fd < 0)
		return;
	if (is_sealed(fd, sizeof(__u32)))
		dprintf(fd, "\1");
	close(fd);
}

static void ring_process(pid_t pid, void *unused __attribute__((unused)))
{
	struct dirent *entry;
	char path[64];
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	folder = opendir(path);
	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		if (is_bell(dirfd(folder), entry->d_name))
			ring_bell(dirfd(folder), entry->d_name);
	}
	closedir(folder);
}

void lanes_ring(const struct lanes *lanes)
{
	family_visit(lanes->root, ring_process, NULL);
}

static void admit(struct lanes *lanes, int fd, const struct ucred *peer)
{
	bool is_ours = family_is_owner(peer) || family_has(lanes->root, peer->pid);
	bool is_welcome = is_ours && lanes->nr_programs < MAX_PROGRAMS;
	struct program *program = is_welcome ? calloc(1, sizeof(*program)) : NULL;

	if (!program || send(fd, lanes->plan, sizeof(*lanes->plan), MSG_NOSIGNAL) < 0 ||
	    watch(lanes, fd, program)) {
		/* It had no room, or gave up waiting. How much it goes on to mark is unknown. */
		if (is_ours)
			bracket_writer_lose(lanes->sink->writer, 1);
		free(program);
		close(fd);
		return;
	}
	program->fd = fd;
	program->pid = peer->pid;
	DL_APPEND(lanes->programs, program);
	lanes->nr_programs++;
}

static void admit_waiting(struct lanes *lanes)
{
	struct ucred peer;

	for (int i = 0; i < BATCH; i++) {
		int fd = family_accept(lanes->listener, &peer);

		if (fd < 0)
			break;
		admit(lanes, fd, &peer);
	}
}

static bool add_lane(struct lanes *lanes, struct program *program, int fd)
{
	bool is_welcome = lanes->nr_lanes < MAX_LANES && is_sealed(fd, XPMU_MARKS_LANE_BYTES);
	struct lane *lane = is_welcome ? calloc(1, sizeof(*lane)) : NULL;

	if (!lane)
		return false;
	lane->shared = mmap(NULL, XPMU_MARKS_LANE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (lane->shared == MAP_FAILED) {
		free(lane);
		return false;
	}
	lane->has_frames = lane->shared->has_frames;
	DL_APPEND(program->lanes, lane);
	lanes->nr_lanes++;
	return true;
}

static void count_losses(const struct lanes *lanes, __u32 *known, __u32 total)
{
	if ((__s32)(total - *known) <= 0)
		return;
	bracket_writer_lose(lanes->sink->writer, total - *known);
	*known = total;
}

/* Returns whether there was a message. */
static bool receive(struct lanes *lanes, struct program *program)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(int))];
	} control = {};
	__u32 lost = 0;
	/* With no padding, where the kernel would put a second descriptor. */
	struct msghdr message = { .msg_iov = &(struct iovec){ &lost, sizeof(lost) },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = CMSG_LEN(sizeof(int)) };
	ssize_t size = recvmsg(program->fd, &message, MSG_CMSG_CLOEXEC);
	int fd;

	program->has_left |= !size || (size < 0 && errno != EAGAIN);
	count_losses(lanes, &program->lost, lost);
	if (control.header.cmsg_type == SCM_RIGHTS &&
	    control.header.cmsg_len == CMSG_LEN(sizeof(fd))) {
		memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
		if (!add_lane(lanes, program, fd))
			bracket_writer_lose(lanes->sink->writer, 1);
		close(fd);
	}
	return size > 0;
}

static void receive_waiting(struct lanes *lanes, struct program *program)
{
	for (int i = 0; i < BATCH && receive(lanes, program); i++)
		;
}

static int name_thread(const struct lanes *lanes, const struct bracket *bracket, struct lane *lane)
{
	struct bracket_thread thread = { bracket->process, bracket->thread, "" };

	lane->is_named = true;
	memcpy(thread.name, lane->shared->thread_name, sizeof(thread.name));
	return bracket_writer_thread(lanes->sink->writer, &thread);
}

/* @now_ns is later than any honest record. */
static int take_record(const struct lanes *lanes, const struct program *program, struct lane *lane,
		       const void *shared, enum bracket_ending ending, __u64 now_ns)
{
	const struct xpmu_marks_plan *plan = lanes->plan;
	size_t nr_values = plan->nr_requests + plan->nr_events;
	struct bracket bracket = { .process = program->pid, .ending = ending };
	struct xpmu_marks_record record;
	int result;

	memcpy(&record, shared, xpmu_marks_record_size(plan));
	record.name[sizeof(record.name) - 1] = '\0';
	if (ending == BRACKET_UNFINISHED) {
		record.end_ns = now_ns;
		record.measured = 0;
	}
	if (record.end_ns > now_ns || record.start_ns > record.end_ns ||
	    record.start_ns < lanes->sink->start_ns || record.depth >= XPMU_MARKS_MAX_DEPTH) {
		bracket_writer_lose(lanes->sink->writer, 1);
		return 0;
	}
	result = bracket_writer_name(lanes->sink->writer,
				     lane->has_frames ? BRACKET_FRAME : BRACKET_MARKED, record.name,
				     "");
	bracket.name = result;
	bracket.thread = record.thread;
	bracket.depth = record.depth;
	bracket.inexact = record.inexact;
	for (size_t i = 0; i < nr_values; i++) {
		/* The task clock is pieced together from two others, and can step back a little. */
		if ((record.measured >> i & 1) && (__s64)record.values[i] < 0)
			record.values[i] = 0;
		bracket.measured |= record.measured & 1ULL << i;
	}
	if (result >= 0 && !lane->is_named)
		result = name_thread(lanes, &bracket, lane);
	return result < 0 ? result :
			    bracket_sink_add(lanes->sink, &bracket, record.start_ns, record.end_ns,
					     record.values);
}

static int drain(const struct lanes *lanes, const struct program *program, struct lane *lane)
{
	__u32 head = __atomic_load_n(&lane->shared->head, __ATOMIC_ACQUIRE);
	__u32 nr_slots = xpmu_marks_nr_slots(lanes->plan);
	size_t size = xpmu_marks_record_size(lanes->plan);
	__u64 now_ns = xpmu_clock_ns();
	int error = 0;

	while (!error && head < nr_slots && lane->tail != head) {
		error = take_record(lanes, program, lane, &lane->shared->slots[lane->tail * size],
				    BRACKET_COMPLETE, now_ns);
		lane->tail = lane->tail + 1 == nr_slots ? 0 : lane->tail + 1;
		/* Seldom, since the program reads this cache line at every mark. */
		if (lane->tail == head || !(lane->tail % 256))
			__atomic_store_n(&lane->shared->tail, lane->tail, __ATOMIC_RELEASE);
	}
	count_losses(lanes, &lane->lost, __atomic_load_n(&lane->shared->lost, __ATOMIC_RELAXED));
	return error;
}

static int take_unfinished(const struct lanes *lanes, const struct program *program,
			   struct lane *lane)
{
	__u32 depth = __atomic_load_n(&lane->shared->depth, __ATOMIC_ACQUIRE);
	int error = 0;

	for (depth = MIN(depth, XPMU_MARKS_MAX_DEPTH); !error && !lane->has_frames && depth--;) {
		struct xpmu_marks_record record = lane->shared->open[depth];

		error = take_record(lanes, program, lane, &record, BRACKET_UNFINISHED,
				    xpmu_clock_ns());
	}
	return error;
}

static void close_lane(struct lane *lane)
{
	__atomic_store_n(&lane->shared->is_closed, 1, __ATOMIC_SEQ_CST);
}

static void remove_lane(struct lanes *lanes, struct program *program, struct lane *lane)
{
	close_lane(lane);
	munmap(lane->shared, XPMU_MARKS_LANE_BYTES);
	DL_DELETE(program->lanes, lane);
	free(lane);
	lanes->nr_lanes--;
}

static void remove_program(struct lanes *lanes, struct program *program)
{
	while (program->lanes)
		remove_lane(lanes, program, program->lanes);
	close(program->fd);
	DL_DELETE(lanes->programs, program);
	free(program);
	lanes->nr_programs--;
}

static int drain_program(struct lanes *lanes, struct program *program)
{
	int error = 0;

	for (struct lane *lane = program->lanes, *next; !error && lane; lane = next) {
		bool has_ended = program->has_left ||
				 __atomic_load_n(&lane->shared->has_ended, __ATOMIC_ACQUIRE);

		next = lane->next;
		/* First, since a program that has only closed its socket still writes. */
		if (has_ended)
			close_lane(lane);
		error = drain(lanes, program, lane);
		if (error || !has_ended)
			continue;
		error = take_unfinished(lanes, program, lane);
		remove_lane(lanes, program, lane);
	}
	if (program->has_left)
		remove_program(lanes, program);
	return error;
}

static int drain_all(struct lanes *lanes)
{
	int error = 0;

	for (struct program *program = lanes->programs, *next; !error && program; program = next) {
		next = program->next;
		error = drain_program(lanes, program);
	}
	return error;
}

int lanes_update(struct lanes *lanes)
{
	struct epoll_event events[BATCH];
	int count = epoll_wait(lanes->epoll, events, BATCH, 0);

	for (int i = 0; i < count; i++) {
		if (events[i].data.ptr)
			receive_waiting(lanes, events[i].data.ptr);
		else
			admit_waiting(lanes);
	}
	return drain_all(lanes);
}

static void stop_listening(struct lanes *lanes)
{
	if (lanes->listener >= 0)
		close(lanes->listener);
	lanes->listener = -1;
}

int lanes_stop(struct lanes *lanes)
{
	admit_waiting(lanes);
	stop_listening(lanes);
	for (struct program *program = lanes->programs; program; program = program->next) {
		receive_waiting(lanes, program);
		program->has_left = true;
	}
	return drain_all(lanes);
}

void lanes_close(struct lanes *lanes)
{
	if (!lanes)
		return;
	stop_listening(lanes);
	while (lanes->programs)
		remove_program(lanes, lanes->programs);
	close(lanes->epoll);
	free(lanes);
}
