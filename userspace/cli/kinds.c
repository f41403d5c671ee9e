// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu report and xpmu diff, whose options depend on the kind of capture. */
#include <string.h>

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

/* That of the last argument that is a capture. With none, the first kind explains what is wrong. */
static const struct kind *find_kind(int argc, char **argv, int failure_status)
{
	char name[XPMU_NAME_SIZE];

	while (--argc > 0) {
		if (!capture_peek_kind(argv[argc], name))
			continue;
		for (const struct kind *kind = kinds; kind->name; kind++) {
			if (!strcmp(name, kind->name))
				return kind;
		}
		errx(failure_status, "%s: this xpmu cannot read a capture of %s; use a newer one",
		     argv[argc], name);
	}
	return kinds;
}

int cmd_report(int argc, char **argv)
{
	return find_kind(argc, argv, EXIT_FAILURE)->report(argc, argv);
}

int cmd_diff(int argc, char **argv)
{
	const struct kind *kind = find_kind(argc, argv, EXIT_TROUBLE);

	if (!kind->diff)
		errx(EXIT_TROUBLE, "captures of %s cannot be compared", kind->name);
	return kind->diff(argc, argv);
}
