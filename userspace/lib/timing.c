// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Timed sessions. The module's timer fills the page and the ring if the module has every counter.
 * Otherwise a thread fills a likeness of them, so that readers have one path.
 */
#include <limits.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "error.h"
#include "session.h"
#include "thread.h"

#define MIN_PERIOD_NS (10 * XPMU_NS_PER_US)
#define MAX_PERIOD_NS (86400 * XPMU_NS_PER_S)
#define MAX_MAP_BYTES (1ULL << 30)

/**
 * struct xpmu_sampler
 * @thread: takes the samples.
 * @event_fd: readable while @signalled.
 * @lock: guards the fields below, and writes to the page.
 * @wake: tells of @stopping.
 * @stopping: the session is closing.
 * @signalled: enough samples wait.
 * @tail: the ring is free up to here.
 * @start_ns: the time of tick 0.
 * @sample: the thread's own.
 */
struct xpmu_sampler {
	pthread_t thread;
	int event_fd;
	pthread_mutex_t lock;
	pthread_cond_t wake;
	bool stopping;
	bool signalled;
	__u32 tail;
	__u64 start_ns;
	struct xpmu_sample sample;
};

static void *ring_slot(const struct xpmu_session *session, __u32 number)
{
	size_t slot = number & (session->options.ring_samples - 1);

	return (char *)session->page + session->layout.ring_offset +
	       slot * session->layout.sample_size;
}

static void update_readiness(const struct xpmu_session *session)
{
	struct xpmu_sampler *sampler = session->sampler;
	bool ready = session->page->head - sampler->tail >= MAX(session->options.wakeup_samples, 1);
	eventfd_t count;

	if (ready && !sampler->signalled)
		eventfd_write(sampler->event_fd, 1);
	else if (!ready && sampler->signalled)
		eventfd_read(sampler->event_fd, &count);
	sampler->signalled = ready;
}

/* The barriers pair with those of read_stable() and xpmu_session_drain(). */
static void publish(const struct xpmu_session *session, __u64 missed)
{
	struct xpmu_sampler *sampler = session->sampler;
	bool has_room = session->page->head - sampler->tail < session->options.ring_samples;
	struct xpmu_page *page = session->page;
	size_t size = session->layout.sample_size;

	__atomic_store_n(&page->sequence, page->sequence + 1, __ATOMIC_RELAXED);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	memcpy((char *)page + session->layout.latest_offset, &sampler->sample, size);
	if (session->options.ring_samples)
		page->lost += missed + !has_room;
	__atomic_store_n(&page->sequence, page->sequence + 1, __ATOMIC_RELEASE);

	if (has_room) {
		memcpy(ring_slot(session, page->head), &sampler->sample, size);
		__atomic_store_n(&page->head, page->head + 1, __ATOMIC_RELEASE);
		update_readiness(session);
	}
}

static void *run_sampler(void *argument)
{
	struct xpmu_session *session = argument;
	struct xpmu_sampler *sampler = session->sampler;
	__u64 period_ns = session->options.period_ns;
	__u64 tick = 0, published = 0;

	pthread_setname_np(pthread_self(), "xpmu-timer");
	/* The default of 50 us would lose periods at high rates. */
	prctl(PR_SET_TIMERSLACK, 1UL);
	pthread_mutex_lock(&sampler->lock);
	while (!sampler->stopping) {
		int error;

		if (xpmu_wait_until(&sampler->wake, &sampler->lock,
				    sampler->start_ns + (tick + 1) * period_ns))
			continue;
		pthread_mutex_unlock(&sampler->lock);
		tick = (xpmu_clock_ns() - sampler->start_ns) / period_ns;
		error = xpmu_session_read(session, &sampler->sample, 0);
		sampler->sample.tick = tick;
		pthread_mutex_lock(&sampler->lock);
		if (!error) {
			publish(session, tick - published - 1);
			published = tick;
		}
	}
	pthread_mutex_unlock(&sampler->lock);
	return NULL;
}

static int map_page(struct xpmu_session *session, int protection, int flags, int fd)
{
	void *page = mmap(NULL, session->layout.map_size, protection, flags, fd, 0);

	if (page == MAP_FAILED)
		return xpmu_fail(-errno, "cannot map the session's samples: %m");
	session->page = page;
	session->latest = (const __u64 *)((char *)page + session->layout.latest_offset);
	return 0;
}

