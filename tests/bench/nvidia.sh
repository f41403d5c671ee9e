#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The CPU time of one sample of an NVIDIA GPU, beside `nvidia-smi dmon` on the same fields. Each is
# the difference between a long run and a short one, which leaves starting up out.
set -eu -o pipefail

short_s=2
long_s=22
counters=(power temperature gpu_busy memory_busy encoder_busy decoder_busy memory_clock
	graphics_clock memory_used)

if ! nvidia-smi -i 0 -L 2>/dev/null; then
	echo "Not measured: there is no NVIDIA GPU."
	exit 0
fi
read -r runs_in refresh_ns < <(xpmu list --devices --json |
	jq -r '.[] | select(.device == "nvidia_0") | "\(.runs_in) \(.refresh_ns)"')
if [[ $runs_in != process ]]; then
	echo "Not measured: stop xpmu daemon, whose time would be left out."
	exit 0
fi

# cpu_ns COMMAND...
cpu_ns() {
	xpmu stat --json -e task_clock -- "$@" 2>&1 >/dev/null | jq -e '.[0].value'
}

dmon_ns() {
	cpu_ns nvidia-smi dmon -i 0 -s pucm -d 1 -c "$1"
}

xpmu_ns() {
	cpu_ns xpmu stat -o /dev/null "${counters[@]/#/--event=nvidia_0.}" --duration "$1"
}

# report NAME FUNCTION SAMPLES_PER_SECOND
report() {
	local long short

	long=$("$2" $long_s)
	short=$("$2" $short_s)
	printf '%-16s %8d us a sample, at %d a second\n' "$1" \
		$(((long - short) / (long_s - short_s) / $3 / 1000)) "$3"
}

report xpmu xpmu_ns $((1000000000 / refresh_ns))
report 'nvidia-smi dmon' dmon_ns 1
