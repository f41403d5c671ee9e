/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef XPMU_LIB_ERROR_H
#define XPMU_LIB_ERROR_H

#include <errno.h>
#include <stddef.h>

/* Sets the message that xpmu_error() gives. That may be one of the arguments. */
void xpmu_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define xpmu_fail(error, ...) (xpmu_set_error(__VA_ARGS__), (error))
#define xpmu_no_memory() xpmu_fail(-ENOMEM, "out of memory")

/* Writes into room for XPMU_TEXT_SIZE bytes, and cuts off what does not fit. */
void xpmu_set_reason(char *reason, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Copies a caller's options, which start with their size and may be NULL, older or newer. */
int xpmu_copy_options(void *options, size_t size, const void *given);

#endif
