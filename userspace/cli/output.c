// SPDX-License-Identifier: GPL-2.0-or-later
/* The file of -o. */
#include <string.h>

#include "cli.h"

FILE *cli_open_output(const char *path, FILE *fallback)
{
	FILE *file;

	if (!path)
		return fallback;
	file = strcmp(path, "-") != 0 ? fopen(path, "we") : stdout;
	if (!file)
		err(EXIT_FAILURE, "cannot write to %s", path);
	return file;
}

void cli_close_output(FILE *file, const char *path)
{
	bool is_standard = file == stdout || file == stderr;

	if (fflush(file) || ferror(file) || (!is_standard && fclose(file)))
		err(EXIT_FAILURE, "cannot write to %s", is_standard ? "the output" : path);
}
