// SPDX-License-Identifier: LGPL-2.1-or-later
/* The provider for Arm's Mali GPUs: finds them, and turns their samples into totals. */
#include <stdlib.h>

#include "mali.h"

/*
 * A 32-bit counter cannot fill in this time: that takes 43 events a cycle at 2 GHz. A shorter one
 * costs more, since under panfrost each dump cleans the GPU's cache.
 */
#define REFRESH_NS (50 * XPMU_NS_PER_MS)

/* A full counter in every dump, so that saturation is reported and is never taken for a fault. */
#define MAX_INSTANCE_RATE ((1ULL << 32) * (XPMU_NS_PER_S / REFRESH_NS))

#define OLDEST_PRODUCT 0x0820

/* A platform device that is named so is a model, and its values are marked as made up. */
#define SIMULATED_PREFIX "simulated"

/**
 * struct mali - a device, whose table is its catalog's counters and then the constants
 * @gpu: open only while counting.
 * @catalog: the GPU's.
 * @table: borrows from @catalog.
 * @raw: for each row of @table, its total or level.
 * @is_broken: the last sample failed.
 * @sample: the last one.
 */
struct mali {
	struct mali_gpu gpu;
	struct xpmu_catalog *catalog;
	struct xpmu_counter_desc *table;
	__u64 *raw;
	bool is_broken;
	struct mali_sample sample;
};

static int explain(int error, char *reason)
{
	if (error)
		xpmu_set_reason(reason, "%s", xpmu_error());
	return error;
}

static int start_counting(struct mali_gpu *gpu)
{
	int error = xpmu_mali_open(gpu) ?: gpu->reader->start(gpu);

	if (error)
		xpmu_mali_close(gpu);
	return error;
}

static int mali_start(void *priv, char *reason)
{
	struct mali *mali = priv;

	mali->is_broken = false;
	return explain(start_counting(&mali->gpu), reason);
}

static void mali_stop(void *priv)
{
	struct mali *mali = priv;

	xpmu_mali_close(&mali->gpu);
}

/*
 * After a GPU reset, a session times out, is declared dead or fails a sample, according to the
 * driver. A new session mends them all. The first failure passes for a sample in which everything
 * was lost; more in a row are errors, so that a dead GPU does not read as an idle one.
 */
static int take_sample(struct mali *mali, bool *has_gap, char *reason)
{
	struct mali_sample *sample = &mali->sample;
	struct mali_gpu *gpu = &mali->gpu;
	bool was_broken = mali->is_broken;
	int error = gpu->fd < 0 ? start_counting(gpu) : 0;

	memset(sample, 0, sizeof(*sample));
	error = explain(error ?: gpu->reader->sample(gpu, sample), reason);
	mali->is_broken = error;
	*has_gap = error || was_broken || sample->follows_reset;
	if (!error || gpu->fd < 0)
		return error;

	xpmu_mali_close(gpu);
	if (error == -ENODEV)
		return error;
	memset(sample, 0, sizeof(*sample));
	return explain(start_counting(gpu), reason) ?: was_broken ? error : 0;
}

static enum xpmu_status status_of(const struct mali *mali,
				  const struct xpmu_catalog_counter *counter, bool has_gap)
{
	if (counter->index >= mali->gpu.block_words[counter->block])
		return XPMU_STATUS_UNSUPPORTED;
	if (mali->sample.saturated[counter->block][counter->index])
		return XPMU_STATUS_SATURATED;
	return has_gap ? XPMU_STATUS_ESTIMATED : XPMU_STATUS_EXACT;
}

static int mali_read(void *priv, struct xpmu_batch *batch)
{
	struct mali *mali = priv;
	const struct xpmu_catalog_counter *counters = mali->catalog->counters;
	unsigned int nr_counters = mali->catalog->nr_counters;
	bool has_gap;
	int error = take_sample(mali, &has_gap, batch->reason);

	if (error)
		return error;
	for (unsigned int i = 0; i < nr_counters; i++)
		mali->raw[i] += mali->sample.sums[counters[i].block][counters[i].index]
				<< counters[i].shift;
	for (unsigned int i = 0; i < batch->count; i++) {
		struct xpmu_reading *reading = &batch->readings[i];

		reading->raw = mali->raw[reading->counter];
		if (reading->counter < nr_counters)
			reading->status = status_of(mali, &counters[reading->counter], has_gap);
	}
	return 0;
}

static const struct xpmu_source_ops mali_ops = {
	.start = mali_start,
	.stop = mali_stop,
	.read = mali_read,
};

static void mali_release(void *priv)
{
	struct mali *mali = priv;

	xpmu_catalog_free(mali->catalog);
	free(mali->table);
	free(mali->raw);
	free(mali);
}

