// SPDX-License-Identifier: GPL-2.0-or-later
/* Tables can have millions of rows, so no cell costs an allocation or takes stdio's lock. */
#include <csv.h>
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>

#include "driver/model/env.h"
#include "table.h"
#include "userspace/report/emit.h"

#define NUMBER_SIZE (DBL_MAX_10_EXP + 32)
/* From here on, DBL_DIG digits need an exponent. */
#define MAX_PLAIN_NUMBER 1e15
#define COLUMN_GAP 2

/**
 * struct cli_table
 * @out: where it goes.
 * @format: how.
 * @waiting: takes the cells of text, each with its NUL, until a flush. CSV and JSON do not wait.
 * @cells: its memory.
 * @size: of that.
 * @nr_waiting: the rows in it, the heading included.
 * @has_printed: a row has been written.
 * @in_row: a cell of this row has been written.
 * @next: the column of the next cell.
 * @nr_columns: how many.
 * @columns: whose widths grow with the cells.
 */
struct cli_table {
	FILE *out;
	enum cli_format format;
	FILE *waiting;
	char *cells;
	size_t size;
	size_t nr_waiting;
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

static void write_json(struct cli_table *table, const char *name, const char *cell, bool is_literal)
{
	fputs_unlocked(table->in_row ? ", " : table->has_printed ? ",\n{" : "\n{", table->out);
	report_json_string(table->out, name);
	fputs_unlocked(": ", table->out);
	if (is_literal || !cell[0])
		fputs_unlocked(cell[0] ? cell : "null", table->out);
	else
		report_json_string(table->out, cell);
	table->in_row = true;
}

static size_t plain_length(const char *text)
{
	size_t length = 0;

	while (text[length] >= ' ' && text[length] <= '~')
		length++;
	return length;
}

/* Gives the width of @text on a terminal, and prints it if there is an @out. */
static size_t show(const char *text, FILE *out)
{
	size_t width = 0;

	while (*text) {
		size_t length = plain_length(text);
		ssize_t columns = (ssize_t)length;
		wchar_t character;

		if (!length) {
			length = mbrtowc(&character, text, MB_CUR_MAX, &(mbstate_t){});
			columns = length <= MB_CUR_MAX ? wcwidth(character) : -1;
		}
		if (columns < 0) {
			/* It would drive the terminal, or is no character. */
			length = 1;
			columns = strlen("\\x00");
			if (out)
				fprintf(out, "\\x%02x", (unsigned char)*text);
		} else if (out) {
			fwrite_unlocked(text, 1, length, out);
		}
		text += length;
		width += columns;
	}
	return width;
}

static void keep_text(struct cli_table *table, struct cli_column *column, const char *cell)
{
	size_t width;

	if (column->flags & CLI_DATA_ONLY)
		cell = "";
	if (!fwrite_unlocked(cell, strlen(cell) + 1, 1, table->waiting))
		cli_need(NULL);
	if (cell[0] && !table->has_printed && table->nr_waiting)
		column->flags &= ~CLI_OPTIONAL;
	width = show(cell, NULL);
	column->width = MAX(column->width, width);
}

static void add_cell(struct cli_table *table, const char *cell, bool is_literal)
{
	struct cli_column *column = &table->columns[table->next];
	bool is_data = !(column->flags & CLI_TEXT_ONLY);

	if (table->format == CLI_TEXT)
		keep_text(table, column, cell);
	else if (table->format == CLI_CSV && is_data)
		write_csv(table, cell, is_literal);
	else if (is_data)
		write_json(table, column->name, cell, is_literal);
	if (++table->next < table->nr_columns)
		return;
	table->next = 0;
	if (table->format == CLI_TEXT) {
		table->nr_waiting++;
	} else {
		putc_unlocked(table->format == CLI_JSON ? '}' : '\n', table->out);
		table->in_row = false;
		table->has_printed = true;
	}
}

static void start_text(struct cli_table *table)
{
	table->waiting = cli_need(open_memstream(&table->cells, &table->size));
	for (size_t i = 0; i < table->nr_columns; i++) {
		struct cli_column *column = &table->columns[i];
		char *heading = cli_need(strdup(column->name));

		for (char *c = heading; *c; c++)
			*c = toupper((unsigned char)*c);
		add_cell(table, heading, false);
		free(heading);
	}
}

struct cli_table *cli_table_new(FILE *out, enum cli_format format, const struct cli_column *columns)
{
	struct cli_table *table;
	size_t count = 1;

	while (columns[count].name)
		count++;
	table = cli_need(malloc(sizeof(*table) + count * sizeof(*columns)));
	*table = (struct cli_table){ .out = out, .format = format, .nr_columns = count };
	memcpy(table->columns, columns, count * sizeof(*columns));

	if (format == CLI_TEXT)
		start_text(table);
	else if (format == CLI_JSON)
		fputc('[', out);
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

/* Most cells are whole numbers, for which snprintf() would take most of the time. */
void cli_table_integer(struct cli_table *table, __u64 number)
{
	char text[sizeof("18446744073709551615")], *start = text + sizeof(text);

	*--start = '\0';
	do {
		*--start = (char)('0' + number % 10);
	} while (number /= 10);
	add_number(table, start);
}

void cli_table_number(struct cli_table *table, double number, int decimals)
{
	bool is_text = table->format == CLI_TEXT;
	char text[NUMBER_SIZE];

	if (!isfinite(number)) {
		add_cell(table, "", true);
	} else if (!(is_text && decimals) && !signbit(number) && number < MAX_PLAIN_NUMBER &&
		   number == (double)(__u64)number) {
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
	char text[32] = "";
	size_t step = 0;

	if (isfinite(rate) && !strcmp(unit, "ns")) {
		snprintf(text, sizeof(text), "%.1f%%", 100 * rate / XPMU_NS_PER_S);
	} else if (isfinite(rate)) {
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

/* Returns the next row's first cell. */
static const char *print_row(const struct cli_table *table, const char *cell)
{
	/* Blanks wait for something to follow them, so that no line ends in one. */
	size_t blanks = 0;

	for (size_t i = 0; i < table->nr_columns; i++, cell += strlen(cell) + 1) {
		const struct cli_column *column = &table->columns[i];
		size_t left = column->width;

		if (column->flags & (CLI_DATA_ONLY | CLI_OPTIONAL))
			continue;
		if (*cell) {
			size_t indent = column->flags & CLI_RIGHT ? left - show(cell, NULL) : 0;

			for (blanks += indent; blanks; blanks--)
				putc_unlocked(' ', table->out);
			left -= indent + show(cell, table->out);
		}
		blanks += left + COLUMN_GAP;
	}
	putc_unlocked('\n', table->out);
	return cell;
}

static void print_text(struct cli_table *table)
{
	if (fflush(table->waiting))
		cli_need(NULL);
	for (const char *cell = table->cells; table->nr_waiting; table->nr_waiting--)
		cell = print_row(table, cell);
	rewind(table->waiting);
	table->has_printed = true;
}

void cli_table_flush(struct cli_table *table)
{
	/* The heading alone is not printed. */
	if (table->nr_waiting > !table->has_printed)
		print_text(table);
	cli_flush_output(table->out);
}

void cli_table_end(struct cli_table *table)
{
	if (table->format == CLI_JSON)
		fputs("\n]\n", table->out);
	cli_table_flush(table);
	if (table->waiting)
		fclose(table->waiting);
	free(table->cells);
	free(table);
}
