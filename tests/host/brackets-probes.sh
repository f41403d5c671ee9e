#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Brackets on functions. Probes are on files, so each case has its own copies.
# shellcheck source=tests/support/brackets.sh
. "$(dirname "$0")/../support/brackets.sh"

setup() {
	cd "$TEST_TMP"
	cp "$(type -P bracketed)" program
	cp "$XPMU_BUILD/tests/bin/bracketed-plugin.so" libplugin.so.1
	if ((EUID)) || [[ ! -e /sys/bus/event_source/devices/uprobe ]] ||
		! PATH+=:/usr/sbin bpftool prog list >/dev/null; then
		skip "uprobes and BPF are not available to this user"
	fi
}

test_every_way_out_of_a_function_ends_its_bracket() {
	local name

	record -e task-clock --bracket 'program:*tail_call' --bracket program:tail_call --bracket program:only_jump \
		--bracket program:jump_table --bracket program:step --bracket program:leap --bracket program:catcher \
		--bracket missing -- sh -c './program shapes 12; true'
	assert_match "$stderr" 'no module had a function missing'
	load --instances
	for name in tail_call indirect_tail_call only_jump; do
		assert_match "$(cells $name depth ending) " '^(0,(jumped|complete) ){12}$' $name
	done
	for name in jump_table catcher; do
		assert_equal "$name $(tally $name depth ending)" "$name 0,complete=12"
	done
	assert_equal "$(tally step ending)" complete=36
	assert_equal "$(tally leap depth ending)" 1,unwound=12
}

test_a_tail_call_is_inside_once_its_caller_is_known() {
	local name

	record -e task-clock --bracket 'program:*tail_call' --bracket program:step -- ./program shapes 20 slowly
	load --instances
	for name in tail_call indirect_tail_call; do
		assert_match "$(cells $name depth ending) " '^(0,jumped )+(0,complete )+$' $name
	done
	assert_match "$(cells step depth)" '^0 .* 1 1 0$' "the depths of the callee"
	load --brackets
	assert_match "$(cells tail_call kind incomplete)" '^time,[1-9]'

	record -e task-clock --bracket program:only_jump -- ./program shapes 1
	run xpmu report capture
	assert_match "$stdout" 'No call of only_jump was followed past its tail jump'
}

test_exceptions_pass_through_a_library_that_comes_later() {
	record -e task-clock --bracket libplugin:game::may_throw --bracket other:plugin_step -- \
		./program plugin 9 ./libplugin.so.1
	load --instances
	assert_equal "$(tally 'game::may_throw(int)' ending)" 'complete=6 unwound=3'
	assert_equal "$(cells plugin_step ending)" ''
}

test_threads_forks_and_recursion_are_followed() {
	record -e task-clock --bracket program:step --bracket program:recurse --bracket program:crash -- sh -c '
		./program threads 100; ./program family 5; ./program deep 1030; ./program crash 0; true'
	load --instances --bracket step
	assert_match "$(tally step type thread_name)" '^function,program=20 function,worker=400 '
	load --instances
	assert_equal "$(cells recurse depth)" "$(seq -s ' ' 1023 -1 0)"
	assert_equal "$(tally recurse ending) $(tally crash ending)" 'complete=1024 unfinished=1'
	assert_match "$stderr" "lost: $((1030 - 1024 + 1030 - 64))"
}

test_a_thread_is_charged_only_its_own_work() {
	record -e task-clock,context-switches,page-faults --bracket program:work_and_sleep -- ./program sleeps 4
	load --instances
	# A call in which the kernel skipped a switch is estimated, and has the other thread's work too.
	sed -i '/estimated/d' table.csv
	each_between work_and_sleep time_ns 80e6 1e12
	each_between work_and_sleep cpu.task_clock 19e6 60e6
	each_between work_and_sleep cpu.context_switches 3 1000
	each_between work_and_sleep cpu.page_faults 50 55
	assert_match "$(tally work_and_sleep cpu.{task_clock,context_switches,page_faults}:status)" \
		'^exact,exact,exact=[1-4]$'
}

test_migrations_are_counted() {
	taskset -c 0 taskset -c 1 true || skip "this needs CPUs 0 and 1"
	record --bracket program:commute -- ./program moves 8
	load --instances
	# Again, but for calls in which the kernel skipped a switch.
	assert_match "$(cells commute cpu.cpu_migrations{,:status} | sed -E 's/[^ ]*,estimated/?/g')" \
		"^0,exact$(printf ' (%s,exact|[?])' 2 4 6 8 10 12 14)$"
	assert_match "$(cells commute cpu.cpu_migrations{,:status})" ' [0-9]+,exact'
}

is_probed() {
	run xpmu bracket -o capture --json list
	[[ $(pick 'select(.pattern == "plugin_step") | .state') == probed ]]
}

