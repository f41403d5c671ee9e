/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A capture of frames (docs/capture-format-frames.md). Rows are only ever appended, and refer only
 * to earlier ones, so whatever stops a run leaves a capture. Errors are as in libxpmu.
 */
#ifndef XPMU_FRAMES_STORE_H
#define XPMU_FRAMES_STORE_H

#include "injected/protocol.h"
#include "userspace/capture/run.h"
#include "userspace/metrics/arena.h"

#define FRAMES_KIND "frames"
#define FRAMES_MAX_VARIANTS 64
#define FRAMES_MAX_REPEATS 1000
#define FRAMES_NO_TIME (~0ULL)
/* Of a value that is the mean over a live run. */
#define FRAMES_NO_FRAME 0xffffffffU

enum frames_clock {
	FRAMES_CLOCK_GPU,
	FRAMES_CLOCK_WALL,
	FRAMES_CLOCK_CPU,
	/* A setting, and never stored. */
	FRAMES_CLOCK_AUTO,
};

enum frames_source {
	FRAMES_FROM_PIPELINE,
	FRAMES_FROM_DRIVER,
	FRAMES_FROM_DEVICE,
};

/* Every row starts with one. Its table says how many of @words make a record. */
struct frames_records {
	__u32 count;
	__u64 *words;
	struct capture_bytes packed;
};

/* Number N is row N - 1, and 0 is the empty text. */
struct frames_text_row {
	struct frames_records none;
	char *text;
};

/* @trace is the user's file, if any. @draws are those that variants were limited to, if any. */
struct frames_setup_row {
	struct frames_records none;
	bool is_live;
	__u32 repeats;
	__u32 seed;
	char *trace;
	char *draws;
};

struct frames_variant_row {
	struct frames_records none;
	char *name;
	char *effects;
	char *meaning;
};

/* A process that draws. */
struct frames_stream_row {
	struct frames_records none;
	__u32 pid;
	bool is_software;
	__u64 tick_fs;
	char *api;
	char *program;
	char *driver;
	char *model;
	char *version;
};

enum {
	FRAMES_DRAW_KIND,
	FRAMES_DRAW_CALL,
	FRAMES_DRAW_RENDER_PASS,
	FRAMES_DRAW_NAME,
	FRAMES_DRAW_LABEL,
	FRAMES_DRAW_WORDS
};

/**
 * struct frames_frame_row - a measured frame. It replaces the row before, if that is of the same.
 * @draws: of FRAMES_DRAW_WORDS each.
 * @stream: its row.
 * @number: in the program.
 * @clock: an &enum frames_clock.
 * @timing: of its draws, an &enum frames_timing. With FRAMES_TIME_FRAME they have no times.
 * @is_doubtful: they have timestamps that may miss their work.
 * @program_ns: the CPU time that the traced program's drawing thread took for it, or 0.
 */
struct frames_frame_row {
	struct frames_records draws;
	__u32 stream;
	__u32 number;
	__u32 clock;
	__u32 timing;
	bool is_doubtful;
	__u64 program_ns;
};

/**
 * struct frames_trial_row - what a variant did to a frame. A later row replaces an earlier one.
 * @why_nots: for each draw a text, if the variant does not apply to it; or no records.
 * @frame: its row.
 * @variant: its row.
 * @why_not: it has no times.
 * @nr_errors: of the API.
 * @error: the first.
 * @checksum: of the picture at its full size.
 * @picture: a PNG file, or empty.
 */
struct frames_trial_row {
	struct frames_records why_nots;
	__u32 frame;
	__u32 variant;
	char *why_not;
	__u32 nr_errors;
	char *error;
	__u32 checksum;
	struct capture_bytes picture;
};

/**
 * struct frames_pass_row - one measurement
 * @times: unless @timing is FRAMES_TIME_FRAME: of each draw, and then of each render pass.
 * @frame: its row.
 * @variant: its row.
 * @series: passes are compared only within one. It is 0, or a variant that ran in its own process.
 * @repeat: that it counts towards.
 * @timing: an &enum frames_timing.
 * @nr_void: passes that were discarded before it.
 * @time_ns: of the frame, by the frame's clock.
 * @wall_ns: elapsed.
 * @submit_ns: of that, spent making the calls.
 */
