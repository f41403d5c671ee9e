#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# xpmu itrace on arm64.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/itrace.sh
. "$XPMU_SOURCE/tests/support/itrace.sh"

test_each_way_to_address_memory() {
	trace touch touch
	assert_equal "$(accesses)" "read@1+1 write@6+2 read@48+8 read@61+4 read@96+32 write@64+8 $(
	)read@80+4 read@0+48 write@80+8 read@0+4 prefetch@256+1"
	trace touch_wide wide
	assert_equal "$(accesses)" 'read@12+12 write@0+3 read-write@0+8'
}

test_exclusive_pairs_succeed() {
	trace increment special
	assert_equal "$(view steps '.instruction | split(" ")[0]')" \
		'ldaxr cmn b.ne nop ldaxr add stlxr cbnz ret'
}

run_tests "$@"
