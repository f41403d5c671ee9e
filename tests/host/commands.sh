#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The xpmu command and the library's example, with or without the module.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

need_perf() {
	run xpmu doctor --csv
	[[ $stdout == *$'\nok,perf,'* ]] || skip "this user may not call perf_event_open here"
}

test_the_version_is_printed() {
	assert_match "$(xpmu --version)" '^xpmu [0-9.]+$'
}

test_mistakes_are_named_and_nothing_runs() {
	local message arguments

	echo kept >"$TEST_TMP/out"
	while IFS='|' read -r message arguments; do
		# shellcheck disable=SC2086 # several arguments
		assert_fails "$message" xpmu stat -o "$TEST_TMP/out" $arguments touch "$TEST_TMP/ran"
		assert_equal "$status" 2
	done <<-EOF
		did you mean 'cpu.task_clock'|-e taks-clock
		unknown option '--frob'|--frob
		unknown option '-z'|-z
		--repeat takes a number of runs|-r -1
		--pid takes a whole number|-p 12x
		--interval takes a time|-I nan
		at least 1 ms|-I 10us
		default, force or off|--mode maybe
		only one of --csv and --json|--csv --json
		only one of --all and --pid|-a -p 1
		only one of --repeat and --interval|-r 2 -I 10
	EOF
	assert_fails "did you mean 'stat'" xpmu stta
	assert_fails "needs an argument" xpmu stat -e
	assert_fails "no process 2147483647" xpmu stat -p 2147483647 touch "$TEST_TMP/ran"
	assert_fails "cannot write to" xpmu stat -o "$TEST_TMP/no/out" touch "$TEST_TMP/ran"
	assert_fails "cannot write to /dev/full: No space" xpmu stat -o /dev/full true
	assert_fails "cannot run" xpmu stat -o "$TEST_TMP/out" no-such-command
	assert_equal "$(ls "$TEST_TMP") $(<"$TEST_TMP/out")" "out kept"
}

test_a_command_keeps_its_streams_and_status() {
	run xpmu stat -e task-clock sh -c 'cat; echo noise >&2; exit 42' <<<hello
	assert_equal "$status $stdout" "42 hello"
	assert_match "$stderr" '^noise.*cpu.task_clock.* s elapsed'

	run xpmu stat sh -c 'kill -KILL $$'
	assert_equal "$status" 137
	assert_match "$stderr" 'sh: Killed'
	run xpmu stat no-such-command
	assert_equal "$status" 127
	run xpmu stat "$TEST_TMP"
	assert_equal "$status" 126
	run env --ignore-signal=CHLD xpmu stat sh -c 'exit 7'
	assert_equal "$status" 7
	assert_fails 'No space' xpmu stat -o /dev/full sh -c 'exit 7'
	assert_equal "$status" 7
}

test_a_command_inherits_nothing_of_ours() {
	local probe

	ulimit -Sn 512
	# Of the ignored signals, the first 28: the C library has its own way with 32 and 33.
	for probe in 'ls /proc/self/fd' 'grep ^SigBlk /proc/self/status' \
		'grep -oP ^SigIgn.*\K.{7}$ /proc/self/status' \
		'grep files /proc/self/limits'; do
		# shellcheck disable=SC2086 # a command with its arguments
		assert_equal "$(xpmu stat -o "$TEST_TMP/out" $probe)" "$($probe)"
	done
}

test_a_signal_reaches_the_command_and_results_follow() {
	local signal result

	for signal in INT TERM; do
		rm -f "$TEST_TMP/up"
		env --default-signal xpmu stat -r 5 --json -o "$TEST_TMP/out" -e task-clock \
			sh -c "touch $TEST_TMP/up; exec sleep 600" &
		wait_until 30 test -e "$TEST_TMP/up"
		kill "-$signal" $!
		result=0
		wait $! || result=$?
		assert_equal "$(kill -l "$result")" "$signal"
		assert_equal "$(jq -r '.[].counter' "$TEST_TMP/out")" cpu.task_clock
	done
}

