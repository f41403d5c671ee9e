#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Frame analysis of glmark2 on llvmpipe: a replay beside `glretrace --pgpu`, and what live frame
# timing adds. PAIRS=N sets the number of runs behind the confidence interval.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/gl.sh
. "$XPMU_SOURCE/tests/support/gl.sh"

late_frame=300
peer_runs=5
live_frames=500
pairs=${PAIRS:-24}

# measure FORMAT COMMAND...
measure() {
	local TIMEFORMAT=$1

	{ time "${@:2}" >"$TEST_TMP/log" 2>&1; } 2>&1 || fail "$(<"$TEST_TMP/log")"
}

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

# per_frame [PREFIX...]: microseconds of CPU time, xpmu's included, less that of starting.
per_frame() {
	local count

	for count in 1 $((1 + live_frames)); do
		measure '%3U %3S' "$@" glmark2 --benchmark "build:nframes=$count"
	done | awk -v frames=$live_frames '{ s = $1 + $2 - s } END { print 1e6 * s / frames }'
}

test_live_timing() {
	local live=(xpmu frames --live --overwrite -o "$TEST_TMP/capture" --) plain timed

	per_frame >/dev/null
	for ((i = 0; i < pairs; i++)); do
		((i % 2)) || plain=$(per_frame)
		timed=$(per_frame "${live[@]}")
		! ((i % 2)) || plain=$(per_frame)
		echo "$plain $timed"
	done >"$TEST_TMP/pairs"
	# Student's t, by the first terms of its series.
	note "$(awk '{ d = 100 * ($2 / $1 - 1); sum += d; squares += d * d; plain += $1 } END {
		mean = sum / NR; t = 1.96 + 2.37 / (NR - 1) + 2.82 / (NR - 1) ^ 2
		half = t * sqrt((squares - NR * mean * mean) / (NR - 1) / NR)
		printf "live timing adds %+.2f%% to %.0f us of CPU time a frame", mean, plain / NR
		printf " (95%% interval %+.2f%% to %+.2f%%, %d pairs)", mean - half, mean + half, NR
	}' "$TEST_TMP/pairs")"
}

gl_start
run_tests "$@"
