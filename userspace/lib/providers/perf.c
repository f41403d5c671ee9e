// SPDX-License-Identifier: LGPL-2.1-or-later
/* The PMUs that Intel's GPU drivers register with perf, under xpmu's names. */
#include <fnmatch.h>
#include <stdlib.h>

#include "counter_list.h"
#include "perf_sysfs.h"
#include "gpus.h"
#include "userspace/lib/error.h"

#define REFRESH_NS (100 * XPMU_NS_PER_MS)
#define PMUS "/sys/bus/event_source/devices/"
#define INTEGRATED_GPU "0000:00:02.0"

/* No class has more engines in one GT. */
#define MAX_INSTANCES 9

/* By the class numbers of xe's interface. */
static const char *const xe_classes[] = { "rcs", "bcs", "vcs", "vecs", "ccs" };

/*
 * What is known of events, in the order of the counters; the first match counts. A name replaces
 * the event's, and a unit replaces that of sysfs. i915 sums a frequency over time, which gives
 * millions of cycles, while xe adds the present frequency to the count at each read.
 */
static const struct meaning {
	const char *pattern;
	struct xpmu_counter_desc desc;
} meanings[] = {
	{ "rcs0-busy", XPMU_TOTAL(NULL, NULL, 0, "Time that the engine was busy") },
	{ "gt-actual-frequency", XPMU_GAUGE("graphics_clock", "MHz", 0, "Graphics clock") },
	{ "actual-frequency*", XPMU_TOTAL("actual_cycles", "", 6, "Clock cycles while awake") },
	{ "rc6-residency*", XPMU_TOTAL(NULL, NULL, 0, "Time in the RC6 sleep state") },
	{ "gt-c6-residency", XPMU_TOTAL("rc6_residency", NULL, 0, "Time in the RC6 sleep state") },
	{ "*-busy", XPMU_TOTAL(NULL, NULL, 0, "Time that the engine was busy") },
	{ "engine-active-ticks",
	  XPMU_TOTAL("active_ticks", NULL, 0, "Ticks that the engines of the class were busy") },
	{ "engine-total-ticks",
	  XPMU_TOTAL("total_ticks", NULL, 0, "Ticks that the engines of the class could be busy") },
	{ "gt-requested-frequency",
	  XPMU_GAUGE("graphics_clock_requested", "MHz", 0, "Clock asked for") },
	{ "requested-frequency*",
	  XPMU_TOTAL("requested_cycles", "", 6, "Clock cycles asked for while awake") },
	{ "interrupts", XPMU_TOTAL(NULL, NULL, 0, "Interrupts from the GPU") },
	{ "software-gt-awake-time", XPMU_TOTAL("awake", NULL, 0, "Time the driver held it awake") },
	{ "*-wait", XPMU_TOTAL(NULL, NULL, 0, "Time that the engine waited for an event") },
	{ "*-sema", XPMU_TOTAL(NULL, NULL, 0, "Time that the engine waited for a semaphore") },
	{ "*", XPMU_TOTAL(NULL, NULL, 0, "An event of the driver's PMU") },
};

/**
 * struct counter
 * @requests: the events to sum. Sysfs does not tell which engines of a class exist.
 * @nr_requests: how many.
 * @factor: for the sum.
 * @set: open only while the counter is wanted, since xe keeps the GPU awake for so long.
 */
struct counter {
	struct xpmu_perf_request requests[MAX_INSTANCES];
	unsigned int nr_requests;
	double factor;
	struct xpmu_perf_set *set;
};

struct pmu {
	struct xpmu_gpu gpu;
	char dir[sizeof(PMUS) + 2 * XPMU_NAME_SIZE];
	bool is_xe;
	struct xpmu_counter_list list;
};

static int read_sum(const struct counter *counter, struct xpmu_reading *reading, char *reason)
{
	__u64 values[MAX_INSTANCES];
	__u8 statuses[MAX_INSTANCES];
	int error = xpmu_perf_read(counter->set, values, statuses, NULL);

	reading->raw = 0;
	reading->status = XPMU_STATUS_UNSUPPORTED;
	for (unsigned int i = 0; !error && i < counter->nr_requests; i++) {
		if (statuses[i] == XPMU_STATUS_BLOCKED) {
			xpmu_set_reason(reason, "%s", xpmu_perf_reason(counter->set, i));
			return -EACCES;
		}
		if (statuses[i] == XPMU_STATUS_UNSUPPORTED)
			continue;
		if (reading->status == XPMU_STATUS_UNSUPPORTED || statuses[i] > reading->status)
			reading->status = statuses[i];
		reading->raw += values[i];
	}
	return error;
}

