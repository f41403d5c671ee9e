#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# xpmu report and xpmu diff, mostly of made-up function summaries.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/profile.sh
. "$XPMU_SOURCE/tests/support/profile.sh"

setup() {
	export XDG_CONFIG_HOME=$TEST_TMP/config
	cd "$TEST_TMP"
	describe_game | make_profile game ./game 'a b'
}

# shows FILTER EXPECTED OPTION...
shows() {
	run xpmu report --json "${@:3}" game
	assert_equal "$(pick "$1")" "$2" "${*:3}"
}

test_version_1_reads_exactly() {
	local view

	sqlite3 v1 <"$XPMU_SOURCE/tests/fixtures/capture-functions-v1.sql"
	for view in --table --butterfly=mix --histogram=Game::frame --inlined --skipped --threads --modules; do
		xpmu report --csv "$view" v1
	done | diff - "$XPMU_SOURCE/tests/fixtures/capture-functions-v1.csv"
}

test_a_mean_lies_between_the_shortest_and_the_longest_call() {
	make_profile means <<-EOF
		thread|1|main
		function|moved
		function|recursive
		function|rounded
		edge|0|0|-1|0|2|900|1000|1400|1400
		edge|0|1|-1|0|0|1|0|500|500
		edge|0|0|-1|1|1|500|500|500|100
		edge|0|0|1|1|9|100|400|0|400
		edge|0|0|-1|2|2|9|9|20|20
	EOF
	run xpmu report --json means
	assert_equal "$(pick '.mean_ns | tostring')" "null null null 9"
	run xpmu report --json --by function --filter moved means
	assert_equal "$(pick '.mean_ns')" 950
}

test_the_summary_has_each_threads_top_five() {
	run xpmu report game
	assert_match "$stdout" '8 of 9 functions \(88.8%\).*20.0 ns.*subtracted.*this CPU lacks it'
	assert_match "$stdout" '"main" of made-up \(100\), affinity 0-3: 100 ms'
	assert_match "$stdout" '40.0 ms +40.0% +40.0 ms +1020  mix  /src/my game/mix.c:30'
	assert_match "$stdout" '1 thread ran no hooked function'
	assert_no_match "$stdout" $'idle|\e'
	shows .function "mix Game::frame(int) parse main parse_list mix audio" --summary
	shows .thread_name "main audio 1 idle" --threads
	assert_match "$(script -qec 'xpmu report game' /dev/null)" $'\e]8;;file:///src/my%20game/mix.c#30\e.mix.c:30\e]8;;'
}

test_the_main_thread_leads_a_longer_sleeper() {
	make_profile stripped <<-EOF
		thread|101|audio
		thread|100|main
		function|wait|wait
		function|made-up+0x10
		edge|0|0|-1|0|1|900|900|900|900
		edge|1|0|-1|1|1|800|800|800|800
	EOF
	assert_match "$(xpmu report stripped)" '"main".*"audio".*include waiting.*made-up is stripped'
	assert_no_match "$(xpmu report game)" stripped
}

test_the_table_has_a_row_for_each_function_thread_and_cpu() {
	run xpmu report --csv game
	assert_match "$stdout" '^function,thread,cpu,calls,inclusive_ns,exclusive_ns,'
	assert_match "$stdout" $'\nGame::frame\\(int\\),100,0,700,50000000,20000000,50,20,700,0,71429,50000,8000000,'
	assert_match "$stdout" $'\n"\'=</script>' "a name that starts like a formula"
	shows '.thread, .cpu, .calls' "100 0 1020 101 1 500" --filter MIX
	shows '.thread, .cpu, .calls, .inclusive_percent' "  1520 48" --filter 'm?x' --by function
	shows '.calls, .inclusive_ns, .exclusive_ns' "51 30000000 12000000" --filter parse --limit 1
}

