// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu doctor */
#include "userspace/doctor/doctor.h"
#include "counters.h"
#include "table.h"

static const struct cli_usage usage = {
	.synopsis = "[OPTION...]",
	.description =
		"Checks the module, your rights, each GPU and the CPU's counters, and changes nothing.\n"
		"Exits with 0 if there is no problem, 1 if there is one, and 3 if nothing can be counted.",
};

static const struct cli_column columns[] = {
	{ "level", 0, 0 },
	{ "check", 0, 0 },
	{ "finding", 0, 0 },
	{},
};

static void add_finding(void *table, enum doctor_level level, const char *check,
			const char *finding)
{
	static const char *const levels[] = {
		[DOCTOR_OK] = "ok",
		[DOCTOR_NOTE] = "note",
		[DOCTOR_PROBLEM] = "problem",
	};

	cli_table_text(table, levels[level]);
	cli_table_text(table, check);
	cli_table_text(table, finding);
}

int cmd_doctor(int argc, char **argv)
{
	enum cli_format format = CLI_TEXT;
	struct xpmu_context_options discovery = {};
	const struct cli_option options[] = {
		CLI_CATALOG_OPTIONS(&discovery),
		CLI_FORMAT_OPTIONS(&format),
		{},
	};
	char **operands = cli_parse(argc, argv, &usage, options);
	struct doctor doctor = { .report = add_finding };
	struct xpmu_context *context;
	enum doctor_verdict verdict;

	if (operands[0])
		cli_usage_error("unexpected argument '%s'", operands[0]);
	context = cli_open_context(&discovery);
	doctor.argument = cli_table_new(stdout, format, columns);
	verdict = doctor_examine(&doctor, context);
	cli_table_end(doctor.argument);
	xpmu_context_close(context);
	return verdict;
}
