// SPDX-License-Identifier: GPL-2.0-or-later
#include <csv.h>
#include <ctype.h>
#include <float.h>
#include <libsmartcols.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "driver/model/env.h"
#include "table.h"
#include "userspace/report/emit.h"

#define NUMBER_SIZE (DBL_MAX_10_EXP + 32)
/* A longer table of text is printed in parts, to bound its memory. */
#define MAX_WAITING_ROWS 50000

/**
 * struct cli_table
 * @out: where it goes.
 * @format: how.
 * @text: the rows of text that wait for a flush. CSV and JSON are written cell by cell.
 * @line: the last of them.
 * @nr_cells: in that line.
 * @needs_decoding: a cell of those rows is more than plain ASCII.
 * @keys: for JSON, each column's name as it is written.
 * @has_printed: a row has been written.
 * @in_row: a cell of this row has been written.
 * @next: the column of the next cell.
 * @nr_columns: how many.
 * @columns: whose widths grow with the cells.
 */
struct cli_table {
	FILE *out;
	enum cli_format format;
	struct libscols_table *text;
	struct libscols_line *line;
	size_t nr_cells;
	bool needs_decoding;
	char **keys;
	bool has_printed;
	bool in_row;
	size_t next;
	size_t nr_columns;
	struct cli_column columns[];
};

static void write_csv(struct cli_table *table, const char *cell, bool is_literal)
{
	if (table->in_row)
		putc_unlocked(',', table->out);
	table->in_row = true;
	/* A spreadsheet would take these for a formula. */
	if (!is_literal && cell[0] && strchr("=+-@\t\r", cell[0])) {
		char *guarded;

		if (asprintf(&guarded, "'%s", cell) < 0)
			cli_need(NULL);
		csv_fwrite(table->out, guarded, strlen(guarded));
		free(guarded);
	} else if (!is_literal && strpbrk(cell, ",;\"\t\r\n")) {
		csv_fwrite(table->out, cell, strlen(cell));
	} else {
		fputs_unlocked(cell, table->out);
	}
}

static void write_json(struct cli_table *table, const char *cell, bool is_literal)
{
	fputs_unlocked(table->in_row ? ", " : table->has_printed ? ",\n{" : "\n{", table->out);
	fputs_unlocked(table->keys[table->next], table->out);
	if (is_literal || !cell[0])
		fputs_unlocked(cell[0] ? cell : "null", table->out);
	else
		report_json_string(table->out, cell);
	table->in_row = true;
}

static void keep_text(struct cli_table *table, struct cli_column *column, const char *cell)
{
	size_t index = table->nr_cells++;

	if (!index)
		table->line = cli_need(scols_table_new_line(table->text, NULL));
	if (!cell[0])
		return;
	if (scols_line_set_data(table->line, index, cell))
		cli_need(NULL);
	column->flags &= ~CLI_OPTIONAL;
	for (; *cell; cell++)
		table->needs_decoding |= *cell < ' ' || *cell > '~' || *cell == '\\';
}

static size_t plain_width(const struct libscols_column *shown, const char *cell, void *data)
{
	(void)shown;
	(void)data;
	return strlen(cell);
}

static char *no_more_lines(const struct libscols_column *shown, char *cell, void *data)
{
	(void)shown;
	(void)cell;
	(void)data;
	return NULL;
}

/*
 * Keeps a column from becoming narrower than it has been. libsmartcols spends a third of its time on
 * decoding cells to measure them, and lets only a column that wraps do that another way.
 */
static void set_width(struct libscols_column *shown, const struct cli_column *column, bool is_plain)
{
	int flags = column->flags & CLI_RIGHT ? SCOLS_FL_RIGHT : 0;

	/* Otherwise the heading's width would win over the hint. */
	if (column->width > strlen(column->name))
		flags |= SCOLS_FL_STRICTWIDTH;
	scols_column_set_flags(shown, is_plain ? flags | SCOLS_FL_WRAP : flags);
	scols_column_set_wrapfunc(shown, plain_width, no_more_lines, NULL);
	scols_column_set_whint(shown, column->width);
}

