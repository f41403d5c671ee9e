// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu functions */
#include <string.h>

#include "driver/model/env.h"
#include "hooking.h"
#include "userspace/capture/rows.h"

#define DEFAULT_ATTACH_NS XPMU_NS_PER_S
#define NR_TOP 5
#define MAX_SHOWN_NAME 80

static const struct cli_usage usage = {
	.synopsis = "-o FILE [OPTION...] (-p PID | [--] COMMAND [ARGUMENT...])",
	.description =
		"Counts and times every call of every function of a program, with no rebuild. A process\n"
		"is watched for a second, and left running as it was. `xpmu report` and `xpmu diff` read\n"
		"the capture. COMMAND's exit status is passed on.",
	.runs_command = true,
};

struct total {
	__u32 function;
	__u64 calls;
	__u64 exclusive_ns;
};

static int compare_totals(const void *a, const void *b)
{
	const struct total *first = a, *second = b;

	if (first->exclusive_ns != second->exclusive_ns)
		return first->exclusive_ns > second->exclusive_ns ? -1 : 1;
	return (first->calls < second->calls) - (first->calls > second->calls);
}

static void print_top(const struct profile *profile, struct total *totals, __u64 all_ns)
{
	static const struct cli_column columns[] = {
		{ "exclusive", CLI_RIGHT, 0 },
		{ "calls", CLI_RIGHT, 0 },
		{ "function", 0, 0 },
		{},
	};
	struct cli_table *table = cli_table_new(stderr, CLI_TEXT, columns);

	qsort(totals, profile->nr_functions, sizeof(*totals), compare_totals);
	for (size_t i = 0; i < profile->nr_functions && i < NR_TOP && totals[i].exclusive_ns; i++) {
		const char *whole = profile->functions[totals[i].function].name;
		char name[MAX_SHOWN_NAME + sizeof("...")];

		snprintf(name, sizeof(name), "%.*s%s", MAX_SHOWN_NAME, whole,
			 strlen(whole) > MAX_SHOWN_NAME ? "..." : "");
		cli_table_share(table, (double)totals[i].exclusive_ns / (double)all_ns, true);
		cli_table_integer(table, totals[i].calls);
		capture_make_printable(name);
		cli_table_text(table, name);
	}
	cli_table_end(table);
}

static void print_outcome(const struct profile *profile, const char *path)
{
	struct total *totals = cli_need(calloc(profile->nr_functions + 1, sizeof(*totals)));
	struct total all = {};

	for (size_t i = 0; i < profile->nr_edges; i++) {
		const struct profile_edge *edge = &profile->edges[i];

		totals[edge->function].function = edge->function;
		totals[edge->function].calls += edge->entries;
		totals[edge->function].exclusive_ns += edge->exclusive[0];
		all.calls += edge->entries;
		all.exclusive_ns += edge->exclusive[0];
	}
	warnx("recorded %llu call%s in %.3f s into %s; the hooks' own %.1f ns a call is subtracted",
	      all.calls, all.calls == 1 ? "" : "s", (double)profile->elapsed_ns / XPMU_NS_PER_S,
	      path, (double)profile->hook_cost_ps / 1000);
	if (profile->lost)
		warnx("%llu entries and exits found no room, and are missing", profile->lost);
	if (all.exclusive_ns)
		print_top(profile, totals, all.exclusive_ns);
	free(totals);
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
	if (is_hooked && (cli_hooking_open(&job) || profile_write(job.file, &job.profile))) {
		warnx("%s", xpmu_error());
		status = status ?: EXIT_FAILURE;
	} else if (is_hooked) {
		print_outcome(&job.profile, job.output);
	}
	cli_hooking_close(&job);
	return status;
}
