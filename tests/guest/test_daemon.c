// SPDX-License-Identifier: GPL-2.0-or-later
/* The daemon, with providers that the test steers through shared memory. */
#include <glob.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/reader.h"
#include "tests/support/witnesses.h"
#include "tests/support/sim.h"
#include "userspace/daemon/daemon.h"

#define CLASS "/sys/class/xpmu/"
#define NR_GPUS 3
#define POLL_US 10000

struct gpu {
	atomic_bool present, hangs;
	atomic_bool has_new_counter;
	atomic_uint edition;
	char version[XPMU_NAME_SIZE];
	atomic_int start_error, read_error;
	atomic_int starts, reads, stops;
	_Atomic __u64 jobs;
};

static struct world {
	struct gpu gpus[NR_GPUS];
	atomic_int searches, nr_held;
	atomic_bool other_search_hangs;
	char options[XPMU_TEXT_SIZE];
	atomic_size_t log_length;
	char log[1 << 16];
} * world;

static pid_t daemon_pid;

enum {
	ROW_TASK_JOBS,
	ROW_JOBS
};

static const struct xpmu_counter_desc counters[] = {
	[ROW_TASK_JOBS] = { "task_jobs", .scope = XPMU_SCOPE_TASK },
	[ROW_JOBS] = { "jobs" },
	{ "absent", .unsupported = true },
	{ "new" },
};

static int gpu_start(void *priv, char *reason)
{
	struct gpu *gpu = priv;

	gpu->starts++;
	snprintf(reason, XPMU_TEXT_SIZE, "two\nlines");
	return gpu->start_error;
}

static void gpu_stop(void *priv)
{
	((struct gpu *)priv)->stops++;
}

static int gpu_read(void *priv, struct xpmu_batch *batch)
{
	struct gpu *gpu = priv;

	gpu->reads++;
	while (gpu->hangs)
		usleep(10 * POLL_US);
	if (batch->count != 1 || batch->readings[0].counter != ROW_JOBS)
		abort();
	batch->readings[0].raw = gpu->jobs;
	return gpu->present ? gpu->read_error : -ENODEV;
}

static void gpu_release(void *priv)
{
	(void)priv;
	world->nr_held--;
}

static int open_task(void *priv, const struct xpmu_target *target, void **task_priv, char *reason)
{
	(void)priv, (void)target, (void)task_priv, (void)reason;
	abort();
}

static void add_gpu(struct xpmu_discovery *discovery, int index, unsigned int nr_counters)
{
	static const struct xpmu_source_ops ops = { gpu_start, gpu_stop, gpu_read, NULL };
	struct xpmu_user_device device = {
		.source = {
			.id = { .driver = "sim", .model = "listed" },
			.ops = &ops,
			.counters = counters,
			.nr_counters = nr_counters,
			.flags = XPMU_DEVICE_SIMULATED,
			.refresh_ns = 20 * XPMU_NS_PER_MS,
		},
		.priv = &world->gpus[index],
		.release = gpu_release,
		.open_task = open_task,
		.edition = world->gpus[index].edition,
		.own_rights_note = 1,
	};

	memcpy(device.source.id.version, world->gpus[index].version, XPMU_NAME_SIZE);
	snprintf(device.source.id.gpu, sizeof(device.source.id.gpu), "gpu%d", index);
	world->nr_held++;
	xpmu_discovery_add(discovery, &device);
}

static void discover_gpus(struct xpmu_discovery *discovery)
{
	snprintf(world->options, sizeof(world->options), "%s %s", discovery->catalog,
		 discovery->gpu_model);
	for (int i = 0; i < NR_GPUS; i++) {
		if (world->gpus[i].present)
			add_gpu(discovery, i,
				XPMU_COUNT(counters) - !world->gpus[i].has_new_counter);
	}
	xpmu_discovery_note(discovery, "gpu9", "plug it in", "it has no power");
	world->searches++;
}

static void discover_task_counters(struct xpmu_discovery *discovery)
{
	while (world->other_search_hangs)
		pause();
	add_gpu(discovery, 0, ROW_TASK_JOBS + 1);
}

