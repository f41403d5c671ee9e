#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The cost of a bracket, beside bpftrace with uprobes on the same two instructions: on the host
# without the module, then in a guest with it. Each figure is the best of 20 rounds,
# and includes a call.
set -eu -o pipefail
. tests/bench/guest.bash

# Few, so that some round runs undisturbed.
calls=50
runs=1
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

check_losses() {
	if ! grep -q 'frames: [1-9]' "$work/log" || grep -q 'frames: .*lost: [1-9]' "$work/log"; then
		cat "$work/log" >&2
	fi
}

# time_marks COUNT EVENTS
time_marks() {
	"${record[@]}" ${2:+-e "$2"} -- "$program" time_marks "$1" 2>"$work/log"
	check_losses
}

# time_calls EVENTS...: for each list, or "" for the default one, prints the times of an empty pair
# of probes, of bpftrace's histogram, and of a bracket.
time_calls() {
	local events

	for events; do
		echo "${record[*]} --bracket program:timed ${events:+-e $events} -- $program time_calls $calls"
	done >"$work/job"
	bpftrace -q -c "/bin/sh -f $work/job" -e "
		uprobe:$program:bare {} uprobe:$program:bare_return {}
		uprobe:$program:twin { @start[tid] = nsecs }
		uprobe:$program:twin_return { \$start = @start[tid];
			if (\$start) { @ns = hist(nsecs - \$start); delete(@start[tid]) } }" \
		2>"$work/log" | grep -E '^[0-9.]+ [0-9. ]+$' || { cat "$work/log" >&2 && return 1; }
	check_losses
}

# median_calls EVENTS: the same for the one of several processes whose bracket has the median share.
median_calls() {
	local run

	for ((run = 0; run < runs; run++)); do
		time_calls "$1"
	done | awk '{ print $3 / $2, $0 }' | sort -g | sed -n "$(((runs + 1) / 2))s/^[^ ]* //p"
}

# row WHAT TIME [PEER_TIME PEER]
row() {
	awk -v what="$1" -v time="$2" -v peer_time="${3-}" -v peer="${4-}" 'BEGIN {
		printf "  %-46s %10.1f ns", what, time
		print peer ? sprintf("  %6.3f of %s", time / peer_time, peer) : "" }'
}

# compare TITLE EVENTS [WHAT OTHER_EVENTS]...: the others are for brackets on the function only.
compare() {
	local events=$2 lists=("$2") titles=('a bracket on the function')
	local times pair histogram bracket marks reads empty title

	echo "$1"
	while shift 2 && (($#)); do
		titles+=("$1")
		lists+=("$2")
	done
	if ((runs > 1)); then
		times=$(median_calls "$events")
	else
		times=$(time_calls "${lists[@]}")
	fi
	read -r pair histogram _ <<<"$times"
	row 'a marked bracket that nobody records' "$("$program" time_marks 100000)"
	row 'an empty uprobe pair' "$pair"
	row 'a marked bracket, in a hot loop' "$(time_marks 5000 "$events")" "$pair" 'the pair'
	read -r marks reads empty <<<"$(time_marks $calls "$events")"
	row 'one of a few, which all read the module if any' "$marks" "$pair" 'the pair'
	if [[ $reads ]]; then
		row '  with only time, which reads nothing' "$(time_marks $calls task-clock)" \
			"$pair" 'the pair'
		row '  floor: its two reads, bare' "$reads" "$pair" 'the pair'
		row '  floor: two ioctls that do nothing' "$empty" "$pair" 'the pair'
	fi
	row 'bpftrace, with a histogram of times' "$histogram"
	for title in "${titles[@]}"; do
		read -r _ histogram bracket
		row "$title" "$bracket" "$histogram" bpftrace
	done <<<"$times"
}

record=("$(type -P xpmu)" record --overwrite -o "$work/capture")
program=$work/program
cp "$(type -P bracketed)" "$program"

if [[ ! ${XPMU_KERNEL-} ]]; then
	if ((EUID)); then
		echo "Host: skipped, since uprobes need root"
	else
		runs=9
		compare "Host, no module: the default counters" ''
		compare "Host, no module: only time, which is what bpftrace takes" task-clock
	fi
	rm -r "$work"
fi

# By time, since a count of instructions leaves out a uprobe's exceptions.
enter_guest --kernel 6.12 --cpus 1
make_counters 8
# The kernel only copies these counts out, which is the least that BPF can pay for a counter.
idle=({minor,major,alignment,emulation}-faults:{u,k})
compare "Guest, module: 8 simulated counters and task-clock" 'sim_0.*,task-clock' \
	"  floor: with 8 of the kernel's own counts" "$(printf %s, "${idle[@]}")task-clock" \
	'  with only time, as bpftrace' task-clock
