# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What the shell tests of the drm provider share, on top of lib.sh.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

class=/sys/class/xpmu
# shellcheck disable=SC2034 # for the tests
gpu0=/sys/devices/platform/xpmu_sched_test.0

# unload MODULE...: those that are loaded.
unload() {
	local module

	for module; do
		[[ ! -e /sys/module/$module/refcnt ]] || rmmod "$module"
	done
}

load_forced() {
	modprobe xpmu_sched_test
	echo force >$class/drm_0/mode
}

# in_state DEVICE STATE
in_state() {
	assert_equal "$(<"$class/$1/state")" "$2" "the state of $1"
}

perf_stat() {
	perf stat -x, -o "$TEST_TMP/perf.csv" "$@"
}

# perf_count NAME: from the last perf_stat.
perf_count() {
	awk -F, -v "name=$1" '$3 == name || $3 ~ "/" name "/$" { print $1 }' "$TEST_TMP/perf.csv"
}

# xpmu_field COUNTER COLUMN: from `xpmu stat --csv -o "$TEST_TMP/xpmu.csv"`.
xpmu_field() {
	awk -F, -v "name=$1" -v "column=$2" '
		NR == 1 { for (i = 1; i <= NF; i++) place[$i] = i }
		$place["counter"] == name { print $place[column] }' "$TEST_TMP/xpmu.csv"
}

xpmu_stat() {
	xpmu stat --csv -o "$TEST_TMP/xpmu.csv" "$@"
}

# assert_unsupported DEVICE COUNTER...
assert_unsupported() {
	local names=("${@:2}") name events

	events=$(printf "xpmu_$1/%s/," "${names[@]}")task-clock
	xpmu_stat -e "$events" -- perf stat -x, -o "$TEST_TMP/perf.csv" -e "$events" -- true
	for name in "${names[@]}"; do
		assert_equal "$(perf_count "$name")" '<not supported>' "$name in perf"
		assert_equal "$(xpmu_field "$1.$name" status)" unsupported "$name in xpmu"
	done
}
