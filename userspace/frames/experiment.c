// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A round has a pass of each variant, in a shuffled order. The rounds go to the repeats in turn, so
 * that every repeat spans the whole run, and a slow spell of the machine hits them all alike.
 */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "driver/model/env.h"
#include "passes.h"
#include "results.h"

#define PROBES 3
#define METER_PASSES 5
#define LEAST_PATIENCE_NS (60 * XPMU_NS_PER_S)

/* A repeat has as many passes as any of these allows. */
static const struct {
	__u64 most;
	__u64 frame_s;
} budgets[] = { { 15, 10 }, { 5, 30 }, { 3, 90 } };

enum place {
	NOWHERE,
	IN_MAIN,
	IN_OWN
};

/**
 * struct experiment
 * @runner: does the passes.
 * @settings: the user's.
 * @store: takes the results.
 * @device: a copy of the layer's.
 * @traced: what the frame took in the program.
 * @replayed_ns: the least that it has taken here, by the same clock.
 * @row: of the frame.
 * @frame: its number in the store.
 * @places: where each variant runs.
 * @random: the state of the shuffle.
 * @nr_passes: in a repeat; 0 until the first round has shown how long they take.
 * @nr_left: of the measurements, counting those of one variant in one round as one.
 * @nr_done: the same.
 * @start_ns: of the experiment.
 * @rounds_ns: when the first round began.
 */
struct experiment {
	struct frames_runner runner;
	const struct frames_settings *settings;
	struct frames_store *store;
	struct frames_device device;
	struct frames_span traced;
	__u64 replayed_ns;
	struct frames_frame_row row;
	__u32 frame;
	enum place places[FRAMES_MAX_VARIANTS];
	unsigned short random[3];
	__u32 nr_passes;
	__u64 nr_left;
	__u64 nr_done;
	__u64 start_ns;
	__u64 rounds_ns;
};

static struct frames_order order_of(const struct experiment *experiment, __u32 variant,
				    enum frames_timing timing, __u32 wants)
{
	return frames_runner_order(&experiment->runner,
				   experiment->settings->chosen[variant].effects, timing, wants);
}

static int report_progress(struct experiment *experiment)
{
	const struct frames_study *study = experiment->runner.study;
	__u64 now_ns = xpmu_clock_ns();
	double spent_ns = (double)(now_ns - experiment->start_ns), left_ns = NAN, whole_ns;

	if (experiment->nr_passes)
		left_ns = (double)(now_ns - experiment->rounds_ns) * (double)experiment->nr_left /
			  (double)experiment->nr_done;
	whole_ns = spent_ns + left_ns;
	if (study->progress)
		study->progress(study->data, experiment->row.number,
				(study->nr_done + fmax(spent_ns / whole_ns, 0)) / study->nr_frames,
				left_ns + whole_ns * (study->nr_frames - study->nr_done - 1));
	return frames_store_commit(experiment->store);
}

static int check_draws(const struct experiment *experiment)
{
	size_t count = experiment->runner.peer->result.nr_draws;

	if (count == experiment->row.draws.count)
		return 0;
	return xpmu_fail(-EPIPE, "a pass had %zu draws instead of %u", count,
			 experiment->row.draws.count);
}

/* Keeps the fastest of a few passes, which noise has touched least. */
static int probe_timing(struct experiment *experiment, enum frames_timing timing,
			struct frames_times *best)
{
	struct frames_runner *runner = &experiment->runner;
	struct frames_order order = order_of(experiment, 0, timing, 0);

	for (int i = 0; i < (runner->main.is_one_pass ? 1 : PROBES); i++) {
		int error = frames_runner_measure(runner, &order, false) ?: check_draws(experiment);
		struct frames_times other = *best;

		if (error)
			return error;
		if (i && runner->times.has_bad_part >= best->has_bad_part &&
		    runner->times.frame_ns >= best->frame_ns)
			continue;
		*best = runner->times;
		runner->times = other;
	}
	return 0;
}

static int choose_timing(struct experiment *experiment)
{
	struct frames_times stamped = {}, isolated = {};
	size_t nr_draws = experiment->row.draws.count;
	int error;

	experiment->row.timing = nr_draws ? FRAMES_TIME_ISOLATED : FRAMES_TIME_FRAME;
	if (!nr_draws || experiment->runner.clock != FRAMES_CLOCK_GPU)
		return 0;
	error = probe_timing(experiment, FRAMES_TIME_STAMPS, &stamped) ?:
			probe_timing(experiment, FRAMES_TIME_ISOLATED, &isolated);
	if (!error && frames_work_is_deferred(&stamped, &isolated, nr_draws))
		frames_store_note(
			experiment->store,
			"In frame %u the GPU defers work, as a tiled one does: the timestamps beside the draws add up to %.0f%% of the frame, and do not tell which draw took the time. Whole render passes are measured instead.",
			experiment->row.number,
			100 * frames_sum_draws(&stamped, nr_draws) / (double)stamped.frame_ns);
	else
		experiment->row.timing = FRAMES_TIME_STAMPS;
	free(stamped.parts);
	free(isolated.parts);
	return error;
}

