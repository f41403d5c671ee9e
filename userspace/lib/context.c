// SPDX-License-Identifier: LGPL-2.1-or-later
/* One list of devices, merged from the module, the user providers and the CPU. */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "array.h"
#include "context.h"
#include "driver/model/policy.h"
#include "engine.h"
#include "error.h"
#include "module.h"
#include "thread.h"

#define MAX_PROVIDERS 64

struct xpmu_device *xpmu_context_find_device(const struct xpmu_context *context, const char *name)
{
	for (size_t i = 0; i < context->nr_devices; i++) {
		if (!strcasecmp(context->devices[i]->info.name, name))
			return context->devices[i];
	}
	return NULL;
}

/* After the last device of the same GPU, or else before the CPU. */
static size_t place_for(const struct xpmu_context *context, const struct xpmu_identity *id)
{
	size_t nr_gpu_devices = context->nr_devices - !!context->cpu;

	for (size_t i = nr_gpu_devices; i; i--) {
		if (!strcmp(context->devices[i - 1]->info.id.gpu, id->gpu))
			return i;
	}
	return nr_gpu_devices;
}

struct xpmu_device *xpmu_context_add_device(struct xpmu_context *context,
					    const struct xpmu_device_info *info)
{
	size_t place = place_for(context, &info->id);
	struct xpmu_device **devices, *device;

	devices = reallocarray(context->devices, context->nr_devices + 1, sizeof(*devices));
	if (!devices)
		return NULL;
	context->devices = devices;
	device = calloc(1, sizeof(*device));
	if (!device)
		return NULL;
	device->context = context;
	device->info = *info;
	device->info.nr_counters = 0;
	memmove(devices + place + 1, devices + place,
		(context->nr_devices++ - place) * sizeof(*devices));
	devices[place] = device;
	return device;
}

static int add_cpu(struct xpmu_context *context)
{
	struct xpmu_device_info info = { .name = XPMU_CPU_PROVIDER, .id = XPMU_CPU_IDENTITY };
	struct xpmu_cpu_counter row;

	info.evidence = xpmu_allowlist_find(&info.id);
	context->cpu = xpmu_context_add_device(context, &info);
	if (!context->cpu)
		return xpmu_no_memory();
	for (unsigned int i = 0; i < XPMU_NR_CPU_ROWS; i++) {
		struct xpmu_counter *counter;

		xpmu_cpu_describe(i, &row);
		counter = xpmu_device_add_spec(context->cpu, &row.spec);
		if (!counter)
			return xpmu_no_memory();
		counter->event = row.event;
	}
	return 0;
}

static struct xpmu_device *find_twin(const struct xpmu_context *context,
				     const struct xpmu_identity *id)
{
	for (size_t i = 0; i < context->nr_devices; i++) {
		const struct xpmu_identity *other = &context->devices[i]->info.id;

		if (!context->devices[i]->engine && !strcmp(other->provider, id->provider) &&
		    !strcmp(other->gpu, id->gpu) && !strcmp(other->instance, id->instance))
			return context->devices[i];
	}
	return NULL;
}

/*
 * The module's device wins while it serves this user. Otherwise it lends its name, and none of its
 * counters has been handed out: a lookup on such a device searches its provider first.
 */
static struct xpmu_device *device_for(struct xpmu_context *context,
				      const struct xpmu_source *source)
{
	struct xpmu_device *device = find_twin(context, &source->id);
	struct xpmu_device_info info = {
		.flags = source->flags,
		.evidence = xpmu_allowlist_find(&source->id),
		.refresh_ns = source->refresh_ns,
		.id = source->id,
	};
	unsigned int number = 0;

	if (!device) {
		do {
			snprintf(info.name, sizeof(info.name), "%s_%u", info.id.provider, number++);
		} while (xpmu_context_find_device(context, info.name));
		return xpmu_context_add_device(context, &info);
	}
	if (device->is_vacant) {
		memcpy(info.name, device->info.name, sizeof(info.name));
		xpmu_device_clear_counters(device);
		device->info = info;
		device->in_module = false;
	}
	return device;
}

static int adopt_device(struct xpmu_context *context, struct xpmu_user_device *found)
{
	const struct xpmu_source *source = &found->source;
	struct xpmu_device *device = device_for(context, source);
	struct xpmu_counter_spec spec;

	if (device)
		device->engine = xpmu_engine_new(found);
	if (!device || !device->engine)
		return xpmu_no_memory();
	found->release = NULL;

	for (unsigned int i = 0; i < source->nr_counters; i++) {
		const struct xpmu_counter_desc *desc = &source->counters[i];
		struct xpmu_counter *counter;

		/* A daemon cannot supply task counters, so those stay here. */
		if (device->in_module && (desc->scope != XPMU_SCOPE_TASK ||
					  xpmu_device_find_counter(device, desc->name)))
			continue;
		xpmu_spec_from_desc(&spec, desc);
		counter = xpmu_device_add_spec(device, &spec);
		if (!counter)
			return xpmu_no_memory();
		counter->in_source = i;
		counter->unsupported = desc->unsupported;
	}
	return 0;
}

