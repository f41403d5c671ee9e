// SPDX-License-Identifier: GPL-2.0-or-later
/* The nvidia provider against the model of NVML in tests/models/nvml. */
#include <dlfcn.h>
#include <stdlib.h>

#include "tests/support/fake_sysfs.h"
#include "tests/support/nvml_model.h"
#include "userspace/lib/providers/nvidia/nvidia.h"

#define TIMEOUT 10
#define UNKNOWN_ERROR 999

#define UTILIZATION "DeviceGetUtilizationRates"
#define MEMORY "DeviceGetMemoryInfo_v2"
#define REASONS "DeviceGetCurrentClocksEventReasons"

/* What the model's first GPU says, in the counter's unit, and the query that says it. */
static const struct expectation {
	const char *name;
	double value;
	const char *unit;
	const char *query;
} expectations[] = {
	{ "gpu_busy", 80, "%", UTILIZATION },
	{ "memory_busy", 35, "%", UTILIZATION },
	{ "graphics_clock", 1980, "MHz", "DeviceGetClockInfo:0" },
	{ "memory_used", 20480, "MiB", MEMORY },
	{ "power", 312.5, "W", "DeviceGetPowerUsage" },
	{ "energy", 5e9, "J", "Field:83" },
	{ "memory_total", 81920, "MiB", MEMORY },
	{ "power_limit", 700, "W", "DeviceGetEnforcedPowerLimit" },
	{ "temperature", 64, "C", "DeviceGetTemperatureV" },
	{ "sm_clock", 1965, "MHz", "DeviceGetClockInfo:1" },
	{ "memory_clock", 2619, "MHz", "DeviceGetClockInfo:2" },
	{ "video_clock", 1755, "MHz", "DeviceGetClockInfo:3" },
	{ "encoder_busy", 11, "%", "DeviceGetEncoderUtilization" },
	{ "decoder_busy", 12, "%", "DeviceGetDecoderUtilization" },
	{ "pcie_tx_rate", 1500, "MiB/s", "Metric:20" },
	{ "pcie_rx_rate", 24000, "MiB/s", "Metric:21" },
	{ "pcie_tx_bytes", 3000, "bytes", "Field:197" },
	{ "pcie_rx_bytes", 4000, "bytes", "Field:198" },
	{ "nvlink_tx", 18000, "KiB", "Field:138" },
	{ "nvlink_rx", 36000, "KiB", "Field:139" },
	{ "nvlink_tx_rate", 300000, "MiB/s", "Metric:61" },
	{ "nvlink_rx_rate", 400000, "MiB/s", "Metric:60" },
	{ "throttle_idle", 0, "%", REASONS },
	{ "throttle_app_clocks", 0, "%", REASONS },
	{ "throttle_power_cap", 100, "%", REASONS },
	{ "throttle_hw_slowdown", 0, "%", REASONS },
	{ "throttle_sync_boost", 0, "%", REASONS },
	{ "throttle_sw_thermal", 0, "%", REASONS },
	{ "throttle_hw_thermal", 100, "%", REASONS },
	{ "throttle_power_brake", 0, "%", REASONS },
	{ "throttle_display", 0, "%", REASONS },
	{ "graphics_active", 99.5, "%", "Metric:1" },
	{ "sm_active", 87.25, "%", "Metric:2" },
	{ "sm_occupancy", 43.21, "%", "Metric:3" },
	{ "tensor_active", 61, "%", "Metric:5" },
	{ "dram_bandwidth", 33.33, "%", "Metric:10" },
	{ "integer_active", 4.5, "%", "Metric:4" },
	{ "fp16_active", 1.6, "%", "Metric:13" },
	{ "fp32_active", 3.2, "%", "Metric:12" },
	{ "fp64_active", 6.4, "%", "Metric:11" },
	{ "dfma_active", 1.25, "%", "Metric:6" },
	{ "dmma_active", 2.5, "%", "Metric:8" },
	{ "hmma_active", 55, "%", "Metric:7" },
	{ "imma_active", 2.25, "%", "Metric:9" },
	{ "sm_cycles", 9e12, "cycles", "Metric:248" },
	{ "sm_active_cycles", 8e12, "cycles", "Metric:249" },
	{ "tensor_cycles", 7e12, "cycles", "Metric:250" },
	{ "integer_cycles", 105, "cycles", "Metric:257" },
	{ "fp16_cycles", 16, "cycles", "Metric:260" },
	{ "fp32_cycles", 32, "cycles", "Metric:259" },
	{ "fp64_cycles", 64, "cycles", "Metric:258" },
	{ "dfma_cycles", 104, "cycles", "Metric:254" },
	{ "dmma_cycles", 101, "cycles", "Metric:251" },
	{ "hmma_cycles", 102, "cycles", "Metric:252" },
	{ "imma_cycles", 103, "cycles", "Metric:253" },
};

