// SPDX-License-Identifier: GPL-2.0-or-later
/* The module against suppliers that are malformed, silent or lying. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "driver/model/source.h"
#include "tests/support/witnesses.h"
#include "tests/support/sim.h"

#define DEVICE "sim_0"
#define STATE "/sys/class/xpmu/" DEVICE "/state"
#define BAD_POINTER 8
#define MAX_RAW 0xffffffffffULL
#define BASELINE 1000000000000ULL
#define PATIENCE_MS 30000

static struct xpmu_counter_spec specs[] = {
	{ .name = "jobs", .max = MAX_RAW, .max_rate = 1000000 },
	{ .name = "clock", .kind = XPMU_KIND_GAUGE, .unit = "MHz" },
};

static struct xpmu_supply supply = {
	.nr_counters = XPMU_COUNT(specs),
	.counter_stride = sizeof(*specs),
	.refresh_ns = 20 * XPMU_NS_PER_MS,
	.flags = XPMU_DEVICE_SIMULATED,
	.id = { .provider = "sim", .driver = "sim", .model = "listed", .gpu = "supplied" },
};

static struct xpmu_reading readings[XPMU_COUNT(specs)];

static int try_supply(void)
{
	supply.counters = supply.counters ?: (uintptr_t)specs;
	return raw_ioctl(raw_device_fd(), XPMU_IOC_SUPPLY, &supply);
}

static int open_supply(void)
{
	int fd = try_supply();

	ck_assert_int_ge(fd, 0);
	return fd;
}

static unsigned int count_devices(void)
{
	struct xpmu_info info;

	ck_assert_int_eq(raw_ioctl(raw_device_fd(), XPMU_IOC_INFO, &info), 0);
	return info.nr_devices;
}

static struct xpmu_call empty_call(void)
{
	return (struct xpmu_call){ (uintptr_t)readings, .nr_readings = XPMU_COUNT(readings) };
}

static void await_call(int fd)
{
	ck_assert_int_eq(poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, PATIENCE_MS), 1);
}

static struct xpmu_call take(int fd, enum xpmu_call_op op)
{
	struct xpmu_call call = empty_call();

	await_call(fd);
	ck_assert_int_eq(raw_ioctl(fd, XPMU_IOC_TAKE_CALL, &call), 0);
	ck_assert_int_eq(call.op, op);
	return call;
}

static void answer(int fd, struct xpmu_call call)
{
	ck_assert_int_eq(raw_ioctl(fd, XPMU_IOC_ANSWER, &call), 0);
}

/* Applies one fault to a request that is otherwise good, and puts it right again. */
#define assert_refused(request, field, value, error)   \
	do {                                           \
		typeof(field) good = (field);          \
		(field) = (value);                     \
		ck_assert_int_eq((request), -(error)); \
		(field) = good;                        \
	} while (0)

#define assert_text_refused(request, field, byte, length) \
	do {                                              \
		char good[sizeof(field)];                 \
		memcpy(good, field, sizeof(good));        \
		memset(field, byte, length);              \
		ck_assert_int_eq((request), -EINVAL);     \
		memcpy(field, good, sizeof(good));        \
	} while (0)

START_TEST(malformed_supplies_leave_no_device)
{
	unsigned int nr_devices = count_devices();

	assert_refused(try_supply(), supply.counters, BAD_POINTER, EFAULT);
	assert_refused(try_supply(), supply.nr_counters, 0, EINVAL);
	assert_refused(try_supply(), supply.nr_counters, XPMU_MAX_COUNTERS + 1, E2BIG);
	assert_refused(try_supply(), supply.counter_stride, sizeof(*specs) - 8, EINVAL);
	assert_refused(try_supply(), supply.counter_stride, 1 << 20, E2BIG);
	assert_refused(try_supply(), supply.refresh_ns, 0, EINVAL);
	assert_refused(try_supply(), supply.refresh_ns, XPMU_MIN_REFRESH_NS - 1, EINVAL);
	assert_refused(try_supply(), supply.refresh_ns, XPMU_MAX_REFRESH_NS + 1, EINVAL);
	assert_refused(try_supply(), supply.flags, 1U << 31, EINVAL);
	assert_text_refused(try_supply(), supply.id.provider, 'A', 1);
	assert_text_refused(try_supply(), supply.id.provider, 'a', XPMU_PROVIDER_SIZE);
	assert_text_refused(try_supply(), supply.id.model, '/', 1);
	assert_text_refused(try_supply(), supply.id.gpu, '\n', 1);
	assert_text_refused(try_supply(), supply.id.instance, 'a', XPMU_NAME_SIZE);
	ck_assert_int_eq(raw_ioctl(raw_device_fd(), XPMU_IOC_SUPPLY, NULL), -EFAULT);

	assert_refused(try_supply(), specs[0].flags, 1U << 31, EINVAL);
	assert_refused(try_supply(), specs[0].scope, XPMU_SCOPE_TASK, EINVAL);
	assert_refused(try_supply(), specs[0].bank, 1, EINVAL);
	assert_refused(try_supply(), specs[0].kind, XPMU_KIND_GAUGE + 1, EINVAL);
	assert_refused(try_supply(), specs[0].scale, 19, EINVAL);
	assert_refused(try_supply(), specs[0].max_rate, 0, EINVAL);
	assert_text_refused(try_supply(), specs[1].name, '.', 1);
	assert_text_refused(try_supply(), specs[1].name, 'a', XPMU_NAME_SIZE);
	assert_text_refused(try_supply(), specs[1].unit, 'a', XPMU_UNIT_SIZE);
	assert_text_refused(try_supply(), specs[1].description, '\033', 1);
	assert_refused(try_supply(), specs[1], specs[0], EINVAL);
	ck_assert_uint_eq(count_devices(), nr_devices);

	ck_assert_int_eq(fcntl(open_supply(), F_GETFD), FD_CLOEXEC);
	ck_assert_uint_eq(supply.device, nr_devices);
	ck_assert_uint_eq(raw_device(DEVICE).flags, XPMU_DEVICE_SUPPLIED | XPMU_DEVICE_SIMULATED);
	ck_assert_int_eq(try_supply(), -EEXIST);
}
END_TEST

