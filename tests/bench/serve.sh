#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The time and the server's CPU time of a scrape of modelled Mali GPUs, beside a request for a page
# that does not exist, which is the floor. The CPU time includes the model's.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/mali.sh
. "$XPMU_SOURCE/tests/support/mali.sh"
# shellcheck source=tests/support/serve.sh
. "$XPMU_SOURCE/tests/support/serve.sh"

scrapes=200

cpu_ns() {
	awk '{ ns += $1 } END { printf "%.0f", ns }' /proc/"$server"/task/*/schedstat
}

# report NAME PATH
report() {
	local curl=(curl -q --silent --noproxy '*' --max-time 60) url=http://$address/$2 series before

	series=$("${curl[@]}" "$url" | grep -c '^xpmu_' || :)
	before=$(cpu_ns)
	"${curl[@]}" -o /dev/null -w '%{time_total} %{size_download}\n' "$url?[1-$scrapes]" |
		sort -n >"$TEST_TMP/times"
	note "$(awk -v name="$1" -v series="$series" -v ns=$(($(cpu_ns) - before)) -v n=$scrapes '
		NR == n / 2 {
			printf "%-24s %5d series %7d bytes: median %6.0f us, CPU %6.0f us", name,
				series, $2, $1 * 1e6, ns / n / 1e3
		}' "$TEST_TMP/times")"
}

# start GPUS [OPTION...]
start() {
	for ((i = 0; i < $1; i++)); do
		mali_add mali 0x90800000 major 11 minor 37
	done
	serve_start env "LD_PRELOAD=$(type -P mali-model.so)" xpmu serve --listen 0 "${@:2}"
}

test_small() {
	start 1
	report 'no such page' none
	report 'one GPU, the defaults' metrics
}

test_large() {
	start 8 -e 'mali_*'
	report 'eight GPUs, everything' metrics
}

run_tests "$@"
