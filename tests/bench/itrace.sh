#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The time to record an instruction, beside GDB's `record full` of the same ones and a loop of bare
# steps. A run of one instruction is subtracted from each. GDB cannot record the C library's AVX code,
# so the function is a walk over a matrix.
set -eu -o pipefail

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
export XDG_CONFIG_HOME=$work
program=("$(type -P stepped)" matrix)

with_xpmu() {
	xpmu itrace --overwrite -o "$work/capture" --limit "$1" by_columns -- "${program[@]}" 2>&1 |
		grep -oP 'recorded \K[0-9]+'
}

# Its `finish` is quicker than `stepi COUNT`.
with_gdb() {
	gdb -nx -batch -ex 'break by_columns' -ex run -ex 'record full' \
		-ex "$( (($1 > 1)) && echo finish || echo stepi)" -ex 'info record' \
		--args "${program[@]}" 2>&1 | grep "Log contains $1 instructions"
}

with_nothing() {
	bench_steps "$1" "${program[@]}"
}

# step_us FUNCTION: the wall's time and the CPU's, of the tracer and the program together.
step_us() {
	local TIMEFORMAT='%R %U %S' steps

	for steps in 1 "$count"; do
		{ time "$1" "$steps" >/dev/null; } 2>&1
	done | awk -v count="$count" '{ wall = $1 - wall; cpu = $2 + $3 - cpu }
		END { print 1e6 * wall / count, 1e6 * cpu / count }'
}

count=$(with_xpmu 1000000)
ours=$(step_us with_xpmu)
theirs=$(step_us with_gdb)
floor=$(step_us with_nothing)
printf '%-32s %8s %8s %14s\n' 'us for an instruction' wall CPU 'xpmu / this'
printf '%s\n' "$ours xpmu itrace" "$theirs gdb, record full" "$floor floor: PTRACE_SINGLESTEP" |
	awk 'NR == 1 { ours = $1 } { wall = $1; cpu = $2; sub(/[^ ]+ [^ ]+ /, "")
		printf "  %-30s %8.1f %8.1f %14.2f\n", $0, wall, cpu, ours / wall }'
