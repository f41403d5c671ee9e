# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Mali GPUs for shell tests. tests/models/mali/model.h describes the files.

database=$XPMU_SOURCE/../shared/data/mali-database

need_database() {
	[[ -d $database ]] || skip "Arm's counter database is not in ../shared/data/mali-database"
}

# with_model COMMAND...
with_model() {
	LD_PRELOAD=$(type -P mali-model.so) "$@"
}

# mali_set KEY NUMBER...: describes the GPU of the last mali_add.
mali_set() {
	printf '%s %s\n' "$@" >>"$MALI_NODE"
}

# mali_add DRIVER GPU_ID [KEY NUMBER...]: three cores around two holes, and two L2 slices.
mali_add() {
	export MALI_MODEL=$TEST_TMP/model MALI_NODE
	local number=$((${mali_count:-0})) class=misc node device

	mali_count=$((number + 1))
	node=mali$number
	device=$MALI_MODEL/sys/devices/simulated-mali.$number
	MALI_NODE=$MALI_MODEL/dev/$node
	if [[ $1 != mali ]]; then
		class=drm node=renderD$((128 + number))
		MALI_NODE=$MALI_MODEL/dev/dri/$node
	fi
	mkdir -p "$device/$class/$node" "$MALI_MODEL"/{sys/class/$class,sys/drivers/"$1",dev/dri}
	ln -s "$MALI_MODEL/sys/drivers/$1" "$device/driver"
	ln -s "$device" "$device/$class/$node/device"
	ln -s "$device/$class/$node" "$MALI_MODEL/sys/class/$class/"
	touch "$MALI_NODE".{log,calls}
	mali_set gpu_id "$2" cores 0x25 l2_slices 2 l2_features 0x07120206 unstable_ioctls 1 "${@:3}"
}

# mali_do LINE...: makes these things happen on that GPU.
mali_do() {
	printf '%s\n' "$@" >>"$MALI_NODE.log"
}

# mali_await CALL [TIMES]: waits for that many more of the driver's calls, two by default.
mali_await() {
	local wanted=$(($(grep -c "^$1" "$MALI_NODE.calls" || :) + ${2:-2})) deadline=$((SECONDS + 60))

	until (($(grep -c "^$1" "$MALI_NODE.calls") >= wanted)); do
		((SECONDS < deadline)) || return
		sleep 0.02
	done
}

export -f mali_set mali_do mali_await
