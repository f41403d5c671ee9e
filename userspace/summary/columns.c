// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "columns.h"
#include "driver/model/env.h"

/* Sums and single calls are rounded apart. */
#define ROUNDING_NS 1

static const struct {
	const char *name;
	enum summary_type type;
} plain[SUMMARY_NR_PLAIN_FIELDS] = {
	[SUMMARY_FUNCTION] = { "function", SUMMARY_TEXT },
	[SUMMARY_THREAD] = { "thread", SUMMARY_LABEL },
	[SUMMARY_CPU] = { "cpu", SUMMARY_LABEL },
	[SUMMARY_CALLS] = { "calls", SUMMARY_COUNT },
	[SUMMARY_INCLUSIVE] = { "inclusive_ns", SUMMARY_COUNT },
	[SUMMARY_EXCLUSIVE] = { "exclusive_ns", SUMMARY_COUNT },
	[SUMMARY_INCLUSIVE_PERCENT] = { "inclusive_percent", SUMMARY_REAL },
	[SUMMARY_EXCLUSIVE_PERCENT] = { "exclusive_percent", SUMMARY_REAL },
	[SUMMARY_EXITS] = { "exits", SUMMARY_COUNT },
	[SUMMARY_ABNORMAL_EXITS] = { "abnormal_exits", SUMMARY_COUNT },
	[SUMMARY_MEAN] = { "mean_ns", SUMMARY_COUNT },
	[SUMMARY_MIN] = { "min_ns", SUMMARY_COUNT },
	[SUMMARY_MAX] = { "max_ns", SUMMARY_COUNT },
	[SUMMARY_THREAD_NAME] = { "thread_name", SUMMARY_TEXT },
	[SUMMARY_PID] = { "pid", SUMMARY_LABEL },
	[SUMMARY_PROCESS] = { "process", SUMMARY_TEXT },
	[SUMMARY_MODULE] = { "module", SUMMARY_TEXT },
	[SUMMARY_FILE] = { "file", SUMMARY_TEXT },
	[SUMMARY_LINE] = { "line", SUMMARY_LABEL },
	[SUMMARY_SYMBOL] = { "symbol", SUMMARY_TEXT },
};

int summary_bind_metrics(struct summary *summary, struct metrics_library *library,
			 const char *const *requests, size_t nr_requests)
{
	struct metrics_input inputs[PROFILE_MAX_COUNTERS];

	for (size_t i = 0; i < summary->profile->nr_counters; i++)
		inputs[i] = (struct metrics_input){
			.device = "cpu",
			.provider = "cpu",
			.counter = summary->profile->counters[i].spec.name
		};
	return metrics_bind(library, inputs, summary->profile->nr_counters, requests, nr_requests,
			    &summary->metrics);
}

static void add_column(struct summary_columns *columns, const char *name, const char *suffix,
		       struct summary_column column)
{
	snprintf(column.name, sizeof(column.name), "%s%s", name, suffix);
	columns->items[columns->count++] = column;
}

int summary_columns(const struct summary *summary, struct summary_columns *columns)
{
	const struct profile *profile = summary->profile;
	size_t nr_metrics = summary->metrics ? metrics_count(summary->metrics) : 0;

	columns->count = 0;
	columns->items = calloc(XPMU_COUNT(plain) + 2 * (profile->nr_counters + nr_metrics),
				sizeof(*columns->items));
	if (!columns->items)
		return xpmu_no_memory();
	for (size_t i = 0; i < XPMU_COUNT(plain); i++)
		add_column(columns, plain[i].name, "",
			   (struct summary_column){ "", i, plain[i].type, 0 });
	for (size_t i = 0; i < profile->nr_counters; i++) {
		const char *name = profile->counters[i].spec.name;

		add_column(columns, name, "_inclusive",
			   (struct summary_column){ "", SUMMARY_INCLUSIVE, SUMMARY_COUNT, i + 1 });
		add_column(columns, name, "_exclusive",
			   (struct summary_column){ "", SUMMARY_EXCLUSIVE, SUMMARY_COUNT, i + 1 });
	}
	for (size_t i = 0; i < nr_metrics; i++) {
		const char *name = metrics_get(summary->metrics, i)->info->name;

		add_column(columns, name, "_inclusive",
			   (struct summary_column){ "", SUMMARY_INCLUSIVE_METRIC, SUMMARY_REAL,
						    i });
		add_column(columns, name, "",
			   (struct summary_column){ "", SUMMARY_EXCLUSIVE_METRIC, SUMMARY_REAL,
						    i });
	}
	return 0;
}

const struct summary_column *summary_column_named(const struct summary_columns *columns,
						  const char *name)
{
	static const char *const suffixes[] = { "", "_ns", "_exclusive" };
	size_t length = strlen(name);

	for (size_t i = 0; i < XPMU_COUNT(suffixes); i++) {
		for (size_t j = 0; j < columns->count; j++) {
			const struct summary_column *column = &columns->items[j];

			if (!strncasecmp(column->name, name, length) &&
			    !strcmp(column->name + length, suffixes[i]))
				return column;
		}
	}
	xpmu_set_error("there is no column '%s'; `--csv --limit 1` shows them all", name);
	return NULL;
}

static struct summary_cell text_cell(const char *text)
{
	return (struct summary_cell){ text, 0, NAN };
}

static struct summary_cell count_cell(bool is_known, __u64 count)
{
	return (struct summary_cell){ "", count, is_known ? (double)count : NAN };
}

static struct summary_cell real_cell(double number)
{
	return (struct summary_cell){ "", 0, number };
}

