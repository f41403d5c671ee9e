// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "reports.h"

struct report *cli_open_report(const char *path, const struct cli_formulas *formulas,
			       const struct xpmu_context_options *catalog, int failure_status)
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

	if (report_open(path, &options, &report))
		errx(failure_status, "%s", xpmu_error());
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

FILE *cli_open_report_output(const char *path)
{
	if (capture_is_database(path))
		errx(EXIT_FAILURE, "%s is a capture or another database; choose another name",
		     path);
	return cli_open_output(path, NULL);
}
