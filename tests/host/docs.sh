#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The docs' links, options and commands. A command's case is named PAGE:LINE, and needs the earlier
# ones of its page. Those that need the module are run by tests/guest/examples.sh.
# shellcheck source=tests/support/examples.sh
. "$(dirname "$0")/../support/examples.sh"
# shellcheck source=tests/vulkan/lib.sh
. "$XPMU_SOURCE/tests/vulkan/lib.sh"
# shellcheck source=tests/support/mali.sh
. "$XPMU_SOURCE/tests/support/mali.sh"
# shellcheck source=tests/support/machine.sh
. "$XPMU_SOURCE/tests/support/machine.sh"

kinds=(counters functions callgraph itrace frames)
pages=("$XPMU_SOURCE"/*.md "$XPMU_SOURCE"/docs/*.md)
declare -A reasons=(
	[setup]='it builds, installs or sets something up'
	[service]='it starts a service'
	[hardware]="it needs real hardware, or its maker's files"
)

# prose PAGE: without its code blocks.
# shellcheck disable=SC2016 # Markdown's backticks
prose() {
	sed '/^ *```/,/^ *```/d' "$1"
}

# anchors PAGE: as GitHub makes them.
anchors() {
	prose "$1" | sed -nE '/^#+ /{ s/^#+ //; s/\]\([^)]*\)//g; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p }'
}

# shellcheck disable=SC2016 # Markdown's backticks
test_links_resolve_and_reach_every_page() {
	local page link target

	for page in "${pages[@]}"; do
		for link in $(prose "$page" | sed 's/`[^`]*`//g' | grep -oP '\]\(\K(?![a-z]+:)[^)]+'); do
			target=$page
			[[ $link == '#'* ]] || target=${page%/*}/${link%#*}
			[[ -e $target ]] || fail "${page##*/} links to $link, which does not exist"
			[[ $link != *'#'* || $'\n'$(anchors "$target")$'\n' == *$'\n'"${link#*#}"$'\n'* ]] ||
				fail "${page##*/} links to $link, which is no heading"
			echo "${target##*/}"
		done
	done >"$TEST_TMP/reached"
	for page in "$XPMU_SOURCE"/docs/{*.md,images/*}; do
		grep -qxF "${page##*/}" "$TEST_TMP/reached" || fail "nothing links to ${page##*/}"
	done
}

