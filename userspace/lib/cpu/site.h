/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A set's perf events on one thread or CPU. */
#ifndef XPMU_LIB_CPU_SITE_H
#define XPMU_LIB_CPU_SITE_H

#include "diagnose.h"
#include "driver/model/scaled.h"

/**
 * struct xpmu_perf_counter - a request, and what opening it has shown
 * @request: what was asked for.
 * @failure: the last call that failed.
 * @opened: it has had an event on some site.
 * @blocked: the system denies it.
 * @user_only: the system denies it the kernel.
 * @has_hole: a thread or CPU is not covered.
 * @estimates: as in &struct xpmu_detail.
 * @reason: for xpmu_perf_reason().
 */
struct xpmu_perf_counter {
	struct xpmu_perf_request request;
	struct xpmu_perf_failure failure;
	bool opened;
	bool blocked;
	bool user_only;
	bool has_hole;
	__u32 estimates;
	char reason[XPMU_TEXT_SIZE];
};

/**
 * struct xpmu_perf_plan - what to open on each site
 * @counters: the counters.
 * @count: how many.
 * @flags: XPMU_OPEN_* bits.
 * @ungroup_software: give each software event a read of its own.
 */
struct xpmu_perf_plan {
	struct xpmu_perf_counter *counters;
	unsigned int count;
	unsigned int flags;
	bool ungroup_software;
};

/* One counter on one site. It is @partial if a type of core has no event among the @parts. */
struct xpmu_cell {
	struct xpmu_scaled scaled;
	struct xpmu_perf_count parts[XPMU_MAX_CORE_TYPES];
	unsigned int nr_parts;
	bool partial;
};

/**
 * struct xpmu_site - a thread or CPU; set the first three fields and zero the rest
 * @pid: the thread, or -1.
 * @cpu: the CPU, or -1.
 * @device_wide: it holds the device-wide counters of @cpu, and no others.
 * @attached: it counts. A CPU's site does not while that is offline.
 * @cells: one for each of the plan's counters.
 * @events: in the order in which they were opened.
 * @nr_events: how many.
 */
struct xpmu_site {
	pid_t pid;
	int cpu;
	bool device_wide;
	bool attached;
	struct xpmu_cell *cells;
	struct xpmu_site_event *events;
	unsigned int nr_events;
};

/*
 * Opens the events, disabled, and notes in the plan which counters could not be had. Returns 0,
 * also for a CPU that is offline, or an error as xpmu_perf_open() does.
 */
int xpmu_site_open(struct xpmu_site *site, struct xpmu_perf_plan *plan);
int xpmu_site_enable(struct xpmu_site *site, const struct xpmu_perf_plan *plan);

/*
 * Brings the cells up to date, and closes the events of a CPU that has been offline. Returns 0 or
 * an error: -ECHILD while a child's copy of a group differs from the group.
 */
int xpmu_site_read(struct xpmu_site *site, const struct xpmu_perf_plan *plan);

/* Closes the events. The cells keep their counts, and the site can be opened again. */
void xpmu_site_close(struct xpmu_site *site);
void xpmu_site_free(struct xpmu_site *site);

/* Whether the event reads 0 if the kernel is excluded. */
bool xpmu_part_is_kernel_only(const struct xpmu_perf_part *part);

#endif
