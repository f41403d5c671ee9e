// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>
#include <zlib.h>

#include "rows.h"

void capture_make_printable(char *text)
{
	locale_t utf8, before;

	/* Opening the locale takes far longer than this, and a capture can have 100,000 names. */
	while (*text >= ' ' && *text <= '~')
		text++;
	if (!*text)
		return;
	utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	before = uselocale(utf8);
	for (size_t left = strlen(text), length; left; left -= length, text += length) {
		wchar_t character;

		length = mbrtowc(&character, text, left, &(mbstate_t){});
		if (length > left || !iswprint(character)) {
			*text = *text == '\n' || *text == '\t' ? ' ' : '?';
			length = 1;
		}
	}
	uselocale(before);
	if (utf8)
		freelocale(utf8);
}

static bool is_number(const struct capture_column *column)
{
	return column->type == CAPTURE_UNSIGNED || column->type == CAPTURE_SIGNED_BYTE;
}

static __s64 number_of(const struct capture_column *column, const void *row)
{
	const void *field = (const char *)row + column->offset;

	if (column->type == CAPTURE_SIGNED_BYTE)
		return *(const __s8 *)field;
	if (column->size == sizeof(__u8))
		return *(const __u8 *)field;
	return column->size == sizeof(__u32) ? *(const __u32 *)field : *(const __s64 *)field;
}

static struct capture_bytes bytes_of(const struct capture_column *column, const void *row)
{
	const void *field = (const char *)row + column->offset;
	const char *text = field;

	if (column->type == CAPTURE_BYTES)
		return *(const struct capture_bytes *)field;
	if (column->type == CAPTURE_STRING)
		text = *(char *const *)field ?: "";
	return (struct capture_bytes){ text, strlen(text) };
}

static uLong add_number(uLong crc, __u64 number)
{
	number = htole64(number);
	return crc32_z(crc, (const Bytef *)&number, sizeof(number));
}

static __u32 crc_of(const struct capture_rows *rows, const void *row)
{
	uLong crc = add_number(rows->file->crc_seed, rows->next);

	for (const struct capture_column *column = rows->table->columns; column->name; column++) {
		struct capture_bytes bytes;

		if (is_number(column)) {
			crc = add_number(crc, number_of(column, row));
			continue;
		}
		bytes = bytes_of(column, row);
		crc = add_number(crc, bytes.size);
		if (bytes.size)
			crc = crc32_z(crc, bytes.data, bytes.size);
	}
	return crc;
}

static void advance(struct capture_rows *rows, __u32 crc)
{
	if (rows->table->is_first)
		rows->file->crc_seed = crc;
	rows->next++;
}

/* Takes the SQL, which may have run out of memory. */
static int prepare(struct capture_rows *rows, sqlite3_str *sql)
{
	char *text = sqlite3_str_finish(sql);
	int error = text ? 0 : xpmu_no_memory();

	if (text && sqlite3_prepare_v2(rows->file->db, text, -1, &rows->statement, NULL))
		error = capture_file_error(rows->file);
	sqlite3_free(text);
	return error;
}

int capture_table_create(struct capture_file *file, const struct capture_table *table)
{
	struct capture_rows rows = { .file = file };
	sqlite3_str *sql = sqlite3_str_new(NULL);
	int error;

	sqlite3_str_appendf(sql, "CREATE TABLE %s(id INTEGER PRIMARY KEY, crc INTEGER",
			    table->name);
	for (const struct capture_column *column = table->columns; column->name; column++)
		sqlite3_str_appendf(sql, ", %s %s", column->name,
				    is_number(column)		  ? "INTEGER" :
				    column->type == CAPTURE_BYTES ? "BLOB" :
								    "TEXT");
	sqlite3_str_appendall(sql, ")");
	error = prepare(&rows, sql);
	if (!error && sqlite3_step(rows.statement) != SQLITE_DONE)
		error = capture_file_error(file);
	capture_rows_end(&rows);
	return error;
}

int capture_rows_begin_writing(struct capture_rows *rows, struct capture_file *file,
			       const struct capture_table *table)
{
	sqlite3_str *sql = sqlite3_str_new(NULL);

	*rows = (struct capture_rows){ .file = file, .table = table };
	sqlite3_str_appendf(sql, "INSERT INTO %s VALUES (?, ?", table->name);
	for (const struct capture_column *column = table->columns; column->name; column++)
		sqlite3_str_appendall(sql, ", ?");
	sqlite3_str_appendall(sql, ")");
	return prepare(rows, sql);
}

static int bind(sqlite3_stmt *statement, int place, const struct capture_column *column,
		const void *row)
{
	struct capture_bytes bytes;

	if (is_number(column))
		return sqlite3_bind_int64(statement, place, number_of(column, row));
	bytes = bytes_of(column, row);
	if (column->type == CAPTURE_BYTES)
		return sqlite3_bind_blob64(statement, place, bytes.data, bytes.size, SQLITE_STATIC);
	return sqlite3_bind_text(statement, place, bytes.data, -1, SQLITE_STATIC);
}

int capture_rows_write(struct capture_rows *rows, const void *row)
{
	const struct capture_column *columns = rows->table->columns;
	sqlite3_stmt *statement = rows->statement;
	__u32 crc = crc_of(rows, row);
	int result = sqlite3_bind_int64(statement, 1, (__s64)rows->next) ?:
			     sqlite3_bind_int64(statement, 2, crc);

	for (int i = 0; !result && columns[i].name; i++)
		result = bind(statement, i + 3, &columns[i], row);
	if (result || sqlite3_step(statement) != SQLITE_DONE)
		return capture_file_error(rows->file);
	sqlite3_reset(statement);
	advance(rows, crc);
	return 0;
}

