#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Frame analysis on a made-up GPU (tests/frames/gpu.c), whose true times are known.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/browser.sh
. "$XPMU_SOURCE/tests/support/browser.sh"

fixtures=$XPMU_SOURCE/tests/fixtures

setup() {
	cd "$TEST_TMP"
	export XDG_CONFIG_HOME=$TEST_TMP TMPDIR=$TEST_TMP
	unset SteamAppId SteamGameId
}

# study MODEL [SETTING=VALUE...]: writes the capture `run`, and leaves its rows in $stdout.
study() {
	MODEL=$1 frames_model study run passes=3 "${@:2}"
	stdout=$(xpmu report --json run)
}

# cell DRAW VARIANT FILTER
cell() {
	pick "select((.draw | tostring) == \"$1\" and .variant == \"$2\") | $3"
}

test_times_are_the_true_ones() {
	study '' variants=viewport-1x1,msaa-4x,control
	assert_equal "$(cell 1 baseline '.frame, .mean_ns, .stddev_ns, .estimated, .clock, .call')" \
		'60 10000 0 false gpu 101'
	assert_equal "$(cell all baseline '.mean_ns, .repeats')" '30010 5'
	assert_equal "$(cell 1 viewport-1x1 '.percent, .verdict')" '10 faster'
	assert_equal "$(cell 1 msaa-4x '.percent, .verdict')" '190 slower'
	assert_equal "$(cell all control '.percent, .verdict')" '100 same'
	assert_equal "$(cell all control .checksum)" "$(cell all baseline .checksum)"
	assert_no_match "$(cell all viewport-1x1 .checksum)" "$(cell all baseline .checksum)"
	assert_match "$(xpmu report --csv run)" \
		$'^frame,draw,variant,mean_ns,stddev_ns,verdict,[^\n]*\n60,all,baseline,30010,0,same,'
	assert_match "$(xpmu report --csv --counters run)" $'\n60,all,vertices,9000,'
}

test_each_limit_gets_its_verdict() {
	local case

	for case in vertices:vertex=40 fill-rate:fill=40 shading:shade=40 texturing:texture=40 \
		bandwidth:target=40 cpu:program=5000 shading:program=500 cpu-calls:cpu=400; do
		study "${case#*:} noise=0.02" repeat=3
		assert_equal "$(cell all baseline .bound)" "${case%:*}"
	done
	assert_match "$(xpmu report run)" $'Verdict: +Bound by the CPU[^\n]*\nTry: +Make fewer calls'
	study 'fill=40 draws=50 noise=0.2' repeat=2 passes=1
	assert_equal "$(cell all baseline .bound)" fill-rate 'under much noise'
	study '' variants=msaa-4x
	assert_match "$(xpmu report run)" 'No verdict: that needs the variant no-draws'
}

test_a_shader_that_cannot_be_replaced_is_not_taken_for_fill() {
	local case

	for case in 'pixels:keeps=1' 'shading:keeps=0' 'fill-rate:keeps=1 fixed'; do
		study "${case#*:} shade=40 heavy=1" repeat=2 variants=viewport-1x1,simple-shader,no-draws
		assert_equal "$(cell all baseline .bound)" "${case%:*}" "the verdict on ${case#*:}"
	done
}

test_a_replay_that_is_far_quicker_than_its_program_says_so() {
	study waits=16000 variants=no-draws repeat=2
	assert_match "$(xpmu report run)" 'took the traced program 16.0 ms, and the replay only 0.0 ms'
	study waits=1000 variants=no-draws repeat=2
	assert_no_match "$(xpmu report run)" 'traced program'
	# This much could be the tracer's.
	study 'draws=500 fill=0 shade=1 vertex=0 program=5000' repeat=2 passes=1
	assert_equal "$(cell all baseline .bound)" shading
	assert_match "$(xpmu report run)" 'The replay is bound by shading, but the program may be'
}

test_the_advice_starts_with_what_has_paid() {
	study target=40 repeat=2
	assert_match "$(xpmu report run)" 'Try: +Here, targets-16bit saves 60%. Use smaller'
}

