#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The Vulkan layer on lavapipe: what live frame timing adds to vkcube, and what a draw costs to time
# as frames grow. All times are CPU time, xpmu's included. PAIRS=N narrows the intervals, and
# DRAWS=N sets the largest frame.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/vulkan/lib.sh
. "$XPMU_SOURCE/tests/vulkan/lib.sh"
# shellcheck source=tests/bench/frames.bash
. "$XPMU_SOURCE/tests/bench/frames.bash"

setup() {
	use_lavapipe
}

cube() {
	"${@:2}" vkcube --present_mode 0 --c "$1"
}

speck() {
	"${@:2}" vkcube --present_mode 0 --c "$1" --width 16 --height 16
}

test_live_timing() {
	note_live_overheads cube speck
}

# many FRAMES DRAWS [PREFIX...]
many() {
	"${@:3}" vk_scene --frames "$1" --draws "$2" many
}

passes() {
	xpmu frames --overwrite -o capture --variants no-draws --repeat 2 --passes "$1" many.gfxr
}

test_draws() {
	local live=(xpmu frames --live --every 1 --overwrite -o capture --) draws frames plain timed replayed
	local most=${DRAWS:-20000}

	for draws in $((most / 16)) $((most / 4)) "$most"; do
		frames=$((3 * most / draws))
		plain=$(cpu_us_of_each 2 $frames many "$draws")
		# The median, since half of it is the kernel's time, which varies twofold.
		timed=$(for _ in 1 2 3; do
			cpu_us_of_each 2 $frames many "$draws" "${live[@]}"
		done | sort -g | sed -n 2p)
		capture many.gfxr 2 vk_scene --frames 2 --draws "$draws" many >&2
		replayed=$(measure '%3U %3S' passes 1)
		echo "$draws $plain $timed $replayed"
	done >rows
	note "$(awk '{
		live[NR] = $3 / $1; draws[NR] = $1; total[NR] = 1e6 * ($4 + $5)
		more[NR] = (total[NR] - total[NR - 1]) / ($1 - draws[NR - 1])
		printf "%5d draws, us a draw: plain %.2f, timed live %.2f, a replayed analysis %.0f\n",
			$1, $2 / $1, live[NR], total[NR] / $1
	} END {
		printf "live, a draw among %d costs %.2fx one among %d (linear is 1)\n",
			draws[3], live[3] / live[1], draws[1]
		printf "replayed, a further draw above %d costs %.2fx one below", draws[2], more[3] / more[2]
	}' rows)"
}

gl_start
run_tests "$@"
