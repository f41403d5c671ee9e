#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Instructions of the whole guest for each sample of 64 counters, beside perf stat -I 1.
set -eu
. tests/bench/guest.bash

enter_guest --kernel 6.12 --icount --cpus 1
make_counters 64
bench_ring 64
