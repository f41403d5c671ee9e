#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `make install`, what it installs, and `make uninstall`. tests/install/run tests the packages.

. "$(dirname "$0")/../lib.sh"

setup() {
	cd "$TEST_TMP"
	root="$TEST_TMP/a stage"
}

# Other tests are using the build meanwhile, so it is taken as it is.
stage() {
	make -s -C "$XPMU_SOURCE" --old-file=userspace DESTDIR="$root" "$@"
}

listing() {
	find "$root" | sort
}

test_the_tool_runs_from_any_prefix_and_finds_its_layers() {
	stage install PREFIX=/opt/x LIBDIR=/opt/x/lib64/other
	mv "$root/opt/x" moved
	diff -r -x installed-files "$XPMU_BUILD/lib/xpmu" moved/lib/xpmu
	run moved/bin/xpmu record -o run.xpmu -e task-clock --bracket getenv -- printenv LD_AUDIT
	assert_equal "$stdout" "$TEST_TMP/moved/lib/xpmu/xpmu-loader.so"
	run moved/bin/xpmu stat --json -o - -e task-clock true
	assert_equal "$(pick .status)" exact
	assert_equal "$(sed -n 's/^ExecStart=\([^ ]*\).*/\1/p' moved/lib/systemd/system/* | uniq)" \
		/opt/x/bin/xpmu
	assert_equal "$(grep -rlE '@(VERSION|LIBDIR|INCLUDEDIR)@' moved)" ''
}

test_programs_build_with_pkg_config_alone() {
	local flags

	root=$TEST_TMP/root
	stage install PREFIX=/opt/x LIBDIR=/opt/lib64
	export PKG_CONFIG_PATH=$root/opt/lib64/pkgconfig PKG_CONFIG_SYSROOT_DIR=$root
	assert_equal "xpmu $(pkgconf --modversion xpmu)" "$(xpmu --version)"
	read -ra flags < <(pkgconf --cflags --libs xpmu)
	cp "$XPMU_SOURCE"/examples/{frames,gx_owner}.c .
	cc -o frames frames.c "${flags[@]}"
	cc -o gx_owner gx_owner.c "${flags[@]}"
	LD_LIBRARY_PATH=$root/opt/lib64 run ./frames task-clock
	assert_equal "$status" 0
	assert_match "$stdout" 'task.clock'
}

test_uninstall_removes_exactly_what_was_installed() {
	local before

	mkdir -p "$root"/usr/{src,local/{bin,share/man/man1}}
	touch "$root/usr/local/share/man/man1/xpmu-mine.1"
	before=$(listing)
	umask 077
	stage install
	assert_equal "$(find "$root/usr/local/lib" "$root/usr/src/" -mindepth 1 ! -perm -o=r)" ''
	# As if an earlier version had had one more source file.
	touch "$root/usr/src/old.c"
	echo /usr/src/old.c >>"$root/usr/local/lib/xpmu/installed-files"
	stage install
	test ! -e "$root/usr/src/old.c"
	stage uninstall
	assert_equal "$(listing)" "$before"
	assert_fails 'has put nothing in' stage uninstall
}

test_the_files_of_a_package_are_not_taken_over() {
	local before

	stage install PREFIX=/usr
	before=$(listing)
	assert_fails 'belongs to another installation' stage install
	assert_equal "$(listing)" "$before"
}

test_the_tool_of_a_package_is_not_overwritten() {
	mkdir -p "$root/usr/bin"
	echo packaged >"$root/usr/bin/xpmu"
	assert_fails '/usr/bin/xpmu belongs to another installation' stage install PREFIX=/usr
	assert_equal "$(<"$root/usr/bin/xpmu")" packaged
}

test_a_prefix_may_be_spelled_another_way() {
	local before

	stage install PREFIX=/usr/local
	before=$(listing)
	stage install PREFIX=/usr//local/
	assert_equal "$(listing)" "$before"
}

test_the_root_may_be_the_prefix_twice() {
	local before

	stage install PREFIX=/
	before=$(listing)
	stage install PREFIX=/
	assert_equal "$(listing)" "$before"
}

test_a_prefix_that_cannot_work_is_refused() {
	assert_fails 'PREFIX must be an absolute path' stage install PREFIX=relative
	assert_fails 'PREFIX must be an absolute path' stage install 'PREFIX=/two words'
	test ! -e "$root"
}

# dkms_builds RELEASE CONFIG: the modules that dkms.conf names for such a kernel.
dkms_builds() (
	# shellcheck disable=SC2034 # as DKMS sets them
	kernelver=$1 kernel_source_dir=$TEST_TMP
	echo "$2" >.config
	# shellcheck source=/dev/null
	. "$root"/usr/src/xpmu-*/dkms.conf
	[[ ! $1 =~ $BUILD_EXCLUSIVE_KERNEL ]] || echo "${BUILT_MODULE_NAME[@]}"
)

