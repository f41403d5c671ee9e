/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What xpmu and a graphics layer say to each other. xpmu owns the plan; a layer carries out orders
 * and reports raw values, unchecked. Layers use client.h, and need only the structures from here.
 *
 * Every structure has one layout in 32- and 64-bit programs. A text is a number from
 * frames_client_text(), and 0 is none.
 */
#ifndef XPMU_FRAMES_PROTOCOL_H
#define XPMU_FRAMES_PROTOCOL_H

#include <linux/types.h>
#include <stdbool.h>

#define FRAMES_PROTOCOL 1

/* An abstract socket's name, then a colon and a secret, which the layer repeats in its hello. */
#define FRAMES_ENVIRONMENT "XPMU_FRAMES"
#define FRAMES_SECRET_SIZE 32

#define FRAMES_MAX_TEXT 256
#define FRAMES_MAX_RANGES 64
#define FRAMES_MAX_DRAWS 100000U
#define FRAMES_MAX_PICTURE_SIDE 16384

/* Why a draw has no shader to simplify. Verdicts look for these words in stored captures. */
#define FRAMES_FIXED_FUNCTION \
	"the draw is fixed-function: a shader would switch pipelines, and can be slower"
#define FRAMES_NO_PIXEL_SHADER "the program has no pixel shader"
#define FRAMES_NO_FRAGMENT_SHADER "the draw has no fragment shader"
#define FRAMES_NOT_RASTERIZED "the draw is not rasterized"

enum frames_api {
	FRAMES_API_GL,
	FRAMES_API_VULKAN,
	FRAMES_NR_APIS
};

/* A variant is a set of these. */
#define FRAMES_EFFECTS(EFFECT)                           \
	EFFECT(VIEWPORT_1X1, "viewport-1x1")             \
	EFFECT(SCISSOR_1X1, "scissor-1x1")               \
	EFFECT(MSAA_0X, "msaa-0x")                       \
	EFFECT(MSAA_2X, "msaa-2x")                       \
	EFFECT(MSAA_4X, "msaa-4x")                       \
	EFFECT(FILTER_POINT, "filter-point")             \
	EFFECT(FILTER_BILINEAR, "filter-bilinear")       \
	EFFECT(FILTER_TRILINEAR, "filter-trilinear")     \
	EFFECT(FILTER_ANISOTROPIC, "filter-anisotropic") \
	EFFECT(TARGETS_16BIT, "targets-16bit")           \
	EFFECT(MIPMAPS, "mipmaps")                       \
	EFFECT(TEXTURE_HALF, "textures-half")            \
	EFFECT(TEXTURE_QUARTER, "textures-quarter")      \
	EFFECT(TEXTURE_2X2, "textures-2x2")              \
	EFFECT(COMPRESS_BC, "textures-bc")               \
	EFFECT(SIMPLE_SHADER, "simple-shader")           \
	EFFECT(NO_BLENDING, "no-blending")               \
	EFFECT(NO_DRAWS, "no-draws")

enum frames_effect {
#define FRAMES_EFFECT_ID(id, name) FRAMES_##id,
	FRAMES_EFFECTS(FRAMES_EFFECT_ID) FRAMES_NR_EFFECTS
#undef FRAMES_EFFECT_ID
};

#define FRAMES_BIT(effect) (1U << (effect))
#define FRAMES_BITS(first, last) (2 * FRAMES_BIT(FRAMES_##last) - FRAMES_BIT(FRAMES_##first))

/* A set has at most one effect of each of these families. */
#define FRAMES_MSAA_EFFECTS FRAMES_BITS(MSAA_0X, MSAA_4X)
#define FRAMES_FILTER_EFFECTS FRAMES_BITS(FILTER_POINT, FILTER_ANISOTROPIC)
#define FRAMES_SIZE_EFFECTS FRAMES_BITS(TEXTURE_HALF, TEXTURE_2X2)

enum frames_role {
	/* Pass every call on, and do nothing else. */
	FRAMES_IDLE,
	/* The program runs as it likes: report each frame, under the order that it has. */
	FRAMES_LIVE,
	/* The program is being traced: only report each frame. */
	FRAMES_TRACE,
	/* The program is a replayer: reach the frame, then repeat it once for each order. */
	FRAMES_REPLAY,
};

/* The layer is under another API's driver, as under Zink. */
#define FRAMES_HELLO_TRANSLATED (1U << 0)

struct frames_hello {
	__u32 protocol;
	__u32 api;
	__u32 flags;
	__u32 pid;
	char secret[FRAMES_SECRET_SIZE];
	char program[FRAMES_SECRET_SIZE];
};

/**
 * struct frames_welcome - what a process is for, known before it creates anything
 * @role: an &enum frames_role.
 * @effects: are on for the whole process, so resources may be created with them. Every order has
 *	them too. In a replay they are of the device's @effects_at_start; live they are any.
 * @frame: in a replay, the one to repeat; in a trace, the last that is needed. Frames count from
 *	0, and frame N ends with the process's swap or present number N.
 * @is_one_pass: in a replay that cannot repeat its frame: take the only order before the frame's
 *	first play, which is the pass.
 */
