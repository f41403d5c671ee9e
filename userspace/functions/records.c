// SPDX-License-Identifier: GPL-2.0-or-later
/* The packed tables of docs/capture-format-functions.md. */
#include <stdlib.h>
#include <sys/param.h>

#include "store.h"
#include "userspace/capture/packed.h"
#include "userspace/capture/run.h"

/* Each value's inclusive and exclusive sums follow. */
enum {
	EDGE_FUNCTION,
	EDGE_THREAD,
	EDGE_CPU,
	EDGE_CALLER,
	EDGE_ENTRIES,
	EDGE_EXITS,
	EDGE_ABNORMAL,
	EDGE_MIN,
	EDGE_MAX,
	EDGE_VALUES
};

enum {
	BUCKET_FUNCTION,
	BUCKET_THREAD,
	BUCKET_LOW,
	BUCKET_WIDTH,
	BUCKET_CALLS,
	BUCKET_WORDS
};

static const struct capture_table edge_table = { "edges", capture_packed_columns, false };
static const struct capture_table bucket_table = { "buckets", capture_packed_columns, false };

struct key {
	__u64 major;
	__u64 minor;
	const void *row;
};

static struct key edge_key(const void *rows, size_t index)
{
	const struct profile_edge *edge = (const struct profile_edge *)rows + index;

	return (struct key){ (__u64)edge->function << 32 | edge->thread,
			     (__u64)edge->cpu << 32 | (__u32)(edge->caller + 1), edge };
}

static struct key bucket_key(const void *rows, size_t index)
{
	const struct profile_bucket *bucket = (const struct profile_bucket *)rows + index;

	return (struct key){ (__u64)bucket->function << 32 | bucket->thread, bucket->low_ns,
			     bucket };
}

static int by_key(const void *left, const void *right)
{
	const struct key *a = left, *b = right;

	if (a->major != b->major)
		return a->major < b->major ? -1 : 1;
	return (a->minor > b->minor) - (a->minor < b->minor);
}

void profile_edge_add(struct profile_edge *sum, const struct profile_edge *edge)
{
	sum->entries += edge->entries;
	sum->exits += edge->exits;
	sum->abnormal_exits += edge->abnormal_exits;
	if (edge->min_ns <= edge->max_ns) {
		sum->min_ns = MIN(sum->min_ns, edge->min_ns);
		sum->max_ns = MAX(sum->max_ns, edge->max_ns);
	}
	for (size_t i = 0; i < PROFILE_MAX_VALUES; i++) {
		sum->inclusive[i] += edge->inclusive[i];
		sum->exclusive[i] += edge->exclusive[i];
	}
}

static size_t edge_words(const struct profile *profile)
{
	return EDGE_VALUES + 2 * (1 + profile->nr_counters);
}

static void pack_edges(const struct key *keys, size_t count, __u64 *words)
{
	const struct profile_edge *first = keys->row;
	struct profile_edge sum = PROFILE_NO_CALLS;

	for (size_t i = 0; i < count; i++)
		profile_edge_add(&sum, keys[i].row);
	words[EDGE_FUNCTION] = first->function;
	words[EDGE_THREAD] = first->thread;
	words[EDGE_CPU] = first->cpu;
	words[EDGE_CALLER] = (__u32)(first->caller + 1);
	words[EDGE_ENTRIES] = sum.entries;
	words[EDGE_EXITS] = sum.exits;
	words[EDGE_ABNORMAL] = sum.abnormal_exits;
	words[EDGE_MIN] = sum.min_ns;
	words[EDGE_MAX] = sum.max_ns;
	for (size_t i = 0; i < PROFILE_MAX_VALUES; i++) {
		words[EDGE_VALUES + 2 * i] = sum.inclusive[i];
		words[EDGE_VALUES + 2 * i + 1] = sum.exclusive[i];
	}
}

static void pack_buckets(const struct key *keys, size_t count, __u64 *words)
{
	const struct profile_bucket *first = keys->row;

	words[BUCKET_FUNCTION] = first->function;
	words[BUCKET_THREAD] = first->thread;
	words[BUCKET_LOW] = first->low_ns;
	words[BUCKET_WIDTH] = first->high_ns - first->low_ns;
	words[BUCKET_CALLS] = 0;
	for (size_t i = 0; i < count; i++)
		words[BUCKET_CALLS] += ((const struct profile_bucket *)keys[i].row)->calls;
}

