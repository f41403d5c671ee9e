#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# One read of CPU counters without the module, beside perf and PAPI. Then one of four of a user
# provider's counters, beside reading their files: on the host, and in a guest with and without the
# daemon. The files are made up, so no driver's time is in it.
set -eu
. tests/lib.sh
. tests/bench/guest.bash
. tests/support/machine.sh

TEST_TMP=$(mktemp -d)
trap 'rm -r "$TEST_TMP"' EXIT
hwmon=hwmon/hwmon0
machine_init sys
gpu_add 0 gpu made-up $hwmon/{temp1,power1,freq1,fan1}_input=51000

measure() {
	"${in_machine[@]}" bench_provider "/sys/devices/gpu/$hwmon"
}

if [[ ! ${XPMU_KERNEL-} ]]; then
	bench_reads 5 20
	printf '\n%10s %10s %10s  us a read\nHost:\n' files last fresh
	measure
	rm -r "$TEST_TMP"
fi

enter_guest --kernel 6.12
echo Guest:
measure
"${in_machine[@]}" xpmu daemon 2>/dev/null &
wait_until 60 test -e /sys/class/xpmu/sensors_0
measure
kill $!
wait
