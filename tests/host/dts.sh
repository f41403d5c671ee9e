#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The bindings and overlays of dts/, against dt-schema and Linux's own trees for the consoles.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

dts=$XPMU_SOURCE/dts

# overlaid BASE_DTB OVERLAY...: prints the name of a tree with the overlays applied.
overlaid() {
	local overlay tree

	tree=$(mktemp -p "$TEST_TMP" XXXXXX.dtb)
	cp "$1" "$tree"
	for overlay in "${@:2}"; do
		dtc -q -@ -o "$TEST_TMP/overlay" "$overlay"
		fdtoverlay -i "$tree" -o "$tree" "$TEST_TMP/overlay"
	done
	echo "$tree"
}

test_the_bindings_are_valid() {
	run dt-doc-validate -u "$dts/bindings" "$dts/bindings"
	assert_equal "$status $stdout$stderr" '0 '
}

# One run for all, as dt-validate starts slowly. It reports faults only in its output.
test_the_overlays_follow_the_bindings() {
	local linux console trees=() fault

	linux=$("$XPMU_SOURCE/tests/vm/cache" source)/linux
	for console in gamecube wii; do
		cpp -nostdinc -undef -x assembler-with-cpp -I "$linux/include" \
			"$linux/arch/powerpc/boot/dts/$console.dts" | dtc -q -o "$TEST_TMP/base"
		trees+=("$(overlaid "$TEST_TMP/base" "$dts/$console-gx.dtso")")
	done
	assert_equal "$(fdtget -tx "${trees[1]}" /hollywood/command-processor reg)" 'c000000 80'

	dtc -q -o "$TEST_TMP/base" <<<'/dts-v1/; / { };'
	trees+=("$(overlaid "$TEST_TMP/base" "$dts/mmio-example.dtso" \
		"$XPMU_SOURCE/tests/vm/debug.dtso")")
	for binding in "$dts"/bindings/*.yaml; do
		trees+=("$TEST_TMP/${binding##*/}.dtb")
		dt-extract-example "$binding" | dtc -q -o "${trees[-1]}"
	done

	run dt-validate -s "$dts/bindings" "${trees[@]}"
	assert_equal "$status" 0 status
	assert_no_match "$stdout$stderr" ': (command-processor|counters|good-[a-z-]*)@|ignoring'
	for fault in node name property no-offset io-width overflow no-disable; do
		assert_match "$stdout$stderr" ": bad-$fault@"
	done
}

run_tests "$@"
