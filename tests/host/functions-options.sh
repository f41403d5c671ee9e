#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The command line of xpmu functions.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
	cd "$TEST_TMP"
	export XDG_CONFIG_HOME=$TEST_TMP/config
}

# calls_of FUNCTION
calls_of() {
	xpmu report --json run 2>/dev/null | jq "map(select(.function == \"$1\").calls) | add"
}

test_mistakes_are_named_and_nothing_runs() {
	local message arguments

	while IFS='|' read -r message arguments; do
		# shellcheck disable=SC2086 # several arguments
		assert_fails "$message" xpmu functions $arguments touch ran
		assert_equal "$status" 2
	done <<-EOF
		give the capture a file name|
		either a command to run, or a process|-o run -p $$
		takes 5 counters|-o run -e cycles,instructions,branches,page_faults,task_clock
		takes 5 counters|-o run -e cycles -M cpu
		--exclude: 'game!' is neither|-o run --exclude game!
	EOF
	assert_equal "$(ls)" ''
}

test_a_failure_keeps_the_old_capture() {
	xpmu functions -o run -- stepped known
	assert_fails overwrite xpmu functions -o run -- touch ran
	assert_fails 'no program matched --process' \
		xpmu functions -o run --overwrite --process absent -- true
	assert_fails 'no executable or library matched --module' \
		xpmu functions -o run --overwrite --module absent -- true
	run xpmu functions -o run --overwrite -- absent
	assert_equal "$status $stderr" '127 xpmu: cannot run absent: No such file or directory'
	assert_equal "$(ls) $(calls_of known_leaf)" 'run 105'
}

test_a_glob_that_matches_nothing_is_named() {
	local command

	for command in 'itrace known_leaf' 'callgraph known_leaf' functions; do
		# shellcheck disable=SC2086 # a command with its operand
		run xpmu $command -o run --overwrite --module 'step*' --module 'libabsent*' \
			--module stepped -- stepped known
		assert_equal "$status $(grep -o 'matched.*' <<<"$stderr")" '0 matched --module libabsent*'
	done
	assert_equal "$(calls_of known_leaf)" 105
}

test_a_kill_leaves_nothing_beside_the_old_capture() {
	local command

	echo old >run
	for command in functions 'callgraph never' 'itrace never'; do
		# shellcheck disable=SC2086 # a command and its function
		xpmu $command -o run --overwrite -- sh -c 'touch started; while [ -e started ]; do sleep 0.05; done' &
		wait_until 60 test -e started
		kill -KILL $!
		wait $! || true
		rm started
		assert_equal "$(ls) $(<run)" 'run old' "$command"
	done
}

test_the_outcome_is_printed() {
	run xpmu functions -o run -- stepped known
	assert_equal "$stdout" ok
	assert_match "$stderr" 'stepped: hooked [0-9]+ of [0-9]+ functions'
	assert_match "$stderr" "recorded 11[0-9] calls .* the hooks' own [0-9.]+ ns a call"
	assert_match "$stderr" $'THREAD +EXCLUSIVE +CALLS +FUNCTION\nstepped +[0-9.]+% +[0-9]+ +[_a-z]'
}

test_all_six_metrics_fit() {
	xpmu functions -o run -M cpu --mode off -- stepped known
	assert_equal "$(sqlite3 run 'SELECT nr_metrics FROM run')" 6
	assert_equal "$(sqlite3 run 'SELECT name FROM cpu_counters ORDER BY name' | xargs)" \
		'branch_misses branches instructions l1d_load_misses'
	assert_equal "$(sqlite3 run 'SELECT DISTINCT reason FROM cpu_counters')" \
		'the mode is off, so nothing is collected'
	assert_equal "$(calls_of known_leaf)" 105
}

test_a_launcher_is_outlasted() {
	# shellcheck disable=SC2016 # for that shell
	run xpmu functions -o run --process stepped -- \
		sh -c '(while kill -0 $$; do sleep 0.01; done; stepped known) 2>/dev/null & exit 3'
	assert_equal "$status $(calls_of known_leaf)" '3 105'
}

run_tests "$@"
