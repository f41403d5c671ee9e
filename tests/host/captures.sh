#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# xpmu record, report and diff without the module.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/mali.sh
. "$XPMU_SOURCE/tests/support/mali.sh"

fixtures=$XPMU_SOURCE/tests/fixtures

setup() {
	cd "$TEST_TMP"
}

need_perf() {
	xpmu stat -e task-clock --json -o - true | jq -e '.[0].value' >/dev/null ||
		skip "this user may not call perf_event_open here"
}

# total FILE NAME KEY
total() {
	xpmu report --json "$1" 2>/dev/null | jq -r ".[] | select(.name == \"$2\") | .$3"
}

has_recorded() {
	[[ $(total "$1" cpu.task_clock "elapsed_s >= $2") == true ]]
}

test_version_1_reads_exactly() {
	sqlite3 v1 <"$fixtures/capture-v1.sql"
	xpmu report --series --csv v1 | diff - "$fixtures/capture-v1.csv"
	run xpmu report --json v1
	assert_equal "$(jq -c 'map([.value, .status, .counted])' <<<"$stdout")" \
		'[[182945,"exact",1],[89805,"estimated",0.75],[119134,"exact",1],[112940,"exact",1],[10.5904166666667,"exact",1],[2.03713601692556,"estimated",0.75]]'
	assert_equal "$(jq -c 'map([.simulated, .complete]) | unique' <<<"$stdout")" '[[true,true]]'
	run xpmu report v1
	assert_match "$stdout" 'sim_0, gpu0, generated; evidence: none; simulated'
	assert_match "$stdout" $'warning: sim_0.ratio\n +Use <b>less</b> c0.'
	assert_match "$stderr" 'sim_0.c1: the GPU is suspended'
}

test_version_1_can_say_that_its_command_was_stopped() {
	sqlite3 v1 <"$fixtures/capture-v1.sql"
	assert_match "$(xpmu diff v1 v1)" 'Counts are totals'
	sqlite3 v1 'CREATE VIEW stopped AS SELECT 1'
	assert_match "$(xpmu diff v1 v1)" 'Counts are per second'
	xpmu report --series --csv v1 | diff - "$fixtures/capture-v1.csv"
}

test_a_command_is_recorded_whole() {
	need_perf
	run xpmu record -o run -F 200 -e page-faults -M 'cpu_load,twice=2*page_faults' -- \
		sh -c 'echo out; sleep 0.7; dd if=/dev/zero of=/dev/null bs=1M count=1 2>/dev/null; exit 7'
	assert_equal "$status $stdout" '7 out'
	assert_equal "$(stat -c %a run) $(ls)" '600 run'
	assert_equal "$(sqlite3 -readonly run 'PRAGMA integrity_check')" ok
	assert_equal "$(total run cpu.twice value)" $((2 * $(total run cpu.page_faults value)))
	assert_equal "$(xpmu report --series --json run | jq 'map(select(.name == "cpu.page_faults").value) | add')" \
		"$(total run cpu.page_faults value)" "the sum of the samples"
	assert_match "$(xpmu report run)" 'Exit: +status 7'
	xpmu record -o passed -e page-faults true
	run xpmu diff passed run
	assert_match "$stderr" 'ended differently, with status 0 and 7'
	assert_match "$(xpmu report -M 'half=page_faults/2' run)" 'cpu.half'
}

test_a_gpu_capture_reads_without_the_gpu_or_its_formulas() {
	mali_add mali 0x90800000 major 11 minor 37
	echo 'metrics: [{name: mine, formula: 2 * fpk_util}]' >mine.yaml
	with_model xpmu record -o run --metric-file mine.yaml -M fpk_util,mine -- \
		bash -ec "mali_do 'count 3 0 4 263' 'count 3 0 7 243'"
	rm mine.yaml
	assert_within "$(total run mali_0.fpk_util value)" 92.395 0.001
	assert_within "$(total run mali_0.mine value)" 184.79 0.01
	assert_equal "$(total run mali_0.fpk_util finding)" good
}

test_a_run_shorter_than_a_period_counts_as_in_stat() {
	need_perf
	xpmu record -o run -F 0.01 -e page-faults true
	assert_within "$(total run cpu.page_faults value)" \
		"$(xpmu stat -e page-faults --json -o - true | jq '.[0].value')" 15%
}

