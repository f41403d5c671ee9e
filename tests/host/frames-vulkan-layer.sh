#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The Vulkan layer under exact orders, with the Khronos validation layer below it.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/vulkan/lib.sh
. "$XPMU_SOURCE/tests/vulkan/lib.sh"

validation=VK_LAYER_KHRONOS_validation

# The mixed scene's opaque, textured and blended pixel in frame 2. A texture's level N has a blue of
# 32 N, and is a chequerboard of red that only linear filtering mixes.
untouched='0cff00 000000 068080'
mixes='[1-9a-e].'
declare -A pixels=(
	[viewport-1x1]='000000 000000 000000'
	[scissor-1x1]='000000 000000 000000'
	[filter-point]=$untouched
	[filter-bilinear]="0cff00 ${mixes}0000 068080"
	[filter-trilinear]="0cff00 ${mixes}0000 068080"
	[filter-anisotropic]="0cff00 ${mixes}0000 068080"
	[textures-half]='0cff00 ..0020 068080'
	[textures-quarter]='0cff00 ..0040 068080'
	[textures-2x2]='0cff00 0000c0 068080'
	[simple-shader]='ff00ff ff00ff (80|7f)00(80|7f)'
	[no-blending]='0cff00 000000 0cffff'
	[no-draws]='000000 000000 000000'
)

setup() {
	use_lavapipe
	below=
	echo 'khronos_validation.report_flags = error,warn,perf' >vk_layer_settings.txt
	echo 'khronos_validation.enable_message_limit = false' >>vk_layer_settings.txt
}

complaints() {
	{ grep -oE '^(VUID|UNASSIGNED|SYNC)[A-Za-z0-9_-]*' || :; } | sort -u
}

# Notes what validation says of a command without the layer, and leaves its output in $own.
note_complaints() {
	own=$(VK_INSTANCE_LAYERS=$validation${below:+:$below} "$@")
	complaints <<<"$own" >>known
}

# order ARGUMENT...: runs vk_orders. Nothing may fail, and validation must say nothing new.
order() {
	touch known
	VK_ADD_LAYER_PATH=$XPMU_BUILD/lib/xpmu/vulkan \
		VK_INSTANCE_LAYERS=VK_LAYER_XPMU_frames:$validation${below:+:$below} run vk_orders "$@"
	assert_equal "$status" 0 "the status"
	assert_equal "$(complaints <<<"$stdout" | grep -vxFf known || :)" '' "what validation says"
}

# said ORDER WHAT FIELDS: those fields of the lines, joined by commas.
said() {
	grep "^$1|$2|" <<<"$stdout" | cut -d'|' -f"$3" | paste -sd,
}

probes() {
	grep -E '^[0-9a-f]{8} ' <<<"$1"
}

