// SPDX-License-Identifier: GPL-2.0-or-later
/* Fills callgraph.html in, with an array for each column of the tree and of the timeline. */
#include "callgraph.h"
#include "driver/model/env.h"
#include "userspace/report/emit.h"
#include "userspace/report/page.h"
#include "userspace/summary/views.h"

/* Some 15 MB of the page. Past that, the timeline leaves the shortest calls out. */
#define MAX_SLICES 500000

extern const struct xpmu_asset xpmu_callgraph_page[];

struct page {
	const struct callgraph *callgraph;
	const struct summary *summary;
	const char *path;
	int *error;
};

static void write_values(FILE *out, const __u64 *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		fprintf(out, ",%lld", (__s64)values[i]);
}

static void write_node(FILE *out, const struct callgraph_node *node, size_t nr_values)
{
	char text[XPMU_TEXT_SIZE];

	fprintf(out, "[%u,%u,%u,%llu,%d,", node->sum.function, node->sum.thread, node->depth,
		node->calls, node->is_hot);
	report_json_string(out, callgraph_cpus(node, text));
	fprintf(out, ",%u", node->flags);
	write_values(out, node->sum.inclusive, nr_values);
	write_values(out, node->sum.exclusive, nr_values);
	fputc(']', out);
}

/* A power of two, or 0. */
static __u64 shortest_slice(const struct callgraph *callgraph)
{
	size_t total = 0;

	for (int bits = 63; bits >= 0; bits--) {
		total += callgraph->nr_by_bits[bits];
		if (total > MAX_SLICES)
			return 1ULL << bits;
	}
	return 0;
}

struct slices {
	FILE *out;
	size_t nr_values;
	__u64 shortest_ns;
	bool has_any;
};

/* Into one flat array: seven numbers, and then the values. */
static int write_slice(const struct callgraph_step *step, void *data)
{
	const struct recording_call *call = &step->call;
	struct slices *slices = data;

	if (call->end_ns - call->start_ns < slices->shortest_ns)
		return 0;
	if (slices->has_any)
		putc_unlocked(',', slices->out);
	slices->has_any = true;
	fprintf(slices->out, "%u,%u,%u,%llu,%llu,%u,%u", call->function, call->thread, step->depth,
		call->start_ns, call->end_ns - call->start_ns, call->cpu, call->flags);
	write_values(slices->out, call->inclusive, slices->nr_values);
	return 0;
}

static void write_data(FILE *out, const void *data)
{
	const struct page *page = data;
	const struct callgraph *callgraph = page->callgraph;
	const struct recording *recording = &callgraph->recording;
	struct slices slices = { .out = out,
				 .nr_values = 1 + callgraph->profile.nr_counters,
				 .shortest_ns = shortest_slice(callgraph) };
	char note[XPMU_TEXT_SIZE];

	fputc('{', out);
	summary_write_members(out, page->summary, page->path);
	report_json_column(out, "notes", flags, CALLGRAPH_FLAGS + 1,
			   report_json_string(out, callgraph_note(flags, note)));
	report_json_column(out, "nodes", i, callgraph->nr_nodes,
			   write_node(out, &callgraph->nodes[i], slices.nr_values));
	report_json_column(out, "gaps", i, recording->nr_gaps,
			   fprintf(out, "[%u,%llu]", recording->gaps[i].thread,
				   recording->gaps[i].until_ns));
	fprintf(out, "\"shortestNs\":%llu,\"slices\":[", slices.shortest_ns);
	*page->error = callgraph_walk(callgraph, write_slice, NULL, &slices);
	fprintf(out, "],\"spanNs\":%llu,\"seen\":%llu,\"slowerThanNs\":%llu}",
		callgraph_caught(callgraph)->end_ns, recording->nr_seen, recording->slower_than_ns);
}

int callgraph_write_html(const struct callgraph *callgraph, const struct summary *summary,
			 const char *path, FILE *out)
{
	int error = 0;

	report_write_page(out, xpmu_callgraph_page, write_data,
			  &(struct page){ callgraph, summary, path, &error });
	return error;
}
