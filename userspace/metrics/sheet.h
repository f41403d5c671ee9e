/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A CSV file as rows of cells, whatever its separator and decimal mark. */
#ifndef XPMU_METRICS_SHEET_H
#define XPMU_METRICS_SHEET_H

#include <stdbool.h>
#include <stddef.h>

/* A file is judged by so many of its first rows. */
#define SHEET_SNIFFED_ROWS 200

/* @decimal_mark is '.' or ',', or 0 if the file leaves it open. */
struct sheet {
	const char *path;
	char *data;
	size_t size;
	char separator;
	char decimal_mark;
};

/* Cells are trimmed, and have no control characters. The last one is not empty. */
struct sheet_row {
	char **cells;
	size_t count;
	size_t line;
};

/* "-" is standard input. Call sheet_close() even after a failure. */
int sheet_open(struct sheet *sheet, const char *path, char decimal_mark);
void sheet_close(struct sheet *sheet);

/* Visits each row that is not empty, until @visit gives other than 0; a negative one is returned. */
int sheet_walk(const struct sheet *sheet, int (*visit)(void *argument, const struct sheet_row *row),
	       void *argument);

/* Empty past the row's end, and for an index of -1. */
const char *sheet_cell(const struct sheet_row *row, long index);

/* Whether its letters and digits, in any case, are the lower-case @letters. */
bool cell_has_letters(const char *text, const char *letters);

/* A number, or a word for a missing one. An empty cell is neither that nor text. */
bool cell_is_value(const char *cell);
bool cell_is_text(const char *cell);

size_t sheet_count_cells(const struct sheet_row *row, bool (*test)(const char *cell));

/* The index of the first that passes, or -1. */
long sheet_find_cell(const struct sheet_row *row, size_t from, bool (*test)(const char *cell));

/* Gives NULL, or else what is wrong with @text. */
const char *sheet_number(const struct sheet *sheet, const char *text, double *number);

#endif
