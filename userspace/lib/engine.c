// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdlib.h>
#include <sys/param.h>

#include "driver/model/names.h"
#include "driver/model/policy.h"
#include "engine.h"
#include "error.h"
#include "thread.h"

/* Ctrl-Z makes any call look hung, so an overdue one gets this long after it is first seen. */
#define HANG_GRACE_NS (100 * XPMU_NS_PER_MS)

struct channel {
	struct xpmu_total total;
	__u64 poll_ns;
	unsigned int readers;
};

/**
 * struct xpmu_engine
 * @device: what is read.
 * @parent: of a task's engine: the one that owns @device.
 * @target: of a task's engine.
 * @references: atomic. The thread holds one.
 * @readings: the thread's own.
 * @lock: guards everything below. It is never held during a call to the provider.
 * @wake: the thread waits on it.
 * @progress: readers wait on it.
 * @readers: attachments.
 * @has_thread: the thread has been started and has not finished.
 * @verdict: XPMU_STATE_IDLE, or quarantined or gone.
 * @did_not_start: @verdict is not for good: the source may have been busy, so each reader retries.
 * @failures: of reads, in a row.
 * @call_ns: when the call in progress began, or 0.
 * @limit_ns: how long that call may take.
 * @overdue_ns: when that call was first seen to be overdue, or 0.
 * @asked_ns: the latest time from which somebody wants a reading.
 * @served_ns: when the last read that has returned began.
 * @reason: for @verdict or @failures.
 * @channels: one for each counter.
 */
struct xpmu_engine {
	struct xpmu_user_device device;
	struct xpmu_engine *parent;
	struct xpmu_target target;
	unsigned int references;
	struct xpmu_reading *readings;
	pthread_mutex_t lock;
	pthread_cond_t wake;
	pthread_cond_t progress;
	unsigned int readers;
	bool has_thread;
	enum xpmu_state verdict;
	bool did_not_start;
	unsigned int failures;
	__u64 call_ns;
	__u64 limit_ns;
	__u64 overdue_ns;
	__u64 asked_ns;
	__u64 served_ns;
	char reason[XPMU_TEXT_SIZE];
	struct channel channels[];
};

struct xpmu_engine *xpmu_engine_new(const struct xpmu_user_device *device)
{
	const struct xpmu_source *source = &device->source;
	struct xpmu_counter_spec spec;
	struct xpmu_engine *engine;

	engine = calloc(1, sizeof(*engine) + source->nr_counters * sizeof(*engine->channels));
	if (!engine)
		return NULL;
	engine->readings = calloc(source->nr_counters + 1, sizeof(*engine->readings));
	if (!engine->readings) {
		free(engine);
		return NULL;
	}
	engine->device = *device;
	engine->references = 1;
	pthread_mutex_init(&engine->lock, NULL);
	pthread_cond_init(&engine->wake, NULL);
	pthread_cond_init(&engine->progress, NULL);
	for (unsigned int i = 0; i < source->nr_counters; i++) {
		xpmu_spec_from_desc(&spec, &source->counters[i]);
		xpmu_total_configure(&engine->channels[i].total, &spec, source->refresh_ns);
		engine->channels[i].poll_ns = xpmu_spec_poll_ns(&spec);
	}
	return engine;
}

struct xpmu_engine *xpmu_engine_get(struct xpmu_engine *engine)
{
	__atomic_add_fetch(&engine->references, 1, __ATOMIC_RELAXED);
	return engine;
}

struct xpmu_engine *xpmu_engine_for_task(struct xpmu_engine *parent,
					 const struct xpmu_target *target)
{
	struct xpmu_engine *engine = xpmu_engine_new(&parent->device);

	if (engine) {
		engine->device.release = NULL;
		engine->parent = xpmu_engine_get(parent);
		engine->target = *target;
	}
	return engine;
}

