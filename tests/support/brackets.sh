# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What the shell tests of brackets share, on top of lib.sh. They record into ./capture.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# shellcheck disable=SC2034 # for the tests
as_nobody=(setpriv --reuid nobody --regid nogroup --clear-groups)

# record ARGUMENT...: it must succeed.
record() {
	run xpmu record --overwrite -o capture "$@"
	assert_equal "$status" 0 "the status of xpmu record"
}

# load OPTION...: the table that cells() reads.
load() {
	xpmu report --csv "$@" capture >table.csv
}

# cells BRACKET COLUMN...: a word for each of its rows, with commas between the columns.
cells() {
	awk -F, -v "bracket=$1" -v "columns=${*:2}" '
		{ sub(/\r$/, "") }
		NR == 1 { for (i = 1; i <= NF; i++) place[$i] = i; count = split(columns, names, " ") }
		NR > 1 && $1 == bracket {
			for (i = 1; i <= count; i++)
				printf "%s%s", (i > 1 ? "," : rows++ ? " " : ""),
					(names[i] in place ? $place[names[i]] : "no such column")
		}' table.csv
}

# tally BRACKET COLUMN...: the same as WORD=COUNT, in order.
tally() {
	cells "$@" | tr ' ' '\n' | sort | uniq -c | awk '{ printf "%s%s=%s", (NR > 1 ? " " : ""), $2, $1 }'
}

# each_between BRACKET COLUMN LOW HIGH
each_between() {
	local values value

	values=$(cells "$1" "$2")
	[[ $values ]] || fail "$1 has no $2"
	for value in $values; do
		assert_between "$value" "$3" "$4" "$2 of $1"
	done
}

# start_server COMMAND...: runs `bracketed serve`, whose pid becomes $server.
start_server() {
	mkfifo orders answers
	"$@" <orders >answers &
	server=$!
	defer kill -KILL $server
	exec 8>orders 9<answers
}

# ask ORDER: sets $answer to whether its marks are on afterwards.
ask() {
	echo "$1" >&8
	# shellcheck disable=SC2034 # for the tests
	read -r -t 60 answer <&9
}

is_recording() {
	xpmu bracket -o "$1" list >/dev/null 2>&1
}

# start_recorder ARGUMENT...: records $server; its own pid becomes $recorder.
start_recorder() {
	rm -f capture capture-wal
	xpmu record -o capture -p "$server" "$@" 2>recorder.log 8>&- &
	recorder=$!
	defer kill -KILL $recorder
	wait_until 60 is_recording capture
}

stop_recorder() {
	kill -TERM "$recorder"
	wait "$recorder"
}
