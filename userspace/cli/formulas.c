// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <math.h>
#include <string.h>

#include "counters.h"
#include "driver/model/env.h"
#include "formulas.h"

#define PARAGRAPH_WIDTH 76

static void load_files(struct cli_formulas *formulas)
{
	for (size_t i = 0; i < formulas->files.count; i++)
		cli_check_written(
			metrics_library_load(formulas->library, formulas->files.items[i]));
}

void cli_formulas_open(struct cli_formulas *formulas, const struct xpmu_context_options *catalog,
		       unsigned int flags)
{
	const struct metrics_options options = { catalog->catalog, catalog->gpu_model, flags };

	cli_check_written(metrics_library_open(&options, &formulas->library));
	load_files(formulas);
}

void cli_formulas_restore(struct cli_formulas *formulas, const char *path, const char *text)
{
	if (!text[0])
		return;
	cli_check(metrics_library_load_text(formulas->library, path, text));
	load_files(formulas);
}

void cli_formulas_close(struct cli_formulas *formulas)
{
	metrics_library_close(formulas->library);
	free(formulas->requests.items);
	free(formulas->files.items);
}

void cli_formulas_check(int result)
{
	if (result == -ENOENT || result == -ENODEV || result == -ENOTUNIQ)
		errx(EXIT_USAGE, "%s", xpmu_error());
	cli_check_written(result);
}

struct xpmu_selection *cli_select_with_metrics(struct xpmu_context *context,
					       const struct cli_list *events,
					       const struct cli_formulas *formulas,
					       enum xpmu_mode mode)
{
	const struct cli_list *requests = &formulas->requests;
	struct xpmu_selection *selection;

	if (requests->count && !events->count)
		cli_check(xpmu_selection_new(context, &selection));
	else
		selection = cli_select(context, events, mode);
	cli_formulas_check(metrics_select(formulas->library, context, selection, mode,
					  requests->items, requests->count));
	if (!xpmu_selection_count(selection))
		errx(EXIT_USAGE,
		     "the metrics read no counter; add one with -e, or use `xpmu eval`");
	return selection;
}

void cli_keep_metrics(const struct metrics_set *set, struct capture_run *run)
{
	size_t size;
	FILE *names = cli_need(open_memstream(&run->metric_names, &size));

	for (size_t i = 0; i < metrics_count(set); i++)
		fprintf(names, "%s%s", i ? "," : "", metrics_get(set, i)->name);
	if (fclose(names))
		cli_need(NULL);
	run->nr_metrics = metrics_count(set);
	cli_check(metrics_save(set, &run->metrics));
}

int cli_metric_decimals(const struct metrics_metric *metric, double value)
{
	if (!strcmp(metric->info->unit, "%"))
		return 1;
	if (value == floor(value) || fabs(value) >= 1000)
		return 0;
	if (fabs(value) >= 1)
		return fabs(value) >= 100 ? 1 : 2;
	return (int)fmin(2 - floor(log10(fabs(value))), 12);
}

void cli_table_metric(struct cli_table *table, enum cli_format format,
		      const struct metrics_metric *metric, double value)
{
	if (format == CLI_TEXT && isnan(value))
		cli_table_text(table, "n/a");
	else
		cli_table_number(table, value, cli_metric_decimals(metric, value));
}

static void add_row(struct cli_table *table, enum cli_format format, struct metrics_set *set,
		    size_t index, const struct xpmu_value *result)
{
	const struct metrics_metric *metric = metrics_get(set, index);
	struct metrics_finding finding = metrics_judge(set, index);
	const char *meaning = metric->info->meaning[0] ? metric->info->meaning :
							 metric->info->formula;
	char reason[XPMU_TEXT_SIZE];

	metrics_reason(set, index, reason);
	cli_table_text(table, metric->name);
	cli_table_metric(table, format, metric, result->value);
	cli_table_text(table, metric->info->unit);
	cli_table_text(table, metrics_level_name(finding.level));
	cli_table_text(table, metrics_status_name(result));
	cli_table_bool(table, metric->simulated);
	cli_table_text(table, reason[0] ? reason : meaning);
	cli_table_text(table, reason);
	cli_table_text(table, metrics_direction_name(metric->info->direction));
	cli_table_text(table, metric->info->meaning);
	cli_table_text(table, finding.advice);
}

void cli_print_metrics(FILE *out, enum cli_format format, struct metrics_set *set,
		       const struct xpmu_value *results)
{
	static const struct cli_column columns[] = {
		{ "metric", 0, 0 },
		{ "value", CLI_RIGHT, 0 },
		{ "unit", CLI_OPTIONAL, 0 },
		{ "finding", CLI_OPTIONAL, 0 },
		{ "status", 0, 0 },
		{ "simulated", CLI_OPTIONAL, 0 },
		{ "note", CLI_TEXT_ONLY | CLI_OPTIONAL, 0 },
		{ "reason", CLI_DATA_ONLY, 0 },
		{ "better", CLI_DATA_ONLY, 0 },
		{ "meaning", CLI_DATA_ONLY, 0 },
		{ "advice", CLI_DATA_ONLY, 0 },
		{},
	};
	struct cli_table *table = cli_table_new(out, format, columns);

	for (size_t i = 0; i < metrics_count(set); i++)
		add_row(table, format, set, i, &results[i]);
	cli_table_end(table);
	if (format == CLI_TEXT)
		cli_print_advice(out, set);
}

static void print_paragraph(FILE *out, const char *text)
{
	while (*text) {
		const char *end = text + strcspn(text, " ");

		while (*end && end + 1 + strcspn(end + 1, " ") - text <= PARAGRAPH_WIDTH)
			end += 1 + strcspn(end + 1, " ");
		fprintf(out, "    %.*s\n", (int)(end - text), text);
		text = end + !!*end;
	}
}

void cli_print_advice(FILE *out, struct metrics_set *set)
{
	static const enum metrics_level order[] = { METRICS_WARNING, METRICS_GOOD, METRICS_NORMAL };
	const char *gap = "\n";

	for (size_t i = 0; i < XPMU_COUNT(order); i++) {
		for (size_t j = 0; j < metrics_count(set); j++) {
			struct metrics_finding finding = metrics_judge(set, j);

			if (finding.level != order[i] || !finding.advice[0])
				continue;
			fprintf(out, "%s%s: %s\n", gap, metrics_level_name(finding.level),
				metrics_get(set, j)->name);
			print_paragraph(out, finding.advice);
			gap = "";
		}
	}
}
