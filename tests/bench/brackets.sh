#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The cost of a bracket, beside bpftrace with uprobes on the same two instructions: on the host
# without the module, then in a guest with it. Each figure is the best of 20 rounds,
# and includes a call.
set -eu -o pipefail
. tests/bench/guest.bash

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# under_bpftrace ENTRY_ACTION RETURN_ACTION
under_bpftrace() {
	bpftrace -q -c "$program time_calls $calls twin" -e "uprobe:$program:twin { $1 }
		uprobe:$program:twin_return { $2 }" 2>"$work/log" | grep -E '^[0-9.]+$' ||
		{ cat "$work/log" >&2 && false; }
}

# under_xpmu SCENE COUNT OPTION...
under_xpmu() {
	xpmu record --overwrite -o "$work/capture" "${@:3}" -- "$program" "$1" "$2" 2>"$work/log"
	grep -q 'frames: [1-9][0-9]*, lost: 0' "$work/log" || cat "$work/log" >&2
}

# row WHAT TIME [PEER_TIME PEER]
row() {
	awk -v what="$1" -v time="$2" -v peer_time="${3-}" -v peer="${4-}" 'BEGIN {
		printf "  %-46s %10.1f ns", what, time
		print peer ? sprintf("  %6.3f of %s", time / peer_time, peer) : "" }'
}

# compare TITLE OPTION...
compare() {
	local pair timed

	echo "$1"
	pair=$(under_bpftrace '' '')
	# shellcheck disable=SC2016 # bpftrace's own variables
	timed=$(under_bpftrace '@start[tid] = nsecs' \
		'$start = @start[tid]; if ($start) { @ns = hist(nsecs - $start); delete(@start[tid]) }')
	row 'a marked bracket that nobody records' "$("$program" time_marks $((100 * calls)))"
	row 'an empty uprobe pair' "$pair"
	row 'a marked bracket, in a hot loop' "$(under_xpmu time_marks 5000 "${@:2}")" "$pair" 'the pair'
	row 'one of a few, which all read the module if any' "$(under_xpmu time_marks 50 "${@:2}")" \
		"$pair" 'the pair'
	row 'bpftrace, with a histogram of times' "$timed"
	row 'a bracket on the function, with task-clock only' \
		"$(under_xpmu time_calls "$calls" --bracket program:timed -e task-clock)" "$timed" bpftrace
	row 'a bracket on the function' \
		"$(under_xpmu time_calls "$calls" --bracket program:timed "${@:2}")" "$timed" bpftrace
}

program=$work/program
cp "$(type -P bracketed)" "$program"

if [[ ! ${XPMU_KERNEL-} ]]; then
	calls=2000
	if ((EUID)); then
		echo "Host: skipped, since uprobes need root"
	else
		compare "Host, no module: the default counters"
	fi
	rm -r "$work"
fi

# By time, since a count of instructions leaves out a uprobe's exceptions.
enter_guest --kernel 6.12 --cpus 1
make_counters 8
calls=100
compare "Guest, module: 8 simulated counters and task-clock" \
	-e 'sim_0.*,task-clock'
