#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# xpmu itrace and its reports.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/itrace.sh
. "$XPMU_SOURCE/tests/support/itrace.sh"
# shellcheck source=tests/support/browser.sh
. "$XPMU_SOURCE/tests/support/browser.sh"

# view VIEW FILTER [OPTION...]: as pick.
view() {
	stdout=$(xpmu report --json --view "$1" "${@:3}" run 2>/dev/null) pick "$2"
}

need_x86() {
	[[ $(uname -m) == x86_64 ]] || skip "it is about x86-64"
}

test_columns_waste_cache_lines_and_rows_do_not() {
	local line

	trace by_rows matrix
	assert_equal "$(view memory '.reads, .line_loads, .line_use, .stride' --limit 1)" '10240 640 1 4'
	trace by_columns matrix
	assert_equal "$(view memory '.reads, .line_loads, .line_use, .stride' --limit 1)" \
		'10240 10240 0.0625 64'
	assert_between "$(view totals .touched_use)" 0.99 1
	assert_between "$(view totals .line_use --cache 64)" 0.99 1
	line=$(grep -n 'sum += matrix' "$XPMU_SOURCE/tests/itrace/stepped.c" | sed -n '2s/:.*//p')
	assert_equal "$(view lines 'select(.reads > 1) | .file, .line')" \
		"$XPMU_SOURCE/tests/itrace/stepped.c $line"
	assert_match "$(xpmu report run)" "10,240 +6.2% +64 +99.8% +stepped.c:$line"
}

test_the_page_points_at_the_walk() {
	local name='<img src=x><!--<script>{{data}}'

	cp "$(type -P stepped)" "$name"
	xpmu itrace -o run --limit 10000 by_columns -- "./$name" matrix
	xpmu report --html page run
	browse itrace-page.js
	saw errors '[]'
	saw markup 0
	saw "run | contains(\"$name\")" true
	saw 'warning[0] | test("stepped.c:[0-9]+, with a stride of 64 bytes")' true
	saw 'access[1:]' '["6.3%","64"]'
	saw isPlotted true
}

test_each_way_to_address_memory() {
	need_x86
	trace touch touch
	assert_equal "$(accesses)" "read@1+1 read-write@6+2 read@48+8 prefetch@256+1 read@60+4 $(
	)write@0+524288 read@524288+524288 write@0+80"
	assert_equal "$(view totals .instructions)" 20
	trace read_own own
	assert_equal "$(accesses)" 'read@0+8'
	trace known known --limit 20
	assert_equal "$(view steps '.memory // empty' | tr ' ' '\n' | uniq -c | awk '{ print $1 }' |
		xargs)" '1 6' 'the accesses to each slot of the stack'
}

test_gathers_and_masks() {
	grep -qw avx2 /proc/cpuinfo || skip "this CPU has no AVX2"
	trace touch_wide wide
	assert_equal "$(accesses)" \
		'write@0+8 write@20+4 write@28+4 read@64+4 read@104+4 read@264+4 read@48+4'
}

test_avx_512_against_made_up_registers() {
	need_x86
	assert_equal "$(touched 62 e1 7f 09 6f 00)" '1@0+1 1@4+1 1@8+1 1@c+1' vmovdqu8
	assert_equal "$(touched 62 f1 7e 49 7f 48 01)" '2@40+4 2@50+4 2@60+4 2@70+4' vmovdqu32
	assert_equal "$(touched 62 f2 7d 49 8b 08)" 2@0+16 vpcompressd
	assert_equal "$(touched 62 f2 75 49 36 10)" 1@0+64 'vpermd, which reads all'
	assert_equal "$(touched 62 f1 74 59 58 10)" 1@0+4 'a broadcast'
	assert_equal "$(touched 62 f2 fd 41 a0 0c 48)" '2@22222222+8 2@22222222+8' vpscatterdq
}

test_the_trap_flag_stays_hidden() {
	need_x86
	trace flags special
	assert_equal "$(view totals .instructions)" 4
}

test_callees_in_libraries_and_a_fork() {
	trace use_libraries libraries
	assert_match "$(view functions 'select(.module | test("libc")) | .function')" strtol
	assert_no_match "$(view functions .function)" known
}

test_handlers_run_and_are_left_out() {
	trace known timer
	assert_equal "$(view totals .instructions)" 12007
	assert_between "$(view totals .signals)" 1 1e9
	trace fault fault
	assert_equal "$(view totals '.signals, .complete')" '2 true'
	trace fault escape
	assert_equal "$(view totals .ends_where)" "a signal's handler did not return"
}

test_a_crash_keeps_the_trace() {
	ulimit -c 0
	run xpmu itrace -o run fault -- stepped crash
	assert_equal "$status" 139
	assert_match "$(view totals '.complete, .ends_where')" '^false the thread ended'
}

test_other_threads_run_meanwhile() {
	trace meet threads --limit 100000000
	assert_equal "$(view totals .complete)" true
}

