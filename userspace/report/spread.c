// SPDX-License-Identifier: GPL-2.0-or-later
#include <float.h>
#include <math.h>

#include "spread.h"
#include "userspace/capture/matrix.h"
#include "userspace/lib/array.h"

#define KEPT_BITS 8

__s64 spread_key(double value)
{
	__s64 key = (__s64)(capture_bits_of(fabs(value)) >> (DBL_MANT_DIG - KEPT_BITS));

	return value < 0 ? -key : key;
}

static size_t place_of(const struct spread *spread, __s64 key)
{
	size_t low = 0, high = spread->nr_buckets, guess;

	if (!high)
		return 0;
	/* Most values are near the median, where the keys have no gaps. */
	guess = high / 2 + (size_t)(key - spread->buckets[high / 2].key);
	if (guess < high && spread->buckets[guess].key == key)
		return guess;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (spread->buckets[middle].key < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int spread_add(struct spread *spread, double value)
{
	__s64 key = spread_key(value);
	size_t place = place_of(spread, key), after = spread->nr_buckets - place;
	struct spread_bucket *bucket;

	if (!after || spread->buckets[place].key != key) {
		if (!xpmu_append(spread->buckets, spread->nr_buckets))
			return xpmu_no_memory();
		bucket = &spread->buckets[place];
		memmove(bucket + 1, bucket, after * sizeof(*bucket));
		*bucket = (struct spread_bucket){ key, 0, value };
	}
	bucket = &spread->buckets[place];
	bucket->count++;
	if (value > bucket->high)
		bucket->high = value;
	if (!spread->count++ || value < spread->low)
		spread->low = value;
	spread->total += value;
	return 0;
}

void spread_free(struct spread *spread)
{
	free(spread->buckets);
}

double spread_percentile(const struct spread *spread, unsigned int percent)
{
	__u64 rank = (spread->count * percent + 99) / 100, seen = 0;
	const struct spread_bucket *bucket = spread->buckets;

	if (!spread->count)
		return NAN;
	if (rank <= 1)
		return spread->low;
	while ((seen += bucket->count) < rank)
		bucket++;
	return bucket->high;
}

double spread_net_total(const struct spread *spread)
{
	return spread->count ? spread->total - spread->overlap : NAN;
}