test_brackets_come_and_go_while_recording() {
	start_server ./program serve 10 ./libplugin.so.1
	start_recorder -e task-clock
	ask step
	assert_fails 'no module that is loaded has a function stpe' xpmu bracket -o capture add stpe
	run xpmu bracket -o capture --json add program:step
	assert_equal "$(pick '.state, .function, .module')" "probed step $TEST_TMP/program"
	assert_fails already xpmu bracket -o capture add program:step
	ask step
	# Not of the recorded process.
	./program steps 1000
	xpmu bracket -o capture remove program:step
	ask step
	assert_fails 'no bracket on program:step' xpmu bracket -o capture remove program:step

	run xpmu bracket -o capture --json add --pending plugin_step
	assert_equal "$(pick .state)" pending
	ask plugin
	wait_until 60 is_probed
	ask plugin
	stop_recorder
	load --instances
	assert_equal "$(tally step type)" 'function=10 marked=30'
	assert_between "$(cells plugin_step ending | wc -w)" 10 20 "calls of plugin_step"
}

count_descriptors() {
	find "/proc/$recorder/fd" -mindepth 1 | wc -l
}

has_fewer_descriptors_than() {
	(($(count_descriptors) < $1))
}

# The kernel takes tens of milliseconds over each probe.
test_loads_and_lists_go_on_while_probes_are_taken_out() {
	local before left remover

	mkfifo orders answers
	xpmu record -o capture -e task-clock --bracket 'program:*te*' -- ./program serve 1 ./libplugin.so.1 \
		<orders >answers 2>recorder.log &
	recorder=$!
	defer kill -KILL $recorder
	exec 8>orders 9<answers
	ask step
	before=$(count_descriptors)
	xpmu bracket -o capture remove 'program:*te*' &
	remover=$!
	wait_until 60 has_fewer_descriptors_than "$before"
	sleep 0.1
	left=$(count_descriptors)
	((left > before / 2)) || skip "this kernel takes probes out too quickly to be caught at it"
	xpmu bracket -o capture list >/dev/null
	ask plugin
	left=$(count_descriptors)
	wait $remover
	assert_between "$(count_descriptors)" 0 $((left - 4)) "descriptors after the removal"
}

test_xpmus_own_layers_are_not_bracketed() {
	install -D libplugin.so.1 lib/xpmu/libxpmu-gl.so
	record -e task-clock --bracket plugin_step -- ./program plugin 3 lib/xpmu/libxpmu-gl.so
	assert_match "$stderr" 'no module had a function plugin_step'
}

test_namesakes_have_their_own_columns() {
	mkdir other
	cp program other/program
	cp program third
	record -e task-clock --bracket step -- sh -c './program steps 2; other/program steps 3; ./third steps 4
		./program frames 1'
	load --frames
	assert_equal "$(head -n 1 table.csv | tr -d '\r' | tr , '\n' | sed -n 's/step:count$/step/p' | sort)" \
		"$(printf '%s\n' "$PWD"/{program,other/program}:step third:step step | sort)"
	load --instances
	assert_match "$(tally step type module)" "function,$PWD/other/program=3 .*function,$PWD/third=4 "
	load --instances --bracket third:step
	assert_equal "$(tally step module)" "$PWD/third=4"
}

test_a_function_without_a_namesake_may_be_qualified_too() {
	local module

	record -e task-clock --bracket program:step -- ./program steps 2
	for module in program "$PWD/program"; do
		load --instances --bracket "$module:step"
		assert_equal "$(tally step module)" "$PWD/program=2"
	done
}

test_a_call_that_outlasts_the_recording_is_unfinished() {
	start_server ./program serve 1
	start_recorder -e task-clock --bracket program:take_order
	ask step
	ask step
	wait_until 60 grep -q '^State:.S' "/proc/$server/status"
	stop_recorder
	load --instances
	assert_match "$(cells take_order ending)" '^(complete ){1,2}unfinished$'
}

test_other_users_are_told_what_they_lack() {
	mkdir -p bin lib/xpmu
	cp "$(type -P xpmu)" bin
	cp "$XPMU_BUILD/lib/xpmu/xpmu-loader.so" lib/xpmu
	assert_fails 'record with sudo' "${as_nobody[@]}" bin/xpmu record -o theirs --bracket program:step -- touch ran
	[[ ! -e ran && ! -e theirs ]] || fail "the command ran, or a capture was left"

	start_server "${as_nobody[@]}" ./program serve 10
	ask step
	start_recorder -e task-clock
	assert_fails "another user's recording, use sudo" "${as_nobody[@]}" bin/xpmu bracket -o capture add program:step
	ask step
	stop_recorder
	load --instances
	assert_equal "$(tally step type)" marked=10
}

# Root of a user namespace passes the command's own check, which leaves the recorder's.
test_the_recorder_ignores_other_users() {
	"${as_nobody[@]}" unshare -Ur true || skip "other users have no user namespaces here"
	cp "$(type -P xpmu)" .
	start_server ./program serve 1
	start_recorder -e task-clock
	assert_fails 'of yours is writing' "${as_nobody[@]}" unshare -Ur ./xpmu bracket -o capture add program:step
	run xpmu bracket -o capture --json list
	assert_equal "$status $(pick .pattern)" '0 ' "the status and the patterns"
	stop_recorder
}

run_tests "$@"
