/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libFuzzer's targets. They work in the current folder, which tests/fuzz/run makes for them. */
#ifndef XPMU_TESTS_FUZZ_H
#define XPMU_TESTS_FUZZ_H

#include <assert.h>
#include <stdlib.h>
#include <xpmu.h>

#include "driver/model/env.h"

#define TARGET(name) void fuzz_##name(const __u8 *data, size_t size);
#include "targets.h"
#undef TARGET

/* Bytes that are yet to be used. */
struct input {
	const __u8 *data;
	size_t size;
};

/* Takes a number of @size bytes, which is 0 past the end. */
__u64 take_number(struct input *input, size_t size);

/* Takes an edge of some width, a small number or any number. */
__u64 take_value(struct input *input);

/* Takes the bytes up to the next form feed. */
struct input take_part(struct input *input);

/* For the caller to free. */
char *text_of(const __u8 *data, size_t size);

/* Returns @path. */
const char *write_file(const char *path, const void *data, size_t size);

/* Returns whether @result is a success. A failure must come with a message. */
bool succeeds(int result);

#endif
