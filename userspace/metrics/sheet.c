// SPDX-License-Identifier: GPL-2.0-or-later
#include <csv.h>
#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "driver/model/env.h"
#include "number.h"
#include "sheet.h"
#include "userspace/lib/catalog/reader.h"
#include "userspace/lib/error.h"

#define MAX_FILE_MIB 512
#define MAX_CELLS 16384
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct walk {
	const struct sheet *sheet;
	int (*visit)(void *argument, const struct sheet_row *row);
	void *argument;
	struct sheet_row row;
	size_t nr_cells;
	size_t last_ended_line;
	int result;
};

static void take_cell(void *text, size_t length, void *argument)
{
	struct walk *walk = argument;
	char *cell;

	if (walk->result)
		return;
	if (walk->nr_cells == MAX_CELLS) {
		walk->result = xpmu_fail(-E2BIG, "%s: line %zu has more than %d cells",
					 walk->sheet->path, walk->row.line, MAX_CELLS);
		return;
	}
	cell = xpmu_catalog_copy_line(length ? text : "");
	if (!cell) {
		walk->result = xpmu_no_memory();
		return;
	}
	/* Such a cell is no name or number, and is only ever shown in a message. */
	if (!xpmu_text_is_plain(cell, length + 1)) {
		for (char *c = cell; *c; c++)
			*c = *c >= ' ' && *c <= '~' ? *c : '?';
	}
	walk->row.cells[walk->nr_cells++] = cell;
	if (cell[0])
		walk->row.count = walk->nr_cells;
}

static void end_row(int terminator, void *argument)
{
	struct walk *walk = argument;

	(void)terminator;
	if (!walk->result && walk->row.count)
		walk->result = walk->visit(walk->argument, &walk->row);
	while (walk->nr_cells)
		free(walk->row.cells[--walk->nr_cells]);
	walk->row.count = 0;
	walk->last_ended_line = walk->row.line;
}

/* libcsv's own idea of a blank includes the tab, which can be the separator. */
static int is_blank(unsigned char c)
{
	return c == ' ';
}

