# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The planner's cases that run on both architectures.

# patched COMMAND...: writes $TEST_TMP/report.
patched() {
	PATCHER_REPORT=$TEST_TMP/report LD_PRELOAD=$(dirname "$(command -v plan_cases)")/patcher.so "$@"
}

# reported NAME
reported() {
	awk -F '\t' -v name="$1" '$1 == name { $1 = ""; print substr($0, 2) }' "$TEST_TMP/report"
}

test_hard_code_is_hooked_or_skipped_and_does_the_same() {
	local name expected
	local -A reports

	plan_cases >"$TEST_TMP/plain"
	assert_equal "$(patched plan_cases)" "$(<"$TEST_TMP/plain")" "the output"
	assert_between "$(wc -l <"$TEST_TMP/plain")" 15 100 "the number of cases"
	# In a guest, a process for each case would take most of the time.
	while read -r name expected; do
		reports[$name]=${expected//$'\t'/ }
	done <"$TEST_TMP/report"
	while read -r name _ expected; do
		assert_equal "${reports[$name]}" "$expected" "$name"
	done <"$TEST_TMP/plain"
	assert_equal "${reports[split.cold]}" "0 0 0 0 0 part of another function"
	assert_equal "${reports[_start]}" "0 0 0 0 0 not entered by a call"
}

test_one_function_s_exits_are_found() {
	PATCHER_EXITS='@(split|jump_table|conditional_tail|leaves_for_libc)' patched plan_cases >/dev/null
	assert_equal "$(reported '(split)')" "return return"
	assert_equal "$(reported '(jump_table)')" "return return"
	assert_equal "$(reported '(conditional_tail)')" "jump? return"
	assert_equal "$(reported '(leaves_for_libc)')" "jump"
}
