// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes a guest with no PMU look hybrid: CPU 0 is a "cpu_core" and all others are "cpu_atom". Both
 * count cycles and instructions, and only cpu_core counts branches. Nothing happens on them but
 * what is written to the "retire" parameter, which adds to every event of the writer's CPU.
 */
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>

static DEFINE_PER_CPU(u64, retired);
static struct pmu core_pmu, atom_pmu;

static bool untyped;
module_param(untyped, bool, 0444);
MODULE_PARM_DESC(untyped, "Refuse a PMU's type in the config, as older Arm kernels do");

static int retire(const char *text, const struct kernel_param *param)
{
	u64 amount;
	int err = kstrtou64(text, 10, &amount);

	if (!err)
		this_cpu_add(retired, amount);
	return err;
}

static const struct kernel_param_ops retire_ops = { .set = retire };
module_param_cb(retire, &retire_ops, NULL, 0200);

static bool covers(const struct pmu *pmu, int cpu)
{
	return pmu == (cpu ? &atom_pmu : &core_pmu);
}

static int fake_init(struct perf_event *event)
{
	u64 id = event->attr.config & PERF_HW_EVENT_MASK;

	if (event->attr.type != PERF_TYPE_HARDWARE)
		return -ENOENT;
	if (event->cpu >= 0 && !covers(event->pmu, event->cpu))
		return -ENOENT;
	/* Otherwise Linux 6.1 schedules no more events after one that is for the other type. */
	event->event_caps |= PERF_EV_CAP_SOFTWARE;
	if (id == PERF_COUNT_HW_BRANCH_INSTRUCTIONS)
		return event->pmu == &core_pmu ? 0 : -ENOENT;
	return id == PERF_COUNT_HW_CPU_CYCLES || id == PERF_COUNT_HW_INSTRUCTIONS ? 0 : -ENOENT;
}

static void fake_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, this_cpu_read(retired));
}

static void fake_read(struct perf_event *event)
{
	u64 now = this_cpu_read(retired);

	local64_add(now - local64_xchg(&event->hw.prev_count, now), &event->count);
}

static void fake_stop(struct perf_event *event, int flags)
{
	fake_read(event);
}

/* On another type of core the event stays enabled but does not run, as with the real ones. */
static int fake_add(struct perf_event *event, int flags)
{
	if (!covers(event->pmu, smp_processor_id()))
		return -ENOENT;
	fake_start(event, flags);
	return 0;
}

static ssize_t cpus_show(struct device *dev, struct device_attribute *attr, char *text)
{
	if (dev_get_drvdata(dev) == &core_pmu)
		return sysfs_emit(text, "0\n");
	return sysfs_emit(text, "1-%u\n", nr_cpu_ids - 1);
}
static DEVICE_ATTR_RO(cpus);

static struct attribute *fake_attrs[] = { &dev_attr_cpus.attr, NULL };
ATTRIBUTE_GROUPS(fake);

static int register_fake(struct pmu *pmu, const char *name)
{
	*pmu = (struct pmu){
		.module = THIS_MODULE,
		.task_ctx_nr = perf_sw_context,
		.capabilities = PERF_PMU_CAP_NO_INTERRUPT |
				(untyped ? 0 : PERF_PMU_CAP_EXTENDED_HW_TYPE),
		.attr_groups = fake_groups,
		.event_init = fake_init,
		.add = fake_add,
		.del = fake_stop,
		.start = fake_start,
		.stop = fake_stop,
		.read = fake_read,
	};
	return perf_pmu_register(pmu, name, -1);
}

static int __init fake_cores_init(void)
{
	int err = register_fake(&atom_pmu, "cpu_atom");

	if (err)
		return err;
	err = register_fake(&core_pmu, "cpu_core");
	if (err)
		perf_pmu_unregister(&atom_pmu);
	return err;
}
module_init(fake_cores_init);

static void __exit fake_cores_exit(void)
{
	perf_pmu_unregister(&core_pmu);
	perf_pmu_unregister(&atom_pmu);
}
module_exit(fake_cores_exit);

MODULE_DESCRIPTION("Two types of core for xpmu's tests");
MODULE_LICENSE("GPL");
