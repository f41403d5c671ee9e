#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Stock perf, the way people type it.
# shellcheck disable=SC2016 # the targets expand their own variables
. "$(dirname "$0")/../lib.sh"
. "$(dirname "$0")/../sim.sh"

N=xpmu_sim_0/n/
export ADD=$SIM/gpu/n/add

setup() {
	sim_reload
	sim_set gpu/n add=1000000
	sim_set gpu/power kind=gauge unit=W scale=-3 add=2500
	sim_set gpu/a bank=1 rate=1000000
	sim_set gpu/b bank=1 rate=3000000
	sim_set gpu slots=1 live=1
}

perf_stat() {
	run perf stat -x, "$@"
	assert_equal "$status" 0 "perf's exit status"
}

# counts EVENT: its value on each line of perf's output, which has a time in front under -I.
counts() {
	awk -F, -v event="$1" '$3 == event { print $1 } $4 == event { print $2 }' <<<"$stderr"
}

sum() {
	awk '{ sum += $1 } END { print sum }'
}

test_list_shows_events() {
	run perf list pmu
	assert_match "$stdout" "$N"
	assert_match "$stdout" xpmu_sim_0/power/
}

test_a_command_alone_and_beside_a_task_event() {
	perf_stat -e $N -- sh -c 'echo 42 >$ADD'
	assert_equal "$(counts $N)" 42
	perf_stat -e $N,task-clock,$N -- taskset -c 1 sh -c 'echo 42 >$ADD'
	assert_equal "$(counts $N | xargs)" "42 42"
	assert_between "$(counts task-clock)" 0.01 100000
}

test_system_wide_counts_once() {
	perf_stat -a -e $N -- sh -c 'echo 42 >$ADD'
	assert_equal "$(counts $N)" 42
	perf_stat -C 1 -e $N -- sh -c 'echo 42 >$ADD'
	assert_equal "$(counts $N)" 42
}

test_repeats_and_groups() {
	perf_stat -r 3 -e "{task-clock,$N}" -- sh -c 'echo 42 >$ADD'
	assert_equal "$(counts $N)" 42
	assert_no_match "$stderr" WARNING
	perf_stat -a -e "{$N,cpu-clock}" -- sh -c 'echo 42 >$ADD'
	assert_equal "$(counts $N)" 42
}

test_forks_on_one_cpu_and_threads_count_once() {
	perf_stat -e $N,task-clock -- taskset -c 0 sim_load "$ADD" forks 4 250
	assert_equal "$(counts $N)" 1000
	perf_stat -e $N,task-clock -- sim_load "$ADD" threads 4 250
	assert_equal "$(counts $N)" 1000
}

test_attaching_to_four_threads_counts_once() {
	mkfifo "$TEST_TMP/gate" "$TEST_TMP/out"
	sim_load "$ADD" threads 4 250 "$TEST_TMP/gate" >"$TEST_TMP/out" &
	exec 3<"$TEST_TMP/out"
	read -r _ <&3
	perf_stat -e $N -p $! -- sh -c ": >$TEST_TMP/gate; cat <&3"
	assert_equal "$(counts $N)" 1000
}

test_a_target_that_never_wakes() {
	sleep 1000 &
	defer kill $!
	wait_until 30 grep -q '(sleep) S' "/proc/$!/stat"
	perf_stat -e $N -p $! -- sh -c 'sleep 0.5; echo 42 >$ADD; sleep 0.5'
	assert_equal "$(counts $N)" 42
}

test_intervals_advance_while_the_target_sleeps() {
	local event

	sim_set gpu live=0
	sim_set gpu/n rate=1000
	sim_set gpu live=1
	for event in $N,task-clock "{task-clock,$N}"; do
		perf_stat -I 400 -e "$event" -- sleep 2
		assert_between "$(counts $N | grep -c '^[1-9]')" 4 100 "intervals with a count"
		assert_between "$(counts $N | sum)" 2000 $((SECONDS * 1000 + 1000))
	done
}

