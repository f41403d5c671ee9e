// SPDX-License-Identifier: GPL-2.0-only
/*
 * A provider whose operations are calls to a process, as in FUSE. The core believes it no more
 * than any other source, so all that is checked here is that an answer fits its call.
 */
#include <linux/anon_inodes.h>
#include <linux/compat.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "chardev.h"
#include "device.h"
#include "usercopy.h"

enum call_state {
	CALL_NONE,
	CALL_POSTED,
	CALL_TAKEN,
	CALL_ANSWERED
};

/**
 * struct supply - a supplied device
 * @device: the device.
 * @nr_counters: the length of its table.
 * @changes: is woken when @state or @closed changes.
 * @lock: covers the fields below. The device's worker takes it, with no other lock held.
 * @closed: the process has left.
 * @state: of the current call.
 * @id: of that call.
 * @op: of that call.
 * @batch: of that call, which lends its readings and its room for a reason until it is over.
 * @error: the answer.
 */
struct supply {
	struct xpmu_device *device;
	unsigned int nr_counters;
	wait_queue_head_t changes;
	struct mutex lock; /* see above */
	bool closed;
	enum call_state state;
	u32 id;
	enum xpmu_call_op op;
	struct xpmu_batch batch;
	int error;
};

static void set_state(struct supply *supply, enum call_state state)
{
	lockdep_assert_held(&supply->lock);
	WRITE_ONCE(supply->state, state);
	wake_up_all(&supply->changes);
}

/* There is no timeout here: the core's watchdog quarantines the device, and readers go on. */
static int call(struct supply *supply, enum xpmu_call_op op, const struct xpmu_batch *batch)
{
	int error;

	mutex_lock(&supply->lock);
	supply->id++;
	supply->op = op;
	supply->batch = *batch;
	set_state(supply, CALL_POSTED);
	mutex_unlock(&supply->lock);

	wait_event_idle(supply->changes,
			READ_ONCE(supply->state) == CALL_ANSWERED || READ_ONCE(supply->closed));

	mutex_lock(&supply->lock);
	error = supply->state == CALL_ANSWERED ? supply->error : -ENODEV;
	set_state(supply, CALL_NONE);
	mutex_unlock(&supply->lock);
	return error;
}

static int supply_start(void *priv, char *reason)
{
	return call(priv, XPMU_CALL_START, &(struct xpmu_batch){ .reason = reason });
}

static void supply_stop(void *priv)
{
	call(priv, XPMU_CALL_STOP, &(struct xpmu_batch){});
}

static int supply_read(void *priv, struct xpmu_batch *batch)
{
	return call(priv, XPMU_CALL_READ, batch);
}

static const struct xpmu_source_ops supply_ops = {
	.start = supply_start,
	.stop = supply_stop,
	.read = supply_read,
};

static int give_call(struct supply *supply, struct xpmu_call *args, void __user *argument,
		     size_t size)
{
	const struct xpmu_batch *batch = &supply->batch;
	int error;

	if (supply->state != CALL_POSTED)
		return -EAGAIN;
	args->nr_readings = batch->count;
	args->op = supply->op;
	args->id = supply->id;
	if (batch->count && copy_to_user(u64_to_user_ptr(args->readings), batch->readings,
					 array_size(batch->count, sizeof(*batch->readings))))
		return -EFAULT;
	error = xpmu_copy_out(argument, size, args, sizeof(*args));
	if (!error)
		set_state(supply, CALL_TAKEN);
	return error;
}

static long take_call(struct file *file, struct xpmu_call *args, void __user *argument, size_t size)
{
	struct supply *supply = file->private_data;
	int error;

	if (args->nr_readings < supply->nr_counters)
		return -EMSGSIZE;
	for (;;) {
		mutex_lock(&supply->lock);
		error = give_call(supply, args, argument, size);
		mutex_unlock(&supply->lock);
		if (error != -EAGAIN || (file->f_flags & O_NONBLOCK))
			return error;
		if (wait_event_interruptible(supply->changes,
					     READ_ONCE(supply->state) == CALL_POSTED))
			return -ERESTARTSYS;
	}
}

static int copy_readings(const struct xpmu_batch *batch, const struct xpmu_call *args)
{
	struct xpmu_reading *readings;
	int error = 0;

	if (args->nr_readings != batch->count)
		return -EINVAL;
	if (!batch->count)
		return 0;
	readings = memdup_user(u64_to_user_ptr(args->readings), batch->count * sizeof(*readings));
	if (IS_ERR(readings))
		return PTR_ERR(readings);
	for (unsigned int i = 0; i < batch->count; i++) {
		if (readings[i].counter != batch->readings[i].counter)
			error = -EINVAL;
	}
	if (!error)
		memcpy(batch->readings, readings, batch->count * sizeof(*readings));
	kfree(readings);
	return error;
}

