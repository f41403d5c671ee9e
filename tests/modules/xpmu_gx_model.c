// SPDX-License-Identifier: GPL-2.0-only
/*
 * The gx provider's own source, compiled against a model of the command processor in place of the
 * kernel's register accessors. The model knows registers and FIFO commands, and no metric.
 */
#include <linux/io.h>
#include <linux/math64.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/uaccess.h>

#include "driver/provider.h"
#include "gx_model.h"

#define MODEL_BASE 0x0c000000
#define GATHER_BYTES 32

static DEFINE_RAW_SPINLOCK(model_lock);
static struct gx_model_state model;
static struct gx_model_signal planted[GX_MODEL_CODES];
static unsigned int nr_planted;
static u64 load_ns, clock_ns;
static u8 fifo[1024];
static size_t fifo_size;

static void model_count(unsigned int number, u64 amount)
{
	u64 sum = model.counters[number] + amount;

	model.counters[number] = model.sticks ? min_t(u64, sum, U32_MAX) : sum;
}

static u32 model_code(unsigned int unit)
{
	return unit == CP_20 ? model.selectors[unit] >> 4 & 15 : model.selectors[unit];
}

static bool model_is_selected(const struct gx_model_signal *signal)
{
	/* Code 5 of the request selector takes in codes 2 to 4. */
	return signal->code == model_code(signal->unit) ||
	       (signal->unit == MMIO_06 && model_code(MMIO_06) == 5);
}

/* Selections of one set that are in use together add up, which would show in the rates. */
static void model_run(u64 span_ns)
{
	for (const struct gx_model_signal *signal = planted; signal < planted + nr_planted;
	     signal++) {
		for (unsigned int i = 0; i < 2 && model_is_selected(signal); i++)
			model_count((signal->unit >= BP_67 ? 2 : 0) + i,
				    div_u64((load_ns + span_ns) * signal->rates[i], NSEC_PER_SEC) -
					    div_u64(load_ns * signal->rates[i], NSEC_PER_SEC));
	}
	load_ns = (load_ns + span_ns) % NSEC_PER_SEC;
}

static unsigned long model_enter(void) __acquires(&model_lock)
{
	unsigned long flags;
	u64 now_ns;

	raw_spin_lock_irqsave(&model_lock, flags);
	now_ns = ktime_get_ns();
	if (model.steady)
		model_run(now_ns - clock_ns);
	clock_ns = now_ns;
	return flags;
}

static void model_leave(unsigned long flags) __releases(&model_lock)
{
	raw_spin_unlock_irqrestore(&model_lock, flags);
}

static u16 model_read(const void __iomem *address)
{
	unsigned long flags = model_enter(), offset = (__force unsigned long)address - MODEL_BASE;
	u16 value = 0;

	model.accesses++;
	if (offset >= 0x40 && offset <= 0x4e && !(offset & 1)) {
		value = model.counters[(offset - 0x40) / 4] >> (offset & 2 ? 16 : 0);
		model_count((offset - 0x40) / 4, model.step_per_read);
	} else {
		model.violations++;
	}
	model_leave(flags);
	return value;
}

static void model_write(u16 value, void __iomem *address)
{
	unsigned long flags = model_enter(), offset = (__force unsigned long)address - MODEL_BASE;

	model.accesses++;
	if (offset == 0x04 && value == 4) {
		memset(model.counters, 0, sizeof(model.counters));
		model.clears++;
	} else if (offset == 0x06) {
		model.selectors[MMIO_06] = value;
	} else {
		model.violations++;
	}
	model_leave(flags);
}

