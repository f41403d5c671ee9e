/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The steps of profile_write() and profile_read(), for a kind of capture that has tables of its own
 * besides a profile's. Errors are as in libxpmu.
 */
#ifndef XPMU_FUNCTIONS_STORE_H
#define XPMU_FUNCTIONS_STORE_H

#include "profile.h"

/* Of any one table. */
#define PROFILE_MAX_ROWS (1U << 27)

/* Leaves the first transaction open. */
int profile_write_tables(struct capture_file *file, const struct profile *profile);
int profile_write_ending(struct capture_file *file, const struct profile *profile);

/*
 * Edges come out ordered by function, thread, CPU and caller, and buckets by function, thread and
 * time, with no key twice. Call profile_free() whatever it returns.
 */
int profile_read_tables(struct capture_file *file, const char *kind, struct profile *profile);

/* Write each key once. The writers set @count to the number of records, and the readers take it. */
int profile_write_edges(struct capture_file *file, const struct profile *profile, size_t *count);
int profile_write_buckets(struct capture_file *file, const struct profile *profile, size_t *count);
int profile_read_edges(struct capture_file *file, struct profile *profile, size_t count);
int profile_read_buckets(struct capture_file *file, struct profile *profile, size_t count);

/* Adds all but the key. A @sum starts as PROFILE_NO_CALLS. */
void profile_edge_add(struct profile_edge *sum, const struct profile_edge *edge);

#define PROFILE_NO_CALLS ((struct profile_edge){ .min_ns = ~0ULL })

#endif
