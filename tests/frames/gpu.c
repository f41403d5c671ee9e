// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * draws=N; vertex=, fill=, shade=, texture=, target=: each draw's costs, in microseconds
 * bind=: one more, which the simple shader spares though it is not of pixels
 * heavy=DRAW: takes 20 times as long        slow=DRAW: takes 25% longer under textures-half
 * noise=SHARE, seed=N: jitter, stalls and slow spells        nap=MS: that a pass really takes
 * reversed=N, constant=N, disjoint=N, throttled=N: in every Nth pass        wrapped: a short timer
 * deferred, lumped: the work lands after the draws, or on the last        cpu: calls take the time
 * program=US: the CPU time that the traced program took for each frame; waits=US: what it idled
 * vertices=N, fragments=N: that each draw is said to have        software: it says that it is no GPU
 * apart: msaa-4x needs its own process        crash: mipmaps does        once: cannot repeat
 * counters, bad_counters: the driver has some, or crashes on them        frames=N: of a live run
 */
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model.h"
#include "userspace/frames/injected/client.h"

#define ON(effects, name) ((effects)&FRAMES_BIT(FRAMES_##name))
#define TICK_NS 10
#define ISOLATION_NS 2000
#define SIDE 4

static unsigned short random_state[3];
static unsigned int nr_passes, nr_with_edges;
static __u64 now_ticks;

double model_number(const char *name, double fallback)
{
	size_t length = strlen(name);

	for (const char *at = getenv("MODEL"); at; at = strchr(at, ' ')) {
		at += *at == ' ';
		if (!strncmp(at, name, length) && strchr("= ", at[length]))
			return at[length] == '=' ? strtod(at + length + 1, NULL) : 1;
	}
	return fallback;
}

static bool strikes(const char *fault, unsigned int pass)
{
	unsigned int period = (unsigned int)model_number(fault, 0);

	return period && pass % period == period - 1;
}

bool model_is_throttled(unsigned int pass)
{
	return strikes("throttled", pass);
}

static double cost_ns(__u32 draw, __u32 effects)
{
	double texture = ON(effects, TEXTURE_2X2) ? 0 : model_number("texture", 0);
	double target = model_number("target", 0) * (ON(effects, TARGETS_16BIT) ? 0.25 : 1);
	double shader = ON(effects, SIMPLE_SHADER) ? 0 : model_number("shade", 7) + texture;
	double pixels = (model_number("fill", 2) + target + shader) *
			(ON(effects, MSAA_4X) ? 2 : 1);
	double all = model_number("vertex", 1) +
		     (ON(effects, VIEWPORT_1X1) || ON(effects, SCISSOR_1X1) ? 0 : pixels);

	if (!ON(effects, SIMPLE_SHADER))
		all += model_number("bind", 0);
	if (draw == model_number("heavy", -1))
		all *= 20;
	if (draw == model_number("slow", -1) && ON(effects, TEXTURE_HALF))
		all *= 1.25;
	return ON(effects, NO_DRAWS) ? 0 : 1000 * all;
}

static double noisy(double time_ns, double noise)
{
	double stall = erand48(random_state) < noise ? 5 * erand48(random_state) : 0;

	return time_ns * (1 - noise * log(1 - erand48(random_state)) + stall);
}

static void count(__u32 draw, const char *name, double value, bool is_drivers)
{
	frames_client_value(
		&(struct frames_value){ value, draw, frames_client_text(name), 0, is_drivers });
}

/* Returns the time of the frame, with its draws reported. */
static double draw_all(const struct frames_order *order, double speed)
{
	__u32 nr_draws = (__u32)model_number("draws", 3);
	bool is_late = model_has("deferred") || model_has("lumped");
	double total_ns = 0, noise = model_number("noise", 0);

	for (__u32 i = 0; i < nr_draws; i++) {
		__u32 effects = frames_order_effects(order, i);
		bool keeps_shader = ON(effects, SIMPLE_SHADER) && i == model_number("keeps", -1);
		__u32 applied = keeps_shader ? effects & ~FRAMES_BIT(FRAMES_SIMPLE_SHADER) :
					       effects;
		double time_ns = noisy(cost_ns(i, applied) / speed, noise);
		struct frames_draw draw = { .call = 100 + i,
					    .name = frames_client_text("modelDraw"),
					    .label = frames_client_text(i ? "" : getenv("LABEL")) };

		draw.span.begin_ticks = now_ticks + (is_late ? 0 : (__u64)total_ns / TICK_NS);
		total_ns += time_ns;
		draw.span.end_ticks = now_ticks + (__u64)total_ns / TICK_NS;
		if (is_late && !(model_has("lumped") && i == nr_draws - 1))
			draw.span.end_ticks = draw.span.begin_ticks + 1;
		if (order->timing == FRAMES_TIME_ISOLATED)
			draw.span.wall_ns = (__u64)time_ns + ISOLATION_NS;
		if (ON(effects, FILTER_POINT) || (ON(effects, NO_BLENDING) && !i))
			draw.why_not = frames_client_text("the model says so");
		if (keeps_shader)
			draw.why_not = frames_client_text(
				model_has("fixed") ? FRAMES_FIXED_FUNCTION : "it is a binary");
		if (order->timing || order->wants & FRAMES_WANT_DRAWS)
			frames_client_draw(&draw);
		if (order->wants & FRAMES_WANT_STATISTICS)
			count(i, FRAMES_VERTICES, model_number("vertices", 3000), false);
		if (order->wants & FRAMES_WANT_STATISTICS && model_number("fragments", -1) >= 0)
			count(i, FRAMES_FRAGMENT_INVOCATIONS, model_number("fragments", 0), false);
		if (order->wants & FRAMES_WANT_COUNTERS)
			count(i, "model_cycles", 7 + i, true);
	}
	if (order->timing == FRAMES_TIME_STAMPS)
		frames_client_draw(&(struct frames_draw){
			.span = { now_ticks, now_ticks + (__u64)total_ns / TICK_NS, 0, 0 },
			.kind = FRAMES_RENDER_PASS });
	return total_ns;
}

