// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu report, of an instruction trace. */
#include <stdint.h>
#include <string.h>

#include "itrace_views.h"
#include "reports.h"
#include "userspace/capture/run.h"
#include "userspace/report/emit.h"
#include "userspace/report/page.h"

#define SUMMARY_ROWS 10
#define PAGE_ROWS 20000
#define PAGE_ACCESSES 30000
#define MAX_CACHE_KIB (1 << 18)

extern const struct xpmu_asset xpmu_itrace_page[];

static const struct cli_usage usage = {
	.synopsis = "[OPTION...] FILE",
	.description =
		"Shows an instruction trace: the mix, the hot lines, the use of cache lines and the\n"
		"strides. A VIEW is totals, mix, mnemonics, functions, lines, memory, instructions or\n"
		"steps. --csv and --json print the instructions by default.",
};

static const char *set_view(void *target, const char *text)
{
	const struct cli_itrace_view **view = target;

	*view = cli_itrace_find_view(text);
	return *view ? NULL :
		       "totals, mix, mnemonics, functions, lines, memory, instructions or steps";
}

/* Calls @say with each thing that a reader must know. */
static void list_notices(const struct cli_itrace *report, void (*say)(FILE *out, const char *text),
			 FILE *out)
{
	const struct itrace *trace = &report->trace;
	char text[2 * XPMU_TEXT_SIZE];

	if (trace->outcome > ITRACE_UNWOUND) {
		snprintf(text, sizeof(text),
			 "this is not the whole call: the trace ends where %s%s%s",
			 itrace_outcome_text(trace->outcome), *trace->ending.failure ? ": " : "",
			 trace->ending.failure);
		say(out, text);
	}
	if (trace->nr_signals) {
		snprintf(text, sizeof(text),
			 "signal handlers are left out; %llu ran during the call",
			 trace->nr_signals);
		say(out, text);
	}
	if (report->analysis.nr_unknown) {
		snprintf(text, sizeof(text),
			 "accesses whose addresses are unknown are left out: %llu",
			 report->analysis.nr_unknown);
		say(out, text);
	}
}

static void say_in_text(FILE *out, const char *text)
{
	fprintf(out, "xpmu: %s\n", text);
}

static void say_in_json(FILE *out, const char *text)
{
	report_json_string(out, text);
	fputc(',', out);
}

static void print_summary(const struct cli_itrace *report, size_t rows)
{
	static const char *const sections[][2] = {
		{ "mix", "Instruction mix" },
		{ "functions", "Functions" },
		{ "lines", "Hot lines" },
		{ "memory", "Accesses that load the most cache lines" },
	};
	const struct itrace *trace = &report->trace;

	printf("%s on thread %u, until %s\n\n", trace->functions[0].name, trace->tid,
	       itrace_outcome_text(trace->outcome));
	cli_itrace_print(stdout, CLI_TEXT, report, cli_itrace_find_view("totals"), 1);
	printf("\nLoads and their use are from a model: an empty %zu KiB cache with %d-byte lines.\n",
	       report->cache_bytes >> 10, CACHE_LINE);
	for (size_t i = 0; i < sizeof(sections) / sizeof(*sections); i++) {
		printf("\n%s\n", sections[i][1]);
		cli_itrace_print(stdout, CLI_TEXT, report, cli_itrace_find_view(sections[i][0]),
				 i ? rows : ITRACE_NR_CLASSES);
	}
}

/* A table's JSON has "<" only within strings, where it could end the script. */
static void write_view(FILE *out, const struct cli_itrace *report,
		       const struct cli_itrace_view *view)
{
	size_t size;
	char *text;
	FILE *table = cli_need(open_memstream(&text, &size));

	cli_itrace_print(table, CLI_JSON, report, view, PAGE_ROWS);
	if (fclose(table))
		cli_need(NULL);
	fprintf(out, "%s\"%s\":", view == cli_itrace_views ? "" : ",", view->name);
	for (size_t i = 0; i < size; i++) {
		if (text[i] == '<')
			fputs("\\u003c", out);
		else
			fputc(text[i], out);
	}
	free(text);
}

