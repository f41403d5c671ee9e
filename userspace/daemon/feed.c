// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "feed.h"
#include "userspace/lib/error.h"
#include "userspace/lib/thread.h"

/**
 * struct feed
 * @service: the daemon.
 * @device: what is read. Only the thread calls it.
 * @name: the module's name for it.
 * @fd: the supply's descriptor, until hang_up().
 * @cancel_fd: an eventfd.
 * @thread: answers the calls.
 * @references: atomic. The thread holds one.
 * @lost: atomic.
 * @on_probation: see feed_start().
 * @started: the source is owed a stop.
 * @nr_rows: how many counters the module knows.
 * @rows: for each of those, its index in the provider's table.
 * @specs: what it was told of them.
 * @readings: of the current call.
 */
struct feed {
	const struct service *service;
	struct xpmu_user_device device;
	char name[XPMU_DEVICE_NAME_SIZE];
	int fd;
	int cancel_fd;
	pthread_t thread;
	unsigned int references;
	bool lost;
	bool on_probation;
	bool started;
	unsigned int nr_rows;
	unsigned int rows[XPMU_MAX_COUNTERS];
	struct xpmu_counter_spec *specs;
	struct xpmu_reading readings[XPMU_MAX_COUNTERS];
};

static void put_feed(struct feed *feed)
{
	if (__atomic_sub_fetch(&feed->references, 1, __ATOMIC_ACQ_REL))
		return;
	if (feed->fd >= 0)
		close(feed->fd);
	if (feed->cancel_fd >= 0)
		close(feed->cancel_fd);
	free(feed->specs);
	free(feed);
}

/* Makes the device gone. The number stays taken, since the thread may yet wake up and use it. */
static void hang_up(struct feed *feed)
{
	dup3(feed->cancel_fd, feed->fd, O_CLOEXEC);
}

static void stop_source(struct feed *feed)
{
	if (feed->started && feed->device.source.ops->stop)
		feed->device.source.ops->stop(feed->device.priv);
	feed->started = false;
}

static int read_source(struct feed *feed, struct xpmu_call *call)
{
	struct xpmu_batch batch = {
		.readings = feed->readings,
		.count = call->nr_readings,
		.now_ns = xpmu_clock_ns(),
		.reason = call->reason,
	};
	unsigned int count = batch.count, asked[count + 1];
	int error;

	for (unsigned int i = 0; i < count; i++) {
		asked[i] = feed->readings[i].counter;
		feed->readings[i].counter = feed->rows[asked[i]];
	}
	error = feed->device.source.ops->read(feed->device.priv, &batch);
	for (unsigned int i = 0; i < count; i++)
		feed->readings[i].counter = asked[i];
	if (!error)
		feed->on_probation = false;
	return error;
}

