/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Prometheus endpoint. Errors are as in libxpmu. */
#ifndef XPMU_SERVE_H
#define XPMU_SERVE_H

#include "access.h"
#include "listener.h"
#include "userspace/stat/live.h"

/**
 * struct serve_options
 * @address: where to listen.
 * @policy: who gets values.
 * @discovery: how to find devices.
 * @request: what to count.
 * @rescan_ns: how often to look for devices.
 * @timeout_ns: how long a connection may last.
 */
struct serve_options {
	struct serve_address address;
	struct serve_policy policy;
	struct xpmu_context_options discovery;
	struct live_request request;
	__u64 rescan_ns;
	__u64 timeout_ns;
};

/* Serves until SIGTERM or SIGINT, and logs to standard error. LC_CTYPE must be UTF-8. */
int serve_run(const struct serve_options *options);

#endif
