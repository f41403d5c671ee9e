// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "context.h"
#include "cpu/diagnose.h"
#include "driver/model/names.h"
#include "error.h"
#include "module.h"
#include "sysfs.h"

static void explain_denial(char *reason)
{
	struct xpmu_perf_facts facts;
	long long group;

	xpmu_perf_gather_facts(&facts);
	if (access(XPMU_DEVICE_NODE, R_OK | W_OK))
		xpmu_set_reason(reason,
				"the permissions of " XPMU_DEVICE_NODE " shut this user out; "
				"its own mode is 0666, and the module does the checking");
	else if (facts.in_user_namespace)
		xpmu_set_reason(reason,
				"the module does not count a user namespace's capabilities; "
				"run outside it with CAP_PERFMON, or in the module's group");
	else if (!xpmu_sysfs_read_number(XPMU_MODULE_DIR, "parameters/group", &group))
		xpmu_set_reason(reason,
				"the module admits only CAP_PERFMON and group %lld; join that with "
				"`sudo usermod -aG %lld $USER` and log in again",
				group, group);
	else
		xpmu_set_reason(
			reason,
			"the module admits only CAP_PERFMON; use sudo, or admit "
			"your group until the next boot with `id -g | sudo tee " XPMU_MODULE_DIR
			"/parameters/group`");
}

static void explain_open_error(int error, char *reason)
{
	if (access(XPMU_MODULE_DIR, F_OK))
		xpmu_set_reason(reason, "the xpmu module is not loaded; see `xpmu doctor`");
	else if (error == EACCES)
		explain_denial(reason);
	else if (error == ENOENT || error == EPERM)
		xpmu_set_reason(reason,
				"the module is loaded, but " XPMU_DEVICE_NODE " is %s here; "
				"start a container with --device " XPMU_DEVICE_NODE,
				error == ENOENT ? "missing" : "forbidden");
	else
		xpmu_set_reason(reason, "cannot use " XPMU_DEVICE_NODE ": %s", strerror(error));
}

int xpmu_module_open(struct xpmu_info *info, char *reason)
{
	int fd = open(XPMU_DEVICE_NODE, O_RDWR | O_CLOEXEC);
	int error;

	if (fd >= 0 && !ioctl(fd, XPMU_IOC_INFO, info))
		return fd;
	error = errno;
	if (fd >= 0)
		close(fd);
	explain_open_error(error, reason);
	return -error;
}

static bool is_cpu(const char *name)
{
	return !strcmp(name, XPMU_CPU_PROVIDER);
}

static int list_counters(struct xpmu_device *device, const struct xpmu_device_info *info)
{
	for (__u32 i = 0; i < info->nr_counters; i++) {
		struct xpmu_counter_info found = { .device = info->device, .counter = i };
		struct xpmu_counter *counter;

		if (ioctl(device->context->module_fd, XPMU_IOC_COUNTER, &found))
			return xpmu_fail(-errno, "cannot list the counters of %s: %m", info->name);
		if (is_cpu(info->name)) {
			counter = xpmu_device_find_counter(device, found.spec.name);
			if (!counter)
				continue;
		} else {
			counter = xpmu_device_add_spec(device, &found.spec);
			if (!counter)
				return xpmu_no_memory();
		}
		counter->in_module = i;
	}
	return 0;
}

int xpmu_module_list(struct xpmu_context *context)
{
	int error = 0;

	for (__u32 i = 0; i < context->module.nr_devices && !error; i++) {
		struct xpmu_device_info info = { .device = i };
		struct xpmu_device *device = context->cpu;

		if (ioctl(context->module_fd, XPMU_IOC_DEVICE, &info))
			return xpmu_fail(-errno, "cannot list the module's devices: %m");
		if (!is_cpu(info.name))
			device = xpmu_context_add_device(context, &info);
		else if (!(context->module.flags & XPMU_INFO_MAY_COUNT_CPU))
			continue;
		if (!device)
			return xpmu_no_memory();
		device->in_module = true;
		device->is_vacant = info.state == XPMU_STATE_GONE;
		device->info.device = i;
		error = list_counters(device, &info);
	}
	return error;
}

#define READ_TEXT(field, dir, file) xpmu_sysfs_read_line(dir, file, field, sizeof(field))
#define READ_WORD(names, dir, file) read_word(names, XPMU_COUNT(names), dir, file)

static long long read_number(const char *dir, const char *file)
{
	long long number;

	return xpmu_sysfs_read_number(dir, file, &number) ? 0 : number;
}

static __u8 read_word(const char *const *names, size_t count, const char *dir, const char *file)
{
	char word[32];

	READ_TEXT(word, dir, file);
	while (--count && strcmp(names[count], word) != 0)
		;
	return count;
}

static int read_counter(void *device, const char *dir, const char *name)
{
	struct xpmu_counter_spec spec = {
		.kind = READ_WORD(xpmu_kind_names, dir, "kind"),
		.scope = READ_WORD(xpmu_scope_names, dir, "scope"),
		.scale = read_number(dir, "scale"),
	};

	snprintf(spec.name, sizeof(spec.name), "%s", name);
	READ_TEXT(spec.unit, dir, "unit");
	READ_TEXT(spec.description, dir, "description");
	return xpmu_device_add_spec(device, &spec) ? 0 : xpmu_no_memory();
}

static int visit_entries(const char *dir, int (*visit)(void *, const char *, const char *),
			 void *argument)
{
	char path[PATH_MAX], (*names)[NAME_MAX + 1];
	int count = xpmu_sysfs_list(dir, "*", &names), error = 0;

	for (int i = 0; i < count && !error; i++) {
		if (!xpmu_path_join(path, dir, names[i]))
			error = visit(argument, path, names[i]);
	}
	free(names);
	return error;
}

static int read_device(void *context, const char *dir, const char *name)
{
	struct xpmu_device_info info = {};
	struct xpmu_device *device;
	char counters[PATH_MAX];

	if (is_cpu(name) || READ_TEXT(info.id.provider, dir, "provider"))
		return 0;
	snprintf(info.name, sizeof(info.name), "%s", name);
	READ_TEXT(info.id.driver, dir, "driver_name");
	READ_TEXT(info.id.model, dir, "model");
	READ_TEXT(info.id.version, dir, "version");
	READ_TEXT(info.id.gpu, dir, "gpu");
	READ_TEXT(info.id.instance, dir, "instance");
	info.state = READ_WORD(xpmu_state_names, dir, "state");
	info.mode = READ_WORD(xpmu_mode_names, dir, "mode");
	info.evidence = READ_WORD(xpmu_evidence_names, dir, "evidence");
	info.refresh_ns = read_number(dir, "refresh_ns");
	if (read_number(dir, "simulated"))
		info.flags = XPMU_DEVICE_SIMULATED;

	if (info.state == XPMU_STATE_GONE) {
		READ_TEXT(info.reason, dir, "reason");
	} else {
		info.state = XPMU_STATE_BLOCKED;
		xpmu_set_reason(info.reason, "%s", ((struct xpmu_context *)context)->refusal);
	}
	device = xpmu_context_add_device(context, &info);
	if (!device)
		return xpmu_no_memory();
	device->is_vacant = true;
	snprintf(counters, sizeof(counters), "%s/counters", dir);
	return visit_entries(counters, read_counter, device);
}

int xpmu_module_list_refused(struct xpmu_context *context)
{
	return visit_entries(XPMU_CLASS_DIR, read_device, context);
}