static int make_table(struct mali *mali, struct xpmu_source *source)
{
	const struct mali_gpu *gpu = &mali->gpu;
	unsigned int count = mali->catalog->nr_counters;
	__u64 *constants;

	mali->table = calloc(count + XPMU_NR_CONSTANTS, sizeof(*mali->table));
	mali->raw = calloc(count + XPMU_NR_CONSTANTS, sizeof(*mali->raw));
	if (!mali->table || !mali->raw)
		return xpmu_no_memory();
	for (unsigned int i = 0; i < count; i++) {
		const struct xpmu_catalog_counter *counter = &mali->catalog->counters[i];

		mali->table[i] = (struct xpmu_counter_desc){
			.name = counter->name,
			.description = counter->description,
			.unit = counter->unit,
			.max_rate = MAX_INSTANCE_RATE * xpmu_mali_instances(gpu, counter->block)
				    << counter->shift,
		};
	}
	memcpy(mali->table + count, xpmu_catalog_constants, sizeof(xpmu_catalog_constants));
	constants = mali->raw + count;
	constants[XPMU_CONSTANT_SHADER_CORES] = xpmu_mali_instances(gpu, XPMU_BLOCK_SHADER_CORE);
	constants[XPMU_CONSTANT_L2_SLICES] = gpu->l2_slices;
	constants[XPMU_CONSTANT_BUS_BYTES] = (1ULL << (gpu->l2_features >> 24)) / 8;
	source->counters = mali->table;
	source->nr_counters = count + XPMU_NR_CONSTANTS;
	return 0;
}

/* The hardware's own word outranks --gpu: another GPU's catalog would misname every counter. */
static bool choose_catalog(struct xpmu_discovery *discovery, struct mali *mali,
			   struct xpmu_identity *id)
{
	unsigned int product = mali->gpu.product;
	const char *name = xpmu_mali_product_name(product), *remedy;
	int error;

	if (name)
		snprintf(id->model, sizeof(id->model), "%s", name);
	else
		snprintf(id->model, sizeof(id->model), "unknown-%04x", product);
	if (product < OLDEST_PRODUCT) {
		xpmu_discovery_note(discovery, id->gpu, NULL,
				    "the counters of Mali-T604 to T760 cannot be read");
		return false;
	}
	if (!name && !discovery->gpu_model) {
		xpmu_discovery_note(
			discovery, id->gpu,
			"name its catalog with --catalog and --gpu, and use --mode force",
			"Mali product %#x is unknown", product);
		return false;
	}
	error = xpmu_catalog_load(discovery->catalog, name ?: discovery->gpu_model, &mali->catalog);
	remedy = "give --catalog the folder specification/database of Arm's libGPUCounters, or a "
		 "YAML catalog for this GPU";
	if (error)
		xpmu_discovery_note(discovery, id->gpu, error == -ENODEV ? remedy : NULL, "%s",
				    xpmu_error());
	return !error;
}

static void add_gpu(struct xpmu_discovery *discovery, struct xpmu_identity id, const char *node,
		    int (*identify)(struct mali_gpu *gpu))
{
	struct mali *mali = calloc(1, sizeof(*mali));
	struct xpmu_user_device device = {
		.source = { .id = id, .ops = &mali_ops, .refresh_ns = REFRESH_NS },
		.priv = mali,
		.release = mali_release,
	};
	int error;

	if (!mali) {
		xpmu_discovery_note(discovery, id.gpu, NULL, "out of memory");
		return;
	}
	snprintf(mali->gpu.node, sizeof(mali->gpu.node), "%.*s", XPMU_NAME_SIZE - 1, node);
	mali->gpu.identify = identify;
	if (!strncmp(id.gpu, SIMULATED_PREFIX, strlen(SIMULATED_PREFIX)))
		device.source.flags = XPMU_DEVICE_SIMULATED;
	error = xpmu_mali_open(&mali->gpu);
	/* The device is listed all the same, so that a running daemon has it once the gate opens. */
	if (!error && identify == xpmu_panfrost_identify && xpmu_panfrost_check_gate(&mali->gpu))
		xpmu_discovery_note(discovery, id.gpu, NULL, "%s", xpmu_error());
	xpmu_mali_close(&mali->gpu);
	memcpy(device.source.id.version, mali->gpu.version, sizeof(mali->gpu.version));

	if (!error && choose_catalog(discovery, mali, &device.source.id)) {
		error = make_table(mali, &device.source);
		if (!error) {
			xpmu_discovery_add(discovery, &device);
			return;
		}
	}
	if (error)
		xpmu_discovery_note(discovery, id.gpu, NULL, "%s", xpmu_error());
	mali_release(mali);
}

static void visit_drm_gpu(struct xpmu_discovery *discovery, const struct xpmu_gpu *gpu)
{
	if (!strcmp(gpu->id.driver, "panfrost"))
		add_gpu(discovery, gpu->id, gpu->render, xpmu_panfrost_identify);
	else if (!strcmp(gpu->id.driver, "panthor"))
		xpmu_discovery_note(
			discovery, gpu->id.gpu,
			"Arm's kbase driver has one; under panthor, the drm, fdinfo and "
			"sensors devices give jobs, busy time and clocks",
			"panthor has no interface to Mali's hardware counters yet");
}

static void visit_kbase_gpu(struct xpmu_discovery *discovery, const struct xpmu_gpu *gpu)
{
	add_gpu(discovery, gpu->id, gpu->render, xpmu_kbase_identify);
}

static void discover(struct xpmu_discovery *discovery)
{
	xpmu_gpu_for_each(discovery, visit_drm_gpu);
	xpmu_kbase_for_each(discovery, visit_kbase_gpu);
}

const struct xpmu_provider xpmu_mali_provider = { .name = "mali", .discover = discover };
