#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Where xpmu functions finds names and lines: one program full, split, stripped and of another build.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

source=$XPMU_SOURCE/tests/symbols/sample.c

setup() {
	cd "$TEST_TMP"
	export XDG_CONFIG_HOME=$TEST_TMP/config
	build
}

# build [FLAG...]
build() {
	"${compiler:-gcc}" -O2 -g -Wl,--build-id -o sample "$source" "$@"
}

# split [OBJCOPY_FLAG...]: strips the sample, and leaves sample.debug.
split() {
	objcopy --only-keep-debug "$@" sample sample.debug
	strip sample
}

# path_by_id FOLDER [FILE]: makes room there for the sample's debug file, and prints its path.
path_by_id() {
	local id

	id=$(readelf -n "${2-sample}" | sed -n 's/.*Build ID: //p')
	mkdir -p "$1/.build-id/${id:0:2}"
	echo "$1/.build-id/${id:0:2}/${id:2}.debug"
}

# capture [OPTION...]: sets $leaf to the name and the source of the function that is called 7 times.
capture() {
	[[ " $* " == *' -- '* ]] || set -- "$@" -- ./sample
	run xpmu functions -o run --overwrite "$@"
	assert_equal "$status" 0 status
	leaf=$(xpmu report --json run |
		jq -r '.[] | select(.calls == 7) | "\(.function) \(.file // ""):\(.line // 0)"')
}

assert_full() {
	assert_equal "$leaf" "leaf $source:14"
	assert_equal "$(sqlite3 run 'SELECT name, line, sites FROM inlines')" 'note|9|2' inlines
}

assert_nameless() {
	assert_match "$leaf" '^sample\+0x[0-9a-f]+ :0$'
}

test_every_form_of_dwarf() {
	local form compiler

	for form in gcc 'gcc -gdwarf-4' 'gcc -gz' 'gcc -gsplit-dwarf' 'gcc -static' clang \
		'gcc -fno-asynchronous-unwind-tables'; do
		read -r compiler form <<<"$form"
		build ${form:+"$form"}
		capture
		assert_full
		assert_match "$stderr" 'sample: hooked [0-9]+ of [0-9]+ functions, from symbol table'
	done
}

test_a_debug_link() {
	build -Wl,--build-id=none
	split --compress-debug-sections
	objcopy --add-gnu-debuglink=sample.debug sample
	capture
	assert_full
	mkdir .debug
	mv sample.debug .debug
	capture
	assert_full
	assert_match "$stderr" "from $TEST_TMP/.debug/sample.debug"

	echo >>.debug/sample.debug
	capture
	assert_nameless
	assert_match "$stderr" 'sample.debug was refused, since it is of another build'
}

test_dwarf_that_two_programs_share() {
	type dwz >/dev/null || skip "dwz is not installed"
	# libdw refuses a shared file that has nothing but strings.
	build -include stdio.h -fno-eliminate-unused-debug-types
	cp sample twin
	dwz -m common -M /absent/common sample twin
	mv common "$(path_by_id store common)"
	capture --symbol-path store
	assert_full
}

test_a_symbol_path() {
	split
	mv sample.debug "$(path_by_id store)"
	capture --symbol-path . --symbol-path store
	assert_full

	mkdir unstripped
	build -o unstripped/sample
	capture --symbol-path unstripped
	assert_full
	assert_fails "takes a folder, and 'absent' is none" \
		xpmu functions -o other --symbol-path absent -- ./sample
}

test_a_debug_file_of_another_build_is_refused() {
	mkdir right
	split
	mv sample.debug right
	build -DROUNDS=8 -o "$(path_by_id wrong)"
	capture --symbol-path wrong
	assert_nameless
	assert_match "$stderr" 'wrong/.build-id/.*was refused, since it is of another build'

	capture --symbol-path wrong --symbol-path right
	assert_full
	assert_no_match "$stderr" refused
}

