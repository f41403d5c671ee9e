#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What all commands share, as docs/commands.md states it. Each rule is tried on every row that it
# fits, and on every option that --help shows.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# TRAITS|ARGUMENTS. A row `prints` a table and ends, `reads` the file that comes last, `runs` a command
# and writes to `out`, or is `endless`. The others need what the host may lack.
rows=(
	'prints|list'
	'prints|stat --mode off --duration 1ms'
	'runs|stat -e task-clock -o out'
	'endless|stat --mode off -I 10'
	'prints|top --mode off -n 1 -I 10'
	'endless|top --mode off -I 10'
	'runs|record -e task-clock -o out'
	'runs|functions -o out'
	'runs|callgraph -o out main'
	'runs|itrace -o out --limit 10 main'
	'runs|frames -o out'
	'runs|frames -o out --live'
	'prints|frames --list'
	'prints|exclude list'
	'reads|exclude import list.txt'
	'|bracket list'
	'prints reads|report counters.xpmu'
	'prints reads|report functions.xpmu'
	'prints reads|report callgraph.xpmu'
	'prints reads|report itrace.xpmu'
	'prints reads|report frames.xpmu'
	'prints reads|diff counters.xpmu counters.xpmu'
	'prints reads|diff functions.xpmu functions.xpmu'
	'prints reads|diff frames.xpmu frames.xpmu'
	'prints reads|metrics values.csv'
	'|eval 1'
	'|daemon'
	'|serve --listen unix:socket'
	'prints|doctor'
)

shared=$(mktemp -d)
trap 'rm -rf "$shared"' EXIT
for kind in counters functions callgraph itrace frames; do
	fixture=$XPMU_SOURCE/tests/fixtures/capture-$kind-v1.sql
	sqlite3 -cmd 'PRAGMA synchronous = OFF' "$shared/$kind.xpmu" <"${fixture/-counters/}" >/dev/null
done
printf 'cycles,5\ninstructions,9\n' >"$shared/values.csv"
echo vec3_dot >"$shared/list.txt"
cc -o "$shared/program" -xc - <<-'EOF'
	#include <fcntl.h>
	#include <unistd.h>
	int main(int argc, char **argv) { creat("ran", 0600); if (argc > 1) pause(); return 7; }
EOF

setup() {
	cd "$TEST_TMP"
	cp "$shared"/* .
	export XDG_CONFIG_HOME=$TEST_TMP/config
	xpmu exclude add vec3_dot
}

# each TRAIT FUNCTION: calls it with $words, and with $failure as that command's status for one.
each() {
	local row count=0

	for row in "${rows[@]}"; do
		[[ ${row%|*} == *$1* ]] || continue
		read -ra words <<<"${row#*|}"
		failure=1
		[[ ${words[0]} != diff ]] || failure=2
		rm -f out ran
		"$2"
		count=$((count + 1))
	done
	((count)) || fail "no row has the trait '$1'"
}

# with OPTION...: runs the row with these in front of its own.
with() {
	local command=()

	[[ " ${words[*]} " != *' -o out '* ]] || command=(-- ./program)
	run timeout 60 xpmu "${words[0]}" "$@" "${words[@]:1}" "${command[@]}"
}

# ends STATUS REGEX: of what was run last, which must not have started the command.
ends() {
	assert_equal "$status" "$1" "the status of '${words[*]}'"
	assert_match "$stderr" "(^|"$'\n'")xpmu: [^"$'\n'"]*$2" "the error of '${words[*]}'"
	[[ ! -e ran ]] || fail "'${words[*]}' ran the command"
}

# Prints NAME|LETTER|ARGUMENT for each of the row's options.
options() {
	xpmu "${words[0]}" --help "${words[-1]}" |
		sed -nE 's/^  (-(.), |    )--([a-z-]+)( ([^ a-z][^ ]*))? .*/\3|\2|\5/p'
}

