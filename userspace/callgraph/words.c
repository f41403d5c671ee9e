// SPDX-License-Identifier: GPL-2.0-or-later
/* The text that every output of a callgraph shares. */
#include <string.h>

#include "callgraph.h"
#include "driver/model/env.h"

#define KIB (1 << 10)
#define MIB (1 << 20)

char *callgraph_gap_notice(const struct profile *profile, const struct recording *recording,
			   size_t index)
{
	const struct recording_gap *gap = &recording->gaps[index];
	const struct profile_thread *thread = &profile->threads[gap->thread];
	bool is_small = recording->buffer_bytes < MIB;
	char missing[SUMMARY_TIME_SIZE], whole[SUMMARY_TIME_SIZE], *text;

	if (asprintf(
		    &text,
		    "The buffer of thread %u \"%s\" was full at %.4g %s, so its calls in the first %s of %s are missing, "
		    "and count as their callers' own time. Give a larger --buffer, or exclude small functions.",
		    thread->tid, thread->name,
		    (double)recording->buffer_bytes / (is_small ? KIB : MIB),
		    is_small ? "KiB" : "MiB", summary_time(missing, (double)gap->until_ns),
		    summary_time(whole, (double)profile->elapsed_ns)) < 0)
		return NULL;
	return text;
}

const char *callgraph_cpus(const struct callgraph_node *node, char text[XPMU_TEXT_SIZE])
{
	const struct profile_edge *parts = node->parts;
	size_t length = 0;

	text[0] = '\0';
	for (size_t first = 0, last; first < node->nr_parts && length < XPMU_TEXT_SIZE;
	     first = last + 1) {
		for (last = first;
		     last + 1 < node->nr_parts && parts[last + 1].cpu == parts[last].cpu + 1;)
			last++;
		length += snprintf(text + length, XPMU_TEXT_SIZE - length,
				   first == last ? "%s%u" : "%s%u-%u", first ? "," : "",
				   parts[first].cpu, parts[last].cpu);
	}
	return text;
}

const char *callgraph_note(__u32 flags, char text[XPMU_TEXT_SIZE])
{
	static const char *const words[] = { "began earlier", "ended later", "unwound", "resumed" };
	char *end = text;

	*end = '\0';
	for (size_t i = 0; i < XPMU_COUNT(words); i++) {
		if (flags >> i & 1)
			end = stpcpy(stpcpy(end, end == text ? "" : ", "), words[i]);
	}
	return text;
}
