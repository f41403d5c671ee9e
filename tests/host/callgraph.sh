#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# xpmu callgraph on real programs, and its reports of a made-up capture.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/profile.sh
. "$XPMU_SOURCE/tests/support/profile.sh"

setup() {
	export XDG_CONFIG_HOME=$TEST_TMP/config
	cd "$TEST_TMP"
}

# The tree of the caught call, as DEPTH:NAME:CALLS in the order of the alphabet.
tree() {
	xpmu report --json "$1" 2>/dev/null | jq -r '.[0].thread as $thread |
		map(select(.thread == $thread) | "\(.depth):\(.function):\(.calls)") | sort | join(" ")'
}

test_one_slow_call_among_100000_is_caught_with_its_tree() {
	run xpmu callgraph -o run --slower-than 350ms frame -- slow_frame 100000
	assert_equal "$status $stdout" "0 done"
	assert_no_match "$stderr" 'was full'
	assert_equal "$(tree run)" "0:frame:1 1:step:1 1:update:1 2:load_assets:1 2:step:3"
	run xpmu report --json run
	assert_equal "$(pick 'select(.hot) | .function')" "frame update load_assets" "the hot path"
	assert_between "$(pick 'select(.function == "load_assets") | .exclusive_ns')" 395000000 60000000000
	assert_equal "$(pick 'select(.function == "decode") | .calls')" 7 "the worker's calls"
	assert_match "$(pick 'select(.function == "worker") | .note')" 'ended later'
	run xpmu report run
	assert_match "$stdout" 'the first call over 350 ms, of 50001 seen'
	assert_match "$stdout" $'Callers: +main\n'
	assert_match "$stdout" 'Meanwhile, thread [0-9]+ "worker"'
	assert_match "$stdout" 'slow_frame.c:[0-9]+ +\* load_assets'
}

test_a_tail_call_in_a_fibre_has_one_exit() {
	xpmu callgraph -o run scene_many_fibres -- calls many_fibres 2
	run xpmu report --json --table --by function run
	assert_match "$(pick 'select(.function == "job") | .calls, .exits, .abnormal_exits')" '^2 [1-9]'
	assert_equal "$(pick 'select(.function == "start_job") | .calls, .exits, .abnormal_exits')" \
		"$(pick 'select(.function == "job") | .calls, .exits, .abnormal_exits')"
}

test_a_tail_call_that_returns_in_a_resumed_fibre_has_a_normal_exit() {
	xpmu callgraph -o run last_turn -- calls last_turn 1
	run xpmu report --json --table --by function run
	assert_equal "$(pick 'select(.function == "start_job") | .calls, .exits, .abnormal_exits')" '0 1 0'
}

test_a_tail_call_that_longjmp_leaves_has_a_normal_exit() {
	xpmu callgraph -o run scene_tail_longjmp -- calls tail_longjmp 3
	run xpmu report --json --table --by function run
	assert_equal "$(pick 'select(.function == "jump_to_sink") | .calls, .exits, .abnormal_exits')" '3 3 0'
	assert_equal "$(pick 'select(.function == "sink") | .calls, .exits, .abnormal_exits')" '15 0 15'
}

test_the_next_call_is_caught_even_if_it_is_excluded() {
	xpmu callgraph -o run --exclude update --exclude frame frame -- slow_frame 3
	assert_equal "$(tree run)" "0:frame:1 1:step:4"
}

test_the_call_may_be_on_any_thread() {
	xpmu callgraph -o run decode -- slow_frame 1
	assert_match "$(xpmu report run)" 'Thread [0-9]+ "worker"; \* marks'
}

test_counters_are_kept_for_each_call() {
	xpmu stat -e page-faults --json -o - true | jq -e '.[0].value' >/dev/null ||
		skip "this user may not call perf_event_open here"
	xpmu callgraph -o run -e page-faults scene_faults -- calls faults 100
	run xpmu report --json run
	assert_between "$(pick 'select(.depth == 0) | .page_faults_inclusive')" 100 150
	assert_between "$(pick 'select(.depth == 0) | .page_faults_exclusive')" 0 50
}

test_a_full_buffer_is_reported_everywhere() {
	local full='buffer of thread [0-9]+ .{1,6}worker.{1,6} was full' view

	run xpmu callgraph -o run --buffer 128K load_assets -- slow_frame 1 20000
	assert_match "$status $stderr" "^0 .*$full"
	assert_match "$(xpmu report run)" "$full"
	for view in --csv --table --html=- --perfetto=-; do
		run xpmu report "$view" run
		assert_match "$stderr" "$full" "the messages of $view"
		[[ $view != *=- ]] || assert_match "$stdout" "$full" "$view"
	done
	run xpmu report --json run
	assert_between "$(pick 'select(.function == "decode") | .calls')" 1000 2048
}

test_a_process_is_left_running_and_a_timeout_is_clear() {
	local pid

	slow_frame 0 >printed &
	pid=$!
	defer kill "$pid"
	wait_until 60 test -s printed
	xpmu callgraph -o run --timeout 60 frame -p "$pid"
	assert_equal "$(tree run)" "0:frame:1 1:step:1 1:update:1 2:step:3"
	assert_fails "timed out: 'load_assets' was not called.* within 0.2 s" \
		xpmu callgraph -o none --timeout 0.2 load_assets -p "$pid"
	assert_fails "timed out: 'frame' had [0-9]+ calls of up to .*, and none over 100 s, within 1 s" \
		xpmu callgraph -o none --timeout 1 --slower-than 100s frame -p "$pid"
	assert_fails "load_assets" xpmu callgraph -o none load_asets -p "$pid"
	[[ ! -e none ]] || fail "a capture was left with no call in it"
	kill -0 "$pid"
}

