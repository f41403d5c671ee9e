// SPDX-License-Identifier: GPL-2.0-or-later
/* The ABI's rules: each malformed call has one fault, and gets that fault's errno. */
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "tests/support/raw.h"
#include "tests/support/sim.h"

#define WITH_SIZE(command, size) (((command) & ~IOCSIZE_MASK) | ((size) << _IOC_SIZESHIFT))
#define MS XPMU_NS_PER_MS

static struct xpmu_request request;

static void make_device(void)
{
	sim_set("gpu/n", "unit=W scale=-3 max=4095 max_rate=10");
	sim_set("gpu", "live=1");
	request = raw_request("sim_0", "n");
}

static struct xpmu_info get_info(void)
{
	struct xpmu_info info;

	ck_assert_int_eq(raw_ioctl(raw_device_fd(), XPMU_IOC_INFO, &info), 0);
	return info;
}

START_TEST(devices_and_counters_are_described)
{
	struct xpmu_counter_info counter = { .device = request.device };
	struct xpmu_device_info device = raw_device("sim_0");

	ck_assert_uint_eq(get_info().abi_version, XPMU_ABI_VERSION);
	ck_assert_uint_eq(get_info().nr_devices, request.device + 1);
	ck_assert_str_eq(device.id.gpu, "gpu");
	ck_assert_uint_eq(device.flags, XPMU_DEVICE_SIMULATED);
	ck_assert_uint_eq(device.nr_counters, 1);
	ck_assert_int_eq(device.state, XPMU_STATE_IDLE);
	ck_assert_int_eq(raw_ioctl(raw_device_fd(), XPMU_IOC_COUNTER, &counter), 0);
	ck_assert_str_eq(counter.spec.unit, "W");
	ck_assert(counter.spec.scale == -3);
	ck_assert_uint_eq(counter.spec.max, 4095);
}
END_TEST

START_TEST(malformed_queries_are_refused)
{
	struct xpmu_counter_info counter = { .device = request.device, .counter = 1 };
	struct xpmu_device_info device = { .device = UINT32_MAX };
	int fd = raw_device_fd();

	ck_assert_int_eq(raw_ioctl(fd, XPMU_IOC_DEVICE, &device), -ENOENT);
	device = (struct xpmu_device_info){ .pad = 1 };
	ck_assert_int_eq(raw_ioctl(fd, XPMU_IOC_DEVICE, &device), -EINVAL);
	ck_assert_int_eq(raw_ioctl(fd, XPMU_IOC_COUNTER, &counter), -ENOENT);
	counter = (struct xpmu_counter_info){ .pad = 1 };
	ck_assert_int_eq(raw_ioctl(fd, XPMU_IOC_COUNTER, &counter), -EINVAL);
	ck_assert_int_eq(raw_ioctl(fd, XPMU_IOC_INFO, NULL), -EFAULT);
	ck_assert_int_eq(raw_ioctl(fd, XPMU_IOC_DEVICE, NULL), -EFAULT);
	ck_assert_int_eq(raw_ioctl(fd, XPMU_IOC_READ, &device), -ENOTTY);
	ck_assert_int_eq(raw_ioctl(fd, _IO(XPMU_IOC_TYPE, 0xff), NULL), -ENOTTY);
}
END_TEST

START_TEST(structures_can_grow)
{
	struct {
		struct xpmu_device_info known;
		uint64_t added;
	} device = {};
	struct {
		struct xpmu_info known;
		uint64_t added;
	} info = { .added = 1 };
	unsigned long command = WITH_SIZE(XPMU_IOC_DEVICE, sizeof(device));
	int fd = raw_device_fd();

	ck_assert_int_eq(raw_ioctl(fd, WITH_SIZE(XPMU_IOC_INFO, sizeof(info)), &info), 0);
	ck_assert_uint_eq(info.added, 0);
	ck_assert_int_eq(raw_ioctl(fd, command, &device), 0);
	device.added = 1;
	ck_assert_int_eq(raw_ioctl(fd, command, &device), -E2BIG);
	ck_assert_int_eq(raw_ioctl(fd, WITH_SIZE(XPMU_IOC_DEVICE, 8), &device), -EINVAL);
}
END_TEST

