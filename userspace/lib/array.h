/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arrays that grow by doubling. Their room follows from their length, so only that is kept. */
#ifndef XPMU_LIB_ARRAY_H
#define XPMU_LIB_ARRAY_H

#include <stdlib.h>
#include <string.h>

static inline void *xpmu_append_bytes(void *array_pointer, size_t *count, size_t size)
{
	char *array = *(char **)array_pointer;

	if (!(*count & (*count - 1))) {
		array = reallocarray(array, *count ? 2 * *count : 1, size);
		if (!array)
			return NULL;
		*(char **)array_pointer = array;
	}
	return memset(array + size * (*count)++, 0, size);
}

/* Gives a new, zeroed last element, or NULL. The array must have been grown only by this. */
#define xpmu_append(array, count) \
	((__typeof__(array))xpmu_append_bytes(&(array), &(count), sizeof(*(array))))

#endif
