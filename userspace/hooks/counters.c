// SPDX-License-Identifier: GPL-2.0-or-later
/* A perf event counts for the task that opens it, and only that task's process can read its page. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "internal.h"

/* Beyond those that select() can watch, and yet not so far that the kernel's table gets large. */
#define HIGH_FD 2048

_Static_assert(sizeof(struct perf_event_attr) <= ARENA_SCRATCH_SIZE, "the scratch must hold it");

/* The program expects the lowest free numbers to be its own. */
static long move_out_of_the_way(struct remote *remote, long fd)
{
	struct rlimit limit = { HIGH_FD, HIGH_FD };
	long moved;

	prlimit(remote->tracee->tid, RLIMIT_NOFILE, NULL, &limit);
	moved = remote_call(remote, fcntl, fd, F_DUPFD_CLOEXEC,
			    MIN(limit.rlim_cur / 4 * 3, HIGH_FD));
	remote_call(remote, close, fd);
	return moved;
}

static int read_id(struct remote *remote, int fd, __u64 *id)
{
	const struct system_call call = { SYS_ioctl, { fd, PERF_EVENT_IOC_ID } };

	return remote_fetch(remote, "ioctl", call, 2, id, sizeof(*id));
}

static int open_counter(struct space *space, struct remote *remote,
			const struct perf_event_attr *attr, struct counter *counter)
{
	__u64 scratch = arena_scratch(space->arenas);
	long result = memory_write(space->memory, scratch, attr, sizeof(*attr));

	result = result ?:
			  remote_call(remote, perf_event_open, scratch, 0, -1, -1,
				      PERF_FLAG_FD_CLOEXEC);
	if (result >= 0)
		result = move_out_of_the_way(remote, result);
	if (result < 0)
		return result;
	counter->fd = result;
	result = read_id(remote, counter->fd, &counter->id);
	if (result) {
		remote_call(remote, close, counter->fd);
		return result;
	}
	result = remote_call(remote, mmap, 0, getpagesize(), PROT_READ, MAP_SHARED, counter->fd);
	counter->page = MAX(result, 0);
	return 0;
}

static void close_counter(struct remote *remote, const struct counter *counter)
{
	char name[32], target[32];
	__u64 id;

	if (counter->page)
		remote_call(remote, munmap, counter->page, getpagesize());
	/* The program may have closed it, and opened something else. */
	snprintf(name, sizeof(name), "fd/%d", counter->fd);
	proc_link(remote->tracee->tid, name, target, sizeof(target));
	if (!strcmp(target, "anon_inode:[perf_event]") && !read_id(remote, counter->fd, &id) &&
	    id == counter->id)
		remote_call(remote, close, counter->fd);
}

void counters_close_unowned(struct task *task)
{
	struct space *space = task->space;
	bool has_begun = false;
	struct remote remote;
	size_t kept = 0;

	for (size_t i = 0; i < space->nr_counters; i++) {
		bool is_unowned = space->counters[i].owner == PROFILE_NONE;

		if (is_unowned && !has_begun)
			has_begun = !space_begin_remote(space, task, &remote);
		if (is_unowned && has_begun)
			close_counter(&remote, &space->counters[i]);
		else
			space->counters[kept++] = space->counters[i];
	}
	space->nr_counters = kept;
	if (has_begun)
		remote_end(&remote);
}

void counters_stand_in(struct remote *child, const struct task *parent)
{
	for (size_t i = 0; i < parent->space->nr_counters; i++) {
		const struct counter *counter = &parent->space->counters[i];

		if (counter->owner == parent->index && counter->page)
			remote_call(child, mmap, counter->page, getpagesize(), PROT_READ,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1);
	}
}

static int add_counter(struct task *task, size_t index, struct ledger_thread *thread)
{
	struct space *space = task->space;
	struct counter *counter = xpmu_append(space->counters, space->nr_counters);
	struct remote remote;
	int error;

	if (!counter)
		return xpmu_no_memory();
	error = space_begin_remote(space, task, &remote);
	if (!error) {
		error = open_counter(space, &remote,
				     ledger_setup_event(space->hooks->options->setup, index),
				     counter);
		remote_end(&remote);
	}
	if (error) {
		space->nr_counters--;
		return error;
	}
	counter->owner = task->index;
	thread->counter_fds[index] = counter->fd;
	thread->counter_ids[index] = counter->id;
	thread->counter_pages[index] = counter->page;
	return 0;
}

void counters_open(struct task *task, struct ledger_thread *thread)
{
	struct hooks *hooks = task->space->hooks;

	counters_close_unowned(task);
	for (size_t i = 0; i < hooks->profile->nr_counters && task->space->nr_arenas; i++) {
		struct profile_counter *counter = &hooks->profile->counters[i];
		int error = 0;

		if (ledger_setup_event(hooks->options->setup, i))
			error = add_counter(task, i, thread);
		if (!error || error == -ESRCH)
			continue;
		counter->status = error == -EPERM || error == -EACCES ? XPMU_STATUS_BLOCKED :
									XPMU_STATUS_NOT_COUNTED;
		xpmu_set_reason(counter->reason, "%s could not open it: %s",
				space_name(task->space), xpmu_error());
	}
}