test_what_the_layer_may_cost_is_not_marked_as_slower() {
	local case

	# With msaa-4x, each draw takes its fill again.
	for case in 'n/a:fill=1 software' 'slower:fill=2 software' 'slower:fill=1' 'n/a:fill=1 vertex=0 cpu=100'; do
		study "${case#*:} shade=0 draws=5" variants=msaa-4x repeat=2 clock=gpu
		assert_equal "$(cell all msaa-4x .verdict)" "${case%:*}" "the verdict with ${case#*:}"
	done
}

test_the_cost_of_small_draws_is_put_down_to_their_calls() {
	local case

	for case in cpu-calls:vertices=4 vertices:vertices=3000 'vertices:vertices=4 vertex=40' \
		'cpu-calls:vertices=0 software' vertices:vertices=0 \
		'cpu-calls:vertices=4 vertex=1 bind=12'; do
		study "${case#*:} vertex=10 shade=0" repeat=2 clock=gpu \
			variants=viewport-1x1,simple-shader,no-draws
		assert_equal "$(cell all baseline .bound)" "${case%:*}" "the verdict on ${case#*:}"
	done
}

test_one_heavy_draw_among_200_is_the_only_hot_one() {
	study 'draws=200 heavy=137 noise=0.05' variants=none
	assert_equal "$(pick 'select(.hot) | .draw')" 137
	assert_match "$(xpmu report run)" $'CALL\n +137 hot '
	study 'draws=200 noise=0.05' variants=none
	assert_equal "$(pick 'select(.hot) | .draw')" ''
}

test_noise_is_not_marked_and_a_slowdown_is() {
	local seed marks false_runs=0 found=0 noise

	for seed in {1..20}; do
		MODEL="draws=200 slow=77 noise=0.05 seed=$seed" frames_model study run passes=5 \
			variants=control,textures-half "seed=$seed"
		marks=$(xpmu report --csv run | awk -F, '$6 ~ /er$/ { print $3 ":" $2 ":" $6 }')
		[[ $marks != *control* ]] || false_runs=$((false_runs + 1))
		[[ $marks != *textures-half:77:slower* ]] || found=$((found + 1))
	done
	note "false marks in $false_runs runs of 20; the slowdown found in $found"
	assert_between $false_runs 0 3
	assert_between $found 16 20
	# Without the test, noise alone would have marked some draws.
	noise=$(xpmu report --csv run | awk -F, '$3 == "control" && ($7 > 103 || $7 < 97)' | wc -l)
	assert_between "$noise" 1 200
}

test_passes_are_interleaved_in_a_seeded_order() {
	local first

	order() {
		study '' variants=1,2,4,5,9 repeat=2 "$@"
		sqlite3 run 'SELECT variant FROM frame_passes WHERE timing = 0' | tr -d '\n'
	}
	first=$(order seed=1)
	assert_equal "$(order seed=1)" "$first"
	assert_no_match "$(order seed=2)" "$first"
	assert_equal "$(fold -w5 <<<"$first" | while read -r round; do
		grep -o . <<<"$round" | sort | tr -d '\n' && echo
	done | uniq -c | xargs)" '6 01235'
}

test_one_repeat_claims_nothing() {
	study '' repeat=1
	assert_equal "$(cell all viewport-1x1 '.verdict, .stddev_ns, .percent < 11')" 'n/a  true'
	assert_match "$(xpmu report run)" 'cannot be told apart from noise'
}

test_void_passes_are_run_again() {
	local fault

	for fault in reversed=2 constant=2 disjoint=2 throttled=2; do
		study "$fault" variants=control passes=1
		assert_equal "$(cell all baseline '.mean_ns, .stddev_ns, .repeats')" '30010 0 5' "$fault"
		assert_equal "$(cell 2 control '.mean_ns, .stddev_ns')" '10000 0' "$fault"
		assert_match "$(xpmu report run)" 'discarded and run again: (19|20)'
	done
}

