/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A function summary in memory. Rows refer to each other by index. Times are in nanoseconds, and
 * like counts are without the hooks' own cost. Errors are as in libxpmu.
 */
#ifndef XPMU_FUNCTIONS_PROFILE_H
#define XPMU_FUNCTIONS_PROFILE_H

#include "userspace/capture/file.h"
#include "userspace/capture/capture.h"

#define PROFILE_KIND "functions"
#define PROFILE_MAX_COUNTERS 4
/* The time, and then each counter. */
#define PROFILE_MAX_VALUES (1 + PROFILE_MAX_COUNTERS)
#define PROFILE_NONE 0xffffffffU

/**
 * struct profile_counter
 * @spec: what it is.
 * @status: an &enum xpmu_status. Unless it is exact or estimated, its values mean nothing.
 * @user_only: the kernel is left out.
 * @reason: why it is not exact, or empty.
 * @hook_cost: subtracted for each call.
 */
struct profile_counter {
	struct xpmu_counter_spec spec;
	__u32 status;
	bool user_only;
	char reason[XPMU_TEXT_SIZE];
	__u64 hook_cost;
};

/**
 * struct profile_module - one build of an executable or a library
 * @path: as the process knew it.
 * @build_id: in hexadecimal, or empty.
 * @source: where its functions came from, in words.
 * @notice: what a user should know, or empty.
 * @nr_functions: that it has, fragments aside.
 * @nr_hooked: of those.
 */
struct profile_module {
	char *path;
	char *build_id;
	char *source;
	char *notice;
	__u32 nr_functions;
	__u32 nr_hooked;
};

/**
 * struct profile_function - one that ran, or that was not hooked
 * @module: its index.
 * @address: in the module's file.
 * @size: in bytes.
 * @name: for people.
 * @symbol: as the linker has it, or empty.
 * @file: of its source, or empty.
 * @line: in that, or 0.
 * @skipped: why it was not hooked, or empty.
 */
struct profile_function {
	__u32 module;
	__u64 address;
	__u64 size;
	char *name;
	char *symbol;
	char *file;
	__u32 line;
	char *skipped;
};

/**
 * struct profile_thread - a thread while it ran one program; it may have no rows
 * @pid: its process, as xpmu saw it.
 * @tid: itself.
 * @process: the program's name.
 * @name: the thread's last.
 * @affinity: its last, such as "0-3,6".
 * @elapsed_ns: how long it was watched.
 */
struct profile_thread {
	__u32 pid;
	__u32 tid;
	char process[XPMU_NAME_SIZE];
	char name[XPMU_NAME_SIZE];
	char affinity[XPMU_TEXT_SIZE];
	__u64 elapsed_ns;
};

/**
 * struct profile_edge - one function, as called by another on one thread and CPU
 * @thread: its index.
 * @cpu: where the calls began or ended, and the values were spent.
 * @caller: the nearest hooked function below, or PROFILE_NONE.
 * @function: its index. Its row for a thread and CPU is the sum of its edges there.
 * @entries: how many calls began.
 * @exits: how many returned. They may have begun before the capture.
 * @abnormal_exits: how many were left by an exception, longjmp or a fibre that never came back.
 * @min_ns: the shortest whole call; above @max_ns if there was none.
 * @max_ns: the longest.
 * @inclusive: with callees; 0 for calls within another call of the same function.
 * @exclusive: without hooked callees.
 */
struct profile_edge {
	__u32 thread;
	__u32 cpu;
	__u32 caller;
	__u32 function;
	__u64 entries;
	__u64 exits;
	__u64 abnormal_exits;
	__u64 min_ns;
	__u64 max_ns;
	__u64 inclusive[PROFILE_MAX_VALUES];
	__u64 exclusive[PROFILE_MAX_VALUES];
};

/* So many whole calls took from @low_ns to below @high_ns. There are four buckets to a doubling. */
struct profile_bucket {
	__u32 thread;
	__u32 function;
	__u64 low_ns;
	__u64 high_ns;
	__u64 calls;
};

/* The function called @name, which is defined at @file and @line, was inlined so many times. */
struct profile_inline {
	__u32 function;
	char *name;
	char *file;
	__u32 line;
	__u32 sites;
};

/**
 * struct profile - zero it to begin with; it owns its arrays and their strings
 * @run: of PROFILE_KIND.
 * @options: those that chose the program and its modules, each after a space and quoted for a shell.
 * @ending: how the capture ended.
 * @elapsed_ns: its length.
 * @hook_cost_ps: the time subtracted for each call; a little less was while a process had one thread.
 * @lost: probes that could not be counted, for lack of room.
 *
 * The order of rows is not defined, and several edges or buckets may have the same key.
 */
struct profile {
	struct capture_run run;
	char *options;
	struct capture_ending ending;
	__u64 elapsed_ns;
	__u64 hook_cost_ps;
	__u64 lost;

	struct profile_counter counters[PROFILE_MAX_COUNTERS];
	struct profile_module *modules;
	struct profile_function *functions;
	struct profile_thread *threads;
	struct profile_edge *edges;
	struct profile_bucket *buckets;
	struct profile_inline *inlines;
	size_t nr_counters, nr_modules, nr_functions, nr_threads, nr_edges, nr_buckets, nr_inlines;
};

void profile_free(struct profile *profile);

/* Writes all of it into a file from capture_file_create(), and keeps that. */
int profile_write(struct capture_file *file, const struct profile *profile);

/* Checks the whole file, indices included. Text is valid UTF-8 without control characters. */
int profile_read(const char *path, struct profile *profile);

#endif
