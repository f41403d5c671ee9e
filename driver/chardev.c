// SPDX-License-Identifier: GPL-2.0-only
#include <linux/compat.h>
#include <linux/file.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "access.h"
#include "account.h"
#include "chardev.h"
#include "device.h"
#include "sampler.h"
#include "usercopy.h"

static noinline_for_stack long describe_module(void __user *argument, size_t size)
{
	struct xpmu_info info = {
		.abi_version = XPMU_ABI_VERSION,
		.flags = (xpmu_may_count_cpu() ? XPMU_INFO_MAY_COUNT_CPU : 0) |
			 (xpmu_may_administer() ? XPMU_INFO_MAY_ADMINISTER : 0),
		.nr_devices = xpmu_nr_devices(),
		.max_counters = XPMU_MAX_COUNTERS,
		.max_sessions = xpmu_resource_limit(XPMU_RESOURCE_SESSIONS),
		.max_rate_hz = xpmu_resource_limit(XPMU_RESOURCE_RATE_HZ),
		.max_values_per_s = xpmu_resource_limit(XPMU_RESOURCE_VALUES_PER_S),
		.max_map_bytes = xpmu_resource_limit(XPMU_RESOURCE_MAP_BYTES),
		.min_period_ns = XPMU_MIN_PERIOD_NS,
		.max_task_events = xpmu_resource_limit(XPMU_RESOURCE_TASK_EVENTS),
	};

	return xpmu_copy_out(argument, size, &info, sizeof(info));
}

static noinline_for_stack long describe_device(void __user *argument, size_t size)
{
	struct xpmu_device_info info;
	struct xpmu_device *device;
	int error = xpmu_copy_in(&info, sizeof(info), argument, size);

	if (error)
		return error;
	if (info.pad)
		return -EINVAL;
	device = xpmu_device_find(info.device);
	if (!device)
		return -ENOENT;
	xpmu_device_describe(device, &info);
	return xpmu_copy_out(argument, size, &info, sizeof(info));
}

static noinline_for_stack long describe_counter(void __user *argument, size_t size)
{
	struct xpmu_counter_info info;
	struct xpmu_counter *counter;
	int error = xpmu_copy_in(&info, sizeof(info), argument, size);

	if (error)
		return error;
	if (info.pad)
		return -EINVAL;
	counter = xpmu_counter_find(xpmu_device_find(info.device), info.counter);
	if (!counter)
		return -ENOENT;
	mutex_lock(&counter->device->mutex);
	info.status = xpmu_counter_condition(counter);
	info.spec = counter->spec;
	mutex_unlock(&counter->device->mutex);
	return xpmu_copy_out(argument, size, &info, sizeof(info));
}

/* The descriptor appears only once nothing can fail. */
static long hand_over(struct file *file, void __user *argument, size_t user_size,
		      const void *results, size_t size)
{
	int fd;

	if (IS_ERR(file))
		return PTR_ERR(file);
	fd = xpmu_copy_out(argument, user_size, results, size) ?: get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		fput(file);
	else
		fd_install(fd, file);
	return fd;
}

static noinline_for_stack long open_session(void __user *argument, size_t size)
{
	struct xpmu_open args;
	int error = xpmu_may_count() ? xpmu_copy_in(&args, sizeof(args), argument, size) : -EACCES;

	if (error)
		return error;
	return hand_over(xpmu_session_file_create(&args), argument, size, &args, sizeof(args));
}

static noinline_for_stack long supply_device(void __user *argument, size_t size)
{
	struct xpmu_supply args;
	int error = xpmu_may_administer() ? xpmu_copy_in(&args, sizeof(args), argument, size) :
					    -EACCES;

	if (error)
		return error;
	return hand_over(xpmu_supply_file_create(&args), argument, size, &args, sizeof(args));
}

static long chardev_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	void __user *argument = (void __user *)arg;
	size_t size = _IOC_SIZE(command);

	switch (XPMU_IOC_ANY_SIZE(command)) {
	case XPMU_IOC_ANY_SIZE(XPMU_IOC_INFO):
		return describe_module(argument, size);
	case XPMU_IOC_ANY_SIZE(XPMU_IOC_DEVICE):
		return describe_device(argument, size);
	case XPMU_IOC_ANY_SIZE(XPMU_IOC_COUNTER):
		return describe_counter(argument, size);
	case XPMU_IOC_ANY_SIZE(XPMU_IOC_OPEN):
		return open_session(argument, size);
	case XPMU_IOC_ANY_SIZE(XPMU_IOC_SUPPLY):
		return supply_device(argument, size);
	default:
		return -ENOTTY;
	}
}

static int chardev_open(struct inode *inode, struct file *file)
{
	return xpmu_may_count() ? nonseekable_open(inode, file) : -EACCES;
}

static const struct file_operations chardev_fops = {
	.owner = THIS_MODULE,
	.open = chardev_open,
	.unlocked_ioctl = chardev_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice chardev = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "xpmu",
	.fops = &chardev_fops,
	/* No file mode can say "holds CAP_PERFMON", so chardev_open() decides. */
	.mode = 0666,
};

int xpmu_chardev_init(void)
{
	return misc_register(&chardev);
}

void xpmu_chardev_exit(void)
{
	misc_deregister(&chardev);
}