test_a_timer_may_wrap() {
	study wrapped variants=none
	assert_equal "$(pick .mean_ns)" '30010 10000 10000 10000'
	assert_no_match "$(xpmu report run)" discarded
}

test_a_broken_timer_is_an_error() {
	MODEL=reversed=1 assert_fails 'ran backwards in 11 passes in a row' frames_model study run
	MODEL=constant=1 assert_fails 'stood still in 11 passes.*--clock wall' frames_model study run
	MODEL=disjoint=1 assert_fails 'was disjoint in 11 passes' frames_model study run
	[[ ! -e run ]]
	study constant=1 variants=none clock=wall
	assert_equal "$(cell all baseline '.mean_ns, .clock')" '30010 wall'
}

test_deferred_work_is_noticed_and_isolated() {
	local way

	for way in deferred lumped; do
		study "$way draws=20 heavy=7" variants=none
		assert_equal "$(pick 'select(.hot) | .draw, .mean_ns, .estimated')" '7 202000 true' $way
		assert_equal "$(cell all baseline '.mean_ns, .estimated')" '390010 false'
		assert_match "$(xpmu report run)" 'the GPU defers work'
		assert_equal "$(xpmu report --csv --render-passes run | tail -n 1)" 60,0,0,19,390000,false
	done
}

test_what_does_not_apply_says_why() {
	study crash variants=msaa-2x,filter-point,no-blending,mipmaps,no-draws
	assert_equal "$(cell all msaa-2x '.verdict, .reason')" 'n/a the model has no such mode'
	assert_equal "$(cell all filter-point '.verdict, .mean_ns, .reason')" 'n/a  the model says so'
	assert_equal "$(cell 0 no-blending .verdict) $(cell 1 no-blending .verdict)" 'n/a same'
	assert_equal "$(cell all mipmaps '.verdict, .reason')" 'n/a the replayer died (Killed)'
	assert_equal "$(cell all no-draws .verdict)" faster
}

test_variants_can_be_combined_and_limited() {
	study '' variants=simple-shader+msaa-4x draws=2,0
	assert_equal "$(pick 'select(.variant == "msaa-4x+simple-shader") | .mean_ns')" \
		'20010 5000  5000'
	assert_match "$(xpmu report run)" 'limited to 0,2'
}

test_a_variant_may_need_its_own_process_or_a_pass_may() {
	study apart variants=msaa-4x,control
	assert_equal "$(cell 1 msaa-4x '.percent, .verdict')" '190 slower'
	assert_equal "$(sqlite3 run 'SELECT count(*) FROM frame_passes WHERE series AND NOT variant')" 30
	study once variants=no-draws repeat=2
	assert_equal "$(cell all no-draws .verdict)" faster
	assert_match "$(xpmu report run)" 'cannot be drawn twice in one process \(the model has worn'
}

test_driver_counters_obey_safe_mode() {
	counters() {
		study "$1" variants=control repeat=2 "mode=$2"
		assert_equal "$(cell all control .verdict)" same
		xpmu report --csv --counters run | awk -F, '$2 == 1 { printf "%s=%s ", $3, $4 }'
	}
	assert_equal "$(counters counters force)" 'vertices=3000 model_cycles=8 '
	assert_equal "$(counters counters off)" ''
	assert_equal "$(counters bad_counters default)" 'vertices=3000 '
	assert_match "$(xpmu report run)" 'blocked, because gl/model is not on the allowlist'
	assert_equal "$(counters bad_counters force)" 'vertices=3000 '
	assert_match "$(xpmu report run)" 'no counters of the driver: while they were read, the replayer died'
	assert_no_match "$(xpmu report run)" incomplete
}

test_frames_are_chosen_by_range() {
	study '' variants=none frames='98-200, 7' repeat=1
	assert_equal "$(pick 'select(.draw == "all") | .frame')" '7 98 99'
	assert_equal "$(xpmu report --csv --frames 98 run | cut -d, -f1 | uniq | xargs)" 'frame 98'
	study frames=5 variants=none
	assert_equal "$(cell all baseline .frame)" 4
	assert_fails 'no frame 100; the last is 99' frames_model study run frames=100
}