#define NR_COUNTERS XPMU_COUNT(expectations)

extern const struct xpmu_provider xpmu_nvidia_provider;
static const struct xpmu_provider *const providers[] = { &xpmu_nvidia_provider, NULL };

static struct model *model;
static struct xpmu_discovery *found;
static struct xpmu_reading readings[NR_COUNTERS];
static char reason[XPMU_TEXT_SIZE];

static void discover(void)
{
	ck_assert_int_eq(xpmu_discover(providers, 1, NULL, &found), 0);
}

static struct xpmu_user_device *start_first(void)
{
	discover();
	ck_assert_uint_ge(found->nr_devices, 1);
	ck_assert_uint_eq(found->devices->source.nr_counters, NR_COUNTERS);
	ck_assert_int_eq(found->devices->source.ops->start(found->devices->priv, reason), 0);
	return found->devices;
}

/* Reads the first device as if @step_ns had passed. */
static void read_rows(unsigned int first, unsigned int count, __u64 step_ns)
{
	static __u64 now_ns;
	struct xpmu_batch batch = { readings, count, now_ns += step_ns, reason };

	for (unsigned int i = 0; i < count; i++)
		readings[i] = (struct xpmu_reading){ .counter = first + i };
	ck_assert_int_eq(found->devices->source.ops->read(found->devices->priv, &batch), 0);
}

static unsigned int row_of(const char *name)
{
	unsigned int row = 0;

	while (strcmp(expectations[row].name, name))
		row++;
	return row;
}

/* Reads every counter. Those that @is_missing picks must be unsupported, and the rest right. */
static void check_all(bool (*is_missing)(const struct expectation *expected))
{
	read_rows(0, NR_COUNTERS, NVIDIA_REFRESH_NS);
	for (unsigned int i = 0; i < NR_COUNTERS; i++) {
		const struct xpmu_counter_desc *desc = &found->devices->source.counters[i];
		const struct expectation *expected = &expectations[i];
		bool missing = is_missing(expected);
		double value = readings[i].raw * pow(10, desc->scale);

		ck_assert_str_eq(desc->name, expected->name);
		ck_assert_str_eq(desc->unit, expected->unit);
		ck_assert_msg(readings[i].status ==
				      (missing ? XPMU_STATUS_UNSUPPORTED : XPMU_STATUS_EXACT),
			      "%s is %s while '%s' fails", desc->name,
			      xpmu_status_name(readings[i].status), model->gpus->failing);
		ck_assert_msg(missing || fabs(value - expected->value) < 1e-5, "%s is %f",
			      desc->name, value);
	}
}

static bool is_failing(const struct expectation *expected)
{
	return !strcmp(expected->query, model->gpus->failing);
}

static bool needs_gpm(const struct expectation *expected)
{
	return strstr(expected->query, "Metric") && !strstr(expected->name, "pcie");
}

