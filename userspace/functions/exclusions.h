/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lists of functions not to hook, as text (docs/functions.md). Errors are as in libxpmu. */
#ifndef XPMU_FUNCTIONS_EXCLUSIONS_H
#define XPMU_FUNCTIONS_EXCLUSIONS_H

#include <stdio.h>

#include "userspace/symbols/symbols.h"

#define EXCLUSIONS_MAX_BYTES (16 << 20)

/**
 * struct exclusion - a line of a list
 * @text: all of it.
 * @entry: without the comment and the space around it; empty if the line has no more than those.
 * @module: a glob, or NULL for every module.
 * @function: a name or a glob.
 * @comment: may be empty.
 */
struct exclusion {
	char *text;
	const char *entry;
	const char *module;
	const char *function;
	const char *comment;
};

/* Zero it to begin with. No entry is in it twice. */
struct exclusions {
	struct exclusion *lines;
	size_t nr_lines;
	size_t nr_entries;
	struct exclusion_key *keys;
};

void exclusions_free(struct exclusions *list);

/* These return the number of entries that were new, or that were there. */
int exclusions_add(struct exclusions *list, const char *line);
int exclusions_remove(struct exclusions *list, const char *line);

/* Adds a file's new entries, each with the comments above it. "-" is standard input. */
int exclusions_read(struct exclusions *list, const char *path);
void exclusions_print(const struct exclusions *list, FILE *out);

/* Adds the user's lasting list, if there is one. */
int exclusions_read_own(struct exclusions *list);

/*
 * Replaces that list by what @change makes of it, or leaves it as it was. Updates take turns.
 * With @anew, it starts from an empty one. Returns what @change did.
 */
int exclusions_update_own(bool anew, int (*change)(struct exclusions *list, void *data),
			  void *data);

/* Sets @excluded[i] for each function of @module that the list names, and leaves the others. */
int exclusions_match(const struct exclusions *list, const struct symbols_module *module,
		     bool *excluded);

#endif
