#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The drm provider as modules come and go. test_drm.c checks its values.
# shellcheck source=tests/support/drm.sh
. "$(dirname "$0")/../support/drm.sh"

setup() {
	unload xpmu_sched_test gpu_sched xpmu
	modprobe xpmu
}

test_finds_gpus_whichever_loads_first() {
	assert_equal "$(modinfo -F depends "$XPMU_BUILD/module/$XPMU_KERNEL/xpmu.ko")" '' depends
	unload xpmu drm_kms_helper drm
	modprobe xpmu
	[[ ! -e $class/drm_0 ]] || fail "there is a GPU without a driver"
	modprobe xpmu_sched_test
	assert_equal "$(echo $class/drm_*)" "$class/drm_0 $class/drm_1"

	rmmod xpmu
	modprobe xpmu
	assert_equal "$(echo $class/drm_*)" "$class/drm_0 $class/drm_1"
	assert_no_match "$(ls /sys/class/drm)" xpmu
}

is_idle() {
	[[ $(<$gpu0/attached) == 0 && $(</sys/module/gpu_sched/refcnt) == 1 ]] &&
		! grep -qF '[xpmu]' /proc/timer_list
}

test_idle_costs_nothing() {
	load_forced
	is_idle
	perf_stat -a -e xpmu_drm_0/jobs_in_flight/ -- cat $gpu0/attached /proc/timer_list \
		>"$TEST_TMP/reading"
	assert_equal "$(head -n 1 "$TEST_TMP/reading")" 2 "tracepoints while reading"
	grep -qF '[xpmu]' "$TEST_TMP/reading"
	wait_until 30 is_idle
}

test_the_scheduler_unloads_and_loads_while_counting() {
	load_forced
	perf_stat -a -e xpmu_drm_0/jobs/ -- bash -ec "
		echo submit gfx 5 >$gpu0/command
		rmmod xpmu_sched_test gpu_sched
		[[ \$(<$class/drm_0/state) == gone ]]
		modprobe xpmu_sched_test
		until [[ \$(<$gpu0/attached) == 2 ]]; do sleep 0.1; done
		sleep 1
		echo submit gfx 2 >$gpu0/command"
	assert_equal "$(perf_count jobs)" 7 jobs
}

run_tests "$@"
