#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# xpmu stat -M on the module: groups of scarce counters, and verdicts on the DRM scheduler.
# shellcheck source=tests/support/drm.sh
. "$(dirname "$0")/../support/drm.sh"
# shellcheck source=tests/sim.sh
. "$XPMU_SOURCE/tests/sim.sh"

# measure METRICS [ARGUMENT...]
measure() {
	run xpmu stat --json -o - -M "$@"
	assert_equal "$status" 0 "the exit status, with '$stderr',"
}

# field NAME KEY
field() {
	pick "select(.counter == \"$1\").$2"
}

counters() {
	pick 'select(.scope != "metric").counter | sub(".*\\."; "")'
}

test_scarce_counters_are_grouped_as_far_as_they_fit() {
	local name

	sim_reload
	for name in a b c; do
		sim_set gpu/$name bank=1 rate=1000000
	done
	sim_set gpu slots=2 live=1

	measure x=a/b,y=b/a -e sim_0.a --duration 0.5
	assert_equal "$(counters)" 'a b'
	assert_equal "$(field sim_0.x status)" exact

	# Each pair has its own turns, and so its own copy of a.
	measure x=a/b,y=a/c --duration 2
	assert_equal "$(counters)" 'a b a c'
	assert_between "$(field sim_0.c counted)" 0.3 0.7
	assert_within "$(field sim_0.y counted)" "$(field sim_0.c counted)" 0.01
	assert_equal "$(field sim_0.y status)" estimated

	measure 'x=(a+b)/c' --duration 2
	assert_equal "$(counters)" 'a b c'
	assert_within "$(field sim_0.x value)" 2 10%
}

test_cycles_and_instructions_are_counted_together() {
	[[ $XPMU_KERNEL == debug ]] || skip "only the arm64 guest has a PMU"
	measure cpu -- sleep 0.1
	assert_equal "$(field cpu.clocks_per_instruction status)" exact
	assert_within "$(field cpu.clocks_per_instruction value)" 1 1%
	assert_equal "$(field cpu.branches_per_mispredict value)" ''
}

verdicts() {
	pick 'select((.counter | test("drm_0.*_bound")) and .value == 1).counter'
}

test_drm_verdicts() {
	unload xpmu_sim xpmu_sched_test xpmu
	modprobe xpmu
	load_forced

	measure drm_0.drm -- bash -c "echo submit gfx 1 >$gpu0/command; echo finish gfx 1 >$gpu0/command
		while ((SECONDS < 4)); do :; done"
	assert_equal "$(verdicts)" drm_0.cpu_bound
	assert_between "$(field drm_0.job_latency value)" 0 4000

	measure drm_0.drm -- sleep 2
	assert_equal "$(verdicts):$(field drm_0.gpu_util value)" :0

	measure drm_0.drm -- bash -c "echo submit gfx 1 >$gpu0/command
		until ((SECONDS >= 8)); do sleep 1; done"
	echo finish gfx 1 >$gpu0/command
	assert_equal "$(verdicts)" drm_0.gpu_bound
	assert_match "$(field drm_0.gpu_bound advice)" GPU-bound
}

test_gx_counters_take_turns() {
	unload xpmu_sim xpmu_sched_test
	modprobe xpmu_gx_model
	echo force >$class/gx_0/mode
	measure gx --duration 1
	assert_equal "$(counters | wc -w)" 13
	# Only the owner of the command FIFO can select the texture unit's counters.
	assert_equal "$(field gx_0.texture_cache_miss_rate status)" 'not counted'
	assert_equal "$(field gx_0.command_bandwidth status)" estimated
}

run_tests "$@"
