// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <math.h>
#include <string.h>

#include "counters.h"
#include "reports.h"

const char *cli_set_percent(void *target, const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	if (end == text || (*end && strcmp(end, "%") != 0) || !isfinite(percent) || percent < 0)
		return "a percentage from 0 up";
	*(double *)target = percent;
	return NULL;
}

struct report *cli_open_report(const char *path, const struct cli_formulas *formulas,
			       const struct xpmu_context_options *catalog)
{
	const struct report_options options = {
		.requests = formulas->requests.items,
		.nr_requests = formulas->requests.count,
		.files = formulas->files.items,
		.nr_files = formulas->files.count,
		.catalog = catalog->catalog,
		.gpu = catalog->gpu_model,
	};
	struct report *report;
	int error;

	cli_check_catalog(catalog);
	error = report_open(path, &options, &report);
	if (error == -EDOM)
		errx(EXIT_USAGE, "%s", xpmu_error());
	cli_check(error);
	return report;
}

void cli_warn_of(const struct report *report, const char *path)
{
	for (size_t i = 0; i < report->nr_notices; i++)
		warnx("%s: %s", path, report->notices[i]);
}

void cli_report_number(struct cli_table *table, enum cli_format format, double number)
{
	if (format == CLI_TEXT && isnan(number))
		cli_table_text(table, "n/a");
	else
		cli_table_number(table, number,
				 number == floor(number) || fabs(number) >= 1000 ? 0 : 3);
}
