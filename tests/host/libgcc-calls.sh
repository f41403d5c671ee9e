#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The check that build/ppc32 ends with.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# check EXPRESSION: of two 64-bit numbers.
check() {
	powerpc-linux-gnu-gcc -Os -c -x c -o "$TEST_TMP/f.o" - \
		<<<"typedef unsigned long long u64; u64 f(u64 a, u64 b) { return $1; }"
	"$XPMU_SOURCE/tests/harness/libgcc-calls" "$TEST_TMP/f.o"
}

test_a_division_fails_and_a_shift_passes() {
	assert_fails 'calls __udivdi3' check 'a / b'
	check 'a << b'
}

run_tests "$@"