static long answer(struct supply *supply, const struct xpmu_call *args)
{
	int error = -ESRCH;

	if (args->error > 0 || args->error < -MAX_ERRNO ||
	    !xpmu_text_is_plain(args->reason, sizeof(args->reason)))
		return -EINVAL;

	mutex_lock(&supply->lock);
	if (supply->state == CALL_TAKEN && args->id == supply->id)
		error = args->error ? 0 : copy_readings(&supply->batch, args);
	if (!error) {
		supply->error = args->error;
		if (supply->batch.reason)
			strscpy(supply->batch.reason, args->reason, XPMU_TEXT_SIZE);
		set_state(supply, CALL_ANSWERED);
	}
	mutex_unlock(&supply->lock);
	return error;
}

static long supply_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	bool taking = XPMU_IOC_ANY_SIZE(command) == XPMU_IOC_ANY_SIZE(XPMU_IOC_TAKE_CALL);
	void __user *argument = (void __user *)arg;
	struct xpmu_call args;
	int error;

	if (!taking && XPMU_IOC_ANY_SIZE(command) != XPMU_IOC_ANY_SIZE(XPMU_IOC_ANSWER))
		return -ENOTTY;
	error = xpmu_copy_in(&args, sizeof(args), argument, _IOC_SIZE(command));
	if (error)
		return error;
	return taking ? take_call(file, &args, argument, _IOC_SIZE(command)) :
			answer(file->private_data, &args);
}

static __poll_t supply_poll(struct file *file, poll_table *table)
{
	struct supply *supply = file->private_data;

	poll_wait(file, &supply->changes, table);
	return READ_ONCE(supply->state) == CALL_POSTED ? EPOLLIN | EPOLLRDNORM : 0;
}

static void destroy(struct supply *supply)
{
	WRITE_ONCE(supply->closed, true);
	wake_up_all(&supply->changes);
	if (!IS_ERR(supply->device))
		xpmu_device_unregister(supply->device);
	kfree(supply);
}

static int supply_release(struct inode *inode, struct file *file)
{
	destroy(file->private_data);
	return 0;
}

static const struct file_operations supply_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = supply_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.poll = supply_poll,
	.release = supply_release,
};

static int fetch_table(const struct xpmu_supply *args, struct xpmu_counter_spec *specs,
		       struct xpmu_counter_desc *table)
{
	for (unsigned int i = 0; i < args->nr_counters; i++) {
		struct xpmu_counter_spec *spec = &specs[i];
		int error = xpmu_copy_element(spec, sizeof(*spec), args->counters, i,
					      args->counter_stride);

		if (error)
			return error;
		if ((spec->flags & ~XPMU_SPEC_UNSUPPORTED) || spec->scope != XPMU_SCOPE_DEVICE)
			return -EINVAL;
		table[i] = xpmu_desc_from_spec(spec);
	}
	return 0;
}

static struct xpmu_device *register_supply(struct supply *supply, const struct xpmu_supply *args)
{
	struct xpmu_counter_spec *specs = kvcalloc(args->nr_counters, sizeof(*specs), GFP_KERNEL);
	struct xpmu_counter_desc *table = kvcalloc(args->nr_counters, sizeof(*table), GFP_KERNEL);
	int error = specs && table ? fetch_table(args, specs, table) : -ENOMEM;
	struct xpmu_source source = {
		.id = args->id,
		.ops = &supply_ops,
		.counters = table,
		.nr_counters = args->nr_counters,
		.flags = args->flags | XPMU_DEVICE_SUPPLIED,
		.refresh_ns = args->refresh_ns,
	};
	struct xpmu_device *device = error ? ERR_PTR(error) : xpmu_device_register(&source, supply);

	kvfree(table);
	kvfree(specs);
	return device;
}

struct file *xpmu_supply_file_create(struct xpmu_supply *args)
{
	struct supply *supply;
	struct file *file;

	/* Without a refresh period, the core would call from where it cannot sleep. */
	if ((args->flags & ~XPMU_DEVICE_SIMULATED) || !args->refresh_ns || !args->nr_counters)
		return ERR_PTR(-EINVAL);
	if (args->nr_counters > XPMU_MAX_COUNTERS)
		return ERR_PTR(-E2BIG);
	supply = kzalloc(sizeof(*supply), GFP_KERNEL);
	if (!supply)
		return ERR_PTR(-ENOMEM);
	init_waitqueue_head(&supply->changes);
	mutex_init(&supply->lock);
	supply->nr_counters = args->nr_counters;

	supply->device = register_supply(supply, args);
	if (IS_ERR(supply->device)) {
		file = ERR_CAST(supply->device);
	} else {
		args->device = supply->device->number;
		file = anon_inode_getfile("[xpmu-supply]", &supply_fops, supply, O_RDWR);
	}
	if (IS_ERR(file))
		destroy(supply);
	return file;
}
