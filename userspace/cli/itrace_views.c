// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <string.h>

#include "itrace_views.h"
#include "summary.h"

#define MAX_COLUMNS 24

/* Which parts of a row each grouping has. */
enum part {
	PART_CLASS = 1 << 0,
	PART_MNEMONIC = 1 << 1,
	PART_FUNCTION = 1 << 2,
	PART_SOURCE = 1 << 3,
	PART_CODE = 1 << 4,
	PART_MEMORY = 1 << 5,
	PART_STRIDE = 1 << 6,
};

static const unsigned int parts_of[] = {
	[ITRACE_BY_CLASS] = PART_CLASS,
	[ITRACE_BY_MNEMONIC] = PART_MNEMONIC | PART_CLASS,
	[ITRACE_BY_FUNCTION] = PART_FUNCTION | PART_MEMORY,
	[ITRACE_BY_LINE] = PART_FUNCTION | PART_SOURCE | PART_MEMORY,
	[ITRACE_BY_INSTRUCTION] = PART_FUNCTION | PART_SOURCE | PART_CODE,
	[ITRACE_BY_ACCESS] = PART_FUNCTION | PART_SOURCE | PART_CODE | PART_MEMORY | PART_STRIDE,
};

/* In the order in which add_group() gives the cells. Those of no part are in every table. */
static const struct {
	unsigned int part;
	struct cli_column column;
} all_columns[] = {
	{ 0, { "executions", CLI_RIGHT, 0 } },
	{ 0, { "share", CLI_RIGHT, 0 } },
	{ PART_MEMORY, { "reads", CLI_DATA_ONLY, 0 } },
	{ PART_MEMORY, { "writes", CLI_DATA_ONLY, 0 } },
	{ PART_MEMORY, { "bytes", CLI_RIGHT, 0 } },
	{ PART_MEMORY, { "line_loads", CLI_RIGHT, 0 } },
	{ PART_MEMORY, { "line_use", CLI_RIGHT, 0 } },
	{ PART_STRIDE, { "stride", CLI_RIGHT, 0 } },
	{ PART_STRIDE, { "stride_share", CLI_RIGHT, 0 } },
	{ PART_MNEMONIC, { "mnemonic", 0, 0 } },
	{ PART_CLASS, { "class", 0, 0 } },
	{ PART_SOURCE, { "source", CLI_TEXT_ONLY | CLI_OPTIONAL, 0 } },
	{ PART_SOURCE, { "file", CLI_DATA_ONLY, 0 } },
	{ PART_SOURCE, { "line", CLI_DATA_ONLY, 0 } },
	{ PART_CODE, { "address", CLI_DATA_ONLY, 0 } },
	{ PART_CODE, { "offset", CLI_RIGHT, 0 } },
	{ PART_CODE, { "instruction", 0, 0 } },
	{ PART_FUNCTION, { "function", 0, 0 } },
	{ PART_FUNCTION, { "module", CLI_DATA_ONLY, 0 } },
};

/* Addresses are text, since JSON's numbers lose their last digits. */
static void add_hex(struct cli_table *table, __u64 number)
{
	char text[24];

	snprintf(text, sizeof(text), "0x%llx", number);
	cli_table_text(table, text);
}

static void add_share(struct cli_table *table, double share)
{
	cli_table_share(table, share, !isnan(share));
}

static void add_group(struct cli_table *table, unsigned int parts, const struct itrace *trace,
		      const struct itrace_sum *sum)
{
	const struct itrace_instruction *instruction = &trace->instructions[sum->instruction];
	bool has_stride = sum->stride_count * 5 > sum->nr_strides;

	cli_table_integer(table, sum->executions);
	add_share(table, (double)sum->executions / (double)trace->nr_executed);
	if (parts & PART_MEMORY) {
		cli_table_integer(table, sum->reads);
		cli_table_integer(table, sum->writes);
		cli_table_integer(table, sum->bytes);
		cli_table_integer(table, sum->use.lines);
		add_share(table, cache_share(sum->use));
	}
	if (parts & PART_STRIDE) {
		cli_table_number(table, has_stride ? (double)sum->stride : NAN, 0);
		add_share(table,
			  has_stride ? (double)sum->stride_count / (double)sum->nr_strides : NAN);
	}
	if (parts & PART_MNEMONIC)
		cli_table_text(table, instruction->mnemonic);
	if (parts & PART_CLASS)
		cli_table_text(table, itrace_class_name(instruction->class));
	if (parts & PART_SOURCE)
		cli_summary_source(table, instruction->file, instruction->line);
	if (parts & PART_CODE) {
		add_hex(table, instruction->address);
		add_hex(table, instruction->offset);
		cli_table_text(table, instruction->text);
	}
	if (parts & PART_FUNCTION) {
		cli_table_text(table, trace->functions[instruction->function].name);
		cli_table_text(table, trace->functions[instruction->function].module);
	}
}

static void print_groups(FILE *out, enum cli_format format, const struct cli_itrace *report,
			 enum itrace_grouping grouping, size_t rows)
{
	struct cli_column columns[MAX_COLUMNS] = {};
	size_t nr_columns = 0, count;
	struct itrace_sum *groups;
	struct cli_table *table;

	for (size_t i = 0; i < sizeof(all_columns) / sizeof(*all_columns); i++) {
		if (!(all_columns[i].part & ~parts_of[grouping]))
			columns[nr_columns++] = all_columns[i].column;
	}
	cli_check(itrace_group(&report->analysis, grouping, &groups, &count));
	table = cli_table_new(out, format, columns);
	for (size_t i = 0; i < count && i < rows; i++)
		add_group(table, parts_of[grouping], &report->trace, &groups[i]);
	cli_table_end(table);
	free(groups);
}

