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
	assert_equal "$(accesses)" 'read-write@0+8 read-write@0+16 read-write@0+1'
}

# The guest's kernel has no SVE.
test_sve_against_made_up_registers() {
	assert_equal "$(touched 00 a4 41 a5)" 1@20+32 'ld1w z0.s, [x0, #1, mul vl]'
	assert_equal "$(touched 00 e4 40 e4)" 2@0+8 'st1b z0.s'
	assert_equal "$(touched 00 44 01 a5)" 1@0+8 'ld1sh z0.d'
	assert_match "$(touched 00 a4 20 a4)" '^1@0.1 1@2.1 .* 1@e.1$' 'ld1b z0.h'
	assert_equal "$(touched 00 c0 c1 c5)" 8@0+0 'a gather'
}

test_exclusive_pairs_succeed() {
	trace increment special
	assert_equal "$(cells steps instruction | grep -oP '(?<!\S)[a-z.]{3,}(?!\S)' | paste -sd ' ')" \
		'nop ldaxr cmn b.ne nop ldaxr add stlxr cbnz ret'
}

run_tests "$@"
