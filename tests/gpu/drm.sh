#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The drm provider on virtio_gpu, under glmark2.
# shellcheck source=tests/support/drm.sh
. "$(dirname "$0")/../support/drm.sh"

frames=20
glmark2=(glmark2-es2-drm --off-screen -b "build:nframes=$frames")
driver=/sys/bus/virtio/drivers/virtio_gpu

test_the_device_names_its_gpu() {
	in_state drm_0 idle
	assert_equal "$(<$class/drm_0/gpu)" "$(basename "$(readlink /sys/class/drm/card0/device)")"
	assert_equal "$(<$class/drm_0/driver_name)" virtio_gpu
	assert_equal "$(<$class/drm_0/model)" 1af4:1050
	assert_equal "$(<$class/drm_0/evidence)" emulation
}

# One run, watched by perf, by the ioctl, and by a perf whose own target only waits.
test_perf_ioctl_and_tracepoint_agree() {
	local name events=dma_fence:dma_fence_emit emitted bystander

	for name in jobs jobs_done jobs_failed busy_ns latency_ns task_jobs; do
		events+=,xpmu_drm_0/$name/
	done
	mkfifo "$TEST_TMP"/{ready,finished}
	perf stat -x, -o "$TEST_TMP/bystander.csv" -e "$events" -- \
		sh -c ": >$TEST_TMP/ready; : <$TEST_TMP/finished" &
	bystander=$!
	defer kill $bystander
	: <"$TEST_TMP/ready"
	# The shell makes glmark2 a child of the target, and lets the last fences come back.
	xpmu_stat -e drm_0 -- perf stat -x, -o "$TEST_TMP/perf.csv" -e "$events" -- \
		sh -c '"$@" && sleep 1' sh "${glmark2[@]}"
	: >"$TEST_TMP/finished"
	wait $bystander

	emitted=$(perf_count dma_fence:dma_fence_emit)
	note "$emitted fences emitted; busy for $(perf_count busy_ns) ns"
	assert_between "$emitted" $frames 1e6 "fences"
	for name in jobs jobs_done task_jobs; do
		assert_equal "$(perf_count $name)" "$emitted" "$name in perf"
	done
	for name in jobs jobs_done jobs_failed busy_ns latency_ns task_jobs; do
		assert_equal "$(xpmu_field drm_0.$name value)" "$(perf_count $name)" "$name in xpmu"
		assert_equal "$(xpmu_field drm_0.$name status)" exact "the status of $name"
	done
	assert_between "$(perf_count busy_ns)" 1 "$(perf_count latency_ns)" busy_ns

	mv "$TEST_TMP/bystander.csv" "$TEST_TMP/perf.csv"
	assert_equal "$(perf_count jobs)" "$emitted" "the bystander's jobs"
	assert_equal "$(perf_count task_jobs)" 0 "the bystander's task_jobs"
}

test_counting_goes_on_after_a_rebind() {
	local device=("$driver"/virtio*)

	perf_stat -a -e xpmu_drm_0/jobs/ -- bash -ec "
		echo ${device[0]##*/} >$driver/unbind
		[[ \$(<$class/drm_0/state) == gone ]]
		echo ${device[0]##*/} >$driver/bind
		perf stat -x, -o $TEST_TMP/inner.csv -e dma_fence:dma_fence_emit -- ${glmark2[*]}"
	assert_equal "$(echo $class/drm_*)" $class/drm_0
	cat "$TEST_TMP/inner.csv" >>"$TEST_TMP/perf.csv"
	assert_between "$(perf_count jobs)" $frames 1e6 jobs
	assert_equal "$(perf_count jobs)" "$(perf_count dma_fence:dma_fence_emit)" jobs
}

run_tests "$@"