test_old_files_are_kept() {
	echo precious >old
	assert_fails 'exists; .* --overwrite' xpmu record -o old -e task-clock touch ran
	assert_fails 'cannot run' xpmu record -o old --overwrite -e task-clock ./absent
	assert_fails 'cannot run' xpmu record -o new -e task-clock ./absent
	assert_fails 'did you mean' xpmu record -o old --overwrite -e taks-clock touch ran
	assert_fails 'cannot create' xpmu record -o absent/new -e task-clock touch ran
	mkfifo pipe
	assert_fails 'not a regular file' xpmu record -o pipe --overwrite -e task-clock touch ran
	echo notes >new-journal
	assert_fails 'would destroy new-journal' xpmu record -o new -e task-clock touch ran
	assert_equal "$(cat old) $(echo *)" 'precious new-journal old pipe'

	xpmu record -o old --overwrite -e task-clock true
	assert_fails 'is a capture' xpmu report --html old old
	assert_equal "$(total old cpu.task_clock complete)" true
}

test_an_old_file_is_kept_if_the_new_one_has_no_room() {
	echo precious >old
	run prlimit --fsize=8192 xpmu record -o old --overwrite -e task-clock true
	assert_equal "$status $(cat old) $(echo *)" '1 precious old'
	assert_match "$stderr" $'File too large\nxpmu: nothing was recorded, and nothing replaced'
}

# A container can be given a single file, which no other can then replace.
test_an_old_file_that_cannot_be_replaced_keeps_its_log() {
	unshare -rm true || skip "no namespace can be made here"
	echo precious >old
	printf '\x37\x7f\x06\x82' >old-wal
	assert_fails 'cannot replace it' unshare -rm sh -c \
		'mount --bind old old && xpmu record -o old --overwrite -e task-clock true'
	assert_equal "$(cat old) $(echo *)" 'precious old old-wal'
	xpmu record -o old --overwrite -e task-clock true
	assert_equal "$(total old cpu.task_clock complete) $(echo *)" 'true old'
}

test_a_killed_recording_opens_from_a_copy() {
	local pid seen

	need_perf
	xpmu record -o run -F 1000 -e task-clock -p $$ &
	pid=$!
	defer kill -9 $pid
	wait_until 60 has_recorded run 1
	seen=$(total run cpu.task_clock elapsed_s)
	assert_fails 'is recording into it' xpmu record -o run --overwrite -e task-clock true
	kill -9 $pid
	wait $pid || :
	mkdir elsewhere
	cp run run-wal elsewhere
	chmod -R a-w elsewhere
	defer chmod -R u+w elsewhere
	has_recorded elsewhere/run "$seen"
	assert_match "$(xpmu report elsewhere/run)" 'ended early, after .* was killed'
	assert_equal "$(total elsewhere/run cpu.task_clock complete) $(echo elsewhere/*)" \
		'false elsewhere/run elsewhere/run-wal'
	cmp run elsewhere/run
	cmp run-wal elsewhere/run-wal

	xpmu record -o run --overwrite -e page-faults true
	assert_equal "$(total run cpu.page_faults complete) $(echo run*)" 'true run'
}

test_a_missing_capture_is_named_wherever_the_options_stand() {
	assert_fails 'typo: cannot open' xpmu report typo --html page
	assert_fails 'typo: cannot open' xpmu report --html page typo
	assert_fails 'typo: cannot open' xpmu report --table typo
	assert_fails 'typo: cannot open' xpmu report --series typo --from 1
	assert_fails 'typo: cannot open' xpmu diff typo other --threshold 3
}

test_no_file_name_is_special() {
	local name

	for name in :memory: 'file:a?mode=ro#%41 é'; do
		make_capture "$name"
		assert_equal "$(total "$name" sim_0.c0 value) $(echo *)" "20000000 $name"
		rm "$name"
	done
}

