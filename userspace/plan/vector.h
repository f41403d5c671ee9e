/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Arrays with their length. One that has run out of memory says so, and is checked once at the end. */
#ifndef XPMU_PLAN_VECTOR_H
#define XPMU_PLAN_VECTOR_H

#include <linux/types.h>
#include <stdbool.h>

#include "userspace/lib/array.h"

#define VECTOR(type)              \
	struct {                  \
		typeof(type) *at; \
		size_t count;     \
		bool has_failed;  \
	}

#define vector_push(vector, ...)                                                      \
	do {                                                                          \
		typeof(vector) _vector = (vector);                                    \
		typeof(_vector->at) _last = xpmu_append(_vector->at, _vector->count); \
		if (_last)                                                            \
			*_last = (typeof(*_last)){ __VA_ARGS__ };                     \
		else                                                                  \
			_vector->has_failed = true;                                   \
	} while (0)

/* The rest is for elements that start with an address. */
static inline int vector_compare(const void *a, const void *b)
{
	return (*(const __u64 *)a > *(const __u64 *)b) - (*(const __u64 *)a < *(const __u64 *)b);
}

static inline void vector_sort_array(void *at, size_t count, size_t size)
{
	if (count)
		qsort(at, count, size, vector_compare);
}

/* How many of them have an address below @address. */
static inline size_t vector_rank_array(const void *at, size_t count, size_t size, __u64 address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = (low + count) / 2;

		if (*(const __u64 *)(at + middle * size) < address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

#define vector_sort(vector) vector_sort_array((vector)->at, (vector)->count, sizeof(*(vector)->at))
#define vector_rank(vector, address) \
	vector_rank_array((vector)->at, (vector)->count, sizeof(*(vector)->at), address)

#endif