static bool needs_new_driver(const struct expectation *expected)
{
	return needs_gpm(expected) || !strcmp(expected->unit, "bytes");
}

static bool is_gpm_total(const struct expectation *expected)
{
	return !strcmp(expected->unit, "cycles");
}

static void assert_well_behaved(void)
{
	if (model) {
		ck_assert_int_eq(model->misuses, 0);
		ck_assert_int_eq(model->wakeups, 0);
	}
}

START_TEST(gpus_are_named_in_bus_order_and_left_alone)
{
	model = nvml_model_start("nvml", MODEL_GPUS);
	discover();
	ck_assert_uint_eq(found->nr_notes, 0);
	ck_assert_uint_eq(found->nr_devices, MODEL_GPUS);
	for (int i = 0; i < MODEL_GPUS; i++)
		ck_assert_str_eq(found->devices[i].source.id.gpu, model->gpus[i].address);
	ck_assert_str_eq(found->devices[7].source.id.instance,
			 "GPU-00000007-0000-4000-8000-000000000000");
	ck_assert_str_eq(found->devices[7].source.id.model, "10de:2330");
	ck_assert_int_eq(model->references, 0);
	ck_assert_int_eq(model->gpus->samples, 0);
}
END_TEST

START_TEST(every_counter_has_its_value_and_unit)
{
	struct xpmu_user_device *device;

	model = nvml_model_start("nvml", 1);
	device = start_first();
	check_all(is_failing);
	ck_assert_int_eq(model->gpus->naps, 0);
	device->source.ops->stop(device->priv);
	ck_assert_int_eq(model->references, 0);
	ck_assert_int_eq(model->buffers, 0);
}
END_TEST

static const int refusals[] = { NVML_NOT_SUPPORTED, NVML_NO_PERMISSION, NVML_INVALID_ARGUMENT, 0 };

START_TEST(a_query_that_fails_is_unsupported_and_spoils_no_other)
{
	model = nvml_model_start("nvml", 1);
	start_first();
	model->gpus->failure = refusals[_i];
	for (unsigned int i = 0; i < NR_COUNTERS; i++) {
		/* All ones is a value like any other to a counter that wraps. */
		if (!refusals[_i] && !strcmp(expectations[i].unit, "bytes"))
			continue;
		snprintf(model->gpus->failing, sizeof(model->gpus->failing), "%s",
			 expectations[i].query);
		check_all(is_failing);
	}
}
END_TEST

START_TEST(a_passing_failure_gives_no_value_and_is_got_over)
{
	static const struct {
		const char *query, *counter;
		int failure, status;
	} cases[] = {
		{ "DeviceGetPowerUsage", "power", TIMEOUT, XPMU_STATUS_NOT_COUNTED },
		{ "Field:83", "energy", UNKNOWN_ERROR, XPMU_STATUS_STALE },
		{ "GpmSampleGet", "sm_active", UNKNOWN_ERROR, XPMU_STATUS_NOT_COUNTED },
	};

	model = nvml_model_start("nvml", 1);
	start_first();
	for (size_t i = 0; i < XPMU_COUNT(cases); i++) {
		snprintf(model->gpus->failing, sizeof(model->gpus->failing), "%s", cases[i].query);
		model->gpus->failure = cases[i].failure;
		usleep(NVIDIA_SPACING_NS / XPMU_NS_PER_US);
		read_rows(row_of(cases[i].counter), 1, NVIDIA_REFRESH_NS);
		ck_assert_int_eq(readings->status, cases[i].status);
		model->gpus->failing[0] = '\0';
		check_all(is_failing);
	}
}
END_TEST

