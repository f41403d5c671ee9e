// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/model/names.h"
#include "raw.h"
#include "test.h"

#define PATIENCE_NS (30 * XPMU_NS_PER_S)

static int device_fd = -1;

int raw_device_fd(void)
{
	if (device_fd < 0)
		device_fd = open("/dev/xpmu", O_RDONLY | O_CLOEXEC);
	if (device_fd < 0)
		ck_abort_msg("/dev/xpmu: %s", strerror(errno));
	return device_fd;
}

void raw_close_device(void)
{
	close(device_fd);
	device_fd = -1;
}

int raw_ioctl(int fd, unsigned long command, void *argument)
{
	int result = ioctl(fd, command, argument);

	return result < 0 ? -errno : result;
}

struct xpmu_device_info raw_device(const char *name)
{
	struct xpmu_device_info info;
	unsigned int number = 0;

	do {
		info = (struct xpmu_device_info){ .device = number++ };
		ck_assert_msg(!raw_ioctl(raw_device_fd(), XPMU_IOC_DEVICE, &info), "no device %s",
			      name);
	} while (strcmp(info.name, name) != 0);
	return info;
}

struct xpmu_request raw_request(const char *device, const char *counter)
{
	struct xpmu_counter_info info = { .device = raw_device(device).device };

	for (;; info.counter++) {
		ck_assert_msg(!raw_ioctl(raw_device_fd(), XPMU_IOC_COUNTER, &info),
			      "no counter %s.%s", device, counter);
		if (!strcmp(info.spec.name, counter))
			return (struct xpmu_request){ .device = info.device,
						      .counter = info.counter };
	}
}

int raw_try_open(struct raw_session *session, const struct xpmu_request *requests, size_t count,
		 struct xpmu_open args)
{
	args.requests = (uintptr_t)requests;
	args.nr_requests = count;
	args.request_stride = sizeof(*requests);
	*session = (struct raw_session){ .fd = raw_ioctl(raw_device_fd(), XPMU_IOC_OPEN, &args) };
	if (session->fd < 0)
		return session->fd;

	session->layout = args.layout;
	session->sample = calloc(1, args.layout.sample_size);
	ck_assert_ptr_nonnull(session->sample);
	if (args.layout.map_size) {
		session->page =
			mmap(NULL, args.layout.map_size, PROT_READ, MAP_SHARED, session->fd, 0);
		ck_assert_ptr_ne(session->page, MAP_FAILED);
	}
	return 0;
}

struct raw_session raw_open(const struct xpmu_request *requests, size_t count,
			    struct xpmu_open args)
{
	struct raw_session session;

	ck_assert_int_eq(raw_try_open(&session, requests, count, args), 0);
	return session;
}

struct raw_session raw_open_one(const char *device, const char *counter)
{
	struct xpmu_request request = raw_request(device, counter);

	return raw_open(&request, 1, (struct xpmu_open){ .flags = XPMU_OPEN_DETAILS });
}

void raw_close(struct raw_session *session)
{
	if (session->page)
		munmap((void *)session->page, session->layout.map_size);
	close(session->fd);
	free(session->sample);
}

void raw_read(struct raw_session *session)
{
	struct xpmu_read args = {
		.sample = (uintptr_t)session->sample,
		.size = session->layout.sample_size,
		.flags = XPMU_READ_FRESH,
	};
	int result = raw_ioctl(session->fd, XPMU_IOC_READ, &args);

	/* A passing assertion makes system calls, which tests of CPU counters would count. */
	if (result)
		ck_abort_msg("XPMU_IOC_READ: %s", strerror(-result));
}

void raw_read_page(struct raw_session *session)
{
	const struct xpmu_page *page = session->page;
	const volatile char *latest = (const char *)page + session->layout.latest_offset;
	uint32_t sequence;

	do {
		sequence = __atomic_load_n(&page->sequence, __ATOMIC_ACQUIRE);
		/* Slowly, so that a writer who does not say so gets caught. */
		for (size_t i = 0; i < session->layout.sample_size; i++)
			((char *)session->sample)[i] = latest[i];
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while ((sequence & 1) || sequence != __atomic_load_n(&page->sequence, __ATOMIC_RELAXED));
}

uint64_t raw_value(const struct raw_session *session, size_t index)
{
	return session->sample->values[index];
}

int raw_status(const struct raw_session *session, size_t index)
{
	return ((const uint8_t *)session->sample)[session->layout.status_offset + index];
}

struct xpmu_detail raw_detail(const struct raw_session *session, size_t index)
{
	const struct xpmu_layout *layout = &session->layout;
	struct xpmu_detail detail;

	ck_assert_uint_ne(layout->detail_offset, 0);
	memcpy(&detail,
	       (const char *)session->sample + layout->detail_offset +
		       index * layout->detail_stride,
	       sizeof(detail));
	return detail;
}

void raw_await_status(struct raw_session *session, size_t index, int status)
{
	uint64_t deadline_ns = xpmu_clock_ns() + PATIENCE_NS;

	for (raw_read(session); raw_status(session, index) != status; raw_read(session)) {
		ck_assert_msg(xpmu_clock_ns() < deadline_ns, "still %s, not %s",
			      xpmu_status_names[raw_status(session, index)],
			      xpmu_status_names[status]);
		usleep(10000);
	}
}
