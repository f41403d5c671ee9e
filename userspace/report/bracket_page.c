// SPDX-License-Identifier: GPL-2.0-or-later
/* The data that brackets.js shows. */
#include <math.h>
#include <sys/param.h>

#include "brackets.h"
#include "driver/model/env.h"
#include "emit.h"

/* With these, the brackets add about 3 MB to a page at most. */
#define MAX_INSTANCES 20000
#define MAX_INSTANCE_CELLS 200000
#define MAX_GROUP_CELLS 10000
#define MAX_GROUPS 500
#define DIGITS 6
#define EXACT_DIGITS 15

struct page {
	struct report_brackets *brackets;
	FILE *out;
	size_t count;
};

static void write_spread(FILE *out, const struct spread *spread, enum xpmu_status status)
{
	static const unsigned int percentiles[] = BRACKETS_PERCENTILES;

	fprintf(out, "[%d,", status);
	report_json_number(out, spread_net_total(spread), DIGITS);
	fputc(',', out);
	report_json_number(out, spread->total / (double)spread->count, DIGITS);
	for (size_t i = 0; i < XPMU_COUNT(percentiles); i++) {
		fputc(',', out);
		report_json_number(out, spread_percentile(spread, percentiles[i]), DIGITS);
	}
	fputc(']', out);
}

static int write_instance(const struct bracket_instance *instance, void *data)
{
	const struct bracket *bracket = instance->bracket;
	struct page *page = data;
	size_t count = page->brackets->report->nr_counters;
	FILE *out = page->out;

	fprintf(out, "%s[%llu,%llu,%llu,%llu,%llu,%ld,%llu,%llu,", page->count++ ? ",\n" : "",
		bracket->name, bracket->process, bracket->thread, bracket->depth, bracket->ending,
		instance->frame, bracket->start_ns, bracket->length_ns);
	report_json_string(out, report_bracket_thread_name(page->brackets, bracket));
	fputs(",\"", out);
	for (size_t i = 0; i < count; i++)
		fputc('0' + instance->values[i].status, out);
	fputc('"', out);
	for (size_t i = 0; i < count; i++) {
		fputc(',', out);
		report_json_number(out, instance->values[i].value,
				   instance->values[i].status ? DIGITS / 2 : EXACT_DIGITS);
	}
	fputc(']', out);
	return 0;
}

static void write_details(struct report_brackets *brackets, const struct bracket_group *group,
			  FILE *out)
{
	const struct report *report = brackets->report;
	const struct xpmu_value *metrics = report_group_metrics(brackets, group);
	struct page worst = { brackets, out, 0 };

	fputs(",\"metrics\":[", out);
	for (size_t i = 0; metrics && i < report->nr_rows - report->nr_counters; i++) {
		fprintf(out, "%s[%u,", i ? "," : "", metrics[i].status);
		report_json_number(out, metrics[i].value, DIGITS);
		fputc(']', out);
	}
	fputs("],\"counters\":[", out);
	for (size_t i = 0; i < report->nr_counters; i++) {
		fputs(i ? "," : "", out);
		write_spread(out, &group->counters[i].spread,
			     bracket_quantity_status(&group->counters[i]));
	}
	fputs("],\"worst\":[", out);
	for (size_t i = 0; i < MIN(group->nr_worst, BRACKETS_DEFAULT_WORST); i++) {
		struct bracket_instance instance =
			report_bracket_instance(brackets, group->worst[i]);

		write_instance(&instance, &worst);
	}
	fputc(']', out);
}

int report_brackets_write_json(struct report_brackets *brackets, FILE *out)
{
	size_t nr_detailed = MIN(MAX_GROUP_CELLS / brackets->report->nr_rows + 1, MAX_GROUPS);
	size_t max = MIN(MAX_INSTANCE_CELLS / brackets->report->nr_counters, MAX_INSTANCES);
	struct page page = { brackets, out, 0 };
	int error;

	fputs("{\"groups\":[", out);
	for (size_t i = 0; i < brackets->nr_groups; i++) {
		const struct bracket_group *group = brackets->groups[i];

		fputs(i ? ",\n{" : "{", out);
		report_json_member(out, "name", bracket_label(group));
		report_json_member(out, "type", bracket_type_name(group->name->type));
		report_json_member(out, "module", group->name->module);
		fprintf(out, "\"id\":%zu,\"count\":%llu,\"incomplete\":%llu,\"time\":", group->id,
			group->lengths.count, group->all_lengths.count - group->lengths.count);
		write_spread(out, &group->lengths, XPMU_STATUS_EXACT);
		if (i < nr_detailed)
			write_details(brackets, group, out);
		fputc('}', out);
	}
	fputs("],\"instances\":[", out);
	error = report_brackets_walk(brackets, max, write_instance, &page);
	fputs("]}", out);
	return error;
}
