// SPDX-License-Identifier: GPL-2.0-only
#include <linux/device.h>

void probe(struct class_interface *interface)
{
	interface->remove_dev(NULL);
}
