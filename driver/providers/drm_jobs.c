// SPDX-License-Identifier: GPL-2.0-only
/* Fences are only compared here, never followed, so no reference to them is held. */
#include <linux/ctype.h>
#include <linux/hashtable.h>
#include <linux/slab.h>

#include "drm_jobs.h"

#define BUCKET_BITS 12

/* Busy time that is credited late is exact unless more than this has been read as idle. */
#define MISREAD_LIMIT_NS NSEC_PER_MSEC

/* What depends on having a record of the job. */
#define TRACKED_VALUES (GENMASK(XPMU_DRM_NR_VALUES - 1, 0) & ~BIT(XPMU_DRM_JOBS))
#define OCCUPANCY_VALUES (BIT(XPMU_DRM_JOBS_IN_FLIGHT) | BIT(XPMU_DRM_BUSY_NS))

struct job {
	struct hlist_node node;
	const void *fence;
	struct xpmu_drm_ledger *ring;
	u64 submitted_ns;
	bool running;
	/* It was submitted unseen, some time before submitted_ns. */
	bool late;
};

/* Allocated up front, because events come where memory cannot be waited for. */
struct xpmu_drm_table {
	DECLARE_HASHTABLE(buckets, BUCKET_BITS);
	struct hlist_head spare;
	unsigned int nr_used;
	struct job jobs[XPMU_DRM_MAX_JOBS];
};

/* The GPU's ledger, and then the ring's if there is one. */
#define for_each_ledger(ledger, tracker, ring) \
	for (ledger = &(tracker)->whole; ledger; ledger = ledger == (ring) ? NULL : (ring))

/* The lock keeps writers apart, so this needs no atomic addition. */
static s64 add(struct xpmu_drm_ledger *ledger, enum xpmu_drm_value value, s64 amount)
{
	s64 sum = atomic64_read(&ledger->values[value]) + amount;

	atomic64_set(&ledger->values[value], sum);
	return sum;
}

static void flag(unsigned long *flags, unsigned long values)
{
	set_mask_bits(flags, 0, values);
}

static s64 busy_at(const struct xpmu_drm_ledger *ledger, u64 now_ns)
{
	s64 state = atomic64_read(&ledger->values[XPMU_DRM_BUSY_NS]);

	return (state >> 1) + (state & 1 ? now_ns : 0);
}

static void set_busy(struct xpmu_drm_ledger *ledger, s64 busy_ns, u64 now_ns)
{
	bool busy = atomic64_read(&ledger->values[XPMU_DRM_JOBS_IN_FLIGHT]);

	atomic64_set(&ledger->values[XPMU_DRM_BUSY_NS],
		     busy ? (busy_ns - now_ns) * 2 + 1 : busy_ns * 2);
}

static void add_in_flight(struct xpmu_drm_ledger *ledger, s64 amount, u64 now_ns)
{
	add(ledger, XPMU_DRM_JOBS_IN_FLIGHT, amount);
	set_busy(ledger, busy_at(ledger, now_ns), now_ns);
}

static struct xpmu_drm_ledger *find_ring(struct xpmu_drm_tracker *tracker, const char *name)
{
	struct xpmu_drm_ring *ring;
	size_t length;

	if (!name)
		return NULL;
	length = strnlen(name, sizeof(ring->name) - 1);
	while (tracker->numbered_rings && length && isdigit(name[length - 1]))
		length--;

	for (ring = tracker->rings; ring < tracker->rings + tracker->nr_rings; ring++) {
		if (!ring->name[length] && !memcmp(ring->name, name, length))
			return &ring->ledger;
	}
	if (tracker->nr_rings == XPMU_DRM_MAX_RINGS)
		return NULL;

	memcpy(ring->name, name, length);
	/* Pairs with the acquire in publish_rings(). */
	smp_store_release(&tracker->nr_rings, tracker->nr_rings + 1);
	schedule_work(&tracker->ring_work);
	return &ring->ledger;
}

static struct hlist_head *bucket_of(struct xpmu_drm_table *table, const void *fence)
{
	return &table->buckets[hash_ptr(fence, BUCKET_BITS)];
}

static struct job *find_job(struct xpmu_drm_table *table, const void *fence)
{
	struct job *job;

	hlist_for_each_entry(job, bucket_of(table, fence), node) {
		if (job->fence == fence)
			return job;
	}
	return NULL;
}

