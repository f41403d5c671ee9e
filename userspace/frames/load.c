// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "store.h"
#include "userspace/capture/matrix.h"

/* Records are packed tightly, so a small file could ask for any amount. */
#define MAX_MIB 4096

struct loader {
	struct frames_capture *capture;
	struct capture_file *file;
	__u64 nr_bytes;
	__u64 nr_rows;
};

static int take(struct loader *loader, __u64 count, size_t size, void *pointer)
{
	const __u64 limit = (__u64)MAX_MIB << 20;
	void *memory;

	loader->nr_bytes += count < limit ? count * size : limit;
	if (loader->nr_bytes >= limit)
		return xpmu_fail(-EFBIG, "%s: it unpacks to more than %d MiB", loader->file->path,
				 MAX_MIB);
	memory = arena_array(&loader->capture->arena, count + 1, size);
	memcpy(pointer, &memory, sizeof(memory));
	return memory ? 0 : -ENOMEM;
}

static int unpack(struct loader *loader, const struct frames_layout *layout,
		  struct frames_records *records)
{
	size_t size = layout->nr_words * sizeof(__u64);
	struct capture_matrix matrix = {};
	int error;

	if (!records->count)
		return 0;
	error = take(loader, records->count, size, &records->words) ?:
			capture_matrix_init(&matrix, records->count, layout->nr_words);
	if (!error && !capture_matrix_unpack(&matrix, records->count, records->packed))
		error = capture_damaged(loader->file, "a row of '%s' cannot be unpacked",
					layout->table.name);
	if (!error)
		memcpy(records->words, matrix.words, records->count * size);
	capture_matrix_free(&matrix);
	return error;
}

/* Moves what the row points to into the arena. Its strings are freed even after a failure. */
static int adopt(struct loader *loader, const struct frames_layout *layout, void *row, int error)
{
	for (const struct capture_column *column = layout->table.columns; column->name; column++) {
		void *field = (char *)row + column->offset;
		struct capture_bytes *bytes = field;
		char *copy = NULL;

		if (column->type == CAPTURE_STRING) {
			char *text = *(char **)field;

			error = error ?: take(loader, strlen(text), 1, &copy);
			if (!error)
				capture_make_printable(memcpy(copy, text, strlen(text) + 1));
			free(text);
			*(char **)field = copy;
		} else if (!error && bytes == &((struct frames_records *)row)->packed) {
			error = unpack(loader, layout, row);
		} else if (!error && column->type == CAPTURE_BYTES && bytes->size) {
			error = take(loader, bytes->size, 1, &copy);
			bytes->data = error ? NULL : memcpy(copy, bytes->data, bytes->size);
		}
	}
	return error;
}

static int load_table(struct loader *loader, const struct frames_layout *layout)
{
	char *base = (char *)loader->capture, *array = NULL;
	struct capture_rows rows;
	int error = capture_rows_begin_reading(&rows, loader->file, &layout->table);

	error = error ?: take(loader, rows.count, layout->row_size, &array);
	for (__u64 i = 0; !error && i < rows.count; i++) {
		void *row = array + i * layout->row_size;

		error = adopt(loader, layout, row, capture_rows_read(&rows, row));
	}
	capture_rows_end(&rows);
	memcpy(base + layout->rows_offset, &array, sizeof(array));
	*(size_t *)(base + layout->count_offset) = rows.count;
	loader->nr_rows += rows.count;
	return error;
}

static bool frame_is_valid(const struct frames_capture *capture, const struct frames_frame_row *row)
{
	for (size_t i = 0; i < row->draws.count; i++) {
		const __u64 *draw = frames_draw_words(row, i);

		if (draw[FRAMES_DRAW_KIND] >= FRAMES_RENDER_PASS ||
		    draw[FRAMES_DRAW_RENDER_PASS] >= FRAMES_MAX_DRAWS ||
		    draw[FRAMES_DRAW_NAME] > capture->nr_texts ||
		    draw[FRAMES_DRAW_LABEL] > capture->nr_texts)
			return false;
	}
	return row->stream < capture->nr_streams;
}

static bool covers_draws(const struct frames_capture *capture, __u32 frame, __u32 count)
{
	return frame < capture->nr_frames &&
	       (!count || count >= capture->frames[frame].draws.count);
}

static bool trial_is_valid(const struct frames_capture *capture, const struct frames_trial_row *row)
{
	for (size_t i = 0; i < row->why_nots.count; i++) {
		if (row->why_nots.words[i] > capture->nr_texts)
			return false;
	}
	return covers_draws(capture, row->frame, row->why_nots.count) &&
	       row->variant < capture->nr_variants &&
	       (row == capture->trials || row[-1].frame <= row->frame);
}

static bool pass_is_valid(const struct frames_capture *capture, const struct frames_pass_row *row)
{
	return covers_draws(capture, row->frame, row->times.count) &&
	       row->variant < capture->nr_variants && row->series < capture->nr_variants &&
	       row->repeat < capture->setup->repeats &&
	       (row == capture->passes || row[-1].frame <= row->frame);
}

static bool value_is_valid(const struct frames_capture *capture, const struct frames_value_row *row)
{
	return (row->frame == FRAMES_NO_FRAME ?
			!row->draws.count :
			covers_draws(capture, row->frame, row->draws.count)) &&
	       (row == capture->values || row[-1].frame <= row->frame);
}

static bool is_consistent(const struct frames_capture *capture)
{
	bool is_valid = capture->nr_setup == 1 && capture->setup->repeats && capture->nr_variants &&
			capture->nr_variants <= FRAMES_MAX_VARIANTS;

	for (size_t i = 0; is_valid && i < capture->nr_frames; i++)
		is_valid = frame_is_valid(capture, &capture->frames[i]);
	for (size_t i = 0; is_valid && i < capture->nr_trials; i++)
		is_valid = trial_is_valid(capture, &capture->trials[i]);
	for (size_t i = 0; is_valid && i < capture->nr_passes; i++)
		is_valid = pass_is_valid(capture, &capture->passes[i]);
	for (size_t i = 0; is_valid && i < capture->nr_values; i++)
		is_valid = value_is_valid(capture, &capture->values[i]);
	for (size_t i = 0; is_valid && i < capture->nr_marks; i++)
		is_valid = capture->marks[i].stream < capture->nr_streams;
	return is_valid;
}

int frames_capture_read(struct frames_capture *capture, const char *path)
{
	struct loader loader = { .capture = capture };
	int error;

	*capture = (struct frames_capture){};
	error = capture_file_open(path, &loader.file) ?:
			capture_read_run(loader.file, FRAMES_KIND, &capture->run);
	if (!error)
		error = capture_read_ending(loader.file, &capture->ending);
	error = error < 0 ? error : 0;
	/* Backwards, so that a run that goes on meanwhile leaves no reference dangling. */
	for (int i = FRAMES_NR_TABLES - 1; !error && i >= 0; i--)
		error = load_table(&loader, &frames_layouts[i]);
	if (!error && loader.nr_rows < capture->ending.nr_blocks)
		error = capture_damaged(loader.file, "it has %llu of its %llu rows", loader.nr_rows,
					capture->ending.nr_blocks);
	if (!error && !is_consistent(capture))
		error = capture_damaged(loader.file, "its tables do not agree");
	capture_file_close(loader.file);
	return error;
}

void frames_capture_free(struct frames_capture *capture)
{
	capture_run_free(&capture->run);
	arena_free(&capture->arena);
}