test_an_interrupted_run_keeps_its_passes() {
	local signal

	has_times() {
		[[ $(xpmu report --csv run 2>/dev/null) =~ 60,all,control,30010 ]]
	}
	for signal in TERM KILL; do
		rm -f run*
		MODEL=nap=5 frames_model study run variants=control passes=1000 &
		defer kill -9 $!
		wait_until 60 has_times
		kill -$signal $!
		wait $! || true
		has_times
		assert_match "$(xpmu report run)" 'incomplete: (it was interrupted|the recorder was killed)'
	done
}

test_a_kill_before_the_first_frame_leaves_only_the_old_capture() {
	echo old >run
	# shellcheck disable=SC2016 # for the inner shell
	xpmu frames --overwrite --live -o run -- sh -c 'kill -9 $PPID' || true
	assert_equal "$(echo *) $(<run)" 'run old'
	MODEL=frames=5 xpmu frames --overwrite --live -o run -- frames_model live
	assert_equal "$(echo *) $(xpmu report --csv run | grep -c ,all,)" 'run 4'
}

test_live_frames_are_timed_in_every_process() {
	MODEL='frames=30 nap=1' run xpmu frames --live -o run -- \
		sh -c 'frames_model live & frames_model live; wait; echo out; exit 3'
	assert_equal "$status $stdout" '3 out'
	run xpmu report --json --percentiles run
	assert_equal "$(pick '.frames, .p50_ms >= 1, .p50_ms <= .p99_ms, .p99_ms == .max_ms')" \
		'29 true true true 29 true true true'
	assert_equal "$(xpmu report --csv run | grep -c ,all,baseline,)" 58
}

test_a_live_program_has_cpu_counters_only_on_request() {
	export MODEL='frames=300 nap=1'
	xpmu frames --live -o plain -- frames_model live
	assert_no_match "$(xpmu report --csv --counters plain)" 'cpu\.'
	xpmu frames --live -e cpu.task_clock -o counted -- frames_model live
	assert_match "$(xpmu report --csv --counters counted)" 'cpu\.task_clock'
}

test_a_live_program_may_outlast_its_launcher() {
	MODEL='frames=1500 nap=1' xpmu frames --live -o run -- \
		sh -c 'frames_model live & until [ -e run-wal ] || ! kill -0 $!; do sleep 0.01; done'
	assert_equal "$(xpmu report --csv run | grep -c ,all,)" 1499
}

# The program starts once xpmu has reaped the launcher.
# shellcheck disable=SC2016 # for the inner shell
test_a_launcher_may_end_before_its_program_draws() {
	MODEL=frames=30 xpmu frames --live -o run -- \
		sh -c '(while kill -0 $$; do sleep 0.05; done; sleep 0.2; frames_model live &) 2>&- &'
	assert_equal "$(xpmu report --csv run | grep -c ,all,)" 29
}

test_only_what_the_command_left_is_waited_for() {
	has_said() {
		grep -q 'sh has ended; waiting .* Ctrl-C' said
	}
	xpmu frames --live -o run -- sh -c 'sleep 600 & echo $! >pid' 2>said &
	wait_until 60 has_said
	defer kill "$(<pid)"
	kill $!
	wait $! || true
	assert_match "$(<said)" 'showed no frame'
	assert_fails 'showed no frame' timeout 60 \
		sh -c 'sleep 600 >&- 2>&- & echo $! >pid; exec xpmu frames --live -o run -- true'
	kill "$(<pid)"
	assert_no_match "$stderr" waiting
}

test_no_live_frame_is_lost_at_any_rate() {
	MODEL=frames=50000 xpmu frames --live -o run -- frames_model live
	assert_equal "$(xpmu report --csv --percentiles run | tail -n 1 | cut -d, -f4)" 49999
}

