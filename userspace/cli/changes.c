// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <string.h>

#include "changes.h"

#define DEFAULT_THRESHOLD_PERCENT 5
#define EXIT_DIFFERENT 1

const char *cli_set_fail_on(void *target, const char *text)
{
	*(bool *)target = !strcasecmp(text, "worse");
	return *(bool *)target || !strcasecmp(text, "change") ? NULL : "change or worse";
}

void cli_diff_parse(struct cli_diff *diff, int argc, char **argv, const struct cli_usage *usage,
		    const struct cli_option *options)
{
	diff->threshold_percent = DEFAULT_THRESHOLD_PERCENT;
	diff->paths = cli_parse(argc, argv, usage, options);
	if (!diff->paths[0] || !diff->paths[1] || diff->paths[2])
		cli_usage_error("give two captures");
}

/* A command that crashed at once would otherwise look like a great improvement. */
void cli_diff_check_exits(struct cli_diff *diff, __u32 a, __u32 b)
{
	if (a == b)
		return;
	warnx("the commands ended differently, with status %u and %u", a, b);
	diff->by_rates = true;
}

void cli_table_change(struct cli_table *table, double percent, double p_value,
		      enum report_verdict verdict)
{
	char text[32] = "";

	if (!isnan(percent))
		snprintf(text, sizeof(text), isinf(percent) ? "from 0" : "%+.1f%%", percent);
	cli_table_text(table, text);
	cli_table_number(table, percent, 0);
	cli_table_number(table, p_value, 3);
	cli_table_text(table, report_verdict_name(verdict));
}

void cli_diff_count(struct cli_diff *diff, enum report_verdict verdict)
{
	diff->has_compared |= verdict != REPORT_UNKNOWN;
	diff->has_failed |= diff->only_worse ? verdict == REPORT_WORSE : verdict > REPORT_UNCLEAR;
}

int cli_diff_status(const struct cli_diff *diff)
{
	if (diff->has_compared)
		return diff->has_failed ? EXIT_DIFFERENT : EXIT_SUCCESS;
	warnx("nothing %scould be compared", diff->only_worse ? "with a good direction " : "");
	return EXIT_TROUBLE;
}
