#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The tracer on arm64, whose registers, restarts and signal frames differ.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/subject.sh
. "$XPMU_SOURCE/tests/support/subject.sh"

test_a_command_forks_and_loads() {
	hook_only -- subject children
	assert_equal "$(leaves)" '6 10 20 30 40 50'
	hook -- subject plugins "${plugins[0]}"
	assert_calls work_a 101
}

test_attaching_disturbs_no_thread() {
	local before

	start_busy subject busy compute signal epoll nap
	before=$(code_sum 0)
	# With a counter, each thread has calls to make.
	attach --duration 0.06 -e task-clock
	assert_between "$(figure leaf calls)" 1 1e12
	# Its restarted call stops once more for xpmu, and that wait counts for no function.
	assert_between "$(figure poll_for_end inclusive_ns)" 20000000 1e12
	assert_equal "$(code_sum 0)" "$before" "the code"
	end_busy
}

test_a_thread_finds_its_way_back_when_xpmu_is_killed() {
	local step

	export MAY_SEE_EINTR=1
	start_busy subject busy nap
	strace -o "$TEST_TMP/log" -e trace=ptrace xpmu functions -o "$capture" -p "$pid" --duration 0.001
	step=$(grep -n -m1 PTRACE_SYSCALL "$TEST_TMP/log" | cut -d: -f1)
	run strace -o /dev/null -e trace=ptrace -e "inject=ptrace:signal=KILL:when=$((step + 1))" \
		xpmu functions --overwrite -o "$capture" -p "$pid"
	assert_equal "$status" 137
	attach
	assert_between "$(figure nap calls)" 1 1e12
	end_busy
}

run_tests "$@"
