// SPDX-License-Identifier: GPL-2.0-or-later
/* The file of -o, and messages. */
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "userspace/capture/capture.h"
#include "userspace/capture/rows.h"

int cli_failure_status = EXIT_FAILURE;

/* A stream remembers that a write failed, but not why. */
static int write_error;

void cli_warn_printable(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	capture_make_printable(cli_need(text));
	warnx("%s", text);
	free(text);
}

static FILE *open_file(const char *path, const char *mode)
{
	FILE *file;

	if (capture_is_database(path))
		errx(cli_failure_status, "%s is a capture or another database; choose another name",
		     path);
	file = fopen(path, mode);
	if (!file)
		err(cli_failure_status, "cannot write to %s", path);
	return file;
}

void cli_buffer_output(FILE *file, char buffer[CLI_OUTPUT_BUFFER_SIZE])
{
	if (!isatty(fileno(file)))
		setvbuf(file, buffer, _IOFBF, CLI_OUTPUT_BUFFER_SIZE);
}

FILE *cli_open_output(const char *path, FILE *fallback)
{
	static char buffer[CLI_OUTPUT_BUFFER_SIZE];
	FILE *file;

	if (!path)
		return fallback;
	if (!strcmp(path, "-"))
		return stdout;
	file = open_file(path, "we");
	cli_buffer_output(file, buffer);
	return file;
}

FILE *cli_reserve_output(const char *path)
{
	FILE *fresh;

	if (!path || !strcmp(path, "-"))
		return NULL;
	fresh = fopen(path, "wxe");
	if (!fresh)
		return open_file(path, "ae");
	fclose(fresh);
	remove(path);
	return NULL;
}

void cli_flush_output(FILE *file)
{
	if (fflush(file))
		write_error = errno;
}

void cli_close_output(FILE *file, const char *path)
{
	bool is_standard = file == stdout || file == stderr;

	cli_flush_output(file);
	if (ferror(file) || (!is_standard && fclose(file)))
		errx(cli_failure_status, "cannot write to %s: %s",
		     is_standard ? "the output" : path, strerror(write_error ?: errno));
}
