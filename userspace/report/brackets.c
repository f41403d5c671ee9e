// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <math.h>
#include <sys/param.h>

#include "brackets.h"
#include "driver/model/env.h"
#include "userspace/lib/array.h"
#include "userspace/lib/unit.h"

const char *bracket_type_name(enum bracket_type type)
{
	static const char *const names[] = { "marked", "function", "frame" };

	return names[type];
}

const char *bracket_ending_name(enum bracket_ending ending)
{
	static const char *const names[] = { "complete", "unwound", "unfinished", "jumped" };

	return names[ending];
}

/*
 * A reading of a device's total shares the flaws of the samples around it. One of a thread's own
 * counter is independent of them, unless the counter was not to be counted at all.
 */
static struct xpmu_value value_of(const struct report_brackets *brackets,
				  const struct bracket *bracket, const struct curve_span *span,
				  size_t counter)
{
	const struct xpmu_counter_spec *spec = &brackets->report->capture->counters[counter].spec;
	enum xpmu_status status = curve_status(&brackets->curve, span, counter);
	int column = brackets->column_of[counter];
	bool is_measured = column >= 0 && (bracket->measured >> column & 1);

	if (is_measured && (!span->is_covered ||
			    (spec->scope == XPMU_SCOPE_TASK && status < XPMU_STATUS_UNSUPPORTED)))
		status = XPMU_STATUS_EXACT;
	if (status >= XPMU_STATUS_ASLEEP)
		return (struct xpmu_value){ .value = NAN, .status = status };
	if (status == XPMU_STATUS_STALE ||
	    (status == XPMU_STATUS_EXACT &&
	     (!is_measured || (bracket->inexact >> column & 1) ||
	      bracket->ending == BRACKET_UNWOUND || bracket->ending == BRACKET_UNFINISHED)))
		status = XPMU_STATUS_ESTIMATED;
	return (struct xpmu_value){
		.value = is_measured ? xpmu_in_unit((double)bracket->counts[column], spec->scale) :
				       curve_value(&brackets->curve, span, counter),
		.counted = 1,
		.status = status,
	};
}

static void evaluate(struct report_brackets *brackets, const struct bracket *bracket)
{
	struct curve_span span =
		curve_find(&brackets->curve, bracket->start_ns, bracket->length_ns);

	for (size_t i = 0; i < brackets->report->nr_counters; i++)
		brackets->values[i] = value_of(brackets, bracket, &span, i);
}

struct bracket_instance report_bracket_instance(struct report_brackets *brackets,
						const struct bracket *bracket)
{
	const struct bracket_group *group = &brackets->by_id[bracket->name];
	const struct frame_series *series =
		frame_index_series(&brackets->frames, bracket, bracket_is_series(group));

	evaluate(brackets, bracket);
	return (struct bracket_instance){ bracket, group,
					  frame_series_find(series, bracket->start_ns),
					  brackets->values };
}

/* A recorder that was killed may have stored brackets past its last sample. */
static bool is_wanted(const struct report_brackets *brackets, const struct bracket *bracket)
{
	const struct capture *capture = brackets->report->capture;

	return brackets->by_id[bracket->name].is_wanted &&
	       bracket->start_ns + bracket->length_ns >= capture->from_ns &&
	       (bracket->start_ns < capture->to_ns || capture->to_ns == capture->elapsed_ns);
}

static int keep_if_worst(const struct report_brackets *brackets, struct bracket_group *group,
			 const struct bracket *bracket)
{
	size_t size = sizeof(*bracket) + brackets->stored.nr_columns * sizeof(*bracket->counts);
	size_t place = group->nr_worst;
	struct bracket *room;

	if (place < brackets->max_worst) {
		room = malloc(size);
		if (!room || !xpmu_append_bytes(&group->worst, &group->nr_worst, sizeof(void *))) {
			free(room);
			return xpmu_no_memory();
		}
	} else {
		room = group->worst[--place];
		if (bracket->length_ns <= room->length_ns)
			return 0;
	}
	for (; place && group->worst[place - 1]->length_ns < bracket->length_ns; place--)
		group->worst[place] = group->worst[place - 1];
	group->worst[place] = memcpy(room, bracket, size);
	return 0;
}

