// SPDX-License-Identifier: GPL-2.0-or-later
/* What formulas need of a catalog, and `xpmu list` does not show. */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>
#include <xpmu.h>

#include "tests/support/test.h"
#include "userspace/lib/catalog/catalog.h"

static struct xpmu_catalog *load(const char *source, const char *gpu)
{
	struct xpmu_catalog *catalog;

	ck_assert_msg(!xpmu_catalog_load(source, gpu, &catalog), "%s", xpmu_error());
	return catalog;
}

START_TEST(a_counter_is_found_by_each_spelling)
{
	static const char *const spellings[] = {
		"PRIM_SAT_CULLED",
		"prim_sample_culled",
		"MaliGeomSampleCullPrim",
		"MaliPrimitiveCullingSampleTestCulledPrimitives",
	};
	struct xpmu_catalog *catalog = load("mali-g77", NULL);

	for (size_t i = 0; i < XPMU_COUNT(spellings); i++) {
		const struct xpmu_catalog_counter *counter =
			xpmu_catalog_find(catalog, spellings[i]);

		ck_assert_msg(counter, "%s is not found", spellings[i]);
		ck_assert_str_eq(counter->name, "prim_sat_culled");
	}
	ck_assert_ptr_null(xpmu_catalog_find(catalog, "prim"));
	ck_assert_str_eq(catalog->counters[0].name, "gpu_active");
	xpmu_catalog_free(catalog);
}
END_TEST

START_TEST(the_database_gives_its_equations)
{
	const struct xpmu_catalog_derived *found = NULL;
	struct xpmu_catalog *catalog;
	char dir[PATH_MAX];

	snprintf(dir, sizeof(dir), "%s/../shared/data/mali-database", getenv("XPMU_SOURCE") ?: ".");
	if (access(dir, F_OK))
		test_skip("Arm's counter database is not in ../shared/data/mali-database");
	ck_assert_int_eq(xpmu_catalog_load(dir, NULL, &catalog), -ENOTUNIQ);
	ck_assert_int_eq(xpmu_catalog_load(dir, "T860", &catalog), -ENODEV);

	catalog = load(dir, "G57");
	ck_assert_uint_eq(catalog->nr_counters, 151);
	ck_assert_uint_eq(catalog->nr_derived, 103);
	for (unsigned int i = 0; i < catalog->nr_derived; i++) {
		if (!strcmp(catalog->derived[i].machine_name, "MaliFragFPKBUtil"))
			found = &catalog->derived[i];
	}
	ck_assert_ptr_nonnull(found);
	ck_assert_str_eq(found->equation, "(MaliFragFPKActiveCy / MaliFragActiveCy) * 100");
	ck_assert_str_eq(found->unit, "percent");
	ck_assert(found->higher_is_better);
	xpmu_catalog_free(catalog);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("catalog");
	TCase *tcase = tcase_create("catalog");

	tcase_add_test(tcase, a_counter_is_found_by_each_spelling);
	tcase_add_test(tcase, the_database_gives_its_equations);
	suite_add_tcase(suite, tcase);
	return suite;
}
