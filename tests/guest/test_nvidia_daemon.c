// SPDX-License-Identifier: GPL-2.0-or-later
/* The xpmu command's daemon, with the nvidia provider on the model of NVML. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "tests/support/nvml_model.h"
#include "tests/support/perf.h"
#include "tests/support/reader.h"
#include "tests/support/sim.h"
#include "tests/support/witnesses.h"

#define CLASS "/sys/class/xpmu/"

static pid_t start_daemon(const char *last_state_file)
{
	pid_t pid = fork();

	ck_assert_int_ge(pid, 0);
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (freopen("/dev/null", "w", stderr))
			execlp("xpmu", "xpmu", "daemon", NULL);
		_exit(127);
	}
	eventually(!access(last_state_file, F_OK) && strcmp(read_line(last_state_file), "gone"));
	return pid;
}

static void end_daemon(pid_t pid)
{
	int status;

	kill(pid, SIGTERM);
	ck_assert_int_eq(waitpid(pid, &status, 0), pid);
	ck_assert_int_eq(status, 0);
}

START_TEST(eight_gpus_outlive_a_lost_one_a_hung_one_and_a_restart)
{
	struct model *model = nvml_model_start("nvml", MODEL_GPUS);
	pid_t daemon = start_daemon(CLASS "nvidia_7/state");
	const char *names[] = { "nvidia_0", "nvidia_1", "nvidia_2" };
	struct witnesses gpus[3];

	ck_assert_str_eq(read_line(CLASS "nvidia_7/gpu"), model->gpus[7].address);
	ck_assert_int_eq(model->references, 0);
	strcpy(model->gpus[7].failing, "DeviceGetPowerUsage");
	ck_assert_int_eq(perf_try_open(perf_attr("nvidia_7", "power"), -1, 0, -1), -EOPNOTSUPP);
	for (int i = 0; i < 3; i++) {
		gpus[i] = witnesses_open(names[i], "energy");
		witnesses_await(&gpus[i], 0, XPMU_STATUS_EXACT);
		model->gpus[i].work = 100;
		witnesses_await(&gpus[i], 100, XPMU_STATUS_EXACT);
	}

	model->gpus[1].lost = true;
	witnesses_await(&gpus[1], 100, XPMU_STATUS_GONE);
	model->gpus[2].hangs = true;
	witnesses_await(&gpus[2], 100, XPMU_STATUS_BLOCKED);
	model->gpus[0].work = 200;
	witnesses_await(&gpus[0], 200, XPMU_STATUS_EXACT);
	end_daemon(daemon);

	model->gpus[1].lost = false;
	model->gpus[2].hangs = false;
	daemon = start_daemon(CLASS "nvidia_7/state");
	for (int i = 0; i < 3; i++) {
		uint64_t total = i ? 100 : 200;

		witnesses_await(&gpus[i], total, XPMU_STATUS_ESTIMATED);
		model->gpus[i].work += 5;
		witnesses_await(&gpus[i], total + 5, XPMU_STATUS_ESTIMATED);
	}
	end_daemon(daemon);
	ck_assert_int_eq(model->misuses, 0);
}
END_TEST

START_TEST(doctor_misses_the_daemon_until_it_runs)
{
	const char *check = "xpmu doctor | grep -q 'no daemon feeds nvidia_0'";
	pid_t daemon;

	nvml_model_start("nvml", 1);
	ck_assert_int_eq(system(check), 0);
	daemon = start_daemon(CLASS "nvidia_0/state");
	ck_assert_int_ne(system(check), 0);
	end_daemon(daemon);
}
END_TEST

START_TEST(a_gpu_is_one_device_whether_found_asleep_or_awake)
{
	struct model *model = nvml_model_start("nvml", 1);
	bool asleep_first = _i;
	struct xpmu_context *context;
	struct xpmu_counter *counter;
	pid_t daemon;

	nvml_model_set_asleep(0, asleep_first);
	daemon = start_daemon(CLASS "nvidia_0/state");
	nvml_model_set_asleep(0, !asleep_first);
	ck_assert_int_eq(xpmu_context_open(NULL, &context), 0);
	ck_assert_msg(!xpmu_counter_find(context, "gpu_busy", &counter), "%s", xpmu_error());
	ck_assert_int_eq(xpmu_counter_find(context, "nvidia_1.gpu_busy", &counter), -ENOENT);
	xpmu_context_close(context);

	end_daemon(daemon);
	end_daemon(start_daemon(CLASS "nvidia_0/state"));
	ck_assert_int_eq(model->wakeups, 0);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("nvidia_daemon");
	TCase *tcase = sim_tcase("nvidia_daemon");

	tcase_add_test(tcase, eight_gpus_outlive_a_lost_one_a_hung_one_and_a_restart);
	tcase_add_loop_test(tcase, a_gpu_is_one_device_whether_found_asleep_or_awake, 0, 2);
	tcase_add_test(tcase, doctor_misses_the_daemon_until_it_runs);
	suite_add_tcase(suite, tcase);
	return suite;
}
