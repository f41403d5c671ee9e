#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Each input at its stated limit, past it, and at ten times its usual size, under a cap on memory
# and CPU time.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../../lib.sh"
# shellcheck source=tests/support/serve.sh
. "$XPMU_SOURCE/tests/support/serve.sh"

mib=$((1 << 20))

setup() {
	cd "$TEST_TMP"
	export XDG_CONFIG_HOME=$TEST_TMP/config
}

# capped MIB SECONDS ARGUMENT...: xpmu, with so much memory of its own and so much CPU time.
capped() {
	prlimit "--data=$(($1 * mib))" "--cpu=$2" xpmu "${@:3}"
}

# A refusal is quick, small and an error of xpmu's own. It is not a signal or a lack of memory.
refuses() {
	run capped 64 2 "${@:2}"
	assert_between "$status" 1 125 "the status of 'xpmu $2', after '${stderr:0:300}',"
	assert_match "${stderr:0:2000}" "$1"
	assert_no_match "${stderr:0:2000}" 'out of memory|Cannot allocate'
}

# repeat COUNT FORMAT: the format may have the number from 1 as %d.
repeat() {
	awk -v count="$1" -v format="$2" 'BEGIN { for (i = 1; i <= count; i++) printf format, i, i }'
}

# pad FILE BYTES: fills a file up with comment lines.
pad() {
	{
		cat "$1"
		repeat $(($2 / 64 + 1)) "#$(repeat 62 x)\n"
	} >padded
	truncate -s "$2" padded
	mv padded "$1"
}

test_formulas() {
	assert_equal "$(capped 64 2 eval "$(repeat 2047 1+)10")" 2057
	refuses 4096 eval "$(repeat 2048 1+)1"
	refuses 4096 eval "$(repeat 20480 1+)1"
	assert_equal "$(capped 64 2 eval "$(repeat 63 '(')1$(repeat 63 ')')")" 1
	refuses 64 eval "$(repeat 640 '(')1$(repeat 640 ')')"
	refuses 64 eval -- "$(repeat 4000 '!')1"
}

# Each uses the last one twice, so this would take 2^32 steps if none were remembered.
chain() {
	awk -v count="$1" 'BEGIN { print "metrics:\n  - {name: m0, formula: \"1\"}"
		for (i = 1; i <= count; i++) printf "  - {name: m%d, formula: m%d + m%d}\n", i, i - 1, i - 1 }'
}

test_metrics_that_use_metrics() {
	chain 30 >chain.yaml
	assert_equal "$(capped 64 2 eval --metric-file chain.yaml m30)" $((1 << 30))
	chain 320 >chain.yaml
	refuses '32 deep' eval --metric-file chain.yaml m320
}

test_files_of_metrics() {
	{
		echo metrics:
		repeat 60000 '  - {name: m%d, formula: a * %d}\n'
	} >many.yaml
	pad many.yaml $((4 * mib))
	assert_equal "$(capped 256 10 eval --metric-file many.yaml m60000 a=2)" 120000
	echo >>many.yaml
	refuses '4 MiB' eval --metric-file many.yaml 1
	refuses '4 MiB|regular' eval --metric-file /dev/zero 1
	echo "metrics: $(repeat 1000000 '[')" >nested.yaml
	refuses nested.yaml eval --metric-file nested.yaml 1
}

# Those that are shipped count too, and then those of the machine and its GPUs.
test_the_number_of_metrics() {
	local fits=65000 too_many=65536 count

	while ((count = (fits + too_many) / 2, count > fits)); do
		echo "metrics: [$(repeat $count '{name: m%d, formula: "%d"},')]" >many.yaml
		run capped 256 10 eval --metric-file many.yaml m$count
		if ((status)); then
			assert_match "$stderr" 'more than 65536 metrics'
			too_many=$count
		else
			assert_equal "$stdout" $count
			fits=$count
		fi
	done
	assert_between $fits 65001 65534 "the room"
}