#define BAD_OPEN(field, value, error)                                                             \
	{                                                                                         \
		offsetof(struct open_call, field), sizeof(((struct open_call *)0)->field), value, \
			error                                                                     \
	}

struct open_call {
	struct xpmu_open args;
	struct xpmu_request request;
	uint64_t added;
};

static const struct {
	size_t offset, size;
	uint64_t value;
	int error;
} bad_opens[] = {
	BAD_OPEN(args.requests, 8, EFAULT),
	BAD_OPEN(args.nr_requests, 0, EINVAL),
	BAD_OPEN(args.nr_requests, 1025, E2BIG),
	BAD_OPEN(args.request_stride, 12, EINVAL),
	BAD_OPEN(args.request_stride, 1 << 30, E2BIG),
	BAD_OPEN(args.flags, 1U << 31, EINVAL),
	BAD_OPEN(args.flags, XPMU_OPEN_ALL_TASKS | XPMU_OPEN_INHERIT, EINVAL),
	BAD_OPEN(args.pid, -1, EINVAL),
	BAD_OPEN(args.period_ns, 0, EINVAL),
	BAD_OPEN(args.period_ns, 19999, ERANGE),
	BAD_OPEN(args.period_ns, UINT64_MAX, ERANGE),
	BAD_OPEN(args.ring_samples, 3, EINVAL),
	BAD_OPEN(args.ring_samples, 1U << 31, EDQUOT),
	BAD_OPEN(args.wakeup_samples, 5, EINVAL),
	BAD_OPEN(args.layout.pad, 1, EINVAL),
	BAD_OPEN(request.device, 256, ENOENT),
	BAD_OPEN(request.counter, 1, ENOENT),
	BAD_OPEN(request.flags, 2, EINVAL),
	BAD_OPEN(request.flags, XPMU_REQUEST_INTEGRAL, EINVAL),
	BAD_OPEN(added, 1, E2BIG),
};

static void prepare_open(struct open_call *call)
{
	*call = (struct open_call){ .request = request };
	call->args = (struct xpmu_open){
		.requests = (uintptr_t)&call->request,
		.nr_requests = 1,
		.request_stride = sizeof(call->request) + sizeof(call->added),
		.period_ns = 1000 * MS,
		.ring_samples = 4,
	};
}

START_TEST(malformed_opens_are_refused)
{
	struct open_call call;
	int session;

	for (size_t i = 0; i < XPMU_COUNT(bad_opens); i++) {
		int result;

		prepare_open(&call);
		/* Both guests are little-endian. */
		memcpy((char *)&call + bad_opens[i].offset, &bad_opens[i].value, bad_opens[i].size);
		result = raw_ioctl(raw_device_fd(), XPMU_IOC_OPEN, &call.args);
		ck_assert_msg(result == -bad_opens[i].error, "case %zu gave %d", i, result);
	}
	ck_assert_uint_eq(sim_get("gpu/calls"), 0);

	prepare_open(&call);
	session = raw_ioctl(raw_device_fd(), XPMU_IOC_OPEN, &call.args);
	ck_assert_int_eq(fcntl(session, F_GETFD), FD_CLOEXEC);
}
END_TEST

