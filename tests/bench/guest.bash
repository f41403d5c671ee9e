# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For benchmarks that run in a guest.

# shellcheck source=tests/sim.sh
. tests/sim.sh

# enter_guest [RUNNER_OPTION...]: starts the calling script again in a guest, unless it is in one.
enter_guest() {
	[[ ${XPMU_KERNEL-} ]] || exec tests/vm/run "$@" -- "$0"
}

# make_counters COUNT: sim_0.c0 and so on, held in memory, each of which advances at every read.
make_counters() {
	local i

	modprobe xpmu_sim
	for ((i = 0; i < $1; i++)); do
		sim_set "gpu/c$i" step=1
	done
	sim_set gpu live=1
}
