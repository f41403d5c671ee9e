#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The files that xpmu metrics reads.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
	cd "$TEST_TMP"
	export XDG_CONFIG_HOME=$TEST_TMP/config
}

# reads TEXT FORMULAS 'VALUE STATUS...' [OPTION...]: TEXT is as for printf %b.
reads() {
	printf %b "$1" >in.csv
	run xpmu metrics --json -M "$2" in.csv "${@:4}"
	assert_equal "$stderr$(pick '.value, .status')" "$3" "$2 of '$1'"
}

# refuses TEXT FORMULAS EXTENDED_REGEX
refuses() {
	printf %b "$1" >in.csv
	assert_fails "$3" xpmu metrics -M "$2" in.csv
}

test_names_and_values_as_people_save_them() {
	local text

	for text in 'a,303000.5\nb,2' 'Name,Value\na,303000.5\nb,2\n' 'a\t303000.5\nb\t2' \
		'\xef\xbb\xbfRun 7\r\n\r\nCounter;Unit;Value\r\nA;x;303.000,5\r\n;;\r\n b ;y; 2 \r\n' \
		'# note, 1\n"a","303,000.5"\nb,2\nEnd of report' 'a = 303 000.5\rb = 2' \
		'sep=;\na;3,030005E+05\nb;2\nb;2' '303000.5,a\n2,b' 'a,b\n303000.5,2' ',a,303000.5\n,b,2'; do
		reads "$text" x=a/b '151500.25 exact'
	done
}

test_what_is_ambiguous_or_wrong_is_named() {
	refuses 'a;1.234\nb;2' a+b "line 1: '1.234' of a can be read in two ways.*--decimal"
	reads 'a;1.234\nb;2' a+b '1236 exact' --decimal ,
	reads 'a,1.234\nb,1.000.000' a+b '1001234 exact'
	reads 'a;1.234\nb;0.5' a+b '1.734 exact'
	refuses 'a,1\nb,12x' a+b "line 2: '12x' of b is not a number"
	reads 'a,1\nb,12x' a+1 '2 exact'
	refuses 'name,value\na,303,000' a+1 'line 2: .*more cells than the header'
	refuses 'a,303,000' a+1 'line 1: .*several values'
	refuses 'a,1\na,2' a+1 'line 2: .*second value'
	refuses 'frame,cpu,name,value\n1,0,a,5\n2,0,a,4\n1,1,a,1\n2,1,a,1' a+1 'line 4: .*second value'
	refuses 'scene,a,b\nx,3,1\n\n"y,2,1\nz,1,1' a+1 'line 4 has a quote that is never closed'
	refuses 'a,-1' a+1 'negative'
	refuses 'task-clock,5,ticks' task_clock+1 'unit other than'
	refuses 'time_s,a\n1,5\nsoon,5\n3,5' a/elapsed "line 3: the time 'soon'"
	refuses 'name,value\n' a+1 'has no counter values'
	refuses 'a\0,\0' a+1 'not a capture or UTF-8 text'
	assert_fails 'no metric used cylces.*no metric can be computed' xpmu metrics - <<<cylces,1
	assert_fails 'no metric used a\?+31m' xpmu metrics - <<<$'a\xc2\x9b31m,1'
	refuses 'a,1' 'a*2' "put blanks around the '\*'"
	assert_fails 'absent.csv: No such file' xpmu metrics absent.csv
}

test_columns_are_summed_and_gauges_averaged() {
	local text='Title\ntime (ms),scene,a,shader_cores\ns,-,-,-\n5000,x,30,9\n5500,y,10,9\n'

	reads "${text}Total,,40,18" a+0,shader_cores+0,a/elapsed '40 exact 9 exact 40 exact'
	reads "${text}6000,z,,9" a+0 '60 estimated'
	reads 'frame,counter,value\n1,a,6\n2,a,5\n1,b,1\n2,b,1\nTotal,a,11' a/b '5.5 exact'
	reads 'a,b\n1,2' a/elapsed ' not counted'
	reads 'a,b\n1,2' a/elapsed '4 exact' elapsed=0.25
}