struct sampling {
	FILE *out;
	__u64 one_in;
	__u64 random;
};

/* At random, since every so many would keep hitting the same instruction of a loop. */
static int write_access(const struct itrace_step *step, __u64 number, void *data)
{
	struct sampling *sampling = data;

	if (!step->size)
		return 0;
	sampling->random = sampling->random * 6364136223846793005ULL + 1442695040888963407ULL;
	if (!((sampling->random >> 33) % sampling->one_in))
		fprintf(sampling->out, "[%llu,%llu,%d],", number, step->address,
			!!(step->flags & ITRACE_WRITE));
	return 0;
}

static void write_data(FILE *out, const void *data)
{
	const struct cli_itrace *report = data;
	const struct itrace_sum *total = &report->analysis.total;
	struct sampling sampling = { out, (total->reads + total->writes) / PAGE_ACCESSES + 1, 0 };
	const struct capture_run *run = &report->trace.run;
	char started[XPMU_NAME_SIZE];

	fputc('{', out);
	report_json_member(out, "command", *run->command ? run->command : run->target);
	report_json_member(out, "architecture", run->architecture);
	report_json_member(out, "started", capture_run_started(run, started));
	fputs("\"views\":{", out);
	for (const struct cli_itrace_view *view = cli_itrace_views; view->name; view++) {
		if (strcmp(view->name, "steps") != 0)
			write_view(out, report, view);
	}
	fputs("},\"notices\":[", out);
	list_notices(report, say_in_json, out);
	fputs("null],\"accesses\":[", out);
	cli_check(itrace_walk(report->file, &report->trace, write_access, &sampling));
	fprintf(out, "null],\"oneIn\":%llu,\"nrInstructions\":%zu}", sampling.one_in,
		report->trace.nr_instructions);
}

int report_itrace(int argc, char **argv)
{
	const struct cli_itrace_view *view = NULL;
	int rows = 0, cache_kib = CACHE_DEFAULT_BYTES >> 10;
	enum cli_format format = CLI_TEXT;
	const char *html = NULL;
	const struct cli_option options[] = {
		CLI_FORMAT_OPTIONS(&format),
		{ "html", 0, "OUT", "write one self-contained web page", cli_set_text, &html },
		{ "view", 0, "VIEW", "print this table, whole", set_view, &view },
		{ "limit", 0, "N", "print so many rows of a table at most", cli_set_count, &rows },
		{ "cache", 0, "KIB", "the size of the cache to model; 32 by default", cli_set_count,
		  &cache_kib },
		{},
	};
	char **operands = cli_parse(argc, argv, &usage, options);
	struct cli_itrace report = { .cache_bytes = (size_t)cache_kib << 10 };

	if (!operands[0] || operands[1])
		cli_usage_error("give one capture");
	if (html && (view || rows || format != CLI_TEXT))
		cli_usage_error("--html does not go with --csv, --json, --view or --limit");
	if (cache_kib > MAX_CACHE_KIB)
		cli_usage_error("--cache can be %d at most", MAX_CACHE_KIB);
	cli_check(capture_file_open(operands[0], &report.file));
	cli_check(itrace_read(report.file, &report.trace));
	cli_check(itrace_analyse(report.file, &report.trace, report.cache_bytes, &report.analysis));

	list_notices(&report, say_in_text, stderr);
	if (html) {
		FILE *out = cli_open_output(html, NULL);

		report_write_page(out, xpmu_itrace_page, write_data, &report);
		cli_close_output(out, html);
	} else if (view || format != CLI_TEXT) {
		cli_itrace_print(stdout, format, &report,
				 view ?: cli_itrace_find_view("instructions"),
				 rows ? (size_t)rows : SIZE_MAX);
	} else {
		print_summary(&report, rows ?: SUMMARY_ROWS);
	}

	free(report.analysis.sums);
	itrace_free(&report.trace);
	capture_file_close(report.file);
	return EXIT_SUCCESS;
}