static void run_pass(const struct frames_order *order, __u32 frame)
{
	bool is_slow = order->wants & FRAMES_WANT_EDGES && model_is_throttled(nr_with_edges++);
	double spell = erand48(random_state) < 2 * model_number("noise", 0) ? 0.7 : 1, total_ns;
	__u8 pixels[SIDE][SIDE][4] = { { { order->effects, order->effects >> 8, 200 } } };
	struct frames_pass pass;

	if ((model_has("crash") && ON(order->effects, MIPMAPS)) ||
	    (model_has("bad_counters") && order->wants & FRAMES_WANT_COUNTERS))
		raise(SIGKILL);
	if (model_has("wrapped"))
		now_ticks = (1ULL << 32) - 1500;
	frames_client_begin(&pass);
	total_ns = draw_all(order, is_slow ? 0.5 : spell) + 1000 * model_number("cpu", 0);
	usleep((useconds_t)(1000 * (model_number("nap", 0) + model_number("pass_nap", 0))));
	frames_client_end(&pass);

	pass.frame = frame;
	pass.submit_ns = (__u64)(1000 * model_number("cpu", 0));
	pass.span = (struct frames_span){ now_ticks, now_ticks + (__u64)total_ns / TICK_NS + 1,
					  (__u64)total_ns + TICK_NS, 0 };
	now_ticks = pass.span.end_ticks;
	if (model_has("wrapped"))
		pass.span.end_ticks = (__u32)pass.span.end_ticks;
	if (strikes("reversed", nr_passes))
		pass.span.end_ticks = pass.span.begin_ticks - 5;
	if (strikes("constant", nr_passes))
		pass.span.end_ticks = pass.span.begin_ticks;
	if (strikes("disjoint", nr_passes++)) {
		pass.flags = FRAMES_PASS_DISJOINT;
		pass.span.end_ticks -= (__u64)total_ns / TICK_NS / 2;
	}
	if (order->wants & FRAMES_WANT_PICTURE)
		frames_client_picture(SIDE, SIDE, pixels, sizeof(*pixels), false);
	frames_client_pass(&pass);
}

static const struct frames_welcome *start(void)
{
	const struct frames_welcome *welcome = frames_client_open(FRAMES_API_GL, 0);
	__u32 apart = model_has("apart") ? FRAMES_BIT(FRAMES_MSAA_4X) : 0;
	struct frames_device device = {
		.tick_fs = TICK_NS * 1000000ULL,
		.timer_bits = model_has("wrapped") ? 32 : 64,
		.flags = FRAMES_DEVICE_HAS_STATISTICS,
		.driver = frames_client_text("model"),
		.model = frames_client_text("A made-up GPU"),
		.version = frames_client_text("1"),
		.effects_in_place = ~(FRAMES_BIT(FRAMES_MSAA_2X) | apart),
		.effects_at_start = apart,
		.why_not[FRAMES_MSAA_2X] = frames_client_text("the model has no such mode"),
	};

	if (model_has("counters") || model_has("bad_counters"))
		device.flags |= FRAMES_DEVICE_HAS_COUNTERS;
	if (model_has("software"))
		device.flags |= FRAMES_DEVICE_SOFTWARE;
	random_state[1] = (unsigned short)model_number("seed", 0);
	now_ticks = 1000;
	frames_client_describe(&device);
	return welcome;
}

int model_replay(void)
{
	const struct frames_welcome *welcome = start();
	struct frames_order order;

	while (frames_client_next_order(&order)) {
		if (model_has("apart") && ON(order.effects ^ welcome->effects, MSAA_4X))
			frames_client_fail("the order went to the wrong process");
		if (model_has("once") && nr_passes == 20)
			frames_client_cannot_repeat("the model has worn out");
		run_pass(&order, welcome->frame);
	}
	return EXIT_SUCCESS;
}

int model_live(void)
{
	__u32 nr_frames = (__u32)model_number("frames", 20);

	start();
	for (__u32 i = 0; i < nr_frames; i++) {
		if (frames_client_live_order()->timing)
			run_pass(frames_client_live_order(), i);
		if (model_has("nap"))
			usleep((useconds_t)(1000 * model_number("nap", 0)));
		frames_client_frame();
	}
	return EXIT_SUCCESS;
}
