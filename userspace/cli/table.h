/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One table, printed as aligned text, as CSV with a header row, or as a JSON array of objects.
 * Give a row's cells in the order of the columns; the row ends with its last one.
 */
#ifndef XPMU_CLI_TABLE_H
#define XPMU_CLI_TABLE_H

#include "cli.h"

enum cli_format {
	CLI_TEXT,
	CLI_CSV,
	CLI_JSON,
};

/* Aligned to the right in text. */
#define CLI_RIGHT (1U << 0)
/* Left out of text. */
#define CLI_DATA_ONLY (1U << 1)
/* Left out of CSV and JSON. */
#define CLI_TEXT_ONLY (1U << 2)
/* Left out of text if the first rows that are printed have nothing in it. */
#define CLI_OPTIONAL (1U << 3)

/**
 * struct cli_column - a row of a table that ends in an empty one
 * @name: the CSV header and the JSON key. Text has it in capitals.
 * @flags: CLI_* bits.
 * @width: the least in text, which keeps columns still from one flush to the next.
 */
struct cli_column {
	const char *name;
	unsigned int flags;
	unsigned int width;
};

struct cli_table;

/* The columns are copied, but not their names. */
struct cli_table *cli_table_new(FILE *out, enum cli_format format,
				const struct cli_column *columns);

/* A missing value is NULL, "" or NaN. It is null in JSON, and otherwise empty. */
void cli_table_text(struct cli_table *table, const char *text);
void cli_table_integer(struct cli_table *table, __u64 number);
void cli_table_bool(struct cli_table *table, bool value);

/* Text has @decimals digits after the point. CSV and JSON have 15 significant ones. */
void cli_table_number(struct cli_table *table, double number, int decimals);

/* A count per second, in words for a column of text only. */
void cli_table_rate(struct cli_table *table, double rate, const char *unit);

/* From 0 to 1. Text has it as a percentage, and only if there is a value that it is about. */
void cli_table_share(struct cli_table *table, double share, bool has_value);

/* Prints the rows so far. More can follow, under the same header. */
void cli_table_flush(struct cli_table *table);

/* Prints the rest, and frees the table. */
void cli_table_end(struct cli_table *table);

#endif
