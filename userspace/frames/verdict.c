// SPDX-License-Identifier: GPL-2.0-or-later
/* The rules of frames.yaml, worked out as metrics; and what to know of how a frame was measured. */
#include <math.h>
#include <stdarg.h>

#include "analysis.h"
#include "driver/model/env.h"
#include "userspace/capture/matrix.h"
#include "userspace/metrics/values.h"

/* A verdict needs this much of the frame explained; by itself, if some rules could not be judged. */
#define DECISIVE 0.5
/* To take such a saving for none would pass its share to the wrong verdict, however noisy it is. */
#define EVIDENT_SAVING 0.25

struct judge {
	const struct frames_settings *settings;
	struct metrics_library *library;
	struct metrics_values values;
};

static int find_variant(const struct frames_capture *capture, const char *name)
{
	for (size_t i = 0; i < capture->nr_variants; i++) {
		if (!strcasecmp(capture->variants[i].name, name))
			return (int)i;
	}
	return -1;
}

/* NULL if the variant was not run. */
static const struct frames_cell *whole_frame(const struct frames_analysis *analysis,
					     const char *name)
{
	int variant = analysis ? find_variant(analysis->capture, name) : -1;

	if (variant < 0 || !analysis->trials[variant])
		return NULL;
	return frames_cell_at(analysis, analysis->nr_draws, variant);
}

static double saving_of(const struct frames_cell *cell)
{
	double saving = cell ? fmax(1 - cell->percent / 100, 0) : 0;

	return saving >= EVIDENT_SAVING || (saving && cell->change != FRAMES_SAME) ? saving : 0;
}

