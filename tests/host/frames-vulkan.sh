#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# xpmu frames on Vulkan programs, drawn by lavapipe.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/vulkan/lib.sh
. "$XPMU_SOURCE/tests/vulkan/lib.sh"

quick=(--repeat 2 --passes 1)

setup() {
	use_lavapipe
}

# frames ARGUMENT...: leaves the report's rows in $stdout.
frames() {
	run xpmu frames --overwrite -o frames.db "$@"
	assert_equal "$status" 0 "the status"
	printed=$stdout
	warnings=$stderr
	run xpmu report --json frames.db
}

whole() {
	pick "select(.draw == \"all\" and .variant == \"$1\") | .$2"
}

test_each_scene_gets_its_verdict() {
	local scene

	for scene in fill:fill-rate vertex:vertices shader:shading; do
		frames --frames 5 --repeat 3 --passes 2 -- vk_scene --size 160 --frames 8 "${scene%:*}"
		assert_equal "$(whole baseline bound)" "${scene#*:}"
	done
}

# Every variant has a time or a reason, and those with a time have a picture.
check_full_analysis() {
	assert_match "$(whole baseline bound)" '^[a-z-]+$'
	assert_no_match "$(whole baseline bound)" null
	assert_match "$(pick 'select(.draw == "all") | .variant' | wc -w)" '^(19|20)$' "the variants"
	assert_equal "$(pick 'select(.draw == "all" and (.mean_ns or .reason | not)) | .variant')" ''
	assert_equal "$(whole msaa-4x verdict)" n/a
	assert_match "$(whole baseline checksum) $(whole simple-shader checksum)" '^[0-9a-f]+ [0-9a-f]+$'
	assert_no_match "$(whole simple-shader checksum)" "$(whole baseline checksum)"
	assert_match "$(pick 'select(.variant == "baseline" and .kind == "draw") | .function')" vkCmdDraw
	assert_no_match "$warnings" 'differs'
}

test_vkcube() {
	frames "${quick[@]}" -- vkcube --width 96 --height 96
	check_full_analysis
	assert_match "$(whole textures-half reason)" 'no smaller mip levels'
}

test_zink() {
	frames "${quick[@]}" --api vulkan --frames 5 -- "${zink[@]}" glxgears -geometry 96x96
	check_full_analysis
}

test_a_capture_file_with_labels_and_chosen_draws() {
	capture scene.gfxr 3-4 vk_scene --frames 5 mixed
	frames "${quick[@]}" --frames 2,3 --variants no-blending,textures-half --draws 3 scene.gfxr
	assert_equal "$(pick 'select(.frame == 3 and .variant == "baseline" and .kind == "draw") | .label')" \
		'scene / opaque scene / textured scene / blended'
	assert_equal "$(whole baseline checksum | tr ' ' '\n' | sort -u | wc -l)" 2
	assert_equal "$(whole textures-half verdict)" 'n/a n/a'
	assert_no_match "$(whole no-blending verdict)" n/a

	frames "${quick[@]}" --variants no-draws scene.gfxr
	assert_equal "$(whole baseline frame)" 3
	assert_fails 'has no frame 1; it has frames 2 to 3' xpmu frames -o early.db --frames 1 scene.gfxr
}

test_damaged_captures() {
	capture scene.gfxr 2-3 vk_scene mixed
	head -c -1 scene.gfxr >cut.gfxr
	frames "${quick[@]}" --variants no-draws cut.gfxr
	assert_equal "$(whole baseline frame)" 1

	head -c 3000 scene.gfxr >short.gfxr
	assert_fails 'holds no whole Vulkan frame' xpmu frames -o short.db short.gfxr
	{ head -c 24 scene.gfxr && printf '\xff%.0s' {1..64}; } >huge.gfxr
	assert_fails 'holds no whole Vulkan frame' xpmu frames -o huge.db huge.gfxr
}

