#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The reports of large frame captures, from the model of a GPU. Times are CPU time.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# timed NAME ARGUMENT...
timed() {
	local TIMEFORMAT='%3U %3S'

	{ time xpmu "${@:2}" >/dev/null; } 2>&1 | awk -v name="$1" '{ printf " %s %.2f s;", name, $1 + $2 }'
}

note_reports() {
	local capture=$TEST_TMP/capture

	note "$1:$(timed text report "$capture" && timed CSV report --csv "$capture" &&
		timed JSON report --json "$capture" &&
		timed page report --html "$TEST_TMP/page" "$capture" &&
		timed diff diff "$capture" "$capture") $(xpmu report --csv "$capture" | tail -n +2 | wc -l) rows"
}

test_a_frame_of_many_draws() {
	MODEL='draws=20000 noise=0.05' frames_model study "$TEST_TMP/capture" passes=1
	note_reports "20,000 draws under 20 variants"
}

test_an_hour_of_frames() {
	MODEL='frames=518400 draws=200' run xpmu frames --every 600 -o "$TEST_TMP/capture" -- frames_model live
	assert_equal "$status" 0
	note_reports "an hour at 144 frames a second, with 200 draws of every 600th"
}

run_tests "$@"