START_TEST(an_inherited_descriptor_grants_no_right_to_supply)
{
	raw_device_fd();
	ck_assert_int_eq(seteuid(65534), 0);
	ck_assert_int_eq(try_supply(), -EACCES);
}
END_TEST

START_TEST(an_unsupported_counter_is_listed_and_never_asked_for)
{
	struct raw_session session;
	int fd;

	specs[0].flags = XPMU_SPEC_UNSUPPORTED;
	fd = open_supply();
	session = raw_open_one(DEVICE, "jobs");
	raw_read(&session);
	ck_assert_int_eq(raw_status(&session, 0), XPMU_STATUS_UNSUPPORTED);
	ck_assert_int_eq(poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 0), 0);
}
END_TEST

static void ignore_signal(int number)
{
	(void)number;
}

START_TEST(malformed_takes_lose_no_call)
{
	struct xpmu_call call = empty_call();
	int fd = open_supply();

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore_signal }, NULL);
	ualarm(50000, 50000);
	ck_assert_int_eq(raw_ioctl(fd, XPMU_IOC_TAKE_CALL, &call), -EINTR);
	ualarm(0, 0);
	fcntl(fd, F_SETFL, O_NONBLOCK);
	ck_assert_int_eq(raw_ioctl(fd, XPMU_IOC_TAKE_CALL, &call), -EAGAIN);

	raw_open_one(DEVICE, "clock");
	answer(fd, take(fd, XPMU_CALL_START));
	await_call(fd);
	assert_refused(raw_ioctl(fd, XPMU_IOC_TAKE_CALL, &call), call.nr_readings, 1, EMSGSIZE);
	assert_refused(raw_ioctl(fd, XPMU_IOC_TAKE_CALL, &call), call.readings, BAD_POINTER,
		       EFAULT);
	ck_assert_int_eq(raw_ioctl(fd, XPMU_IOC_TAKE_CALL, NULL), -EFAULT);
	ck_assert_int_eq(raw_ioctl(fd, XPMU_IOC_TAKE_CALL - (8 << _IOC_SIZESHIFT), &call), -EINVAL);
	ck_assert_int_eq(raw_ioctl(fd, XPMU_IOC_INFO, &call), -ENOTTY);

	call = take(fd, XPMU_CALL_READ);
	ck_assert_uint_eq(call.nr_readings, 1);
	ck_assert_uint_eq(readings[0].counter, 1);
	call = empty_call();
	ck_assert_int_eq(raw_ioctl(fd, XPMU_IOC_TAKE_CALL, &call), -EAGAIN);
}
END_TEST

START_TEST(malformed_answers_leave_the_call_open)
{
	struct xpmu_call call = { .id = 1 };
	struct raw_session session;
	int fd = open_supply();

#define try_answer() raw_ioctl(fd, XPMU_IOC_ANSWER, &call)
	session = raw_open_one(DEVICE, "clock");
	/* The first call waits under that id, but has not been taken. */
	ck_assert_int_eq(try_answer(), -ESRCH);
	call = take(fd, XPMU_CALL_START);
	ck_assert_uint_eq(call.id, 1);
	answer(fd, call);

	call = take(fd, XPMU_CALL_READ);
	readings[0].raw = 1500;
	assert_refused(try_answer(), call.id, call.id + 1, ESRCH);
	assert_refused(try_answer(), call.error, EIO, EINVAL);
	assert_refused(try_answer(), call.error, -4096, EINVAL);
	assert_refused(try_answer(), call.nr_readings, 0, EINVAL);
	assert_refused(try_answer(), call.nr_readings, 2, EINVAL);
	assert_refused(try_answer(), call.readings, BAD_POINTER, EFAULT);
	assert_refused(try_answer(), readings[0].counter, 0, EINVAL);
	assert_refused(try_answer(), readings[0].counter, ~0U, EINVAL);
	assert_text_refused(try_answer(), call.reason, '\n', 1);
	assert_text_refused(try_answer(), call.reason, 'a', XPMU_TEXT_SIZE);
	ck_assert_int_eq(try_answer(), 0);
	ck_assert_int_eq(try_answer(), -ESRCH);

	await_call(fd);
	raw_read(&session);
	ck_assert_uint_eq(raw_value(&session, 0), 1500);
}
END_TEST

