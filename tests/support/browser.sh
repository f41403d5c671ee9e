# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Tests of pages, in headless Chromium.

# browse SCRIPT [FLAG...]: sets $seen to what that script of tests/host/ saw of the file "page".
browse() {
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update '--window-size=1280,900'
		"--user-data-dir=$TEST_TMP/profile" "${@:2}")

	type chromium >/dev/null || skip "chromium is not installed"
	((EUID)) || flags+=(--no-sandbox)
	{
		sed '/<\/title>/a <script>errors = []; onerror = message => errors.push(message)</script>' page
		echo '<script>'
		cat "$XPMU_SOURCE/tests/host/$1"
		echo '</script>'
	} >driven.html
	seen=$(timeout 300 chromium "${flags[@]}" --dump-dom "file://$TEST_TMP/driven.html" |
		grep -oP '<pre class="">\K[^<]*')
	seen=$(printf '%b' "${seen//%/\\x}")
}

# saw KEY JSON
saw() {
	assert_equal "$(jq -c ".$1" <<<"$seen")" "$2" "$1"
}