static int put(struct judge *judge, const char *prefix, const char *name, double value)
{
	char *plain = arena_printf(&judge->values.arena, "%s%s", prefix, name);
	int index;

	for (char *dash = plain; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	index = plain ? metrics_values_put(&judge->values,
					   (struct metrics_input){ .device = "", .counter = plain },
					   (struct xpmu_value){ .value = isfinite(value) ? value :
											   0,
								.counted = 1 }) :
			-ENOMEM;
	return index < 0 ? index : 0;
}

static double total_of(const struct frames_analysis *analysis, const char *name)
{
	for (size_t i = 0; i < analysis->nr_values; i++) {
		if (!strcmp(analysis->values[i].name, name))
			return capture_number_of(analysis->values[i].total);
	}
	return 0;
}

static double percent_of(const struct frames_cell *cell)
{
	return cell ? cell->percent : 0;
}

static double frame_time_of(const struct frames_analysis *analysis)
{
	return fmax(frames_cell_at(analysis, analysis->nr_draws, 0)->mean_ns, analysis->wall_ns);
}

static bool hides_a_shader(const struct frames_cell *simplified)
{
	static const char *const shaderless[] = { FRAMES_FIXED_FUNCTION, FRAMES_NO_PIXEL_SHADER,
						  FRAMES_NO_FRAGMENT_SHADER,
						  FRAMES_NOT_RASTERIZED };

	for (size_t i = 0; i < XPMU_COUNT(shaderless); i++) {
		if (!strcmp(simplified->why_not, shaderless[i]))
			return false;
	}
	return !simplified->repeats;
}

/* Of the draws' time, that of those whose pixel shader could not be replaced. */
static double unsimplified_part(const struct frames_analysis *analysis)
{
	int variant = find_variant(analysis->capture, "simple-shader");
	double time_ns = 0;

	for (size_t i = 0; variant >= 0 && i < analysis->nr_draws; i++) {
		if (frames_draw_words(analysis->frame, i)[FRAMES_DRAW_KIND] == FRAMES_DRAW &&
		    hides_a_shader(frames_cell_at(analysis, i, variant)))
			time_ns += fmax(frames_cell_at(analysis, i, 0)->mean_ns, 0);
	}
	return time_ns / analysis->draws_ns;
}

/* A NULL @analysis gives the names alone. */
static int put_inputs(struct judge *judge, const struct frames_analysis *analysis)
{
	int without = analysis ? find_variant(analysis->capture, "no-draws") : -1, error = 0;

#define FACT(name, value) (error = error ?: put(judge, "", name, analysis ? (double)(value) : 0))
	FACT("frame_time", frame_time_of(analysis));
	FACT("baseline_time", frames_cell_at(analysis, analysis->nr_draws, 0)->mean_ns);
	FACT("program_time", analysis->frame->program_ns);
	FACT("submit_part", analysis->submit_ns[0] / analysis->wall_ns);
	FACT("submit_without_draws",
	     without < 0 ? 0 : analysis->submit_ns[without] / analysis->wall_ns);
	FACT("time_without_draws", percent_of(whole_frame(analysis, "no-draws")) / 100);
	FACT("unsimplified_part", unsimplified_part(analysis));
	FACT("draw_count", analysis->nr_draws);
	FACT("vertex_count", total_of(analysis, FRAMES_VERTICES));
	FACT("fragment_count", total_of(analysis, FRAMES_FRAGMENT_INVOCATIONS));
	FACT("is_software", analysis->capture->streams[analysis->frame->stream].is_software);
	for (size_t i = 0; !error && i < judge->settings->nr_variants; i++) {
		const char *name = judge->settings->variants[i].name;
		const struct frames_cell *cell = whole_frame(analysis, name);

		error = put(judge, "saves_", name, saving_of(cell));
		error = error ?: put(judge, "has_", name, cell && cell->repeats);
	}
	return error;
}

static int open_judge(struct judge *judge, const struct frames_settings *settings,
		      const struct frames_analysis *analysis)
{
	const struct metrics_options options = { .flags = METRICS_NO_CONFIG | METRICS_NO_ELAPSED };
	int error;

	*judge = (struct judge){ .settings = settings };
	error = metrics_library_open(&options, &judge->library) ?: put_inputs(judge, analysis);
	for (size_t i = 0; !error && i < settings->nr_terms; i++) {
		const struct frames_term *term = &settings->terms[i];

		error = metrics_define(judge->library, term->name, term->formula);
		if (error)
			xpmu_set_error("the term %s: %s", term->name, xpmu_error());
	}
	return error;
}

static void close_judge(struct judge *judge)
{
	metrics_values_free(&judge->values);
	metrics_library_close(judge->library);
}

static int evaluate(struct judge *judge, const struct frames_rule *rule, const char *formula,
		    double *result)
{
	const char *name = "_formula";
	char reason[XPMU_TEXT_SIZE];
	struct metrics_set *set;
	int error = metrics_define(judge->library, name, formula) ?:
			    metrics_values_bind(&judge->values, judge->library, &name, 1, &set);

	if (!error) {
		const struct xpmu_value *value = metrics_evaluate(set, judge->values.values, NAN);

		*result = value->value;
		if (value->status != XPMU_STATUS_EXACT && isnan(value->value))
			error = xpmu_fail(-EINVAL, "%s", metrics_reason(set, 0, reason));
		metrics_set_free(set);
	}
	return error ? xpmu_fail(error, "the verdict %s: %s", rule->name, xpmu_error()) : 0;
}

static int apply(struct judge *judge, const struct frames_rule *rule, double *share, bool *holds)
{
	double condition = 0;
	int error = evaluate(judge, rule, rule->share, share);

	if (!error && rule->when)
		error = evaluate(judge, rule, rule->when, &condition);
	*holds = condition > 0;
	return error;
}

int frames_check_rules(const struct frames_settings *settings)
{
	struct judge judge;
	int error = open_judge(&judge, settings, NULL);

	for (size_t i = 0; !error && i < settings->nr_rules; i++)
		error = apply(&judge, &settings->rules[i], &(double){ 0 }, &(bool){ false });
	close_judge(&judge);
	return error;
}

static const char *lacking(const struct frames_analysis *analysis, const struct frames_rule *rule)
{
	for (unsigned int i = 0; i < rule->needs_count; i++) {
		const struct frames_cell *cell = whole_frame(analysis, rule->needs[i]);

		if (!cell || (!cell->repeats &&
			      !analysis->trials[find_variant(analysis->capture, rule->needs[i])]
				       ->why_not[0]))
			return rule->needs[i];
	}
	return NULL;
}

static int choose(struct frames_analysis *analysis, struct judge *judge, const char **lacked)
{
	const struct frames_settings *settings = judge->settings;
	const struct frames_rule *certain = NULL;
	double most = 0, all = 0;

	for (size_t i = 0; i < settings->nr_rules; i++) {
		const struct frames_rule *rule = &settings->rules[i];
		const char *lacks = lacking(analysis, rule);
		bool holds = false;
		int error = lacks ? 0 : apply(judge, rule, &analysis->shares[i], &holds);

		if (error)
			return error;
		if (lacks)
			analysis->shares[i] = NAN;
		all += fmax(analysis->shares[i], 0);
		*lacked = *lacked ?: lacks;
		certain = certain ?: holds ? rule : NULL;
		if (analysis->shares[i] > most) {
			most = analysis->shares[i];
			analysis->verdict = rule;
		}
	}
	if (certain || (*lacked ? most : all) < DECISIVE)
		analysis->verdict = certain;
	return 0;
}

/* What was measured to help comes before what usually does. */
static const char *advise(struct frames_analysis *analysis)
{
	const struct frames_rule *rule = analysis->verdict;
	const char *paid = "";

	for (unsigned int i = 0; paid && i < rule->remedies_count; i++) {
		const struct frames_cell *cell = whole_frame(analysis, rule->remedies[i]);

		if (cell && cell->change == FRAMES_FASTER)
			paid = arena_printf(&analysis->arena, "%s%s %s saves %.0f%%", paid,
					    *paid ? "," : "Here,", rule->remedies[i],
					    100 - cell->percent);
	}
	return paid ? arena_printf(&analysis->arena, "%s%s%s", paid, *paid ? ". " : "",
				   rule->advice) :
		      NULL;
}

/* A verdict with no share of the replay is about the program already. */
static const char *pronounce(struct frames_analysis *analysis, const struct frames_rule *rules)
{
	const struct frames_rule *rule = analysis->verdict;
	double program_ns = (double)analysis->frame->program_ns;

	if (!analysis->shares[rule - rules] ||
	    !frames_replay_falls_short(program_ns, frame_time_of(analysis)))
		return arena_printf(&analysis->arena, "Bound by %s.", rule->bound_by);
	return arena_printf(
		&analysis->arena,
		"The replay is bound by %s, but the program may be bound by the CPU: with the tracer, it took %.1f ms of that.",
		rule->bound_by, program_ns / 1e6);
}

int frames_judge(struct frames_analysis *analysis, const struct frames_settings *settings)
{
	struct arena *arena = &analysis->arena;
	const char *lacked = NULL;
	struct judge judge;
	int error;

	if (analysis->capture->setup->draws[0]) {
		analysis->sentence = "No verdict: the variants were limited to chosen draws.";
		return 0;
	}
	analysis->shares = arena_array(arena, settings->nr_rules + 1, sizeof(double));
	if (!analysis->shares)
		return -ENOMEM;
	error = open_judge(&judge, settings, analysis) ?: choose(analysis, &judge, &lacked);
	close_judge(&judge);
	if (analysis->verdict) {
		analysis->sentence = pronounce(analysis, settings->rules);
		analysis->advice = advise(analysis);
	} else if (lacked) {
		analysis->sentence =
			arena_printf(arena, "No verdict: that needs the variant %s.", lacked);
	} else {
		analysis->sentence =
			"No verdict: the variants explain too little of the frame's time.";
	}
	return error ?: arena->failed ? -ENOMEM : 0;
}

struct speaker {
	void (*say)(void *data, const char *text);
	void *data;
};

__attribute__((format(printf, 2, 3))) static void tell(const struct speaker *speaker,
						       const char *format, ...)
{
	char text[2 * XPMU_TEXT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	speaker->say(speaker->data, text);
}

static void explain_variants(const struct frames_analysis *analysis, const struct speaker *speaker)
{
	const struct frames_capture *capture = analysis->capture;
	__u32 usual_errors = analysis->trials[0] ? analysis->trials[0]->nr_errors : 0;

	for (size_t i = 1; i < capture->nr_variants; i++) {
		const struct frames_cell *cell = frames_cell_at(analysis, analysis->nr_draws, i);
		const struct frames_trial_row *trial = analysis->trials[i];
		const char *name = capture->variants[i].name;

		if (trial && trial->nr_errors > usual_errors)
			tell(speaker, "%s caused errors of the API, so its times may mislead: %s",
			     name, trial->error);
		if (!capture->variants[i].effects[0] && cell->change > FRAMES_SAME)
			tell(speaker,
			     "%s changes nothing, yet came out at %.0f%%. Do not trust differences of that size.",
			     name, cell->percent);
	}
}

void frames_explain(const struct frames_analysis *analysis,
		    void (*say)(void *data, const char *text), void *data)
{
	const struct frames_cell *whole = frames_cell_at(analysis, analysis->nr_draws, 0);
	const struct frames_frame_row *frame = analysis->frame;
	const struct speaker speaker = { say, data };
	bool is_live = analysis->capture->setup->is_live, has_transfers = false;

	if (whole->repeats == 1)
		tell(&speaker,
		     is_live ? "Each time is a single sample, which noise may have stretched." :
			       "With one repeat, differences cannot be told apart from noise.");
	if (frame->clock == FRAMES_CLOCK_CPU)
		tell(&speaker, "Times are CPU time, summed over the renderer's threads.");
	if (frame->timing == FRAMES_TIME_ISOLATED && is_live)
		tell(&speaker,
		     "Draws are estimated by timing each alone, and the frame is their sum.");
	else if (frame->timing == FRAMES_TIME_ISOLATED && whole->repeats && analysis->draws_ns)
		tell(&speaker,
		     "Draws are estimated by timing each alone%s. That adds to each: together they come to %.0f%% of the frame.",
		     analysis->capture->streams[frame->stream].is_software ?
			     ", since a software renderer defers its work" :
			     "",
		     100 * analysis->draws_ns / whole->mean_ns);
	for (size_t i = 0; i < analysis->nr_draws; i++)
		has_transfers |= frames_draw_words(frame, i)[FRAMES_DRAW_KIND] >= FRAMES_CLEAR;
	if (has_transfers)
		tell(&speaker,
		     "Clears and blits are work that a driver may run through its shaders.");
	if (analysis->nr_void)
		tell(&speaker,
		     "Passes with a faulty timer or changed clocks were discarded and run again: %zu.",
		     analysis->nr_void);
	explain_variants(analysis, &speaker);
}