/* What the supplier's thread says. */
static _Atomic __u64 raw = BASELINE;
static atomic_uint status;
static atomic_int read_error;
static atomic_bool silent;

static void *serve(void *argument)
{
	int fd = *(int *)argument;

	for (;;) {
		struct xpmu_call call = empty_call();

		if (ioctl(fd, XPMU_IOC_TAKE_CALL, &call) || silent)
			return NULL;
		readings[0].raw = raw;
		readings[0].status = status;
		call.error = call.op == XPMU_CALL_READ ? read_error : 0;
		strcpy(call.reason, "the fan fell off");
		ioctl(fd, XPMU_IOC_ANSWER, &call);
	}
}

static int served_fd;
static pthread_t server;

/* Returns readers that have counted to 100. */
static struct witnesses start_counting(void)
{
	struct witnesses readers;

	served_fd = open_supply();
	ck_assert_int_eq(pthread_create(&server, NULL, serve, &served_fd), 0);
	readers = witnesses_open(DEVICE, "jobs");
	witnesses_await(&readers, 0, XPMU_STATUS_EXACT);
	raw += 100;
	witnesses_await(&readers, 100, XPMU_STATUS_EXACT);
	return readers;
}

static void assert_quarantined(struct witnesses *readers, const char *reason)
{
	struct xpmu_device_info info;

	witnesses_await(readers, 100, XPMU_STATUS_BLOCKED);
	info = raw_device(DEVICE);
	ck_assert_int_eq(info.state, XPMU_STATE_QUARANTINED);
	ck_assert_msg(strstr(info.reason, reason), "the reason is: %s", info.reason);
}

static const struct {
	__u64 raw;
	unsigned int status;
	int error;
	const char *reason;
} lies[] = {
	{ BASELINE + 99, XPMU_STATUS_EXACT, 0, "jobs ran backwards" },
	{ MAX_RAW - 1, XPMU_STATUS_EXACT, 0, "jobs counted impossibly fast" },
	{ MAX_RAW + 1, XPMU_STATUS_EXACT, 0, "jobs gave a value out of range" },
	{ BASELINE + 100, XPMU_STATUS_GONE + 100, 0, "jobs gave a value out of range" },
	{ BASELINE + 100, XPMU_STATUS_EXACT, -EIO, "the source failed: the fan fell off" },
};

START_TEST(a_lie_is_quarantined_and_not_counted)
{
	struct witnesses readers = start_counting();

	raw = lies[_i].raw;
	status = lies[_i].status;
	read_error = lies[_i].error;
	assert_quarantined(&readers, lies[_i].reason);

	raw = 0;
	status = XPMU_STATUS_EXACT;
	read_error = 0;
	write_text("/sys/class/xpmu/" DEVICE "/mode", "default");
	witnesses_await(&readers, 100, XPMU_STATUS_ESTIMATED);
	raw = 7;
	witnesses_await(&readers, 107, XPMU_STATUS_ESTIMATED);
}
END_TEST

START_TEST(a_call_that_is_never_answered_holds_up_nobody)
{
	struct witnesses readers = start_counting();

	silent = true;
	pthread_join(server, NULL);
	assert_quarantined(&readers, "the source hung");
	ck_assert_int_eq(try_write_text("/sys/class/xpmu/" DEVICE "/mode", "default"), -EBUSY);
	close(served_fd);
	witnesses_await(&readers, 100, XPMU_STATUS_GONE);
	witnesses_close(&readers);
}
END_TEST

START_TEST(a_successor_may_not_change_what_is_being_read)
{
	int fd = open_supply();
	struct raw_session session = raw_open_one(DEVICE, "clock");

	close(fd);
	await_line(STATE, "gone");
	assert_refused(try_supply(), specs[1].scale, 3, EBUSY);
	await_line(STATE, "gone");
	raw_close(&session);
	specs[1].scale = 3;
	open_supply();
	await_line(STATE, "idle");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("supply");
	TCase *tcase = sim_tcase("supply");

	tcase_add_test(tcase, malformed_supplies_leave_no_device);
	tcase_add_test(tcase, an_inherited_descriptor_grants_no_right_to_supply);
	tcase_add_test(tcase, an_unsupported_counter_is_listed_and_never_asked_for);
	tcase_add_test(tcase, malformed_takes_lose_no_call);
	tcase_add_test(tcase, malformed_answers_leave_the_call_open);
	tcase_add_loop_test(tcase, a_lie_is_quarantined_and_not_counted, 0, XPMU_COUNT(lies));
	tcase_add_test(tcase, a_call_that_is_never_answered_holds_up_nobody);
	tcase_add_test(tcase, a_successor_may_not_change_what_is_being_read);
	suite_add_tcase(suite, tcase);
	return suite;
}
