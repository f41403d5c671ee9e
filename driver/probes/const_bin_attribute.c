// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sysfs.h>

void probe(struct bin_attribute *attribute,
	   ssize_t (*read)(struct file *, struct kobject *, const struct bin_attribute *, char *,
			   loff_t, size_t))
{
	attribute->read = read;
}