struct frames_welcome {
	__u32 role;
	__u32 effects;
	__u32 frame;
	__u32 is_one_pass;
};

/* It draws on the CPU, in this process. */
#define FRAMES_DEVICE_SOFTWARE (1U << 0)
#define FRAMES_DEVICE_HAS_STATISTICS (1U << 1)
#define FRAMES_DEVICE_HAS_COUNTERS (1U << 2)

/**
 * struct frames_device - what draws the frames
 * @tick_fs: femtoseconds to a tick of its timer; 1000000 for one that counts nanoseconds.
 * @timer_bits: that are valid; 0 if there is no timer.
 * @flags: FRAMES_DEVICE_* bits.
 * @driver: a short name such as "llvmpipe" or "radv". Safe mode matches this and the next two.
 * @model: the renderer's or device's name.
 * @version: the driver's.
 * @effects_in_place: the effects that can change from one pass to the next.
 * @effects_at_start: those that work only in a process that had them in its welcome.
 * @pad: zero.
 * @why_not: for each effect that is in neither, the reason.
 */
struct frames_device {
	__u64 tick_fs;
	__u32 timer_bits;
	__u32 flags;
	__u32 driver;
	__u32 model;
	__u32 version;
	__u32 effects_in_place;
	__u32 effects_at_start;
	__u32 pad;
	__u32 why_not[32];
};

enum frames_timing {
	/* Only the frame's span. Nothing is put between draws, and they need not be reported. */
	FRAMES_TIME_FRAME,
	/* Also timestamps around each draw and each render pass, with no waiting. */
	FRAMES_TIME_STAMPS,
	/* Each draw alone: the GPU is idle when its span begins, and again when that ends. */
	FRAMES_TIME_ISOLATED,
};

/* Report every draw, even with FRAMES_TIME_FRAME. The other timings imply it. */
#define FRAMES_WANT_DRAWS (1U << 0)
#define FRAMES_WANT_STATISTICS (1U << 1)
/* The driver's own counters. Safe mode has been applied already. */
#define FRAMES_WANT_COUNTERS (1U << 2)
#define FRAMES_WANT_PICTURE (1U << 3)
/* For the client: xpmu reads its own devices in frames_client_begin() and frames_client_end(). */
#define FRAMES_WANT_EDGES (1U << 4)

/* Both ends are in it. */
struct frames_range {
	__u32 first;
	__u32 last;
};

/* In ascending order, with no overlap. */
struct frames_ranges {
	__u32 count;
	struct frames_range items[FRAMES_MAX_RANGES];
};

/* No ranges at all choose every frame, or every draw. */
static inline bool frames_are_chosen(const struct frames_ranges *ranges, __u32 number)
{
	for (__u32 i = 0; i < ranges->count; i++) {
		if (number >= ranges->items[i].first && number <= ranges->items[i].last)
			return true;
	}
	return !ranges->count;
}

/**
 * struct frames_order - how to draw and measure one frame
 * @effects: FRAMES_BIT()s.
 * @timing: an &enum frames_timing.
 * @wants: FRAMES_WANT_* bits.
 * @draws: those that the effects are on. See frames_order_effects().
 */
struct frames_order {
	__u32 effects;
	__u32 timing;
	__u32 wants;
	struct frames_ranges draws;
};

/* A live run measures every @every'th of @frames with @order. The rest get only its effects. */
struct frames_schedule {
	struct frames_range frames;
	__u32 every;
	__u32 pad;
	struct frames_order order;
};

/**
 * struct frames_span - the time of a frame, a render pass or a draw. What was not taken is 0.
 * @begin_ticks: the GPU's timer, as it was read. With only an elapsed time, 0.
 * @end_ticks: the same.
 * @wall_ns: of CLOCK_MONOTONIC, from idle GPU to idle GPU: for a replay's frame, and for an
 *	isolated draw.
 * @cpu_ns: of CLOCK_PROCESS_CPUTIME_ID, over the same stretch.
 */
struct frames_span {
	__u64 begin_ticks;
	__u64 end_ticks;
	__u64 wall_ns;
	__u64 cpu_ns;
};

enum frames_kind {
	FRAMES_DRAW,
	FRAMES_DISPATCH,
	FRAMES_CLEAR,
	FRAMES_BLIT,
	/* Not a draw: the span of a render pass, whose number is in @render_pass. */
	FRAMES_RENDER_PASS,
	FRAMES_NR_KINDS
};

/* The draw could not be timed; @why_not may say why. */
#define FRAMES_DRAW_UNTIMED (1U << 0)

