// SPDX-License-Identifier: GPL-2.0-or-later
#include "packed.h"

/* Part of the format. A matrix of this many stays in the cache while its columns are walked. */
#define MAX_RECORDS 4096

struct block {
	__u32 nr_records;
	struct capture_bytes records;
};

const struct capture_column capture_packed_columns[] = {
	CAPTURE_COLUMN(struct block, "nr_records", nr_records, CAPTURE_UNSIGNED, MAX_RECORDS),
	CAPTURE_COLUMN(struct block, "records", records, CAPTURE_BYTES, 0),
	{},
};

int capture_packed_begin_writing(struct capture_packed *packed, struct capture_file *file,
				 const struct capture_table *table, size_t nr_words)
{
	*packed = (struct capture_packed){};
	return capture_matrix_init(&packed->matrix, MAX_RECORDS, nr_words) ?:
		       capture_rows_begin_writing(&packed->rows, file, table);
}

int capture_packed_begin_reading(struct capture_packed *packed, struct capture_file *file,
				 const struct capture_table *table, size_t nr_words)
{
	*packed = (struct capture_packed){};
	return capture_matrix_init(&packed->matrix, MAX_RECORDS, nr_words) ?:
		       capture_rows_begin_reading(&packed->rows, file, table);
}

void capture_packed_end(struct capture_packed *packed)
{
	capture_rows_end(&packed->rows);
	capture_matrix_free(&packed->matrix);
}

int capture_packed_flush(struct capture_packed *packed)
{
	struct block block = { .nr_records = packed->matrix.nr_rows };
	int error;

	if (!block.nr_records)
		return 0;
	error = capture_matrix_pack(&packed->matrix, &block.records);
	packed->matrix.nr_rows = 0;
	return error ?: capture_rows_write(&packed->rows, &block);
}

int capture_packed_write(struct capture_packed *packed, const __u64 *words)
{
	struct capture_matrix *matrix = &packed->matrix;

	memcpy(capture_matrix_row(matrix, matrix->nr_rows++), words,
	       matrix->nr_columns * sizeof(*words));
	return matrix->nr_rows == matrix->max_rows ? capture_packed_flush(packed) : 0;
}

int capture_packed_read(struct capture_packed *packed, const __u64 **words)
{
	struct capture_rows *rows = &packed->rows;

	if (packed->next == packed->matrix.nr_rows) {
		struct block block = {};
		int error = capture_rows_read(rows, &block);

		if (error)
			return error;
		if (!block.nr_records ||
		    !capture_matrix_unpack(&packed->matrix, block.nr_records, block.records))
			return capture_damaged(rows->file, "row %llu of '%s' cannot be unpacked",
					       rows->next - 1, rows->table->name);
		packed->next = 0;
	}
	*words = capture_matrix_row(&packed->matrix, packed->next++);
	return 0;
}
