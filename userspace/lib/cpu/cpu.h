/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * CPU counters in process: perf_event_open() with the user's own rights.
 *
 * Errors are negative errnos. A @reason is room for XPMU_TEXT_SIZE bytes of cause and remedy.
 * Different sets may be used by different threads at once; calls on one set must not overlap.
 */
#ifndef XPMU_LIB_CPU_H
#define XPMU_LIB_CPU_H

#include <sys/types.h>

#include "driver/model/cpu_events.h"

/* What a counter leaves out. */
#define XPMU_EXCLUDE_USER (1U << 0)
#define XPMU_EXCLUDE_KERNEL (1U << 1)

/* One perf event, as in perf_event_attr. */
struct xpmu_perf_part {
	__u32 type;
	__u64 config;
	__u64 config1;
	__u64 config2;
};

/**
 * struct xpmu_perf_event - what to count; plain data
 * @parts: one for each type of core. Their counts are summed.
 * @nr_parts: how many.
 * @exclude: XPMU_EXCLUDE_* bits.
 * @partial: some type of core has no part, so a task's time without one is not scaled in.
 * @device_wide: count on @cpu whatever the target, as the PMU of a device needs.
 * @cpu: see @device_wide.
 */
struct xpmu_perf_event {
	struct xpmu_perf_part parts[XPMU_MAX_CORE_TYPES];
	unsigned int nr_parts;
	unsigned int exclude;
	bool partial;
	bool device_wide;
	int cpu;
};

/**
 * struct xpmu_cpu_counter - a CPU counter; plain data
 * @spec: what it is. The name is the table's, or the raw or vendor name as typed, and is followed
 *	by ":u" or ":k" if a modifier was given.
 * @row: its index in xpmu_cpu_rows[], or -1. The module can count it only if this is a row and
 *	@event.exclude is 0.
 * @event: how to count it.
 */
struct xpmu_cpu_counter {
	struct xpmu_counter_spec spec;
	int row;
	struct xpmu_perf_event event;
};

/* The row with this name, ours or perf's, or -1. @name is shorter than XPMU_NAME_SIZE. */
int xpmu_cpu_find_row(const char *name);

/* Describes a row of the table, below XPMU_NR_CPU_ROWS. Opens nothing. */
void xpmu_cpu_describe(unsigned int row, struct xpmu_cpu_counter *counter);

/*
 * Finds a counter by the table's name or perf's, in any case, or as rNNN, or by a vendor's name
 * that libpfm4 knows; each may end in ":u" or ":k". @name has no "cpu." in front. Returns 0,
 * -ENOENT for an unknown name, or -EINVAL for a bad modifier, each with a @reason.
 */
int xpmu_cpu_resolve(const char *name, struct xpmu_cpu_counter *counter, char *reason);

/*
 * Whether this user can count @event on a task of their own: XPMU_STATUS_EXACT, or else
 * XPMU_STATUS_UNSUPPORTED or XPMU_STATUS_BLOCKED with a @reason. Where only user space may be
 * counted, it is XPMU_STATUS_EXACT with a @reason that says so; otherwise that is empty.
 */
enum xpmu_status xpmu_perf_probe(const struct xpmu_perf_event *event, char *reason);

/**
 * struct xpmu_perf_request - one counter of a set
 * @event: what to count.
 * @group: counters with the same number other than 0 are on the hardware at the same times.
 *	Software events count all the time.
 */
struct xpmu_perf_request {
	struct xpmu_perf_event event;
	unsigned int group;
};

struct xpmu_perf_set;

/**
 * xpmu_perf_open() - start counting
 * @opened: output.
 * @requests: the counters, which are copied.
 * @count: how many.
 * @pid: as in &struct xpmu_open.
 * @flags: XPMU_OPEN_ALL_TASKS, _THREAD, _INHERIT and _ON_EXEC; other bits are ignored.
 * @reason: filled in on failure.
 *
 * A counter that the machine lacks opens and reads as unsupported, and one that the system denies
 * this user as blocked, so that the others still count: see xpmu_perf_reason().
 *
 * Return: 0; -ESRCH for an unknown task; -ENOSPC for a group that the hardware cannot count at
 * once; -EMFILE, -ENFILE, -ENOMEM, -E2BIG or -EINVAL.
 */
int xpmu_perf_open(struct xpmu_perf_set **opened, const struct xpmu_perf_request *requests,
		   unsigned int count, pid_t pid, unsigned int flags, char *reason);
void xpmu_perf_close(struct xpmu_perf_set *set);

/*
 * Gives, in the order of the requests, the scaled counts since the set was opened, which never
 * fall, their statuses and, unless that is NULL, their @details.
 */
int xpmu_perf_read(struct xpmu_perf_set *set, __u64 *values, __u8 *statuses,
		   struct xpmu_detail *details);

/*
 * Whether a counter leaves out the kernel although it was not asked to, because the system allows
 * this user no more. Outputs must show that, as perf does with ":u".
 */
bool xpmu_perf_is_user_only(const struct xpmu_perf_set *set, unsigned int index);

/* Why a counter is unsupported, blocked or of user space only, with the remedy; else "". */
const char *xpmu_perf_reason(const struct xpmu_perf_set *set, unsigned int index);

/* The questions that `xpmu doctor` asks of perf_event_open(). */
enum xpmu_cpu_ability {
	XPMU_CPU_OWN_TASKS,
	XPMU_CPU_KERNEL_TIME,
	XPMU_CPU_ALL_TASKS,
	XPMU_CPU_HARDWARE,
};

/* Tries it. Returns 0, or the error with its @reason. */
int xpmu_cpu_check(enum xpmu_cpu_ability ability, char *reason);

#endif
