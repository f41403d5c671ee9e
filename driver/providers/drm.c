// SPDX-License-Identifier: GPL-2.0-only
/* Finds the GPUs in the DRM device class, without linking against DRM. */
#include <drm/drm_device.h>
#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_sysfs.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/property.h>
#include <linux/slab.h>

#include "builtin.h"
#include "driver/compat.h"
#include "driver/model/policy.h"
#include "drm.h"

/* Drivers that do anything but run named schedulers on their own device. */
static const struct quirk {
	const char *driver;
	const char *core_driver;
	bool emits_fences;
	bool submissions_only;
	bool numbered_rings;
} quirks[] = {
	/* Its one DRM device stands for all cores. */
	{ "etnaviv", .core_driver = "etnaviv-gpu" },
	/* The device hands finished work back in batches, and keeps the last while it idles. */
	{ "qxl", .emits_fences = true, .submissions_only = true },
	{ "virtio_gpu", .emits_fences = true },
	/* Each client's queue is a scheduler, named by class of engine and a serial number. */
	{ "xe", .numbered_rings = true },
	{},
};

/* The class's own lock covers this: it is held in every call of the interface. */
static LIST_HEAD(gpus);

static const struct quirk *quirk_of(const struct drm_device *drm)
{
	const struct quirk *quirk = quirks;

	while (quirk->driver && strcmp(quirk->driver, drm->driver->name))
		quirk++;
	return quirk;
}

/* The class also holds connectors, render nodes, and partitions that lead to another's device. */
static struct drm_device *drm_of_card(struct device *card)
{
	struct drm_minor *minor;

	if (!card->type || !card->type->name || strcmp(card->type->name, "drm_minor"))
		return NULL;
	minor = dev_get_drvdata(card);
	return minor == minor->dev->primary ? minor->dev : NULL;
}

static void identify(struct xpmu_identity *id, const struct drm_device *drm)
{
	const char *compatible;
	char *reserved;

	strscpy(id->provider, "drm", sizeof(id->provider));
	strscpy(id->driver, drm->driver->name, sizeof(id->driver));
	strscpy(id->gpu, dev_name(drm->dev), sizeof(id->gpu));
	scnprintf(id->version, sizeof(id->version), "%d.%d", drm->driver->major,
		  drm->driver->minor);
	if (dev_is_pci(drm->dev))
		scnprintf(id->model, sizeof(id->model), "%04x:%04x", to_pci_dev(drm->dev)->vendor,
			  to_pci_dev(drm->dev)->device);
	else if (!device_property_read_string(drm->dev, "compatible", &compatible))
		strscpy(id->model, compatible, sizeof(id->model));
	while ((reserved = strpbrk(id->model, "/;*")))
		*reserved = '_';
}

/* Decided now, since a GPU whose jobs never show would otherwise pass for an idle one. */
static enum xpmu_drm_source source_of(const struct drm_device *drm, const struct xpmu_identity *id)
{
	const struct module *module = drm->driver->fops ? drm->driver->fops->owner : NULL;
	bool listed = xpmu_allowlist_find(id) != XPMU_EVIDENCE_NONE;

	if (quirk_of(drm)->emits_fences)
		return XPMU_DRM_FENCES;
	if ((listed || module) && xpmu_drm_scheduler_serves(listed ? NULL : module))
		return XPMU_DRM_SCHEDULER;
	return XPMU_DRM_NO_SOURCE;
}

/* A fence names its driver but not its device. */
static bool is_countable(const struct xpmu_drm_gpu *gpu)
{
	const struct xpmu_drm_gpu *other;

	if (gpu->source != XPMU_DRM_FENCES)
		return gpu->source == XPMU_DRM_SCHEDULER;
	list_for_each_entry(other, &gpus, node) {
		if (other != gpu && !strcmp(other->id.driver, gpu->id.driver))
			return false;
	}
	return true;
}

static void publish_all(void)
{
	struct xpmu_drm_gpu *gpu;

	list_for_each_entry(gpu, &gpus, node)
		xpmu_drm_gpu_publish(gpu, is_countable(gpu));
}

static int add_card(struct device *card XPMU_CLASS_INTERFACE_REST)
{
	struct drm_device *drm = drm_of_card(card);
	struct xpmu_drm_gpu *gpu;

	/* A bare display, such as the firmware's at boot, would take the first GPU's number. */
	if (!drm || !(drm_core_check_feature(drm, DRIVER_RENDER) || quirk_of(drm)->emits_fences))
		return 0;
	gpu = xpmu_drm_gpu_alloc();
	if (!gpu)
		return -ENOMEM;

	identify(&gpu->id, drm);
	gpu->card = card;
	gpu->parent = drm->dev;
	gpu->source = source_of(drm, &gpu->id);
	gpu->submissions_only = quirk_of(drm)->submissions_only;
	gpu->core_driver = quirk_of(drm)->core_driver;
	gpu->tracker.numbered_rings = quirk_of(drm)->numbered_rings;
	list_add_tail(&gpu->node, &gpus);
	publish_all();
	return 0;
}

static void remove_card(struct device *card XPMU_CLASS_INTERFACE_REST)
{
	struct xpmu_drm_gpu *gpu;

	list_for_each_entry(gpu, &gpus, node) {
		if (gpu->card == card) {
			list_del(&gpu->node);
			xpmu_drm_gpu_free(gpu);
			publish_all();
			return;
		}
	}
}

static struct class_interface interface = {
	.add_dev = add_card,
	.remove_dev = remove_card,
};

/* Covers interface.class, which is set while the interface is registered. */
static DEFINE_MUTEX(interface_lock);

static void free_visitor(struct device *visitor)
{
	kfree(visitor);
}

typedef int join_fn(struct device *device);

/* DRM does not export its class, but shows it to a device that joins. */
static int join_class(join_fn *join)
{
	struct device *visitor = kzalloc(sizeof(*visitor), GFP_KERNEL);
	int error;

	if (!visitor)
		return -ENOMEM;
	visitor->init_name = "xpmu";
	visitor->release = free_visitor;
	dev_set_uevent_suppress(visitor, true);

	error = join(visitor);
	/* Without a class, DRM gave up before it initialised the device. */
	if (!visitor->class) {
		kfree(visitor);
		return error;
	}
	if (!error) {
		interface.class = visitor->class;
		device_del(visitor);
		error = class_interface_register(&interface);
	}
	put_device(visitor);
	return error;
}

/* Keeps its reference to drm.ko, which gives no notice before it destroys the class. */
static void watch_class(void)
{
	join_fn *join;
	int error;

	mutex_lock(&interface_lock);
	join = interface.class ? NULL : symbol_get(drm_class_device_register);
	error = join ? join_class(join) : 0;
	if (error) {
		pr_warn("xpmu: cannot look for GPUs: %pe\n", ERR_PTR(error));
		interface.class = NULL;
		symbol_put(drm_class_device_register);
	}
	mutex_unlock(&interface_lock);
}

static int module_changed(struct notifier_block *notifier, unsigned long state, void *module)
{
	if (state == MODULE_STATE_LIVE)
		watch_class();
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = module_changed };

int xpmu_drm_init(void)
{
	int error = register_module_notifier(&module_notifier);

	if (!error)
		watch_class();
	return error;
}

void xpmu_drm_exit(void)
{
	unregister_module_notifier(&module_notifier);
	if (interface.class) {
		class_interface_unregister(&interface);
		symbol_put(drm_class_device_register);
	}
}
