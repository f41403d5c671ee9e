#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# xpmu list, stat and doctor on the module.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

sims=/sys/kernel/config/xpmu_sim
parameters=/sys/module/xpmu/parameters
nobody=(setpriv --reuid nobody --regid nogroup --clear-groups)

# put FILE VALUE
put() {
	echo "$2" >"$1"
}

# put_for_now FILE VALUE
put_for_now() {
	defer put "$1" "$(<"$1")"
	put "$1" "$2"
}

# make_sim GPU [MODEL]: a device with the counters jobs and own. Each GPU keeps its name.
make_sim() {
	mkdir "$sims/$1" "$sims/$1/jobs" "$sims/$1/own"
	defer rmdir "$sims/$1/jobs" "$sims/$1/own" "$sims/$1"
	put "$sims/$1/own/scope" task
	put "$sims/$1/model" "${2:-listed}"
	put "$sims/$1/live" 1
}

setup() {
	[[ -d $sims ]] || modprobe xpmu_sim
	make_sim card
}

test_stat_counts_gpu_beside_cpu() {
	run xpmu stat --json -o - -- sh -c "echo 5 >$sims/card/jobs/add; (echo 2 >$sims/card/own/add)"
	assert_equal "$(pick 'select(.simulated) | .counter, .value, .scope, .status')" \
		"sim_0.jobs 5 device exact sim_0.own 2 task exact"
	assert_between "$(pick 'select(.counter == "cpu.task_clock").value')" 1 1e12
}

test_task_counts_are_cut_off_where_the_target_gains_privileges() {
	run xpmu stat --json -o - -e sim_0.jobs,sim_0.own,task-clock setpriv --euid 65534 true
	assert_equal "$(pick .status)" "exact blocked blocked"
	assert_match "$(pick .reason)" setuid
}

test_stat_repeats() {
	echo 0 >"$TEST_TMP/n"
	run xpmu stat -r 3 --json -o - -e xpmu_sim_0/jobs/ -- sh -c \
		"read n <$TEST_TMP/n; echo \$((n + 10)) >$TEST_TMP/n; echo \$n >$sims/card/jobs/add"
	assert_equal "$(pick '.value, .stddev, .runs')" "10 10 3"
}

test_stat_intervals_add_up_across_removal() {
	run xpmu stat -I 50 --json -o "$TEST_TMP/out" -e sim_0.jobs -- sh -c "
		for n in 1 2 3; do echo \$n >$sims/card/jobs/add; sleep 0.1; done
		echo 0 >$sims/card/live
		until [ \$(grep -c '\"gone\"' $TEST_TMP/out) -ge 2 ]; do sleep 0.1; done"
	assert_equal "$(jq -r '[([.[].value] | add), .[-1].status, (.[-1].value | type)] | join(" ")' \
		"$TEST_TMP/out")" "6 gone null"
}

test_unlisted_devices_need_force() {
	make_sim odd unlisted
	run xpmu stat -e sim_1.jobs,sim_0.jobs true
	assert_match "$stderr" 'sim_1.jobs +device +blocked'
	assert_match "$stderr" 'xpmu: sim_1.jobs: sim/sim/unlisted/.* is not on the allowlist'
	assert_equal "$(<"$sims/odd/calls")" 0

	run xpmu doctor
	assert_equal "$status" 1
	assert_match "$stdout" 'problem +sim_1 +sim on odd is blocked: .*allowlist'
	assert_match "$stdout" 'ok +sim_0 +sim on card has 2 simulated counters'

	run xpmu stat --mode force --json -o - -e sim_1.jobs sh -c "echo 4 >$sims/odd/jobs/add"
	assert_equal "$(pick '.value, .status')" "4 exact"
}

test_a_device_that_was_busy_is_counted_in_full_next_time() {
	put "$sims/card/fault" fail
	run xpmu stat --json -o - -e sim_0.jobs true
	assert_match "$(pick '.status, .reason')" '^blocked the source did not start'
	put "$sims/card/fault" none
	assert_equal "$(</sys/class/xpmu/sim_0/state)" idle
	run xpmu doctor --csv
	assert_match "$stdout" 'problem,sim_0,[^:]*when last tried: the source did not start'
	run xpmu stat --json -o - true
	assert_equal "$(pick 'select(.simulated) | .counter, .status')" \
		"sim_0.jobs exact sim_0.own exact"
}

