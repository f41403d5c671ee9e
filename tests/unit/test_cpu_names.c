// SPDX-License-Identifier: GPL-2.0-or-later
/* From a CPU counter's name to perf events. */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/test.h"
#include "userspace/lib/cpu/cores.h"

static struct xpmu_cpu_counter counter;
static char reason[XPMU_TEXT_SIZE];

/* The numbers are written out, so as not to repeat the table's own macros. */
static const struct {
	const char *typed;
	const char *name;
	__u32 type;
	__u32 config;
	unsigned int exclude;
} spellings[] = {
	{ "cycles", "cycles", 0, 0, 0 },
	{ "cpu-cycles", "cycles", 0, 0, 0 },
	{ "INSTRUCTIONS", "instructions", 0, 1, 0 },
	{ "branch-instructions", "branches", 0, 4, 0 },
	{ "branch-misses:u", "branch_misses:u", 0, 5, XPMU_EXCLUDE_KERNEL },
	{ "cycles:K", "cycles:k", 0, 0, XPMU_EXCLUDE_USER },
	{ "cycles:uk", "cycles", 0, 0, 0 },
	{ "idle-cycles-backend", "stalled_cycles_backend", 0, 8, 0 },
	{ "task-clock", "task_clock", 1, 1, 0 },
	{ "task-clock:u", "task_clock", 1, 1, 0 },
	{ "faults", "page_faults", 1, 2, 0 },
	{ "cs", "context_switches", 1, 3, 0 },
	{ "migrations", "cpu_migrations", 1, 4, 0 },
	{ "L1-dcache-load-misses", "l1d_load_misses", 3, 0x10000, 0 },
	{ "L1-icache-prefetches", "l1i_prefetches", 3, 0x201, 0 },
	{ "LLC-store-misses", "llc_store_misses", 3, 0x10102, 0 },
	{ "dTLB-loads", "dtlb_loads", 3, 3, 0 },
	{ "branch-load-misses", "branch_load_misses", 3, 0x10005, 0 },
	{ "r01C2", "r01C2", 4, 0x1c2, 0 },
	{ "r0x11:u", "r0x11:u", 4, 0x11, XPMU_EXCLUDE_KERNEL },
};

START_TEST(perfs_spellings_resolve)
{
	const struct xpmu_perf_part *part = &counter.event.parts[0];
	bool raw = spellings[_i].type == PERF_TYPE_RAW;

	ck_assert_int_eq(xpmu_cpu_resolve(spellings[_i].typed, &counter, reason), 0);
	ck_assert_str_eq(counter.spec.name, spellings[_i].name);
	ck_assert_int_eq(counter.spec.scope, XPMU_SCOPE_TASK);
	ck_assert_int_eq(counter.row < 0, raw);
	ck_assert_uint_eq(part->config & PERF_HW_EVENT_MASK, spellings[_i].config);
	ck_assert_uint_eq(counter.event.exclude, spellings[_i].exclude);
	/* On a hybrid host, a raw event takes the type of each core's PMU. */
	if (!raw || xpmu_cores_get()->count < 2)
		ck_assert_uint_eq(part->type, spellings[_i].type);
}

START_TEST(every_row_is_valid_and_resolves_to_itself)
{
	for (int row = 0; row < XPMU_NR_CPU_ROWS; row++) {
		struct xpmu_counter_desc desc = xpmu_cpu_row_desc(&xpmu_cpu_rows[row]);

		ck_assert_int_eq(xpmu_spec_from_desc(&counter.spec, &desc), 0);
		ck_assert_int_eq(xpmu_cpu_resolve(desc.name, &counter, reason), 0);
		ck_assert_int_eq(counter.row, row);
	}
}

static const struct {
	const char *typed;
	int error;
	const char *says;
} mistakes[] = {
	{ "cylces", -ENOENT, "'cylces'" },
	{ "csx", -ENOENT, "'csx'" },
	{ "r", -ENOENT, "'r'" },
	{ "r12g", -ENOENT, "'r12g'" },
	{ "r12345678901234567", -ENOENT, "'r1234" },
	{ "", -ENOENT, "1 to 63" },
	{ "cycles\n", -ENOENT, "printable" },
	{ "a123456789b123456789c123456789d123456789e123456789f123456789g123", -ENOENT, "1 to 63" },
	{ "cycles:pp", -EINVAL, "':pp'" },
	{ "cycles:", -EINVAL, ":u and :k" },
	{ "cs:u", -EINVAL, "only in the kernel" },
};

START_TEST(a_mistake_is_named)
{
	ck_assert_int_eq(xpmu_cpu_resolve(mistakes[_i].typed, &counter, reason),
			 mistakes[_i].error);
	ck_assert_msg(strstr(reason, mistakes[_i].says), "%s", reason);
}

