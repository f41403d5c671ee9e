// SPDX-License-Identifier: GPL-2.0-only
/* Any block of memory-mapped counters that the device tree describes. */
#include <linux/bitmap.h>
#include <linux/clk.h>
#include <linux/io.h>
#include <linux/mod_devicetable.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/pm_runtime.h>
#include <linux/swab.h>

#include "mmio.h"

static u64 swap_if_needed(const struct mmio_block *block, u64 value, u32 io_width)
{
	return block->big_endian ? swab64(value) >> (64 - 8 * io_width) : value;
}

u64 mmio_read_register(const struct mmio_block *block, u32 offset, u32 io_width)
{
	void __iomem *address = block->registers + offset;

	switch (io_width) {
	case 1:
		return readb(address);
	case 2:
		return swap_if_needed(block, readw(address), 2);
#ifdef CONFIG_64BIT
	case 8:
		return swap_if_needed(block, readq(address), 8);
#endif
	default:
		return swap_if_needed(block, readl(address), 4);
	}
}

static void update_register(const struct mmio_block *block, u32 offset, u32 mask, u64 value)
{
	void __iomem *address = block->registers + offset;

	/* One that is written whole is not read, so it may be write-only. */
	if (mask != GENMASK_ULL(8 * block->io_width - 1, 0))
		value |= mmio_read_register(block, offset, block->io_width) & ~(u64)mask;
	value = swap_if_needed(block, value, block->io_width);

	switch (block->io_width) {
	case 1:
		writeb(value, address);
		break;
	case 2:
		writew(value, address);
		break;
#ifdef CONFIG_64BIT
	case 8:
		writeq(value, address);
		break;
#endif
	default:
		writel(value, address);
	}
}

static void run_sequence(const struct mmio_block *block, const struct mmio_sequence *sequence)
{
	for (unsigned int i = 0; i < sequence->count; i++) {
		const struct mmio_write *write = &sequence->writes[i];

		update_register(block, write->offset, write->mask, write->value);
	}
}

static int mmio_start(void *priv, char *reason)
{
	struct mmio_block *block = priv;
	int error = pm_runtime_resume_and_get(block->dev);

	if (error) {
		snprintf(reason, XPMU_TEXT_SIZE, "it cannot be powered up (error %d)", error);
		return error;
	}
	error = clk_bulk_prepare_enable(block->nr_clocks, block->clocks);
	if (error) {
		snprintf(reason, XPMU_TEXT_SIZE, "its clocks cannot be enabled (error %d)", error);
		pm_runtime_put(block->dev);
		return error;
	}
	run_sequence(block, &block->enable);
	return 0;
}

static void mmio_stop(void *priv)
{
	struct mmio_block *block = priv;

	run_sequence(block, &block->disable);
	clk_bulk_disable_unprepare(block->nr_clocks, block->clocks);
	pm_runtime_put_sync(block->dev);
}

static int mmio_read(void *priv, struct xpmu_batch *batch)
{
	const struct mmio_block *block = priv;

	for (unsigned int i = 0; i < batch->count; i++) {
		struct xpmu_reading *reading = &batch->readings[i];

		reading->raw = mmio_read_field(block, block->rows[reading->counter].field);
	}
	return 0;
}

static int mmio_select(void *priv, unsigned int bank_number, unsigned int slot_number, int counter)
{
	struct mmio_block *block = priv;
	const struct mmio_bank *bank = &block->banks[bank_number - 1];
	const struct mmio_slot *slot = &bank->slots[slot_number];
	u32 event = bank->idle_event;

	if (counter >= 0) {
		block->rows[counter].field = &slot->field;
		event = block->rows[counter].event;
	} else if (!bank->has_idle_event) {
		return 0;
	}
	update_register(block, slot->select_offset, slot->select_mask,
			event << __ffs(slot->select_mask));
	return 0;
}

static const struct xpmu_source_ops mmio_ops = {
	.start = mmio_start,
	.stop = mmio_stop,
	.read = mmio_read,
	.select = mmio_select,
};

static int mmio_probe(struct platform_device *pdev)
{
	struct xpmu_source source = {
		.id = { .provider = "mmio", .driver = KBUILD_MODNAME },
		.ops = &mmio_ops,
	};
	struct device *dev = &pdev->dev;
	struct resource *resource;
	struct mmio_block *block;
	int error;

	block = devm_kzalloc(dev, sizeof(*block), GFP_KERNEL);
	if (!block)
		return -ENOMEM;
	block->dev = dev;
	platform_set_drvdata(pdev, block);

	/* This fails if another driver has claimed the registers. */
	block->registers = devm_platform_get_and_ioremap_resource(pdev, 0, &resource);
	if (IS_ERR(block->registers))
		return PTR_ERR(block->registers);
	block->size = resource_size(resource);

	error = mmio_parse(block, &source);
	if (error)
		return error;
	block->nr_clocks = devm_clk_bulk_get_all(dev, &block->clocks);
	if (block->nr_clocks < 0)
		return dev_err_probe(dev, block->nr_clocks, "cannot get its clocks\n");
	error = devm_pm_runtime_enable(dev);
	if (error)
		return error;

	block->device = devm_xpmu_device_register(dev, &source, block);
	if (IS_ERR(block->device))
		return dev_err_probe(dev, PTR_ERR(block->device), "xpmu refuses it\n");
	return 0;
}

/* Registers without power can hang the bus, and come back with their enable bits lost. */
static int mmio_suspend(struct device *dev)
{
	struct mmio_block *block = dev_get_drvdata(dev);
	DECLARE_BITMAP(all, XPMU_MAX_COUNTERS);

	bitmap_fill(all, XPMU_MAX_COUNTERS);
	xpmu_device_withhold(block->device, all);
	return 0;
}

static int mmio_resume(struct device *dev)
{
	struct mmio_block *block = dev_get_drvdata(dev);

	xpmu_device_withhold(block->device, NULL);
	return 0;
}

static DEFINE_SIMPLE_DEV_PM_OPS(mmio_pm_ops, mmio_suspend, mmio_resume);

static const struct of_device_id mmio_of_match[] = { { .compatible = "xpmu,mmio-counters" }, {} };
MODULE_DEVICE_TABLE(of, mmio_of_match);

static struct platform_driver mmio_driver = {
	.probe = mmio_probe,
	.driver = {
		.name = KBUILD_MODNAME,
		.of_match_table = mmio_of_match,
		.pm = pm_sleep_ptr(&mmio_pm_ops),
	},
};
module_platform_driver(mmio_driver);

MODULE_DESCRIPTION("xpmu provider for counter blocks described in the device tree");
MODULE_LICENSE("GPL");
