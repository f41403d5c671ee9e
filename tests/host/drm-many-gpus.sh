#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The drm provider with several GPUs that emit fences. This runs itself in a guest that has them.
[[ ${XPMU_KERNEL-} ]] || exec "$(dirname "$0")/../vm/run" --keep-going --device virtio-gpu-pci \
	--device virtio-gpu-pci --device qxl --device bochs-display -- "$0" "$@"

# shellcheck source=tests/support/drm.sh
. "$(dirname "$0")/../support/drm.sh"

# set_console y|n: virtio_gpu leaks a console's buffer when it is unbound, and DRM warns.
set_console() {
	modprobe drm_kms_helper
	echo "$1" >/sys/module/drm_kms_helper/parameters/fbdev_emulation
}

setup() {
	unload xpmu virtio_gpu bochs
	set_console n
	modprobe xpmu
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
