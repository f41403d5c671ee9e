// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "context.h"
#include "cpu/diagnose.h"
#include "cpu/system.h"
#include "driver/model/names.h"
#include "error.h"
#include "module.h"

const char *xpmu_first_line(char *line, size_t size, const char *path, ...)
{
	char name[PATH_MAX];
	ssize_t length = 0;
	va_list args;
	int fd;

	va_start(args, path);
	vsnprintf(name, sizeof(name), path, args);
	va_end(args);
	fd = open(name, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		length = read(fd, line, size - 1);
		close(fd);
	}
	line[length > 0 ? length : 0] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return line;
}

static void explain_denial(char *reason)
{
	struct xpmu_perf_facts facts;
	long group;

	xpmu_perf_gather_facts(&facts);
	if (access(XPMU_DEVICE_NODE, R_OK | W_OK))
		xpmu_set_reason(reason,
				"the permissions of " XPMU_DEVICE_NODE " shut this user out; "
				"its own mode is 0666, and the module does the checking");
	else if (facts.in_user_namespace)
		xpmu_set_reason(reason,
				"the module does not count a user namespace's capabilities; "
				"run outside it with CAP_PERFMON, or in the module's group");
	else if (xpmu_read_number(XPMU_MODULE_DIR "/parameters/group", &group))
		xpmu_set_reason(reason,
				"the module admits only CAP_PERFMON and group %ld; join that with "
				"`sudo usermod -aG %ld $USER` and log in again",
				group, group);
	else
		xpmu_set_reason(reason, "the module admits only CAP_PERFMON; use sudo, or admit "
					"your group with `id -g | sudo tee " XPMU_MODULE_DIR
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

#define READ_TEXT(field, dir, file) xpmu_first_line(field, sizeof(field), "%s/%s", dir, file)
#define READ_WORD(names, dir, file) read_word(names, XPMU_COUNT(names), dir, file)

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
	};
	char scale[32];

	snprintf(spec.name, sizeof(spec.name), "%s", name);
	READ_TEXT(spec.unit, dir, "unit");
	READ_TEXT(spec.description, dir, "description");
	spec.scale = strtol(READ_TEXT(scale, dir, "scale"), NULL, 10);
	return xpmu_device_add_spec(device, &spec) ? 0 : xpmu_no_memory();
}

static int visit_entries(const char *dir, int (*visit)(void *, const char *, const char *),
			 void *argument)
{
	struct dirent **entries = NULL;
	int count = scandir(dir, &entries, NULL, versionsort);
	char path[PATH_MAX];
	int error = 0;

	for (int i = 0; i < count; i++) {
		snprintf(path, sizeof(path), "%s/%s", dir, entries[i]->d_name);
		if (!error && entries[i]->d_name[0] != '.')
			error = visit(argument, path, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return error;
}

static int read_device(void *context, const char *dir, const char *name)
{
	struct xpmu_device_info info = {};
	struct xpmu_device *device;
	char text[PATH_MAX];

	if (is_cpu(name) || !READ_TEXT(info.id.provider, dir, "provider")[0])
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
	info.refresh_ns = strtoull(READ_TEXT(text, dir, "refresh_ns"), NULL, 10);
	if (READ_TEXT(text, dir, "simulated")[0] == '1')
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
	snprintf(text, sizeof(text), "%s/counters", dir);
	return visit_entries(text, read_counter, device);
}

int xpmu_module_list_refused(struct xpmu_context *context)
{
	return visit_entries(XPMU_CLASS_DIR, read_device, context);
}
