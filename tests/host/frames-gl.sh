#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Frame analysis of OpenGL programs, on llvmpipe. gl_scene fails if it meets a GL error or finds its
# state changed.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/gl.sh
. "$XPMU_SOURCE/tests/support/gl.sh"

frame=3
for_verdicts=viewport-1x1,simple-shader,textures-2x2,no-draws,targets-16bit

setup() {
	capture=$TEST_TMP/capture
}

# frames OPTION...: leaves the report in $stdout, and what was printed in $printed and $said.
frames() {
	run xpmu frames --overwrite -o "$capture" "$@"
	assert_equal "$status" 0 'the status'
	printed=$stdout said=$stderr
	stdout=$(xpmu report --json "$capture")
}

# replay VARIANTS OPTION...: as few passes as can be.
replay() {
	frames --frames $frame --repeat 1 --passes 1 --variants "$@"
}

# whole VARIANT FIELD
whole() {
	pick "select(.draw == \"all\" and .variant == \"$1\") | .$2"
}

# draws VARIANT FILTER
draws() {
	pick "select(.draw != \"all\" and .variant == \"$1\") | $2"
}

changed_draws() {
	draws "$1" 'select(.mean_ns) | .draw'
}

# What gl_scene --checksums has printed for the frame.
own_checksum() {
	printf %08x "$(sed -n "$((frame + 1))p" <<<"$printed")"
}

assert_baseline_is_the_programs() {
	assert_equal "$(whole baseline checksum)" "$(own_checksum)" "the baseline's checksum"
	assert_equal "$(pick 'select(.errors > 0) | .variant')" '' 'variants with GL errors'
}

# The variants that change the scene 'mixed', and the draws that each changes.
declare -A changes=(
	[viewport-1x1]='2 4 5 6 7' [scissor-1x1]='2 4 5 6 7' [simple-shader]='2 4 5 6 7'
	[no-draws]='2 4 5 6 7' [no-blending]=7 [msaa-0x]='1 2 3' [msaa-4x]='0 4 5 6 7'
	[targets-16bit]='0 4 5 6 7' [filter-point]='4 5 6' [filter-bilinear]=6 [filter-trilinear]=6
	[filter-anisotropic]='4 5 6' [mipmaps]=5 [textures-half]='5 6' [textures-quarter]='5 6'
	[textures-bc]='5 6' [textures-2x2]='4 5 6'
)

# every_variant SCENE_OPTION...
every_variant() {
	local variant

	frames --frames $frame --repeat 1 --passes 1 -- gl_scene --checksums "$@" mixed
	assert_baseline_is_the_programs
	assert_no_match "$said" 'cannot be drawn twice'
	assert_equal "$(whole control checksum)" "$(own_checksum)" "the control's checksum"
	for variant in "${!changes[@]}"; do
		assert_equal "$(changed_draws "$variant")" "${changes[$variant]}" "$variant's draws"
	done
	# These three may all leave nothing but the clear.
	assert_equal "$(jq '[.[] | select(.checksum and
		(.variant | IN("control", "viewport-1x1", "scissor-1x1") | not)) | .checksum] |
		unique | length' <<<"$stdout")" 16 'the number of different pictures'
	assert_no_match "$(whole viewport-1x1 checksum) $(whole scissor-1x1 checksum)" "$(own_checksum)"
	assert_match "$(whole msaa-2x reason)" 'cannot take 2 samples'
	assert_match "$(draws mipmaps .reason)" 'no textures.*blits.*render targets.*mip-maps already'
}

test_every_variant_takes_effect_in_gl() {
	every_variant
	assert_equal "$(draws baseline .kind)" 'clear clear draw blit draw draw draw draw'
	assert_equal "$(draws baseline 'select(.draw | IN(2, 5, 7)) | .label + ";"')" \
		'scene / flat <paint>; scene / walls; scene;'
	stdout=$(xpmu report --counters --json "$capture")
	assert_equal "$(pick 'select(.counter == "vertices" and .draw != "all") | .value')" \
		'0 0 4 0 4 4 4 8' 'the vertices'
}

test_every_variant_takes_effect_in_es() {
	every_variant --window egl --api es
}