/* The first pass compiles shaders and fills caches, and is not timed. */
static int survey(struct experiment *experiment)
{
	struct frames_order order = order_of(experiment, 0, FRAMES_TIME_FRAME, FRAMES_WANT_DRAWS);
	struct frames_runner *runner = &experiment->runner;
	struct frames_study *study = runner->study;
	int error = frames_runner_draw(runner, &order);

	if (error)
		return error;
	experiment->device = runner->peer->device;
	experiment->row.draws.count = runner->peer->result.nr_draws;
	runner->clock = frames_choose_clock(&experiment->device, experiment->settings->clock);
	runner->patience_ns = LEAST_PATIENCE_NS + 200 * runner->peer->result.pass.span.wall_ns +
			      10 * XPMU_NS_PER_MS * experiment->row.draws.count;
	order.wants |= FRAMES_WANT_PICTURE;
	error = choose_timing(experiment) ?: frames_runner_draw(runner, &order);
	error = error ?: check_draws(experiment);
	if (error)
		return error;

	if (!study->has_stream)
		study->stream = frames_store_stream(experiment->store, runner->peer);
	study->has_stream = true;
	experiment->row.stream = study->stream;
	experiment->row.clock = runner->clock;
	experiment->frame = frames_store_frame(experiment->store, runner->peer, &experiment->row);
	frames_store_trial(experiment->store, runner->peer, &order, experiment->frame, 0);
	experiment->places[0] = IN_MAIN;
	return 0;
}

static void rule_out(struct experiment *experiment, __u32 variant, const char *why_not)
{
	struct frames_trial_row row = { .frame = experiment->frame,
					.variant = variant,
					.why_not = (char *)why_not,
					.picture = { "", 0 } };

	frames_store_add(experiment->store, FRAMES_TRIALS_TABLE, &row);
	experiment->places[variant] = NOWHERE;
}

/* A variant that brings the replayer down costs only itself. */
static int contain(struct experiment *experiment, __u32 variant, int error)
{
	if (error != -EPIPE || !experiment->settings->chosen[variant].effects)
		return error;
	rule_out(experiment, variant, xpmu_error());
	return 0;
}

static void place_variants(struct experiment *experiment)
{
	const struct frames_device *device = &experiment->device;
	const struct frames_peer *peer = experiment->runner.peer;

	for (__u32 i = 1; i < experiment->settings->nr_chosen; i++) {
		__u32 effects = experiment->settings->chosen[i].effects;
		__u32 at_start = effects & ~device->effects_in_place;
		__u32 missing = at_start & ~device->effects_at_start;

		experiment->places[i] = at_start ? IN_OWN : IN_MAIN;
		if (missing)
			rule_out(experiment, i, frames_why_not(peer, missing));
		else if (at_start && experiment->settings->draws.count)
			rule_out(experiment, i, "it cannot be limited to chosen draws");
	}
}

/* Takes the variant's picture, which also warms it up. */
static int try_variant(struct experiment *experiment, __u32 variant)
{
	struct frames_order order = order_of(experiment, variant, FRAMES_TIME_FRAME,
					     FRAMES_WANT_DRAWS | FRAMES_WANT_PICTURE);
	struct frames_runner *runner = &experiment->runner;
	int error = frames_runner_draw(runner, &order);

	if (!error && !runner->peer->result.pass.why_not)
		error = check_draws(experiment);
	if (!error && !frames_store_trial(experiment->store, runner->peer, &order,
					  experiment->frame, variant))
		experiment->places[variant] = NOWHERE;
	return contain(experiment, variant, error) ?: report_progress(experiment);
}

static int measure(struct experiment *experiment, struct frames_pass_row row)
{
	struct frames_order order = order_of(experiment, row.variant, row.timing, 0);
	struct frames_runner *runner = &experiment->runner;
	int error = frames_runner_measure(runner, &order, row.timing == experiment->row.timing);

	if (!error && row.timing != FRAMES_TIME_FRAME)
		error = check_draws(experiment);
	if (error)
		return error;
	row.times.count = runner->times.nr_parts;
	row.times.words = runner->times.parts;
	row.frame = experiment->frame;
	row.nr_void = runner->nr_void;
	row.time_ns = runner->times.frame_ns;
	row.wall_ns = runner->peer->result.pass.span.wall_ns;
	row.submit_ns = runner->peer->result.pass.submit_ns;
	if (!row.variant && row.timing == FRAMES_TIME_FRAME)
		experiment->replayed_ns = MIN(experiment->replayed_ns ?: row.wall_ns, row.wall_ns);
	frames_store_add(experiment->store, FRAMES_PASSES_TABLE, &row);
	return 0;
}

