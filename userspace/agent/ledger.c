// SPDX-License-Identifier: GPL-2.0-or-later
/* Opening a ledger, and the thread that owns it. */
#include <limits.h>
#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utlist.h>

#include "private.h"
#include "userspace/lib/thread.h"

/* The process can write to the doorbell, and so make it miss a ring. */
#define DOORBELL_POLL_S 1
#define GROWTH_BYTES (16ULL << 20)
#define READY_BYTES (8ULL << 20)
/* Room is made ahead, since it cannot be while the child of a vfork() runs. */
#define SPARE_ROOM READY_BYTES

__u64 ledger_max_room(pid_t pid)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	prlimit(pid, RLIMIT_AS, NULL, &limit);
	return MIN(limit.rlim_cur / LEDGER_PART_OF_LIMIT & -GROWTH_BYTES, LEDGER_SIZE);
}

/* mlockall() fills a mapping as far as its file goes, so that stays small for as long as it can. */
bool ledger_grow(struct ledger *ledger, __u64 end)
{
	struct agent_header *header = ledger->header;
	__u64 size;

	pthread_mutex_lock(&ledger->size_lock);
	size = MIN(roundup(end, GROWTH_BYTES), ledger->room);
	if (size > ledger->size && !ftruncate(ledger->fd, size))
		__atomic_store_n(&ledger->size, size, __ATOMIC_RELEASE);
	if (ledger->size) {
		header->max_size = size > ledger->size ? ledger->size : ledger->max_room;
		__atomic_store_n(&header->size, ledger->size, __ATOMIC_RELEASE);
		syscall(__NR_futex, &header->size, FUTEX_WAKE, INT_MAX);
	}
	pthread_mutex_unlock(&ledger->size_lock);
	return end <= ledger_size(ledger);
}

__u64 ledger_wanted_room(const struct ledger *ledger)
{
	const struct agent_header *header = ledger->header;

	if (ledger->room == ledger->max_room ||
	    (header->used < ledger->room - SPARE_ROOM && header->full_size != ledger->room))
		return 0;
	return MIN(2 * ledger->room, ledger->max_room);
}

void ledger_set_room(struct ledger *ledger, __u64 room)
{
	pthread_mutex_lock(&ledger->size_lock);
	if (room > ledger->room)
		ledger->room = room;
	else
		ledger->max_room = ledger->room;
	pthread_mutex_unlock(&ledger->size_lock);
	ledger_grow(ledger, ledger_size(ledger) + 1);
}

void *ledger_reach(const struct ledger *ledger, const void *pointer, __u64 size)
{
	__u64 offset = (__u64)pointer - ledger->address, limit = ledger_size(ledger);

	if (size > limit || offset > limit - size || offset % sizeof(__u64))
		return NULL;
	return (char *)ledger->header + offset;
}

const struct agent_frame *ledger_frames(const struct ledger *ledger, const struct agent_lane *lane,
					__u32 *depth)
{
	const struct agent_frame *remote = lane->top, *top = ledger_get(ledger, remote), *frames;

	*depth = top ? top->depth : 0;
	frames = top ? ledger_reach(ledger, remote - *depth, (*depth + 1ULL) * sizeof(*top)) : NULL;
	if (!frames)
		*depth = 0;
	return frames;
}

/* A recording's rings grow fast, and a new page would cost its thread as much as the probes do. */
static void ready_pages(struct ledger *ledger, __u64 *ready)
{
	struct agent_header *header = ledger->header;
	__u64 used = __atomic_load_n(&header->used, __ATOMIC_RELAXED) & -(__u64)getpagesize();
	__u64 start = MAX(*ready, used), end = MIN(used + READY_BYTES, ledger->own_room);

	if (start >= end || !ledger_grow(ledger, end))
		return;
	madvise((char *)header + start, end - start, MADV_POPULATE_WRITE);
	*ready = end;
}

/*
 * However this thread ends, the kernel takes its number out of the header. Unlike a robust mutex,
 * this keeps the list's pointers out of the process's reach. The list outlasts the thread.
 */
