// SPDX-License-Identifier: LGPL-2.1-or-later
/* Asks NVML for the wanted counters, in as few calls as it allows. */
#include <stdlib.h>

#include "nvidia.h"

#define MIB_SHIFT 20

/**
 * struct pass - one round of queries
 * @link: whom to ask.
 * @values: the results, by counter.
 * @counters: those of the current query.
 * @count: how many.
 * @fatal: a result that concerns the whole GPU, and ends the round.
 */
struct pass {
	struct nvidia_link *link;
	struct xpmu_reading *values;
	const struct nvidia_counter *counters[NVIDIA_MAX_COUNTERS];
	unsigned int count;
	enum nvml_result fatal;
};

static void record(struct pass *pass, unsigned int i, enum nvml_result result, __u64 raw)
{
	const struct nvidia_counter *counter = pass->counters[i];
	struct xpmu_reading *value = &pass->values[counter - nvidia_counters];
	bool gauge = counter->desc.kind == XPMU_KIND_GAUGE;

	/* NVML marks a value that it does not have with all ones. */
	if (!result && (gauge ? raw >= UINT_MAX : raw == XPMU_U64_MAX))
		result = NVML_NOT_SUPPORTED;
	value->raw = counter->desc.max ? raw & counter->desc.max : raw;

	switch (result) {
	case NVML_OK:
		value->status = XPMU_STATUS_EXACT;
		break;
	case NVML_INVALID_ARGUMENT:
	case NVML_NOT_SUPPORTED:
	case NVML_NO_PERMISSION:
	case NVML_NOT_FOUND:
	case NVML_FUNCTION_NOT_FOUND:
	case NVML_ARGUMENT_VERSION_MISMATCH:
	case NVML_DEPRECATED:
		value->status = XPMU_STATUS_UNSUPPORTED;
		break;
	case NVML_UNINITIALIZED:
	case NVML_DRIVER_NOT_LOADED:
	case NVML_GPU_IS_LOST:
	case NVML_GPU_NOT_FOUND:
	case NVML_RESET_REQUIRED:
		pass->fatal = result;
		break;
	default:
		/* A total catches up at the next reading. A level must not be held meanwhile. */
		value->status = gauge ? XPMU_STATUS_NOT_COUNTED : XPMU_STATUS_STALE;
	}
}

static void record_members(struct pass *pass, enum nvml_result result, __u64 first, __u64 second)
{
	for (unsigned int i = 0; i < pass->count; i++)
		record(pass, i, result, pass->counters[i]->which ? second : first);
}

#define ASK(pass, member, ...) \
	NVML_CALL(&(pass)->link->nvml, member, (pass)->link->device, __VA_ARGS__)

static void query_utilization(struct pass *pass)
{
	struct nvml_utilization percent = {};
	enum nvml_result result = ASK(pass, utilization, &percent);

	record_members(pass, result, percent.gpu, percent.memory);
}

static __u64 to_mib(__u64 bytes)
{
	return (bytes >> MIB_SHIFT) + (bytes >> (MIB_SHIFT - 1) & 1);
}

static void query_memory(struct pass *pass)
{
	struct nvml_memory_v2 bytes = { .version = NVML_SIZED_VERSION(struct nvml_memory_v2, 2) };
	enum nvml_result result = ASK(pass, memory, &bytes);
	struct nvml_memory_v1 old = {};

	if (result == NVML_FUNCTION_NOT_FOUND) {
		result = ASK(pass, old_memory, &old);
		bytes.used = old.used;
		bytes.total = old.total;
	}
	record_members(pass, result, to_mib(bytes.used), to_mib(bytes.total));
}

static void query_reasons(struct pass *pass)
{
	unsigned long long reasons = 0;
	enum nvml_result result = ASK(pass, reasons, &reasons);

	if (result == NVML_FUNCTION_NOT_FOUND)
		result = ASK(pass, old_reasons, &reasons);
	if (!result && reasons == XPMU_U64_MAX)
		result = NVML_NOT_SUPPORTED;
	for (unsigned int i = 0; i < pass->count; i++)
		record(pass, i, result, reasons & pass->counters[i]->which ? 100 : 0);
}

