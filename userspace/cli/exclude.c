// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu exclude */
#include <string.h>

#include "options.h"
#include "table.h"
#include "userspace/functions/exclusions.h"
#include "userspace/lib/error.h"

static const struct cli_usage usage = {
	.synopsis =
		"add|remove [MODULE!]FUNCTION... | import FILE... | export [FILE] | list | clear",
	.description =
		"Keeps the list of functions that `xpmu functions` and `xpmu callgraph` do not hook.\n"
		"FUNCTION and MODULE are names or globs. A FILE has one entry a line, and # comments.",
};

static int apply(struct exclusions *list, char **words,
		 int (*step)(struct exclusions *list, const char *word))
{
	int count = 0;

	for (; *words; words++) {
		int result = step(list, *words);

		if (result < 0)
			return result;
		count += result;
	}
	return count;
}

static int add(struct exclusions *list, void *entries)
{
	return apply(list, entries, exclusions_add);
}

static int remove_one(struct exclusions *list, const char *entry)
{
	return exclusions_remove(list, entry) ?:
		       xpmu_fail(-ENOENT, "'%s' is not on the list, so nothing was removed", entry);
}

static int remove_each(struct exclusions *list, void *entries)
{
	return apply(list, entries, remove_one);
}

static int import(struct exclusions *list, void *paths)
{
	return apply(list, paths, exclusions_read);
}

static int leave_empty(struct exclusions *list, void *data)
{
	(void)list;
	(void)data;
	return 0;
}

static void print_table(const struct exclusions *list, enum cli_format format)
{
	static const struct cli_column columns[] = {
		{ "function", 0, 0 },
		{ "module", CLI_OPTIONAL, 0 },
		{ "comment", CLI_OPTIONAL, 0 },
		{},
	};
	struct cli_table *table = cli_table_new(stdout, format, columns);

	for (size_t i = 0; i < list->nr_lines; i++) {
		if (!*list->lines[i].entry)
			continue;
		cli_table_text(table, list->lines[i].function);
		cli_table_text(table, list->lines[i].module);
		cli_table_text(table, list->lines[i].comment);
	}
	cli_table_end(table);
}

static void show(const char *action, const char *path, enum cli_format format)
{
	struct exclusions list = {};

	cli_check_written(exclusions_read_own(&list));
	if (!strcmp(action, "list")) {
		print_table(&list, format);
	} else {
		FILE *out = cli_open_output(path, stdout);

		exclusions_print(&list, out);
		cli_close_output(out, path);
	}
	exclusions_free(&list);
}

/**
 * struct action
 * @name: as typed.
 * @change: NULL if it only shows the list.
 * @operand: what it takes, or NULL.
 * @done: for the message, or NULL.
 */
static const struct action {
	const char *name;
	int (*change)(struct exclusions *list, void *data);
	const char *operand;
	const char *done;
} actions[] = {
	{ "add", add, "function", "added" },
	{ "remove", remove_each, "function", "removed" },
	{ "import", import, "file", "added" },
	{ "clear", leave_empty, NULL, NULL },
	{ "export", NULL, "file", NULL },
	{ "list", NULL, NULL, NULL },
	{},
};

int cmd_exclude(int argc, char **argv)
{
	enum cli_format format = CLI_TEXT;
	const struct cli_option options[] = { CLI_FORMAT_OPTIONS(&format), {} };
	char **words = cli_parse(argc, argv, &usage, options);
	const struct action *action = actions;
	int count;

	while (action->name && strcmp(action->name, words[0] ?: "list") != 0)
		action++;
	if (!action->name)
		cli_usage_error("'%s' is none of add, remove, clear, import, export and list",
				words[0]);
	words += !!words[0];
	if (format != CLI_TEXT && strcmp(action->name, "list") != 0)
		cli_usage_error("--csv and --json are for `xpmu exclude list`");
	if (words[0] && (!action->operand || (!action->change && words[1])))
		cli_usage_error("unexpected argument '%s'", words[!!action->operand]);
	if (!words[0] && action->done)
		cli_usage_error("name a %s to %s", action->operand, action->name);

	if (!action->change) {
		show(action->name, words[0], format);
		return EXIT_SUCCESS;
	}
	count = cli_check_written(exclusions_update_own(!action->done, action->change, words));
	if (action->done)
		warnx("%s %d %s", action->done, count, count == 1 ? "entry" : "entries");
	return EXIT_SUCCESS;
}
