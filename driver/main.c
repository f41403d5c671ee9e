// SPDX-License-Identifier: GPL-2.0-only
/* xpmu: GPU and CPU performance counters behind perf, ioctl and sysfs. */
#include <linux/module.h>

#include "chardev.h"
#include "device.h"
#include "providers/builtin.h"
#include "sysfs.h"

struct workqueue_struct *xpmu_workqueue;

static int __init xpmu_init(void)
{
	int error;

	/* Each device can have a worker stuck in its provider, and must still have its watchdog. */
	xpmu_workqueue = alloc_workqueue("xpmu", WQ_UNBOUND | WQ_HIGHPRI, 2 * XPMU_MAX_DEVICES);
	if (!xpmu_workqueue)
		return -ENOMEM;
	error = xpmu_sysfs_init();
	if (error)
		goto destroy_workqueue;
	error = xpmu_cpu_init();
	if (error)
		goto exit_registry;
	error = xpmu_drm_init();
	if (error)
		goto exit_cpu;
	error = xpmu_chardev_init();
	if (error)
		goto exit_drm;
	return 0;

exit_drm:
	xpmu_drm_exit();
exit_cpu:
	xpmu_cpu_exit();
exit_registry:
	xpmu_registry_exit();
	xpmu_sysfs_exit();
destroy_workqueue:
	destroy_workqueue(xpmu_workqueue);
	return error;
}
module_init(xpmu_init);

static void __exit xpmu_exit(void)
{
	xpmu_chardev_exit();
	xpmu_drm_exit();
	xpmu_cpu_exit();
	xpmu_registry_exit();
	xpmu_sysfs_exit();
	destroy_workqueue(xpmu_workqueue);
}
module_exit(xpmu_exit);

MODULE_DESCRIPTION("GPU and CPU performance counters behind perf, ioctl and sysfs");
MODULE_LICENSE("GPL");
