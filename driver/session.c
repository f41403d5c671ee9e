// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <linux/overflow.h>
#include <linux/slab.h>

#include "access.h"
#include "device.h"
#include "pmu.h"
#include "providers/builtin.h"
#include "session.h"
#include "task_counter.h"
#include "usercopy.h"

/* Keeps sessions' groups apart from perf's, which go by event id. */
#define SESSION_GROUP BIT_ULL(63)

/**
 * struct entry - one counter of a session
 * @counter: which.
 * @index: its place in a sample.
 * @mark: of device scope, the total when the session began.
 * @task: of task scope, the perf events that count it; NULL if the CPU was off at the start.
 * @claim: keeps it counting.
 */
struct entry {
	struct xpmu_counter *counter;
	unsigned int index;
	struct xpmu_mark mark;
	struct xpmu_task_counter *task;
	struct xpmu_claim claim;
};

/**
 * struct part - a session's counters on one device
 * @device: which.
 * @entries: those of device scope, then those of task scope.
 * @counters: the counters of @entries, in the form that a read takes.
 * @readings: a read of them, prepared once. The device's lock covers it and the next three.
 * @nr_readings: its length.
 * @steps_end_ns: until then, every entry is exact and can be read by take_steps().
 * @generation: the device's when it was prepared.
 * @nr_shared: how many are of device scope.
 * @nr_entries: how many there are.
 * @ticket: scratch, for waiting on the device's worker.
 * @watcher: pauses the task counters when they may not count.
 */
struct part {
	struct xpmu_device *device;
	struct entry *entries;
	struct xpmu_counter **counters;
	struct xpmu_reading *readings;
	unsigned int nr_readings;
	u64 steps_end_ns;
	u64 generation;
	unsigned int nr_shared;
	unsigned int nr_entries;
	int ticket;
	struct notifier_block watcher;
};

struct xpmu_session {
	struct part *parts;
	unsigned int nr_parts;
	struct xpmu_layout layout;
	unsigned int status_words;
	bool has_tasks;
	bool forces;
	struct entry *entries;
	struct xpmu_counter **counters;
	struct xpmu_reading *readings;
};

#define for_each_part(part, session) \
	for (part = (session)->parts; part < (session)->parts + (session)->nr_parts; part++)

static noinline void prepare_read(struct part *part)
{
	struct xpmu_device *device = part->device;

	part->generation = device->generation;
	part->nr_readings = 0;
	part->steps_end_ns = 0;
	if (device->refresh_ns)
		return;
	part->nr_readings =
		xpmu_batch_prepare(device, part->readings, part->counters, part->nr_shared).count;
	if (part->nr_readings < part->nr_shared || device->failures)
		return;

	part->steps_end_ns = U64_MAX;
	for (unsigned int i = 0; i < part->nr_shared; i++) {
		const struct xpmu_total *total = &part->counters[i]->total;
		bool exact = total->flaws == part->entries[i].mark.flaws;

		part->steps_end_ns = exact ? min(part->steps_end_ns, total->quick_end_ns) : 0;
	}
}

/* The usual case in one pass. Returns how many readings, from the first, were small steps. */
static unsigned int take_steps(const struct part *part, u64 now_ns, u64 *values)
{
	const struct xpmu_reading *reading = part->readings, *end = reading + part->nr_shared;

	for (const struct entry *entry = part->entries; reading < end; entry++, reading++) {
		struct xpmu_total *total = &entry->counter->total;

		if (unlikely(!xpmu_total_step(total, reading, now_ns)))
			break;
		values[entry->index] = total->value - entry->mark.value;
	}
	return reading - part->readings;
}

/* Does the rest, from entry and reading @first on. */
static noinline void take_rest(struct part *part, unsigned int first, int error, u64 stale_ns,
			       u64 *values, u8 *statuses)
{
	struct xpmu_batch rest = { part->readings + first, part->nr_readings - first };
	struct xpmu_device *device = part->device;

	if (rest.count)
		xpmu_batch_finish(device, &rest, error);
	for (unsigned int i = 0; i < rest.count; i++)
		rest.readings[i].status = XPMU_STATUS_EXACT;

	stale_ns = max(stale_ns, xpmu_device_stale_ns(device));
	for (struct entry *entry = part->entries + first; entry < part->entries + part->nr_shared;
	     entry++)
		statuses[entry->index] = xpmu_total_view(&entry->counter->total, &entry->mark,
							 device->now_ns, stale_ns,
							 &values[entry->index]);
}

