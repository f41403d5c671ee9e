// SPDX-License-Identifier: GPL-2.0-only
/*
 * GPUs for tests: real DRM devices on the real scheduler, whose jobs finish when they are told to.
 *
 * Write "VERB RING COUNT" to /sys/devices/platform/xpmu_sched_test.N/command. The write returns
 * when the scheduler has come to rest. A ring is made on first use, and has RING_DEPTH jobs in
 * flight at most. What follows a '#' is no part of its name, so that several can share one.
 */
#include <drm/drm_drv.h>
#include <drm/gpu_scheduler.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "driver/compat.h"

#define NR_GPUS 2
#define RING_DEPTH 4
#define CORE_DRIVER "etnaviv-gpu"

static char *driver = KBUILD_MODNAME;
module_param(driver, charp, 0444);
MODULE_PARM_DESC(driver,
		 "DRM driver to pose as; etnaviv has one device, and schedulers on another");

struct gpu {
	struct drm_device drm;
	/* Held through each command. */
	struct mutex lock;
	struct list_head rings;
};

struct ring {
	struct list_head node;
	char key[64];
	char name[64];
	struct drm_gpu_scheduler sched;
	struct drm_gpu_scheduler *sched_list;
	struct drm_sched_entity entity;
	u64 context;
	u64 seqno;
	/* Submitted, and not yet told to finish. */
	unsigned int nr_open;
	atomic_t nr_allocated;
	/* The fences of the jobs in flight, oldest first; under ring_lock. */
	struct dma_fence *in_flight[RING_DEPTH];
	unsigned int nr_in_flight;
};

struct job {
	struct drm_sched_job base;
	struct ring *ring;
};

static DEFINE_SPINLOCK(ring_lock);
static DEFINE_SPINLOCK(fence_lock);
static DECLARE_WAIT_QUEUE_HEAD(progress);
static struct platform_device *devices[NR_GPUS];
static struct platform_device *core;

static const char *fence_name(struct dma_fence *fence)
{
	return KBUILD_MODNAME;
}

static const struct dma_fence_ops fence_ops = {
	.get_driver_name = fence_name,
	.get_timeline_name = fence_name,
};

static struct dma_fence *run_job(struct drm_sched_job *base)
{
	struct dma_fence *fence = kzalloc(sizeof(*fence), GFP_KERNEL | __GFP_NOFAIL);
	struct ring *ring = container_of(base, struct job, base)->ring;

	dma_fence_init(fence, &fence_ops, &fence_lock, ring->context, ++ring->seqno);
	spin_lock(&ring_lock);
	ring->in_flight[ring->nr_in_flight++] = dma_fence_get(fence);
	spin_unlock(&ring_lock);
	wake_up(&progress);
	return fence;
}

static void free_job(struct drm_sched_job *base)
{
	struct job *job = container_of(base, struct job, base);
	struct ring *ring = job->ring;

	drm_sched_job_cleanup(base);
	kfree(job);
	atomic_dec(&ring->nr_allocated);
	wake_up(&progress);
}

static const struct drm_sched_backend_ops sched_ops = {
	.run_job = run_job,
	.free_job = free_job,
};

static void signal_oldest(struct ring *ring, int error)
{
	struct dma_fence *fence;

	wait_event(progress, READ_ONCE(ring->nr_in_flight));
	spin_lock(&ring_lock);
	fence = ring->in_flight[0];
	memmove(ring->in_flight, ring->in_flight + 1, --ring->nr_in_flight * sizeof(fence));
	spin_unlock(&ring_lock);
	if (error)
		dma_fence_set_error(fence, error);
	dma_fence_signal(fence);
	dma_fence_put(fence);
}

static void settle(struct ring *ring)
{
	unsigned int nr_running = min_t(unsigned int, ring->nr_open, RING_DEPTH);

	wait_event(progress, READ_ONCE(ring->nr_in_flight) == nr_running &&
				     atomic_read(&ring->nr_allocated) == ring->nr_open);
}

