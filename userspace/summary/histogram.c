// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "views.h"

static int by_time(const void *left, const void *right)
{
	const struct profile_bucket *a = left, *b = right;

	return (a->low_ns > b->low_ns) - (a->low_ns < b->low_ns);
}

static size_t first_bucket(const struct profile *profile, __u32 function)
{
	size_t low = 0, high = profile->nr_buckets;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (profile->buckets[middle].function < function)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int summary_histogram(const struct summary *summary, __u32 function,
		      struct summary_histogram *histogram)
{
	const struct profile *profile = summary->profile;
	size_t first = first_bucket(profile, function), end = first_bucket(profile, function + 1);
	struct profile_bucket *buckets = calloc(end - first + 1, sizeof(*buckets));
	size_t count = 0;

	*histogram = (struct summary_histogram){ .buckets = buckets };
	if (!buckets)
		return xpmu_no_memory();
	for (size_t i = first; i < end; i++) {
		if (profile->buckets[i].calls &&
		    summary->threads[profile->buckets[i].thread].is_chosen)
			buckets[count++] = profile->buckets[i];
	}
	qsort(buckets, count, sizeof(*buckets), by_time);
	for (size_t i = 0; i < count; i++) {
		histogram->calls += buckets[i].calls;
		if (histogram->count && buckets[histogram->count - 1].low_ns == buckets[i].low_ns)
			buckets[histogram->count - 1].calls += buckets[i].calls;
		else
			buckets[histogram->count++] = buckets[i];
	}
	return 0;
}

size_t summary_quantile(const struct summary_histogram *histogram, double share)
{
	__u64 calls = 0;
	size_t i = 0;

	for (; i + 1 < histogram->count; i++) {
		calls += histogram->buckets[i].calls;
		if ((double)calls >= share * (double)histogram->calls)
			break;
	}
	return i;
}

__u64 summary_spike_threshold(const struct summary_histogram *histogram)
{
	const struct profile_bucket *last = &histogram->buckets[histogram->count - 1];

	return histogram->count > 1 && last[-1].high_ns <= last->low_ns / 2 ? last->low_ns / 2 :
									      last->low_ns;
}