static noinline void take_details(const struct part *part, struct xpmu_detail *details)
{
	const struct entry *entry = part->entries, *end = entry + part->nr_shared;
	u64 now_ns = part->device->now_ns;

	for (; entry < end; entry++)
		xpmu_total_detail(&entry->counter->total, &entry->mark, now_ns,
				  &details[entry->index]);
}

static void sample_device(struct part *part, struct xpmu_sample *sample, u8 *statuses,
			  struct xpmu_detail *details, u64 stale_ns)
{
	struct xpmu_device *device = part->device;
	unsigned long flags = xpmu_device_lock(device, sample->time_ns);
	struct xpmu_batch batch = { .readings = part->readings, .now_ns = device->now_ns };
	unsigned int done = 0;
	int error = 0;

	if (unlikely(part->generation != device->generation))
		prepare_read(part);
	batch.count = part->nr_readings;
	if (batch.count)
		error = device->ops->read(device->priv, &batch);
	if (!error && batch.now_ns < part->steps_end_ns)
		done = take_steps(part, batch.now_ns, sample->values);
	if (done < part->nr_shared)
		take_rest(part, done, error, stale_ns, sample->values, statuses);

	if (details)
		take_details(part, details);
	xpmu_device_unlock(device, flags);
}

static noinline void sample_tasks(const struct part *part, struct xpmu_sample *sample, u8 *statuses,
				  struct xpmu_detail *details)
{
	for (unsigned int i = part->nr_shared; i < part->nr_entries; i++) {
		const struct entry *entry = &part->entries[i];
		struct xpmu_detail *detail = details ? &details[entry->index] : NULL;
		u8 status = XPMU_STATUS_NOT_COUNTED;
		u64 value = 0;

		if (entry->task)
			status = xpmu_task_counter_read(entry->task, &value, detail);
		else if (detail)
			*detail = (struct xpmu_detail){};
		sample->values[entry->index] = value;
		statuses[entry->index] = xpmu_counter_condition(entry->counter) ?: status;
	}
}

void xpmu_session_sample(struct xpmu_session *session, struct xpmu_sample *sample, u64 stale_ns)
{
	const struct xpmu_layout *layout = &session->layout;
	u8 *statuses = (u8 *)sample + layout->status_offset;
	struct xpmu_detail *details = NULL;
	struct part *part;

	if (layout->detail_offset)
		details = (void *)sample + layout->detail_offset;

	/* Exact, until a part says otherwise. There are too few for a call of memset() to pay. */
	for (unsigned int i = 0; i < session->status_words; i++)
		WRITE_ONCE(((u64 *)statuses)[i], 0);

	sample->time_ns = xpmu_clock_ns();
	for_each_part(part, session) {
		if (part->nr_shared)
			sample_device(part, sample, statuses, details, stale_ns);
	}
	if (!session->has_tasks)
		return;
	for_each_part(part, session)
		sample_tasks(part, sample, statuses, details);
}

bool xpmu_session_sleeps(const struct xpmu_session *session)
{
	return session->has_tasks;
}

/* All devices work at once, so one deadline does for them all. */
static void sync_devices(struct xpmu_session *session, bool sleeping_only)
{
	unsigned long deadline = xpmu_engine_deadline();
	struct part *part;

	for_each_part(part, session) {
		if (!sleeping_only || READ_ONCE(part->device->refresh_ns))
			WRITE_ONCE(part->ticket, xpmu_engine_request(part->device));
	}
	for_each_part(part, session) {
		if (!sleeping_only || READ_ONCE(part->device->refresh_ns))
			xpmu_engine_wait(part->device, READ_ONCE(part->ticket), deadline);
	}
}

u64 xpmu_session_refresh(struct xpmu_session *session)
{
	u64 now_ns = xpmu_clock_ns();

	sync_devices(session, true);
	return now_ns;
}

