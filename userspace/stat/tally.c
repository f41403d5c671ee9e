// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "driver/model/env.h"
#include "stat.h"
#include "userspace/lib/error.h"
#include "userspace/lib/last_sample.h"

int stat_tally_init(struct stat_tally *tally, const struct xpmu_selection *selection)
{
	size_t count = xpmu_selection_count(selection);

	*tally = (struct stat_tally){
		.count = count,
		.rows = calloc(count, sizeof(*tally->rows)),
		.reasons = calloc(count, sizeof(*tally->reasons)),
		.values = calloc(count, sizeof(*tally->values)),
	};
	return tally->rows && tally->reasons && tally->values ? 0 : xpmu_no_memory();
}

void stat_tally_free(struct stat_tally *tally)
{
	stat_end_run(tally);
	free(tally->rows);
	free(tally->reasons);
	free(tally->values);
	free(tally->metric_rows);
	metrics_set_free(tally->metrics);
}

static void update_reason(struct stat_tally *tally, size_t index)
{
	char reason[XPMU_TEXT_SIZE];

	if (xpmu_session_reason(tally->session, index, reason)[0])
		memcpy(tally->reasons[index], reason, sizeof(reason));
}

int stat_begin_run(struct stat_tally *tally, const struct xpmu_selection *selection,
		   const struct xpmu_session_options *options)
{
	int error = xpmu_session_open(selection, options, &tally->session);

	if (error)
		return error;
	tally->start_ns = xpmu_clock_ns();
	tally->at_start = true;
	tally->from = malloc(xpmu_session_sample_size(tally->session));
	tally->to = malloc(xpmu_session_sample_size(tally->session));
	if (!tally->from || !tally->to)
		return xpmu_no_memory();
	for (size_t i = 0; i < tally->count; i++)
		update_reason(tally, i);
	return 0;
}

void stat_end_run(struct stat_tally *tally)
{
	xpmu_session_close(tally->session);
	free(tally->from);
	free(tally->to);
	tally->session = NULL;
	tally->from = NULL;
	tally->to = NULL;
}

static void add_value(struct stat_tally *tally, size_t index, double span_s)
{
	const struct xpmu_counter *counter = xpmu_session_counter(tally->session, index);
	const struct xpmu_value *value = &tally->values[index];
	struct stat_row *row = &tally->rows[index];

	row->last = *value;
	row->status = MAX(row->status, value->status);
	row->user_only = xpmu_session_is_user_only(tally->session, index);
	row->simulated = xpmu_counter_is_simulated(counter);
	stat_moments_add(&row->value, value->value);
	stat_moments_add(&row->counted, value->counted);
	/* A count that stopped early covers less than the span. */
	if (xpmu_counter_describe(counter)->kind != XPMU_KIND_GAUGE &&
	    value->status < XPMU_STATUS_ASLEEP)
		stat_moments_add(&row->per_second, value->value / span_s);
	tally->has_measured |= !isnan(value->value);
	if (value->status != XPMU_STATUS_EXACT || row->user_only)
		update_reason(tally, index);
}

static void add_span(struct stat_tally *tally)
{
	__u64 from_ns = tally->at_start ? tally->start_ns : tally->from->time_ns;
	struct xpmu_sample *to = tally->to;
	double span_s = (double)(to->time_ns - from_ns) / XPMU_NS_PER_S;

	xpmu_session_interval(tally->session, tally->at_start ? NULL : tally->from, to,
			      tally->values);
	for (size_t i = 0; i < tally->count; i++)
		add_value(tally, i, span_s);
	if (tally->metrics)
		stat_take_metrics(tally, span_s);
	stat_moments_add(&tally->span_s, span_s);
	stat_moments_add(&tally->elapsed_s,
			 (double)(to->time_ns - tally->start_ns) / XPMU_NS_PER_S);
	tally->to = tally->from;
	tally->from = to;
	tally->at_start = false;
}

int stat_take_span(struct stat_tally *tally)
{
	int error = xpmu_session_read(tally->session, tally->to, XPMU_READ_FRESH);

	if (!error)
		add_span(tally);
	return error;
}

int stat_take_last_span(struct stat_tally *tally)
{
	int result = xpmu_session_read_last(tally->session, tally->to);

	if (result < 0)
		return result;
	add_span(tally);
	for (size_t i = 0; result && i < tally->count; i++) {
		struct xpmu_device *device =
			xpmu_counter_device(xpmu_session_counter(tally->session, i));

		if (xpmu_device_describe(device)->refresh_ns && !tally->reasons[i][0])
			xpmu_set_reason(tally->reasons[i],
					"a GPU's source was slow to answer at the end of the run");
	}
	return 0;
}

void stat_reset(struct stat_tally *tally)
{
	memset(tally->rows, 0, tally->count * sizeof(*tally->rows));
	memset(tally->reasons, 0, tally->count * sizeof(*tally->reasons));
	tally->elapsed_s = (struct stat_moments){};
	tally->span_s = (struct stat_moments){};
	if (tally->metrics)
		memset(tally->metric_rows, 0,
		       metrics_count(tally->metrics) * sizeof(*tally->metric_rows));
}
