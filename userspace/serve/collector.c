// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <math.h>
#include <sys/param.h>

#include "collector.h"
#include "driver/model/env.h"
#include "userspace/lib/error.h"
#include "userspace/lib/note.h"

/* Two scrapers close together must not get metrics over a few milliseconds. */
#define MIN_SPAN_NS XPMU_NS_PER_S

static const struct xpmu_device_info no_device;

static void set_gone(struct serve_series *series)
{
	series->source = SERVE_NO_SOURCE;
	series->earlier = series->total;
	series->value = NAN;
	series->status = xpmu_status_name(XPMU_STATUS_GONE);
	series->finding.level = METRICS_SILENT;
	xpmu_set_reason(series->reason, "the last search for devices did not find it");
}

static struct serve_series *series_for(struct serve_collector *collector,
				       const struct xpmu_identity *id, const char *kind,
				       const char *name)
{
	struct serve_series *series;
	char *key;

	if (asprintf(&key, "%s/%s/%s/%s/%s", id->provider, id->gpu, id->instance, kind, name) < 0)
		return NULL;
	HASH_FIND_STR(collector->series, key, series);
	if (!series) {
		series = calloc(1, sizeof(*series));
		if (series && xpmu_hash_add(collector->series, series, key, strlen(key))) {
			series->key = key;
			set_gone(series);
			return series;
		}
		free(series);
		series = NULL;
	}
	free(key);
	return series;
}

/* Takes the family, help, clearance and source from @model. */
static int connect_series(struct serve_collector *collector, const struct serve_series *model,
			  struct xpmu_device *device, const char *name, bool simulated)
{
	const struct xpmu_device_info *info = device ? xpmu_device_describe(device) : &no_device;
	const char *kind = model->is_metric ? "metric" : "counter";
	struct serve_series *series = series_for(collector, &info->id, kind, name);
	char *labels = NULL;
	size_t size;
	FILE *out = series ? open_memstream(&labels, &size) : NULL;

	if (!out)
		return xpmu_no_memory();
	serve_write_identity(out, info, simulated);
	serve_write_label(out, kind, name);
	if (fclose(out))
		return xpmu_no_memory();
	free(series->labels);
	series->labels = labels;
	/* What was counted in process must not reach the module's group by way of the total. */
	if (model->clearance < series->clearance)
		series->earlier = 0;
	series->total = series->earlier;
	series->family = model->family;
	series->clearance = model->clearance;
	series->is_metric = model->is_metric;
	series->source = model->source;
	memcpy(series->help, model->help, sizeof(series->help));
	return 0;
}

static enum serve_clearance clearance_for(const struct live_choice *choice, size_t index)
{
	const struct xpmu_counter *counter = xpmu_selection_counter(choice->selection, index);
	struct xpmu_device *device = xpmu_counter_device(counter);

	return xpmu_device_in_module(device) && !live_is_cpu(xpmu_device_describe(device)) &&
			       xpmu_counter_describe(counter)->scope == XPMU_SCOPE_DEVICE ?
		       SERVE_MODULE_GPUS :
		       SERVE_EVERYTHING;
}

static int connect_counter(struct serve_collector *collector, size_t index)
{
	struct xpmu_counter *counter = xpmu_selection_counter(collector->choice.selection, index);
	const struct xpmu_counter_spec *spec = xpmu_counter_describe(counter);
	struct xpmu_device *device = xpmu_counter_device(counter);
	const char *area = live_is_cpu(xpmu_device_describe(device)) ? "cpu" : "gpu";
	struct serve_series model = {
		.family = serve_family_of(area, spec->name, spec->unit,
					  spec->kind != XPMU_KIND_GAUGE),
		.clearance = clearance_for(&collector->choice, index),
		.source = index,
	};

	xpmu_set_reason(model.help, "%s", spec->description[0] ? spec->description : spec->name);
	return connect_series(collector, &model, device, spec->name,
			      xpmu_counter_is_simulated(counter));
}

