// SPDX-License-Identifier: GPL-2.0-or-later
/* A radix sort, since qsort() took a tenth of the time that a large module needs. */
#include <stdlib.h>
#include <string.h>

#include "ordered.h"

#define DIGIT_BITS 11
#define NR_DIGITS (1 << DIGIT_BITS)
#define MIN_RADIX_COUNT 256

struct key {
	__u64 address;
	size_t index;
};

int ordered_compare(const void *a, const void *b)
{
	__u64 first = *(const __u64 *)a, second = *(const __u64 *)b;

	return (first > second) - (first < second);
}

static void sort_by_digit(const struct key *from, struct key *to, size_t count, int shift)
{
	size_t places[NR_DIGITS + 1] = {};

	for (size_t i = 0; i < count; i++)
		places[(from[i].address >> shift) % NR_DIGITS + 1]++;
	for (size_t i = 1; i < NR_DIGITS; i++)
		places[i] += places[i - 1];
	for (size_t i = 0; i < count; i++)
		to[places[(from[i].address >> shift) % NR_DIGITS]++] = from[i];
}

/* Moves each element once, along the cycles of the order that @keys gives. */
static void rearrange(char *array, struct key *keys, size_t count, size_t size, void *spare)
{
	for (size_t first = 0; first < count; first++) {
		size_t at = first;

		if (keys[first].index == first)
			continue;
		memcpy(spare, array + first * size, size);
		while (keys[at].index != at) {
			size_t from = keys[at].index;

			memcpy(array + at * size, from == first ? spare : array + from * size,
			       size);
			keys[at].index = at;
			at = from;
		}
	}
}

void ordered_sort(void *array, size_t count, size_t size)
{
	struct key *keys = count < MIN_RADIX_COUNT ? NULL :
						     malloc(2 * count * sizeof(*keys) + size);
	size_t sorted = 0;
	__u64 varying = 0;

	if (!keys) {
		if (count)
			qsort(array, count, size, ordered_compare);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		keys[i] = (struct key){ *(const __u64 *)(array + i * size), i };
		varying |= keys[i].address ^ keys[0].address;
	}
	for (int shift = 0; varying; shift += DIGIT_BITS, varying >>= DIGIT_BITS) {
		sort_by_digit(keys + sorted, keys + count - sorted, count, shift);
		sorted = count - sorted;
	}
	rearrange(array, keys + sorted, count, size, keys + 2 * count);
	free(keys);
}
