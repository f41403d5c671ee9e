#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The docs' commands that need the module; tests/host/docs.sh runs the rest.
# shellcheck source=tests/support/examples.sh
. "$(dirname "$0")/../support/examples.sh"

gpu=/sys/devices/platform/xpmu_sched_test.0

# field COUNTER NAME: from the CSV of the last xpmu stat.
field() {
	awk -F, -v "counter=$1" -v "name=$2" '
		NR == 1 { for (i = 1; i <= NF; i++) columns[$i] = i }
		$columns["counter"] == counter { print $columns[name] }' "$TEST_TMP/stat.csv"
}

test_the_kernel_provider_counts() {
	modprobe xpmu_example
	xpmu stat --mode force --csv -o "$TEST_TMP/stat.csv" -e 'example_0.*' -- sleep 0.2
	assert_between "$(field example_0.ticks value)" 10 100000 ticks
	assert_within "$(field example_0.cpus value)" "$(nproc)" 0.01 cpus
}

test_a_gx_metric_without_an_owner_has_no_value() {
	modprobe xpmu_gx_model
	xpmu stat --mode force --csv -o "$TEST_TMP/stat.csv" -e gx_0.tc_miss -- true
	assert_equal "$(field gx_0.tc_miss status)" 'not counted'
	assert_equal "$(field gx_0.tc_miss value)" ''
}

# example_make KIND FILE: a capture of some jobs on drm_0. They are spread out, or `diff` could not
# tell their noise.
example_make() {
	xpmu record -o "$2" -M job_latency -- sh -c "for job in 1 2 3 4 5 6; do
		echo submit gfx 1 >$gpu/command; echo finish gfx 1 >$gpu/command; sleep 0.05; done"
}

stop_recording() {
	local pids

	[[ -e $example_root/recording ]] || return 0
	read -ra pids <"$example_root/recording"
	kill "${pids[@]}"
	rm "$example_root/recording"
	wait_until 60 eval '! xpmu bracket list &>/dev/null'
}

# `xpmu bracket` needs a recording, which lasts for the rest of the page $1.
record_for_page() {
	mkdir -p "$example_root/$1"
	cd "$example_root/$1"
	[[ ! -e is-recorded ]] || return 0
	stop_recording
	example_play
	xpmu record --overwrite -o game.xpmu -e task-clock -p "$example_pid" &>is-recorded &
	echo "$example_pid" >"$example_root/recording"
	wait_until 60 xpmu bracket list
}

check_example() {
	local text=${example_text[$1]}

	echo "$text"
	if [[ ! -e $gpu ]]; then
		modprobe xpmu_sched_test
		echo force >/sys/class/xpmu/drm_0/mode
	fi
	[[ $text != *gx_0* ]] || modprobe xpmu_gx_model
	if [[ $text == *'xpmu bracket '* ]]; then
		record_for_page "${1%:*}"
	else
		stop_recording
	fi
	example_try "$1" counters
	assert_equal "$status" 0 'the status'
	# perf passes on the command's status even so.
	assert_no_match "$stderr" '<not [a-z]+> +(ns +)?xpmu_'
}

: "${XPMU_KERNEL:?this test changes the module, so it runs only through tests/vm/run}"
example_add_cases guest check_example
example_start
trap 'stop_recording; rm -rf "$example_root"' EXIT
example_run_tests "$@"