/* Timing the draws disturbs the frame, so that has a pass of its own. */
static int measure_variant(struct experiment *experiment, struct frames_pass_row row)
{
	int error = measure(experiment, row);

	row.timing = experiment->row.timing;
	if (!error && row.timing != FRAMES_TIME_FRAME)
		error = measure(experiment, row);
	if (!error && !row.variant && !row.series && row.timing == FRAMES_TIME_ISOLATED &&
	    experiment->runner.clock == FRAMES_CLOCK_GPU) {
		row.timing = FRAMES_TIME_STAMPS;
		error = measure(experiment, row);
	}
	experiment->nr_done++;
	experiment->nr_left -= !!experiment->nr_left;
	return contain(experiment, row.variant, error) ?: report_progress(experiment);
}

static int run_round(struct experiment *experiment, __u32 series, __u32 repeat)
{
	__u32 members[FRAMES_MAX_VARIANTS] = {}, count = 0;
	int error = 0;

	for (__u32 i = 0; i < experiment->settings->nr_chosen; i++) {
		__u32 other = nrand48(experiment->random) % (count + 1);

		if (experiment->places[i] == NOWHERE ||
		    (i && series != (experiment->places[i] == IN_OWN ? i : 0)))
			continue;
		members[count++] = members[other];
		members[other] = i;
	}
	for (__u32 i = 0; !error && i < count; i++)
		error = measure_variant(experiment, (struct frames_pass_row){ .variant = members[i],
									      .series = series,
									      .repeat = repeat });
	return error;
}

/* After the first round. */
static void plan_passes(struct experiment *experiment)
{
	const struct frames_settings *settings = experiment->settings;
	__u64 size = 0, cost_ns, count = 1;

	for (size_t i = 0; i < settings->nr_chosen; i++)
		size += experiment->places[i] == IN_OWN ? 2 : experiment->places[i] == IN_MAIN;
	cost_ns = (xpmu_clock_ns() - experiment->rounds_ns) / experiment->nr_done * size *
			  settings->repeats +
		  1;
	for (size_t i = 0; i < XPMU_COUNT(budgets); i++)
		count = MAX(count,
			    MIN(budgets[i].most, budgets[i].frame_s * XPMU_NS_PER_S / cost_ns));
	experiment->nr_passes = settings->passes ?: experiment->runner.main.is_one_pass ? 1 : count;
	size *= (__u64)settings->repeats * experiment->nr_passes;
	experiment->nr_left = size - MIN(size, experiment->nr_done);
}

static int run_series(struct experiment *experiment, __u32 series)
{
	__u32 repeats = experiment->settings->repeats;
	int error = 0;

	for (__u32 round = 0; !error && experiment->places[series] != NOWHERE &&
			      round < repeats * MAX(experiment->nr_passes, 1);
	     round++) {
		error = run_round(experiment, series, round % repeats);
		if (!error && !experiment->nr_passes)
			plan_passes(experiment);
	}
	return error;
}

/* The baseline runs again beside it, since the machine may have changed since the first series. */
static int run_own_series(struct experiment *experiment, __u32 variant)
{
	struct frames_player *own = &experiment->runner.own;
	int error;

	own->effects = experiment->settings->chosen[variant].effects &
		       ~experiment->device.effects_in_place;
	error = try_variant(experiment, variant) ?: run_series(experiment, variant);
	frames_player_stop(own);
	own->effects = 0;
	return error;
}

static int count_on_layer(struct experiment *experiment, __u32 wants)
{
	struct frames_order order =
		order_of(experiment, 0, FRAMES_TIME_FRAME, FRAMES_WANT_DRAWS | wants);
	struct frames_runner *runner = &experiment->runner;
	int error = frames_runner_draw(runner, &order) ?: check_draws(experiment);

	if (!error)
		frames_store_values(experiment->store, runner->peer, experiment->frame,
				    wants == FRAMES_WANT_COUNTERS);
	if (error != -EPIPE)
		return error;
	frames_store_note(experiment->store, "There are no %s: while they were read, %s.",
			  wants == FRAMES_WANT_COUNTERS ? "counters of the driver" :
							  "pipeline statistics",
			  xpmu_error());
	return 0;
}

