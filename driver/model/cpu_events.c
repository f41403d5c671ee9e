// SPDX-License-Identifier: GPL-2.0-only OR LGPL-2.1-or-later
#include <linux/perf_event.h>

#include "cpu_events.h"

#define ROW(type, name, config, text)                \
	{                                            \
		name, text, config, PERF_TYPE_##type \
	}
#define HARDWARE(name, id, text) ROW(HARDWARE, name, PERF_COUNT_HW_##id, text)
#define SOFTWARE(name, id, text) ROW(SOFTWARE, name, PERF_COUNT_SW_##id, text)
#define CACHE(name, cache, op, result, text)                              \
	ROW(HW_CACHE, name,                                               \
	    PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_##op << 8 | \
		    PERF_COUNT_HW_CACHE_RESULT_##result << 16,            \
	    text)

/* Each of these makes two rows: the accesses, and those that missed. */
#define LOADS(prefix, cache, what)                                          \
	CACHE(prefix "_loads", cache, OP_READ, ACCESS, "Loads from " what), \
		CACHE(prefix "_load_misses", cache, OP_READ, MISS, "Loads that missed " what)
#define STORES(prefix, cache, what)                                          \
	CACHE(prefix "_stores", cache, OP_WRITE, ACCESS, "Stores to " what), \
		CACHE(prefix "_store_misses", cache, OP_WRITE, MISS, "Stores that missed " what)
#define PREFETCHES(prefix, cache, what)                                                   \
	CACHE(prefix "_prefetches", cache, OP_PREFETCH, ACCESS, "Prefetches into " what), \
		CACHE(prefix "_prefetch_misses", cache, OP_PREFETCH, MISS,                \
		      "Prefetches that missed " what)

/* A row's index is the counter's number, so new rows go at the end. */
const struct xpmu_cpu_row xpmu_cpu_rows[] = {
	HARDWARE("cycles", CPU_CYCLES, "Core clock cycles"),
	HARDWARE("instructions", INSTRUCTIONS, "Instructions retired"),
	HARDWARE("branches", BRANCH_INSTRUCTIONS, "Branches retired"),
	HARDWARE("branch_misses", BRANCH_MISSES, "Branches mispredicted"),
	HARDWARE("cache_references", CACHE_REFERENCES, "Cache accesses; the CPU picks the level"),
	HARDWARE("cache_misses", CACHE_MISSES, "Cache misses; the CPU picks the level"),
	HARDWARE("stalled_cycles_frontend", STALLED_CYCLES_FRONTEND,
		 "Cycles stalled on fetching and decoding"),
	HARDWARE("stalled_cycles_backend", STALLED_CYCLES_BACKEND,
		 "Cycles stalled on execution or memory"),
	HARDWARE("ref_cycles", REF_CPU_CYCLES, "Cycles of a clock that does not change speed"),
	HARDWARE("bus_cycles", BUS_CYCLES, "Bus clock cycles"),

	SOFTWARE("task_clock", TASK_CLOCK, "Time on a CPU"),
	SOFTWARE("cpu_clock", CPU_CLOCK, "Time on a CPU, by that CPU's clock"),
	SOFTWARE("context_switches", CONTEXT_SWITCHES, "Switches to another task"),
	SOFTWARE("cpu_migrations", CPU_MIGRATIONS, "Moves to another CPU"),
	SOFTWARE("page_faults", PAGE_FAULTS, "Page faults"),
	SOFTWARE("minor_faults", PAGE_FAULTS_MIN, "Page faults served from memory"),
	SOFTWARE("major_faults", PAGE_FAULTS_MAJ, "Page faults that waited for storage"),
	SOFTWARE("alignment_faults", ALIGNMENT_FAULTS, "Unaligned accesses fixed by the kernel"),
	SOFTWARE("emulation_faults", EMULATION_FAULTS, "Instructions emulated by the kernel"),
	SOFTWARE("cgroup_switches", CGROUP_SWITCHES, "Switches to a task of another cgroup"),

	LOADS("l1d", L1D, "the level 1 data cache"),
	STORES("l1d", L1D, "the level 1 data cache"),
	PREFETCHES("l1d", L1D, "the level 1 data cache"),
	LOADS("l1i", L1I, "the level 1 instruction cache"),
	PREFETCHES("l1i", L1I, "the level 1 instruction cache"),
	LOADS("llc", LL, "the last-level cache"),
	STORES("llc", LL, "the last-level cache"),
	PREFETCHES("llc", LL, "the last-level cache"),
	LOADS("dtlb", DTLB, "the data TLB"),
	STORES("dtlb", DTLB, "the data TLB"),
	PREFETCHES("dtlb", DTLB, "the data TLB"),
	LOADS("itlb", ITLB, "the instruction TLB"),
	LOADS("branch", BPU, "the branch predictor"),
	LOADS("node", NODE, "the local NUMA node"),
	STORES("node", NODE, "the local NUMA node"),
	PREFETCHES("node", NODE, "the local NUMA node"),
};

_Static_assert(XPMU_COUNT(xpmu_cpu_rows) == XPMU_NR_CPU_ROWS, "XPMU_NR_CPU_ROWS is out of date");

bool xpmu_cpu_event_is_clock(__u32 type, __u64 config)
{
	return type == PERF_TYPE_SOFTWARE &&
	       (config == PERF_COUNT_SW_TASK_CLOCK || config == PERF_COUNT_SW_CPU_CLOCK);
}

struct xpmu_counter_desc xpmu_cpu_row_desc(const struct xpmu_cpu_row *row)
{
	return (struct xpmu_counter_desc){
		.name = row->name,
		.description = row->description,
		.unit = xpmu_cpu_event_is_clock(row->type, row->config) ? "ns" : NULL,
		.scope = XPMU_SCOPE_TASK,
	};
}

__u64 xpmu_cpu_config_on(__u64 config, __u32 pmu_type)
{
	return config | (__u64)pmu_type << PERF_PMU_TYPE_SHIFT;
}