static int pause_tasks(struct notifier_block *watcher, unsigned long action, void *data)
{
	struct part *part = container_of(watcher, struct part, watcher);

	for (unsigned int i = part->nr_shared; i < part->nr_entries; i++) {
		struct entry *entry = &part->entries[i];

		if (entry->task)
			xpmu_task_counter_pause(entry->task,
						xpmu_counter_condition(entry->counter));
	}
	return NOTIFY_OK;
}

static int open_task(struct entry *entry, const struct xpmu_open *args,
		     struct xpmu_account *account)
{
	struct xpmu_counter *counter = entry->counter;
	struct xpmu_task_counter *task;
	struct xpmu_task_event event = {};

	if (counter->device->is_cpu) {
		/* Even paused events would occupy the CPU's counters. */
		if (xpmu_device_state(counter->device) == XPMU_STATE_OFF)
			return 0;
		xpmu_cpu_event(counter->row, &event);
	} else {
		event.type = xpmu_pmu_type(counter->device);
		event.configs[event.nr_configs++] = counter->number | XPMU_PERF_WAIT;
	}
	task = xpmu_task_counter_open(&event, args->pid, args->flags, account);
	if (IS_ERR(task))
		return PTR_ERR(task);
	entry->task = task;
	return 0;
}

static int start_tasks(struct part *part, const struct xpmu_open *args,
		       struct xpmu_account *account)
{
	if (part->nr_entries == part->nr_shared)
		return 0;
	for (unsigned int i = part->nr_shared; i < part->nr_entries; i++) {
		int error = open_task(&part->entries[i], args, account);

		if (error)
			return error;
	}
	part->watcher.notifier_call = pause_tasks;
	blocking_notifier_chain_register(&part->device->watchers, &part->watcher);
	/* In case of a change just before that. */
	pause_tasks(&part->watcher, 0, NULL);
	return 0;
}

static void mark_start(struct part *part, const struct xpmu_request *requests)
{
	struct xpmu_device *device = part->device;
	unsigned long flags = xpmu_device_lock(device, xpmu_clock_ns());

	xpmu_device_read(device, part->counters, part->nr_shared);
	for (unsigned int i = 0; i < part->nr_shared; i++) {
		struct entry *entry = &part->entries[i];

		xpmu_total_mark(&entry->counter->total, &entry->mark,
				requests[entry->index].flags & XPMU_REQUEST_INTEGRAL,
				device->now_ns);
	}
	xpmu_device_unlock(device, flags);
}

static int check_request(const struct xpmu_request *request)
{
	struct xpmu_counter *counter =
		xpmu_counter_find(xpmu_device_find(request->device), request->counter);

	if (request->flags & ~XPMU_REQUEST_INTEGRAL)
		return -EINVAL;
	if (!counter)
		return -ENOENT;
	if (request->flags && counter->spec.kind != XPMU_KIND_GAUGE)
		return -EINVAL;
	if (counter->device->is_cpu && !xpmu_may_count_cpu())
		return -EACCES;
	return counter->device->is_cpu && request->group ? -EOPNOTSUPP : 0;
}

static int fetch_requests(const struct xpmu_open *args, struct xpmu_request *requests,
			  unsigned long *devices)
{
	for (unsigned int i = 0; i < args->nr_requests; i++) {
		int error = xpmu_copy_element(&requests[i], sizeof(*requests), args->requests, i,
					      args->request_stride);

		error = error ?: check_request(&requests[i]);
		if (error)
			return error;
		__set_bit(requests[i].device, devices);
	}
	return 0;
}

/* Moves the requests for the part's device into it, with those of device scope in front. */
static void fill_part(struct part *part, const struct xpmu_request *requests, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		struct entry *entry = &part->entries[part->nr_entries];

		if (requests[i].device != part->device->number)
			continue;
		entry->counter = xpmu_counter_find(part->device, requests[i].counter);
		entry->index = i;
		if (entry->counter->spec.scope == XPMU_SCOPE_DEVICE) {
			swap(*entry, part->entries[part->nr_shared]);
			part->nr_shared++;
		}
		part->nr_entries++;
	}
}

