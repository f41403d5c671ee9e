/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Single passes of an experiment: ordering one, and trying again until it is valid. */
#ifndef XPMU_FRAMES_PASSES_H
#define XPMU_FRAMES_PASSES_H

#include "experiment.h"
#include "player.h"
#include "timers.h"

#define FRAMES_MAX_RETRIES 10

/**
 * struct frames_runner
 * @study: that it is part of.
 * @main: draws the baseline, and each variant that needs no process of its own.
 * @own: draws one that does.
 * @peer: has the last pass's result.
 * @clock: to time with.
 * @times: of the last pass.
 * @nr_void: passes that were discarded before that one.
 * @patience_ns: a pass that takes longer has hung; 0 if there is no telling.
 * @meter: is read around each pass while it is open.
 * @watches_clocks: a pass is void unless the GPUs run at the @usual clocks.
 * @usual: 0 where none is known yet.
 * @clocks_moved: in this pass.
 * @nr_unsettled: how often they did not come back.
 */
struct frames_runner {
	struct frames_study *study;
	struct frames_player main;
	struct frames_player own;
	const struct frames_peer *peer;
	enum frames_clock clock;
	struct frames_times times;
	__u32 nr_void;
	__u64 patience_ns;
	struct frames_meter meter;
	bool watches_clocks;
	double usual[FRAMES_MAX_CLOCKS];
	bool clocks_moved;
	unsigned int nr_unsettled;
};

void frames_runner_init(struct frames_runner *runner, struct frames_study *study,
			const struct frames_job *job, bool is_one_pass);
void frames_runner_free(struct frames_runner *runner);

/* The order for @effects on the chosen draws. */
struct frames_order frames_runner_order(const struct frames_runner *runner, __u32 effects,
					enum frames_timing timing, __u32 wants);

/* One pass, whose times are not looked at. It fails as frames_player_run() does. */
int frames_runner_draw(struct frames_runner *runner, const struct frames_order *order);

/*
 * One that has valid times, also of its parts if @needs_parts. ETIME: the first try and
 * FRAMES_MAX_RETRIES more were void.
 */
int frames_runner_measure(struct frames_runner *runner, const struct frames_order *order,
			  bool needs_parts);

#endif
