#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A few hundred seeded runs of each fuzz target. `make stress` gives them longer.

FUZZ_RUNS=300 FUZZ_SECONDS=0 exec "$(dirname "$0")/../fuzz/run"