static int read_counter(struct pmu *pmu, struct xpmu_reading *reading, char *reason)
{
	struct counter *counter = (struct counter *)pmu->list.details + reading->counter;
	struct xpmu_reading before = {};
	int error = 0;

	if (!counter->set && pmu->is_xe && xpmu_gpu_is_asleep(pmu->gpu.dir)) {
		reading->status = XPMU_STATUS_ASLEEP;
		return 0;
	}
	if (!counter->set)
		error = xpmu_perf_open(&counter->set, counter->requests, counter->nr_requests, 0,
				       XPMU_OPEN_THREAD, reason);
	if (!error && pmu->list.descs[reading->counter].kind == XPMU_KIND_GAUGE)
		error = read_sum(counter, &before, reason);
	error = error ?: read_sum(counter, reading, reason);
	reading->raw -= before.raw;
	if (counter->factor != 1)
		reading->raw *= counter->factor;
	return error;
}

static void close_counter(struct pmu *pmu, unsigned int index)
{
	struct counter *counter = (struct counter *)pmu->list.details + index;

	xpmu_perf_close(counter->set);
	counter->set = NULL;
}

static int pmu_read(void *priv, struct xpmu_batch *batch)
{
	struct pmu *pmu = priv;
	unsigned int next = 0;
	int error = 0;

	/* The events of a driver that has left stand still, as those of an idle GPU do. */
	if (xpmu_gpu_is_gone(pmu->gpu.dir))
		return -ENODEV;
	for (unsigned int i = 0; !error && i < pmu->list.count; i++) {
		if (next < batch->count && batch->readings[next].counter == i)
			error = read_counter(pmu, &batch->readings[next++], batch->reason);
		else
			close_counter(pmu, i);
	}
	return error;
}

/* A device's events need the same rights as counting all tasks. */
static int pmu_start(void *priv __attribute__((unused)), char *reason)
{
	return xpmu_cpu_check(XPMU_CPU_ALL_TASKS, reason) ? -EACCES : 0;
}

static void pmu_stop(void *priv)
{
	struct pmu *pmu = priv;

	for (unsigned int i = 0; i < pmu->list.count; i++)
		close_counter(pmu, i);
}

static const struct xpmu_source_ops pmu_ops = {
	.start = pmu_start,
	.stop = pmu_stop,
	.read = pmu_read,
};

/**
 * struct place - which part of an xe GPU an event is for
 * @gt: its number, or -1 if the PMU has no such term.
 * @has_twin: there are several GTs, so that names must say which.
 * @class: an index of xe_classes[], or -1.
 */
struct place {
	int gt;
	bool has_twin;
	int class;
};

static int make_requests(const struct pmu *pmu, const char *event, const struct place *place,
			 struct counter *counter)
{
	struct xpmu_perf_event *first = &counter->requests[0].event;
	int error = xpmu_pmu_event(pmu->dir, event, first);

	counter->nr_requests = 1;
	if (!error && place->gt >= 0)
		error = xpmu_pmu_set_term(pmu->dir, "gt", place->gt, first->parts);
	if (error || place->class < 0)
		return error;
	error = xpmu_pmu_set_term(pmu->dir, "engine_class", place->class, first->parts);
	while (!error && counter->nr_requests < MAX_INSTANCES) {
		struct xpmu_perf_event *next = &counter->requests[counter->nr_requests].event;

		*next = *first;
		error = xpmu_pmu_set_term(pmu->dir, "engine_instance", counter->nr_requests++,
					  next->parts);
	}
	return error;
}

/* A name is [CLASS_]WHAT[_ns][_gtN]. */
static void add_counter(struct pmu *pmu, const char *event, const struct meaning *meaning,
			const struct place *place)
{
	const char *own_gt = fnmatch("*-gt[0-9]", event, 0) ? NULL : strrchr(event, '-');
	char name[2 * XPMU_NAME_SIZE], gt[XPMU_UNIT_SIZE] = "", description[2 * XPMU_TEXT_SIZE];
	struct xpmu_counter_desc desc = meaning->desc;
	struct xpmu_pmu_unit unit = { .factor = 1 };
	struct counter counter = {};
	bool is_time;

	desc.unsupported = make_requests(pmu, event, place, &counter) ||
			   xpmu_pmu_event_unit(pmu->dir, event, &unit);
	counter.factor = unit.factor;
	desc.scale += unit.scale;
	desc.unit = desc.unit ?: unit.unit;
	if (!strcmp(desc.unit, "ms")) {
		desc.unit = "ns";
		desc.scale += 6;
	}
	is_time = !strcmp(desc.unit, "ns");

	if (place->has_twin)
		snprintf(gt, sizeof(gt), "_gt%d", place->gt);
	snprintf(name, sizeof(name), "%s%s%.*s%s%s",
		 place->class < 0 ? "" : xe_classes[place->class], place->class < 0 ? "" : "_",
		 !desc.name && own_gt ? (int)(own_gt - event) : XPMU_NAME_SIZE, desc.name ?: event,
		 is_time ? "_ns" : "", own_gt ?: gt);
	snprintf(description, sizeof(description), "%s (perf's %s)", desc.description, event);
	desc.name = name;
	desc.description = description;
	xpmu_counter_list_add(&pmu->list, &desc, &counter, sizeof(counter));
}

