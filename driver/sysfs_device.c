// SPDX-License-Identifier: GPL-2.0-only
/* /sys/class/xpmu/DEVICE */
#include <linux/device.h>
#include <linux/slab.h>

#include "access.h"
#include "model/names.h"
#include "safe_mode.h"
#include "sysfs.h"

struct xpmu_device_sysfs {
	struct device *dev;
	struct kobject *counters;
};

static struct class xpmu_class = { .name = "xpmu" };

#define INFO_ATTR(name, format, value)                                                           \
	static ssize_t name##_show(struct device *dev, struct device_attribute *attr, char *buf) \
	{                                                                                        \
		struct xpmu_device_info info;                                                    \
                                                                                                 \
		xpmu_device_describe(dev_get_drvdata(dev), &info);                               \
		return sysfs_emit(buf, format "\n", value);                                      \
	}                                                                                        \
	static DEVICE_ATTR_RO(name)

INFO_ATTR(state, "%s", xpmu_state_names[info.state]);
INFO_ATTR(reason, "%s", info.reason);
INFO_ATTR(evidence, "%s", xpmu_evidence_names[info.evidence]);
INFO_ATTR(provider, "%s", info.id.provider);
/* To udev, "driver" is a link. */
INFO_ATTR(driver_name, "%s", info.id.driver);
INFO_ATTR(model, "%s", info.id.model);
INFO_ATTR(version, "%s", info.id.version);
INFO_ATTR(gpu, "%s", info.id.gpu);
INFO_ATTR(instance, "%s", info.id.instance);
INFO_ATTR(refresh_ns, "%llu", info.refresh_ns);
INFO_ATTR(simulated, "%d", !!(info.flags & XPMU_DEVICE_SIMULATED));

static ssize_t mode_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct xpmu_device *device = dev_get_drvdata(dev);

	return sysfs_emit(buf, "%s\n", xpmu_mode_names[READ_ONCE(device->mode)]);
}

static ssize_t mode_store(struct device *dev, struct device_attribute *attr, const char *buf,
			  size_t count)
{
	int result = xpmu_may_administer() ? xpmu_mode_parse(buf) : -EPERM;

	if (result >= 0)
		result = xpmu_device_set_mode(dev_get_drvdata(dev), result);
	return result ?: count;
}
static DEVICE_ATTR_RW(mode);

static struct attribute *device_attrs[] = {
	&dev_attr_state.attr,
	&dev_attr_reason.attr,
	&dev_attr_mode.attr,
	&dev_attr_evidence.attr,
	&dev_attr_provider.attr,
	&dev_attr_driver_name.attr,
	&dev_attr_model.attr,
	&dev_attr_version.attr,
	&dev_attr_gpu.attr,
	&dev_attr_instance.attr,
	&dev_attr_refresh_ns.attr,
	&dev_attr_simulated.attr,
	NULL,
};
ATTRIBUTE_GROUPS(device);

int xpmu_sysfs_add_device(struct xpmu_device *device)
{
	struct xpmu_device_sysfs *sysfs = kzalloc(sizeof(*sysfs), GFP_KERNEL);
	int error = -ENOMEM;

	if (!sysfs)
		return error;
	sysfs->dev = device_create_with_groups(&xpmu_class, NULL, 0, device, device_groups, "%s",
					       device->name);
	if (IS_ERR(sysfs->dev)) {
		error = PTR_ERR(sysfs->dev);
		goto free;
	}
	sysfs->counters = kobject_create_and_add("counters", &sysfs->dev->kobj);
	if (!sysfs->counters)
		goto unregister;
	device->sysfs = sysfs;
	return 0;

unregister:
	device_unregister(sysfs->dev);
free:
	kfree(sysfs);
	return error;
}

void xpmu_sysfs_remove_device(struct xpmu_device *device)
{
	kobject_put(device->sysfs->counters);
	device_unregister(device->sysfs->dev);
	kfree(device->sysfs);
}

void xpmu_sysfs_announce(struct xpmu_device *device)
{
	kobject_uevent(&device->sysfs->dev->kobj, KOBJ_CHANGE);
}

struct kobject *xpmu_sysfs_counters_folder(struct xpmu_device *device)
{
	return device->sysfs->counters;
}

int xpmu_sysfs_init(void)
{
	return class_register(&xpmu_class);
}

void xpmu_sysfs_exit(void)
{
	class_unregister(&xpmu_class);
}
