// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "top.h"
#include "userspace/lib/error.h"

bool top_same_section(const struct top_row *left, const struct top_row *right)
{
	return !strcmp(left->device.id.gpu, right->device.id.gpu) &&
	       live_is_cpu(&left->device) == live_is_cpu(&right->device);
}

const char *top_verdict(const struct top_row *row)
{
	if (!row->is_verdict || isnan(row->value))
		return NULL;
	return row->value ? "yes" : "no";
}

static void describe_counter(struct top_row *row, const struct xpmu_counter *counter)
{
	const struct xpmu_counter_spec *spec = xpmu_counter_describe(counter);
	const char *unit = spec->unit, *per = "";

	row->name = xpmu_counter_name(counter);
	row->device = *xpmu_device_describe(xpmu_counter_device(counter));
	row->simulated = xpmu_counter_is_simulated(counter);
	row->factor = spec->kind != XPMU_KIND_GAUGE;
	if (row->factor && !strcmp(unit, "ns")) {
		row->factor = 100.0 / XPMU_NS_PER_S;
		unit = "%";
	} else if (row->factor && !strcmp(unit, "J")) {
		unit = "W";
	} else if (row->factor) {
		per = "/s";
	}
	snprintf(row->unit, sizeof(row->unit), "%s%s", unit, per);
}

static void describe_metric(struct top_row *row, const struct live_choice *choice)
{
	const struct metrics_metric *metric = metrics_get(choice->metrics, row->source);
	struct xpmu_device *device = live_metric_device(choice, row->source);

	row->name = metric->name;
	row->is_verdict = metric->info->is_verdict;
	if (device)
		row->device = *xpmu_device_describe(device);
	row->simulated = metric->simulated;
	snprintf(row->unit, sizeof(row->unit), "%s", metric->info->unit);
}

static int section_rank(const struct top_row *row)
{
	return row->device.name[0] ? live_is_cpu(&row->device) : 2;
}

static int compare_rows(const void *a, const void *b)
{
	const struct top_row *left = a, *right = b;
	int order = section_rank(left) - section_rank(right);

	order = order ?: strverscmp(left->device.id.gpu, right->device.id.gpu);
	order = order ?: left->is_metric - right->is_metric;
	return order ?: (int)left->source - (int)right->source;
}

static int make_rows(struct top *top)
{
	const struct live_choice *choice = &top->choice;
	size_t nr_counters = xpmu_selection_count(choice->selection);
	size_t count = nr_counters + metrics_count(choice->metrics);

	top->rows = calloc(count, sizeof(*top->rows));
	if (!top->rows)
		return xpmu_no_memory();
	for (size_t i = 0; i < count; i++) {
		struct top_row *row = &top->rows[top->nr_rows];

		if (i < nr_counters && live_is_repeat(choice, i))
			continue;
		row->is_metric = i >= nr_counters;
		row->source = row->is_metric ? i - nr_counters : i;
		if (row->is_metric)
			describe_metric(row, choice);
		else
			describe_counter(row, xpmu_selection_counter(choice->selection, i));
		top->nr_rows++;
	}
	qsort(top->rows, top->nr_rows, sizeof(*top->rows), compare_rows);
	return 0;
}

int top_start(struct top *top, const struct xpmu_session_options *session)
{
	int error = make_rows(top);

	top->pid = session->pid;
	error = error ?: stat_tally_init(&top->tally, top->choice.selection);
	error = error ?: stat_begin_run(&top->tally, top->choice.selection, session);
	return error ?: top_processes_open(&top->processes, session);
}

void top_free(struct top *top)
{
	top_processes_close(&top->processes);
	stat_tally_free(&top->tally);
	live_choice_free(&top->choice);
	free(top->rows);
}

static void update_counter(struct top_row *row, const struct stat_tally *tally)
{
	const struct stat_row *span = &tally->rows[row->source];

	row->value = row->factor ? row->factor * stat_moments_mean(&span->per_second) :
				   span->last.value;
	if (span->status >= XPMU_STATUS_ASLEEP)
		row->value = NAN;
	row->status = xpmu_status_name(span->status);
	row->user_only = span->user_only;
	memcpy(row->reason, tally->reasons[row->source], sizeof(row->reason));
}

static void update_metric(struct top_row *row, struct metrics_set *set,
			  const struct xpmu_value *result)
{
	row->value = result->status < XPMU_STATUS_ASLEEP ? result->value : NAN;
	row->status = metrics_status_name(result);
	row->finding = metrics_judge(set, row->source);
	metrics_reason(set, row->source, row->reason);
}

int top_update(struct top *top)
{
	const struct xpmu_value *results;
	double start_s = top->time_s;
	int error;

	stat_reset(&top->tally);
	error = stat_take_span(&top->tally);
	if (error)
		return error;
	top->time_s = stat_moments_mean(&top->tally.elapsed_s);
	results = metrics_evaluate(top->choice.metrics, top->tally.values, top->time_s - start_s);
	for (struct top_row *row = top->rows; row < top->rows + top->nr_rows; row++) {
		if (row->is_metric)
			update_metric(row, top->choice.metrics, &results[row->source]);
		else
			update_counter(row, &top->tally);
		top_history_add(&row->history, row->value);
	}
	return top_processes_update(&top->processes);
}
