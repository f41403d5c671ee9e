// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>
#include <stdlib.h>

#include "brackets.h"
#include "userspace/lib/hash.h"

#define OVERFLOW_NAME "(too many names)"
#define NR_TYPES (BRACKET_FRAME + 1)

/* A name or a thread. A list's rows are in the order of their ids. */
struct row {
	UT_hash_handle hh;
	__u32 id;
	union {
		struct bracket_name name;
		struct bracket_thread thread;
	};
	char key[];
};

struct list {
	const struct capture_table *table;
	struct row *rows;
	struct row *unwritten;
};

struct bracket_writer {
	struct capture_file *file;
	const __u32 *columns;
	size_t nr_columns;
	struct list names;
	struct list threads;
	struct capture_matrix matrix;
	__u64 nr_blocks;
	__u64 count;
	__u64 lost;
	__u64 unwritten_lost;
};

int bracket_writer_create(struct capture_file *file, const __u32 *columns, size_t nr_columns,
			  struct bracket_writer **created)
{
	struct bracket_writer *writer = malloc(sizeof(*writer));

	if (!writer)
		return xpmu_no_memory();
	*writer = (struct bracket_writer){ .file = file,
					   .columns = columns,
					   .nr_columns = nr_columns,
					   .names.table = &bracket_name_table,
					   .threads.table = &bracket_thread_table };
	*created = writer;
	return capture_matrix_init(&writer->matrix, BRACKET_MAX_ROWS, BRACKET_WORDS + nr_columns);
}

void bracket_writer_free(struct bracket_writer *writer)
{
	if (!writer)
		return;
	xpmu_hash_free(writer->names.rows, free);
	xpmu_hash_free(writer->threads.rows, free);
	capture_matrix_free(&writer->matrix);
	free(writer);
}

static struct row *find_row(const struct list *list, const void *key, size_t size)
{
	struct row *row;

	HASH_FIND(hh, list->rows, key, size, row);
	return row;
}

static struct row *add_row(struct list *list, const void *key, size_t size)
{
	struct row *row = calloc(1, sizeof(*row) + size);

	if (!row)
		return NULL;
	row->id = HASH_COUNT(list->rows);
	memcpy(row->key, key, size);
	if (!xpmu_hash_add(list->rows, row, row->key, size)) {
		free(row);
		return NULL;
	}
	list->unwritten = list->unwritten ?: row;
	return row;
}

static char *append(char *key, const char *text)
{
	char *end = mempcpy(key, text, strnlen(text, XPMU_TEXT_SIZE - 1));

	*end = '\0';
	return end + 1;
}

static size_t key_of(char *key, enum bracket_type type, const char *name, const char *module)
{
	key[0] = type;
	return append(append(key + 1, name), module) - key;
}

int bracket_writer_name(struct bracket_writer *writer, enum bracket_type type, const char *name,
			const char *module)
{
	char key[sizeof(struct bracket_name)];
	size_t size = key_of(key, type, name, module);
	struct row *row = find_row(&writer->names, key, size);

	if (!row && HASH_COUNT(writer->names.rows) >= BRACKET_MAX_NAMES - NR_TYPES) {
		name = OVERFLOW_NAME;
		module = "";
		size = key_of(key, type, name, module);
		row = find_row(&writer->names, key, size);
	}
	if (row)
		return row->id;
	row = add_row(&writer->names, key, size);
	if (!row)
		return xpmu_no_memory();
	row->name.type = type;
	append(row->name.name, name);
	append(row->name.module, module);
	return row->id;
}

int bracket_writer_thread(struct bracket_writer *writer, const struct bracket_thread *thread)
{
	__u64 key = (__u64)thread->process << 32 | thread->thread;
	struct row *row;

	if (find_row(&writer->threads, &key, sizeof(key)) ||
	    HASH_COUNT(writer->threads.rows) == BRACKET_MAX_THREADS)
		return 0;
	row = add_row(&writer->threads, &key, sizeof(key));
	if (!row)
		return xpmu_no_memory();
	row->thread = *thread;
	row->thread.name[BRACKET_THREAD_NAME_SIZE - 1] = '\0';
	return 0;
}

int bracket_writer_add(struct bracket_writer *writer, const struct bracket *bracket,
		       const __u64 *counts)
{
	struct capture_matrix *matrix = &writer->matrix;
	struct bracket *row = (struct bracket *)capture_matrix_row(matrix, matrix->nr_rows++);

	*row = *bracket;
	row->inexact &= row->measured;
	for (size_t i = 0; i < writer->nr_columns; i++)
		row->counts[i] = bracket->measured >> i & 1 ? counts[i] : 0;
	writer->count++;
	return matrix->nr_rows == matrix->max_rows ? bracket_writer_flush(writer, false) : 0;
}

void bracket_writer_lose(struct bracket_writer *writer, __u64 count)
{
	writer->lost += count;
	writer->unwritten_lost += count;
}

static int create_tables(const struct bracket_writer *writer)
{
	struct capture_file *file = writer->file;
	int error = capture_table_create(file, &bracket_column_table) ?:
			    capture_table_create(file, &bracket_name_table);

	error = error ?: capture_table_create(file, &bracket_thread_table);
	error = error ?: capture_table_create(file, &bracket_block_table);
	return error ?:
		       capture_table_write(file, &bracket_column_table, writer->columns,
					   writer->nr_columns, sizeof(*writer->columns));
}

static int write_list(struct capture_file *file, struct list *list)
{
	struct capture_rows rows;
	int error;

	if (!list->unwritten)
		return 0;
	error = capture_rows_begin_writing(&rows, file, list->table);
	rows.next = list->unwritten->id;
	for (; !error && list->unwritten; list->unwritten = list->unwritten->hh.next)
		error = capture_rows_write(&rows, &list->unwritten->name);
	capture_rows_end(&rows);
	return error;
}

static int write_block(struct bracket_writer *writer, bool is_last)
{
	struct bracket_block block = { writer->matrix.nr_rows, writer->unwritten_lost, is_last,
				       (struct capture_bytes){ "", 0 } };
	struct capture_rows rows;
	int error = capture_rows_begin_writing(&rows, writer->file, &bracket_block_table);

	if (!error && block.nr_brackets)
		error = capture_matrix_pack(&writer->matrix, &block.brackets);
	rows.next = writer->nr_blocks++;
	error = error ?: capture_rows_write(&rows, &block);
	capture_rows_end(&rows);
	return error;
}

int bracket_writer_flush(struct bracket_writer *writer, bool is_last)
{
	struct capture_file *file = writer->file;
	int error;

	if (!writer->matrix.nr_rows && !writer->unwritten_lost && !(is_last && writer->nr_blocks))
		return 0;
	error = capture_file_execute(file, "BEGIN");
	if (!error && !writer->nr_blocks)
		error = create_tables(writer);
	error = error ?: write_list(file, &writer->names) ?: write_list(file, &writer->threads);
	error = error ?: write_block(writer, is_last) ?: capture_file_commit(file);
	writer->matrix.nr_rows = 0;
	writer->unwritten_lost = 0;
	return error;
}

__u64 bracket_writer_count(const struct bracket_writer *writer)
{
	return writer->count;
}

__u64 bracket_writer_lost(const struct bracket_writer *writer)
{
	return writer->lost;
}