static struct summary_cell value_cell(const struct profile *profile, const __u64 *values,
				      size_t index)
{
	return count_cell(!index || summary_is_counted(&profile->counters[index - 1]),
			  values[index]);
}

/*
 * The time is not always that of the row's whole calls: recursive ones add none, and a call can move
 * to another CPU or outlast the capture. A quotient that no call could have is no mean.
 */
static struct summary_cell mean_cell(const struct profile_edge *row)
{
	__u64 mean_ns = (row->inclusive[0] + row->entries / 2) / (row->entries ?: 1);
	__u64 nearest_ns = MIN(MAX(mean_ns, row->min_ns), row->max_ns);
	__u64 distance_ns = MAX(mean_ns, nearest_ns) - MIN(mean_ns, nearest_ns);

	return count_cell(row->entries && row->min_ns <= row->max_ns && distance_ns <= ROUNDING_NS,
			  nearest_ns);
}

static struct summary_cell metric_cell(const struct summary *summary, const __u64 *values,
				       size_t index)
{
	const struct profile *profile = summary->profile;
	struct xpmu_value inputs[PROFILE_MAX_COUNTERS];

	for (size_t i = 0; i < profile->nr_counters; i++) {
		double value = value_cell(profile, values, i + 1).number;

		inputs[i] = (struct xpmu_value){ .value = value,
						 .counted = !isnan(value),
						 .status = profile->counters[i].status };
	}
	return real_cell(
		metrics_evaluate(summary->metrics, inputs, (double)values[0] / XPMU_NS_PER_S)[index]
			.value);
}

struct summary_cell summary_cell(const struct summary *summary, const struct summary_column *column,
				 const struct profile_edge *row)
{
	static const struct profile_thread no_thread;
	const struct profile *profile = summary->profile;
	const struct profile_function *function = &profile->functions[row->function];
	bool has_thread = row->thread != PROFILE_NONE, has_whole_call = row->min_ns <= row->max_ns;
	const struct profile_thread *thread = has_thread ? &profile->threads[row->thread] :
							   &no_thread;

	switch (column->field) {
	case SUMMARY_FUNCTION:
		return text_cell(function->name);
	case SUMMARY_THREAD:
		return count_cell(has_thread, thread->tid);
	case SUMMARY_CPU:
		return count_cell(row->cpu != PROFILE_NONE, row->cpu);
	case SUMMARY_CALLS:
		return count_cell(true, row->entries);
	case SUMMARY_INCLUSIVE:
		return value_cell(profile, row->inclusive, column->index);
	case SUMMARY_EXCLUSIVE:
		return value_cell(profile, row->exclusive, column->index);
	case SUMMARY_INCLUSIVE_PERCENT:
		return real_cell(summary_percent(summary, row->thread, (double)row->inclusive[0]));
	case SUMMARY_EXCLUSIVE_PERCENT:
		return real_cell(summary_percent(summary, row->thread, (double)row->exclusive[0]));
	case SUMMARY_EXITS:
		return count_cell(true, row->exits);
	case SUMMARY_ABNORMAL_EXITS:
		return count_cell(true, row->abnormal_exits);
	case SUMMARY_MEAN:
		return mean_cell(row);
	case SUMMARY_MIN:
		return count_cell(has_whole_call, row->min_ns);
	case SUMMARY_MAX:
		return count_cell(has_whole_call, row->max_ns);
	case SUMMARY_THREAD_NAME:
		return text_cell(thread->name);
	case SUMMARY_PID:
		return count_cell(has_thread, thread->pid);
	case SUMMARY_PROCESS:
		return text_cell(thread->process);
	case SUMMARY_MODULE:
		return text_cell(basename(profile->modules[function->module].path));
	case SUMMARY_FILE:
		return text_cell(function->file);
	case SUMMARY_LINE:
		return count_cell(function->line, function->line);
	case SUMMARY_SYMBOL:
		return text_cell(function->symbol);
	case SUMMARY_INCLUSIVE_METRIC:
		return metric_cell(summary, row->inclusive, column->index);
	default:
		return metric_cell(summary, row->exclusive, column->index);
	}
}

struct sorted {
	struct summary_cell cell;
	const struct profile_edge *row;
};

static int by_cell(const void *left, const void *right, void *data)
{
	const struct sorted *a = left, *b = right;
	bool lacks_a = isnan(a->cell.number) && !a->cell.text[0];
	bool lacks_b = isnan(b->cell.number) && !b->cell.text[0];
	int order = (a->cell.number > b->cell.number) - (a->cell.number < b->cell.number);

	if (lacks_a != lacks_b)
		return lacks_a - lacks_b;
	order = order ?: strcmp(a->cell.text, b->cell.text);
	return order ? order * *(const int *)data : (a->row > b->row) - (a->row < b->row);
}

int summary_sort_rows(const struct summary *summary, const struct summary_column *column,
		      bool reverse, struct summary_rows *rows)
{
	struct sorted *sorted = calloc(rows->count + 1, sizeof(*sorted));
	struct profile_edge *items = calloc(rows->count + 1, sizeof(*items));
	int direction = (column->type >= SUMMARY_COUNT) != reverse ? -1 : 1;

	if (!sorted || !items) {
		free(sorted);
		free(items);
		return xpmu_no_memory();
	}
	for (size_t i = 0; i < rows->count; i++)
		sorted[i] = (struct sorted){ summary_cell(summary, column, &rows->items[i]),
					     &rows->items[i] };
	qsort_r(sorted, rows->count, sizeof(*sorted), by_cell, &direction);
	for (size_t i = 0; i < rows->count; i++)
		items[i] = *sorted[i].row;
	free(sorted);
	free(rows->items);
	rows->items = items;
	return 0;
}
