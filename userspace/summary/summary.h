/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a profile says, in the form that every output uses. Errors are as in libxpmu. */
#ifndef XPMU_SUMMARY_H
#define XPMU_SUMMARY_H

#include <sched.h>
#include <stdio.h>

#include "userspace/functions/store.h"
#include "userspace/metrics/metrics.h"

#define SUMMARY_TOP 5
#define SUMMARY_TIME_SIZE 24

/**
 * struct summary_thread
 * @time_ns: in hooked functions, which is what its percentages are of.
 * @calls: that it began.
 * @has_run: it has a row.
 * @is_chosen: it passes the filter, as all do at first.
 */
struct summary_thread {
	__u64 time_ns;
	__u64 calls;
	bool has_run;
	bool is_chosen;
};

/**
 * struct summary
 * @profile: as it was read, and so in order. The caller owns it.
 * @threads: one for each of its own.
 * @lead: the main thread of the busiest one's process, or PROFILE_NONE.
 * @time_ns: of the chosen threads together.
 * @calls: the same.
 * @cpus: the chosen ones, if @chooses_cpus.
 * @chooses_cpus: edges on other CPUs are left out.
 * @metrics: bound to the counters, or NULL.
 * @notices: sentences that whoever reads the figures must see.
 * @nr_notices: how many.
 */
struct summary {
	const struct profile *profile;
	struct summary_thread *threads;
	__u32 lead;
	__u64 time_ns;
	__u64 calls;
	cpu_set_t cpus[8];
	bool chooses_cpus;
	struct metrics_set *metrics;
	char **notices;
	size_t nr_notices;
};

/* Call summary_close() whatever it returns. */
int summary_open(struct summary *summary, const struct profile *profile);
void summary_close(struct summary *summary);

int summary_add_notice(struct summary *summary, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Each pattern is a thread's id, or a glob for its name. ENOENT: one fits no thread. */
int summary_choose_threads(struct summary *summary, const char *const *patterns, size_t count);

/* One by its index, or all with PROFILE_NONE. */
void summary_choose_thread(struct summary *summary, __u32 thread);

/* From a list such as "0-3,6". */
int summary_choose_cpus(struct summary *summary, const char *list);

static inline bool summary_is_chosen(const struct summary *summary, __u32 thread, __u32 cpu)
{
	return summary->threads[thread].is_chosen &&
	       (!summary->chooses_cpus || CPU_ISSET_S(cpu, sizeof(summary->cpus), summary->cpus));
}

static inline bool summary_is_counted(const struct profile_counter *counter)
{
	return counter->status <= XPMU_STATUS_ESTIMATED;
}

/* What stays apart in a row, besides the function. The other keys become PROFILE_NONE. */
#define SUMMARY_BY_THREAD (1U << 0)
#define SUMMARY_BY_CPU (1U << 1)
#define SUMMARY_BY_CALLER (1U << 2)

/* The caller frees @items. */
struct summary_rows {
	struct profile_edge *items;
	size_t count;
};

/* Sums the chosen edges. The rows are in the order of their keys. */
int summary_merge(const struct summary *summary, unsigned int by, struct summary_rows *rows);

/* Each thread's SUMMARY_TOP rows by exclusive time: the lead's, and then from the busiest on. */
int summary_top(const struct summary *summary, struct summary_rows *rows);

/* Of the time of one thread, or with PROFILE_NONE of the chosen ones; NaN if that is 0. */
double summary_percent(const struct summary *summary, __u32 thread, double time_ns);

/* Whether the name contains @filter, as text or as a glob, in any letter case. NULL fits all. */
bool summary_name_fits(const char *name, const char *filter);

/*
 * The rows of the functions that @pattern names as it would for `xpmu callgraph`, by inclusive
 * time. ENOENT, with the cause: none of them ran.
 */
int summary_find(const struct summary *summary, const char *pattern, struct summary_rows *rows);

/* What to call a function on a command line, so that no other is meant. */
const char *summary_pattern_of(const struct profile_function *function);

/* Prints "xpmu COMMAND -o COMMAND.xpmu" and the rest, to catch a call in the same program. */
void summary_print_command(FILE *out, const struct profile *profile, const char *command,
			   __u32 function, __u64 slower_than_ns);

/* 0 if it ran a command. */
unsigned long summary_attached_pid(const struct profile *profile);

/* Such as "1.25 ms". Returns @text. */
const char *summary_time(char text[SUMMARY_TIME_SIZE], double time_ns);

/* For qsort_r(), of anything that has a __u64 at the offset that @data is. The greatest is first. */
int summary_by_descending(const void *left, const void *right, void *data);

#define summary_sort(array, count, member)                             \
	qsort_r(array, count, sizeof(*(array)), summary_by_descending, \
		&(size_t){ offsetof(typeof(*(array)), member) })

#endif
