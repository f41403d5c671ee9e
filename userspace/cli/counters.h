/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the commands that collect counters share. */
#ifndef XPMU_CLI_COUNTERS_H
#define XPMU_CLI_COUNTERS_H

#include "options.h"

/* A mistake in --catalog or --gpu is one even where no GPU would have used them. */
void cli_check_catalog(const struct xpmu_context_options *options);

/* Checks the options of CLI_CATALOG_OPTIONS(), whose size need not be set, and opens a context. */
struct xpmu_context *cli_open_context(struct xpmu_context_options *options);

/* The counters of -e, or the default ones if there are none. */
struct xpmu_selection *cli_select(struct xpmu_context *context, const struct cli_list *events,
				  enum xpmu_mode mode);

/* The reasons that have been printed. Zero it, and free @said. */
struct cli_reasons {
	char (*said)[XPMU_TEXT_SIZE];
	size_t count;
};

/* A counter, and why it has no exact value; that is empty if there is nothing to say. */
struct cli_explanation {
	const char *name;
	const char *reason;
};

/* Prints each new reason once, after the names of the counters that it holds for. */
void cli_explain_each(struct cli_reasons *printed, const struct cli_explanation *items,
		      size_t count);

/* The same, with one of @reasons for each of the selection's counters. */
void cli_explain(struct cli_reasons *printed, const struct xpmu_selection *selection,
		 char (*reasons)[XPMU_TEXT_SIZE]);

#endif
