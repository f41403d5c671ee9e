// SPDX-License-Identifier: GPL-2.0-only
/*
 * xpmu_sim: devices for tests, made through configfs.
 *
 * A folder in /sys/kernel/config/xpmu_sim is a device, whose GPU name is the folder's:
 *
 *	live		1 registers it; 0 makes it vanish
 *	fault		none, fail, hang (calls that may sleep) or asleep
 *	calls, started	what the core has done to it
 *	model		"listed", the default, is on the allowlist
 *	refresh_ns	if not 0, its reads sleep
 *	slots		the size of each bank
 *
 * A folder in that is a counter:
 *
 *	add		adds a number, which may be negative, or charges the writer's task
 *	reset		zeroes its register
 *	truth		all that it has ever counted
 *	rate, step	what it adds by itself, each second and at each read
 *	kind, scope, max, max_rate, bank, unit, scale	as in struct xpmu_counter_desc
 *
 * The settings, from "model" and from "rate" on, can be written only while it is not live.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "driver/model/names.h"
#include "sim.h"

static const char *const fault_names[] = { "none", "fail", "hang", "asleep" };

static struct sim_device *to_sim(struct config_item *item)
{
	return container_of(to_config_group(item), struct sim_device, group);
}

static struct sim_counter *to_counter(struct config_item *item)
{
	return container_of(item, struct sim_counter, item);
}

/* A setting takes a decimal number, unless @parse knows better. */
#define SETTING(prefix, name, owner, parse)                                                       \
	static ssize_t prefix##name##_store(struct config_item *item, const char *text, size_t n) \
	{                                                                                         \
		struct sim_device *sim = to_sim(owner);                                           \
		int result;                                                                       \
                                                                                                  \
		mutex_lock(&sim->lock);                                                           \
		result = sim->device ? -EBUSY : (parse);                                          \
		mutex_unlock(&sim->lock);                                                         \
		return result ?: n;                                                               \
	}                                                                                         \
	CONFIGFS_ATTR_WO(prefix, name)

static int parse_word(const char *const *names, size_t count, const char *text, u8 *value)
{
	int index = __sysfs_match_string(names, count, text);

	if (index >= 0)
		*value = index;
	return min(index, 0);
}

static int parse_text(char *to, size_t size, const char *text)
{
	size_t length = strcspn(text, "\n");

	if (length >= size)
		return -EINVAL;
	strscpy(to, text, length + 1);
	return 0;
}

static int parse_slots(struct sim_device *sim, const char *text)
{
	u8 slots;
	int error = kstrtou8(text, 0, &slots);

	if (!error)
		memset(sim->source.slots, slots, sizeof(sim->source.slots));
	return error;
}

#define COUNTER_SETTING(name, parse) SETTING(counter_, name, item->ci_parent, parse)

COUNTER_SETTING(rate, kstrtou64(text, 0, &to_counter(item)->rate));
COUNTER_SETTING(step, kstrtou64(text, 0, &to_counter(item)->step));
COUNTER_SETTING(max, kstrtou64(text, 0, &to_counter(item)->desc.max));
COUNTER_SETTING(max_rate, kstrtou64(text, 0, &to_counter(item)->desc.max_rate));
COUNTER_SETTING(bank, kstrtou8(text, 0, &to_counter(item)->desc.bank));
COUNTER_SETTING(scale, kstrtos8(text, 0, &to_counter(item)->desc.scale));
COUNTER_SETTING(unit, parse_text(to_counter(item)->unit, XPMU_UNIT_SIZE, text));
COUNTER_SETTING(kind, parse_word(xpmu_kind_names, ARRAY_SIZE(xpmu_kind_names), text,
				 &to_counter(item)->desc.kind));
COUNTER_SETTING(scope, parse_word(xpmu_scope_names, ARRAY_SIZE(xpmu_scope_names), text,
				  &to_counter(item)->desc.scope));

static ssize_t counter_add_store(struct config_item *item, const char *text, size_t length)
{
	struct sim_device *sim = to_sim(item->ci_parent);
	struct sim_counter *counter = to_counter(item);
	s64 amount;
	int error = kstrtos64(text, 0, &amount);

	if (error)
		return error;
	mutex_lock(&sim->lock);
	atomic64_add(amount, &counter->added);
	if (counter->row >= 0 && counter->desc.scope == XPMU_SCOPE_TASK)
		xpmu_device_count_task(sim->device, counter->row, amount);
	mutex_unlock(&sim->lock);
	return length;
}
CONFIGFS_ATTR_WO(counter_, add);

static ssize_t counter_reset_store(struct config_item *item, const char *text, size_t length)
{
	struct sim_counter *counter = to_counter(item);

	WRITE_ONCE(to_sim(item->ci_parent)->plain, false);
	atomic64_set(&counter->zero, sim_counter_truth(counter, xpmu_clock_ns()));
	return length;
}
CONFIGFS_ATTR_WO(counter_, reset);

static ssize_t counter_truth_show(struct config_item *item, char *page)
{
	return sprintf(page, "%llu\n", sim_counter_truth(to_counter(item), xpmu_clock_ns()));
}
CONFIGFS_ATTR_RO(counter_, truth);

static struct configfs_attribute *counter_attrs[] = {
	&counter_attr_add,
	&counter_attr_reset,
	&counter_attr_truth,
	&counter_attr_rate,
	&counter_attr_step,
	&counter_attr_kind,
	&counter_attr_scope,
	&counter_attr_max,
	&counter_attr_max_rate,
	&counter_attr_bank,
	&counter_attr_unit,
	&counter_attr_scale,
	NULL,
};

