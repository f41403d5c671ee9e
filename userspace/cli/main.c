// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <locale.h>
#include <string.h>

#include "cli.h"
#include "userspace/lib/lookup.h"
#include "workload.h"

static const struct command {
	const char *name;
	const char *summary;
	int (*run)(int argc, char **argv);
} commands[] = {
#define COMMAND(name, summary) { #name, summary, cmd_##name },
#include "commands.h" // NOLINT(readability-duplicate-include)
	{},
};

static void print_usage(FILE *out)
{
	fputs("usage: xpmu COMMAND [OPTION...]\n\n"
	      "GPU and CPU performance counters behind one interface.\n\n",
	      out);
	for (const struct command *command = commands; command->name; command++)
		fprintf(out, "  %-10s %s\n", command->name, command->summary);
	fputs("\n`xpmu COMMAND --help` describes one, and `xpmu --version` gives the version.\n",
	      out);
}

static const struct command *find_command(const char *name)
{
	const struct command *command;

	for (command = commands; command->name; command++) {
		if (!strcmp(name, command->name))
			return command;
	}
	for (command = commands; command->name; command++) {
		if (xpmu_edit_distance(name, command->name) <= strlen(command->name) / 3)
			errx(EXIT_USAGE, "unknown command '%s'; did you mean '%s'?", name,
			     command->name);
	}
	errx(EXIT_USAGE, "unknown %s '%s'; see `xpmu --help`",
	     name[0] == '-' ? "option" : "command", name);
}

static int dispatch(int argc, char **argv)
{
	bool help;

	if (!argc) {
		print_usage(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "-V")) {
		printf("xpmu %s\n", xpmu_version());
		return EXIT_SUCCESS;
	}
	help = !strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help");
	if (!help)
		return find_command(argv[0])->run(argc, argv);
	if (argc > 1)
		return find_command(argv[1])->run(2, (char *[]){ argv[1], "--help", NULL });
	print_usage(stdout);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	static char buffer[CLI_OUTPUT_BUFFER_SIZE];
	int status;

	cli_buffer_output(stdout, buffer);
	/* Numbers are read and written the same way in every locale. */
	setlocale(LC_CTYPE, "");
	status = dispatch(argc - 1, argv + 1);
	cli_close_output(stdout, NULL);
	cli_workload_pass_on_interrupt();
	return status;
}
