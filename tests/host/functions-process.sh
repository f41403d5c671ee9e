#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Launching, attaching and letting go, and what happens to processes meanwhile.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/subject.sh
. "$XPMU_SOURCE/tests/support/subject.sh"

# A bootstrap that xpmu had no time to take away stays in the unused end of a page.
BOOTSTRAP_SIZE=112
as_nobody=(setpriv --reuid nobody --regid nogroup --clear-groups)

# Has `xpmu` run as an ordinary user, from a folder with the programs.
become_ordinary() {
	((EUID == 0)) || skip "it takes root to become another user"
	cd "$TEST_TMP"
	mkdir bin
	cp "$subject" "${plugins[@]}" .
	cp "$(command -v xpmu)" bin/real
	printf '#!/bin/sh\nexec %s %s "$@"\n' "${as_nobody[*]}" "$PWD/bin/real" >bin/xpmu
	chmod +x bin/xpmu
	PATH=$PWD/bin:$PATH
}

script() {
	printf '#!/bin/sh\n%s\n' "$2" >"$TEST_TMP/$1"
	chmod +x "$TEST_TMP/$1"
}

has_state() {
	[[ $(cut -d' ' -f3 /proc/"$pid"/task/*/stat | sort -u) =~ ^[$1]$ ]]
}

test_the_exit_status_is_passed_on() {
	run xpmu functions -o "$capture" -- subject count 1000 3
	assert_equal "$status $(leaves)" '3 1000'
	run xpmu functions -o "$capture.2" -- no-such-program
	assert_equal "$status $stderr" '127 xpmu: cannot run no-such-program: No such file or directory'
}

test_a_crash_keeps_the_data() {
	local signal

	ulimit -c 0
	for signal in 9 11; do
		run xpmu functions --overwrite -o "$capture" -- subject crash $signal
		assert_equal "$status $(leaves)" "$((128 + signal)) 500"
	done
}

test_children_count_for_themselves() {
	local program

	for program in subject subject_static subject_static_pie; do
		hook -- $program children
		assert_equal "$(leaves)" '6 10 20 30 40 50' "$program's calls"
		assert_equal "$(figure children calls exits)" '1 1'
		# A forked child is in the calls that its parent was in.
		assert_callers work 'children 8 count 2 work_in_clone 1'
	done
}

test_a_child_returns_into_a_probe() {
	hook -- subject handler-forks
	assert_equal "$(figure fork_in_handler calls)" 50
	hook -e task-clock -- subject handler-forks
}

test_a_thread_makes_an_exec() {
	local first_ends

	for first_ends in '' yes; do
		run xpmu functions --overwrite -o "$capture" -- subject thread-exec $first_ends
		assert_equal "$status $(leaves)" '5 15'
	done
}

test_libraries_follow_each_other_at_one_address() {
	local program

	for program in subject subject_static; do
		hook -- $program plugins "${plugins[@]}" "${plugins[0]}"
		assert_equal "$(uniq <<<"$printed" | wc -l)" 1 "the number of addresses"
		assert_equal "$(hooked_modules)" "plugin_a.so plugin_b.so $program"
		assert_callers work_a 'plugin_run 400 plugin_start 2'
		assert_callers work_b 'plugin_run 200 plugin_start 1'
	done
}

test_hooking_a_library_is_billed_to_no_function() {
	# strace holds xpmu up for a second at one of the writes that hook the library.
	run strace -o "$TEST_TMP/log" -y -e trace=pwrite64 xpmu functions -o "$capture" -- subject count 1
	run strace -o /dev/null -e trace=pwrite64 \
		-e "inject=pwrite64:delay_enter=1s:when=$(($(grep -c '/mem>' "$TEST_TMP/log") + 1))" \
		xpmu functions --overwrite -o "$capture" -- subject plugins "${plugins[0]}"
	assert_match "$stderr" 'calls in [1-9][0-9]*\.[0-9]* s'
	stdout=$(xpmu report --json --by function "$capture")
	assert_between "$(figure plugins inclusive_ns)" 1 500000000 "the time with dlopen()"
}

test_loading_a_library_starts_no_search_for_fibres() {
	cc -xc -o "$TEST_TMP/loader" - <<-'EOF'
		#include <dlfcn.h>
		#include <signal.h>
		#include <sys/mman.h>
		#include <unistd.h>
		/* The gap puts the library out of the reach of all earlier hooks. */
		int main(int count, char **words) {
			signal(SIGALRM, _exit);
			mmap(NULL, 4UL << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			return !dlopen(words[1], RTLD_NOW);
		}
	EOF
	cc -O2 -shared -fPIC -xc -o "$TEST_TMP/large.so" - \
		<<<'char room[1 << 28]; int get(int i) { return room[i]; }'
	run strace -o "$TEST_TMP/log" -e trace=openat xpmu functions -o "$capture" -- \
		"$TEST_TMP/loader" "$TEST_TMP/large.so"
	assert_equal "$status $(hooked_modules)" '0 large.so loader'
	assert_no_match "$(<"$TEST_TMP/log")" pagemap
}

test_scripts_and_launchers_are_passed_over() {
	script start "dirname \$0; subject count 5 && exec subject count 6"
	hook -- "$TEST_TMP/start"
	assert_equal "$(hooked_modules) $(leaves)" 'subject 5 6'
	hook -- env X=1 timeout 60 subject count 7
	assert_equal "$(hooked_modules) $(leaves)" 'subject 7'
}

test_a_system_program_is_hooked_if_it_is_the_command() {
	hook -- basename a/b
	assert_equal "$printed $(hooked_modules)" 'b basename'
	hook -- env X=1 timeout 60 basename a/b
	assert_equal "$(hooked_modules)" basename
	script start 'dirname a/b; exec basename a/b'
	hook -- "$TEST_TMP/start"
	assert_equal "$(hooked_modules)" basename
}

test_process_and_module_choose() {
	script start 'dirname a/b; subject count 5; subject_static count 6'
	hook --process '*_static' -- "$TEST_TMP/start"
	assert_equal "$(hooked_modules) $(leaves)" 'subject_static 6'
	hook --process dirname -- "$TEST_TMP/start"
	assert_equal "$(hooked_modules)" dirname
	hook --module '*_b.so' -- subject plugins "${plugins[@]}"
	assert_equal "$(hooked_modules) $(figure work_b calls)" 'plugin_b.so 201'
}

test_an_installed_program_has_its_own_libraries() {
	unshare -rm true || skip "no namespace can be made here"
	script start "mount -t tmpfs none /usr/libexec && cd /usr/libexec && mkdir game other &&
		cp $subject ${plugins[0]} game && cp ${plugins[1]} other &&
		exec game/subject plugins game/plugin_a.so other/plugin_b.so"
	hook -- unshare -rm "$TEST_TMP/start"
	assert_equal "$(hooked_modules)" 'plugin_a.so subject'
}

test_go_is_refused_and_runs_on() {
	objcopy --add-section .go.buildinfo="$0" "$subject" "$TEST_TMP/gopher"
	script start "$TEST_TMP/gopher count 5 && subject count 6"
	hook -- "$TEST_TMP/start"
	assert_match "$stderr" 'gopher is not hooked: .*Go code'
	assert_equal "$(leaves)" 6
	start_busy "$TEST_TMP/gopher" busy nap
	assert_fails 'cannot attach.*Go code' xpmu functions -o "$capture.2" -p "$pid"
	end_busy
}

test_wine_and_32_bit_programs_are_refused() {
	cp "$subject" "$TEST_TMP/wine64"
	assert_fails 'wine64 is not hooked: .*Wine' xpmu functions -o "$capture" -- \
		"$TEST_TMP/wine64" count 1
	assert_fails 'read_counter32 is not hooked: .*not 64-bit' xpmu functions -o "$capture" -- \
		read_counter32
}

test_ignored_signals_interrupt_nothing() {
	hook -- subject ignore
}

test_counters_leave_the_descriptors_as_they_were() {
	hook -e task-clock -- subject descriptors
	assert_equal "$printed" "$(subject descriptors)" "the first free descriptor"
	start_busy subject busy nap compute
	local before=(/proc/"$pid"/fd/*) after

	attach -e task-clock,page-faults
	assert_no_match "$stderr" 'could not open'
	after=(/proc/"$pid"/fd/*)
	assert_equal "${after[*]}" "${before[*]}"
	assert_no_match "$(<"/proc/$pid/maps")" perf_event
	end_busy
}

test_attaching_gives_calls_under_way_their_time() {
	local program

	for program in subject subject_static subject_static_pie; do
		start_busy $program busy read
		attach
		assert_equal "$(figure main_loop calls)" 0
		assert_between "$(figure main_loop inclusive_ns)" 50000000 1e11
		assert_equal "$(xpmu report --json "$capture" |
			jq -r 'map(select(.function == "main_loop") | .thread_name) | unique[]')" read
		end_busy
	done
}

# The fault holds the thread at the first instruction after the landing pad until that is hooked.
test_a_call_that_has_only_passed_its_landing_pad_begins_once() {
	[[ $(uname -m) == x86_64 ]] || skip "it is about x86-64"
	cc -O2 -fcf-protection -xc -o "$TEST_TMP/held" - <<-'EOF'
		#include <signal.h>
		#include <stdio.h>
		#include <sys/mman.h>
		#include <unistd.h>
		static long *page;
		__attribute__((noipa)) long peek(long *at) { return at[0] * at[1] + at[2] * at[3]; }
		static void *volatile start = peek;
		static void hold(int signal) {
			volatile char *entry = (char *)start + 4, before = *entry;
			dprintf(1, "%d\n", getpid());
			while (*entry == before) usleep(1000);
			mprotect(page, 1, PROT_READ);
		}
		int main(void) {
			page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			signal(SIGSEGV, hold);
			return peek(page);
		}
	EOF
	start_busy "$TEST_TMP/held"
	hook -p "$pid" --duration 20
	assert_equal "$(figure peek calls) $(figure peek exits) $(figure peek abnormal_exits)" '1 1 0'
}

# survives_100_cycles ROLE...
survives_100_cycles() {
	local before mappings cycle total=0

	start_busy subject busy "$@"
	before=$(code_sum 0)
	for cycle in {1..100}; do
		run xpmu functions --overwrite -o "$capture" -p "$pid" --duration 0.002
		[[ $status == 0 && $stderr =~ recorded\ ([0-9]+) ]] || fail "cycle $cycle failed"
		total=$((total + BASH_REMATCH[1]))
		assert_no_match "$stderr" 'is not hooked|keeps its hooks|are missing'
		mappings=${mappings-$(count_own_mappings)}
	done
	assert_between $total 10000 1e12 "the number of calls"
	assert_equal "$(code_sum 0)" "$before" "the code"
	assert_equal "$(count_own_mappings)" "$mappings" "the number of mappings"
	assert_between "$mappings" 2 3
	end_busy
}

test_100_cycles_leave_a_busy_program_as_it_was() {
	survives_100_cycles altstack signal epoll read splice compute nap
}

# Its SIGCHLD is ignored, and such a signal can let an EINTR through; see docs/attaching.md.
test_100_cycles_leave_a_forking_program_as_it_was() {
	MAY_SEE_EINTR=1 survives_100_cycles altstack signal epoll read splice breed compute nap
}

# Its C library is hooked too, so threads sleep in stubs and signals return into them.
survives_static_cycles() {
	local before

	start_busy subject_static busy compute signal epoll read nap "$@"
	before=$(code_sum 0)
	for _ in {1..8}; do
		attach --duration 0.005
	done
	assert_equal "$(code_sum 0)" "$before" "the code"
	end_busy
}

test_cycles_on_a_static_program() {
	survives_static_cycles
}

test_cycles_on_a_static_program_that_forks() {
	MAY_SEE_EINTR=1 survives_static_cycles breed
}

# In some cycles the timer's signal comes while xpmu has the thread map its memory.
test_cycles_on_fibres_that_a_handler_switches() {
	start_busy calls preempted 100
	for _ in {1..30}; do
		attach --duration 0.01
	done
	end_busy
}

# Starts a program whose make() returns all of an AVX register, which a timer's signals keep saving.
start_vectors() {
	grep -qw avx /proc/cpuinfo || skip "this CPU lacks AVX"
	cc -O2 -mavx -xc -o "$TEST_TMP/vectors" - <<-'EOF'
		#include <alloca.h>
		#include <immintrin.h>
		#include <signal.h>
		#include <stdio.h>
		#include <unistd.h>
		static volatile sig_atomic_t is_over;
		static void note(int signal) { is_over |= signal == SIGTERM; }
		__attribute__((noipa)) __m256d make(double x) { return _mm256_set1_pd(x); }
		/* Where a signal's frame ends depends on the stack's alignment. */
		__attribute__((noipa)) int is_whole(int padding) {
			asm volatile("" : : "r"(alloca(padding)));
			for (int i = 0; i < 100; i++)
				if (make(7)[3] != 7) return 0;
			return 1;
		}
		int main(void) {
			signal(SIGALRM, note);
			signal(SIGTERM, note);
			ualarm(500, 500);
			dprintf(1, "%d\n", getpid());
			for (unsigned int i = 0; !is_over; i++)
				if (!is_whole(16 * (i % 4))) return 1;
			return puts("done") < 0;
		}
	EOF
	start_busy "$TEST_TMP/vectors"
}

test_the_end_of_an_instruction_trace_spares_a_signal_frame() {
	start_vectors
	for _ in {1..30}; do
		xpmu itrace --overwrite -o "$capture" make -p "$pid" 2>/dev/null
	done
	end_busy
}

# kill_at_each CALL COMMAND...: kills xpmu before its first such system call, its second, and so on.
kill_at_each() {
	local step=0

	status=137
	while ((status == 137)); do
		step=$((step + 1))
		run strace -o /dev/null -e "trace=$1" -e "inject=$1:signal=KILL:when=$step" \
			xpmu functions --overwrite -o "$capture" "${@:2}"
		kill -0 "$pid" || fail "the process died after $1 $step"
	done
	assert_equal "$status" 0
	assert_between $step 10 1000 "the number of steps"
	note "$step times $1"
}

test_xpmu_is_killed_at_each_step() {
	local before

	# If xpmu dies just as it has woken a thread, that is as after SIGSTOP and SIGCONT.
	export MAY_SEE_EINTR=1
	start_busy subject busy read spin
	before=$(code_sum $BOOTSTRAP_SIZE)
	kill_at_each ptrace -p "$pid" --duration 0.001
	kill_at_each pwrite64 -p "$pid" --duration 0.001
	assert_equal "$(code_sum $BOOTSTRAP_SIZE)" "$before" "the code"
	end_busy
}

test_xpmu_is_killed_while_a_command_starts_forks_and_loads() {
	local step

	script start "subject children && subject plugins ${plugins[0]} >/dev/null && echo fine"
	# STEP=1 tries them all.
	for step in $(seq 2 "${STEP:-17}" 380); do
		assert_equal "$(strace -o /dev/null -e trace=ptrace \
			-e "inject=ptrace:signal=KILL:when=$step" \
			xpmu functions --overwrite -o "$capture" -- "$TEST_TMP/start")" fine "step $step"
	done
}

test_xpmu_is_killed_at_random_moments() {
	local before tracer

	RANDOM=5
	export MAY_SEE_EINTR=1
	start_busy subject busy compute signal breed read nap
	before=$(code_sum $BOOTSTRAP_SIZE)
	for _ in {1..20}; do
		xpmu functions --overwrite -o "$capture" -p "$pid" --duration 0.01 2>/dev/null &
		tracer=$!
		sleep "0.0$((RANDOM % 5))$((RANDOM % 10))"
		kill -KILL $tracer || true
		wait $tracer || true
	done
	attach
	assert_equal "$(code_sum $BOOTSTRAP_SIZE)" "$before" "the code"
	end_busy
}

test_a_command_outlives_xpmu_and_its_hooks_are_taken_over() {
	export MAY_SEE_EINTR=1
	start_busy xpmu functions -o "$capture" -- subject busy compute signal breed
	assert_fails 'xpmu \(process [0-9]+\) is tracing it already' \
		xpmu functions -o "$capture.2" -p "$pid"
	defer kill -KILL "$pid"
	kill -KILL "$job"
	wait "$job" || true
	attach
	assert_between "$(figure fibonacci calls)" 1 1e12
	assert_equal "$(figure fibonacci abnormal_exits)" 0
	kill -TERM "$pid"
	wait_until 60 grep -q 'done' "$TEST_TMP/busy"
}

test_a_child_that_outlives_the_command_is_restored() {
	script start "subject busy nap >$TEST_TMP/busy &
		until [ -s $TEST_TMP/busy ]; do sleep 0.01; done"
	hook -- sh "$TEST_TMP/start"
	pid=$(<"$TEST_TMP/busy")
	defer kill -KILL "$pid"
	local left

	left=$(code_sum 0)
	assert_match "$(<"/proc/$pid/status")" $'TracerPid:\t0\n'
	start_busy subject busy nap
	assert_equal "$left" "$(code_sum 0)" "the code"
}

test_job_control_works() {
	export MAY_SEE_EINTR=1
	start_busy subject busy compute nap
	kill -STOP "$pid"
	wait_until 60 has_state T
	run xpmu functions -o "$capture" -p "$pid" --duration 0.01
	assert_equal "$status" 0
	wait_until 60 has_state T
	kill -CONT "$pid"
	end_busy

	start_busy xpmu functions --overwrite -o "$capture" -- subject busy nap
	kill -STOP "$pid"
	wait_until 60 has_state t
	sleep 0.1
	has_state t
	kill -CONT "$pid"
	end_busy
}

test_ctrl_z_reaches_the_command_before_xpmu_stops() {
	export MAY_SEE_EINTR=1
	set -m
	start_busy xpmu functions -o "$capture" -- subject suspend read
	set +m
	kill -TSTP -- "-$job"
	pid=$job wait_until 60 has_state T
	assert_equal "$(tail -n 1 "$TEST_TMP/busy")" tidied
	kill -CONT -- "-$job"
	pid=$job wait_until 60 has_state S
	end_busy
}

test_threads_of_the_kernel_are_left_alone() {
	start_busy subject busy nap ring
	sleep 0.1
	grep -q iou-sqp /proc/"$pid"/task/*/comm || skip "io_uring is not available"
	attach
	assert_between "$(figure nap inclusive_ns)" 1 1e12
	end_busy
}

test_changed_code_is_skipped() {
	local base address

	start_busy subject busy nap
	base=$(awk -F- '{ print $1; exit }' "/proc/$pid/maps")
	address=$(nm "$subject" | awk '$3 == "fibonacci" { print $1 }')
	printf '\xcc\xcc\xcc\xcc\xcc\xcc' | dd of="/proc/$pid/mem" oflag=seek_bytes \
		seek=$((16#$base + 16#$address)) conv=notrunc status=none
	attach
	assert_match "$(xpmu report --skipped "$capture")" 'differs from its file.* fibonacci'
	end_busy
}

test_attaching_by_name_to_descendants() {
	script start 'subject_static busy nap >/dev/null & subject busy nap; kill $!; wait'
	start_busy "$TEST_TMP/start"
	hook -p "$job" --process subject --duration 0.05
	assert_equal "$(hooked_modules)" subject
	end_busy
}

test_attaching_across_namespaces_to_a_deleted_file() {
	become_ordinary
	"${as_nobody[@]}" unshare -rmpf true || skip "no namespace can be made here"
	mkdir inner
	script start 'mount -t tmpfs none inner && cp subject inner/hidden &&
		exec inner/hidden busy compute'
	start_busy "${as_nobody[@]}" unshare -rmpf --kill-child ./start
	assert_equal "$pid" 1
	pid=$(pgrep -P "$job")
	attach
	assert_between "$(figure fibonacci calls)" 1 1e12
	nsenter -t "$pid" -U -m rm "$PWD/inner/hidden"
	attach
	assert_between "$(figure fibonacci calls)" 1 1e12
	end_busy
}

test_an_ordinary_user_launches_and_is_refused_anothers_process() {
	become_ordinary
	hook -- ./subject children
	assert_equal "$(leaves)" '6 10 20 30 40 50'
	hook -- ./subject plugins ./plugin_a.so
	assert_calls work_a 101
	start_busy subject busy nap
	assert_fails 'belongs to another user' xpmu functions -o other -p "$pid"
	end_busy
}

test_a_set_user_id_program_keeps_its_privilege() {
	become_ordinary
	install -m 4755 -o daemon subject privileged
	[[ $("${as_nobody[@]}" ./privileged ids a) != "$(id -u nobody) "* ]] ||
		skip "set-user-ID has no effect here"
	script start 'WORD=b ./privileged ids a && ./subject count 5'
	hook -- ./start
	assert_equal "$printed $(leaves)" "$(id -u daemon) a b 5"
	assert_match "$stderr" 'privileged and what it starts are not followed'
}

test_seccomp_kills_nothing() {
	become_ordinary
	hook -- ./subject sandbox memfd children
	assert_match "$stderr" 'seccomp filter of its own'
	assert_equal "$(leaves)" '6 50'

	PATH=${PATH#*:}
	[[ $(grep Seccomp: /proc/self/status) == *0 ]] || skip "filters cannot be read from under one"
	rm "$capture"
	hook -- subject sandbox memfd children
	assert_match "$stderr" 'seccomp filter forbids'
	assert_equal "$(leaves)" '6 50'
	hook -- subject sandbox other children
	assert_equal "$(leaves)" '6 10 20 30 40 50'
}

run_tests "$@"
