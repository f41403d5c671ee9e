#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The commands of docs/providers.md and docs/gx.md.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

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

run_tests "$@"