static void clear_figures(struct bracket_group *group, size_t nr_counters)
{
	for (size_t i = 0; i < nr_counters; i++) {
		spread_free(&group->counters[i].spread);
		group->counters[i] = (struct bracket_quantity){};
	}
	while (group->nr_worst)
		free(group->worst[--group->nr_worst]);
	spread_free(&group->lengths);
	group->lengths = (struct spread){};
}

static bool joins_figures(struct bracket_group *group, const struct bracket *bracket,
			  size_t nr_counters)
{
	if (bracket->ending == BRACKET_JUMPED && !group->lengths.count)
		group->stops_at_jumps = true;
	if (bracket->ending == BRACKET_COMPLETE && group->stops_at_jumps) {
		clear_figures(group, nr_counters);
		group->stops_at_jumps = false;
	}
	return bracket_is_in_figures(group, bracket);
}

static int add_instance(const struct bracket *bracket, void *data)
{
	struct report_brackets *brackets = data;
	struct bracket_group *group = &brackets->by_id[bracket->name];
	size_t count = brackets->report->nr_counters;
	int error = 0;

	if (bracket_is_series(group))
		error = frame_index_add(&brackets->frames, bracket);
	else if (group->is_wanted && bracket->ending == BRACKET_COMPLETE)
		error = recursion_add(&brackets->recursion, bracket);
	if (error || !is_wanted(brackets, bracket))
		return error;
	if (!group->counters) {
		group->counters = calloc(count, sizeof(*group->counters));
		if (!group->counters)
			return xpmu_no_memory();
		brackets->groups[brackets->nr_groups++] = group;
	}
	error = spread_add(&group->all_lengths, (double)bracket->length_ns);
	if (error || !joins_figures(group, bracket, count))
		return error;
	error = spread_add(&group->lengths, (double)bracket->length_ns);
	if (error || !brackets->max_worst)
		return error;
	evaluate(brackets, bracket);
	for (size_t i = 0; !error && i < count; i++) {
		group->counters[i].statuses |= 1U << brackets->values[i].status;
		if (!isnan(brackets->values[i].value))
			error = spread_add(&group->counters[i].spread, brackets->values[i].value);
	}
	return error ?: keep_if_worst(brackets, group, bracket);
}

/* A total would otherwise have a recursive bracket once for each level. */
static int add_overlap(const struct bracket *bracket, void *data)
{
	struct report_brackets *brackets = data;
	struct bracket_group *group = &brackets->by_id[bracket->name];

	if (!is_wanted(brackets, bracket) || !bracket_is_in_figures(group, bracket) ||
	    !recursion_is_inner(&brackets->recursion, bracket))
		return 0;
	group->lengths.overlap += (double)bracket->length_ns;
	if (!brackets->max_worst)
		return 0;
	evaluate(brackets, bracket);
	for (size_t i = 0; i < brackets->report->nr_counters; i++)
		group->counters[i].spread.overlap += fmax(brackets->values[i].value, 0);
	return 0;
}

static int by_weight(const void *left, const void *right)
{
	const struct bracket_group *a = *(struct bracket_group *const *)left;
	const struct bracket_group *b = *(struct bracket_group *const *)right;
	double a_ns = fmax(spread_net_total(&a->lengths), 0);
	double b_ns = fmax(spread_net_total(&b->lengths), 0);

	if (bracket_is_series(a) != bracket_is_series(b))
		return bracket_is_series(b) - bracket_is_series(a);
	if (a_ns != b_ns)
		return a_ns < b_ns ? 1 : -1;
	return a->id < b->id ? -1 : 1;
}

static int by_thread(const void *left, const void *right)
{
	const struct bracket_thread *a = left, *b = right;

	if (a->process != b->process)
		return a->process < b->process ? -1 : 1;
	return (a->thread > b->thread) - (a->thread < b->thread);
}

