// SPDX-License-Identifier: GPL-2.0-or-later
/* The function table. */
#include <math.h>
#include <string.h>

#include "summary.h"
#include "userspace/lib/array.h"

static const struct summary_column *column_named(const struct summary_columns *all,
						 const char *name)
{
	const struct summary_column *column = summary_column_named(all, name);

	if (!column)
		cli_usage_error("%s", xpmu_error());
	return column;
}

static void choose(struct summary_columns *chosen, const struct summary_column *column)
{
	for (size_t i = 0; i < chosen->count; i++) {
		if (!strcmp(chosen->items[i].name, column->name))
			return;
	}
	*(struct summary_column *)cli_need(xpmu_append(chosen->items, chosen->count)) = *column;
}

static void choose_listed(struct summary_columns *chosen, const struct summary_columns *all,
			  const char *list)
{
	char *copy = cli_need(strdup(list)), *rest;

	for (char *name = strtok_r(copy, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
		if (strcasecmp(name, "all") != 0) {
			choose(chosen, column_named(all, name));
			continue;
		}
		for (size_t i = 0; i < all->count; i++)
			choose(chosen, &all->items[i]);
	}
	free(copy);
}

/* The name is last, since it can be of any length. */
static void choose_for_text(struct summary_columns *chosen, const struct summary_columns *all,
			    const char *sort, unsigned int by)
{
	const struct summary_column *sorted = column_named(all, sort ?: "exclusive_ns");

	choose_listed(chosen, all,
		      "exclusive_ns,exclusive_percent,inclusive_ns,inclusive_percent,calls,max_ns");
	for (size_t i = SUMMARY_NR_PLAIN_FIELDS; i < all->count; i++) {
		if (all->items[i].field == SUMMARY_EXCLUSIVE ||
		    all->items[i].field == SUMMARY_EXCLUSIVE_METRIC)
			choose(chosen, &all->items[i]);
	}
	if (sorted->field != SUMMARY_FUNCTION)
		choose(chosen, sorted);
	choose_listed(chosen, all, by & SUMMARY_BY_THREAD ? "thread" : "");
	choose_listed(chosen, all, by & SUMMARY_BY_CPU ? "cpu,function" : "function");
}

static bool is_time(const struct summary_column *column)
{
	return !column->index &&
	       (column->field == SUMMARY_INCLUSIVE || column->field == SUMMARY_EXCLUSIVE ||
		(column->field >= SUMMARY_MEAN && column->field <= SUMMARY_MAX));
}

static void print_cell(const struct cli_summary *job, struct cli_table *table,
		       const struct summary_column *column, const struct profile_edge *row)
{
	struct summary_cell cell = summary_cell(&job->summary, column, row);
	char time[SUMMARY_TIME_SIZE];

	if (column->type == SUMMARY_TEXT)
		cli_table_text(table, cell.text);
	else if (isnan(cell.number))
		cli_table_text(table, job->format == CLI_TEXT && column->type != SUMMARY_LABEL ?
					      "n/a" :
					      NULL);
	else if (column->type == SUMMARY_LABEL)
		cli_summary_label(table, job->format, cell.count);
	else if (job->format == CLI_TEXT && is_time(column))
		cli_table_text(table, summary_time(time, cell.number));
	else if (column->type == SUMMARY_COUNT)
		cli_table_integer(table, cell.count);
	else
		cli_table_number(table, cell.number, fabs(cell.number) < 1000 ? 2 : 0);
}

static void print_rows(const struct cli_summary *job, const struct summary_columns *chosen,
		       const struct summary_rows *rows)
{
	const struct summary *summary = &job->summary;
	struct cli_column *columns = cli_need(calloc(chosen->count + 1, sizeof(*columns)));
	double min_percent = cli_summary_min_percent(job, 0);
	struct cli_table *table;
	size_t count = 0;

	for (size_t i = 0; i < chosen->count; i++)
		columns[i] =
			(struct cli_column){ chosen->items[i].name,
					     chosen->items[i].type == SUMMARY_TEXT ? 0 : CLI_RIGHT,
					     0 };
	table = cli_summary_start_table(job, columns);
	for (const struct profile_edge *row = rows->items; row < rows->items + rows->count; row++) {
		if (fmax(summary_percent(summary, row->thread, (double)row->inclusive[0]), 0) <
			    min_percent ||
		    !summary_name_fits(summary->profile->functions[row->function].name,
				       job->filter) ||
		    !cli_summary_admit(job, &count))
			continue;
		for (size_t i = 0; i < chosen->count; i++)
			print_cell(job, table, &chosen->items[i], row);
	}
	cli_summary_end_table(job, table, count);
	free(columns);
}

void cli_summary_table(const struct cli_summary *job, const struct summary_rows *rows,
		       unsigned int by)
{
	struct summary_columns all, chosen = {};

	cli_check(summary_columns(&job->summary, &all));
	for (size_t i = 0; i < job->columns.count; i++)
		choose_listed(&chosen, &all, job->columns.items[i]);
	if (!chosen.count && job->format == CLI_TEXT)
		choose_for_text(&chosen, &all, job->sort, by);
	/* There a time has its own unit. */
	for (size_t i = 0; job->format == CLI_TEXT && i < chosen.count; i++) {
		if (is_time(&chosen.items[i]))
			*strrchr(chosen.items[i].name, '_') = '\0';
	}
	print_rows(job, chosen.count ? &chosen : &all, rows);
	free(chosen.items);
	free(all.items);
}

static unsigned int keys_of(const char *list)
{
	char *copy = cli_need(strdup(list)), *rest;
	unsigned int by = 0;

	for (char *key = strtok_r(copy, ", ", &rest); key; key = strtok_r(NULL, ", ", &rest)) {
		if (!strcasecmp(key, "thread"))
			by |= SUMMARY_BY_THREAD;
		else if (!strcasecmp(key, "cpu"))
			by |= SUMMARY_BY_CPU;
		else if (strcasecmp(key, "function") != 0)
			cli_usage_error("--by takes function, thread, cpu or thread,cpu, not '%s'",
					list);
	}
	free(copy);
	return by;
}

void cli_show_table(struct cli_summary *job, const char *unused)
{
	unsigned int by = keys_of(job->by ?: job->format == CLI_TEXT ? "thread" : "thread,cpu");
	struct summary_columns all;
	struct summary_rows rows;

	(void)unused;
	cli_check(summary_columns(&job->summary, &all));
	cli_check(summary_merge(&job->summary, by, &rows));
	cli_check(summary_sort_rows(&job->summary, column_named(&all, job->sort ?: "exclusive_ns"),
				    job->reverse, &rows));
	cli_summary_table(job, &rows, by);
	free(rows.items);
	free(all.items);
}
