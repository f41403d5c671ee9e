/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XPMU_TESTS_TEST_H
#define XPMU_TESTS_TEST_H

#include <check.h>

/* Each test program defines this. The shared main() runs the suite and prints TAP. */
Suite *test_suite(void);

#define TEST_SKIP_MARK "skipped: "

/*
 * Ends the test, which is counted as skipped, for a reason given as to printf(). As after a
 * failure, Check does not run the checked teardown fixture.
 */
#define test_skip(...) ck_abort_msg(TEST_SKIP_MARK __VA_ARGS__)

#endif
