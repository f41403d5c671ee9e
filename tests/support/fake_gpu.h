/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A user provider whose devices do what a test tells them to. */
#ifndef XPMU_TESTS_FAKE_GPU_H
#define XPMU_TESTS_FAKE_GPU_H

#include "userspace/lib/provider.h"

#define FAKE_NARROW_MAX 999999

enum fake_counter {
	FAKE_JOBS,
	FAKE_NARROW,
	FAKE_CLOCK,
	FAKE_ENERGY,
	FAKE_ABSENT,
	FAKE_OWN_JOBS,
	FAKE_COUNTERS,
};

/* A test sets what is above @starts. "narrow" counts a million a second by itself. */
struct fake_gpu {
	_Atomic __u64 raw[FAKE_COUNTERS];
	_Atomic int status;
	_Atomic int start_error;
	_Atomic int read_error;
	_Atomic bool hangs;
	_Atomic bool release_hangs;
	__u64 refresh_ns;

	_Atomic int starts, stops, reads, releases, open_tasks;
	_Atomic pid_t target;
	_Atomic bool saw_open_signal;
};

/* They are "gpu0" and "gpu1", which are on the allowlist, and "gpu2", which is not. */
extern struct fake_gpu fake_gpus[3];
extern _Atomic int fake_discoveries;

/* Its only provider is the fake, whose name is "sim". */
struct xpmu_context *fake_context(__u64 flags);

#endif