static const struct xpmu_provider *const providers[] = {
	&(struct xpmu_provider){ "tasks", discover_task_counters, false },
	&(struct xpmu_provider){ "local", discover_gpus, true },
	&(struct xpmu_provider){ "sim", discover_gpus, false },
	NULL,
};

__attribute__((format(printf, 1, 2))) static void log_line(const char *format, ...)
{
	char line[2 * XPMU_TEXT_SIZE];
	size_t length;
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	length = strlen(line);
	line[length++] = '\n';
	memcpy(world->log + atomic_fetch_add(&world->log_length, length), line, length);
}

static int times_logged(const char *text)
{
	int count = 0;

	for (const char *rest = world->log; (rest = strstr(rest, text)); rest++)
		count++;
	return count;
}

static void start_daemon(void)
{
	struct daemon_options options = {
		.providers = providers,
		.discovery = { .catalog = "folder", .gpu_model = "model" },
		.log = log_line,
	};
	int registered = times_logged("sim_1 is gpu1");

	daemon_pid = fork();
	ck_assert_int_ge(daemon_pid, 0);
	if (!daemon_pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		/* The test's sessions would stay open in here. */
		closefrom(3);
		_exit(-daemon_run(&options));
	}
	eventually(times_logged("sim_1 is gpu1") > registered);
}

static void end_daemon(int signal)
{
	int status;

	kill(daemon_pid, signal);
	ck_assert_int_eq(waitpid(daemon_pid, &status, 0), daemon_pid);
	ck_assert_int_eq(status, signal == SIGKILL ? SIGKILL : 0);
	daemon_pid = 0;
}

static void make_world(void)
{
	world = mmap(NULL, sizeof(*world), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	ck_assert_ptr_ne(world, MAP_FAILED);
	world->gpus[0].present = true;
	world->gpus[1].present = true;
}

static void end_world(void)
{
	if (daemon_pid)
		end_daemon(SIGTERM);
}

/* Returns readers that have counted to 100. */
static struct witnesses count_on(int index)
{
	struct witnesses readers = witnesses_open(index ? "sim_1" : "sim_0", "jobs");

	witnesses_await(&readers, 0, XPMU_STATUS_EXACT);
	world->gpus[index].jobs += 100;
	witnesses_await(&readers, 100, XPMU_STATUS_EXACT);
	return readers;
}

/* Checks that readers who had reached 100 go on, after a gap. */
static void assert_resumes(struct witnesses *readers)
{
	witnesses_await(readers, 100, XPMU_STATUS_ESTIMATED);
	world->gpus[0].jobs += 5;
	witnesses_await(readers, 105, XPMU_STATUS_ESTIMATED);
}

START_TEST(only_device_counters_of_shareable_providers_are_supplied)
{
	struct xpmu_counter_info absent = {};
	struct xpmu_request request;

	start_daemon();
	ck_assert_str_eq(world->options, "folder model");
	ck_assert_uint_eq(raw_device("sim_0").nr_counters, 2);
	request = raw_request("sim_0", "absent");
	absent.device = request.device;
	absent.counter = request.counter;
	ck_assert_int_eq(raw_ioctl(raw_device_fd(), XPMU_IOC_COUNTER, &absent), 0);
	ck_assert_int_eq(absent.status, XPMU_STATUS_UNSUPPORTED);

	count_on(0);
	end_daemon(SIGINT);
	ck_assert_int_eq(world->gpus[0].stops, 1);
	ck_assert_int_eq(world->nr_held, 0);
	ck_assert_int_eq(access(CLASS "local_0", F_OK), -1);
	ck_assert_int_eq(access(CLASS "tasks_0", F_OK), -1);
}
END_TEST

static unsigned long count_switches(void)
{
	unsigned long total = 0;
	char line[256], *colon;
	glob_t threads;

	snprintf(line, sizeof(line), "/proc/%d/task/*/status", daemon_pid);
	ck_assert_int_eq(glob(line, 0, NULL, &threads), 0);
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		FILE *file = fopen(threads.gl_pathv[i], "re");

		while (file && fgets(line, sizeof(line), file)) {
			colon = strstr(line, "ctxt_switches:");
			total += colon ? strtoul(strchr(colon, ':') + 1, NULL, 10) : 0;
		}
		if (file)
			fclose(file);
	}
	globfree(&threads);
	return total;
}

