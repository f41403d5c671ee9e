// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu eval */
#include <float.h>
#include <math.h>
#include <string.h>

#include "formulas.h"
#include "userspace/metrics/values.h"

/* The name of the formula, which a user's own is unlikely to be. */
#define RESULT "_formula"

static const struct cli_usage usage = {
	.synopsis = "[OPTION...] FORMULA [NAME=VALUE...]",
	.description =
		"Prints a formula's value, or n/a with the reason on standard error. The formula can use\n"
		"metrics, and counters under any of their names. A VALUE is a number or another formula.",
};

/* The options are all long, so "-x + 1" is an operand. It passes getopt with a blank for its sign. */
static char **parse(int argc, char **argv, const struct cli_option *options)
{
	char *negated = NULL, **operands;

	for (int i = 1; i < argc && !negated; i++) {
		if (argv[i][0] == '-' && argv[i][1] != '-' && strcmp(argv[i], "-h") != 0)
			negated = argv[i];
	}
	if (negated)
		negated[0] = ' ';
	operands = cli_parse(argc, argv, &usage, options);
	if (negated)
		negated[0] = '-';
	if (!operands[0])
		cli_usage_error("give a formula");
	return operands;
}

static void print_result(struct metrics_set *set, const struct metrics_values *values)
{
	double value = metrics_evaluate(set, values->values, NAN)->value;
	char reason[XPMU_TEXT_SIZE];

	if (metrics_count(set) > 1)
		errx(EXIT_USAGE, "the formula fits both %s and %s; write its names as DEVICE.NAME",
		     metrics_get(set, 0)->device, metrics_get(set, 1)->device);
	if (isnan(value))
		puts("n/a");
	else
		printf("%.*g\n", fabs(value) < 1e17 && value == floor(value) ? 17 : DBL_DIG, value);
	fflush(stdout);
	if (metrics_reason(set, 0, reason)[0])
		warnx("%s", reason);
}

int cmd_eval(int argc, char **argv)
{
	struct xpmu_context_options catalog = {};
	struct cli_formulas formulas = {};
	const struct cli_option options[] = {
		CLI_CATALOG_OPTIONS(&catalog),
		CLI_METRIC_FILE_OPTION(&formulas),
		{},
	};
	char **operands = parse(argc, argv, options);
	struct metrics_values values = {};
	struct metrics_set *set;

	cli_formulas_open(&formulas, &catalog, METRICS_THIS_MACHINE | METRICS_NO_ELAPSED);
	cli_formulas_check(metrics_define(formulas.library, RESULT, operands[0]));
	while (*++operands)
		cli_formulas_check(metrics_values_assign(&values, formulas.library, *operands));
	cli_formulas_check(metrics_values_bind(&values, formulas.library,
					       (const char *[]){ RESULT }, 1, &set));
	print_result(set, &values);
	metrics_set_free(set);
	metrics_values_free(&values);
	cli_formulas_close(&formulas);
	return EXIT_SUCCESS;
}