static int count_on_devices(struct experiment *experiment)
{
	struct frames_order order = order_of(experiment, 0, FRAMES_TIME_FRAME, 0);
	struct frames_runner *runner = &experiment->runner;
	struct xpmu_session_options options = { .size = sizeof(options),
						.flags = XPMU_SESSION_INHERIT,
						.mode = experiment->settings->mode };
	int error = frames_player_prepare(&runner->main);

	if (error)
		return error;
	options.pid = runner->main.peer->pid;
	if (frames_meter_open(&runner->meter, runner->study->counters, &options))
		frames_store_note(experiment->store, "There are no counters of the devices: %s.",
				  xpmu_error());
	for (int i = 0; !error && i < (runner->main.is_one_pass ? 1 : METER_PASSES); i++) {
		error = frames_runner_draw(runner, &order);
		frames_meter_add(&runner->meter, !error);
	}
	frames_meter_store(&runner->meter, experiment->store, experiment->frame);
	frames_meter_close(&runner->meter);
	return error;
}

/* Last of all, because a driver that fails may leave the GPU in any state. */
static int count_on_driver(struct experiment *experiment)
{
	struct frames_player *player = &experiment->runner.main;

	if (!(experiment->device.flags & FRAMES_DEVICE_HAS_COUNTERS))
		return 0;
	if (experiment->settings->mode == XPMU_MODE_FORCE) {
		frames_player_stop(player);
		player->mode = XPMU_MODE_FORCE;
	} else if (!player->may_count) {
		return 0;
	}
	return count_on_layer(experiment, FRAMES_WANT_COUNTERS);
}

static void compare_with_program(const struct experiment *experiment)
{
	double traced_ns = (double)experiment->traced.wall_ns;
	double replayed_ns = (double)experiment->replayed_ns;

	if (replayed_ns && frames_replay_falls_short(traced_ns, replayed_ns))
		frames_store_note(
			experiment->store,
			"Frame %u took the traced program %.1f ms, and the replay only %.1f ms. The rest went to vsync or a frame limit, the program's own code, the tracer, or drawing that the trace lacks; no variant can see it. `xpmu frames --override no-draws` shows whether drawing holds the program back at all.",
			experiment->row.number, traced_ns / 1e6, replayed_ns / 1e6);
}

static int run(struct experiment *experiment)
{
	const struct frames_settings *settings = experiment->settings;
	struct frames_runner *runner = &experiment->runner;
	int error = survey(experiment);

	if (error)
		return error;
	place_variants(experiment);
	if (settings->mode != XPMU_MODE_OFF &&
	    experiment->device.flags & FRAMES_DEVICE_HAS_STATISTICS)
		error = count_on_layer(experiment, FRAMES_WANT_STATISTICS);
	if (!error && runner->study->counters)
		error = count_on_devices(experiment);
	for (__u32 i = 1; !error && i < settings->nr_chosen; i++) {
		if (experiment->places[i] == IN_MAIN)
			error = try_variant(experiment, i);
	}
	runner->watches_clocks = runner->study->read_clocks &&
				 !(experiment->device.flags & FRAMES_DEVICE_SOFTWARE);
	experiment->rounds_ns = xpmu_clock_ns();
	error = error ?: run_series(experiment, 0);
	compare_with_program(experiment);
	for (__u32 i = 1; !error && i < settings->nr_chosen; i++) {
		if (experiment->places[i] == IN_OWN)
			error = run_own_series(experiment, i);
	}
	return error ?: count_on_driver(experiment);
}

static int attempt(struct frames_study *study, const struct frames_job *job, bool is_one_pass)
{
	__u32 seed = study->settings->seed;
	struct experiment experiment = {
		.settings = study->settings,
		.store = study->store,
		.row = { .number = job->frame },
		.random = { job->frame, seed, seed >> 16 },
		.start_ns = xpmu_clock_ns(),
	};
	int error;

	if (study->tracer)
		experiment.traced = frames_tracer_span(study->tracer, job->frame);
	experiment.row.program_ns = experiment.traced.cpu_ns;
	frames_runner_init(&experiment.runner, study, job, is_one_pass);
	error = run(&experiment);
	frames_runner_free(&experiment.runner);
	return error;
}

int frames_study_frame(struct frames_study *study, __u32 number)
{
	struct frames_job job = { .frame = number, .replay_frame = number };
	char folder[PATH_MAX];
	int error = frames_make_folder(study->folder, folder);

	if (error)
		return error;
	job.folder = folder;
	snprintf(job.trace, sizeof(job.trace), "%s", study->trace);
	error = study->backend->prepare ? study->backend->prepare(&job) : 0;
	error = error ?: attempt(study, &job, false);
	if (error == -EAGAIN) {
		frames_store_note(
			study->store,
			"Frame %u cannot be drawn twice in one process (%s), so each pass had a replay of its own, with no warm-up.",
			number, xpmu_error());
		error = attempt(study, &job, true);
	}
	frames_remove_folder(folder);
	return error;
}
