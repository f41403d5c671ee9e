// SPDX-License-Identifier: GPL-2.0-or-later
/* A slice for each call, on its thread's track. */
#include <stdlib.h>

#include "callgraph.h"
#include "userspace/report/emit.h"
#include "userspace/report/trace.h"

static struct report_track track_of(const struct profile *profile, __u32 thread)
{
	return (struct report_track){ profile->threads[thread].pid, profile->threads[thread].tid };
}

struct writer {
	struct report_trace trace;
	const struct callgraph *callgraph;
	__u32 named_thread;
};

static int write_end(const struct callgraph_step *step, void *data)
{
	struct writer *writer = data;

	report_trace_begin_event(&writer->trace, 'E',
				 track_of(&writer->callgraph->profile, step->call.thread), NULL,
				 step->call.end_ns);
	putc_unlocked('}', writer->trace.out);
	return 0;
}

static void write_arguments(FILE *out, const struct profile *profile,
			    const struct recording_call *call)
{
	char note[XPMU_TEXT_SIZE];

	if (call->flags)
		report_json_member(out, "note", callgraph_note(call->flags, note));
	for (size_t i = 0; i < profile->nr_counters; i++) {
		if (!summary_is_counted(&profile->counters[i]))
			continue;
		report_json_string(out, profile->counters[i].spec.name);
		fprintf(out, ":%lld,", (__s64)call->inclusive[i + 1]);
	}
	fprintf(out, "\"cpu\":%u,\"inclusive_ns\":%lld", call->cpu, (__s64)call->inclusive[0]);
}

static int write_start(const struct callgraph_step *step, void *data)
{
	const struct recording_call *call = &step->call;
	struct writer *writer = data;
	const struct profile *profile = &writer->callgraph->profile;
	const struct profile_thread *thread = &profile->threads[call->thread];
	struct report_track track = track_of(profile, call->thread);
	struct report_trace *trace = &writer->trace;

	if (call->thread != writer->named_thread) {
		report_trace_name_process(trace, thread->pid, thread->process);
		report_trace_name_thread(trace, track, thread->name);
		writer->named_thread = call->thread;
	}
	report_trace_begin_event(trace, 'B', track, profile->functions[call->function].name,
				 call->start_ns);
	fputs_unlocked(",\"args\":{", trace->out);
	if (step->index == writer->callgraph->recording.caught)
		fputs("\"caught\":true,", trace->out);
	write_arguments(trace->out, profile, call);
	fputs_unlocked("}}", trace->out);
	return 0;
}

int callgraph_write_perfetto(const struct callgraph *callgraph, const struct summary *summary,
			     FILE *out)
{
	struct report_track track =
		track_of(&callgraph->profile, callgraph_caught(callgraph)->thread);
	struct writer writer = {
		.trace = { .out = out,
			   .start_ns = callgraph->recording.start_ns,
			   .has_fractions = true },
		.callgraph = callgraph,
		.named_thread = PROFILE_NONE,
	};
	int error = callgraph_walk(callgraph, write_start, write_end, &writer);

	for (size_t i = 0; i < summary->nr_notices; i++) {
		report_trace_begin_event(&writer.trace, 'i', track, summary->notices[i], 0);
		fputs(",\"s\":\"g\"}", out);
	}
	report_trace_end(&writer.trace);
	return error;
}
