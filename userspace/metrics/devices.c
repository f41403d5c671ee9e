// SPDX-License-Identifier: GPL-2.0-or-later
/* Sorts inputs into devices, under one spelling each, and finds them again under any. */
#include "binder.h"
#include "driver/model/env.h"
#include "userspace/lib/cpu/cpu.h"
#include "userspace/lib/error.h"

#define MAX_DEVICES 1024
#define PERF_PREFIX "xpmu_"

struct counter {
	const char *name;
	struct source *sources;
};

bool counter_name_split(struct counter_name *name, const char *text)
{
	size_t length = strcspn(text, "/");
	bool is_perfs = text[length] && strchr(text + length + 1, '/');
	const char *rest;
	char *slash;

	if (!is_perfs)
		length = strcspn(text, ".");
	rest = text[length] ? text + length + 1 : text;
	if (is_perfs && !strncasecmp(text, PERF_PREFIX, strlen(PERF_PREFIX))) {
		text += strlen(PERF_PREFIX);
		length -= strlen(PERF_PREFIX);
	}
	snprintf(name->device, sizeof(name->device), "%.*s", rest > text ? (int)length : 0, text);
	snprintf(name->counter, sizeof(name->counter), "%s", rest);
	slash = is_perfs ? strchr(name->counter, '/') : NULL;
	if (slash)
		*slash = slash[1] ? ':' : '\0';
	return is_perfs;
}

const char *counter_name_of_cpu(const char *name)
{
	int row = strlen(name) < XPMU_NAME_SIZE ? xpmu_cpu_find_row(name) : -1;

	return row < 0 ? NULL : xpmu_cpu_rows[row].name;
}

static struct spelling spell(const struct binder *binder, const struct device *device,
			     const char *name)
{
	struct spelling spelling =
		library_spell(binder->library, name, device->provider, device->model);

	if (device->is_cpu || !device->provider[0])
		spelling.name = counter_name_of_cpu(spelling.name) ?: spelling.name;
	return spelling;
}

static int rank_source(const struct binder *binder, const struct source *source,
		       const struct spelling *wanted)
{
	return 2 * (binder->group && binder->inputs[source->input].group == binder->group) +
	       (source->spelling.per_core == wanted->per_core);
}

const struct source *device_find(const struct binder *binder, const struct device *device,
				 const char *name, struct spelling *wanted)
{
	const struct counter *counter;
	const struct source *best = NULL;

	*wanted = spell(binder, device, name);
	counter = index_find(&device->counters, wanted->name);
	/* The list runs backwards, so of two equals the one that was given first wins. */
	for (const struct source *each = counter ? counter->sources : NULL; each;
	     each = each->next) {
		if (!best || rank_source(binder, each, wanted) >= rank_source(binder, best, wanted))
			best = each;
	}
	return best;
}

static int add_source(struct binder *binder, struct device *device, const char *name, size_t input)
{
	struct source *source = arena_new(&binder->arena, struct source);
	struct spelling spelling = spell(binder, device, name);
	struct counter *counter =
		index_get(&device->counters, &binder->arena, spelling.name, sizeof(*counter));

	if (!source || !counter)
		return -ENOMEM;
	spelling.name = counter->name;
	*source = (struct source){ input, spelling, counter->sources };
	counter->sources = source;
	device->nr_inputs++;
	return 0;
}

static int find_model(struct binder *binder, struct device *device)
{
	struct metrics_library *library = binder->library;
	int error;

	if (device->provider[0] && strcmp(device->provider, "mali") != 0)
		return 0;
	if (device->model[0])
		return library_add_mali(library, device->model);
	error = library_choose_model(library);
	device->model = library->model;
	return error ?: library_add_mali(library, device->model);
}

