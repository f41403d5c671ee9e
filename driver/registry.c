// SPDX-License-Identifier: GPL-2.0-only
/* The list of devices, and the coming and going of their providers. */
#include <linux/device.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/slab.h>

#include "device.h"
#include "pmu.h"
#include "providers/builtin.h"
#include "safe_mode.h"
#include "sysfs.h"

#define DEFAULT_SLICE_NS (10 * NSEC_PER_MSEC)

/* Covers the growth of the list, the devices' providers, and the safe-mode settings. */
DEFINE_MUTEX(xpmu_registry_lock);

static struct xpmu_device *devices[XPMU_MAX_DEVICES];
static unsigned int nr_devices;

unsigned int xpmu_nr_devices(void)
{
	/* Pairs with the release in create_device(). */
	return smp_load_acquire(&nr_devices);
}

struct xpmu_device *xpmu_device_find(u32 number)
{
	if (number >= xpmu_nr_devices())
		return NULL;
	return devices[array_index_nospec(number, XPMU_MAX_DEVICES)];
}

struct xpmu_counter *xpmu_counter_find(struct xpmu_device *device, u32 number)
{
	if (!device || number >= xpmu_device_nr_counters(device))
		return NULL;
	return device->counters[array_index_nospec(number, XPMU_MAX_COUNTERS)];
}

static struct xpmu_counter *find_counter_by_name(struct xpmu_device *device, const char *name)
{
	struct xpmu_counter *counter;

	xpmu_for_each_counter(counter, device) {
		if (!strcmp(counter->spec.name, name))
			return counter;
	}
	return NULL;
}

static struct xpmu_counter *create_counter(struct xpmu_device *device,
					   const struct xpmu_counter_spec *spec)
{
	struct xpmu_counter *counter;
	int error;

	if (device->nr_counters == XPMU_MAX_COUNTERS)
		return ERR_PTR(-ENOSPC);
	counter = kzalloc(sizeof(*counter), GFP_KERNEL);
	if (!counter)
		return ERR_PTR(-ENOMEM);
	counter->device = device;
	counter->number = device->nr_counters;
	counter->enabled = true;
	counter->spec = *spec;

	error = xpmu_sysfs_add_counter(counter);
	if (error)
		goto free;
	error = xpmu_pmu_add_counter(counter);
	if (error)
		goto remove_sysfs;

	mutex_lock(&device->mutex);
	device->counters[counter->number] = counter;
	/* Pairs with the acquire in xpmu_device_nr_counters(). */
	smp_store_release(&device->nr_counters, counter->number + 1);
	mutex_unlock(&device->mutex);
	return counter;

remove_sysfs:
	xpmu_sysfs_remove_counter(counter);
free:
	kfree(counter);
	return ERR_PTR(error);
}

/* Whether readers who began under one description can go on under the other. */
static bool same_meaning(const struct xpmu_counter_spec *a, const struct xpmu_counter_spec *b)
{
	return (a->kind == XPMU_KIND_GAUGE) == (b->kind == XPMU_KIND_GAUGE) && a->bank == b->bank &&
	       a->scale == b->scale && !strcmp(a->unit, b->unit);
}

static int bind_counter(struct xpmu_counter *counter, const struct xpmu_counter_spec *spec,
			bool supported)
{
	struct xpmu_device *device = counter->device;
	unsigned long flags;

	lockdep_assert_held(&device->mutex);
	if (counter->row < device->nr_rows && device->rows[counter->row] == counter)
		return -EEXIST;
	if (counter->spec.scope != spec->scope)
		return -EINVAL;
	if (counter->users && !same_meaning(&counter->spec, spec))
		return -EBUSY;
	if (spec->scope == XPMU_SCOPE_TASK && !counter->task_count) {
		counter->task_count = alloc_percpu(u64);
		if (!counter->task_count)
			return -ENOMEM;
	}

	flags = xpmu_device_lock(device, xpmu_clock_ns());
	counter->spec = *spec;
	counter->mux.bank = spec->bank;
	counter->row = device->nr_rows++;
	WRITE_ONCE(device->rows[counter->row], counter);
	WRITE_ONCE(counter->supported, supported);
	WRITE_ONCE(counter->withheld, false);
	xpmu_total_configure(&counter->total, spec, device->refresh_ns);
	xpmu_device_unlock(device, flags);
	return counter->row;
}

