// SPDX-License-Identifier: GPL-2.0-only
/* The counters of the GameCube's and Wii's GPU, in the registers of its command processor. */
#include <linux/io.h>
#include <linux/mod_devicetable.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/property.h>
#include <linux/slab.h>

#include "gx.h"
#include "halves.h"

/* Registers are 16 bits wide and big-endian. */
#define CP_CLEAR 0x04
#define CP_CLEAR_METRICS 4
#define CP_PERF_SELECT 0x06
#define CP_COUNTER_LOW(n) (0x40 + 4 * (n))
#define CP_COUNTER_HIGH(n) (0x42 + 4 * (n))
#define CP_SIZE 0x50

/* Twice the Wii's clock, as nothing says that a counter steps at most once in a clock. */
#define MAX_RATE (2 * 243000000ULL)

/**
 * struct gx - the command processor
 * @registers: its registers.
 * @chosen: the metric of each set, or NULL.
 * @cleared: what our own clears have taken from each set's value. Only reads use it.
 */
struct gx {
	void __iomem *registers;
	const struct gx_metric *chosen[GX_SETS];
	u32 cleared[GX_SETS];
};

static u32 read_counter(struct gx *gx, unsigned int number)
{
	u16 high = ioread16be(gx->registers + CP_COUNTER_HIGH(number));
	u16 low = ioread16be(gx->registers + CP_COUNTER_LOW(number));

	return xpmu_join_halves(high, low, ioread16be(gx->registers + CP_COUNTER_HIGH(number)), 16);
}

/* Taken modulo 2^32, the weighted sum goes on smoothly when either counter wraps. */
static u32 read_metric(struct gx *gx, const struct gx_metric *metric, bool *full)
{
	unsigned int first = gx_set_of(metric->selector) * GX_COUNTERS_PER_SET;
	u32 sum = 0;

	for (unsigned int i = 0; i < GX_COUNTERS_PER_SET; i++) {
		u32 count = metric->weights[i] ? read_counter(gx, first + i) : 0;

		sum += metric->weights[i] * count;
		*full |= count == U32_MAX;
	}
	return sum;
}

/* The hardware can only clear both sets at once. */
static void clear_and_carry_on(struct gx *gx)
{
	bool full = false;

	for (unsigned int set = 0; set < GX_SETS; set++) {
		const struct gx_metric *metric = READ_ONCE(gx->chosen[set]);

		if (metric)
			gx->cleared[set] += read_metric(gx, metric, &full);
	}
	iowrite16be(CP_CLEAR_METRICS, gx->registers + CP_CLEAR);
}

static int gx_read(void *priv, struct xpmu_batch *batch)
{
	struct gx *gx = priv;

	for (unsigned int i = 0; i < batch->count; i++) {
		struct xpmu_reading *reading = &batch->readings[i];
		const struct gx_metric *metric = &gx_metrics[reading->counter];
		unsigned int set = gx_set_of(metric->selector);
		bool full = false;

		reading->status = gx_owner_status(set);
		if (reading->status == XPMU_STATUS_NOT_COUNTED)
			continue;
		reading->raw = (u32)(gx->cleared[set] + read_metric(gx, metric, &full));

		/* No source says whether the counters wrap or stick, so allow for both. */
		if (full) {
			reading->status = XPMU_STATUS_SATURATED;
			clear_and_carry_on(gx);
		}
	}
	return 0;
}

static u16 requests_code(const struct gx_metric *metric)
{
	return metric && metric->selector == GX_REQUESTS ? metric->code : 0;
}

static int gx_select(void *priv, unsigned int bank, unsigned int slot, int counter)
{
	const struct gx_metric *metric = counter < 0 ? NULL : &gx_metrics[counter];
	unsigned int set = bank - 1;
	struct gx *gx = priv;

	if (requests_code(gx->chosen[set]))
		iowrite16be(0, gx->registers + CP_PERF_SELECT);
	if (requests_code(metric))
		iowrite16be(requests_code(metric), gx->registers + CP_PERF_SELECT);
	WRITE_ONCE(gx->chosen[set], metric);
	gx_owner_request(set, metric);
	return 0;
}