static void start_text(struct cli_table *table)
{
	scols_unref_table(table->text);
	table->text = cli_need(scols_new_table());
	scols_table_set_column_separator(table->text, "  ");
	scols_table_enable_minout(table->text, true);
	/* A terminal's width must not cut a value short. */
	scols_table_set_termforce(table->text, SCOLS_TERMFORCE_NEVER);
	for (size_t i = 0; i < table->nr_columns; i++) {
		char *heading;

		if (table->columns[i].flags & CLI_DATA_ONLY)
			continue;
		heading = cli_need(strdup(table->columns[i].name));
		for (char *c = heading; *c; c++)
			*c = toupper((unsigned char)*c);
		cli_need(scols_table_new_column(table->text, heading, 0, 0));
		free(heading);
	}
}

/* Returns whether any column is hidden. */
static bool set_widths(struct cli_table *table)
{
	bool has_hidden = false;

	for (size_t i = 0, index = 0; i < table->nr_columns; i++) {
		struct cli_column *column = &table->columns[i];
		struct libscols_column *shown;

		if (column->flags & CLI_DATA_ONLY)
			continue;
		shown = scols_table_get_column(table->text, index++);
		set_width(shown, column, !table->needs_decoding);
		if (column->flags & CLI_OPTIONAL) {
			scols_column_set_flags(shown, SCOLS_FL_HIDDEN);
			has_hidden = true;
		}
	}
	return has_hidden;
}

static void keep_widths(struct cli_table *table)
{
	for (size_t i = 0, index = 0; i < table->nr_columns; i++) {
		struct cli_column *column = &table->columns[i];

		if (column->flags & CLI_DATA_ONLY)
			continue;
		column->width =
			scols_column_get_width(scols_table_get_column(table->text, index++));
		if (column->flags & CLI_OPTIONAL)
			column->flags |= CLI_DATA_ONLY;
	}
}

static void print_text(struct cli_table *table)
{
	bool has_hidden = set_widths(table);
	char *text;

	scols_table_enable_noheadings(table->text, table->has_printed);
	scols_table_enable_noencoding(table->text, !table->needs_decoding);
	if (scols_print_table_to_string(table->text, &text))
		cli_need(NULL);
	fprintf(table->out, "%s\n", text);
	free(text);
	keep_widths(table);
	scols_table_remove_lines(table->text);
	table->has_printed = true;
	table->needs_decoding = false;
	/* A column costs time even while it is hidden. */
	if (has_hidden)
		start_text(table);
}

static void end_text_row(struct cli_table *table)
{
	table->nr_cells = 0;
	if (scols_table_get_nlines(table->text) < MAX_WAITING_ROWS)
		return;
	/* A later row may yet need them. */
	for (size_t i = 0; i < table->nr_columns && !table->has_printed; i++)
		table->columns[i].flags &= ~CLI_OPTIONAL;
	print_text(table);
}

static bool is_left_out(const struct cli_table *table)
{
	return table->columns[table->next].flags &
	       (table->format == CLI_TEXT ? CLI_DATA_ONLY : CLI_TEXT_ONLY);
}

static void write_cell(struct cli_table *table, const char *cell, bool is_literal)
{
	if (table->format == CLI_TEXT)
		keep_text(table, &table->columns[table->next], cell);
	else if (table->format == CLI_CSV)
		write_csv(table, cell, is_literal);
	else
		write_json(table, cell, is_literal);
}

static void add_cell(struct cli_table *table, const char *cell, bool is_literal)
{
	if (!is_left_out(table))
		write_cell(table, cell, is_literal);
	if (++table->next < table->nr_columns)
		return;
	table->next = 0;
	if (table->format == CLI_TEXT) {
		end_text_row(table);
	} else {
		putc_unlocked(table->format == CLI_JSON ? '}' : '\n', table->out);
		table->in_row = false;
		table->has_printed = true;
	}
}

static void start_json(struct cli_table *table)
{
	table->keys = cli_need(calloc(table->nr_columns, sizeof(*table->keys)));
	for (size_t i = 0, size; i < table->nr_columns; i++) {
		FILE *key = cli_need(open_memstream(&table->keys[i], &size));

		report_json_string(key, table->columns[i].name);
		fputs(": ", key);
		if (fclose(key))
			cli_need(NULL);
	}
	fputc('[', table->out);
}