static int map_likeness(struct xpmu_session *session)
{
	struct xpmu_layout *layout = &session->layout;
	__u64 ring_bytes = (__u64)session->options.ring_samples * layout->sample_size;

	if (session->options.period_ns < MIN_PERIOD_NS ||
	    session->options.period_ns > MAX_PERIOD_NS)
		return xpmu_fail(-ERANGE, "the period is not between 10 us and a day");
	if (ring_bytes > MAX_MAP_BYTES)
		return xpmu_fail(-EDQUOT, "the ring would take more than 1 GiB; shorten it");
	layout->latest_offset = sizeof(struct xpmu_page);
	layout->ring_offset = layout->latest_offset + layout->sample_size;
	layout->map_size = layout->ring_offset + ring_bytes;
	return map_page(session, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

static int start_sampler(struct xpmu_session *session)
{
	struct xpmu_sampler *sampler = calloc(1, sizeof(*sampler) + session->layout.sample_size);
	struct xpmu_sample *first = (struct xpmu_sample *)session->latest;
	int error;

	if (!sampler)
		return xpmu_no_memory();
	pthread_mutex_init(&sampler->lock, NULL);
	pthread_cond_init(&sampler->wake, NULL);
	sampler->event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (sampler->event_fd < 0) {
		error = xpmu_fail(-errno, "cannot make an event descriptor: %m");
		goto free_sampler;
	}
	error = xpmu_session_read(session, first, 0);
	sampler->start_ns = first->time_ns;
	session->sampler = sampler;
	error = error ?: xpmu_thread_start(&sampler->thread, run_sampler, session);
	if (!error)
		return 0;

	session->sampler = NULL;
	close(sampler->event_fd);
free_sampler:
	free(sampler);
	return error;
}

int xpmu_timing_start(struct xpmu_session *session)
{
	if (session->direct_fd >= 0)
		return map_page(session, PROT_READ, MAP_SHARED, session->direct_fd);
	return map_likeness(session) ?: start_sampler(session);
}

void xpmu_timing_stop(struct xpmu_session *session)
{
	struct xpmu_sampler *sampler = session->sampler;

	if (sampler) {
		pthread_mutex_lock(&sampler->lock);
		sampler->stopping = true;
		pthread_cond_signal(&sampler->wake);
		pthread_mutex_unlock(&sampler->lock);
		pthread_join(sampler->thread, NULL);
		close(sampler->event_fd);
		free(sampler);
	}
	if (session->page)
		munmap(session->page, session->layout.map_size);
}

/* An odd count, of a write under way, never matches at the end. */
static inline __u32 begin_read(const struct xpmu_page *page)
{
	return __atomic_load_n(&page->sequence, __ATOMIC_ACQUIRE) & ~1U;
}

static inline bool must_retry(const struct xpmu_page *page, __u32 sequence)
{
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return __atomic_load_n(&page->sequence, __ATOMIC_RELAXED) != sequence;
}

/* The smallest sample: its head, a value and a word of statuses. */
#define BLOCK_WORDS (sizeof(struct xpmu_sample) / sizeof(__u64) + 2)

static inline void copy_block(__u64 *to, const volatile __u64 *from)
{
#pragma GCC unroll 8
	for (size_t i = 0; i < BLOCK_WORDS; i++)
		to[i] = from[i];
}

/* For so little, a loop beats a call. The last block may overlap the one before. */
static inline void copy_sample(__u64 *to, const volatile __u64 *from, size_t words)
{
	size_t last = words - BLOCK_WORDS;

	for (size_t word = 0; word < last; word += BLOCK_WORDS)
		copy_block(to + word, from + word);
	copy_block(to + last, from + last);
}

int xpmu_session_latest(struct xpmu_session *session, struct xpmu_sample *sample)
{
	const struct xpmu_page *page = session->page;
	__u32 sequence;

	if (__builtin_expect(!page, 0))
		return xpmu_fail(-EINVAL, "the session has no period, and so no latest sample");
	do {
		sequence = begin_read(page);
		copy_sample((__u64 *)sample, session->latest,
			    session->layout.sample_size / sizeof(__u64));
	} while (must_retry(page, sequence));
	return 0;
}

__u64 xpmu_session_lost(struct xpmu_session *session)
{
	const struct xpmu_page *page = session->page;
	__u32 sequence;
	__u64 lost;

	if (!page)
		return 0;
	do {
		sequence = begin_read(page);
		lost = page->lost;
	} while (must_retry(page, sequence));
	return lost;
}

static int check_ring(const struct xpmu_session *session)
{
	return session->options.ring_samples ? 0 : xpmu_fail(-EINVAL, "the session has no ring");
}

int xpmu_session_fd(const struct xpmu_session *session)
{
	return check_ring(session) ?:
		       (session->sampler ? session->sampler->event_fd : session->direct_fd);
}

static int consume(struct xpmu_session *session, __u32 tail)
{
	struct xpmu_sampler *sampler = session->sampler;
	struct xpmu_consume consumed = { .tail = tail };

	if (sampler) {
		pthread_mutex_lock(&sampler->lock);
		sampler->tail = tail;
		update_readiness(session);
		pthread_mutex_unlock(&sampler->lock);
	} else if (ioctl(session->direct_fd, XPMU_IOC_CONSUME, &consumed)) {
		return xpmu_fail(-errno, "cannot hand samples back to the module: %m");
	}
	session->tail = tail;
	return 0;
}

int xpmu_session_drain(struct xpmu_session *session, void *samples, size_t max)
{
	size_t size = session->layout.sample_size, length = session->options.ring_samples;
	size_t count, before_end;
	int error = check_ring(session);

	if (error)
		return error;
	count = (__u32)(__atomic_load_n(&session->page->head, __ATOMIC_ACQUIRE) - session->tail);
	count = MIN(count, max);
	if (!count)
		return 0;
	before_end = MIN(count, length - (session->tail & (length - 1)));
	memcpy(samples, ring_slot(session, session->tail), before_end * size);
	memcpy((char *)samples + before_end * size, ring_slot(session, 0),
	       (count - before_end) * size);
	return consume(session, session->tail + count) ?: (int)count;
}
