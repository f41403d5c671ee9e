// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel stress: short here, and at full length from tests/stress/run. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/stress/stress.h"
#include "tests/support/nvml_model.h"
#include "tests/support/reader.h"

#define MAX_ACTORS 80
#define STACK_SIZE (256UL * 1024)
#define HANG_NS (60 * XPMU_NS_PER_S)
#define WATCH_US 50000
#define REPORT_S 60
#define REPORT_CYCLES 10
#define DEBUG "/sys/kernel/debug/"
/* kmemleak keeps quiet about younger objects. */
#define LEAK_AGE_S 6

static const struct role {
	const char *name;
	void (*act)(struct actor *self);
	unsigned int count;
} roles[] = {
	{ "generated calls", call_as_reader, 3 },
	{ "generated supplier's calls", call_as_supplier, 1 },
	{ "perf reads", read_by_perf, 21 },
	{ "ioctl reads", read_by_ioctl, 21 },
	{ "mmap reads", read_by_mmap, 22 },
	{ "BPF reads", read_by_bpf, 2 },
	{ "sysfs reads", read_by_sysfs, 1 },
	{ "toggles", toggle_counter, 1 },
	{ "mode changes", change_mode, 1 },
	{ "CPUs offline", offline_cpu, 1 },
	{ "providers gone", unplug_provider, 1 },
	{ "provider faults", fault_provider, 1 },
	{ "daemons killed", kill_daemon, 1 },
};

static struct actor actors[MAX_ACTORS];
static unsigned int nr_actors;

/*
 * The debug guest's own clock counts instructions, but its RTC follows the host. The short run
 * needs none, and in its guest the test of the device tree has the RTC.
 */
static long real_seconds(void)
{
	if (!stress_setting("STRESS_SECONDS", 0))
		return 0;
	return strtol(read_line("/sys/class/rtc/rtc0/since_epoch"), NULL, 10);
}

static void allow_faults(void)
{
	static const char *const settings[] = {
		"failslab/verbose",	     "failslab/ignore-gfp-wait",
		"fail_page_alloc/verbose",   "fail_page_alloc/ignore-gfp-wait",
		"fail_page_alloc/min-order", "fail_usercopy/verbose",
	};

	for (size_t i = 0; i < XPMU_COUNT(settings) && !access(DEBUG "failslab", F_OK); i++)
		ck_assert_int_eq(stage_write("0", DEBUG "%s", settings[i]), 0);
}

static void *run_actor(void *data)
{
	struct actor *self = data;

	actor_enter(self, self - actors);
	while (!stress_is_over)
		self->act(self);
	close(self->nth_fd);
	return NULL;
}

static void start_actors(void)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	for (const struct role *role = roles; role < roles + XPMU_COUNT(roles); role++) {
		for (unsigned int i = 0; i < role->count; i++) {
			struct actor *actor = &actors[nr_actors++];

			*actor = (struct actor){ .name = role->name, .act = role->act };
			require(!pthread_create(&actor->thread, &attributes, run_actor, actor),
				"no thread");
		}
	}
}

static unsigned long done_by(const struct role *role)
{
	unsigned long done = 0;

	for (unsigned int i = 0; i < nr_actors; i++)
		done += actors[i].name == role->name ? actors[i].done : 0;
	return done;
}

/* Fails if an actor has got nowhere for too long. Returns whether each has got somewhere. */
static bool watch_actors(void)
{
	static struct {
		unsigned long done;
		uint64_t since_ns;
	} seen[MAX_ACTORS];
	uint64_t now_ns = xpmu_clock_ns();
	bool all = true;

	for (unsigned int i = 0; i < nr_actors; i++) {
		if (seen[i].done != actors[i].done || !seen[i].since_ns) {
			seen[i].done = actors[i].done;
			seen[i].since_ns = now_ns;
		}
		require(now_ns - seen[i].since_ns < HANG_NS, "%s hang", actors[i].name);
		all &= seen[i].done > 0;
	}
	return all;
}

static void stop_actors(void)
{
	struct timespec deadline;

	stress_is_over = true;
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += HANG_NS / XPMU_NS_PER_S;
	for (unsigned int i = 0; i < nr_actors; i++)
		require(!pthread_timedjoin_np(actors[i].thread, NULL, &deadline), "%s hang",
			actors[i].name);
}

static void report_times(long began_s, uint64_t began_ns)
{
	printf("# %.1f s in the guest", (double)(xpmu_clock_ns() - began_ns) / XPMU_NS_PER_S);
	if (began_s)
		printf(", %ld s real", real_seconds() - began_s);
	putchar(':');
}

static void report(long began_s, uint64_t began_ns)
{
	report_times(began_s, began_ns);
	for (const struct role *role = roles; role < roles + XPMU_COUNT(roles); role++)
		printf(" %lu %s,", done_by(role), role->name);
	printf(" %lu injected faults\n", stress_nr_injected);
	fflush(stdout);
}

