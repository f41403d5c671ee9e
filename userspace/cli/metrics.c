// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu metrics */
#include <math.h>
#include <string.h>

#include "driver/model/env.h"
#include "formulas.h"
#include "userspace/capture/capture.h"
#include "userspace/metrics/values.h"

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
	struct metrics_values values;
	struct capture *capture;
};

static const char *set_decimal_mark(void *target, const char *text)
{
	*(char *)target = text[0];
	return !strcmp(text, ".") || !strcmp(text, ",") ? NULL : "'.' or ','";
}

static void add_capture(struct metrics_values *values, const struct capture *capture)
{
	for (size_t i = 0; i < capture->run.nr_counters; i++) {
		const struct capture_counter *counter = &capture->counters[i];
		const struct xpmu_device_info *device = &capture->devices[counter->device];
		const struct metrics_input input = {
			.device = device->name,
			.provider = device->id.provider,
			.gpu = device->id.gpu,
			.model = device->id.model,
			.counter = counter->spec.name,
			.simulated = counter->simulated,
		};

		cli_check(metrics_values_put(values, input, capture->totals[i]));
	}
	cli_check(metrics_values_add_elapsed(values, (double)capture->elapsed_ns / XPMU_NS_PER_S));
}

static void refuse_counters(const struct metrics_values *values, const char *path)
{
	fprintf(stderr, "xpmu: no metric can be computed from %s, which has", path);
	for (size_t i = 0; i < values->count && i < SHOWN_NAMES; i++)
		fprintf(stderr, "%s %.80s", i ? "," : "", values->inputs[i].counter);
	fputs(values->count > SHOWN_NAMES ? " and more\n" : "\n", stderr);
	errx(EXIT_FAILURE, "`-M METRIC` tells what a metric lacks, and `-M NAME=FORMULA` adds one");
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
		CLI_FORMAT_OPTIONS(&job.format),
		{},
	};
	char **operands = cli_parse(argc, argv, &usage, options);
	const char *path = operands[0];
	struct metrics_set *set;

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
						  job.decimal_mark));
	cli_formulas_check(metrics_values_bind(&job.values, formulas->library,
					       formulas->requests.items, formulas->requests.count,
					       &set));
	if (!metrics_count(set))
		refuse_counters(&job.values, path);
	cli_print_metrics(stdout, job.format, set, metrics_evaluate(set, job.values.values, NAN));
	metrics_set_free(set);
	metrics_values_free(&job.values);
	if (job.capture)
		capture_close(job.capture);
	cli_formulas_close(formulas);
	return EXIT_SUCCESS;
}
