// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <sys/param.h>

#include "driver/model/env.h"
#include "timers.h"

#define FS_PER_NS 1e6
#define MAX_SPAN_NS (600 * XPMU_NS_PER_S)

__u64 frames_ticks_ns(const struct frames_device *device, const struct frames_span *span)
{
	__u64 mask = device->timer_bits < 64 ? (1ULL << device->timer_bits) - 1 : XPMU_U64_MAX;
	__u64 ticks = (span->end_ticks - span->begin_ticks) & mask;
	double time_ns = (double)ticks * (double)device->tick_fs / FS_PER_NS;

	return !mask || ticks > mask / 2 || time_ns > MAX_SPAN_NS ? FRAMES_NO_TIME : (__u64)time_ns;
}

/* Other programs stretch a software renderer's elapsed time, but hardly its CPU time. */
enum frames_clock frames_choose_clock(const struct frames_device *device, enum frames_clock wanted)
{
	if (wanted != FRAMES_CLOCK_AUTO)
		return wanted;
	if (device->flags & FRAMES_DEVICE_SOFTWARE)
		return FRAMES_CLOCK_CPU;
	return device->timer_bits ? FRAMES_CLOCK_GPU : FRAMES_CLOCK_WALL;
}

static __u64 span_ns(const struct frames_device *device, const struct frames_span *span,
		     enum frames_clock clock)
{
	if (clock == FRAMES_CLOCK_GPU)
		return frames_ticks_ns(device, span);
	return (clock == FRAMES_CLOCK_CPU ? span->cpu_ns : span->wall_ns) ?: FRAMES_NO_TIME;
}

static bool take_parts(const struct frames_peer *peer, enum frames_clock clock,
		       struct frames_times *times)
{
	const struct frames_result *result = &peer->result;
	const struct frames_draw *draws = result->draws, *passes = result->render_passes;
	size_t nr_draws = result->nr_draws, count = nr_draws;
	__u64 *parts;

	for (size_t i = 0; i < result->nr_render_passes; i++)
		count = MAX(count, nr_draws + passes[i].render_pass + 1);
	parts = reallocarray(times->parts, count + 1, sizeof(*parts));
	if (!parts)
		return false;
	times->parts = parts;
	times->nr_parts = count;
	for (size_t i = 0; i < count; i++)
		parts[i] = FRAMES_NO_TIME;
	for (size_t i = 0; i < nr_draws + result->nr_render_passes; i++) {
		const struct frames_draw *part = i < nr_draws ? &draws[i] : &passes[i - nr_draws];
		__u64 time_ns = span_ns(&peer->device, &part->span, clock);

		if (part->flags & FRAMES_DRAW_UNTIMED)
			continue;
		if (clock == FRAMES_CLOCK_GPU && time_ns / 2 > times->frame_ns)
			times->has_bad_part = true;
		else
			parts[i < nr_draws ? i : nr_draws + part->render_pass] = time_ns;
	}
	return true;
}

const char *frames_take_times(const struct frames_peer *peer, const struct frames_order *order,
			      enum frames_clock clock, struct frames_times *times)
{
	const struct frames_pass *pass = &peer->result.pass;
	enum frames_clock part_clock = FRAMES_CLOCK_GPU;

	times->nr_parts = 0;
	times->has_bad_part = false;
	times->frame_ns = span_ns(&peer->device, &pass->span, clock);
	if (order->timing == FRAMES_TIME_ISOLATED)
		part_clock = clock == FRAMES_CLOCK_CPU ? clock : FRAMES_CLOCK_WALL;
	if (order->timing != FRAMES_TIME_FRAME && !take_parts(peer, part_clock, times))
		return "xpmu was out of memory";
	if (clock != FRAMES_CLOCK_GPU)
		return times->frame_ns == FRAMES_NO_TIME ? "the CPU's clock stood still" : NULL;
	/* Isolation takes nothing from the GPU's timer. */
	if (order->timing == FRAMES_TIME_ISOLATED) {
		times->frame_ns = pass->span.wall_ns;
		return NULL;
	}
	if (pass->flags & FRAMES_PASS_DISJOINT)
		return "the GPU's timer was disjoint";
	if (times->frame_ns == FRAMES_NO_TIME)
		return peer->device.timer_bits ? "the GPU's timer ran backwards" :
						 "the GPU has no timer";
	if (!times->frame_ns && !(order->effects & FRAMES_BIT(FRAMES_NO_DRAWS)))
		return "the GPU's timer stood still";
	if (pass->span.wall_ns && times->frame_ns > 2 * pass->span.wall_ns + XPMU_NS_PER_MS)
		return "the GPU's timer ran ahead of real time";
	return NULL;
}

double frames_sum_draws(const struct frames_times *times, size_t nr_draws)
{
	const __u64 *parts = times->parts;
	double sum = 0;

	for (size_t i = 0; i < nr_draws; i++)
		sum += parts[i] == FRAMES_NO_TIME ? 0 : (double)parts[i];
	return sum;
}

/*
 * Deferred work lands either between the draws' timestamps, or on the draw that sets it off. A GPU
 * that merely waits for the CPU also leaves gaps, but then isolation finds no more work.
 */
bool frames_work_is_deferred(const struct frames_times *stamped,
			     const struct frames_times *isolated, size_t nr_draws)
{
	const __u64 *stamps = stamped->parts;
	double sum = frames_sum_draws(stamped, nr_draws);

	if (stamped->has_bad_part)
		return true;
	if (2 * sum < (double)stamped->frame_ns)
		return !isolated || 2 * sum < frames_sum_draws(isolated, nr_draws);
	for (size_t i = 0; isolated && i < nr_draws; i++) {
		__u64 alone_ns = isolated->parts[i];

		if (stamps[i] != FRAMES_NO_TIME && alone_ns != FRAMES_NO_TIME &&
		    stamps[i] > 2 * alone_ns + stamped->frame_ns / 10)
			return true;
	}
	return false;
}