static enum nvml_result ask_temperature(struct pass *pass, unsigned int *level)
{
	struct nvml_temperature temperature = {
		.version = NVML_SIZED_VERSION(struct nvml_temperature, 1),
		.sensor = NVML_SENSOR_GPU,
	};
	enum nvml_result result = ASK(pass, temperature, &temperature);

	if (result == NVML_FUNCTION_NOT_FOUND)
		return ASK(pass, old_temperature, NVML_SENSOR_GPU, level);
	*level = temperature.degrees;
	return !result && temperature.degrees < 0 ? NVML_NOT_SUPPORTED : result;
}

static enum nvml_result ask_level(struct pass *pass, const struct nvidia_counter *counter,
				  unsigned int *level)
{
	unsigned int period_us;

	switch (counter->query) {
	case NVIDIA_ENCODER:
		return ASK(pass, encoder, level, &period_us);
	case NVIDIA_DECODER:
		return ASK(pass, decoder, level, &period_us);
	case NVIDIA_CLOCK:
		return ASK(pass, clock, counter->which, level);
	case NVIDIA_POWER:
		return ASK(pass, power, level);
	case NVIDIA_POWER_LIMIT:
		return ASK(pass, power_limit, level);
	case NVIDIA_PCIE_RATE:
		return ASK(pass, pcie_rate, counter->which, level);
	default:
		return ask_temperature(pass, level);
	}
}

static void query_levels(struct pass *pass)
{
	for (unsigned int i = 0; i < pass->count && !pass->fatal; i++) {
		unsigned int level = 0;
		enum nvml_result result = ask_level(pass, pass->counters[i], &level);
		bool in_kib = pass->counters[i]->query == NVIDIA_PCIE_RATE && level != UINT_MAX;

		record(pass, i, result, in_kib ? level * 1000ULL / 1024 : level);
	}
}

static __u64 field_value(const struct nvml_field *field)
{
	switch (field->type) {
	case NVML_TYPE_UINT:
		return field->as_uint;
	case NVML_TYPE_ULONG:
		return field->as_ulong;
	case NVML_TYPE_ULLONG:
		return field->as_ullong;
	default:
		return XPMU_U64_MAX;
	}
}

static void query_fields(struct pass *pass)
{
	struct nvml_field fields[pass->count];
	enum nvml_result result;

	for (unsigned int i = 0; i < pass->count; i++) {
		fields[i] = (struct nvml_field){
			.id = pass->counters[i]->which,
			.scope = pass->counters[i]->scope,
			.result = NVML_NOT_SUPPORTED,
		};
	}
	result = ASK(pass, fields, pass->count, fields);
	for (unsigned int i = 0; i < pass->count; i++)
		record(pass, i, result ?: fields[i].result, field_value(&fields[i]));
}

/* Replaces the older sample, which thereby becomes the newer. */
static enum nvml_result take_sample(struct nvidia_link *link)
{
	struct nvml_gpm_request *request = link->request;
	struct nvml_gpm_sample *sample = request->older;
	const struct nvml *nvml = &link->nvml;
	enum nvml_result result = sample ? NVML_OK : NVML_CALL(nvml, gpm_alloc, &sample);

	if (!result) {
		request->older = request->newer;
		request->newer = sample;
		if (link->device == link->gpu)
			result = NVML_CALL(nvml, gpm_sample, link->gpu, sample);
		else
			result = NVML_CALL(nvml, gpm_mig_sample, link->gpu, link->gpu_instance,
					   sample);
	}
	link->sampled_ns = result ? 0 : xpmu_clock_ns();
	return result;
}

