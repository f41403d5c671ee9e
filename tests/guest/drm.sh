#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The drm provider as modules come and go, and through stock perf. test_drm.c checks its values.
# shellcheck source=tests/support/drm.sh
. "$(dirname "$0")/../support/drm.sh"

gpu0=/sys/devices/platform/xpmu_sched_test.0

setup() {
	unload xpmu_sched_test gpu_sched xpmu
	modprobe xpmu
}

load_forced() {
	modprobe xpmu_sched_test "$@"
	echo force >$class/drm_0/mode
}

# submit RING COUNT
submit() {
	echo "submit $*" >$gpu0/command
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

test_an_unlisted_driver_is_blocked() {
	modprobe xpmu_sched_test
	in_state drm_0 blocked
	assert_match "$(<$class/drm_0/reason)" '^drm/xpmu_sched_test//1\.2 is not on the allowlist'
	perf_stat -e xpmu_drm_0/jobs/ -- cp $gpu0/attached "$TEST_TMP" || true
	assert_no_match "$(perf_count jobs)" '^[0-9]'
}

test_perf_counts_the_gpu_its_rings_and_the_task() {
	load_forced
	perf_stat -e xpmu_drm_0/jobs/ -- sh -c "echo submit gfx_0.0.0 1 >$gpu0/command"
	wait_until 30 test -e $pmus/xpmu_drm_0/events/ring_gfx_0_0_0_latency_ns
	echo finish gfx_0.0.0 1 >$gpu0/command

	perf_stat -e "$(cd $pmus/xpmu_drm_0/events && printf '%s\n' * | grep -v '\.' |
		sed 's|.*|xpmu_drm_0/&/|' | paste -sd,)" -- sh -c "
		echo submit gfx_0.0.0 5 >$gpu0/command
		(echo submit dma 2 >$gpu0/command)
		echo finish gfx_0.0.0 3 >$gpu0/command"
	assert_equal "$(perf_count jobs)" 7 jobs
	assert_equal "$(perf_count task_jobs)" 7 task_jobs
	assert_equal "$(perf_count jobs_done)" 3 jobs_done
	assert_equal "$(perf_count ring_gfx_0_0_0_jobs)" 5 "the ring's jobs"
	assert_between "$(perf_count ring_gfx_0_0_0_busy_ns)" 1 1e12 "the ring's busy_ns"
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

test_etnavivs_cores_count_for_its_one_device() {
	modprobe xpmu_sched_test driver=etnaviv
	in_state drm_0 idle
	perf_stat -e xpmu_drm_0/jobs/ -- sh -c "echo submit 130000.gpu 3 >$gpu0/command"
	assert_equal "$(perf_count jobs)" 3 jobs
}

test_xes_queues_count_by_class_of_engine() {
	modprobe xpmu_sched_test driver=xe
	perf_stat -e xpmu_drm_0/jobs/ -- sh -c "echo submit rcs12 1 >$gpu0/command"
	wait_until 30 test -e $pmus/xpmu_drm_0/events/ring_rcs_latency_ns
	perf_stat -e xpmu_drm_0/ring_rcs_jobs/ -- sh -c "
		for queue in rcs7 rcs345 bcs7; do echo submit \$queue 2 >$gpu0/command; done"
	assert_equal "$(perf_count ring_rcs_jobs)" 4 "render jobs"
}

test_a_gpu_with_no_source_never_reads_zero() {
	[[ $XPMU_KERNEL != debug ]] || skip "this kernel has no vgem"
	modprobe -a gpu_sched vgem
	defer rmmod vgem
	in_state drm_0 blocked
	echo force >$class/drm_0/mode
	assert_unsupported drm_0 jobs busy_ns task_jobs
}

run_tests "$@"