START_TEST(a_vendors_name_resolves_through_libpfm4)
{
#ifndef __x86_64__
	test_skip("libpfm4 has Skylake's tables only on x86");
#endif
	setenv("LIBPFM_FORCE_PMU", "skl", 1);
	ck_assert_msg(!xpmu_cpu_resolve("skl::mem_load_retired.l3_miss:u", &counter, reason), "%s",
		      reason);
	ck_assert_str_eq(counter.spec.name, "skl::mem_load_retired.l3_miss:u");
	ck_assert_uint_eq(counter.event.parts[0].config & 0xffff, 0x20d1);
	ck_assert_uint_eq(counter.event.exclude, XPMU_EXCLUDE_KERNEL);
	ck_assert_int_eq(counter.row, -1);
	ck_assert_str_ne(counter.spec.description, "");

	ck_assert_int_eq(xpmu_cpu_resolve("mem_load_retired.nothing", &counter, reason), -EINVAL);
	ck_assert_int_eq(xpmu_cpu_resolve("inst_retired.any_p,cs", &counter, reason), -ENOENT);
}

/* Reads the types of core from a fake sysfs, whose @files are shell words of the form PATH=TEXT. */
static struct xpmu_cores cores_of(const char *files)
{
	char folder[] = "/tmp/xpmu-sysfs-XXXXXX", command[512];
	struct xpmu_cores cores;

	ck_assert_ptr_nonnull(mkdtemp(folder));
	snprintf(command, sizeof(command),
		 "cd %s && for f in %s; do mkdir -p ${f%%/*} && echo ${f#*=} >${f%%=*}; done",
		 folder, files);
	ck_assert_int_eq(system(command), 0);
	xpmu_cores_read(&cores, folder);
	snprintf(command, sizeof(command), "rm -r %s", folder);
	ck_assert_int_eq(system(command), 0);
	return cores;
}

START_TEST(a_hybrid_machine_gets_an_event_for_each_type_of_core)
{
	struct xpmu_cores cores = cores_of(
		"cpu_core/type=4 cpu_core/cpus=0-15 cpu_atom/type=10 cpu_atom/cpus=16-23 "
		"uncore_imc/type=12 uncore_imc/cpumask=0 software/type=1 broken/cpus=0 broken/type=x");
	struct xpmu_perf_event event;

	xpmu_cores_spread(&cores, &(struct xpmu_perf_part){ .type = 0, .config = 1 }, &event);
	ck_assert_uint_eq(event.nr_parts, 2);
	ck_assert_uint_eq(event.parts[0].config, 0xa00000001);
	ck_assert_uint_eq(event.parts[1].config, 0x400000001);
	ck_assert_uint_eq(event.parts[1].type, PERF_TYPE_HARDWARE);
	ck_assert(!event.partial);

	xpmu_cores_spread(&cores, &(struct xpmu_perf_part){ .type = 4, .config = 0xc0 }, &event);
	ck_assert_uint_eq(event.parts[0].type, 10);
	ck_assert_uint_eq(event.parts[1].type, 4);
	ck_assert_uint_eq(event.parts[0].config, 0xc0);

	xpmu_cores_spread(&cores, &(struct xpmu_perf_part){ .type = 1, .config = 1 }, &event);
	ck_assert_uint_eq(event.nr_parts, 1);
}

static const char *const plain_machines[] = {
	"software/type=1",
	"cpu/type=4",
	"armv8_pmuv3/type=8 armv8_pmuv3/cpus=0-3",
};

START_TEST(any_other_machine_gets_the_plain_event)
{
	struct xpmu_cores cores = cores_of(plain_machines[_i]);
	struct xpmu_perf_event event;

	xpmu_cores_spread(&cores, &(struct xpmu_perf_part){ .type = 0, .config = 1 }, &event);
	ck_assert_uint_eq(event.nr_parts, 1);
	ck_assert_uint_eq(event.parts[0].config, 1);
}

START_TEST(too_many_types_of_core_make_an_event_partial)
{
	struct xpmu_cores cores = cores_of("a/type=6 a/cpus=0 b/type=7 b/cpus=1 c/type=8 c/cpus=2 "
					   "d/type=9 d/cpus=3 e/type=10 e/cpus=4");
	struct xpmu_perf_event event;

	xpmu_cores_spread(&cores, &(struct xpmu_perf_part){}, &event);
	ck_assert_uint_eq(event.nr_parts, XPMU_MAX_CORE_TYPES);
	ck_assert(event.partial);
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("cpu_names");
	TCase *tcase = tcase_create("cpu_names");

	tcase_add_loop_test(tcase, perfs_spellings_resolve, 0, XPMU_COUNT(spellings));
	tcase_add_loop_test(tcase, a_mistake_is_named, 0, XPMU_COUNT(mistakes));
	tcase_add_loop_test(tcase, any_other_machine_gets_the_plain_event, 0,
			    XPMU_COUNT(plain_machines));
	tcase_add_test(tcase, every_row_is_valid_and_resolves_to_itself);
	tcase_add_test(tcase, a_vendors_name_resolves_through_libpfm4);
	tcase_add_test(tcase, a_hybrid_machine_gets_an_event_for_each_type_of_core);
	tcase_add_test(tcase, too_many_types_of_core_make_an_event_partial);
	suite_add_tcase(suite, tcase);
	return suite;
}
