// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <sys/param.h>

#include "cache.h"
#include "userspace/lib/hash.h"

#define LINES_PER_BLOCK 16

/* @touched has a bit for each byte. It is empty while @loader is NULL. */
struct way {
	__u64 line;
	__u64 touched;
	struct cache_use *loader;
};

/* What has ever been touched of some lines in a row. */
struct block {
	__u64 number;
	__u64 touched[LINES_PER_BLOCK];
	UT_hash_handle hh;
};

/* Each of @sets has the most recent way first. */
struct cache {
	struct block *blocks;
	struct cache_use footprint;
	size_t nr_sets;
	struct way sets[][CACHE_WAYS];
};

struct cache *cache_create(size_t bytes)
{
	size_t nr_sets = bytes / CACHE_LINE / CACHE_WAYS;
	struct cache *cache = calloc(1, sizeof(*cache) + nr_sets * sizeof(*cache->sets));

	if (cache)
		cache->nr_sets = nr_sets;
	return cache;
}

static int remember(struct cache *cache, __u64 line, __u64 bytes)
{
	__u64 number = line / LINES_PER_BLOCK, *touched;
	struct block *block;

	HASH_FIND(hh, cache->blocks, &number, sizeof(number), block);
	block = block ?: xpmu_hash_new(cache->blocks, number, number);
	if (!block)
		return xpmu_no_memory();
	touched = &block->touched[line % LINES_PER_BLOCK];
	cache->footprint.lines += !*touched;
	cache->footprint.bytes += __builtin_popcountll(bytes & ~*touched);
	*touched |= bytes;
	return 0;
}

static int touch_line(struct cache *cache, __u64 line, __u64 bytes, struct cache_use *loader)
{
	struct way *set = cache->sets[line % cache->nr_sets], way;
	size_t i = 0;

	while (i < CACHE_WAYS - 1 && (set[i].line != line || !set[i].loader))
		i++;
	way = set[i];
	if (way.line != line || !way.loader) {
		way = (struct way){ .line = line, .loader = loader };
		loader->lines++;
	}
	bytes &= ~way.touched;
	way.touched |= bytes;
	way.loader->bytes += __builtin_popcountll(bytes);
	memmove(set + 1, set, i * sizeof(*set));
	*set = way;
	return bytes ? remember(cache, line, bytes) : 0;
}

int cache_touch(struct cache *cache, const struct itrace_step *access, struct cache_use *loader)
{
	__u64 address = access->address, left = access->size;
	int error = 0;

	if (access->flags & ITRACE_PREFETCH)
		return touch_line(cache, address / CACHE_LINE, 0, loader);
	while (left && !error) {
		__u64 first = address % CACHE_LINE, size = MIN(left, CACHE_LINE - first);

		error = touch_line(cache, address / CACHE_LINE,
				   ~0ULL >> (CACHE_LINE - size) << first, loader);
		address += size;
		left -= size;
	}
	return error;
}

struct cache_use cache_finish(struct cache *cache)
{
	struct cache_use footprint = cache->footprint;

	xpmu_hash_free(cache->blocks, free);
	free(cache);
	return footprint;
}
