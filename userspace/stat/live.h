/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counters and metrics that `top` and `serve` keep watching. Errors are as in libxpmu. */
#ifndef XPMU_STAT_LIVE_H
#define XPMU_STAT_LIVE_H

#include "userspace/metrics/metrics.h"

/**
 * struct live_request - what to watch; with no events and no metrics, the default counters
 * @events: as -e takes them.
 * @nr_events: how many.
 * @metrics: as -M takes them. With none, all that the counters allow.
 * @nr_metrics: how many.
 * @library: defines the metrics.
 * @session: whom to count.
 */
struct live_request {
	const char *const *events;
	size_t nr_events;
	const char *const *metrics;
	size_t nr_metrics;
	struct metrics_library *library;
	struct xpmu_session_options session;
};

struct live_choice {
	struct xpmu_selection *selection;
	struct metrics_set *metrics;
};

/* Free @choice whatever the result. */
int live_choose(struct live_choice *choice, struct xpmu_context *context,
		const struct live_request *request);
void live_choice_free(struct live_choice *choice);

/* Whether the counter is also earlier in the selection, as when two metrics group it. */
bool live_is_repeat(const struct live_choice *choice, size_t index);

/* The device that a metric is of, or NULL if it reads no counter. */
struct xpmu_device *live_metric_device(const struct live_choice *choice, size_t index);

bool live_is_cpu(const struct xpmu_device_info *info);

#endif
