#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# How often xpmu frames marks a difference among 200 draws on llvmpipe, at its default settings:
# where there is none, and where one draw has 25% more work. RUNS=N changes the 20 runs.
set -eu -o pipefail

export LIBGL_ALWAYS_SOFTWARE=1 LP_NUM_THREADS=1
runs=${RUNS:-20}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# Draw 0 is the clear.
xpmu frames -o "$work/run" --keep-trace "$work/trace" --frames 2 \
	--variants none --repeat 1 --passes 1 -- \
	gl_scene planted --slow 76 --window surfaceless --frames 5 2>"$work/log" ||
	{ cat "$work/log" >&2 && exit 1; }

# measure FIRST_SEED: every other run
measure() {
	local seed

	for ((seed = $1; seed <= runs; seed += 2)); do
		xpmu frames -o "$work/$seed" --frames 2 --seed $seed \
			--variants control,textures-half "$work/trace" 2>/dev/null
		xpmu report --csv "$work/$seed" | awk -F, '
			$2 != "all" && $3 == "control" && $6 != "same" { wrong = 1 }
			$2 == 77 && $3 == "textures-half" { found = $6 == "slower"; percent = $7 }
			END { print wrong + 0, found + 0, percent }'
	done
}

# Two at a time, so that each is the other's noise.
{
	measure 1 &
	measure 2
	wait $!
} | awk '
	{ wrong += $1; found += $2; percent += $3 }
	END {
		printf "Baseline against baseline, runs with any draw marked: %d of %d (aim: at most 3 of 20)\n", wrong, NR
		printf "A planted 25%% slowdown, runs that mark it:            %d of %d (aim: at least 16 of 20)\n", found, NR
		printf "That draw was measured at %.1f%% of its baseline, on average\n", percent / NR
	}'
