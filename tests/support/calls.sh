# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154 # run() of tests/lib.sh sets its results
# For tests that capture the programs of tests/calls/.

setup() {
	export XDG_CONFIG_HOME=$TEST_TMP/config
	capture=$TEST_TMP/capture
}

# hook_only [OPTION...] -- COMMAND...: sets $printed to the command's output.
hook_only() {
	run xpmu functions --overwrite -o "$capture" --exclude burn_us "$@"
	assert_equal "$status" 0 "the exit status"
	assert_no_match "$stderr" 'are missing' "the messages"
	printed=$stdout
}

# hook [OPTION...] -- COMMAND...: also sets $stdout to the table.
hook() {
	hook_only "$@"
	stdout=$(xpmu report --json --by function --columns all "$capture")
}

# hook_unchanged COMMAND...: also checks that it prints the same as without hooks.
hook_unchanged() {
	hook -- "$@"
	assert_equal "$printed" "$("$@")" "the output"
}

# figure FUNCTION COLUMN...
figure() {
	pick "select(.function | split(\"(\")[0] == \"$1\") | $(printf '."%s", ' "${@:2}") empty"
}

# assert_calls FUNCTION ENTRIES [EXITS [ABNORMAL_EXITS]]
assert_calls() {
	assert_equal "$(figure "$1" calls exits abnormal_exits)" "$2 ${3:-$2} ${4:-0}" \
		"$1's entries, exits and abnormal exits"
}

# assert_callers FUNCTION 'NAME CALLS...'
assert_callers() {
	local stdout

	stdout=$(xpmu report --json --butterfly "$1" "$capture")
	assert_equal "$(jq -r '[.[] | select(.role == "caller" and .calls > 0) | "\(.function | split("(")[0]) \(.calls)"] |
		sort | join(" ")' <<<"$stdout")" "$2" "$1's callers"
}
