#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Those of the tool's limits that take the module to reach.
# shellcheck source=tests/support/brackets.sh
. "$(dirname "$0")/../../support/brackets.sh"
# shellcheck source=tests/sim.sh
. "$XPMU_SOURCE/tests/sim.sh"

# There is one device's counter too many, and then one task's.
test_the_counters_at_a_brackets_ends() {
	local i

	cd "$TEST_TMP"
	cp "$(type -P bracketed)" program
	sim_reload
	for i in {1..57}; do
		sim_set "gpu/d$i"
	done
	for i in {1..9}; do
		sim_set "gpu/t$i" scope=task
	done
	sim_set gpu live=1

	record -e 'sim_0.*' --bracket program:add -- ./program adds 4 "$SIM/gpu/*/add"
	load --instances
	for i in d{1..56} t{1..8}; do
		assert_equal "$(cells add "sim_0.$i")" '0 1000 1 1000 2 1000 3 1000' "$i"
		assert_equal "$(tally add "sim_0.$i:status")" exact=8 "the status of $i"
	done
	assert_equal "$(tally add sim_0.{d57,t9}:status)" estimated,estimated=8
	assert_equal "$(cells adding sim_0.d56{,:status})" '0,exact 1,exact 2,exact 3,exact'
	assert_equal "$(tally adding sim_0.d57:status)" estimated=4
}

run_tests "$@"