static u32 big_endian_at(const u8 *bytes)
{
	return (u32)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

/* Returns the command's size, or 0 if not all of it is there. */
static size_t model_execute(const u8 *command, size_t available)
{
	size_t size = *command == 0x61 ? 5 : *command == 0x08 ? 6 : *command == 0x10 ? 9 : 1;
	u32 value;

	if (size > available)
		return 0;
	value = size > 1 ? big_endian_at(command + size - 4) : 0;
	if (*command == 0x61 && value >> 24 == 0x23)
		model.selectors[BP_23] = value & 0xffffff;
	else if (*command == 0x61 && value >> 24 == 0x24)
		model.selectors[BP_24] = value & 0xffffff;
	else if (*command == 0x61 && value >> 24 == 0x67)
		model.selectors[BP_67] = value & 0xffffff;
	else if (*command == 0x08 && command[1] == 0x20)
		model.selectors[CP_20] = value;
	else if (*command == 0x10 && big_endian_at(command + 1) == 0x1006)
		model.selectors[XF_1006] = value;
	else if (*command)
		model.violations++;
	return size;
}

static ssize_t model_fifo_write(struct file *file, const char __user *from, size_t size,
				loff_t *position)
{
	unsigned long flags;
	u8 bytes[128];

	if (size > sizeof(bytes) || copy_from_user(bytes, from, size))
		return -EINVAL;
	flags = model_enter();
	size = min(size, sizeof(fifo) - fifo_size);
	memcpy(fifo + fifo_size, bytes, size);
	fifo_size += size;
	model_leave(flags);
	return size;
}

/* The GPU is as late as it can be: it runs only when waited for, and sees only whole lines. */
static int model_fifo_sync(struct file *file, loff_t start, loff_t end, int data_only)
{
	static size_t executed;
	unsigned long flags = model_enter();
	size_t size, visible = round_down(fifo_size, GATHER_BYTES);

	while (executed < visible && (size = model_execute(fifo + executed, visible - executed)))
		executed += size;
	size = round_down(executed, GATHER_BYTES);
	fifo_size -= size;
	executed -= size;
	memmove(fifo, fifo + size, fifo_size);
	model_leave(flags);
	return 0;
}

static long model_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	union {
		struct gx_model_state state;
		struct gx_model_signal signal;
	} data;
	size_t size = min_t(size_t, _IOC_SIZE(command), sizeof(data));
	unsigned long flags;
	int error = 0;

	if (copy_from_user(&data, (void __user *)argument, size))
		return -EFAULT;
	flags = model_enter();
	if (command == GX_MODEL_GET)
		data.state = model;
	else if (command == GX_MODEL_SET)
		model = data.state;
	else if (command == GX_MODEL_UPROOT)
		nr_planted = 0;
	else if (command == GX_MODEL_RUN)
		model_run(argument);
	else if (command == GX_MODEL_PLANT && nr_planted < GX_MODEL_CODES &&
		 data.signal.unit < GX_MODEL_UNITS)
		planted[nr_planted++] = data.signal;
	else
		error = -EINVAL;
	model_leave(flags);
	if (command == GX_MODEL_GET && copy_to_user((void __user *)argument, &data, size))
		return -EFAULT;
	return error;
}

static struct resource *model_get_resource(struct platform_device *pdev, unsigned int type,
					   unsigned int index)
{
	static struct resource registers = { .start = MODEL_BASE, .end = MODEL_BASE + 0x7f };

	return &registers;
}

static void __iomem *model_ioremap(struct device *dev, unsigned long start, size_t size)
{
	return (__force void __iomem *)start;
}

static struct xpmu_device *register_simulated(struct device *dev, struct xpmu_source *source,
					      void *priv)
{
	source->flags |= XPMU_DEVICE_SIMULATED;
	return devm_xpmu_device_register(dev, source, priv);
}

#undef ioread16be
#undef iowrite16be
#undef module_platform_driver
#define ioread16be model_read
#define iowrite16be model_write
#define platform_get_resource model_get_resource
#define devm_ioremap model_ioremap
#define devm_xpmu_device_register register_simulated
#define module_platform_driver(driver) static_assert(sizeof(driver))

#include "driver/providers/gx.c"
#include "driver/providers/gx_metrics.c"
#include "driver/providers/gx_owner.c"

static const struct file_operations model_fops = {
	.owner = THIS_MODULE,
	.write = model_fifo_write,
	.fsync = model_fifo_sync,
	.unlocked_ioctl = model_ioctl,
};

static struct miscdevice model_chardev = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &model_fops,
};

static struct platform_device *model_device;

static int __init model_init(void)
{
	int error = misc_register(&model_chardev);

	if (error)
		return error;
	/* Leave the device tree's node to the real driver. */
	gx_driver.driver.of_match_table = NULL;
	model_device = platform_device_register_simple(KBUILD_MODNAME, 0, NULL, 0);
	error = PTR_ERR_OR_ZERO(model_device) ?: platform_driver_register(&gx_driver);
	if (error) {
		platform_device_unregister(model_device);
		misc_deregister(&model_chardev);
	}
	return error;
}
module_init(model_init);

static void __exit model_exit(void)
{
	platform_driver_unregister(&gx_driver);
	platform_device_unregister(model_device);
	misc_deregister(&model_chardev);
}
module_exit(model_exit);