/**
 * struct frames_draw - reported in the order of submission, which numbers them from 0
 * @span: its time.
 * @call: its number in the trace, or 0.
 * @kind: an &enum frames_kind. Render passes take no number.
 * @flags: FRAMES_DRAW_* bits.
 * @render_pass: counts from 0 in each frame.
 * @name: the text of the function, such as "glDrawElements".
 * @label: the text of its debug groups, outermost first, joined by " / ".
 * @why_not: a text if the order's effects cover this draw and none of them applies to it, such as
 *	"the draw uses no textures". A draw that NO_DRAWS drops is still reported.
 */
struct frames_draw {
	struct frames_span span;
	__u64 call;
	__u32 kind;
	__u32 flags;
	__u32 render_pass;
	__u32 name;
	__u32 label;
	__u32 why_not;
};

/* The names of the pipeline statistics. A driver's counters have the names that it gives them. */
#define FRAMES_VERTICES "vertices"
#define FRAMES_PRIMITIVES "primitives"
#define FRAMES_VERTEX_INVOCATIONS "vertex_invocations"
#define FRAMES_CLIPPED_PRIMITIVES "clipped_primitives"
#define FRAMES_FRAGMENT_INVOCATIONS "fragment_invocations"
#define FRAMES_COMPUTE_INVOCATIONS "compute_invocations"

#define FRAMES_WHOLE_FRAME 0xffffffffU

/* @draw may be FRAMES_WHOLE_FRAME. @name and @unit are texts. */
struct frames_value {
	double value;
	__u32 draw;
	__u32 name;
	__u32 unit;
	__u32 is_drivers;
};

/* The timer was disjoint, or the device was reset. */
#define FRAMES_PASS_DISJOINT (1U << 0)

/**
 * struct frames_pass - ends the report of one pass
 * @span: the whole frame, without putting resources back, the picture or the swap.
 * @submit_ns: the part of @span.wall_ns that went into making the calls, before the final wait.
 * @frame: its number.
 * @flags: FRAMES_PASS_* bits.
 * @nr_errors: of the API.
 * @error: the text of the first.
 * @why_not: a text if the order's effects could not be carried out at all.
 * @why_no_counters: a text if statistics or counters were wanted, and some are missing.
 */
struct frames_pass {
	struct frames_span span;
	__u64 submit_ns;
	__u32 frame;
	__u32 flags;
	__u32 nr_errors;
	__u32 error;
	__u32 why_not;
	__u32 why_no_counters;
};

/* The rest is between the client and xpmu. Each message is a header and @size bytes. */
enum frames_message {
	/* Answered by a struct frames_welcome. */
	FRAMES_SAY_HELLO,
	/* Answered by a struct frames_schedule. */
	FRAMES_SAY_DEVICE,
	/* The next text, without its NUL. */
	FRAMES_SAY_TEXT,
	/* A struct frames_mark. */
	FRAMES_SAY_FRAME,
	/* Answered by a struct frames_order, or by hanging up. */
	FRAMES_SAY_READY,
	/* Answered by one byte. */
	FRAMES_SAY_EDGE,
	FRAMES_SAY_DRAW,
	FRAMES_SAY_VALUE,
	/* A struct frames_picture, then rows of red, green and blue bytes, from the top. */
	FRAMES_SAY_PICTURE,
	FRAMES_SAY_PASS,
	/* A __u32 text. */
	FRAMES_SAY_NOTE,
	FRAMES_SAY_FAILURE,
	FRAMES_SAY_CANNOT_REPEAT,
	FRAMES_NR_MESSAGES
};

struct frames_header {
	__u32 type;
	__u32 size;
};

/* The end of a frame, on CLOCK_MONOTONIC. Its thread has taken @cpu_ns since its last, if any. */
struct frames_mark {
	__u64 time_ns;
	__u64 cpu_ns;
	__u32 frame;
	__u32 pad;
};

struct frames_picture {
	__u32 width;
	__u32 height;
};

_Static_assert(FRAMES_NR_EFFECTS <= 32, "effects are bits of a word");
_Static_assert(sizeof(struct frames_hello) == 80, "layout");
_Static_assert(sizeof(struct frames_device) == 168, "layout");
_Static_assert(sizeof(struct frames_schedule) == 544, "layout");
_Static_assert(sizeof(struct frames_draw) == 64, "layout");
_Static_assert(sizeof(struct frames_value) == 24, "layout");
_Static_assert(sizeof(struct frames_pass) == 64, "layout");

/* Whether each draw is to be reported. */
static inline bool frames_order_wants_rows(const struct frames_order *order)
{
	return order->timing != FRAMES_TIME_FRAME ||
	       order->wants & (FRAMES_WANT_DRAWS | FRAMES_WANT_STATISTICS | FRAMES_WANT_COUNTERS);
}

/* The effects that are on draw number @draw. */
static inline __u32 frames_order_effects(const struct frames_order *order, __u32 draw)
{
	return frames_are_chosen(&order->draws, draw) ? order->effects : 0;
}

#endif
