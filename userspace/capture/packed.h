/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A table of any number of records of 64-bit words. Each of its rows is a matrix of some thousands
 * of them. Errors are as in libxpmu.
 */
#ifndef XPMU_CAPTURE_PACKED_H
#define XPMU_CAPTURE_PACKED_H

#include "matrix.h"

/* Those of every such table. */
extern const struct capture_column capture_packed_columns[];

/* @next is the matrix's row that is read next. */
struct capture_packed {
	struct capture_rows rows;
	struct capture_matrix matrix;
	size_t next;
};

/* Call capture_packed_end() whatever these return. */
int capture_packed_begin_writing(struct capture_packed *packed, struct capture_file *file,
				 const struct capture_table *table, size_t nr_words);
int capture_packed_begin_reading(struct capture_packed *packed, struct capture_file *file,
				 const struct capture_table *table, size_t nr_words);
void capture_packed_end(struct capture_packed *packed);

int capture_packed_write(struct capture_packed *packed, const __u64 *words);

/* After the last record. */
int capture_packed_flush(struct capture_packed *packed);

/* @words last until the next call. With no record left, the capture is damaged. */
int capture_packed_read(struct capture_packed *packed, const __u64 **words);

#endif
