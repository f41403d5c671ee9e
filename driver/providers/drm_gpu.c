// SPDX-License-Identifier: GPL-2.0-only
/* One GPU as a device: its counters, and those of its rings as they appear. */
#include <linux/ctype.h>
#include <linux/printk.h>
#include <linux/slab.h>

#include "drm.h"

#define FIRST_RING_COUNTER (XPMU_DRM_TASK_JOBS + 1)

/* No value's name ends in another's, so different rings' counters cannot get the same name. */
static const struct xpmu_counter_desc counters[FIRST_RING_COUNTER] = {
	[XPMU_DRM_JOBS] = {
		.name = "jobs",
		.description = "Jobs submitted",
	},
	[XPMU_DRM_JOBS_DONE] = {
		.name = "jobs_done",
		.description = "Jobs finished without an error",
	},
	[XPMU_DRM_JOBS_FAILED] = {
		.name = "jobs_failed",
		.description = "Jobs killed, dropped or finished with an error",
	},
	[XPMU_DRM_JOBS_IN_FLIGHT] = {
		.name = "jobs_in_flight",
		.description = "Jobs handed to the GPU and not yet finished",
		.kind = XPMU_KIND_GAUGE,
	},
	[XPMU_DRM_BUSY_NS] = {
		.name = "busy_ns",
		.description = "Time with at least one job in flight",
		.unit = "ns",
	},
	[XPMU_DRM_LATENCY_NS] = {
		.name = "latency_ns",
		.description = "Time from submission to finish, summed over jobs_done",
		.unit = "ns",
	},
	[XPMU_DRM_TASK_JOBS] = {
		.name = "task_jobs",
		.description = "Jobs submitted by the target and its children",
		.scope = XPMU_SCOPE_TASK,
	},
};

static_assert(FIRST_RING_COUNTER + XPMU_DRM_MAX_RINGS * XPMU_DRM_NR_VALUES <= XPMU_MAX_COUNTERS);

static int gpu_start(void *priv, char *reason)
{
	struct xpmu_drm_gpu *gpu = priv;
	int error;

	/* Probes first, so that every job's events are seen without a gap from some point on. */
	error = xpmu_drm_probes_attach(gpu);
	if (error) {
		scnprintf(reason, XPMU_TEXT_SIZE, "cannot attach to the kernel's tracepoints: %pe",
			  ERR_PTR(error));
		return error;
	}
	error = xpmu_drm_tracker_start(&gpu->tracker);
	if (error) {
		strscpy(reason, "no memory for the table of jobs", XPMU_TEXT_SIZE);
		xpmu_drm_probes_detach(gpu);
	}
	return error;
}

static void gpu_stop(void *priv)
{
	struct xpmu_drm_gpu *gpu = priv;

	xpmu_drm_probes_detach(gpu);
	xpmu_drm_tracker_stop(&gpu->tracker);
}

static int gpu_read(void *priv, struct xpmu_batch *batch)
{
	struct xpmu_drm_tracker *tracker = &((struct xpmu_drm_gpu *)priv)->tracker;

	for (unsigned int i = 0; i < batch->count; i++) {
		struct xpmu_drm_ledger *ledger = &tracker->whole;
		unsigned int value = batch->readings[i].counter;

		if (value >= FIRST_RING_COUNTER) {
			value -= FIRST_RING_COUNTER;
			ledger = &tracker->rings[value / XPMU_DRM_NR_VALUES].ledger;
			value %= XPMU_DRM_NR_VALUES;
		}
		xpmu_drm_ledger_read(tracker, ledger, value, batch->now_ns, &batch->readings[i]);
	}
	return 0;
}

static const struct xpmu_source_ops gpu_ops = {
	.start = gpu_start,
	.stop = gpu_stop,
	.read = gpu_read,
};

