/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tables whose rows are C structures. Each row also has an id, which counts from 0, and a CRC, so
 * that a row that is missing or has changed is noticed.
 */
#ifndef XPMU_CAPTURE_ROWS_H
#define XPMU_CAPTURE_ROWS_H

#include <linux/types.h>

#include "file.h"

enum capture_type {
	/* Of 1, 4 or 8 bytes. */
	CAPTURE_UNSIGNED,
	CAPTURE_SIGNED_BYTE,
	/* An array of char. Reading replaces what is not printable UTF-8. */
	CAPTURE_TEXT,
	/* A char *, which reading frees and allocates. NULL is written as empty. */
	CAPTURE_STRING,
	/* A struct capture_bytes, which lasts until the next row is read. */
	CAPTURE_BYTES,
};

struct capture_bytes {
	const void *data;
	size_t size;
};

/* @max bounds an unsigned value, unless it is 0. */
struct capture_column {
	const char *name;
	enum capture_type type;
	size_t offset;
	size_t size;
	__u64 max;
};

#define CAPTURE_COLUMN(structure, name, member, type, max)                                     \
	{                                                                                      \
		name, type, offsetof(structure, member), sizeof(((structure *)0)->member), max \
	}

/* For the structure that ROW is defined as. @type is TEXT, STRING, BYTES or SIGNED_BYTE. */
#define CAPTURE_NUMBER(name, member, max) CAPTURE_COLUMN(ROW, name, member, CAPTURE_UNSIGNED, max)
#define CAPTURE_FIELD(name, member, type) CAPTURE_COLUMN(ROW, name, member, CAPTURE_##type, 0)

/*
 * @columns end in an empty one. The one row of the table that @is_first gives all later rows their
 * seed, so that those of another capture, as from a stray log, do not pass.
 */
struct capture_table {
	const char *name;
	const struct capture_column *columns;
	bool is_first;
};

/**
 * struct capture_rows - a table that is being appended to or read
 * @file: its database.
 * @table: its layout.
 * @statement: the insertion or the query.
 * @next: the id of the next row.
 * @count: of the rows that there were when reading began.
 */
struct capture_rows {
	struct capture_file *file;
	const struct capture_table *table;
	sqlite3_stmt *statement;
	__u64 next;
	__u64 count;
};

int capture_table_create(struct capture_file *file, const struct capture_table *table);

/* Call capture_rows_end() whatever these return. */
int capture_rows_begin_writing(struct capture_rows *rows, struct capture_file *file,
			       const struct capture_table *table);
int capture_rows_begin_reading(struct capture_rows *rows, struct capture_file *file,
			       const struct capture_table *table);
void capture_rows_end(struct capture_rows *rows);

int capture_rows_write(struct capture_rows *rows, const void *row);
int capture_rows_read(struct capture_rows *rows, void *row);

/* A whole table, from or into an array of @count rows of @size bytes. */
int capture_table_write(struct capture_file *file, const struct capture_table *table,
			const void *array, size_t count, size_t size);
int capture_table_read(struct capture_file *file, const struct capture_table *table, void *array,
		       size_t count, size_t size);

/* A transaction of one row, which raises @count if it succeeds. */
int capture_table_append(struct capture_file *file, const struct capture_table *table, __u64 *count,
			 const void *row);

/* Replaces each byte that is no part of a printable UTF-8 character. */
void capture_make_printable(char *text);

#endif