static bool unpack_edge(struct profile *profile, const __u64 *words)
{
	struct profile_edge *edge = &profile->edges[profile->nr_edges++];

	*edge = (struct profile_edge){
		.function = words[EDGE_FUNCTION],
		.thread = words[EDGE_THREAD],
		.cpu = words[EDGE_CPU],
		.caller = words[EDGE_CALLER] - 1,
		.entries = words[EDGE_ENTRIES],
		.exits = words[EDGE_EXITS],
		.abnormal_exits = words[EDGE_ABNORMAL],
		.min_ns = words[EDGE_MIN],
		.max_ns = words[EDGE_MAX],
	};
	for (size_t i = 0; i <= profile->nr_counters; i++) {
		edge->inclusive[i] = words[EDGE_VALUES + 2 * i];
		edge->exclusive[i] = words[EDGE_VALUES + 2 * i + 1];
	}
	return words[EDGE_FUNCTION] < profile->nr_functions &&
	       words[EDGE_THREAD] < profile->nr_threads && words[EDGE_CPU] == edge->cpu &&
	       words[EDGE_CALLER] <= profile->nr_functions;
}

static bool unpack_bucket(struct profile *profile, const __u64 *words)
{
	struct profile_bucket *bucket = &profile->buckets[profile->nr_buckets++];

	*bucket = (struct profile_bucket){
		.function = words[BUCKET_FUNCTION],
		.thread = words[BUCKET_THREAD],
		.low_ns = words[BUCKET_LOW],
		.high_ns = words[BUCKET_LOW] + words[BUCKET_WIDTH],
		.calls = words[BUCKET_CALLS],
	};
	return words[BUCKET_FUNCTION] < profile->nr_functions &&
	       words[BUCKET_THREAD] < profile->nr_threads && bucket->low_ns < bucket->high_ns;
}

/* @pack merges rows with one key into a record, and @unpack appends a record if that is valid. */
struct layout {
	const struct capture_table *table;
	struct key (*key_of)(const void *rows, size_t index);
	void (*pack)(const struct key *keys, size_t count, __u64 *words);
	bool (*unpack)(struct profile *profile, const __u64 *words);
};

static const struct layout edge_layout = { &edge_table, edge_key, pack_edges, unpack_edge };
static const struct layout bucket_layout = { &bucket_table, bucket_key, pack_buckets,
					     unpack_bucket };

static int write_records(struct capture_file *file, const struct layout *layout, size_t nr_words,
			 const void *rows, size_t nr_rows, size_t *count)
{
	struct key *keys = calloc(nr_rows + 1, sizeof(*keys));
	__u64 words[EDGE_VALUES + 2 * PROFILE_MAX_VALUES];
	struct capture_packed packed = {};
	int error;

	if (!keys)
		return xpmu_no_memory();
	for (size_t i = 0; i < nr_rows; i++)
		keys[i] = layout->key_of(rows, i);
	qsort(keys, nr_rows, sizeof(*keys), by_key);
	error = capture_table_create(file, layout->table);
	error = error ?: capture_packed_begin_writing(&packed, file, layout->table, nr_words);
	*count = 0;
	for (size_t start = 0, end = 0; !error && start < nr_rows; start = end, ++*count) {
		while (end < nr_rows && !by_key(&keys[start], &keys[end]))
			end++;
		layout->pack(keys + start, end - start, words);
		error = capture_packed_write(&packed, words);
	}
	error = error ?: capture_packed_flush(&packed);
	capture_packed_end(&packed);
	free(keys);
	return error;
}

static bool is_in_order(const struct layout *layout, const void *rows, size_t index)
{
	struct key before = layout->key_of(rows, index - 1), key = layout->key_of(rows, index);

	return by_key(&before, &key) < 0;
}

static int read_records(struct capture_file *file, const struct layout *layout, size_t nr_words,
			struct profile *profile, const void *rows, size_t count)
{
	struct capture_packed packed;
	int error = capture_packed_begin_reading(&packed, file, layout->table, nr_words);

	if (!error && !rows)
		error = xpmu_no_memory();
	for (size_t i = 0; !error && i < count; i++) {
		const __u64 *words;

		error = capture_packed_read(&packed, &words);
		if (!error &&
		    (!layout->unpack(profile, words) || (i && !is_in_order(layout, rows, i))))
			error = capture_damaged(file, "record %zu of '%s' makes no sense", i,
						layout->table->name);
	}
	capture_packed_end(&packed);
	return error;
}

int profile_write_edges(struct capture_file *file, const struct profile *profile, size_t *count)
{
	return write_records(file, &edge_layout, edge_words(profile), profile->edges,
			     profile->nr_edges, count);
}

int profile_write_buckets(struct capture_file *file, const struct profile *profile, size_t *count)
{
	return write_records(file, &bucket_layout, BUCKET_WORDS, profile->buckets,
			     profile->nr_buckets, count);
}

int profile_read_edges(struct capture_file *file, struct profile *profile, size_t count)
{
	profile->edges = calloc(count + 1, sizeof(*profile->edges));
	return read_records(file, &edge_layout, edge_words(profile), profile, profile->edges,
			    count);
}

int profile_read_buckets(struct capture_file *file, struct profile *profile, size_t count)
{
	profile->buckets = calloc(count + 1, sizeof(*profile->buckets));
	return read_records(file, &bucket_layout, BUCKET_WORDS, profile, profile->buckets, count);
}
