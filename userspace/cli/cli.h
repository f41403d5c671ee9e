/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every command shares. The functions of the CLI end the program when they fail. */
#ifndef XPMU_CLI_H
#define XPMU_CLI_H

#include <err.h>
#include <stdbool.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <xpmu.h>

#define EXIT_USAGE 2

#define COMMAND(name, summary) int cmd_##name(int argc, char **argv);
#include "commands.h"
#undef COMMAND

/* What a failure ends the program with: 1, unless the command gives that another meaning. */
extern int cli_failure_status;

/* Passes on the result of a libxpmu call, unless that failed. */
static inline int cli_check(int result)
{
	if (result < 0)
		errx(cli_failure_status, "%s", xpmu_error());
	return result;
}

/* The same for a call that reads what the user wrote, where a mistake is as one in an option. */
static inline int cli_check_written(int result)
{
	if (result == -EINVAL)
		errx(EXIT_USAGE, "%s", xpmu_error());
	return cli_check(result);
}

/* Passes on the result of an allocation, unless that failed. */
static inline void *cli_need(void *memory)
{
	if (!memory)
		errx(cli_failure_status, "out of memory");
	return memory;
}

/* As warnx(), for text from other programs, which must not drive the terminal. */
void cli_warn_printable(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A trace spent a fifth of its time on writes of the usual 4 KiB. A terminal keeps its lines. */
#define CLI_OUTPUT_BUFFER_SIZE (64 << 10)
void cli_buffer_output(FILE *file, char buffer[CLI_OUTPUT_BUFFER_SIZE]);

/*
 * "-" is standard output, and NULL gives @fallback. It replaces any file but a capture. Only one
 * file may be open at a time.
 */
FILE *cli_open_output(const char *path, FILE *fallback);

/* Checks that cli_open_output() will work, and changes nothing. Gives the file, if it exists. */
FILE *cli_reserve_output(const char *path);

/* As fflush(), but keeps the cause of a failure for cli_close_output(). */
void cli_flush_output(FILE *file);

/* Reports output that did not arrive, as on a full disk. */
void cli_close_output(FILE *file, const char *path);

#endif
