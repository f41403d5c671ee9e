/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The ledger: memory that the agent shares with xpmu. Pointers are the profiled process's.
 *
 * Nothing in it is ever freed or changes its type, and every array has its bounds within it. So a
 * probe that a signal handler leaves for long, and that then goes on, can miscount but not crash.
 */
#ifndef XPMU_AGENT_LAYOUT_H
#define XPMU_AGENT_LAYOUT_H

#include <linux/types.h>
#include <stdbool.h>

#include "machine.h"
#include "userspace/agent/probes.h"

#define AGENT_MAX_COUNTERS 4
/* The time in ticks, and then each counter. */
#define AGENT_MAX_VALUES (1 + AGENT_MAX_COUNTERS)
#define AGENT_MAX_LANES 8
#define AGENT_SLOT_BITS 12
#define AGENT_NR_HINTS 4096
#define AGENT_PARKED_BITS 18
#define AGENT_NO_POINTER (~0ULL)

/* As a caller, it marks the key of a tally. */
#define AGENT_TALLY (AGENT_NO_FUNCTION - 1)

/* A histogram is in blocks. The first has the calls that are short enough for a probe to matter. */
#define AGENT_BUCKETS_PER_BLOCK 64
#define AGENT_NR_BLOCKS 4
#define AGENT_FIRST_BLOCK_TICKS (2ULL << AGENT_BUCKETS_PER_BLOCK / 4)

/* There are four buckets to a doubling. */
static inline unsigned int agent_bucket_of(__u64 ticks)
{
	unsigned int shift = agent_log2(ticks | 4) - 2;

	return 4 * shift + (ticks >> shift);
}

static inline __u64 agent_bucket_start(unsigned int bucket)
{
	return bucket < 4 ? bucket : (4ULL + bucket % 4) << (bucket / 4 - 1);
}

struct agent_key {
	__u32 function;
	__u32 caller;
	__u32 cpu;
};

/**
 * struct agent_tally - one function in one lane
 * @key: its caller is AGENT_TALLY.
 * @outermost: the depth of its outermost call, if the frame there is still its own.
 * @is_trigger: for the recording.
 * @blocks: the later ones of its histogram, as offsets into the ledger, or 0.
 * @calls: the first.
 */
struct agent_tally {
	struct agent_key key;
	__u32 outermost;
	bool is_trigger;
	__u32 blocks[AGENT_NR_BLOCKS - 1];
	__u64 calls[AGENT_BUCKETS_PER_BLOCK];
};

struct agent_sums {
	__u64 inclusive;
	__u64 exclusive;
};

/*
 * @tally is an offset into the ledger, so that all that a call without counters touches is in one
 * cache line. @parked calls were left other than by a return; @resumed of them went on, on any thread.
 */
struct agent_edge {
	struct agent_key key;
	__u32 tally;
	__u64 entries;
	__u64 exits;
	__u64 min;
	__u64 max;
	struct agent_sums sums[AGENT_MAX_VALUES];
	__u64 parked;
	__u64 resumed;
};

/* A hash table of edges and tallies, at most half full. */
struct agent_table {
	__u32 mask;
	__u32 count;
	struct agent_key *slots[];
};

/* No other call of its function lies below it. */
#define AGENT_FRAME_OUTERMOST (1U << 0)
/* It began before the capture, so its length is unknown. */
#define AGENT_FRAME_PARTIAL (1U << 1)
/* It has made a tail jump, so it may end unseen. */
#define AGENT_FRAME_JUMPED (1U << 2)
/* That jump went to code without probes. */
#define AGENT_FRAME_GONE (1U << 3)
/* It was entered by the tail jump of the frame below. */
#define AGENT_FRAME_JUMPED_TO (1U << 4)
/* It is the first on a stack of its own. */
#define AGENT_FRAME_FIBRE (1U << 5)
/* It is the first on the alternate signal stack. */
#define AGENT_FRAME_SIGNAL (1U << 6)
/* Its end may stop the recording. */
#define AGENT_FRAME_TRIGGER (1U << 7)
/* It had made its tail jump when its callee was parked, so its exit has been counted. */
#define AGENT_FRAME_EXITED (1U << 8)

/**
 * struct agent_frame - a call under way; the one at depth 0 stands for code without probes
 * @cfa: its canonical frame address, by which its return is matched.
 * @edge: where its sums go.
 * @function: its number.
 * @is_last: the array ends here.
 * @depth: its index in its array.
 * @flags: AGENT_FRAME_* bits.
 * @start: the lane's time at its entry.
 * @marks: the lane's values when it last added to @edge.
 */
struct agent_frame {
	__u64 cfa;
	struct agent_edge *edge;
	__u32 function;
	bool is_last;
	__u32 depth;
	__u32 flags;
	__u64 start;
	__u64 marks[AGENT_MAX_VALUES];
};

