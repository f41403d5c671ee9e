// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: read_counter32 DEVICE_NUMBER
 *
 * A 32-bit caller. Prints the name of the device and of its first counter, and then that counter's
 * value by ioctl and from the ring.
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "uapi/xpmu.h"

#define SAMPLE_ROOM 64

static int must(int result, const char *what)
{
	if (result < 0)
		err(EXIT_FAILURE, "%s", what);
	return result;
}

int main(int argc, char **argv)
{
	struct xpmu_request request = { .device = argc > 1 ? strtoul(argv[1], NULL, 10) : 0 };
	struct xpmu_counter_info counter = { .device = request.device };
	struct xpmu_device_info device = { .device = request.device };
	struct xpmu_open args = {
		.requests = (uintptr_t)&request,
		.nr_requests = 1,
		.request_stride = sizeof(request),
		.period_ns = 1000000,
		.ring_samples = 1,
	};
	struct xpmu_sample *sample = malloc(SAMPLE_ROOM);
	struct xpmu_read read_args = { .sample = (uintptr_t)sample, .size = SAMPLE_ROOM };
	int fd = must(open("/dev/xpmu", O_RDONLY), "/dev/xpmu"), session;
	const char *map;

	must(ioctl(fd, XPMU_IOC_DEVICE, &device), "XPMU_IOC_DEVICE");
	must(ioctl(fd, XPMU_IOC_COUNTER, &counter), "XPMU_IOC_COUNTER");
	session = must(ioctl(fd, XPMU_IOC_OPEN, &args), "XPMU_IOC_OPEN");
	map = mmap(NULL, args.layout.map_size, PROT_READ, MAP_SHARED, session, 0);
	must(map == MAP_FAILED ? -1 : 0, "mmap");
	must(poll(&(struct pollfd){ .fd = session, .events = POLLIN }, 1, -1), "poll");
	must(ioctl(session, XPMU_IOC_READ, &read_args), "XPMU_IOC_READ");
	printf("%s %s %llu %llu\n", device.name, counter.spec.name, sample->values[0],
	       ((const struct xpmu_sample *)(map + args.layout.ring_offset))->values[0]);
	must(ioctl(session, XPMU_IOC_CONSUME, &(struct xpmu_consume){ .tail = 1 }), "consume");
	free(sample);
	return 0;
}
