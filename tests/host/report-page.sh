#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The HTML report, in headless Chromium.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/browser.sh
. "$XPMU_SOURCE/tests/support/browser.sh"

text='</script><img src=x onerror=alert(1)><!--<script>{{data}}'

setup() {
	cd "$TEST_TMP"
	make_capture run counters=64 samples=60000 noise=0.05 gain=0.5 spike=43210 flaws=1 "text=$text"
	xpmu report --html page run
}

test_the_page_shows_a_capture_and_zooms() {
	assert_between "$(stat -c %s page)" 1 5000000 "the page's size"
	browse report-page.js
	saw errors '[]'
	saw page '"rgb(245, 246, 248)"'
	saw title "\"$text\""
	saw finding '"Use <b>less</b> c0."'
	saw markup 0
	saw findingsOnTop true
	saw 'notices | test("simulated")' true
	saw spike '[true,false]'
	saw gap '[true,false]'
	saw 'reading | test("^n/a +asleep")' true
	saw zoomed '["40-45"]'
	saw reset '["0-60"]'
	saw filtered '["sim_0.c63"]'
}

test_the_page_has_a_dark_side() {
	browse report-page.js --blink-settings=preferredColorScheme=0
	saw page '"rgb(17, 21, 28)"'
	saw spike '[true,false]'
}

test_brackets_share_the_timeline() {
	make_capture run samples=100000 brackets=1 "text=$text"
	xpmu report --html page run
	browse brackets-page.js
	saw errors '[]'
	saw markup 0
	saw counts '["10,000","10,000","7,500"]'
	saw lanes '["frame","<b>main 8","<b>main 8"]'
	saw 'notice | test("longest 19,998 of 30,000")' true
	saw zoomed '["0.0000-0.0125"]'
	saw 'tip | test("^draw...*510 µsin frame 9998 .*sim_0.c05.1kestimated")' true
}

run_tests "$@"
