// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu metrics */
#include <math.h>
#include <string.h>

#include "driver/model/env.h"
#include "formulas.h"
#include "userspace/metrics/values.h"
#include "userspace/report/report.h"

#define SHOWN_NAMES 5

static const struct cli_usage usage = {
	.synopsis = "[OPTION...] FILE [NAME=VALUE...]",
	.description =
		"Prints every metric that FILE has the counters for, with advice. FILE is a capture, or a\n"
		"CSV file: rows of a name and a value, a column for each counter, or the output of\n"
		"`perf stat -x` or `xpmu stat --csv`. Rows are summed, and - is standard input.\n"
		"NAME=VALUE adds what the file lacks, such as shader_cores=9 or elapsed=2.5.",
};

struct job {
	struct xpmu_context_options catalog;
	struct cli_formulas formulas;
	enum cli_format format;
	char decimal_mark;
	enum metrics_rows rows;
	struct metrics_values values;
	struct capture *capture;
};

static const char *set_decimal_mark(void *target, const char *text)
{
	*(char *)target = text[0];
	return !strcmp(text, ".") || !strcmp(text, ",") ? NULL : "'.' or ','";
}

static const char *set_rows(void *target, const char *text)
{
	bool are_totals = !strcasecmp(text, "totals");

	*(enum metrics_rows *)target = are_totals ? METRICS_ROWS_TOTALS : METRICS_ROWS_INTERVALS;
	return are_totals || !strcasecmp(text, "intervals") ? NULL : "intervals or totals";
}

static void add_capture(struct metrics_values *values, const struct capture *capture)
{
	for (size_t i = 0; i < capture->run.nr_counters; i++)
		cli_check(metrics_values_put(values, report_input_of(capture, i),
					     capture->totals[i]));
	cli_check(metrics_values_add_elapsed(values, (double)capture->elapsed_ns / XPMU_NS_PER_S));
}

/* A line on standard error, if it gets any names. */
struct name_list {
	char lead[XPMU_NAME_SIZE];
	size_t count;
};

static void list_name(struct name_list *list, const char *name)
{
	if (!list->count)
		fprintf(stderr, "xpmu: %s %.80s", list->lead, name);
	else if (list->count < SHOWN_NAMES)
		fprintf(stderr, ", %.80s", name);
	list->count++;
}

static void end_list(const struct name_list *list)
{
	if (list->count > SHOWN_NAMES)
		fprintf(stderr, " and %zu more", list->count - SHOWN_NAMES);
	if (list->count)
		fputc('\n', stderr);
}

/* The caller frees it. */
static bool *find_used(const struct metrics_values *values, const struct metrics_set *set)
{
	bool *is_used = cli_need(calloc(values->count + 1, sizeof(*is_used)));
	const struct metrics_metric *metric;

	for (size_t i = 0; (metric = metrics_get(set, i)); i++) {
		for (size_t j = 0; j < metric->nr_inputs; j++)
			is_used[metric->inputs[j]] = true;
	}
	return is_used;
}

/* A misspelt name would otherwise only make metrics vanish. */
static void name_unused(const struct metrics_values *values, const bool *is_used)
{
	struct name_list names = { .lead = "no metric used" };

	for (size_t i = 0; i < values->count; i++) {
		const char *name = values->inputs[i].counter;

		if (!is_used[i] && !isnan(values->values[i].value) && strcmp(name, "elapsed") != 0)
			list_name(&names, name);
	}
	end_list(&names);
}

static void name_doubtful(const struct metrics_values *values, const bool *is_used)
{
	struct name_list names = { .lead = "rows were summed, but they never fall for" };

	for (size_t i = 0; i < values->count; i++) {
		if (is_used[i] && values->may_be_running[i])
			list_name(&names, values->inputs[i].counter);
	}
	end_list(&names);
	if (names.count)
		warnx("if they are running totals, the results are wrong; give --rows totals or --rows intervals");
}

static bool has_metric(const struct metrics_set *set, const struct metrics_info *info)
{
	for (size_t i = 0; i < metrics_count(set); i++) {
		if (metrics_get(set, i)->info == info)
			return true;
	}
	return false;
}

/* A file seldom has the facts of its machine and run, and metrics would be absent with no reason. */
static void name_missing_facts(struct job *job, const struct metrics_set *set)
{
	static const char *const facts[] = { "elapsed",	     "duration_ticks", "clock_hz",
					     "shader_cores", "l2_slices",      "bus_bytes" };
	struct metrics_values *values = &job->values;

	for (size_t i = 0; i < XPMU_COUNT(facts); i++) {
		const struct metrics_metric *metric;
		struct name_list names = {};
		struct metrics_set *more;
		int error;

		error = metrics_values_add(values, facts[i]);
		if (error >= 0)
			error = metrics_bind(job->formulas.library, values->inputs, values->count--,
					     NULL, 0, &more);
		/* A hint is not worth failing for. */
		if (error)
			return;
		snprintf(names.lead, sizeof(names.lead), "%s=NUMBER would add", facts[i]);
		for (size_t j = 0; (metric = metrics_get(more, j)); j++) {
			if (metric->nr_inputs > 1 && !has_metric(set, metric->info))
				list_name(&names, metric->name);
		}
		end_list(&names);
		metrics_set_free(more);
	}
}

int cmd_metrics(int argc, char **argv)
{
	struct job job = {};
	struct cli_formulas *formulas = &job.formulas;
	const struct cli_option options[] = {
		CLI_METRIC_OPTIONS(formulas),
		CLI_CATALOG_OPTIONS(&job.catalog),
		{ "decimal", 0, "MARK", "the decimal mark, where the file leaves it open: . or ,",
		  set_decimal_mark, &job.decimal_mark },
		{ "rows", 0, "KIND", "intervals or totals: what counts are, if they only rise",
		  set_rows, &job.rows },
		CLI_FORMAT_OPTIONS(&job.format),
		{},
	};
	char **operands = cli_parse(argc, argv, &usage, options);
	const char *path = operands[0];
	struct metrics_set *set;
	bool *is_used;

	if (!path)
		cli_usage_error("give a capture or a CSV file");
	cli_formulas_open(formulas, &job.catalog, METRICS_NO_ELAPSED);
	if (capture_is_database(path)) {
		cli_check(capture_open(path, &job.capture));
		cli_formulas_restore(formulas, path, job.capture->run.metrics);
	}
	while (*++operands)
		cli_formulas_check(
			metrics_values_assign(&job.values, formulas->library, *operands));
	if (job.capture)
		add_capture(&job.values, job.capture);
	else
		cli_check(metrics_values_read_csv(&job.values, formulas->library, path,
						  job.decimal_mark, job.rows));
	cli_formulas_check(metrics_values_bind(&job.values, formulas->library,
					       formulas->requests.items, formulas->requests.count,
					       &set));
	is_used = find_used(&job.values, set);
	if (!formulas->requests.count && (!job.capture || !metrics_count(set))) {
		name_unused(&job.values, is_used);
		name_missing_facts(&job, set);
	}
	name_doubtful(&job.values, is_used);
	free(is_used);
	if (!metrics_count(set))
		errx(EXIT_FAILURE,
		     "no metric can be computed from %s; `-M METRIC` tells what one lacks", path);
	cli_print_metrics(stdout, job.format, set, metrics_evaluate(set, job.values.values, NAN));
	metrics_set_free(set);
	metrics_values_free(&job.values);
	if (job.capture)
		capture_close(job.capture);
	cli_formulas_close(formulas);
	return EXIT_SUCCESS;
}
