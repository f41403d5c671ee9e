#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The pages of a function summary and of a callgraph, in headless Chromium.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/browser.sh
. "$XPMU_SOURCE/tests/support/browser.sh"
# shellcheck source=tests/support/profile.sh
. "$XPMU_SOURCE/tests/support/profile.sh"

setup() {
	cd "$TEST_TMP"
}

test_a_summary_of_100000_functions() {
	{
		describe_game
		awk 'BEGIN { for (i = 9; i < 100000; i++) print "function|small" i "\nedge|0|0|0|" i "|1|0|0|0|0" }'
	} | make_profile run ./game 'a b'
	xpmu report --html page run
	assert_between "$(stat -c %s page)" 1 12000000 "the page's size"
	browse function-pages.js
	saw errors '[]'
	saw markup 0
	saw top '["mix","Game::frame(int)","parse","main","parse_list","mix","audio"]'
	saw link '"file:///src/my%20game/mix.c#30"'
	saw idle '[false,true]'
	saw rows 100
	saw scrolled 0
	saw byCalls '"Vec::operator[](int)"'
	saw filtered '["small99999"]'
	saw onCpu '["mix","audio","Game::frame(int)"]'
	saw 'missing | index("n/a") != null' true
	saw butterfly '["main","Game::frame(int)","mix","Vec::operator[](int)"]'
	saw spike true
	saw chase "$(xpmu report --histogram Game::frame run | sed -n 's/^  xpmu/xpmu/p' | jq -R)"
	saw estimated '["mix","parse_list"]'
	saw inlined '["clamp","peek"]'
	saw 'skipped | test("a jump lands")' true
	eval "set -- $(jq -r .command <<<"$seen")"
	assert_equal "$(printf '<%s>' "$@")" "<xpmu><itrace><-o><itrace.xpmu><=$markup><--><./game><a b>"
}

test_a_callgraph_zooms_and_folds() {
	describe_frame | make_profile run
	xpmu report --html page run
	browse function-pages.js
	saw errors '[]'
	saw markup 0
	saw hot '["frame","walk","walk"]'
	saw ink '[true,false]'
	saw 'tip | test("^walk.*300 ns.*CPU 0.*30 instructions.*unwound")' true
	saw clicked '[200,510]'
	saw reset '[0,1100]'
	saw dragged '[600,900]'
	saw folded '[6,3]'
}

run_tests "$@"
