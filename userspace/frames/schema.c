// SPDX-License-Identifier: GPL-2.0-or-later
/* Stored captures depend on every line. */
#include "store.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): a member's name takes none */
#define RECORDS(member, max)                             \
	CAPTURE_NUMBER("nr_records", member.count, max), \
		CAPTURE_FIELD("records", member.packed, BYTES)
/* NOLINTEND(bugprone-macro-parentheses) */

#define ROW struct frames_text_row
static const struct capture_column text_columns[] = {
	CAPTURE_FIELD("text", text, STRING),
	{},
};
#undef ROW

#define ROW struct frames_setup_row
static const struct capture_column setup_columns[] = {
	CAPTURE_NUMBER("is_live", is_live, 1),
	CAPTURE_NUMBER("repeats", repeats, FRAMES_MAX_REPEATS),
	CAPTURE_NUMBER("seed", seed, 0),
	CAPTURE_FIELD("trace", trace, STRING),
	CAPTURE_FIELD("draws", draws, STRING),
	{},
};
#undef ROW

#define ROW struct frames_variant_row
static const struct capture_column variant_columns[] = {
	CAPTURE_FIELD("name", name, STRING),
	CAPTURE_FIELD("effects", effects, STRING),
	CAPTURE_FIELD("meaning", meaning, STRING),
	{},
};
#undef ROW

#define ROW struct frames_stream_row
static const struct capture_column stream_columns[] = {
	CAPTURE_NUMBER("pid", pid, 0),
	CAPTURE_NUMBER("is_software", is_software, 1),
	CAPTURE_NUMBER("tick_fs", tick_fs, 0),
	CAPTURE_FIELD("api", api, STRING),
	CAPTURE_FIELD("program", program, STRING),
	CAPTURE_FIELD("driver", driver, STRING),
	CAPTURE_FIELD("model", model, STRING),
	CAPTURE_FIELD("version", version, STRING),
	{},
};
#undef ROW

#define ROW struct frames_frame_row
static const struct capture_column frame_columns[] = {
	CAPTURE_NUMBER("stream", stream, 0),
	CAPTURE_NUMBER("number", number, 0),
	CAPTURE_NUMBER("clock", clock, FRAMES_CLOCK_CPU),
	CAPTURE_NUMBER("timing", timing, FRAMES_TIME_ISOLATED),
	CAPTURE_NUMBER("is_doubtful", is_doubtful, 1),
	CAPTURE_NUMBER("program_ns", program_ns, 0),
	RECORDS(draws, FRAMES_MAX_DRAWS),
	{},
};
#undef ROW

#define ROW struct frames_trial_row
static const struct capture_column trial_columns[] = {
	CAPTURE_NUMBER("frame", frame, 0),
	CAPTURE_NUMBER("variant", variant, 0),
	CAPTURE_FIELD("why_not", why_not, STRING),
	CAPTURE_NUMBER("nr_errors", nr_errors, 0),
	CAPTURE_FIELD("error", error, STRING),
	CAPTURE_NUMBER("checksum", checksum, 0),
	CAPTURE_FIELD("picture", picture, BYTES),
	RECORDS(why_nots, FRAMES_MAX_DRAWS),
	{},
};
#undef ROW

#define ROW struct frames_pass_row
static const struct capture_column pass_columns[] = {
	CAPTURE_NUMBER("frame", frame, 0),
	CAPTURE_NUMBER("variant", variant, 0),
	CAPTURE_NUMBER("series", series, 0),
	CAPTURE_NUMBER("repeat", repeat, 0),
	CAPTURE_NUMBER("timing", timing, FRAMES_TIME_ISOLATED),
	CAPTURE_NUMBER("nr_void", nr_void, 0),
	CAPTURE_NUMBER("time_ns", time_ns, 0),
	CAPTURE_NUMBER("wall_ns", wall_ns, 0),
	CAPTURE_NUMBER("submit_ns", submit_ns, 0),
	RECORDS(times, 2ULL * FRAMES_MAX_DRAWS),
	{},
};
#undef ROW

#define ROW struct frames_value_row
static const struct capture_column value_columns[] = {
	CAPTURE_NUMBER("frame", frame, 0),
	CAPTURE_NUMBER("source", source, FRAMES_FROM_DEVICE),
	CAPTURE_NUMBER("status", status, XPMU_STATUS_GONE),
	CAPTURE_NUMBER("is_simulated", is_simulated, 1),
	CAPTURE_NUMBER("total", total, 0),
	CAPTURE_FIELD("name", name, STRING),
	CAPTURE_FIELD("unit", unit, STRING),
	RECORDS(draws, FRAMES_MAX_DRAWS),
	{},
};
#undef ROW

#define ROW struct frames_mark_row
static const struct capture_column mark_columns[] = {
	CAPTURE_NUMBER("stream", stream, 0),
	CAPTURE_NUMBER("first", first, 0),
	RECORDS(marks, FRAMES_MAX_DRAWS),
	{},
};
#undef ROW

#define ROW struct frames_note_row
static const struct capture_column note_columns[] = {
	CAPTURE_FIELD("text", text, STRING),
	{},
};
#undef ROW

#define WORDS_OF(id)                                       \
	((id) == FRAMES_FRAMES_TABLE ? FRAMES_DRAW_WORDS : \
	 (id) == FRAMES_MARKS_TABLE  ? FRAMES_MARK_WORDS : \
				       1)

#define LAYOUT(id, row, name)                       \
	{ { "frame_" #name, row##_columns, false }, \
	  sizeof(struct frames_##row##_row),        \
	  WORDS_OF(FRAMES_##id##_TABLE),            \
	  offsetof(struct frames_capture, name),    \
	  offsetof(struct frames_capture, nr_##name) },

const struct frames_layout frames_layouts[FRAMES_NR_TABLES] = { FRAMES_TABLES(LAYOUT) };
