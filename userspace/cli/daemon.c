// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu daemon */
#include <stdarg.h>
#include <unistd.h>

#include "counters.h"
#include "userspace/daemon/daemon.h"

static const struct cli_usage usage = {
	.synopsis = "[OPTION...]",
	.description =
		"Feeds the module the GPUs that only user space can read, so that perf and several\n"
		"readers at once can count them. Needs CAP_SYS_ADMIN, and stays in the foreground.\n"
		"SIGHUP makes it look for GPUs again; SIGTERM or SIGINT ends it.",
};

__attribute__((format(printf, 1, 2))) static void log_line(const char *format, ...)
{
	char line[4 * XPMU_TEXT_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	fprintf(stderr, "xpmu: %s\n", line);
}

int cmd_daemon(int argc, char **argv)
{
	struct daemon_options daemon = {
		.providers = xpmu_providers,
		.discovery.size = sizeof(daemon.discovery),
		.log = log_line,
	};
	const struct cli_option options[] = {
		CLI_CATALOG_OPTIONS(&daemon.discovery),
		{},
	};
	char **operands = cli_parse(argc, argv, &usage, options);

	if (operands[0])
		cli_usage_error("unexpected argument '%s'", operands[0]);
	cli_check_catalog(&daemon.discovery);
	if (!daemon_run(&daemon))
		_exit(EXIT_SUCCESS);
	log_line("%s", xpmu_error());
	_exit(EXIT_FAILURE);
}