test_overrides_draw_what_the_replay_does_and_leave_no_trace() {
	local sets=(msaa-0x+filter-point+no-blending msaa-4x+filter-anisotropic+textures-half
		targets-16bit+mipmaps+textures-bc scissor-1x1+simple-shader viewport-1x1+textures-2x2)
	local set replayed

	replay "$(IFS=, && echo "${sets[*]}")" -- gl_scene mixed
	replayed=$stdout
	for set in "${sets[@]}"; do
		frames --override "${set//+/,}" -- gl_scene --frames 4 --checksums --leave-error mixed
		stdout=$replayed
		assert_equal "$(own_checksum)" "$(whole "$set" checksum)" "the checksum under $set"
	done
}

test_variants_keep_to_the_chosen_draws() {
	replay no-draws,targets-16bit,msaa-4x --draws 5 -- gl_scene --checksums mixed
	assert_baseline_is_the_programs
	assert_equal "$(pick 'select(.checksum) | .checksum' | tr ' ' '\n' | sort -u | wc -l)" 4
	# The draws that these two would change are not among the chosen.
	replay no-blending,filter-bilinear --draws 0-5 -- gl_scene mixed
	assert_equal "$(whole no-blending mean_ns)$(whole filter-bilinear mean_ns)" ''
}

test_fixed_function_and_display_lists() {
	cd "$TEST_TMP"
	replay simple-shader,textures-2x2,viewport-1x1,no-draws -- gl_scene --checksums fixed
	assert_equal "$(ls)" capture 'what a GL call during exit leaves behind'
	assert_baseline_is_the_programs
	assert_equal "$(draws baseline .function)" 'glClear glBegin glCallList glCallList'
	assert_match "$(draws simple-shader 'select(.draw == 1) | .reason')" 'fixed-function'
	assert_equal "$(changed_draws textures-2x2)" 1
	assert_equal "$(changed_draws viewport-1x1)" '1 2'
	assert_equal "$(changed_draws no-draws)" '1 2 3'
	# The clear colour, 128 by 128 times.
	assert_equal "$(whole no-draws checksum)" 4d505d95
}

test_an_assembly_shader_is_not_taken_for_fixed_function() {
	replay simple-shader -- gl_scene assembly
	assert_match "$(draws simple-shader 'select(.draw == 1) | .reason')" 'ARB assembly'
}

test_a_trace_that_lost_its_end_says_so() {
	assert_fails 'drew 3 frames, but its trace has 0' \
		xpmu frames -o "$capture" -- gl_scene --frames 3 --quit fill
	frames --variants none --repeat 1 --passes 1 -- gl_scene --frames 3 fill
	assert_no_match "$said" 'its trace has'
}

test_samplers_cube_maps_blocks_and_pipelines() {
	replay simple-shader,filter-point,mipmaps,textures-bc,textures-2x2 -- \
		gl_scene --window pbuffer --api core --checksums objects
	assert_baseline_is_the_programs
	assert_equal "$(changed_draws simple-shader), $(changed_draws mipmaps)" '1 2, 1'
	assert_equal "$(pick 'select(.checksum) | .checksum' | tr ' ' '\n' | sort -u | wc -l)" 6
}

test_the_simple_shader_covers_the_same_pixels() {
	local flat

	# Were a uniform or a block lost, the first draw would be elsewhere, or nowhere.
	frames --override simple-shader --frames $frame -- gl_scene --window pbuffer --api core \
		--frames 4 objects
	flat=$(xpmu report --counters --csv "$capture" | grep fragment_invocations)
	assert_match "$flat" ',1,fragment_invocations,[1-9]'
	frames --live --frames $frame -- gl_scene --window pbuffer --api core --frames 4 objects
	assert_equal "$flat" "$(xpmu report --counters --csv "$capture" | grep fragment_invocations)"
}

test_every_way_of_loading_gl() {
	local way

	for way in 'gl_scene --load proc' gl_scene_linked 'gl_scene_linked --window egl --load proc' \
		'gl_scene_linked --window pbuffer --api es' 'gl_scene --window surfaceless --api es'; do
		# shellcheck disable=SC2086 # words
		replay no-draws -- sh -c '"$@"; :' sh $way --checksums compute
		assert_baseline_is_the_programs
		# shellcheck disable=SC2086
		frames --live --frames $frame -- $way --frames 5 compute
		assert_equal "$(draws baseline .kind)" 'clear dispatch draw' "live, the draws of $way"
		assert_equal "$(pick 'select(.draw == "all") | .frame')" '1 2 3 4' "$way's frames"
	done
}

