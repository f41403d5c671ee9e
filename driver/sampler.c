// SPDX-License-Identifier: GPL-2.0-only
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "account.h"
#include "compat.h"
#include "device.h"
#include "sampler.h"

/* The page's header gets a cache line, and room to grow. */
#define LATEST_OFFSET 64

/**
 * struct xpmu_sampler - a timed session's timer and mapping
 * @session: what it samples.
 * @timer: takes the samples, or has @work take them if the session sleeps.
 * @work: see @timer.
 * @period_ns: of @timer.
 * @next_tick: the period at which @timer fires next.
 * @due_tick: the period at which it last fired, for @work.
 * @last_tick: that of the last sample.
 * @page: the mapping. User space cannot write to it, so the kernel keeps its own state there.
 * @spare: where a sample goes that has no place in the ring.
 * @layout: of the mapping.
 * @ring_samples: the ring's length.
 * @wakeup_samples: as in &struct xpmu_open.
 * @tail: how many samples have been consumed.
 * @waiters: those in poll().
 * @account: is charged.
 * @charges: with how much.
 *
 * Only one sample is taken at a time, so writing needs no lock.
 */
struct xpmu_sampler {
	struct xpmu_session *session;
	struct hrtimer timer;
	struct work_struct work;
	u64 period_ns;
	u64 next_tick;
	atomic64_t due_tick;
	u64 last_tick;
	struct xpmu_page *page;
	struct xpmu_sample *spare;
	struct xpmu_layout layout;
	u32 ring_samples;
	u32 wakeup_samples;
	u32 tail;
	wait_queue_head_t waiters;
	struct xpmu_account *account;
	u64 charges[XPMU_NR_RESOURCES];
};

static void publish_latest(struct xpmu_sampler *sampler, const struct xpmu_sample *sample, u64 lost)
{
	struct xpmu_page *page = sampler->page;

	/* Readers spin while the sequence is odd. */
	preempt_disable();
	WRITE_ONCE(page->sequence, page->sequence + 1);
	/* Pairs with the reader's barrier before its second look at the sequence. */
	smp_wmb();
	memcpy((void *)page + sampler->layout.latest_offset, sample, sampler->layout.sample_size);
	page->lost += lost;
	/* Pairs with the acquire of the reader's first look. */
	smp_store_release(&page->sequence, page->sequence + 1);
	preempt_enable();
}

static u32 unread_samples(struct xpmu_sampler *sampler)
{
	/* Pairs with the cmpxchg() in xpmu_sampler_consume(): the reader is done with the slots. */
	u32 tail = smp_load_acquire(&sampler->tail);

	return READ_ONCE(sampler->page->head) - tail;
}

static void take_sample(struct xpmu_sampler *sampler, u64 tick)
{
	bool has_room = unread_samples(sampler) < sampler->ring_samples;
	const struct xpmu_layout *layout = &sampler->layout;
	struct xpmu_sample *sample = sampler->spare;
	struct xpmu_page *page = sampler->page;
	u64 lost = tick - sampler->last_tick - 1;

	if (has_room)
		sample = (void *)page + layout->ring_offset +
			 (page->head & (sampler->ring_samples - 1)) * layout->sample_size;
	else if (sampler->ring_samples)
		lost++;
	xpmu_session_sample(sampler->session, sample, 0);
	sample->tick = tick;
	sampler->last_tick = tick;
	publish_latest(sampler, sample, lost);
	if (!has_room)
		return;

	/* Pairs with the reader's acquire of the head. */
	smp_store_release(&page->head, page->head + 1);
	if (unread_samples(sampler) >= sampler->wakeup_samples && wq_has_sleeper(&sampler->waiters))
		wake_up_interruptible_poll(&sampler->waiters, EPOLLIN | EPOLLRDNORM);
}

static void sample_work(struct work_struct *work)
{
	struct xpmu_sampler *sampler = container_of(work, struct xpmu_sampler, work);
	u64 tick = atomic64_read(&sampler->due_tick);

	if (tick != sampler->last_tick)
		take_sample(sampler, tick);
}

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	struct xpmu_sampler *sampler = container_of(timer, struct xpmu_sampler, timer);
	ktime_t begin = ktime_get();
	u64 busy_ns;

	if (xpmu_session_sleeps(sampler->session)) {
		atomic64_set(&sampler->due_tick, sampler->next_tick);
		queue_work(xpmu_workqueue, &sampler->work);
	} else {
		take_sample(sampler, sampler->next_tick);
	}

	/* A slow source loses samples rather than the CPU: rest for as long as it took. */
	busy_ns = 2 * ktime_to_ns(ktime_sub(ktime_get(), begin));
	if (busy_ns > sampler->period_ns)
		begin = ktime_add_ns(begin, busy_ns);
	sampler->next_tick += hrtimer_forward(timer, begin, ns_to_ktime(sampler->period_ns));
	return HRTIMER_RESTART;
}

