# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For tests that trace the programs of tests/subject/.

# shellcheck source=tests/support/calls.sh
. "$XPMU_SOURCE/tests/support/calls.sh"

subject=$(command -v subject)
# shellcheck disable=SC2034 # for the tests
plugins=("${subject%/*}"/plugin_{a,b}.so)

# leaves: how often each process called leaf(), in rising order.
leaves() {
	xpmu report --json "$capture" | jq -r 'map(select(.function == "leaf")) | group_by(.pid) |
		map(map(.calls) | add) | sort | join(" ")'
}

# hooked_modules: the names of those that the last capture says that it hooked.
hooked_modules() {
	sed -n 's/^xpmu: \(.*\): hooked .*/\1/p' <<<"$stderr" | sort | paste -sd' '
}

# start_busy COMMAND...: runs the scene "busy" in the background, as $job and $pid.
start_busy() {
	: >"$TEST_TMP/busy"
	"$@" >"$TEST_TMP/busy" &
	job=$!
	defer kill -KILL $job
	wait_until 60 test -s "$TEST_TMP/busy"
	pid=$(<"$TEST_TMP/busy")
}

# end_busy: it must not have noticed anything.
end_busy() {
	kill -TERM "$pid"
	wait "$job"
	assert_equal "$(tail -n 1 "$TEST_TMP/busy")" 'done'
}

# code_sum BYTES: of the code of the files that $pid has mapped, less so many at the end of each.
code_sum() {
	local range

	awk '$2 == "r-xp" && $5 { print $1 }' "/proc/$pid/maps" | while read -r range; do
		dd if="/proc/$pid/mem" iflag=skip_bytes,count_bytes skip=$((16#${range%-*})) \
			count=$((16#${range#*-} - 16#${range%-*} - $1)) bs=1M status=none
	done | cksum
}

count_own_mappings() {
	grep -cE 'memfd:xpmu|r-xp 00000000 00:00 0 *$' "/proc/$pid/maps"
}

attach() {
	hook -p "$pid" --duration 0.05 "$@"
}
