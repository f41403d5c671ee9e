// SPDX-License-Identifier: GPL-2.0-or-later
/* The daemon's main thread. It calls no provider, so it can always leave. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scanner.h"
#include "uevent.h"
#include "userspace/lib/error.h"
#include "userspace/lib/module.h"

#define LOCK_DIR "/run/xpmu"
#define LOCK_FILE LOCK_DIR "/daemon.lock"

/* A driver announces its nodes one by one, so a search waits for this much quiet. */
#define SETTLE_MS 500

enum {
	WAIT_SIGNAL,
	WAIT_LOSS,
	WAIT_UEVENT,
	NR_WAITS
};

static int open_module(void)
{
	char reason[XPMU_TEXT_SIZE];
	struct xpmu_info info = {};
	int fd = xpmu_module_open(&info, reason);

	/* The library's remedies for a refusal would admit a reader only. */
	if (fd < 0 && fd != -EACCES)
		return xpmu_fail(fd, "%s", reason);
	if (info.flags & XPMU_INFO_MAY_ADMINISTER)
		return fd;
	if (fd >= 0)
		close(fd);
	return xpmu_fail(-EACCES, "supplying devices needs CAP_SYS_ADMIN, outside any user "
				  "namespace; use sudo, or `systemctl start xpmu`");
}

/* The file is private, or any user could hold the lock and keep the daemon out. */
static int take_lock(void)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd, error;

	mkdir(LOCK_DIR, 0755);
	fd = open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return xpmu_fail(-errno, "cannot open " LOCK_FILE ": %m");
	if (!fcntl(fd, F_SETLK, &lock))
		return fd;
	error = xpmu_fail(-errno, "cannot lock " LOCK_FILE ": %m");
	if (!fcntl(fd, F_GETLK, &lock) && lock.l_type != F_UNLCK)
		error = xpmu_fail(-EEXIST, "another xpmu daemon is running, as process %d",
				  lock.l_pid);
	close(fd);
	return error;
}

static int open_waits(struct service *service, struct pollfd *waits)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	/* Losing the log is no reason to drop the devices. */
	signal(SIGPIPE, SIG_IGN);

	for (int i = 0; i < NR_WAITS; i++)
		waits[i].events = POLLIN;
	service->loss_fd = eventfd(0, EFD_CLOEXEC);
	waits[WAIT_LOSS].fd = service->loss_fd;
	waits[WAIT_SIGNAL].fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (waits[WAIT_LOSS].fd < 0 || waits[WAIT_SIGNAL].fd < 0)
		return xpmu_fail(-errno, "cannot wait for signals: %m");
	waits[WAIT_UEVENT].fd = uevent_open();
	if (waits[WAIT_UEVENT].fd < 0)
		service->options.log("cannot listen to uevents: %s; send SIGHUP when GPUs change",
				     strerror(-waits[WAIT_UEVENT].fd));
	return 0;
}

/* Returns true when a search is due, and false when it is time to leave. */
static bool await_change(struct pollfd *waits)
{
	struct signalfd_siginfo received;
	__u64 due_ns = 0;
	eventfd_t losses;

	for (;;) {
		__u64 now_ns = xpmu_clock_ns();
		int timeout_ms = due_ns ? (int)((due_ns - now_ns) / XPMU_NS_PER_MS) + 1 : -1;

		if (due_ns && now_ns >= due_ns)
			return true;
		if (poll(waits, NR_WAITS, timeout_ms) <= 0)
			continue;
		if (waits[WAIT_SIGNAL].revents &&
		    read(waits[WAIT_SIGNAL].fd, &received, sizeof(received)) > 0)
			return received.ssi_signo == SIGHUP;
		if ((waits[WAIT_LOSS].revents && !eventfd_read(waits[WAIT_LOSS].fd, &losses)) ||
		    (waits[WAIT_UEVENT].revents && uevent_take(waits[WAIT_UEVENT].fd)))
			due_ns = xpmu_clock_ns() + SETTLE_MS * XPMU_NS_PER_MS;
	}
}

static int serve(struct service *service, size_t nr_providers)
{
	struct scanner *scanners[nr_providers + 1];
	struct pollfd waits[NR_WAITS];
	int error = open_waits(service, waits);
	__u64 deadline_ns;
	size_t count = 0;

	for (size_t i = 0; i < nr_providers && !error; i++) {
		const struct xpmu_provider *provider = service->options.providers[i];

		if (provider->in_process_only)
			continue;
		error = scanner_start(service, provider, &scanners[count]);
		count += !error;
	}
	if (!error)
		service->options.log("looking for GPUs");
	while (!error && await_change(waits)) {
		for (size_t i = 0; i < count; i++)
			scanner_search(scanners[i]);
	}

	for (size_t i = 0; i < count; i++)
		scanner_cancel(scanners[i]);
	deadline_ns = xpmu_clock_ns() + DAEMON_STOP_NS;
	for (size_t i = 0; i < count; i++)
		scanner_finish(scanners[i], deadline_ns);
	return error;
}

int daemon_run(const struct daemon_options *options)
{
	static struct service service;
	size_t nr_providers = 0;
	int lock, error;

	service.options = *options;
	service.module_fd = open_module();
	if (service.module_fd < 0)
		return service.module_fd;
	while (options->providers[nr_providers])
		nr_providers++;
	lock = take_lock();
	error = lock < 0 ? lock : serve(&service, nr_providers);

	/* Exiting closes nothing while a thread is stuck in a GPU's driver. */
	close(service.module_fd);
	if (lock >= 0)
		close(lock);
	return error;
}
