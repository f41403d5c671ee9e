#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The reads again, on a clock that advances 1 ns per instruction.
set -eu
. tests/bench/guest.bash

enter_guest --kernel 6.12 --icount
echo "Each us is 1,000 instructions."
# Nothing disturbs this clock, so few turns will do.
TURNS=4 exec tests/bench/reads.sh 16 5
