// SPDX-License-Identifier: GPL-2.0-or-later
/* A slice for each bracket and frame, with its counters as arguments. */
#include <math.h>
#include <sys/param.h>

#include "brackets.h"
#include "emit.h"
#include "userspace/lib/hash.h"

/* This keeps a trace within what a browser opens in seconds. */
#define MAX_SLICES 500000
#define MAX_CELLS 3000000
#define DIGITS 15
/* Above every thread's id. Marks and functions need not nest, so each type has its own tracks. */
#define TYPE_SHIFT 22

struct named_track {
	UT_hash_handle hh;
	struct report_track track;
};

struct slices {
	const struct report_brackets *brackets;
	struct report_trace *trace;
	struct named_track *named;
	__u64 count;
};

static int name_track(struct slices *slices, struct report_track track,
		      const struct bracket_instance *instance)
{
	const struct bracket_name *name = instance->group->name;
	const char *thread = report_bracket_thread_name(slices->brackets, instance->bracket);
	char text[2 * XPMU_TEXT_SIZE];
	struct named_track *named;

	HASH_FIND(hh, slices->named, &track, sizeof(track), named);
	if (named)
		return 0;
	if (!xpmu_hash_new(slices->named, track, track))
		return xpmu_no_memory();
	if (name->type == BRACKET_FRAME)
		snprintf(text, sizeof(text), "frames: %s", name->name);
	else if (name->type == BRACKET_FUNCTION)
		snprintf(text, sizeof(text), "functions of %s %llu", thread,
			 instance->bracket->thread);
	else
		snprintf(text, sizeof(text), "%s", thread);
	report_trace_name_thread(slices->trace, track, text);
	return 0;
}

static void write_value(FILE *out, const struct report_row *row, const struct xpmu_value *value)
{
	char key[2 * XPMU_TEXT_SIZE];

	if (isnan(value->value))
		return;
	snprintf(key, sizeof(key), "%s%s%s%s", row->name, row->simulated ? " simulated" : "",
		 value->status ? " " : "", value->status ? xpmu_status_name(value->status) : "");
	fputc(',', out);
	report_json_string(out, key);
	fputc(':', out);
	report_json_number(out, value->value, value->status ? DIGITS / 3 : DIGITS);
}

static int write_slice(const struct bracket_instance *instance, void *data)
{
	const struct bracket_name *name = instance->group->name;
	const struct bracket *bracket = instance->bracket;
	struct slices *slices = data;
	const struct report *report = slices->brackets->report;
	struct report_track track = {
		bracket->process,
		name->type << TYPE_SHIFT |
			(name->type == BRACKET_FRAME ? bracket->name : bracket->thread),
	};
	int error = name_track(slices, track, instance);
	FILE *out = slices->trace->out;

	slices->count++;
	report_trace_begin_slice(slices->trace, track, bracket_label(instance->group),
				 bracket->start_ns, bracket->start_ns + bracket->length_ns);
	fprintf(out, ",\"cat\":\"%s\",\"args\":{\"length_ns\":%llu", bracket_type_name(name->type),
		bracket->length_ns);
	if (instance->frame >= 0)
		fprintf(out, ",\"frame\":%ld", instance->frame);
	if (bracket->ending != BRACKET_COMPLETE)
		fprintf(out, ",\"ending\":\"%s\"", bracket_ending_name(bracket->ending));
	for (size_t i = 0; i < report->nr_counters; i++)
		write_value(out, &report->rows[i], &instance->values[i]);
	fputs("}}", out);
	return error;
}

int report_brackets_write_trace(struct report_brackets *brackets, struct report_trace *trace)
{
	struct report *report = brackets->report;
	struct slices slices = { .brackets = brackets, .trace = trace };
	int error = report_brackets_walk(brackets, MIN(MAX_CELLS / report->nr_counters, MAX_SLICES),
					 write_slice, &slices);
	__u64 total = 0;

	xpmu_hash_free(slices.named, free);
	for (size_t i = 0; i < brackets->nr_groups; i++)
		total += brackets->groups[i]->all_lengths.count;
	if (slices.count < total)
		report_add_notice(
			report,
			"The trace has the longest %llu of %llu brackets and frames. For all of a shorter time, give --from and --to.",
			slices.count, total);
	return error;
}
