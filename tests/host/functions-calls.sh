#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What `xpmu functions` counts, and that programs do the same with it as without.
. "$(dirname "$0")/../lib.sh"
. "$XPMU_SOURCE/tests/support/calls.sh"

ms=1000000

test_times_add_up() {
	hook -- calls nested 2
	assert_calls outer 2
	assert_callers inner 'outer 4 scene_nested 1'
	assert_between "$(figure inner inclusive_ns)" $((15 * ms)) 1e10
	assert_between "$(figure inner min_ns)" $((3 * ms)) "$(figure inner max_ns)"
	assert_between "$(figure outer exclusive_ns)" $((2 * ms)) \
		$(($(figure outer inclusive_ns) - 12 * ms))
	assert_within "$(figure scene_nested inclusive_ns)" \
		$(($(figure scene_nested exclusive_ns) + $(figure outer exclusive_ns) + \
			$(figure inner exclusive_ns))) 100
}

test_the_hooks_cost_is_subtracted() {
	local calls=2000000 cost_ns

	hook -e task-clock -- calls empty 1000
	assert_calls mix 1000
	hook -- calls empty $calls
	cost_ns=$(grep -oP "own \K[0-9]+" <<<"$stderr")
	# Unlike a sum, the commonest length does not grow on a busy machine.
	stdout=$(xpmu report --json --histogram mix "$capture")
	assert_equal "$(jq 'map(.calls) | add' <<<"$stdout")" $calls "the histogram's calls"
	assert_between "$(jq 'max_by(.calls).low_ns' <<<"$stdout")" 0 $((cost_ns / 3))
}

test_each_thread_has_its_rows() {
	hook -- calls empty 100000 8
	stdout=$(xpmu report --json --by thread --filter mix "$capture")
	assert_equal "$(pick .calls)" "$(yes 100000 | head -n 8 | xargs)"
}

test_each_cpu_has_its_rows() {
	local cpus

	(($(nproc) > 1)) || skip "there is one CPU"
	hook -- calls migration
	mapfile -t cpus <<<"$printed"
	stdout=$(xpmu report --json --filter on_one_cpu --sort calls "$capture")
	assert_equal "$(pick '.cpu, .calls')" "${cpus[1]} 2 ${cpus[0]} 1"
}

test_recursion_is_not_counted_twice() {
	hook_unchanged calls recursion 20000
	assert_callers descend 'descend 19999 scene_recursion 1'
	assert_within "$(figure descend inclusive_ns)" "$(figure descend exclusive_ns)" 100
	assert_between "$(figure descend inclusive_ns)" $((20 * ms)) \
		"$(figure scene_recursion inclusive_ns)"
}

test_the_memory_for_sums_grows_only_when_it_must() {
	hook -- calls recursion 300000
	assert_calls descend 300000
	((EUID == 0)) || skip "it takes root to lock so much memory"
	hook -- calls locked
	assert_between "$printed" 1 64 "the MiB that mlockall() filled"
}

test_a_tight_limit_on_addresses_is_left_to_the_program() {
	run xpmu functions -o "$capture" -- prlimit --as=$((200 << 20)) calls longjmp 3
	assert_match "$stderr" 'calls is not hooked: its limit on addresses'
	assert_equal "$stdout" "$(calls longjmp 3)"
	hook -- calls confined 100
	ulimit -v $((400 << 10))
	run xpmu functions --overwrite -o "$capture" -- calls recursion 300000
	assert_equal "$status" 0
	assert_match "$stderr" 'are missing'
}

test_the_histogram_shows_one_spike() {
	hook -- calls spike 100000
	assert_between "$(figure rarely_slow max_ns)" $((300 * ms)) 1e10
	stdout=$(xpmu report --json --histogram rarely_slow "$capture")
	assert_equal "$(pick "select(.high_ns > 300 * $ms and .calls > 0) | .calls")" 1
}

test_counters_go_to_their_functions() {
	hook -e page-faults -- calls faults 500
	assert_equal "$(figure touch page_faults_inclusive page_faults_exclusive)" "500 500"
	assert_equal "$(figure touch_all page_faults_inclusive page_faults_exclusive)" "501 1"
}

test_exceptions_and_other_unwinders() {
	local program

	for program in unwind unwind_own_libgcc; do
		hook_unchanged $program
		assert_calls third 6 2 4
		assert_calls second 6 2 4
		# No probe runs after pthread_exit has unwound it.
		assert_calls first 6 2 3
		assert_calls catcher 3
		assert_callers after_catch 'catcher 3'
	done
}

test_unwinders_in_a_stripped_static_program() {
	hook_unchanged unwind_static
	assert_match "$(pick '"\(.calls)/\(.exits)/\(.abnormal_exits)"')" '(6/2/4.*){3}'
}

test_rust_panics() {
	hook_unchanged panic
	assert_calls panic::first 6 3 3
	assert_calls panic::third 6 3 3
}

test_longjmp() {
	local small

	hook_unchanged calls longjmp 100
	small=$(stat -c %s "$capture")
	hook_unchanged calls longjmp 1000000
	assert_calls sink 5000000 0 5000000
	assert_callers after_jump 'scene_longjmp 1000000'
	assert_between "$(stat -c %s "$capture")" 1 $((small + 8192)) "the capture's size"
}

test_longjmp_from_a_handler_that_interrupts_probes() {
	hook_unchanged calls handler_jump 1000
	assert_calls in_handler 1000
	assert_calls jumping_handler 1000 0 1000
	assert_callers afterwards 'scene_handler_jump 1000'
}

