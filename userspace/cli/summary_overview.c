// SPDX-License-Identifier: GPL-2.0-or-later
/* What a profile is of: its run, its threads with their top functions, and its coverage. */
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "summary.h"
#include "userspace/capture/run.h"

static void print_coverage(const struct profile *profile)
{
	__u64 nr_functions = 0, nr_hooked = 0;

	for (size_t i = 0; i < profile->nr_modules; i++) {
		nr_functions += profile->modules[i].nr_functions;
		nr_hooked += profile->modules[i].nr_hooked;
	}
	printf("Hooked:   %llu of %llu functions (%g%%) in %zu module%s%s\n", nr_hooked,
	       nr_functions,
	       nr_functions ? floor(1000.0 * (double)nr_hooked / (double)nr_functions) / 10 : 0,
	       profile->nr_modules, profile->nr_modules == 1 ? "" : "s",
	       nr_hooked < nr_functions ? "; --skipped says why not the rest" : "");
}

static void print_cost(const struct profile *profile)
{
	printf("Hooks:    %.1f ns", (double)profile->hook_cost_ps / 1000);
	for (size_t i = 0; i < profile->nr_counters; i++) {
		const struct profile_counter *counter = &profile->counters[i];

		if (summary_is_counted(counter))
			printf(", %llu %s%s", counter->hook_cost, counter->spec.name,
			       counter->user_only ? " (user only)" : "");
	}
	puts(" a call, measured and subtracted");
}

void cli_summary_heading(struct cli_summary *job)
{
	const struct summary *summary = &job->summary;
	const struct profile *profile = summary->profile;
	const struct capture_run *run = &profile->run;
	char text[XPMU_NAME_SIZE];

	printf("%-9s %s\n", run->command[0] ? "Command:" : "Attached:",
	       run->command[0] ? run->command : run->target);
	if (profile->ending.exit_status)
		printf("Exit:     status %u\n", profile->ending.exit_status);
	printf("Captured: %llu calls in %s\n", summary->calls,
	       summary_time(text, (double)profile->elapsed_ns));
	print_coverage(profile);
	print_cost(profile);
	printf("Recorded: %s by %s\n", capture_run_started(run, text), run->writer);
	printf("Machine:  %s, Linux %s, %s, %u CPUs\n", run->host, run->kernel, run->architecture,
	       run->cpus);
	for (size_t i = 0; i < summary->nr_notices; i++)
		printf("%s%s\n", i ? "" : "\n", summary->notices[i]);
	job->has_heading = true;
}

/* A terminal gets a link, with the short name. Anything else gets the path, which editors follow. */
static void print_source(const struct profile_function *function)
{
	if (function->file[0] != '/' || !isatty(STDOUT_FILENO)) {
		printf("  %s:%u", function->file, function->line);
		return;
	}
	fputs("  \033]8;;file://", stdout);
	for (const unsigned char *c = (const unsigned char *)function->file; *c; c++)
		printf((*c < 0x80 && isalnum(*c)) || strchr("/._-", *c) ? "%c" : "%%%02X", *c);
	printf("#%u\033\\%s:%u\033]8;;\033\\", function->line, basename(function->file),
	       function->line);
}

static void print_thread(const struct summary *summary, __u32 index)
{
	const struct profile_thread *thread = &summary->profile->threads[index];
	char time[SUMMARY_TIME_SIZE];

	printf("\nThread %u \"%s\" of %s (%u), affinity %s: %s in hooked functions\n", thread->tid,
	       thread->name, thread->process, thread->pid,
	       thread->affinity[0] ? thread->affinity : "unknown",
	       summary_time(time, (double)summary->threads[index].time_ns));
	printf("%11s %7s %10s %11s  %s\n", "EXCLUSIVE", "SHARE", "INCLUSIVE", "CALLS", "FUNCTION");
}