void xpmu_engine_put(struct xpmu_engine *engine)
{
	while (engine && !__atomic_sub_fetch(&engine->references, 1, __ATOMIC_ACQ_REL)) {
		struct xpmu_engine *parent = engine->parent;

		if (engine->device.release)
			engine->device.release(engine->device.priv);
		free(engine->readings);
		free(engine);
		engine = parent;
	}
}

static bool has_work(const struct xpmu_engine *engine)
{
	return engine->readers && engine->verdict == XPMU_STATE_IDLE;
}

/* Leaves the source alone from now on. The caller has set the reason. */
static void give_up(struct xpmu_engine *engine, enum xpmu_state verdict)
{
	__u64 now_ns = xpmu_clock_ns();

	engine->verdict = verdict;
	for (unsigned int i = 0; i < engine->device.source.nr_counters; i++)
		xpmu_total_pause(&engine->channels[i].total, xpmu_state_status(verdict), now_ns);
	pthread_cond_broadcast(&engine->progress);
}

static void take_error(struct xpmu_engine *engine, int error, const char *reason, bool at_start)
{
	const char *cause = reason[0] ? reason : strerror(-error);

	if (engine->verdict != XPMU_STATE_IDLE)
		return;
	if (error == -ENODEV) {
		xpmu_set_reason(engine->reason, "the device is gone: %s", cause);
		give_up(engine, XPMU_STATE_GONE);
	} else if (at_start) {
		xpmu_set_reason(engine->reason, "did not start: %s", cause);
		engine->did_not_start = true;
		give_up(engine, XPMU_STATE_QUARANTINED);
	} else if (++engine->failures >= XPMU_MAX_FAILURES) {
		xpmu_set_reason(engine->reason, "quarantined: %s", cause);
		give_up(engine, XPMU_STATE_QUARANTINED);
	} else {
		xpmu_set_reason(engine->reason, "the last read failed: %s", cause);
	}
}

static void check_for_hang(struct xpmu_engine *engine)
{
	__u64 now_ns;

	if (!engine->call_ns || engine->verdict != XPMU_STATE_IDLE)
		return;
	now_ns = xpmu_clock_ns();
	if (now_ns - engine->call_ns < engine->limit_ns)
		return;
	engine->overdue_ns = engine->overdue_ns ?: now_ns;
	if (now_ns - engine->overdue_ns < HANG_GRACE_NS)
		return;
	xpmu_set_reason(engine->reason, "quarantined: the source %s; see dmesg for its driver",
			xpmu_fault_phrases[XPMU_FAULT_HANG]);
	give_up(engine, XPMU_STATE_QUARANTINED);
}

static __u64 enter_provider(struct xpmu_engine *engine, __u64 limit_ns)
{
	__u64 now_ns = xpmu_clock_ns();

	engine->call_ns = now_ns;
	engine->limit_ns = limit_ns;
	pthread_mutex_unlock(&engine->lock);
	return now_ns;
}

static void leave_provider(struct xpmu_engine *engine)
{
	pthread_mutex_lock(&engine->lock);
	engine->call_ns = 0;
	engine->overdue_ns = 0;
}

static void close_task(const struct xpmu_engine *engine, void *priv)
{
	if (engine->parent && engine->device.close_task)
		engine->device.close_task(priv);
}

static int start_source(struct xpmu_engine *engine, void **priv)
{
	const struct xpmu_user_device *device = &engine->device;
	char reason[XPMU_TEXT_SIZE] = "";
	int error = 0;

	enter_provider(engine, XPMU_START_HANG_NS);
	*priv = device->priv;
	if (engine->parent)
		error = device->open_task(device->priv, &engine->target, priv, reason);
	if (!error && device->source.ops->start) {
		error = device->source.ops->start(*priv, reason);
		if (error)
			close_task(engine, *priv);
	}
	leave_provider(engine);
	if (error)
		take_error(engine, error, reason, true);
	return error;
}

static void stop_source(struct xpmu_engine *engine, void *priv)
{
	enter_provider(engine, XPMU_START_HANG_NS);
	if (engine->device.source.ops->stop)
		engine->device.source.ops->stop(priv);
	close_task(engine, priv);
	leave_provider(engine);
}