static bool matches(const char *name, const char *const *globs, size_t nr_globs)
{
	for (size_t i = 0; i < nr_globs; i++) {
		if (!strcmp(globs[i], name) || !fnmatch(globs[i], name, 0))
			return true;
	}
	return !nr_globs;
}

static bool is_qualified_by(const char *text, const char *module, const char *name)
{
	size_t length = strlen(module);

	return length && !strncmp(text, module, length) && text[length] == ':' &&
	       !strcmp(text + length + 1, name);
}

/* As MODULE:NAME, but not as a glob, or "lib*" would match every function of a library. */
static bool is_among(const struct bracket_name *name, const struct bracket_choice *choice)
{
	for (size_t i = 0; i < choice->nr_globs; i++) {
		if (is_qualified_by(choice->globs[i], name->module, name->name) ||
		    is_qualified_by(choice->globs[i], basename(name->module), name->name))
			return true;
	}
	return false;
}

static void note_jumps(const struct report_brackets *brackets)
{
	const char *first = NULL;
	size_t count = 0;

	for (size_t i = 0; i < brackets->nr_groups; i++) {
		if (brackets->groups[i]->stops_at_jumps && !count++)
			first = brackets->groups[i]->name->name;
	}
	if (count)
		report_add_notice(
			brackets->report,
			"No call of %s%s was followed past its tail jump, so the figures leave out the function that it jumps to.",
			first, count > 1 ? " and of others" : "");
}

/* A hang that ends in a crash or a kill is in no figure, and may be what the user is after. */
static void note_longest_incomplete(const struct report_brackets *brackets)
{
	const char *name = NULL;
	double most_ns = 0;

	for (size_t i = 0; i < brackets->nr_groups; i++) {
		const struct bracket_group *group = brackets->groups[i];
		double length_ns = spread_percentile(&group->all_lengths, 100);

		if (length_ns > fmax(spread_percentile(&group->lengths, 100), most_ns)) {
			name = group->name->name;
			most_ns = length_ns;
		}
	}
	if (name)
		report_add_notice(
			brackets->report,
			"An incomplete %s lasted up to %.3f ms, longer than any that is in the figures; --instances lists it.",
			name, most_ns / XPMU_NS_PER_MS);
}

static void choose_groups(struct report_brackets *brackets, const struct bracket_choice *choice)
{
	const struct capture_brackets *stored = &brackets->stored;
	bool has_frames = false, has_others = false;

	for (size_t i = 0; i < stored->nr_names; i++) {
		struct bracket_group *group = &brackets->by_id[i];

		group->is_wanted = matches(group->name->name, choice->globs, choice->nr_globs) ||
				   is_among(group->name, choice);
		has_frames |= group->is_wanted && bracket_is_series(group);
		has_others |= group->is_wanted && !bracket_is_series(group);
	}
	if (!choice->needs_frames || has_frames || !has_others)
		return;
	for (size_t i = 0; i < stored->nr_names; i++)
		brackets->by_id[i].is_wanted |= bracket_is_series(&brackets->by_id[i]);
}

static int by_name(const void *left, const void *right)
{
	const struct bracket_name *a = (*(struct bracket_group *const *)left)->name;
	const struct bracket_name *b = (*(struct bracket_group *const *)right)->name;

	return strcmp(a->name, b->name) ?: strcmp(basename(a->module), basename(b->module));
}

/* A module goes by its file's name, unless that is not enough either. */
static int qualify_namesakes(struct report_brackets *brackets)
{
	struct bracket_group **sorted = brackets->groups;
	size_t count = brackets->stored.nr_names;

	for (size_t i = 0; i < count; i++)
		sorted[i] = &brackets->by_id[i];
	qsort(sorted, count, sizeof(struct bracket_group *), by_name);
	for (size_t i = 0; i < count; i++) {
		const struct bracket_name *name = sorted[i]->name;
		const char *module = NULL;

		for (size_t j = i ? i - 1 : 0; name->module[0] && j <= i + 1 && j < count; j++) {
			if (j != i && !by_name(&sorted[i], &sorted[j]))
				module = name->module;
			else if (j != i && !module && !strcmp(name->name, sorted[j]->name->name))
				module = basename(name->module);
		}
		if (module && asprintf(&sorted[i]->qualified, "%s:%s", module, name->name) < 0) {
			sorted[i]->qualified = NULL;
			return xpmu_no_memory();
		}
	}
	return 0;
}

