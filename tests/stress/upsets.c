// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stress.h"

#define SIM "/sys/kernel/config/xpmu_sim/gpu%u/"
#define DEVICE "/sys/class/xpmu/%s/"
#define PARAMETER "/sys/module/xpmu/parameters/"
#define ONLINE "/sys/devices/system/cpu/cpu%d/online"

#define BROKEN_US 20000
#define MENDED_US 60000
/* Longer than the watchdog waits. */
#define QUARANTINE_US 3500000

#define must_write(text, ...) \
	require(!stage_write(text, __VA_ARGS__), "%s: cannot write %s", __func__, text)

static pid_t daemon_pid;

static void rest(struct actor *self, unsigned int most_us)
{
	self->done++;
	actor_pause(self, most_us);
}

void toggle_counter(struct actor *self)
{
	const struct stage_counter *counter = stage_pick(self, 0);

	must_write("0", DEVICE "counters/%s/enable", counter->device, counter->name);
	actor_pause(self, BROKEN_US);
	must_write("1", DEVICE "counters/%s/enable", counter->device, counter->name);
	rest(self, BROKEN_US);
}

static void set_mode(const char *device, const char *mode)
{
	int error = stage_write(mode, DEVICE "mode", device);

	require(!error || error == -EBUSY, "%s's mode: %s", device, strerror(-error));
}

/* This also lifts the quarantines that the others bring about. */
void change_mode(struct actor *self)
{
	const char *mode = actor_one_in(self, 2) ? "off" : "force";
	const char *device = stage_pick(self, 0)->device;

	switch (actor_below(self, 8)) {
	case 0:
		must_write(mode, PARAMETER "mode");
		actor_pause(self, BROKEN_US);
		must_write("default", PARAMETER "mode");
		break;
	case 1:
		must_write("sim/sim/unlisted", PARAMETER "allow");
		actor_pause(self, MENDED_US);
		must_write("-sim/sim/unlisted", PARAMETER "allow");
		break;
	default:
		set_mode(device, mode);
		actor_pause(self, BROKEN_US);
		set_mode(device, "default");
	}
	rest(self, MENDED_US);
}

pthread_rwlock_t cpu_return_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

void offline_cpu(struct actor *self)
{
	int cpu = 1 + (int)actor_below(self, get_nprocs_conf() - 1);

	must_write("0", ONLINE, cpu);
	actor_pause(self, MENDED_US);
	pthread_rwlock_wrlock(&cpu_return_lock);
	must_write("1", ONLINE, cpu);
	pthread_rwlock_unlock(&cpu_return_lock);
	rest(self, 5 * MENDED_US);
}

void online_cpus(void)
{
	for (int cpu = 1; cpu < get_nprocs_conf(); cpu++)
		stage_write("1", ONLINE, cpu);
}

void unplug_provider(struct actor *self)
{
	unsigned int sim = actor_below(self, STAGE_NR_SIMS);

	must_write("0", SIM "live", sim);
	rest(self, BROKEN_US);
	actor_arm(self, 1 + actor_below(self, 32));
	stage_write("1", SIM "live", sim);
	actor_disarm(self);
	must_write("1", SIM "live", sim);
	actor_pause(self, 2 * MENDED_US);
}

void fault_provider(struct actor *self)
{
	static const char *const faults[] = { "fail", "hang", "asleep" };
	unsigned int sim = actor_below(self, STAGE_NR_SIMS);

	must_write("1", SIM "reset/reset", sim % 2);
	must_write("7", SIM "charged/add", 0);
	must_write(actor_pick(self, faults), SIM "fault", sim);
	rest(self, BROKEN_US);
	if (actor_one_in(self, 256))
		usleep(QUARANTINE_US);
	must_write("none", SIM "fault", sim);
	actor_pause(self, 2 * MENDED_US);
}

static bool daemon_is_serving(void)
{
	struct xpmu_device_info info = {};

	for (; !raw_ioctl(raw_device_fd(), XPMU_IOC_DEVICE, &info);
	     info = (struct xpmu_device_info){ .device = info.device + 1 }) {
		if (!strcmp(info.name, "nvidia_0"))
			return info.state != XPMU_STATE_GONE;
	}
	return false;
}

void start_daemon(void)
{
	char *argv[] = { "xpmu", "daemon", NULL };
	posix_spawn_file_actions_t quiet;

	posix_spawn_file_actions_init(&quiet);
	posix_spawn_file_actions_addopen(&quiet, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	require(!posix_spawnp(&daemon_pid, argv[0], &quiet, NULL, argv, environ), "no daemon");
	posix_spawn_file_actions_destroy(&quiet);
	while (!daemon_is_serving()) {
		require(!waitpid(daemon_pid, NULL, WNOHANG), "the daemon ended by itself");
		usleep(BROKEN_US);
	}
}

static void signal_daemon(int number)
{
	int status;

	kill(daemon_pid, number);
	require(waitpid(daemon_pid, &status, 0) == daemon_pid, "the daemon is lost");
	require(status == (number == SIGKILL ? SIGKILL : 0), "the daemon ended with %#x", status);
}

void end_daemon(void)
{
	signal_daemon(SIGTERM);
}

void kill_daemon(struct actor *self)
{
	/* Stopped first, it dies with a call outstanding. */
	if (actor_one_in(self, 2)) {
		kill(daemon_pid, SIGSTOP);
		actor_pause(self, MENDED_US);
	}
	signal_daemon(SIGKILL);
	rest(self, BROKEN_US);
	start_daemon();
	while (!stress_is_over && !actor_one_in(self, 64))
		actor_pause(self, MENDED_US);
}
