# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# A made-up /sys and /proc for shell tests, with GPUs for the sensors and fdinfo providers.

# machine_init sys|proc: sets $in_machine, a command that runs another there. "sys" keeps /proc.
machine_init() {
	local unshare=(unshare --mount) proc=true

	MACHINE=$TEST_TMP/machine
	((!EUID)) || unshare+=(--map-root-user)
	"${unshare[@]}" true || skip "this user cannot make a mount namespace"
	mkdir -p "$MACHINE"/{sys/{class/drm,devices/system/cpu},proc/1}
	cp /sys/devices/system/cpu/{online,possible} "$MACHINE/sys/devices/system/cpu"
	ln -s / "$MACHINE/proc/1/root"
	[[ $1 != proc ]] || proc="mount -n --bind $MACHINE/proc /proc"
	cat >"$MACHINE/enter" <<-EOF
		mount -n --bind "$MACHINE/sys" /sys && $proc && exec "\$@"
	EOF
	# shellcheck disable=SC2034 # for the test
	in_machine=("${unshare[@]}" sh "$MACHINE/enter")
}

# machine_write FILE TEXT: a reader sees the old text or the new.
machine_write() {
	[[ -d ${1%/*} ]] || mkdir -p "${1%/*}"
	printf '%s\n' "$2" >"$1~"
	mv "$1~" "$1"
}

# gpu_set NAME FILE=TEXT...
gpu_set() {
	local setting

	for setting in "${@:2}"; do
		machine_write "$MACHINE/sys/devices/$1/${setting%%=*}" "${setting#*=}"
	done
}

# gpu_add NUMBER NAME DRIVER [FILE=TEXT...]: /dev/full stands for the render node of number 0.
gpu_add() {
	local dir=$MACHINE/sys/devices/$2 render=renderD$((128 + $1))

	gpu_set "$2" vendor=0x1002 device=0x744c "drm/$render/dev=1:$((7 + 100 * $1))" "${@:4}"
	mkdir -p "$MACHINE/sys/bus/pci/drivers/$3" "$dir/drm/card$1"
	ln -s "/sys/bus/pci/drivers/$3" "$dir/driver"
	ln -s "/sys/devices/$2" "$dir/drm/$render/device"
	ln -s "/sys/devices/$2" "$dir/drm/card$1/device"
	ln -s "/sys/devices/$2/drm/"{"$render","card$1"} "$MACHINE/sys/class/drm/"
}

# gpu_remove NUMBER NAME
gpu_remove() {
	rm "$MACHINE/sys/class/drm/"{"renderD$((128 + $1))","card$1"}
	mv "$MACHINE/sys/devices/$2" "$(mktemp -d "$MACHINE/removed.XXXXXX")"
}

# client_set PID FD GFX_NS VRAM_KIB: one of amdgpu's clients.
client_set() {
	local text

	printf -v text '%s:\t%s\n' drm-driver amdgpu drm-client-id "$1$2" drm-engine-gfx "$3 ns" \
		drm-memory-vram "$4 KiB"
	machine_write "$MACHINE/proc/$1/fdinfo/$2" "$text"
}

# client_add PID FD COMMAND VRAM_KIB
client_add() {
	machine_write "$MACHINE/proc/$1/comm" "$3"
	client_set "$1" "$2" 0 "$4"
	mkdir -p "$MACHINE/proc/$1/fd"
	ln -sfn / "$MACHINE/proc/$1/root"
	ln -s /dev/full "$MACHINE/proc/$1/fd/$2"
}
