#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The time of one read through each interface, beside perf and PAPI, in one guest.
set -eu
. tests/bench/guest.bash

enter_guest --kernel 6.12
make_counters 64
# PAPI gives up at Debian's level, even for root.
echo 2 >/proc/sys/kernel/perf_event_paranoid
# Where a process lands in memory sways the emulator, so the main case runs in three.
(($#)) || set -- 16 16 16 5 64
for count; do
	taskset -c 0 bench_reads "$count" "${TURNS:-40}"
done