test_a_program_is_traced_after_its_launcher_has_ended() {
	# shellcheck disable=SC2016 # for the inner shell
	replay control -- sh -c \
		'(while kill -0 $$ 2>&-; do sleep 0.05; done; sleep 0.2; gl_scene --checksums compute) &'
	assert_baseline_is_the_programs
}

test_a_32_bit_program() {
	type -P gl_stub32 >/dev/null || skip "this machine has no 32-bit programs"
	frames --every 2 --override no-draws --draws 1 -- sh -c 'gl_stub32; :'
	assert_equal "$(paste -sd' ' <<<"$printed")" '3 9 3 9 3 9 3 9'
	assert_equal "$(draws no-draws .frame)" '2 2 2'
	assert_no_match "$said" LD_PRELOAD
	# It is no obstacle to tracing, with or without a tracer of its size.
	frame=5
	replay control -- sh -c 'gl_stub32 >/dev/null && gl_scene --checksums compute'
	assert_baseline_is_the_programs
}

test_the_tracers_jumps_keep_every_argument() {
	local build

	cd "$TEST_TMP"
	printf '#define GL_NAMES(X) X(glMany)\n#define GL_WINDOW_NAMES(X)\n' >gl_names.h
	for build in gcc: 'gcc -m32:' aarch64-linux-gnu-gcc:qemu-aarch64; do
		[[ $build == gcc: || $(uname -m) == x86_64 ]] || continue
		${build%:*} -O2 -fPIC -static -I. -I"$XPMU_SOURCE" -idirafter "/usr/include/$(gcc -print-multiarch)" \
			-o jumps "$XPMU_SOURCE"/{tests/gl/jumps.c,userspace/gl/injected/tracer_jumps.c}
		assert_equal "$(${build#*:} ./jumps)" "$(seq -s ' ' 12)" "with ${build%:*}, the call"
	done
}

test_lookups_are_left_as_they_were() {
	run env LD_PRELOAD="$XPMU_BUILD/lib/xpmu/libxpmu-gl.so" gl_lookups
	assert_match "${stdout//$'\n'/ }" '^next=libxpmu-gl.so absent= draw=libGL[^ ]* finish=libxpmu-gl.so found=libxpmu-gl.so error=$'
}

test_frames_that_need_more_than_playing_again() {
	local scene

	for scene in trail churn '--window pbuffer threads' '--samples 4 churn' \
		'--window egl --samples 4 churn'; do
		# shellcheck disable=SC2086 # words
		replay no-draws,control -- gl_scene --checksums $scene
		assert_baseline_is_the_programs
		assert_equal "$(whole control checksum)" "$(own_checksum)" "the control of $scene"
		assert_no_match "$said" 'cannot be drawn twice'
	done
	replay control --mode off -- gl_scene --checksums carry
	assert_baseline_is_the_programs
	assert_match "$said" 'cannot be drawn twice.*other pixels'
}

test_a_trace_without_swaps_is_replayed_without_x() {
	unset DISPLAY
	run apitrace trace --api egl -o "$TEST_TMP/trace" gl_scene --window surfaceless --checksums trail
	local traced=$stdout

	replay no-draws "$TEST_TMP/trace"
	printed=$traced
	assert_baseline_is_the_programs
	assert_no_match "$said" 'cannot be drawn twice'
	assert_fails 'no frame 8; the last is 7' xpmu frames -o "$TEST_TMP/x" --frames 8 "$TEST_TMP/trace"
	printf 'at\377\377\0\0rubbish' >"$TEST_TMP/trace"
	assert_fails 'cannot read|no whole frame' xpmu frames -o "$TEST_TMP/x" "$TEST_TMP/trace"
}

test_a_wayland_program_is_replayed_on_wayland() {
	unset DISPLAY
	export XDG_RUNTIME_DIR=$TEST_TMP/run WAYLAND_DISPLAY=wayland
	mkdir -m 700 "$XDG_RUNTIME_DIR"
	weston --backend=headless-backend.so --use-pixman --no-config --width=128 \
		--height=128 --socket=$WAYLAND_DISPLAY &
	defer kill $!
	wait_until 120 test -S "$XDG_RUNTIME_DIR/$WAYLAND_DISPLAY"
	replay no-draws,control -- timeout 120 weston-simple-egl
	assert_equal "$(draws baseline .function)" 'glClear glDrawArrays'
	assert_equal "$(whole control checksum)" "$(whole baseline checksum)"
	assert_no_match "$(whole no-draws checksum)" "$(whole baseline checksum)"
}

