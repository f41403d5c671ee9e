// SPDX-License-Identifier: GPL-2.0-or-later
/* The amdgpu provider, against a model of the driver's sysfs files. */
#include <stdlib.h>

#include "tests/support/amdgpu_tables.h"
#include "tests/support/fake_sysfs.h"
#include "userspace/lib/providers/amdgpu_metrics.h"

extern const struct xpmu_provider xpmu_amdgpu_provider;

#define JOULE 65536ULL

static struct fake_card card;
static struct xpmu_context *context;
static struct reader reader;

/* As the driver begins each table: all ones but for the header. */
#define TABLE(name, major, minor)             \
	struct v##major##_##minor name;       \
	memset(&(name), 0xff, sizeof(name));  \
	(name).header = (struct table_header) \
	{                                     \
		sizeof(name), major, minor    \
	}

#define publish(table) fake_write(card.dir, "gpu_metrics", &(table), sizeof(table))

static void add_card(const char *model)
{
	fake_machine_enter();
	card = fake_card_add("0000:03:00.0", "amdgpu", model);
	context = fake_machine_context(&xpmu_amdgpu_provider);
}

/* What the table is to give, in the provider's raw units. All else must be missing. */
static struct xpmu_amd_metrics expected;

static void expect(enum xpmu_amd_metric metric, __u64 value)
{
	expected.present[metric] = true;
	expected.values[metric] = value;
}

