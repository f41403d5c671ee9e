#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
. "$(dirname "$0")/../lib.sh"

test_parameters_are_taken_at_load() {
	rmmod xpmu
	insmod "$XPMU_BUILD/module/$XPMU_KERNEL/xpmu.ko" mode=off group=7 'allow=a/b;c'
	assert_equal "$(cat /sys/module/xpmu/parameters/{mode,group,allow} | xargs)" "off 7 a/b c"
	assert_equal "$(</sys/class/xpmu/cpu/state)" off
}

run_tests "$@"