test_the_capture_never_replaces_the_trace() {
	cd "$TEST_TMP"
	echo at >trace
	assert_fails 'different names' xpmu frames --overwrite -o ./trace trace
	assert_fails 'different names' xpmu frames --overwrite -o ./new --keep-trace new -- true
	assert_equal "$(ls) $(<trace)" 'trace at'
}

test_reading_a_long_trace_can_be_interrupted() {
	cd "$TEST_TMP"
	echo at >trace
	printf '#!/bin/sh\n: >started\nexec sleep 600\n' >apitrace
	chmod +x apitrace
	PATH=$TEST_TMP:$PATH xpmu frames -o capture trace 2>said &
	wait_until 60 test -e started
	kill $!
	wait_until 60 grep -q interrupted said
}

# judge COMMAND...
judge() {
	frames --frames $frame --repeat 5 --passes 1 --mode off --variants $for_verdicts -- "$@"
}

test_each_scene_gets_its_verdict() {
	local scene

	for scene in fill:fill-rate vertex:vertices shader:shading texture:texturing; do
		judge gl_scene "${scene%:*}"
		assert_equal "$(whole baseline bound)" "${scene#*:}" "the verdict on ${scene%:*}"
	done
}

test_one_heavy_draw_among_200_is_found() {
	frames --frames $frame --repeat 3 --passes 1 --variants control -- gl_scene heavy
	assert_equal "$(draws baseline 'select(.hot) | .draw')" 138 'the hot draw'
	assert_equal "$(draws baseline .estimated | tr ' ' '\n' | sort -u)" true
	# llvmpipe's own timestamps would point at other draws.
	replay control --clock gpu -- gl_scene --size 192 heavy
	assert_match "$said" 'defers work'
}

test_real_programs_get_verdicts() {
	local program

	for program in glmark2 glmark2-es2; do
		judge $program --size 200x150 --benchmark bump
		assert_match "$(whole baseline bound)" '^[a-z-]+$' "the verdict on $program"
		assert_no_match "$said" 'cannot be drawn twice'
	done
	judge glxgears
	assert_match "$(whole baseline bound)" '^[a-z-]+$' 'the verdict on glxgears'
	assert_match "$(whole simple-shader reason)" fixed-function
}

# modelled WORDS OPTION...
modelled() {
	LD_PRELOAD=$(type -P gl-model.so) GL_MODEL=$1 replay control "${@:2}" "$TEST_TMP/trace"
}

test_the_drivers_counters_against_a_model() {
	replay control --keep-trace "$TEST_TMP/trace" -- gl_scene --window pbuffer compute
	modelled counters
	assert_match "$said" 'not on the allowlist'
	assert_no_match "$(xpmu report --counters --csv "$capture")" model_
	modelled counters --mode force
	stdout=$(xpmu report --counters --json "$capture")
	assert_equal "$(pick 'select(.source == "driver" and .draw == 2) | "\(.counter)=\(.value)"' |
		tr ' ' '\n' | sort | xargs)" 'model_busy=42.5 model_cycles=4294967301 model_reads=9'
	modelled 'counters refuse' --mode force
	assert_match "$said" 'refused to start its counters'
	modelled 'counters crash' --mode force
	assert_match "$said" 'no counters of the driver'
	assert_between "$(whole baseline mean_ns)" 1 1e11
}

test_timers_against_a_model() {
	replay control --keep-trace "$TEST_TMP/trace" -- gl_scene --window pbuffer --api es shader
	modelled 'immediate disjoint' --clock gpu
	assert_match "$(xpmu report "$capture")" 'discarded and run again'
	assert_between "$(whole baseline mean_ns)" 1 5e10
	assert_equal "$(draws baseline .estimated)" 'false false'
	export GL_MODEL=reversed
	assert_fails 'ran backwards' env LD_PRELOAD="$(type -P gl-model.so)" \
		xpmu frames -o "$TEST_TMP/x" --clock gpu "$TEST_TMP/trace"
}

test_record_gets_the_frames() {
	xpmu record --frames -e cpu.task_clock -o "$capture" -- gl_scene --frames 6 churn
	stdout=$(xpmu report --frames --json "$capture")
	assert_between "$(jq '[.[] | select(.bracket == "OpenGL")] | length' <<<"$stdout")" 5 6
}

gl_start
run_tests "$@"