test_an_override_through_a_wrapper_beside_the_users_layers() {
	printf '#!/bin/sh\nvulkaninfo --summary >/dev/null\ncd /\nVK_LOADER_DEBUG=layer "$@"\n' >wrapper
	chmod +x wrapper
	export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
	for VK_LAYER_PATH in '' /usr/share/vulkan/explicit_layer.d; do
		[[ ! $VK_LAYER_PATH ]] || export VK_LAYER_PATH
		frames --override simple-shader --draws 3 -- ./wrapper vk_scene --probe mixed
		assert_match "$printed" ' 10ff00 000000 (80|7f)00(80|7f)$'
		assert_match "${warnings##*vkCreateDevice layer callstack}" 'VK_LAYER_XPMU_frames.*VK_LAYER_KHRONOS_validation'
	done
}

test_live_times() {
	frames --live --every 20 -- vk_scene --frames 42 --threads mixed
	assert_equal "$(pick 'select(.kind == "draw" and .mean_ns > 0) | .frame')" '20 20 20 40 40 40'
	run xpmu report --percentiles --json frames.db
	assert_equal "$(pick '.api, .frames')" 'vulkan 41'
}

test_the_drivers_counters_obey_safe_mode() {
	local analyse=("${quick[@]}" --variants no-draws scene.gfxr)

	capture scene.gfxr 2 vk_scene mixed
	add_model
	export VK_INSTANCE_LAYERS=VK_LAYER_XPMU_model
	counters() {
		frames "$@" "${analyse[@]}"
		assert_match "$(whole no-draws mean_ns)" '^[1-9]'
		run xpmu report --counters --csv frames.db
	}

	# Unless it is forced, the layer does not so much as take the driver's lock.
	MODEL_FAULT=crash counters
	assert_no_match "$stdout$warnings" 'model vertices|died'
	counters --mode force
	assert_match "$stdout" 'model vertices'
	MODEL_FAULT=crash counters --mode force
	assert_match "$stdout" fragment_invocations
	assert_no_match "$stdout" 'model vertices'
}

test_frames_are_marked_in_a_recording() {
	xpmu record -o marks.db --frames -e cpu.task_clock -- vk_scene --frames 6 mixed
	run xpmu report --frames --json marks.db
	assert_match "$stdout" vkQueuePresentKHR
	assert_equal "$(jq length <<<"$stdout")" 5
}

test_a_32_bit_program() {
	type -P vk_stub32 >/dev/null || skip "this machine has no 32-bit programs"
	frames --live --every 2 --override no-draws --draws 1 -- \
		vk_stub32 "$XPMU_BUILD/lib/xpmu/libxpmu-vulkan-32.so"
	assert_equal "$(paste -sd' ' <<<"$printed")" '3 9 3 9 3 9 3 9'
	assert_equal "$(pick 'select(.kind == "draw") | .frame, .function')" '2 vkCmdDraw 2 vkCmdDraw 2 vkCmdDraw'
}

# Older headers lack the command, and with newer ones the player cannot follow it.
test_a_newer_command_leaves_the_program_as_it_is() {
	local layer=$XPMU_BUILD/lib/xpmu/libxpmu-vulkan-32.so

	type -P vk_stub32 >/dev/null || skip "this machine has no 32-bit programs"
	frames --every 2 --override no-draws -- vk_stub32 "$layer" vkCmdBindShadersEXT
	assert_equal "$(paste -sd' ' <<<"$printed")" '3 6 9 3 6 9 3 6 9 3 6 9'
	assert_match "$warnings" 'without the override: the program [a-z ]* vkCmdBindShadersEXT'

	frames --every 2 -- vk_stub32 "$layer" vkCmdOfTheFuture
	assert_equal "$(head -n 4 <<<"$printed" | xargs)" '123 3 6 9'
	assert_match "$warnings" 'ran untimed: the program records vkCmdOfTheFuture.*newer Vulkan headers'
	assert_no_match "$warnings" Timestamps
	assert_equal "$(pick '.draw')" 'all all all'
}

gl_start
run_tests "$@"
