// SPDX-License-Identifier: GPL-2.0-or-later
/* Stand-ins that give Linux 6.12's results and errors. */
#include <assert.h>
#include <linux/device.h>
#include <linux/of.h>
#include <linux/string.h>
#include <stdlib.h>
#include <utlist.h>

/* What the kernel allocates for no bytes: it is not NULL, and any access faults. */
#define ZERO_SIZE_PTR ((void *)16)

struct allocation {
	struct allocation *next;
	void *memory;
};

bool strstarts(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

void strreplace(char *text, char old, char new)
{
	while ((text = strchr(text, old)))
		*text++ = new;
}

int match_string(const char *const *texts, size_t count, const char *text)
{
	for (size_t i = 0; i < count && texts[i]; i++) {
		if (!strcmp(texts[i], text))
			return i;
	}
	return -EINVAL;
}

void dev_err(struct device *dev, const char *format, const struct device_node *node,
	     const struct va_format *cause)
{
	assert(!strcmp(format, "%pOF: %pV\n") && node->full_name);
	assert(vsnprintf(NULL, 0, cause->fmt, *cause->va) > 0);
	dev->nr_messages++;
}

void *devm_kcalloc(struct device *dev, size_t count, size_t size, int flags __attribute__((unused)))
{
	struct allocation *allocation;

	if (!count || !size)
		return ZERO_SIZE_PTR;
	if (dev->fail_nth && !--dev->fail_nth)
		return NULL;
	allocation = malloc(sizeof(*allocation));
	assert(allocation);
	allocation->memory = calloc(count, size);
	LL_PREPEND(dev->allocations, allocation);
	return allocation->memory;
}

char *devm_kstrdup(struct device *dev, const char *text, int flags)
{
	char *copy = devm_kcalloc(dev, strlen(text) + 1, 1, flags);

	return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

void devres_release_all(struct device *dev)
{
	struct allocation *allocation, *next;

	LL_FOREACH_SAFE(dev->allocations, allocation, next) {
		free(allocation->memory);
		free(allocation);
	}
	dev->allocations = NULL;
}

struct property *of_find_property(const struct device_node *node, const char *name, int *length)
{
	struct property *property = node->properties;

	while (property && strcmp(property->name, name) != 0)
		property = property->next;
	if (property && length)
		*length = property->length;
	return property;
}

const void *of_get_property(const struct device_node *node, const char *name, int *length)
{
	const struct property *property = of_find_property(node, name, length);

	return property ? property->value : NULL;
}

int of_property_count_u32_elems(const struct device_node *node, const char *name)
{
	int length;

	if (!of_find_property(node, name, &length) || length % sizeof(u32))
		return -EINVAL;
	return length / sizeof(u32);
}

int of_property_read_u32_index(const struct device_node *node, const char *name, u32 index,
			       u32 *value)
{
	const struct property *property = of_find_property(node, name, NULL);

	if (!property)
		return -EINVAL;
	if (index >= property->length / sizeof(u32))
		return -EOVERFLOW;
	*value = be32_to_cpu(((const __be32 *)property->value)[index]);
	return 0;
}

int of_property_read_string(const struct device_node *node, const char *name, const char **text)
{
	const struct property *property = of_find_property(node, name, NULL);

	if (!property)
		return -EINVAL;
	if (!property->length)
		return -ENODATA;
	if (!memchr(property->value, '\0', property->length))
		return -EILSEQ;
	*text = property->value;
	return 0;
}

/* As on a little-endian kernel, where native-endian makes no difference. */
bool of_device_is_big_endian(const struct device_node *node)
{
	return of_find_property(node, "big-endian", NULL);
}

bool of_node_name_prefix(const struct device_node *node, const char *prefix)
{
	return strstarts(kbasename(node->full_name), prefix);
}

static bool is_available(const struct device_node *node)
{
	const char *status = "";

	if (of_property_read_string(node, "status", &status) == -EINVAL)
		return true;
	return !strcmp(status, "okay") || !strcmp(status, "ok");
}

struct device_node *of_get_next_available_child(const struct device_node *node,
						struct device_node *last)
{
	struct device_node *child = last ? last->sibling : node->child;

	while (child && !is_available(child))
		child = child->sibling;
	return child;
}

int of_get_available_child_count(const struct device_node *node)
{
	struct device_node *child;
	int count = 0;

	for_each_available_child_of_node(node, child)
		count++;
	return count;
}
