// SPDX-License-Identifier: GPL-2.0-or-later
/* A table that cannot grow refuses the entry, and keeps the others. */
#include <stdlib.h>

#include "tests/support/test.h"

static int allocations_left;

#define uthash_malloc(size) (allocations_left-- ? malloc(size) : NULL)
#include "userspace/lib/hash.h"

#define NR_KEYS 5000

struct entry {
	UT_hash_handle hh;
	int key;
};

static int nr_released;

static void release(struct entry *entry)
{
	nr_released++;
	free(entry);
}

/* The first two allocations make the table, and the later ones double it. */
START_TEST(a_failed_allocation_loses_one_entry)
{
	struct entry *table = NULL, *found;
	int refused = -1;

	allocations_left = _i;
	nr_released = 0;
	for (int key = 0; key < NR_KEYS; key++) {
		if (!xpmu_hash_new(table, key, key))
			refused = key;
	}
	ck_assert_int_ge(refused, 0);
	for (int key = 0; key < NR_KEYS; key++) {
		HASH_FIND_INT(table, &key, found);
		ck_assert_int_eq(!found, key == refused);
	}
	xpmu_hash_free(table, release);
	ck_assert_ptr_null(table);
	ck_assert_int_eq(nr_released, NR_KEYS - 1);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("hash");
	TCase *tcase = tcase_create("memory");

	tcase_add_loop_test(tcase, a_failed_allocation_loses_one_entry, 0, 4);
	suite_add_tcase(suite, tcase);
	return suite;
}