/*
 * A frame that is off every lane, until its fibre goes on. @cfa is 0 if the place is free. A chain of
 * tail calls has one frame address, so each adds 1 to that of the call that it jumped to.
 */
struct agent_parked {
	__u64 cfa;
	__u64 parent_cfa;
	__u64 elapsed;
	struct agent_edge *edge;
	struct agent_parked *child;
	__u32 flags;
};

enum agent_event_kind {
	AGENT_EVENT_ENTER,
	AGENT_EVENT_UNPARK,
	AGENT_EVENT_SEED,
	AGENT_EVENT_EXIT,
	AGENT_EVENT_PARK,
	/* It had made a tail call, so that it has its exit even if it never goes on. */
	AGENT_EVENT_PARK_JUMPER,
};

/* @ticks is the real clock, and @values are the lane's. */
struct agent_event {
	__u64 ticks;
	__u32 function;
	__u32 depth;
	__u32 cpu;
	__u32 kind;
	__u64 values[];
};

#define AGENT_CHUNK_WORDS 8190

static inline unsigned int agent_event_words(unsigned int nr_values)
{
	return sizeof(struct agent_event) / sizeof(__u64) + nr_values;
}

/* Part of a lane's ring of events. The one after the newest is the oldest. */
struct agent_chunk {
	struct agent_chunk *next;
	__u64 nr_words;
	__u64 words[AGENT_CHUNK_WORDS];
};

/*
 * A call's length waits here until the next return. A store whose address depends on the clock
 * holds up all later loads where speculative store bypass is off, and cost a third of a call.
 */
struct agent_duration {
	struct agent_edge *edge;
	__u64 ticks;
};

#define AGENT_NR_RECENT 2048
/* A lane gets its cache after so many look-ups. A thread keeps its room, and most may be brief. */
#define AGENT_BUSY_LOOK_UPS 64
/* It gets none once this part of the ledger is in use, so that caches do not crowd out threads. */
#define AGENT_CACHES_PART 4

/* As a lane's @busy: it has not been set up. */
#define AGENT_LANE_NEW 1

/**
 * struct agent_lane - a thread's calls, or those of a signal handler that interrupted a probe
 * @busy: the frame address of the probe that is using it, or 0.
 * @top: the innermost call.
 * @table: its edges and tallies.
 * @recent: NULL, or a cache of @table's edges that stays in the processor's own: offsets, or 0.
 * @chunk: the newest of its ring, or NULL without a recording.
 * @duration: of the last call that ended, if its edge is not NULL.
 * @cpu: where it last ran.
 * @was_slow: this probe has taken longer than the cost that is subtracted for it.
 * @has_wrapped: the ring has lost events.
 * @excused: ticks that count for no function, until the next probe after a gap takes them.
 * @now: the real clock at the last probe that was not a quick one.
 * @values: the time and counts so far, without the probes' cost.
 * @last: the readings that @values stand at, plus cost that is yet to be subtracted.
 * @nested: the lane to use while this one is busy, or NULL.
 * @nr_chunks: in the ring.
 * @signal_depth: that of the frame with AGENT_FRAME_SIGNAL, if that is still there.
 * @signal_stack: the start of the alternate stack that it runs on.
 * @signal_stack_size: its size.
 * @trigger_depth: that of the frame with AGENT_FRAME_TRIGGER, if that is still there.
 * @trigger_ticks: the real clock at its entry.
 * @trigger_values: @values then.
 * @nr_seen: how many such have ended.
 * @slowest: the longest of them.
 * @nr_look_ups: by quick probes, while there is no @recent.
 */
struct agent_lane {
	__u64 busy;
	struct agent_frame *top;
	struct agent_table *table;
	__u32 *recent;
	struct agent_chunk *chunk;
	struct agent_duration duration;
	__u32 cpu;
	bool was_slow;
	__u8 has_wrapped;
	__u64 excused;
	__u64 now;
	__u64 values[AGENT_MAX_VALUES];
	__u64 last[AGENT_MAX_VALUES];
	struct agent_lane *nested;
	__u32 nr_chunks;
	__u32 signal_depth;
	__u64 signal_stack;
	__u64 signal_stack_size;
	__u32 trigger_depth;
	__u64 trigger_ticks;
	__u64 trigger_values[AGENT_MAX_VALUES];
	__u64 nr_seen;
	__u64 slowest;
	__u32 nr_look_ups;
};

/* A call that was under way before the thread's first probe. */
struct agent_seed {
	struct agent_seed *next;
	__u64 cfa;
	__u32 function;
};

