// SPDX-License-Identifier: GPL-2.0-or-later
/* The mapped page and the ring. */
#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "tests/support/raw.h"
#include "tests/support/sim.h"

#define MS XPMU_NS_PER_MS
#define PATIENCE_MS 30000
#define RING 16

static struct xpmu_request requests[3];

/* Both counters go up by one at each read, so they differ only in a torn sample. */
static void make_device(void)
{
	sim_set("gpu/a", "step=1");
	sim_set("gpu/b", "step=1");
	sim_set("gpu", "live=1");
	requests[0] = raw_request("sim_0", "a");
	requests[1] = raw_request("sim_0", "b");
	requests[2] = raw_request("cpu", "cpu_clock");
}

static uint32_t head_of(const struct raw_session *session)
{
	return __atomic_load_n(&session->page->head, __ATOMIC_ACQUIRE);
}

static const struct xpmu_sample *slot(const struct raw_session *session, uint32_t number)
{
	return (const void *)((const char *)session->page + session->layout.ring_offset +
			      (size_t)(number % RING) * session->layout.sample_size);
}

static int consume(const struct raw_session *session, uint32_t tail)
{
	return raw_ioctl(session->fd, XPMU_IOC_CONSUME, &(struct xpmu_consume){ .tail = tail });
}

static int is_readable(const struct raw_session *session, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = session->fd, .events = POLLIN }, 1, timeout_ms);
}

START_TEST(the_page_advances_and_is_never_torn)
{
	struct raw_session session =
		raw_open(requests, 2, (struct xpmu_open){ .period_ns = MS / 2 });
	uint64_t previous = 0, previous_ns = 0;

	raw_read_page(&session);
	ck_assert_uint_gt(session.sample->time_ns, 0);
	while (previous < 200) {
		raw_read_page(&session);
		if (raw_value(&session, 0) != raw_value(&session, 1) ||
		    raw_value(&session, 0) < previous || session.sample->time_ns < previous_ns ||
		    raw_status(&session, 1) != XPMU_STATUS_EXACT)
			ck_abort_msg("a bad sample follows value %lu", previous);
		previous = raw_value(&session, 0);
		previous_ns = session.sample->time_ns;
	}
	ck_assert_uint_ge(session.sample->tick, 199);
}
END_TEST

START_TEST(the_mapping_is_read_only_and_outlives_its_descriptor)
{
	struct raw_session session = raw_open(requests, 2, (struct xpmu_open){ .period_ns = MS });
	size_t size = session.layout.map_size;
	uint64_t before;

	ck_assert_ptr_eq(mmap(NULL, size, PROT_WRITE, MAP_SHARED, session.fd, 0), MAP_FAILED);
	ck_assert_int_eq(errno, EACCES);
	ck_assert_ptr_eq(mmap(NULL, size, PROT_READ, MAP_PRIVATE, session.fd, 0), MAP_FAILED);
	ck_assert_int_eq(errno, EINVAL);
	ck_assert_ptr_eq(mmap(NULL, size + 1, PROT_READ, MAP_SHARED, session.fd, 0), MAP_FAILED);
	ck_assert_int_eq(errno, EINVAL);
	ck_assert_int_eq(mprotect((void *)session.page, size, PROT_READ | PROT_WRITE), -1);

	close(session.fd);
	raw_read_page(&session);
	before = raw_value(&session, 0);
	while (raw_value(&session, 0) == before)
		raw_read_page(&session);
	munmap((void *)session.page, size);
	ck_assert_int_eq(raw_device("sim_0").state, XPMU_STATE_IDLE);
}
END_TEST

/* With the CPU counter, samples are taken in process context. */
START_TEST(every_period_is_in_the_ring_or_counted_as_lost)
{
	struct raw_session session = raw_open(requests, 2 + _i,
					      (struct xpmu_open){ .period_ns = 2 * MS,
								  .ring_samples = RING,
								  .wakeup_samples = 4 });
	uint64_t tick = 0, time_ns = 0, lost;
	uint32_t tail = 0, sequence;

	while (tail < 5 * RING) {
		ck_assert_int_eq(is_readable(&session, PATIENCE_MS), 1);
		ck_assert_uint_ge(head_of(&session) - tail, 4);
		for (uint32_t head = head_of(&session); tail != head; tail++) {
			ck_assert_uint_gt(slot(&session, tail)->tick, tick);
			ck_assert_uint_gt(slot(&session, tail)->time_ns, time_ns);
			tick = slot(&session, tail)->tick;
			time_ns = slot(&session, tail)->time_ns;
		}
		ck_assert_int_eq(consume(&session, tail), 0);
	}

	/* A full ring keeps what it has. */
	while (head_of(&session) != tail + RING)
		usleep(1000);
	tick = slot(&session, tail)->tick;
	usleep(50000);
	do {
		sequence = __atomic_load_n(&session.page->sequence, __ATOMIC_ACQUIRE);
		lost = session.page->lost;
		raw_read_page(&session);
	} while (sequence != __atomic_load_n(&session.page->sequence, __ATOMIC_ACQUIRE));
	ck_assert_uint_eq(slot(&session, tail)->tick, tick);
	ck_assert_uint_gt(lost, 0);
	ck_assert_uint_eq(head_of(&session) + lost, session.sample->tick);
}
END_TEST

START_TEST(the_tail_cannot_pass_the_head_or_go_back)
{
	struct raw_session session =
		raw_open(requests, 1, (struct xpmu_open){ .period_ns = MS, .ring_samples = RING });

	ck_assert_int_eq(is_readable(&session, PATIENCE_MS), 1);
	ck_assert_int_eq(consume(&session, RING + 1), -EINVAL);
	ck_assert_int_eq(consume(&session, 1), 0);
	ck_assert_int_eq(consume(&session, 0), -EINVAL);
	ck_assert_int_eq(raw_ioctl(session.fd, XPMU_IOC_CONSUME, &(struct xpmu_consume){ 1, 1 }),
			 -EINVAL);

	session = raw_open(requests, 1,
			   (struct xpmu_open){ .period_ns = 100000 * MS, .ring_samples = RING });
	ck_assert_int_eq(is_readable(&session, 0), 0);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("sampler");
	TCase *tcase = sim_tcase("sampler");

	tcase_add_checked_fixture(tcase, make_device, NULL);
	tcase_add_test(tcase, the_page_advances_and_is_never_torn);
	tcase_add_test(tcase, the_mapping_is_read_only_and_outlives_its_descriptor);
	tcase_add_loop_test(tcase, every_period_is_in_the_ring_or_counted_as_lost, 0, 2);
	tcase_add_test(tcase, the_tail_cannot_pass_the_head_or_go_back);
	suite_add_tcase(suite, tcase);
	return suite;
}
