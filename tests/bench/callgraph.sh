#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What recording adds to a call of a small function, beside `uftrace record -P .`. The program times
# its own loop by its thread's CPU time, which leaves out uftrace's writer. Each figure is the least
# of three runs.
set -eu -o pipefail

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
export XDG_CONFIG_HOME=$work
program=$(type -P calls)

# per_call CALLS THREADS [PROFILER...]
per_call() {
	for _ in 1 2 3; do
		rm -rf "$work/out"
		{ "${@:3}" "$program" empty "$1" "$2" 2>&1 >/dev/null || true; } |
			awk '/^ns per call/ { sum += $4; n++ } END { if (n) print sum / n }'
	done | sort -g | sed -n 1p | grep .
}

# compare TITLE CALLS THREADS ARGUMENT...
compare() {
	local bare ours theirs

	bare=$(per_call "$2" "$3")
	ours=$(per_call "$2" "$3" xpmu callgraph -o "$work/out" "${@:4}" --)
	theirs=$(per_call "$2" "$3" uftrace record -d "$work/out" -P .)
	awk "BEGIN { printf \"%-44s %8.1f %8.1f %7.2f\n\", \"$1\", $ours - $bare, $theirs - $bare,
		($ours - $bare) / ($theirs - $bare) }"
}

printf '%-44s %8s %8s %7s\n' 'ns added to a call' xpmu uftrace ratio
compare "500,000 calls within the caught one" 500000 1 scene_empty
compare "5,000,000, which fill the buffer" 5000000 1 scene_empty
compare "5,000,000, waiting for a slow one" 5000000 1 --slower-than 10s mix
compare "the same on two threads" 5000000 2 --slower-than 10s mix
