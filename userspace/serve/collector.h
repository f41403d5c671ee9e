/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps counting while devices come and go. Errors are as in libxpmu. */
#ifndef XPMU_SERVE_COLLECTOR_H
#define XPMU_SERVE_COLLECTOR_H

#include "naming.h"
#include "serve.h"
#include "userspace/lib/hash.h"

#define SERVE_NO_SOURCE ((size_t)-1)

/**
 * struct serve_series - a counter or metric of one device; it outlives the device
 * @key: the device's identity and the name, since a device's own name can change.
 * @family: its name and unit.
 * @help: what it is.
 * @labels: ready to be written.
 * @clearance: the least that may see it.
 * @is_metric: @source is an index of the metrics, not of the counters.
 * @source: or SERVE_NO_SOURCE while its device is gone.
 * @earlier: of a total, what it reached in earlier sessions.
 * @total: the same with this session's.
 * @value: at the last update, in the family's unit; NaN if there is none.
 * @status: since the update before.
 * @reason: why there is no @value.
 * @finding: of a metric.
 * @hh: the table is ordered by family.
 */
struct serve_series {
	char *key;
	struct serve_family family;
	char help[XPMU_TEXT_SIZE];
	char *labels;
	enum serve_clearance clearance;
	bool is_metric;
	size_t source;
	double earlier;
	double total;
	double value;
	const char *status;
	char reason[XPMU_TEXT_SIZE];
	struct metrics_finding finding;
	UT_hash_handle hh;
};

/**
 * struct serve_collector - zero it, and set @options
 * @options: what to count.
 * @series: all that there have been.
 * @context: of the last search that found a change.
 * @inventory: describes what that found.
 * @choice: of its counters.
 * @session: counts those; NULL if it could not be opened.
 * @samples: room for three.
 * @from: where the span of statuses and metrics starts.
 * @next_from: where it will, once that is long enough ago.
 * @now: the latest.
 * @values: room for three of each counter.
 */
struct serve_collector {
	const struct serve_options *options;
	struct serve_series *series;
	struct xpmu_context *context;
	char *inventory;
	struct live_choice choice;
	struct xpmu_session *session;
	void *samples;
	struct xpmu_sample *from;
	struct xpmu_sample *next_from;
	struct xpmu_sample *now;
	struct xpmu_value *values;
};

/* Looks for devices, and starts over with them if they have changed. Totals go on. */
int serve_collector_scan(struct serve_collector *collector);

/* Brings the series up to date. */
int serve_collector_update(struct serve_collector *collector);

void serve_collector_free(struct serve_collector *collector);

/* Writes what @clearance may see, in the text format. Returns how many series it may not. */
size_t serve_write_page(FILE *out, struct serve_collector *collector,
			enum serve_clearance clearance, const char *remedy);

#endif