static int connect_metric(struct serve_collector *collector, size_t index)
{
	const struct metrics_metric *metric = metrics_get(collector->choice.metrics, index);
	const struct metrics_info *info = metric->info;
	struct serve_series model = {
		.family = serve_family_of("metric", info->name, info->unit, false),
		.clearance = SERVE_MODULE_GPUS,
		.is_metric = true,
		.source = index,
	};

	for (size_t i = 0; i < metric->nr_inputs; i++)
		model.clearance =
			MAX(model.clearance, clearance_for(&collector->choice, metric->inputs[i]));
	xpmu_set_reason(model.help, "%s", info->meaning[0] ? info->meaning : info->formula);
	return connect_series(collector, &model, live_metric_device(&collector->choice, index),
			      info->name, metric->simulated);
}

static int compare_families(const struct serve_series *left, const struct serve_series *right)
{
	return strcmp(left->family.name, right->family.name);
}

static int start(struct serve_collector *collector)
{
	const struct live_choice *choice = &collector->choice;
	size_t count = xpmu_selection_count(choice->selection), size;
	int error = xpmu_session_open(choice->selection, &collector->options->request.session,
				      &collector->session);

	if (error)
		return error;
	size = xpmu_session_sample_size(collector->session);
	collector->samples = calloc(3, size);
	collector->values = calloc(3 * count, sizeof(*collector->values));
	if (!collector->samples || !collector->values)
		return xpmu_no_memory();
	collector->from = collector->samples;
	collector->next_from = collector->samples + size;
	collector->now = collector->samples + 2 * size;
	error = xpmu_session_read(collector->session, collector->from, XPMU_READ_FRESH);
	memcpy(collector->next_from, collector->from, size);

	for (size_t i = 0; !error && i < count; i++)
		error = live_is_repeat(choice, i) ? 0 : connect_counter(collector, i);
	for (size_t i = 0; !error && i < metrics_count(choice->metrics); i++)
		error = connect_metric(collector, i);
	HASH_SORT(collector->series, compare_families);
	return error;
}

static void stop(struct serve_collector *collector)
{
	for (struct serve_series *series = collector->series; series; series = series->hh.next)
		set_gone(series);
	xpmu_session_close(collector->session);
	live_choice_free(&collector->choice);
	xpmu_context_close(collector->context);
	free(collector->inventory);
	free(collector->samples);
	free(collector->values);
	*collector = (struct serve_collector){ .options = collector->options,
					       .series = collector->series };
}

static char *inventory_of(struct xpmu_context *context)
{
	struct xpmu_device *device;
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (size_t i = 0; out && (device = xpmu_context_device(context, i)); i++) {
		const struct xpmu_device_info *info = xpmu_device_describe(device);

		serve_write_identity(out, info, info->flags & XPMU_DEVICE_SIMULATED);
		/* A device that cannot count has only one of the default counters. */
		fprintf(out, " %u %d %d\n", info->nr_counters, xpmu_device_in_module(device),
			info->state > XPMU_STATE_ACTIVE && info->state != XPMU_STATE_GONE &&
				info->state != XPMU_STATE_QUARANTINED);
	}
	if (out)
		fclose(out);
	return text;
}

/* The module takes a device back by itself. One in process stays lost to its context. */
static bool has_lost_a_device(struct xpmu_context *context)
{
	struct xpmu_device *device;

	for (size_t i = 0; (device = xpmu_context_device(context, i)); i++) {
		if (!xpmu_device_in_module(device) &&
		    xpmu_device_describe(device)->state == XPMU_STATE_GONE)
			return true;
	}
	return false;
}

/* A device that was gone or quarantined when it was chosen from may have more to offer now. */
static bool has_grown(const struct serve_collector *collector, const struct live_choice *choice)
{
	return xpmu_selection_count(choice->selection) >
	       xpmu_selection_count(collector->choice.selection);
}