START_TEST(older_cards_and_drivers_give_what_they_have)
{
	static bool (*const lacks[])(const struct expectation *) = { needs_gpm, needs_new_driver,
								     is_gpm_total };
	struct xpmu_user_device *device;

	model = nvml_model_start(lacks[_i] == needs_new_driver ? "nvml_old" : "nvml", 1);
	model->gpus->has_gpm = lacks[_i] != needs_gpm;
	model->lacks_gpm_totals = true;
	device = start_first();
	check_all(lacks[_i]);
	ck_assert_int_eq(device->source.counters[row_of("sm_active")].unsupported,
			 lacks[_i] != is_gpm_total);
}
END_TEST

static int calls_to_read(const char *first, unsigned int count, __u64 step_ns)
{
	int before = model->gpus->calls;

	read_rows(row_of(first), count, step_ns);
	return model->gpus->calls - before;
}

START_TEST(only_what_is_wanted_is_asked_for)
{
	model = nvml_model_start("nvml", 1);
	start_first();
	ck_assert_int_eq(calls_to_read("gpu_busy", 2, NVIDIA_REFRESH_NS), 1);
	ck_assert_int_eq(calls_to_read("throttle_idle", 9, NVIDIA_REFRESH_NS), 1);
	ck_assert_int_eq(calls_to_read("pcie_tx_bytes", 4, NVIDIA_REFRESH_NS), 1);
	ck_assert_int_eq(model->gpus->samples + model->gpus->naps, 0);

	/* The quick reads that PCIe's narrow counters need leave the others alone. */
	ck_assert_int_gt(calls_to_read("gpu_busy", NR_COUNTERS, NVIDIA_REFRESH_NS), 10);
	ck_assert_int_eq(calls_to_read("gpu_busy", NR_COUNTERS, XPMU_NS_PER_MS), 1);
	ck_assert_uint_eq(readings->raw, 80);
	ck_assert_int_gt(calls_to_read("gpu_busy", NR_COUNTERS, NVIDIA_REFRESH_NS), 10);
}
END_TEST

START_TEST(totals_are_exact_across_wraps)
{
	struct reader reader;

	model = nvml_model_start("nvml", 1);
	reader_open(&reader, fake_machine_context(providers[0]), "pcie_tx_bytes,energy,sm_cycles");
	for (int i = 0; i < 3; i++) {
		model->gpus->work += 3000000000;
		reader_step(&reader);
	}
	eventually((reader_step(&reader), reader.total[2].count == 9000000000));
	ck_assert_uint_eq(reader.total[0].count, 9000000000);
	ck_assert_double_eq(reader.total[1].value, 9e6);
}
END_TEST

START_TEST(one_lost_and_one_hung_gpu_leave_six)
{
	struct reader reader;

	model = nvml_model_start("nvml", MODEL_GPUS);
	reader_open(&reader, fake_machine_context(providers[0]), "nvidia_*.energy");
	for (int i = 0; i < MODEL_GPUS; i++)
		model->gpus[i].work = 100;
	eventually((reader_step(&reader), reader.total[3].count && reader.total[5].count));
	model->gpus[3].lost = true;
	model->gpus[5].hangs = true;
	for (int i = 0; i < MODEL_GPUS; i++)
		model->gpus[i].work += i == 3 || i == 5 ? 0 : 100;
	eventually((reader_step(&reader), reader.total[5].status == XPMU_STATUS_BLOCKED));

	assert_value(reader.total[3], GONE, 100);
	assert_says(reader_reason(&reader, 3), "GPU is lost; look for Xid");
	assert_value(reader.total[5], BLOCKED, 100);
	for (int i = 0; i < MODEL_GPUS; i++) {
		if (i != 3 && i != 5)
			assert_value(reader.total[i], EXACT, 200);
	}
	xpmu_session_close(reader.session);
}
END_TEST

