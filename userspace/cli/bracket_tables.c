// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <sys/param.h>

#include "bracket_tables.h"
#include "driver/model/env.h"
#include "summary.h"
#include "userspace/report/frame_contents.h"

#define MAX_OVERVIEW_ROWS 20
/* Text waits in memory until it is flushed. */
#define FLUSH_ROWS 1000

/* clang-format off */
#define SPREAD_COLUMNS \
	{ "total", CLI_RIGHT, 0 }, { "mean", CLI_RIGHT, 0 }, { "min", CLI_RIGHT, 0 }, \
	{ "p50", CLI_RIGHT, 0 }, { "p90", CLI_RIGHT, 0 }, { "p99", CLI_RIGHT, 0 }, \
	{ "max", CLI_RIGHT, 0 }
/* clang-format on */

static const unsigned int percentiles[] = BRACKETS_PERCENTILES;

/* Text has a time in the unit that suits it. */
static void format_amount(char text[XPMU_NAME_SIZE], double number, const char *unit)
{
	if (!strcmp(unit, "ns"))
		summary_time(text, number);
	else
		snprintf(text, XPMU_NAME_SIZE, number >= 999.5 ? "%.0f%s%s" : "%.3g%s%s", number,
			 unit[0] ? " " : "", unit);
}

static void print_amount(struct cli_table *table, enum cli_format format, double number,
			 const char *unit)
{
	char text[XPMU_NAME_SIZE] = "";

	if (format != CLI_TEXT) {
		cli_table_number(table, number, 0);
		return;
	}
	if (!isnan(number))
		format_amount(text, number, unit);
	cli_table_text(table, text);
}

static void print_spread(struct cli_table *table, enum cli_format format,
			 const struct spread *spread, const char *unit, bool has_total)
{
	print_amount(table, format, has_total ? spread_net_total(spread) : NAN, unit);
	print_amount(table, format, spread->total / (double)spread->count, unit);
	for (size_t i = 0; i < XPMU_COUNT(percentiles); i++)
		print_amount(table, format, spread_percentile(spread, percentiles[i]), unit);
}

static __u64 count_incomplete(const struct bracket_group *group)
{
	return group->all_lengths.count - group->lengths.count;
}

void cli_print_bracket_times(const struct report_brackets *brackets)
{
	static const struct cli_column columns[] = {
		{ "bracket", 0, 0 },
		{ "type", 0, 0 },
		{ "count", CLI_RIGHT, 0 },
		SPREAD_COLUMNS,
		{ "incomplete", CLI_RIGHT | CLI_OPTIONAL, 0 },
		{},
	};
	size_t count = MIN(brackets->nr_groups, MAX_OVERVIEW_ROWS);
	struct cli_table *table = cli_table_new(stdout, CLI_TEXT, columns);

	for (size_t i = 0; i < count; i++) {
		const struct bracket_group *group = brackets->groups[i];

		cli_table_text(table, bracket_label(group));
		cli_table_text(table, bracket_type_name(group->name->type));
		cli_table_integer(table, group->lengths.count);
		print_spread(table, CLI_TEXT, &group->lengths, "ns", true);
		cli_table_number(table,
				 count_incomplete(group) ? (double)count_incomplete(group) : NAN,
				 0);
	}
	cli_table_end(table);
	if (count < brackets->nr_groups)
		printf("... and %zu more.\n", brackets->nr_groups - count);
	printf("\nFor their counters, give --brackets, --instances%s.\n",
	       brackets->frames.count ? ", --frames or --worst N" : " or --worst N");
}

struct quantity_table {
	struct cli_table *table;
	enum cli_format format;
	const struct bracket_group *group;
};

static void begin_quantity(const struct quantity_table *out, const char *kind, const char *name,
			   __u64 count)
{
	cli_table_text(out->table, out->group->name->name);
	cli_table_text(out->table, bracket_type_name(out->group->name->type));
	cli_table_text(out->table, out->group->name->module);
	cli_table_text(out->table, kind);
	cli_table_text(out->table, name);
	cli_table_integer(out->table, count);
}