test_the_parts_of_a_metric() {
	local start='metrics: [{name: m1, formula: "1",' rule='{when: value > %d, level: good, say: Hm.},'

	echo "$start meaning: $(repeat 1024 x), advice: [$(repeat 16 "$rule")]}]" >full.yaml
	assert_equal "$(capped 64 2 eval --metric-file full.yaml m1)" 1
	echo "$start meaning: $(repeat 1025 x)}]" >long.yaml
	refuses '1024 bytes' eval --metric-file long.yaml 1
	echo "$start advice: [$(repeat 17 "$rule")]}]" >rules.yaml
	refuses 16 eval --metric-file rules.yaml 1
}

test_catalogs() {
	printf 'gpus: [Mali-T1]\ncounters:\n  - {name: a, block: tiler, index: 4}\n' >one.yaml
	pad one.yaml $((4 * mib))
	assert_equal "$(capped 64 5 eval --catalog ./one.yaml --gpu T1 a a=1)" 1
	echo >>one.yaml
	refuses '4 MiB' eval --catalog ./one.yaml --gpu T1 a a=1
	echo "gpus: [$(repeat 255 T%d,)T0]
include: mali-g77" >gpus.yaml
	assert_equal "$(capped 64 5 eval --catalog ./gpus.yaml --gpu T0 gpu_active gpu_active=1)" 1
	sed -i 's/T0/T0, T256/' gpus.yaml
	refuses 256 list --catalog ./gpus.yaml
	echo "gpus: [T1]
counters: [&a {name: a, block: tiler, index: 4, unit: $(repeat 100000 x)}$(repeat 1000 ', *a')]" >copies.yaml
	run capped 128 2 list --catalog ./copies.yaml
	assert_match "$stderr" '64 MiB'
	mkdir database
	repeat 1000000 '<a>' >database/Mali-ProductInfo.xml
	refuses 'ProductInfo.*64 deep' eval --catalog ./database --gpu T1 a a=1
}