test_every_command_has_a_row() {
	assert_equal "$(printf '%s\n' "${rows[@]#*|}" | cut -d' ' -f1 | sort -u)" \
		"$(xpmu --help | grep -oP '^  \K[a-z]+' | sort)"
}

helps() {
	local help

	help=$(xpmu "${words[0]}" --help 2>errors)
	assert_match "$help$(<errors)" "^usage: xpmu ${words[0]} "
	assert_equal "$(xpmu "${words[0]}" -h) $(xpmu help "${words[0]}")" "$help $help"
}

test_help_is_asked_for_in_three_ways() {
	each '' helps
}

refuses_mistakes() {
	local name argument

	with --zigzag
	ends 2 "unknown option '--zigzag'"$'\n'"See .xpmu ${words[0]} --help"
	assert_equal "$stdout" ''
	while IFS='|' read -r name _ argument; do
		case $name:$argument in
		*:S | *:MS | *:TIME)
			with "--$name" 5x
			ends 2 "--$name takes a time"
			with "--$name" 1.5m --help
			assert_equal "$status" 0 "the status of '${words[*]} --$name 1.5m'"
			;;
		*:N | *:PID | *:HZ | *:SIZE | *:PERCENT | *:PCT | *:MODE)
			with "--$name" 5x
			ends 2 "--$name.*5x"
			;;
		event:* | metrics:LIST | catalog:* | gpu:*)
			[[ ${words[1]-} != --list ]] || continue
			with "--$name" nonesuch
			ends 2 nonesuch
			;;
		json:)
			with --csv --json
			ends 2 'only one of --csv and --json'
			;;
		esac
	done < <(options)
}

test_a_mistake_on_the_command_line_gives_2() {
	each '' refuses_mistakes
}

test_a_mistake_leads_to_the_help_of_that_kind_of_capture() {
	local hint

	mv functions.xpmu 'a b.xpmu'
	run xpmu report --perfetto out 'a b.xpmu'
	assert_match "$status $stderr" "^2 .*unknown option '--perfetto'.*a capture of functions"
	hint=$(cut -sd'`' -f2 <<<"$stderr")
	assert_match "$(eval "$hint")" '--skipped'
	assert_fails 'diff --help frames.xpmu.*of frames' xpmu diff --column x frames.xpmu frames.xpmu
}

test_an_option_has_one_letter_and_one_unit() {
	# `list --metrics` takes no list, so it is not -M.
	each '' options | grep -vx 'metrics|m|' | sort -u >all
	assert_equal "$(awk -F'|' '$2 { print $2, $1 }' all | sort -u | cut -c1 | uniq -d)" '' \
		'a letter with two meanings'
	assert_equal "$(cut -d'|' -f1,2 all | uniq | cut -d'|' -f1 | uniq -d)" '' \
		'an option with two letters'
	assert_equal "$(grep -E '\|(S|MS|TIME)$' all | cut -d'|' -f1 | uniq -d)" '' \
		'an option with two units'
}

test_perfs_spellings_work_or_are_translated() {
	local arguments ours

	while IFS='|' read -r arguments ours; do
		# shellcheck disable=SC2086 # several arguments
		assert_equal "$(xpmu $arguments | cut -d, -f2-)" "$(xpmu $ours | cut -d, -f2-)"
	done <<-EOF
		report -i counters.xpmu|report counters.xpmu
		report --input functions.xpmu -s calls|report --sort calls functions.xpmu
		report --csv -C 0 functions.xpmu|report --csv --cpu 0 functions.xpmu
		top --csv --mode off -e cs --interval-print 1 --interval-count 2|top --csv --mode off -e cs -I 1 -n 2
		stat --csv --mode off -e cs -o - --all-cpus true|stat --csv --mode off -e cs -o - -a true
	EOF
	xpmu record --freq 10 --help >/dev/null
	while IFS='|' read -r arguments ours; do
		# shellcheck disable=SC2086 # several arguments
		assert_fails "did you mean '--$ours'" xpmu $arguments
	done <<-EOF
		stat -x, true|csv
		stat -j true|json
		stat --timeout=100 true|duration
		top -d 1|interval
		stat -d true|event
		record -t 1|pid
		record --ouptut x|output
	EOF
}

misses_files() {
	local name

	for name in $(options | grep -oE '^(metric-file|exclude-file|settings)\>'); do
		with "--$name" missing
		ends "$failure" 'missing.*No such file'
	done
}

refuses_files() {
	local name

	for name in $(options | grep -oE '^(metric-file|exclude-file|settings|catalog)\>'); do
		[[ ${words[1]-} != --list || $name == settings ]] || continue
		with "--$name" ./wrong.yaml
		ends 2 wrong.yaml
	done
}

test_a_mistake_in_a_file_that_the_user_writes_gives_2() {
	printf 'metrics: a\001b\n' >wrong.yaml
	each '' refuses_files
	run xpmu exclude import wrong.yaml
	ends 2 wrong.yaml
	run xpmu exclude add 'module!'
	ends 2 'is neither FUNCTION'
}

misses_its_input() {
	run xpmu "${words[@]::${#words[@]}-1}" missing
	ends "$failure" 'missing.*No such file'
}

misses_a_process() {
	[[ $(options) == *'pid|p|PID'* ]] || return 0
	run xpmu "${words[@]}" -p 2147483647
	ends 1 'process 2147483647'
}