test_filters_sorting_and_columns() {
	shows .function "mix audio" --thread 'AUDIO*'
	shows .exclusive_percent "80 20" --thread 101 --by function
	shows .function "mix audio Game::frame(int)" --cpu 1,5-7
	shows .function "Game::frame(int) main" --by function --min-inclusive 48% --filter a
	shows .function "Vec::operator[](int)" --filter '[]'
	shows .calls "200000 1520" --by function --sort calls --limit 2
	shows .min_ns "10 1000" --by function --sort min --reverse --limit 2
	assert_equal "$(xpmu report --csv --columns calls,Function --limit 1 game)" $'calls,function\n1020,mix'
	assert_match "$(xpmu report --limit 2 game)" 'and 7 more'
	assert_fails "no thread has the id or name 'gpu'" xpmu report --thread gpu game
	assert_fails "no column 'speed'" xpmu report --sort speed game
	assert_fails "no list of CPUs" xpmu report --cpu 3-1 game
	assert_fails "one view" xpmu report --flame --table game
	assert_fails "takes no filter" xpmu report --html page --thread main game
	assert_fails "is a capture" xpmu report --html game game
}

test_metrics_come_from_counters_and_missing_is_not_zero() {
	shows '.clocks_per_instruction, .clocks_per_instruction_inclusive' "2 3" --by function --filter frame
	run xpmu report --json --by function --filter frame game
	assert_equal "$(jq -c '.[0] | [.branch_misses_exclusive, .mispredict_weighted, has("data_miss_weighted")]' <<<"$stdout")" \
		'[null,null,false]'
	shows '.max_ns == null' true --filter script
	shows .twice 800 -M 'twice=2*instructions' --by function --filter frame

	printf '%s\n' counter\|{instructions,l1d_load_misses,branch_misses,branches}'|0' 'thread|1|t' 'function|f' \
		'edge|0|0|-1|0|1|9|9|9|9|0|1000|0|20|0|10|0|50' | make_profile game
	shows '.instructions_per_data_miss, .data_miss_weighted, .instructions_per_mispredict, .branches_per_mispredict,
		.mispredict_weighted' "50 0.4 100 5 0.1"
}

test_the_butterfly() {
	shows '.role, .function, .calls' "caller main 1 caller parse_list 50 self parse 51 callee parse_list 10 callee mix 20" \
		--butterfly parse
	shows '.function, .inclusive_percent' "audio 80 mix 80" --butterfly mix --thread 101
	shows 'select(.role == "self") | .calls' 200000 --butterfly 'Vec::operator[]'
	assert_fails "'odd' was not hooked: a jump lands" xpmu report --butterfly odd game
	assert_fails "did you mean 'Game::frame\(int\)'" xpmu report --butterfly frame game
}

test_the_histogram_shows_one_slow_call() {
	shows '.low_ns, .calls' "49152 990 57344 9 7340032 1" --histogram Game::frame
	shows .calls "1120 400" --histogram mix
	run xpmu report --histogram Game::frame game
	assert_match "$stdout" '7.34 ms +8.39 ms +1 +100.000 +# +spike'
	assert_match "$stdout" "callgraph -o callgraph.xpmu --slower-than 3670016ns 'Game::frame\(int\)' -- ./game 'a b'"
	describe_game | make_profile game
	assert_match "$(xpmu report --histogram mix game)" ' mix -p 100$'
}

test_the_offered_command_catches_the_spike() {
	xpmu functions -o real --module 'slow_*' -- sh -c 'exec slow_frame 1000'
	run xpmu report --histogram frame real
	assert_match "$stdout" "spike.*--module 'slow_\*' --slower-than"
	eval "$(grep '^  xpmu callgraph' <<<"$stdout")"
	assert_between "$(xpmu report --json callgraph.xpmu | jq '.[0].inclusive_ns')" 150000000 60000000000
}

test_the_flame_graph_folds_cycles_and_marks_estimates() {
	shows 'select(.stack | test("parse")) | .stack, .inclusive_ns / 1e6, .exclusive_ns / 1e6, .estimated' \
		"main;parse 30 12 false main;parse;mix 10 10 true main;parse;parse_list 8 8 true" --flame
	shows .stack "audio audio;mix" --flame --thread 101
	assert_match "$(xpmu report --flame game)" 'marked as estimated'
}

test_inlined_skipped_and_suggested() {
	shows '.function, .weight, .runs, .host' "clamp 7560 3520 mix clamp 7560 3520 Game::frame(int) peek 255 255 parse" --inlined
	shows '.function, .reason' "odd a jump lands in its first bytes" --skipped
	shows '.function, .hooks_ns' "Vec::operator[](int) 4000000" --suggest
	eval "$(xpmu report --suggest game | grep '^  xpmu exclude add')"
	assert_match "$(xpmu exclude export)" 'Vec::operator\[\]\(int\)'
}

