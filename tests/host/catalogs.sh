#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Counter catalogs, through `xpmu list`, with no hardware.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/mali.sh
. "$XPMU_SOURCE/tests/support/mali.sh"

# facts OPTION...: all but the descriptions.
facts() {
	xpmu list --json "$@" | jq -c '.[] | del(.description)'
}

# write_catalog COUNTER...
write_catalog() {
	{
		printf 'gpus: [Mali-G52]\ncounters:\n'
		printf '  - {%s}\n' "$@"
	} >"$TEST_TMP/own.yaml"
}

# refuses REGEX COUNTER...
refuses() {
	write_catalog "${@:2}"
	assert_fails "own.yaml: .*$1" xpmu list --catalog "$TEST_TMP/own.yaml"
}

test_shipped_catalogs_go_by_many_names() {
	local name

	for name in mali-g77 MALI-G57 G77 Mali-G77 'Mali G57'; do
		run xpmu list --json --catalog "$name" fpk_active
		assert_equal "$(pick '.counter, .block, .index, .machine_name, .streamline_name')" \
			"frag_fpk_active shader_core 7 MaliFragFPKActiveCy \
MaliShaderCoreCyclesFragmentPrePipeBufferActive" "$name"
	done
	run xpmu list --json --gpu g610 gpu_active shader_cores
	assert_equal "$(pick '.gpu, .counter, .index')" "Mali-G610 gpu_active 4 Mali-G610 shader_cores "
	assert_fails 'not a file, a folder or a shipped catalog' xpmu list --catalog G52
	assert_fails 'no catalog for G610, only for G77, G57' xpmu list --catalog G77 --gpu G610
	assert_fails 'not a file' xpmu stat --catalog G52 -e task_clock true
}

test_shipped_catalogs_agree_with_arms_database() {
	local gpu

	need_database
	for gpu in G77 G57 G310 G510 G610 G710; do
		facts --catalog $gpu >"$TEST_TMP/ours"
		facts --catalog "$database" --gpu $gpu | diff - "$TEST_TMP/ours"
		assert_between "$(wc -l <"$TEST_TMP/ours")" 150 160 "the counters of $gpu"
	done
}

test_every_gpu_of_arms_database_has_its_layout() {
	local name key

	need_database
	run xpmu list --json --catalog "$database"
	assert_equal "$(jq length <<<"$stdout")" 24 "the number of GPUs"
	while IFS=, read -r name key; do
		xpmu list --json --catalog "$database" --gpu "$name" |
			jq -r '.[] | select(.block) | "\(.block) \(.counter) \(.index) \(.shift)"' |
			sort >"$TEST_TMP/ours"
		awk -F'"' 'BEGIN { b["GPU Front-end"] = "front_end"; b["Tiler"] = "tiler"
				b["Memory System"] = "memory"; b["Shader Core"] = "shader_core" }
			/<CounterBlock/ { block = b[$2] }
			/<Counter / { print block, tolower($2), $4, $6 + 0 }' \
			"$database/hardwarelayout/$key.xml" | sort | diff - "$TEST_TMP/ours"
	done < <(awk -F'[<>]' '$2 == "Name" { names[n++] = $3 }
		$2 == "DatabaseKey" { while (n) print names[--n] "," $3 }' "$database/Mali-ProductInfo.xml")
}

test_xml_that_would_take_much_memory_is_refused() {
	printf '<a>%.0s' {1..65} >"$TEST_TMP/Mali-ProductInfo.xml"
	assert_fails 'xml:1: .*64 deep' xpmu list --catalog "$TEST_TMP"
	echo '<!DOCTYPE a [<!ENTITY b "<c/><c/>">]><a>&b;</a>' >"$TEST_TMP/Mali-ProductInfo.xml"
	assert_fails 'xml:1: .*entities' xpmu list --catalog "$TEST_TMP"
}

