/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Feeds the user providers' devices to the module. */
#ifndef XPMU_DAEMON_H
#define XPMU_DAEMON_H

#include "userspace/lib/provider.h"

/**
 * struct daemon_options - what to serve
 * @providers: a table that ends in NULL.
 * @discovery: for the providers' searches.
 * @log: takes one line, without its end, from any thread.
 */
struct daemon_options {
	const struct xpmu_provider *const *providers;
	struct xpmu_context_options discovery;
	void (*log)(const char *format, ...) __attribute__((format(printf, 1, 2)));
};

/*
 * Serves until SIGTERM or SIGINT, and returns 0 or a negative errno with xpmu_error() set. The
 * caller must then _exit(): threads may be left in a hung vendor library, whose exit handlers would
 * wait for them.
 */
int daemon_run(const struct daemon_options *options);

#endif