static struct job *new_job(struct xpmu_drm_tracker *tracker, const void *fence,
			   struct xpmu_drm_ledger *ring, u64 now_ns)
{
	struct xpmu_drm_table *table = tracker->table;
	struct job *job = hlist_entry_safe(table->spare.first, struct job, node);
	struct xpmu_drm_ledger *ledger;

	if (job) {
		hlist_del(&job->node);
	} else if (table->nr_used < XPMU_DRM_MAX_JOBS) {
		job = &table->jobs[table->nr_used++];
	} else {
		tracker->overflowed = true;
		WRITE_ONCE(tracker->untracked, tracker->untracked + 1);
		for_each_ledger(ledger, tracker, ring)
			flag(&ledger->saturated, TRACKED_VALUES);
		return NULL;
	}
	*job = (struct job){ .fence = fence, .ring = ring, .submitted_ns = now_ns };
	hlist_add_head(&job->node, bucket_of(table, fence));
	return job;
}

/* An unknown job has shown itself. It is older than the tracking, or it found the table full. */
static void meet_unknown(struct xpmu_drm_tracker *tracker, struct xpmu_drm_ledger *ring)
{
	struct xpmu_drm_ledger *ledger;

	if (!tracker->overflowed)
		return;
	if (tracker->untracked)
		WRITE_ONCE(tracker->untracked, tracker->untracked - 1);
	for_each_ledger(ledger, tracker, ring)
		flag(&ledger->saturated, TRACKED_VALUES);
}

static void run(struct xpmu_drm_tracker *tracker, struct job *job, u64 now_ns)
{
	struct xpmu_drm_ledger *ledger;

	if (!job || job->running)
		return;
	job->running = true;
	for_each_ledger(ledger, tracker, job->ring)
		add_in_flight(ledger, 1, now_ns);
}

static void count_end(struct xpmu_drm_ledger *ledger, bool failed, u64 latency_ns, bool late)
{
	add(ledger, failed ? XPMU_DRM_JOBS_FAILED : XPMU_DRM_JOBS_DONE, 1);
	if (failed)
		return;
	if (late)
		flag(&ledger->estimated, BIT(XPMU_DRM_LATENCY_NS));
	add(ledger, XPMU_DRM_LATENCY_NS, latency_ns);
}

void xpmu_drm_job_submit(struct xpmu_drm_tracker *tracker, const void *fence, const char *name,
			 bool running)
{
	struct xpmu_drm_ledger *ledger, *ring;
	unsigned long flags;
	struct job *job;
	u64 now_ns;

	raw_spin_lock_irqsave(&tracker->lock, flags);
	if (tracker->table) {
		now_ns = xpmu_clock_ns();
		ring = find_ring(tracker, name);
		for_each_ledger(ledger, tracker, ring)
			add(ledger, XPMU_DRM_JOBS, 1);
		job = new_job(tracker, fence, ring, now_ns);
		if (running)
			run(tracker, job, now_ns);
	}
	raw_spin_unlock_irqrestore(&tracker->lock, flags);
}

static struct job *adopt(struct xpmu_drm_tracker *tracker, const void *fence, const char *name,
			 u64 now_ns)
{
	struct xpmu_drm_ledger *ring = find_ring(tracker, name);
	struct job *job;

	meet_unknown(tracker, ring);
	job = new_job(tracker, fence, ring, tracker->overflowed ? now_ns : tracker->since_ns);
	if (job)
		job->late = true;
	return job;
}

void xpmu_drm_job_run(struct xpmu_drm_tracker *tracker, const void *fence, const char *name)
{
	unsigned long flags;
	struct job *job;
	u64 now_ns;

	raw_spin_lock_irqsave(&tracker->lock, flags);
	if (tracker->table) {
		now_ns = xpmu_clock_ns();
		job = find_job(tracker->table, fence) ?: adopt(tracker, fence, name, now_ns);
		run(tracker, job, now_ns);
	}
	raw_spin_unlock_irqrestore(&tracker->lock, flags);
}

/* A job that was in flight before tracking began has kept the GPU busy ever since. */
static void credit_busy(struct xpmu_drm_tracker *tracker, struct xpmu_drm_ledger *ledger,
			u64 now_ns)
{
	if (READ_ONCE(tracker->read_ns) > tracker->since_ns + MISREAD_LIMIT_NS)
		flag(&ledger->estimated, OCCUPANCY_VALUES);
	set_busy(ledger, ledger->busy_base_ns + now_ns - tracker->since_ns, now_ns);
}

