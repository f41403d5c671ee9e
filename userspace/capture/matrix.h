/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Packs a matrix of 64-bit words into few bytes, and counters' values into such words. */
#ifndef XPMU_CAPTURE_MATRIX_H
#define XPMU_CAPTURE_MATRIX_H

#include <string.h>
#include <zlib.h>

#include "capture.h"
#include "rows.h"

#define CAPTURE_MAX_WORDS (1U << 19)

/* The columns of a value. */
enum {
	VALUE_STATUS,
	VALUE_COUNTED,
	VALUE_COUNT,
	VALUE_MEAN,
	VALUE_WORDS
};

/* Those of a sample. Each counter's value follows. */
enum {
	SAMPLE_LENGTH,
	SAMPLE_LOST,
	SAMPLE_VALUES
};

/* Those of a block's summary, which has a row for each counter and each metric. */
enum {
	SUMMARY_TOTAL,
	SUMMARY_VALUE = SUMMARY_TOTAL + VALUE_WORDS,
	SUMMARY_LOW = SUMMARY_VALUE + VALUE_WORDS,
	SUMMARY_HIGH,
	SUMMARY_STATUSES,
	SUMMARY_WORDS
};

/**
 * struct capture_matrix - zero it, then give it a shape
 * @words: row after row.
 * @nr_rows: in use.
 * @nr_columns: of each.
 * @max_rows: that there is room for.
 * @skipped: NULL, or for each column whether unpacking leaves its words alone.
 * @plain: room for the variable-length numbers.
 * @packed: room for them after compression, once that has been needed.
 * @deflater: set up along with @packed.
 */
struct capture_matrix {
	__u64 *words;
	size_t nr_rows;
	size_t nr_columns;
	size_t max_rows;
	const bool *skipped;
	__u8 *plain;
	__u8 *packed;
	z_stream deflater;
};

/* @max_rows is cut down to what CAPTURE_MAX_WORDS allows. */
int capture_matrix_init(struct capture_matrix *matrix, size_t max_rows, size_t nr_columns);
void capture_matrix_free(struct capture_matrix *matrix);

static inline __u64 *capture_matrix_row(const struct capture_matrix *matrix, size_t row)
{
	return matrix->words + row * matrix->nr_columns;
}

/* @packed lasts until the next call. */
int capture_matrix_pack(struct capture_matrix *matrix, struct capture_bytes *packed);

/* False unless @packed holds exactly @nr_rows rows, and those fit. */
bool capture_matrix_unpack(struct capture_matrix *matrix, size_t nr_rows,
			   struct capture_bytes packed);

void capture_value_store(const struct xpmu_counter_spec *spec, const struct xpmu_value *value,
			 __u64 words[VALUE_WORDS]);

/* False if the words are no value. */
bool capture_value_load(const struct xpmu_counter_spec *spec, const __u64 words[VALUE_WORDS],
			struct xpmu_value *value);

static inline __u64 capture_bits_of(double number)
{
	__u64 bits;

	memcpy(&bits, &number, sizeof(bits));
	return bits;
}

static inline double capture_number_of(__u64 bits)
{
	double number;

	memcpy(&number, &bits, sizeof(number));
	return number;
}

#endif
