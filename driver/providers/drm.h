/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The drm provider. drm.c finds GPUs, drm_gpu.c makes a device of each, drm_probes.c turns
 * tracepoints into events, and drm_jobs.c turns those into totals.
 */
#ifndef XPMU_PROVIDERS_DRM_H
#define XPMU_PROVIDERS_DRM_H

#include <linux/list.h>
#include <linux/mutex.h>

#include "driver/provider.h"
#include "drm_jobs.h"

/* A device's table has the GPU's values, then this, then the values of each ring. */
#define XPMU_DRM_TASK_JOBS XPMU_DRM_NR_VALUES

#define XPMU_DRM_NR_TRACEPOINTS 6

struct module;
struct tracepoint;

enum xpmu_drm_source {
	XPMU_DRM_NO_SOURCE,
	XPMU_DRM_SCHEDULER,
	XPMU_DRM_FENCES,
};

/**
 * struct xpmu_drm_tracepoints - those of one source
 * @found: NULL where the source has no use for one.
 * @scheduler: a reference to the module that holds the scheduler's; NULL if it is built in.
 */
struct xpmu_drm_tracepoints {
	struct tracepoint *found[XPMU_DRM_NR_TRACEPOINTS];
	struct module *scheduler;
};

/**
 * struct xpmu_drm_gpu - a DRM device
 * @node: in the list of all.
 * @card: its primary node's device.
 * @parent: the device that its schedulers name.
 * @core_driver: if not NULL, they name the devices of this driver instead.
 * @id: what it is.
 * @source: where its jobs show.
 * @submissions_only: they show when they are submitted, but not when they end.
 * @countable: they can be told from those of other GPUs.
 * @tracepoints: the attached ones, while somebody reads.
 * @lock: covers changes to @device, and @nr_ring_counters.
 * @device: NULL while it is not registered.
 * @nr_ring_counters: how many have been added to @device.
 * @tracker: its jobs.
 */
struct xpmu_drm_gpu {
	struct list_head node;
	struct device *card;
	struct device *parent;
	const char *core_driver;
	struct xpmu_identity id;
	enum xpmu_drm_source source;
	bool submissions_only;
	bool countable;
	struct xpmu_drm_tracepoints tracepoints;
	struct mutex lock; /* Taken before the core's locks. */
	struct xpmu_device *device;
	unsigned int nr_ring_counters;
	struct xpmu_drm_tracker tracker;
};

struct xpmu_drm_gpu *xpmu_drm_gpu_alloc(void);
void xpmu_drm_gpu_free(struct xpmu_drm_gpu *gpu);

/* Registers the device, or registers it anew if @countable has changed. */
void xpmu_drm_gpu_publish(struct xpmu_drm_gpu *gpu, bool countable);

/* Whether the scheduler can be traced, and @module, if not NULL, is linked against it. */
bool xpmu_drm_scheduler_serves(const struct module *module);

int xpmu_drm_probes_attach(struct xpmu_drm_gpu *gpu);

/* No probe runs once this has returned. */
void xpmu_drm_probes_detach(struct xpmu_drm_gpu *gpu);

#endif