void cli_summary_hints(FILE *out, const struct profile *profile, const struct summary_rows *top)
{
	fputs("Times include waiting, and calls into libraries that are not hooked; --module GLOB hooks those.\n",
	      out);
	for (size_t i = 0; i < top->count; i++) {
		const struct profile_function *function =
			&profile->functions[top->items[i].function];

		if (function->symbol[0] || !strstr(function->name, "+0x"))
			continue;
		fprintf(out,
			"%s is stripped; for names, capture with its debug package installed or with --symbol-path.\n",
			basename(profile->modules[function->module].path));
		break;
	}
}

static void print_threads(const struct cli_summary *job)
{
	const struct summary *summary = &job->summary;
	size_t nr_idle = 0;
	struct summary_rows top;

	cli_check(summary_top(summary, &top));
	for (const struct profile_edge *row = top.items; row < top.items + top.count; row++) {
		const struct profile_function *function =
			&summary->profile->functions[row->function];
		char times[2][SUMMARY_TIME_SIZE];

		if (row == top.items || row->thread != row[-1].thread)
			print_thread(summary, row->thread);
		printf("%11s %6.1f%% %10s %11llu  %s",
		       summary_time(times[0], (double)row->exclusive[0]),
		       fmax(summary_percent(summary, row->thread, (double)row->exclusive[0]), 0),
		       summary_time(times[1], (double)row->inclusive[0]), row->entries,
		       function->name);
		if (function->file[0])
			print_source(function);
		putchar('\n');
	}
	putchar('\n');
	cli_summary_hints(stdout, summary->profile, &top);
	free(top.items);
	for (size_t i = 0; i < summary->profile->nr_threads; i++)
		nr_idle += summary->threads[i].is_chosen && !summary->threads[i].has_run;
	if (nr_idle)
		printf("%zu thread%s ran no hooked function; --threads lists all.\n", nr_idle,
		       nr_idle == 1 ? "" : "s");
}

static void print_exclusion(const struct summary *summary, const struct summary_rows *rows)
{
	__u64 calls = 0;

	for (size_t i = 0; i < rows->count; i++)
		calls += rows->items[i].entries;
	if (!calls)
		return;
	printf("\n%.0f%% of all calls are of functions that take little longer than their hooks. To leave them out:\n  ",
	       100 * (double)calls / (double)summary->calls);
	summary_print_exclusion(stdout, summary->profile, rows);
	putchar('\n');
}

void cli_show_summary(struct cli_summary *job, const char *unused)
{
	struct summary_rows rows;

	(void)unused;
	if (job->format != CLI_TEXT) {
		cli_check(summary_top(&job->summary, &rows));
		cli_summary_table(job, &rows, SUMMARY_BY_THREAD);
	} else {
		cli_summary_heading(job);
		print_threads(job);
		cli_check(summary_suggest(&job->summary, &rows));
		print_exclusion(&job->summary, &rows);
	}
	free(rows.items);
}

void cli_show_suggestions(struct cli_summary *job, const char *unused)
{
	static const struct cli_column columns[] = {
		{ "calls", CLI_RIGHT, 0 },
		CLI_TIME_COLUMNS("mean"),
		CLI_TIME_COLUMNS("hooks"),
		{ "function", 0, 0 },
		{},
	};
	const struct profile *profile = job->summary.profile;
	struct cli_table *table = cli_summary_start_table(job, columns);
	struct summary_rows rows;
	size_t count = 0;

	(void)unused;
	cli_check(summary_suggest(&job->summary, &rows));
	for (size_t i = 0; i < rows.count && cli_summary_admit(job, &count); i++) {
		const struct profile_edge *row = &rows.items[i];

		cli_table_integer(table, row->entries);
		cli_summary_time(table, (double)row->inclusive[0] / (double)row->entries);
		cli_summary_time(table,
				 (double)profile->hook_cost_ps / 1000 * (double)row->entries);
		cli_table_text(table, profile->functions[row->function].name);
	}
	cli_summary_end_table(job, table, rows.count);
	if (job->format == CLI_TEXT)
		print_exclusion(&job->summary, &rows);
	free(rows.items);
}

