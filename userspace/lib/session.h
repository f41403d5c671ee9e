/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The insides of a session. */
#ifndef XPMU_LIB_SESSION_H
#define XPMU_LIB_SESSION_H

#include <pthread.h>

#include "context.h"
#include "cpu/exec_watch.h"
#include "engine.h"

enum xpmu_route {
	XPMU_ROUTE_NONE,
	XPMU_ROUTE_MODULE,
	XPMU_ROUTE_PERF,
	XPMU_ROUTE_ENGINE,
};

/**
 * struct xpmu_slot - one value of a sample
 * @counter: what it counts.
 * @group: from the selection.
 * @integral: it is the integral of a gauge, which the caller does not see.
 * @integral_slot: of a gauge's level: where its integral is, or 0.
 * @route: who counts it.
 * @index: its place among the values of the module or of perf, or which feed it is in.
 * @status: with no route, why not.
 * @reason: with no route, the same in words.
 */
struct xpmu_slot {
	struct xpmu_counter *counter;
	unsigned int group;
	bool integral;
	unsigned int integral_slot;
	enum xpmu_route route;
	unsigned int index;
	enum xpmu_status status;
	char reason[XPMU_TEXT_SIZE];
};

/* A session's counters of one scope on one device that runs in process. */
struct xpmu_feed {
	struct xpmu_device *device;
	enum xpmu_scope scope;
	struct xpmu_engine *engine;
	bool attached;
	struct xpmu_tap *taps;
	size_t nr_taps;
};

/* Room for the samples of the module or of perf, from which the session's own are put together. */
struct xpmu_part {
	struct xpmu_layout layout;
	struct xpmu_sample *sample;
	unsigned int count;
};

/**
 * struct xpmu_session
 * @page: of a timed session: the module's mapping, or @sampler's likeness of it.
 * @latest: the sample in @page.
 * @direct_fd: @module_fd if the module has every slot, so that its samples are the session's.
 *	Otherwise -1.
 * @layout: of the session's samples and of @page.
 * @tail: how many samples have been drained.
 * @context: its context.
 * @options: with the ring's length rounded.
 * @count: the caller's counters, which have the first slots.
 * @slots: all of them.
 * @nr_slots: how many.
 * @module_fd: the session in the module, or -1.
 * @perf: the CPU counters that are counted in process, or NULL.
 * @exec_watch: on the target, if perf events follow it; else NULL.
 * @watched_ns: when that began.
 * @lock: guards @perf and the samples of the two parts.
 * @module_part: for @module_fd.
 * @perf_part: for @perf.
 * @feeds: the devices that run in process.
 * @nr_feeds: how many.
 * @sampler: the timer, if it runs in process.
 */
struct xpmu_session {
	struct xpmu_page *page;
	const __u64 *latest;
	int direct_fd;
	struct xpmu_layout layout;
	__u32 tail;
	struct xpmu_context *context;
	struct xpmu_session_options options;
	size_t count;
	struct xpmu_slot *slots;
	size_t nr_slots;
	int module_fd;
	struct xpmu_perf_set *perf;
	struct perf_event_mmap_page *exec_watch;
	__u64 watched_ns;
	pthread_mutex_t lock;
	struct xpmu_part module_part;
	struct xpmu_part perf_part;
	struct xpmu_feed *feeds;
	size_t nr_feeds;
	struct xpmu_sampler *sampler;
};

/* Like strchr(), these two leave it to the caller to keep a constant sample so. */
static inline __u8 *xpmu_statuses(const struct xpmu_layout *layout,
				  const struct xpmu_sample *sample)
{
	return (__u8 *)sample + layout->status_offset;
}

static inline struct xpmu_detail *xpmu_detail_of(const struct xpmu_layout *layout,
						 const struct xpmu_sample *sample, size_t slot)
{
	if (!layout->detail_offset)
		return NULL;
	return (void *)((char *)sample + layout->detail_offset + slot * layout->detail_stride);
}

/* Gives each slot a route, and starts counting on all of them. */
int xpmu_routes_open(struct xpmu_session *session);
void xpmu_routes_close(struct xpmu_session *session);

/* Whether the kernel had stopped counting @slot by @time_ns, as its target gained privileges. */
bool xpmu_slot_is_cut_off(const struct xpmu_session *session, const struct xpmu_slot *slot,
			  __u64 time_ns);

/* Asks all feeds for a new reading and waits for them together. Returns when it asked. */
__u64 xpmu_feeds_refresh(struct xpmu_session *session);

/* Sets up the page and the ring of a timed session. */
int xpmu_timing_start(struct xpmu_session *session);
void xpmu_timing_stop(struct xpmu_session *session);

#endif
