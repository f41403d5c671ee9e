/* SPDX-License-Identifier: GPL-2.0-only */
/* What a driver includes to put its counters behind xpmu. */
#ifndef XPMU_PROVIDER_H
#define XPMU_PROVIDER_H

#include "model/source.h"

struct device;
struct xpmu_device;

/**
 * xpmu_device_register() - publish a device through perf, ioctl and sysfs
 * @source: its description.
 * @priv: handed to each operation.
 *
 * The operations can be called before this returns, but never while safe mode blocks the device.
 * A provider that comes back gets its old device, whose counters are matched by name.
 *
 * Context: may sleep.
 * Return: the device, or an ERR_PTR(): -EINVAL for a bad description, -EEXIST if the device has a
 * provider already, -ENOSPC past the limit on devices or counters.
 */
struct xpmu_device *xpmu_device_register(const struct xpmu_source *source, void *priv);

/**
 * xpmu_device_unregister() - withdraw a device, whose readers then see it as gone
 * @device: from xpmu_device_register().
 *
 * Stops the source if it was started. No operation runs once this has returned.
 *
 * Context: may sleep. Not from one of the device's own operations.
 */
void xpmu_device_unregister(struct xpmu_device *device);

/**
 * devm_xpmu_device_register() - xpmu_device_register(), undone when @parent's driver unbinds
 * @parent: the device that the caller drives.
 * @source: its description.
 * @priv: handed to each operation.
 *
 * Return: as xpmu_device_register().
 */
struct xpmu_device *devm_xpmu_device_register(struct device *parent,
					      const struct xpmu_source *source, void *priv);

/**
 * xpmu_device_add_counter() - append a counter that was not known at registration
 * @device: a registered device.
 * @desc: the counter, which is copied. It can be read before this returns.
 *
 * Context: may sleep. Not from one of the device's own operations.
 * Return: its index in the provider's table, or -EINVAL, -EEXIST, -ENOSPC or -ENOMEM.
 */
int xpmu_device_add_counter(struct xpmu_device *device, const struct xpmu_counter_desc *desc);

/**
 * xpmu_device_count_task() - charge the current task on a counter of task scope
 * @device: a registered device.
 * @counter: the counter's index in the provider's table.
 * @amount: what to add.
 *
 * Counters of task scope are pushed this way, and never passed to the read operation.
 *
 * Context: any, but only a call in task context counts.
 */
void xpmu_device_count_task(struct xpmu_device *device, unsigned int counter, u64 amount);

/**
 * xpmu_device_withhold() - say which counters cannot be counted for the time being
 * @device: a registered device.
 * @counters: a bitmap of indices in the provider's table, or NULL for none.
 *
 * They take no slot, their totals stand still, and perf cannot open them. Waits for the operations
 * that follow from this, for at most XPMU_WAIT_NS.
 *
 * Context: may sleep. Not from one of the device's own operations.
 */
void xpmu_device_withhold(struct xpmu_device *device, const unsigned long *counters);

/*
 * The rest is for selectors that somebody else has to set. Until a selection has taken effect, the
 * read operation gives XPMU_STATUS_NOT_COUNTED for its counter.
 */

/**
 * xpmu_device_set_paced() - choose what ends a turn on the selectors
 * @device: a registered device.
 * @paced: only xpmu_device_end_turn() does, rather than a timer.
 *
 * Context: any but NMI.
 */
void xpmu_device_set_paced(struct xpmu_device *device, bool paced);

/**
 * xpmu_device_end_turn() - hand the selectors of a paced device to those who are waiting, if any
 * @device: a registered device.
 *
 * Waits for the calls of the select operation, for at most XPMU_WAIT_NS.
 *
 * Context: may sleep. Not from one of the device's own operations.
 */
void xpmu_device_end_turn(struct xpmu_device *device);

/**
 * xpmu_device_poll() - read a source that does not sleep now, as when a selection has taken effect
 * @device: a registered device.
 *
 * Context: any but NMI. Not from one of the device's own operations.
 */
void xpmu_device_poll(struct xpmu_device *device);

#endif