int sheet_walk(const struct sheet *sheet, int (*visit)(void *argument, const struct sheet_row *row),
	       void *argument)
{
	struct walk walk = { sheet, visit, argument,
			     .row.cells = calloc(MAX_CELLS, sizeof(char *)) };
	const char *at = sheet->data;
	struct csv_parser parser;

	if (!walk.row.cells)
		return xpmu_no_memory();
	csv_init(&parser, CSV_APPEND_NULL | CSV_REPALL_NL);
	csv_set_delim(&parser, sheet->separator);
	csv_set_space_func(&parser, is_blank);
	if (!strncmp(at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		at += strlen(BYTE_ORDER_MARK);
	/* A line at a time, for the line numbers. */
	while (*at && !walk.result) {
		size_t length = strcspn(at, "\r\n");

		length += at[length] == '\r';
		length += at[length] == '\n';
		walk.row.line++;
		if (csv_parse(&parser, at, length, take_cell, end_row, &walk) != length)
			walk.result = xpmu_no_memory();
		at += length;
	}
	/* A quote that is left open would take all the rows after it for one cell. */
	csv_set_opts(&parser, CSV_APPEND_NULL | CSV_STRICT | CSV_STRICT_FINI);
	if (csv_fini(&parser, take_cell, end_row, &walk) && !walk.result)
		walk.result = xpmu_fail(-EBADMSG, "%s: line %zu has a quote that is never closed",
					sheet->path, walk.last_ended_line + 1);
	end_row(0, &walk);
	csv_free(&parser);
	free(walk.row.cells);
	return walk.result < 0 ? walk.result : 0;
}

const char *sheet_cell(const struct sheet_row *row, long index)
{
	return index >= 0 && (size_t)index < row->count ? row->cells[index] : "";
}

bool cell_has_letters(const char *text, const char *letters)
{
	for (; *text; text++) {
		if (isalnum((unsigned char)*text) && (*text | ' ') != *letters++)
			return false;
	}
	return !*letters;
}

bool cell_is_value(const char *cell)
{
	__u32 status;

	return cell[0] && (number_is_valid(cell) || number_is_absent(cell, &status));
}

bool cell_is_text(const char *cell)
{
	return cell[0] && !cell_is_value(cell);
}

size_t sheet_count_cells(const struct sheet_row *row, bool (*test)(const char *cell))
{
	size_t count = 0;

	for (size_t i = 0; i < row->count; i++)
		count += test(row->cells[i]);
	return count;
}

long sheet_find_cell(const struct sheet_row *row, size_t from, bool (*test)(const char *cell))
{
	for (size_t i = from; i < row->count; i++) {
		if (test(row->cells[i]))
			return i;
	}
	return -1;
}

static int read_stream(struct sheet *sheet, FILE *stream)
{
	const size_t limit = (size_t)MAX_FILE_MIB << 20;
	struct stat status;
	/* A pipe has no size, and has to be read to find out. */
	bool may_fit = fstat(fileno(stream), &status) || (size_t)status.st_size <= limit;

	for (size_t room = 1 << 16; may_fit && room <= limit; room *= 2) {
		char *data = realloc(sheet->data, room + 2);

		if (!data)
			return xpmu_no_memory();
		sheet->data = data;
		sheet->size += fread(data + sheet->size, 1, room + 1 - sheet->size, stream);
		data[sheet->size] = '\0';
		if (ferror(stream))
			return xpmu_fail(-errno, "%s: %m", sheet->path);
		if (strlen(data) != sheet->size)
			return xpmu_fail(-EINVAL,
					 "%s is not a capture or UTF-8 text; save it as CSV UTF-8",
					 sheet->path);
		if (sheet->size <= room)
			return 0;
	}
	return xpmu_fail(-EFBIG, "%s is larger than %d MiB", sheet->path, MAX_FILE_MIB);
}

struct score {
	unsigned int rows;
	unsigned int points;
};

static int score_row(void *argument, const struct sheet_row *row)
{
	struct score *score = argument;

	score->points += row->count > 1 && sheet_find_cell(row, 0, cell_is_value) >= 0;
	return ++score->rows == SHEET_SNIFFED_ROWS;
}

/* The one that sets a number apart in the most rows. A comma loses a tie, since it can be in one. */
static int find_separator(struct sheet *sheet)
{
	unsigned int most = 0;
	char best = ',';

	for (const char *each = ";\t|,="; *each; each++) {
		struct score score = {};
		int error;

		sheet->separator = *each;
		error = sheet_walk(sheet, score_row, &score);
		/* Quotes do not pair up under the wrong one. */
		if (error && error != -EBADMSG)
			return error;
		if (score.points > most) {
			most = score.points;
			best = *each;
		}
	}
	sheet->separator = best;
	return 0;
}

struct marks {
	bool dot;
	bool comma;
};

static int note_marks(void *argument, const struct sheet_row *row)
{
	struct marks *marks = argument;
	double number;

	for (size_t i = 0; i < row->count; i++) {
		bool dot, comma;

		if (!strpbrk(row->cells[i], ".,"))
			continue;
		comma = number_parse(row->cells[i], ',', &number);
		if (marks->dot && !comma)
			continue;
		dot = number_parse(row->cells[i], '.', &number);
		marks->dot |= dot && !comma;
		marks->comma |= comma && !dot;
	}
	return marks->dot && marks->comma;
}

/* A quick look that spares most files a pass: outside of quotes, a comma there ends a cell. */
static bool rules_out_decimal_commas(const struct sheet *sheet)
{
	if (sheet->separator != ',' || strchr(sheet->data, '"'))
		return false;
	for (const char *dot = sheet->data; (dot = strchr(dot, '.'));) {
		size_t digits = strspn(++dot, "0123456789");

		if (digits && dot[digits] == '.')
			return false;
	}
	return true;
}

static int find_decimal_mark(struct sheet *sheet)
{
	struct marks marks = {};
	int error = rules_out_decimal_commas(sheet) ? 0 : sheet_walk(sheet, note_marks, &marks);

	if (marks.dot != marks.comma)
		sheet->decimal_mark = marks.dot ? '.' : ',';
	else if (!marks.dot && sheet->separator == ',')
		sheet->decimal_mark = '.';
	return error;
}

int sheet_open(struct sheet *sheet, const char *path, char decimal_mark)
{
	bool is_stdin = !strcmp(path, "-");
	FILE *stream = is_stdin ? stdin : fopen(path, "re");
	int error;

	*sheet = (struct sheet){ .path = is_stdin ? "standard input" : path,
				 .decimal_mark = decimal_mark };
	if (!stream)
		return xpmu_fail(-errno, "%s: %m", path);
	error = read_stream(sheet, stream);
	if (!is_stdin)
		fclose(stream);
	error = error ?: find_separator(sheet);
	return error || decimal_mark ? error : find_decimal_mark(sheet);
}

void sheet_close(struct sheet *sheet)
{
	free(sheet->data);
}

const char *sheet_number(const struct sheet *sheet, const char *text, double *number)
{
	double other;

	if (sheet->decimal_mark)
		return number_parse(text, sheet->decimal_mark, number) ? NULL : "is not a number";
	if (!number_parse(text, '.', number))
		return number_parse(text, ',', number) ? NULL : "is not a number";
	if (number_parse(text, ',', &other) && other != *number)
		return "can be read in two ways; give the decimal mark with --decimal";
	return NULL;
}