static int claim_counters(struct part *part, const struct xpmu_request *requests, u64 group_base)
{
	int error = 0;

	/* In one go, or a group's first member could get a turn alone. */
	mutex_lock(&part->device->mutex);
	for (unsigned int i = 0; !error && i < part->nr_entries; i++) {
		struct entry *entry = &part->entries[i];
		u32 group = requests[entry->index].group;

		part->counters[i] = entry->counter;
		error = xpmu_claim_add_locked(&entry->claim, entry->counter,
					      group ? group_base | group : 0);
	}
	mutex_unlock(&part->device->mutex);
	return error;
}

static struct xpmu_session *allocate_session(const struct xpmu_open *args,
					     const struct xpmu_request *requests,
					     const unsigned long *devices)
{
	struct xpmu_session *session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	unsigned int number, count = args->nr_requests, used = 0;

	if (!session)
		return NULL;
	session->layout = args->layout;
	session->status_words = DIV_ROUND_UP(count, sizeof(u64));
	session->entries = kvcalloc(count, sizeof(*session->entries), GFP_KERNEL_ACCOUNT);
	session->counters = kvcalloc(count, sizeof(*session->counters), GFP_KERNEL_ACCOUNT);
	session->readings = kvcalloc(count, sizeof(*session->readings), GFP_KERNEL_ACCOUNT);
	session->parts = kvcalloc(bitmap_weight(devices, XPMU_MAX_DEVICES), sizeof(*session->parts),
				  GFP_KERNEL_ACCOUNT);
	if (!session->entries || !session->counters || !session->readings || !session->parts) {
		xpmu_session_destroy(session);
		return NULL;
	}

	session->forces = args->flags & XPMU_OPEN_FORCE;
	for_each_set_bit(number, devices, XPMU_MAX_DEVICES) {
		struct part *part = &session->parts[session->nr_parts++];

		part->device = xpmu_device_find(number);
		part->entries = &session->entries[used];
		part->counters = &session->counters[used];
		part->readings = &session->readings[used];
		fill_part(part, requests, count);
		used += part->nr_entries;
		session->has_tasks |= part->nr_entries > part->nr_shared;
		if (session->forces)
			xpmu_device_force(part->device, true);
	}
	return session;
}

static int start_session(struct xpmu_session *session, const struct xpmu_open *args,
			 const struct xpmu_request *requests, struct xpmu_account *account)
{
	static atomic_t serial;
	u64 group_base = SESSION_GROUP | (u64)atomic_inc_return(&serial) << 32;
	struct part *part;
	int error = 0;

	for_each_part(part, session)
		error = error ?: claim_counters(part, requests, group_base);
	if (error)
		return error;
	sync_devices(session, false);
	for_each_part(part, session)
		error = error ?: start_tasks(part, args, account);
	for_each_part(part, session)
		mark_start(part, requests);
	return error;
}

struct xpmu_session *xpmu_session_create(const struct xpmu_open *args, struct xpmu_account *account)
{
	DECLARE_BITMAP(devices, XPMU_MAX_DEVICES) = {};
	struct xpmu_session *session = NULL;
	struct xpmu_request *requests;
	int error;

	requests = kvcalloc(args->nr_requests, sizeof(*requests), GFP_KERNEL);
	error = requests ? fetch_requests(args, requests, devices) : -ENOMEM;
	if (!error) {
		session = allocate_session(args, requests, devices);
		error = session ? start_session(session, args, requests, account) : -ENOMEM;
	}
	kvfree(requests);
	if (!error)
		return session;
	if (session)
		xpmu_session_destroy(session);
	return ERR_PTR(error);
}

void xpmu_session_destroy(struct xpmu_session *session)
{
	struct part *part;

	for_each_part(part, session) {
		if (part->watcher.notifier_call)
			blocking_notifier_chain_unregister(&part->device->watchers, &part->watcher);
		for (unsigned int i = 0; i < part->nr_entries; i++) {
			struct entry *entry = &part->entries[i];

			if (entry->task)
				xpmu_task_counter_close(entry->task);
			if (entry->claim.counter)
				xpmu_claim_remove(&entry->claim);
		}
		if (session->forces)
			xpmu_device_force(part->device, false);
	}
	kvfree(session->parts);
	kvfree(session->readings);
	kvfree(session->counters);
	kvfree(session->entries);
	kfree(session);
}
