#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Each report of a function summary, a callgraph and an instruction trace of CPython, beside uftrace's
# of the same job, and of generated brackets. uftrace sees fewer of the calls, hence the last column.
set -eu -o pipefail

programs=$(tests/vm/cache programs)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
export XDG_CONFIG_HOME=$work PYTHONHOME=$programs/usr PYTHONHASHSEED=0 PYTHONDONTWRITEBYTECODE=1
job=("$programs/bin/python" -S -c 'print(sorted(str({i: [i] * 9}) for i in range(4000))[7])')
cd "$work"

# measure TITLE COMMAND...: of $count calls, instructions or brackets.
measure() {
	/usr/bin/time -o times -f '%U %S %M' "${@:2}" >out 2>log || { cat log >&2 && return 1; }
	awk -v title="$1" -v bytes="$(stat -c %s out)" -v count="$count" '{
		printf "  %-26s %7.2f %10.1f %10.1f %9.0f\n", title, $1 + $2, $3 * 1024 / 1e6,
			bytes / 1e6, 1e9 * ($1 + $2) / count }' times
}

# reports CAPTURE OPTIONS...
reports() {
	local options

	for options in "${@:2}"; do
		# shellcheck disable=SC2086 # they are words
		measure "report $options" xpmu report $options "$1"
	done
}

# capture KIND UNIT ARGUMENT...: into a file of that name.
capture() {
	count=$(xpmu "$1" -o "$1" "${@:3}" -- "${job[@]}" 2>&1 | grep -oP "recorded \K[0-9]+(?= $2)")
	echo "xpmu $1: $count $2"
}

printf '%-28s %7s %10s %10s %9s\n' '' 'CPU s' 'memory MB' 'output MB' 'ns each'
uftrace record -d uftrace -P . "${job[@]}" >/dev/null
count=$(uftrace report -d uftrace -f call | awk 'NR > 2 { calls += $1 } END { print calls }')
echo "uftrace: $count calls"
measure report uftrace report -d uftrace
measure graph uftrace graph -d uftrace
measure 'dump --chrome' uftrace dump --chrome -d uftrace

capture functions calls
reports functions '' --csv --json --html=-
capture callgraph calls --buffer 256M Py_BytesMain
reports callgraph '' --csv --json --html=- --perfetto=- '--calls --csv'
capture itrace instructions --limit 50000 Py_RunMain
reports itrace '' --csv --json --html=- '--view steps --csv'

make_capture brackets counters=8 samples=200000 hz=1000 noise=0.1 brackets=1
count=$(($(xpmu report --instances --csv brackets 2>log | wc -l) - 1))
echo "brackets with 8 counters: $count"
reports brackets --brackets '--instances --csv' '--instances --json' '--frames --csv' --html=- \
	--perfetto=-
