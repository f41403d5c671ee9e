/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What probes.bpf.c and probes.c share. */
#ifndef XPMU_BRACKETS_PROBE_MAPS_H
#define XPMU_BRACKETS_PROBE_MAPS_H

#include <linux/types.h>

#define PROBE_MAX_COLUMNS 64
#define PROBE_MAX_DEPTH 1024
#define PROBE_RING_BYTES (16 << 20)

/* A site's cookie is these bits, and its function's number above them. A resumption has none. */
#define PROBE_ENTRY 1
#define PROBE_EXIT 2
/* Without PROBE_EXIT, it may stay within the function. */
#define PROBE_JUMP 4
#define PROBE_FUNCTION_SHIFT 3

/* The first four are those of enum bracket_ending. */
enum probe_state {
	PROBE_COMPLETE,
	PROBE_UNWOUND,
	PROBE_UNFINISHED,
	PROBE_JUMPED,
	PROBE_OPEN,
	PROBE_UNUSED,
};

/* The ring carries only the @counts that there are columns for. */
struct probe_record {
	__u64 start_ns;
	__u64 end_ns;
	__u64 measured;
	__u64 inexact;
	__u32 function;
	__u32 process;
	__u32 thread;
	__u16 depth;
	__u16 state;
	char thread_name[16];
	__u64 counts[PROBE_MAX_COLUMNS];
};

/* @failed has a bit for each column that could not be read. */
struct probe_reading {
	__u64 time_ns;
	__u64 failed;
	__u32 cpu;
	__u32 nr_failures;
	__u64 totals[PROBE_MAX_COLUMNS];
};

struct probe_call_key {
	__u64 task;
	__u64 depth;
};

/* Where a caller goes on after a function that has left by a tail jump. */
struct probe_resumption {
	__u64 address;
	__u32 process;
	__u32 function;
};

/*
 * After a jump, a call stays open if there is a probe at its @resumption. Otherwise, if the jump may
 * not have left it, it stays on the stack with an end that a later exit replaces.
 */
struct probe_call {
	__u64 stack_pointer;
	__u64 resumption;
	struct probe_reading start;
	struct probe_record record;
};

/* A bit for each column that needs no event, or has none. A reading costs a call of a helper. */
struct probe_shortcuts {
	__u64 clocks;
	__u64 switches;
	__u64 migrations;
	__u64 unsupported;
};

/* What makes a CPU's events of device scope agree with those of the others. */
struct probe_cpu {
	__u64 inexact;
	__u64 offsets[PROBE_MAX_COLUMNS];
};

#endif
