# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For tests that draw with lavapipe. Call gl_start before run_tests, and use_lavapipe in each case.
# shellcheck source=tests/support/gl.sh
. "$XPMU_SOURCE/tests/support/gl.sh"

# A program that is drawn by Zink over lavapipe.
# shellcheck disable=SC2034 # for those who source this
zink=(env MESA_LOADER_DRIVER_OVERRIDE=zink GALLIUM_DRIVER=zink LIBGL_ALWAYS_SOFTWARE=1)

use_lavapipe() {
	local drivers=(/usr/share/vulkan/icd.d/lvp_icd.*.json)

	[[ -e ${drivers[0]} ]] || skip "lavapipe is not installed"
	cd "$TEST_TMP" || exit
	unset "${!VK_@}" "${!GFXRECON_@}"
	export VK_ICD_FILENAMES=${drivers[0]} XDG_RUNTIME_DIR=$TEST_TMP
}

# Makes VK_LAYER_XPMU_model known, and the last that the loader finds, which puts it lowest.
add_model() {
	mkdir -p model/vulkan/explicit_layer.d
	jq --arg path "$(type -P vk-model.so)" '.layer += {
		name: "VK_LAYER_XPMU_model", library_path: $path } | del(.layer.library_arch)' \
		"$XPMU_SOURCE/userspace/vulkan/layer.json" >model/vulkan/explicit_layer.d/model.json
	export XDG_DATA_DIRS=/usr/share:$TEST_TMP/model
}

# capture FILE FRAMES COMMAND...: FRAMES are gfxreconstruct's, from 1, or empty for all.
capture() {
	VK_INSTANCE_LAYERS=VK_LAYER_LUNARG_gfxreconstruct${below:+:$below} GFXRECON_LOG_LEVEL=error \
		GFXRECON_CAPTURE_FILE=$TEST_TMP/made.gfxr GFXRECON_CAPTURE_FILE_TIMESTAMP=false \
		GFXRECON_CAPTURE_FRAMES=$2 "${@:3}"
	mv "$TEST_TMP"/made*.gfxr "$1"
}