test_the_limit_is_reported() {
	trace known known --limit 50
	assert_match "$stderr" 'recorded 50 instructions of known .*reached the limit'
	run xpmu report run
	assert_match "$stderr" 'not the whole call'
	trace known known --limit 607
	assert_equal "$(view totals '.function, .instructions, .complete')" 'known 607 true'
	assert_equal "$(view functions '.function, .executions')" 'known 407 known_leaf 200'
}

test_a_full_disk_is_named_once_and_leaves_no_file() {
	unshare -rm true || skip "no namespace can be made here"
	mkdir small
	run unshare -rm sh -c 'mount -t tmpfs -o size=64k none small &&
		! xpmu itrace -o small/run --limit 10000000 scatter -- stepped scatter && ls small'
	assert_equal "$status $stdout" '0 ok'
	assert_equal "$(grep 'cannot write' <<<"$stderr")" \
		'xpmu: small/run: cannot write: No space left on device'
}

test_a_process_runs_on() {
	local pid

	stepped serve >out &
	pid=$!
	defer kill "$pid"
	wait_until 30 grep -q serving out
	for _ in 1 2; do
		xpmu itrace -o run --overwrite known -p "$pid" --timeout 100
		assert_equal "$(view totals '.instructions, .thread')" "607 $pid"
	done
	assert_fails "timed out: 'by_rows' was not called within 0.1 s" \
		xpmu itrace -o other by_rows -p "$pid" --timeout 0.1
	assert_fails "no function is called 'knwon'; did you mean 'known'" \
		xpmu itrace -o other knwon -p "$pid" --timeout 1000
	[[ ! -e other ]] || fail "a capture was left"
	kill -USR1 "$pid"
	wait "$pid"
}

has_capture() {
	xpmu report run >/dev/null 2>&1
}

test_the_program_outlives_xpmu() {
	local xpmu pid

	xpmu itrace -o run --limit 100000000 spin -- stepped spin >out &
	xpmu=$!
	wait_until 60 grep -q spinning out
	pid=$(head -n 1 out)
	defer kill "$pid"
	kill -KILL "$xpmu"
	wait_until 60 has_capture
	assert_equal "$(view totals .ends_where)" 'xpmu was interrupted'
	assert_match "$(grep TracerPid "/proc/$pid/status")" '\s0$'
	assert_match "$(grep SigCgt "/proc/$pid/status")" '00200$' "the signals that have handlers"
	kill -USR1 "$pid"
	wait_until 60 grep -q ok out
}

test_the_program_outlives_the_stepper() {
	local pid

	need_x86
	for _ in 1 2 3 4 5; do
		xpmu itrace -o run --overwrite --limit 100000000 spin -- stepped spin >out &
		wait_until 60 grep -q spinning out
		pid=$(head -n 1 out)
		defer kill "$pid"
		kill -KILL "$(awk '/^TracerPid/ { print $2 ? $2 : "none" }' "/proc/$pid/status")"
		wait $! || true
		kill -USR1 "$pid"
		wait_until 20 grep -q ok out
		rm out
	done
}

test_sigtrap_keeps_its_action() {
	need_x86
	ulimit -c 0
	trace known ignored
	run xpmu itrace -o run --overwrite trap -- stepped trap
	assert_equal "$status" 133
}

test_names_that_will_not_do() {
	printf '%s\n' 'namespace n { int f(int) { return 0; } int f(char *) { return 0; } }' \
		'static void t() { throw 1; }' \
		'int main() { try { t(); } catch (int) {} return n::f(1); }' | g++ -xc++ -o two -
	assert_fails "'n::f' is ambiguous.*'n::f\(int\)', 'n::f\(char\*\)'" \
		xpmu itrace -o run n::f -- ./two
	assert_fails "did you mean 'n::f\(int\)'" xpmu itrace -o run f -- ./two
	assert_fails "'n::f\(char\*\)' was not called before the program ended" \
		xpmu itrace -o run 'n::f(char*)' -- ./two
	assert_fails 'name a function' xpmu itrace -o run -- ./two
	xpmu itrace -o run 'n::f(*)' -- ./two
	assert_equal "$(view totals .function)" 'n::f(int)'
	xpmu itrace -o run --overwrite t -- ./two
	assert_match "$(view totals '.complete, .ends_where')" '^true an exception'
}

test_version_1_reads_exactly() {
	sqlite3 run <"$XPMU_SOURCE/tests/fixtures/capture-itrace-v1.sql"
	assert_equal "$(view totals '.instructions, .reads, .writes, .bytes, .lines_touched')" \
		'607 102 101 1624 1'
	assert_equal "$(view steps '.instruction, .access // empty' --limit 2)" 'endbr64 push rbx write'
	sqlite3 run 'DELETE FROM steps'
	assert_fails damaged xpmu report run
}

run_tests "$@"