test_signals() {
	hook -- calls signals 1000
	assert_calls interrupted "$printed"
	assert_callers in_handler 'handler 1000'
	assert_calls handler 1000
}

# Without the wait, about one would be whole. With it, a busy machine can still cut one short.
test_a_program_that_samples_itself_gets_whole_backtraces() {
	hook -- calls samples 20
	assert_between "$printed" 16 20 'the whole backtraces'
}

# Without xpmu too, a timer can expire just as a sleep begins.
test_a_sample_that_waits_cuts_no_sleep_short() {
	[[ $(uname -m) == x86_64 ]] || skip "only x86-64 restarts such a call"
	hook -- calls sampled_naps 30
	assert_between "$printed" 0 7 'the sleeps that were cut short'
}

test_a_signal_stack_above_the_threads_own() {
	hook_unchanged calls high_handler 100
	assert_callers handler 'raiser 100'
	assert_callers afterwards 'raiser 100'
	assert_callers raiser 'raise_all 100'
	assert_calls raiser 100 0 100
}

test_a_handler_finds_a_fault_in_the_program() {
	hook_unchanged calls traps 3
	assert_calls bystander 3
	assert_match "$(xpmu report --skipped "$capture")" 'it faulted[^/]* load_next'
	hook_unchanged calls barrier 300
	assert_calls bystander 1200
}

test_an_exception_is_thrown_from_a_fault() {
	hook_unchanged unwind fault
	assert_match "$printed" 'leaving second.*faulted'
}

test_a_cancelled_thread_runs_its_destructors() {
	hook_unchanged unwind cancel
	assert_match "$printed" 'leaving cancelled_thread'
}

test_a_probe_overflows_no_stack() {
	hook_unchanged calls overflow 4
	assert_match "$printed" '^came back'
	assert_match "$(xpmu report --skipped "$capture")" 'no room for a probe[^/]* dive'
}

# Without a bound, these calls' frames would fill the memory, and probes would be lost.
test_tail_calls_without_end() {
	hook_unchanged calls tail 5000000
	assert_calls ping 5000001
	assert_calls pong 5000000
	assert_callers ping 'pong 5000000 scene_tail 1'
	assert_callers pong 'ping 5000000'
	assert_between "$(figure pong inclusive_ns)" 0 "$(figure ping inclusive_ns)"
}

test_a_tail_call_into_a_library() {
	hook -- calls tail_away
	assert_calls nap_by_jump 1
	assert_calls long_nap_by_jump 1
	assert_between "$(figure nap_by_jump exclusive_ns)" $((20 * ms)) 1e10
	assert_between "$(figure long_nap_by_jump exclusive_ns)" $((40 * ms)) 1e10
	assert_between "$(figure scene_tail_away exclusive_ns)" $((200 * ms)) 1e10
}

test_fibres_that_move_between_threads() {
	local name

	hook_unchanged calls fibres 2
	assert_calls job 2
	assert_calls yield 4
	assert_callers after_yield 'job 6'
	# They are suspended for 450 ms each.
	assert_between "$(figure job inclusive_ns)" $((12 * ms)) $((400 * ms))
	assert_between "$(figure job min_ns)" $((6 * ms)) $((400 * ms))
	# These two have made their tail calls by then.
	for name in start_job jump_to_job; do
		assert_calls $name 2
		assert_between "$(figure $name inclusive_ns)" "$(figure job inclusive_ns)" $((400 * ms))
		assert_between "$(figure $name min_ns)" $((6 * ms)) $((400 * ms))
	done
	hook_unchanged calls many_fibres 2000
	assert_calls job 2000
	assert_callers after_yield 'job 6000'
}

test_general_registers_and_flags_are_kept() {
	hook_unchanged calls registers 1000
	assert_callers keeps_all_too 'keeps_all 1000'
	hook -e task-clock -- calls registers 100
	assert_calls keeps_all 100
}

test_vector_registers_are_kept() {
	hook_unchanged calls vectors 1 3
	assert_calls add_long 3
	assert_calls add_doubles 3
}

test_512_bit_registers_are_kept() {
	grep -qw avx512f /proc/cpuinfo || skip "the CPU has no AVX-512"
	hook_unchanged calls vectors
	assert_calls add_512 1
}

test_a_shadow_stack_stays_on() {
	export GLIBC_TUNABLES=glibc.cpu.hwcaps=SHSTK:glibc.cpu.x86_shstk=permissive
	grep -q '^x86_Thread_features:.*shstk' /proc/self/status ||
		skip "this kernel or C library gives programs no shadow stack"
	hook_unchanged calls tail_away
	hook_unchanged unwind
}

# Only the kernel's word for the shadow stack is made up.
test_a_thread_with_a_shadow_stack_is_not_moved_into_a_call() {
	local pid

	unshare -m true || skip "it takes root to mount over a file in /proc"
	calls stuck >"$TEST_TMP/out" &
	pid=$!
	defer kill $pid
	wait_until 30 grep -q stuck "$TEST_TMP/out"
	sed '/^x86_Thread_features:/d; $a x86_Thread_features:\tshstk' /proc/$pid/status >"$TEST_TMP/status"
	# shellcheck disable=SC2016 # for the other shell
	unshare -m sh -c 'mount --bind "$1" /proc/$2/status && xpmu functions -o "$3" -p $2 --duration 0.01' \
		- "$TEST_TMP/status" $pid "$capture"
	assert_match "$(xpmu report --skipped "$capture")" 'shadow stack[^/]* call_through'
}

run_tests "$@"