test_dkms_builds_what_suits_each_kernel() {
	local release

	stage install
	for release in 6.1.0-9-amd64 6.10.2 7.0.0 10.1; do
		assert_equal "$(dkms_builds $release CONFIG_OF_GPIO=y)" xpmu
	done
	assert_equal "$(dkms_builds 6.12.0 CONFIG_OF=y)" 'xpmu xpmu_gx xpmu_mmio'
	assert_equal "$(dkms_builds 5.16.1 '')$(dkms_builds 6.0.12 '')" ''
}

test_debian_knows_the_version_and_every_licence() {
	cd "$XPMU_SOURCE"
	assert_match "xpmu $(sed -n '1s/.*(\(.*\)).*/\1/p' debian/changelog)" "^$(xpmu --version)\$"
	# The last paragraph whose pattern matches a file counts.
	git grep -E -m1 -o 'SPDX-License-Identifier: \(?[A-Z][-A-Za-z0-9. ]*[a-z]' | awk '
		NR == FNR && /^(Files:|Copyright:|$)/ { in_files = /^Files:/ }
		NR == FNR && in_files {
			gsub(/\./, "\\.", $NF)
			gsub(/\*/, ".*", $NF)
			pattern[++count] = "^" $NF ":"
		}
		NR == FNR && sub(/^License: /, "") { while (known < count) licence[++known] = $0 }
		NR != FNR {
			for (i = count; $0 !~ pattern[i]; i--);
			file = $1
			sub(/.*Identifier: \(?/, "")
			gsub(/\.0|-only/, "")
			gsub(/-or-later/, "+")
			if (tolower(licence[i]) != tolower($0) (/WITH/ ? " exception" : "")) {
				print file, $0, "is listed as", licence[i]
				wrong = 1
			}
		}
		END { exit wrong || FNR < 100 }' debian/copyright -
}

# offers WORD...: what bash would offer for the last word of `xpmu WORD...`.
offers() {
	bash -c '. "$0"; COMP_WORDS=(xpmu "$@") COMP_CWORD=$#; _xpmu xpmu "${!#}"; echo "${COMPREPLY[*]}"' \
		"$XPMU_SOURCE/dist/completion/xpmu" "$@"
}

test_completion_follows_the_help() {
	assert_equal "$(offers re)" 'record report'
	assert_equal "$(offers help doc)" doctor
	assert_equal "$(offers stat -r 3 --metr)" '--metrics --metric-file'
	assert_equal "$(offers stat --csv --mode f)" force
	assert_equal "$(offers stat --mode = o)" off
	assert_equal "$(offers stat -e cpu.cycles,cpu.instr)" cpu.cycles,cpu.instructions
	assert_equal "$(offers stat -e task_c) $(offers stat -M ipc,cpu_lo)" 'task_clock ipc,cpu_load'
	assert_equal "$(offers stat -o '')" '' 'what hides the names of files'
	assert_equal "$(offers exclude '')" 'add remove import export list clear'
	assert_match "$(offers stat -o out -- printen)" '^printenv'
	assert_equal "$(offers stat ls --js)" '' "an option of the profiled command"
	assert_equal "$(offers itrace main --overw)" --overwrite
	assert_equal "$(offers nonesuch --)" ''

	sqlite3 calls.xpmu <"$XPMU_SOURCE/tests/fixtures/capture-functions-v1.sql"
	assert_equal "$(offers report --seri)" --series
	assert_equal "$(offers report calls.xpmu --seri)$(offers report calls.xpmu --js)" --json
}

# shellcheck disable=SC2016 # for the guest's shell
test_enforced_signatures_are_explained_and_the_tool_still_works() {
	run "$XPMU_SOURCE/tests/vm/run" --no-build --no-module --append module.sig_enforce=1 -- sh -c '
		xpmu doctor
		xpmu stat --csv -o - -e page-faults true
		# Like a file of efivarfs, a pipe cannot seek.
		mount -t tmpfs firmware /sys/firmware
		mkdir -p /sys/firmware/efi/efivars && cd /sys/firmware/efi/efivars
		mkfifo SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c
		printf "\6\0\0\0\1" >$(ls) &
		xpmu doctor | grep signature'
	assert_equal "$status" 0
	assert_match "$stdout" 'signature +module.sig_enforce admits.*through DKMS.*mokutil --import'
	assert_match "$stdout" 'page_faults,[1-9][^'$'\n'']*exact'
	assert_match "$stdout" 'Secure Boot admits only.*reboot and confirm it$'
}

run_tests "$@"