test_a_size_limit_stops_the_recording_but_not_the_command() {
	need_perf
	# shellcheck disable=SC2016 # for the command's shell
	run prlimit --fsize=40000 xpmu record -o run -F 2000 -e task-clock -- sh -c \
		'until grep -q "runs on" /proc/$$/fd/2; do sleep 0.1; done; echo survived; exit 5'
	assert_equal "$status $stdout" '5 survived'
	assert_match "$stderr" 'run: cannot write: File too large'
	assert_match "$(xpmu report run)" 'ended early, after .*: File too large'
	assert_equal "$(echo run*) $(sqlite3 -readonly run 'PRAGMA integrity_check')" 'run ok'
	has_recorded run 0.4
}

test_bad_files_are_named() {
	local message edit

	make_capture good
	make_capture other text=other
	while IFS='|' read -r message edit; do
		rm -rf bad
		cp good bad
		eval "$edit"
		assert_fails "^xpmu: bad: .*$message" xpmu report --csv bad
		assert_equal "$status:$stdout" 1:
		assert_fails "$message" xpmu diff good bad
		assert_equal "$status" 2
	done <<-'EOF'
		No such file|rm bad
		not a regular file|rm bad; mkdir bad
		not a regular file|rm bad; mkfifo bad
		the file is empty|: >bad
		not an xpmu capture|echo a,b >bad
		another SQLite database|rm bad; sqlite3 bad 'CREATE TABLE t(a)'
		truncated|truncate -s 50 bad
		truncated|truncate -s -4096 bad
		version 2.*use a newer xpmu|sqlite3 bad 'PRAGMA user_version = 2'
		row 1 of 'blocks' is missing|sqlite3 bad 'DELETE FROM blocks WHERE id = 1'
		row 3 of 'blocks' is missing|sqlite3 bad 'DELETE FROM blocks WHERE id = 3'
		fails its check|sqlite3 bad "ATTACH 'other' AS o; REPLACE INTO blocks SELECT * FROM o.blocks"
		fails its check|sqlite3 bad 'UPDATE counters SET scale = 3'
		table or column is missing|sqlite3 bad 'DROP TABLE devices'
		table or column is missing|sqlite3 bad 'DROP TABLE run; CREATE VIEW run AS SELECT 1'
	EOF
}

test_a_wrong_name_is_a_mistake_and_a_missing_file_a_failure() {
	local expected arguments

	xpmu record -o run -e task-clock -M cpu_load true
	while read -ra arguments; do
		expected=${arguments[0]}
		run xpmu "${arguments[@]:1}"
		assert_equal "$status" "$expected" "the status of '${arguments[*]:1}'"
	done <<-'EOF'
		2 report -M nosuch run
		2 report --catalog nosuch run
		2 report --gpu nosuch run
		2 metrics --gpu nosuch run
		2 eval --gpu nosuch 1
		1 report --metric-file nosuch run
		0 report --help nosuch
	EOF
	assert_fails 'typo: cannot open' xpmu report --table typo
	run sh -c 'xpmu diff run run >/dev/full'
	assert_equal "$status" 2
}

test_text_stays_text() {
	make_capture run flaws=1 samples=20 text=$'=1+1,"\e[31m\xff\né'
	assert_match "$(xpmu report --csv run)" $',"\'=1\\+1,""\\?\\[31m\\? é",'
	assert_equal "$(total run sim_0.c1 reason)" '=1+1,"?[31m? é'
	assert_no_match "$(xpmu report run 2>&1)" $'\e'
	assert_equal "$(xpmu report --perfetto - run | jq -r '.traceEvents[0].args.name')" '=1+1,"?[31m? é'
}

test_a_window_selects_samples() {
	make_capture run counters=2 spike=1235
	assert_equal "$(xpmu report --series --json --from 1.234 --to 1236ms run |
		jq -c 'map(select(.name == "sim_0.c0") | [.time_s, .value])')" '[[1.235,1000000],[1.236,10000]]'
	assert_fails 'before --from' xpmu report --series --from 5 run
	assert_fails 'need --series' xpmu report --from 1 run
}

test_the_trace_has_levels_and_statuses() {
	make_capture run flaws=1 spike=1235
	xpmu report --perfetto trace run
	assert_equal "$(jq -c '[.traceEvents[] | select(.ph == "C" and .name == "sim_0.c0 (simulated)") | [.ts, .args["/s"]]]' trace)" \
		'[[0,10000000],[1234000,1000000000],[1235000,10000000],[2000000,10000000]]'
	assert_equal "$(jq -c '[.traceEvents[] | select(.name == "asleep") | [.ts, .dur]] | unique' trace)" \
		'[[500000,500000]]'
}

