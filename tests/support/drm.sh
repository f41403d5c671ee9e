# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What the shell tests of the drm provider share, on top of lib.sh.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

class=/sys/class/xpmu
# shellcheck disable=SC2034 # for the tests
pmus=/sys/bus/event_source/devices

# unload MODULE...: those that are loaded.
unload() {
	local module

	for module; do
		[[ ! -e /sys/module/$module/refcnt ]] || rmmod "$module"
	done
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

# assert_unsupported DEVICE
assert_unsupported() {
	perf_stat -e "xpmu_$1/jobs/,xpmu_$1/task_jobs/,task-clock" -- true
	assert_equal "$(perf_count jobs)" '<not supported>' "perf's jobs"
	assert_equal "$(perf_count task_jobs)" '<not supported>' "perf's task_jobs"
}
