# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Makes a test of each command that the docs show. The commands of a page run in order, in one folder,
# with stand-ins for the programs, processes and files that they name.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

declare -A example_text
example_cases=()
# What a case may put in front of its example, such as a change of namespace.
example_prefix=()

# An example finds nothing else on its PATH.
example_tools=(xpmu perf jq env timeout as ld getent cut apitrace glretrace eglretrace
	gfxrecon-replay gfxrecon-info gl_scene vk_scene)

examples_of() {
	awk -f "$XPMU_SOURCE/tests/support/examples.awk" "$@"
}

# example_add_cases REGEX FUNCTION: each command whose place matches gets `FUNCTION NAME PLACE`.
example_add_cases() {
	local name place text

	while read -r name place text; do
		[[ $place =~ $1 ]] || continue
		example_text[$name]=$text
		example_cases+=("$name")
		eval "test_$name() { $2 $name $place; }"
	done < <(examples_of "$XPMU_SOURCE"/{README.md,docs/*.md,docs/man/*.1})
}

# Makes $example_root, which the caller removes.
example_start() {
	local tool

	example_root=$(mktemp -d -t xpmu-examples.XXXXXX)
	mkdir "$example_root"/{bin,files}
	for tool in "${example_tools[@]}"; do
		! type -P "$tool" >/dev/null || ln -s "$(type -P "$tool")" "$example_root/bin"
	done
	# The system's own, since a compiler cache would look for another on the PATH.
	ln -s "$(command -pv cc)" "$example_root/bin"
	cp "$(type -P example_game)" "$example_root/bin/game"
	declare -f _example_xpmu _example_perf | sed 's/^_example_//' >"$example_root/functions"
}

# What the examples call. Each is the real one, made to end soon.
_example_xpmu() {
	local more=()

	case " $* " in
	' frames '*' --live '* | ' frames '*' --override '* | ' frames '*' --every '*) ;;
	' frames '*) set -- "$1" --repeat 2 --passes 1 --variants no-draws "${@:2}" ;;
	' top '*) more=(-n 1 -I 10) ;;
	*' -- '* | *' ./'*) ;;
	' stat '* | ' record '* | ' functions '*) more=(--duration 0.5) ;;
	esac
	timeout 120 xpmu "$@" "${more[@]}"
}

_example_perf() {
	[[ " $* " != *' -I '* ]] || set -- "$@" --interval-count 1
	timeout 120 perf "$@"
}

# Sets $example_pid to that of a game that plays until it is killed.
example_play() {
	GAME_FRAMES=100000 "$example_root/bin/game" &>/dev/null &
	example_pid=$!
	wait_until 60 grep -q libEGL "/proc/$example_pid/maps"
}

# Any ./NAME, and a lone name as the profiled command, is the game; with --process, its launcher.
_example_add_program() {
	local path

	if [[ $1 =~ \ (\./[^ ]+) ]]; then
		path=${BASH_REMATCH[1]}
	elif [[ $1 =~ \ --\ (timeout\ [0-9]+\ |env\ [^ ]+\ )?([^ ]+)$ ]]; then
		path=$example_root/bin/${BASH_REMATCH[2]}
	else
		return 0
	fi
	if [[ -e $path ]]; then
		return 0
	elif [[ $1 == *' --process '* && $path != */game ]]; then
		install <(printf '#!/bin/sh\nexec game\n') "$path"
	else
		ln "$example_root/bin/game" "$path"
	fi
}

# example_run COMMAND: as run(), in the current folder.
example_run() {
	local text=${1#sudo }

	_example_add_program "$text"
	# A page shows several ways to make one capture.
	if [[ $text =~ ^xpmu\ (record|functions|callgraph|itrace|frames)\ .*-o\ ([^ ]+) ]]; then
		rm -f "./${BASH_REMATCH[2]#\~/}"
	fi
	# Never a process of somebody else's.
	if [[ $text =~ \ (-p|--pid)\  ]]; then
		example_play
		defer kill "$example_pid"
		text=$(sed -E "s/ (-p|--pid) (\"[^\"]*\"|[^ ]+)/ \1 $example_pid/" <<<"$text")
	fi
	run "${example_prefix[@]}" env "PATH=$example_root/bin" "HOME=$PWD" \
		"XDG_CONFIG_HOME=$PWD/config" "BASH_ENV=$example_root/functions" \
		"$BASH" -o pipefail -c "$text"
	# These tell what they found by their status.
	[[ $status:$text != [13]':xpmu doctor'* && $status:$text != '1:xpmu diff '* ]] || status=0
}

# example_try NAME KIND...: runs it in its page's folder. Captures that the page has not made are of
# the first KIND that suits, and example_make KIND FILE, which the caller defines, makes each once.
example_try() {
	local text=${example_text[$1]} missing=() words word kind

	mkdir -p "$example_root/${1%:*}"
	cd "$example_root/${1%:*}" || exit
	if [[ $text =~ ^xpmu\ (report|diff|metrics)\  ]]; then
		read -ra words <<<"$text"
		for word in "${words[@]}"; do
			[[ $word != *.xpmu || -e $word ]] || missing+=("$word")
		done
	fi
	for kind in "${@:2}"; do
		for word in "${missing[@]}"; do
			example_file "$kind" "$word"
		done
		example_run "$text"
		((status && ${#missing[@]})) || break
	done
	rm -f "${missing[@]}"
}

# example_run_tests [CASE|PAGE...]: as run_tests, which would not keep the order of the pages.
example_run_tests() {
	local name cases=()

	for name in $(_cases | grep -v :) "${example_cases[@]}"; do
		name=${name#test_}
		(($#)) && [[ " ${*#test_} " != *" "@("$name"|"${name%:*}")" "* ]] || cases+=("$name")
	done
	((${#cases[@]})) && run_tests "${cases[@]}"
}

# example_file KIND FILE
example_file() {
	[[ -e $example_root/files/$1 ]] || example_make "$1" "$example_root/files/$1"
	cp "$example_root/files/$1" "$2"
}
