#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The test harness lets no failure pass for a success.
# shellcheck disable=SC2016 # the generated tests expand these

. "$(dirname "$0")/../lib.sh"

setup() {
	cd "$TEST_TMP"
}

# assert_verdict PROGRAM 'PASSED FAILED SKIPPED': leaves the report in $stdout.
assert_verdict() {
	local name=${1##*/}

	rm -f totals
	"$XPMU_SOURCE/tests/harness/record" . "$1"
	run awk -v name=it -v totals=totals -f "$XPMU_SOURCE/tests/harness/judge.awk" \
		"${name%.sh}.tap"
	assert_equal "$(<totals)" "$2" "the verdict on $(<"${name%.sh}.tap")"
}

assert_script() {
	echo "$1" >script.sh
	assert_verdict script.sh "$2"
}

assert_case() {
	assert_script ". '$XPMU_SOURCE/tests/lib.sh'; test_it() { $1; }; run_tests" "$2"
}

test_broken_programs_fail() {
	assert_script 'echo 1..1; echo ok 1' '1 0 0'
	assert_script true '0 1 0'
	assert_script 'echo 1..2; echo ok 1' '1 1 0'
	assert_script 'echo 1..1; echo ok 1; kill -KILL $$' '1 1 0'
	XPMU_TEST_TIMEOUT=0.2 assert_script 'echo 1..1; echo ok 1; sleep 9' '1 1 0'
}

test_shell_assertions_pass() {
	assert_case 'assert_equal a a; assert_match abc ^a; assert_no_match abc ^b
		assert_within 104 100 5%; assert_within -1.5 -1 0.5; assert_between 2 2 3
		assert_fails nowhere ls /nowhere; wait_until 1 true' '1 0 0'
}

test_shell_assertions_fail() {
	local body

	for body in false 'false | true' 'echo $unset' 'assert_equal a b' 'assert_match a b' \
		'assert_no_match a a' 'assert_no_match a "("' 'assert_within 106 100 5%' \
		'assert_within "" 0 1' 'assert_between 4 2 3' 'assert_fails "" true' \
		'assert_fails other ls /nowhere' 'wait_until 0 false' 'echo "$(fail inside)"'; do
		assert_case "$body; true" '0 1 0'
	done
}

test_shell_skips_show_their_reason() {
	assert_case 'skip no such GPU; false' '0 0 1'
	assert_match "$stdout" 'skipped it: no such GPU'
}

test_deferred_commands_run_in_reverse_after_a_failure() {
	assert_case 'defer touch "a b/file"; defer mkdir "a b"; defer false; false' '0 1 0'
	[[ -e 'a b/file' ]] || fail "the deferred commands did not run in order"
}

test_c_results_are_counted() {
	local libraries

	cat >sample.c <<-'END'
		#include <stdlib.h>
		#include "tests/support/test.h"
		START_TEST(passes) {} END_TEST
		START_TEST(fails) { ck_assert_int_ne(_i, 1); } END_TEST
		START_TEST(crashes) { abort(); } END_TEST
		START_TEST(skips) { test_skip("needs %d CPUs", 9); } END_TEST
		static void broken(void) { ck_abort_msg("no fixture"); }
		Suite *test_suite(void)
		{
			Suite *suite = suite_create("sample");
			TCase *plain = tcase_create("plain"), *fixture = tcase_create("fixture");

			tcase_add_test(plain, passes);
			tcase_add_loop_test(plain, fails, 0, 2);
			tcase_add_test(plain, crashes);
			tcase_add_test(plain, skips);
			tcase_add_unchecked_fixture(fixture, broken, NULL);
			tcase_add_test(fixture, passes);
			suite_add_tcase(suite, plain);
			suite_add_tcase(suite, fixture);
			return suite;
		}
	END
	read -ra libraries < <(pkg-config --libs check)
	gcc -D_GNU_SOURCE -I"$XPMU_SOURCE" -o sample sample.c "$XPMU_SOURCE/tests/support/main.c" \
		"${libraries[@]}"
	assert_verdict ./sample '2 3 1'
	assert_match "$stdout" 'skips\[0\]: needs 9 CPUs.*fails\[1\].*sample.c:4: .*no fixture'
}

run_tests "$@"
