/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XPMU_FUZZ_LINUX_OF_H
#define XPMU_FUZZ_LINUX_OF_H

#include <linux/bits.h>

struct property {
	char *name;
	int length;
	void *value;
	struct property *next;
};

struct device_node {
	const char *full_name;
	struct property *properties;
	struct device_node *parent;
	struct device_node *child;
	struct device_node *sibling;
};

struct property *of_find_property(const struct device_node *node, const char *name, int *length);
const void *of_get_property(const struct device_node *node, const char *name, int *length);
int of_property_count_u32_elems(const struct device_node *node, const char *name);
int of_property_read_u32_index(const struct device_node *node, const char *name, u32 index,
			       u32 *value);
int of_property_read_string(const struct device_node *node, const char *name, const char **text);
bool of_device_is_big_endian(const struct device_node *node);
bool of_node_name_prefix(const struct device_node *node, const char *prefix);
struct device_node *of_get_next_available_child(const struct device_node *node,
						struct device_node *last);
int of_get_available_child_count(const struct device_node *node);

#define for_each_available_child_of_node(node, child)                  \
	for ((child) = of_get_next_available_child(node, NULL); child; \
	     (child) = of_get_next_available_child(node, child))

#endif
