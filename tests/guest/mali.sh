#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A model of panfrost, which allows one owner, shared through the daemon. Only the daemon has the
# model, so whatever the readers get has come through the module.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/mali.sh
. "$XPMU_SOURCE/tests/support/mali.sh"

device=/sys/class/xpmu/mali_0

has_state() {
	grep -qsx "$1" $device/state
}

stop_daemon() {
	kill "$1"
	wait_until 60 has_state gone
	wait_until 60 test ! -e "/proc/$1/exe"
}

setup() {
	mali_add panfrost 0x90930000
	LD_PRELOAD=$(type -P mali-model.so) xpmu daemon &
	defer stop_daemon $!
	wait_until 120 has_state idle
}

test_perf_and_xpmu_read_at_once() {
	run xpmu list --json --devices mali
	assert_equal "$(pick '.runs_in, .refresh_ns, .evidence, .simulated')" "daemon 50000000 model true"
	assert_equal "$(<"$MALI_NODE.calls")" "" "the calls before any reader"

	# perf has what came up to the last refresh, so it may lack the last 7.
	run xpmu stat --json -o - -e mali_0.gpu_active,mali_0.shader_cores -- \
		perf stat -x, -o "$TEST_TMP/perf" -e xpmu_mali_0/gpu_active/ -- bash -ec "
		for _ in 1 2; do mali_do 'count 0 0 6 3000000000'; mali_await dump 3; done
		mali_do 'count 0 0 6 7'"
	assert_equal "$(pick '.value, .status')" "6000000007 exact 3 exact"
	assert_match "$(grep gpu_active "$TEST_TMP/perf")" '^600000000[07],'
	assert_equal "$(grep -c ^start "$MALI_NODE.calls")" 1 "the number of sessions"

	# With the last reader gone, the daemon lets go of the GPU.
	wait_until 60 flock -n "$MALI_NODE" true
}

test_a_reset_shows_through_the_module() {
	mali_set reports_resets 1
	run xpmu stat --json -o - -e mali_0.gpu_active -- bash -ec "
		mali_do 'count 0 0 6 100'; mali_await dump; mali_do reset 'count 0 0 6 3'"
	assert_equal "$(pick '.value, .status')" "103 estimated"
}

test_another_owner_is_explained() {
	run flock "$MALI_NODE" xpmu stat --json -o - -e mali_0.gpu_active true
	assert_match "$(pick '.value, .status, .reason')" '^ blocked .*another program has the counters'
	run xpmu stat --json -o - -e mali_0.gpu_active -- bash -c "mali_do 'count 0 0 6 2'"
	assert_equal "$(pick '.value, .status')" "2 exact"
}

run_tests "$@"
