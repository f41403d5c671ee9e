// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads counters at a mark: the module's with one ioctl, and the thread's with no system call. */
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "marks.h"

#define barrier() __atomic_signal_fence(__ATOMIC_SEQ_CST)

#ifdef __aarch64__
/* The "rdpmc" term of Arm's PMU. */
#define USER_ACCESS_CONFIG1 2ULL
#define CYCLE_COUNTER 31

static __u64 read_hardware(__u32 counter)
{
	__u64 value;

	if (counter == CYCLE_COUNTER)
		asm volatile("mrs %0, pmccntr_el0" : "=r"(value));
	else
		asm volatile("msr pmselr_el0, %1; isb; mrs %0, pmxevcntr_el0"
			     : "=r"(value)
			     : "r"((__u64)counter));
	return value;
}
#else
#define USER_ACCESS_CONFIG1 0ULL

static __u64 read_hardware(__u32 counter)
{
	return __builtin_ia32_rdpmc((int)counter);
}
#endif

static __u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void xpmu_marks_session_open(struct xpmu_marks_session *session, const struct xpmu_marks_plan *plan)
{
	struct xpmu_open args = { .requests = (unsigned long)plan->requests,
				  .nr_requests = plan->nr_requests,
				  .request_stride = sizeof(*plan->requests) };
	int module = plan->nr_requests ? open("/dev/xpmu", O_RDWR | O_CLOEXEC) : -1;

	*session = (struct xpmu_marks_session){ .fd = -1 };
	if (module < 0)
		return;
	session->fd = ioctl(module, XPMU_IOC_OPEN, &args);
	session->count = plan->nr_requests;
	session->layout = args.layout;
	close(module);
}

/* The mapping keeps the event, so the program has no descriptor to trip over. */
static struct perf_event_mmap_page *map_event(const struct xpmu_marks_event *event)
{
	bool is_software = event->type == PERF_TYPE_SOFTWARE;
	struct perf_event_attr attr = {
		.type = event->type,
		.size = sizeof(attr),
		.config = event->config,
		.config1 = !is_software * USER_ACCESS_CONFIG1,
		.exclude_kernel = !!event->exclude_kernel,
		.exclude_hv = !!event->exclude_kernel,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	struct perf_event_mmap_page *page;

	if (fd < 0)
		return NULL;
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
	if (page == MAP_FAILED)
		return NULL;
	if (is_software || page->cap_user_rdpmc)
		return page;
	munmap(page, getpagesize());
	return NULL;
}

void xpmu_marks_meter_open(struct xpmu_marks_meter *meter)
{
	/* The kernel's count is odd only in the middle of an update. */
	meter->clock_lock = 1;
	for (__u32 i = 0; i < meter->plan->nr_events; i++)
		meter->pages[i] = map_event(&meter->plan->events[i]);
}

void xpmu_marks_meter_close(struct xpmu_marks_meter *meter)
{
	for (__u32 i = 0; i < XPMU_MARKS_MAX_EVENTS; i++) {
		if (meter->pages[i])
			munmap((void *)meter->pages[i], getpagesize());
	}
}

static bool read_session(const struct xpmu_marks_session *session, struct xpmu_marks_record *now)
{
	__u64 room[2 + XPMU_MARKS_MAX_REQUESTS + XPMU_MARKS_MAX_REQUESTS / sizeof(__u64)];
	struct xpmu_read args = { .sample = (unsigned long)room, .size = sizeof(room) };
	const __u8 *statuses = (__u8 *)room + session->layout.status_offset;
	__u8 any_status = XPMU_STATUS_EXACT;
	const struct xpmu_sample *sample = (void *)room;
	int saved_errno = errno;

	if (ioctl(session->fd, XPMU_IOC_READ, &args)) {
		errno = saved_errno;
		return false;
	}
	/* NOLINTBEGIN(clang-analyzer-core.*): the ioctl has filled the room. */
	now->start_ns = sample->time_ns;
	for (__u32 i = 0; i < session->count; i++) {
		now->values[i] = sample->values[i];
		any_status |= statuses[i];
	}
	now->measured = (1ULL << session->count) - 1;
	for (__u32 i = 0; any_status != XPMU_STATUS_EXACT && i < session->count; i++) {
		now->measured &= ~((__u64)(statuses[i] > XPMU_STATUS_ESTIMATED) << i);
		now->inexact |= (__u64)(statuses[i] != XPMU_STATUS_EXACT) << i;
	}
	/* NOLINTEND(clang-analyzer-core.*) */
	return true;
}

static bool is_task_clock(const struct xpmu_marks_event *event)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_TASK_CLOCK;
}

/*
 * The kernel updates the page whenever the thread gets a CPU. Until the next time, the thread's
 * clock keeps step with the wall's.
 */
static __u64 read_task_clock(struct xpmu_marks_meter *meter, __u32 index, __u64 now_ns)
{
	__u32 lock = meter->pages[index]->lock;
	__u64 cpu_ns;

	if (__builtin_expect(lock == meter->clock_lock, 1))
		return now_ns + meter->clock_offset_ns;
	meter->clock_lock = lock;
	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	meter->clock_offset_ns = cpu_ns - clock_ns(CLOCK_MONOTONIC);
	return cpu_ns;
}

/* As <linux/perf_event.h> describes. Returns whether it has counted since the last reading. */
static bool read_event(struct xpmu_marks_meter *meter, __u32 index, __u64 *value)
{
	volatile struct perf_event_mmap_page *page = meter->pages[index];
	__u64 idle_ns, last_idle_ns = meter->idle_ns[index];
	__u32 lock, counter;

	do {
		lock = page->lock;
		barrier();
		idle_ns = page->time_enabled - page->time_running;
		counter = page->cap_user_rdpmc ? page->index : 0;
		*value = page->offset;
		if (counter) {
			unsigned int shift = 64 - page->pmc_width;

			*value += (__s64)(read_hardware(counter - 1) << shift) >> shift;
		}
		barrier();
	} while (page->lock != lock);
	meter->idle_ns[index] = idle_ns;
	return meter->plan->events[index].type == PERF_TYPE_SOFTWARE ||
	       (counter && idle_ns == last_idle_ns);
}

__u64 xpmu_marks_meter_read(struct xpmu_marks_meter *meter, struct xpmu_marks_record *now,
			    bool with_session)
{
	const struct xpmu_marks_plan *plan = meter->plan;
	__u64 broken = 0;

	now->measured = 0;
	now->inexact = 0;
	/* First too, so that a bracket which begins after a switch does not pay for the catching up. */
	for (__u32 i = 0; i < plan->nr_events; i++) {
		if (meter->pages[i] && is_task_clock(&plan->events[i]))
			read_task_clock(meter, i, 0);
	}
	if (!with_session || meter->session->fd < 0 || !read_session(meter->session, now))
		now->start_ns = clock_ns(CLOCK_MONOTONIC);
	for (__u32 i = 0; i < plan->nr_events; i++) {
		__u32 slot = plan->nr_requests + i;

		if (!meter->pages[i])
			continue;
		now->measured |= 1ULL << slot;
		if (is_task_clock(&plan->events[i]))
			now->values[slot] = read_task_clock(meter, i, now->start_ns);
		else if (!read_event(meter, i, &now->values[slot]))
			broken |= 1ULL << slot;
	}
	return broken;
}
