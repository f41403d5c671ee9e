#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# xpmu serve and top on the module.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/sim.sh
. "$XPMU_SOURCE/tests/sim.sh"
# shellcheck source=tests/support/serve.sh
. "$XPMU_SOURCE/tests/support/serve.sh"

as=()

setup() {
	sim_reload
	sim_set card/jobs
	sim_set card live=1
}

# serves VALUES NAME [TEXT]
serves() {
	# shellcheck disable=SC2016 # for the inner shell
	run "${as[@]}" bash -c 'exec 3<>"$0"; printf "GET /metrics HTTP/1.0\r\n\r\n" >&3; cat <&3' \
		"/dev/tcp/${address/://}"
	[[ $(series "${@:2}") == "$1" ]]
}

test_serve_follows_devices() {
	serve_start xpmu serve --listen 0 --public --rescan 1h
	sim_set card/jobs add=5
	serves 5 xpmu_gpu_jobs_total 'simulated="true",device="sim_0"'
	sim_set card live=0
	serves "" xpmu_gpu_jobs_total
	serves 1 xpmu_status 'counter="jobs",status="gone"'
	sim_set card live=1
	serves 5 xpmu_gpu_jobs_total
	sim_set card/jobs add=2
	serves 7 xpmu_gpu_jobs_total

	sim_set later/jobs
	sim_set later live=1
	kill -HUP "$server"
	wait_until 60 serves "7 0" xpmu_gpu_jobs_total
	serve_stop
}

test_the_modules_group_gets_gpu_counters_only() {
	[[ $XPMU_KERNEL != debug ]] || skip "this kernel cannot tell a TCP client's user"
	modprobe tcp_diag
	serve_start xpmu serve --listen 0 -e sim_0.jobs,page_faults -M 'gpu=sim_0.jobs + 1' \
		-M 'both=sim_0.jobs + cpu.page_faults'
	serves 0 xpmu_withheld_series
	as=(setpriv --reuid nobody --regid nogroup --clear-groups)
	serves 4 xpmu_withheld_series
	echo 65534 >/sys/module/xpmu/parameters/group
	serves 2 xpmu_withheld_series
	assert_equal "$(series xpmu_gpu_jobs_total) $(series xpmu_metric_gpu)" "0 1"
	assert_no_match "$stdout" 'page_faults|both'
	serve_stop
}

test_top_marks_simulated_and_blocked_devices() {
	sim_set odd/jobs
	sim_set odd model=unlisted live=1
	run xpmu top --json -n 1 -I 10 -e 'sim_*.jobs'
	assert_equal "$(pick '.gpu, .simulated, .value, .status')" "card true 0 exact odd true  blocked"
	assert_match "$(pick .reason)" allowlist
}

run_tests "$@"
