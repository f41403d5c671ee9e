// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdarg.h>
#include <stdlib.h>

#include "driver/model/env.h"
#include "store.h"
#include "userspace/capture/matrix.h"
#include "userspace/lib/hash.h"

#define COMMIT_NS (500 * XPMU_NS_PER_MS)
#define MAX_NOTES 200

struct known {
	UT_hash_handle hh;
	__u32 id;
	char text[];
};

struct frames_store {
	struct capture_file *file;
	struct capture_rows rows[FRAMES_NR_TABLES];
	__u32 counts[FRAMES_NR_TABLES];
	struct known *texts;
	struct known *notes;
	struct arena arena;
	bool in_transaction;
	__u64 committed_ns;
	int error;
	char message[XPMU_TEXT_SIZE];
};

int frames_store_create(const char *path, bool overwrite, const struct capture_run *run,
			struct frames_store **result)
{
	const struct capture_table *tables[FRAMES_NR_TABLES + 1] = {};
	struct frames_store *store = calloc(1, sizeof(*store));
	int error;

	*result = store;
	if (!store)
		return xpmu_no_memory();
	for (int i = 0; i < FRAMES_NR_TABLES; i++)
		tables[i] = &frames_layouts[i].table;
	error = capture_file_create(path, overwrite, &store->file);
	error = error ?: capture_create_tables(store->file, tables);
	store->in_transaction = true;
	return error ?: capture_table_write(store->file, &capture_run_table, run, 1, sizeof(*run));
}

static void end_statements(struct frames_store *store)
{
	for (int i = 0; i < FRAMES_NR_TABLES; i++)
		capture_rows_end(&store->rows[i]);
}

void frames_store_close(struct frames_store *store)
{
	if (!store)
		return;
	end_statements(store);
	capture_file_close(store->file);
	HASH_CLEAR(hh, store->texts);
	HASH_CLEAR(hh, store->notes);
	arena_free(&store->arena);
	free(store);
}

void frames_store_fail(struct frames_store *store, int error)
{
	if (!error || store->error)
		return;
	store->error = error;
	xpmu_set_reason(store->message, "%s", xpmu_error());
}

static int first_failure(const struct frames_store *store)
{
	return store->error ? xpmu_fail(store->error, "%s", store->message) : 0;
}

static int pack(struct capture_matrix *matrix, struct frames_records *records, size_t nr_words)
{
	int error;

	/* SQLite would store a NULL pointer as no value at all. */
	records->packed = (struct capture_bytes){ "", 0 };
	if (!records->count)
		return 0;
	error = capture_matrix_init(matrix, records->count, nr_words);
	if (error)
		return error;
	matrix->nr_rows = records->count;
	memcpy(matrix->words, records->words, records->count * nr_words * sizeof(__u64));
	return capture_matrix_pack(matrix, &records->packed);
}

__u32 frames_store_add(struct frames_store *store, enum frames_table table, void *row)
{
	const struct frames_layout *layout = &frames_layouts[table];
	struct capture_rows *rows = &store->rows[table];
	struct capture_matrix matrix = {};
	int error = store->error;

	if (!error && !store->in_transaction)
		error = capture_file_execute(store->file, "BEGIN");
	store->in_transaction = true;
	if (!error && !rows->statement) {
		error = capture_rows_begin_writing(rows, store->file, &layout->table);
		rows->next = store->counts[table];
	}
	error = error ?: pack(&matrix, row, layout->nr_words) ?: capture_rows_write(rows, row);
	capture_matrix_free(&matrix);
	frames_store_fail(store, error);
	return store->counts[table]++;
}

/* Its id is 0 if it is new. */
static struct known *look_up(struct frames_store *store, struct known **table, const char *text)
{
	size_t length = strlen(text);
	struct known *known;

	HASH_FIND(hh, *table, text, length, known);
	if (known)
		return known;
	known = arena_array(&store->arena, 1, sizeof(*known) + length + 1);
	if (known) {
		memcpy(known->text, text, length + 1);
		if (xpmu_hash_add(*table, known, known->text, length))
			return known;
	}
	frames_store_fail(store, xpmu_no_memory());
	return NULL;
}

__u32 frames_store_text(struct frames_store *store, const char *text)
{
	struct known *known = *text ? look_up(store, &store->texts, text) : NULL;

	if (known && !known->id)
		known->id = 1 + frames_store_add(store, FRAMES_TEXTS_TABLE,
						 &(struct frames_text_row){ .text = known->text });
	return known ? known->id : 0;
}

void frames_store_note(struct frames_store *store, const char *format, ...)
{
	char text[3 * XPMU_TEXT_SIZE];
	struct known *known;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (store->counts[FRAMES_NOTES_TABLE] == MAX_NOTES)
		return;
	known = look_up(store, &store->notes, text);
	if (known && !known->id)
		known->id = 1 + frames_store_add(store, FRAMES_NOTES_TABLE,
						 &(struct frames_note_row){ .text = text });
}

bool frames_store_has_results(const struct frames_store *store)
{
	return store->counts[FRAMES_PASSES_TABLE] || store->counts[FRAMES_MARKS_TABLE];
}

static void commit(struct frames_store *store)
{
	if (store->error || !store->in_transaction)
		return;
	end_statements(store);
	frames_store_fail(store, capture_file_commit(store->file));
	if (!store->error && !store->file->is_kept)
		frames_store_fail(store, capture_file_keep(store->file));
	store->in_transaction = false;
	store->committed_ns = xpmu_clock_ns();
}

int frames_store_commit(struct frames_store *store)
{
	if (frames_store_has_results(store) && xpmu_clock_ns() - store->committed_ns > COMMIT_NS)
		commit(store);
	return first_failure(store);
}

int frames_store_finish(struct frames_store *store, int exit_status, const char *failure)
{
	struct capture_ending ending = { .exit_status = exit_status };

	commit(store);
	end_statements(store);
	for (int i = 0; !store->error && i < FRAMES_NR_TABLES; i++)
		ending.nr_blocks += store->counts[i];
	xpmu_set_reason(ending.failure, "%s", store->error ? store->message : failure ?: "");
	if (store->file->is_kept)
		frames_store_fail(store, capture_write_ending(store->file, &ending));
	return first_failure(store);
}