# check_replay OPTION...: each variant of the mixed scene, also on one draw and with draws isolated.
check_replay() {
	local variant orders=(picture) picture

	capture scene.gfxr 3 vk_scene --frames 3 "$@" mixed >/dev/null
	note_complaints gfxrecon-replay scene.gfxr
	note_complaints vk_scene --probe --frames 3 "$@" mixed
	for variant in "${!pixels[@]}"; do
		orders+=("$variant,picture,stamps,statistics" "$variant,picture,isolated")
	done
	order replay scene.gfxr 2 "${orders[@]}" {simple-shader,viewport-1x1,scissor-1x1}",on=1,picture" \
		textures-2x2,on=2,picture textures-2x2,on=1,on=3,picture no-blending,on=2,picture \
		no-draws,on=3,picture isolated,statistics,picture

	picture=$(probes "$own" | tail -n 1)
	assert_equal "$(said picture picture 3)" "$picture" "the baseline"
	assert_equal "$(said isolated,statistics,picture picture 3)" "$picture" "the last baseline"
	for variant in "${!pixels[@]}"; do
		picture=$(said "$variant,picture,stamps,statistics" picture 3)
		assert_match "$picture" " ${pixels[$variant]}$" "$variant"
		assert_equal "$(said "$variant,picture,isolated" picture 3)" "$picture" "$variant, isolated"
	done
	# Only a viewport of one pixel may look like another variant, by leaving nothing.
	assert_equal "$(said '[^v][^|]*stamps,statistics' picture 3 | tr , '\n' | sort -u | wc -l)" 11
	assert_no_match "$(said '[^|]*stamps,statistics' picture 3)" "$(said picture picture 3)"

	assert_match "$(said simple-shader,on=1,picture picture 3)" ' ff00ff 000000 068080'
	assert_match "$(said viewport-1x1,on=1,picture picture 3)" ' 000000 000000 068080'
	assert_match "$(said scissor-1x1,on=1,picture picture 3)" ' 000000 000000 068080'
	assert_match "$(said textures-2x2,on=2,picture picture 3)" ' 0cff00 0000c0 068080'
	assert_match "$(said textures-2x2,on=1,on=3,picture picture 3)" " $untouched"
	assert_match "$(said no-blending,on=2,picture picture 3)" " $untouched"
	assert_match "$(said no-draws,on=3,picture picture 3)" ' 0cff00 000000 000000'

	assert_equal "$(said isolated,statistics,picture draw 3,4)" \
		'vkCmdDispatch|,vkCmdDraw|scene / opaque,vkCmdDraw|scene / textured,vkCmdDraw|scene / blended,vkCmdCopyImage|'
	assert_match "$(said isolated,statistics,picture draw 6-)," '^(([1-9][0-9]*[|,]){3}){5}$' "the times"
	assert_match "$(said isolated,statistics,picture 'render pass' 4,6-)" '^scene(\|[1-9][0-9]*){3}$'
	assert_no_match "$stdout" '\|note\|'
}

# check_live OPTION...: an override with measurements, on a program that notices nothing else.
check_live() {
	local wish=stamps,statistics,textures-2x2,no-blending

	note_complaints vk_scene --probe --frames 3 "$@" mixed
	order live $wish vk_scene --probe --frames 3 "$@" mixed
	assert_match "$(probes "$stdout" | tail -n 1)" ' 0cff00 0000c0 0cffff'
	assert_equal "$(grep ' vertices$' <<<"$stdout" || :)" "$(grep ' vertices$' <<<"$own" || :)"
	assert_equal "$(said $wish pass 3)" 0,1,2 "the frames"
	assert_match "$(said $wish draw 6 | tr , '\n' | tail -n 6 | paste -sd,)," '^([1-9][0-9]*,){6}$' "the times"
}

test_validation_is_below_the_layer() {
	VK_LOADER_DEBUG=layer order live frame vk_scene --frames 1 mixed
	assert_match "${stderr##*vkCreateDevice layer callstack}" "VK_LAYER_XPMU_frames.*$validation"
}

test_plain_scene() {
	check_replay
	assert_equal "$(said isolated,statistics,picture 'value|.|fragment_invocations' 5)" 0,1024,1024,1024
	assert_equal "$(said isolated,statistics,picture 'value|.|compute_invocations' 5)" 1,0,0,0
	assert_equal "$(said 'viewport-1x1,[^|]*' 'value|.|vertices' 5)" 0,6,6,6
	assert_equal "$(said 'no-draws,[^|]*' 'value|.|vertices' 5)" 0,0,0,0
	assert_match "$(said no-blending,picture,isolated draw 5)" \
		'dispatch[^|]*,the draw does not blend,the draw does not blend,,it is a clear or a copy'
	assert_match "$(said textures-half,picture,isolated draw 5)" \
		',the draw uses no textures,,the draw uses no textures,'
	check_live
}

test_threads_secondaries_reuse_and_own_queries() {
	check_replay --threads --reuse --submit2 --queries --subpasses
	check_live --threads --reuse --submit2 --queries --subpasses
	assert_match "$stdout" '\|pass\|2\|\|the program has queries of the same kind'
	assert_equal "$(said '[^|]*' 'value|[1-3]|vertices' 3,5)" '2|6,3|6,2|6,3|6'
}

