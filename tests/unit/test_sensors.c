// SPDX-License-Identifier: GPL-2.0-or-later
/* The sensors provider and the list of GPUs, against the files that several drivers make. */
#include <stdlib.h>

#include "tests/support/fake_sysfs.h"

extern const struct xpmu_provider xpmu_sensors_provider;

static struct fake_card card;
static struct xpmu_context *context;
static struct reader reader;
static char hwmon[PATH_MAX];

/* @files is "NAME=VALUE ...". */
static void add_files(const char *folder, const char *files)
{
	char *copy = strdup(files), *rest = copy;

	snprintf(hwmon, sizeof(hwmon), "%s/%s", card.dir, folder);
	while (rest) {
		char *value = strsep(&rest, " "), *name = strsep(&value, "=");

		fake_printf(hwmon, name, "%s\n", value);
	}
	free(copy);
}

static void enter(void)
{
	fake_machine_enter();
	context = fake_machine_context(&xpmu_sensors_provider);
}

static void add_radeon(void)
{
	enter();
	card = fake_card_add("0000:03:00.0", "amdgpu", "1002:73bf");
	add_files(
		"hwmon/hwmon4",
		"name=amdgpu temp1_input=51000 temp1_label=edge temp1_crit=100000 temp2_input=72500 "
		"temp2_label=junction temp3_input=63000 temp3_label=mem power1_input=260000000 "
		"power1_average=255500000 power1_input_highest=1 power1_label=PPT fan1_input=1650 "
		"freq1_input=2450000000 freq1_label=sclk freq2_input=1000000000 freq2_label=mclk "
		"in0_input=950 in0_label=vddgfx");
}

static void add_arc(void)
{
	enter();
	card = fake_card_add("0000:03:00.0", "i915", "8086:56a0");
	add_files("hwmon/hwmon10", "name=i915_gt0 energy1_input=7");
	add_files("hwmon/hwmon9", "name=i915 energy1_input=9000000000000 in0_input=700");
}

START_TEST(hwmon_is_read_in_real_units)
{
	static const double levels[] = { 51, 260, 255.5, 2450, 1650, 0.95, 72.5, 63, 1000 };

	add_radeon();
	ck_assert_str_eq(
		fake_counter_names(context, 0),
		"temperature power power_average graphics_clock fan voltage temperature_junction "
		"memory_temperature memory_clock");
	reader_open(&reader, context, "sensors_0", LEVELS);
	reader_step(&reader);
	for (size_t i = 0; i < XPMU_COUNT(levels); i++)
		assert_level(reader.total[i], levels[i]);
}
END_TEST

static unsigned int find_edition(void)
{
	const struct xpmu_provider *provider = &xpmu_sensors_provider;
	struct xpmu_discovery *found;
	unsigned int edition;

	ck_assert_int_eq(xpmu_discover(&provider, 1, NULL, &found), 0);
	ck_assert_uint_eq(found->nr_devices, 1);
	edition = found->devices->edition;
	xpmu_discovery_free(found);
	return edition;
}

START_TEST(sensors_that_have_moved_are_another_edition)
{
	char moved[PATH_MAX + 1];
	unsigned int edition;

	add_radeon();
	edition = find_edition();
	ck_assert_uint_eq(find_edition(), edition);
	snprintf(moved, sizeof(moved), "%s0", hwmon);
	ck_assert_int_eq(rename(hwmon, moved), 0);
	ck_assert_uint_ne(find_edition(), edition);
}
END_TEST

static const struct {
	int error;
	const char *text;
	enum xpmu_status status;
} failures[] = {
	{ EOPNOTSUPP, NULL, XPMU_STATUS_UNSUPPORTED },
	{ EINVAL, NULL, XPMU_STATUS_UNSUPPORTED },
	{ EIO, NULL, XPMU_STATUS_NOT_COUNTED },
	{ EPERM, NULL, XPMU_STATUS_NOT_COUNTED },
	{ 0, "", XPMU_STATUS_NOT_COUNTED },
	{ 0, "N/A\n", XPMU_STATUS_NOT_COUNTED },
	{ 0, "-5000\n", XPMU_STATUS_NOT_COUNTED },
	{ 0, "4294967296\n", XPMU_STATUS_NOT_COUNTED },
};

START_TEST(a_failed_read_is_no_number_and_spares_the_rest)
{
	add_radeon();
	if (failures[_i].error)
		fake_fail(hwmon, "temp1_input", failures[_i].error);
	else
		fake_printf(hwmon, "temp1_input", "%s", failures[_i].text);
	reader_open(&reader, context, "temperature,fan", LEVELS);
	for (int i = 0; i < 2 * XPMU_MAX_FAILURES; i++)
		ck_assert_int_eq(reader_step(&reader), failures[_i].status);
	ck_assert_double_nan(reader.total[0].value);
	assert_level(reader.total[1], 1650);

	fake_printf(hwmon, "temp1_input", "40000\n");
	reader_step(&reader);
	assert_level(reader.total[0], 40);
}
END_TEST

