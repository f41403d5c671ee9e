#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What make builds again.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# compilations FOLDER [OPTION...]: how many it takes to have one object there.
compilations() {
	make -C "$XPMU_SOURCE" "O=$1" "${@:2}" "$1/obj/userspace/lib/error.o" >"$TEST_TMP/log"
	awk '$1 == "CC" { count++ } END { print count + 0 }' "$TEST_TMP/log"
}

test_a_changed_header_counts_under_either_name_of_the_build_folder() {
	local relative folder

	relative=$(realpath --relative-to "$XPMU_SOURCE" "$TEST_TMP")
	assert_equal "$(compilations "$TEST_TMP")" 1
	for folder in "$relative" "$TEST_TMP"; do
		assert_equal "$(compilations "$folder")" 0 "the compilations in $folder"
		assert_equal "$(compilations "$folder" --what-if userspace/lib/error.h)" 1 \
			"the compilations in $folder after a change"
	done
}

test_every_rule_lists_headers_that_way() {
	assert_equal "$(cd "$XPMU_SOURCE" && grep -rh --include '*.mk' -e '-MMD -' mk tests userspace | cut -d' ' -f1)" \
		DEPEND_FLAGS
}

run_tests "$@"
