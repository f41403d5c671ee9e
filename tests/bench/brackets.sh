#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The cost of a bracket, beside bpftrace with uprobes on the same two instructions: on the host
# without the module, then in a guest with it. Each figure is the best of 20 rounds,
# and includes a call.
set -eu -o pipefail
. tests/bench/guest.bash

# Few, so that some round runs undisturbed.
calls=50
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

check_losses() {
	grep -q 'frames: [1-9][0-9]*, lost: 0' "$work/log" || cat "$work/log" >&2
}

# time_marks COUNT OPTION...
time_marks() {
	"${record[@]}" "${@:2}" -- "$program" time_marks "$1" 2>"$work/log"
	check_losses
}

# time_calls OPTION...: of an empty pair of probes, of bpftrace's histogram, and of a bracket.
time_calls() {
	bpftrace -q -c "${record[*]} --bracket program:timed${*:+ $*} -- $program time_calls $calls" -e "
		uprobe:$program:bare {} uprobe:$program:bare_return {}
		uprobe:$program:twin { @start[tid] = nsecs }
		uprobe:$program:twin_return { \$start = @start[tid];
			if (\$start) { @ns = hist(nsecs - \$start); delete(@start[tid]) } }" \
		2>"$work/log" | grep -E '^[0-9.]+ [0-9. ]+$' || { cat "$work/log" >&2 && return 1; }
	check_losses
}

# row WHAT TIME [PEER_TIME PEER]
row() {
	awk -v what="$1" -v time="$2" -v peer_time="${3-}" -v peer="${4-}" 'BEGIN {
		printf "  %-46s %10.1f ns", what, time
		print peer ? sprintf("  %6.3f of %s", time / peer_time, peer) : "" }'
}

# compare TITLE OPTION...
compare() {
	local times pair histogram bracket

	echo "$1"
	times=$(time_calls "${@:2}")
	read -r pair histogram bracket <<<"$times"
	row 'a marked bracket that nobody records' "$("$program" time_marks 100000)"
	row 'an empty uprobe pair' "$pair"
	row 'a marked bracket, in a hot loop' "$(time_marks 5000 "${@:2}")" "$pair" 'the pair'
	row 'one of a few, which all read the module if any' "$(time_marks 50 "${@:2}")" \
		"$pair" 'the pair'
	row 'bpftrace, with a histogram of times' "$histogram"
	row 'a bracket on the function' "$bracket" "$histogram" bpftrace
}

record=("$(type -P xpmu)" record --overwrite -o "$work/capture")
program=$work/program
cp "$(type -P bracketed)" "$program"

if [[ ! ${XPMU_KERNEL-} ]]; then
	if ((EUID)); then
		echo "Host: skipped, since uprobes need root"
	else
		compare "Host, no module: the default counters"
		compare "Host, no module: only time, which is what bpftrace takes" -e task-clock
	fi
	rm -r "$work"
fi

# By time, since a count of instructions leaves out a uprobe's exceptions.
enter_guest --kernel 6.12 --cpus 1
make_counters 8
compare "Guest, module: 8 simulated counters and task-clock" \
	-e 'sim_0.*,task-clock'
