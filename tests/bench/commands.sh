#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The CPU time of `stat`, `list` and `doctor` beside perf's, on the host and without the module.
set -eu -o pipefail

events=task-clock,context-switches,cpu-migrations,page-faults,minor-faults,major-faults
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# cpu_ms RUNS COMMAND...: the mean, with its children's.
cpu_ms() {
	# Doctor's status is 1 wherever something is missing.
	perf stat -r "$1" -x, -e task-clock -o "$work/time" -- "${@:2}" &>/dev/null ||
		[[ ${3-} == doctor ]] || { echo "${*:2} failed" >&2 && kill $$; }
	grep -oP '^[0-9.]+(?=,msec)' "$work/time"
}

# row TITLE XPMU [PERF]
row() {
	awk -v title="$1" -v xpmu="$2" -v perf="${3-}" 'BEGIN { printf "%-34s %8.2f", title, xpmu
		print perf ? sprintf(" %8.2f %8.1f", perf, perf / xpmu) : "" }'
}

# compare RUNS ARGUMENT...
compare() {
	row "${*:2}" "$(cpu_ms "$1" xpmu "${@:2}")" "$(cpu_ms "$1" perf "${@:2}")"
}

# interval_us TOOL [OPTION]: starting up is left out, and so are intervals that were missed.
interval_us() {
	local stat=("$1" stat -I 1 -e "$events" -o "$work/out" "${@:2}") short long

	short=$(cpu_ms 5 "${stat[@]}" sleep 0)
	long=$(cpu_ms 1 "${stat[@]}" sleep 0.7)
	awk -v long="$long" -v short="$short" '/major.faults/ { count++ }
		END { print 1000 * (long - short) / count }' "$work/out"
}

printf '%-34s %8s %8s %8s\n' 'CPU ms a run' xpmu perf 'as fast'
row 'floor: true' "$(cpu_ms 20 true)"
compare 20 --version
compare 20 stat true
compare 20 stat -e task-clock true
compare 1 stat -r 100 true
compare 10 list
row 'list --json' "$(cpu_ms 10 xpmu list --json)"
row 'stat -M cpu true' "$(cpu_ms 10 xpmu stat -M cpu true)"
row 'list --gpu G610' "$(cpu_ms 10 xpmu list --gpu G610)"
row doctor "$(cpu_ms 10 xpmu doctor)"

printf '\n%s\n' 'CPU us an interval of stat -I 1, for six counters'
row text "$(interval_us xpmu)" "$(interval_us perf)"
row CSV "$(interval_us xpmu --csv)" "$(interval_us perf -x,)"
row JSON "$(interval_us xpmu --json)" "$(interval_us perf -j)"
