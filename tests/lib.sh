# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The harness for shell tests. A test sources this file, defines functions named test_*, and ends
# with `run_tests "$@"`, which prints TAP.
#
# Each case runs in a subshell under `set -eu -o pipefail`, with $TEST_TMP as an empty folder of
# its own. Its output is shown only if it fails. If the file defines setup(), that runs first.

XPMU_SOURCE=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/..")
export XPMU_SOURCE
# No test asks the user's symbol servers.
unset DEBUGINFOD_URLS

# fail MESSAGE: also counts when called from a subshell or a pipeline.
fail() {
	local frame=1

	while [[ ${BASH_SOURCE[frame]} == "${BASH_SOURCE[0]}" ]]; do
		((frame++))
	done
	echo "${BASH_SOURCE[frame]##*/}:${BASH_LINENO[frame - 1]}: $*" >>"$_state/log"
	: >"$_state/failed"
	exit 1
}

# skip REASON
skip() {
	echo "$*" >"$_state/skipped"
	exit 0
}

# note TEXT: a line, such as a measurement, that is kept even if the case passes.
note() {
	echo "$*" >>"$_state/notes"
}

# defer COMMAND...: runs when the case ends, however it ends, last first.
defer() {
	_deferred=("$(printf '%q ' "$@")" "${_deferred[@]}")
}

# assert_equal ACTUAL EXPECTED [WHAT]
assert_equal() {
	[[ $1 == "$2" ]] || fail "${3:-value} is '$1', not '$2'"
}

# assert_match TEXT EXTENDED_REGEX [WHAT]
assert_match() {
	[[ $1 =~ $2 ]] || fail "${3:-text} does not match /$2/: $1"
}

# assert_no_match TEXT EXTENDED_REGEX [WHAT]
assert_no_match() {
	local result=0

	# shellcheck disable=SC2319 # a malformed expression gives 2
	[[ $1 =~ $2 ]] || result=$?
	((result == 1)) || fail "${3:-text} matches /$2/: $1"
}

_assert_numbers() {
	local value

	for value in "${@:2}"; do
		[[ $value =~ ^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$ ]] ||
			fail "$1: '$value' is not a number"
	done
}

# assert_between ACTUAL LOW HIGH [WHAT]: both bounds are allowed.
assert_between() {
	_assert_numbers "${4:-value}" "$1" "$2" "$3"
	awk "BEGIN { exit !($1 >= $2 && $1 <= $3) }" ||
		fail "${4:-value} is $1, not between $2 and $3"
}

# assert_within ACTUAL EXPECTED TOLERANCE[%] [WHAT]
assert_within() {
	local limit=$3

	_assert_numbers "${4:-value}" "$1" "$2" "${3%\%}"
	[[ $3 != *% ]] || limit="${2#-} * ${3%\%} / 100"
	awk "BEGIN { exit !($1 - ($2) <= $limit && $2 - ($1) <= $limit) }" ||
		fail "${4:-value} is $1, not within $3 of $2"
}

# run COMMAND...: never fails; sets $status, $stdout and $stderr.
run() {
	status=0
	"$@" >"$_state/stdout" 2>"$_state/stderr" || status=$?
	stdout=$(<"$_state/stdout")
	stderr=$(<"$_state/stderr")
	printf '%s\n' "\$ $* (status $status)" ${stdout:+"$stdout"} ${stderr:+"$stderr"} \
		>>"$_state/log"
}

# pick FILTER: a jq filter's results for each row of the JSON table in $stdout, on one line.
pick() {
	jq -r "[.[] | $1] | join(\" \")" <<<"$stdout"
}

# assert_fails EXTENDED_REGEX COMMAND...: the command fails, and says this on standard error.
assert_fails() {
	run "${@:2}"
	((status)) || fail "succeeded: ${*:2}"
	assert_match "$stderr" "$1" "the error"
}

# wait_until SECONDS COMMAND...
wait_until() {
	local deadline=$((SECONDS + $1))

	until "${@:2}"; do
		((SECONDS <= deadline)) || fail "still false after $1 s: ${*:2}"
		sleep 0.05
	done
}

_run_deferred() {
	local action

	trap - ERR
	set +e
	for action in "${_deferred[@]}"; do
		(eval "$action")
	done
}

_run_case() (
	_deferred=()
	set -Eeu -o pipefail
	trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $? from: $BASH_COMMAND" >&2' ERR
	trap _run_deferred EXIT
	! declare -F setup >/dev/null || setup
	"$1"
)

# Prints the test_* functions in the order of the file.
_cases() (
	shopt -s extdebug
	# shellcheck disable=SC2046 # function names
	declare -F $(compgen -A function test_) /dev/null | sort -k2,2n | cut -d' ' -f1
)

# run_tests [CASE...]: all cases by default. The test_ prefix may be left out.
run_tests() {
	local cases=("${@#test_}") name number=0 failures=0 result

	(($#)) || mapfile -t cases < <(_cases | sed 's/^test_//')
	echo "1..${#cases[@]}"
	for name in "${cases[@]}"; do
		number=$((number + 1))
		_state=$(mktemp -d -t xpmu-test.XXXXXX) || exit
		TEST_TMP=$_state/tmp
		# Tests also run commands as other users.
		chmod 755 "$_state"
		mkdir -m 1777 "$TEST_TMP"

		# Testing the status in an `if` or with `||` would turn `set -e` off in the case.
		set +e
		_run_case "test_$name" >>"$_state/log" 2>&1 </dev/null
		result=$?
		if ((result)) || [[ -e $_state/failed ]]; then
			failures=$((failures + 1))
			echo "not ok $number - $name"
			awk '{ print "# " $0 }' "$_state/log"
		elif [[ -e $_state/skipped ]]; then
			echo "ok $number - $name # SKIP $(<"$_state/skipped")"
		else
			echo "ok $number - $name"
		fi
		[[ ! -e $_state/notes ]] || sed 's/^/# /' "$_state/notes"
		rm -rf "$_state"
	done
	((number && !failures))
}