static int carry_out(struct feed *feed, struct xpmu_call *call)
{
	const struct xpmu_source_ops *ops = feed->device.source.ops;
	int error;

	switch (call->op) {
	case XPMU_CALL_START:
		error = ops->start ? ops->start(feed->device.priv, call->reason) : 0;
		feed->started = !error;
		return error;
	case XPMU_CALL_READ:
		return read_source(feed, call);
	case XPMU_CALL_STOP:
		stop_source(feed);
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

/* The module takes one plain line, and a vendor's message need not be one. */
static void tidy_reason(struct xpmu_call *call)
{
	if (call->error && !call->reason[0])
		xpmu_set_reason(call->reason, "%s", strerror(-call->error));
	for (char *c = call->reason; *c; c++) {
		if (iscntrl((unsigned char)*c))
			*c = ' ';
	}
}

static void lose(struct feed *feed, const char *reason)
{
	feed->service->options.log("%s is gone: %s", feed->name, reason);
	__atomic_store_n(&feed->lost, true, __ATOMIC_RELEASE);
	/* It may be back already, under a new node, with its uevents long past. */
	if (!feed->on_probation)
		eventfd_write(feed->service->loss_fd, 1);
}

/* Returns false when the feed is over. */
static bool answer_next_call(struct feed *feed)
{
	struct pollfd waits[] = { { feed->cancel_fd, POLLIN, 0 }, { feed->fd, POLLIN, 0 } };
	struct xpmu_call call = {
		.readings = (uintptr_t)feed->readings,
		.nr_readings = feed->nr_rows,
	};

	if (poll(waits, XPMU_COUNT(waits), -1) < 0)
		return true;
	if (waits[0].revents)
		return false;
	if (!ioctl(feed->fd, XPMU_IOC_TAKE_CALL, &call)) {
		call.error = carry_out(feed, &call);
		tidy_reason(&call);
		if (call.error == -ENODEV) {
			lose(feed, call.reason);
			return false;
		}
		if (!ioctl(feed->fd, XPMU_IOC_ANSWER, &call))
			return true;
	}
	/* That is what an eventfd says, after feed_finish() has given up on this thread. */
	if (errno != ENOTTY)
		lose(feed, strerror(errno));
	return false;
}

static void *serve(void *argument)
{
	struct feed *feed = argument;

	pthread_setname_np(pthread_self(), "xpmu-feed");
	while (answer_next_call(feed))
		;
	hang_up(feed);
	stop_source(feed);
	if (feed->device.release)
		feed->device.release(feed->device.priv);
	put_feed(feed);
	return NULL;
}

static int supply(struct feed *feed)
{
	const struct xpmu_source *source = &feed->device.source;
	struct xpmu_counter_spec *specs = calloc(feed->nr_rows, sizeof(*specs));
	struct xpmu_supply args = {
		.counters = (uintptr_t)specs,
		.nr_counters = feed->nr_rows,
		.counter_stride = sizeof(*specs),
		.refresh_ns = source->refresh_ns,
		.flags = source->flags,
		.id = source->id,
	};
	struct xpmu_device_info info = {};
	int error;

	if (!specs)
		return xpmu_no_memory();
	feed->specs = specs;
	for (unsigned int i = 0; i < feed->nr_rows; i++)
		xpmu_spec_from_desc(&specs[i], &source->counters[feed->rows[i]]);
	feed->fd = ioctl(feed->service->module_fd, XPMU_IOC_SUPPLY, &args);
	error = feed->fd < 0 ? -errno : 0;
	if (error == -EEXIST)
		return xpmu_fail(error, "another process supplies it; stop that, and send SIGHUP");
	if (error == -EBUSY)
		return xpmu_fail(error, "a counter that is being read has changed its meaning; "
					"end its readers, and send SIGHUP");
	if (error)
		return xpmu_fail(error, "the module refuses it: %s", strerror(-error));

	info.device = args.device;
	if (ioctl(feed->service->module_fd, XPMU_IOC_DEVICE, &info))
		return xpmu_fail(-errno, "the module does not describe it: %m");
	memcpy(feed->name, info.name, sizeof(feed->name));
	feed->service->options.log("%s is %s%s%s%s%s", info.name, info.id.gpu,
				   info.id.instance[0] ? " " : "", info.id.instance,
				   info.reason[0] ? ": " : "", info.reason);
	return 0;
}

static int launch(struct feed *feed)
{
	int error;

	feed->cancel_fd = eventfd(0, EFD_CLOEXEC);
	if (feed->cancel_fd < 0)
		return xpmu_fail(-errno, "%m");
	error = supply(feed);
	if (error)
		return error;
	feed->references++;
	error = xpmu_thread_start(&feed->thread, serve, feed);
	if (error)
		feed->references--;
	return error;
}

struct feed *feed_start(const struct service *service, struct xpmu_user_device *device,
			bool on_probation)
{
	const struct xpmu_source *source = &device->source;
	struct feed *feed = calloc(1, sizeof(*feed));
	int error = 0;

	if (feed) {
		feed->service = service;
		feed->device = *device;
		feed->fd = -1;
		feed->cancel_fd = -1;
		feed->references = 1;
		feed->on_probation = on_probation;
		for (unsigned int i = 0; i < source->nr_counters; i++) {
			if (source->counters[i].scope == XPMU_SCOPE_DEVICE)
				feed->rows[feed->nr_rows++] = i;
		}
		error = feed->nr_rows ? launch(feed) : 0;
		if (feed->nr_rows && !error) {
			device->release = NULL;
			return feed;
		}
		put_feed(feed);
	}
	if (!feed || error)
		service->options.log("%s: %s is left out: %s", source->id.provider, source->id.gpu,
				     error ? xpmu_error() : "out of memory");
	return NULL;
}

/* Only the thread may use the provider's table, which it frees when the device is lost. */
static bool has_counter(const struct feed *feed, const char *name)
{
	for (unsigned int i = 0; i < feed->nr_rows; i++) {
		if (!strcmp(feed->specs[i].name, name))
			return true;
	}
	return false;
}

/* Counters that were not found again may only lack a client, and a card that sleeps has no version. */
bool feed_serves(const struct feed *feed, const struct xpmu_user_device *device)
{
	const struct xpmu_identity *known = &feed->device.source.id, *id = &device->source.id;
	bool serves = !strcmp(id->gpu, known->gpu) && !strcmp(id->instance, known->instance) &&
		      !strcmp(id->driver, known->driver) && !strcmp(id->model, known->model) &&
		      (!id->version[0] || !strcmp(id->version, known->version)) &&
		      device->edition == feed->device.edition;

	for (unsigned int i = 0; serves && i < device->source.nr_counters; i++) {
		const struct xpmu_counter_desc *desc = &device->source.counters[i];

		serves = desc->scope != XPMU_SCOPE_DEVICE || has_counter(feed, desc->name);
	}
	return serves;
}

bool feed_is_lost(const struct feed *feed)
{
	return __atomic_load_n(&feed->lost, __ATOMIC_ACQUIRE);
}

void feed_cancel(struct feed *feed)
{
	eventfd_write(feed->cancel_fd, 1);
}

void feed_finish(struct feed *feed, __u64 deadline_ns)
{
	if (!xpmu_thread_join_until(feed->thread, deadline_ns)) {
		hang_up(feed);
		feed->service->options.log("%s is gone: its provider hangs, and is left behind",
					   feed->name);
	} else if (!feed_is_lost(feed)) {
		feed->service->options.log("%s is gone", feed->name);
	}
	put_feed(feed);
}
