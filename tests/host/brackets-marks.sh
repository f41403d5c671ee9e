#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Brackets and frames that a program marks, and their reports.
# shellcheck source=tests/support/brackets.sh
. "$(dirname "$0")/../support/brackets.sh"

fixtures=$XPMU_SOURCE/tests/fixtures

setup() {
	cd "$TEST_TMP"
}

need_perf() {
	xpmu stat -e context-switches --json -o - true | jq -e '.[0].status == "exact"' >/dev/null ||
		skip "this user may not count in the kernel here"
}

# The sum of what the last recording stored and lost.
accounted() {
	[[ $stderr =~ frames:\ ([0-9]+),\ lost:\ ([0-9]+) ]] || fail "no count in: $stderr"
	echo $((BASH_REMATCH[1] + BASH_REMATCH[2]))
}

test_a_stored_capture_reads_exactly() {
	sqlite3 capture <"$fixtures/capture-brackets-v1.sql"
	xpmu report --instances --csv capture | diff - "$fixtures/capture-brackets-v1.csv"
}

# Each sample of these counts 10,000, and the bracket lasts five.
test_the_other_counters_are_interpolated() {
	make_capture capture samples=40 flaws=1 brackets=1
	load --instances
	assert_equal "$(cells update sim_0.c0{,:status})" '0,exact 1,exact 2,exact 3,exact'
	assert_equal "$(cells update sim_0.c1{,:status})" \
		'50000,estimated ,asleep 50000,estimated 50000,estimated'
	assert_equal "$(tally update sim_0.c3{,:status})" 50000,estimated=4 "a slow source"
	assert_equal "$(tally 'draw()' sim_0.c4)" 10.00025=4 "a gauge"
	assert_equal "$(tally frame sim_0.c2)" 100000=4
	load --brackets
	assert_match "$(cells 'draw()' name count incomplete total p50)" '^time,3,1,1500003,500002 '
	assert_match "$(cells update name count total status)" ' sim_0.c1,3,150000,estimated '
	load --instances --from 0.019 --to 0.0201
	assert_equal "$(cells frame frame)/$(cells update frame)" '1 2/'
}

test_names_stay_text() {
	make_capture capture samples=10 brackets=1 text=$'=1+1,"\e[2J'
	run xpmu report --brackets capture
	assert_match "$stdout" '=1\+1,"\?\[2J'
	assert_no_match "$stdout" $'\e'
	run xpmu report --frames --csv capture
	assert_match "$stdout" ",\"'=1"
	assert_no_match "$stdout" $'(^|\n|,)"?=1'
	xpmu report --perfetto trace capture
	assert_equal "$(jq -r '.traceEvents[] | select(.cat == "marked") | .name' trace)" '=1+1,"?[2J'
}

test_missing_brackets_are_noticed() {
	local change

	for change in 'DELETE FROM bracket_blocks WHERE is_last' 'DELETE FROM bracket_names WHERE id = 2' \
		'UPDATE bracket_blocks SET nr_brackets = 3' 'DROP TABLE bracket_columns'; do
		rm -f capture
		sqlite3 capture <"$fixtures/capture-brackets-v1.sql"
		sqlite3 capture "$change"
		assert_fails damaged xpmu report capture
	done
}

test_frames_have_their_brackets() {
	record -- bracketed frames 9
	load --frames
	assert_equal "$(cells frame frame draw:count update:count)" \
		'0,0,1 1,1,1 2,2,1 3,3,1 4,0,1 5,1,1 6,2,1 7,3,1 8,0,1'
	load --instances
	assert_equal "$(cells draw frame)" '1 2 2 3 3 3 5 6 6 7 7 7'
	assert_equal "$(tally draw depth ending thread_name)" 1,complete,bracketed=12
	load --worst 1
	assert_equal "$(cells frame frame) $(cells update frame)" '7 7' "the worst"
	each_between frame time_ns 150e6 1e12
	run xpmu report --brackets --json --bracket 'up*' capture
	assert_equal "$(pick 'select(.kind == "time") | .bracket, .count, .p99 == .max, .p50 < 1e8')" \
		'update 9 true true'
	run xpmu report capture
	assert_match "$stdout" 'draw +marked +12 '
	run xpmu report --brackets capture
	assert_match "$stdout" 'Longest: +[0-9.]+ m?s at [0-9.]+ s, frame 7'

	xpmu report --perfetto trace capture
	assert_equal "$(jq -c '[.traceEvents[] | select(.cat)] | group_by(.name) |
		map([.[0].name, length, (map(.args.frame) | max)])' trace)" \
		'[["draw",12,7],["frame",9,8],["update",9,8]]'
}