static bool is_moot(const struct xpmu_context *context, const struct xpmu_discovery *discovery,
		    size_t note)
{
	for (size_t i = 0; i < discovery->nr_devices; i++) {
		const struct xpmu_user_device *found = &discovery->devices[i];
		const struct xpmu_device *twin = find_twin(context, &found->source.id);

		if (found->own_rights_note == note + 1 && twin && !twin->is_vacant)
			return true;
	}
	return false;
}

static int adopt(struct xpmu_context *context, struct xpmu_discovery *discovery)
{
	int error = 0;

	for (size_t i = 0; i < discovery->nr_notes; i++) {
		struct xpmu_note *note;

		if (is_moot(context, discovery, i))
			continue;
		note = xpmu_append(context->notes, context->nr_notes);
		if (!note)
			return xpmu_no_memory();
		*note = discovery->notes[i];
	}
	for (size_t i = 0; i < discovery->nr_devices && !error; i++)
		error = adopt_device(context, &discovery->devices[i]);
	return error;
}

static bool could_name(const char *glob, const struct xpmu_provider *provider)
{
	size_t literal = strcspn(glob, "*?["), length = strlen(provider->name);

	if (strncasecmp(glob, provider->name, MIN(literal, length)) != 0)
		return false;
	return literal > length ? glob[length] == '_' : glob[literal];
}

int xpmu_context_search(struct xpmu_context *context, const char *glob)
{
	const struct xpmu_provider *wanted[MAX_PROVIDERS];
	struct xpmu_discovery *found[MAX_PROVIDERS];
	size_t count = 0;
	int error = 0;

	if (context->sysfs_is_unread) {
		context->sysfs_is_unread = false;
		error = xpmu_module_list_refused(context);
	}
	for (size_t i = 0; i < MAX_PROVIDERS && context->providers[i]; i++) {
		if (!(context->searched & 1ULL << i) && could_name(glob, context->providers[i])) {
			context->searched |= 1ULL << i;
			wanted[count++] = context->providers[i];
		}
	}
	if (!error && count)
		error = xpmu_discover(wanted, count, &context->options, found);
	if (error)
		return error;
	for (size_t i = 0; i < count; i++) {
		error = error ?: adopt(context, found[i]);
		xpmu_discovery_free(found[i]);
	}
	return error;
}

struct xpmu_device *xpmu_context_device(struct xpmu_context *context, size_t index)
{
	xpmu_context_search(context, "*");
	return index < context->nr_devices ? context->devices[index] : NULL;
}

const struct xpmu_note *xpmu_context_note(struct xpmu_context *context, size_t index)
{
	xpmu_context_search(context, "*");
	return index < context->nr_notes ? &context->notes[index] : NULL;
}

void xpmu_context_set_providers(struct xpmu_context *context,
				const struct xpmu_provider *const *providers)
{
	context->providers = providers;
}

static int own_string(const char **string)
{
	if (!*string)
		return 0;
	*string = strdup(*string);
	return *string ? 0 : xpmu_no_memory();
}

static int connect_module(struct xpmu_context *context)
{
	int fd = xpmu_module_open(&context->module, context->refusal);

	if (fd < 0) {
		context->sysfs_is_unread = true;
		return 0;
	}
	context->module_fd = fd;
	return xpmu_module_list(context);
}

int xpmu_context_open(const struct xpmu_context_options *options, struct xpmu_context **context)
{
	struct xpmu_context_options known;
	struct xpmu_context *opened;
	int error;

	error = xpmu_copy_options(&known, sizeof(known), options);
	if (error)
		return error;
	if (known.flags & ~(__u64)XPMU_CONTEXT_NO_MODULE)
		return xpmu_fail(-EINVAL, "unknown context flags %#llx", known.flags);
	opened = calloc(1, sizeof(*opened));
	if (!opened)
		return xpmu_no_memory();
	opened->options = known;
	opened->module_fd = -1;
	opened->providers = xpmu_providers;

	error = own_string(&opened->options.catalog);
	error = own_string(&opened->options.gpu_model) ?: error;
	error = error ?: add_cpu(opened);
	if (!error && !(known.flags & XPMU_CONTEXT_NO_MODULE))
		error = connect_module(opened);
	if (error) {
		xpmu_context_close(opened);
		return error;
	}
	*context = opened;
	return 0;
}

static void *free_context(void *argument)
{
	struct xpmu_context *context = argument;

	for (size_t i = 0; i < context->nr_devices; i++) {
		xpmu_engine_put(context->devices[i]->engine);
		xpmu_device_clear_counters(context->devices[i]);
		free(context->devices[i]);
	}
	free(context->devices);
	free(context->notes);
	free((char *)context->options.catalog);
	free((char *)context->options.gpu_model);
	free(context);
	return NULL;
}

void xpmu_context_close(struct xpmu_context *context)
{
	pthread_t thread;

	if (!context)
		return;
	if (context->module_fd >= 0)
		close(context->module_fd);
	/* Releasing a device calls into its vendor's library, which may have hung. */
	if (context->searched && !xpmu_thread_start(&thread, free_context, context))
		xpmu_thread_join_until(thread, xpmu_clock_ns() + XPMU_WAIT_NS);
	else
		free_context(context);
}