test_a_row_of_zeros_at_time_0_is_the_start() {
	local text

	for text in 'time_s,a,gpu_busy\n0,0,0\n1,30,90\n2,10,80' 'time_ms,a,gpu_busy\n0,,\n1000,30,90\n2000,10,80' \
		'time_s,a,gpu_busy\n0,0,85\n1,30,90\n2,10,80' \
		'time_s,name,value\n0,a,0\n1,a,30\n2,a,10\n0,gpu_busy,0\n1,gpu_busy,90\n2,gpu_busy,80'; do
		reads "$text" a+0,elapsed+0,gpu_busy+0 '40 exact 2 exact 85 exact'
	done
	reads 'time_s,a,b\n0,0,5\n1,30,4' elapsed+0 '2 exact'
	reads 'time_s,a\n1,0\n2,30' elapsed+0 '2 exact'
	reads 'time_s,gpu_busy\n0,0\n1,90' gpu_busy+0 '45 exact'
}

test_running_totals_are_not_summed() {
	local text='time_s,a,b,gpu_busy\n5,10,7,30\n6,20,7,20\n7,30,7,30\n8,40,7,40' mixed

	refuses "$text" a+0 'in.csv: a never falls.*--rows totals or --rows intervals'
	reads "$text" gpu_busy+0 '30 exact'
	reads "$text" a+0,b+0,a/elapsed,gpu_busy+0 '30 exact 0 exact 10 exact 30 exact' --rows totals
	reads "$text" a+0,elapsed+0 '100 exact 4 exact' --rows intervals
	reads "$text\n9,,7,30" a+0 '40 estimated' --rows totals
	reads "$text\n9,20,7,30" a+0 '120 exact'
	assert_fails 'a falls, so it is no running total' xpmu metrics --rows totals -M a+0 in.csv

	text='time_s,cpu,a\n0,0,0\n0,1,0\n1,0,50\n1,1,1\n2,0,60\n2,1,2'
	refuses "$text" a+0 'never falls'
	reads "$text" a/elapsed '31 exact' --rows totals
	refuses 'frame,name,value\n1,a,5\n2,a,11\n3,a,18' a+0 'never falls'
	mixed=$(for i in {1..9}; do echo "$i,$((i % 2))"; done)
	refuses "a,b\n$mixed" a+0 'never falls'
	reads "a,b\n$mixed" b+0 '5 exact'

	# Totals that began long before the file, and that of a rare event.
	refuses "a\n$(seq 8000000 500 8002000)" a+0 'never falls'
	refuses "a\n$(seq 1000 10 1300)" a+0 'never falls'
	refuses 'a,b\n10,3\n20,3\n30,4' b+0 'b never falls'
}

# doubts TEXT FORMULAS 'VALUE STATUS...' NAMES
doubts() {
	reads "$1" "$2" "$3" --rows intervals
	run xpmu metrics --json -M "$2" in.csv
	assert_equal "$(pick '.value, .status')" "$3"
	assert_match "$stderr" "summed, but they never fall for $4"$'\n.*running totals.*--rows totals'
}

test_a_load_that_never_falls_is_summed_with_a_warning() {
	doubts 'a,b,c\n100,7,1\n200,7,2' a+b '314 exact' 'a, b'
	doubts 'a,b\n1,5\n2,4\n3,5' a+0 '6 exact' a
	doubts 'a\n1000\n1002\n1003' a+0 '3005 exact' a
	doubts 'a\n0\n58\n60\n60\n60' a+0 '238 exact' a
	doubts "a\n$(seq 1000 10 1190)" a+0 '21900 exact' a
	doubts "a,b\n$(for i in {100..111}; do echo "$i,$((i % 2))"; done)" a+b '1272 exact' a
	reads 'a,b\n5,1\n5,1' a+b '12 exact'
}

test_shares_are_averaged_and_times_summed() {
	local stat=time_s,counter,value,per_second,counted

	reads 'time_s,gpu_util\n1,30\n2,35\n3,30' gpu_bound '0 exact'
	reads 'a,b\n30%,1\n40%,1' a/b '17.5 exact'
	reads 'name,value\nperf_0.rcs0_busy_ns,95e7\nelapsed,1' gpu_util '95 exact'
	reads 'frame,name,value,unit\n1,a,30,%\n2,a,40,%' a+0 '35 exact'
	reads 'time_s,rcs0_busy\n1,95e7\n2,95e7' gpu_util '95 exact'
	reads "$stat\n1,power_offs,3,3,1\n2,power_offs,4,4,1" power_offs+0 '7 exact'
	reads 'name,value,unit\ndrm_0.busy_ns,950,ms\nelapsed,1,s' gpu_util '95 exact'
}