static bool stays_asleep(void)
{
	unsigned long before = count_switches();

	write_text("/sys/class/mem/null/uevent", "change");
	sleep(2);
	return before && count_switches() == before;
}

START_TEST(nothing_is_touched_or_woken_without_a_reader)
{
	struct witnesses readers;

	start_daemon();
	readers = count_on(0);
	witnesses_close(&readers);
	eventually(world->gpus[0].stops == 1);
	ck_assert(stays_asleep() || stays_asleep());
	ck_assert_int_eq(world->gpus[0].starts, 1);
	ck_assert_int_eq(world->gpus[1].starts + world->gpus[1].reads, 0);
	ck_assert_int_eq(world->searches, 1);
}
END_TEST

static const struct {
	int signal;
	__u64 jobs;
} restarts[] = { { SIGTERM, 0 }, { SIGKILL, 0 }, { SIGKILL, 1ULL << 40 } };

START_TEST(totals_go_on_after_a_restart)
{
	struct witnesses readers;

	world->gpus[0].jobs = 5000;
	start_daemon();
	readers = count_on(0);
	end_daemon(restarts[_i].signal);
	witnesses_await(&readers, 100, XPMU_STATUS_GONE);
	world->gpus[0].jobs = restarts[_i].jobs;
	start_daemon();
	assert_resumes(&readers);
}
END_TEST

START_TEST(a_stopped_daemon_is_stale_and_then_quarantined)
{
	struct witnesses readers;

	start_daemon();
	readers = count_on(0);
	kill(daemon_pid, SIGSTOP);
	witnesses_await(&readers, 100, XPMU_STATUS_STALE);
	witnesses_await(&readers, 100, XPMU_STATUS_BLOCKED);
	ck_assert_str_eq(read_line(CLASS "sim_0/state"), "quarantined");
	kill(daemon_pid, SIGCONT);
	eventually(world->gpus[0].stops == 1);
	eventually(!try_write_text(CLASS "sim_0/mode", "default"));
	assert_resumes(&readers);
}
END_TEST

START_TEST(hung_providers_stall_neither_the_rest_nor_the_exit)
{
	struct witnesses hung, healthy;
	__u64 start_ns = xpmu_clock_ns();

	world->other_search_hangs = true;
	start_daemon();
	ck_assert_uint_lt(xpmu_clock_ns() - start_ns, XPMU_DISCOVERY_NS);
	hung = count_on(0);
	world->gpus[0].hangs = true;
	witnesses_await(&hung, 100, XPMU_STATUS_BLOCKED);
	healthy = count_on(1);

	end_daemon(SIGTERM);
	ck_assert_int_eq(world->gpus[1].stops, 1);
	ck_assert_int_eq(times_logged("sim_0 is gone: its provider hangs"), 1);
	witnesses_await(&hung, 100, XPMU_STATUS_GONE);
	witnesses_await(&healthy, 100, XPMU_STATUS_GONE);
}
END_TEST

START_TEST(a_lost_device_is_gone_until_it_is_found_again)
{
	struct witnesses lost, kept;

	start_daemon();
	lost = count_on(0);
	kept = count_on(1);
	world->gpus[0].present = false;
	witnesses_await(&lost, 100, XPMU_STATUS_GONE);
	eventually(world->searches == 2);

	world->gpus[0].present = true;
	kill(daemon_pid, SIGHUP);
	assert_resumes(&lost);
	witnesses_await(&kept, 100, XPMU_STATUS_EXACT);
	ck_assert_int_eq(times_logged("sim: gpu9: it has no power; plug it in"), 1);
}
END_TEST

/* A search is over once the next has begun. Returns how often the first GPU has been supplied. */
static int search_again(void)
{
	for (int i = 0; i < 2; i++) {
		int searches = world->searches;

		kill(daemon_pid, SIGHUP);
		eventually(world->searches > searches);
	}
	return times_logged("sim_0 is gpu0");
}

