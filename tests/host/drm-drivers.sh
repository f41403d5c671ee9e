#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The drm provider with each kind of driver. This runs itself in a guest that has their GPUs.
[[ ${XPMU_KERNEL-} ]] || exec "$(dirname "$0")/../vm/run" --device virtio-gpu-pci \
	--device virtio-gpu-pci --device qxl --device bochs-display -- "$0" "$@"

# shellcheck source=tests/support/drm.sh
. "$(dirname "$0")/../support/drm.sh"

pmus=/sys/bus/event_source/devices

# set_console y|n: virtio_gpu leaks a console's buffer when it is unbound, and DRM warns.
set_console() {
	modprobe drm_kms_helper
	echo "$1" >/sys/module/drm_kms_helper/parameters/fbdev_emulation
}

setup() {
	unload xpmu xpmu_sched_test virtio_gpu bochs
	set_console n
	modprobe xpmu
}

test_an_unlisted_driver_is_blocked() {
	modprobe xpmu_sched_test
	in_state drm_0 blocked
	assert_match "$(<$class/drm_0/reason)" '^drm/xpmu_sched_test//1\.2 is not on the allowlist'
	xpmu_stat -e drm_0.jobs,task-clock -- cat $gpu0/attached >"$TEST_TMP/attached"
	assert_equal "$(xpmu_field drm_0.jobs status)" blocked
	assert_equal "$(<"$TEST_TMP/attached")" 0 tracepoints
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
	modprobe -a gpu_sched vgem
	defer rmmod vgem
	in_state drm_0 blocked
	echo force >$class/drm_0/mode
	assert_unsupported drm_0 jobs busy_ns task_jobs
}

test_two_virtio_gpus_are_unsupported() {
	local driver=/sys/bus/virtio/drivers/virtio_gpu devices

	modprobe virtio_gpu
	assert_unsupported drm_0 jobs busy_ns task_jobs
	assert_unsupported drm_1 jobs

	devices=("$driver"/virtio*)
	echo "${devices[1]##*/}" >$driver/unbind
	xpmu_stat -e drm_0.jobs -- true
	assert_equal "$(xpmu_field drm_0.jobs status)" exact "the status of the one that is left"
	xpmu_stat -e drm_0.jobs,task-clock -- sh -c "echo ${devices[1]##*/} >$driver/bind"
	assert_equal "$(xpmu_field drm_0.jobs status)" unsupported "the status after a second came"
}

test_a_bare_display_is_no_gpu() {
	modprobe bochs
	assert_match "$(ls /sys/class/drm)" card
	assert_equal "$(ls $class)" cpu
}

# Last, since qxl stays.
test_qxl_counts_submissions_only() {
	set_console y
	modprobe qxl
	perf_stat -a -e xpmu_drm_0/jobs/,dma_fence:dma_fence_emit -- \
		sh -c 'sleep 1; head -c 100000 /dev/urandom >/dev/fb0; sleep 2'
	assert_between "$(perf_count jobs)" 1 1e6 jobs
	# The console's cursor may draw between the starts of the two events.
	assert_within "$(perf_count jobs)" "$(perf_count dma_fence:dma_fence_emit)" 1 jobs
	assert_unsupported drm_0 jobs_done busy_ns
}

run_tests "$@"
