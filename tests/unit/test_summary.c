// SPDX-License-Identifier: GPL-2.0-or-later
/* Profiles of random programs, through a file and into a flame graph. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/test.h"
#include "userspace/capture/run.h"
#include "userspace/lib/array.h"
#include "userspace/summary/views.h"

#define MAX_FUNCTIONS 12
#define MAX_DEPTH 6

static struct profile made, loaded;
static struct summary summary;
static unsigned int seed;
static unsigned int active[MAX_FUNCTIONS];

static void begin(size_t nr_functions)
{
	made = (struct profile){
		.modules = calloc(1, sizeof(*made.modules)),
		.functions = calloc(nr_functions, sizeof(*made.functions)),
		.threads = calloc(2, sizeof(*made.threads)),
		.nr_modules = 1,
		.nr_functions = nr_functions,
		.nr_threads = 2,
	};
	ck_assert_int_eq(capture_run_describe(&made.run, PROFILE_KIND, NULL), 0);
}

static void add_edge(struct profile_edge edge)
{
	struct profile_edge *added = xpmu_append(made.edges, made.nr_edges);

	ck_assert_ptr_nonnull(added);
	*added = edge;
}

static void store_and_load(void)
{
	char path[] = "/tmp/xpmu-summary.XXXXXX";
	struct capture_file *file;

	close(mkstemp(path));
	ck_assert_int_eq(capture_file_create(path, true, &file), 0);
	ck_assert_int_eq(profile_write(file, &made), 0);
	capture_file_close(file);
	ck_assert_int_eq(profile_read(path, &loaded), 0);
	unlink(path);
	ck_assert_int_eq(summary_open(&summary, &loaded), 0);
}

static void end(void)
{
	summary_close(&summary);
	profile_free(&loaded);
	profile_free(&made);
}

/* Adds an edge for each call, and returns this one's time. Functions mostly call later ones. */
static __u64 call(__u32 thread, __u32 caller, __u32 function, int depth)
{
	__u64 own_ns = 1000 + rand_r(&seed) % 1000, time_ns = own_ns;

	active[function]++;
	for (int i = depth < MAX_DEPTH ? rand_r(&seed) % 4 : 0; i; i--) {
		__u32 callee = rand_r(&seed) % MAX_FUNCTIONS;

		if (callee > function || rand_r(&seed) % 8 == 0)
			time_ns += call(thread, function, callee, depth + 1);
	}
	active[function]--;
	add_edge((struct profile_edge){ thread,
					rand_r(&seed) % 3,
					caller,
					function,
					1,
					1,
					0,
					time_ns,
					time_ns,
					{ active[function] ? 0 : time_ns },
					{ own_ns } });
	return time_ns;
}

START_TEST(rows_and_frames_add_up_to_each_function)
{
	double framed_ns[MAX_FUNCTIONS] = {}, room_ns[SUMMARY_MAX_DEPTH + 1];
	struct profile_edge sums[MAX_FUNCTIONS];
	struct summary_flame flame;
	struct summary_rows rows;

	seed = _i;
	begin(MAX_FUNCTIONS);
	for (__u32 i = 0; i < 12; i++)
		call(i % 2, PROFILE_NONE, i % 3, 0);
	store_and_load();
	for (size_t i = 0; i < MAX_FUNCTIONS; i++)
		sums[i] = PROFILE_NO_CALLS;
	for (size_t i = 0; i < made.nr_edges; i++)
		profile_edge_add(&sums[made.edges[i].function], &made.edges[i]);

	ck_assert_int_eq(summary_flame(&summary, 0, &flame), 0);
	room_ns[0] = (double)summary.time_ns;
	for (const struct summary_frame *frame = flame.frames; frame < flame.frames + flame.count;
	     frame++) {
		framed_ns[frame->function] += frame->exclusive_ns;
		room_ns[frame->depth] -= frame->inclusive_ns;
		room_ns[frame->depth + 1] = frame->inclusive_ns - frame->exclusive_ns;
		ck_assert_double_ge(room_ns[frame->depth], -0.01);
	}
	ck_assert_double_eq_tol(room_ns[0], 0, 0.01);

	ck_assert_int_eq(summary_merge(&summary, 0, &rows), 0);
	ck_assert_uint_ge(rows.count, 3);
	for (const struct profile_edge *row = rows.items; row < rows.items + rows.count; row++) {
		const size_t key_size = offsetof(struct profile_edge, entries);

		ck_assert_mem_eq(&row->entries, &sums[row->function].entries,
				 sizeof(*row) - key_size);
		ck_assert_double_eq_tol(framed_ns[row->function], (double)row->exclusive[0], 5);
	}
	free(rows.items);
	free(flame.frames);
	end();
}
END_TEST

/* Each of two functions calls both of the next two, so there are 2^1000 paths; or all is one cycle. */
START_TEST(a_flame_graph_stays_small)
{
	const __u32 nr_levels = 1000;
	struct summary_flame flame;

	begin(2 * nr_levels);
	for (__u32 function = 0; function < 2 * nr_levels; function++) {
		__u32 level = function / 2;

		for (__u32 side = 0; side < 2; side++)
			add_edge((struct profile_edge){ .caller = level ? 2 * level - 2 + side :
									  PROFILE_NONE,
							.function = function,
							.inclusive = { 1000 * (nr_levels - level) },
							.exclusive = { 1000 } });
	}
	if (_i)
		add_edge((struct profile_edge){ .caller = 2 * nr_levels - 1 });
	store_and_load();
	ck_assert_int_eq(summary_flame(&summary, 0, &flame), 0);
	ck_assert_uint_ge(flame.count, 100);
	ck_assert_uint_le(flame.count, 20000);
	for (size_t i = 0; i < flame.count; i++)
		ck_assert_uint_lt(flame.frames[i].depth, SUMMARY_MAX_DEPTH);
	free(flame.frames);
	end();
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("summary");
	TCase *tcase = tcase_create("summary");

	tcase_set_timeout(tcase, 120);
	tcase_add_loop_test(tcase, rows_and_frames_add_up_to_each_function, 0, 20);
	tcase_add_loop_test(tcase, a_flame_graph_stays_small, 0, 2);
	suite_add_tcase(suite, tcase);
	return suite;
}
