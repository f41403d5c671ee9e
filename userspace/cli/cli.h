/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every command shares. The functions of the CLI end the program when they fail. */
#ifndef XPMU_CLI_H
#define XPMU_CLI_H

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <xpmu.h>

#define EXIT_USAGE 2

#define COMMAND(name, summary) int cmd_##name(int argc, char **argv);
#include "commands.h"
#undef COMMAND

/* Passes on the result of a libxpmu call, unless that failed. */
static inline int cli_check(int result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s", xpmu_error());
	return result;
}

/* Passes on the result of an allocation, unless that failed. */
static inline void *cli_need(void *memory)
{
	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

/* As warnx(), for text from other programs, which must not drive the terminal. */
void cli_warn_printable(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* "-" is standard output, and NULL gives @fallback. */
FILE *cli_open_output(const char *path, FILE *fallback);

/* Checks that cli_open_output() will work, without emptying the file. NULL if it is no file. */
FILE *cli_reserve_output(const char *path);

/* Reports output that did not arrive, as on a full disk. */
void cli_close_output(FILE *file, const char *path);

#endif
