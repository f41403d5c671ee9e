#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A short, seeded run of libFuzzer on the formula engine, under ASan and UBSan. FUZZ_RUNS and
# FUZZ_SEED make another.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_formulas() {
	local fuzzer=$XPMU_BUILD/tests/fuzz/formula runs=${FUZZ_RUNS:-30000} number=0 seed

	make -s -C "$XPMU_SOURCE" "$fuzzer"
	cd "$TEST_TMP"
	mkdir corpus
	# shellcheck disable=SC2016 # the dollar signs are the formulas' own
	for seed in 'min(($a / $m) * 100, 100)' 'if(a <= b || !c, -2^.5e1, max(1, 2, 3) ** a)' \
		'first(c, estimate(abs(drm.a)), "cycles:u") != ${sim_0.c} && cycles:u >= elapsed' \
		'x=y+shader_cores, y=drm_0.x/cpu_time, sim_?.*, a/b' "$(printf '(%.0s' {1..70})"; do
		printf %s "$seed" >corpus/$number
		number=$((number + 1))
	done
	run "$fuzzer" -seed="${FUZZ_SEED:-1}" -runs="$runs" -max_len=5000 -timeout=60 corpus
	assert_equal "$status" 0 "the fuzzer's status, after '$(tail -n 40 <<<"$stderr")',"
	assert_match "$stderr" "Done $runs runs"
	note "$(grep DONE <<<"$stderr")"
}

run_tests "$@"