static int gx_start(void *priv, char *reason)
{
	struct gx *gx = priv;

	/* Whoever used the GPU before Linux may have left a metric selected. */
	iowrite16be(0, gx->registers + CP_PERF_SELECT);
	gx_owner_watch(true);
	return 0;
}

/* Both sets are at NONE by now, which also resets them. */
static void gx_stop(void *priv)
{
	struct gx *gx = priv;

	gx_owner_watch(false);
	iowrite16be(CP_CLEAR_METRICS, gx->registers + CP_CLEAR);
}

static const struct xpmu_source_ops gx_ops = {
	.start = gx_start,
	.stop = gx_stop,
	.read = gx_read,
	.select = gx_select,
};

static struct xpmu_device *register_device(struct device *dev, struct gx *gx)
{
	struct xpmu_counter_desc *counters = kcalloc(GX_NR_METRICS, sizeof(*counters), GFP_KERNEL);
	struct xpmu_source source = {
		.id = { .provider = "gx", .driver = KBUILD_MODNAME },
		.ops = &gx_ops,
		.counters = counters,
		.nr_counters = GX_NR_METRICS,
		.slice_ns = GX_SLICE_NS,
		.slots = { 1, 1 },
	};
	struct xpmu_device *device;

	if (!counters)
		return ERR_PTR(-ENOMEM);
	for (unsigned int i = 0; i < GX_NR_METRICS; i++) {
		const struct gx_metric *metric = &gx_metrics[i];

		counters[i] = (struct xpmu_counter_desc){
			.name = metric->name,
			.description = metric->description,
			.max = U32_MAX,
			.max_rate = MAX_RATE * (metric->weights[0] + metric->weights[1]),
			.bank = gx_set_of(metric->selector) + 1,
		};
	}
	strscpy(source.id.model, device_get_match_data(dev) ?: "", sizeof(source.id.model));
	strscpy(source.id.gpu, dev_name(dev), sizeof(source.id.gpu));
	device = devm_xpmu_device_register(dev, &source, gx);
	kfree(counters);
	return device;
}

/* A console has one GPU, and gx_owner.c serves no more. */
static atomic_t bound;

static void mark_unbound(void *unused)
{
	atomic_set(&bound, 0);
}

static void detach_owner(void *unused)
{
	gx_owner_detach();
}

static int gx_probe(struct platform_device *pdev)
{
	struct resource *resource = platform_get_resource(pdev, IORESOURCE_MEM, 0);
	struct device *dev = &pdev->dev;
	struct xpmu_device *device;
	struct gx *gx;
	int error;

	if (!resource || resource_size(resource) < CP_SIZE)
		return dev_err_probe(dev, -EINVAL, "reg must cover %#x bytes\n", CP_SIZE);
	if (atomic_xchg(&bound, 1))
		return dev_err_probe(dev, -EBUSY, "there is a command processor already\n");
	error = devm_add_action_or_reset(dev, mark_unbound, NULL);
	if (error)
		return error;

	gx = devm_kzalloc(dev, sizeof(*gx), GFP_KERNEL);
	if (!gx)
		return -ENOMEM;
	/* Not claimed: the FIFO's owner needs the registers in between ours. */
	gx->registers = devm_ioremap(dev, resource->start, CP_SIZE);
	if (!gx->registers)
		return -ENOMEM;

	device = register_device(dev, gx);
	if (IS_ERR(device))
		return PTR_ERR(device);
	return gx_owner_attach(device) ?: devm_add_action_or_reset(dev, detach_owner, NULL);
}

static const struct of_device_id gx_of_match[] = {
	{ .compatible = "nintendo,hollywood-cp", .data = "hollywood" },
	{ .compatible = "nintendo,flipper-cp", .data = "flipper" },
	{}
};
MODULE_DEVICE_TABLE(of, gx_of_match);

static struct platform_driver gx_driver = {
	.probe = gx_probe,
	.driver = { .name = KBUILD_MODNAME, .of_match_table = gx_of_match },
};
module_platform_driver(gx_driver);

MODULE_DESCRIPTION("xpmu provider for the GPU of the GameCube and Wii");
MODULE_LICENSE("GPL");
