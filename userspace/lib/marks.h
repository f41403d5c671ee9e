/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * How a program's marks reach `xpmu record`. Layouts are the same for 32-bit and 64-bit programs.
 *
 * A recorder listens on an abstract socket that is named after a process, for that process and its
 * descendants. A program looks for one at its first mark, and whenever its bell is rung. It gets a
 * plan, and then sends a lane for each thread that marks, and one for its frames.
 * Each of its messages is a __u32: how many records it has lost in all for want of a lane.
 *
 * No descriptor goes the other way: a program reads counters with its own rights, or not at all.
 */
#ifndef XPMU_LIB_MARKS_H
#define XPMU_LIB_MARKS_H

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "uapi/xpmu.h"

#define XPMU_MARKS_VERSION 1
#define XPMU_MARKS_SOCKET "xpmu-marks"
/* The number in the socket's name, for a program that cannot see its ancestors. */
#define XPMU_MARKS_VARIABLE "XPMU_MARKS"
/* A memfd. Writing 1 to its first byte makes the program look for a recorder. */
#define XPMU_MARKS_BELL "xpmu-marks-bell"

#define XPMU_MARKS_MAX_ANCESTORS 64
#define XPMU_MARKS_MAX_DEPTH 64
#define XPMU_MARKS_MAX_REQUESTS 56
#define XPMU_MARKS_MAX_EVENTS 8
#define XPMU_MARKS_MAX_VALUES (XPMU_MARKS_MAX_REQUESTS + XPMU_MARKS_MAX_EVENTS)
#define XPMU_MARKS_LANE_BYTES (4 << 20)

/* As in &struct perf_event_attr. */
struct xpmu_marks_event {
	__aligned_u64 config;
	__u32 type;
	__u32 exclude_kernel;
};

/* What to read at each mark. Values are in this order: the module's counters, then the thread's. */
struct xpmu_marks_plan {
	__u32 version;
	__u32 nr_requests;
	__u32 nr_events;
	__u32 pad;
	struct xpmu_request requests[XPMU_MARKS_MAX_REQUESTS];
	struct xpmu_marks_event events[XPMU_MARKS_MAX_EVENTS];
};

/**
 * struct xpmu_marks_record - a bracket or a frame; only the plan's values are stored
 * @name: ends in a NUL unless it fills the array.
 * @start_ns: in CLOCK_MONOTONIC.
 * @end_ns: the same.
 * @measured: a bit for each value that was read.
 * @inexact: a bit for each of those that is an estimate.
 * @thread: the one that ended it.
 * @depth: how many brackets enclose it.
 * @values: totals while it is open, and their changes once it has ended.
 */
struct xpmu_marks_record {
	char name[XPMU_NAME_SIZE];
	__aligned_u64 start_ns;
	__aligned_u64 end_ns;
	__aligned_u64 measured;
	__aligned_u64 inexact;
	__u32 thread;
	__u32 depth;
	__aligned_u64 values[XPMU_MARKS_MAX_VALUES];
};

/**
 * struct xpmu_marks_lane - the start of a sealed memfd of %XPMU_MARKS_LANE_BYTES
 * @head: the slot that the program fills next; stored with release.
 * @lost: records that found no room, modulo 2^32.
 * @depth: how many brackets are open, or how many series of frames there are.
 * @has_frames: it holds the process's frames, rather than a thread's brackets.
 * @has_ended: the program writes no more; stored with release.
 * @thread_name: as it was at the thread's first mark.
 * @program_pad: gives the recorder's fields a cache line of their own.
 * @tail: the slot that the recorder reads next; stored with release.
 * @is_closed: the recorder reads no more.
 * @recorder_pad: unused.
 * @open: here, so that a crash does not take them along.
 * @slots: a ring of records, which is empty when @head equals @tail.
 */
struct xpmu_marks_lane {
	__u32 head;
	__u32 lost;
	__u32 depth;
	__u32 has_frames;
	__u32 has_ended;
	char thread_name[16];
	__u32 program_pad[23];
	__u32 tail;
	__u32 is_closed;
	__u32 recorder_pad[30];
	struct xpmu_marks_record open[XPMU_MARKS_MAX_DEPTH];
	char slots[];
};

_Static_assert(sizeof(struct xpmu_marks_plan) == 1040, "programs of any age and width share it");
_Static_assert(sizeof(struct xpmu_marks_lane) == 39680, "programs of any age and width share it");

static inline size_t xpmu_marks_record_size(const struct xpmu_marks_plan *plan)
{
	return offsetof(struct xpmu_marks_record, values) +
	       (plan->nr_requests + plan->nr_events) * sizeof(__u64);
}

static inline __u32 xpmu_marks_nr_slots(const struct xpmu_marks_plan *plan)
{
	return (XPMU_MARKS_LANE_BYTES - sizeof(struct xpmu_marks_lane)) /
	       xpmu_marks_record_size(plan);
}

/* Fills in the abstract address "@name/@pid", and returns its length. */
static inline socklen_t xpmu_marks_address(struct sockaddr_un *address, const char *name, pid_t pid)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	return offsetof(struct sockaddr_un, sun_path) + 1 +
	       snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "%s/%d", name, pid);
}

/* 0 if there is none. */
static inline pid_t xpmu_marks_parent(pid_t pid)
{
	char text[128];
	const char *name_end;
	ssize_t length;
	int fd;

	snprintf(text, sizeof(text), "/proc/%d/stat", pid);
	fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	length = read(fd, text, sizeof(text) - 1);
	close(fd);
	text[length > 0 ? length : 0] = '\0';
	/* "PID (NAME) STATE PARENT" */
	name_end = strrchr(text, ')');
	return name_end && strlen(name_end) > 4 ? strtol(name_end + 4, NULL, 10) : 0;
}

/* The rest is between marks.c and marks_meter.c. */

/* The module's counters, which a process's threads share. @fd is -1 if it may not read them. */
struct xpmu_marks_session {
	int fd;
	__u32 count;
	struct xpmu_layout layout;
};

/**
 * struct xpmu_marks_meter - what one thread reads
 * @plan: what that is.
 * @session: the process's.
 * @pages: of the plan's events; NULL where the thread has none.
 * @idle_ns: for how long each had been off the hardware at the last reading.
 * @clock_lock: the count of the task clock's page when @clock_offset_ns was taken.
 * @clock_offset_ns: the thread's CPU time less CLOCK_MONOTONIC.
 */
struct xpmu_marks_meter {
	const struct xpmu_marks_plan *plan;
	const struct xpmu_marks_session *session;
	volatile struct perf_event_mmap_page *pages[XPMU_MARKS_MAX_EVENTS];
	__u64 idle_ns[XPMU_MARKS_MAX_EVENTS];
	__u32 clock_lock;
	__u64 clock_offset_ns;
};

void xpmu_marks_session_open(struct xpmu_marks_session *session,
			     const struct xpmu_marks_plan *plan);

/* Adds the calling thread's own counters. */
void xpmu_marks_meter_open(struct xpmu_marks_meter *meter);
void xpmu_marks_meter_close(struct xpmu_marks_meter *meter);

/*
 * Sets @now's start, values and bits. Returns a bit for each value that cannot be compared with
 * earlier readings.
 */
__u64 xpmu_marks_meter_read(struct xpmu_marks_meter *meter, struct xpmu_marks_record *now,
			    bool with_session);

#endif
