#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
. "$(dirname "$0")/../lib.sh"
. "$(dirname "$0")/../plan/checks.sh"

test_a_function_of_one_byte_needs_padding() {
	patched plan_cases >/dev/null
	assert_equal "$(reported one_byte)" "0 0 0 0 0 no room for a jump at its entry"
	assert_equal "$(reported one_byte_and_padding)" "4 4 0 0 0 hooked"
}

test_code_is_right_part_way_through_any_stage() {
	local seed plain

	plain=$(plan_cases)
	for seed in {1..40}; do
		assert_equal "$(PATCHER_SEED=$seed patched plan_cases)" "$plain" "seed $seed's output"
	done
}

test_patches_come_and_go_under_a_running_thread() {
	local rounds=20000 moves=0

	while ((moves < 10 && rounds < 2000000)); do
		assert_equal "$(PATCHER_TOGGLE=1 patched plan_cases $rounds)" "$(plan_cases $rounds)"
		read -r _ moves <<<"$(reported '(toggles)')"
		((rounds *= 4))
	done
	((moves >= 10)) || fail "the thread was moved only $moves times"
}

# check_sample COMPILER FLAG...: with its symbols, and then without.
check_sample() {
	local program=$TEST_TMP/sample name calls counts

	"$@" -fexceptions -pthread -o "$program" "$XPMU_SOURCE/tests/plan/sample.c"
	"$program" >"$TEST_TMP/plain"
	assert_equal "$(patched "$program")" "$(<"$TEST_TMP/plain")" "the output with $*"
	while read -r name calls; do
		[[ $name == total ]] ||
			assert_match "$(reported "$name")" "^$calls [0-9 ]* 0 hooked$" "$name with $*"
	done <"$TEST_TMP/plain"

	counts=$(awk -F '\t' '$2 && !/frame_dummy|tm_clones|dtors_aux|^_init|^_fini/' "$TEST_TMP/report" |
		cut -f 2-4,6-)
	strip "$program"
	assert_equal "$(patched "$program")" "$(<"$TEST_TMP/plain")" "the stripped output with $*"
	assert_equal "$(awk -F '\t' '$2' "$TEST_TMP/report" | cut -f 2-4,6-)" "$counts" \
		"the stripped counts with $*"
}

test_gcc_s_code_counts_as_it_counts_itself() {
	check_sample gcc -O0
	check_sample gcc -O1 -fno-pie -no-pie
	check_sample gcc -O2 -fcf-protection=full
	check_sample gcc -O3 -fno-plt -fno-pie -no-pie
	check_sample gcc -Os
}

test_clang_s_code_counts_as_it_counts_itself() {
	check_sample clang -O0
	check_sample clang -O2
	check_sample clang -Os -fno-pie -no-pie
}

test_a_stripped_function_that_nothing_calls_is_no_cold_part() {
	local address

	gcc -x assembler -z noexecstack -o "$TEST_TMP/unused" - <<-'EOF'
		.globl main, unused
		main: xor %eax, %eax; ret; .balign 16
		unused: .cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; jz 2f
		1: pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc; .balign 16
		.cfi_startproc; .cfi_def_cfa_offset 16; nop
		2: jmp 1b; .cfi_endproc
	EOF
	address=$(nm "$TEST_TMP/unused" | sed -n 's/^0*\(.*\) T unused$/\1/p')
	strip "$TEST_TMP/unused"
	patched "$TEST_TMP/unused"
	assert_equal "$(reported "$address")" "0 0 0 0 0 hooked"
}

test_a_module_with_text_relocations_is_left_alone() {
	gcc -O2 -fno-pie -mcmodel=large -pie -Wl,-z,notext -pthread -o "$TEST_TMP/sample" \
		"$XPMU_SOURCE/tests/plan/sample.c"
	patched "$TEST_TMP/sample" >/dev/null
	assert_equal "$(reported pick)" "0 0 0 0 0 the module has text relocations"
}

test_a_real_program_runs_with_all_its_libraries_patched() {
	# shellcheck disable=SC2016 # for the other shell
	local script='for i in {1..3000}; do printf -v x %x "$i"; a[i * 7 % 31]+=$x; done; echo "${a[@]^^}"'

	assert_equal "$(PATCHER_MODULES='*' patched bash -c "$script")" "$(bash -c "$script")"
	assert_between "$(awk -F '\t' '$7 !~ /^part of/ { all++; hooked += $7 == "hooked" }
		END { print 100 * hooked / all }' "$TEST_TMP/report")" 98 100 "the percentage hooked"
}

run_tests "$@"
