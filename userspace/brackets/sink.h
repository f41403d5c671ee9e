/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where marks and probes put their brackets. */
#ifndef XPMU_BRACKETS_SINK_H
#define XPMU_BRACKETS_SINK_H

#include "userspace/capture/brackets.h"

/* @start_ns is the run's, in CLOCK_MONOTONIC. */
struct bracket_sink {
	struct bracket_writer *writer;
	__u64 start_ns;
};

/* Sets @bracket's times. One that began before the run is left out. */
static inline int bracket_sink_add(const struct bracket_sink *sink, struct bracket *bracket,
				   __u64 start_ns, __u64 end_ns, const __u64 *counts)
{
	bracket->start_ns = start_ns - sink->start_ns;
	bracket->length_ns = end_ns > start_ns ? end_ns - start_ns : 0;
	return start_ns < sink->start_ns ? 0 : bracket_writer_add(sink->writer, bracket, counts);
}

#endif