test_the_editor_gets_the_path_as_text() {
	local path="$TEST_TMP/-a 'b' \$(touch owned).c"

	touch "$path"
	describe_game | sed "s,/src/my game/mix.c,$path," | make_profile game
	assert_equal "$(VISUAL='printf "<%s>"' EDITOR=false xpmu report --edit mix game)" "<+30><$path>"
	ln -s "$(type -P echo)" code
	assert_equal "$(VISUAL='' EDITOR=./code xpmu report --edit mix game)" "-g $path:30"
	[[ ! -e owned ]] || fail "the path was run"
	assert_fails 'no source line for audio' xpmu report --edit audio game
	assert_fails 'main.c: No such file' xpmu report --edit main game
}

test_damage_and_loss_are_reported() {
	local change

	for change in "DELETE FROM edges" "DELETE FROM functions WHERE id = 8" "UPDATE threads SET tid = 7" "DROP TABLE buckets"; do
		cp game damaged
		sqlite3 damaged "$change"
		assert_fails 'the capture is damaged' xpmu report damaged
	done
	{ describe_game && echo 'edge|0|0|9|0|1'; } | make_profile damaged
	assert_fails "of 'edges' makes no sense" xpmu report damaged
	{ describe_game && echo 'run|1000|12'; } | make_profile game
	run xpmu report --csv game
	assert_match "$stderr" '12 entries and exits were lost'
}

test_a_capture_with_no_calls_has_every_view() {
	local view

	echo 'thread|1|idle' | make_profile game
	for view in --summary --table --flame --inlined --skipped --suggest --html=page; do
		xpmu report "$view" game
	done
	assert_equal "$(xpmu report --json game | jq -c .)" '[]'
}

# timed FILE ELAPSED_NS NAME:CALLS:LOW_NS:HIGH_NS...: calls take evenly from LOW_NS to HIGH_NS.
timed() {
	local name calls low high index=0 row

	{
		printf '%s\n' "run|$2" 'thread|1|main'
		for row in "${@:3}"; do
			IFS=: read -r name calls low high <<<"$row"
			((calls)) || { echo "function|$name||||it is excluded" && index=$((index + 1)) && continue; }
			printf '%s\n' "function|$name" "bucket|0|$index|$low|$high|$calls" \
				"edge|0|0|-1|$index|$calls|$low|$high|$((calls * (low + high) / 2))|$((calls * (low + high) / 2))"
			index=$((index + 1))
		done
	} | make_profile "$1" ./game
}

# verdicts 'STATUS NAME:VERDICT...' ARGUMENT...
verdicts() {
	run xpmu diff --json "${@:2}"
	assert_equal "$status $(jq -r 'map("\(.function):\(.verdict)") | sort | join(" ")' <<<"$stdout")" "$1"
}

test_diff_tells_a_change_from_noise() {
	timed a 1000 steady:1000:9000:11000 noisy:6:0:4000000 once:1:9000000:11000000 tiny:10:10:20
	timed b 1000 steady:1000:10000:12000 noisy:6:0:4800000 once:1:10000000:12000000 tiny:10:100:200
	verdicts "0 noisy:same once:same steady:same" a a
	verdicts "1 noisy:unclear once:unclear steady:worse" a b
	verdicts "0 noisy:unclear once:unclear steady:better" --fail-on worse b a
	verdicts "0 noisy:unclear once:same steady:same" --threshold 15 a b
	verdicts "0 steady:same" --column calls a b
	timed b 1000 once:1:19000000:21000000 steady:0 new:5:900000:1000000
	verdicts "1 new:worse noisy:better once:worse steady:n/a" a b
	verdicts "2 steady:n/a" --filter steady a b
}

test_diff_can_go_by_the_call() {
	timed a 1000000000 physics:200:3900000:4100000 render:200:900000:1100000
	timed b 1000000000 physics:333:1900000:2100000 render:333:900000:1100000
	verdicts "1 physics:better render:worse" --rates a b
	verdicts "0 physics:better render:same" --rates --per-call --fail-on worse a b
	assert_equal "$(pick 'select(.function == "physics") | .a, .b')" '4000000 2000000'
	timed b 1000000000 physics:200:3900000:4100000 stall:1:800000000:1000000000
	verdicts "1 physics:same render:better stall:worse" --per-call a b
	assert_fails 'needs a time or a count' xpmu diff --per-call --column calls a b
}

