/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Between catalog.c and the readers of each format. */
#ifndef XPMU_LIB_CATALOG_READER_H
#define XPMU_LIB_CATALOG_READER_H

#include "catalog.h"

#define XPMU_CATALOG_MAX_ALIASES 16
#define XPMU_CATALOG_MAX_GPUS 256

/* A counter as a file spells it. Any text may be NULL. */
struct xpmu_catalog_row {
	const char *name;
	const char *block;
	const char *index;
	const char *shift;
	const char *unit;
	const char *description;
	const char *machine_name;
	const char *streamline_name;
	const char **aliases;
	unsigned int aliases_count;
};

/**
 * struct xpmu_catalog_search - a walk over all that a source has
 * @gpu: the GPU whose catalog is wanted; NULL for the first.
 * @catalog: to be filled in, or NULL if only @gpus is wanted. Its gpu is set once it is found.
 * @gpus: all that the walk has met; ends in NULL.
 * @nr_gpus: how many.
 * @nr_catalogs: how many tables of counters they have.
 */
struct xpmu_catalog_search {
	const char *gpu;
	struct xpmu_catalog *catalog;
	char **gpus;
	unsigned int nr_gpus;
	unsigned int nr_catalogs;
};

/*
 * A reader tells of each GPU, first by its main name and then by any others. This returns 1 if the
 * reader is to fill the catalog in for it, 0 if not, or an error.
 */
int xpmu_catalog_offer(struct xpmu_catalog_search *search, const char *file, const char *gpu,
		       bool is_main_name);

/* Letter case, punctuation and a brand in front make no difference. */
bool xpmu_catalog_same_gpu(const char *first, const char *second);

/* Checks and copies. @file is for messages. */
int xpmu_catalog_add_counter(struct xpmu_catalog *catalog, const char *file,
			     const struct xpmu_catalog_row *row);

/* A copy with each run of white space as one blank; of NULL, an empty one. */
char *xpmu_catalog_copy_line(const char *text);

/* Returns 1 if @dir holds Arm's database, 0 if it does not, or an error. */
int xpmu_catalog_search_database(struct xpmu_catalog_search *search, const char *dir);

/* Walks the shipped catalog of the GPU called @name, if there is one; or, given NULL, all. */
int xpmu_catalog_search_shipped(struct xpmu_catalog_search *search, const char *name);
int xpmu_catalog_search_file(struct xpmu_catalog_search *search, const char *path);

#endif
