// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finding the running thread's record, and a lane in it that no interrupted probe is using. */
#include <linux/futex.h>
#include <linux/time_types.h>

#include "frames.h"
#include "signal_stack.h"

#define MAX_PROBED_SLOTS 8
/* How soon a waiting thread notices that xpmu has died. */
#define WAIT_POLL_NS 50000000

static struct agent_thread **slot_of(__u64 pointer, unsigned int attempt)
{
	__u32 index = agent_hash(pointer, AGENT_SLOT_BITS) + attempt;

	return &agent_header()->slots[index % (1 << AGENT_SLOT_BITS)];
}

static void remember(struct agent_thread *thread, __u64 pointer)
{
	thread->pointer = pointer;
	for (unsigned int i = 0; i < MAX_PROBED_SLOTS; i++) {
		struct agent_thread **slot = slot_of(pointer, i);

		if (!*slot || *slot == thread || (*slot)->pointer == AGENT_NO_POINTER) {
			*slot = thread;
			return;
		}
	}
}

struct agent_thread *agent_find_thread(void)
{
	__u64 pointer = agent_thread_pointer();
	struct agent_thread *thread;
	long tid;

	for (unsigned int i = 0; i < MAX_PROBED_SLOTS; i++) {
		thread = *slot_of(pointer, i);
		if (thread && thread->pointer == pointer)
			return thread;
	}
	tid = agent_syscall(__NR_gettid, 0, 0, 0, 0);
	thread = __atomic_load_n(&agent_header()->threads, __ATOMIC_ACQUIRE);
	while (thread && thread->tid != tid)
		thread = __atomic_load_n(&thread->next, __ATOMIC_ACQUIRE);
	if (!thread)
		agent_lose();
	else if (!thread->nr_twins)
		remember(thread, pointer);
	return thread;
}

/* The calls that xpmu found under way have had all the time since then. */
static bool start_lane(struct agent_thread *thread, struct agent_lane *lane)
{
	const struct agent_seed *seeds = lane == &thread->lane ? thread->seeds : NULL;
	__u64 now = agent_ticks();

	lane->cpu = agent_cpu();
	lane->now = seeds ? thread->start : now;
	lane->last[0] = lane->now;
	if (agent_header()->settings.max_chunks)
		agent_next_chunk(lane);
	if (!agent_start_stack(lane, seeds))
		return false;
	agent_read_counters(thread, lane->last);
	lane->last[0] += agent_ticks() - now;
	return true;
}

/*
 * A handler runs below the probe that it interrupted, or on the alternate stack. Anywhere else, it
 * has jumped out, and that probe will never end.
 */
static bool is_abandoned(const struct agent_lane *lane, __u64 cfa)
{
	stack_t stack;

	return cfa >= lane->busy && !agent_on_signal_stack(&stack);
}

static void end_handlers(struct agent_lane *lane)
{
	for (; lane; lane = lane->nested) {
		if (lane->top)
			agent_leave_above(lane, 0);
		lane->busy = lane->top ? 0 : AGENT_LANE_NEW;
	}
}

struct agent_lane *agent_claim_lane(struct agent_thread *thread, __u64 cfa)
{
	struct agent_lane *lane = &thread->lane;

	for (unsigned int i = 1; lane->busy > AGENT_LANE_NEW; i++, lane = lane->nested) {
		if (is_abandoned(lane, cfa)) {
			end_handlers(lane->nested);
			break;
		}
		if (i == AGENT_MAX_LANES) {
			agent_lose();
			return NULL;
		}
		if (!lane->nested)
			lane->nested = agent_allocate(lane, sizeof(*lane));
		if (!lane->nested)
			return NULL;
	}
	lane->busy = cfa;
	signal_barrier();
	if (lane->top || start_lane(thread, lane))
		return lane;
	lane->busy = AGENT_LANE_NEW;
	return NULL;
}

void agent_ring_doorbell(void)
{
	__u32 *doorbell = &agent_header()->doorbell;

	__atomic_fetch_add(doorbell, 1, __ATOMIC_RELEASE);
	agent_syscall(__NR_futex, (long)doorbell, FUTEX_WAKE, 1, 0);
}

void agent_await_change(__u32 *futex, __u32 value)
{
	struct __kernel_timespec poll = { .tv_nsec = WAIT_POLL_NS };

	agent_syscall(__NR_futex, (long)futex, FUTEX_WAIT, value, (long)&poll);
}
