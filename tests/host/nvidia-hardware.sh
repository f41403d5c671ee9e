#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Compares the first NVIDIA GPU's counters with nvidia-smi. NVIDIA_LOAD is a command that keeps that
# GPU steadily busy until it is killed; without one, the GPU is compared as it is.
. "$(dirname "$0")/../lib.sh"

seconds=10

# A counter, nvidia-smi's field for it, and the step in which that is printed.
pairs=(
	gpu_busy:utilization.gpu:1 memory_busy:utilization.memory:1
	graphics_clock:clocks.gr:1 sm_clock:clocks.sm:1 memory_clock:clocks.mem:1
	memory_used:memory.used:1 memory_total:memory.total:1 temperature:temperature.gpu:1
	power:power.draw:0.01 power_limit:enforced.power.limit:0.01
)

setup() {
	nvidia-smi -i 0 -L 2>/dev/null || skip "no NVIDIA GPU"
	uuid=$(nvidia-smi -i 0 --query-gpu=uuid --format=csv,noheader)
	device=$(xpmu list --devices --json |
		jq -r --arg uuid "$uuid" '.[] | select(.instance == $uuid).device')
	[[ $device ]] || fail "no device has the UUID $uuid"
}

# ours COUNTER KEY
ours() {
	jq -r --arg name "$device.$1" ".[] | select(.counter == \$name).$2" "$TEST_TMP/ours"
}

# theirs COLUMN: the mean, or nothing if the field is not available.
theirs() {
	awk -F', ' -v "i=$1" '$i ~ /^[0-9.]+$/ { sum += $i; n++ } END { if (n) print sum / n }' \
		"$TEST_TMP/theirs"
}

test_values_agree_with_nvidia_smi() {
	local pair counter field step counters=$device.energy fields='' column=0 compared=0 mean

	if [[ ${NVIDIA_LOAD-} ]]; then
		setsid sh -c "$NVIDIA_LOAD" &
		defer kill -- "-$!"
		sleep 5
	fi
	for pair in "${pairs[@]}"; do
		IFS=: read -r counter field step <<<"$pair"
		counters+=,$device.$counter
		fields+=,$field
	done
	nvidia-smi -i "$uuid" "--query-gpu=${fields#,}" --format=csv,noheader,nounits -lms 125 \
		>"$TEST_TMP/theirs" &
	defer kill $!
	xpmu stat --json -o "$TEST_TMP/ours" -e "$counters" --duration $seconds

	for pair in "${pairs[@]}"; do
		IFS=: read -r counter field step <<<"$pair"
		column=$((column + 1))
		mean=$(theirs $column)
		note "$counter: $(ours "$counter" value), and nvidia-smi ${mean:-nothing}"
		if [[ ! $mean ]]; then
			assert_equal "$(ours "$counter" status)" unsupported "$counter"
			continue
		fi
		assert_within "$(ours "$counter" value)" "$mean" \
			"$(awk "BEGIN { print ($mean / 20 > $step ? $mean / 20 : $step) }")" "$counter"
		compared=$((compared + 1))
		if [[ $counter == power && $(ours energy status) != unsupported ]]; then
			assert_within "$(ours energy per_second)" "$mean" 5% "energy per second"
		fi
	done
	((compared)) || fail "nvidia-smi gave no value"
}

run_tests "$@"
