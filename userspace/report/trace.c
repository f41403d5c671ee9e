// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "driver/model/env.h"
#include "emit.h"
#include "trace.h"

static __u64 microseconds(const struct report_trace *trace, __u64 time_ns)
{
	return (trace->start_ns + time_ns) / XPMU_NS_PER_US;
}

void report_trace_begin_event(struct report_trace *trace, char phase, struct report_track track,
			      const char *name, __u64 time_ns)
{
	FILE *out = trace->out;

	fputs_unlocked(trace->has_events ? ",\n{\"ph\":\"" : "{\"traceEvents\":[\n{\"ph\":\"", out);
	putc_unlocked(phase, out);
	/* Tracks seldom change, and printf() is most of an event's cost. */
	if (!trace->has_events || memcmp(&track, &trace->track, sizeof(track)) != 0)
		snprintf(trace->head, sizeof(trace->head),
			 "\",\"pid\":%u,\"tid\":%u,\"ts\":", track.pid, track.tid);
	trace->track = track;
	trace->has_events = true;
	fputs_unlocked(trace->head, out);
	fprintf(out, trace->has_fractions ? "%llu.%03llu" : "%llu", microseconds(trace, time_ns),
		(trace->start_ns + time_ns) % XPMU_NS_PER_US);
	if (!name)
		return;
	fputs_unlocked(",\"name\":", out);
	report_json_string(out, name);
}

void report_trace_begin_slice(struct report_trace *trace, struct report_track track,
			      const char *name, __u64 start_ns, __u64 end_ns)
{
	report_trace_begin_event(trace, 'X', track, name, start_ns);
	fprintf(trace->out, ",\"dur\":%llu",
		microseconds(trace, end_ns) - microseconds(trace, start_ns));
}

static void write_name(struct report_trace *trace, const char *what, struct report_track track,
		       const char *name)
{
	report_trace_begin_event(trace, 'M', track, what, 0);
	fputs(",\"args\":{\"name\":", trace->out);
	report_json_string(trace->out, name);
	fputs("}}", trace->out);
}

void report_trace_name_process(struct report_trace *trace, __u32 pid, const char *name)
{
	write_name(trace, "process_name", (struct report_track){ pid, pid }, name);
}

void report_trace_name_thread(struct report_trace *trace, struct report_track track,
			      const char *name)
{
	write_name(trace, "thread_name", track, name);
}

void report_trace_end(struct report_trace *trace)
{
	fputs("\n]}\n", trace->out);
}