test_a_frame_shows_all_that_it_has_and_nothing_that_is_unknown() {
	make_capture capture samples=40 brackets=1
	load --frames
	assert_equal "$(cells frame 'draw():count' 'draw():time_ns')" '1,500000 1,500001 1,500002 1,'
	assert_match "$(xpmu report --frames capture)" incomplete
	load --frames --bracket update
	assert_equal "$(cells frame frame update:time_ns)" '0,5000000 1,5000000 2,5000000 3,5000000'
	assert_no_match "$(<table.csv)" draw
	load --frames --from 0.019 --to 0.0195
	assert_equal "$(cells frame frame update:time_ns)" 1,5000000
	assert_fails 'no bracket of that name' xpmu report --frames --bracket absent capture
}

test_recursion_is_counted_once_in_a_total() {
	local outer

	record -e task-clock -- sh -c 'bracketed deep 5; bracketed deep 3'
	load --instances
	outer=$(cells level depth time_ns | tr ' ' '\n' | awk -F, '!$1 { sum += $2 } END { print sum }')
	load --brackets
	assert_match "$(cells level name count total)" "^time,8,$outer "
}

test_a_frame_has_the_brackets_within_one_that_began_earlier() {
	local expected

	record -e task-clock -- bracketed nested 3
	load --instances
	expected=$(cells level depth time_ns | tr ' ' '\n' | sed -n 's/^1,//p' | xargs)
	assert_match "$expected" '^[0-9]+ [0-9]+ [0-9]+$'
	load --frames
	assert_equal "$(cells frame level:time_ns)" "$expected"
}

test_a_thread_is_charged_only_its_own_work() {
	need_perf
	record -e task-clock,context-switches,page-faults -- bracketed sleeps 2
	load --instances
	each_between sleeper time_ns 80e6 1e12
	each_between sleeper cpu.task_clock 19e6 40e6
	each_between sleeper cpu.context_switches 3 1000
	assert_equal "$(tally sleeper cpu.{task_clock,context_switches,page_faults}:status)" \
		exact,exact,estimated=2
}

test_threads_forks_and_wrappers_are_followed() {
	record -- env -i sh -c "$(type -P bracketed) threads 100; true"
	load --instances
	assert_match "$(tally step thread_name thread)" '^(worker,[0-9]+=100 ?){4}$'
	record -- bracketed family 5
	load --instances
	assert_match "$(tally step process)" '^[0-9]+=10 [0-9]+=10$'
	assert_equal "$(tally parent ending)" complete=1
	# An orphan finds the recorder by its environment.
	mkfifo go finished
	record -- sh -c '(sh -c ": <go; bracketed steps 3; : >finished" &); : >go; : <finished'
	assert_equal "$(accounted)" 3
}

test_a_32_bit_program_marks_too() {
	bracketed32 steps 0 || skip "this kernel runs no 32-bit programs"
	record -e task-clock -- bracketed32 frames 4
	load --frames
	assert_equal "$(cells frame draw:count)" '0 1 2 3'
}

test_a_running_program_is_recorded_twice() {
	start_server bracketed serve 10
	for _ in 1 2; do
		ask step
		assert_equal "$answer" off "before the recording, the marks"
		start_recorder -e task-clock
		ask step
		ask step
		stop_recorder
		load --instances
		assert_equal "$(tally step ending)" complete=20
	done
	ask step
	assert_no_match "$(<"/proc/$server/maps")" 'lane|perf_event' "the program's mappings"
}

