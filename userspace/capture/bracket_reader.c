// SPDX-License-Identifier: GPL-2.0-or-later
/* Nothing in a file is trusted, not even with the right CRC. */
#include <stdlib.h>

#include "brackets.h"

#define MAX_TIME_NS (1ULL << 62)

struct column {
	__u32 counter;
};

#define ROW struct column
static const struct capture_column column_columns[] = {
	CAPTURE_NUMBER("counter", counter, CAPTURE_MAX_COUNTERS),
	{},
};
#undef ROW

#define ROW struct bracket_name
static const struct capture_column name_columns[] = {
	CAPTURE_NUMBER("type", type, BRACKET_FRAME),
	CAPTURE_FIELD("name", name, TEXT),
	CAPTURE_FIELD("module", module, TEXT),
	{},
};
#undef ROW

#define ROW struct bracket_thread
static const struct capture_column thread_columns[] = {
	CAPTURE_NUMBER("process", process, 0),
	CAPTURE_NUMBER("thread", thread, 0),
	CAPTURE_FIELD("name", name, TEXT),
	{},
};
#undef ROW

#define ROW struct bracket_block
static const struct capture_column block_columns[] = {
	CAPTURE_NUMBER("nr_brackets", nr_brackets, BRACKET_MAX_ROWS),
	CAPTURE_NUMBER("lost", lost, 0),
	CAPTURE_NUMBER("is_last", is_last, 1),
	CAPTURE_FIELD("brackets", brackets, BYTES),
	{},
};
#undef ROW

const struct capture_table bracket_column_table = { "bracket_columns", column_columns, false };
const struct capture_table bracket_name_table = { "bracket_names", name_columns, false };
const struct capture_table bracket_thread_table = { "bracket_threads", thread_columns, false };
const struct capture_table bracket_block_table = { "bracket_blocks", block_columns, false };

/* Returns the array, for the caller to free, and leaves @error alone unless it is the first. */
static void *read_all(struct capture_file *file, const struct capture_table *table, size_t size,
		      size_t max, size_t *count, int *error)
{
	struct capture_rows rows;
	char *array = NULL;

	if (*error)
		return NULL;
	*error = capture_rows_begin_reading(&rows, file, table);
	if (!*error && rows.count > max)
		*error = capture_damaged(file, "'%s' has too many rows", table->name);
	if (!*error) {
		array = calloc(rows.count + 1, size);
		*error = array ? 0 : xpmu_no_memory();
	}
	for (; !*error && *count < rows.count; ++*count)
		*error = capture_rows_read(&rows, array + *count * size);
	capture_rows_end(&rows);
	return array;
}

static int count_blocks(struct capture_brackets *brackets)
{
	const struct capture *capture = brackets->capture;
	struct bracket_block block = {};
	struct capture_rows rows;
	int error = capture_rows_begin_reading(&rows, capture->file, &bracket_block_table);

	for (; !error && brackets->nr_blocks < rows.count; brackets->nr_blocks++) {
		error = capture_rows_read(&rows, &block);
		brackets->count += block.nr_brackets;
		brackets->lost += block.lost;
	}
	capture_rows_end(&rows);
	if (!error && !block.is_last && !capture->ending.failure[0])
		return capture_damaged(capture->file, "its last brackets are missing");
	return error;
}

int capture_brackets_read(const struct capture *capture, struct capture_brackets *brackets)
{
	struct capture_file *file = capture->file;
	bool has_names, has_blocks = false;
	int attempts = 0, error;

	*brackets = (struct capture_brackets){ .capture = capture };
	do {
		error = capture_file_has(file, "bracket_names", &has_names) ?:
				capture_file_has(file, "bracket_blocks", &has_blocks);
	} while (error && capture_file_retry(file, &attempts));
	if (error || (!has_names && !has_blocks))
		return error;

	/* Blocks come first, so that a recording that goes on has all their names. */
	error = count_blocks(brackets);
	brackets->columns = read_all(file, &bracket_column_table, sizeof(*brackets->columns),
				     BRACKET_MAX_COLUMNS, &brackets->nr_columns, &error);
	brackets->names = read_all(file, &bracket_name_table, sizeof(*brackets->names),
				   BRACKET_MAX_NAMES, &brackets->nr_names, &error);
	brackets->threads = read_all(file, &bracket_thread_table, sizeof(*brackets->threads),
				     BRACKET_MAX_THREADS, &brackets->nr_threads, &error);
	for (size_t i = 0; !error && i < brackets->nr_columns; i++) {
		if (brackets->columns[i] >= capture->run.nr_counters)
			error = capture_damaged(file, "a column of its brackets has no counter");
	}
	return error;
}

void capture_brackets_free(struct capture_brackets *brackets)
{
	free(brackets->columns);
	free(brackets->names);
	free(brackets->threads);
}

static bool unpack(const struct capture_brackets *brackets, const struct bracket_block *block,
		   struct capture_matrix *matrix)
{
	if (block->nr_brackets &&
	    !capture_matrix_unpack(matrix, block->nr_brackets, block->brackets))
		return false;
	for (size_t i = 0; i < block->nr_brackets; i++) {
		const struct bracket *bracket = (void *)capture_matrix_row(matrix, i);

		if (bracket->name >= brackets->nr_names || bracket->ending > BRACKET_JUMPED ||
		    (bracket->process | bracket->thread | bracket->depth) >> 32 ||
		    (bracket->start_ns | bracket->length_ns) >= MAX_TIME_NS)
			return false;
	}
	return true;
}

int capture_brackets_walk(const struct capture_brackets *brackets,
			  int (*visit)(const struct bracket *bracket, void *data), void *data)
{
	struct capture_file *file = brackets->capture->file;
	struct capture_matrix matrix = {};
	struct capture_rows rows = {};
	int result;

	if (!brackets->nr_blocks)
		return 0;
	result =
		capture_matrix_init(&matrix, BRACKET_MAX_ROWS, BRACKET_WORDS + brackets->nr_columns) ?:
			capture_rows_begin_reading(&rows, file, &bracket_block_table);
	while (!result && rows.next < brackets->nr_blocks) {
		struct bracket_block block = {};

		result = capture_rows_read(&rows, &block);
		if (!result && !unpack(brackets, &block, &matrix))
			result = capture_damaged(file, "block %llu of its brackets is malformed",
						 rows.next - 1);
		for (size_t i = 0; !result && i < block.nr_brackets; i++)
			result = visit((void *)capture_matrix_row(&matrix, i), data);
	}
	capture_rows_end(&rows);
	capture_matrix_free(&matrix);
	return result;
}