test_diff_takes_no_shorter_run_for_a_slower_start() {
	timed long 2000000000 start:1:34000000:36000000 look_up:50:900000:1100000 load:1:9000000:11000000 \
		main:1:900000000:1100000000 draw:200:900000:1100000
	timed short 1000000000 start:1:36000000:38000000 look_up:50:900000:1100000 load:1:39000000:41000000 \
		main:1:400000000:600000000 draw:100:1900000:2100000
	verdicts "1 draw:worse load:worse look_up:unclear main:same start:unclear" --rates --min-share 0 long short
	verdicts "0 start:unclear" --rates --filter start short long
}

test_diff_takes_no_noise_in_a_shorter_run_for_a_slower_start() {
	timed long 3000000000 load:20:0:10000000
	timed short 1000000000 load:20:0:11000000
	verdicts "0 load:unclear" --rates long short
}

# ending_calls NAME ELAPSED TIME ENTRIES EXITS ABNORMAL_EXITS
ending_calls() {
	printf '%s\n' "run|$2" 'thread|1|main' 'function|work' "edge|0|0|-1|0|$4|1|0|$3|$3" "ends|$5|$6" |
		make_profile "$1" ./game
}

# The loop is under way from the start, or is entered and never left.
test_diff_judges_a_main_loop_by_its_rate() {
	local entries

	for entries in 0 1; do
		ending_calls "long$entries" 4000 800 $entries 0 0
		ending_calls "short$entries" 1500 900 $entries 0 0
		verdicts "1 work:worse" --rates "long$entries" "short$entries"
	done
}

test_diff_takes_no_start_that_throws_for_a_main_loop() {
	ending_calls long 4000 800 3 2 1
	ending_calls short 1500 800 3 2 1
	verdicts "0 work:unclear" --rates long short
}

# An interpreter's eval calls builtin, which calls eval again through apply; that alone calls work.
test_diff_allows_for_excluded_callees_below_a_recursive_call() {
	make_profile hooked ./game <<-EOF
		thread|1|main
		function|eval
		function|builtin
		function|apply
		function|work
		edge|0|0|-1|0|1|1|1|22300|100
		edge|0|0|0|1|1|1|1|22200|2000
		edge|0|0|1|2|1|1|1|20200|100
		edge|0|0|2|0|1|1|1|0|100
		edge|0|0|0|3|1|1|1|20000|20000
	EOF
	timed unchanged 1000 eval:0 builtin:1:22000:22400 apply:0 work:0
	verdicts "0 builtin:same" --filter builtin hooked unchanged
	timed slower 1000 eval:0 builtin:1:44000:44800 apply:0 work:0
	verdicts "1 builtin:worse" --filter builtin hooked slower
}

# random_calls SEED EXCLUDED: the same recursive calls for each seed, without the hooks of f1 to fEXCLUDED.
random_calls() {
	awk -v seed="$1" -v excluded="$2" '
		function call(callee, caller, depth,   is_hooked, owner, edge, time, left) {
			is_hooked = !callee || callee > excluded
			owner = is_hooked ? callee : caller
			edge = is_hooked ? caller "|" callee : edge_of[depth - 1]
			edge_of[depth] = edge
			time = int(10 ^ (3 + 3 * rand()))
			exclusive[edge] += time
			calls[edge] += is_hooked
			open[callee]++
			for (left = depth < 5 ? 1 + int(2 * rand()) : 0; left; left--)
				time += call(1 + int(9 * rand()), owner, depth + 1)
			if (!--open[callee] && is_hooked)
				inclusive[edge] += time
			return time
		}
		BEGIN {
			srand(seed)
			call(0, -1, 0)
			print "thread|1|main"
			for (i = 0; i < 10; i++)
				print "function|f" i (i && i <= excluded ? "||||it is excluded" : "")
			for (edge in calls)
				printf "edge|0|0|%s|%d|1|1|%d|%d\n", edge, calls[edge], inclusive[edge], exclusive[edge]
		}'
}

