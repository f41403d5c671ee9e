/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One counter, open through each of the module's interfaces at once. Errors fail the test. */
#ifndef XPMU_TESTS_WITNESSES_H
#define XPMU_TESTS_WITNESSES_H

#include "raw.h"

enum {
	WITNESS_SESSION,
	WITNESS_MAPPING,
	WITNESS_PERF,
	NR_WITNESSES
};

struct witnesses {
	struct raw_session session;
	struct raw_session timed;
	int perf_fd;
	uint64_t totals[NR_WITNESSES];
};

struct witnesses witnesses_open(const char *device, const char *counter);
void witnesses_close(struct witnesses *readers);

/* Reads until all have @total, and those that carry one have @status. No total may ever fall. */
void witnesses_await(struct witnesses *readers, uint64_t total, int status);

#endif
