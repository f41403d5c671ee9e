#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `xpmu top` in tmux and without a terminal, on made-up GPUs.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/machine.sh
. "$XPMU_SOURCE/tests/support/machine.sh"
# shellcheck source=tests/support/mali.sh
. "$XPMU_SOURCE/tests/support/mali.sh"

export LC_ALL=C.UTF-8
gpu=0000:03:00.0
hwmon=hwmon/hwmon0

setup() {
	machine_init proc
	gpu_add 0 $gpu amdgpu $hwmon/{temp1_input=54500,power1_input=187000000}
	client_add 100 5 game 1048576
	client_add 100 6 game 524288
	client_add 200 5 browser 2097152
	client_add 300 5 $'\e]2;x\a\xff\xe2\x80\xae\xc2\x9b\xc3\xa9' 1024
}

term() {
	tmux -S "$TEST_TMP/tmux" -f /dev/null "$@"
}

# open_terminal COLUMNS LINES COMMAND...
open_terminal() {
	# shellcheck disable=SC2016 # for the inner shell
	term new-session -d -x "$1" -y "$2" bash -c \
		'trap : INT; old=$(stty -g); "$@"; echo "status $?"; [[ $(stty -g) != "$old" ]] || echo sane
		exec sleep 600' - "${@:3}"
	defer term kill-server
	defer term capture-pane -p
}

start() {
	open_terminal 100 30 "${in_machine[@]}" xpmu top -I 100 "$@"
}

shows() {
	screen=$(term capture-pane -p)
	[[ $screen =~ $1 ]]
}

# press KEY EXTENDED_REGEX
press() {
	term send-keys "$1"
	wait_until 60 shows "$2"
}

test_it_shows_levels_history_and_processes() {
	start -e sensors_0 -I 300
	wait_until 60 shows "GPU $gpu  amdgpu 1002:744c.*temperature +54.5 C +▇+ max 54.5"
	gpu_set $gpu $hwmon/power1_input=0
	wait_until 60 shows 'power +0.00 W +▇+.?▁+ max 187'
	assert_match "$screen" " 100  game +0.0 % +1.50 GiB +$gpu"

	gpu_set $gpu power/runtime_status=suspended
	wait_until 60 shows 'power +n/a +[^ ]+  +max 187 +(W +)?asleep'
	press q $'status 0\nsane'
}

test_keys_sort_pause_scroll_and_help() {
	local paused

	start -e sensors_0,fdinfo_0 --sort memory
	wait_until 60 shows 'browser.*game.* 300 .*lines 1-'
	press s ' 100 .* 200 .* 300 '
	press r ' 300 .* 200 .* 100 '
	press Down 'lines 2-'
	press End 'lines [0-9]+-([0-9]+) of \1'
	press Home 'lines 1-'
	press h 'Reverse their order'
	press h Processes
	press p PAUSED
	paused=$screen
	sleep 0.5
	assert_equal "$(term capture-pane -p)" "$paused" "the paused screen"
	gpu_set $gpu $hwmon/temp1_input=61000
	press p 'temperature +61.0 C'
	press C-c $'status 0\nsane'
}

test_a_process_name_cannot_steer_the_terminal() {
	start
	wait_until 60 shows '300  \?]2;x\?\?\?\?é  '
	assert_no_match "$(term display-message -p '#{pane_title}')" '^x$'
	run "${in_machine[@]}" xpmu top -n 1 -I 10 --csv
	assert_match "$stdout" ',300,"\?]2;x\?\?\?\?é",'
}

test_any_size_and_locale_will_do() {
	local size

	open_terminal 80 24 env LC_ALL=C "${in_machine[@]}" xpmu top -I 100 -e sensors_0
	wait_until 60 shows 'power +187 W +###'
	assert_no_match "$screen" '[▁▇─é]'
	press p PAUSED
	for size in 1x1 2x2 10x3 20x6 30x9 500x200; do
		term resize-window -x "${size%x*}" -y "${size#*x}"
		term send-keys Tab End h h Tab
		sleep 0.1
	done
	term resize-window -x 40 -y 20
	wait_until 60 shows $'temperature +54.5 C.*Processes ------------------------------\n'
	press q $'status 0\nsane'
}

test_metrics_findings_and_simulation_show() {
	mali_add mali 0x90800000 major 11 minor 37
	open_terminal 100 30 env "LD_PRELOAD=$(type -P mali-model.so)" xpmu top -I 2000 -M fpk_util
	wait_until 60 shows 'GPU simulated-mali.0 +simulated .*fpk_util +n/a'
	mali_do $'count 3 0 4 2630000\ncount 3 0 7 2430000'
	wait_until 60 shows 'fpk_util +92.4 %.*good: '
}