test_a_live_program_survives_xpmu() {
	# shellcheck disable=SC2016 # for the inner shell
	MODEL='frames=500 nap=1' xpmu frames --live -o run -- sh -c \
		'frames_model live & sleep 0.1; kill -9 $PPID; wait $!; echo $? >status' || true
	wait_until 60 test -s status
	assert_equal "$(<status)" 0
}

test_live_draws_are_timed_under_an_override() {
	xpmu frames --override viewport-1x1 --draws 1 --every 8 -o run -- frames_model live
	run xpmu report --json run
	assert_equal "$(cell 1 viewport-1x1 '.frame, .mean_ns')" '8 1000 16 1000'
	assert_equal "$(cell 2 viewport-1x1 .mean_ns)" '10000 10000'
	run xpmu frames --override msaa-2x -o other -- frames_model live
	assert_match "$stderr" 'override was not on in frames_model: the model has no such mode'
}

test_percentiles_are_of_the_chosen_frames_that_were_not_slowed() {
	MODEL='frames=20 pass_nap=1000' xpmu frames --every 10 -o run -- frames_model live
	run xpmu report --json --percentiles run
	assert_equal "$(pick '.frames, .max_ms < 1000')" '19 true'
	run xpmu report --json --percentiles --frames 5-12 run
	assert_equal "$(pick '.frames, .max_ms < 1000')" '8 true'
	run xpmu report --json --percentiles --frames 10 run
	assert_equal "$(pick '.frames, .p50_ms >= 1000')" '1 true'
	MODEL='frames=21 nap=60' xpmu frames --live -o slow -- frames_model live
	run xpmu diff --json run slow
	assert_equal "$(pick .verdict)" worse
}

test_under_steam_the_game_runs_on_and_nothing_is_overwritten() {
	export SteamAppId=1 MODEL=frames=700
	xpmu frames -o run -- frames_model live
	xpmu frames -o run -- frames_model live
	run xpmu report --json run.2
	assert_equal "$(cell 0 baseline .frame) $(cell all baseline .frame | wc -w)" '600 699'
}

test_bad_requests_are_explained() {
	echo text >notes
	assert_fails 'showed no frame' xpmu frames -o run -- true
	assert_fails 'showed no frame' xpmu frames --live -o run -- true
	assert_fails 'notes is not a trace' xpmu frames -o run notes
	assert_fails 'cannot run absent' xpmu frames -o run -- absent
	assert_fails "no variant is called 'fast'" xpmu frames -o run --variants fast -- true
	assert_fails 'msaa-2x\+msaa-4x cannot be on' xpmu frames -o run --override 3,4 -- true
	assert_fails 'not a list of numbers' xpmu frames -o run --frames 9-3 -- true
	assert_fails 'not a whole number from 1' xpmu frames -o run --repeat 0 -- true
	assert_fails 'are for a replay' xpmu frames -o run --live --repeat 2 -- true
	assert_fails 'exists' xpmu frames -o notes -- true
	assert_equal "$(echo *) $(<notes)" 'notes text'
}

test_a_settings_file_adds_variants_and_verdicts() {
	mkdir xpmu
	printf '%s\r\n' 'Repeat: 3' 'variants: [Lean]' 'define:' \
		'- {name: lean, effects: [simple-shader, no-blending]}' 'verdicts:' \
		'- {name: mine, bound_by: fat, needs: [lean], share: saves_lean, advice: Diet.}' \
		>xpmu/frames.yaml
	study ''
	assert_equal "$(cell 1 lean '.percent, .repeats') $(cell all baseline .bound)" '30 3 mine'
	rm xpmu/frames.yaml
	refuses() {
		echo "$1" >bad.yaml
		assert_fails "$2" xpmu frames --settings bad.yaml --list
	}
	run xpmu frames --settings absent --list
	assert_equal "$status" 1
	refuses 'repeat: often' "bad.yaml: repeat: 'often' is not a whole number"
	refuses 'repeats: 3' 'bad.yaml: .*repeats'
	refuses 'mode: on' 'not default, force or off'
	refuses 'define: [{name: baseline, effects: [no-draws]}]' 'baseline cannot be changed'
	refuses 'verdicts: [{name: a, bound_by: b, share: saves_nothing}]' 'verdict a: .*saves_nothing'
}