test_a_gauge_is_integrated_in_its_unit() {
	perf_stat -a -e xpmu_sim_0/power/ -C 0 -- sleep 1
	assert_match "$stderr" ',W\*s,'
	assert_within "$(awk -F, '{ print $1 / $4 * 1e9 }' <<<"$stderr")" 2.5 5% "the mean power"
}

test_multiplexed_counters_arrive_scaled() {
	perf_stat -C 0 -e xpmu_sim_0/a/,xpmu_sim_0/b/ -- sleep 1
	assert_within "$(awk -F, 'NR == 1 { print $1 / $4 * 1e9 }' <<<"$stderr")" 1000000 10%
	assert_within "$(awk -F, 'NR == 2 { print $1 / $4 * 1e9 }' <<<"$stderr")" 3000000 10%
}

test_a_group_with_multiplexed_cpu_events_is_not_scaled_twice() {
	local others

	[[ $XPMU_KERNEL == debug ]] || skip "this guest has no CPU counters"
	others=$(printf ',instructions%.0s' {1..12})
	perf_stat -e "{instructions,$N}$others" -- sim_load "$ADD" threads 1 6000
	assert_between "$(awk -F, -v event=$N '$3 == event { print $5 }' <<<"$stderr")" 10 80 share
	assert_within "$(counts $N)" 6000 10%
}

# A member's period in a sample is what it counted since the last one.
test_a_member_of_a_sampled_group() {
	local periods

	run perf record -B -N --no-bpf-event -o "$TEST_TMP/data" -c 1000000 -e "{cpu-clock,$N}:S" \
		-- taskset -c 1 sh -c 'i=0; while [ $((i += 1)) -le 300 ]; do echo 1 >$ADD; done
			while [ $((i += 1)) -le 5000 ]; do :; done'
	assert_equal "$status" 0 "perf record's exit status"
	periods=$(perf script -i "$TEST_TMP/data" -F period,event | grep xpmu)
	assert_between "$(wc -l <<<"$periods")" 3 300 "samples with a count"
	assert_equal "$(sum <<<"$periods")" 300
}

test_counting_survives_cpu_hotplug() {
	local online=/sys/devices/system/cpu/cpu1/online

	defer sh -c "echo 1 >$online"
	perf_stat -a -e $N -- sh -c \
		"echo 1 >\$ADD; echo 0 >$online; echo 20 >\$ADD; echo 1 >$online; echo 300 >\$ADD"
	assert_equal "$(counts $N)" 321
	perf_stat -e $N -- taskset -c 1 sh -c \
		"echo 1 >\$ADD; echo 0 >$online; echo 20 >\$ADD; echo 1 >$online; echo 300 >\$ADD"
	assert_equal "$(counts $N)" 321
}

test_a_device_vanishes_and_returns_during_perf_stat() {
	perf_stat -a -e $N -- sh -c "echo 1 >\$ADD; echo 0 >$SIM/gpu/live; echo 20 >\$ADD
		echo 1 >$SIM/gpu/live; cat /sys/class/xpmu/sim_0/counters/n/value; echo 300 >\$ADD"
	assert_equal "$(counts $N)" 301
}

test_a_target_that_drops_its_privileges_can_fork() {
	chmod 666 "$ADD"
	perf_stat -e $N -- setpriv --reuid nobody --regid nogroup --clear-groups \
		sim_load "$ADD" forks 2 21
	assert_equal "$(counts $N)" 42
}

test_a_member_of_the_group_counts_its_own_command() {
	local paranoid=/proc/sys/kernel/perf_event_paranoid

	defer sh -c "echo $(<$paranoid) >$paranoid"
	echo 2 >$paranoid
	echo 4242 >/sys/module/xpmu/parameters/group
	chmod 666 "$ADD"
	run setpriv --reuid nobody --regid nogroup --groups 4242 \
		perf stat -x, -e $N -- sim_load "$ADD" forks 2 21
	assert_match "$stderr" "^42,,$N"
}

run_tests "$@"