static int check_row(const struct xpmu_source_ops *ops, const u8 *slots,
		     const struct xpmu_counter_desc *desc, struct xpmu_counter_spec *spec)
{
	int error = xpmu_spec_from_desc(spec, desc);

	if (error)
		return error;
	if (spec->scope == XPMU_SCOPE_DEVICE && !ops->read)
		return -EINVAL;
	if (spec->bank && (!ops->select || !slots[spec->bank - 1]))
		return -EINVAL;
	return 0;
}

/* Returns the row's index. */
static int add_row(struct xpmu_device *device, const struct xpmu_counter_desc *desc)
{
	struct xpmu_counter_spec spec;
	struct xpmu_counter *counter;
	int result;

	lockdep_assert_held(&xpmu_registry_lock);
	result = check_row(device->ops, device->mux.slots, desc, &spec);
	if (result)
		return result;
	counter = find_counter_by_name(device, spec.name) ?: create_counter(device, &spec);
	if (IS_ERR(counter))
		return PTR_ERR(counter);

	mutex_lock(&device->mutex);
	result = bind_counter(counter, &spec, !desc->unsupported);
	mutex_unlock(&device->mutex);
	return result;
}

int xpmu_device_add_counter(struct xpmu_device *device, const struct xpmu_counter_desc *desc)
{
	int row;

	mutex_lock(&xpmu_registry_lock);
	row = add_row(device, desc);
	mutex_unlock(&xpmu_registry_lock);
	xpmu_device_reconsider(device);
	return row;
}
EXPORT_SYMBOL_GPL(xpmu_device_add_counter);

static void name_device(struct xpmu_device *device)
{
	const char *provider = device->id.provider;
	unsigned int index = 0;

	for (unsigned int i = 0; i < nr_devices; i++)
		index += !strcmp(devices[i]->id.provider, provider);
	device->is_cpu = !index && !strcmp(provider, XPMU_CPU_PROVIDER);
	if (device->is_cpu)
		strscpy(device->name, provider, sizeof(device->name));
	else
		snprintf(device->name, sizeof(device->name), "%s_%u", provider, index);
}

static struct xpmu_device *create_device(const struct xpmu_identity *id)
{
	struct xpmu_device *device;
	int error;

	if (nr_devices == XPMU_MAX_DEVICES)
		return ERR_PTR(-ENOSPC);
	device = kvzalloc(sizeof(*device), GFP_KERNEL);
	if (!device)
		return ERR_PTR(-ENOMEM);
	raw_spin_lock_init(&device->lock);
	mutex_init(&device->mutex);
	INIT_LIST_HEAD(&device->mux.claims);
	BLOCKING_INIT_NOTIFIER_HEAD(&device->watchers);
	xpmu_engine_init(device);
	device->number = nr_devices;
	device->id = *id;
	name_device(device);

	error = xpmu_sysfs_add_device(device);
	if (error)
		goto free;
	error = xpmu_pmu_add_device(device);
	if (error)
		goto remove_sysfs;

	devices[device->number] = device;
	/* Pairs with the acquire in xpmu_nr_devices(). */
	smp_store_release(&nr_devices, device->number + 1);
	return device;

remove_sysfs:
	xpmu_sysfs_remove_device(device);
	xpmu_engine_drain(device);
free:
	kvfree(device);
	return ERR_PTR(error);
}

static struct xpmu_device *find_device_by_identity(const struct xpmu_identity *id)
{
	for (unsigned int i = 0; i < nr_devices; i++) {
		const struct xpmu_identity *known = &devices[i]->id;

		if (!strcmp(known->provider, id->provider) && !strcmp(known->gpu, id->gpu) &&
		    !strcmp(known->instance, id->instance))
			return devices[i];
	}
	return NULL;
}

/* Finds what it can before a device is made, as that would stay. */
static int check_source(const struct xpmu_source *source, const struct xpmu_source_ops *ops)
{
	struct xpmu_counter_spec spec;
	int error = xpmu_identity_check(&source->id);

	if (source->nr_counters > XPMU_MAX_COUNTERS)
		return -ENOSPC;
	if (source->refresh_ns &&
	    (source->refresh_ns < XPMU_MIN_REFRESH_NS || source->refresh_ns > XPMU_MAX_REFRESH_NS))
		return -EINVAL;
	if (source->slice_ns && source->slice_ns < XPMU_MIN_REFRESH_NS)
		return -EINVAL;
	for (unsigned int bank = 0; bank < XPMU_MAX_BANKS; bank++) {
		if (source->slots[bank] > XPMU_MAX_SLOTS)
			return -EINVAL;
	}
	for (unsigned int row = 0; !error && row < source->nr_counters; row++) {
		error = check_row(ops, source->slots, &source->counters[row], &spec);
		for (unsigned int other = 0; !error && other < row; other++) {
			if (!strcmp(source->counters[other].name, spec.name))
				error = -EINVAL;
		}
	}
	return error;
}

