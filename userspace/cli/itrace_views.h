/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables of an instruction trace. Its page shows the same ones. */
#ifndef XPMU_CLI_ITRACE_VIEWS_H
#define XPMU_CLI_ITRACE_VIEWS_H

#include "table.h"
#include "userspace/itrace/analysis.h"

struct cli_itrace {
	struct capture_file *file;
	struct itrace trace;
	struct itrace_analysis analysis;
	size_t cache_bytes;
};

/* A row of a table that ends in an empty one. @print is NULL for the groups of @grouping. */
struct cli_itrace_view {
	const char *name;
	void (*print)(FILE *out, enum cli_format format, const struct cli_itrace *report,
		      size_t rows);
	enum itrace_grouping grouping;
};

extern const struct cli_itrace_view cli_itrace_views[];

/* NULL if there is none of that name. */
const struct cli_itrace_view *cli_itrace_find_view(const char *name);

/* The first @rows at most. */
void cli_itrace_print(FILE *out, enum cli_format format, const struct cli_itrace *report,
		      const struct cli_itrace_view *view, size_t rows);

#endif
