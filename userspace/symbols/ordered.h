/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Arrays whose elements start with an address, by which they are sorted and searched. */
#ifndef XPMU_SYMBOLS_ORDERED_H
#define XPMU_SYMBOLS_ORDERED_H

#include <linux/types.h>
#include <stdlib.h>

static inline int ordered_compare(const void *a, const void *b)
{
	__u64 first = *(const __u64 *)a, second = *(const __u64 *)b;

	return (first > second) - (first < second);
}

static inline void ordered_sort(void *array, size_t count, size_t size)
{
	if (count)
		qsort(array, count, size, ordered_compare);
}

/* How many have an address below @address. It has no branch for the processor to guess. */
static inline size_t ordered_rank(const void *array, size_t count, size_t size, __u64 address)
{
	size_t low = 0;

	for (; count > 1; count -= count / 2)
		low += *(const __u64 *)(array + (low + count / 2) * size) < address ? count / 2 : 0;
	return low + (count && *(const __u64 *)(array + low * size) < address);
}

#endif