static int attach_provider(struct xpmu_device *device, const struct xpmu_source *source,
			   const struct xpmu_source_ops *ops, void *priv)
{
	struct xpmu_counter *counter;
	unsigned long flags;

	mutex_lock(&device->mutex);
	flags = xpmu_device_lock(device, 0);
	device->ops = ops;
	device->priv = priv;
	device->refresh_ns = source->refresh_ns;
	device->slice_ns = source->slice_ns ?: DEFAULT_SLICE_NS;
	device->failures = 0;
	WRITE_ONCE(device->engine.paced, false);
	memset(&device->quarantine, 0, sizeof(device->quarantine));
	xpmu_device_unlock(device, flags);
	device->id = source->id;
	device->flags = source->flags;
	device->evidence = xpmu_safe_mode_evidence(&source->id);
	memcpy(device->mux.slots, source->slots, sizeof(source->slots));
	device->nr_rows = 0;
	xpmu_for_each_counter(counter, device)
		WRITE_ONCE(counter->supported, false);
	mutex_unlock(&device->mutex);

	for (unsigned int i = 0; i < source->nr_counters; i++) {
		int row = add_row(device, &source->counters[i]);

		if (row < 0) {
			device->ops = NULL;
			return row;
		}
	}

	mutex_lock(&device->mutex);
	WRITE_ONCE(device->present, true);
	mutex_unlock(&device->mutex);
	return 0;
}

struct xpmu_device *xpmu_device_register(const struct xpmu_source *source, void *priv)
{
	static const struct xpmu_source_ops no_ops;
	const struct xpmu_source_ops *ops = source->ops ?: &no_ops;
	struct xpmu_device *device;
	int error = check_source(source, ops);

	if (error)
		return ERR_PTR(error);

	mutex_lock(&xpmu_registry_lock);
	device = find_device_by_identity(&source->id) ?: create_device(&source->id);
	if (IS_ERR(device))
		error = PTR_ERR(device);
	else
		error = device->ops ? -EEXIST : attach_provider(device, source, ops, priv);
	mutex_unlock(&xpmu_registry_lock);
	if (error)
		return ERR_PTR(error);

	xpmu_device_reconsider(device);
	xpmu_sysfs_announce(device);
	return device;
}
EXPORT_SYMBOL_GPL(xpmu_device_register);

void xpmu_device_unregister(struct xpmu_device *device)
{
	mutex_lock(&device->mutex);
	WRITE_ONCE(device->present, false);
	mutex_unlock(&device->mutex);
	xpmu_device_reconsider(device);
	xpmu_engine_drain(device);

	/* Only now may a successor come. */
	mutex_lock(&xpmu_registry_lock);
	device->ops = NULL;
	mutex_unlock(&xpmu_registry_lock);
	xpmu_sysfs_announce(device);
}
EXPORT_SYMBOL_GPL(xpmu_device_unregister);

static void unregister_action(void *device)
{
	xpmu_device_unregister(device);
}

struct xpmu_device *devm_xpmu_device_register(struct device *parent,
					      const struct xpmu_source *source, void *priv)
{
	struct xpmu_device *device = xpmu_device_register(source, priv);
	int error;

	if (IS_ERR(device))
		return device;
	error = devm_add_action_or_reset(parent, unregister_action, device);
	return error ? ERR_PTR(error) : device;
}
EXPORT_SYMBOL_GPL(devm_xpmu_device_register);

static void destroy_device(struct xpmu_device *device)
{
	struct xpmu_counter *counter;

	xpmu_for_each_counter(counter, device) {
		xpmu_pmu_remove_counter(counter);
		xpmu_sysfs_remove_counter(counter);
	}
	xpmu_pmu_remove_device(device);
	xpmu_sysfs_remove_device(device);
	xpmu_engine_drain(device);
	xpmu_for_each_counter(counter, device) {
		free_percpu(counter->task_count);
		kfree(counter);
	}
	kvfree(device);
}

void xpmu_registry_exit(void)
{
	unsigned int count;

	/* The module's parameters can be written until after it has exited. */
	mutex_lock(&xpmu_registry_lock);
	count = nr_devices;
	WRITE_ONCE(nr_devices, 0);
	mutex_unlock(&xpmu_registry_lock);

	while (count--)
		destroy_device(devices[count]);
}