static void release_counter(struct config_item *item)
{
	kfree(to_counter(item));
}

static struct configfs_item_operations counter_item_ops = { .release = release_counter };

static const struct config_item_type counter_type = {
	.ct_item_ops = &counter_item_ops,
	.ct_attrs = counter_attrs,
	.ct_owner = THIS_MODULE,
};

SETTING(device_, model, item, parse_text(sim->source.id.model, XPMU_NAME_SIZE, text));
SETTING(device_, refresh_ns, item, kstrtou64(text, 0, &sim->source.refresh_ns));
SETTING(device_, slots, item, parse_slots(sim, text));

static ssize_t device_live_store(struct config_item *item, const char *text, size_t length)
{
	struct sim_device *sim = to_sim(item);
	bool live;
	int error = kstrtobool(text, &live);

	if (error)
		return error;
	mutex_lock(&sim->lock);
	if (live && !sim->device)
		error = sim_device_plug(sim);
	else if (!live && sim->device)
		sim_device_unplug(sim);
	mutex_unlock(&sim->lock);
	return error ?: length;
}
CONFIGFS_ATTR_WO(device_, live);

static ssize_t device_fault_store(struct config_item *item, const char *text, size_t length)
{
	struct sim_device *sim = to_sim(item);
	int fault = sysfs_match_string(fault_names, text);

	if (fault < 0)
		return fault;
	mutex_lock(&sim->lock);
	sim_device_set_fault(sim, fault);
	mutex_unlock(&sim->lock);
	return length;
}
CONFIGFS_ATTR_WO(device_, fault);

static ssize_t device_calls_show(struct config_item *item, char *page)
{
	return sprintf(page, "%lu\n", READ_ONCE(to_sim(item)->calls));
}
CONFIGFS_ATTR_RO(device_, calls);

static ssize_t device_started_show(struct config_item *item, char *page)
{
	return sprintf(page, "%d\n", READ_ONCE(to_sim(item)->started));
}
CONFIGFS_ATTR_RO(device_, started);

static struct configfs_attribute *device_attrs[] = {
	&device_attr_live,  &device_attr_fault,	     &device_attr_calls, &device_attr_started,
	&device_attr_model, &device_attr_refresh_ns, &device_attr_slots, NULL,
};

static struct config_item *make_counter(struct config_group *group, const char *name)
{
	struct sim_counter *counter = kzalloc(sizeof(*counter), GFP_KERNEL);
	struct sim_device *sim = to_sim(&group->cg_item);

	if (!counter)
		return ERR_PTR(-ENOMEM);
	counter->row = -1;
	config_item_init_type_name(&counter->item, name, &counter_type);
	mutex_lock(&sim->lock);
	list_add_tail(&counter->node, &sim->counters);
	mutex_unlock(&sim->lock);
	return &counter->item;
}

static void drop_counter(struct config_group *group, struct config_item *item)
{
	struct sim_device *sim = to_sim(&group->cg_item);

	mutex_lock(&sim->lock);
	list_del(&to_counter(item)->node);
	mutex_unlock(&sim->lock);
	config_item_put(item);
}

static void release_device(struct config_item *item)
{
	kvfree(to_sim(item));
}

static struct configfs_item_operations device_item_ops = { .release = release_device };

static struct configfs_group_operations device_group_ops = {
	.make_item = make_counter,
	.drop_item = drop_counter,
};

static const struct config_item_type device_type = {
	.ct_item_ops = &device_item_ops,
	.ct_group_ops = &device_group_ops,
	.ct_attrs = device_attrs,
	.ct_owner = THIS_MODULE,
};

static struct config_group *make_device(struct config_group *group, const char *name)
{
	struct sim_device *sim;

	if (strlen(name) >= sizeof(sim->source.id.gpu))
		return ERR_PTR(-ENAMETOOLONG);
	sim = kvzalloc(sizeof(*sim), GFP_KERNEL);
	if (!sim)
		return ERR_PTR(-ENOMEM);
	mutex_init(&sim->lock);
	init_waitqueue_head(&sim->unhung);
	INIT_LIST_HEAD(&sim->counters);
	sim->source.flags = XPMU_DEVICE_SIMULATED;
	sim->source.id =
		(struct xpmu_identity){ .provider = "sim", .driver = "sim", .model = "listed" };
	strscpy(sim->source.id.gpu, name, sizeof(sim->source.id.gpu));
	config_group_init_type_name(&sim->group, name, &device_type);
	return &sim->group;
}

static void drop_device(struct config_group *group, struct config_item *item)
{
	struct sim_device *sim = to_sim(item);

	mutex_lock(&sim->lock);
	if (sim->device)
		sim_device_unplug(sim);
	mutex_unlock(&sim->lock);
	config_item_put(item);
}

static struct configfs_group_operations root_ops = {
	.make_group = make_device,
	.drop_item = drop_device,
};

static const struct config_item_type root_type = {
	.ct_group_ops = &root_ops,
	.ct_owner = THIS_MODULE,
};

static struct configfs_subsystem subsystem = {
	.su_group.cg_item = { .ci_namebuf = "xpmu_sim", .ci_type = &root_type },
};

static int __init sim_init(void)
{
	config_group_init(&subsystem.su_group);
	mutex_init(&subsystem.su_mutex);
	return configfs_register_subsystem(&subsystem);
}
module_init(sim_init);

static void __exit sim_exit(void)
{
	configfs_unregister_subsystem(&subsystem);
}
module_exit(sim_exit);

MODULE_DESCRIPTION("Simulated devices for testing xpmu");
MODULE_LICENSE("GPL");