test_an_endless_command_is_never_waited_for_in_silence() {
	local pids=()

	xpmu callgraph -o late --timeout 0.1 load_assets -- slow_frame 0 2>late.txt &
	pids+=($!)
	xpmu itrace -o typo load_asets -- slow_frame 0 2>typo.txt &
	pids+=($!)
	defer kill "${pids[@]}"
	wait_until 60 grep -q 'slow_frame runs on without hooks' late.txt
	assert_match "$(<late.txt)" "timed out: 'load_assets'|no function is called"
	wait_until 60 grep -q "so far, .* did you mean 'load_assets'" typo.txt
}

test_a_call_that_never_returns_is_caught() {
	echo 'void abort(void); void last(void) { abort(); } void doomed(void) { last(); }
		int main(void) { doomed(); }' | cc -xc -o doomed -
	run xpmu callgraph -o run doomed -- ./doomed
	assert_equal "$status" 134 "the exit status"
	assert_match "$stderr" "had not returned"
	assert_equal "$(tree run)" "0:doomed:1 1:last:1"
	assert_match "$(xpmu report run)" 'doomed, which took at least'
	assert_match "$(xpmu report --table --csv run 2>&1)" 'had not returned'
	assert_fails doomed xpmu callgraph -o none --slower-than 100s doomed -- ./doomed
	[[ ! -e none ]] || fail "a call under the limit was caught"
}

test_a_template_is_suggested_for_its_bare_name() {
	echo 'namespace n { template <class T> T sum(T a) { return a; } } int main() { return n::sum(0); }' |
		g++ -xc++ -o sums -
	assert_fails "did you mean '.*n::sum<int>" xpmu callgraph -o run sum -- ./sums
}

test_mistakes_are_explained() {
	assert_fails "'scene_spike' was not called.* before the program ended" \
		xpmu callgraph -o run scene_spike -- calls empty 1
	assert_fails 'a time with its unit' xpmu callgraph -o run --slower-than 5 main -- true
	assert_fails 'from 128K to 512M' xpmu callgraph -o run --buffer 1G main -- true
	assert_fails 'name a function' xpmu callgraph -o run -- true
}

test_version_1_reads_exactly() {
	sqlite3 v1 <"$XPMU_SOURCE/tests/fixtures/capture-callgraph-v1.sql"
	run xpmu report --json v1
	assert_equal "$(jq -c 'map([.thread, .depth, .hot, .calls, .cpus, .inclusive_ns, .exclusive_ns,
		.instructions_inclusive, .instructions_exclusive, .note])' <<<"$stdout")" \
		"$(jq -c . <<-'EOF'
			[[100, 0, true, 1, "0", 1000, 150, 100, 15, null],
			 [100, 1, true, 2, "0-1", 700, 400, 70, 40, null],
			 [100, 2, true, 1, "0", 300, 300, 30, 30, "unwound"],
			 [100, 1, false, 2, "0,3", 150, 150, 15, 15, null],
			 [101, 0, false, 1, "2", 600, 450, 60, 45, "began earlier, ended later"],
			 [101, 1, false, 1, "2", 150, 150, 15, 15, null]]
		EOF
		)"
	assert_match "$stderr" 'thread 101 "worker" was full at 1 MiB, so its calls in the first 400 ns'
	run xpmu report --json --calls --thread main --cpu 1-3 v1
	assert_equal "$(pick '.function, .start_ns, .end_ns')" "walk 600 910 input 950 1010"
}

test_the_table_counts_recursion_once() {
	describe_frame | make_profile run
	run xpmu report --json --by function --filter walk run
	assert_equal "$(pick '.calls, .exits, .abnormal_exits, .inclusive_ns, .exclusive_ns, .min_ns, .max_ns')" \
		"3 2 1 700 700 300 400"
	run xpmu report --json --butterfly frame run
	assert_equal "$(pick '.role, .function')" "caller main self frame callee walk callee input"
}

test_the_trace_nests_each_thread() {
	describe_frame | make_profile run
	xpmu report --perfetto trace run
	stdout=$(jq .traceEvents trace)
	assert_equal "$(pick 'select(.tid == 100 and .ph == "B" or .tid == 100 and .ph == "E") | "\(.ph)\(.ts * 1000 | round)"')" \
		"B0 B0 B10 E120 B130 B200 E510 E560 B600 E910 B950 E1010 E1100 E1100"
	assert_equal "$(pick 'select(.args.caught) | .name, .args.instructions')" "frame 100"
	assert_equal "$(pick 'select(.name == "thread_name") | .args.name')" "worker main"
}

test_a_deep_tree_is_no_trouble() {
	{
		printf '%s\n' 'thread|1|main' 'function|descend'
		seq 0 49999 | awk '{ print "call|0|0|0|" $1 - 1 "|0|" $1 "|" 100000 - $1 "|" 100000 - 2 * $1 }'
	} | make_profile run
	assert_equal "$(xpmu report --csv run | tail -n 1 | cut -d, -f2-4)" "49999,true,2"
	assert_between "$(xpmu report run | wc -l)" 10 1000 "the lines of text"
}

test_calls_that_do_not_nest_are_refused() {
	{ describe_frame && echo 'call|1|0|2|4|0|1|2|1'; } | make_profile run
	assert_fails "damaged: record 9 of 'calls'" xpmu report run
}

run_tests "$@"
