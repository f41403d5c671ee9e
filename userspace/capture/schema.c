// SPDX-License-Identifier: GPL-2.0-or-later
/* Stored captures depend on every line: a change here is a new version of the format. */
#include "schema.h"

#define NUMBER(name, member, max) CAPTURE_COLUMN(ROW, name, member, CAPTURE_UNSIGNED, max)
#define TEXT(name, member) CAPTURE_COLUMN(ROW, name, member, CAPTURE_TEXT, 0)
#define OTHER(name, member, type) CAPTURE_COLUMN(ROW, name, member, CAPTURE_##type, 0)

#define MAX_TIME ((1ULL << 62) - 1)

#define ROW struct capture_run
static const struct capture_column run_columns[] = {
	TEXT("kind", kind),
	TEXT("writer", writer),
	NUMBER("started_s", started_s, 1ULL << 37),
	NUMBER("start_ns", start_ns, MAX_TIME),
	TEXT("host", host),
	TEXT("kernel", kernel),
	TEXT("architecture", architecture),
	NUMBER("cpus", cpus, 0),
	OTHER("command", command, STRING),
	TEXT("target", target),
	NUMBER("mode", mode, XPMU_MODE_OFF),
	NUMBER("period_ns", period_ns, MAX_TIME),
	NUMBER("nr_devices", nr_devices, CAPTURE_MAX_COUNTERS),
	NUMBER("nr_counters", nr_counters, CAPTURE_MAX_COUNTERS),
	NUMBER("nr_metrics", nr_metrics, CAPTURE_MAX_METRICS),
	OTHER("metric_names", metric_names, STRING),
	OTHER("metrics", metrics, STRING),
	{},
};
#undef ROW

#define ROW struct xpmu_device_info
static const struct capture_column device_columns[] = {
	TEXT("name", name),
	TEXT("provider", id.provider),
	TEXT("driver", id.driver),
	TEXT("model", id.model),
	TEXT("version", id.version),
	TEXT("gpu", id.gpu),
	TEXT("instance", id.instance),
	NUMBER("flags", flags, 0),
	NUMBER("state", state, XPMU_STATE_GONE),
	NUMBER("evidence", evidence, XPMU_EVIDENCE_HARDWARE),
	NUMBER("refresh_ns", refresh_ns, 0),
	TEXT("reason", reason),
	{},
};
#undef ROW

#define ROW struct capture_counter
static const struct capture_column counter_columns[] = {
	NUMBER("device", device, 0),
	TEXT("name", spec.name),
	NUMBER("kind", spec.kind, XPMU_KIND_GAUGE),
	NUMBER("scope", spec.scope, XPMU_SCOPE_TASK),
	OTHER("scale", spec.scale, SIGNED_BYTE),
	TEXT("unit", spec.unit),
	TEXT("description", spec.description),
	NUMBER("group_number", group, 0),
	NUMBER("user_only", user_only, 1),
	NUMBER("simulated", simulated, 1),
	{},
};
#undef ROW

#define ROW struct capture_reason
static const struct capture_column reason_columns[] = {
	NUMBER("counter", counter, 0),
	TEXT("reason", reason),
	{},
};
#undef ROW

#define ROW struct capture_block
static const struct capture_column block_columns[] = {
	NUMBER("end_ns", end_ns, MAX_TIME), NUMBER("nr_samples", nr_samples, 0),
	NUMBER("lost", lost, MAX_TIME),	    OTHER("summary", summary, BYTES),
	OTHER("samples", samples, BYTES),   {},
};
#undef ROW

#define ROW struct capture_ending
static const struct capture_column ending_columns[] = {
	NUMBER("nr_blocks", nr_blocks, 0),
	NUMBER("exit_status", exit_status, 0),
	TEXT("failure", failure),
	{},
};

const struct capture_table capture_run_table = { "run", run_columns, true };
const struct capture_table capture_device_table = { "devices", device_columns, false };
const struct capture_table capture_counter_table = { "counters", counter_columns, false };
const struct capture_table capture_reason_table = { "reasons", reason_columns, false };
const struct capture_table capture_block_table = { "blocks", block_columns, false };
const struct capture_table capture_ending_table = { "ending", ending_columns, false };
