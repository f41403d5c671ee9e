// SPDX-License-Identifier: GPL-2.0-or-later
/* The file of -o, and messages. */
#include <stdarg.h>
#include <string.h>

#include "cli.h"
#include "userspace/capture/rows.h"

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
	FILE *file = fopen(path, mode);

	if (!file)
		err(EXIT_FAILURE, "cannot write to %s", path);
	return file;
}

FILE *cli_open_output(const char *path, FILE *fallback)
{
	if (!path)
		return fallback;
	return strcmp(path, "-") != 0 ? open_file(path, "we") : stdout;
}

FILE *cli_reserve_output(const char *path)
{
	return path && strcmp(path, "-") != 0 ? open_file(path, "ae") : NULL;
}

void cli_close_output(FILE *file, const char *path)
{
	bool is_standard = file == stdout || file == stderr;

	if (fflush(file) || ferror(file) || (!is_standard && fclose(file)))
		err(EXIT_FAILURE, "cannot write to %s", is_standard ? "the output" : path);
}
