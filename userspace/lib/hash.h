/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* uthash's tables, which would otherwise end the process when memory runs out. */
#ifndef XPMU_LIB_HASH_H
#define XPMU_LIB_HASH_H

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* Gives false, and leaves @entry out, if there is no memory. The table refers to @key. */
#define xpmu_hash_add(table, entry, key, size)                \
	({                                                    \
		HASH_ADD_KEYPTR(hh, table, key, size, entry); \
		!!(entry)->hh.tbl;                            \
	})

/* Gives a new entry, zeroed but for its key, @field; or NULL. */
#define xpmu_hash_new(table, field, value)                                                    \
	({                                                                                    \
		__typeof__(table) _new = calloc(1, sizeof(*_new));                            \
                                                                                              \
		if (_new) {                                                                   \
			_new->field = (value);                                                \
			if (!xpmu_hash_add(table, _new, &_new->field, sizeof(_new->field))) { \
				free(_new);                                                   \
				_new = NULL;                                                  \
			}                                                                     \
		}                                                                             \
		_new;                                                                         \
	})

/* Empties the table, and then calls @release for each entry. */
#define xpmu_hash_free(table, release)                     \
	do {                                               \
		__typeof__(table) _entry = (table), _next; \
                                                           \
		HASH_CLEAR(hh, table);                     \
		for (; _entry; _entry = _next) {           \
			_next = _entry->hh.next;           \
			release(_entry);                   \
		}                                          \
	} while (0)

#endif
