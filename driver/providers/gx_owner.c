// SPDX-License-Identifier: GPL-2.0-only
/*
 * Has the owner of the command FIFO select metrics, as uapi/xpmu_gx.h describes.
 *
 * While an owner keeps up, turns end at its frame boundaries, so each measures whole frames.
 * Otherwise the metrics that need it are withheld, and a timer shares out the rest.
 *
 * Lock order: owner_lock, then the core's locks or selection_lock. The core's worker takes only
 * selection_lock, so a holder of owner_lock may wait for it.
 */
#include <linux/bitmap.h>
#include <linux/compat.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/workqueue.h>

#include "driver/access.h"
#include "driver/usercopy.h"
#include "gx.h"

static_assert(sizeof(struct xpmu_gx_fetch) == 80);

/**
 * struct selection - one set's selectors in the FIFO
 * @chosen: the core's choice, or NULL.
 * @emitted: the metric that was last handed to an owner, or NULL for none.
 * @in_doubt: the selectors need not be as @emitted says.
 * @fetched: @emitted awaits its confirmation.
 * @status: what gx_owner_status() gives.
 */
struct selection {
	const struct gx_metric *chosen;
	const struct gx_metric *emitted;
	bool in_doubt;
	bool fetched;
	enum xpmu_status status;
};

/* Covers the next two, and keeps the owner's calls apart. */
static DEFINE_MUTEX(owner_lock);
static struct xpmu_device *gx_device;
static bool owned;

/* Covers the rest. A change of owner_keeps_up needs both locks. */
static DEFINE_MUTEX(selection_lock);
static struct selection selections[GX_SETS];
static bool owner_keeps_up;
static bool watching;
static u64 turn_start_ns;

static void owner_stalled(struct work_struct *work);
static DECLARE_DELAYED_WORK(watchdog, owner_stalled);

static const struct gx_metric *target_of(const struct selection *selection)
{
	return owner_keeps_up && gx_needs_owner(selection->chosen) ? selection->chosen : NULL;
}

static bool is_pending(const struct selection *selection)
{
	return selection->in_doubt || selection->emitted != target_of(selection);
}

static enum xpmu_status status_of(const struct selection *selection)
{
	if (owner_keeps_up)
		return is_pending(selection) ? XPMU_STATUS_NOT_COUNTED : XPMU_STATUS_EXACT;
	if (gx_needs_owner(selection->chosen))
		return XPMU_STATUS_NOT_COUNTED;
	/* Nobody is left to undo the last selection, which may feed the same counter. */
	return is_pending(selection) ? XPMU_STATUS_ESTIMATED : XPMU_STATUS_EXACT;
}

static void publish_and_unlock(void)
{
	for (unsigned int set = 0; set < GX_SETS; set++)
		WRITE_ONCE(selections[set].status, status_of(&selections[set]));
	mutex_unlock(&selection_lock);
}

enum xpmu_status gx_owner_status(unsigned int set)
{
	return READ_ONCE(selections[set].status);
}

void gx_owner_request(unsigned int set, const struct gx_metric *metric)
{
	mutex_lock(&selection_lock);
	selections[set].chosen = metric;
	turn_start_ns = xpmu_clock_ns();
	publish_and_unlock();
}

static void restart_watchdog(void)
{
	lockdep_assert_held(&selection_lock);
	if (watching && owner_keeps_up)
		mod_delayed_work(system_long_wq, &watchdog, msecs_to_jiffies(XPMU_GX_STALL_MS));
	else
		cancel_delayed_work(&watchdog);
}

void gx_owner_watch(bool watch)
{
	mutex_lock(&selection_lock);
	watching = watch;
	restart_watchdog();
	mutex_unlock(&selection_lock);
}

static void withhold_fifo_metrics(void)
{
	DECLARE_BITMAP(withheld, GX_NR_METRICS) = {};

	for (unsigned int i = 0; i < GX_NR_METRICS; i++)
		__assign_bit(i, withheld, gx_needs_owner(&gx_metrics[i]));
	xpmu_device_withhold(gx_device, withheld);
}

static void set_keeps_up(bool keeps_up)
{
	lockdep_assert_held(&owner_lock);
	if (keeps_up == owner_keeps_up)
		return;

	/* First, so that readers get what was counted up to now. */
	if (!keeps_up)
		withhold_fifo_metrics();
	mutex_lock(&selection_lock);
	owner_keeps_up = keeps_up;
	restart_watchdog();
	publish_and_unlock();
	xpmu_device_set_paced(gx_device, keeps_up);
	if (keeps_up)
		xpmu_device_withhold(gx_device, NULL);
}

