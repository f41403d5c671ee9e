#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The Vulkan layer on lavapipe: what live frame timing adds to vkcube, and what a draw costs to time
# as frames grow. All times are CPU time, xpmu's included. PAIRS=N narrows the interval.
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

test_live_timing() {
	note_live_overhead 500 cube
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

	for draws in 1250 5000 20000; do
		frames=$((60000 / draws))
		plain=$(cpu_us_of_each 2 $frames many $draws)
		timed=$(cpu_us_of_each 2 $frames many $draws "${live[@]}")
		capture many.gfxr 2 vk_scene --frames 2 --draws $draws many
		replayed=$(measure '%3U %3S' passes 1)
		note "$(awk -v n=$draws -v plain="$plain" -v timed="$timed" '{
			printf "%5d draws, us a draw: plain %.2f, timed live %.2f, a replayed analysis %.0f", n,
				plain / n, timed / n, 1e6 * ($1 + $2) / n
		}' <<<"$replayed")"
	done
}

gl_start
run_tests "$@"