static void end_quantity(const struct quantity_table *out, const struct report_row *row,
			 const char *status)
{
	cli_table_text(out->table, row->unit);
	cli_table_text(out->table, status);
	cli_table_bool(out->table, row->user_only);
	cli_table_bool(out->table, row->simulated);
	cli_table_integer(out->table, count_incomplete(out->group));
}

/* A metric is of all instances together, so it has a mean only. One that is an amount has none. */
static void print_metrics(struct report_brackets *brackets, const struct quantity_table *out)
{
	const struct xpmu_value *values = report_group_metrics(brackets, out->group);
	const struct report *report = brackets->report;

	for (size_t i = report->nr_counters; values && i < report->nr_rows; i++, values++) {
		const struct report_row *row = &report->rows[i];

		if (row->is_rate || (isnan(values->value) && out->format == CLI_TEXT))
			continue;
		begin_quantity(out, "metric", row->name, out->group->lengths.count);
		cli_table_text(out->table, NULL);
		print_amount(out->table, out->format, values->value, row->unit);
		for (size_t j = 0; j < XPMU_COUNT(percentiles); j++)
			cli_table_text(out->table, NULL);
		end_quantity(out, row, metrics_status_name(values));
	}
}

static void print_quantities(struct report_brackets *brackets, const struct quantity_table *out)
{
	const struct bracket_group *group = out->group;
	const struct report *report = brackets->report;

	begin_quantity(out, "time", "time", group->lengths.count);
	print_spread(out->table, out->format, &group->lengths, "ns", true);
	end_quantity(out, &(struct report_row){ .unit = "ns" },
		     xpmu_status_name(group->lengths.count ? XPMU_STATUS_EXACT :
							     XPMU_STATUS_NOT_COUNTED));
	for (size_t i = 0; i < report->nr_counters; i++) {
		const struct bracket_quantity *quantity = &group->counters[i];
		const struct report_row *row = &report->rows[i];

		if (out->format == CLI_TEXT && isnan(row->total.value) && !quantity->spread.count)
			continue;
		begin_quantity(out, "counter", row->name, quantity->spread.count);
		print_spread(out->table, out->format, &quantity->spread, row->unit, row->is_rate);
		end_quantity(out, row, xpmu_status_name(bracket_quantity_status(quantity)));
	}
	print_metrics(brackets, out);
}

static void print_group_heading(const struct bracket_group *group)
{
	const struct bracket_name *name = group->name;

	printf("%s (%s%s%s): %llu %s", name->name, bracket_type_name(name->type),
	       name->module[0] ? " of " : "", name->module, group->lengths.count,
	       group->stops_at_jumps ? "as far as a tail jump" : "complete");
	if (count_incomplete(group))
		printf(", and %llu incomplete that are left out", count_incomplete(group));
	putchar('\n');
}

static void print_longest(struct report_brackets *brackets, const struct bracket_group *group)
{
	for (size_t i = 0; i < group->nr_worst; i++) {
		const struct bracket *bracket = group->worst[i];
		long frame = report_bracket_instance(brackets, bracket).frame;
		char length[XPMU_NAME_SIZE];

		format_amount(length, (double)bracket->length_ns, "ns");
		printf("%-8s %9s at %.6f s", i ? "" : "Longest:", length,
		       (double)bracket->start_ns / XPMU_NS_PER_S);
		if (frame >= 0)
			printf(", frame %ld", frame);
		printf(", thread %llu %s\n", bracket->thread,
		       report_bracket_thread_name(brackets, bracket));
	}
}