START_TEST(a_gpu_that_takes_seconds_to_start_is_not_quarantined)
{
	struct xpmu_context *context;
	struct reader reader;
	__u64 end_ns;

	model = nvml_model_start("nvml", 1);
	context = fake_machine_context(providers[0]);
	ck_assert_ptr_nonnull(xpmu_context_device(context, 0));
	model->gpus->hangs = true;
	end_ns = xpmu_clock_ns() + XPMU_HANG_NS + 400 * XPMU_NS_PER_MS;
	reader_open(&reader, context, "energy");
	while (xpmu_clock_ns() < end_ns) {
		ck_assert_int_eq(reader_step(&reader), XPMU_STATUS_NOT_COUNTED);
		usleep(20000);
	}
	model->gpus->hangs = false;
	eventually(reader_step(&reader) == XPMU_STATUS_ESTIMATED);
	xpmu_session_close(reader.session);
}
END_TEST

START_TEST(the_main_counters_need_no_fast_polling_and_no_sleep)
{
	const struct xpmu_source *source;

	model = nvml_model_start("nvml", 1);
	model->gpus->has_gpm = false;
	source = &start_first()->source;
	for (unsigned int i = 0; i < XPMU_MAIN_COUNTERS; i++)
		ck_assert(!source->counters[i].unsupported && !source->counters[i].max);
	read_rows(0, XPMU_MAIN_COUNTERS, NVIDIA_REFRESH_NS);
	ck_assert_int_eq(model->gpus->naps, 0);
}
END_TEST

START_TEST(discovery_goes_past_lost_and_hung_gpus)
{
	model = nvml_model_start("nvml", MODEL_GPUS);
	model->gpus[0].hangs = true;
	model->gpus[3].lost = true;
	discover();
	ck_assert_uint_eq(found->nr_devices, MODEL_GPUS - 2);
	ck_assert_uint_eq(found->nr_notes, 2);
	assert_says(found->notes[0].cause, "did not answer");
	ck_assert_str_eq(found->notes[1].gpu, model->gpus[3].address);
	assert_says(found->notes[1].cause, "GPU is lost");
}
END_TEST

START_TEST(a_broken_installation_is_explained)
{
	if (!_i && dlopen("libnvidia-ml.so.1", RTLD_LAZY))
		test_skip("this machine has the real NVML");
	model = nvml_model_start(_i ? "nvml" : NULL, 1);
	model->init_failure = NVML_LIB_RM_VERSION_MISMATCH;
	discover();
	ck_assert_uint_eq(found->nr_devices, 0);
	ck_assert_uint_eq(found->nr_notes, 1);
	assert_says(found->notes->cause, _i ? "version mismatch; reboot" : "install the NVIDIA");
}
END_TEST

START_TEST(mig_devices_have_their_own_uuids_and_values)
{
	struct xpmu_context *context;
	struct xpmu_identity id;
	struct reader reader;

	model = nvml_model_start("nvml", 2);
	model->gpus->migs[1] = 0xa;
	model->gpus->migs[4] = 0xb;
	context = fake_machine_context(providers[0]);
	reader_open(&reader, context,
		    "nvidia_3.sm_active,nvidia_3.memory_used,nvidia_2.sm_active,"
		    "nvidia_0.gpu_busy,nvidia_0.power,nvidia_1.gpu_busy");
	id = xpmu_device_describe(xpmu_counter_device(xpmu_session_counter(reader.session, 0)))->id;
	ck_assert_str_eq(id.gpu, model->gpus->address);
	ck_assert_str_eq(id.instance, "MIG-00000000-0000-4000-8000-00000000000b");
	reader_step(&reader);
	ck_assert_double_eq_tol(reader.total[0].value, 14, 0.1);
	ck_assert_double_eq_tol(reader.total[1].value, 104, 0.1);
	ck_assert_double_eq_tol(reader.total[2].value, 11, 0.1);
	assert_missing(reader.total[3], UNSUPPORTED);
	ck_assert_double_eq_tol(reader.total[4].value, 312.5, 0.5);
	ck_assert_double_eq_tol(reader.total[5].value, 81, 0.1);

	/* Its successor gets the same handle. */
	model->gpus->migs[4] = 0xc;
	eventually(reader_step(&reader) == XPMU_STATUS_GONE);
	ck_assert_int_lt(reader.total[2].status, XPMU_STATUS_ASLEEP);
}
END_TEST

