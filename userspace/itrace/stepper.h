/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records every instruction of one call. Errors are as in libxpmu. */
#ifndef XPMU_ITRACE_STEPPER_H
#define XPMU_ITRACE_STEPPER_H

#include "thread.h"
#include "userspace/symbols/symbols.h"

/**
 * struct itrace_call - a call whose thread is stopped in the probe at the function's entry
 * @thread: with its first four members set.
 * @entry: the function's address in the process. Its patch has been taken out.
 * @cfa: of the call.
 * @limit: the most instructions to record.
 * @symbols: where to look for debug files.
 */
struct itrace_call {
	struct thread thread;
	__u64 entry;
	__u64 cfa;
	__u64 limit;
	struct symbols_options symbols;
};

/*
 * Adds to a trace that is being written, and lets go of the thread whatever happens. If this process
 * is killed meanwhile, see guard.h. A failure is also put into the trace's ending, and leaves it what
 * it had.
 */
int itrace_record(struct itrace_call *call, struct itrace *trace);

#endif
