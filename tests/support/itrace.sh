# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# shellcheck disable=SC2154 # run sets them
# For tests of xpmu itrace on the scenes of tests/itrace/stepped.c.

setup() {
	cd "$TEST_TMP" || exit
	unset DEBUGINFOD_URLS
	export XDG_CONFIG_HOME=$TEST_TMP/config LD_BIND_NOW=1
}

# trace FUNCTION SCENE [OPTION...]: into "run". The program must come out right.
trace() {
	run xpmu itrace -o run --overwrite "${@:3}" "$1" -- stepped "$2"
	assert_equal "$status ${stdout##*$'\n'}" '0 ok' "the outcome of $2"
}

# view VIEW FILTER [OPTION...]: as pick.
view() {
	stdout=$(xpmu report --json --view "$1" "${@:3}" run 2>/dev/null) pick "$2"
}

# Each access to the megabyte whose address the scene printed, as KIND@OFFSET+BYTES.
accesses() {
	local kind address bytes offset base=${stdout%%$'\n'*} all=()

	while read -r kind address bytes; do
		offset=$((address - base))
		((offset < 0 || offset >= 1 << 20)) || all+=("$kind@$offset+$bytes")
	done < <(xpmu report --json --view steps run |
		jq -r '.[] | select(.memory) | "\(.access) \(.memory) \(.bytes)"')
	echo "${all[*]}"
}

test_a_function_of_known_length_gives_exactly_that() {
	trace known known
	assert_equal "$(view totals '.function, .instructions, .complete')" 'known 607 true'
	assert_equal "$(view functions '.function, .executions')" 'known 407 known_leaf 200'
	assert_equal "$(view instructions .executions)" '1 1 1 1 100 100 100 100 1 1 1 100 100'
	assert_equal "$(view instructions .offset --limit 1)" 0x0
	assert_equal "$(view mix 'select(.class | test("call|return|branch")) | .class, .executions')" \
		'return 101 branch 100 call 100'
}

test_a_longjmp_ends_the_trace() {
	trace jump_out longjmp
	assert_match "$(view totals '.complete, .ends_where')" '^true .*longjmp'
}

test_a_thread_that_blocks_every_signal_keeps_its_mask() {
	trace wait_for_signals blocked
	assert_equal "$(view totals '.signals, .ends_where')" '2 the call returned'
}