static int charge(struct xpmu_sampler *sampler, enum xpmu_resource resource, u64 amount)
{
	int error = xpmu_account_charge(sampler->account, resource, amount);

	if (!error)
		sampler->charges[resource] = amount;
	return error;
}

static int reserve(struct xpmu_sampler *sampler, struct xpmu_open *args)
{
	u64 rate_hz = div64_u64(NSEC_PER_SEC + args->period_ns - 1, args->period_ns);
	struct xpmu_layout *layout = &args->layout;
	u32 ring_offset = ALIGN(LATEST_OFFSET + layout->sample_size, LATEST_OFFSET);
	u64 size =
		ALIGN(ring_offset + (u64)args->ring_samples * layout->sample_size, (u64)PAGE_SIZE);
	int error = charge(sampler, XPMU_RESOURCE_MAP_BYTES, size);

	error = error ?: charge(sampler, XPMU_RESOURCE_RATE_HZ, rate_hz);
	error = error ?: charge(sampler, XPMU_RESOURCE_VALUES_PER_S, rate_hz * args->nr_requests);
	if (error)
		return error;

	layout->latest_offset = LATEST_OFFSET;
	layout->ring_offset = ring_offset;
	layout->map_size = size;
	sampler->layout = *layout;
	sampler->page = vmalloc_user(size);
	sampler->spare = kvzalloc(layout->sample_size, GFP_KERNEL_ACCOUNT);
	return sampler->page && sampler->spare ? 0 : -ENOMEM;
}

struct xpmu_sampler *xpmu_sampler_create(struct xpmu_open *args, struct xpmu_account *account)
{
	struct xpmu_sampler *sampler;
	int error;

	if (args->period_ns < XPMU_MIN_PERIOD_NS || args->period_ns > XPMU_MAX_PERIOD_NS)
		return ERR_PTR(-ERANGE);
	if ((args->ring_samples && !is_power_of_2(args->ring_samples)) ||
	    args->wakeup_samples > args->ring_samples)
		return ERR_PTR(-EINVAL);

	sampler = kzalloc(sizeof(*sampler), GFP_KERNEL_ACCOUNT);
	if (!sampler)
		return ERR_PTR(-ENOMEM);
	hrtimer_setup(&sampler->timer, timer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	INIT_WORK(&sampler->work, sample_work);
	init_waitqueue_head(&sampler->waiters);
	sampler->account = account;
	sampler->period_ns = args->period_ns;
	sampler->ring_samples = args->ring_samples;
	sampler->wakeup_samples = args->wakeup_samples ?: 1;

	error = reserve(sampler, args);
	if (!error)
		return sampler;
	xpmu_sampler_destroy(sampler);
	return ERR_PTR(error);
}

void xpmu_sampler_start(struct xpmu_sampler *sampler, struct xpmu_session *session)
{
	sampler->session = session;
	xpmu_session_sample(session, sampler->spare, 0);
	publish_latest(sampler, sampler->spare, 0);
	sampler->next_tick = 1;
	hrtimer_start(&sampler->timer, ns_to_ktime(sampler->period_ns), HRTIMER_MODE_REL);
}

void xpmu_sampler_destroy(struct xpmu_sampler *sampler)
{
	hrtimer_cancel(&sampler->timer);
	cancel_work_sync(&sampler->work);
	for (unsigned int resource = 0; resource < XPMU_NR_RESOURCES; resource++)
		xpmu_account_refund(sampler->account, resource, sampler->charges[resource]);
	kvfree(sampler->spare);
	vfree(sampler->page);
	kfree(sampler);
}

int xpmu_sampler_mmap(struct xpmu_sampler *sampler, struct vm_area_struct *vma)
{
	/* The file is read-only, so a shared mapping cannot be, or become, writable. */
	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	return remap_vmalloc_range(vma, sampler->page, vma->vm_pgoff);
}

__poll_t xpmu_sampler_poll(struct xpmu_sampler *sampler, struct file *file, poll_table *table)
{
	poll_wait(file, &sampler->waiters, table);
	/* Pairs with the barrier in wq_has_sleeper(). */
	smp_mb();
	return unread_samples(sampler) >= sampler->wakeup_samples ? EPOLLIN | EPOLLRDNORM : 0;
}

int xpmu_sampler_consume(struct xpmu_sampler *sampler, u32 tail)
{
	u32 old;

	do {
		old = READ_ONCE(sampler->tail);
		if (tail - old > READ_ONCE(sampler->page->head) - old)
			return -EINVAL;
	} while (cmpxchg(&sampler->tail, old, tail) != old);
	return 0;
}