static int analyse(struct report_brackets *brackets, const struct bracket_choice *choice)
{
	const struct capture_brackets *stored = &brackets->stored;
	size_t count = brackets->report->nr_counters;
	int error;

	brackets->column_of = calloc(count, sizeof(*brackets->column_of));
	brackets->values = calloc(count, sizeof(*brackets->values));
	brackets->by_id = calloc(stored->nr_names + 1, sizeof(*brackets->by_id));
	brackets->groups = calloc(stored->nr_names + 1, sizeof(struct bracket_group *));
	if (!brackets->column_of || !brackets->values || !brackets->by_id || !brackets->groups)
		return xpmu_no_memory();
	memset(brackets->column_of, -1, count * sizeof(*brackets->column_of));
	for (size_t i = 0; i < stored->nr_columns; i++)
		brackets->column_of[stored->columns[i]] = (int)i;
	for (size_t i = 0; i < stored->nr_names; i++)
		brackets->by_id[i] = (struct bracket_group){ .name = &stored->names[i], .id = i };
	error = qualify_namesakes(brackets);
	choose_groups(brackets, choice);
	if (!error && brackets->max_worst)
		error = curve_build(brackets->report->capture, &brackets->curve);
	error = error ?: capture_brackets_walk(stored, add_instance, brackets);
	if (!error && brackets->recursion.exists)
		error = capture_brackets_walk(stored, add_overlap, brackets);
	if (error)
		return error;
	frame_index_finish(&brackets->frames);
	qsort(brackets->groups, brackets->nr_groups, sizeof(struct bracket_group *), by_weight);
	qsort(stored->threads, stored->nr_threads, sizeof(*stored->threads), by_thread);
	note_jumps(brackets);
	note_longest_incomplete(brackets);
	return 0;
}

int report_brackets_open(struct report *report, const struct bracket_choice *choice)
{
	struct report_brackets *brackets = calloc(1, sizeof(*brackets));
	const struct capture_brackets *stored;
	int error;

	if (!brackets)
		return xpmu_no_memory();
	report->brackets = brackets;
	brackets->report = report;
	brackets->max_worst = choice->max_worst;
	stored = &brackets->stored;
	error = capture_brackets_read(report->capture, &brackets->stored);
	if (!error && stored->lost)
		report_add_notice(
			report,
			"%llu brackets or frames were lost, beside the %llu that were recorded. They came faster than they could be stored, or were nested too deeply.",
			stored->lost, stored->count);
	return error || !stored->count ? error : analyse(brackets, choice);
}

static void free_group(struct bracket_group *group, size_t nr_counters)
{
	clear_figures(group, nr_counters);
	spread_free(&group->all_lengths);
	free(group->counters);
	free(group->worst);
}

void report_brackets_close(struct report_brackets *brackets)
{
	if (!brackets)
		return;
	for (size_t i = 0; i < brackets->nr_groups; i++)
		free_group(brackets->groups[i], brackets->report->nr_counters);
	for (size_t i = 0; brackets->by_id && i < brackets->stored.nr_names; i++)
		free(brackets->by_id[i].qualified);
	capture_brackets_free(&brackets->stored);
	curve_free(&brackets->curve);
	frame_index_free(&brackets->frames);
	recursion_free(&brackets->recursion);
	free(brackets->column_of);
	free(brackets->values);
	free(brackets->by_id);
	free(brackets->groups);
	free(brackets);
}

/* Takes a group's lengths above @key, and @taken out of every @count of those that have it. */
struct sieve {
	__s64 key;
	__u64 taken;
	__u64 count;
	__u64 credit;
};

struct sifting {
	struct report_brackets *brackets;
	struct sieve *sieves;
	bracket_visitor *visit;
	void *data;
};