# documents COMMAND [KIND]: a kind's options can also be on the page of the command that captures it.
documents() {
	local files=("xpmu-$1.1") manual offered options option letter

	[[ ${2-counters} == counters ]] || files+=("xpmu-$2.1")
	manual=$(cd "$XPMU_SOURCE/docs/man" && sed 's/\\-/-/g' "${files[@]}")
	offered=$(bash -c '. "$0"; COMP_WORDS=(xpmu "$@" --) COMP_CWORD=$(($# + 1)); _xpmu xpmu --
		echo " ${COMPREPLY[*]} "' "$XPMU_SOURCE/dist/completion/xpmu" "$@")
	options=$(xpmu "$1" --help "${@:2}" | sed -nE 's/^  ((-.), |    )(--[^ ]+).*/\3 \2/p')
	while read -r option letter; do
		[[ $manual =~ [^a-z-]($option|${letter:-$option})[^a-z-] ]] || fail "xpmu-$1.1 lacks $option"
		[[ $offered == *" $option "* ]] || fail "completion of '$*' lacks $option"
	done <<<"$options"
}

test_each_option_is_in_its_man_page_and_is_completed() {
	local command kind

	cd "$TEST_TMP"
	for command in $(xpmu --help | grep -oP '^  \K[a-z]+'); do
		documents "$command"
		grep -qF "xpmu\\-$command (1)" "$XPMU_SOURCE/docs/man/xpmu.1" || fail "xpmu.1 lacks $command"
	done
	for kind in "${kinds[@]}"; do
		example_file "$kind" "$kind"
		documents report "$kind"
		[[ $kind == callgraph || $kind == itrace ]] || documents diff "$kind"
	done
}

test_what_could_change_the_machine_is_never_run() {
	cd "$TEST_TMP"
	cat >page.md <<-'EOF'
		```sh
		sudo make install
		sudo insmod xpmu.ko
		xpmu doctor && apt install x
		xpmu doctor; rm x
		xpmu doctor||rm x
		xpmu list | sudo tee x
		xpmu list >x
		xpmu stat -- /usr/bin/sudo true
		xpmu stat -o '/etc/x' true
		xpmu stat -o ../../x true
		xpmu eval "$(reboot)"
		echo 1 >/proc/sys/kernel/x
		xpmu stat -- env -i sudo true
		xpmu serve --public
		echo off >/sys/class/xpmu/x_0/mode
		xpmu list \
			--csv   # comment
		```
	EOF
	assert_equal "$(examples_of page.md | cut -d' ' -f2 | uniq -c | xargs)" \
		'13 setup 1 service 1 guest 1 host'
	assert_equal "$(examples_of page.md | tail -n 1)" 'page.md:17 host xpmu list --csv'
	example_run 'xpmu stat -- id -u'
	assert_equal "$status" 127 'the status of a program that is not on the list'
	DEBUGINFOD_URLS=file://$TEST_TMP run bash -c '. "$0"; echo "${DEBUGINFOD_URLS-none}"' \
		"$XPMU_SOURCE/tests/support/examples.sh"
	assert_equal "$stdout" none 'the symbol servers'
}

# parses COMMAND ARGUMENT...: gives xpmu only the options, and then --help, so that nothing is run.
parses() {
	local command=$1 help options=() operands=1

	help=$(xpmu "$command" --help) || fail "there is no command '$command'"
	[[ ${help%%$'\n'*} == *COMMAND* ]] || operands=$#
	[[ ${help%%$'\n'*} != *' FUNCTION '*COMMAND* ]] || operands=2
	while shift && (($# && operands)) && [[ $1 != -- ]]; do
		if [[ $1 != -?* ]]; then
			operands=$((operands - 1))
		elif [[ $help =~ \ ($1,\ --[a-z-]+|$1)\ [^\ a-z] ]]; then
			options+=("$1" "${2-}")
			shift
		else
			options+=("$1")
		fi
	done
	xpmu "$command" "${options[@]}" --help --help >/dev/null
}

check_options() {
	local call words

	while read -r call; do
		mapfile -t words < <(xargs printf '%s\n' <<<"$call")
		parses "${words[@]}"
	done < <(grep -oP "(^|sudo |[&|] )xpmu \K('[^']*'|[^&|'])+" <<<"$1")
}

test_a_wrong_option_is_noticed_without_running() {
	check_options "sudo xpmu record -o x -e 'a|b' --duration 2 ./game --zigzag"
	assert_fails "unknown option '--zigzag'" check_options 'true && xpmu stat -e a --zigzag -- ./game'
	assert_fails 'takes a time' check_options 'sudo xpmu callgraph f --timeout soon'
}

scene() {
	echo "exec $1_scene --size 16 --frames $2 fill"
}

example_make() {
	local game=$example_root/bin/game

	case $1 in
	counters) xpmu record -o "$2" -- "$game" ;;
	long) make_capture "$2" counters=2 samples=2000 hz=100 ;;
	functions) xpmu functions -o "$2" -- "$game" ;;
	callgraph | itrace) xpmu "$1" -o "$2" sum_matrix -- "$game" ;;
	frames) sqlite3 "$2" <"$XPMU_SOURCE/tests/fixtures/capture-frames-v1.sql" ;;
	trace) apitrace trace -o "$2" sh -c "$(scene gl 1000)" ;;
	gfxr) capture "$2" '' sh -c "$(scene vk 3)" ;;
	csv) printf 'gpu_active,30\nfrag_active,20\nfrag_fpk_active,10\ncycles,9\ninstructions,5\n' >"$2" ;;
	esac
}

# Gives the command $2 of the page $1 the GPU, the files and the scene that it is about.
provide() {
	local api=gl

	use_lavapipe
	mkdir -p "$example_root/$1"
	cd "$example_root/$1"
	[[ $1$2 != *@(vulkan|vkcube)* ]] || api=vk
	[[ $2 != *zink* ]] || api=gl
	[[ $2 != *@(xpmu frames|--frames)* ]] || export "GAME_SCENE=$(scene $api 101)"
	if [[ $2 != *--keep-trace* && $2 =~ \ ([a-z_-]+\.(trace|gfxr|csv)) ]]; then
		example_file "${BASH_REMATCH[2]}" "${BASH_REMATCH[1]}"
	fi
	if [[ $2 == 'cc '* ]]; then
		ln -sfn "$XPMU_BUILD" build
		ln -sf "$XPMU_SOURCE"/{examples,uapi,userspace} .
	elif [[ $2 == *mali_0* ]]; then
		mali_add mali 0x90800000 major 11 minor 37
		export "LD_PRELOAD=$(type -P mali-model.so)"
	elif [[ $2 == *@(fdinfo_0|.power|-M gpu)* ]]; then
		machine_init sys
		gpu_add 0 0000:03:00.0 amdgpu hwmon/hwmon0/power1_input=187000000 gpu_busy_percent=50
		example_prefix=("${in_machine[@]}")
	fi
}

check_example() {
	local text=${example_text[$1]}

	echo "$text"
	if [[ $2 != host ]]; then
		check_options "$text"
		skip "${reasons[$2]}"
	fi
	provide "${1%:*}" "$text"
	example_try "$1" "${kinds[@]}" long
	((!status || !EUID)) || [[ $stdout$stderr != *perf_event_paranoid* ]] ||
		skip "this user may not count that"
	assert_equal "$status" 0 'the status'
}

example_add_cases 'host|setup|service|hardware' check_example
example_start
gl_start
trap 'kill "$_gl_server"; rm -rf "$example_root"' EXIT
example_run_tests "$@"
