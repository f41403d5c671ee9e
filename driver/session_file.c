// SPDX-License-Identifier: GPL-2.0-only
/* A session's descriptor. */
#include <linux/anon_inodes.h>
#include <linux/compat.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "access.h"
#include "account.h"
#include "chardev.h"
#include "model/layout.h"
#include "model/source.h"
#include "sampler.h"
#include "usercopy.h"

#define OPEN_FLAGS                                                                        \
	(XPMU_OPEN_DETAILS | XPMU_OPEN_ALL_TASKS | XPMU_OPEN_THREAD | XPMU_OPEN_INHERIT | \
	 XPMU_OPEN_ON_EXEC | XPMU_OPEN_FORCE)
#define ONE_TASK_FLAGS (XPMU_OPEN_THREAD | XPMU_OPEN_INHERIT | XPMU_OPEN_ON_EXEC)

/**
 * struct session_file - what a descriptor holds
 * @session: its counters.
 * @sampler: NULL unless it is timed.
 * @account: is charged for both.
 * @sample_size: of @sample.
 * @sample: room for XPMU_IOC_READ, or NULL while a reader has borrowed it.
 */
struct session_file {
	struct xpmu_session *session;
	struct xpmu_sampler *sampler;
	struct xpmu_account *account;
	u32 sample_size;
	struct xpmu_sample *sample;
};

/* A read moves a few words each way, for which these are much quicker than the general copies. */
static int get_args(struct xpmu_read *args, const struct xpmu_read __user *from, size_t size)
{
	if (unlikely(size != sizeof(*args)))
		return xpmu_copy_in(args, sizeof(*args), from, size);
	if (!user_read_access_begin(from, sizeof(*from)))
		return -EFAULT;
	unsafe_get_user(args->sample, &from->sample, fault);
	unsafe_get_user(args->size, &from->size, fault);
	unsafe_get_user(args->flags, &from->flags, fault);
	user_read_access_end();
	return 0;
fault:
	user_read_access_end();
	return -EFAULT;
}

static int put_words(u64 __user *to, const u64 *from, size_t size)
{
	if (!user_write_access_begin(to, size))
		return -EFAULT;
	for (; size >= 4 * sizeof(u64); size -= 4 * sizeof(u64), from += 4, to += 4) {
		unsafe_put_user(from[0], &to[0], fault);
		unsafe_put_user(from[1], &to[1], fault);
		unsafe_put_user(from[2], &to[2], fault);
		unsafe_put_user(from[3], &to[3], fault);
	}
	for (; size; size -= sizeof(u64), from++, to++)
		unsafe_put_user(*from, to, fault);
	user_write_access_end();
	return 0;
fault:
	user_write_access_end();
	return -EFAULT;
}

static long read_sample(struct session_file *self, void __user *argument, size_t size)
{
	struct xpmu_read args;
	int error = get_args(&args, argument, size);
	struct xpmu_sample *sample;
	u64 stale_ns = 0;

	if (error)
		return error;
	if (args.flags & ~XPMU_READ_FRESH)
		return -EINVAL;
	if (args.size < self->sample_size)
		return -EMSGSIZE;
	if (args.flags & XPMU_READ_FRESH)
		stale_ns = xpmu_session_refresh(self->session);

	/* Readers that overlap make room of their own, rather than wait. */
	sample = xchg(&self->sample, NULL) ?: kvzalloc(self->sample_size, GFP_KERNEL_ACCOUNT);
	if (!sample)
		return -ENOMEM;
	xpmu_session_sample(self->session, sample, stale_ns);
	error = put_words(u64_to_user_ptr(args.sample), (const u64 *)sample, self->sample_size);
	sample = xchg(&self->sample, sample);
	if (unlikely(sample))
		kvfree(sample);
	return error;
}