static struct sieve make_sieve(const struct spread *lengths, __u64 quota)
{
	for (size_t i = lengths->nr_buckets; i--;) {
		const struct spread_bucket *bucket = &lengths->buckets[i];

		if (bucket->count > quota)
			return (struct sieve){ bucket->key, quota, bucket->count, 0 };
		quota -= bucket->count;
	}
	return (struct sieve){ .key = -1 };
}

static __u64 count_within(const struct report_brackets *brackets, __u64 quota)
{
	__u64 count = 0;

	for (size_t i = 0; i < brackets->nr_groups; i++)
		count += MIN(brackets->groups[i]->all_lengths.count, quota);
	return count;
}

/* The most that each group can have. */
static __u64 find_quota(const struct report_brackets *brackets, __u64 max)
{
	__u64 quota = 0;

	for (__u64 step = 1ULL << 63; step; step /= 2) {
		if (count_within(brackets, quota + step) <= max)
			quota += step;
	}
	return MAX(quota, 1);
}

static int sift(const struct bracket *bracket, void *data)
{
	const struct sifting *sifting = data;
	struct sieve *sieve = &sifting->sieves[bracket->name];
	__s64 key = spread_key((double)bracket->length_ns);
	struct bracket_instance instance;

	if (!is_wanted(sifting->brackets, bracket) || key < sieve->key)
		return 0;
	if (key == sieve->key) {
		sieve->credit += sieve->taken;
		if (sieve->credit < sieve->count)
			return 0;
		sieve->credit -= sieve->count;
	}
	instance = report_bracket_instance(sifting->brackets, bracket);
	return sifting->visit(&instance, sifting->data);
}

int report_brackets_walk(struct report_brackets *brackets, __u64 max, bracket_visitor *visit,
			 void *data)
{
	struct sifting sifting = { brackets, NULL, visit, data };
	__u64 quota = find_quota(brackets, max);
	int result;

	if (!brackets->nr_groups)
		return 0;
	sifting.sieves = calloc(brackets->stored.nr_names, sizeof(*sifting.sieves));
	if (!sifting.sieves)
		return xpmu_no_memory();
	for (size_t i = 0; i < brackets->stored.nr_names; i++)
		sifting.sieves[i] = make_sieve(&brackets->by_id[i].all_lengths, quota);
	result = capture_brackets_walk(&brackets->stored, sift, &sifting);
	free(sifting.sieves);
	return result;
}

enum xpmu_status bracket_quantity_status(const struct bracket_quantity *quantity)
{
	__u32 present = quantity->statuses & ((1U << XPMU_STATUS_ASLEEP) - 1);

	/* The total lacks the instances that have no value. */
	if (present && present != quantity->statuses)
		present |= 1U << XPMU_STATUS_ESTIMATED;
	return 31 - __builtin_clz(present ?: quantity->statuses ?: 1U << XPMU_STATUS_NOT_COUNTED);
}

const struct xpmu_value *report_group_metrics(struct report_brackets *brackets,
					      const struct bracket_group *group)
{
	struct report *report = brackets->report;

	if (!group->lengths.total)
		return NULL;
	for (size_t i = 0; i < report->nr_counters; i++) {
		const struct spread *spread = &group->counters[i].spread;
		double mean = spread->count ? spread->total / (double)spread->count : NAN;

		brackets->values[i] = (struct xpmu_value){
			.value = report->rows[i].is_rate ? mean * (double)group->lengths.count :
							   mean,
			.counted = !!spread->count,
			.status = bracket_quantity_status(&group->counters[i]),
		};
	}
	return report_metric_values(report, brackets->values, (__u64)group->lengths.total);
}

const char *report_bracket_thread_name(const struct report_brackets *brackets,
				       const struct bracket *bracket)
{
	const struct bracket_thread key = { bracket->process, bracket->thread, "" }, *thread;

	thread = bsearch(&key, brackets->stored.threads, brackets->stored.nr_threads, sizeof(key),
			 by_thread);
	return thread ? thread->name : "";
}
