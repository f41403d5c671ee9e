# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Drives xpmu_sim, whose files driver/providers/sim.c describes, from a test that uses lib.sh.

SIM=/sys/kernel/config/xpmu_sim

sim_remove() {
	local folder

	for folder in "$SIM"/*/*/ "$SIM"/*/; do
		[[ ! -d $folder ]] || rmdir "$folder"
	done
}

# For setup(): loads xpmu and xpmu_sim afresh, so that the first device to go live is sim_0.
sim_reload() {
	local modules=$XPMU_BUILD/module/$XPMU_KERNEL

	if [[ -d $SIM ]]; then
		rmmod xpmu_sim xpmu
	else
		rmmod xpmu
	fi
	insmod "$modules/xpmu.ko"
	insmod "$modules/xpmu_sim.ko"
	defer sim_remove
}

# sim_set DEVICE[/COUNTER] [FILE=VALUE...]: makes the folder if need be, and writes its files.
sim_set() {
	local setting

	[[ -d $SIM/$1 ]] || mkdir -p "$SIM/$1"
	for setting in "${@:2}"; do
		echo "${setting#*=}" >"$SIM/$1/${setting%%=*}"
	done
}

# has_line FILE TEXT: for wait_until.
has_line() {
	[[ $(<"$1") == "$2" ]]
}
