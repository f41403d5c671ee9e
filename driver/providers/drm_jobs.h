/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows one GPU's jobs, each known by the address of its fence, and keeps their totals. */
#ifndef XPMU_PROVIDERS_DRM_JOBS_H
#define XPMU_PROVIDERS_DRM_JOBS_H

#include <linux/atomic.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "driver/model/source.h"

#define XPMU_DRM_MAX_JOBS 8192
#define XPMU_DRM_MAX_RINGS 128
#define XPMU_DRM_RING_NAME_SIZE 36

struct xpmu_drm_table;

enum xpmu_drm_value {
	XPMU_DRM_JOBS,
	XPMU_DRM_JOBS_DONE,
	XPMU_DRM_JOBS_FAILED,
	XPMU_DRM_JOBS_IN_FLIGHT,
	XPMU_DRM_BUSY_NS,
	XPMU_DRM_LATENCY_NS,
	XPMU_DRM_NR_VALUES,
};

/**
 * struct xpmu_drm_ledger - the totals of a GPU or of one of its rings
 * @values: written under the tracker's lock and read without it. Busy time is doubled, and odd
 *	while work is in flight; the current time is then still to be added.
 * @estimated: a bit for each value whose next reading is to say so.
 * @saturated: the same, for lower bounds.
 * @busy_base_ns: the busy time when tracking last began.
 * @busy_shown_ns: the last reading of it; belongs to the reader.
 */
struct xpmu_drm_ledger {
	atomic64_t values[XPMU_DRM_NR_VALUES];
	unsigned long estimated;
	unsigned long saturated;
	s64 busy_base_ns;
	s64 busy_shown_ns;
};

struct xpmu_drm_ring {
	char name[XPMU_DRM_RING_NAME_SIZE];
	struct xpmu_drm_ledger ledger;
};

/**
 * struct xpmu_drm_tracker - one GPU's jobs
 * @lock: covers all writes but the reader's. It nests inside fence locks, in any context but NMI.
 * @table: the unfinished jobs; NULL unless tracking.
 * @since_ns: when tracking began.
 * @read_ns: when a value was last read; belongs to the reader.
 * @untracked: how many unfinished jobs found @table full.
 * @overflowed: some job has, since @since_ns.
 * @numbered_rings: digits at the end of a ring's name tell clients apart, and are dropped.
 * @ring_work: scheduled when a ring is added.
 * @nr_rings: never falls. Load it with acquire to read names without @lock.
 * @whole: the totals of the GPU.
 * @rings: those of each name that a job has been seen on.
 */
struct xpmu_drm_tracker {
	raw_spinlock_t lock;
	struct xpmu_drm_table *table;
	u64 since_ns;
	u64 read_ns;
	unsigned int untracked;
	bool overflowed;
	bool numbered_rings;
	struct work_struct ring_work;
	unsigned int nr_rings;
	struct xpmu_drm_ledger whole;
	struct xpmu_drm_ring rings[XPMU_DRM_MAX_RINGS];
};

/* Both may sleep. No event may be under way or follow when tracking is stopped. */
int xpmu_drm_tracker_start(struct xpmu_drm_tracker *tracker);
void xpmu_drm_tracker_stop(struct xpmu_drm_tracker *tracker);

/* The events in a job's life, of which the first may have been missed. @ring may be NULL. */
void xpmu_drm_job_submit(struct xpmu_drm_tracker *tracker, const void *fence, const char *ring,
			 bool running);
void xpmu_drm_job_run(struct xpmu_drm_tracker *tracker, const void *fence, const char *ring);

/* Counts a job that the GPU has finished, unless it is known and xpmu_drm_job_end() will. */
void xpmu_drm_job_end_unknown(struct xpmu_drm_tracker *tracker, const void *fence, const char *ring,
			      bool failed);

/* Takes any fence in the system, and is quick to ignore those that are not known. */
void xpmu_drm_job_end(struct xpmu_drm_tracker *tracker, const void *fence, bool failed);

/* Takes no lock. Calls may not overlap. */
void xpmu_drm_ledger_read(struct xpmu_drm_tracker *tracker, struct xpmu_drm_ledger *ledger,
			  enum xpmu_drm_value value, u64 now_ns, struct xpmu_reading *reading);

#endif
