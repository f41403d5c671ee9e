#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# xpmu exclude.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
	cd "$TEST_TMP"
	export XDG_CONFIG_HOME=$TEST_TMP/config
	own=$XDG_CONFIG_HOME/xpmu/exclusions.txt
}

# listed: each entry as MODULE|FUNCTION|COMMENT.
listed() {
	xpmu exclude list --json | jq -r '.[] | [.module, .function, .comment] | join("|")'
}

test_entries_come_and_go() {
	assert_equal "$(xpmu exclude list --json | jq -c .)" '[]'
	run xpmu exclude add one 'libm*!two' one 'three # too hot'
	assert_equal "$stderr" 'xpmu: added 3 entries'
	assert_equal "$(listed)" $'|one|\nlibm*|two|\n|three|too hot'
	xpmu exclude remove three 'libm* ! two'
	assert_equal "$(<"$own")" one
	assert_fails "'two' is not on the list" xpmu exclude remove one two
	assert_equal "$(<"$own")" one
	xpmu exclude clear
	assert_equal "$(xpmu exclude export)" ''
}

test_cpp_names_keep_their_signs() {
	xpmu exclude add 'operator!=' 'A::operator!' 'f()::{lambda()#1}::operator()' '[!a]*' \
		'lib[!x].so!operator!'
	assert_equal "$(listed | paste -sd' ')" \
		'|operator!=| |A::operator!| |f()::{lambda()#1}::operator()| |[!a]*| lib[!x].so|operator!|'
}

test_a_team_shares_a_file() {
	printf '%s\n' '# Maths' 'dot' '' '# Locks' 'game!lock_* # spins' >team
	xpmu exclude import team
	xpmu exclude export copy
	cmp team copy
	printf '%s\n' '# New' 'cross' >>team
	run xpmu exclude import - team
	assert_equal "$stderr" 'xpmu: added 1 entry'
	cmp team "$own"

	ln -sf "$TEST_TMP/team" "$own"
	chmod 664 team
	xpmu exclude add more
	assert_equal "$(tail -n 1 team) $(stat -c %a team)" 'more 664'
	rm team
	assert_fails 'a link that leads nowhere' xpmu exclude add lost
	[[ -L $own ]] || fail "the link was replaced"
}

test_an_export_spares_a_capture() {
	sqlite3 run <"$XPMU_SOURCE/tests/fixtures/capture-functions-v1.sql"
	assert_fails 'run is a capture' xpmu exclude export run
	xpmu report run
}

test_files_read_as_people_save_them() {
	printf '\xef\xbb\xbf one \r\n\r\n"two(int, int)"\t# why\rthree\xc2\xa0' >saved
	xpmu exclude import saved
	assert_equal "$(listed)" $'|one|\n|two(int, int)|why\n|three|'
}

test_bad_input_changes_nothing() {
	xpmu exclude add kept
	printf 'new\ngame!\n' >half
	assert_fails "half:2: 'game!' is neither" xpmu exclude import half
	echo new | iconv -t UTF-16 >wide
	assert_fails 'wide is binary or UTF-16' xpmu exclude import wide
	assert_fails 'larger than 16 MiB' xpmu exclude import <(yes)
	assert_fails 'cannot read absent' xpmu exclude import absent
	assert_fails 'control character' xpmu exclude add $'a\nb'
	assert_fails 'names no function' xpmu exclude add '# only'
	assert_fails 'name a function to add' xpmu exclude add
	assert_fails "unexpected argument 'kept'" xpmu exclude clear kept
	assert_equal "$(<"$own")" kept
}

test_updates_take_turns() {
	seq 40 | xargs -P 8 -n 1 xpmu exclude add 2>/dev/null
	assert_equal "$(sort -n "$own")" "$(seq 40)"
}

run_tests "$@"