#define MAX_TILES 4
#define MAX_GTS 16

/* Returns how many GTs there are. A GT's place in @dirs is empty if it does not exist. */
static int find_gts(const struct pmu *pmu, char dirs[MAX_GTS][XPMU_NAME_SIZE])
{
	int count = 0;

	for (int gt = 0; gt < MAX_GTS; gt++) {
		bool found = false;

		for (int tile = 0; !found && tile < MAX_TILES; tile++) {
			snprintf(dirs[gt], XPMU_NAME_SIZE, "tile%d/gt%d", tile, gt);
			found = xpmu_sysfs_has(pmu->gpu.dir, dirs[gt]);
		}
		count += found;
		if (!found)
			dirs[gt][0] = '\0';
	}
	return count;
}

static void add_xe_event(struct pmu *pmu, const char *event, const struct meaning *meaning)
{
	char dirs[MAX_GTS][XPMU_NAME_SIZE], engine[2 * XPMU_NAME_SIZE];
	struct place place = { .has_twin = find_gts(pmu, dirs) > 1, .class = -1 };

	for (place.gt = 0; place.gt < MAX_GTS; place.gt++) {
		if (!dirs[place.gt][0])
			continue;
		if (fnmatch("engine-*", event, 0)) {
			add_counter(pmu, event, meaning, &place);
			continue;
		}
		for (place.class = 0; place.class < (int)XPMU_COUNT(xe_classes); place.class ++) {
			snprintf(engine, sizeof(engine), "%.32s/engines/%s", dirs[place.gt],
				 xe_classes[place.class]);
			if (xpmu_sysfs_has(pmu->gpu.dir, engine))
				add_counter(pmu, event, meaning, &place);
		}
	}
}

static void add_events(struct pmu *pmu)
{
	static const struct place whole = { .gt = -1, .class = -1 };
	char dir[PATH_MAX], (*events)[NAME_MAX + 1];
	int count;

	snprintf(dir, sizeof(dir), "%s/events", pmu->dir);
	count = xpmu_sysfs_list(dir, "*", &events);
	if (count < 0)
		pmu->list.error = count;
	for (size_t rank = 0; rank < XPMU_COUNT(meanings); rank++) {
		for (int i = 0; i < count; i++) {
			/* A name with a dot is an event's unit or scale. */
			if (!events[i][0] || strchr(events[i], '.') ||
			    fnmatch(meanings[rank].pattern, events[i], 0))
				continue;
			if (pmu->is_xe)
				add_xe_event(pmu, events[i], &meanings[rank]);
			else
				add_counter(pmu, events[i], &meanings[rank], &whole);
			events[i][0] = '\0';
		}
	}
	free(events);
}

static bool find_pmu(struct pmu *pmu)
{
	const struct xpmu_identity *id = &pmu->gpu.id;
	char *colon;

	if (!pmu->is_xe && !strcmp(id->gpu, INTEGRATED_GPU))
		snprintf(pmu->dir, sizeof(pmu->dir), PMUS "%s", id->driver);
	else
		snprintf(pmu->dir, sizeof(pmu->dir), PMUS "%s_%s", id->driver, id->gpu);
	while ((colon = strchr(pmu->dir, ':')))
		*colon = '_';
	return xpmu_sysfs_has(pmu->dir, "type");
}

static void release(void *priv)
{
	xpmu_counter_list_free(&((struct pmu *)priv)->list);
	free(priv);
}

static void add_gpu(struct xpmu_discovery *discovery, const struct xpmu_gpu *gpu)
{
	struct xpmu_user_device device = {
		.source = { .id = gpu->id, .ops = &pmu_ops, .refresh_ns = REFRESH_NS },
		.release = release,
	};
	bool is_xe = !strcmp(gpu->id.driver, "xe");
	char reason[XPMU_TEXT_SIZE];
	struct pmu *pmu;

	if (!is_xe && strcmp(gpu->id.driver, "i915"))
		return;
	pmu = calloc(1, sizeof(*pmu));
	if (!pmu) {
		xpmu_discovery_note(discovery, gpu->id.gpu, NULL, "out of memory");
		return;
	}
	pmu->gpu = *gpu;
	pmu->is_xe = is_xe;
	if (find_pmu(pmu))
		add_events(pmu);
	else
		xpmu_discovery_note(discovery, gpu->id.gpu,
				    "use its fdinfo and sensors devices, or a newer kernel",
				    "this kernel's %s driver has no PMU for the GPU",
				    gpu->id.driver);
	if (pmu->list.count && pmu_start(pmu, reason))
		xpmu_discovery_note(discovery, gpu->id.gpu, NULL, "%s", reason);
	device.priv = pmu;
	xpmu_counter_list_publish(&pmu->list, discovery, &device);
}

static void discover(struct xpmu_discovery *discovery)
{
	xpmu_gpu_for_each(discovery, add_gpu);
}

const struct xpmu_provider xpmu_perf_provider = {
	.name = "perf",
	.discover = discover,
	.in_process_only = true,
};
