// SPDX-License-Identifier: LGPL-2.1-or-later
/* Runs the user providers' discovery, for a context and for the daemon alike. */
#include <stdarg.h>
#include <stdlib.h>

#include "array.h"
#include "error.h"
#include "provider.h"
#include "thread.h"

/* Whichever of the thread and its caller is done with a search last has its result. */
struct search {
	struct xpmu_discovery *discovery;
	pthread_t thread;
	bool one_is_done;
};

void xpmu_discovery_note(struct xpmu_discovery *discovery, const char *gpu, const char *remedy,
			 const char *cause, ...)
{
	struct xpmu_note *note = xpmu_append(discovery->notes, discovery->nr_notes);
	va_list args;

	if (!note)
		return;
	snprintf(note->provider, sizeof(note->provider), "%s", discovery->provider->name);
	snprintf(note->gpu, sizeof(note->gpu), "%s", gpu ?: "");
	snprintf(note->remedy, sizeof(note->remedy), "%s", remedy ?: "");
	va_start(args, cause);
	vsnprintf(note->cause, sizeof(note->cause), cause, args);
	va_end(args);
}

static int check_device(const struct xpmu_user_device *device, char *reason)
{
	const struct xpmu_source *source = &device->source;
	struct xpmu_counter_spec spec;

	if (xpmu_identity_check(&source->id))
		xpmu_set_reason(reason, "its identity has a control character or one of / ; *");
	else if (!source->ops || !source->ops->read)
		xpmu_set_reason(reason, "it has no read operation");
	else if (source->refresh_ns < XPMU_MIN_REFRESH_NS ||
		 source->refresh_ns > XPMU_MAX_REFRESH_NS)
		xpmu_set_reason(reason, "its refresh period is not between 1 ms and 60 s");
	else if (source->nr_counters > XPMU_MAX_COUNTERS)
		xpmu_set_reason(reason, "it has more than %d counters", XPMU_MAX_COUNTERS);

	for (unsigned int i = 0; i < source->nr_counters && !reason[0]; i++) {
		const struct xpmu_counter_desc *desc = &source->counters[i];

		if (xpmu_spec_from_desc(&spec, desc) || desc->bank ||
		    (desc->scope == XPMU_SCOPE_TASK && !device->open_task))
			xpmu_set_reason(reason, "counter %u (%s) is malformed", i, spec.name);
	}
	return reason[0] ? -EINVAL : 0;
}

int xpmu_discovery_add(struct xpmu_discovery *discovery, const struct xpmu_user_device *device)
{
	struct xpmu_user_device added = *device, *place;
	struct xpmu_identity *id = &added.source.id;
	char reason[XPMU_TEXT_SIZE] = "";
	int error;

	snprintf(id->provider, sizeof(id->provider), "%s", discovery->provider->name);
	error = check_device(&added, reason);
	place = error ? NULL : xpmu_append(discovery->devices, discovery->nr_devices);
	if (!place) {
		xpmu_discovery_note(discovery, id->gpu, NULL, "the device was left out: %s",
				    error ? reason : "out of memory");
		if (added.release)
			added.release(added.priv);
		return error ?: -ENOMEM;
	}
	*place = added;
	return 0;
}

void xpmu_discovery_free(struct xpmu_discovery *discovery)
{
	if (!discovery)
		return;
	for (size_t i = 0; i < discovery->nr_devices; i++) {
		if (discovery->devices[i].release)
			discovery->devices[i].release(discovery->devices[i].priv);
	}
	free(discovery->devices);
	free(discovery->notes);
	free(discovery->catalog);
	free(discovery->gpu_model);
	free(discovery);
}

static struct xpmu_discovery *new_discovery(const struct xpmu_provider *provider,
					    const struct xpmu_context_options *options)
{
	struct xpmu_discovery *discovery = calloc(1, sizeof(*discovery));

	if (!discovery)
		return NULL;
	discovery->provider = provider;
	if (!options)
		return discovery;
	discovery->catalog = options->catalog ? strdup(options->catalog) : NULL;
	discovery->gpu_model = options->gpu_model ? strdup(options->gpu_model) : NULL;
	if (!discovery->catalog != !options->catalog ||
	    !discovery->gpu_model != !options->gpu_model) {
		xpmu_discovery_free(discovery);
		return NULL;
	}
	return discovery;
}

static void *run_search(void *argument)
{
	struct search *search = argument;

	search->discovery->provider->discover(search->discovery);
	if (__atomic_exchange_n(&search->one_is_done, true, __ATOMIC_ACQ_REL)) {
		xpmu_discovery_free(search->discovery);
		free(search);
	}
	return NULL;
}

static int start_search(const struct xpmu_provider *provider,
			const struct xpmu_context_options *options, struct search **started)
{
	struct search *search = calloc(1, sizeof(*search));
	int error;

	if (!search)
		return xpmu_no_memory();
	search->discovery = new_discovery(provider, options);
	error = search->discovery ? xpmu_thread_start(&search->thread, run_search, search) :
				    xpmu_no_memory();
	if (error) {
		xpmu_discovery_free(search->discovery);
		free(search);
		return error;
	}
	*started = search;
	return 0;
}

static struct xpmu_discovery *finish_search(const struct xpmu_provider *provider,
					    struct search *search, __u64 deadline_ns)
{
	struct xpmu_discovery *discovery;

	xpmu_thread_join_until(search->thread, deadline_ns);
	if (__atomic_exchange_n(&search->one_is_done, true, __ATOMIC_ACQ_REL)) {
		discovery = search->discovery;
		free(search);
		return discovery;
	}
	discovery = new_discovery(provider, NULL);
	if (discovery)
		xpmu_discovery_note(discovery, NULL, "look for the GPU driver's errors in dmesg",
				    "the search for devices hung for %llu s",
				    XPMU_DISCOVERY_NS / XPMU_NS_PER_S);
	return discovery;
}

int xpmu_discover(const struct xpmu_provider *const *providers, size_t count,
		  const struct xpmu_context_options *options, struct xpmu_discovery **found)
{
	__u64 deadline_ns = xpmu_clock_ns() + XPMU_DISCOVERY_NS;
	struct search *searches[count + 1];
	size_t started;
	int error = 0;

	for (started = 0; started < count; started++) {
		error = start_search(providers[started], options, &searches[started]);
		if (error)
			break;
	}
	for (size_t i = 0; i < started; i++) {
		found[i] = finish_search(providers[i], searches[i], deadline_ns);
		if (!found[i])
			error = xpmu_no_memory();
	}
	for (size_t i = 0; error && i < started; i++)
		xpmu_discovery_free(found[i]);
	return error;
}
