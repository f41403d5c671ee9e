/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the commands that hook a program share. In order: parse, prepare, start, wait for as long as
 * there is need, stop, describe, end, write the capture, and close.
 */
#ifndef XPMU_CLI_HOOKING_H
#define XPMU_CLI_HOOKING_H

#include "formulas.h"
#include "userspace/functions/describe.h"
#include "userspace/functions/exclusions.h"
#include "workload.h"

/**
 * struct cli_hooking - zero it; the first ten are for the options below
 * @output: the capture's name.
 * @overwrite: replace it.
 * @modules: globs.
 * @symbol_paths: folders.
 * @excludes: entries for @exclusions.
 * @exclude_files: files of them.
 * @events: CPU counters.
 * @formulas: metrics, which bring their counters.
 * @mode: for those counters.
 * @workload: the command or process, and for how long.
 * @options: what prepare made of those. It sets @options.choose only if that is NULL, to one that
 *	calls cli_hooking_exclude(). They can be changed until start.
 * @exclusions: the user's lasting list and the options' entries.
 * @setup: behind @options.setup.
 * @file: the capture, from prepare on. It goes away unless it is kept.
 * @hooks: from start on.
 * @profile: has its run and its counters from prepare on, and its ending from end on.
 * @numbering: from stop on.
 */
struct cli_hooking {
	const char *output;
	bool overwrite;
	struct cli_list modules;
	struct cli_list symbol_paths;
	struct cli_list excludes;
	struct cli_list exclude_files;
	struct cli_list events;
	struct cli_formulas formulas;
	enum xpmu_mode mode;
	struct cli_workload workload;

	struct hooks_options options;
	struct exclusions exclusions;
	struct ledger_setup *setup;
	struct capture_file *file;
	struct hooks *hooks;
	struct profile profile;
	struct profile_numbering numbering;
};

/* clang-format off */
#define CLI_HOOKING_OPTIONS(hooking) \
	{ "output", 'o', "FILE", "the capture to write", cli_set_text, &(hooking)->output }, \
	{ "overwrite", 0, NULL, "replace FILE if it exists", cli_set_flag, &(hooking)->overwrite }, \
	{ "pid", 'p', "PID", "attach to this process", cli_set_count, &(hooking)->workload.pid }, \
	{ "process", 0, "GLOB", "only the programs of this name, among it and its descendants", \
	  cli_set_text, &(hooking)->options.process }, \
	{ "module", 0, "GLOB", "these executables and libraries, not the default ones; repeatable", \
	  cli_append, &(hooking)->modules }, \
	{ "symbol-path", 0, "DIR", "also look here for debug files; repeatable", \
	  cli_append, &(hooking)->symbol_paths }

#define CLI_EXCLUDE_OPTIONS(hooking) \
	{ "exclude", 0, "GLOB", "do not hook these functions; repeatable", \
	  cli_append, &(hooking)->excludes }, \
	{ "exclude-file", 0, "FILE", "nor those in this list; repeatable", \
	  cli_append, &(hooking)->exclude_files }

#define CLI_HOOK_COUNTER_OPTIONS(hooking) \
	{ "event", 'e', "LIST", "count up to four CPU counters; repeatable", \
	  cli_append, &(hooking)->events }, \
	CLI_METRIC_OPTIONS(&(hooking)->formulas), \
	CLI_MODE_OPTION(&(hooking)->mode)
/* clang-format on */

/* As cli_parse(), for "[OPTION...] FUNCTION [OPTION...] [--] [COMMAND...]". Returns FUNCTION. */
const char *cli_hooking_parse_target(struct cli_hooking *hooking, int argc, char **argv,
				     const struct cli_usage *usage,
				     const struct cli_option *options);

/* Checks the options, and that a capture of @kind can be made. Set @workload.argv first. */
void cli_hooking_prepare(struct cli_hooking *hooking, const char *kind);

void cli_hooking_close_file(struct cli_hooking *hooking);

/* For @options.choose: turns the wishes for excluded functions into PLAN_LEAVE. */
int cli_hooking_exclude(struct cli_hooking *hooking, struct symbols_module *module, __u8 *wishes);

/* Attaches, or runs the command. */
void cli_hooking_start(struct cli_hooking *hooking);

/*
 * Serves the hooks once, and says CLI_READABLE; or waits until @deadline_ns, unless that is 0. If the
 * hooks fail, that is printed and put into the profile's ending, and this says CLI_ENDED. A command
 * that only launches others is outlasted; its @workload.child is 0 once it has ended.
 */
enum cli_event cli_hooking_wait(struct cli_hooking *hooking, __u64 deadline_ns);

/* Takes the hooks out, and sets the profile's length. A command runs on. */
void cli_hooking_stop(struct cli_hooking *hooking);

/* What a command that drills into one call waits for. @timeout_ns is 0 for the default. */
struct cli_target {
	const char *function;
	__u64 timeout_ns;
	enum cli_event outcome;
};

/* clang-format off */
#define CLI_TIMEOUT_OPTION(target) \
	{ "timeout", 0, "S", "wait this many seconds for the call; 10 by default with --pid", \
	  cli_set_seconds, &(target)->timeout_ns }
/* clang-format on */

/* Waits until @is_done, which gets @options.data, says so or there is no hope. Then it stops. */
void cli_hooking_await(struct cli_hooking *hooking, struct cli_target *target,
		       bool (*is_done)(void *data));

/* After that, says why no call came. @miss is such as "was not called". */
void cli_hooking_explain_miss(const struct cli_hooking *hooking, const struct cli_target *target,
			      const char *miss);

/* Calls profile_describe(), and prints the coverage. Returns false, saying why, if that is none. */
bool cli_hooking_describe(struct cli_hooking *hooking);

/* Waits for a command's end. Returns the status to exit with, which is 1 or more if @failed. */
int cli_hooking_end(struct cli_hooking *hooking, bool failed);

void cli_hooking_close(struct cli_hooking *hooking);

/* For cli_hooking_prepare(): chooses the counters and the metrics, and sets up the ledgers. */
void cli_hooking_select(struct cli_hooking *hooking);

#endif
