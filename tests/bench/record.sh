#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The CPU time and bytes of recording at 1 kHz, beside `perf stat record -I 1`: on the host without
# the module, then in a guest with it.
set -eu -o pipefail
. tests/bench/guest.bash

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# measure FILE COMMAND...: prints its and its children's CPU time in ms, and the size of FILE.
measure() {
	local TIMEFORMAT='%3U %3S' times

	rm -f "$1"
	times=$({ time "${@:2}" >/dev/null 2>"$work/log"; } 2>&1)
	awk -v bytes="$(stat -c %s "$1")" '{ print 1000 * ($1 + $2), bytes }' <<<"$times"
}

# compare TITLE PERF_EVENTS XPMU_EVENTS COMMAND...: $measure takes the figures.
compare() {
	local perf xpmu ticks samples

	perf=$($measure "$work/perf" perf stat record -o "$work/perf" -I 1 -e "$2" -- "${@:4}")
	xpmu=$($measure "$work/xpmu" xpmu record -o "$work/xpmu" -F 1000 -e "$3" -- "${@:4}")
	samples=$(grep -oP 'samples: \K\d+' "$work/log")
	ticks=$(perf stat report -i "$work/perf" 2>&1 | awk '$1 + 0 && $1 != last { n++; last = $1 } END { print n }')
	echo "$perf $ticks $xpmu $samples" | awk -v title="$1" '{
		printf "%s\n  %-18s %8s %10s %8s\n", title, "", "CPU ms", "bytes", "samples"
		printf "  %-18s %8.1f %10d %8d\n", "perf stat record", $1, $2, $3
		printf "  %-18s %8.1f %10d %8d\n", "xpmu record", $4, $5, $6
		printf "  %-18s %8.2f %10.3f\n", "xpmu / perf", $4 / $1, $5 / $2
		printf "  %-18s %8.2f %10.3f\n", "the same per sample", $4 / $6 / ($1 / $3), $5 / $6 / ($2 / $3)
	}'
}

# The module's timer runs in interrupts, which no process is charged for. So in the guest, whose
# one CPU's clock counts instructions, the cost is the time by which a fixed loop takes longer.
measure_delay() {
	local start

	rm -f "$1"
	start=${EPOCHREALTIME/./}
	"${@:2}" >/dev/null 2>"$work/log"
	echo "$(((${EPOCHREALTIME/./} - start - alone_us) / 1000)) $(stat -c %s "$1")"
}

if [[ ! ${XPMU_KERNEL-} ]]; then
	measure=measure
	events=task-clock,context-switches,cpu-migrations,page-faults,minor-faults,major-faults
	compare "Host, no module: 6 software counters of a sleeping command, for 10 s" \
		$events $events sleep 10
	rm -r "$work"
fi

enter_guest --kernel 6.12 --cpus 1 --icount
make_counters 64
measure=measure_delay
loop=(awk 'BEGIN { for (i = 0; i < 1e7; i++); }')
# The first run of each fills the page cache.
perf stat record -o "$work/perf" -e task-clock awk 'BEGIN {}' >/dev/null 2>&1
xpmu record -o "$work/xpmu" -e task-clock true 2>/dev/null
start=${EPOCHREALTIME/./}
"${loop[@]}"
alone_us=$((${EPOCHREALTIME/./} - start))
compare "Guest, module: 16 simulated counters during a loop of $((alone_us / 1000)) ms" \
	"$(seq -s, -f 'xpmu_sim_0/c%g/' 0 15)" "$(seq -s, -f 'sim_0.c%g' 0 15)" "${loop[@]}"
for seconds in 5 20; do
	/usr/bin/time -f "Peak memory of 64 counters at 1 kHz for $seconds s: %M KiB" \
		xpmu record -o "$work/xpmu" --overwrite -F 1000 -e 'sim_0.*' --duration $seconds 2>&1 | tail -n 1
done
