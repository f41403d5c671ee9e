#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016 # the dollar signs are the formulas' own
# The shipped metrics and users' own, through eval, metrics, stat -M and list.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/mali.sh
. "$XPMU_SOURCE/tests/support/mali.sh"

fpk='min(($MaliCoreCyclesFragmentFPKBActive / $MaliCoreCyclesFragmentActive) * 100, 100)'
core='min(($MaliCoreCyclesExecutionCoreActive / $MaliGPUCyclesGPUActive) * 100, 100)'

setup() {
	cd "$TEST_TMP"
	export XDG_CONFIG_HOME=$TEST_TMP/config
}

# compute 'NAME,VALUE...' [ARGUMENT...]
compute() {
	run xpmu metrics --json - "${@:2}" <<<"${1// /$'\n'}"
	assert_equal "$status" 0 "the exit status, with '$stderr',"
}

# field METRIC KEY: from xpmu metrics or xpmu stat.
field() {
	pick "select((.metric // .counter) == \"$1\").$2"
}

# shows METRIC VALUE [FINDING [ADVICE]]: VALUE is right to its last digit.
shows() {
	local decimals=${2#"${2%%.*}"}

	assert_equal "$(printf "%.$((${#decimals} ? ${#decimals} - 1 : 0))f" "$(field "$1" value)")" \
		"$2" "$1"
	assert_equal "$(field "$1" finding)" "${3-}" "the finding on $1"
	assert_match "$(field "$1" advice)" "${4:-.*}" "the advice on $1"
}

test_eval_prints_only_the_value() {
	run xpmu eval '-a^2 + max(1, b, 3)' a=2 b='a * 5'
	assert_equal "$status:$stdout:$stderr" 0:6:
	assert_equal "$(xpmu eval '2^53')" 9007199254740992
	assert_equal "$(xpmu eval '0.1 + 0.2')" 0.3
	assert_equal "$(xpmu eval cpu_cores)" "$(getconf _NPROCESSORS_ONLN)"
	assert_equal "$(xpmu eval 'branch_misses / elapsed' branch-misses=303,000 elapsed=2)" 151500
	run xpmu eval 'a / b' a=1 b=0
	assert_equal "$status:$stdout:$stderr" '0:n/a:xpmu: division by zero: b is 0'
	run xpmu eval 'a / b' a=1
	assert_equal "$stdout:$stderr" 'n/a:xpmu: missing input: b'
}

test_eval_refuses_mistakes() {
	assert_fails $'column 5: .*\n   1 \\+ \\* 2\n       \\^' xpmu eval '1 + * 2'
	assert_fails 'cycle: a -> b -> a' xpmu eval a a=b+1 b=a
	assert_fails 'a is given twice' xpmu eval a a=1 a=2
	assert_fails "'\\+' is not NAME=VALUE" xpmu eval 1 + 2
	assert_fails 'both drm_0 and drm_1' xpmu eval jobs drm_0.jobs=1 drm_1.jobs=2
	assert_equal "$(xpmu eval 'drm_0.jobs + drm_1.jobs' drm_0.jobs=1 xpmu_drm_1/jobs/=2)" 3
}

test_streamline_formulas_paste_in() {
	local means=(MaliCoreCyclesExecutionCoreActive=29.6 MaliGPUCyclesGPUActive=30.7)
	local today='max(min(($MaliShaderCoreCyclesExecutionCoreActive /
		$MaliConstantsShaderCoreCount / $MaliGPUCyclesGPUActive) * 100, 100), 0)'

	assert_within "$(xpmu eval "$fpk" MaliCoreCyclesFragmentFPKBActive=24.3 \
		'$MaliCoreCyclesFragmentActive=26.3')" 92.4 0.05
	assert_within "$(xpmu eval "$fpk" frag_fpk_active=24.3 MaliFragActiveCy=26.3)" 92.4 0.05
	for formula in "$core" "$today" execution_core_util; do
		assert_within "$(xpmu eval "$formula" "${means[@]}")" 96.4 0.05
		assert_within "$(xpmu eval "$formula" "${means[@]}" shader_cores=9)" 96.4 0.05
		assert_within "$(xpmu eval "$formula" EXEC_CORE_ACTIVE=266.4 gpu_active=30.7 \
			shader_cores=9)" 96.4 0.05
		run xpmu eval "$formula" exec_core_active=266.4 gpu_active=30.7
		assert_equal "$stdout:$stderr" 'n/a:xpmu: missing input: shader_cores'
	done
	assert_equal "$(xpmu eval '$MaliExternalBusBeatsReadBeats * ($MaliConstantsBusWidthBits / 8) /
		$ZOOM' l2_ext_read_beats=10 bus_bytes=16 elapsed_ms=500)" 320
}

test_every_old_name_is_a_counter_of_a_shipped_gpu() {
	local known name

	known=$(xpmu list --gpu G77 --csv && xpmu list --gpu G610 --csv)
	while read -r name; do
		assert_match "$known" ",$name,"
	done < <(grep -oP 'is: \KMali\w+' "$XPMU_SOURCE/userspace/catalogs/metrics/mali-names.yaml")
}

test_mali_worked_numbers() {
	compute 'MaliCoreCyclesFragmentFPKBActive,24.3 MaliCoreCyclesFragmentActive,26.3
		MaliCoreCyclesExecutionCoreActive,29.6 MaliGPUCyclesGPUActive,30.7
		prim_visible,303000 MaliGeomFaceXYPlaneCullPrim,390000 PRIM_CLIPPED,86000
		MaliPrimitiveCullingSampleTestCulledPrimitives,144000' --catalog mali-g77
	shows fpk_util 92.4 good 'full FPK buffer is good'
	shows execution_core_util 96.4 good
	shows total_primitives 923000
	shows culled_primitives 620000
	shows visible_rate 33 warning 'half visible is normal'
	shows facing_cull_rate 42 normal
	shows z_plane_cull_rate 16 warning 'missing CPU-side culling'
	shows sample_cull_rate 32 warning 'dense meshes. Simplify.*levels of detail.*10-15 pixels'

	compute 'prim_visible,50 prim_culled,50 prim_clipped,0 prim_sat_culled,0'
	shows visible_rate 50 normal 'half visible is normal'
	shows z_plane_cull_rate 0 good
}

test_a_nine_core_mali_model() {
	local number script="mali_do 'count 0 0 6 30700' 'count 1 0 11 303000' 'count 1 0 12 390000'
		mali_do 'count 1 0 13 86000' 'count 1 0 14 144000'"

	mali_add mali 0x90800000 major 11 minor 37 cores 0x3f7
	for number in 0 1 2 4 5 6 7 8 9; do
		script+=$'\n'"mali_do 'count 3 $number '{'26 29600','7 24300','4 26300'}"
	done
	run with_model xpmu stat --json -o - -M "mali,pasted=$core" -- bash -ec "$script"
	shows mali_0.shader_cores 9
	shows mali_0.exec_core_active 266400
	shows mali_0.execution_core_util 96.4 good
	shows mali_0.pasted 96.4
	shows mali_0.fpk_util 92.4 good
	shows mali_0.sample_cull_rate 32 warning
	assert_equal "$(field mali_0.fpk_util simulated)" true
	assert_match "$(field mali_0.overdraw reason)" 'division by zero: shaded_pixels is 0'
	assert_equal "$(pick '.counter' | tr ' ' '\n' | sort | uniq -d)" '' "what is listed twice"
}

test_mali_pixels_textures_and_bandwidth() {
	local counters='gpu_active,1e6 js0_tasks,100 js0_active,950000 js1_active,200000
		frag_warps,25600 exec_core_active,4e6 tex_filt_num_operations,1e6 tex_msgo_num_msg,1e6
		beats_rd_tex_ext,500000 l2_ext_read_beats,1e9 l2_ext_write_beats,1e7 l2_ext_ar_stall,4e5
		bus_bytes,16 l2_slices,2 elapsed,2'

	compute "$counters" --gpu G77
	shows fragment_queue_util 95.0 normal 'sets the pace'
	shows non_fragment_queue_util 20.0
	shows overdraw 4.00 warning 'front to back'
	shows texture_util 25.0
	shows texture_cycles_per_sample 0.250
	shows texture_bytes_per_cycle 8.0 warning mipmaps
	shows read_bandwidth 8000 warning
	shows write_bandwidth 80
	shows read_stall_rate 20.0 warning memory-bound
	compute "$counters iter_frag_active,7e5 iter_frag_ready_blocked,1e5" --gpu G610
	shows fragment_queue_util 60.0
	shows texture_cycles_per_sample 0.125
	# A warp's size is not guessed.
	compute "$counters"
	assert_equal "$(field overdraw metric)" ''
}

test_the_cpu_six() {
	local four='instructions,2e6 L1-dcache-load-misses,2e5 branches,4e5 branch-misses,1000'

	compute "$four cycles,5e6"
	assert_equal "$(pick .metric | wc -w)" 6
	shows cpu.clocks_per_instruction 2.50 warning
	shows cpu.instructions_per_data_miss 10.0 warning
	shows cpu.data_miss_weighted 20000 warning
	shows cpu.instructions_per_mispredict 2000 good
	shows cpu.branches_per_mispredict 400 good
	shows cpu.mispredict_weighted 0.50

	compute "$four duration_ticks,1e6" --catalog cpu
	assert_equal "$(pick .metric | wc -w)" 6
	shows cpu.clocks_per_instruction 0.50 good
	compute "$four cycles,n/a task-clock,1e6" clock_hz=3e9
	shows cpu.clocks_per_instruction 1.50
	assert_equal "$(field cpu.clocks_per_instruction status)" estimated
	compute "$four" clock_hz=3e9 elapsed=0.002
	shows cpu.clocks_per_instruction 3.00
}

test_a_metric_that_lacks_a_constant_is_named() {
	compute 'instructions,2e6 branch-misses,1000'
	assert_equal "$stderr" 'xpmu: duration_ticks=NUMBER would add cpu.clocks_per_instruction'
	compute 'exec_core_active,266.4 gpu_active,30.7 js0_active,30'
	assert_match "$stderr" 'shader_cores=NUMBER would add execution_core_util$'
	compute 'instructions,2e6 cycles,1e6'
	assert_equal "$stderr" ''
}

test_impossible_cpu_counts_get_no_advice() {
	compute 'instructions,1e6 cycles,0 branches,400 branch-misses,900 L1-dcache-misses,1e3'
	shows cpu.clocks_per_instruction 0
	shows cpu.branches_per_mispredict 0.44
	shows cpu.instructions_per_data_miss 1000 good
}

test_gx() {
	local counters='TC_MISS,20 TC_CHECK1_2,40 TC_CHECK3_4,30 TC_CHECK5_6,20 TC_CHECK7_8,10 CLOCKS,1000
		TX_IDLE,600 TX_MEMSTALL,150 VC_ALL_STALLS,50 FIFO_REQ,5e5 CALL_REQ,3e5 VC_MISS_REQ,2e5'

	compute "$counters CP_ALL_REQ,1e6" --catalog gx elapsed=2
	shows texture_cache_miss_rate 20.0 warning
	shows texture_idle_share 60.0 good
	shows texture_stall_share 15.0 warning
	shows vertex_cache_stall_share 5.0
	shows command_bandwidth 16.0
	shows command_request_error 0.0 good
	compute "$counters CP_ALL_REQ,8e5"
	shows command_request_error 25.0 warning disagree
	compute "$(sed -E 's/\w+,/GX_PERF1_&/g' <<<"$counters CP_ALL_REQ,1e6")" elapsed=2
	assert_equal "$stderr$(pick .value)" '20 60 15 5 16 0'
}

test_every_listed_metric_is_documented_and_complete() {
	local catalog name

	for catalog in cpu gpu drm load gx mali; do
		run xpmu list --catalog $catalog --json
		assert_equal "$(pick 'select(.better == null or .meaning == .formula).metric')" ''
		for name in $(pick .metric); do
			grep -qF "\`$name\`" "$XPMU_SOURCE/docs/metrics-catalog.md" ||
				fail "docs/metrics-catalog.md lacks $name"
		done
	done
	assert_match "$(xpmu list --gpu G610)" $'\nvertex_queue_util '
	assert_no_match "$(xpmu list --gpu G77 --metrics)" 'vertex_queue_util|gpu_active'
	assert_match "$(xpmu list)" $'\ncpu.clocks_per_instruction '
}

# products: a line for each, with its key in the database, a tab and its name.
products() {
	awk -F '[<>]' '$2 == "ProductInfo" { name = "" } $2 == "Name" && !name { name = $3 }
		$2 == "DatabaseKey" { print $3 "\t" name }' "$database/Mali-ProductInfo.xml"
}

test_arms_equations_match_awk_on_every_gpu() {
	local key gpu gpus=0 total=0 count

	need_database
	while IFS=$'\t' read -r key gpu; do
		awk -v "key=$key" -v seed=$((++gpus)) -f "$XPMU_SOURCE/tests/support/mali-oracle.awk" \
			"$database"/counterinfo/*.xml >oracle.awk
		awk -f oracle.awk >oracle.csv
		grep ^input, oracle.csv | cut -d, -f2- >inputs.csv
		xpmu metrics --catalog "$database" --gpu "$gpu" --csv inputs.csv \
			-M "$(grep ^derived, oracle.csv | cut -d, -f2 | paste -sd,)" >ours.csv
		count=$(awk -F, 'NR == FNR { ours[$1] = $2; next }
			$1 != "derived" { next }
			ours[$2] == "" || (ours[$2] - $3) ^ 2 > (1e-12 * $3) ^ 2 { print $2, ours[$2], $3 }
			{ count++ } END { print count }' ours.csv oracle.csv)
		assert_match "$count" '^[0-9]{2,}$' "$gpu: what differs, then the count,"
		((total += count))
		[[ $gpu != Mali-G77 ]] || assert_equal "$count" 103 "G77's equations"
	done < <(products)
	assert_equal $gpus 24 "the number of GPUs"
	note "$total equations of $gpus GPUs"
}

test_late_tests_follow_arms_formula_for_the_gpu() {
	need_database
	compute 'MaliFragLZSTestQd,40 MaliFragRastQd,100 MaliFragWarp,100' --catalog "$database" --gpu G725
	shows late_zs_rate 10.0
	compute 'MaliFragLZSTestQd,40 MaliFragRastQd,100 MaliFragWarp,100' --gpu G610
	shows late_zs_rate 40.0 warning
}

write_own() {
	cat >"$1" <<-'END'
		group: mine
		aliases: [{name: Draws, is: jobs}]
		metrics:
		  - name: draws_per_frame
		    formula: draws / frames
		    unit: draws
		    good: low
		    meaning: =Draws in a frame
		    advice:
		      - {when: value > limit, level: warning, say: Batch them.}
		  - {name: limit, hidden: true, formula: 100}
	END
}

test_users_add_metrics() {
	write_own own.yaml
	compute 'jobs,600 frames,3' --metric-file own.yaml
	shows draws_per_frame 200 warning 'Batch them'
	compute 'jobs,600 frames,3' --metric-file own.yaml -M 'mine,limit=300,jobs+1'
	shows draws_per_frame 200
	shows formula_1 601

	mkdir -p config/xpmu/metrics
	mv own.yaml config/xpmu/metrics
	assert_equal "$(xpmu eval draws_per_frame jobs=4 frames=2)" 2
	assert_match "$(xpmu metrics --csv - <<<$'jobs,1\nframes,1')" "\"'=Draws in a frame\""
	assert_equal "$(xpmu eval cpi cycles=6 instructions=2 'cpi=cycles-instructions')" 4
}

test_mistakes_in_yaml_are_placed() {
	echo 'metrics: [{name: a, formula: 1, advice: [{when: value >, level: good}]}]' >bad.yaml
	assert_fails 'bad.yaml: a: advice 1: column 8' xpmu eval 1 --metric-file bad.yaml
	echo 'metrics: [{name: a, formula: 1, good: hihg}]' >bad.yaml
	assert_fails 'bad.yaml: .*hihg' xpmu eval 1 --metric-file bad.yaml
	echo 'metrics: [{name: a, formula: b}, {name: b, formula: a}]' >bad.yaml
	assert_fails 'cycle: a -> b -> a' xpmu list --metrics --metric-file bad.yaml
	printf 'metrics: [&a {name: a, formula: 1, meaning: %0100000d}%s]' 0 \
		"$(printf ', *a%.0s' {1..9999})" >bad.yaml
	assert_fails 'expands to more than 64 MiB' xpmu eval 1 --metric-file bad.yaml
	printf %s 'metrics: [{name: a, formula: 1, meaning: "\x9b31m"}]' >bad.yaml
	assert_fails 'bad.yaml: a: a text has a control character' xpmu eval 1 --metric-file bad.yaml
	assert_fails 'absent.yaml: No such file' xpmu stat --metric-file absent.yaml true
}

need_task_clock() {
	[[ $(xpmu list --csv cpu.task_clock) == *,available,* ]] ||
		skip "this user may not call perf_event_open here"
}

test_stat_selects_what_a_metric_needs() {
	need_task_clock
	run xpmu stat --json -o - -r 3 -M 'kilo = page_faults / 1000' -- true
	assert_equal "$(pick '.counter, .scope, .runs')" 'cpu.page_faults task 3 cpu.kilo metric 3'
	assert_within "$(field cpu.kilo value)e3" "$(field cpu.page_faults value)" 1e-6
	assert_within "$(field cpu.kilo 'stddev * 1000')" "$(field cpu.page_faults stddev)" 1e-6
	run xpmu stat -e task-clock -M 'x=1/(page_faults*0)' true
	assert_match "$stderr" 'cpu.task_clock.*cpu.x +n/a .*division by zero: \(page_faults\*0\) is 0'
	run xpmu stat --json -o - -I 50 -M t=elapsed+0*task_clock -- sleep 0.2
	assert_within "$(jq '[.[] | select(.counter == "cpu.t").value] | add' <<<"$stdout")" \
		"$(jq '.[-1].time_s' <<<"$stdout")" 1e-6 "the sum of the intervals"
}

test_stat_refuses_before_it_runs_the_command() {
	assert_fails 'x: column 14: no counter or metric' xpmu stat -M 'x=page_faults/ typo' touch ran
	assert_fails "did you mean 'overdraw'" xpmu stat -M overdrwa touch ran
	assert_fails 'needs a gx device' xpmu stat -M texture_idle_share touch ran
	assert_fails 'needs a command or a process' xpmu stat -a -M cpu_load touch ran
	[[ ! -e ran ]] || fail "the command ran"
}

run_tests "$@"