test_stripped_code_has_its_unwind_tables() {
	local address

	address=$(nm sample | sed -n 's/^0*\(.*\) t leaf$/\1/p')
	strip sample
	capture
	assert_equal "$leaf" "sample+0x$address :0"
	assert_match "$stderr" 'from unwind tables'

	# The offset, the number and the names of the section headers.
	dd if=/dev/zero of=sample bs=1 seek=40 count=8 conv=notrunc status=none
	dd if=/dev/zero of=sample bs=1 seek=60 count=4 conv=notrunc status=none
	capture
	assert_equal "$leaf" "sample+0x$address :0"
}

test_mini_debug_info() {
	split --strip-debug
	xz sample.debug
	objcopy --add-section .gnu_debugdata=sample.debug.xz sample
	capture
	assert_equal "$leaf" 'leaf :0'
	assert_match "$stderr" 'from MiniDebugInfo'
}

test_nothing_to_hook_is_a_failure() {
	strip -R .eh_frame -R .eh_frame_hdr sample 2>/dev/null
	assert_fails 'no function could be hooked: there are neither symbols nor unwind tables' \
		xpmu functions -o run -- ./sample
	[[ ! -e run ]] || fail "a capture was left"
}

test_go_and_wine_are_refused_by_name() {
	objcopy --add-section .go.buildinfo="$source" sample gopher
	assert_fails 'Go code' xpmu functions -o run -- ./gopher
	build -rdynamic -Wl,--defsym=wine_main_preload_info=main
	assert_fails 'under Wine' xpmu functions -o run -- ./sample
}

test_a_container_has_its_own_debug_files() {
	local hide='mount -t tmpfs none inner && cp -a outer/. inner && exec inner/sample'

	unshare -rm true || skip "no namespace can be made here"
	split
	objcopy --add-gnu-debuglink=sample.debug sample
	mkdir inner outer
	mv sample outer
	mv sample.debug outer/real
	ln -s "$TEST_TMP/inner/real" outer/sample.debug
	capture --process sample -- unshare -rm sh -c "$hide"
	assert_full
}

# Starts $server on some $port, again if that was taken. It has the paths of a debuginfod server.
is_serving() {
	local inode

	if ! kill -0 "$server" 2>/dev/null; then
		port=$((20000 + RANDOM % 10000))
		busybox httpd -f -p "127.0.0.1:$port" -h served &
		server=$!
		defer kill "$server"
	fi
	inode=$(awk -v at="$(printf 0100007F:%04X "$port")" '$2 == at && $4 == "0A" { print $10 }' \
		/proc/net/tcp)
	[[ $(readlink "/proc/$server/fd/"*) == *"socket:[$inode]"* ]]
}

test_debuginfod_is_asked_only_if_it_is_set() {
	local id port server=

	type busybox >/dev/null || skip "busybox is not installed"
	[[ $(/sbin/ldconfig -p) == *libdebuginfod.so.1* ]] || skip "libdebuginfod is not installed"
	id=$(readelf -n sample | sed -n 's/.*Build ID: //p')
	split
	mkdir -p "served/buildid/$id"
	mv sample.debug "served/buildid/$id/debuginfo"
	export DEBUGINFOD_CACHE_PATH=$TEST_TMP/cache no_proxy=127.0.0.1
	wait_until 30 is_serving

	capture
	assert_nameless
	DEBUGINFOD_URLS=http://127.0.0.1:$port capture
	assert_full
	assert_match "$stderr" "from $TEST_TMP/cache/$id/debuginfo"
}

test_exclusions_from_every_source() {
	capture --exclude 'other!leaf'
	assert_full
	capture --exclude 'sam*!le?f'
	assert_equal "$leaf" ''
	assert_equal "$(sqlite3 run "SELECT skipped FROM functions WHERE name = 'leaf'")" \
		'it is excluded'
	echo leaf >list
	capture --exclude-file list
	assert_equal "$leaf" ''
	xpmu exclude import list
	capture
	assert_equal "$leaf" ''
	assert_fails 'no function could be hooked.*excluded' \
		xpmu functions -o other --exclude '*' -- ./sample
}

run_tests "$@"