test_devices_are_not_mixed() {
	reads 'time_s,cpu,a\n1,0,3\n1,1,4\n2,0,1\n2,1,2' a/elapsed '5 exact'
	refuses 'time_s,gpu,gpu_busy\n1,0,95\n1,1,10' gpu_util 'line 3: .*second device'
	refuses 'device,a,b\ndrm_0,95,1\ndrm_1,10,1' a/b 'line 3: .*second device'
	refuses 'time_s,gpu,name,value\n1,0,a,1\n2,0,a,1\n1,1,a,5' a+0 'line 4: .*second device'
	reads 'time_s,gpu,gpu_busy\n1,0,95\n2,0,97' gpu_util '96 exact'
}

test_perf_stat() {
	local plain='# started on Mon\n\n2.50,msec,task-clock,2500000,100.00,0.9,CPUs utilized
		600,,cycles:u,100,100.00,,\n200,,instructions:u,100,50.00,0.33,insn per cycle
		,,,,,0.5,stalled cycles per insn\n<not supported>,,branches:u,0,100.00,,
		<not counted>,,branch-misses:u,0,0.00,,\n5000000,ns,duration_time:u,5000000,100.00,,'

	plain=${plain//$'\t'/}
	reads "$plain" cpi,cpu_load,branches+0,instructions_per_mispredict \
		'3 estimated 50 exact  unsupported  not counted'
	assert_equal "$(pick .reason | cut -d' ' -f1-4)" 'cpu.instructions:u was counted 50%'
	reads "$(tr , ';' <<<"$plain" | sed 's/\([0-9]\)\.\([0-9]\)/\1,\2/g')" cpu_load '50 exact'
	refuses '2,50,msec,task-clock,2500000,100,00\n600,,cycles,100,100,00' cpi 'LC_ALL=C'
	reads '600,,cycles,1.50%,100,10.00,,\n200,,instructions,0.10%,100,100.00,,' cpi '3 estimated'
	assert_equal "$(pick .finding)" '' "the finding on a tenth of the time"
	reads '600,,cycles,9,100.00\n200,,instructions:u,9,100.00' cpi ' not counted'
	reads '7,,xpmu_drm_0/jobs/,9,100.00\n7,,xpmu_drm_0/jobs/,9,100.00' jobs+0 '7 exact'
	reads '6,,cpu_core/cycles/,9,100.00\n2,,cpu_core/instructions/,9,100.00
8,,cpu_atom/cycles/,9,100.00\n1,,cpu_atom/instructions/,9,100.00' cpi '3 exact 8 exact'
	refuses 'oops,,cycles,9,100.00\n2,,instructions,9,100.00' cpi "line 1: 'oops' of cycles"
	reads 'CPU0,5,,cycles,9,100.00\nCPU1,6,,cycles,9,100.00' cycles+0 '11 exact'
	reads 'S0,4,5,,cycles,9,100.00\nS1,4,6,,cycles,9,100.00' cycles+0 '11 exact'
}

test_perf_stat_intervals() {
	local text=' 1.000,10,,cycles,9,100.00,,\n 2.000,<not counted>,,cycles,0,100.00,,\n'

	reads "$text 2.500,40,,cycles,9,100.00,,\n summary,50,,cycles,9,100.00,," cycles/elapsed \
		'20 exact'
	reads "$text 3.000,<not counted>,,cycles,0,0.00,," cycles+0 '15 estimated'
	refuses "$text 3.000,oops,,cycles,0,0.00,," cycles+0 "line 3: 'oops' of cycles"
}

test_real_perf_output() {
	local options expected

	perf stat -e page-faults true 2>/dev/null || skip "perf does not run here"
	for options in '-x,' '-x; -r 2' '-x, -I 20'; do
		# shellcheck disable=SC2086 # several options
		LC_ALL=C perf stat $options -o perf.csv -e task-clock,page-faults,cycles sleep 0.1
		expected=$(awk -F '[,;]' '{ for (i = 3; i <= NF; i++)
			if ($i ~ /^page-faults/) sum += $(i - 2) } END { print sum }' perf.csv)
		run xpmu metrics --json -M page_faults+0 perf.csv
		assert_equal "$(pick '.value, .status')" "$expected exact" "with $options, the faults"
	done
}

test_xpmu_stat() {
	local header=time_s,counter,value,per_second,scope,status,counted,simulated,all_tasks
	local text="$header\n1,drm_0.level,4,,device,exact,1,true,true
1,drm_0.jobs,0,0,device,stale,1,true,true\n1,cpu.task_clock,2e9,2e9,task,exact,1,false,true
1,drm_0.x,99,,metric,exact,1,true,true\n2,drm_0.level,6,,device,exact,1,true,true
2,drm_0.jobs,8,8,device,exact,1,true,true\n2,cpu.task_clock,2e9,2e9,task,exact,1,false,true"

	reads "$text" level+0,jobs/elapsed,x+0,cpu_load '5 exact 4 exact  not counted  not counted'
	assert_equal "$(pick .simulated)" 'true true false false'
	reads "${text/8,8,device,exact/8,8,device,saturated}" jobs+0 '8 saturated'
}

test_xpmu_report_and_top() {
	local series='time_s,interval_s,type,name,value,unit,status,counted,lost,simulated
6,1,counter,drm_0.busy_ns,5e8,ns,exact,1,0,false\n6,1,metric,drm_0.x,50,,exact,1,0,false
7,1,counter,drm_0.busy_ns,7e8,ns,exact,1,0,false\n7,1,metric,drm_0.x,70,,exact,1,0,false'

	reads "$series" gpu_util,x+0 '60 exact  not counted'
	reads 'type,name,value,status,simulated,elapsed_s\ncounter,a,6,exact,false,2' a/elapsed '3 exact'
	reads 'type,name,value\nmetric,a,6' a+0 '6 exact'
	xpmu top -n 1 -I 10 --csv -e page_faults >top.csv
	assert_fails 'rates of .xpmu top' xpmu metrics top.csv
}

test_what_stat_writes_reads_back() {
	xpmu stat -M cpu_load --csv -o stat.csv true
	grep -q 'task_clock,.*,exact' stat.csv || skip "this user may not call perf_event_open here"
	run xpmu metrics --json stat.csv
	assert_within "$(pick .value)" "$(awk -F, '$2 == "cpu.cpu_load" { print $3 }' stat.csv)" 1e-6
}

test_what_report_writes_reads_back() {
	local view expected

	make_capture run counters=5 noise=0.2 flaws=1
	expected=$(xpmu metrics --json -M 'c4 * c0 / elapsed' run | jq '.[].value')
	for view in --csv '--csv --series'; do
		# shellcheck disable=SC2086 # several options
		xpmu report $view run >in.csv
		run xpmu metrics --json -M 'c4 * c0 / elapsed' in.csv
		assert_within "$(pick .value)" "$expected" 0.01
	done
}

test_idle_time_is_no_load_in_any_file() {
	local file

	xpmu stat -a -e task-clock --csv -o stat.csv true
	grep -q 'task_clock,.*,exact' stat.csv || skip "this user may not count all tasks here"
	xpmu record -a -e task-clock -o run sleep 0.05
	xpmu report --csv run >totals.csv
	xpmu report --csv --series run >series.csv
	for file in run stat.csv totals.csv series.csv; do
		run xpmu metrics --json -M cpu_load $file
		assert_equal "$(pick .status)" 'not counted' $file
	done
}

test_a_gauge_is_weighed_by_its_intervals() {
	cat >in.csv <<-EOF
		time_s,counter,value,per_second,status,counted,simulated,interval_s
		3,drm_0.level,100,,exact,1,false,3
		4,drm_0.level,20,,exact,1,false,1
	EOF
	run xpmu metrics --json -M 'level + 0, elapsed + 0' in.csv
	assert_equal "$(pick .value)" '80 4'
	run xpmu stat -I 100 --json -o - -e cs sleep 0.25
	assert_within "$(jq 'map(.interval_s) | add' <<<"$stdout")" "$(jq '.[-1].time_s' <<<"$stdout")" 1e-6
}

test_a_capture_brings_its_own_metrics() {
	xpmu stat -e page_faults --csv -o stat.csv true
	grep -q 'page_faults,.*,exact' stat.csv || skip "this user may not call perf_event_open here"
	echo 'metrics: [{name: twice, formula: 2 * page_faults, advice: [{level: good, say: Fine.}]}]' \
		>own.yaml
	xpmu record -o run.xpmu --metric-file own.yaml -M twice -- true
	run xpmu metrics --json run.xpmu
	assert_equal "$(pick '.metric, .advice')" 'cpu.twice Fine.'
	run xpmu metrics --json -M 'twice / page_faults, elapsed > 0' run.xpmu
	assert_equal "$(pick .value)" '2 1'
	truncate -s 2000 run.xpmu
	assert_fails run.xpmu xpmu metrics run.xpmu
}

test_a_file_past_the_limit_is_refused_unread() {
	truncate -s $(((512 << 20) + 1)) in.csv
	assert_fails 'larger than 512 MiB' prlimit --data=$((64 << 20)) xpmu metrics in.csv
}

run_tests "$@"
