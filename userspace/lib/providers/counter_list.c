// SPDX-License-Identifier: LGPL-2.1-or-later
#include <ctype.h>
#include <stdlib.h>

#include "counter_list.h"

/* Each row's name is the start of one of these. */
struct strings {
	char name[XPMU_NAME_SIZE];
	char unit[XPMU_UNIT_SIZE];
	char description[XPMU_TEXT_SIZE];
};

static void copy_strings(struct strings *strings, const struct xpmu_counter_desc *desc)
{
	snprintf(strings->name, sizeof(strings->name), "%s", desc->name);
	snprintf(strings->unit, sizeof(strings->unit), "%s", desc->unit ?: "");
	snprintf(strings->description, sizeof(strings->description), "%s", desc->description);
	/* Not tolower(), which follows the program's locale. */
	for (char *c = strings->name; *c; c++)
		*c = isascii(*c) && isalnum(*c) ? *c | ('a' - 'A') : '_';
}

static bool has_name(const struct xpmu_counter_list *list, const char *name)
{
	for (unsigned int i = 0; i < list->count; i++) {
		if (!strcmp(list->descs[i].name, name))
			return true;
	}
	return false;
}

bool xpmu_counter_list_add(struct xpmu_counter_list *list, const struct xpmu_counter_desc *desc,
			   const void *detail, size_t detail_size)
{
	struct xpmu_counter_desc *row;
	struct strings wanted, *kept;
	char *details;

	copy_strings(&wanted, desc);
	if (has_name(list, wanted.name))
		return false;
	row = reallocarray(list->descs, list->count + 1, sizeof(*row));
	list->descs = row ?: list->descs;
	details = reallocarray(list->details, list->count + 1, detail_size);
	list->details = details ?: list->details;
	kept = row && details ? malloc(sizeof(*kept)) : NULL;
	if (!kept) {
		list->error = -ENOMEM;
		return true;
	}
	*kept = wanted;
	memcpy(details + list->count * detail_size, detail, detail_size);
	row += list->count++;
	*row = *desc;
	row->name = kept->name;
	row->unit = kept->unit;
	row->description = kept->description;
	return true;
}

void xpmu_counter_list_free(struct xpmu_counter_list *list)
{
	for (unsigned int i = 0; i < list->count; i++)
		free((void *)list->descs[i].name);
	free(list->descs);
	free(list->details);
}

void xpmu_counter_list_publish(const struct xpmu_counter_list *list,
			       struct xpmu_discovery *discovery, struct xpmu_user_device *device)
{
	device->source.counters = list->descs;
	device->source.nr_counters = list->count;
	if (list->error)
		xpmu_discovery_note(discovery, device->source.id.gpu, NULL,
				    "cannot list the counters: %s", strerror(-list->error));
	if (list->error || !list->count)
		device->release(device->priv);
	else
		xpmu_discovery_add(discovery, device);
}