#define PUT(member, value, metric, factor) \
	(t.member = (value), expect(AMD_##metric, (__u64)(value) * (factor)))

#define PUT_CARD()                                                                             \
	(PUT(edge, 51, TEMPERATURE, 1000), PUT(hotspot, 72, TEMPERATURE_JUNCTION, 1000),       \
	 PUT(mem, 63, TEMPERATURE_MEM, 1000), PUT(gfx_busy, 97, GPU_BUSY, 100),                \
	 PUT(umc_busy, 34, MEMORY_BUSY, 100), PUT(mm_busy, 5, MEDIA_BUSY, 100),                \
	 PUT(socket_power, 255, POWER, 1000), PUT(energy, 4000000000, ENERGY, 1),              \
	 PUT(average_gfxclk, 2400, CLOCK_AVERAGE, 1), PUT(gfxclk, 2450, CLOCK, 1),             \
	 PUT(socclk, 1200, SOC_CLOCK, 1), PUT(uclk, 1000, MEMORY_CLOCK, 1),                    \
	 PUT(vclk, 30, VIDEO_CLOCK, 1), PUT(fan, 1650, FAN, 1), PUT(lanes, 16, PCIE_WIDTH, 1), \
	 PUT(speed, 160, PCIE_SPEED, 1))
#define PUT_SUMS() (PUT(gfx_sum, 70001, GPU_BUSY_SUM, 1), PUT(mem_sum, 70002, MEMORY_BUSY_SUM, 1))
/* The bits are those of PPT0 and the hot spot. */
#define PUT_THROTTLERS()                                                 \
	(t.throttlers = 1 | 1ULL << 36, expect(AMD_THROTTLE_POWER, 100), \
	 expect(AMD_THROTTLE_CURRENT, 0), expect(AMD_THROTTLE_THERMAL, 100))
#define PUT_SERVER()                                                                        \
	(PUT(hotspot, 72, TEMPERATURE_JUNCTION, 1000), PUT(mem, 63, TEMPERATURE_MEM, 1000), \
	 PUT(socket_power, 750, POWER, 1000), PUT(gfx_busy, 97, GPU_BUSY, 100),             \
	 PUT(umc_busy, 34, MEMORY_BUSY, 100), PUT(energy, 1ULL << 40, ENERGY, 1),           \
	 PUT(lanes, 16, PCIE_WIDTH, 1), PUT(speed, 320, PCIE_SPEED, 1), PUT_SUMS(),         \
	 PUT(recoveries, 3, PCIE_RECOVERIES, 1), PUT(replays, 4, PCIE_REPLAYS, 1),          \
	 t.xgmi_read[0] = 10, t.xgmi_read[7] = 20, expect(AMD_XGMI_READ, 30),               \
	 t.xgmi_written[0] = 40, t.xgmi_written[7] = 50, expect(AMD_XGMI_WRITTEN, 90),      \
	 t.gfxclk[0] = 2000, t.gfxclk[7] = 2100, expect(AMD_CLOCK, 2050),                   \
	 PUT(socclk[3], 1100, SOC_CLOCK, 1), PUT(vclk[3], 29, VIDEO_CLOCK, 1),              \
	 PUT(uclk, 1300, MEMORY_CLOCK, 1))
#define PUT_VCN() (t.vcn_busy[0] = 10, t.vcn_busy[3] = 15, expect(AMD_MEDIA_BUSY, 1250))
#define PUT_NAKS() \
	(PUT(naks_sent, 5, PCIE_NAKS_SENT, 1), PUT(naks_received, 6, PCIE_NAKS_RECEIVED, 1))
#define PUT_RESIDENCIES()                                                                   \
	(PUT(ticks, 90000, FIRMWARE_TICKS, 1), PUT(prochot, 11, THROTTLE_PROCHOT_TICKS, 1), \
	 PUT(ppt, 12, THROTTLE_POWER_TICKS, 1),                                             \
	 PUT(socket_thermal, 13, THROTTLE_THERMAL_TICKS, 1),                                \
	 PUT(vr_thermal, 14, THROTTLE_REGULATOR_TICKS, 1),                                  \
	 PUT(hbm_thermal, 15, THROTTLE_MEMORY_TICKS, 1))
#define PUT_ANY_APU()                                                            \
	(PUT(edge, 4525, TEMPERATURE, 10), PUT(soc, 4450, TEMPERATURE_SOC, 10),  \
	 PUT(socket_power, 15000, POWER, 1), PUT(gfx_power, 6000, POWER_GFX, 1), \
	 PUT(gfxclk, 1600, CLOCK, 1), PUT(socclk, 900, SOC_CLOCK, 1),            \
	 PUT(uclk, 800, MEMORY_CLOCK, 1), PUT(fclk, 1800, FABRIC_CLOCK, 1),      \
	 PUT(vclk, 400, VIDEO_CLOCK, 1))
#define PUT_APU()                                                                           \
	(PUT_ANY_APU(), PUT(gfx_busy, 9712, GPU_BUSY, 1), PUT(mm_busy, 510, MEDIA_BUSY, 1), \
	 PUT(soc_power, 2000, POWER_SOC, 1), PUT(average_gfxclk, 1500, CLOCK_AVERAGE, 1))

static void check_table(const void *table, size_t size)
{
	struct xpmu_amd_metrics metrics;
	const __u8 *bytes = table;

	ck_assert_int_eq(xpmu_amd_decode(table, size, &metrics), 0);
	for (int i = 0; i < AMD_NR_METRICS; i++)
		ck_assert_msg(metrics.present[i] == expected.present[i] &&
				      metrics.values[i] == expected.values[i],
			      "v%u.%u gives %llu, not %llu, for metric %d", bytes[2], bytes[3],
			      metrics.values[i], expected.values[i], i);
	for (size_t cut = 0; cut < size; cut++) {
		if (xpmu_amd_decode(table, cut, &metrics) != -EBADMSG)
			ck_abort_msg("v%u.%u passes with %zu bytes", bytes[2], bytes[3], cut);
	}
	expected = (struct xpmu_amd_metrics){};
}

#define CHECK_VERSION(major, minor, ...)    \
	do {                                \
		TABLE(t, major, minor);     \
		check_table(&t, sizeof(t)); \
		__VA_ARGS__;                \
		check_table(&t, sizeof(t)); \
	} while (0)

START_TEST(every_fixed_version_is_decoded)
{
	CHECK_VERSION(1, 0, PUT_CARD());
	CHECK_VERSION(1, 1, PUT_CARD(), PUT_SUMS());
	CHECK_VERSION(1, 2, PUT_CARD(), PUT_SUMS());
	CHECK_VERSION(1, 3, PUT_CARD(), PUT_SUMS(), PUT_THROTTLERS(), PUT(gfx_mv, 950, VOLTAGE, 1));
	CHECK_VERSION(1, 4, PUT_SERVER(), PUT_VCN());
	CHECK_VERSION(1, 5, PUT_SERVER(), PUT_VCN(), PUT_NAKS());
	CHECK_VERSION(1, 6, PUT_SERVER(), PUT_NAKS(), PUT_RESIDENCIES());
	CHECK_VERSION(1, 7, PUT_SERVER(), PUT_NAKS(), PUT_RESIDENCIES());
	CHECK_VERSION(1, 8, PUT_SERVER(), PUT_NAKS(), PUT_RESIDENCIES());
	CHECK_VERSION(2, 0, PUT_APU());
	CHECK_VERSION(2, 1, PUT_APU());
	CHECK_VERSION(2, 2, PUT_APU(), PUT_THROTTLERS());
	CHECK_VERSION(2, 3, PUT_APU(), PUT_THROTTLERS());
	CHECK_VERSION(2, 4, PUT_APU(), PUT_THROTTLERS(), PUT(gfx_mv, 800, VOLTAGE, 1));
	CHECK_VERSION(3, 0, PUT_ANY_APU(), expect(AMD_CLOCK_AVERAGE, 1600),
		      PUT(gfx_busy, 97, GPU_BUSY, 100), PUT(dram_reads, 9000, DRAM_READ_RATE, 1),
		      PUT(dram_writes, 4000, DRAM_WRITE_RATE, 1));
	/* Yellow Carp and its successors fill in only the averages. */
	CHECK_VERSION(2, 1, PUT(average_gfxclk, 1500, CLOCK, 1), expect(AMD_CLOCK_AVERAGE, 1500),
		      PUT(average_socclk, 900, SOC_CLOCK, 1),
		      PUT(average_uclk, 800, MEMORY_CLOCK, 1),
		      PUT(average_fclk, 1800, FABRIC_CLOCK, 1),
		      PUT(average_vclk, 400, VIDEO_CLOCK, 1));
}
END_TEST

enum {
	U8,
	S8,
	U16,
	S16,
	U32,
	S32,
	U64,
	S64,
	NO_TYPE
};
enum {
	NONE,
	MHZ,
	CELSIUS,
	WATT,
	NS,
	TEN_NS,
	GT_S,
	TENTH_GT_S,
	GB_S,
	KB,
	PERCENT,
	NEW_UNIT
};

#define WORD(unit, type, id, count) ((unit) << 24 | (type) << 20 | (id) << 10 | (count))

static struct v1_9 list_of_attributes(void)
{
	TABLE(t, 1, 9);

	t.count = 10;
	t.is_hotspot = WORD(CELSIUS, U16, 0, 1);
	t.is_power = WORD(WATT, U16, 3, 1);
	t.is_gfx_busy = WORD(PERCENT, U16, 4, 1);
	t.is_energy = WORD(NONE, U64, 7, 1);
	t.is_ticks = WORD(NONE, U32, 9, 1);
	t.is_xgmi_read = WORD(KB, U64, 29, 8);
	t.is_future = WORD(NONE, S8, 900, 3);
	t.is_gfxclk = WORD(MHZ, U16, 33, 8);
	t.is_uclk = WORD(NEW_UNIT, U16, 37, 1);
	t.is_vcn_busy = WORD(PERCENT, U8, 42, 4);
	return t;
}

START_TEST(the_list_of_attributes_is_decoded)
{
	struct v1_9 t = list_of_attributes();
	struct xpmu_amd_metrics metrics;

	check_table(&t, sizeof(t));
	PUT(hotspot, 72, TEMPERATURE_JUNCTION, 1000);
	PUT(socket_power, 750, POWER, 1000);
	PUT(gfx_busy, 97, GPU_BUSY, 100);
	PUT(energy, 1ULL << 40, ENERGY, 1);
	PUT(ticks, 90000, FIRMWARE_TICKS, 1);
	PUT(xgmi_read[7], 20, XGMI_READ, 1);
	PUT(gfxclk[7], 2100, CLOCK, 1);
	PUT_VCN();
	t.uclk = 1300;
	check_table(&t, sizeof(t));

	t.count = 11;
	ck_assert_int_eq(xpmu_amd_decode((void *)&t, sizeof(t), &metrics), -EBADMSG);
	t.is_future = WORD(NONE, U64, 900, 1023);
	ck_assert_int_eq(xpmu_amd_decode((void *)&t, sizeof(t), &metrics), -EBADMSG);
	t.is_future = WORD(NONE, NO_TYPE, 900, 3);
	ck_assert_int_eq(xpmu_amd_decode((void *)&t, sizeof(t), &metrics), -EPROTO);
}
END_TEST

static struct v1_3 navi;

static void add_navi(void)
{
	TABLE(t, 1, 3);

	PUT_CARD();
	t.mm_busy = 0xffff;
	t.energy = 1000 * JOULE;
	navi = t;
	add_card("1002:73bf");
	publish(navi);
}

static void use_energy(__u64 joules)
{
	navi.energy = (__u32)(navi.energy + joules * JOULE);
	publish(navi);
	reader_step(&reader);
}

START_TEST(a_card_is_read_in_real_units)
{
	const struct xpmu_device_info *info;

	add_navi();
	info = xpmu_device_describe(xpmu_context_device(context, 0));
	ck_assert_str_eq(info->id.gpu, "0000:03:00.0");
	ck_assert_str_eq(info->id.model, "1002:73bf");
	ck_assert_str_eq(info->id.version, "v1.3");
	ck_assert_int_eq(info->evidence, XPMU_EVIDENCE_MODEL);
	reader_open(&reader, context, "energy,gpu_busy,power,temperature,pcie_speed,media_busy",
		    LEVELS);
	use_energy(30);
	assert_level(reader.total[0], 30);
	assert_level(reader.total[1], 97);
	assert_level(reader.total[2], 255);
	assert_level(reader.total[3], 51);
	assert_level(reader.total[4], 16);
	assert_missing(reader.total[5], UNSUPPORTED);

	navi.gfx_busy = 0xffff;
	use_energy(0);
	assert_status(reader.total[1], UNSUPPORTED);
	assert_level(reader.total[2], 255);
}
END_TEST

START_TEST(energy_wraps_at_32_bits_and_survives_a_reset)
{
	add_navi();
	navi.energy = (1ULL << 32) - 10 * JOULE;
	publish(navi);
	reader_open(&reader, context, "energy");
	use_energy(30);
	assert_level(reader.total[0], 30);

	use_energy(50000);
	navi.energy = JOULE;
	use_energy(0);
	use_energy(5);
	assert_value(reader.total[0], ESTIMATED, 50035000000);

	fake_fail(card.dir, "gpu_metrics", EPERM);
	for (int i = 0; i < 2 * XPMU_MAX_FAILURES; i++)
		ck_assert_int_eq(reader_step(&reader), XPMU_STATUS_NOT_COUNTED);
	use_energy(9000);
	use_energy(7);
	assert_value(reader.total[0], ESTIMATED, 50042000000);
}
END_TEST

START_TEST(a_sleeping_card_is_left_alone)
{
	char path[PATH_MAX];
	int watch;

	add_navi();
	snprintf(path, sizeof(path), "%s/gpu_metrics", card.dir);
	watch = fake_watch(path);
	fake_card_set_status(&card, "suspended");
	reader_open(&reader, context, "energy,gpu_busy,media_busy", LEVELS);
	reader_step(&reader);
	assert_missing(reader.total[0], ASLEEP);
	assert_missing(reader.total[1], ASLEEP);
	ck_assert(!fake_was_opened(watch));

	fake_card_set_status(&card, "active");
	reader_step(&reader);
	ck_assert(fake_was_opened(watch));
	assert_status(reader.total[2], UNSUPPORTED);
	use_energy(30);

	fake_card_set_status(&card, "suspending");
	reader_step(&reader);
	use_energy(40000);
	watch = fake_watch(path);
	ck_assert_int_eq(reader_step(&reader), XPMU_STATUS_ASLEEP);
	ck_assert(!fake_was_opened(watch));
	fake_card_set_status(&card, "active");
	reader_step(&reader);
	use_energy(2);
	ck_assert_uint_eq(reader.total[0].count, 32000000);
}
END_TEST

static const struct table_header unknown_headers[] = { { 120, 1, 10 },
						       { 120, 4, 0 },
						       { 112, 1, 3 } };

START_TEST(an_unknown_layout_is_blocked_even_by_force)
{
	add_navi();
	navi.header = unknown_headers[_i];
	publish(navi);
	ck_assert_int_eq(xpmu_device_describe(xpmu_context_device(context, 0))->state,
			 XPMU_STATE_BLOCKED);
	assert_says(xpmu_context_note(context, 0)->cause, "does not know");
	reader_open(&reader, context, "gpu_busy", .mode = XPMU_MODE_FORCE);
	reader_step(&reader);
	assert_missing(reader.total[0], BLOCKED);
	assert_says(reader_reason(&reader, 0), "does not know");
}
END_TEST

START_TEST(an_unknown_layout_is_blocked_on_waking)
{
	add_navi();
	navi.header.content = 10;
	publish(navi);
	fake_card_set_status(&card, "suspended");
	reader_open(&reader, context, "gpu_busy");
	fake_card_set_status(&card, "active");
	eventually(reader_step(&reader) == XPMU_STATUS_BLOCKED);
	assert_missing(reader.total[0], BLOCKED);
	assert_says(reader_reason(&reader, 0), "v1.10");
}
END_TEST

START_TEST(bad_replies_quarantine_the_card)
{
	add_navi();
	reader_open(&reader, context, "gpu_busy");
	if (_i)
		fake_fail(card.dir, "gpu_metrics", EIO);
	else
		fake_write(card.dir, "gpu_metrics", &navi, sizeof(navi) - 1);
	eventually(reader_step(&reader) == XPMU_STATUS_BLOCKED);
	assert_says(reader_reason(&reader, 0), _i ? strerror(EIO) : "cut short");
}
END_TEST

START_TEST(an_unplugged_card_is_gone)
{
	add_navi();
	reader_open(&reader, context, "gpu_busy");
	fake_remove(card.dir, "");
	ck_assert_int_eq(reader_step(&reader), XPMU_STATUS_GONE);
}
END_TEST

/* All give version 2.2, with 25 for their activity and 12000 or 12 for their power. */
static const struct {
	const char *model, *firmware;
	__u16 socket_power;
	double percent, watts;
} apus[] = {
	{ "1002:1636", "0x00373100", 12000, 0.25, 12 },
	{ "1002:1636", "0x00373200", 12, 0.25, 12 },
	{ "1002:1638", "0x0040000e", 12000, 0.25, 12 },
	{ "1002:1638", "0x0040000f", 12, 0.25, 12 },
	{ "1002:1638", "", 12, 0.25, NAN },
	{ "1002:163f", "", 12000, 25, 12 },
	{ "1002:13fe", "", 12000, 0.25, NAN },
};

START_TEST(an_apus_units_depend_on_the_chip)
{
	TABLE(t, 2, 2);

	add_card(apus[_i].model);
	t.gfx_busy = 25;
	t.socket_power = apus[_i].socket_power;
	publish(t);
	fake_printf(card.dir, "fw_version/smc_fw_version", "%s\n", apus[_i].firmware);
	fake_printf(card.dir, "gpu_busy_percent", "%d\n", (int)apus[_i].percent);
	reader_open(&reader, context, "gpu_busy,power", LEVELS);
	reader_step(&reader);
	assert_level(reader.total[0], apus[_i].percent);
	if (isnan(apus[_i].watts))
		assert_missing(reader.total[1], UNSUPPORTED);
	else
		assert_level(reader.total[1], apus[_i].watts);
}
END_TEST

START_TEST(a_second_die_has_no_power)
{
	add_navi();
	navi.energy = 0;
	navi.socket_power = 0;
	publish(navi);
	reader_open(&reader, context, "energy,power");
	reader_step(&reader);
	assert_missing(reader.total[0], UNSUPPORTED);
	assert_missing(reader.total[1], UNSUPPORTED);
}
END_TEST

START_TEST(an_accumulator_left_at_zero_is_no_energy)
{
	add_navi();
	navi.energy = 0;
	publish(navi);
	reader_open(&reader, context, "energy,power", LEVELS);
	reader_step(&reader);
	assert_missing(reader.total[0], UNSUPPORTED);
	assert_level(reader.total[1], 255);
}
END_TEST

START_TEST(an_accumulator_that_stands_still_is_stale)
{
	add_navi();
	reader_open(&reader, context, "energy");
	eventually(reader_step(&reader) == XPMU_STATUS_STALE);
	use_energy(300);
	assert_level(reader.total[0], 300);
}
END_TEST

/* Bit 36 is the hot spot's, and 37 the memory's. */
static const struct {
	__u64 throttlers;
	__u16 hotspot;
	const char *limit;
	double percent;
} heats[] = {
	{ 1ULL << 36, 41, "110000", 0 },   { 1ULL << 36, 98, "", 0 },
	{ 1ULL << 36, 98, "100000", 100 }, { 1ULL << 36, 109, "", 100 },
	{ 3ULL << 36, 41, "110000", 100 }, { 0, 109, "110000", 0 },
};

START_TEST(the_hot_spot_throttles_only_near_its_limit)
{
	add_navi();
	navi.throttlers = heats[_i].throttlers;
	navi.hotspot = heats[_i].hotspot;
	publish(navi);
	fake_printf(card.dir, "hwmon/hwmon3/temp2_crit", "%s\n", heats[_i].limit);
	reader_open(&reader, context, "throttle_thermal", LEVELS);
	reader_step(&reader);
	assert_level(reader.total[0], heats[_i].percent);
}
END_TEST

START_TEST(a_card_without_the_table_gets_a_note)
{
	add_card("1002:67df");
	fake_card_add("0000:00:02.0", "i915", "8086:46a6");
	ck_assert_str_eq(xpmu_device_describe(xpmu_context_device(context, 0))->name, "cpu");
	assert_says(xpmu_context_note(context, 0)->cause, "no gpu_metrics");
	ck_assert_ptr_null(xpmu_context_note(context, 1));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("amdgpu");
	TCase *tcase = tcase_create("amdgpu");

	tcase_add_test(tcase, every_fixed_version_is_decoded);
	tcase_add_test(tcase, the_list_of_attributes_is_decoded);
	tcase_add_test(tcase, a_card_is_read_in_real_units);
	tcase_add_test(tcase, energy_wraps_at_32_bits_and_survives_a_reset);
	tcase_add_test(tcase, a_sleeping_card_is_left_alone);
	tcase_add_loop_test(tcase, an_unknown_layout_is_blocked_even_by_force, 0,
			    XPMU_COUNT(unknown_headers));
	tcase_add_test(tcase, an_unknown_layout_is_blocked_on_waking);
	tcase_add_loop_test(tcase, bad_replies_quarantine_the_card, 0, 2);
	tcase_add_test(tcase, an_unplugged_card_is_gone);
	tcase_add_loop_test(tcase, an_apus_units_depend_on_the_chip, 0, XPMU_COUNT(apus));
	tcase_add_test(tcase, a_second_die_has_no_power);
	tcase_add_test(tcase, an_accumulator_left_at_zero_is_no_energy);
	tcase_add_test(tcase, an_accumulator_that_stands_still_is_stale);
	tcase_add_loop_test(tcase, the_hot_spot_throttles_only_near_its_limit, 0,
			    XPMU_COUNT(heats));
	tcase_add_test(tcase, a_card_without_the_table_gets_a_note);
	suite_add_tcase(suite, tcase);
	return suite;
}