test_diff_finds_no_change_where_only_the_exclusions_differ() {
	local seed

	for seed in {1..40}; do
		random_calls "$seed" 0 | make_profile "all$seed" ./game
		random_calls "$seed" 5 | make_profile "some$seed" ./game
		run xpmu diff --json --min-share 0 "all$seed" "some$seed"
		assert_match "$(pick '.verdict')" '^((same|n/a) ?)+$' "seed $seed"
	done
}

test_diff_allows_for_a_callee_that_one_capture_excluded() {
	make_profile hooked ./game <<-EOF
		thread|1|main
		function|outer
		function|inner
		edge|0|0|-1|0|1|5000|5000|5000|1000
		edge|0|0|0|1|1|4000|4000|4000|4000
	EOF
	timed alike 1000 outer:1:4800:5000 inner:0
	timed slower 1000 outer:1:49000:51000 inner:0
	timed quicker 1000 outer:1:90:110 inner:0
	verdicts "2 inner:n/a outer:n/a" hooked alike
	verdicts "1 inner:n/a outer:worse" hooked slower
	assert_equal "$(pick 'select(.function == "outer").change_percent')" 900
	verdicts "1 inner:n/a outer:better" hooked quicker
}

# Of outer's 30000 more, inner explains 1000, and middle and helper 2000; both captures hooked leaf.
# Neither the number of threads matters, nor what else calls helper.
test_diff_allows_nothing_for_the_hooked_callees_of_an_excluded_one() {
	local threads thread caller callee inclusive exclusive

	timed slower 1000 outer:1:36000:38000 inner:0 middle:0 leaf:1:89000:91000 aside:0 below:0 helper:0
	for threads in 1 20; do
		{
			seq -f 'thread|%g|worker' "$threads"
			printf 'function|%s\n' outer inner middle leaf aside below helper
			while read -r caller callee inclusive exclusive; do
				for ((thread = 0; thread < threads; thread++)); do
					echo "edge|$thread|0|$caller|$callee|1|1|1|$((inclusive / threads))|$((exclusive / threads))"
				done
			done <<-EOF
				-1 4 60000 10000
				4 5 50000 49000
				5 6 1000 1000
				-1 0 100000 7000
				0 1 93000 1000
				1 2 92000 1900
				2 2 0 20
				2 1 0 20
				2 3 90000 90000
				2 6 60 60
			EOF
		} | make_profile hooked ./game
		run xpmu diff --json hooked slower
		assert_equal "$(pick 'select(.function == "outer") | .verdict, .change_percent')" 'worse 270'
	done
}

test_diff_judges_only_what_both_captures_hooked() {
	cat >job.c <<-EOF
		#include <unistd.h>
		#ifdef MORE
		void more(void) { sync(); }
		#endif
		void inner(void) { usleep(2000); }
		void outer(void) { inner(); }
		int main(void) { for (int i = 0; i < 10; i++) outer(); return 0; }
	EOF
	cc -o job job.c
	xpmu functions -o all -- ./job
	xpmu functions -o more --module job --module 'libc.so*' -- ./job
	run xpmu diff --json all more
	assert_equal "$(pick 'select(.function == "inner" or (.function | test("nanosleep"))) | .reason')" \
		'a callee is hooked in only one not hooked in the first'

	cp job before
	sed -i 's/inner/other/g' job.c && cc -o after job.c
	xpmu functions -o a --module before --symbol-path . -- ./before
	xpmu functions -o b --module after -- ./after
	run xpmu diff --json a b
	assert_equal "$(pick 'select(.function == "other").verdict')" worse 'a new function of a renamed program'

	cc -s -o job job.c && xpmu functions -o old -- ./job
	cc -s -o job -DMORE job.c && xpmu functions -o new -- ./job
	xpmu diff old old
	run xpmu diff --json old new
	assert_equal "$status $(jq -c 'map(.reason) | unique' <<<"$stdout")" \
		'2 ["it has no name, and the builds differ"]'
}

test_diff_takes_rates_and_refuses_other_kinds() {
	timed a 1000000000 work:1000:9000:11000
	timed b 2000000000 work:2000:9000:11000
	verdicts "1 work:worse" a b
	verdicts "0 work:same" --rates a b
	make_capture counters
	run xpmu diff counters a
	assert_match "$status $stderr" '^2 .*a capture of counters, not of functions'
	run xpmu diff --column branch_misses game game
	assert_match "$status $stderr" '^2 .*no values of branch_misses_exclusive'
}

run_tests "$@"
