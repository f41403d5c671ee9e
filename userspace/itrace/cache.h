/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A model of a data cache: eight ways, of which the least recently used goes. A walk across a matrix
 * touches every byte in the end, so what tells is how much of a line is used while it is loaded.
 */
#ifndef XPMU_ITRACE_CACHE_H
#define XPMU_ITRACE_CACHE_H

#include "trace.h"

#define CACHE_LINE 64
#define CACHE_WAYS 8
#define CACHE_DEFAULT_BYTES (32 << 10)

/* So many lines, and so many of their bytes that were touched. */
struct cache_use {
	__u64 lines;
	__u64 bytes;
};

struct cache;

/* @bytes is a multiple of CACHE_LINE * CACHE_WAYS. It starts empty. NULL for lack of memory. */
struct cache *cache_create(size_t bytes);

/* A line that this loads is added to @loader, and so are its bytes, whoever touches them. */
int cache_touch(struct cache *cache, const struct itrace_step *access, struct cache_use *loader);

/* Frees it. Returns each line that was ever touched, once. */
struct cache_use cache_finish(struct cache *cache);

/* From 0 to 1, or NaN. */
static inline double cache_share(struct cache_use use)
{
	return use.lines ? (double)use.bytes / CACHE_LINE / (double)use.lines : __builtin_nan("");
}

#endif