static int open_entity(struct ring *ring)
{
	return drm_sched_entity_init(&ring->entity, DRM_SCHED_PRIORITY_NORMAL, &ring->sched_list, 1,
				     NULL);
}

/* The jobs in flight finish, and the scheduler kills those that wait behind them. */
static void close_entity(struct ring *ring)
{
	drm_sched_entity_fini(&ring->entity);
	while (ring->nr_in_flight)
		signal_oldest(ring, 0);
	ring->nr_open = 0;
	settle(ring);
}

static int submit(struct ring *ring, unsigned int count)
{
	while (count--) {
		struct job *job = kzalloc(sizeof(*job), GFP_KERNEL);
		int error = job ? xpmu_sched_job_init(&job->base, &ring->entity) : -ENOMEM;

		if (error) {
			kfree(job);
			return error;
		}
		job->ring = ring;
		ring->nr_open++;
		atomic_inc(&ring->nr_allocated);
		drm_sched_job_arm(&job->base);
		drm_sched_entity_push_job(&job->base);
	}
	return 0;
}

static int end_jobs(struct ring *ring, unsigned int count, int error)
{
	if (count > ring->nr_open)
		return -ERANGE;
	ring->nr_open -= count;
	while (count--)
		signal_oldest(ring, error);
	return 0;
}

static int finish(struct ring *ring, unsigned int count)
{
	return end_jobs(ring, count, 0);
}

static int fail(struct ring *ring, unsigned int count)
{
	return end_jobs(ring, count, -EIO);
}

static int kill(struct ring *ring, unsigned int count)
{
	close_entity(ring);
	return open_entity(ring);
}

static void stop_hardware(struct ring *ring)
{
	drm_sched_stop(&ring->sched, NULL);
	while (ring->nr_in_flight)
		signal_oldest(ring, -ECANCELED);
}

static int reset(struct ring *ring, unsigned int count)
{
	stop_hardware(ring);
	drm_sched_resubmit_jobs(&ring->sched);
	xpmu_sched_start(&ring->sched);
	return 0;
}

/* Frees the jobs in flight, and never signals them. */
static int drop(struct ring *ring, unsigned int count)
{
	struct drm_sched_job *job, *next;

	if (ring->nr_open > RING_DEPTH)
		return -EBUSY;
	stop_hardware(ring);
	list_for_each_entry_safe(job, next, &ring->sched.pending_list, list) {
		list_del(&job->list);
		free_job(job);
	}
	xpmu_sched_start(&ring->sched);
	return kill(ring, 0);
}

static const struct {
	const char *name;
	int (*run)(struct ring *ring, unsigned int count);
} verbs[] = {
	{ "submit", submit }, { "finish", finish }, { "fail", fail },
	{ "kill", kill },     { "reset", reset },   { "drop", drop },
};

static struct ring *get_ring(struct gpu *gpu, const char *key)
{
	struct drm_sched_init_args args = {
		.ops = &sched_ops,
		.credit_limit = RING_DEPTH,
		.timeout = MAX_SCHEDULE_TIMEOUT,
		.dev = core ? &core->dev : gpu->drm.dev,
	};
	struct ring *ring;

	list_for_each_entry(ring, &gpu->rings, node) {
		if (!strcmp(ring->key, key))
			return ring;
	}
	ring = kzalloc(sizeof(*ring), GFP_KERNEL);
	if (!ring)
		return NULL;
	strscpy(ring->key, key, sizeof(ring->key));
	memcpy(ring->name, key, strcspn(key, "#"));
	ring->context = dma_fence_context_alloc(1);
	ring->sched_list = &ring->sched;
	args.name = ring->name;
	xpmu_sched_set_run_queues(&args);
	if (drm_sched_init(&ring->sched, &args))
		goto free;
	if (open_entity(ring))
		goto fini;
	list_add(&ring->node, &gpu->rings);
	return ring;

fini:
	drm_sched_fini(&ring->sched);
free:
	kfree(ring);
	return NULL;
}