static void owner_stalled(struct work_struct *work)
{
	mutex_lock(&owner_lock);
	/* A call that held the lock meanwhile has set the watchdog again. */
	if (!delayed_work_pending(&watchdog))
		set_keeps_up(false);
	mutex_unlock(&owner_lock);
}

/* A very short turn would give a noisy rate, and one that has not begun none. */
static bool turn_may_end(void)
{
	bool may_end;

	mutex_lock(&selection_lock);
	may_end = xpmu_clock_ns() - turn_start_ns >= GX_SLICE_NS;
	for (unsigned int set = 0; set < GX_SETS; set++)
		may_end &= !is_pending(&selections[set]);
	mutex_unlock(&selection_lock);
	return may_end;
}

static void take_pending(struct xpmu_gx_fetch *fetch)
{
	mutex_lock(&selection_lock);
	for (unsigned int set = 0; set < GX_SETS; set++) {
		struct selection *selection = &selections[set];

		if (!is_pending(selection))
			continue;
		selection->emitted = target_of(selection);
		selection->in_doubt = true;
		selection->fetched = true;
		gx_encode(fetch, set, selection->emitted);
	}
	restart_watchdog();
	publish_and_unlock();
}

static int fetch_selection(void __user *argument, size_t size)
{
	struct xpmu_gx_fetch fetch;
	int error = xpmu_copy_in(&fetch, sizeof(fetch), argument, size);

	if (error)
		return error;
	if ((fetch.flags & ~XPMU_GX_FETCH_LAST) || fetch.vcache_attribute > 15 || fetch.pad)
		return -EINVAL;
	fetch.size = 0;
	memset(fetch.bytes, 0, sizeof(fetch.bytes));

	set_keeps_up(!(fetch.flags & XPMU_GX_FETCH_LAST));
	if (owner_keeps_up && turn_may_end())
		xpmu_device_end_turn(gx_device);
	take_pending(&fetch);
	return xpmu_copy_out(argument, size, &fetch, sizeof(fetch));
}

static int confirm_selection(void)
{
	int error = -ESRCH;

	mutex_lock(&selection_lock);
	for (unsigned int set = 0; set < GX_SETS; set++) {
		if (!selections[set].fetched)
			continue;
		selections[set].fetched = false;
		selections[set].in_doubt = false;
		turn_start_ns = xpmu_clock_ns();
		restart_watchdog();
		error = 0;
	}
	publish_and_unlock();

	/* The baseline, before the owner goes on to the next frame. */
	xpmu_device_poll(gx_device);
	return error;
}

static long owner_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	int error = -ENOTTY;

	mutex_lock(&owner_lock);
	if (!gx_device)
		error = -ENODEV;
	else if (command == XPMU_GX_IOC_CONFIRM)
		error = confirm_selection();
	else if (XPMU_IOC_ANY_SIZE(command) == XPMU_IOC_ANY_SIZE(XPMU_GX_IOC_FETCH))
		error = fetch_selection((void __user *)argument, _IOC_SIZE(command));
	mutex_unlock(&owner_lock);
	return error;
}

static int owner_open(struct inode *inode, struct file *file)
{
	int error = 0;

	if (!xpmu_may_count())
		return -EACCES;
	mutex_lock(&owner_lock);
	if (owned)
		error = -EBUSY;
	else if (gx_device)
		set_keeps_up(true);
	owned = true;
	mutex_unlock(&owner_lock);
	return error;
}

static int owner_release(struct inode *inode, struct file *file)
{
	mutex_lock(&owner_lock);
	set_keeps_up(false);
	owned = false;

	/* The next owner may set the GPU up afresh, or may find it as it is. */
	mutex_lock(&selection_lock);
	for (unsigned int set = 0; set < GX_SETS; set++) {
		selections[set].in_doubt |= !!selections[set].emitted;
		selections[set].fetched = false;
	}
	publish_and_unlock();
	mutex_unlock(&owner_lock);
	return 0;
}

static const struct file_operations owner_fops = {
	.owner = THIS_MODULE,
	.open = owner_open,
	.release = owner_release,
	.unlocked_ioctl = owner_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice owner_chardev = {
	.name = "xpmu_gx",
	.fops = &owner_fops,
	/* As with /dev/xpmu, opening it decides. */
	.mode = 0666,
};

int gx_owner_attach(struct xpmu_device *device)
{
	mutex_lock(&owner_lock);
	gx_device = device;
	withhold_fifo_metrics();
	mutex_unlock(&owner_lock);

	owner_chardev.minor = MISC_DYNAMIC_MINOR;
	return misc_register(&owner_chardev);
}

void gx_owner_detach(void)
{
	misc_deregister(&owner_chardev);
	mutex_lock(&owner_lock);
	set_keeps_up(false);
	gx_device = NULL;
	mutex_unlock(&owner_lock);
	cancel_delayed_work_sync(&watchdog);
}
