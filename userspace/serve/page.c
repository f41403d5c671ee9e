// SPDX-License-Identifier: GPL-2.0-or-later
/* The reply to a scrape. */
#include <math.h>

#include "collector.h"

static const struct serve_series *next_visible(const struct serve_series *series,
					       enum serve_clearance clearance)
{
	while (series && (series->clearance > clearance || !series->labels))
		series = series->hh.next;
	return series;
}

static void write_devices(FILE *out, struct xpmu_context *context)
{
	struct xpmu_device *device;

	serve_write_heading(out, "xpmu_device_info", "A device that has counters", false);
	for (size_t i = 0; context && (device = xpmu_context_device(context, i)); i++) {
		const struct xpmu_device_info *info = xpmu_device_describe(device);

		fputs("xpmu_device_info{", out);
		serve_write_identity(out, info, info->flags & XPMU_DEVICE_SIMULATED);
		serve_write_label(out, "version", info->id.version);
		fputs("} 1\n", out);
	}
}

static void write_values(FILE *out, const struct serve_series *first,
			 enum serve_clearance clearance)
{
	const struct serve_series *series;
	const char *family = "";

	for (series = first; series; series = next_visible(series->hh.next, clearance)) {
		if (isnan(series->value))
			continue;
		if (strcmp(family, series->family.name)) {
			family = series->family.name;
			serve_write_heading(out, family, series->help, series->family.is_total);
		}
		fprintf(out, "%s{%s} %.15g\n", family, series->labels, series->value);
	}
}

static void write_statuses(FILE *out, const struct serve_series *first,
			   enum serve_clearance clearance)
{
	const struct serve_series *series;

	serve_write_heading(out, "xpmu_status",
			    "How far a counter or metric can be trusted, or why it is absent",
			    false);
	for (series = first; series; series = next_visible(series->hh.next, clearance)) {
		fprintf(out, "xpmu_status{%s,status=\"%s\"", series->labels, series->status);
		serve_write_label(out, "reason", series->reason);
		fputs("} 1\n", out);
	}
}

static void write_findings(FILE *out, const struct serve_series *first,
			   enum serve_clearance clearance)
{
	const struct serve_series *series;

	serve_write_heading(out, "xpmu_finding", "What a metric's value means", false);
	for (series = first; series; series = next_visible(series->hh.next, clearance)) {
		if (series->finding.level == METRICS_SILENT)
			continue;
		fprintf(out, "xpmu_finding{%s", series->labels);
		serve_write_label(out, "level", metrics_level_name(series->finding.level));
		serve_write_label(out, "advice", series->finding.advice);
		fputs("} 1\n", out);
	}
}

size_t serve_write_page(FILE *out, struct serve_collector *collector,
			enum serve_clearance clearance, const char *remedy)
{
	const struct serve_series *series, *first = next_visible(collector->series, clearance);
	size_t withheld = 0;

	for (series = collector->series; series; series = series->hh.next)
		withheld += series->clearance > clearance;
	serve_write_heading(out, "xpmu_withheld_series",
			    "Counters and metrics that this client may not see", false);
	/* The remedy is our own text, and needs no escapes. */
	fprintf(out, "xpmu_withheld_series{remedy=\"%s\"} %zu\n", withheld ? remedy : "", withheld);
	write_devices(out, collector->context);
	if (first) {
		write_values(out, first, clearance);
		write_statuses(out, first, clearance);
		write_findings(out, first, clearance);
	}
	return withheld;
}
