#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# An hour of 64 counters at 1 kHz. The samples are generated, with 5% of noise, and go through the
# real writer faster than real time.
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
measure "  report --perfetto" "$work/trace" xpmu report --perfetto "$work/trace" "$work/capture"
measure "  diff" "$work/out" xpmu diff "$work/capture" "$work/capture"
echo "One 1 ms sample of c0 has a rate of 1e9/s. The page's highest is" \
	"$(grep -m1 -oP '"high":\K\[.*?\]' "$work/page" | jq max)/s."