test_a_run_that_is_cut_short_stays_out_of_the_mean() {
	need_perf
	cd "$TEST_TMP"
	# shellcheck disable=SC2016 # for the command's shell
	run xpmu stat -r 0 --json -o out -e cs sh -c \
		'echo >>runs; [ "$(wc -l <runs)" -lt 4 ] || kill $PPID; exec sleep 0.2'
	assert_equal "$status $(jq '.[].runs' out)" '143 3'
	assert_between "$(jq '.[].time_s' out)" 0.2 60

	sleep 3 &
	run xpmu stat -r 9 -p $! --duration 2 --json -o out -e cs
	assert_equal "$(jq '.[].runs' out)" 1
	sleep 3 &
	run xpmu stat -r 2 -p $! --json -o out -e cs sleep 2
	assert_equal "$(jq '.[].runs' out)" 1
}

has_ended() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

test_the_duration_also_ends_what_a_launcher_started() {
	cd "$TEST_TMP"
	# shellcheck disable=SC2016 # for the command's shell
	xpmu stat --duration 2 -o out -e cs sh -c '(sh -c "echo \$\$ >pid; exec sleep 600"; :); touch next'
	wait_until 30 has_ended "$(<pid)"
	assert_equal "$(echo *)" 'out pid'
	# This one puts its trap off until its game has ended.
	xpmu stat --duration 2 -o out -e cs sh -c 'trap "touch trapped; exit 0" TERM; sleep 600'
	[[ -e trapped ]] || fail "the launcher did not end by itself"
}

test_the_duration_also_ends_what_begins_during_the_grace() {
	cd "$TEST_TMP"
	cat >inner <<-'EOF'
		while kill -0 $PPID; do sleep 0.05; done
		sleep 600 &
		echo $! >pid
		wait
	EOF
	xpmu stat --duration 1 -o out -e cs sh -c 'sh inner 2>/dev/null; :'
	[[ -s pid ]] || skip "the machine is too slow to start it within the grace"
	wait_until 30 has_ended "$(<pid)"
}

test_the_duration_ends_the_next_program_of_a_launcher_that_stays() {
	cd "$TEST_TMP"
	run timeout 60 xpmu stat --duration 1 -o out -e cs sh -c \
		'trap "touch trapped" TERM; until [ -e trapped ]; do sleep 0.05; done; sleep 600; touch ended'
	[[ -e ended ]] || fail "its program was not ended"
}

# /proc shows 200 as a child of 100, which in xpmu's namespace are a stranger and the command.
test_the_duration_spares_a_stranger_under_a_foreign_proc() {
	unshare -pf --mount-proc sh -c 'echo 9 >/proc/sys/kernel/ns_last_pid' ||
		skip "this user may not number the processes of a namespace"
	cd "$TEST_TMP"
	cat >outer <<-'EOF'
		next() { echo $(($1 - 1)) >/proc/sys/kernel/ns_last_pid; }
		if [ "$1" = inner ]; then
			next 200; sleep 600 &
			next 99; xpmu stat -o out -e cs --duration 0.5 sh -c 'echo $$; exec sleep 600'
			kill -KILL 200; wait 200; echo $?
		else
			mkfifo ready
			next 100; (next 200; sleep 600 & echo >ready; wait) &
			read -r _ <ready
			unshare -pf sh outer inner
		fi
	EOF
	run unshare -pf --mount-proc sh outer
	assert_equal "$stdout" $'100\n137'
}

# runs_when SCRIPT: the status, and the runs in the mean of five. $n is the number of each.
runs_when() {
	# shellcheck disable=SC2016 # for the command's shell
	printf '#!/bin/sh\necho >>runs; n=$(wc -l <runs)\n%s\n' "$1" >job
	chmod +x job
	rm -f runs
	run xpmu stat -r 5 --json -o out -e cs ./job
	echo "$status $(jq '.[].runs' out)"
}