START_TEST(energy_is_a_total_that_skips_sleep)
{
	char path[2 * PATH_MAX];
	int watch;

	add_arc();
	ck_assert_str_eq(fake_counter_names(context, 0), "energy voltage energy_i915_gt0");
	reader_open(&reader, context, "energy");
	fake_printf(hwmon, "energy1_input", "9000002500000\n");
	reader_step(&reader);
	assert_level(reader.total[0], 2.5);

	fake_card_set_status(&card, "suspended");
	reader_step(&reader);
	fake_printf(hwmon, "energy1_input", "9500000000000\n");
	snprintf(path, sizeof(path), "%s/energy1_input", hwmon);
	watch = fake_watch(path);
	ck_assert_int_eq(reader_step(&reader), XPMU_STATUS_ASLEEP);
	ck_assert(!fake_was_opened(watch));

	fake_card_set_status(&card, "active");
	reader_step(&reader);
	ck_assert(fake_was_opened(watch));
	fake_printf(hwmon, "energy1_input", "9500001000000\n");
	reader_step(&reader);
	assert_value(reader.total[0], ESTIMATED, 3500000);

	fake_remove(card.dir, "driver");
	fake_remove(card.dir, "hwmon");
	ck_assert_int_eq(reader_step(&reader), XPMU_STATUS_GONE);
}
END_TEST

START_TEST(devfreq_is_found_for_each_kind_of_driver)
{
	static const char *const gpus[] = { "ae01000.display", "ff9a0000.gpu", "fb000000.gpu" };
	static const char files[] = "cur_freq=533333333 target_freq=600000000 max_freq=800000000";

	enter();
	card = fake_card_add("ff9a0000.gpu", "panfrost", "rockchip,rk3399-mali");
	add_files("devfreq/ff9a0000.gpu", files);
	card = fake_device_add("fb000000.gpu", "mali", "arm,mali-bifrost");
	fake_link("/sys/class/misc/mali0", "device", card.dir);
	add_files("devfreq/fb000000.gpu", files);
	card = fake_card_add("ae01000.display", "msm_dpu", "qcom,sdm845-dpu");
	fake_card_set_status(&card, "suspended");
	card = fake_device_add("5000000.gpu", "adreno", "qcom,adreno-630.2");
	add_files("devfreq/5000000.gpu", files);
	fake_card_add("0000:00:01.0", "virtio-pci", "1af4:1050");

	for (size_t i = 0; i < XPMU_COUNT(gpus); i++) {
		ck_assert_str_eq(xpmu_device_describe(xpmu_context_device(context, i))->id.gpu,
				 gpus[i]);
		ck_assert_str_eq(fake_counter_names(context, i),
				 "graphics_clock graphics_clock_requested graphics_clock_limit");
	}
	reader_open(&reader, context, "sensors_*.graphics_clock", LEVELS);
	ck_assert_uint_eq(xpmu_session_count(reader.session), XPMU_COUNT(gpus));
	reader_step(&reader);
	for (size_t i = 0; i < XPMU_COUNT(gpus); i++)
		assert_level(reader.total[i], 533.333);
}
END_TEST

START_TEST(gpus_are_named_as_the_module_names_them)
{
	struct xpmu_gpu *gpus;

	enter();
	ck_assert_int_eq(xpmu_gpu_list(&gpus), 0);
	fake_card_add("ff9a0000.gpu", "panfrost", "odd/name;*");
	fake_card_add("0000:00:01.0", "virtio-pci", "1af4:1050");
	fake_card_add("amdgpu_xcp_0", "none", "none");
	fake_link("/sys/class/drm", "card0-HDMI-A-1", "/sys/class");
	ck_assert_int_eq(xpmu_gpu_list(&gpus), 2);
	ck_assert_str_eq(gpus[0].id.driver, "virtio_gpu");
	ck_assert_str_eq(gpus[0].id.model, "1af4:1050");
	ck_assert_str_eq(gpus[0].card, "card1");
	ck_assert_str_eq(gpus[0].render, "/dev/dri/renderD129");
	ck_assert_str_eq(gpus[1].id.model, "odd_name__");
	ck_assert(!xpmu_gpu_is_asleep(gpus[0].dir));
	free(gpus);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("sensors");
	TCase *tcase = tcase_create("sensors");

	tcase_add_test(tcase, hwmon_is_read_in_real_units);
	tcase_add_test(tcase, sensors_that_have_moved_are_another_edition);
	tcase_add_loop_test(tcase, a_failed_read_is_no_number_and_spares_the_rest, 0,
			    XPMU_COUNT(failures));
	tcase_add_test(tcase, energy_is_a_total_that_skips_sleep);
	tcase_add_test(tcase, devfreq_is_found_for_each_kind_of_driver);
	tcase_add_test(tcase, gpus_are_named_as_the_module_names_them);
	suite_add_tcase(suite, tcase);
	return suite;
}
