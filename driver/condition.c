// SPDX-License-Identifier: GPL-2.0-only
/* Whether a counter can count, whether anybody wants it to, and the changes to either. */
#include "device.h"
#include "model/names.h"
#include "model/policy.h"
#include "safe_mode.h"

enum xpmu_mode xpmu_device_mode(const struct xpmu_device *device)
{
	enum xpmu_mode global = xpmu_global_mode(), own = READ_ONCE(device->mode);

	if (global == XPMU_MODE_OFF || own == XPMU_MODE_OFF)
		return XPMU_MODE_OFF;
	if (global == XPMU_MODE_FORCE || own == XPMU_MODE_FORCE || READ_ONCE(device->forced))
		return XPMU_MODE_FORCE;
	return XPMU_MODE_DEFAULT;
}

/* A failed start binds only those who asked for it, or nobody would come to try again. */
static bool is_quarantined(const struct xpmu_device *device)
{
	return READ_ONCE(device->quarantine.fault) &&
	       (READ_ONCE(device->users) || !READ_ONCE(device->quarantine.at_start));
}

enum xpmu_state xpmu_device_state(const struct xpmu_device *device)
{
	enum xpmu_state state;

	if (!READ_ONCE(device->present))
		return XPMU_STATE_GONE;
	state = xpmu_policy_state(xpmu_device_mode(device), READ_ONCE(device->evidence));
	if (state != XPMU_STATE_OFF && is_quarantined(device))
		return XPMU_STATE_QUARANTINED;
	if (state == XPMU_STATE_IDLE && READ_ONCE(device->users))
		return XPMU_STATE_ACTIVE;
	return state;
}

enum xpmu_status xpmu_counter_condition(const struct xpmu_counter *counter)
{
	enum xpmu_status status = xpmu_state_status(xpmu_device_state(counter->device));

	if (status != XPMU_STATUS_EXACT)
		return status;
	if (!READ_ONCE(counter->supported))
		return XPMU_STATUS_UNSUPPORTED;
	if (!READ_ONCE(counter->enabled))
		return XPMU_STATUS_DISABLED;
	return READ_ONCE(counter->withheld) ? XPMU_STATUS_NOT_COUNTED : XPMU_STATUS_EXACT;
}

bool xpmu_counter_is_wanted(const struct xpmu_counter *counter)
{
	lockdep_assert_held(&counter->device->mutex);
	return counter->users && xpmu_counter_condition(counter) == XPMU_STATUS_EXACT;
}

static void explain_quarantine(struct xpmu_device *device, char *text, size_t size)
{
	unsigned long flags = xpmu_device_lock(device, 0);
	struct xpmu_quarantine quarantine = device->quarantine;
	size_t used;

	xpmu_device_unlock(device, flags);
	used = scnprintf(text, size, "%s %s",
			 quarantine.counter ? quarantine.counter->spec.name : "the source",
			 quarantine.at_start ? "did not start" :
					       xpmu_fault_phrases[quarantine.fault]);
	if (quarantine.reason[0])
		used += scnprintf(text + used, size - used, ": %s", quarantine.reason);
	else if (quarantine.error)
		used += scnprintf(text + used, size - used, ": error %d", quarantine.error);
	if (!quarantine.at_start)
		scnprintf(text + used, size - used, "; to try again, write %s to %s/%s/mode",
			  xpmu_mode_names[device->mode], XPMU_CLASS_PATH, device->name);
}

static void explain(struct xpmu_device *device, enum xpmu_state state, char *text, size_t size)
{
	const struct xpmu_identity *id = &device->id;

	if (state == XPMU_STATE_QUARANTINED ||
	    (state == XPMU_STATE_IDLE && READ_ONCE(device->quarantine.at_start)))
		explain_quarantine(device, text, size);
	else if (state == XPMU_STATE_BLOCKED)
		scnprintf(
			text, size,
			"%s/%s/%s/%s is not on the allowlist; to try it, write force to %s/%s/mode",
			id->provider, id->driver, id->model, id->version, XPMU_CLASS_PATH,
			device->name);
	else if (state == XPMU_STATE_OFF && device->mode == XPMU_MODE_OFF)
		scnprintf(text, size, "its mode is off; write default to %s/%s/mode",
			  XPMU_CLASS_PATH, device->name);
	else if (state == XPMU_STATE_OFF)
		scnprintf(text, size, "the module's mode is off; write default to %s/mode",
			  XPMU_PARAMETERS_PATH);
	else if (state == XPMU_STATE_GONE && (device->flags & XPMU_DEVICE_SUPPLIED))
		scnprintf(text, size,
			  "xpmu daemon has stopped, or it has lost the GPU and logged why");
	else if (state == XPMU_STATE_GONE)
		scnprintf(text, size, "it was removed, or its driver was unbound");
}

void xpmu_device_describe(struct xpmu_device *device, struct xpmu_device_info *info)
{
	memset(info, 0, sizeof(*info));
	mutex_lock(&device->mutex);
	info->device = device->number;
	info->flags = device->flags;
	info->nr_counters = device->nr_counters;
	info->state = xpmu_device_state(device);
	info->mode = xpmu_device_mode(device);
	info->evidence = device->evidence;
	info->refresh_ns = device->refresh_ns;
	info->id = device->id;
	strscpy(info->name, device->name, sizeof(info->name));
	explain(device, info->state, info->reason, sizeof(info->reason));
	mutex_unlock(&device->mutex);
}

