# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# llvmpipe on an X server of the script's own. Call gl_start before run_tests.

gl_start() {
	local number

	unset WAYLAND_DISPLAY WAFFLE_PLATFORM
	# Compiling shaders is most of the work, so the results are kept with the build.
	export LIBGL_ALWAYS_SOFTWARE=1 GALLIUM_DRIVER=llvmpipe LP_NUM_THREADS=1 \
		MESA_SHADER_CACHE_DIR=$XPMU_BUILD/tests/shader-cache
	exec {_gl_fd}< <(exec Xvfb -displayfd 1 -screen 0 1024x768x24 -nolisten tcp -noreset 2>/dev/null)
	_gl_server=$!
	trap 'kill "$_gl_server"' EXIT
	read -r -t 120 -u "$_gl_fd" number || {
		echo "Xvfb did not start" >&2
		exit 1
	}
	export DISPLAY=:$number
}
