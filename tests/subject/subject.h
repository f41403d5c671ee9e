/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XPMU_TESTS_SUBJECT_H
#define XPMU_TESTS_SUBJECT_H

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline))
#define COUNT(array) (sizeof(array) / sizeof(*(array)))

#define require(condition)                                            \
	do {                                                          \
		if (!(condition))                                     \
			err(99, "line %d: %s", __LINE__, #condition); \
	} while (0)

/* Calls leaf() so many times, and checks what it gives. */
void work(long count);

void await_child(pid_t child);

/* Runs a thread for each role until SIGTERM. */
void busy(char **roles);

#endif
