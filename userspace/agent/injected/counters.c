// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading a thread's perf events, as linux/perf_event.h describes at perf_event_mmap_page. */
#include <linux/perf_event.h>

#include "agent.h"

static bool read_in_place(const volatile struct perf_event_mmap_page *page, __u64 *value)
{
	__u32 sequence;

	do {
		unsigned int index, unused_bits;

		sequence = page->lock;
		signal_barrier();
		index = page->index;
		if (!page->cap_user_rdpmc || !index)
			return false;
		unused_bits = 64 - page->pmc_width;
		*value = page->offset +
			 ((__s64)(agent_read_pmc(index - 1) << unused_bits) >> unused_bits);
		signal_barrier();
	} while (page->lock != sequence);
	return true;
}

/* If the program has closed the descriptor and reused its number, a read would take its data. */
static bool read_by_call(const struct agent_counter *counter, __u64 *value)
{
	__u64 id = 0;

	return !agent_syscall(__NR_ioctl, counter->fd, PERF_EVENT_IOC_ID, (long)&id, 0) &&
	       id == counter->id &&
	       agent_syscall(__NR_read, counter->fd, (long)value, sizeof(*value), 0) ==
		       sizeof(*value);
}

/* The first of @readings is the time, which this leaves alone. */
void agent_read_counters(struct agent_thread *thread, __u64 *readings)
{
	for (unsigned int i = 1; i < agent_header()->settings.nr_values; i++) {
		struct agent_counter *counter = &thread->counters[i - 1];

		if (counter->fd >= 0 && !counter->has_failed &&
		    !(counter->page && read_in_place(counter->page, &counter->last)))
			counter->has_failed = !read_by_call(counter, &counter->last);
		readings[i] = counter->last;
	}
}
