// SPDX-License-Identifier: GPL-2.0-only
/* The module parameters "mode" and "allow". */
#include <linux/moduleparam.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "access.h"
#include "device.h"
#include "model/names.h"
#include "model/policy.h"
#include "safe_mode.h"

/* The patterns that the administrator added, one after another, each with its NUL. */
struct additions {
	size_t size;
	char text[4000];
};

#define for_each_pattern(pattern, list)                                     \
	for (pattern = (list)->text; pattern < (list)->text + (list)->size; \
	     pattern += strlen(pattern) + 1)

/* Both are written under xpmu_registry_lock. */
static enum xpmu_mode global_mode;
static struct additions additions;

enum xpmu_mode xpmu_global_mode(void)
{
	return READ_ONCE(global_mode);
}

int xpmu_mode_parse(const char *text)
{
	return sysfs_match_string(xpmu_mode_names, text);
}

enum xpmu_evidence xpmu_safe_mode_evidence(const struct xpmu_identity *id)
{
	enum xpmu_evidence evidence = xpmu_allowlist_find(id);
	const char *pattern;

	lockdep_assert_held(&xpmu_registry_lock);
	for_each_pattern(pattern, &additions) {
		if (!evidence && xpmu_pattern_matches(pattern, id))
			evidence = XPMU_EVIDENCE_ADMINISTRATOR;
	}
	return evidence;
}

static void apply_to_devices(void)
{
	unsigned long deadline = xpmu_engine_deadline();

	for (unsigned int i = 0; i < xpmu_nr_devices(); i++) {
		struct xpmu_device *device = xpmu_device_find(i);

		mutex_lock(&device->mutex);
		WRITE_ONCE(device->evidence, xpmu_safe_mode_evidence(&device->id));
		mutex_unlock(&device->mutex);
		xpmu_device_reconsider(device);
	}
	for (unsigned int i = 0; i < xpmu_nr_devices(); i++) {
		struct xpmu_device *device = xpmu_device_find(i);

		xpmu_engine_wait(device, xpmu_engine_request(device), deadline);
	}
}

static int mode_set(const char *text, const struct kernel_param *param)
{
	int mode = xpmu_mode_parse(text);

	if (!xpmu_may_set_parameter())
		return -EPERM;
	if (mode < 0)
		return mode;
	mutex_lock(&xpmu_registry_lock);
	WRITE_ONCE(global_mode, mode);
	apply_to_devices();
	mutex_unlock(&xpmu_registry_lock);
	return 0;
}

static int mode_get(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "%s\n", xpmu_mode_names[xpmu_global_mode()]);
}

static const struct kernel_param_ops mode_ops = { .set = mode_set, .get = mode_get };
module_param_cb(mode, &mode_ops, NULL, 0644);
MODULE_PARM_DESC(mode, "Touch allowlisted devices (default), all (force) or none (off)");

static int edit_additions(struct additions *list, const char *entry)
{
	bool remove = entry[0] == '-';
	size_t size;
	char *known;

	entry += remove;
	size = strlen(entry) + 1;
	if (!xpmu_pattern_is_valid(entry))
		return -EINVAL;

	for_each_pattern(known, list) {
		if (strcmp(known, entry))
			continue;
		if (remove) {
			list->size -= size;
			memmove(known, known + size, list->text + list->size - known);
		}
		return 0;
	}
	if (remove)
		return -ENOENT;
	if (size > sizeof(list->text) - list->size)
		return -ENOSPC;
	memcpy(list->text + list->size, entry, size);
	list->size += size;
	return 0;
}

/* Applies all of the entries, or none. */
static int edit_allowlist(char *entries)
{
	struct additions *draft = kmemdup(&additions, sizeof(additions), GFP_KERNEL);
	int error = draft ? 0 : -ENOMEM;

	while (!error && entries) {
		const char *entry = strim(strsep(&entries, ";\n"));

		if (entry[0])
			error = edit_additions(draft, entry);
	}
	if (!error) {
		additions = *draft;
		apply_to_devices();
	}
	kfree(draft);
	return error;
}

static int allow_set(const char *text, const struct kernel_param *param)
{
	char *entries;
	int error;

	if (!xpmu_may_set_parameter())
		return -EPERM;
	entries = kstrdup(text, GFP_KERNEL);
	if (!entries)
		return -ENOMEM;
	mutex_lock(&xpmu_registry_lock);
	error = edit_allowlist(entries);
	mutex_unlock(&xpmu_registry_lock);
	kfree(entries);
	return error;
}

static int allow_get(char *buffer, const struct kernel_param *param)
{
	const char *pattern;
	int used = 0;

	mutex_lock(&xpmu_registry_lock);
	for_each_pattern(pattern, &additions)
		used += sysfs_emit_at(buffer, used, "%s\n", pattern);
	mutex_unlock(&xpmu_registry_lock);
	return used;
}

static const struct kernel_param_ops allow_ops = { .set = allow_set, .get = allow_get };
module_param_cb(allow, &allow_ops, NULL, 0644);
MODULE_PARM_DESC(allow,
		 "Add provider/driver/model/version patterns to the allowlist; ';' separates");