/* Whatever it has been through, a device counts exactly for its next reader. */
static void assert_recovered(const char *device, const char *counter)
{
	struct raw_session session;

	eventually(!stage_write("force", "/sys/class/xpmu/%s/mode", device));
	session = raw_open_one(device, counter);
	raw_await_status(&session, 0, XPMU_STATUS_EXACT);
	eventually((raw_read(&session), raw_value(&session, 0) > 0));
	raw_close(&session);
}

static void unload(void)
{
	sim_unload();
	/* The last descriptors of a process that has ended may be released a little later. */
	await_line("/sys/module/xpmu/refcnt", "0");
	remove_module("xpmu");
}

/* kmemleak slows the whole guest down, so only the full run boots with it. */
static void assert_no_leak(void)
{
	char leaks[2048] = "";
	int fd;

	if (!getenv("STRESS_KMEMLEAK"))
		return;
	/* An object is reported once it has stayed the same from one scan to the next. */
	write_text(DEBUG "kmemleak", "scan");
	sleep(LEAK_AGE_S);
	write_text(DEBUG "kmemleak", "scan");
	fd = open(DEBUG "kmemleak", O_RDONLY | O_CLOEXEC);
	ck_assert_msg(!read(fd, leaks, sizeof(leaks) - 1), "%s", leaks);
	close(fd);
	puts("# kmemleak finds nothing");
	fflush(stdout);
}

START_TEST(readers_get_whole_rising_totals_whatever_happens)
{
	unsigned long seconds = stress_setting("STRESS_SECONDS", 0);
	unsigned long ioctls = stress_setting("STRESS_IOCTLS", 2000);
	struct model *model = nvml_model_start("nvml", 1);
	long began_s, reported_s, now_s;
	uint64_t began_ns;

	/* Its own scans would hold the actors up. */
	if (getenv("STRESS_KMEMLEAK"))
		write_text(DEBUG "kmemleak", "scan=off");
	allow_faults();
	for (unsigned int i = 0; i < STAGE_NR_SIMS; i++)
		stage_add_sim(i);
	start_daemon();
	stage_add_counter("nvidia_0", "energy", TRAIT_STEADY);
	stage_add_counter("cpu", "instructions", TRAIT_TASK);
	start_liar();

	began_s = reported_s = real_seconds();
	began_ns = xpmu_clock_ns();
	start_actors();
	do {
		usleep(WATCH_US);
		model->gpus[0].work++;
		now_s = real_seconds();
		if (now_s - reported_s >= REPORT_S) {
			report(began_s, began_ns);
			reported_s = now_s;
		}
	} while (!watch_actors() || now_s - began_s < (long)seconds || done_by(roles) < ioctls);
	stop_actors();
	report(began_s, began_ns);

	end_liar();
	end_daemon();
	assert_recovered("sim_0", "clock");
	assert_recovered("sim_1", "late");
	assert_recovered("sim_2", "clock");
	assert_recovered("sim_3", "clock");
	ck_assert(stress_nr_injected || access(DEBUG "failslab", F_OK));
	raw_close_device();
	unload();
	assert_no_leak();
}
END_TEST

/* Returns whether it loaded, as it has to unless a fault struck. */
static bool try_load(struct actor *self, unsigned int nth)
{
	int error;

	actor_arm(self, nth);
	error = try_insert_module("xpmu");
	require((nth && actor_disarm(self)) || !error, "loading: %s", strerror(-error));
	return !error;
}

/* Leaves timers, workers and a lingering sysfs reader for the unloading to stop. */
static void use_module(struct actor *self)
{
	sim_load();
	stage_nr_counters = 0;
	stage_add_sim(0);
	if (actor_one_in(self, 2))
		stage_add_sim(1);
	read_by_perf(self);
	read_by_mmap(self);
	read_line("/sys/class/xpmu/sim_0/counters/narrow/value");
	raw_close_device();
}

START_TEST(the_module_loads_and_unloads)
{
	unsigned long cycles = stress_setting("STRESS_CYCLES", 1), refused = 0;
	uint64_t began_ns = xpmu_clock_ns();
	long began_s = real_seconds();
	struct actor self = {};

	allow_faults();
	actor_enter(&self, MAX_ACTORS);
	stress_is_over = true;
	unload();
	for (unsigned long cycle = 1; cycle <= cycles; cycle++) {
		if (!try_load(&self, cycle % 2 ? 1 + actor_below(&self, 1500) : 0)) {
			refused++;
			try_load(&self, 0);
		}
		use_module(&self);
		unload();
		if (cycle % REPORT_CYCLES && cycle < cycles)
			continue;
		report_times(began_s, began_ns);
		printf(" %lu cycles, %lu injected faults, %lu failed loads\n", cycle,
		       stress_nr_injected, refused);
		fflush(stdout);
	}
	assert_no_leak();
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("stress");
	TCase *tcase = sim_tcase("stress");

	/* The actors are watched, and the guest has a limit of its own. */
	tcase_set_timeout(tcase, 0);
	tcase_add_unchecked_fixture(tcase, NULL, online_cpus);
	tcase_add_test(tcase, readers_get_whole_rising_totals_whatever_happens);
	tcase_add_test(tcase, the_module_loads_and_unloads);
	suite_add_tcase(suite, tcase);
	return suite;
}
