// SPDX-License-Identifier: GPL-2.0-or-later
/* Functions as users name them, and the commands that name them in turn. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "summary.h"
#include "userspace/capture/run.h"
#include "userspace/symbols/symbols.h"

#define GLOB_CHARACTERS "*?[\\"

bool summary_name_fits(const char *name, const char *filter)
{
	char glob[XPMU_TEXT_SIZE];

	if (!filter || strcasestr(name, filter))
		return true;
	return strpbrk(filter, GLOB_CHARACTERS) &&
	       snprintf(glob, sizeof(glob), "*%s*", filter) < (int)sizeof(glob) &&
	       !fnmatch(glob, name, FNM_CASEFOLD);
}

static bool is_named(const struct profile_function *function, const char *pattern)
{
	return !strcmp(function->name, pattern) ||
	       symbols_name_matches(function->symbol[0] ? function->symbol : function->name,
				    pattern);
}

static int explain_absence(const struct profile *profile, const char *pattern)
{
	const struct profile_function *end = profile->functions + profile->nr_functions,
				      *near = NULL;

	for (const struct profile_function *function = profile->functions; function < end;
	     function++) {
		if (!near && summary_name_fits(function->name, pattern))
			near = function;
		if (!is_named(function, pattern))
			continue;
		if (function->skipped[0])
			return xpmu_fail(-ENOENT, "'%s' was not hooked: %s", pattern,
					 function->skipped);
		return xpmu_fail(-ENOENT, "'%s' did not run on the chosen threads and CPUs",
				 pattern);
	}
	if (near)
		return xpmu_fail(-ENOENT, "no function called '%s' ran; did you mean '%s'?",
				 pattern, near->name);
	return xpmu_fail(-ENOENT, "no function called '%s' ran; it may have been inlined", pattern);
}

int summary_find(const struct summary *summary, const char *pattern, struct summary_rows *rows)
{
	int error = summary_merge(summary, 0, rows);
	size_t kept = 0;

	if (error)
		return error;
	for (size_t i = 0; i < rows->count; i++) {
		if (is_named(&summary->profile->functions[rows->items[i].function], pattern))
			rows->items[kept++] = rows->items[i];
	}
	rows->count = kept;
	summary_sort(rows->items, kept, inclusive);
	return kept ? 0 : explain_absence(summary->profile, pattern);
}

/* A name that was cut short has "..." at its end. */
const char *summary_pattern_of(const struct profile_function *function)
{
	bool is_plain = !symbols_is_glob(function->name) && !strstr(function->name, "...");

	return is_plain || !function->symbol[0] ? function->name : function->symbol;
}

unsigned long summary_attached_pid(const struct profile *profile)
{
	const char *pid = strchr(profile->run.target, ' ');

	return pid ? strtoul(pid, NULL, 10) : 0;
}

void summary_print_command(FILE *out, const struct profile *profile, const char *command,
			   __u32 function, __u64 slower_than_ns)
{
	fprintf(out, "xpmu %s -o %s.xpmu%s ", command, command, profile->options);
	if (slower_than_ns)
		fprintf(out, "--slower-than %lluns ", slower_than_ns);
	capture_print_word(out, summary_pattern_of(&profile->functions[function]));
	if (profile->run.command[0])
		fprintf(out, " -- %s", profile->run.command);
	else
		fprintf(out, " -p %lu", summary_attached_pid(profile));
}
