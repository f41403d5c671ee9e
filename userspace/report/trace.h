/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the Trace Event Format, which Perfetto opens. */
#ifndef XPMU_REPORT_TRACE_H
#define XPMU_REPORT_TRACE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stdio.h>

struct report_track {
	__u32 pid;
	__u32 tid;
};

/**
 * struct report_trace - set the first three
 * @out: where it goes.
 * @start_ns: the time of CLOCK_MONOTONIC that others count from, so that a trace matches others of
 *	the same boot.
 * @has_fractions: times keep their nanoseconds. A reader can round those so that complete slices
 *	overlap, so write nested ones as 'B' and 'E' events.
 * @has_events: one has been written.
 * @track: that of the last one.
 * @head: how an event on that track begins.
 */
struct report_trace {
	FILE *out;
	__u64 start_ns;
	bool has_fractions;
	bool has_events;
	struct report_track track;
	char head[64];
};

/*
 * The caller writes further members, each after a comma, and the closing brace. An 'E'
 * event needs no @name.
 */
void report_trace_begin_event(struct report_trace *trace, char phase, struct report_track track,
			      const char *name, __u64 time_ns);

/* The same for a complete slice, in whole microseconds. */
void report_trace_begin_slice(struct report_trace *trace, struct report_track track,
			      const char *name, __u64 start_ns, __u64 end_ns);

void report_trace_name_process(struct report_trace *trace, __u32 pid, const char *name);
void report_trace_name_thread(struct report_trace *trace, struct report_track track,
			      const char *name);

/* After at least one event. */
void report_trace_end(struct report_trace *trace);

#endif