test_two_captures_are_compared() {
	study 'noise=0.02 seed=1' variants=none && mv run a
	study 'noise=0.02 seed=2' variants=none && mv run b
	study 'noise=0.02 seed=3 heavy=1' variants=none frames=59-60
	xpmu diff a b
	run xpmu diff --json a run
	assert_equal "$status $(pick '.frame, .draw, .verdict')" \
		'1 60 all worse 60 0 same 60 1 worse 60 2 same'
	xpmu diff --fail-on worse run a
	MODEL=frames=200 xpmu frames --live -o fast -- frames_model live
	MODEL='frames=21 nap=60' xpmu frames --live -o slow -- frames_model live
	run xpmu diff --json fast slow
	assert_equal "$status $(pick '.frame, .verdict')" '1 mean worse'
	MODEL=frames=4 xpmu frames --live -o brief -- frames_model live
	run xpmu diff --json fast brief
	assert_equal "$status $(pick .verdict)" '2 n/a'
	assert_fails 'a live run cannot be compared with a replay' xpmu diff a fast
}

test_unlike_draws_get_no_verdict() {
	local case

	study 'noise=0.02 seed=1 fragments=1000' variants=none && mv run a
	for case in 'fragments=1010:worse' 'fragments=1100:n/a' 'fragments=0:n/a' 'vertices=6:n/a' ':worse'; do
		study "noise=0.02 seed=3 heavy=1 ${case%:*}" variants=none && mv run b
		run xpmu diff --json a b
		assert_equal "$(pick 'select(.draw == 1) | .verdict')" "${case#*:}" "$case"
	done
	LABEL=sky study 'noise=0.02 seed=3 heavy=0' variants=none
	run xpmu diff --json a run
	assert_equal "$(pick '.draw, .verdict')" 'all worse 0 n/a 1 same 2 same'
	assert_match "$stderr" 'get no verdict: 1$'
	study 'noise=0.02 draws=4' variants=none
	run xpmu diff --json a run
	assert_equal "$(pick .draw)" all
	assert_match "$stderr" 'compared only as a whole.*: 1$'
}

test_the_page_shows_a_replay() {
	local text='</script><img src=x onerror=alert(1)><b>{{data}}'

	LABEL=$text study 'draws=300 heavy=250' variants=viewport-1x1,simple-shader,no-draws,msaa-2x
	xpmu report --html page run
	browse frames-page.js
	saw errors '[]'
	saw markup 0
	saw sentence '"Bound by shading."'
	saw first '["250","hot modelDraw","200.0 µs","","10","30","0"]'
	saw marked 3
	saw 'rows, .allRows' $'200\n300'
	saw filtered "[\"$text modelDraw\"]"
	saw width 4
	saw picture '[true,"Other pixels than the baseline"]'
}

test_the_page_shows_a_live_run() {
	MODEL=frames=3000 xpmu frames --every 1000 -o run -- frames_model live
	xpmu report --html page run
	browse frames-page.js
	saw errors '[]'
	saw 'pace | test("^Frames 1 to 2999")' true
	saw first '["0"," modelDraw","10.0 µs",""]'
}

test_version_1_reads_exactly() {
	local name

	for name in frames frames-live; do
		sqlite3 $name <"$fixtures/capture-$name-v1.sql"
		{ xpmu report --csv $name && xpmu report --csv --counters $name; } |
			diff - "$fixtures/capture-$name-v1.csv"
	done
}

test_damage_is_noticed() {
	local change

	study '' variants=control
	for change in 'UPDATE frame_passes SET time_ns = 1 WHERE id = 3' \
		'DELETE FROM frame_passes WHERE id > 9' 'DELETE FROM frame_texts'; do
		cp run damaged
		sqlite3 damaged "$change"
		assert_fails 'the capture is damaged' xpmu report damaged
	done
}

run_tests "$@"
