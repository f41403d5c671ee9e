// SPDX-License-Identifier: GPL-2.0-only
/* Allowlist patterns, and the checks on a provider's table. */
#include <kunit/test.h>

#include "driver/model/policy.h"
#include "driver/model/source.h"

static const struct pattern_case {
	const char *pattern;
	bool valid, matches;
} pattern_cases[] = {
	{ "drm", true, true },
	{ "*", true, true },
	{ "drm/xe/8086:e20b/", true, true },
	{ "drm/*/8086:*", true, true },
	{ "drm/xe/8086:e20b/*", true, true },
	{ "dr", true, false },
	{ "drm/xe2", true, false },
	{ "drm/", true, false },
	{ "drm/xe/8086:e20b/1", true, false },
	{ "", false },
	{ "/xe", false },
	{ "d*m", false },
	{ "a/b/c/d/e", false },
	{ "drm\t", false },
};

KUNIT_ARRAY_PARAM_DESC(pattern, pattern_cases, pattern);

static void patterns(struct kunit *test)
{
	static const struct xpmu_identity id = { "drm", "xe", "8086:e20b" };
	const struct pattern_case *entry = test->param_value;

	KUNIT_ASSERT_EQ(test, xpmu_pattern_is_valid(entry->pattern), entry->valid);
	if (entry->valid)
		KUNIT_EXPECT_EQ(test, xpmu_pattern_matches(entry->pattern, &id), entry->matches);
}

static const struct xpmu_counter_desc bad_rows[] = {
	{ "Capital", "a capital letter" },
	{ "a/b", "a slash" },
	{ "", "no name" },
	{ "a", "two\nlines" },
	{ "a", "a long unit", .unit = "sixteen letters." },
	{ "a", "an unknown kind", .kind = XPMU_KIND_GAUGE + 1 },
	{ "a", "narrow, with no rate", .max = U32_MAX },
	{ "a", "wraps too fast to poll", .max = 255, .max_rate = 1000000 },
	{ "a", "a multiplexed gauge", .kind = XPMU_KIND_GAUGE, .bank = 1 },
};

static void name_row(const struct xpmu_counter_desc *row, char *text)
{
	snprintf(text, KUNIT_PARAM_DESC_SIZE, "%*pE", (int)strlen(row->description),
		 row->description);
}

KUNIT_ARRAY_PARAM(bad_row, bad_rows, name_row);

static void bad_rows_are_refused(struct kunit *test)
{
	struct xpmu_counter_spec spec;

	KUNIT_EXPECT_EQ(test, xpmu_spec_from_desc(&spec, &(struct xpmu_counter_desc){ "a" }), 0);
	KUNIT_EXPECT_EQ(test, xpmu_spec_from_desc(&spec, test->param_value), -EINVAL);
}

static struct kunit_case cases[] = { KUNIT_CASE_PARAM(patterns, pattern_gen_params),
				     KUNIT_CASE_PARAM(bad_rows_are_refused, bad_row_gen_params),
				     {} };

static struct kunit_suite description_suite = { .name = "xpmu-description", .test_cases = cases };
kunit_test_suite(description_suite);
