#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Brackets with the jobs of virtio_gpu.
# shellcheck source=tests/support/brackets.sh
. "$(dirname "$0")/../support/brackets.sh"

setup() {
	cd "$TEST_TMP"
}

test_each_bracket_has_its_own_jobs() {
	local jobs='0 3 6 2 5 1 4 0 3 6'

	record -e drm_0.jobs,drm_0.task_jobs --bracket fenced_frames:render_frame -- fenced_frames 10
	load --instances
	assert_equal "$(cells render_frame drm_0.jobs)" "$jobs" "the function's jobs"
	assert_equal "$(cells render_frame drm_0.task_jobs)" "$jobs" "the function's own jobs"
	assert_equal "$(cells render drm_0.jobs)" "$jobs" "the marked bracket's jobs"
	assert_equal "$(cells frame drm_0.jobs)" '1 4 7 3 6 2 5 1 4 7' "the frame's jobs"
	assert_equal "$(tally render_frame drm_0.{jobs,task_jobs}:status)" exact,exact=10
	assert_equal "$(tally render drm_0.jobs:status) $(tally frame drm_0.jobs:status)" 'exact=10 exact=10'
}

test_glmark2_has_a_bracket_for_each_frame() {
	[[ $XPMU_KERNEL == 6.12 ]] || skip "nothing in it is particular to this kernel"
	record -e drm_0.jobs --bracket libEGL:eglSwapBuffers -- glmark2-es2-drm -b build:nframes=6
	load --instances
	note "endings and jobs: $(cells eglSwapBuffers ending drm_0.jobs)"
	# It is a stub that jumps to the driver, which submits the frame.
	assert_match "$(cells eglSwapBuffers ending drm_0.jobs{,:status}) " \
		'^(jumped,0,exact )+(complete,[1-9][0-9]*,exact )+$'
	assert_equal "$(cells eglSwapBuffers ending | wc -w)" 6 "frames"
}

run_tests "$@"