static void *own(void *argument)
{
	static __thread struct robust_list_head head;
	static __thread struct robust_list entry;
	struct ledger *ledger = argument;
	struct agent_header *header = ledger->header;
	__u32 answered = 0;
	__u64 ready = 0;

	entry.next = &head.list;
	head.list.next = &entry;
	head.futex_offset = (long)&header->owner - (long)&entry;
	if (!syscall(__NR_set_robust_list, &head, sizeof(head)))
		__atomic_store_n(&header->owner, gettid(), __ATOMIC_RELEASE);
	sem_post(&ledger->is_owned);

	while (!__atomic_load_n(&ledger->is_closing, __ATOMIC_ACQUIRE)) {
		__u32 rung;

		syscall(__NR_futex, &header->doorbell, FUTEX_WAIT, answered,
			&(struct timespec){ .tv_sec = DOORBELL_POLL_S });
		rung = __atomic_load_n(&header->doorbell, __ATOMIC_ACQUIRE);
		if (rung != answered && ledger->event_fd >= 0)
			eventfd_write(ledger->event_fd, 1);
		answered = rung;
		if (header->full_size == ledger_size(ledger))
			ledger_grow(ledger, header->full_size + 1);
		if (rung && ledger->setup->recording && !ledger->is_closing &&
		    !ledger_has_caught(ledger))
			ready_pages(ledger, &ready);
	}
	return NULL;
}

static int start(struct ledger *ledger)
{
	const struct ledger_setup *setup = ledger->setup;
	struct agent_header *header = ledger->header;

	if (header == MAP_FAILED || !ledger_grow(ledger, sizeof(*header)))
		return xpmu_fail(-ENOMEM, "cannot map the hooks' memory: %m");
	madvise(header, ledger->own_room, MADV_DONTDUMP);
	header->settings = setup->settings;
	header->mode = (setup->settings.max_chunks ? AGENT_MODE_LOGS : 0) |
		       (setup->settings.nr_values > 1 ? AGENT_MODE_COUNTS : 0);
	header->nr_triggers = setup->nr_triggers;
	memcpy(header->triggers, setup->triggers, sizeof(__u32) * setup->nr_triggers);
	agent_reserve(header, sizeof(*header));
	sem_init(&ledger->is_owned, 0, 0);
	return xpmu_thread_start(&ledger->owner, own, ledger) ? xpmu_no_memory() : 0;
}

static void release(struct ledger *ledger)
{
	if (ledger->header != MAP_FAILED)
		munmap(ledger->header, ledger->own_room);
	close(ledger->fd);
	free(ledger);
}

int ledger_open(const struct ledger_setup *setup, int fd, __u64 address, __u64 room, int event_fd,
		struct ledger **opened)
{
	__u64 own_room = event_fd < 0 ? room : MAX(room, ledger_max_room(0));
	struct ledger *ledger = malloc(sizeof(*ledger));
	int error;

	*opened = NULL;
	if (!ledger) {
		close(fd);
		return xpmu_no_memory();
	}
	*ledger = (struct ledger){
		.setup = setup,
		.header = mmap(NULL, own_room, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0),
		.address = address,
		.fd = fd,
		.room = room,
		.max_room = own_room,
		.size_lock = PTHREAD_MUTEX_INITIALIZER,
		.own_room = own_room,
		.event_fd = event_fd,
	};
	error = start(ledger);
	if (error) {
		release(ledger);
		return error;
	}
	while (sem_wait(&ledger->is_owned))
		;
	DL_APPEND(*setup->open, ledger);
	if (!ledger->header->owner) {
		ledger_close(ledger, false);
		return xpmu_fail(-ENOSYS, "the hooks need robust futexes, which this system lacks");
	}
	*opened = ledger;
	return 0;
}

void ledger_copy_records(struct ledger *ledger, const struct ledger *parent)
{
	__u64 used = __atomic_load_n(&parent->header->used, __ATOMIC_RELAXED);

	used = MIN(MAX(used, ledger->header->used), ledger_size(parent));
	if (!ledger_grow(ledger, used))
		return;
	memcpy(ledger->header + 1, parent->header + 1, used - sizeof(*ledger->header));
	ledger->header->used = used;
}

static void release_task(struct ledger_task *task)
{
	if (task->thread->is_waiting)
		syscall(__NR_futex, &task->thread->is_waiting, FUTEX_WAKE, INT_MAX);
	free(task->seeds);
	free(task);
}

void ledger_close(struct ledger *ledger, bool empty)
{
	if (!ledger)
		return;
	__atomic_store_n(&ledger->is_closing, true, __ATOMIC_RELEASE);
	__atomic_fetch_add(&ledger->header->doorbell, 1, __ATOMIC_RELEASE);
	syscall(__NR_futex, &ledger->header->doorbell, FUTEX_WAKE, INT_MAX);
	pthread_join(ledger->owner, NULL);
	xpmu_hash_free(ledger->tasks, release_task);
	if (empty)
		madvise(ledger->header, ledger->own_room, MADV_REMOVE);
	DL_DELETE(*ledger->setup->open, ledger);
	release(ledger);
}
