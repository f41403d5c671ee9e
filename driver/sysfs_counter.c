// SPDX-License-Identifier: GPL-2.0-only
/* /sys/class/xpmu/DEVICE/counters/COUNTER */
#include <linux/kobject.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "access.h"
#include "compat.h"
#include "model/names.h"
#include "sysfs.h"

/* Sysfs does not say when its reader leaves, so a read keeps the counter counting this long. */
#define LINGER (10 * HZ)

/**
 * struct xpmu_counter_sysfs - a counter's folder
 * @kobj: the folder.
 * @counter: whose.
 * @lock: covers the fields below, and is taken before the device's locks.
 * @claim: held from a read of "value" until @expiry.
 * @mark: the total at the first of those reads.
 * @expiry: drops @claim.
 */
struct xpmu_counter_sysfs {
	struct kobject kobj;
	struct xpmu_counter *counter;
	struct mutex lock; /* see above */
	struct xpmu_claim claim;
	struct xpmu_mark mark;
	struct delayed_work expiry;
};

static struct xpmu_counter_sysfs *to_sysfs(struct kobject *kobj)
{
	return container_of(kobj, struct xpmu_counter_sysfs, kobj);
}

#define SPEC_ATTR(name, format, value)                                                           \
	static ssize_t name##_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf) \
	{                                                                                        \
		struct xpmu_counter *counter = to_sysfs(kobj)->counter;                          \
		ssize_t length;                                                                  \
                                                                                                 \
		mutex_lock(&counter->device->mutex);                                             \
		length = sysfs_emit(buf, format "\n", value);                                    \
		mutex_unlock(&counter->device->mutex);                                           \
		return length;                                                                   \
	}                                                                                        \
	static struct kobj_attribute name##_attr = __ATTR_RO(name)

SPEC_ATTR(description, "%s", counter->spec.description);
SPEC_ATTR(unit, "%s", counter->spec.unit);
SPEC_ATTR(scale, "%d", counter->spec.scale);
SPEC_ATTR(kind, "%s", xpmu_kind_names[counter->spec.kind]);
SPEC_ATTR(scope, "%s", xpmu_scope_names[counter->spec.scope]);
SPEC_ATTR(supported, "%d", counter->supported);

static ssize_t enable_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", READ_ONCE(to_sysfs(kobj)->counter->enabled));
}

static ssize_t enable_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			    size_t count)
{
	bool enabled;
	int error = xpmu_may_administer() ? kstrtobool(buf, &enabled) : -EPERM;

	if (error)
		return error;
	xpmu_counter_set_enabled(to_sysfs(kobj)->counter, enabled);
	return count;
}

static struct kobj_attribute enable_attr = __ATTR_RW(enable);

static u8 read_value(struct xpmu_counter_sysfs *sysfs, bool first, u64 *value)
{
	struct xpmu_counter *counter = sysfs->counter;
	struct xpmu_device *device = counter->device;
	unsigned long flags;
	u8 status;

	if (first || READ_ONCE(device->refresh_ns))
		xpmu_engine_sync(device);
	flags = xpmu_device_lock(device, xpmu_clock_ns());
	xpmu_device_read(device, &counter, 1);
	if (first)
		xpmu_total_mark(&counter->total, &sysfs->mark, false, device->now_ns);
	status = xpmu_total_view(&counter->total, &sysfs->mark, device->now_ns,
				 xpmu_device_stale_ns(device), value);
	xpmu_device_unlock(device, flags);
	return status;
}

/* A binary attribute, because only those are told who opened them. */
static ssize_t value_read(struct file *file, struct kobject *kobj, XPMU_BIN_ATTRIBUTE *attr,
			  char *buf, loff_t offset, size_t size)
{
	struct xpmu_counter_sysfs *sysfs = to_sysfs(kobj);
	int result = 0;
	u64 value = 0;
	bool first;

	if (!xpmu_opener_may_count(file))
		return -EACCES;
	if (offset)
		return 0;
	/* A file has no task to follow. */
	if (sysfs->counter->spec.scope == XPMU_SCOPE_TASK)
		return -EOPNOTSUPP;

	if (mutex_lock_killable(&sysfs->lock))
		return -EINTR;
	first = !sysfs->claim.counter;
	if (first)
		result = xpmu_claim_add(&sysfs->claim, sysfs->counter, 0);
	if (!result) {
		result = read_value(sysfs, first, &value);
		mod_delayed_work(xpmu_workqueue, &sysfs->expiry, LINGER);
	}
	mutex_unlock(&sysfs->lock);

	if (result < 0)
		return result;
	if (result >= XPMU_STATUS_ASLEEP)
		result = snprintf(buf, size, "- %s\n", xpmu_status_names[result]);
	else
		result = snprintf(buf, size, "%llu %s\n", value, xpmu_status_names[result]);
	/* Half a number would pass for a smaller one. */
	return result < size ? result : -EMSGSIZE;
}

static struct bin_attribute value_attr = {
	.attr = { .name = "value", .mode = 0444 },
	.read = value_read,
};

static void expire(struct work_struct *work)
{
	struct xpmu_counter_sysfs *sysfs =
		container_of(work, struct xpmu_counter_sysfs, expiry.work);

	mutex_lock(&sysfs->lock);
	if (sysfs->claim.counter && !delayed_work_pending(&sysfs->expiry))
		xpmu_claim_remove(&sysfs->claim);
	mutex_unlock(&sysfs->lock);
}

static struct attribute *counter_attrs[] = {
	&enable_attr.attr, &description_attr.attr, &unit_attr.attr,	 &scale_attr.attr,
	&kind_attr.attr,   &scope_attr.attr,	   &supported_attr.attr, NULL,
};
ATTRIBUTE_GROUPS(counter);

static void release_folder(struct kobject *kobj)
{
	kfree(to_sysfs(kobj));
}

static const struct kobj_type counter_type = {
	.release = release_folder,
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = counter_groups,
};

int xpmu_sysfs_add_counter(struct xpmu_counter *counter)
{
	struct xpmu_counter_sysfs *sysfs = kzalloc(sizeof(*sysfs), GFP_KERNEL);
	int error;

	if (!sysfs)
		return -ENOMEM;
	sysfs->counter = counter;
	mutex_init(&sysfs->lock);
	INIT_DELAYED_WORK(&sysfs->expiry, expire);
	counter->sysfs = sysfs;
	error = kobject_init_and_add(&sysfs->kobj, &counter_type,
				     xpmu_sysfs_counters_folder(counter->device), "%s",
				     counter->spec.name);
	if (error) {
		/* It has no folder to delete. */
		kobject_put(&sysfs->kobj);
		return error;
	}
	error = sysfs_create_bin_file(&sysfs->kobj, &value_attr);
	if (error)
		xpmu_sysfs_remove_counter(counter);
	return error;
}

void xpmu_sysfs_remove_counter(struct xpmu_counter *counter)
{
	struct xpmu_counter_sysfs *sysfs = counter->sysfs;

	kobject_del(&sysfs->kobj);
	cancel_delayed_work_sync(&sysfs->expiry);
	expire(&sysfs->expiry.work);
	kobject_put(&sysfs->kobj);
}