struct agent_counter {
	const struct perf_event_mmap_page *page;
	__u64 id;
	__u64 last;
	int fd;
	__u8 has_failed;
};

/**
 * struct agent_thread - xpmu makes one for each task, before that runs
 * @pointer: its thread pointer, once the agent has seen that, or AGENT_NO_POINTER.
 * @lane: its first.
 * @next: another task that is alive.
 * @tid: as it sees it.
 * @nr_twins: other tasks have its thread pointer, so only @tid tells it from them.
 * @start: the real clock when it was added.
 * @seeds: outermost first.
 * @counters: its own events.
 * @is_waiting: a futex, which is 1 at AGENT_WAIT.
 * @wait_function: that probe's argument.
 * @wait_cfa: its other.
 */
struct agent_thread {
	__u64 pointer;
	struct agent_lane lane;
	struct agent_thread *next;
	int tid;
	__u32 nr_twins;
	__u64 start;
	struct agent_seed *seeds;
	struct agent_counter counters[AGENT_MAX_COUNTERS];
	__u32 is_waiting;
	__u32 wait_function;
	__u64 wait_cfa;
};

/* @pointer is a copy, so that a wrong hint does not draw another thread's busy line to this CPU. */
struct agent_hint {
	__u64 pointer;
	struct agent_thread *thread;
};

/**
 * struct agent_settings
 * @nr_values: 1 plus the number of counters.
 * @max_chunks: of each ring, or 0 without a recording.
 * @gap: ticks without a probe in which a thread can have moved to another CPU, plus the most debt.
 * @costs: what is subtracted at each probe.
 * @max_debts: where less has passed than that, up to so much is subtracted later.
 * @slower_than: in ticks, for the recording.
 */
struct agent_settings {
	__u32 nr_values;
	__u32 max_chunks;
	__u64 gap;
	__u64 costs[AGENT_WAIT][AGENT_MAX_VALUES];
	__u64 max_debts[AGENT_MAX_VALUES];
	__u64 slower_than;
};

#define AGENT_MODE_LOGS (1U << 0)
#define AGENT_MODE_COUNTS (1U << 1)
/* The recording has caught its call. */
#define AGENT_MODE_STOPPED (1U << 2)

/**
 * struct agent_header - the start of the ledger
 * @owner: a robust futex that xpmu holds, so that the kernel says when it has died.
 * @mode: AGENT_MODE_* bits.
 * @state: both, for one load.
 * @only: the first task, until xpmu adds another. It needs no finding.
 * @settings: from xpmu.
 * @used: bytes of the ledger.
 * @size: a futex: the bytes that may be touched so far.
 * @max_size: what that can grow to.
 * @full_size: is set to @size to ask for more.
 * @lost: probes that had no thread, no lane or no room.
 * @doorbell: a futex that goes up when xpmu should look.
 * @caught: the lane whose call stopped the recording, or NULL.
 * @caught_ticks: the real clock at its end.
 * @threads: those that are alive. Only xpmu changes the list.
 * @nr_triggers: how many.
 * @triggers: function numbers.
 * @slots: a hash table of threads by their pointers.
 * @hints: the thread that last took a slow probe in each part of a stack.
 * @parked: a hash table by frame address. An old entry may give way to a new one.
 */
struct agent_header {
	union {
		struct {
			__u32 owner;
			__u32 mode;
		};
		__u64 state;
	};
	struct agent_thread *only;
	struct agent_settings settings;
	__u64 used __attribute__((aligned(64)));
	__u32 size;
	__u32 max_size;
	__u32 full_size;
	__u64 lost;
	__u32 doorbell;
	struct agent_lane *caught;
	__u64 caught_ticks;
	struct agent_thread *threads;
	__u32 nr_triggers;
	__u32 triggers[RECORDING_MAX_TRIGGERS];
	struct agent_thread *slots[1 << AGENT_SLOT_BITS];
	struct agent_hint hints[AGENT_NR_HINTS];
	struct agent_parked parked[1 << AGENT_PARKED_BITS];
};

/* The start of the agent's code. @routines are offsets from there. */
struct agent_image {
	struct agent_header *ledger;
	__u32 routines[AGENT_NR_PROBES];
};

/* Returns an offset, or 0. Whole cache lines keep threads out of each other's way. */
static inline __u64 agent_reserve(struct agent_header *header, __u64 size)
{
	__u64 offset = __atomic_load_n(&header->used, __ATOMIC_RELAXED);
	__u64 limit = __atomic_load_n(&header->size, __ATOMIC_ACQUIRE);

	size = (size + 63) & ~63ULL;
	do {
		if (size > limit || offset > limit - size)
			return 0;
	} while (!__atomic_compare_exchange_n(&header->used, &offset, offset + size, false,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	return offset;
}

#endif