static noinline long consume(struct session_file *self, void __user *argument, size_t size)
{
	struct xpmu_consume args;
	int error = xpmu_copy_in(&args, sizeof(args), argument, size);

	if (error)
		return error;
	if (args.pad || !self->sampler)
		return -EINVAL;
	return xpmu_sampler_consume(self->sampler, args.tail);
}

static long session_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	switch (XPMU_IOC_ANY_SIZE(command)) {
	case XPMU_IOC_ANY_SIZE(XPMU_IOC_READ):
		return read_sample(file->private_data, (void __user *)arg, _IOC_SIZE(command));
	case XPMU_IOC_ANY_SIZE(XPMU_IOC_CONSUME):
		return consume(file->private_data, (void __user *)arg, _IOC_SIZE(command));
	default:
		return -ENOTTY;
	}
}

static int session_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct session_file *self = file->private_data;

	return self->sampler ? xpmu_sampler_mmap(self->sampler, vma) : -ENODEV;
}

static __poll_t session_poll(struct file *file, poll_table *table)
{
	struct session_file *self = file->private_data;

	return self->sampler ? xpmu_sampler_poll(self->sampler, file, table) : EPOLLERR;
}

static void destroy(struct session_file *self)
{
	if (!IS_ERR_OR_NULL(self->sampler))
		xpmu_sampler_destroy(self->sampler);
	if (!IS_ERR_OR_NULL(self->session))
		xpmu_session_destroy(self->session);
	if (!IS_ERR_OR_NULL(self->account))
		xpmu_account_put(self->account);
	kvfree(self->sample);
	kfree(self);
}

static int session_release(struct inode *inode, struct file *file)
{
	destroy(file->private_data);
	return 0;
}

static const struct file_operations session_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = session_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = session_mmap,
	.poll = session_poll,
	.release = session_release,
};

static int check_args(const struct xpmu_open *args)
{
	if ((args->flags & ~OPEN_FLAGS) || args->layout.pad || !args->nr_requests || args->pid < 0)
		return -EINVAL;
	if ((args->flags & XPMU_OPEN_ALL_TASKS) && (args->pid || (args->flags & ONE_TASK_FLAGS)))
		return -EINVAL;
	if (!args->period_ns && (args->ring_samples || args->wakeup_samples))
		return -EINVAL;
	if (args->nr_requests > XPMU_MAX_COUNTERS)
		return -E2BIG;
	return (args->flags & XPMU_OPEN_FORCE) && !xpmu_may_administer() ? -EACCES : 0;
}

static int populate(struct session_file *self, struct xpmu_open *args)
{
	self->account = xpmu_account_get();
	if (IS_ERR(self->account))
		return PTR_ERR(self->account);

	args->layout = xpmu_sample_layout(args->nr_requests, args->flags & XPMU_OPEN_DETAILS);
	self->sample_size = args->layout.sample_size;
	self->sample = kvzalloc(self->sample_size, GFP_KERNEL_ACCOUNT);
	if (!self->sample)
		return -ENOMEM;

	/* First, so that a session past its limits touches no device. */
	if (args->period_ns)
		self->sampler = xpmu_sampler_create(args, self->account);
	if (IS_ERR(self->sampler))
		return PTR_ERR(self->sampler);

	self->session = xpmu_session_create(args, self->account);
	if (IS_ERR(self->session))
		return PTR_ERR(self->session);
	if (self->sampler)
		xpmu_sampler_start(self->sampler, self->session);
	return 0;
}

struct file *xpmu_session_file_create(struct xpmu_open *args)
{
	struct session_file *self;
	int error = check_args(args);
	struct file *file;

	if (error)
		return ERR_PTR(error);
	self = kzalloc(sizeof(*self), GFP_KERNEL_ACCOUNT);
	if (!self)
		return ERR_PTR(-ENOMEM);

	error = populate(self, args);
	file = error ? ERR_PTR(error) :
		       anon_inode_getfile("[xpmu-session]", &session_fops, self, O_RDONLY);
	if (IS_ERR(file))
		destroy(self);
	return file;
}
