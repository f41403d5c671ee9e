// SPDX-License-Identifier: GPL-2.0-or-later
/* Fills callgraph.html in, with an array for each column of the tree and of the timeline. */
#include "callgraph.h"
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
};

static void write_values(FILE *out, const __u64 *values, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		putc_unlocked(',', out);
		report_json_integer(out, (__s64)values[i]);
	}
}

static void write_node(FILE *out, const struct callgraph_node *node, size_t nr_values)
{
	char text[XPMU_TEXT_SIZE];

	fprintf(out, "[%u,%u,%u,%llu,%d,\"%s\",%u", node->sum.function, node->sum.thread,
		node->depth, node->calls, node->is_hot, callgraph_cpus(node, text), node->flags);
	write_values(out, node->sum.inclusive, nr_values);
	write_values(out, node->sum.exclusive, nr_values);
	fputc(']', out);
}

/* A power of two, or 0. */
static __u64 shortest_slice(const struct recording *recording)
{
	size_t counts[65] = {}, total = 0;

	for (size_t i = 0; i < recording->nr_calls; i++) {
		__u64 length = recording->calls[i].end_ns - recording->calls[i].start_ns;

		counts[length ? 64 - __builtin_clzll(length) : 0]++;
	}
	for (int bits = 63; bits >= 0; bits--) {
		total += counts[bits];
		if (total > MAX_SLICES)
			return 1ULL << bits;
	}
	return 0;
}

/* One flat array, with seven numbers and then the values for each. */
static void write_slices(FILE *out, const struct callgraph *callgraph)
{
	const struct recording *recording = &callgraph->recording;
	__u64 shortest_ns = shortest_slice(recording);
	bool is_first = true;

	fprintf(out, "\"shortestNs\":%llu,\"slices\":[", shortest_ns);
	for (size_t i = 0; i < recording->nr_calls; i++) {
		const struct recording_call *call = &recording->calls[i];
		const __u64 words[] = { call->thread,	callgraph->depths[i],
					call->start_ns, call->end_ns - call->start_ns,
					call->cpu,	call->flags };

		if (call->end_ns - call->start_ns < shortest_ns)
			continue;
		fputs(is_first ? "" : ",", out);
		is_first = false;
		report_json_integer(out, call->function);
		write_values(out, words, sizeof(words) / sizeof(*words));
		write_values(out, call->inclusive, 1 + callgraph->profile.nr_counters);
	}
	fputs("],", out);
}

static void write_data(FILE *out, const void *data)
{
	const struct page *page = data;
	const struct callgraph *callgraph = page->callgraph;
	const struct recording *recording = &callgraph->recording;
	char note[XPMU_TEXT_SIZE];

	fputc('{', out);
	summary_write_members(out, page->summary, page->path);
	report_json_column(out, "notes", flags, CALLGRAPH_FLAGS + 1,
			   report_json_string(out, callgraph_note(flags, note)));
	report_json_column(out, "nodes", i, callgraph->nr_nodes,
			   write_node(out, &callgraph->nodes[i],
				      1 + callgraph->profile.nr_counters));
	report_json_column(out, "gaps", i, recording->nr_gaps,
			   fprintf(out, "[%u,%llu]", recording->gaps[i].thread,
				   recording->gaps[i].until_ns));
	write_slices(out, callgraph);
	fprintf(out, "\"spanNs\":%llu,\"seen\":%llu,\"slowerThanNs\":%llu}",
		callgraph_caught(callgraph)->end_ns, recording->nr_seen, recording->slower_than_ns);
}

void callgraph_write_html(const struct callgraph *callgraph, const struct summary *summary,
			  const char *path, FILE *out)
{
	report_write_page(out, xpmu_callgraph_page, write_data,
			  &(struct page){ callgraph, summary, path });
}