# shellcheck disable=SC2016 # for the command's shell
test_a_crashed_run_counts_only_for_want_of_whole_ones() {
	need_perf
	cd "$TEST_TMP"
	assert_equal "$(runs_when '[ $n != 2 ] || kill -KILL $$')" '137 4'
	assert_equal "$(runs_when '[ $n -gt 2 ] || kill -KILL $$')" '137 3'
	assert_equal "$(runs_when 'kill -KILL $$')" '137 5'
	assert_equal "$(runs_when '[ $n != 3 ] || rm job')" '127 3'
	assert_equal "$(runs_when '[ $n != 3 ] || chmod -x job')" '126 3'
}

# The terminal signals the whole process group, and the command must not get it twice.
test_ctrl_c_reaches_the_command_once() {
	cat >"$TEST_TMP/game" <<-EOF
		trap 'echo >>$TEST_TMP/caught' INT
		: >$TEST_TMP/up
		until [ -e $TEST_TMP/caught ]; do :; done
		sleep 0.3
		exit 9
	EOF
	run env --default-signal script -qec "exec xpmu stat -e cs sh $TEST_TMP/game" /dev/null < <(
		wait_until 30 test -e "$TEST_TMP/up"
		printf '\003'
	)
	assert_equal "$status $(wc -l <"$TEST_TMP/caught")" "9 1"
	assert_match "$stdout" cpu.context_switches
}

test_without_a_command_it_runs_until_told() {
	xpmu stat -I 20 --mode off --json -e task-clock >"$TEST_TMP/out" &
	wait_until 30 grep -q 'disabled.*},$' "$TEST_TMP/out"
	kill -INT $!
	wait $!
	assert_equal "$(jq -c '[.[] | [.status, .value]] | unique' "$TEST_TMP/out")" \
		'[["disabled",null]]'

	run xpmu stat --duration 100ms --mode off --csv -e cs
	assert_match "$stdout" $'^time_s,counter,value,.*\n[0-9.]+,cpu.context_switches,,'
	assert_fails 'No space' timeout -s KILL 60 xpmu stat -I 1 --mode off -o /dev/full
	run xpmu stat --duration 0.1 sleep 600
	assert_equal "$status" 0
}

test_children_are_counted() {
	local one four

	need_perf
	one=$(xpmu stat --json -o - -e page-faults sh -c '/bin/true; :' | jq '.[0].value')
	four=$(xpmu stat --json -o - -e page-faults sh -c \
		'/bin/true; /bin/true; /bin/true; /bin/true; :' | jq '.[0].value')
	assert_between "$four" $((one * 3 / 2)) $((one * 4))
}

test_a_process_is_counted_until_it_ends() {
	local target

	need_perf
	sh -c 'while :; do :; done' &
	target=$!
	defer kill "$target"
	xpmu stat -p "$target" -I 20 --csv -e task-clock >"$TEST_TMP/out" &
	wait_until 30 grep -q 'task_clock,[1-9]' "$TEST_TMP/out"
	kill "$target"
	wait $!
}

test_runs_are_kept_when_the_process_ends_between_them() {
	local target

	need_perf
	sleep 600 &
	target=$!
	run xpmu stat -r 3 -p "$target" --json -o - -e cs sh -c \
		"kill $target; while kill -0 $target 2>/dev/null; do sleep 0.01; done"
	assert_equal "$status $(pick .runs)" "1 1"
	assert_match "$stderr" "stopped repeating: there is no process $target"
}

has_second_thread() {
	thread=$(find "/proc/$1/task" -mindepth 1 -maxdepth 1 ! -name "$1" -printf %f -quit)
	[[ $thread ]]
}

test_a_thread_is_not_taken_for_a_process() {
	local thread

	xpmu record -o "$TEST_TMP/capture" -e cs 2>/dev/null &
	defer kill $!
	wait_until 30 test -e "$TEST_TMP/capture"
	wait_until 30 has_second_thread $!
	assert_fails "$thread is a thread" xpmu stat -p "$thread" --duration 1 -e cs
}

