// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * After drm_ioctl.c, panfrost_drv.c and panfrost_perfcnt.c of Linux 6.12. With reports_resets set,
 * after the later panfrost_perfcnt.c whose dumps give a state.
 */
#include <linux/ioctl.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "model.h"

#define SESSION_DEAD 1
#define SESSION_INTERRUPTED_BY_RESET 2

union argument {
	uint32_t u32[16];
	uint64_t u64[8];
	uint32_t *buffer;
};

static int get_param(const struct model_file *file, union argument *data)
{
	if (data->u32[1])
		return -EINVAL;
	switch (data->u32[0]) {
	case 0:
		data->u64[1] = model_get(file, "gpu_id") >> 16;
		return 0;
	case 2:
		data->u64[1] = model_get(file, "cores");
		return 0;
	case 8:
		data->u64[1] = model_get(file, "l2_features");
		return 0;
	case 11:
		data->u64[1] = (model_get(file, "l2_slices") - 1) << 8 | 0xf001;
		return 0;
	}
	return -EINVAL;
}

/* Like the driver's one owner, an flock() belongs to an open file, in whichever process. */
static int enable(struct model_file *file, const union argument *data)
{
	if (data->u32[1] > (model_get(file, "gpu_id") >= 0x10000000))
		return -EINVAL;
	if (!data->u32[0]) {
		if (!file->is_counting)
			return -EINVAL;
		file->is_counting = false;
		return flock(file->fd, LOCK_UN);
	}
	if (file->is_counting) {
		if (model_get(file, "reports_resets") && (file->state & SESSION_DEAD))
			file->state = 0;
		return 0;
	}
	if (flock(file->fd, LOCK_EX | LOCK_NB))
		return -EBUSY;
	file->state = 0;
	model_start(file, "panfrost");
	return 0;
}

static int dump(struct model_file *file, union argument *data)
{
	bool reports_resets = model_get(file, "reports_resets");
	unsigned int events;

	if (!file->is_counting || (reports_resets && data->u32[3]))
		return -EINVAL;
	events = model_dump(file);
	if (events & EVENT_ANY_RESET)
		file->state |= SESSION_INTERRUPTED_BY_RESET;
	if (events & EVENT_RESET_FOR_GOOD)
		file->state |= SESSION_DEAD;
	/* Nothing programs the counters again, so the interrupt never comes. */
	if (model_get(file, "hung") || (file->state && !reports_resets)) {
		sleep(1);
		return -ETIMEDOUT;
	}
	if (reports_resets)
		data->u32[2] = file->state;
	if (file->state & SESSION_DEAD)
		return -EIO;
	if (events & EVENT_RESET_IN_DUMP)
		return -EAGAIN;
	file->state = 0;
	if (!data->buffer)
		return -EFAULT;
	model_lay_out(file, data->buffer);
	return 0;
}

int model_panfrost_ioctl(struct model_file *file, unsigned int request, void *argument)
{
	size_t size = MIN(_IOC_SIZE(request), sizeof(union argument));
	unsigned int number = _IOC_NR(request);
	bool writes_back = _IOC_DIR(request) & _IOC_READ;
	union argument data = {};
	int result = 0;

	if (_IOC_TYPE(request) != 'd')
		return -ENOTTY;
	if (_IOC_DIR(request) & _IOC_WRITE)
		memcpy(&data, argument, size);
	if (number == 0x00) {
		data.u32[0] = 1;
		data.u32[1] = 2;
	} else if (number == 0x40 + 0x04) {
		result = get_param(file, &data);
	} else if (number != 0x40 + 0x06 && number != 0x40 + 0x07) {
		result = -EINVAL;
	} else if (!model_get(file, "unstable_ioctls")) {
		result = -ENOSYS;
	} else {
		result = number == 0x40 + 0x06 ? enable(file, &data) : dump(file, &data);
	}
	if (writes_back)
		memcpy(argument, &data, size);
	return result;
}
