// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens a function's source in the user's editor. */
#include <string.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "summary.h"

/* Most editors take +LINE FILE. These take FILE:LINE, after this option. */
static const struct {
	const char *name;
	const char *option;
} others[] = { { "code", "-g" }, { "codium", "-g" }, { "subl", "" }, { "zed", "" } };

static const char *option_of(const char *editor)
{
	size_t length = strcspn(editor, " ");
	const char *slash = memrchr(editor, '/', length), *name = slash ? slash + 1 : editor;

	length -= name - editor;
	for (size_t i = 0; i < XPMU_COUNT(others); i++) {
		if (strlen(others[i].name) == length && !strncmp(name, others[i].name, length))
			return others[i].option;
	}
	return NULL;
}

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && value[0] ? value : NULL;
}

/* The variable is a piece of shell, as for git. The path is only ever an argument, and no option. */
static void run_editor(const char *path, __u32 line)
{
	const char *editor = variable("VISUAL")		?:
				     variable("EDITOR") ?:
							  "vi",
		   *option = option_of(editor);
	char *script;

	if ((option ? asprintf(&script, "%s %s \"$1:%u\"", editor, option, line) :
		      asprintf(&script, "%s +%u \"$1\"", editor, line)) < 0)
		cli_need(NULL);
	execl("/bin/sh", "sh", "-c", script, "xpmu", path, NULL);
	err(EXIT_FAILURE, "cannot run /bin/sh");
}

void cli_show_source(struct cli_summary *job, const char *pattern)
{
	const struct profile_function *function;
	struct summary_rows found;
	char *path;

	cli_check(summary_find(&job->summary, pattern, &found));
	function = &job->summary.profile->functions[found.items[0].function];
	if (found.count > 1)
		warnx("'%s' names %zu functions; %s took the most time", pattern, found.count,
		      function->name);
	free(found.items);
	if (!function->file[0])
		errx(EXIT_FAILURE,
		     "the capture has no source line for %s; build with -g, or capture with --symbol-path",
		     function->name);
	path = realpath(function->file, NULL);
	if (!path)
		err(EXIT_FAILURE, "%s is in %s", function->name, function->file);
	run_editor(path, function->line ?: 1);
	free(path);
}