test_a_switched_off_counter_names_its_switch() {
	put_for_now /sys/class/xpmu/sim_0/counters/jobs/enable 0
	run xpmu stat --json -o - -e sim_0.jobs true
	assert_match "$(pick '.status, (.value | type), .reason')" \
		'^disabled null .*/sys/class/xpmu/sim_0/counters/jobs/enable'
}

test_doctor_says_that_the_cpu_is_off() {
	put_for_now /sys/class/xpmu/cpu/mode off
	run xpmu doctor
	assert_match "$stdout" 'problem +cpu .* is off: its mode is off'
}

test_list_shows_devices_and_keeps_text_text() {
	make_sim '=a,"b'
	run xpmu list sim_0
	assert_match "$stdout" $'^GPU card\nsim_0: sim listed.*; idle; runs in kernel; .*SIMULATED'
	assert_match "$stdout" 'sim_0.own +task +count +available'
	run xpmu list --csv --devices
	assert_match "$stdout" $'\n"\'=a,""b",sim_'
	run xpmu list --json --devices
	assert_equal "$(pick 'select(.state != "gone").gpu')" 'card =a,"b cpu'
}

test_an_ordinary_user_gets_what_the_system_allows() {
	put_for_now /proc/sys/kernel/perf_event_paranoid 2
	run "${nobody[@]}" xpmu stat --json -o - -e sim_0.jobs,page-faults true
	assert_equal "$status" 0
	assert_equal "$(pick '.status, (.value | type), .user_only')" \
		"blocked null false exact number true"
	assert_match "$(pick .reason)" 'CAP_PERFMON.*parameters/group.*perf_event_paranoid is 2'

	run "${nobody[@]}" xpmu doctor
	assert_equal "$status" 1
	assert_match "$stdout" 'problem +access +the module admits only CAP_PERFMON'

	put_for_now "$parameters/group" 1234
	run "${nobody[@]}" xpmu list sim_0
	assert_match "$stdout" 'usermod -aG 1234.*sim_0.jobs +device +count +blocked'
}

test_the_group_reads_but_does_not_force() {
	make_sim odd unlisted
	put_for_now /proc/sys/kernel/perf_event_paranoid 2
	put_for_now "$parameters/group" "$(id -g nobody)"
	run "${nobody[@]}" xpmu stat --mode force --json -o - -e sim_0.jobs,task-clock,sim_1.jobs true
	assert_equal "$(pick .status)" "exact exact blocked"
	assert_match "$(pick .reason)" CAP_SYS_ADMIN
	run "${nobody[@]}" xpmu stat -p 1 --json -o - -e sim_0.jobs,sim_0.own true
	assert_equal "$(pick .status)" "exact blocked"
}

test_a_user_namespace_does_not_help() {
	run "${nobody[@]}" unshare --map-root-user xpmu stat --json -o - -e sim_0.jobs true
	assert_match "$(pick '.status, .reason')" "^blocked .*user namespace"
}

test_doctor_knows_debians_paranoid_level() {
	[[ $XPMU_KERNEL != debug ]] || skip "only Debian's configuration has level 3"
	put_for_now /proc/sys/kernel/perf_event_paranoid 3
	run "${nobody[@]}" xpmu doctor
	assert_equal "$status" 3
	assert_match "$stdout" 'problem +perf +kernel.perf_event_paranoid is 3'
}

# Last, since it unloads the module. The kernel's switch cannot be turned back, so it is covered.
test_doctor_explains_a_missing_module() {
	local release

	release=$(uname -r)
	rmdir "$sims"/card/{jobs,own} "$sims/card"
	rmmod xpmu_sim xpmu
	run xpmu stat --json -o - -e task-clock true
	assert_equal "$(pick .status)" exact

	# shellcheck disable=SC2016 # for the inner shell
	run unshare --mount sh -ec '
		mount -t tmpfs none /lib/modules
		mount -t tmpfs none /sys/module
		mkdir -p /lib/modules/5.0/updates/dkms /sys/module/module/parameters
		: >/lib/modules/5.0/updates/dkms/xpmu.ko
		xpmu doctor || true
		mv /lib/modules/5.0 "/lib/modules/$1"
		echo Y >/sys/module/module/parameters/sig_enforce
		xpmu doctor' sh "$release"
	assert_equal "$status" 1
	assert_match "$stdout" "built only for other kernels than ${release%%+*}.*install linux-headers"
	assert_match "$stdout" 'installed but not loaded.*sig_enforce admits only modules signed'
}

run_tests "$@"
