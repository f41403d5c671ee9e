/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of the GameCube and Wii provider share. */
#ifndef XPMU_PROVIDERS_GX_H
#define XPMU_PROVIDERS_GX_H

#include <linux/mutex.h>

#include "driver/provider.h"
#include "uapi/xpmu_gx.h"

/* PERF0 counts in C0 and C1, PERF1 in C2 and C3. */
#define GX_SETS 2
#define GX_COUNTERS_PER_SET 2
#define GX_NR_METRICS 58

/* A few turns of this length do not add up to whole frames at 50 or 60 Hz. */
#define GX_SLICE_NS (7 * NSEC_PER_MSEC)

/* The registers that select metrics. All but the last are set through the command FIFO. */
enum gx_selector {
	GX_TRANSFORM,
	GX_SETUP,
	GX_RASTER,
	GX_TEXTURE,
	GX_VERTEX_CACHE,
	GX_REQUESTS,
};

/**
 * struct gx_metric - one metric
 * @name: as in &struct xpmu_counter_desc.
 * @selector: where it is selected.
 * @code: what selects it there.
 * @weights: its value is the sum of its set's counters times these.
 * @description: as in &struct xpmu_counter_desc.
 */
struct gx_metric {
	const char *name;
	enum gx_selector selector;
	u32 code;
	u8 weights[GX_COUNTERS_PER_SET];
	const char *description;
};

extern const struct gx_metric gx_metrics[GX_NR_METRICS];

static inline unsigned int gx_set_of(enum gx_selector selector)
{
	return selector >= GX_TEXTURE;
}

static inline bool gx_needs_owner(const struct gx_metric *metric)
{
	return metric && metric->selector != GX_REQUESTS;
}

/* Appends the FIFO commands that leave @set with only @metric selected, or nothing if NULL. */
void gx_encode(struct xpmu_gx_fetch *fetch, unsigned int set, const struct gx_metric *metric);

/* gx_owner.c. The first two bracket the life of the xpmu device. */

int gx_owner_attach(struct xpmu_device *device);
void gx_owner_detach(void);
/* The source has started or stopped. */
void gx_owner_watch(bool watch);
/* The core has chosen @metric, or NULL, for @set. */
void gx_owner_request(unsigned int set, const struct gx_metric *metric);
/* How far the counters of @set are those of the chosen metric. Any context. */
enum xpmu_status gx_owner_status(unsigned int set);

#endif
