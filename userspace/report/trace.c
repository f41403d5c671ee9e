// SPDX-License-Identifier: GPL-2.0-or-later
#include "trace.h"
#include "driver/model/env.h"
#include "emit.h"

static __u64 microseconds(const struct report_trace *trace, __u64 time_ns)
{
	return (trace->start_ns + time_ns) / XPMU_NS_PER_US;
}

static void write_number(FILE *out, const char *key, __u64 number)
{
	fputs_unlocked(key, out);
	report_json_integer(out, (__s64)number);
}

/* Without fprintf(), which would be most of the time of a large trace. */
void report_trace_begin_event(struct report_trace *trace, char phase, struct report_track track,
			      const char *name, __u64 time_ns)
{
	unsigned int fraction = (trace->start_ns + time_ns) % XPMU_NS_PER_US;
	FILE *out = trace->out;

	if (trace->has_events)
		fputs_unlocked(",\n{\"ph\":\"", out);
	else
		fputs("{\"traceEvents\":[\n{\"ph\":\"", out);
	trace->has_events = true;
	putc_unlocked(phase, out);
	write_number(out, "\",\"pid\":", track.pid);
	write_number(out, ",\"tid\":", track.tid);
	fputs_unlocked(",\"name\":", out);
	report_json_string(out, name);
	write_number(out, ",\"ts\":", microseconds(trace, time_ns));
	if (!trace->has_fractions)
		return;
	putc_unlocked('.', out);
	for (unsigned int unit = 100; unit; unit /= 10)
		putc_unlocked('0' + fraction / unit % 10, out);
}

void report_trace_begin_slice(struct report_trace *trace, struct report_track track,
			      const char *name, __u64 start_ns, __u64 end_ns)
{
	report_trace_begin_event(trace, 'X', track, name, start_ns);
	write_number(trace->out,
		     ",\"dur\":", microseconds(trace, end_ns) - microseconds(trace, start_ns));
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