struct frames_pass_row {
	struct frames_records times;
	__u32 frame;
	__u32 variant;
	__u32 series;
	__u32 repeat;
	__u32 timing;
	__u32 nr_void;
	__u64 time_ns;
	__u64 wall_ns;
	__u64 submit_ns;
};

/* A counter under the baseline. @total and @draws are the bits of doubles, and may be NaN. */
struct frames_value_row {
	struct frames_records draws;
	__u32 frame;
	__u32 source;
	__u32 status;
	bool is_simulated;
	__u64 total;
	char *name;
	char *unit;
};

enum {
	FRAMES_MARK_TIME,
	FRAMES_MARK_CPU,
	FRAMES_MARK_WORDS
};

/* The ends of a live run's frames, from number @first on. */
struct frames_mark_row {
	struct frames_records marks;
	__u32 stream;
	__u32 first;
};

struct frames_note_row {
	struct frames_records none;
	char *text;
};

/* A table refers only to those before it. */
#define FRAMES_TABLES(TABLE)               \
	TABLE(TEXTS, text, texts)          \
	TABLE(SETUP, setup, setup)         \
	TABLE(VARIANTS, variant, variants) \
	TABLE(STREAMS, stream, streams)    \
	TABLE(FRAMES, frame, frames)       \
	TABLE(TRIALS, trial, trials)       \
	TABLE(PASSES, pass, passes)        \
	TABLE(VALUES, value, values)       \
	TABLE(MARKS, mark, marks)          \
	TABLE(NOTES, note, notes)

#define FRAMES_TABLE_ID(id, row, name) FRAMES_##id##_TABLE,
enum frames_table {
	FRAMES_TABLES(FRAMES_TABLE_ID) FRAMES_NR_TABLES
};

#define FRAMES_TABLE_ROWS(id, row, name) \
	struct frames_##row##_row *name; \
	size_t nr_##name;

/* All of it. Texts are printable, and references have been checked. */
struct frames_capture {
	struct capture_run run;
	struct capture_ending ending;
	FRAMES_TABLES(FRAMES_TABLE_ROWS)
	struct arena arena;
};

/* Free @capture even after a failure. */
int frames_capture_read(struct frames_capture *capture, const char *path);
void frames_capture_free(struct frames_capture *capture);

static inline const char *frames_text(const struct frames_capture *capture, __u64 text)
{
	return text ? capture->texts[text - 1].text : "";
}

static inline const __u64 *frames_draw_words(const struct frames_frame_row *frame, size_t draw)
{
	return frame->draws.words + draw * FRAMES_DRAW_WORDS;
}

/* Whether a replay has too little of a traced frame's time to speak for the program. */
static inline bool frames_replay_falls_short(double traced_ns, double replayed_ns)
{
	return traced_ns > 3 * replayed_ns && traced_ns > replayed_ns + 2e6;
}

struct frames_store;

/*
 * An old file stays, and closing removes the new one, until there is a pass or a mark. The first
 * failure to write is kept: later calls do nothing, and _commit() and _finish() return it.
 */
int frames_store_create(const char *path, bool overwrite, const struct capture_run *run,
			struct frames_store **result);
void frames_store_close(struct frames_store *store);

/* @row is the table's structure. Returns the row's number. */
__u32 frames_store_add(struct frames_store *store, enum frames_table table, void *row);

__u32 frames_store_text(struct frames_store *store, const char *text);

/* The same words are kept once. */
__attribute__((format(printf, 2, 3))) void frames_store_note(struct frames_store *store,
							     const char *format, ...);

/* Keeps @error, whose message has been set, as a failure to write. */
void frames_store_fail(struct frames_store *store, int error);

/* Does it only if the last was a while ago, so it can be called at any rate. */
int frames_store_commit(struct frames_store *store);

bool frames_store_has_results(const struct frames_store *store);
int frames_store_finish(struct frames_store *store, int exit_status, const char *failure);

/* For the two halves of this interface. */
struct frames_layout {
	struct capture_table table;
	size_t row_size;
	size_t nr_words;
	size_t rows_offset;
	size_t count_offset;
};

extern const struct frames_layout frames_layouts[FRAMES_NR_TABLES];

#endif
