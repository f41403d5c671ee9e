// SPDX-License-Identifier: GPL-2.0-only
/* A whole kernel provider. Its "hardware" is the kernel's tick count and its count of CPUs. */
#include <linux/cpumask.h>
#include <linux/jiffies.h>
#include <linux/module.h>

#include "driver/provider.h"

enum {
	TICKS,
	CPUS
};

static const struct xpmu_counter_desc counters[] = {
	[TICKS] = { "ticks", "Timer ticks", .max = U32_MAX, .max_rate = 1000000 },
	[CPUS] = { "cpus", "CPUs online", .kind = XPMU_KIND_GAUGE },
};

static int example_read(void *priv, struct xpmu_batch *batch)
{
	for (unsigned int i = 0; i < batch->count; i++) {
		struct xpmu_reading *reading = &batch->readings[i];

		reading->raw = reading->counter == TICKS ? (u32)jiffies : num_online_cpus();
	}
	return 0;
}

static const struct xpmu_source_ops ops = { .read = example_read };
static const struct xpmu_source source = {
	.id = { .provider = "example", .driver = KBUILD_MODNAME, .gpu = "none" },
	.ops = &ops,
	.counters = counters,
	.nr_counters = ARRAY_SIZE(counters),
};

static struct xpmu_device *device;

static int __init example_init(void)
{
	device = xpmu_device_register(&source, NULL);
	return PTR_ERR_OR_ZERO(device);
}
module_init(example_init);

static void __exit example_exit(void)
{
	xpmu_device_unregister(device);
}
module_exit(example_exit);

MODULE_DESCRIPTION("Example of an xpmu provider");
MODULE_LICENSE("GPL");