test_dynamic_rendering_and_state_with_pushed_descriptors() {
	check_replay --dynamic --secondary --push --separate --msaa
	check_live --dynamic --secondary --push --separate --msaa
}

test_multiview_and_msaa() {
	check_replay --multiview --msaa
	assert_equal "$(said isolated,statistics,picture 'value|.|vertices' 5)" 0,12,12,12
	check_live --multiview --msaa
}

test_pipeline_libraries() {
	check_replay --libraries
}

test_two_queues() {
	add_model
	below=VK_LAYER_XPMU_model
	check_replay --queues
	check_live --queues
}

test_a_measured_program_draws_the_same() {
	note_complaints vk_scene --probe --trail --reuse mixed
	for wish in frame stamps,statistics; do
		order live $wish vk_scene --probe --trail --reuse mixed
		assert_equal "$(probes "$stdout")" "$own"
		assert_match "$(said $wish pass 6)" '^([1-9][0-9]*,?){4}$' "the frames' times"
	done
}

# Each frame blends over the last and counts in a buffer, so a repeat must undo both.
test_what_a_frame_overwrites_is_put_back() {
	local frame

	vk_scene --probe --trail --frames 3 mixed >own
	capture whole.gfxr '' vk_scene --trail --frames 3 mixed
	for frame in 0 2; do
		order replay whole.gfxr $frame simple-shader isolated picture
		assert_equal "$(said picture picture 3)" "$(sed -n $((frame + 1))p own)"
	done
}

test_the_drivers_counters() {
	add_model
	below=VK_LAYER_XPMU_model
	capture scene.gfxr 2 vk_scene --draws 1 vertex
	order replay scene.gfxr 1 counters frame isolated,counters,statistics
	for wish in counters isolated,counters,statistics; do
		assert_equal "$(said $wish 'value|1|model [a-z ]*' 4-)" 'model vertices|60000|,model share|12.5|%'
	done
	assert_match "$stdout" "2 of the driver's 4 counters"

	order live counters vk_scene --frames 2 mixed
	assert_equal "$(said counters 'value|[1-3]|model vertices' 5)" 6,6,6

	for fault in 'lock:profiling lock' 'device:could not be enabled'; do
		MODEL_FAULT=${fault%:*} order replay scene.gfxr 1 counters,statistics
		assert_match "$(said counters,statistics pass 5)" "${fault#*:}"
		assert_equal "$(said counters,statistics 'value|1|vertices' 5)" 60000
	done
}

test_zink() {
	local variant orders=()

	# Its window is closed by nothing else.
	capture gears.gfxr 3 sh -c '"$@" >/dev/null & until [ -s made*.gfxr ] &&
		gfxrecon-info made*.gfxr 2>&1 | grep -q "Total frames: 1"; do kill -0 $! || exit; sleep 0.1; done
		kill $!' - "${zink[@]}" glxgears -geometry 64x64
	note_complaints gfxrecon-replay gears.gfxr
	for variant in "${!pixels[@]}"; do
		orders+=("$variant,isolated,picture")
	done
	order replay gears.gfxr 2 picture "${orders[@]}" isolated,picture
	assert_no_match "$stdout" '\|note\|'
	assert_equal "$(said isolated,picture picture 3)" "$(said picture picture 3)"
	assert_match "$(said simple-shader,isolated,picture picture 3)" ff00ff
	assert_match "$(said viewport-1x1,isolated,picture picture 3)" ' 000000 000000 000000'
}

test_only_the_entry_point_is_exported_and_only_libc_is_needed() {
	local library

	for library in "$XPMU_BUILD"/lib/xpmu/libxpmu-vulkan-*.so; do
		assert_equal "$(nm -D --defined-only --just-symbols "$library")" vkNegotiateLoaderLayerInterfaceVersion
		assert_equal "$(objdump -p "$library" | awk '$1 == "NEEDED" && $2 !~ /^ld-/ { print $2 }')" libc.so.6
	done
}

gl_start
run_tests "$@"