static enum nvml_result update_samples(struct nvidia_link *link)
{
	struct timespec spacing = { 0, NVIDIA_SPACING_NS };
	enum nvml_result result;

	if (!link->has_gpm)
		return NVML_NOT_SUPPORTED;
	link->request = link->request ?: calloc(1, sizeof(*link->request));
	if (!link->request)
		return NVML_MEMORY;
	if (link->sampled_ns)
		return xpmu_clock_ns() - link->sampled_ns < NVIDIA_SPACING_NS ? NVML_OK :
										take_sample(link);
	/* Waiting once gives the first reader a value from its start. */
	result = take_sample(link);
	if (result)
		return result;
	while (clock_nanosleep(CLOCK_MONOTONIC, 0, &spacing, &spacing) == EINTR)
		;
	return take_sample(link);
}

static __u64 metric_value(const struct nvidia_counter *counter, double value)
{
	for (__s8 scale = counter->desc.scale; scale < 0; scale++)
		value *= 10;
	/* This catches NaN too. */
	return value >= 0 && value < 0x1p64 ? (__u64)(value + 0.5) : XPMU_U64_MAX;
}

static void query_gpm(struct pass *pass)
{
	enum nvml_result result = update_samples(pass->link);
	struct nvml_gpm_request *request = pass->link->request;

	if (!result) {
		request->version = NVML_GPM_VERSION;
		request->nr_metrics = pass->count;
		for (unsigned int i = 0; i < pass->count; i++)
			request->metrics[i] = (struct nvml_gpm_metric){
				.id = pass->counters[i]->gpm,
				.result = NVML_NOT_SUPPORTED,
			};
		result = NVML_CALL(&pass->link->nvml, gpm_metrics, request);
	}
	for (unsigned int i = 0; i < pass->count; i++) {
		if (result)
			record(pass, i, result, 0);
		else
			record(pass, i, request->metrics[i].result,
			       metric_value(pass->counters[i], request->metrics[i].value));
	}
}

static void (*const queries[NVIDIA_NR_QUERIES])(struct pass *pass) = {
	[NVIDIA_GPM] = query_gpm,
	/* On their own, so that a driver that refuses these newer ids still gives the levels. */
	[NVIDIA_GPM_TOTALS] = query_gpm,
	[NVIDIA_UTILIZATION] = query_utilization,
	[NVIDIA_MEMORY] = query_memory,
	[NVIDIA_REASONS] = query_reasons,
	[NVIDIA_ENCODER] = query_levels,
	[NVIDIA_DECODER] = query_levels,
	[NVIDIA_CLOCK] = query_levels,
	[NVIDIA_POWER] = query_levels,
	[NVIDIA_POWER_LIMIT] = query_levels,
	[NVIDIA_TEMPERATURE] = query_levels,
	[NVIDIA_PCIE_RATE] = query_levels,
	[NVIDIA_FIELDS] = query_fields,
};

static enum nvidia_query query_for(const struct nvidia_link *link,
				   const struct nvidia_counter *counter)
{
	/* The other way to PCIe's rate sleeps for 20 ms. */
	if (counter->query == NVIDIA_PCIE_RATE && link->has_gpm)
		return NVIDIA_GPM;
	return counter->query;
}

int nvidia_query(struct nvidia_link *link, __u64 wanted, struct xpmu_reading *values, char *reason)
{
	struct pass pass = { .link = link, .values = values };

	for (unsigned int query = 0; query < NVIDIA_NR_QUERIES && !pass.fatal; query++) {
		pass.count = 0;
		for (__u64 rest = wanted; rest; rest &= rest - 1) {
			const struct nvidia_counter *counter =
				&nvidia_counters[__builtin_ctzll(rest)];

			if (query_for(link, counter) == query)
				pass.counters[pass.count++] = counter;
		}
		if (pass.count)
			queries[query](&pass);
	}
	return pass.fatal ? nvml_explain(&link->nvml, pass.fatal, reason) : 0;
}