START_TEST(a_device_is_replaced_only_for_something_new)
{
	struct gpu *gpu = &world->gpus[0];

	snprintf(gpu->version, sizeof(gpu->version), "v1");
	start_daemon();
	gpu->has_new_counter = true;
	ck_assert_int_eq(search_again(), 2);
	ck_assert_str_eq(read_line(CLASS "sim_0/counters/new/enable"), "1");
	gpu->edition++;
	ck_assert_int_eq(search_again(), 3);
	gpu->has_new_counter = false;
	gpu->version[0] = '\0';
	ck_assert_int_eq(search_again(), 3);
}
END_TEST

static bool has_note_in_process(void)
{
	struct xpmu_context *context;
	bool has_note;

	ck_assert_int_eq(xpmu_context_open(NULL, &context), 0);
	xpmu_context_set_providers(context, &providers[2]);
	has_note = xpmu_context_note(context, 0);
	xpmu_context_close(context);
	return has_note;
}

START_TEST(a_note_on_a_readers_own_rights_goes_while_the_daemon_reads)
{
	start_daemon();
	ck_assert(!has_note_in_process());
	end_daemon(SIGTERM);
	ck_assert(has_note_in_process());
}
END_TEST

START_TEST(a_device_that_is_found_but_never_works_is_tried_twice)
{
	struct witnesses readers;

	start_daemon();
	readers = count_on(0);
	world->gpus[0].read_error = -ENODEV;
	eventually(times_logged("sim_0 is gone: No such device") == 2);
	witnesses_await(&readers, 100, XPMU_STATUS_GONE);
	sleep(1);
	ck_assert_int_eq(world->searches, 2);
}
END_TEST

START_TEST(a_uevent_brings_and_takes_devices)
{
	start_daemon();
	world->gpus[1].present = false;
	world->gpus[2].present = true;
	ck_assert_int_eq(system("modprobe xpmu_sched_test"), 0);
	eventually(times_logged("sim_2 is gpu2"));
	ck_assert_str_eq(read_line(CLASS "sim_1/state"), "gone");
	ck_assert_int_eq(times_logged("sim_0 is"), 1);
	ck_assert_int_eq(system("rmmod xpmu_sched_test"), 0);
}
END_TEST

START_TEST(a_failed_start_is_explained_and_tried_again)
{
	struct raw_session session;

	world->gpus[0].start_error = -EBUSY;
	start_daemon();
	session = raw_open_one("sim_0", "jobs");
	raw_await_status(&session, 0, XPMU_STATUS_BLOCKED);
	ck_assert_str_eq(read_line(CLASS "sim_0/reason"), "the source did not start: two lines");
	raw_close(&session);
	world->gpus[0].start_error = 0;
	count_on(0);
	ck_assert_int_eq(world->gpus[0].stops, 0);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("daemon");
	TCase *tcase = sim_tcase("daemon");

	tcase_add_checked_fixture(tcase, make_world, end_world);
	tcase_add_test(tcase, only_device_counters_of_shareable_providers_are_supplied);
	tcase_add_test(tcase, nothing_is_touched_or_woken_without_a_reader);
	tcase_add_loop_test(tcase, totals_go_on_after_a_restart, 0, XPMU_COUNT(restarts));
	tcase_add_test(tcase, a_stopped_daemon_is_stale_and_then_quarantined);
	tcase_add_test(tcase, hung_providers_stall_neither_the_rest_nor_the_exit);
	tcase_add_test(tcase, a_lost_device_is_gone_until_it_is_found_again);
	tcase_add_test(tcase, a_device_is_replaced_only_for_something_new);
	tcase_add_test(tcase, a_note_on_a_readers_own_rights_goes_while_the_daemon_reads);
	tcase_add_test(tcase, a_device_that_is_found_but_never_works_is_tried_twice);
	tcase_add_test(tcase, a_uevent_brings_and_takes_devices);
	tcase_add_test(tcase, a_failed_start_is_explained_and_tried_again);
	suite_add_tcase(suite, tcase);
	return suite;
}
