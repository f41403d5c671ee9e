#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# tests/vm/run tells the truth about what happened in the guest.
# shellcheck disable=SC2016 # the guest expands these

. "$(dirname "$0")/../lib.sh"

setup() {
	cd "$TEST_TMP"
}

guest() {
	run "$XPMU_SOURCE/tests/vm/run" --no-build --no-module --timeout 120 "$@"
}

test_arguments_streams_and_status_are_passed_on() {
	local words=('' 'two words' "it's" '"$HOME"' $'new\nline' '*' "back\\" --gpu a=b)

	guest --env 'GREETING=hello there' -- bash -c \
		'printf "<%s>" "$@"; seq 20000; echo "$GREETING" >/dev/stderr; sleep 999 & exit 42' \
		bash "${words[@]}"
	assert_equal "$status" 42
	assert_equal "$stdout" "$(printf '<%s>' "${words[@]}" && seq 20000)"
	assert_equal "$stderr" 'hello there'
}

test_only_the_output_folder_is_writable() {
	mkdir -m 700 private
	mkdir private/cwd
	cd private/cwd
	echo original >file
	guest --out 'out,put' -- bash -c '
		mount -o remount,rw /.host
		mount -o remount,bind,rw "$PWD"
		echo changed >file
		touch new
		echo result >"$XPMU_OUT/result"
		touch /tmp/scratch /run/scratch || exit
		setpriv --reuid nobody cat "$PWD/file"
		ls /sys/class/net'
	assert_equal "$status" 0
	assert_equal "$stdout" $'original\nlo'
	assert_equal "$(echo *) $(<file)" 'file out,put original'
	assert_equal "$(<out,put/result)" result
}

test_a_kernel_warning_fails_the_run() {
	local headers

	headers=$("$XPMU_SOURCE/tests/vm/cache" 6.12)/build
	echo 'obj-m := warn.o' >Kbuild
	cat >warn.c <<-'END'
		#include <linux/module.h>
		static int __init warn_init(void) { return !WARN(1, "on purpose"); }
		module_init(warn_init);
		MODULE_LICENSE("GPL");
	END
	make -s -C "$headers" "M=$PWD" CONFIG_DEBUG_INFO_BTF_MODULES= modules
	# Lockdep does not panic either, so the log alone must be enough.
	guest --append panic_on_warn=0 -- insmod warn.ko
	assert_equal "$status" 125
	assert_match "$stderr" "on purpose.*kernel reported a fault"
}

test_a_hang_fails_the_run() {
	guest --timeout 8 -- sleep 999
	assert_equal "$status" 124
	assert_match "$stderr" 'the guest hung'
}

test_a_guest_that_stops_early_fails_the_run() {
	guest -- sh -c 'echo b >/proc/sysrq-trigger'
	assert_equal "$status" 125
	assert_match "$stderr" 'stopped without a result'
}

test_an_overlay_reaches_the_device_tree() {
	echo '/dts-v1/; /plugin/; &{/} { probe { label = "added"; }; };' >probe.dtso
	guest --kernel debug --overlay probe.dtso -- grep -c added /proc/device-tree/probe/label
	assert_equal "$status $stdout" '0 1'
}

test_bad_options_are_refused() {
	local vm=$XPMU_SOURCE/tests/vm/run

	assert_fails 'unknown kernel' "$vm" --kernel 5.4 -- true
	assert_fails 'no command' "$vm" --gpu
	assert_fails 'needs a value' "$vm" --cpus
	assert_fails 'need --kernel 6' "$vm" --kernel debug --gpu -- true
}

run_tests "$@"
