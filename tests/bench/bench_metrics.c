// SPDX-License-Identifier: GPL-2.0-or-later
/* What it costs to compile the shipped metrics of a Mali-G77, and to evaluate them once. */
#include "bench.h"
#include "userspace/lib/catalog/catalog.h"
#include "userspace/metrics/metrics.h"

#define ROUNDS 1000000

int main(void)
{
	static struct metrics_input inputs[XPMU_MAX_COUNTERS];
	static struct xpmu_value values[XPMU_MAX_COUNTERS];
	struct metrics_library *library;
	struct xpmu_catalog *catalog;
	struct metrics_set *set;
	__u64 start_ns;
	size_t count;

	bench_check(xpmu_catalog_load("mali-g77", NULL, &catalog));
	count = catalog->nr_counters + XPMU_NR_CONSTANTS;
	for (size_t i = 0; i < count; i++) {
		inputs[i] = (struct metrics_input){ "mali_0", "mali", .model = catalog->gpu };
		inputs[i].counter = i < XPMU_NR_CONSTANTS ?
					    xpmu_catalog_constants[i].name :
					    catalog->counters[i - XPMU_NR_CONSTANTS].name;
		values[i] = (struct xpmu_value){ .value = 1000.0 + i, .counted = 1 };
	}

	start_ns = xpmu_clock_ns();
	bench_check(metrics_library_open(&(struct metrics_options){ .flags = METRICS_NO_CONFIG },
					 &library));
	bench_check(metrics_bind(library, inputs, count, NULL, 0, &set));
	printf("loading and compiling %zu metrics: %.1f ms\n", metrics_count(set),
	       (double)(xpmu_clock_ns() - start_ns) / XPMU_NS_PER_MS);

	start_ns = xpmu_clock_ns();
	for (int i = 0; i < ROUNDS; i++)
		metrics_evaluate(set, values, 1e-3);
	printf("evaluating one, with its status: %.1f ns\n",
	       (double)(xpmu_clock_ns() - start_ns) / ROUNDS / metrics_count(set));
	return 0;
}
