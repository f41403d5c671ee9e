// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "passes.h"

#define CLOCK_TOLERANCE 0.05
#define MAX_UNSETTLED 3

static void at_edge(void *data, bool is_end)
{
	struct frames_runner *runner = data;
	double levels[FRAMES_MAX_CLOCKS] = {};

	frames_meter_read(&runner->meter, is_end);
	if (runner->watches_clocks)
		runner->study->read_clocks(runner->study->data, levels);
	for (int i = 0; i < FRAMES_MAX_CLOCKS; i++) {
		double *usual = &runner->usual[i];

		/* An idle GPU may have stopped its clock, or slowed it. */
		if (!*usual && is_end)
			*usual = levels[i];
		if (levels[i] && *usual && fabs(levels[i] - *usual) > CLOCK_TOLERANCE * *usual)
			runner->clocks_moved = true;
	}
}

void frames_runner_init(struct frames_runner *runner, struct frames_study *study,
			const struct frames_job *job, bool is_one_pass)
{
	*runner = (struct frames_runner){ .study = study };
	runner->main = (struct frames_player){
		.backend = study->backend,
		.job = job,
		.drivers = study->tracer ? &study->tracer->history.drivers : NULL,
		.store = study->store,
		.mode = study->settings->mode,
		.is_one_pass = is_one_pass,
		.at_edge = at_edge,
		.data = runner,
	};
	/* A forced driver could crash as it is set up, so it is forced only for its own pass. */
	if (runner->main.mode == XPMU_MODE_FORCE)
		runner->main.mode = XPMU_MODE_OFF;
	runner->own = runner->main;
}

void frames_runner_free(struct frames_runner *runner)
{
	frames_player_stop(&runner->main);
	frames_player_stop(&runner->own);
	frames_meter_close(&runner->meter);
	free(runner->times.parts);
}

struct frames_order frames_runner_order(const struct frames_runner *runner, __u32 effects,
					enum frames_timing timing, __u32 wants)
{
	struct frames_order order = { .effects = effects, .timing = timing, .wants = wants };

	frames_limit_order(&order, &runner->study->settings->draws);
	return order;
}

int frames_runner_draw(struct frames_runner *runner, const struct frames_order *order)
{
	struct frames_player *player = order->effects & runner->own.effects ? &runner->own :
									      &runner->main;
	struct frames_order full = *order;
	int error;

	if (runner->watches_clocks || runner->meter.session)
		full.wants |= FRAMES_WANT_EDGES;
	runner->clocks_moved = false;
	error = frames_player_run(player, &full, runner->patience_ns);
	runner->peer = player->peer;
	return error;
}

/* Better a result with a warning than none, on a GPU whose clocks the user cannot fix. */
static void accept_clocks(struct frames_runner *runner)
{
	frames_store_note(
		runner->study->store,
		"The GPU's clocks kept changing, so some passes ran at other speeds. Fix the clocks to get exact figures.");
	memset(runner->usual, 0, sizeof(runner->usual));
	runner->watches_clocks = ++runner->nr_unsettled < MAX_UNSETTLED;
}

int frames_runner_measure(struct frames_runner *runner, const struct frames_order *order,
			  bool needs_parts)
{
	for (runner->nr_void = 0;; runner->nr_void++) {
		bool is_last = runner->nr_void == FRAMES_MAX_RETRIES;
		int error = frames_runner_draw(runner, order);
		const char *fault;

		if (error)
			return error;
		fault = frames_take_times(runner->peer, order, runner->clock, &runner->times);
		if (!fault && needs_parts && runner->times.has_bad_part)
			fault = "a draw's timestamps were impossible";
		if (fault && is_last)
			return xpmu_fail(-ETIME, "%s in %d passes in a row%s", fault,
					 FRAMES_MAX_RETRIES + 1,
					 runner->clock == FRAMES_CLOCK_GPU ?
						 "; `--clock wall` does without that timer" :
						 "");
		if (runner->clocks_moved && is_last)
			accept_clocks(runner);
		if (!fault && (!runner->clocks_moved || is_last))
			return 0;
	}
}
