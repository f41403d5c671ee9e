/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XPMU_FUZZ_LINUX_DEVICE_H
#define XPMU_FUZZ_LINUX_DEVICE_H

#include <linux/bits.h>
#include <stdarg.h>

#define __iomem
#define __printf(text, first) __attribute__((format(printf, text, first)))
#define GFP_KERNEL 0

typedef u64 resource_size_t;

struct va_format {
	const char *fmt;
	va_list *va;
};

/**
 * struct device
 * @of_node: as in the kernel.
 * @allocations: what devres_release_all() frees.
 * @fail_nth: which allocation from now on fails, or 0.
 * @nr_messages: that it has logged.
 */
struct device {
	struct device_node *of_node;
	struct allocation *allocations;
	unsigned int fail_nth;
	unsigned int nr_messages;
};

#define dev_name(dev) ((dev)->of_node->full_name)

/* Knows the one format that the parser has. */
void dev_err(struct device *dev, const char *format, const struct device_node *node,
	     const struct va_format *cause);

void *devm_kcalloc(struct device *dev, size_t count, size_t size, int flags);
char *devm_kstrdup(struct device *dev, const char *text, int flags);
void devres_release_all(struct device *dev);

#endif
