/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Arrays with their length. One that has run out of memory says so, and is checked once at the end. */
#ifndef XPMU_PLAN_VECTOR_H
#define XPMU_PLAN_VECTOR_H

#include <linux/types.h>
#include <stdbool.h>

#include "userspace/lib/array.h"
#include "userspace/symbols/ordered.h"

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

/* For elements that start with an address. */
#define vector_sort(vector) ordered_sort((vector)->at, (vector)->count, sizeof(*(vector)->at))
#define vector_rank(vector, address) \
	ordered_rank((vector)->at, (vector)->count, sizeof(*(vector)->at), address)

#endif
