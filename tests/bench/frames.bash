# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For the benchmarks of frame analysis.

# llvmpipe frees its bins after each frame. If they are the top of the heap, glibc gives them back and
# faults them in again, which costs a fifth of glmark2's frame. Any allocation can tip that either way.
export GLIBC_TUNABLES=glibc.malloc.trim_threshold=0x10000000:glibc.malloc.mmap_threshold=0x2000000

# measure FORMAT COMMAND...
measure() {
	local TIMEFORMAT=$1

	{ time "${@:2}" >"$TEST_TMP/log" 2>&1; } 2>&1 || fail "$(<"$TEST_TMP/log")"
}

# cpu_us_of_each FEW MORE DRAW [ARGUMENT...]: the CPU time of a frame, less that of starting. DRAW
# is run with a number of frames and the arguments.
cpu_us_of_each() {
	local count

	for count in "$1" $(($1 + $2)); do
		measure '%3U %3S' "$3" "$count" "${@:4}"
	done | awk -v frames="$2" '{ s = $1 + $2 - s } END { print 1e6 * s / frames }'
}

# note_live_overhead FRAMES DRAW: DRAW puts its further arguments before its program. The share
# is of that frame's time, or of $frame_us. The pairs of times are left in $TEST_TMP/pairs.
note_live_overhead() {
	local live=(xpmu frames --live --overwrite -o "$TEST_TMP/capture" --) plain timed i

	cpu_us_of_each 1 "$@" >/dev/null
	for ((i = 0; i < ${PAIRS:-16}; i++)); do
		((i % 2)) || plain=$(cpu_us_of_each 1 "$@")
		timed=$(cpu_us_of_each 1 "$@" "${live[@]}")
		! ((i % 2)) || plain=$(cpu_us_of_each 1 "$@")
		echo "$plain $timed"
	done >"$TEST_TMP/pairs"
	# Student's t, by the first terms of its series.
	note "$(awk -v given="${frame_us:-0}" '{
		whole = given ? given : $1; d = 100 * ($2 - $1) / whole
		sum += d; squares += d * d; plain += whole
	} END {
		mean = sum / NR; t = 1.96 + 2.37 / (NR - 1) + 2.82 / (NR - 1) ^ 2
		half = t * sqrt((squares - NR * mean * mean) / (NR - 1) / NR)
		printf "live timing adds %+.2f%% to %.0f us of CPU time a frame", mean, plain / NR
		printf " (95%% interval %+.2f%% to %+.2f%%, %d pairs)", mean - half, mean + half, NR
	}' "$TEST_TMP/pairs")"
}

# note_live_overheads DRAW SMALL_DRAW: the layer's work does not depend on the pixels or vertices,
# and without them it stands out from the noise.
note_live_overheads() {
	local whole_us

	note_live_overhead 500 "$1"
	whole_us=$(awk '{ sum += $1 } END { print sum / NR }' "$TEST_TMP/pairs")
	note "what it adds in a window of 16x16, as a share of the same time:"
	frame_us=$whole_us note_live_overhead 2000 "$2"
	# xpmu's own work goes by the clock, so quick frames have too little of it.
	# shellcheck disable=SC2016 # for the inner shell
	"$1" 500 xpmu frames --live --overwrite -o "$TEST_TMP/capture" -- sh -c '
		own() { cat /proc/$PPID/task/*/schedstat | awk "{ ns += \$1 } END { print ns }"; }
		sleep 0.1; before=$(own); "$@" >/dev/null; echo "$before $(own)"' sh >"$TEST_TMP/own"
	note "$(awk -v whole="$whole_us" '{
		printf "xpmu itself, beside the full window, adds at most %.2f%% more", ($2 - $1) / 500 / 10 / whole
	}' "$TEST_TMP/own")"
}