struct cli_table *cli_table_new(FILE *out, enum cli_format format, const struct cli_column *columns)
{
	struct cli_table *table;
	size_t count = 1;

	while (columns[count].name)
		count++;
	table = cli_need(malloc(sizeof(*table) + count * sizeof(*columns)));
	*table = (struct cli_table){ .out = out, .format = format, .nr_columns = count };
	for (size_t i = 0; i < count; i++)
		table->columns[i] = columns[i];

	if (format == CLI_TEXT)
		start_text(table);
	else if (format == CLI_JSON)
		start_json(table);
	for (size_t i = 0; i < count && format == CLI_CSV; i++)
		add_cell(table, columns[i].name, false);
	return table;
}

void cli_table_text(struct cli_table *table, const char *text)
{
	add_cell(table, text ?: "", false);
}

void cli_table_bool(struct cli_table *table, bool value)
{
	if (table->format == CLI_TEXT)
		add_cell(table, value ? "yes" : "", true);
	else
		add_cell(table, value ? "true" : "false", true);
}

static void add_number(struct cli_table *table, const char *number)
{
	char grouped[2 * NUMBER_SIZE], *end = grouped;
	size_t whole;

	if (table->format != CLI_TEXT) {
		add_cell(table, number, true);
		return;
	}
	whole = strchrnul(number, '.') - number;
	for (size_t i = 0; number[i]; i++) {
		*end++ = number[i];
		if (number[i] != '-' && i + 1 < whole && (whole - i) % 3 == 1)
			*end++ = ',';
	}
	*end = '\0';
	add_cell(table, grouped, true);
}

void cli_table_integer(struct cli_table *table, __u64 number)
{
	char text[NUMBER_SIZE];

	snprintf(text, sizeof(text), "%llu", number);
	add_number(table, text);
}

void cli_table_number(struct cli_table *table, double number, int decimals)
{
	bool is_text = table->format == CLI_TEXT;
	char text[NUMBER_SIZE];

	if (!isfinite(number) || is_left_out(table)) {
		add_cell(table, "", true);
	} else if (!(is_text && decimals) && !signbit(number) && report_is_integer(number)) {
		cli_table_integer(table, (__u64)number);
	} else {
		snprintf(text, sizeof(text), is_text ? "%.*f" : "%.*g",
			 is_text ? decimals : DBL_DIG, number);
		add_number(table, text);
	}
}

/* Time per time reads best as a share. */
void cli_table_rate(struct cli_table *table, double rate, const char *unit)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P" };
	char text[32];
	size_t step = 0;

	if (!isfinite(rate) || is_left_out(table)) {
		cli_table_text(table, NULL);
		return;
	}
	if (!strcmp(unit, "ns")) {
		snprintf(text, sizeof(text), "%.1f%%", 100 * rate / XPMU_NS_PER_S);
	} else {
		for (; rate >= 1000 && step + 1 < XPMU_COUNT(prefixes); step++)
			rate /= 1000;
		snprintf(text, sizeof(text), "%.2f %s/s", rate, prefixes[step]);
	}
	cli_table_text(table, text);
}

void cli_table_share(struct cli_table *table, double share, bool has_value)
{
	char text[16] = "100%";

	if (table->format != CLI_TEXT) {
		cli_table_number(table, share, 0);
		return;
	}
	/* Rounded down, so that 100% means all. */
	if (has_value && share != 1)
		snprintf(text, sizeof(text), "%.4g%%", floor(1000 * share) / 10);
	cli_table_text(table, has_value ? text : NULL);
}

void cli_table_flush(struct cli_table *table)
{
	if (table->text && !scols_table_is_empty(table->text))
		print_text(table);
	cli_flush_output(table->out);
}

void cli_table_end(struct cli_table *table)
{
	if (table->format == CLI_JSON)
		fputs("\n]\n", table->out);
	cli_table_flush(table);
	scols_unref_table(table->text);
	for (size_t i = 0; table->keys && i < table->nr_columns; i++)
		free(table->keys[i]);
	free(table->keys);
	free(table);
}
