#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# An hour of 64 counters at 1 kHz. The samples are generated, with 5% of noise, and go through the
# real writer faster than real time. Then a real recording beside `perf stat report`, CSV files
# beside awk's sums of their columns, and `top`.
set -eu -o pipefail

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# measure TITLE FILE COMMAND...
measure() {
	/usr/bin/time -o "$work/time" -f '%U %S %e %M' "${@:3}" >"$work/out" 2>/dev/null
	awk -v title="$1" -v bytes="$(stat -c %s "$2")" '{
		printf "%-22s %7.2f %7.2f %10.1f %9.2f\n", title, $1 + $2, $3, $4 * 1024 / 1e6, bytes / 1e6
	}' "$work/time"
}

printf '%-22s %7s %7s %10s %9s\n' '' 'CPU s' 'wall s' 'memory MB' 'file MB'
for minutes in 1 10 60; do
	measure "write $minutes min" "$work/capture" make_capture "$work/capture" counters=64 \
		samples=$((minutes * 60000)) noise=0.05 spike=43210
	measure "  report --html" "$work/page" xpmu report --html "$work/page" "$work/capture"
done
measure "  report" "$work/out" xpmu report "$work/capture"
measure "  report --html -M" "$work/new" xpmu report --html "$work/new" -M c2/c3 "$work/capture"
measure "  metrics" "$work/out" xpmu metrics "$work/capture"
measure "  report --perfetto" "$work/trace" xpmu report --perfetto "$work/trace" "$work/capture"
measure "  diff" "$work/out" xpmu diff "$work/capture" "$work/capture"
echo "One 1 ms sample of c0 has a rate of 1e9/s. The page's highest is" \
	"$(grep -m1 -oP '"high":\K\[.*?\]' "$work/page" | jq max)/s."

# cpu_ms TITLE RUNS COMMAND...: the mean of its user and system time.
cpu_ms() {
	local TIMEFORMAT='%3U %3S' i

	{ time for ((i = 0; i < $2; i++)); do "${@:3}" &>/dev/null; done; } 2>&1 |
		awk -v title="$1" -v runs="$2" '{ printf "%-38s %8.1f\n", title, 1000 * ($1 + $2) / runs }'
}

cd "$work"
printf '\n%-38s %8s\n' '6 software counters, 3 s at 1 kHz' 'CPU ms'
events=task-clock,context-switches,cpu-migrations,page-faults,minor-faults,major-faults
perf stat record -o perf.data -I 1 -e $events -- sleep 3 2>/dev/null &
xpmu record -o real -F 1000 -e $events -- sleep 3 2>/dev/null
wait $!
cpu_ms "perf stat report, $(perf stat -x, report -i perf.data 2>&1 | wc -l) rows" 3 \
	perf stat report -i perf.data
cpu_ms "  with -x," 3 perf stat -x, report -i perf.data
cpu_ms "report --series, $(xpmu report --series real 2>/dev/null | wc -l) rows" 3 \
	xpmu report --series real
for format in --csv --json; do
	cpu_ms "  with $format" 3 xpmu report --series $format real
done
for command in report 'report --csv' 'report --json' 'report --html page' \
	'report --perfetto trace' metrics 'diff real'; do
	# shellcheck disable=SC2086 # several words
	cpu_ms "$command" 10 xpmu $command real
done
cpu_ms 'eval' 10 xpmu eval 'a / 2' a=3
cpu_ms 'Floor: xpmu --version' 10 xpmu --version

printf '\n%-38s %8s\n' 'CSV files of 32 columns' 'CPU ms'
for rows in 10000 100000; do
	awk -v rows=$rows 'BEGIN { for (i = 0; i <= rows; i++) {
		printf(i ? "%.3f" : "time_s", i / 1000)
		for (j = 0; j < 32; j++) printf(i ? ",%d" : ",c%d", i ? rand() * 1e6 : j)
		print "" } }' >values.csv
	cpu_ms "metrics, $(($(stat -c %s values.csv) / 1000)) kB" 1 xpmu metrics -M c0/c1 values.csv
	# shellcheck disable=SC2016 # for awk
	cpu_ms "  awk's sums" 1 awk -F, '{ for (i = 2; i <= NF; i++) sums[i] += $i }' values.csv
done

printf '\n%-38s %8s\n' 'top, with the default counters' 'CPU ms'
for count in 1 101; do
	cpu_ms "$count snapshots" 1 xpmu top -I 10 -n $count --csv
	cpu_ms "$count screens of 100x30" 1 env TERM=xterm LINES=30 COLUMNS=100 \
		script -qec "xpmu top -I 10 -n $count" /dev/null </dev/null
done
