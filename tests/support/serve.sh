# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Starts `xpmu serve` for a shell test.

serve_stop() {
	kill "$server" 2>/dev/null && wait "$server"
}

# serve_start COMMAND...: sets $server to its pid, $log to its messages and $address to where it is.
serve_start() {
	log=$(mktemp "$TEST_TMP/log.XXXXXX")
	"$@" 2>"$log" &
	server=$!
	defer kill "$server"
	defer cat "$log"
	wait_until 60 grep -q 'listening on' "$log"
	# shellcheck disable=SC2034 # for the test
	address=$(sed -En 's,.*listening on (http://)?(.*),\2,; T; s,/metrics$,,p; t; p' "$log")
}

# series NAME [TEXT]: the values in $stdout of the series whose labels contain TEXT.
series() {
	# shellcheck disable=SC2154 # from run
	awk -v name="$1{" -v text="${2-}" \
		'index($0, name) == 1 && (text == "" || index($0, text)) { print $NF }' <<<"$stdout" | xargs
}