test_a_damaged_database_is_named() {
	local copy="$TEST_TMP/a [copy]"

	need_database
	cp -r --no-preserve=mode "$database" "$copy"
	xpmu list --catalog "$copy" --gpu G52 gpu_active
	sed -i '/"GPU_ACTIVE"/d' "$copy/hardwarelayout/Mali-G52.xml"
	assert_fails 'MaliGPUActiveCy is not in the hardware layout' xpmu list --catalog "$copy" --gpu G52
	truncate -s 2000 "$copy/hardwarelayout/Mali-G52.xml"
	assert_fails 'Mali-G52.xml:[0-9]+: ' xpmu list --catalog "$copy" --gpu G52
	rm "$copy/hardwarelayout/Mali-G52.xml"
	assert_fails 'Mali-G52.xml: No such file' xpmu list --catalog "$copy" --gpu G52
}

test_a_file_may_be_typed_in_many_ways() {
	printf '\357\273\277GPUs:\r\n- g52\r\n\r\nCounters:\r\n- Name: Busy\r\n  Block: Tiler\r
  Index: 010\r\n  Description: >\r\n    Two\r\n\r\n    lines\r\n' >"$TEST_TMP/OWN.YML"
	run xpmu list --json --catalog "$TEST_TMP" busy
	assert_equal "$(pick '.counter, .block, .index, .description')" "busy tiler 10 Two lines"
}

test_a_folder_lists_its_gpus_and_a_file_can_include() {
	write_catalog 'name: a, block: tiler, index: 4'
	printf 'gpus: [Mali-G68]\ninclude: mali-g77\n' >"$TEST_TMP/other.yaml"
	run xpmu list --json --catalog "$TEST_TMP"
	assert_equal "$(pick .gpu)" "Mali-G68 Mali-G52"
	assert_equal "$(facts --catalog "$TEST_TMP" --gpu G68 | sed s/G68/G77/)" "$(facts --gpu G77)"
	cp "$TEST_TMP"/{own,twin}.yaml
	assert_fails 'twin.yaml: Mali-G52 has a catalog already' xpmu list --catalog "$TEST_TMP"
}

test_mistakes_are_named() {
	local good='name: a, block: tiler, index: 4' file=$TEST_TMP/own.yaml index

	for index in 3 128 -1 6.5 6x "''"; do
		refuses "'a': its index" "name: a, block: tiler, index: $index"
	done
	refuses 'its shift' "$good, shift: 17"
	refuses 'its block' 'name: a, block: core, index: 4'
	refuses 'a name is a letter' 'name: a/b, block: tiler, index: 4'
	refuses 'a constant of that name' 'name: bus_bytes, block: tiler, index: 4'
	refuses 'its unit' "$good, unit: more than fifteen bytes"
	refuses 'its description' "$good"', description: "\e[2J"'
	refuses "two counters are called 'a'" "$good" 'name: A, block: tiler, index: 5'
	refuses 'both at index 4 of tiler' "$good" 'name: b, block: tiler, index: 4'
	refuses 'shfit.*line: 3' "$good, shfit: 1"
	refuses 'index' 'name: a, block: tiler'
	refuses 'index' "$good, index: 5"

	write_catalog "$good"
	printf -- '---\ngpus: [G31]\n' >>"$file"
	assert_fails 'more than one YAML document' xpmu list --catalog "$file"
	echo 'gpus: [G31]' >"$file"
	assert_fails 'no counters for G31' xpmu list --catalog "$file"
	echo 'include: mali-g77' >"$file"
	assert_fails 'names no GPU' xpmu list --catalog "$file"
	: >"$file"
	assert_fails 'it is empty' xpmu list --catalog "$file"
	assert_fails 'larger than 4 MiB' xpmu list --catalog /dev/zero
	rm "$file"
	assert_fails 'has no \*.yaml catalog' xpmu list --catalog "$TEST_TMP"
}

run_tests "$@"