test_a_verdict_reads_yes_or_no() {
	start -M 'hot=temperature>60'
	wait_until 60 shows 'hot +no '
	gpu_set $gpu $hwmon/temp1_input=61000
	wait_until 60 shows $'hot +yes [^m]*\n'
	run "${in_machine[@]}" xpmu top -n 1 -I 10 -M 'hot=temperature>60'
	assert_match "$stdout" 'hot +yes '
	run "${in_machine[@]}" xpmu top -n 1 -I 10 -M 'hot=temperature>60' --csv
	assert_match "$stdout" 'hot,1,'
}

test_a_device_that_is_refused_says_why() {
	start --mode off
	wait_until 60 shows 'temperature +n/a +disabled.*the mode is off.*Also n/a: power'
	assert_no_match "$screen" 'game| 0\.0'
}

test_a_user_who_may_not_count_all_tasks_is_offered_a_process() {
	((!EUID && $(</proc/sys/kernel/perf_event_paranoid) > 0)) || skip "no user is refused here"
	open_terminal 100 30 setpriv --reuid nobody --regid nogroup --clear-groups \
		xpmu top -I 100 -e page_faults
	wait_until 60 shows 'blocked.*xpmu top -p PID'
}

test_it_ends_with_its_terminal() {
	local pid

	open_terminal 80 24 env --ignore-signal=HUP xpmu top -e task-clock
	wait_until 60 shows task_clock
	pid=$(pgrep -P "$(term display-message -p '#{pane_pid}')")
	defer kill "$pid"
	term kill-server
	wait_until 60 test ! -e "/proc/$pid/fd/0"
}

test_snapshots_hold_rates_and_processes() {
	local top

	gpu_set $gpu $hwmon/energy1_input=0
	"${in_machine[@]}" xpmu top --json -I 500 -e sensors_0.energy,fdinfo_0.engine_ns >"$TEST_TMP/out" &
	top=$!
	defer kill $top
	wait_until 60 grep -q game "$TEST_TMP/out"
	gpu_set $gpu $hwmon/energy1_input=30000000
	client_set 100 5 20000000 1048576
	client_set 100 6 30000000 524288
	wait_until 60 awk "/game/ { n++ } END { exit n < $(grep -c game "$TEST_TMP/out") + 5 }" "$TEST_TMP/out"
	kill $top
	wait $top
	stdout=$(<"$TEST_TMP/out")

	# The sum of each rate times its interval.
	total() {
		jq "reduce (.[] | select($1)) as \$row ([0, 0];
			[.[0] + \$row.value * (\$row.time_s - .[1]), \$row.time_s]) | .[0]" <<<"$stdout"
	}
	assert_within "$(total '.name == "sensors_0.energy" and .unit == "W"')" 30 0.001
	assert_within "$(total '.name == "fdinfo_0.engine_ns" and .unit == "%"')" 5 0.001
	assert_within "$(total '.name == "busy" and .pid == 100')" 5 50%
	assert_equal "$(total '.name == "busy" and .pid == 200')" 0
	assert_match "$(pick 'select(.name == "memory" and .pid == 100) | .value')" '^(1610612736 ?)+$'
}

test_without_a_terminal_it_prints_text() {
	run "${in_machine[@]}" xpmu top -n 2 -I 10 -e sensors_0.power
	assert_equal "$status $(grep -c 'sensors_0.power  *187.00  W  *exact' <<<"$stdout")" "0 2"
	assert_no_match "$stdout" $'\e'
	open_terminal 100 30 env TERM=dumb "${in_machine[@]}" xpmu top -n 1 -I 10 -e sensors_0.power
	wait_until 60 shows 'TIME_S.*status 0'

	assert_fails 'No space' timeout 60 bash -c 'exec xpmu top -I 10 >/dev/full'
	assert_fails 'at least 10 ms' xpmu top -I 1
	assert_fails 'busy, memory, pid or command' xpmu top --sort size
	assert_fails 'no process 2147483647' xpmu top -p 2147483647
}

test_it_follows_a_process_to_its_end() {
	sleep 600 &
	defer kill $!
	open_terminal 100 30 xpmu top -p $!
	wait_until 60 shows "process $!,"
	kill $!
	wait_until 60 shows $'status 0\nsane'
}

run_tests "$@"