void xpmu_counter_stop(struct xpmu_counter *counter)
{
	enum xpmu_status condition = xpmu_counter_condition(counter);
	struct xpmu_device *device = counter->device;

	/* Readers keep what was counted up to this moment. */
	if (counter->users)
		xpmu_device_read(device, &counter, 1);
	xpmu_counter_set_live(counter, false);
	if (condition == XPMU_STATUS_NOT_COUNTED)
		xpmu_total_suspend(&counter->total, device->now_ns);
	else
		xpmu_total_pause(&counter->total, condition ?: XPMU_STATUS_NOT_COUNTED,
				 device->now_ns);
}

static void reconsider_counter(struct xpmu_counter *counter)
{
	struct xpmu_device *device = counter->device;
	unsigned long flags = xpmu_device_lock(device, xpmu_clock_ns());

	if (!xpmu_counter_is_wanted(counter))
		xpmu_counter_stop(counter);
	else if (!counter->live && !counter->total.waiting)
		xpmu_total_pause(&counter->total, XPMU_STATUS_NOT_COUNTED, device->now_ns);
	xpmu_device_unlock(device, flags);
}

static void reconsider_counters(struct xpmu_device *device)
{
	struct xpmu_counter *counter;

	xpmu_for_each_counter(counter, device)
		reconsider_counter(counter);
	xpmu_engine_notify(device);
}

void xpmu_device_reconsider(struct xpmu_device *device)
{
	mutex_lock(&device->mutex);
	reconsider_counters(device);
	mutex_unlock(&device->mutex);
	blocking_notifier_call_chain(&device->watchers, 0, NULL);
}

void xpmu_counter_set_enabled(struct xpmu_counter *counter, bool enabled)
{
	struct xpmu_device *device = counter->device;

	mutex_lock(&device->mutex);
	WRITE_ONCE(counter->enabled, enabled);
	mutex_unlock(&device->mutex);
	xpmu_device_reconsider(device);
	xpmu_engine_sync(device);
}

void xpmu_device_withhold(struct xpmu_device *device, const unsigned long *rows)
{
	mutex_lock(&device->mutex);
	for (unsigned int row = 0; row < device->nr_rows; row++)
		WRITE_ONCE(device->rows[row]->withheld, rows && test_bit(row, rows));
	mutex_unlock(&device->mutex);
	xpmu_device_reconsider(device);
	xpmu_engine_sync(device);
}
EXPORT_SYMBOL_GPL(xpmu_device_withhold);

static void lift_quarantine(struct xpmu_device *device)
{
	unsigned long flags = xpmu_device_lock(device, 0);

	WRITE_ONCE(device->quarantine.fault, XPMU_FAULT_NONE);
	device->quarantine.at_start = false;
	device->failures = 0;
	xpmu_device_unlock(device, flags);
}

int xpmu_device_set_mode(struct xpmu_device *device, enum xpmu_mode mode)
{
	bool hung;

	mutex_lock(&device->mutex);
	hung = READ_ONCE(device->quarantine.fault) == XPMU_FAULT_HANG &&
	       READ_ONCE(device->engine.in_call);
	WRITE_ONCE(device->mode, mode);
	if (!hung)
		lift_quarantine(device);
	mutex_unlock(&device->mutex);

	xpmu_device_reconsider(device);
	xpmu_engine_sync(device);
	return hung && mode != XPMU_MODE_OFF ? -EBUSY : 0;
}

void xpmu_device_force(struct xpmu_device *device, bool force)
{
	mutex_lock(&device->mutex);
	WRITE_ONCE(device->forced, device->forced + (force ? 1 : -1));
	mutex_unlock(&device->mutex);
	xpmu_device_reconsider(device);
}

int xpmu_claim_add_locked(struct xpmu_claim *claim, struct xpmu_counter *counter, u64 group)
{
	struct xpmu_device *device = counter->device;
	int error = 0;

	lockdep_assert_held(&device->mutex);
	claim->mux = (struct xpmu_mux_claim){ .counter = &counter->mux, .group = group };
	if (counter->mux.bank)
		error = xpmu_mux_add(&device->mux, &claim->mux);
	if (error)
		return error;

	claim->counter = counter;
	counter->users++;
	WRITE_ONCE(device->users, device->users + 1);
	if (READ_ONCE(device->quarantine.at_start)) {
		lift_quarantine(device);
		reconsider_counters(device);
	} else if (counter->users == 1 || counter->mux.bank) {
		reconsider_counter(counter);
		xpmu_engine_notify(device);
	}
	return 0;
}

int xpmu_claim_add(struct xpmu_claim *claim, struct xpmu_counter *counter, u64 group)
{
	int error;

	mutex_lock(&counter->device->mutex);
	error = xpmu_claim_add_locked(claim, counter, group);
	mutex_unlock(&counter->device->mutex);
	return error;
}

void xpmu_claim_remove(struct xpmu_claim *claim)
{
	struct xpmu_counter *counter = claim->counter;
	struct xpmu_device *device = counter->device;

	mutex_lock(&device->mutex);
	if (counter->mux.bank)
		xpmu_mux_remove(&claim->mux);
	WRITE_ONCE(device->users, device->users - 1);
	if (!--counter->users) {
		reconsider_counter(counter);
		xpmu_engine_notify(device);
	}
	mutex_unlock(&device->mutex);
	claim->counter = NULL;
}