static void take_readings(struct xpmu_engine *engine, const struct xpmu_batch *batch)
{
	__u64 after_ns = xpmu_clock_ns();

	for (unsigned int i = 0; i < batch->count && has_work(engine); i++) {
		const struct xpmu_reading *reading = &batch->readings[i];
		struct channel *channel = &engine->channels[reading->counter];
		struct xpmu_total *total = &channel->total;
		enum xpmu_fault fault;
		bool after;

		if (!channel->readers)
			continue;
		/* During the call, readers saw the old level hold and the counter run. */
		after = total->kind == XPMU_KIND_GAUGE || reading->status >= XPMU_STATUS_ASLEEP;
		fault = xpmu_total_update(total, reading,
					  after ? after_ns : MAX(batch->now_ns, total->since_ns));
		if (fault) {
			xpmu_set_reason(engine->reason, "quarantined: %s %s",
					engine->device.source.counters[reading->counter].name,
					xpmu_fault_phrases[fault]);
			give_up(engine, XPMU_STATE_QUARANTINED);
		}
	}
}

/* Returns when the next read is due. */
static __u64 read_source(struct xpmu_engine *engine, void *priv)
{
	const struct xpmu_source *source = &engine->device.source;
	char reason[XPMU_TEXT_SIZE] = "";
	struct xpmu_batch batch = { .readings = engine->readings, .reason = reason };
	__u64 period_ns = source->refresh_ns;
	int error;

	for (unsigned int i = 0; i < source->nr_counters; i++) {
		if (engine->channels[i].readers) {
			batch.readings[batch.count++] = (struct xpmu_reading){ .counter = i };
			period_ns = MIN(period_ns, engine->channels[i].poll_ns);
		}
	}
	batch.now_ns = enter_provider(engine, XPMU_HANG_NS);
	error = source->ops->read(priv, &batch);
	leave_provider(engine);

	if (error) {
		take_error(engine, error, reason, false);
	} else if (has_work(engine)) {
		engine->failures = 0;
		engine->reason[0] = '\0';
		take_readings(engine, &batch);
	}
	engine->served_ns = batch.now_ns;
	pthread_cond_broadcast(&engine->progress);
	return batch.now_ns + period_ns;
}

static void *serve(void *argument)
{
	struct xpmu_engine *engine = argument;
	void *priv;

	pthread_setname_np(pthread_self(), "xpmu-source");
	pthread_mutex_lock(&engine->lock);
	/* A reader can come while the source is being stopped. */
	while (has_work(engine) && !start_source(engine, &priv)) {
		__u64 due_ns = 0;

		while (has_work(engine)) {
			if (engine->asked_ns >= engine->served_ns ||
			    !xpmu_wait_until(&engine->wake, &engine->lock, due_ns))
				due_ns = has_work(engine) ? read_source(engine, priv) : 0;
		}
		stop_source(engine, priv);
	}
	engine->has_thread = false;
	pthread_cond_broadcast(&engine->progress);
	pthread_mutex_unlock(&engine->lock);
	xpmu_engine_put(engine);
	return NULL;
}

enum xpmu_state xpmu_engine_state(struct xpmu_engine *engine, char *reason)
{
	enum xpmu_state state;

	pthread_mutex_lock(&engine->lock);
	check_for_hang(engine);
	state = has_work(engine) ? XPMU_STATE_ACTIVE : engine->verdict;
	if (engine->did_not_start && !engine->readers)
		state = XPMU_STATE_IDLE;
	memcpy(reason, engine->reason, XPMU_TEXT_SIZE);
	pthread_mutex_unlock(&engine->lock);
	return state;
}

