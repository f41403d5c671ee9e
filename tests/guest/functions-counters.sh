#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The agent on arm64, whose emulated PMU counts instructions exactly.
. "$(dirname "$0")/../lib.sh"
. "$XPMU_SOURCE/tests/support/calls.sh"

check_known_lengths() {
	hook -e instructions:u -- calls known 100
	assert_equal "$(pick 'select(.function | startswith("known_")) |
		.function, .calls, ."instructions:u_exclusive", ."instructions:u_inclusive"' |
		xargs -n 4 | sort)" $'known_caller 10 50 2070\nknown_loop 10 2020 2020'
}

# The guest's clock counts instructions, the kernel's too.
call_ns() {
	hook_only -e instructions:u -- calls empty 200
	grep -oP 'ns per call: \K[0-9]+' <<<"$stderr"
}

test_known_lengths_by_system_call() {
	check_known_lengths
}

test_known_lengths_from_user_space() {
	local by_system_call

	by_system_call=$(call_ns)
	defer sysctl kernel.perf_user_access=0
	sysctl kernel.perf_user_access=1
	check_known_lengths
	assert_between "$(call_ns)" 1 $((by_system_call / 4)) "a call's time"
}

test_registers_and_flags_are_kept() {
	hook -- calls registers 100
	assert_calls keeps_all_too 100
}

test_faults_are_found_in_the_program() {
	hook_only -- calls traps
	assert_equal "$printed" "$(calls traps)"
	hook_only -- calls overflow 4
	assert_equal "$printed" "$(calls overflow 4)"
}

test_fibres() {
	hook -- calls many_fibres 20
	assert_equal "$printed" 120
	assert_calls job 20
}

run_tests "$@"