START_TEST(a_gpu_that_is_found_asleep_is_left_so_and_counts_once_awake)
{
	struct reader reader;

	model = nvml_model_start("nvml", 2);
	nvml_model_set_asleep(0, true);
	reader_open(&reader, fake_machine_context(providers[0]),
		    "nvidia_0.sm_active,nvidia_1.gpu_busy");
	reader_step(&reader);
	assert_missing(reader.total[0], ASLEEP);
	ck_assert_double_eq_tol(reader.total[1].value, 81, 0.1);
	ck_assert_int_eq(model->gpus->calls, 0);

	nvml_model_set_asleep(0, false);
	eventually(reader_step(&reader) < XPMU_STATUS_ASLEEP);
	reader_step(&reader);
	ck_assert_double_eq_tol(reader.last[0].value, 87.25, 0.1);
}
END_TEST

START_TEST(a_gpu_that_falls_asleep_is_left_so_and_shows_no_spike)
{
	struct xpmu_user_device *device;
	__u64 woken_ns;

	model = nvml_model_start("nvml", 1);
	device = start_first();
	check_all(is_failing);
	nvml_model_set_asleep(0, true);
	ck_assert_int_eq(calls_to_read("gpu_busy", NR_COUNTERS, NVIDIA_REFRESH_NS), 0);
	for (unsigned int i = 0; i < NR_COUNTERS; i++)
		ck_assert_int_eq(readings[i].status, XPMU_STATUS_ASLEEP);

	/* No level may come from a sample that was taken before the sleep. */
	usleep(200000);
	model->longest_span_ns = 0;
	woken_ns = xpmu_clock_ns();
	nvml_model_set_asleep(0, false);
	check_all(is_failing);
	ck_assert_uint_lt(model->longest_span_ns, xpmu_clock_ns() - woken_ns);

	nvml_model_set_asleep(0, true);
	device->source.ops->stop(device->priv);
	xpmu_discovery_free(found);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("nvidia");
	TCase *tcase = tcase_create("nvidia"), *values = tcase_create("values");

	tcase_add_checked_fixture(values, NULL, assert_well_behaved);
	tcase_add_test(values, gpus_are_named_in_bus_order_and_left_alone);
	tcase_add_test(values, every_counter_has_its_value_and_unit);
	tcase_add_loop_test(values, older_cards_and_drivers_give_what_they_have, 0, 3);
	tcase_add_test(values, mig_devices_have_their_own_uuids_and_values);
	tcase_add_test(values, a_gpu_that_is_found_asleep_is_left_so_and_counts_once_awake);
	suite_add_tcase(suite, values);

	tcase_add_checked_fixture(tcase, NULL, assert_well_behaved);
	tcase_add_loop_test(tcase, a_query_that_fails_is_unsupported_and_spoils_no_other, 0,
			    XPMU_COUNT(refusals));
	tcase_add_test(tcase, a_passing_failure_gives_no_value_and_is_got_over);
	tcase_add_test(tcase, only_what_is_wanted_is_asked_for);
	tcase_add_test(tcase, totals_are_exact_across_wraps);
	tcase_add_test(tcase, one_lost_and_one_hung_gpu_leave_six);
	tcase_add_test(tcase, a_gpu_that_takes_seconds_to_start_is_not_quarantined);
	tcase_add_test(tcase, the_main_counters_need_no_fast_polling_and_no_sleep);
	tcase_add_test(tcase, discovery_goes_past_lost_and_hung_gpus);
	tcase_add_loop_test(tcase, a_broken_installation_is_explained, 0, 2);
	tcase_add_test(tcase, a_gpu_that_falls_asleep_is_left_so_and_shows_no_spike);
	suite_add_tcase(suite, tcase);
	return suite;
}