test_csv_files() {
	local row

	row=$(repeat 31 1000000,)1000000
	echo "a,$(repeat 30 c%d,)b" >values.csv
	repeat $((512 * mib / (${#row} + 1) - 1)) "$row\n" >>values.csv
	assert_match "$(capped 1100 120 metrics --csv -M f=a/b values.csv)" 'f,1,'
	truncate -s $((512 * mib + 1)) values.csv
	refuses '512 MiB' metrics values.csv
}

test_names_in_a_csv_file() {
	repeat 16384 'c%d,%d\n' >values.csv
	assert_match "$(capped 64 5 metrics --csv -M f=c16384/c2 values.csv)" 'f,8192,'
	repeat 163840 'c%d,%d\n' >values.csv
	refuses '16384 names' metrics values.csv
	repeat 163840 '%d,' >values.csv
	refuses '16384 cells' metrics values.csv
}

# reply_to HEADER_BYTES [CURL_OPTION...]: the status of a scrape, or 000 if it was cut off.
reply_to() {
	curl -q --silent --noproxy '*' --max-time 60 -o /dev/null -w '%{http_code}' \
		-H "Padding: $(repeat "$1" x)" "${@:2}" "http://$address/metrics" || :
}

test_requests_and_connections() {
	local fd

	serve_start prlimit "--data=$((64 * mib))" --cpu=5 xpmu serve --listen 127.0.0.1:0 \
		--timeout 10m -e page_faults
	assert_equal "$(reply_to 8000)" 200
	assert_match "$(reply_to 8192) $(reply_to 81920)" '^400 (400|000)$'
	truncate -s $((128 * mib)) body
	assert_match "$(reply_to 1 -X GET -T body)" '413|000'
	for _ in {1..640}; do
		exec {fd}<>"/dev/tcp/${address/://}"
		printf 'GET /metrics HTTP/1.0\r\nPadding: %08000d' 0 >&"$fd"
	done
	assert_equal "$(reply_to 1)" 200
	assert_between "$(find "/proc/$server/fd" -lname 'socket:*' | wc -l)" 64 70 "its sockets"
	serve_stop
}

test_exclusion_lists() {
	repeat 600000 'libgame.so!function_%d\n' >list
	pad list $((16 * mib - 4096))
	capped 512 10 exclude import list
	assert_equal "$(capped 512 10 exclude export | grep -c function_)" 600000
	rm -r config
	pad list $((17 * mib))
	refuses '16 MiB' exclude import list
}

test_selections() {
	refuses 255 stat -e "$(repeat 2560 a)" -- true
	assert_equal "$(capped 64 2 stat --mode off --csv -o - -e "$(repeat 8192 '{cs},')" true | wc -l)" 8193
	refuses 1024 stat -e "$(repeat 1025 '{faults},')" -- true
	refuses '8192|8,192' stat -e "$(repeat 8192 '{cycles},'){cycles}" -- true
	refuses 'to 100000,' record -o capture -F 10000000 -e task_clock -- true
}

test_frame_settings() {
	refuses 64 frames -o capture --frames "$(repeat 640 %d0,)1" -- true
	refuses 64 frames -o capture --draws "$(repeat 640 %d0,)1" -- true
	{
		echo terms:
		repeat 2560 '  - {name: t%d, formula: "%d"}\n'
	} >settings.yaml
	refuses 256 frames --settings settings.yaml --list
}

test_the_variants_of_a_run() {
	echo "define: [$(repeat 64 '{name: v%d, effects: [mipmaps]},')]" >settings.yaml
	capped 64 2 frames --settings settings.yaml --variants "$(repeat 63 v%d,)" --list >/dev/null
	refuses '63 variants' frames --settings settings.yaml --variants "$(repeat 64 v%d,)" --list
	refuses '63 variants' frames --settings settings.yaml -o capture -- true
}

test_the_draws_of_a_frame() {
	export MODEL='draws=100000 noise=0.05 frames=3'
	prlimit "--data=$((256 * mib))" --cpu=30 frames_model study many variants=1,14,17 passes=1
	capped 256 10 report many >/dev/null
	capped 256 10 report --html page many
	capped 256 10 diff many many >/dev/null
	assert_equal "$(capped 256 10 report --csv many | wc -l)" $((4 * 100001 + 1))
	capped 256 10 frames --every 2 -o live -- frames_model live
	assert_equal "$(capped 256 10 report --csv live | grep -c ,modelDraw,)" 100000
	# The real layers leave out the later draws. This one does not, and is cut off.
	MODEL='draws=1000000 frames=3' run capped 256 10 frames --every 2 -o over -- frames_model live
	assert_match "$stderr" 'more draws or counters than xpmu takes'
}

test_an_hour_of_live_frames() {
	MODEL='frames=518400 draws=2000' capped 512 30 frames --every 600 -o hour -- frames_model live
	capped 512 10 report hour >/dev/null
	capped 512 10 report --html page hour
	assert_equal "$(capped 512 30 report --csv hour | grep -c ,all,)" 518399
}

# Ten minutes of 64 counters at 1 kHz, with 60,000 frames.
test_a_long_capture_of_counters() {
	make_capture long counters=64 samples=600000 hz=1000 noise=0.1 brackets=1
	capped 256 30 report long >/dev/null
	capped 256 30 report --brackets long >/dev/null
	capped 256 30 report --html page long
	capped 256 30 report --html page -M c2/c3 long
	capped 256 30 report --perfetto trace long
	capped 256 30 diff long long >/dev/null
	assert_equal "$(capped 256 30 report --frames --csv long | wc -l)" 60001
}

test_a_capture_of_many_functions() {
	awk 'BEGIN {
		print "thread|1|main"
		for (i = 0; i < 200000; i++) printf "function|f%d|f%d|/src/f.c|%d|\n", i, i, i
		for (i = 0; i < 200000; i++) {
			printf "edge|0|0|%d|%d|10|5|9|%d|70\n", i - 1, i, 70 * (200000 - i)
			printf "edge|0|0|%d|%d|1|5|5|0|0\n", i * 7919 % 200000, i
		}
	}' | make_profile many
	capped 512 20 report many >/dev/null
	capped 512 20 report --flame --csv many >/dev/null
	capped 512 20 report --html page many
	capped 512 20 diff many many >/dev/null
	assert_equal "$(capped 512 20 report --table --csv many | wc -l)" 200001
}

# Two million calls, half of them in one stack.
test_a_large_callgraph() {
	awk 'BEGIN {
		print "thread|1|main\nfunction|f|f|||\nfunction|g|g|||\nrun|4000000|0|0"
		for (i = 0; i < 1000000; i++)
			printf "call|0|0|0|%d|0|%d|%d|%d\n", i - 1, i, 4000000 - i, 4000000 - 2 * i
		for (i = 1000000; i < 3000000; i += 2) printf "call|0|0|1|999999|0|%d|%d|1\n", i, i + 1
	}' | make_profile calls
	capped 1024 30 report calls >/dev/null
	capped 1024 30 report --html page calls
	capped 1024 30 report --perfetto trace calls
}

test_the_limits_of_a_callgraph() {
	refuses 512M callgraph -o run --buffer 513M main -- true
	refuses 128K callgraph -o run --buffer 127K main -- true
	# The largest buffer holds 8.4 million calls.
	run capped 1500 60 callgraph -o run --buffer 512M scene_empty -- calls empty 10000000
	assert_match "$status $stderr" '^0 .*recorded 83[0-9]{5} calls.*was full at 512 MiB'
	capped 64 20 report run >/dev/null
	capped 64 20 report --html page run
	assert_between "$(stat -c %s page)" 1 $((20 * mib)) "the size of the page"
}

# functions_called PREFIX COUNT: in assembly. Each is one return, after so many NOPS.
functions_called() {
	repeat "$2" ".globl $1%d; .type $1%d, %%function\n"
	repeat "$2" "$1%d: .rept ${NOPS:-0}; nop; .endr; ret; .size $1%d, 1 + ${NOPS:-0}\n"
}

test_the_matches_of_a_callgraph() {
	local name

	[[ $(uname -m) == x86_64 ]] || skip "the program is x86-64's"
	# The one that is called is the first of the matches, and then the last.
	for name in f1 f1024; do
		{
			NOPS=15 functions_called f 1024
			NOPS=15 functions_called g 1
			echo ".globl main; main: call g1; call $name; xor %eax, %eax; ret"
		} | gcc -x assembler -z noexecstack -o program -
		capped 256 10 callgraph --overwrite -o graph 'f[0-9]*' -- ./program
		assert_equal "$(capped 64 2 report --json graph | jq -r 'map(.function) | join(" ")')" $name
	done
	refuses 'more than 1024' callgraph -o over '[fg][0-9]*' -- ./program
}

test_the_counters_of_a_callgraph() {
	local four=cs,faults,minor-faults,major-faults

	capped 256 10 callgraph -o graph -e $four scene_empty -- calls empty 1000
	assert_equal "$(capped 64 2 report --csv graph | head -n 1 | grep -o _inclusive | wc -l)" 4
	refuses 'at most' callgraph -o over -e $four,migrations scene_empty -- calls empty 1000
}

# Stepping so far would take half an hour, so the trace is generated. It loads 25 million ints.
test_the_longest_instruction_trace() {
	prlimit "--data=$((64 * mib))" --cpu=60 make_itrace run 100000000 4
	run capped 64 60 report --json --view memory run
	assert_equal "$(pick '.executions, .bytes, .line_loads, .stride')" '25000000 100000000 1562500 4'
	capped 64 60 report run >/dev/null
	capped 64 90 report --html page run
	assert_between "$(stat -c %s page)" 1 $((2 * mib)) "the size of the page"
	assert_match "$(capped 64 600 report --csv --view steps run | tail -n 1)" '^99999999,'

	prlimit "--data=$((64 * mib))" --cpu=60 make_itrace run 100000001 4
	refuses damaged report run
}

test_the_limits_of_an_instruction_trace() {
	local pid

	refuses 100000000 itrace -o run --limit 100000001 main -- true
	[[ $(uname -m) == x86_64 ]] || skip "only there does one instruction touch a megabyte"
	capped 64 30 itrace -o run --limit 100000000 spin -- stepped spin >out 2>log &
	wait_until 60 grep -q spinning out
	pid=$(head -n 1 out)
	defer kill "$pid"
	wait_until 300 grep -q 'reached the limit' log
	assert_between "$(capped 64 30 report --json --view totals run | jq '.[0].bytes')" \
		$((16383 * mib)) $((16384 * mib)) "the bytes touched"
	refuses 262144 report --cache 262145 run
}

# marks OUTCOME ARGUMENT...: of `bracketed`, which has the same cap as its recorder.
marks() {
	run capped 2048 20 record --overwrite -o capture -e page-faults -- bracketed "${@:2}"
	assert_match "$status $stderr" "^0 .*frames: $1" "the outcome of ${*:2}"
}

test_the_limits_of_marks() {
	marks '1, lost: 0' steps 1 "$(repeat 640 x)"
	assert_match "$(capped 64 2 report --instances --csv capture)" $'\nx{63},'
	marks '64, lost: 576' deep 640
	marks '64, lost: 1152' series 640
	marks '8192, lost: 8' crowd 8200
	marks '1024, lost: 6' crowd 1030 processes
	marks '20000, lost: 0' names 20000
	assert_equal "$(capped 256 10 report --brackets --json capture | jq 'map(.bracket) | unique | length')" 4094
}

test_the_counters_of_a_marking_thread() {
	capped 256 10 record -o capture -e "$(repeat 8 '{cs},'){cs}" -- bracketed steps 1
	assert_match "$(capped 64 2 report --instances --csv capture | grep ^step,)" \
		'false(,[^,]*,exact){8},[^,]*,estimated.?$'
}

# instances_on_the_page: of ./capture.
instances_on_the_page() {
	capped 256 10 report --html page capture
	sed -n '/"instances":\[/,/]}/p' page | wc -l
}

test_the_brackets_of_a_page() {
	marks '20000, lost: 0' steps 20000
	assert_equal "$(instances_on_the_page)" 20000
	marks '20001, lost: 0' steps 20001
	assert_equal "$(instances_on_the_page)" 20000
}

test_the_brackets_of_a_trace() {
	local count

	for count in 500000 500001; do
		# In parts that fit into a thread's room, so that none is lost.
		capped 256 20 record --overwrite -o capture -e page-faults -- sh -c \
			"$(repeat 24 'bracketed steps 20000;') bracketed steps $((count - 480000))"
		capped 256 20 report --perfetto $count.json capture
		assert_equal "$(grep -c '"name":"step"' $count.json)" 500000
	done
	assert_equal "$(grep -oh 'longest [0-9]* of [0-9]*' 50000?.json)" 'longest 500000 of 500001'
}

test_the_limits_of_brackets_on_functions() {
	local patterns

	((!EUID)) || skip "uprobes need root"
	cp "$(type -P bracketed)" program
	run capped 256 10 record -o capture --bracket program:recurse -- ./program deep 10240
	assert_match "$status $stderr" "^0 .*frames: $((1024 + 64)), lost: $((2 * 10240 - 1024 - 64))"
	read -ra patterns <<<"$(repeat 65 '--bracket none:f%d ')"
	refuses 'at most 64 patterns' record -o many "${patterns[@]}" -- true
	run capped 256 10 record -o wide --bracket 'program:*' -- ./program steps 1
	assert_match "$stderr" 'names over 64 functions'
}

# Each of 64 patterns names 64 functions, and a library that comes later has one more. The kernel
# takes minutes to remove the probes.
test_the_functions_of_a_whole_recording() {
	local patterns i

	((!EUID)) || skip "uprobes need root"
	[[ $(uname -m) == x86_64 ]] || skip "the program is x86-64's"
	for i in {1..64}; do
		functions_called "f${i}_" 64
		echo ".text 1; $(repeat 64 "call f${i}_%d;") .text 0"
	done >many.s
	echo '.text 1; ret' | cat <(echo '.text 1; .globl call_all; call_all: .text 0') many.s - >all.s
	functions_called f1_late 1 | gcc -x assembler -z noexecstack -shared -o many.so -
	gcc -z noexecstack -o many all.s -xc - <<-END
		#include <dlfcn.h>
		void call_all(void);
		int main(void) { call_all(); ((void (*)(void))dlsym(dlopen("./many.so", RTLD_NOW), "f1_late1"))(); }
	END
	read -ra patterns <<<"$(repeat 64 '--bracket many:f%d_* ')"
	run capped 256 60 record -o capture -e task-clock "${patterns[@]}" -- ./many
	assert_match "$status $stderr" '^0 .*many.so: .*at most 4096 functions.*frames: 4096, lost: 0'
}

# hooked MIB SECONDS COMMAND...: the command has the same caps, and must succeed.
hooked() {
	run capped "$1" "$2" functions --overwrite -o capture -- "${@:3}"
	assert_equal "$status" 0 "the status, after '${stderr:0:300}',"
}

# calls_of FUNCTION
calls_of() {
	xpmu report --json --by function --filter "$1" capture | jq 'map(.calls) | add'
}

test_hooks_on_many_threads() {
	hooked 512 240 calls threads 150000
	assert_no_match "$stderr" 'are missing'
	assert_equal "$(calls_of short_lived)" 150000
}

test_hooks_on_many_busy_threads() {
	hooked 512 240 calls busy_threads 100000
	assert_no_match "$stderr" 'are missing'
	assert_equal "$(calls_of short_lived)" 10000000
}

test_hooks_on_busy_threads_with_few_addresses() {
	ulimit -v $((1 << 20))
	hooked 512 60 calls busy_threads 12000
	assert_no_match "$stderr" 'are missing'
	assert_equal "$(calls_of short_lived)" 1200000
}

# Each of 1,733 functions calls them all.
test_hooks_with_many_edges() {
	{
		echo 'extern void (*const all[])(int);'
		repeat 1733 'void f%d(int n) { while (n--) all[n](0); }\n'
		echo "void (*const all[])(int) = { $(repeat 1733 f%d,) };"
		echo 'int main(void) { for (int i = 0; i < 1733; i++) all[i](1733); }'
	} | gcc -xc -o edges -
	hooked 2048 60 taskset 1 ./edges
	assert_no_match "$stderr" 'are missing'
	assert_equal "$(calls_of f1733)" 1734
}

test_hooks_past_their_memory() {
	hooked 1024 60 prlimit --stack=$((512 * mib)) calls recursion 10000000
	assert_equal "$stdout" 10000000
	assert_match "$stderr" 'are missing'
}

test_hooks_in_handlers_within_handlers() {
	hooked 64 10 calls pile_up 8
	assert_no_match "$stderr" 'are missing'
	hooked 64 20 calls pile_up 80
	assert_equal "$stdout" 80
	assert_match "$stderr" 'are missing'
}

# Each fibre has three calls suspended.
test_hooks_with_many_fibres() {
	hooked 8192 60 calls many_fibres 100000
	assert_equal "$stdout $(calls_of after_yield)" '600000 300000'
}

test_hooks_on_a_large_program() {
	{
		repeat 300000 '.type f%d, %%function\n'
		repeat 300000 'f%d: nop; nop; nop; nop; nop; ret; .size f%d, 6\n'
		printf '.globl main; main: call f1; xor %%eax, %%eax; ret\n'
	} | gcc -x assembler -z noexecstack -o large -
	hooked 512 20 ./large
	assert_match "$stderr" 'hooked 299[0-9]{3} of'
	refuses 1024 callgraph -o graph 'f*' -- ./large
	refuses 'at most' functions -o counted -e cs,faults,minor-faults,major-faults,migrations -- true
}

run_tests "$@"