static void log_start(struct serve_collector *collector)
{
	const struct xpmu_note *note;

	warnx("counting %zu counters and %zu metrics", xpmu_session_count(collector->session),
	      metrics_count(collector->choice.metrics));
	for (size_t i = 0; (note = xpmu_context_note(collector->context, i)); i++)
		warnx("%s: %s", note->provider, xpmu_note_text(note));
}

int serve_collector_scan(struct serve_collector *collector)
{
	struct live_choice choice = {};
	struct xpmu_context *context;
	char *inventory;
	int error = xpmu_context_open(&collector->options->discovery, &context);

	if (error)
		return error;
	inventory = inventory_of(context);
	error = inventory ? live_choose(&choice, context, &collector->options->request) :
			    xpmu_no_memory();
	if (error || (collector->session && !strcmp(inventory, collector->inventory) &&
		      !has_lost_a_device(collector->context) && !has_grown(collector, &choice))) {
		live_choice_free(&choice);
		xpmu_context_close(context);
		free(inventory);
		return error;
	}
	/* Some hardware has one owner, so the old session must end before the new one starts. */
	serve_collector_update(collector);
	stop(collector);
	collector->context = context;
	collector->inventory = inventory;
	collector->choice = choice;
	error = start(collector);
	if (error)
		stop(collector);
	else
		log_start(collector);
	return error;
}

static void update_counter(struct serve_collector *collector, struct serve_series *series)
{
	size_t count = xpmu_session_count(collector->session);
	const struct xpmu_value *span = &collector->values[series->source];
	double total = span[count].value, level = span[2 * count].value;

	if (series->family.is_total && !isnan(total))
		series->total = series->earlier + total * series->family.factor;
	series->value = series->family.is_total ? series->total : level * series->family.factor;
	series->status = xpmu_status_name(span->status);
	if (span->status >= XPMU_STATUS_ASLEEP) {
		series->value = NAN;
		xpmu_session_reason(collector->session, series->source, series->reason);
	}
}

static void update_metric(struct metrics_set *set, struct serve_series *series,
			  const struct xpmu_value *result)
{
	series->value = result->value * series->family.factor;
	series->status = metrics_status_name(result);
	series->finding = metrics_judge(set, series->source);
	if (result->status >= XPMU_STATUS_ASLEEP || !isfinite(series->value)) {
		series->value = NAN;
		metrics_reason(set, series->source, series->reason);
	}
}

int serve_collector_update(struct serve_collector *collector)
{
	struct xpmu_session *session = collector->session;
	const struct xpmu_value *results;
	struct xpmu_sample *now = collector->now;
	size_t count;
	int error;

	if (!session)
		return 0;
	error = xpmu_session_read(session, now, XPMU_READ_FRESH);
	if (error)
		return error;
	if (now->time_ns - collector->next_from->time_ns >= MIN_SPAN_NS) {
		memcpy(collector->from, collector->next_from, xpmu_session_sample_size(session));
		memcpy(collector->next_from, now, xpmu_session_sample_size(session));
	}
	count = xpmu_session_count(session);
	xpmu_session_interval(session, collector->from, now, collector->values);
	xpmu_session_interval(session, NULL, now, collector->values + count);
	xpmu_session_interval(session, now, now, collector->values + 2 * count);
	results =
		metrics_evaluate(collector->choice.metrics, collector->values,
				 (double)(now->time_ns - collector->from->time_ns) / XPMU_NS_PER_S);

	for (struct serve_series *series = collector->series; series; series = series->hh.next) {
		if (series->source == SERVE_NO_SOURCE)
			continue;
		series->reason[0] = '\0';
		if (series->is_metric)
			update_metric(collector->choice.metrics, series, &results[series->source]);
		else
			update_counter(collector, series);
	}
	return 0;
}

static void free_series(struct serve_series *series)
{
	free(series->key);
	free(series->labels);
	free(series);
}

void serve_collector_free(struct serve_collector *collector)
{
	stop(collector);
	xpmu_hash_free(collector->series, free_series);
}
