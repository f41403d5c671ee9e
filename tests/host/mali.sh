#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The Mali provider, in process, against models of panfrost and kbase.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/mali.sh
. "$XPMU_SOURCE/tests/support/mali.sh"

g57=0x90930000 g77=0x90800000 g610=0xa8670005 g725=0xd8000000 g52=0x72120000
interfaces=(panfrost new_panfrost jm_vinstr jm_kinstr csf_vinstr csf_kinstr)

# The index of gpu_active.
active=6

add_panfrost() { mali_add panfrost $g57; active=6; }
add_new_panfrost() { mali_add panfrost $g57 reports_resets 1; active=6; }
add_jm_vinstr() { mali_add mali $g77 major 11 minor 36; active=6; }
add_jm_kinstr() { mali_add mali $g77 major 11 minor 37; active=6; }
add_csf_vinstr() { mali_add mali $g610 major 1 minor 16; active=4; }
add_csf_kinstr() { mali_add mali $g610 major 1 minor 17; active=4; }

# on_each FUNCTION [INTERFACE...]: runs it with a GPU of each kind, one at a time.
on_each() {
	local kinds=("${@:2}")

	(($# > 1)) || kinds=("${interfaces[@]}")
	for interface in "${kinds[@]}"; do
		rm -rf "$TEST_TMP/model"
		"add_$interface"
		"$1"
	done
}

# count EVENTS SCRIPT [OPTION...]
count() {
	run with_model xpmu stat --json -o - -e "$1" "${@:3}" -- bash -ec "$2"
	assert_equal "$status" 0 "the exit status"
}

# counts_are 'VALUE STATUS...'
counts_are() {
	assert_equal "$(pick '.value, .status')" "$1" "${interface-}: the result"
}

sums_blocks() {
	mali_do "count 0 0 $active 999"
	count gpu_active,prim_visible,l2_ext_read_beats,frag_fpk_active,beats_wr_tib,triangles \
		"mali_do 'count 0 0 $active 1000' 'count 1 0 11 303' 'count 2 0 32 20' 'count 2 1 32 3'
		mali_await dump
		mali_do 'count 0 0 $active 1' 'count 3 '{0,2,5}' 7 4000000000' 'count 3 5 62 9'"
	counts_are "1001 exact 303 exact 23 exact 12000000000 exact 9 exact 0 exact"
	count shader_cores,l2_slices,bus_bytes :
	counts_are "3 exact 2 exact 16 exact"
}

test_values_are_sums_over_the_cores_and_slices_that_exist() {
	on_each sums_blocks
}

test_arms_names_select_counters() {
	add_panfrost
	count "MaliGPUActiveCy,mali_0.\$MaliInputPrimitivesTrianglePrimitives,xpmu_mali_0/maligeomlineprim/" \
		"mali_do 'count 0 0 6 1000' 'count 1 0 6 30' 'count 1 0 7 4'"
	counts_are "1000 exact 30 exact 4 exact"
	run with_model xpmu stat -e MaliGPUIdleCy true
	assert_match "$stderr" "unknown counter 'MaliGPUIdleCy'"
}

test_the_largest_gpu_fits() {
	mali_add panfrost $g57 cores 0x8000000000000001 l2_slices 16
	count frag_active,l2_ext_read_beats "mali_do 'count 3 63 4 5' 'count 2 15 32 6'"
	counts_are "5 exact 6 exact"
}

test_the_version_chooses_the_interface() {
	local kind

	for kind in jm_vinstr jm_kinstr csf_vinstr csf_kinstr; do
		"add_$kind"
	done
	count '*.gpu_active' :
	assert_equal "$(cat "$MALI_MODEL"/dev/*.calls | sed -n 's/^start //p' | xargs)" \
		"vinstr kinstr_prfcnt vinstr kinstr_prfcnt"
}

test_listing_starts_nothing() {
	add_panfrost
	add_jm_vinstr
	add_csf_kinstr
	run with_model xpmu list --devices --json mali
	assert_equal "$(pick '.device, .gpu, .driver, .model, .version, .evidence')" \
		"mali_0 simulated-mali.0 panfrost Mali-G57 1.2 model \
mali_1 simulated-mali.1 kbase Mali-G77 jm-11.36 model \
mali_2 simulated-mali.2 kbase Mali-G610 csf-1.17 model"
	assert_equal "$(pick .simulated)" "true true true"
	assert_equal "$(cat "$MALI_MODEL"/dev/{,dri/}*.calls)" "" "the calls"
}

passes_32_bits() {
	count gpu_active "for _ in 1 2 3; do mali_do 'count 0 0 $active 0xfffffffe'; mali_await dump; done"
	counts_are "$((3 * 0xfffffffe)) exact"
}

test_totals_pass_32_bits() {
	on_each passes_32_bits panfrost jm_vinstr csf_kinstr
}

saturates() {
	count frag_active,gpu_active "mali_do 'count 3 '{0,2,5}' 4 5000000000'; mali_await dump
		mali_do 'count 3 0 4 1' 'count 0 0 $active 7'"
	counts_are "$((3 * 0xffffffff + 1)) saturated 7 exact"
}

test_a_full_counter_is_saturated_and_no_fault() {
	on_each saturates panfrost jm_vinstr csf_kinstr
}

# dd makes one write, so that the 50 are always lost. Four dumps cover the failure and the recovery.
mishap=
survives() {
	count gpu_active "mali_do 'count 0 0 $active 100'; mali_await dump
		printf 'count 0 0 $active 50\n$mishap\n' | dd iflag=fullblock status=none >>$MALI_NODE.log
		mali_await dump 4; mali_do 'count 0 0 $active 3'"
	counts_are "103 estimated"
}

test_counting_goes_on_after_a_reset() {
	mishap=reset on_each survives
	mishap=reset-in-dump on_each survives new_panfrost
	mishap=reset-for-good on_each survives new_panfrost
}

test_counting_goes_on_after_a_malformed_sample() {
	mishap=bad-offset on_each survives jm_vinstr csf_kinstr
	mishap=drop-block on_each survives csf_kinstr
}

reset_at_the_end() {
	count gpu_active "mali_do 'count 0 0 $active 100'; mali_await dump; mali_do reset"
	counts_are "100 estimated"
}

test_a_reset_just_before_the_end_is_not_exact() {
	on_each reset_at_the_end new_panfrost jm_vinstr csf_kinstr
}

stays_dead() {
	count gpu_active "mali_set hung 1; mali_await start 4; sleep 0.2"
	assert_match "$(pick '.status, .reason')" '^blocked quarantined: .* dump the counters' "$interface"
}

test_a_dead_gpu_does_not_read_as_idle() {
	on_each stays_dead jm_vinstr csf_kinstr
}

test_an_unplugged_gpu_is_gone() {
	add_panfrost
	count gpu_active "mali_do 'count 0 0 $active 8'; mali_await dump; mali_set unplugged 1"
	counts_are "8 gone"
}

test_panfrost_has_one_owner_and_kbase_many() {
	local inner="xpmu stat --json -o $TEST_TMP/inner -e lines bash -c \"mali_do 'count 1 0 7 5'\""

	add_panfrost
	count lines "$inner"
	counts_are "5 exact"
	stdout=$(<"$TEST_TMP/inner")
	assert_match "$(pick '.value, .status, .reason')" '^ blocked .*another program .*xpmu daemon`$'

	rm -r "$MALI_MODEL"
	add_csf_kinstr
	count lines "$inner"
	counts_are "5 exact"
	stdout=$(<"$TEST_TMP/inner")
	counts_are "5 exact"
}

# doctor_says REGEX [OPTION...]
doctor_says() {
	run with_model xpmu doctor --json "${@:2}"
	assert_match "$(pick 'select(.check == "mali") | .level, .finding')" "^problem .*$1"
}

test_unstable_ioctls_is_explained() {
	local explanation='unstable_ioctls is off.*/sys/module/panfrost/.*taints.*render node$'

	mali_add panfrost $g57 unstable_ioctls 0
	doctor_says "$explanation"
	count gpu_active :
	assert_match "$(pick '.value, .status, .reason')" "^ blocked .*$explanation"
	mali_set unstable_ioctls 1
	run with_model xpmu doctor
	assert_no_match "$stdout" unstable_ioctls
}

test_panthor_is_explained() {
	mali_add panthor $g610
	doctor_says 'panthor has no interface.*kbase'
}

test_drivers_and_gpus_that_are_too_old_are_explained() {
	mali_add mali $g77 major 10
	doctor_says 'kbase r21 or later'
	mali_add panfrost 0x07500000
	doctor_says 'T604 to T760'
}

test_short_replies_are_refused() {
	add_jm_vinstr
	mali_set dump_size $((9 * 256))
	count gpu_active :
	assert_match "$(pick '.status, .reason')" '^blocked .*short or malformed size of a dump'
	# Inside a key, inside a value, and between two properties.
	for size in 2 42 44; do
		mali_set properties_size $size
		doctor_says 'short or malformed list of properties'
	done
	mali_set properties_size 56
	doctor_says 'short or malformed description'
}

test_a_secondary_counter_set_is_refused() {
	mali_add mali $g610 major 1 minor 18 counter_set 1
	count gpu_active :
	assert_match "$(pick '.status, .reason')" '^blocked .*secondary set'
}

test_a_gpu_without_a_catalog_gets_the_remedy() {
	mali_add panfrost $g52
	doctor_says 'no catalog for Mali-G52.*--catalog.*specification/database'
	run with_model xpmu list
	assert_match "$stderr" 'simulated-mali.0: .*no catalog for Mali-G52.*--catalog'
	assert_fails 'no catalog for Mali-G52' \
		with_model xpmu stat --catalog G77 --gpu G77 -e mali_0.gpu_active true
}

test_a_users_catalog_serves_another_gpu() {
	mali_add panfrost 0x08602000
	cat >"$TEST_TMP/t860.yaml" <<-EOF
		gpus: [T860]
		counters:
		  - {name: busy, block: front_end, index: 6}
		  - {name: scaled, block: shader_core, index: 9, shift: 2}
		  - {name: beyond, block: tiler, index: 64}
	EOF
	count busy,scaled,beyond "mali_do 'count 0 0 6 4' 'count 3 2 9 5'" --catalog "$TEST_TMP"
	counts_are "4 exact 20 exact  unsupported"
}

test_an_unknown_product_needs_a_name_and_force() {
	mali_add mali 0xa00f0000 major 1 minor 30
	doctor_says '0xa00f is unknown.*--gpu'
	count gpu_active : --gpu G610
	counts_are " blocked"
	count gpu_active "mali_do 'count 0 0 4 6'" --gpu G610 --mode force
	counts_are "6 exact"
}

test_arms_database_brings_wide_blocks_and_shifts() {
	need_database
	mali_add mali $g725 major 1 minor 14 block_words 128
	count frag_shader_threads,vcache_hit "mali_do 'count 3 '{0,5}' 69 10' 'count 1 0 26 3'" \
		--catalog "$database"
	counts_are "80 exact 48 exact"
}

test_every_product_of_arms_database_is_recognised() {
	local id name expected=()

	need_database
	while read -r id name; do
		# The newest have a 64-bit id.
		mali_add mali $((id < 0xe000 ? id << 16 : (id >> 12) << 56 | (id & 15) << 32 | 15 << 28)) \
			major 1 minor 30
		expected+=("${name// /-}")
	done < <(awk -F'[<>]' '$2 == "Id" { ids[n++] = $3 }
		$2 == "Name" { while (n) print ids[--n], $3 }' "$database/Mali-ProductInfo.xml")
	assert_equal "${#expected[@]}" 25 "the number of ids"
	run with_model xpmu list --devices --json mali --catalog "$database"
	assert_equal "$(pick .model)" "${expected[*]}"
}

run_tests "$@"
