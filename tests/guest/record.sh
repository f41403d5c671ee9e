#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# xpmu record from the module's ring, and onto a disk that really fills.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/sim.sh
. "$XPMU_SOURCE/tests/sim.sh"

setup() {
	cd "$TEST_TMP"
	sim_reload
	sim_set gpu/jobs
	sim_set gpu/ticks rate=1000000000
	sim_set gpu live=1
}

test_totals_equal_those_of_stat() {
	local work="for i in 1 2 3 4 5; do echo 700 >$SIM/gpu/jobs/add; sleep 0.2; done; echo 7 >$SIM/gpu/jobs/add"

	xpmu stat -e sim_0.jobs --json -o stat.json -- \
		xpmu record -o run -F 50 -e sim_0.jobs -- sh -c "$work"
	assert_equal "$(jq 'map(.value) | add' stat.json)" 3507 "stat's total"
	assert_equal "$(xpmu report --json run | jq -c '.[0] | [.value, .status, .simulated]')" \
		'[3507,"exact",true]'
	assert_equal "$(xpmu report --series --json run | jq -c 'map(.value) | [add, length > 5]')" \
		'[3507,true]'
}

test_a_full_disk_leaves_a_capture_and_the_command() {
	mkdir disk
	mount -t tmpfs -o size=56k none disk
	defer umount disk
	# shellcheck disable=SC2016 # for the command's shell
	run xpmu record -o disk/run -F 1000 -e sim_0.ticks -- sh -c \
		'until grep -q "runs on" /proc/$$/fd/2; do sleep 0.2; done; echo survived'
	assert_equal "$status $stdout" '1 survived'
	mount -o remount,ro disk
	assert_match "$(xpmu report disk/run)" 'ended early, after .*: No space left on device'
	assert_equal "$(xpmu report --json disk/run | jq '.[0].value > 0')" true
}

run_tests "$@"
