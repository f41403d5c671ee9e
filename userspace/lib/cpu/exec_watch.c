// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * An exec records the task's new name and then the mapping of its program. One that gains
 * privileges records an exit between the two, and nothing after it.
 */
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "exec_watch.h"
#include "system.h"

/* The header's page, and the smallest ring. */
#define MAP_PAGES 2

/* In PERF_RECORD_EXIT, the time follows the header and four ids. */
#define EXIT_TIME_OFFSET (sizeof(struct perf_event_header) + 4 * sizeof(__u32))

struct perf_event_mmap_page *xpmu_exec_watch_open(pid_t thread)
{
	/* A ring that is read-only and written backwards has its newest record at its head. */
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = true,
		.comm = true,
		.mmap = true,
		.task = true,
		.write_backward = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = xpmu_perf_event_open(&attr, thread, -1, -1);
	void *watch;

	if (fd < 0)
		return NULL;
	/* The mapping keeps the event open. */
	watch = mmap(NULL, (size_t)MAP_PAGES * getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
	return watch == MAP_FAILED ? NULL : watch;
}

void xpmu_exec_watch_close(struct perf_event_mmap_page *watch)
{
	if (watch)
		munmap(watch, (size_t)MAP_PAGES * getpagesize());
}

/* Records are made of 64-bit words, so none of those straddles the ring's end. */
static const void *word_at(const struct perf_event_mmap_page *watch, __u64 position)
{
	return (const char *)watch + watch->data_offset + (position & (watch->data_size - 1));
}

__u64 xpmu_exec_watch_cut_ns(const struct perf_event_mmap_page *watch)
{
	const struct perf_event_header *last, *before;
	__u64 head;

	if (!watch)
		return XPMU_U64_MAX;
	head = __atomic_load_n(&watch->data_head, __ATOMIC_ACQUIRE);
	last = word_at(watch, head);
	if (last->type != PERF_RECORD_EXIT)
		return XPMU_U64_MAX;
	before = word_at(watch, head + last->size);
	if (before->type != PERF_RECORD_COMM || !(before->misc & PERF_RECORD_MISC_COMM_EXEC))
		return XPMU_U64_MAX;
	return *(const __u64 *)word_at(watch, head + EXIT_TIME_OFFSET);
}