void xpmu_drm_job_end_unknown(struct xpmu_drm_tracker *tracker, const void *fence, const char *name,
			      bool failed)
{
	struct xpmu_drm_ledger *ledger, *ring;
	unsigned long flags;
	u64 now_ns;

	raw_spin_lock_irqsave(&tracker->lock, flags);
	if (tracker->table && !find_job(tracker->table, fence)) {
		now_ns = xpmu_clock_ns();
		ring = find_ring(tracker, name);
		meet_unknown(tracker, ring);
		for_each_ledger(ledger, tracker, ring) {
			if (tracker->overflowed) {
				count_end(ledger, failed, 0, true);
			} else {
				count_end(ledger, failed, now_ns - tracker->since_ns, true);
				credit_busy(tracker, ledger, now_ns);
			}
		}
	}
	raw_spin_unlock_irqrestore(&tracker->lock, flags);
}

void xpmu_drm_job_end(struct xpmu_drm_tracker *tracker, const void *fence, bool failed)
{
	/* Pairs with the release in xpmu_drm_tracker_start(). */
	struct xpmu_drm_table *table = smp_load_acquire(&tracker->table);
	struct xpmu_drm_ledger *ledger;
	unsigned long flags;
	struct job *job;
	u64 now_ns;

	/* Whatever hands a job from its submitter to its end also orders its entry before this. */
	if (!table || hlist_empty(bucket_of(table, fence)))
		return;

	raw_spin_lock_irqsave(&tracker->lock, flags);
	job = find_job(table, fence);
	if (job) {
		now_ns = xpmu_clock_ns();
		for_each_ledger(ledger, tracker, job->ring) {
			if (job->running)
				add_in_flight(ledger, -1, now_ns);
			count_end(ledger, failed || !job->running, now_ns - job->submitted_ns,
				  job->late);
		}
		hlist_del(&job->node);
		hlist_add_head(&job->node, &table->spare);
	}
	raw_spin_unlock_irqrestore(&tracker->lock, flags);
}

int xpmu_drm_tracker_start(struct xpmu_drm_tracker *tracker)
{
	struct xpmu_drm_table *table = kvzalloc(sizeof(*table), GFP_KERNEL);

	if (!table)
		return -ENOMEM;
	raw_spin_lock_irq(&tracker->lock);
	tracker->since_ns = xpmu_clock_ns();
	/* Pairs with the acquire in xpmu_drm_job_end(). */
	smp_store_release(&tracker->table, table);
	raw_spin_unlock_irq(&tracker->lock);
	return 0;
}

static void close_ledger(struct xpmu_drm_ledger *ledger, u64 now_ns)
{
	add_in_flight(ledger, -atomic64_read(&ledger->values[XPMU_DRM_JOBS_IN_FLIGHT]), now_ns);
	ledger->busy_base_ns = busy_at(ledger, now_ns);
	ledger->estimated = 0;
	ledger->saturated = 0;
}

void xpmu_drm_tracker_stop(struct xpmu_drm_tracker *tracker)
{
	u64 now_ns = xpmu_clock_ns();

	close_ledger(&tracker->whole, now_ns);
	for (unsigned int i = 0; i < tracker->nr_rings; i++)
		close_ledger(&tracker->rings[i].ledger, now_ns);
	kvfree(tracker->table);
	tracker->table = NULL;
	tracker->untracked = 0;
	tracker->overflowed = false;
}

static bool take_flag(unsigned long *flags, enum xpmu_drm_value value)
{
	return test_bit(value, flags) && test_and_clear_bit(value, flags);
}

void xpmu_drm_ledger_read(struct xpmu_drm_tracker *tracker, struct xpmu_drm_ledger *ledger,
			  enum xpmu_drm_value value, u64 now_ns, struct xpmu_reading *reading)
{
	WRITE_ONCE(tracker->read_ns, now_ns);
	if (value == XPMU_DRM_BUSY_NS) {
		/* A job's end may bear an earlier time than a reading that saw it run. */
		ledger->busy_shown_ns = max(ledger->busy_shown_ns, busy_at(ledger, now_ns));
		reading->raw = ledger->busy_shown_ns;
	} else {
		reading->raw = atomic64_read(&ledger->values[value]);
	}

	if (take_flag(&ledger->estimated, value))
		reading->status = XPMU_STATUS_ESTIMATED;
	if (take_flag(&ledger->saturated, value) ||
	    (READ_ONCE(tracker->untracked) && BIT(value) & TRACKED_VALUES))
		reading->status = XPMU_STATUS_SATURATED;
}