void cli_show_threads(struct cli_summary *job, const char *unused)
{
	static const struct cli_column columns[] = {
		{ "thread", CLI_RIGHT, 0 }, { "thread_name", 0, 0 },	 { "pid", CLI_RIGHT, 0 },
		{ "process", 0, 0 },	    { "affinity", 0, 0 },	 { "calls", CLI_RIGHT, 0 },
		CLI_TIME_COLUMNS("hooked"), CLI_TIME_COLUMNS("elapsed"), {},
	};
	const struct summary *summary = &job->summary;
	struct cli_table *table = cli_summary_start_table(job, columns);
	size_t count = 0;

	(void)unused;
	for (size_t i = 0; i < summary->profile->nr_threads; i++) {
		const struct profile_thread *thread = &summary->profile->threads[i];

		if (!summary->threads[i].is_chosen || !cli_summary_admit(job, &count))
			continue;
		cli_summary_label(table, job->format, thread->tid);
		cli_table_text(table, thread->name);
		cli_summary_label(table, job->format, thread->pid);
		cli_table_text(table, thread->process);
		cli_table_text(table, thread->affinity);
		cli_table_integer(table, summary->threads[i].calls);
		cli_summary_time(table, (double)summary->threads[i].time_ns);
		cli_summary_time(table, (double)thread->elapsed_ns);
	}
	cli_summary_end_table(job, table, count);
}

void cli_show_modules(struct cli_summary *job, const char *unused)
{
	static const struct cli_column columns[] = {
		{ "path", 0, 0 },
		{ "functions", CLI_RIGHT, 0 },
		{ "hooked", CLI_RIGHT, 0 },
		{ "source", 0, 0 },
		{ "build_id", CLI_OPTIONAL, 0 },
		{ "notice", CLI_DATA_ONLY, 0 },
		{ "hook_cost_ns", CLI_DATA_ONLY, 0 },
		{},
	};
	const struct profile *profile = job->summary.profile;
	struct cli_table *table = cli_summary_start_table(job, columns);
	size_t count = 0;

	(void)unused;
	for (size_t i = 0; i < profile->nr_modules && cli_summary_admit(job, &count); i++) {
		const struct profile_module *module = &profile->modules[i];

		cli_table_text(table, module->path);
		cli_table_integer(table, module->nr_functions);
		cli_table_integer(table, module->nr_hooked);
		cli_table_text(table, module->source);
		cli_table_text(table, module->build_id);
		cli_table_text(table, module->notice);
		cli_table_number(table, (double)profile->hook_cost_ps / 1000, 0);
	}
	cli_summary_end_table(job, table, profile->nr_modules);
}

void cli_show_skipped(struct cli_summary *job, const char *unused)
{
	static const struct cli_column columns[] = {
		{ "module", 0, 0 }, { "address", CLI_RIGHT, 0 }, { "size", CLI_RIGHT, 0 },
		{ "reason", 0, 0 }, { "function", 0, 0 },	 {},
	};
	const struct profile *profile = job->summary.profile;
	struct cli_table *table = cli_summary_start_table(job, columns);
	size_t count = 0;

	(void)unused;
	for (size_t i = 0; i < profile->nr_functions; i++) {
		const struct profile_function *function = &profile->functions[i];
		char address[24];

		if (!function->skipped[0] || !summary_name_fits(function->name, job->filter) ||
		    !cli_summary_admit(job, &count))
			continue;
		snprintf(address, sizeof(address), "0x%llx", function->address);
		cli_table_text(table, basename(profile->modules[function->module].path));
		cli_table_text(table, address);
		cli_table_integer(table, function->size);
		cli_table_text(table, function->skipped);
		cli_table_text(table, function->name);
	}
	cli_summary_end_table(job, table, count);
}