void cli_print_brackets(struct report_brackets *brackets, enum cli_format format)
{
	static const struct cli_column columns[] = {
		{ "bracket", CLI_DATA_ONLY, 0 },
		{ "type", CLI_DATA_ONLY, 0 },
		{ "module", CLI_DATA_ONLY, 0 },
		{ "kind", CLI_DATA_ONLY, 0 },
		{ "name", 0, 0 },
		{ "count", CLI_DATA_ONLY, 0 },
		SPREAD_COLUMNS,
		{ "unit", CLI_DATA_ONLY, 0 },
		{ "status", 0, 0 },
		{ "user_only", CLI_OPTIONAL, 0 },
		{ "simulated", CLI_OPTIONAL, 0 },
		{ "incomplete", CLI_DATA_ONLY, 0 },
		{},
	};
	struct quantity_table out = { .format = format };

	if (format != CLI_TEXT)
		out.table = cli_table_new(stdout, format, columns);
	for (size_t i = 0; i < brackets->nr_groups; i++) {
		out.group = brackets->groups[i];
		if (format != CLI_TEXT) {
			print_quantities(brackets, &out);
			continue;
		}
		fputs(i ? "\n" : "", stdout);
		print_group_heading(out.group);
		if (!out.group->lengths.count)
			continue;
		out.table = cli_table_new(stdout, format, columns);
		print_quantities(brackets, &out);
		cli_table_end(out.table);
		print_longest(brackets, out.group);
	}
	if (format != CLI_TEXT)
		cli_table_end(out.table);
}

/* @contents is NULL unless only frames are listed. @names are those of the columns that vary. */
struct instance_table {
	struct report_brackets *brackets;
	enum cli_format format;
	const struct frame_contents *contents;
	struct cli_table *table;
	char **names;
	size_t nr_names;
	size_t nr_rows;
	bool has_estimates;
};

static struct cli_column name_column(struct instance_table *out, const char *name,
				     const char *suffix, unsigned int flags)
{
	char **text = &out->names[out->nr_names++];

	if (asprintf(text, "%s%s", name, suffix) < 0)
		cli_need(NULL);
	return (struct cli_column){ *text, flags, 9 };
}

static void begin_instances(struct instance_table *out)
{
	unsigned int of_brackets = out->contents ? CLI_DATA_ONLY : 0;
	const struct cli_column first[] = {
		{ "bracket", 0, 0 },
		{ "type", CLI_DATA_ONLY, 0 },
		{ "frame", CLI_RIGHT | (out->brackets->frames.count ? 0 : CLI_DATA_ONLY), 6 },
		{ "process", CLI_DATA_ONLY, 0 },
		{ "thread", CLI_RIGHT | of_brackets, 7 },
		{ "thread_name", CLI_DATA_ONLY, 0 },
		{ "depth", CLI_RIGHT | of_brackets, 0 },
		{ "start_s", CLI_RIGHT, 11 },
		{ out->format == CLI_TEXT ? "time" : "time_ns", CLI_RIGHT, 9 },
		{ "ending", of_brackets, 10 },
		{ "simulated", CLI_DATA_ONLY, 0 },
	};
	const struct report *report = out->brackets->report;
	size_t nr_groups = out->contents ? out->contents->nr_groups : 0;
	size_t room = XPMU_COUNT(first) + 2 * (report->nr_counters + nr_groups) + 2;
	struct cli_column *columns = cli_need(calloc(room, sizeof(*columns)));
	struct cli_column *next = mempcpy(columns, first, sizeof(first));

	out->names = cli_need(calloc(room, sizeof(*out->names)));
	for (const struct report_row *row = report->rows; row < report->rows + report->nr_counters;
	     row++) {
		*next++ = name_column(out, row->name, "",
				      isnan(row->total.value) ? CLI_DATA_ONLY : CLI_RIGHT);
		*next++ = name_column(out, row->name, ":status", CLI_DATA_ONLY);
	}
	for (size_t i = 0; i < nr_groups; i++) {
		const char *name = bracket_label(out->contents->groups[i]);

		*next++ = name_column(out, name, ":count", CLI_DATA_ONLY);
		*next++ = name_column(out, name, out->format == CLI_TEXT ? "" : ":time_ns",
				      CLI_RIGHT);
	}
	*next = (struct cli_column){ "module", CLI_DATA_ONLY, 0 };
	out->table = cli_table_new(stdout, out->format, columns);
	free(columns);
}