static int add_ring_counter(struct xpmu_drm_gpu *gpu, const char *ring, unsigned int value)
{
	struct xpmu_counter_desc desc = counters[value];
	char name[XPMU_NAME_SIZE], description[XPMU_TEXT_SIZE];
	char label[XPMU_DRM_RING_NAME_SIZE] = "";
	char shown[XPMU_DRM_RING_NAME_SIZE] = "";
	unsigned int rank = 1;
	int result;

	for (size_t i = 0; ring[i]; i++) {
		shown[i] = isascii(ring[i]) && isprint(ring[i]) ? ring[i] : '?';
		label[i] = isalnum(shown[i]) ? tolower(shown[i]) : '_';
	}
	scnprintf(description, sizeof(description), "%s, on ring %s", desc.description, shown);
	desc.name = name;
	desc.description = description;

	/* Rings are published whole and in turn, so all of one's counters get the same rank. */
	scnprintf(name, sizeof(name), "ring_%s_%s", label, counters[value].name);
	while ((result = xpmu_device_add_counter(gpu->device, &desc)) == -EEXIST)
		scnprintf(name, sizeof(name), "ring_%s_%u_%s", label, ++rank, counters[value].name);
	return result;
}

static void publish_rings(struct work_struct *work)
{
	struct xpmu_drm_gpu *gpu = container_of(work, struct xpmu_drm_gpu, tracker.ring_work);
	/* Pairs with the release in find_ring(). */
	unsigned int wanted = smp_load_acquire(&gpu->tracker.nr_rings) * XPMU_DRM_NR_VALUES;

	mutex_lock(&gpu->lock);
	while (gpu->device && gpu->nr_ring_counters < wanted) {
		unsigned int next = gpu->nr_ring_counters;
		const char *ring = gpu->tracker.rings[next / XPMU_DRM_NR_VALUES].name;
		int result = add_ring_counter(gpu, ring, next % XPMU_DRM_NR_VALUES);

		/* A counter's place says what it is, so none can be skipped. */
		if (result < 0) {
			pr_warn_ratelimited("xpmu: cannot add the counters of ring %s of %s: %pe\n",
					    ring, gpu->id.gpu, ERR_PTR(result));
			break;
		}
		gpu->nr_ring_counters++;
	}
	mutex_unlock(&gpu->lock);
}

static void withdraw(struct xpmu_drm_gpu *gpu)
{
	lockdep_assert_held(&gpu->lock);
	if (!gpu->device)
		return;
	xpmu_device_unregister(gpu->device);
	WRITE_ONCE(gpu->device, NULL);
	gpu->nr_ring_counters = 0;
}

/* The table says what is unsupported, since perf could not show it as a reading's status. */
static void register_device(struct xpmu_drm_gpu *gpu)
{
	struct xpmu_counter_desc table[ARRAY_SIZE(counters)];
	struct xpmu_source source = {
		.id = gpu->id,
		.ops = &gpu_ops,
		.counters = table,
		.nr_counters = ARRAY_SIZE(table),
	};
	struct xpmu_device *device;

	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		bool needs_end = i != XPMU_DRM_JOBS && i != XPMU_DRM_TASK_JOBS;

		table[i] = counters[i];
		table[i].unsupported = !gpu->countable || (needs_end && gpu->submissions_only);
	}
	device = xpmu_device_register(&source, gpu);
	if (IS_ERR(device))
		pr_warn("xpmu: cannot add GPU %s: %pe\n", gpu->id.gpu, device);
	else
		WRITE_ONCE(gpu->device, device);
}

void xpmu_drm_gpu_publish(struct xpmu_drm_gpu *gpu, bool countable)
{
	mutex_lock(&gpu->lock);
	if (!gpu->device || gpu->countable != countable) {
		withdraw(gpu);
		gpu->countable = countable;
		register_device(gpu);
	}
	mutex_unlock(&gpu->lock);
}

struct xpmu_drm_gpu *xpmu_drm_gpu_alloc(void)
{
	struct xpmu_drm_gpu *gpu = kvzalloc(sizeof(*gpu), GFP_KERNEL);

	if (!gpu)
		return NULL;
	mutex_init(&gpu->lock);
	raw_spin_lock_init(&gpu->tracker.lock);
	INIT_WORK(&gpu->tracker.ring_work, publish_rings);
	return gpu;
}

void xpmu_drm_gpu_free(struct xpmu_drm_gpu *gpu)
{
	mutex_lock(&gpu->lock);
	withdraw(gpu);
	mutex_unlock(&gpu->lock);
	cancel_work_sync(&gpu->tracker.ring_work);
	mutex_destroy(&gpu->lock);
	kvfree(gpu);
}
