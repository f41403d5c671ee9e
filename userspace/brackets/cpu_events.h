/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The perf events that probes read: one for each column on each CPU. */
#ifndef XPMU_BRACKETS_CPU_EVENTS_H
#define XPMU_BRACKETS_CPU_EVENTS_H

#include "columns.h"
#include "probe_maps.h"

struct probe_shortcuts bracket_events_shortcuts(const struct bracket_columns *columns);

/*
 * Fills the maps `events` and `cpus` of probes.bpf.c, which then hold the events. One that cannot
 * be had is left out, so that reports interpolate.
 */
void bracket_events_open(const struct bracket_columns *columns,
			 const struct probe_shortcuts *shortcuts, int nr_cpus, int events_map,
			 int cpus_map);

#endif
