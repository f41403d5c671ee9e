// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each GPU that is being read has its own set of probes. A job ends when its fence is signalled or
 * destroyed: the scheduler reports as done only what it ran, and not even all of that.
 */
#include <drm/gpu_scheduler.h>
#include <linux/device.h>
#include <linux/dma-fence.h>
#include <linux/module.h>
#include <linux/sysfs.h>
#include <linux/tracepoint.h>

#include "drm.h"

static bool owns_scheduler(const struct xpmu_drm_gpu *gpu, const struct drm_gpu_scheduler *sched)
{
	if (gpu->core_driver && sched->dev)
		return !strcmp(dev_driver_string(sched->dev), gpu->core_driver);
	return sched->dev == gpu->parent;
}

/* Not dma_fence_driver_name(), which hides the name from the moment of signalling. */
static bool owns_fence(const struct xpmu_drm_gpu *gpu, struct dma_fence *fence)
{
	const struct dma_fence_ops *ops;
	bool owns;

	rcu_read_lock();
	ops = READ_ONCE(fence->ops);
	owns = ops && !strcmp(ops->get_driver_name(fence), gpu->id.driver);
	rcu_read_unlock();
	return owns;
}

/* Not dma_fence_is_signaled(), which may call the driver. */
static bool is_signaled(const struct dma_fence *fence)
{
	return test_bit(DMA_FENCE_FLAG_SIGNALED_BIT, &fence->flags);
}

static void submit(struct xpmu_drm_gpu *gpu, struct dma_fence *fence, const char *ring)
{
	struct xpmu_device *device = READ_ONCE(gpu->device);

	xpmu_drm_job_submit(&gpu->tracker, fence, ring, gpu->source == XPMU_DRM_FENCES);
	if (device)
		xpmu_device_count_task(device, XPMU_DRM_TASK_JOBS, 1);
}

static void probe_job_queue(void *data, struct drm_sched_job *job, struct drm_sched_entity *entity)
{
	if (owns_scheduler(data, job->sched))
		submit(data, &job->s_fence->finished, job->sched->name);
}

static void probe_job_run(void *data, struct drm_sched_job *job, struct drm_sched_entity *entity)
{
	struct xpmu_drm_gpu *gpu = data;
	struct dma_fence *finished = &job->s_fence->finished;

	/* A driver that cancels a job may signal it early, and no second signal would end it. */
	if (owns_scheduler(gpu, job->sched) && !is_signaled(finished))
		xpmu_drm_job_run(&gpu->tracker, finished, job->sched->name);
}

static void probe_job_done(void *data, struct drm_sched_fence *fence)
{
	struct dma_fence *finished = &fence->finished;
	struct xpmu_drm_gpu *gpu = data;
	bool failed;

	if (!owns_scheduler(gpu, fence->sched) || is_signaled(finished))
		return;
	failed = finished->error || (fence->parent && fence->parent->error);
	xpmu_drm_job_end_unknown(&gpu->tracker, finished, fence->sched->name, failed);
	/* Not every kernel passes the hardware's error on to the fence that is signalled next. */
	if (failed)
		xpmu_drm_job_end(&gpu->tracker, finished, true);
}

static void probe_fence_emit(void *data, struct dma_fence *fence)
{
	if (owns_fence(data, fence))
		submit(data, fence, NULL);
}

static void probe_fence_signaled(void *data, struct dma_fence *fence)
{
	struct xpmu_drm_gpu *gpu = data;

	if (gpu->source == XPMU_DRM_FENCES && owns_fence(gpu, fence))
		xpmu_drm_job_end_unknown(&gpu->tracker, fence, NULL, fence->error);
	xpmu_drm_job_end(&gpu->tracker, fence, fence->error);
}

static void probe_fence_destroy(void *data, struct dma_fence *fence)
{
	struct xpmu_drm_gpu *gpu = data;

	xpmu_drm_job_end(&gpu->tracker, fence, true);
}

#define SCHEDULER BIT(XPMU_DRM_SCHEDULER)
#define FENCES BIT(XPMU_DRM_FENCES)

/*
 * Found by name, because most are not exported. The scheduler's header for them is private, so no
 * compile probe can tell which of their two names a kernel has.
 */
