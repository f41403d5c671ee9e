// SPDX-License-Identifier: GPL-2.0-or-later
/* The user provider of docs/providers.md, through libxpmu. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/test.h"
#include "userspace/lib/provider.h"

extern const struct xpmu_provider example_provider;

START_TEST(the_example_counts)
{
	static const struct xpmu_provider *const providers[] = { &example_provider, NULL };
	struct xpmu_context_options in_process = { .size = sizeof(in_process),
						   .flags = XPMU_CONTEXT_NO_MODULE };
	struct xpmu_session_options force = { .size = sizeof(force), .mode = XPMU_MODE_FORCE };
	int file = memfd_create("example", 0);
	struct xpmu_selection *selection;
	struct xpmu_context *context;
	struct xpmu_session *session;
	struct xpmu_sample *sample;
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	setenv("XPMU_EXAMPLE_FILE", path, 1);
	ck_assert_int_eq(ftruncate(file, 100), 0);
	ck_assert_int_eq(xpmu_context_open(&in_process, &context), 0);
	xpmu_context_set_providers(context, providers);
	ck_assert_int_eq(xpmu_selection_new(context, &selection), 0);
	ck_assert_int_eq(xpmu_selection_parse(selection, "example_0.written"), 0);
	ck_assert_int_eq(xpmu_session_open(selection, &force, &session), 0);

	ck_assert_int_eq(ftruncate(file, 142), 0);
	sample = malloc(xpmu_session_sample_size(session));
	ck_assert_int_eq(xpmu_session_read(session, sample, XPMU_READ_FRESH), 0);
	ck_assert_int_eq(xpmu_sample_status(session, sample, 0), XPMU_STATUS_EXACT);
	ck_assert_uint_eq(sample->values[0], 42);
	free(sample);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("example provider");
	TCase *tcase = tcase_create("example");

	tcase_add_test(tcase, the_example_counts);
	suite_add_tcase(suite, tcase);
	return suite;
}
