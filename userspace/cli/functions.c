// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu functions */
#include <string.h>

#include "driver/model/env.h"
#include "hooking.h"
#include "summary.h"
#include "userspace/capture/rows.h"

#define DEFAULT_ATTACH_NS XPMU_NS_PER_S
#define MAX_SHOWN_ROWS (SUMMARY_TOP + 3)
#define MAX_SHOWN_NAME 80

static const struct cli_usage usage = {
	.synopsis = "-o FILE [OPTION...] (-p PID | [--] COMMAND [ARGUMENT...])",
	.description =
		"Counts and times every call of every function of a program, with no rebuild. A process\n"
		"is watched for a second, and left running as it was. `xpmu report` and `xpmu diff` read\n"
		"the capture. COMMAND's exit status is passed on.",
	.runs_command = true,
};

/* Keeps the first thread's rows, and the first row of the next few. */
static void shorten(struct summary_rows *top)
{
	const struct profile_edge *rows = top->items;
	size_t kept = 0;

	for (size_t i = 0; i < top->count && kept < MAX_SHOWN_ROWS; i++) {
		if (rows[i].exclusive[0] && (!kept || rows[i].thread == rows[0].thread ||
					     rows[i].thread != rows[kept - 1].thread))
			top->items[kept++] = rows[i];
	}
	top->count = kept;
}

static void print_top(const struct summary *summary)
{
	static const struct cli_column columns[] = {
		{ "thread", 0, 0 },
		{ "exclusive", CLI_RIGHT, 0 },
		{ "calls", CLI_RIGHT, 0 },
		{ "function", 0, 0 },
		{},
	};
	const struct profile *profile = summary->profile;
	struct cli_table *table;
	struct summary_rows top;

	cli_check(summary_top(summary, &top));
	shorten(&top);
	table = cli_table_new(stderr, CLI_TEXT, columns);
	for (const struct profile_edge *row = top.items; row < top.items + top.count; row++) {
		const char *whole = profile->functions[row->function].name;
		char name[MAX_SHOWN_NAME + sizeof("...")];

		snprintf(name, sizeof(name), "%.*s%s", MAX_SHOWN_NAME, whole,
			 strlen(whole) > MAX_SHOWN_NAME ? "..." : "");
		capture_make_printable(name);
		cli_table_text(table, profile->threads[row->thread].name);
		cli_table_share(table,
				summary_percent(summary, row->thread, (double)row->exclusive[0]) /
					100,
				true);
		cli_table_integer(table, row->entries);
		cli_table_text(table, name);
	}
	cli_table_end(table);
	cli_summary_hints(stderr, profile, &top);
	free(top.items);
}

/* From the file, which has its rows in order and its text fit to print. */
static void print_outcome(const char *path)
{
	struct profile profile;
	struct summary summary;

	cli_check(profile_read(path, &profile));
	cli_check(summary_open(&summary, &profile));
	warnx("recorded %llu call%s in %.3f s into %s; the hooks' own %.1f ns a call is subtracted",
	      summary.calls, summary.calls == 1 ? "" : "s",
	      (double)profile.elapsed_ns / XPMU_NS_PER_S, path,
	      (double)profile.hook_cost_ps / 1000);
	if (profile.lost)
		warnx("%llu entries and exits found no room, and are missing", profile.lost);
	if (summary.time_ns)
		print_top(&summary);
	summary_close(&summary);
	profile_free(&profile);
}

int cmd_functions(int argc, char **argv)
{
	struct cli_hooking job = {};
	const struct cli_option options[] = {
		CLI_HOOKING_OPTIONS(&job),
		{ "duration", 0, "S", "stop after this many seconds; 1 by default with --pid",
		  cli_set_seconds, &job.workload.duration_ns },
		CLI_EXCLUDE_OPTIONS(&job),
		CLI_HOOK_COUNTER_OPTIONS(&job),
		{},
	};
	bool is_hooked;
	int status;

	job.workload.argv = cli_parse(argc, argv, &usage, options);
	if (job.workload.pid && !job.workload.duration_ns)
		job.workload.duration_ns = DEFAULT_ATTACH_NS;
	cli_hooking_prepare(&job, PROFILE_KIND);
	cli_hooking_start(&job);
	while (cli_hooking_wait(&job, 0) != CLI_ENDED)
		;
	cli_hooking_stop(&job);

	is_hooked = cli_hooking_describe(&job);
	status = cli_hooking_end(&job, !is_hooked);
	if (is_hooked && profile_write(job.file, &job.profile)) {
		warnx("%s", xpmu_error());
		status = status ?: EXIT_FAILURE;
	} else if (is_hooked) {
		cli_hooking_close_file(&job);
		print_outcome(job.output);
	}
	cli_hooking_close(&job);
	return status;
}
