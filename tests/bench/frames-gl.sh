#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Frame analysis of glmark2 on llvmpipe: a replay beside `glretrace --pgpu`, and what live frame
# timing adds. PAIRS=N sets the number of runs behind the confidence interval.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/gl.sh
. "$XPMU_SOURCE/tests/support/gl.sh"
# shellcheck source=tests/bench/frames.bash
. "$XPMU_SOURCE/tests/bench/frames.bash"

late_frame=300
peer_runs=3

test_a_late_frame() {
	local trace=$TEST_TMP/trace capture=$TEST_TMP/capture own peer passes

	# The trace ends with the frame, so the peer plays nothing that it need not.
	apitrace trace -o "$trace.whole" glmark2 --size 400x300 \
		--benchmark "shading:shading=phong:nframes=$((late_frame + 10))"
	apitrace trim --frames=0-$late_frame -o "$trace" "$trace.whole"
	own=$(measure %R xpmu frames -o "$capture" --frames $late_frame "$trace")
	passes=$(xpmu report "$capture" | sed -n 's/.*passes: //p')
	peer=$(for ((i = 0; i < peer_runs; i++)); do
		measure %R glretrace --pgpu "$trace"
	done | sort -n | head -n 1)
	note "$(awk -v own="$own" -v peer="$peer" -v passes="$passes" -v frame=$late_frame 'BEGIN {
		printf "frame %d, all variants: xpmu %.1f s for %d passes; glretrace --pgpu %.2f s a run\n",
			frame, own, passes, peer
		printf "%.0fx faster than as many runs; %.1fx faster than 5 runs for each of 19 variants",
			passes * peer / own, 5 * 19 * peer / own
	}')"
}

# These draws cover no pixel, so all that a variant changes is what it costs to apply.
test_the_cost_of_a_variant() {
	measure '' xpmu frames -o "$TEST_TMP/capture" --frames 3 --repeat 2 --passes 3 --mode off \
		--variants viewport-1x1,simple-shader,textures-2x2 -- gl_scene --size 16 --work 1000 specks
	note "us that a variant adds to a draw:$(xpmu report --csv "$TEST_TMP/capture" | awk -F, '
		$2 == "all" && base { printf " %s %.2f", $3, ($4 - base) / 2000 / 1e3 }
		$2 == "all" && !base { base = $4 }')"
}

# horse FRAMES [PREFIX...]
horse() {
	"${@:2}" glmark2 --benchmark "build:nframes=$1:duration=1000"
}

speck() {
	"${@:2}" glmark2 --size 16x16 --benchmark "build:model=cube:nframes=$1:duration=1000"
}

test_live_timing() {
	note_live_overheads horse speck
}

gl_start
run_tests "$@"