test_what_is_missing_is_named() {
	each '' misses_files
	each reads misses_its_input
	each '' misses_a_process
}

passes_on_statuses() {
	run xpmu "${words[@]}" -- no-such-command
	ends 127 'cannot run no-such-command: No such file'
	run xpmu "${words[@]}" -- ./list.txt
	ends 126 'cannot run ./list.txt: Permission denied'
	assert_equal "$(echo out*)" 'out*' "what '${words[*]}' left"
	with
	assert_equal "$status" 7 "the status of '${words[*]}'"
	assert_equal "$stdout" '' "the output of '${words[*]}'"
}

test_a_commands_status_is_passed_on() {
	each runs passes_on_statuses
	run xpmu stat -o /dev/full ./program
	assert_match "$status $stderr" '^7 .*No space'
}

keeps_captures() {
	cp counters.xpmu out
	with
	ends 1 'out.*choose another name'
	cmp counters.xpmu out
	run xpmu "${words[@]/#out/missing/out}" -- ./program
	ends 1 'missing/out.*No such file'
}

keeps_its_capture() {
	local name

	for name in $(options | grep '|OUT$' | cut -d'|' -f1); do
		cp counters.xpmu out
		with "--$name" out
		ends 1 'out is a capture'
		cmp counters.xpmu out
		with "--$name" /dev/full
		ends 1 '/dev/full: No space'
	done
}

test_no_output_replaces_a_capture_unasked() {
	each runs keeps_captures
	each reads keeps_its_capture
}

meets_a_full_disk() {
	run timeout 60 sh -c 'exec "$@" >/dev/full' - xpmu "${words[@]}"
	ends "$failure" 'cannot write to the output: No space'
}

# into_closed_pipe default|ignore: what is done with SIGPIPE.
into_closed_pipe() {
	run timeout 60 bash -c 'exec > >(:); wait $!; exec "$@"' - \
		env "--$1-signal=PIPE" xpmu "${words[@]}"
}

meets_a_closed_pipe() {
	into_closed_pipe default
	assert_equal "$status" 141 "the status of '${words[*]}'"
	assert_no_match "$stderr" 'Broken pipe'
	into_closed_pipe ignore
	ends "$failure" 'cannot write to the output: Broken pipe'
}

test_output_that_does_not_arrive_ends_the_program() {
	each prints meets_a_full_disk
	each endless meets_a_full_disk
	each prints meets_a_closed_pipe
	each endless meets_a_closed_pipe
	assert_fails 'No space' sh -c 'xpmu list --help >/dev/full'
}

prints_data() {
	with --json
	assert_match "$(jq -c '[type, (.[0] | type)]' <<<"$stdout")" '^\["array","object"\]$' \
		"the JSON of '${words[*]}'"
	jq -r '.[0] | keys_unsorted | join(",")' <<<"$stdout" >keys
	with --csv
	assert_equal "${stdout%%$'\n'*}" "$(<keys)" "the CSV header of '${words[*]}'"
}

test_csv_and_json_have_the_same_columns() {
	each prints prints_data
}

test_text_is_aligned_and_cannot_drive_the_terminal() {
	export LC_ALL=C.UTF-8
	xpmu exclude clear
	xpmu exclude add 'a!函数' 'b!café' 'c!plain_name'
	assert_equal "$(xpmu exclude list)" \
		$'FUNCTION    MODULE\n函数        a\ncafé        b\nplain_name  c'
	assert_match "$(LC_ALL=C xpmu exclude list)" $'\n''caf\\xc3\\xa9 {15}b'
	sqlite3 counters.xpmu "UPDATE counters SET unit = char(27) || '[2J'"
	assert_no_match "$(xpmu report counters.xpmu)" $'\e'
}

# interrupt CONDITION...: sets $status.
interrupt() {
	wait_until 60 "$@"
	kill -INT $!
	status=0
	wait $! || status=$?
}

stops_its_command() {
	env --default-signal xpmu "${words[@]}" -- ./program waits &
	interrupt test -e ran
	assert_equal "$status" 130 "the status of '${words[*]}'"
	[[ -s out || ${words[0]} == frames ]] || fail "'${words[*]}' kept no results"
}

stops_cleanly() {
	env --default-signal xpmu "${words[@]}" --json >out &
	interrupt grep -q '},$' out
	assert_equal "$status $(jq type out)" '0 "array"' "the end of '${words[*]}'"
}

test_an_interrupt_keeps_the_results() {
	each runs stops_its_command
	each endless stops_cleanly
}

run_tests "$@"
