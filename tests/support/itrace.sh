# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# shellcheck disable=SC2154 # run sets them
# For tests of xpmu itrace on the scenes of tests/itrace/stepped.c.

setup() {
	cd "$TEST_TMP" || exit
	export XDG_CONFIG_HOME=$TEST_TMP/config LD_BIND_NOW=1
}

# trace FUNCTION SCENE [OPTION...]: into "run". The program must come out right.
trace() {
	run xpmu itrace -o run --overwrite "${@:3}" "$1" -- stepped "$2"
	assert_equal "$status ${stdout##*$'\n'}" '0 ok' "the outcome of $2"
}

# cells VIEW COLUMNS [OPTION...]: those of A|B|..., row by row, in the table's order. jq takes an
# emulated machine long to start.
cells() {
	xpmu report --json --view "$1" "${@:3}" run 2>/dev/null |
		grep -oP "\"($2)\": (\"\K[^\"]*|\K[^,}]*)" | paste -sd ' '
}

# Each access to the megabyte whose address the scene printed, as KIND@OFFSET+BYTES.
accesses() {
	local kind address bytes offset base=${stdout%%$'\n'*} all=()

	while read -r kind address bytes; do
		offset=$((address - base))
		((offset < 0 || offset >= 1 << 20)) || all+=("$kind@$offset+$bytes")
	done < <(cells steps 'access|memory|bytes' | grep -oP '\S+ 0x\S+ \d+')
	echo "${all[*]}"
}

test_a_function_of_known_length_gives_exactly_that() {
	trace known known
	assert_match "$stderr" 'recorded 607 instructions of known .*until the call returned'
	assert_match "$(cells instructions 'executions|offset|function')" \
		'^1 0x0 known( 1 \w+ known){3}( 100 \w+ known){4}( 1 \w+ known){3}( 100 \w+ known_leaf){2}$'
	assert_match " $(cells mix 'executions|class') " ' 101 return .*100 branch .*100 call '
}

test_a_longjmp_ends_the_trace() {
	trace jump_out longjmp
	assert_match "$stderr" 'until an exception or a longjmp'
}

test_a_thread_that_blocks_every_signal_keeps_its_mask() {
	trace wait_for_signals blocked
	assert_equal "$(cells totals 'ends_where|signals')" 'the call returned 2'
}
