#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Builds the model of NVML with NVIDIA's own header, and runs the provider on it. That checks each
# name, prototype, layout and number. NVML_HEADER names an nvml.h of CUDA 13.2 or later.
. "$(dirname "$0")/../lib.sh"

build_model() {
	cc -std=gnu11 -D_GNU_SOURCE -Werror=missing-declarations -Wno-deprecated-declarations \
		-fPIC -shared -Wl,-soname,libnvidia-ml.so.1 -I"$XPMU_SOURCE" \
		"-DNVML_HEADER=\"$1\"" -o "$TEST_TMP/$2-model.so" "$XPMU_SOURCE/tests/models/$2/library.c"
}

test_the_provider_agrees_with_nvml_h() {
	local header=${NVML_HEADER:-/usr/local/cuda/include/nvml.h}

	grep -qs NVML_GPM_METRIC_SM_CYCLES_ELAPSED "$header" ||
		skip "no recent nvml.h; set NVML_HEADER"
	build_model "$header" nvml
	build_model "$header" nvml_old
	NVML_MODELS=$TEST_TMP CK_RUN_CASE=values run "$XPMU_BUILD/tests/unit/test_nvidia"
	[[ $stdout != *SKIP* ]] || skip "no mount namespace"
	assert_equal "$status" 0 "the status"
}

run_tests "$@"
