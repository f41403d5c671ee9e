#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The daemon as a command: how it starts, refuses and ends.
. "$(dirname "$0")/../lib.sh"

as_nobody=(setpriv --reuid nobody --regid nogroup --clear-groups)

test_it_needs_the_module() {
	[[ ! -e /sys/module/xpmu_sim ]] || rmmod xpmu_sim
	rmmod xpmu
	defer modprobe xpmu
	assert_fails 'module is not loaded' xpmu daemon
}

test_it_needs_more_than_the_right_to_count() {
	assert_fails 'needs CAP_SYS_ADMIN' "${as_nobody[@]}" xpmu daemon
	assert_fails 'needs CAP_SYS_ADMIN' setpriv --bounding-set -sys_admin xpmu daemon
}

test_only_one_runs_at_a_time() {
	local first

	xpmu daemon 2>"$TEST_TMP/log" &
	first=$!
	defer kill -KILL "$first"
	wait_until 30 grep -q 'looking for GPUs' "$TEST_TMP/log"
	assert_fails "another xpmu daemon is running, as process $first" xpmu daemon
	assert_fails 'Permission denied' "${as_nobody[@]}" cat /run/xpmu/daemon.lock
	kill -HUP "$first"
	kill -TERM "$first"
	wait "$first"
}

run_tests "$@"
