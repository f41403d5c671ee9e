// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "matrix.h"
#include "userspace/lib/unit.h"

#define VARINT_MAX 10
#define COUNTED_ALL 1000000

enum column_coding {
	COLUMN_CONSTANT,
	COLUMN_STEPS
};

static size_t plain_size(const struct capture_matrix *matrix)
{
	return matrix->nr_columns * (1 + matrix->max_rows * VARINT_MAX);
}

int capture_matrix_init(struct capture_matrix *matrix, size_t max_rows, size_t nr_columns)
{
	matrix->nr_columns = nr_columns;
	matrix->max_rows = MIN(max_rows, CAPTURE_MAX_WORDS / nr_columns);
	matrix->words = calloc(matrix->max_rows * nr_columns, sizeof(*matrix->words));
	matrix->plain = malloc(plain_size(matrix));
	return matrix->words && matrix->plain ? 0 : xpmu_no_memory();
}

void capture_matrix_free(struct capture_matrix *matrix)
{
	if (matrix->packed)
		deflateEnd(&matrix->deflater);
	free(matrix->words);
	free(matrix->plain);
	free(matrix->packed);
}

static __u8 *put_varint(__u8 *out, __u64 number)
{
	for (; number >= 0x80; number >>= 7)
		*out++ = number | 0x80;
	*out++ = number;
	return out;
}

/* NULL if it runs past @end. */
static const __u8 *get_varint(const __u8 *in, const __u8 *end, __u64 *number)
{
	*number = 0;
	for (unsigned int shift = 0; in < end && shift < 64; shift += 7) {
		*number |= (__u64)(*in & 0x7f) << shift;
		if (*in++ < 0x80)
			return in;
	}
	return NULL;
}

static __u8 *put_column(__u8 *out, const __u64 *column, size_t nr_rows, size_t stride)
{
	__u64 before = 0;
	size_t same = 1;

	while (same < nr_rows && column[same * stride] == column[0])
		same++;
	*out++ = same == nr_rows ? COLUMN_CONSTANT : COLUMN_STEPS;
	if (same == nr_rows)
		return put_varint(out, column[0]);
	for (size_t row = 0; row < nr_rows; row++) {
		__u64 step = column[row * stride] - before;

		out = put_varint(out, step << 1 ^ -(step >> 63));
		before += step;
	}
	return out;
}

static const __u8 *skip_varints(const __u8 *in, const __u8 *end, size_t count)
{
	/* Each has at least one byte, and a loop of a known length is much the faster. */
	while (count && count <= (size_t)(end - in)) {
		for (const __u8 *stop = in + count; in < stop; in++)
			count -= *in < 0x80;
	}
	return count ? NULL : in;
}

static const __u8 *get_column(const __u8 *in, const __u8 *end, const struct capture_matrix *matrix,
			      size_t index)
{
	size_t nr_rows = matrix->nr_rows, stride = matrix->nr_columns;
	__u64 *column = matrix->words + index, word = 0, step;
	__u8 coding;

	if (in == end || *in > COLUMN_STEPS)
		return NULL;
	coding = *in++;
	if (matrix->skipped && matrix->skipped[index])
		return skip_varints(in, end, coding == COLUMN_STEPS ? nr_rows : 1);
	if (coding == COLUMN_CONSTANT)
		in = get_varint(in, end, &word);
	for (size_t row = 0; in && row < nr_rows; row++) {
		if (coding == COLUMN_STEPS) {
			in = get_varint(in, end, &step);
			word += step >> 1 ^ -(step & 1);
		}
		column[row * stride] = word;
	}
	return in;
}

/* Noise has no repeats worth a search, so Z_RLE is both faster and no larger. */
static int start_deflater(struct capture_matrix *matrix)
{
	enum {
		WINDOW_BITS = 12,
		MEMORY_LEVEL = 6
	};

	if (deflateInit2(&matrix->deflater, 1, Z_DEFLATED, WINDOW_BITS, MEMORY_LEVEL, Z_RLE))
		return xpmu_no_memory();
	matrix->packed = malloc(deflateBound(&matrix->deflater, plain_size(matrix)));
	if (matrix->packed)
		return 0;
	deflateEnd(&matrix->deflater);
	return xpmu_no_memory();
}

int capture_matrix_pack(struct capture_matrix *matrix, struct capture_bytes *packed)
{
	int error = matrix->packed ? 0 : start_deflater(matrix);
	z_stream *stream = &matrix->deflater;
	__u8 *end = matrix->plain;

	if (error)
		return error;
	for (size_t i = 0; i < matrix->nr_columns; i++)
		end = put_column(end, matrix->words + i, matrix->nr_rows, matrix->nr_columns);
	deflateReset(stream);
	stream->next_in = matrix->plain;
	stream->avail_in = end - matrix->plain;
	stream->next_out = matrix->packed;
	stream->avail_out = deflateBound(stream, plain_size(matrix));
	if (deflate(stream, Z_FINISH) != Z_STREAM_END)
		return xpmu_fail(-EIO, "cannot compress samples");
	*packed = (struct capture_bytes){ matrix->packed, stream->total_out };
	return 0;
}

bool capture_matrix_unpack(struct capture_matrix *matrix, size_t nr_rows,
			   struct capture_bytes packed)
{
	const __u8 *in = matrix->plain;
	uLongf size = plain_size(matrix);

	if (nr_rows > matrix->max_rows || !packed.size ||
	    uncompress(matrix->plain, &size, packed.data, packed.size))
		return false;
	matrix->nr_rows = nr_rows;
	for (size_t i = 0; in && i < matrix->nr_columns; i++)
		in = get_column(in, matrix->plain + size, matrix, i);
	return in == matrix->plain + size;
}

void capture_value_store(const struct xpmu_counter_spec *spec, const struct xpmu_value *value,
			 __u64 words[VALUE_WORDS])
{
	bool has_value = !isnan(value->value);
	bool has_mean = has_value && spec->kind == XPMU_KIND_GAUGE &&
			value->value != xpmu_in_unit((double)value->count, spec->scale);

	words[VALUE_STATUS] = value->status;
	words[VALUE_COUNTED] = has_value ? MAX((__u32)(value->counted * COUNTED_ALL), 1) : 0;
	words[VALUE_COUNT] = value->count;
	words[VALUE_MEAN] = has_mean ? capture_bits_of(value->value) : 0;
}

bool capture_value_load(const struct xpmu_counter_spec *spec, const __u64 words[VALUE_WORDS],
			struct xpmu_value *value)
{
	*value = (struct xpmu_value){
		.count = words[VALUE_COUNT],
		.counted = (double)(__u32)words[VALUE_COUNTED] / COUNTED_ALL,
		.status = words[VALUE_STATUS],
	};
	if (!words[VALUE_COUNTED])
		value->value = NAN;
	else if (words[VALUE_MEAN])
		value->value = capture_number_of(words[VALUE_MEAN]);
	else
		value->value = xpmu_in_unit((double)value->count, spec->scale);
	return words[VALUE_STATUS] <= XPMU_STATUS_GONE && words[VALUE_COUNTED] <= COUNTED_ALL;
}