# The kernel treats a program that its user cannot read as it does a setuid one.
test_a_count_that_the_kernel_cut_off_is_not_exact() {
	local privileged=(setpriv --euid 65534 true)

	need_perf
	(($(</proc/sys/fs/suid_dumpable) != 1)) || skip "fs.suid_dumpable is 1"
	if ((EUID)); then
		install -m 111 /bin/true "$TEST_TMP/true"
		privileged=("$TEST_TMP/true")
	fi
	run xpmu stat --json -o - -e task-clock "${privileged[@]}"
	assert_match "$(pick '.status, .counted < 1, .reason')" '^blocked true .*setuid'
	run xpmu stat --json -o - -e task-clock env true
	assert_equal "$(pick .status)" exact
}

test_each_reason_is_given_once() {
	run xpmu stat --mode off -I 10 -e 'cpu.*_faults' sleep 0.1
	assert_equal "$(grep -c '^xpmu:' <<<"$stderr") $(grep -c COUNTER <<<"$stderr")" "1 1"
	assert_match "$stderr" 'cpu.page_faults, .* and 2 more: the mode is off'
}

test_list_filters_in_every_format() {
	assert_match "$(xpmu list TASK-clock)" $'CPU\ncpu: perf.*cpu.task_clock +task +count +ns'
	assert_equal "$(xpmu list --json 'cpu.m*faults' | jq -r '[.[].counter] | join(" ")')" \
		"cpu.minor_faults cpu.major_faults"
	assert_equal "$(xpmu list cpu.task_clock --csv | cut -d, -f2)" $'device\ncpu'
	assert_fails "no counter matches" xpmu list --json no-such-counter
	assert_equal "$(jq length <<<"$stdout")" 0
}

test_doctors_status_follows_its_findings() {
	run xpmu doctor --json
	assert_equal "$(jq 'any(.level == "problem")' <<<"$stdout")" \
		"$( ((status)) && echo true || echo false)"
	assert_match "$(jq -r '.[].check' <<<"$stdout")" '^module.*perf'
}

test_the_library_exports_its_header_and_needs_little() {
	local library=$XPMU_BUILD/lib/libxpmu.so

	assert_equal "$(nm -D --defined-only "$library" | grep -oP ' T \K\w+' | sort)" \
		"$(cc -E -P -I"$XPMU_SOURCE" "$XPMU_SOURCE/userspace/lib/include/xpmu.h" |
			grep -v '^static inline ' | grep -oP '\bxpmu_\w+(?=\()' | sort -u)"
	assert_equal "$(readelf -d "$library" | grep -oP 'NEEDED.*\[\K[^.]+' | grep -v ^ld- | sort | xargs)" \
		"libc libcyaml libexpat"
}

test_the_example_builds_and_counts() {
	cc -std=c11 -Wall -Wextra -Werror -I"$XPMU_SOURCE" -I"$XPMU_SOURCE/userspace/lib/include" \
		-o "$TEST_TMP/frames" "$XPMU_SOURCE/examples/frames.c" -L"$XPMU_BUILD/lib" -lxpmu
	need_perf
	run env LD_LIBRARY_PATH="$XPMU_BUILD/lib" "$TEST_TMP/frames" task-clock
	assert_match "$stdout" 'frame 2: cpu.task_clock [1-9][0-9]* ns \(exact\)'
}

test_interval_columns_stay_put() {
	xpmu stat -o "$TEST_TMP/rows" -I 50 -e page-faults sleep 0.2
	assert_between "$(wc -l <"$TEST_TMP/rows")" 3 100 rows
	assert_equal "$(awk '{ print index(tolower($0), NR > 1 ? " task " : " scope ") }' \
		"$TEST_TMP/rows" | sort -u | wc -l)" 1 'places of a column'
}

test_only_the_last_interval_follows_the_commands_end() {
	# shellcheck disable=SC2016 # for the command's shell
	run xpmu stat -I 1 -e page-faults -- sh -c 'sleep 0.05; kill -KILL $$'
	assert_equal "$(sed '1,/sh: Killed/d' <<<"$stderr" | grep -c ' task ')" 1 'rows after the end'
}

run_tests "$@"