static void print_totals(FILE *out, enum cli_format format, const struct cli_itrace *report,
			 size_t rows)
{
	static const struct cli_column columns[] = {
		{ "function", CLI_DATA_ONLY, 0 },    { "thread", CLI_DATA_ONLY, 0 },
		{ "complete", CLI_DATA_ONLY, 0 },    { "ends_where", CLI_DATA_ONLY, 0 },
		{ "signals", CLI_DATA_ONLY, 0 },     { "unknown_accesses", CLI_DATA_ONLY, 0 },
		{ "cache_bytes", CLI_DATA_ONLY, 0 }, { "instructions", CLI_RIGHT, 0 },
		{ "reads", CLI_RIGHT, 0 },	     { "writes", CLI_RIGHT, 0 },
		{ "bytes", CLI_RIGHT, 0 },	     { "lines_touched", CLI_RIGHT, 0 },
		{ "touched_use", CLI_RIGHT, 0 },     { "line_loads", CLI_RIGHT, 0 },
		{ "line_use", CLI_RIGHT, 0 },	     {},
	};
	const struct itrace_analysis *analysis = &report->analysis;
	struct cli_table *table = cli_table_new(out, format, columns);
	const struct itrace *trace = &report->trace;

	(void)rows;
	cli_table_text(table, trace->functions[0].name);
	cli_table_integer(table, trace->tid);
	cli_table_bool(table, trace->outcome <= ITRACE_UNWOUND);
	cli_table_text(table, itrace_outcome_text(trace->outcome));
	cli_table_integer(table, trace->nr_signals);
	cli_table_integer(table, analysis->nr_unknown);
	cli_table_integer(table, report->cache_bytes);
	cli_table_integer(table, trace->nr_executed);
	cli_table_integer(table, analysis->total.reads);
	cli_table_integer(table, analysis->total.writes);
	cli_table_integer(table, analysis->total.bytes);
	cli_table_integer(table, analysis->footprint.lines);
	add_share(table, cache_share(analysis->footprint));
	cli_table_integer(table, analysis->total.use.lines);
	add_share(table, cache_share(analysis->total.use));
	cli_table_end(table);
}

/* Text is laid out so many rows at a time. */
#define BATCH_ROWS 4096

struct listing {
	struct cli_table *table;
	const struct itrace *trace;
	size_t nr_printed;
	size_t limit;
};

static const char *access_name(__u64 flags)
{
	static const char *const names[] = { "", "read", "write", "read-write" };

	if (flags & ITRACE_UNKNOWN)
		return "unknown";
	return flags & ITRACE_PREFETCH ? "prefetch" : names[flags & (ITRACE_READ | ITRACE_WRITE)];
}

static int add_step(const struct itrace_step *step, __u64 number, void *data)
{
	struct listing *listing = data;
	const struct itrace_instruction *instruction =
		&listing->trace->instructions[step->instruction];
	struct cli_table *table = listing->table;

	if (listing->nr_printed == listing->limit)
		return 1;
	cli_table_integer(table, number);
	add_hex(table, instruction->address);
	cli_table_text(table, instruction->text);
	cli_table_text(table, access_name(step->flags));
	if (step->size)
		add_hex(table, step->address);
	else
		cli_table_text(table, NULL);
	cli_table_number(table, step->size ? (double)step->size : NAN, 0);
	cli_summary_source(table, instruction->file, instruction->line);
	cli_table_text(table, listing->trace->functions[instruction->function].name);
	if (!(++listing->nr_printed % BATCH_ROWS))
		cli_table_flush(table);
	return 0;
}

static void print_steps(FILE *out, enum cli_format format, const struct cli_itrace *report,
			size_t rows)
{
	static const struct cli_column columns[] = {
		{ "step", CLI_RIGHT, 0 },
		{ "address", 0, 0 },
		{ "instruction", 0, 0 },
		{ "access", 0, 0 },
		{ "memory", 0, 0 },
		{ "bytes", CLI_RIGHT, 0 },
		{ "source", CLI_TEXT_ONLY, 0 },
		{ "file", CLI_DATA_ONLY, 0 },
		{ "line", CLI_DATA_ONLY, 0 },
		{ "function", 0, 0 },
		{},
	};
	struct listing listing = { cli_table_new(out, format, columns), &report->trace, 0, rows };

	cli_check(itrace_walk(report->file, &report->trace, add_step, &listing));
	cli_table_end(listing.table);
}

const struct cli_itrace_view cli_itrace_views[] = {
	{ .name = "totals", .print = print_totals },
	{ .name = "mix", .grouping = ITRACE_BY_CLASS },
	{ .name = "mnemonics", .grouping = ITRACE_BY_MNEMONIC },
	{ .name = "functions", .grouping = ITRACE_BY_FUNCTION },
	{ .name = "lines", .grouping = ITRACE_BY_LINE },
	{ .name = "memory", .grouping = ITRACE_BY_ACCESS },
	{ .name = "instructions", .grouping = ITRACE_BY_INSTRUCTION },
	{ .name = "steps", .print = print_steps },
	{},
};

const struct cli_itrace_view *cli_itrace_find_view(const char *name)
{
	for (const struct cli_itrace_view *view = cli_itrace_views; view->name; view++) {
		if (!strcasecmp(view->name, name))
			return view;
	}
	return NULL;
}

void cli_itrace_print(FILE *out, enum cli_format format, const struct cli_itrace *report,
		      const struct cli_itrace_view *view, size_t rows)
{
	if (view->print)
		view->print(out, format, report, rows);
	else
		print_groups(out, format, report, view->grouping, rows);
}
