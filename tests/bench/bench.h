/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the benchmarks of libxpmu share. Any failure ends the program. */
#ifndef XPMU_TESTS_BENCH_H
#define XPMU_TESTS_BENCH_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <xpmu.h>

#include "driver/model/env.h"

static inline int bench_check(int result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s", xpmu_error());
	return result;
}

/* Opens @count counters: sim_0.c0 and so on, or else those in @names. */
static inline struct xpmu_session *bench_session(const char *const *names, size_t count,
						 struct xpmu_session_options options)
{
	struct xpmu_selection *selection;
	struct xpmu_context *context;
	struct xpmu_session *session;

	options.size = sizeof(options);
	bench_check(xpmu_context_open(NULL, &context));
	bench_check(xpmu_selection_new(context, &selection));
	for (size_t i = 0; i < count; i++) {
		struct xpmu_counter *counter;
		char name[XPMU_NAME_SIZE];

		snprintf(name, sizeof(name), "sim_0.c%zu", i);
		bench_check(xpmu_counter_find(context, names ? names[i] : name, &counter));
		bench_check(xpmu_selection_add(selection, counter, 0));
	}
	bench_check(xpmu_session_open(selection, &options, &session));
	xpmu_selection_free(selection);
	return session;
}

#endif
