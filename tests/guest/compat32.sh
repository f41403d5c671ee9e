#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
. "$(dirname "$0")/../lib.sh"
. "$(dirname "$0")/../sim.sh"

test_a_32_bit_caller_gets_64_bit_values() {
	local device counter by_ioctl from_ring step=$((1 << 33)) devices

	[[ $XPMU_KERNEL != debug ]] || skip "the 32-bit program is built for i386 only"
	sim_reload
	sim_set gpu/n step=$step
	sim_set gpu live=1
	devices=(/sys/class/xpmu/*)
	read -r device counter by_ioctl from_ring < <(read_counter32 $((${#devices[@]} - 1)))
	assert_equal "$device.$counter" sim_0.n
	assert_equal "$((from_ring % step)),$((by_ioctl % step))" 0,0
	assert_between "$from_ring" $step $((by_ioctl - step))
}

run_tests "$@"