static void print_value(struct instance_table *out, const struct report_row *row,
			const struct xpmu_value *value)
{
	char text[1 + XPMU_NAME_SIZE] = "~";

	if (out->format != CLI_TEXT || isnan(value->value)) {
		cli_report_number(out->table, out->format, value->value);
	} else {
		format_amount(text + 1, value->value, row->unit);
		cli_table_text(out->table, value->status ? text : text + 1);
		out->has_estimates |= value->status;
	}
	cli_table_text(out->table, xpmu_status_name(value->status));
}

static void print_shares(const struct instance_table *out, const struct bracket_instance *frame)
{
	const struct frame_share *shares = report_frame_shares(out->contents, frame);

	for (size_t i = 0; i < out->contents->nr_groups; i++) {
		const struct frame_share share = shares ? shares[i] : (struct frame_share){};

		cli_table_integer(out->table, share.count);
		if (isnan(share.length_ns) && out->format == CLI_TEXT)
			cli_table_text(out->table, "incomplete");
		else
			print_amount(out->table, out->format, share.length_ns, "ns");
	}
}

static int print_instance(const struct bracket_instance *instance, void *data)
{
	const struct bracket_name *name = instance->group->name;
	const struct bracket *bracket = instance->bracket;
	struct instance_table *out = data;
	const struct report *report = out->brackets->report;
	struct cli_table *table = out->table;

	if (out->contents && name->type != BRACKET_FRAME)
		return 0;
	cli_table_text(table,
		       out->format == CLI_TEXT ? bracket_label(instance->group) : name->name);
	cli_table_text(table, bracket_type_name(name->type));
	cli_table_number(table, instance->frame < 0 ? NAN : (double)instance->frame, 0);
	cli_table_integer(table, bracket->process);
	cli_summary_label(table, out->format, bracket->thread);
	cli_table_text(table, report_bracket_thread_name(out->brackets, bracket));
	cli_table_integer(table, bracket->depth);
	cli_table_number(table, (double)bracket->start_ns / XPMU_NS_PER_S, 6);
	print_amount(table, out->format, (double)bracket->length_ns, "ns");
	cli_table_text(table, bracket_ending_name(bracket->ending));
	cli_table_bool(table, report->capture->simulated);
	for (size_t i = 0; i < report->nr_counters; i++)
		print_value(out, &report->rows[i], &instance->values[i]);
	if (out->contents)
		print_shares(out, instance);
	cli_table_text(table, name->module);
	if (!(++out->nr_rows % FLUSH_ROWS))
		cli_table_flush(table);
	return ferror(stdout);
}

static void list(struct instance_table *out, bool only_worst)
{
	struct report_brackets *brackets = out->brackets;

	begin_instances(out);
	if (!only_worst)
		cli_check(report_brackets_walk(brackets, XPMU_U64_MAX, print_instance, out));
	for (size_t i = 0; only_worst && i < brackets->nr_groups; i++) {
		for (size_t j = 0; j < brackets->groups[i]->nr_worst; j++) {
			struct bracket_instance instance =
				report_bracket_instance(brackets, brackets->groups[i]->worst[j]);

			print_instance(&instance, out);
		}
	}
	cli_table_end(out->table);
	if (out->has_estimates)
		puts("\nA ~ marks a value that is not exact.");
	while (out->nr_names)
		free(out->names[--out->nr_names]);
	free(out->names);
}

void cli_print_instances(struct report_brackets *brackets, enum cli_format format, bool only_worst)
{
	list(&(struct instance_table){ .brackets = brackets, .format = format }, only_worst);
}

void cli_print_frames(struct report_brackets *brackets, enum cli_format format, bool only_worst)
{
	struct frame_contents contents;

	cli_check(report_frame_contents(brackets, &contents));
	list(&(struct instance_table){ .brackets = brackets,
				       .format = format,
				       .contents = &contents },
	     only_worst);
	free(contents.shares);
}
