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

static void write_end(struct report_trace *trace, const struct profile *profile,
		      const struct recording_call *call)
{
	report_trace_begin_event(trace, 'E', track_of(profile, call->thread), "", call->end_ns);
	fputc('}', trace->out);
}

static void write_start(struct report_trace *trace, const struct profile *profile,
			const struct recording_call *call, bool is_caught)
{
	char note[XPMU_TEXT_SIZE];

	report_trace_begin_event(trace, 'B', track_of(profile, call->thread),
				 profile->functions[call->function].name, call->start_ns);
	fprintf(trace->out, ",\"args\":{%s", is_caught ? "\"caught\":true," : "");
	if (call->flags)
		report_json_member(trace->out, "note", callgraph_note(call->flags, note));
	for (size_t i = 0; i < profile->nr_counters; i++) {
		if (!summary_is_counted(&profile->counters[i]))
			continue;
		report_json_string(trace->out, profile->counters[i].spec.name);
		fprintf(trace->out, ":%llu,", call->inclusive[i + 1]);
	}
	fprintf(trace->out, "\"cpu\":%u,\"inclusive_ns\":%llu}}", call->cpu, call->inclusive[0]);
}

void callgraph_write_perfetto(const struct callgraph *callgraph, const struct summary *summary,
			      FILE *out)
{
	const struct profile *profile = &callgraph->profile;
	const struct recording *recording = &callgraph->recording;
	const struct recording_call *calls = recording->calls;
	struct report_trace trace = { .out = out,
				      .start_ns = recording->start_ns,
				      .has_fractions = true };
	__u32 open = PROFILE_NONE;

	for (__u32 i = 0; i < recording->nr_calls; open = i++) {
		const struct profile_thread *thread = &profile->threads[calls[i].thread];

		for (; open != PROFILE_NONE && open != calls[i].parent; open = calls[open].parent)
			write_end(&trace, profile, &calls[open]);
		if (!i || calls[i].thread != calls[i - 1].thread) {
			report_trace_name_process(&trace, thread->pid, thread->process);
			report_trace_name_thread(&trace, track_of(profile, calls[i].thread),
						 thread->name);
		}
		write_start(&trace, profile, &calls[i], i == recording->caught);
	}
	for (; open != PROFILE_NONE; open = calls[open].parent)
		write_end(&trace, profile, &calls[open]);
	for (size_t i = 0; i < summary->nr_notices; i++) {
		report_trace_begin_event(&trace, 'i',
					 track_of(profile, callgraph_caught(callgraph)->thread),
					 summary->notices[i], 0);
		fputs(",\"s\":\"g\"}", out);
	}
	report_trace_end(&trace);
}
