// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "stat.h"
#include "userspace/lib/error.h"

int stat_tally_add_metrics(struct stat_tally *tally, struct metrics_set *metrics)
{
	tally->metrics = metrics;
	tally->metric_rows = calloc(metrics_count(metrics), sizeof(*tally->metric_rows));
	return tally->metric_rows ? 0 : xpmu_no_memory();
}

void stat_take_metrics(struct stat_tally *tally, double span_s)
{
	const struct xpmu_value *results = metrics_evaluate(tally->metrics, tally->values, span_s);

	for (size_t i = 0; i < metrics_count(tally->metrics); i++)
		stat_moments_add(&tally->metric_rows[i], results[i].value);
}

const struct xpmu_value *stat_evaluate(struct stat_tally *tally)
{
	for (size_t i = 0; i < tally->count; i++) {
		const struct stat_row *row = &tally->rows[i];

		tally->values[i] = (struct xpmu_value){
			.value = stat_moments_mean(&row->value),
			.counted = stat_moments_mean(&row->counted),
			.status = row->status,
		};
	}
	return metrics_evaluate(tally->metrics, tally->values, stat_moments_mean(&tally->span_s));
}
