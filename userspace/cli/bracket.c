// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu bracket */
#include "options.h"
#include "table.h"
#include "userspace/brackets/control.h"

static const struct cli_usage usage = {
	.synopsis = "[OPTION...] add FUNCTION... | remove FUNCTION... | list",
	.description =
		"Changes the brackets on functions of a running `xpmu record`. FUNCTION is a name or a\n"
		"glob, and MODULE:FUNCTION looks in one executable or library only.",
};

static void print_row(const struct control_row *given, void *table)
{
	struct control_row row = *given;

	capture_make_printable(row.pattern);
	capture_make_printable(row.function);
	capture_make_printable(row.module);
	cli_table_text(table, row.pattern);
	cli_table_text(table, row.module[0] ? "probed" : "pending");
	cli_table_text(table, row.function);
	cli_table_text(table, row.module);
}

static enum control_verb verb_of(char *const *operands, bool is_pending)
{
	const char *word = operands[0] ?: "";
	bool is_add = !strcmp(word, "add"), is_list = !strcmp(word, "list");

	if (!is_add && !is_list && strcmp(word, "remove") != 0)
		cli_usage_error("give add, remove or list");
	if (is_list == !!operands[1])
		cli_usage_error(is_list ? "%s takes no function" : "give a function to %s", word);
	if (is_pending && !is_add)
		cli_usage_error("--pending goes with add");
	if (is_add)
		return is_pending ? CONTROL_ADD_PENDING : CONTROL_ADD;
	return is_list ? CONTROL_LIST : CONTROL_REMOVE;
}

int cmd_bracket(int argc, char **argv)
{
	static const struct cli_column columns[] = {
		{ "pattern", 0, 0 },
		{ "state", 0, 0 },
		{ "function", 0, 0 },
		{ "module", 0, 0 },
		{},
	};
	enum cli_format format = CLI_TEXT;
	const char *capture = NULL;
	bool is_pending = false;
	const struct cli_option options[] = {
		{ "output", 'o', "FILE", "the recording that writes FILE, if several run",
		  cli_set_text, &capture },
		{ "pending", 0, NULL, "add a function of a module that is not loaded yet",
		  cli_set_flag, &is_pending },
		CLI_FORMAT_OPTIONS(&format),
		{},
	};
	char **operands = cli_parse(argc, argv, &usage, options);
	enum control_verb verb = verb_of(operands, is_pending);
	pid_t recorder = cli_check(control_find(capture));
	struct cli_table *table = cli_table_new(stdout, format, columns);
	int status = EXIT_SUCCESS;

	if (verb == CONTROL_LIST)
		cli_check(control_call(recorder, verb, "", print_row, table));
	while (*++operands) {
		if (control_call(recorder, verb, *operands, print_row, table)) {
			warnx("%s", xpmu_error());
			status = EXIT_FAILURE;
		}
	}
	cli_table_end(table);
	return status;
}
