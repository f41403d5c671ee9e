// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "binder.h"
#include "driver/model/cpu_events.h"
#include "number.h"
#include "userspace/lib/array.h"
#include "userspace/lib/error.h"
#include "values.h"

#define MAX_VALUES 16384
#define PERF_MODIFIERS "ukhIGHpPSDWeb"

void metrics_values_free(struct metrics_values *values)
{
	free(values->inputs);
	free(values->values);
	free(values->faults);
	free(values->may_be_running);
	arena_free(&values->arena);
}

/* The length of the provider's name in a device's, such as "drm_0"; or 0. */
static size_t provider_length(const char *device)
{
	const char *number = strrchr(device, '_');

	if (!number || !number[1] || number[1 + strspn(number + 1, "0123456789")])
		return 0;
	return number - device;
}

/* Cuts perf's modifiers off, and gives the one that changes what is counted. */
static const char *cut_modifiers(char *counter)
{
	char *colon = strrchr(counter, ':');
	bool user, kernel;

	if (!colon || colon[1 + strspn(colon + 1, PERF_MODIFIERS "UK")])
		return "";
	user = strpbrk(colon, "uU");
	kernel = strpbrk(colon, "kK");
	*colon = '\0';
	return user == kernel ? "" : user ? ":u" : ":k";
}

static void fold_case(char *text)
{
	for (; *text; text++)
		*text = *text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text;
}

static struct metrics_input describe(struct arena *arena, const char *text)
{
	struct counter_name name;
	bool is_perfs = counter_name_split(&name, text + (text[0] == '$'));
	size_t length = provider_length(name.device);
	const char *modifier, *event;
	bool is_cpu;

	fold_case(name.device);
	is_cpu = !strcmp(name.device, XPMU_CPU_PROVIDER);
	/* Vendors' names for CPU events have dots too. */
	if (name.device[0] && !is_perfs && !is_cpu && !length) {
		snprintf(name.counter, sizeof(name.counter), "%s", text);
		name.device[0] = '\0';
	}
	modifier = cut_modifiers(name.counter);
	for (char *c = name.counter; (c = strpbrk(c, " -"));)
		*c = '_';
	event = counter_name_of_cpu(name.counter);
	/* Such as cpu_core/cycles/ or armv8_pmuv3_0/cycles/. */
	if (event && (!name.device[0] || (is_perfs && !strcasestr(text, "xpmu_"))))
		is_cpu = true;
	if (!is_cpu)
		return (struct metrics_input){
			.device = arena_printf(arena, "%s", name.device),
			.provider = arena_printf(arena, "%.*s",
						 (int)(length ?: strlen(name.device)), name.device),
			.counter = arena_printf(arena, "%s", name.counter),
		};
	if (event && strstr(event, "_clock"))
		modifier = "";
	return (struct metrics_input){
		.device =
			arena_printf(arena, "%s", name.device[0] ? name.device : XPMU_CPU_PROVIDER),
		.provider = XPMU_CPU_PROVIDER,
		.counter = arena_printf(arena, "%s%s", event ?: name.counter, modifier),
	};
}

int metrics_values_put(struct metrics_values *values, struct metrics_input input,
		       struct xpmu_value value)
{
	size_t index = values->count;

	if (index == MAX_VALUES)
		return xpmu_fail(-E2BIG, "there are more than %d names", MAX_VALUES);
	if (!xpmu_append(values->inputs, (size_t){ index }) ||
	    !xpmu_append(values->values, (size_t){ index }) ||
	    !xpmu_append(values->faults, (size_t){ index }) ||
	    !xpmu_append(values->may_be_running, (size_t){ index }))
		return xpmu_no_memory();
	values->inputs[index] = input;
	values->values[index] = value;
	return values->arena.failed ? -ENOMEM : (int)values->count++;
}

int metrics_values_add(struct metrics_values *values, const char *name)
{
	return metrics_values_put(values, describe(&values->arena, name),
				  (struct xpmu_value){ .value = NAN,
						       .status = XPMU_STATUS_NOT_COUNTED });
}

int metrics_values_add_elapsed(struct metrics_values *values, double elapsed_s)
{
	return metrics_values_put(values,
				  (struct metrics_input){ .device = "", .counter = "elapsed" },
				  (struct xpmu_value){ .value = elapsed_s, .counted = 1 });
}

int metrics_values_assign(struct metrics_values *values, struct metrics_library *library,
			  const char *assignment)
{
	const char *equals = strchr(assignment, '=');
	struct xpmu_value value = { .counted = 1 };
	const char *name, *text;
	int index;

	if (!equals || equals == assignment)
		return xpmu_fail(-EINVAL, "'%s' is not NAME=VALUE; quote a formula that has blanks",
				 assignment);
	name = arena_line(&values->arena, arena_printf(&values->arena, "%.*s",
						       (int)(equals - assignment), assignment));
	text = arena_line(&values->arena, equals + 1);
	if (values->arena.failed)
		return -ENOMEM;
	if (number_is_absent(text, &value.status)) {
		value.value = NAN;
	} else if (!number_parse(text, '.', &value.value)) {
		index = metrics_define(library, name + (name[0] == '$'), text);
		return index ? xpmu_fail(index, "%s: %s", name, xpmu_error()) : 0;
	}
	index = metrics_values_add(values, name);
	if (index < 0)
		return index;
	for (int i = 0; i < index; i++) {
		if (!strcasecmp(values->inputs[i].counter, values->inputs[index].counter) &&
		    !strcmp(values->inputs[i].device, values->inputs[index].device))
			return xpmu_fail(-EINVAL, "%s is given twice", name);
	}
	values->values[index] = value;
	return 0;
}

int metrics_values_bind(const struct metrics_values *values, struct metrics_library *library,
			const char *const *requests, size_t nr_requests, struct metrics_set **set)
{
	int error =
		metrics_bind(library, values->inputs, values->count, requests, nr_requests, set);

	for (size_t i = 0; !error && i < metrics_count(*set); i++) {
		const struct metrics_metric *metric = metrics_get(*set, i);

		for (size_t j = 0; j < metric->nr_inputs; j++) {
			const char *fault = values->faults[metric->inputs[j]];

			if (fault) {
				metrics_set_free(*set);
				return xpmu_fail(-EINVAL, "%s", fault);
			}
		}
	}
	return error;
}
