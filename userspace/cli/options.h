/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A command describes its options once, for both parsing and --help. */
#ifndef XPMU_CLI_OPTIONS_H
#define XPMU_CLI_OPTIONS_H

#include "cli.h"

/**
 * struct cli_option - a row of a table that ends in an empty one
 * @name: the long form.
 * @letter: the short form, or 0.
 * @argument: what --help calls its argument, or NULL if it has none.
 * @help: one line.
 * @set: stores @text in @target and returns NULL, or else returns what it expected.
 * @target: of the type that @set writes.
 */
struct cli_option {
	const char *name;
	char letter;
	const char *argument;
	const char *help;
	const char *(*set)(void *target, const char *text);
	void *target;
};

/**
 * struct cli_usage - the rest of --help
 * @synopsis: what follows "xpmu COMMAND".
 * @description: paragraphs.
 * @runs_command: options end at the first operand, since the rest are another program's.
 */
struct cli_usage {
	const char *synopsis;
	const char *description;
	bool runs_command;
};

/* The arguments of an option that can be repeated. The caller frees @items. */
struct cli_list {
	const char **items;
	size_t count;
};

/* The capture that chose the command's options, if one did. Only with it does --help list them. */
extern struct cli_subject {
	const char *path;
	const char *kind;
} cli_subject;

/* Returns the operands, which end in NULL. --help and a usage error end the program. */
char **cli_parse(int argc, char **argv, const struct cli_usage *usage,
		 const struct cli_option *options);

/* Ends the program, with a pointer to the help of the command that was parsed. */
void cli_usage_error(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

const char *cli_set_flag(void *target, const char *text); /* bool */
const char *cli_set_text(void *target, const char *text); /* const char * */
const char *cli_append(void *target, const char *text); /* struct cli_list */
const char *cli_set_count(void *target, const char *text); /* int, from 1 */
const char *cli_set_mode(void *target, const char *text); /* enum xpmu_mode */
const char *cli_set_csv(void *target, const char *text); /* enum cli_format */
const char *cli_set_json(void *target, const char *text); /* enum cli_format */

/* Both write nanoseconds to a __u64. A suffix of ns, us, ms, s, m or h overrides the unit. */
const char *cli_set_seconds(void *target, const char *text);
const char *cli_set_milliseconds(void *target, const char *text);

/* clang-format off */
#define CLI_FORMAT_OPTIONS(format) \
	{ "csv", 0, NULL, "print CSV", cli_set_csv, format }, \
	{ "json", 0, NULL, "print JSON", cli_set_json, format }

#define CLI_MODE_OPTION(mode) \
	{ "mode", 0, "MODE", "default: allowlisted devices; force: all; off: none", cli_set_mode, mode }

/* For a struct xpmu_context_options. */
#define CLI_CATALOG_OPTIONS(options) \
	{ "catalog", 0, "NAME|DIR", "Mali counters: a shipped catalog, YAML, or Arm's database", \
	  cli_set_text, &(options)->catalog }, \
	{ "gpu", 0, "MODEL", "the GPU to look up in the catalog", cli_set_text, &(options)->gpu_model }

#define CLI_EVENT_OPTION(list) \
	{ "event", 'e', "LIST", "count these names, globs and {groups}; repeatable", cli_append, list }

/* For a struct cli_workload. */
#define CLI_WORKLOAD_OPTIONS(workload) \
	{ "all", 'a', NULL, "task counters count every task", cli_set_flag, &(workload)->all_tasks }, \
	{ "pid", 'p', "PID", "task counters count this process", cli_set_count, &(workload)->pid }, \
	{ "duration", 0, "S", "stop after this many seconds", cli_set_seconds, &(workload)->duration_ns }
/* clang-format on */

#endif