int xpmu_engine_attach(struct xpmu_engine *engine, const struct xpmu_tap *taps, size_t count)
{
	int error = 0;

	pthread_mutex_lock(&engine->lock);
	if (engine->did_not_start) {
		engine->did_not_start = false;
		engine->verdict = XPMU_STATE_IDLE;
		engine->reason[0] = '\0';
	}
	if (!engine->has_thread && engine->verdict == XPMU_STATE_IDLE) {
		error = xpmu_thread_start(NULL, serve, engine);
		engine->has_thread = !error;
		if (!error)
			xpmu_engine_get(engine);
	}
	for (size_t i = 0; i < count && !error; i++) {
		struct channel *channel = &engine->channels[taps[i].counter];

		if (!channel->readers++ && engine->verdict == XPMU_STATE_IDLE)
			xpmu_total_pause(&channel->total, XPMU_STATUS_NOT_COUNTED, xpmu_clock_ns());
	}
	engine->readers += !error;
	engine->asked_ns = xpmu_clock_ns();
	pthread_cond_signal(&engine->wake);
	pthread_mutex_unlock(&engine->lock);
	return error;
}

/* A call that has been keeping people waiting for XPMU_WAIT_NS is not waited for again. */
static bool wait_for_progress(struct xpmu_engine *engine, __u64 since_ns)
{
	if (engine->call_ns)
		since_ns = MIN(since_ns, engine->call_ns);
	return xpmu_wait_until(&engine->progress, &engine->lock, since_ns + XPMU_WAIT_NS);
}

void xpmu_engine_detach(struct xpmu_engine *engine, const struct xpmu_tap *taps, size_t count)
{
	__u64 now_ns = xpmu_clock_ns();

	pthread_mutex_lock(&engine->lock);
	for (size_t i = 0; i < count; i++)
		engine->channels[taps[i].counter].readers--;
	engine->readers--;
	pthread_cond_signal(&engine->wake);
	/* The caller may be about to exit, and the hardware is to be stopped first. */
	while (!engine->readers && engine->has_thread && wait_for_progress(engine, now_ns))
		;
	pthread_mutex_unlock(&engine->lock);
}

void xpmu_engine_ask(struct xpmu_engine *engine, __u64 asked_ns)
{
	pthread_mutex_lock(&engine->lock);
	engine->asked_ns = MAX(engine->asked_ns, asked_ns);
	pthread_cond_signal(&engine->wake);
	pthread_mutex_unlock(&engine->lock);
}

void xpmu_engine_await(struct xpmu_engine *engine, __u64 asked_ns)
{
	pthread_mutex_lock(&engine->lock);
	while (has_work(engine) && engine->served_ns <= asked_ns &&
	       wait_for_progress(engine, asked_ns))
		;
	pthread_mutex_unlock(&engine->lock);
}

void xpmu_engine_mark(struct xpmu_engine *engine, struct xpmu_tap *taps, size_t count)
{
	__u64 now_ns;

	pthread_mutex_lock(&engine->lock);
	now_ns = xpmu_clock_ns();
	for (struct xpmu_tap *tap = taps; tap < taps + count; tap++)
		xpmu_total_mark(&engine->channels[tap->counter].total, &tap->mark, tap->integral,
				now_ns);
	pthread_mutex_unlock(&engine->lock);
}

void xpmu_engine_view(struct xpmu_engine *engine, const struct xpmu_tap *taps, size_t count,
		      __u64 asked_ns, __u64 *values, __u8 *statuses, struct xpmu_detail *details)
{
	__u64 now_ns, stale_ns;

	pthread_mutex_lock(&engine->lock);
	check_for_hang(engine);
	now_ns = xpmu_clock_ns();
	stale_ns = MAX(asked_ns, xpmu_stale_ns(now_ns, engine->device.source.refresh_ns));
	for (const struct xpmu_tap *tap = taps; tap < taps + count; tap++) {
		const struct xpmu_total *total = &engine->channels[tap->counter].total;

		statuses[tap->slot] =
			xpmu_total_view(total, &tap->mark, now_ns, stale_ns, &values[tap->slot]);
		if (details)
			xpmu_total_detail(total, &tap->mark, now_ns, &details[tap->slot]);
	}
	pthread_mutex_unlock(&engine->lock);
}