static ssize_t command_store(struct device *dev, struct device_attribute *attr, const char *text,
			     size_t size)
{
	struct gpu *gpu = dev_get_drvdata(dev);
	unsigned int count = 0, i = 0;
	char verb[8], key[64];
	struct ring *ring;
	int error = -ENOMEM;

	if (sscanf(text, "%7s %63s %u", verb, key, &count) < 2)
		return -EINVAL;
	while (strcmp(verbs[i].name, verb)) {
		if (++i == ARRAY_SIZE(verbs))
			return -EINVAL;
	}

	mutex_lock(&gpu->lock);
	ring = get_ring(gpu, key);
	if (ring) {
		error = verbs[i].run(ring, count);
		settle(ring);
	}
	mutex_unlock(&gpu->lock);
	return error ?: size;
}
static DEVICE_ATTR_WO(command);

static void count_attached(struct tracepoint *tracepoint, void *count)
{
	if (str_has_prefix(tracepoint->name, "dma_fence_") && rcu_access_pointer(tracepoint->funcs))
		++*(unsigned int *)count;
}

/* How many of the fence tracepoints have a probe, which the kernel shows nowhere else. */
static ssize_t attached_show(struct device *dev, struct device_attribute *attr, char *text)
{
	unsigned int count = 0;

	for_each_kernel_tracepoint(count_attached, &count);
	return sysfs_emit(text, "%u\n", count);
}
static DEVICE_ATTR_RO(attached);

static struct attribute *gpu_attrs[] = { &dev_attr_command.attr, &dev_attr_attached.attr, NULL };
ATTRIBUTE_GROUPS(gpu);

static const struct file_operations fops = { .owner = THIS_MODULE };

static struct drm_driver drm_driver = {
	.driver_features = DRIVER_RENDER,
	.fops = &fops,
	.major = 1,
	.minor = 2,
};

static void remove_gpu(void *data)
{
	struct ring *ring, *next;
	struct gpu *gpu = data;

	drm_dev_unregister(&gpu->drm);
	list_for_each_entry_safe(ring, next, &gpu->rings, node) {
		close_entity(ring);
		drm_sched_fini(&ring->sched);
		kfree(ring);
	}
}

static int probe_gpu(struct platform_device *device)
{
	struct gpu *gpu = devm_drm_dev_alloc(&device->dev, &drm_driver, struct gpu, drm);
	int error;

	if (IS_ERR(gpu))
		return PTR_ERR(gpu);
	mutex_init(&gpu->lock);
	INIT_LIST_HEAD(&gpu->rings);
	platform_set_drvdata(device, gpu);
	error = drm_dev_register(&gpu->drm, 0);
	return error ?: devm_add_action_or_reset(&device->dev, remove_gpu, gpu);
}

static struct platform_driver gpu_driver = {
	.probe = probe_gpu,
	.driver = { .name = KBUILD_MODNAME, .dev_groups = gpu_groups },
};

static struct platform_driver core_driver = { .driver.name = CORE_DRIVER };
static struct platform_driver *const drivers[] = { &gpu_driver, &core_driver };

static void remove_all(void)
{
	for (int i = 0; i < NR_GPUS; i++)
		platform_device_unregister(devices[i]);
	platform_device_unregister(core);
	platform_unregister_drivers(drivers, ARRAY_SIZE(drivers));
}

static int add_device(struct platform_device **device, const char *name, int id)
{
	*device = platform_device_register_simple(name, id, NULL, 0);
	return PTR_ERR_OR_ZERO(*device);
}

static int __init sched_test_init(void)
{
	int error;

	drm_driver.name = driver;
	error = platform_register_drivers(drivers, ARRAY_SIZE(drivers));
	if (error)
		return error;
	if (!strcmp(driver, "etnaviv"))
		error = add_device(&core, CORE_DRIVER, 0);
	for (int i = 0; !error && i < (core ? 1 : NR_GPUS); i++)
		error = add_device(&devices[i], KBUILD_MODNAME, i);
	if (error)
		remove_all();
	return error;
}
module_init(sched_test_init);
module_exit(remove_all);

MODULE_DESCRIPTION("GPUs on the DRM scheduler, for xpmu's tests");
MODULE_LICENSE("GPL");
