// SPDX-License-Identifier: GPL-2.0-or-later
/* Formulas, lists for -M and files of metrics: compiled, run, saved and run again. */
#include <math.h>

#include "fuzz.h"
#include "userspace/metrics/library.h"

static const struct metrics_input inputs[] = {
	{ "drm_0", "drm", "card", .counter = "a" },
	{ "drm_0", "drm", "card", .counter = "b", .group = 1 },
	{ "sim_0", "sim", "card", .counter = "c" },
	{ "cpu", "cpu", .counter = "cycles:u" },
};

static const struct xpmu_value values[] = {
	{ .value = 3, .counted = 1 },
	{ .value = 0, .counted = 0.5, .status = XPMU_STATUS_ESTIMATED },
	{ .value = NAN, .status = XPMU_STATUS_GONE },
	{ .value = 1e300, .counted = 1 },
};

/* Without the shipped metrics, whose loading would take all the time. */
static struct metrics_library *open_empty(void)
{
	struct metrics_library *library = calloc(1, sizeof(*library));
	const struct alias_row mean = { .name = "m", .target = "a", .per_core = true };

	assert(library);
	library->last = &library->entries;
	library->model = "";
	assert(!library_add_alias(library, &mean, false));
	return library;
}

/* Returns the first metric's value. */
static double evaluate(struct metrics_library *library, const char *request, char **saved)
{
	char reason[XPMU_TEXT_SIZE];
	struct metrics_set *set;
	double first = NAN;

	if (metrics_bind(library, inputs, XPMU_COUNT(inputs), &request, 1, &set)) {
		assert(xpmu_error()[0]);
		return NAN;
	}
	for (size_t i = metrics_count(set); i--;) {
		const struct xpmu_value *result = &metrics_evaluate(set, values, 2)[i];
		bool is_plain = !isnan(result->value) && result->status == XPMU_STATUS_EXACT;

		assert(!isinf(result->value));
		assert(is_plain == !metrics_reason(set, i, reason)[0]);
		assert(metrics_judge(set, i).level == METRICS_SILENT);
		first = result->value;
	}
	/* Text that is not UTF-8 is refused. */
	if (saved && metrics_save(set, saved))
		*saved = NULL;
	metrics_set_free(set);
	return first;
}

void fuzz_formula(const __u8 *data, size_t size)
{
	struct metrics_library *library = open_empty(), *restored = open_empty();
	char *text = text_of(data, size), *saved = NULL;
	double value = NAN;

	if (!metrics_define(library, "f", text))
		value = evaluate(library, "f", &saved);
	else
		assert(strstr(xpmu_error(), "column ") || size > FORMULA_MAX_LENGTH);
	if (saved) {
		double again;

		assert(!metrics_library_load_text(restored, "saved", saved));
		again = evaluate(restored, "f", NULL);
		assert(again == value || (isnan(again) && isnan(value)));
	}
	evaluate(library, text, NULL);
	metrics_library_close(library);
	metrics_library_close(restored);
	free(saved);
	free(text);
}

void fuzz_metric_yaml(const __u8 *data, size_t size)
{
	struct metrics_library *library = open_empty(), *restored = open_empty();
	struct metrics_set *set = NULL;
	char *saved = NULL;

	if (succeeds(metrics_library_load(library, write_file("metrics.yaml", data, size))) &&
	    succeeds(metrics_bind(library, inputs, XPMU_COUNT(inputs), NULL, 0, &set))) {
		metrics_evaluate(set, values, 2);
		for (size_t i = 0; i < metrics_count(set); i++)
			assert(metrics_judge(set, i).advice);
		if (succeeds(metrics_save(set, &saved)))
			assert(!metrics_library_load_text(restored, "saved", saved));
		metrics_set_free(set);
	}
	metrics_library_close(library);
	metrics_library_close(restored);
	free(saved);
}
