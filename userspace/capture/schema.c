// SPDX-License-Identifier: GPL-2.0-or-later
/* Stored captures depend on every line: a change here is a new version of the format. */
#include "schema.h"

#define MAX_TIME ((1ULL << 62) - 1)

#define ROW struct capture_run
static const struct capture_column run_columns[] = {
	CAPTURE_FIELD("kind", kind, TEXT),
	CAPTURE_FIELD("writer", writer, TEXT),
	CAPTURE_NUMBER("started_s", started_s, 1ULL << 37),
	CAPTURE_NUMBER("start_ns", start_ns, MAX_TIME),
	CAPTURE_FIELD("host", host, TEXT),
	CAPTURE_FIELD("kernel", kernel, TEXT),
	CAPTURE_FIELD("architecture", architecture, TEXT),
	CAPTURE_NUMBER("cpus", cpus, 0),
	CAPTURE_FIELD("command", command, STRING),
	CAPTURE_FIELD("target", target, TEXT),
	CAPTURE_NUMBER("mode", mode, XPMU_MODE_OFF),
	CAPTURE_NUMBER("period_ns", period_ns, MAX_TIME),
	CAPTURE_NUMBER("nr_devices", nr_devices, CAPTURE_MAX_COUNTERS),
	CAPTURE_NUMBER("nr_counters", nr_counters, CAPTURE_MAX_COUNTERS),
	CAPTURE_NUMBER("nr_metrics", nr_metrics, CAPTURE_MAX_METRICS),
	CAPTURE_FIELD("metric_names", metric_names, STRING),
	CAPTURE_FIELD("metrics", metrics, STRING),
	{},
};
#undef ROW

#define ROW struct xpmu_device_info
static const struct capture_column device_columns[] = {
	CAPTURE_FIELD("name", name, TEXT),
	CAPTURE_FIELD("provider", id.provider, TEXT),
	CAPTURE_FIELD("driver", id.driver, TEXT),
	CAPTURE_FIELD("model", id.model, TEXT),
	CAPTURE_FIELD("version", id.version, TEXT),
	CAPTURE_FIELD("gpu", id.gpu, TEXT),
	CAPTURE_FIELD("instance", id.instance, TEXT),
	CAPTURE_NUMBER("flags", flags, 0),
	CAPTURE_NUMBER("state", state, XPMU_STATE_GONE),
	CAPTURE_NUMBER("evidence", evidence, XPMU_EVIDENCE_HARDWARE),
	CAPTURE_NUMBER("refresh_ns", refresh_ns, 0),
	CAPTURE_FIELD("reason", reason, TEXT),
	{},
};
#undef ROW

#define ROW struct capture_counter
static const struct capture_column counter_columns[] = {
	CAPTURE_NUMBER("device", device, 0),
	CAPTURE_FIELD("name", spec.name, TEXT),
	CAPTURE_NUMBER("kind", spec.kind, XPMU_KIND_GAUGE),
	CAPTURE_NUMBER("scope", spec.scope, XPMU_SCOPE_TASK),
	CAPTURE_FIELD("scale", spec.scale, SIGNED_BYTE),
	CAPTURE_FIELD("unit", spec.unit, TEXT),
	CAPTURE_FIELD("description", spec.description, TEXT),
	CAPTURE_NUMBER("group_number", group, 0),
	CAPTURE_NUMBER("user_only", user_only, 1),
	CAPTURE_NUMBER("simulated", simulated, 1),
	{},
};
#undef ROW

#define ROW struct capture_reason
static const struct capture_column reason_columns[] = {
	CAPTURE_NUMBER("counter", counter, 0),
	CAPTURE_FIELD("reason", reason, TEXT),
	{},
};
#undef ROW

#define ROW struct capture_block
static const struct capture_column block_columns[] = {
	CAPTURE_NUMBER("end_ns", end_ns, MAX_TIME), CAPTURE_NUMBER("nr_samples", nr_samples, 0),
	CAPTURE_NUMBER("lost", lost, MAX_TIME),	    CAPTURE_FIELD("summary", summary, BYTES),
	CAPTURE_FIELD("samples", samples, BYTES),   {},
};
#undef ROW

#define ROW struct capture_ending
static const struct capture_column ending_columns[] = {
	CAPTURE_NUMBER("nr_blocks", nr_blocks, 0),
	CAPTURE_NUMBER("exit_status", exit_status, 0),
	CAPTURE_FIELD("failure", failure, TEXT),
	{},
};

const struct capture_table capture_run_table = { "run", run_columns, true };
const struct capture_table capture_device_table = { "devices", device_columns, false };
const struct capture_table capture_counter_table = { "counters", counter_columns, false };
const struct capture_table capture_reason_table = { "reasons", reason_columns, false };
const struct capture_table capture_block_table = { "blocks", block_columns, false };
const struct capture_table capture_ending_table = { "ending", ending_columns, false };