is_off() {
	ask step
	[[ $answer == off ]]
}

test_an_idle_thread_does_not_keep_the_marks_on() {
	start_server bracketed serve 1
	for _ in 1 2; do
		start_recorder -e task-clock
		ask idle
		ask step
		stop_recorder
		wait_until 20 is_off
		load --instances
		assert_equal "$(tally idler ending) $(tally step ending)" 'complete=1 complete=1'
	done
}

test_a_stopped_or_killed_recorder_does_no_harm() {
	start_server bracketed serve 100000
	start_recorder -e task-clock
	ask step
	kill -STOP "$recorder"
	ask step
	kill -CONT "$recorder"
	stop_recorder
	stderr=$(<recorder.log)
	assert_equal "$(accounted)" 200000
	run xpmu report capture
	assert_match "$stdout" '[0-9]+ brackets or frames were lost'

	start_recorder -e task-clock
	ask step
	kill -KILL "$recorder"
	wait_until 60 is_off
}

test_a_program_that_gives_up_on_the_recorder_is_counted() {
	start_server bracketed serve 1
	start_recorder -e task-clock
	kill -STOP "$recorder"
	ask step
	assert_equal "$answer" off "the marks"
	kill -CONT "$recorder"
	stop_recorder
	assert_match "$(<recorder.log)" 'frames: 0, lost: 1'
}

test_a_crash_keeps_the_open_brackets() {
	run xpmu record -o capture -- bracketed crash 3
	assert_equal "$status" 137
	load --instances
	assert_equal "$(tally step ending) $(tally doomed ending)" 'complete=3 unfinished=1'
	assert_match "$(xpmu report capture)" 'An incomplete doomed lasted'
}

test_a_program_may_spoil_its_lane_or_close_its_descriptors() {
	local seed

	for seed in 1 2 3; do
		record -- bracketed scribble $seed
		xpmu report --brackets --json capture | jq -e 'length' >/dev/null
	done
	record -- bracketed closes 1 other
	load --instances
	assert_between "$(cells after ending | wc -w)" 29 30 "brackets after the closing"
	assert_equal "$(stat -c %s other)" 0 "the size of the file that took the numbers"
}

test_limits_are_counted() {
	record -- bracketed deep 70
	assert_match "$stderr" 'frames: 64, lost: 6'
	record -e task-clock -- bracketed names 5000
	load --brackets --bracket '(too*'
	assert_match "$(cells '(too many names)' kind count)" '^time,907 '
	record -- prlimit --fsize=100000 bracketed steps 7
	assert_match "$stderr" 'frames: 0, lost: 7'
}

test_a_million_brackets_stay_small() {
	record -e task-clock -- bracketed time_marks 50000
	assert_equal "$(accounted)" 1000000
	/usr/bin/time -o peak -f %M xpmu report --html page capture
	assert_between "$(<peak)" 1 40000 "the report's memory in KiB"
	assert_between "$(stat -c %s page)" 1 3000000 "the page's size"
}

test_wrong_requests_are_explained() {
	record -- true
	assert_equal "$(sqlite3 capture "SELECT count(*) FROM sqlite_master WHERE name LIKE 'bracket%'")" 0
	assert_fails 'has no brackets' xpmu report --brackets capture
	record -- bracketed steps 1
	assert_fails 'has no frames' xpmu report --frames capture
	assert_fails 'no bracket of that name' xpmu report --bracket stop capture
	assert_fails 'only one of' xpmu report --frames --brackets capture
	assert_fails 'up to 1000' xpmu report --worst 1001 capture
	assert_fails 'needs a command or --pid' xpmu record -o other --bracket main
	assert_fails 'of yours is writing capture' xpmu bracket -o capture list
	assert_fails 'give a function to add' xpmu bracket add
}

test_the_example_marks_its_frames() {
	record -- marks
	load --frames
	assert_equal "$(tally frame simulate:count render:count)" 1,1=60
}

run_tests "$@"