# verdicts STATUS VERDICTS ARGUMENT...
verdicts() {
	run xpmu diff --json "${@:3}"
	assert_equal "$status $(jq -r 'map(.verdict) | join(" ")' <<<"$stdout")" "$1 $2"
}

test_diff_gives_a_status_for_ci() {
	make_capture base counters=2 noise=0.1
	make_capture again counters=3 noise=0.1 seed=2 samples=3000
	make_capture slower counters=2 noise=0.1 seed=3 gain=0.1
	make_capture brief counters=2 samples=3
	make_capture longer counters=2 noise=0.1 seed=4 samples=4000
	make_capture watched counters=2 noise=0.1 seed=5 samples=4000 text=
	verdicts 0 'same same same n/a' --rates base again
	verdicts 0 'same same same' base watched
	verdicts 1 'higher higher same worse' base longer
	assert_equal "$(jq -c '.[3] | [.name, .a, .b, .unit]' <<<"$stdout")" '["elapsed",2,4,"s"]'
	assert_within "$(jq '.[0].change_percent' <<<"$stdout")" 100 2
	verdicts 1 'higher higher same worse' --fail-on worse base longer
	verdicts 1 'higher same worse same' base slower
	verdicts 1 'lower same better same' slower base
	verdicts 0 'lower same better same' --fail-on worse slower base
	verdicts 1 'worse' --fail-on worse -M ratio base slower
	verdicts 0 'same same same same' --threshold 20% base slower
	verdicts 2 'n/a n/a n/a n/a' base brief
	assert_fails 'takes a percentage' xpmu diff --threshold -1 base slower
}

test_a_new_stall_is_a_change() {
	make_capture base counters=2 noise=0.1
	make_capture waits counters=2 noise=0.1 seed=2 samples=5000 stall=2000
	run xpmu diff --json --fail-on worse base waits
	assert_equal "$status $(pick 'select(.name == "elapsed").verdict')" '1 worse'
}

test_totals_are_compared_only_of_whole_commands() {
	local capture

	need_perf
	xpmu record -o whole -e cs -- sh -c 'exit 130' || true
	xpmu record -o all -e cs -a -- sh -c 'exit 130' || true
	xpmu record -o passed -e cs -- true
	xpmu record -o timed -e cs --duration 0.1 -- sleep 600
	xpmu record -o watched -e cs -p $$ -- true
	xpmu record -o crashed -e cs -- sh -c 'kill -KILL $$' || true
	# shellcheck disable=SC2016 # for the command's shell
	xpmu record -o trapped -e cs -- sh -c 'trap exit TERM; kill $PPID; while sleep 0.1; do :; done'
	assert_match "$(xpmu diff whole all)" 'Counts are totals'
	assert_match "$(xpmu diff whole passed)" 'Counts are per second'
	for capture in timed watched crashed trapped; do
		assert_match "$(xpmu diff $capture $capture)" 'Counts are per second'
		assert_equal "$(total $capture cpu.context_switches complete)" true
	done

	assert_equal "$(sqlite3 -readonly timed "SELECT rootpage FROM sqlite_master WHERE name = 'stopped'")" 0 \
		"the page of the mark, which a full disk would not have"

	xpmu functions -o calls -- stepped known
	xpmu functions -o stopped --duration 0.5 -- calls empty 100000000000
	assert_match "$(xpmu diff calls calls)" 'are exclusive_ns\.'
	assert_match "$(xpmu diff stopped stopped)" 'are exclusive_ns per second'
}

test_report_shows_the_metrics_of_a_file() {
	make_capture run counters=2
	echo 'metrics: [{name: twice, formula: 2 * c0 / c1}]' >own.yaml
	run xpmu report --json --metric-file own.yaml run
	assert_equal "$(pick 'select(.type == "metric") | .name, .value')" 'sim_0.ratio 1 sim_0.twice 2'

	need_perf
	xpmu record -o bare -e cs -- true
	assert_fails absent.yaml xpmu report --metric-file absent.yaml bare
}

run_tests "$@"