START_TEST(a_failed_copy_out_leaves_no_session)
{
	struct open_call *call = mmap(NULL, sizeof(*call), PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	prepare_open(call);
	ck_assert_int_eq(mprotect(call, sizeof(*call), PROT_READ), 0);
	ck_assert_int_eq(raw_ioctl(raw_device_fd(), XPMU_IOC_OPEN, &call->args), -EFAULT);
	ck_assert_int_eq(raw_device("sim_0").state, XPMU_STATE_IDLE);
}
END_TEST

START_TEST(malformed_session_calls_are_refused)
{
	struct raw_session session = raw_open_one("sim_0", "n");
	struct xpmu_read good = { (uintptr_t)session.sample, session.layout.sample_size, 0 };
	struct xpmu_read args = good;

	args.flags = 2;
	ck_assert_int_eq(raw_ioctl(session.fd, XPMU_IOC_READ, &args), -EINVAL);
	args = good;
	args.size--;
	ck_assert_int_eq(raw_ioctl(session.fd, XPMU_IOC_READ, &args), -EMSGSIZE);
	args = good;
	args.sample = 8;
	ck_assert_int_eq(raw_ioctl(session.fd, XPMU_IOC_READ, &args), -EFAULT);
	ck_assert_int_eq(raw_ioctl(session.fd, XPMU_IOC_INFO, &args), -ENOTTY);
	ck_assert_int_eq(raw_ioctl(session.fd, XPMU_IOC_CONSUME, &(struct xpmu_consume){}),
			 -EINVAL);
	ck_assert_ptr_eq(mmap(NULL, 1, PROT_READ, MAP_SHARED, session.fd, 0), MAP_FAILED);
	ck_assert_int_eq(errno, ENODEV);
}
END_TEST

/* Opens sessions until one is refused, and returns how many there was room for. */
static unsigned int fill_up(const struct xpmu_request *requests, size_t count,
			    struct xpmu_open args, int error)
{
	static struct raw_session sessions[300];
	unsigned int opened = 0;
	int result;

	while (!(result = raw_try_open(&sessions[opened], requests, count, args)))
		ck_assert_uint_lt(++opened, XPMU_COUNT(sessions));
	ck_assert_int_eq(result, -error);
	for (unsigned int i = 0; i < opened; i++)
		raw_close(&sessions[i]);
	return opened;
}

START_TEST(limits_are_enforced_and_refunded)
{
	static struct xpmu_request many[1000];
	struct xpmu_info info = get_info();
	/* With its header, such a mapping takes a little over a quarter of the allowance. */
	struct xpmu_open large = { .period_ns = 1000 * MS,
				   .ring_samples = info.max_map_bytes / 128 };

	for (size_t i = 0; i < XPMU_COUNT(many); i++)
		many[i] = request;
	for (int round = 0; round < 2; round++)
		ck_assert_uint_eq(fill_up(&request, 1, (struct xpmu_open){}, EMFILE),
				  info.max_sessions);
	ck_assert_uint_eq(fill_up(&request, 1, large, EDQUOT), 3);
	ck_assert_uint_eq(fill_up(&request, 1,
				  (struct xpmu_open){ .period_ns = info.min_period_ns }, EDQUOT),
			  info.max_rate_hz / (XPMU_NS_PER_S / info.min_period_ns));
	ck_assert_uint_eq(fill_up(many, XPMU_COUNT(many),
				  (struct xpmu_open){ .period_ns = MS / 10 }, EDQUOT),
			  0);
}
END_TEST

/* Valid calls with a few bytes changed reach deeper than noise. The guest fails on any warning. */
START_TEST(mutated_calls_fail_cleanly)
{
	unsigned short seed[3] = { 1, 2, 3 };
	unsigned int opened = 0, refused = 0;

	for (int i = 0; i < 2000; i++) {
		struct open_call call;
		int result;

		prepare_open(&call);
		for (long changes = 1 + nrand48(seed) % 3; changes; changes--)
			((unsigned char *)&call)[nrand48(seed) % sizeof(call)] ^=
				1U << (nrand48(seed) % 8);
		result = raw_ioctl(raw_device_fd(), XPMU_IOC_OPEN, &call.args);
		opened += result >= 0;
		refused += result < 0;
		if (result >= 0)
			close(result);
	}
	ck_assert_uint_gt(opened, 100);
	ck_assert_uint_gt(refused, 100);
	ck_assert_int_eq(raw_device("sim_0").state, XPMU_STATE_IDLE);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("ioctl");
	TCase *tcase = sim_tcase("ioctl");

	tcase_add_checked_fixture(tcase, make_device, NULL);
	tcase_add_test(tcase, devices_and_counters_are_described);
	tcase_add_test(tcase, malformed_queries_are_refused);
	tcase_add_test(tcase, structures_can_grow);
	tcase_add_test(tcase, malformed_opens_are_refused);
	tcase_add_test(tcase, a_failed_copy_out_leaves_no_session);
	tcase_add_test(tcase, malformed_session_calls_are_refused);
	tcase_add_test(tcase, limits_are_enforced_and_refunded);
	tcase_add_test(tcase, mutated_calls_fail_cleanly);
	suite_add_tcase(suite, tcase);
	return suite;
}