static int select_from_next(struct capture_rows *rows)
{
	sqlite3_str *sql = sqlite3_str_new(NULL);

	sqlite3_str_appendall(sql, "SELECT rowid, crc");
	for (const struct capture_column *column = rows->table->columns; column->name; column++)
		sqlite3_str_appendf(sql, ", %s", column->name);
	sqlite3_str_appendf(sql, " FROM %s WHERE rowid >= %llu ORDER BY rowid", rows->table->name,
			    rows->next);
	return prepare(rows, sql);
}

int capture_rows_begin_reading(struct capture_rows *rows, struct capture_file *file,
			       const struct capture_table *table)
{
	int attempts = 0, error;
	sqlite3_int64 count;
	char query[128];

	*rows = (struct capture_rows){ .file = file, .table = table };
	snprintf(query, sizeof(query), "SELECT max(rowid) + 1 FROM %s", table->name);
	do {
		error = capture_file_query(file, query, &count) ?: select_from_next(rows);
	} while (error && capture_file_retry(file, &attempts));
	rows->count = count;
	return error;
}

void capture_rows_end(struct capture_rows *rows)
{
	sqlite3_finalize(rows->statement);
	rows->statement = NULL;
}

static bool load_number(__s64 number, const struct capture_column *column, void *row)
{
	void *field = (char *)row + column->offset;

	if (column->max && (__u64)number > column->max)
		return false;
	if (column->size == sizeof(__u8))
		*(__u8 *)field = number;
	else if (column->size == sizeof(__u32))
		*(__u32 *)field = number;
	else
		*(__u64 *)field = number;
	return number_of(column, row) == number;
}

/* A value that does not fit is cut short, and then fails the CRC. */
static bool load(sqlite3_stmt *statement, int place, const struct capture_column *column, void *row)
{
	void *field = (char *)row + column->offset;
	const char *text;

	if (is_number(column))
		return load_number(sqlite3_column_int64(statement, place), column, row);
	if (column->type == CAPTURE_BYTES) {
		struct capture_bytes *bytes = field;

		bytes->data = sqlite3_column_blob(statement, place);
		bytes->size = sqlite3_column_bytes(statement, place);
		return true;
	}
	text = (const char *)sqlite3_column_text(statement, place);
	if (!text)
		return false;
	if (column->type == CAPTURE_TEXT)
		return snprintf(field, column->size, "%s", text) >= 0;
	free(*(char **)field);
	*(char **)field = strdup(text);
	return *(char **)field;
}

static int read_row(struct capture_rows *rows, void *row)
{
	const struct capture_column *columns = rows->table->columns;
	sqlite3_stmt *statement = rows->statement;
	int result = sqlite3_step(statement);
	bool is_valid = true;

	if (result != SQLITE_ROW && result != SQLITE_DONE)
		return capture_file_error(rows->file);
	if (result == SQLITE_DONE || (__u64)sqlite3_column_int64(statement, 0) != rows->next)
		return capture_damaged(rows->file, "row %llu of '%s' is missing", rows->next,
				       rows->table->name);
	for (int i = 0; is_valid && columns[i].name; i++)
		is_valid = load(statement, i + 2, &columns[i], row);
	if (!is_valid || sqlite3_column_int64(statement, 1) != crc_of(rows, row))
		return capture_damaged(rows->file, "row %llu of '%s' fails its check", rows->next,
				       rows->table->name);
	for (int i = 0; columns[i].name; i++) {
		if (columns[i].type == CAPTURE_TEXT)
			capture_make_printable((char *)row + columns[i].offset);
	}
	advance(rows, sqlite3_column_int64(statement, 1));
	return 0;
}

int capture_rows_read(struct capture_rows *rows, void *row)
{
	int attempts = 0, error = read_row(rows, row);

	while (error) {
		capture_rows_end(rows);
		if (!capture_file_retry(rows->file, &attempts))
			break;
		error = select_from_next(rows) ?: read_row(rows, row);
	}
	return error;
}

int capture_table_write(struct capture_file *file, const struct capture_table *table,
			const void *array, size_t count, size_t size)
{
	struct capture_rows rows;
	int error = capture_rows_begin_writing(&rows, file, table);

	for (size_t i = 0; !error && i < count; i++)
		error = capture_rows_write(&rows, (const char *)array + i * size);
	capture_rows_end(&rows);
	return error;
}

int capture_table_read(struct capture_file *file, const struct capture_table *table, void *array,
		       size_t count, size_t size)
{
	struct capture_rows rows;
	int error = capture_rows_begin_reading(&rows, file, table);

	for (size_t i = 0; !error && i < count; i++)
		error = capture_rows_read(&rows, (char *)array + i * size);
	capture_rows_end(&rows);
	return error;
}

int capture_table_append(struct capture_file *file, const struct capture_table *table, __u64 *count,
			 const void *row)
{
	struct capture_rows rows;
	int error = capture_rows_begin_writing(&rows, file, table);

	rows.next = *count;
	error = error ?: capture_file_execute(file, "BEGIN") ?: capture_rows_write(&rows, row);
	capture_rows_end(&rows);
	error = error ?: capture_file_commit(file);
	*count += !error;
	return error;
}
