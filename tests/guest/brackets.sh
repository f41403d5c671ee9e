#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Brackets with the module's counters, and with a PMU.
# shellcheck source=tests/support/brackets.sh
. "$(dirname "$0")/../support/brackets.sh"
# shellcheck source=tests/sim.sh
. "$XPMU_SOURCE/tests/sim.sh"

setup() {
	cd "$TEST_TMP"
	cp "$(type -P bracketed)" program
}

test_counters_are_read_at_the_ends_where_that_is_exact_and_allowed() {
	[[ $XPMU_KERNEL != debug ]] || skip "it does not depend on the architecture"
	sim_reload
	sim_set quick/jobs
	sim_set quick/own scope=task
	sim_set quick live=1
	sim_set slow/jobs
	sim_set slow refresh_ns=100000000 live=1
	chmod a+w "$SIM"/*/*/add

	record -e 'sim_0.*,sim_1.*' --bracket program:add -- sh -c "./program adds 4 '$SIM/*/*/add'
		cp program stranger; ${as_nobody[*]} ./stranger adds 1 '$SIM/*/*/add'"
	load --instances
	assert_equal "$(cells add sim_0.jobs)" '0 1000 1 1000 2 1000 3 1000'
	assert_equal "$(cells add sim_0.own)" '0 1000 1 1000 2 1000 3 1000'
	assert_equal "$(tally add sim_{0.jobs,0.own,1.jobs}:status)" exact,exact,estimated=8
	assert_match "$(cells adding sim_0.jobs{,:status})" \
		'^0,exact 1,exact 2,exact 3,exact [0-9.e-]+,estimated$'
	assert_equal "$(tally adding sim_{0.own,1.jobs}:status simulated)" estimated,estimated,true=5

	record -e sim_0.jobs -- ./program steps 5000
	load --instances
	assert_match "$(cells step sim_0.jobs:status | cut -d' ' -f1-1024 | tr ' ' '\n' | uniq)" '^exact$'
	read -ra starts <<<"$(cells step start_s)"
	assert_between "$(cells step sim_0.jobs:status | grep -o exact | wc -l)" 1024 \
		"$(awk "BEGIN { print 1026 + 20000 * (${starts[-1]} - ${starts[0]}) }")" "readings in a hot loop"
}

# The emulated PMU counts the instructions of all CPUs together, so only the least is known.
test_a_pmu_is_read_in_the_process_and_in_the_kernel() {
	local name counts

	[[ $XPMU_KERNEL == debug ]] || skip "this guest has no PMU"
	echo 1 >/proc/sys/kernel/perf_user_access
	defer sh -c 'echo 0 >/proc/sys/kernel/perf_user_access'
	record -F 1 -e instructions:u --bracket program:count_down -- ./program loops 3
	load --instances
	for name in loop count_down; do
		assert_equal "$(tally $name cpu.instructions:u:status)" exact=3
		read -ra counts <<<"$(cells $name cpu.instructions:u)"
		note "$name: ${counts[*]} instructions"
		assert_between "${counts[0]}" 1 500000 "$name with no turns"
		assert_between "${counts[1]}" 2000000 4000000 "$name with a million"
		assert_within "${counts[2]}" $((2 * counts[1])) 15% "$name with two million"
	done
}

run_tests "$@"