static int get_device(struct binder *binder, const struct metrics_input *input,
		      const char *modifier, struct device **device)
{
	for (*device = binder->devices; *device < binder->devices + binder->nr_devices;
	     (*device)++) {
		if (!strcasecmp((*device)->name, input->device ?: "") &&
		    !strcmp((*device)->provider, input->provider ?: "") &&
		    !strcmp((*device)->modifier, modifier))
			return 0;
	}
	if (binder->nr_devices == MAX_DEVICES)
		return xpmu_fail(-E2BIG, "the counters are of more than %d devices", MAX_DEVICES);
	binder->nr_devices++;
	**device = (struct device){
		.name = input->device ?: "",
		.modifier = modifier,
		.provider = input->provider ?: "",
		.gpu = input->gpu ?: "",
		.model = input->model ?: "",
		.is_cpu = !strcmp(input->provider ?: "", XPMU_CPU_PROVIDER),
	};
	return find_model(binder, *device);
}

/* A ratio of user-only cycles to all instructions means nothing, so each modifier stands apart. */
static int add_input(struct binder *binder, size_t index)
{
	const struct metrics_input *input = &binder->inputs[index];
	const char *name = input->counter ?: "", *colon = strrchr(name, ':');
	struct device *device;
	int error = get_device(binder, input, "", &device);

	error = error ?: add_source(binder, device, name, index);
	if (error || !device->is_cpu || !colon || (strcmp(colon, ":u") && strcmp(colon, ":k")))
		return error;
	name = arena_printf(&binder->arena, "%.*s", (int)(colon - name), name);
	error = name ? get_device(binder, input, colon, &device) : -ENOMEM;
	return error ?: add_source(binder, device, name, index);
}

/* The clock takes no modifier, so it goes with each. */
static int share_clock(struct binder *binder, struct device *device)
{
	for (const struct device *other = binder->devices; other < device; other++) {
		struct spelling wanted;
		const struct source *clock = device_find(binder, other, "task_clock", &wanted);

		if (clock && !strcmp(other->name, device->name))
			return add_source(binder, device, "task_clock", clock->input);
	}
	return 0;
}

static bool is_sibling(const struct device *home, const struct device *other)
{
	return home->gpu[0] && !strcmp(home->gpu, other->gpu) && !other->is_cpu &&
	       strcmp(home->provider, other->provider) != 0;
}

static int add_view(struct binder *binder, struct device *home)
{
	struct device *end = binder->devices + binder->nr_devices, *cpu = NULL, **view;

	home->view = arena_array(&binder->arena, 2 * binder->nr_devices + 1, sizeof(*home->view));
	view = home->view;
	if (!view)
		return -ENOMEM;
	*view++ = home;
	for (struct device *other = binder->devices; other < end; other++) {
		if (is_sibling(home, other))
			*view++ = other;
		/* Only one, so that no formula mixes modifiers or types of core. */
		if (other->is_cpu && (!cpu || other->nr_inputs > cpu->nr_inputs ||
				      (other->nr_inputs == cpu->nr_inputs && other->modifier[0])))
			cpu = other;
	}
	if (cpu && !home->is_cpu)
		*view++ = cpu;
	for (struct device *other = binder->devices; other < end; other++) {
		if (other != home && !other->name[0] && !other->is_cpu && other->nr_inputs)
			*view++ = other;
	}
	return 0;
}

int binder_add_devices(struct binder *binder)
{
	size_t room = binder->nr_inputs < MAX_DEVICES ? 2 * binder->nr_inputs : MAX_DEVICES;
	const struct metrics_library *library = binder->library;
	bool has_model = false;
	int error = 0;

	binder->devices = arena_array(&binder->arena, room + 1, sizeof(*binder->devices));
	if (!binder->devices)
		return -ENOMEM;
	for (size_t i = 0; !error && i < binder->nr_inputs; i++) {
		error = add_input(binder, i);
		has_model |= binder->inputs[i].model && binder->inputs[i].model[0];
	}
	if (!error && !has_model && !binder->unavailable) {
		error = library_choose_model(binder->library);
		/* No input needs a GPU to be chosen. */
		error = error == -ENOTUNIQ ? 0 : error;
	}
	binder->devices[binder->nr_devices++] = (struct device){
		.name = "", .modifier = "", .provider = "", .gpu = "", .model = library->model
	};
	for (size_t i = 0; !error && i < binder->nr_devices; i++) {
		if (binder->devices[i].modifier[0])
			error = share_clock(binder, &binder->devices[i]);
	}
	for (size_t i = 0; !error && i < binder->nr_devices; i++)
		error = add_view(binder, &binder->devices[i]);
	return error;
}
