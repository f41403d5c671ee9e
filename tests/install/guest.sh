#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What an administrator does, on the system that tests/install/boot starts. Each case goes on from
# where the last one ended.

. "$(dirname "$0")/../lib.sh"

as_nobody=(setpriv --reuid nobody --regid nogroup)
packages=(xpmu xpmu-dkms libxpmu0 libxpmu-dev)

setup() {
	cd "$TEST_TMP"
}

assert_dkms_installed_the_module() {
	assert_match "$(dkms status)" "^xpmu/[0-9.]+, [^ ]+, x86_64: installed$"
	assert_match "$(modinfo -F filename xpmu)" "/$(uname -r | sed 's/+/[+]/')/updates/dkms/xpmu\.ko"
	assert_equal "$(modinfo -F signer xpmu)" 'DKMS module signing key'
}

assert_perf_counts_jobs() {
	local jobs

	perf stat -x, -o counts -e xpmu_drm_0/jobs/ -- \
		glmark2-es2-drm --off-screen -b build:nframes=60
	jobs=$(grep jobs counts | cut -d, -f1)
	assert_between "$jobs" 60 1000 'the jobs of 60 frames'
	note "perf counted $jobs jobs"
}

# assert_the_daemon_runs PROGRAM
assert_the_daemon_runs() {
	local pid

	systemctl restart xpmu
	pid=$(systemctl show -P MainPID xpmu)
	wait_until 300 sh -c "ls -l /proc/$pid/fd | grep -q /dev/xpmu"
	assert_equal "$(readlink "/proc/$pid/exe")" "$1"
	systemctl reload xpmu
	systemctl stop xpmu
	assert_equal "$(systemctl show -P Result xpmu) $(systemctl show -P NRestarts xpmu)" 'success 0'
}

assert_a_program_builds() {
	# shellcheck disable=SC2046 # several flags
	cc -o frames "$1/frames.c" $(pkgconf --cflags --libs xpmu)
	./frames drm_0.jobs
}

# assert_the_tool_has_its_parts PREFIX
assert_the_tool_has_its_parts() {
	run xpmu record -o run.xpmu -e task-clock --bracket getenv -- printenv LD_AUDIT
	assert_equal "$stdout" "$1/lib/xpmu/xpmu-loader.so"
	assert_match "$(xpmu report run.xpmu)" 'getenv +function +[1-9]'
	ls -L "$1"/lib/xpmu/{libxpmu-vulkan-{32,64}.so,gl/{x86_64,i686}/libxpmu-{gl,gl-trace}.so,vulkan/xpmu-{32,64}.json}
}

assert_nothing_is_left() {
	assert_equal "$(dkms status)" ''
	assert_equal "$(grep -sx xpmu /proc/[0-9]*/comm)" '' 'what still runs'
	assert_equal "$(find /etc/systemd -name 'xpmu*')" ''
	assert_equal "$(find /usr/{bin,src,include,lib,lib/x86_64-linux-gnu,lib/systemd/system} \
		-maxdepth 1 -name '*xpmu*' && find /usr/local /lib/modules -name '*xpmu*')" ''
}

test_dpkg_installs_and_dkms_builds() {
	dpkg -i /out/*xpmu{,0,-dkms,-dev}_*.deb
	assert_dkms_installed_the_module
	assert_equal "$(systemctl is-enabled xpmu xpmu-serve | xargs)" 'enabled disabled'
}

test_the_service_loads_the_module_and_runs() {
	assert_the_daemon_runs /usr/bin/xpmu
}

test_perf_counts_the_jobs_of_glmark2() {
	assert_perf_counts_jobs
}

test_a_program_builds_with_pkg_config() {
	assert_a_program_builds /usr/share/doc/libxpmu-dev/examples
}

test_the_tool_has_its_bpf_programs_and_layers() {
	assert_the_tool_has_its_parts /usr
}

scrape() {
	{ printf 'GET /metrics HTTP/1.0\r\nHost: localhost\r\n\r\n' >&3 && cat <&3; } \
		3<>/dev/tcp/127.0.0.1/9478 >metrics
}

test_the_exporter_runs() {
	defer systemctl stop xpmu-serve xpmu
	systemctl start xpmu-serve
	wait_until 300 scrape
	assert_match "$(<metrics)" $'\n''xpmu_[a-z_]*jobs[a-z_]*\{[^}]*drm_0[^}]*\} [0-9]'
}

# reload [PARAMETER...]: prints the module's group, once udev has seen it.
reload() {
	rmmod xpmu
	modprobe xpmu "$@"
	udevadm settle
	cat /sys/module/xpmu/parameters/group
}

test_udev_admits_the_group_xpmu() {
	assert_equal "$(reload)" none
	echo xpmu:x:987: >>/etc/group
	assert_equal "$(reload group=44)" 44
	assert_equal "$(reload)" 987
	run "${as_nobody[@]}" --groups 987 xpmu doctor
	assert_match "$stdout" 'GPU counters, through its group'
	run "${as_nobody[@]}" --clear-groups xpmu doctor
	assert_match "$stdout" 'problem +access'
}

test_an_upgrade_restarts_the_services_that_run() {
	local before

	systemctl start xpmu
	before=$(systemctl show -P InvocationID xpmu)
	dpkg -i /out/xpmu_*.deb
	assert_equal "$(systemctl is-active xpmu xpmu-serve | xargs)" 'active inactive'
	assert_no_match "$(systemctl show -P InvocationID xpmu)" "$before"
}

test_purging_leaves_nothing() {
	systemctl enable --now xpmu xpmu-serve
	dpkg --purge "${packages[@]}"
	rmmod xpmu
	assert_nothing_is_left
}

test_make_install_works_alike() {
	make -C /out/clone install
	assert_dkms_installed_the_module
	assert_the_daemon_runs /usr/local/bin/xpmu
	assert_perf_counts_jobs
	assert_a_program_builds /out/clone/examples
	assert_the_tool_has_its_parts /usr/local
}

# The switch cannot be turned back.
test_a_key_that_is_not_enrolled_is_explained() {
	rmmod xpmu
	echo 1 >/sys/module/module/parameters/sig_enforce
	assert_fails 'Key was rejected' modprobe xpmu
	run xpmu doctor
	assert_match "$stdout" 'mokutil --import /var/lib/dkms/mok.pub'
	assert_no_match "$stdout" 'install it through DKMS'
	test -s /var/lib/dkms/mok.pub
	assert_match "$(xpmu stat --csv -o - -e page-faults true)" 'page_faults,[1-9].*exact'
	systemctl start xpmu
	assert_equal "$(systemctl show -P ConditionResult xpmu)" no
}

test_make_uninstall_leaves_nothing() {
	systemctl enable --now xpmu-serve
	make -C /out/clone uninstall
	assert_nothing_is_left
}

run_tests "$@"
