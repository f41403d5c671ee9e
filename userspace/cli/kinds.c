// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu report and xpmu diff, whose options depend on the kind of capture. */
#include <string.h>

#include "options.h"
#include "reports.h"
#include "userspace/capture/run.h"

static const struct kind {
	const char *name;
	int (*report)(int argc, char **argv);
	int (*diff)(int argc, char **argv);
} kinds[] = {
#define KIND(name) { #name, report_##name, NULL },
#define COMPARED_KIND(name) { #name, report_##name, diff_##name },
#include "kinds.h" // NOLINT(readability-duplicate-include)
	{},
};

static const struct kind *kind_of(const char *path)
{
	char name[XPMU_NAME_SIZE];

	cli_check(capture_peek_kind(path, name));
	for (const struct kind *kind = kinds; kind->name; kind++) {
		if (!strcmp(name, kind->name)) {
			cli_subject = (struct cli_subject){ path, kind->name };
			return kind;
		}
	}
	errx(cli_failure_status, "%s: this xpmu cannot read a capture of %s; use a newer one", path,
	     name);
}

/* The first word that cannot be an option's value, or else the only word; or NULL. */
static const char *find_file(int argc, char **argv)
{
	const char *word = NULL;
	int nr_words = 0;

	for (int i = 1; i < argc; i++) {
		if (argv[i][0] == '-')
			continue;
		if (argv[i - 1][0] != '-')
			return argv[i];
		word = argv[i];
		nr_words++;
	}
	return nr_words == 1 ? word : NULL;
}

/*
 * That of the last argument that is a database. With none, a file that is missing or is something
 * else has to be named before its kind's options are taken for mistakes.
 */
static const struct kind *find_kind(int argc, char **argv)
{
	const char *file = find_file(argc, argv);

	for (int i = argc - 1; i > 0; i--) {
		if (capture_is_database(argv[i]))
			return kind_of(argv[i]);
		if (!strcmp(argv[i], "--help") || !strcmp(argv[i], "-h"))
			file = NULL;
	}
	return file ? kind_of(file) : kinds;
}

int cmd_report(int argc, char **argv)
{
	return find_kind(argc, argv)->report(argc, argv);
}

int cmd_diff(int argc, char **argv)
{
	const struct kind *kind;

	cli_failure_status = EXIT_TROUBLE;
	kind = find_kind(argc, argv);
	if (!kind->diff)
		errx(EXIT_TROUBLE, "captures of %s cannot be compared", kind->name);
	return kind->diff(argc, argv);
}