static const struct {
	const char *names[2];
	void *function;
	unsigned int sources;
} probes[XPMU_DRM_NR_TRACEPOINTS] = {
	{ { "dma_fence_destroy" }, probe_fence_destroy, SCHEDULER | FENCES },
	{ { "dma_fence_signaled" }, probe_fence_signaled, SCHEDULER | FENCES },
	{ { "dma_fence_emit" }, probe_fence_emit, FENCES },
	{ { "drm_sched_job_done", "drm_sched_process_job" }, probe_job_done, SCHEDULER },
	{ { "drm_sched_job_run", "drm_run_job" }, probe_job_run, SCHEDULER },
	{ { "drm_sched_job_queue", "drm_sched_job" }, probe_job_queue, SCHEDULER },
};

struct search {
	struct notifier_block notifier;
	struct xpmu_drm_tracepoints *result;
	enum xpmu_drm_source source;
};

static bool is_wanted(const struct search *search, unsigned int probe)
{
	return probes[probe].sources & BIT(search->source);
}

static void consider(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	for (unsigned int i = 0; i < ARRAY_SIZE(probes); i++) {
		if (is_wanted(search, i) &&
		    match_string(probes[i].names, ARRAY_SIZE(probes[i].names), tracepoint->name) >=
			    0)
			search->result->found[i] = tracepoint;
	}
}

static int consider_module(struct notifier_block *notifier, unsigned long state, void *data)
{
	struct search *search = container_of(notifier, struct search, notifier);
	struct module *module = ((struct tp_module *)data)->mod;

	if (search->result->scheduler || module->state != MODULE_STATE_LIVE ||
	    strcmp(module->name, "gpu_sched") || !try_module_get(module))
		return NOTIFY_DONE;
	search->result->scheduler = module;
	for (unsigned int i = 0; i < module->num_tracepoints; i++)
		consider(tracepoint_ptr_deref(&module->tracepoints_ptrs[i]), search);
	return NOTIFY_OK;
}

/*
 * On success, the caller puts the scheduler's module. Holding it stops no unloading: the GPU's
 * driver holds it too, and takes the GPU away when it leaves.
 */
static int find_tracepoints(struct xpmu_drm_tracepoints *result, enum xpmu_drm_source source)
{
	struct search search = { { .notifier_call = consider_module }, result, source };

	*result = (struct xpmu_drm_tracepoints){};
	for_each_kernel_tracepoint(consider, &search);
	/* Registering replays the loaded modules, and is the only exported way to walk them. */
	if (source == XPMU_DRM_SCHEDULER && !register_tracepoint_module_notifier(&search.notifier))
		unregister_tracepoint_module_notifier(&search.notifier);

	for (unsigned int i = 0; i < ARRAY_SIZE(probes); i++) {
		if (is_wanted(&search, i) && !result->found[i]) {
			module_put(result->scheduler);
			return -EOPNOTSUPP;
		}
	}
	return 0;
}

static bool is_held_by(const struct module *module, const struct module *holder)
{
	struct kernfs_node *link;

	if (!module || !module->holders_dir)
		return false;
	link = sysfs_get_dirent(module->holders_dir->sd, holder->name);
	sysfs_put(link);
	return link;
}

bool xpmu_drm_scheduler_serves(const struct module *module)
{
	struct xpmu_drm_tracepoints tracepoints;
	bool serves;

	if (find_tracepoints(&tracepoints, XPMU_DRM_SCHEDULER))
		return false;
	serves = !module || is_held_by(tracepoints.scheduler, module);
	module_put(tracepoints.scheduler);
	return serves;
}

static void detach_first(struct xpmu_drm_gpu *gpu, unsigned int count)
{
	struct tracepoint **found = gpu->tracepoints.found;

	while (count--) {
		if (found[count])
			tracepoint_probe_unregister(found[count], probes[count].function, gpu);
	}
	tracepoint_synchronize_unregister();
	module_put(gpu->tracepoints.scheduler);
}

int xpmu_drm_probes_attach(struct xpmu_drm_gpu *gpu)
{
	struct tracepoint **found = gpu->tracepoints.found;
	int error = find_tracepoints(&gpu->tracepoints, gpu->source);

	for (unsigned int i = 0; !error && i < ARRAY_SIZE(probes); i++) {
		if (!found[i])
			continue;
		error = tracepoint_probe_register(found[i], probes[i].function, gpu);
		if (error)
			detach_first(gpu, i);
	}
	return error;
}

void xpmu_drm_probes_detach(struct xpmu_drm_gpu *gpu)
{
	detach_first(gpu, ARRAY_SIZE(probes));
}
