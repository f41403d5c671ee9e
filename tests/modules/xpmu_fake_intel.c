// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two PMUs that take and count events as i915_pmu.c and xe_pmu.c do. An event counts the parameter
 * "work" times a weight that tells which it is. The xe has a render engine in GT 0 and two video
 * engines in GT 1. "xe_events" says how many of its events are open, each of which would hold a
 * real GPU awake. A test makes their sysfs folders itself, beside a GPU's.
 */
#include <linux/bitfield.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#define XE_ID(config) FIELD_GET(GENMASK_ULL(11, 0), config)
#define XE_INSTANCE(config) FIELD_GET(GENMASK_ULL(19, 12), config)
#define XE_CLASS(config) FIELD_GET(GENMASK_ULL(27, 20), config)
#define XE_GT(config) FIELD_GET(GENMASK_ULL(63, 60), config)

enum {
	XE_C6 = 1,
	XE_ACTIVE_TICKS,
	XE_TOTAL_TICKS,
	XE_ACTUAL_MHZ,
	XE_REQUESTED_MHZ
};

enum {
	XE_RENDER = 0,
	XE_VIDEO = 2
};

static struct pmu i915, xe;

static unsigned int work, xe_events;
module_param(work, uint, 0644);
module_param(xe_events, uint, 0444);

static bool xe_has(u64 config)
{
	if (XE_GT(config) > 1 || XE_ID(config) < XE_C6 || XE_ID(config) > XE_REQUESTED_MHZ)
		return false;
	if (XE_ID(config) != XE_ACTIVE_TICKS && XE_ID(config) != XE_TOTAL_TICKS)
		return !XE_CLASS(config) && !XE_INSTANCE(config);
	return XE_CLASS(config) == (XE_GT(config) ? XE_VIDEO : XE_RENDER) &&
	       XE_INSTANCE(config) <= XE_GT(config);
}

static void count_xe_events(int change)
{
	kernel_param_lock(THIS_MODULE);
	xe_events += change;
	kernel_param_unlock(THIS_MODULE);
}

static void xe_destroy(struct perf_event *event)
{
	count_xe_events(-1);
}

static int intel_init(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (event->attr.sample_period || event->cpu < 0)
		return -EINVAL;
	if (event->pmu == &i915)
		return event->cpu == nr_cpu_ids - 1 ? 0 : -EINVAL;
	if (!xe_has(event->attr.config))
		return -ENOENT;
	count_xe_events(1);
	event->destroy = xe_destroy;
	return 0;
}

static u64 hardware_value(const struct perf_event *event)
{
	u64 config = event->attr.config;
	u64 weight = event->pmu == &i915 ?
			     config + 1 :
			     100 * XE_GT(config) + 10 * XE_INSTANCE(config) + XE_ID(config);

	return weight * READ_ONCE(work);
}

static void intel_read(struct perf_event *event)
{
	u64 now = hardware_value(event), before = local64_xchg(&event->hw.prev_count, now);
	bool is_frequency = event->pmu == &xe && XE_ID(event->attr.config) >= XE_ACTUAL_MHZ;

	local64_add(is_frequency ? now : now - before, &event->count);
}

static void intel_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, hardware_value(event));
}

static int intel_add(struct perf_event *event, int flags)
{
	intel_start(event, flags);
	return 0;
}

static void intel_stop(struct perf_event *event, int flags)
{
	intel_read(event);
}

static int register_intel(struct pmu *pmu, const char *name)
{
	pmu->module = THIS_MODULE;
	pmu->task_ctx_nr = perf_invalid_context;
	pmu->event_init = intel_init;
	pmu->add = intel_add;
	pmu->del = intel_stop;
	pmu->start = intel_start;
	pmu->stop = intel_stop;
	pmu->read = intel_read;
	return perf_pmu_register(pmu, name, -1);
}

static int __init fake_intel_init(void)
{
	int error = register_intel(&i915, "fake_i915");

	if (error)
		return error;
	error = register_intel(&xe, "fake_xe");
	if (error)
		perf_pmu_unregister(&i915);
	return error;
}
module_init(fake_intel_init);

static void __exit fake_intel_exit(void)
{
	perf_pmu_unregister(&xe);
	perf_pmu_unregister(&i915);
}
module_exit(fake_intel_exit);

MODULE_DESCRIPTION("The PMUs of Intel's GPUs, for xpmu's tests");
MODULE_LICENSE("GPL");
