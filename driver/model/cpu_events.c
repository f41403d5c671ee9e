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

/* A row's index is the counter's number, so new rows go at the end. */
const struct xpmu_cpu_row xpmu_cpu_rows[XPMU_NR_CPU_ROWS] = {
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

	CACHE("l1d_loads", L1D, OP_READ, ACCESS, "Loads from the L1 data cache"),
	CACHE("l1d_load_misses", L1D, OP_READ, MISS, "Loads that missed the L1 data cache"),
	CACHE("l1d_stores", L1D, OP_WRITE, ACCESS, "Stores to the L1 data cache"),
	CACHE("l1d_store_misses", L1D, OP_WRITE, MISS, "Stores that missed the L1 data cache"),
	CACHE("l1d_prefetches", L1D, OP_PREFETCH, ACCESS, "Prefetches into the L1 data cache"),
	CACHE("l1d_prefetch_misses", L1D, OP_PREFETCH, MISS,
	      "Prefetches that missed the L1 data cache"),
	CACHE("l1i_loads", L1I, OP_READ, ACCESS, "Loads from the L1 code cache"),
	CACHE("l1i_load_misses", L1I, OP_READ, MISS, "Loads that missed the L1 code cache"),
	CACHE("l1i_prefetches", L1I, OP_PREFETCH, ACCESS, "Prefetches into the L1 code cache"),
	CACHE("l1i_prefetch_misses", L1I, OP_PREFETCH, MISS,
	      "Prefetches that missed the L1 code cache"),
	CACHE("llc_loads", LL, OP_READ, ACCESS, "Loads from the last-level cache"),
	CACHE("llc_load_misses", LL, OP_READ, MISS, "Loads that missed the last-level cache"),
	CACHE("llc_stores", LL, OP_WRITE, ACCESS, "Stores to the last-level cache"),
	CACHE("llc_store_misses", LL, OP_WRITE, MISS, "Stores that missed the last-level cache"),
	CACHE("llc_prefetches", LL, OP_PREFETCH, ACCESS, "Prefetches into the last-level cache"),
	CACHE("llc_prefetch_misses", LL, OP_PREFETCH, MISS,
	      "Prefetches that missed the last-level cache"),
	CACHE("dtlb_loads", DTLB, OP_READ, ACCESS, "Loads from the data TLB"),
	CACHE("dtlb_load_misses", DTLB, OP_READ, MISS, "Loads that missed the data TLB"),
	CACHE("dtlb_stores", DTLB, OP_WRITE, ACCESS, "Stores to the data TLB"),
	CACHE("dtlb_store_misses", DTLB, OP_WRITE, MISS, "Stores that missed the data TLB"),
	CACHE("dtlb_prefetches", DTLB, OP_PREFETCH, ACCESS, "Prefetches into the data TLB"),
	CACHE("dtlb_prefetch_misses", DTLB, OP_PREFETCH, MISS,
	      "Prefetches that missed the data TLB"),
	CACHE("itlb_loads", ITLB, OP_READ, ACCESS, "Loads from the instruction TLB"),
	CACHE("itlb_load_misses", ITLB, OP_READ, MISS, "Loads that missed the instruction TLB"),
	CACHE("branch_loads", BPU, OP_READ, ACCESS, "Loads from the branch predictor"),
	CACHE("branch_load_misses", BPU, OP_READ, MISS, "Loads that missed the branch predictor"),
	CACHE("node_loads", NODE, OP_READ, ACCESS, "Loads from the local node"),
	CACHE("node_load_misses", NODE, OP_READ, MISS, "Loads that missed the local node"),
	CACHE("node_stores", NODE, OP_WRITE, ACCESS, "Stores to the local node"),
	CACHE("node_store_misses", NODE, OP_WRITE, MISS, "Stores that missed the local node"),
	CACHE("node_prefetches", NODE, OP_PREFETCH, ACCESS, "Prefetches into the local node"),
	CACHE("node_prefetch_misses", NODE, OP_PREFETCH, MISS,
	      "Prefetches that missed the local node"),
};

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
