// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu frames */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "driver/model/env.h"
#include "frames.h"
#include "userspace/frames/watch.h"

/* Some seconds of a game. */
#define STEAM_EVERY 600

static const struct cli_usage usage = {
	.synopsis = "-o FILE [OPTION...] (TRACE | [--] COMMAND [ARGUMENT...])",
	.description =
		"Times each draw of an OpenGL or Vulkan frame, again under variants that each remove one\n"
		"cost, and says what bounds the frame. That is done on a replay of TRACE, from apitrace or\n"
		"gfxreconstruct; or COMMAND is traced until it has drawn the frames, and is then ended.\n"
		"With --live, and when Steam starts it, COMMAND runs to its end and its frames are timed.",
	.runs_command = true,
};

/* Options outrank the file wherever they stand, so they are applied after it. */
enum {
	FRAMES,
	VARIANTS,
	REPEAT,
	PASSES,
	SEED,
	DRAWS,
	OVERRIDE,
	EVERY,
	API,
	CLOCK,
	MODE,
	NR_SETTINGS
};

void cli_frames_load_settings(struct frames_settings *settings, const char *path)
{
	if (frames_settings_load(settings, path) || frames_check_rules(settings))
		errx(path && access(path, R_OK) ? EXIT_FAILURE : EXIT_USAGE, "%s", xpmu_error());
}

void cli_frames_set(struct frames_settings *settings, const char *key, const char *text)
{
	if (text && frames_settings_set(settings, key, text))
		cli_usage_error("--%s: %s", key, xpmu_error());
}

/* The lists of an option that is given twice add up; of anything else, the last counts. */
static void apply(struct frames_settings *settings, const char *key, struct cli_list *list,
		  bool adds_up)
{
	const char *text = NULL;

	for (size_t i = 0; i < list->count; i++)
		text = text && adds_up ? cli_need(arena_printf(&settings->arena, "%s,%s", text,
							       list->items[i])) :
					 list->items[i];
	cli_frames_set(settings, key, text);
	free(list->items);
}

static void list_variants(struct frames_settings *settings, enum cli_format format)
{
	static const struct cli_column columns[] = {
		{ "number", CLI_RIGHT, 0 },
		{ "name", 0, 0 },
		{ "effects", CLI_DATA_ONLY, 0 },
		{ "meaning", 0, 0 },
		{},
	};
	struct cli_table *table = cli_table_new(stdout, format, columns);

	for (size_t i = 0; i < settings->nr_variants; i++) {
		const struct frames_variant *variant = &settings->variants[i];

		cli_table_integer(table, i);
		cli_table_text(table, variant->name);
		cli_table_text(table, frames_name_effects(&settings->arena, variant->effects));
		cli_table_text(table, variant->meaning);
	}
	cli_table_end(table);
}

static void take_operands(struct cli_frames_job *job, char **operands)
{
	bool is_command = !strcmp(operands[-1], "--");
	struct stat status;

	if (!operands[0])
		cli_usage_error("give a trace, or a command after --");
	if (!is_command || access(operands[0], X_OK))
		job->backend = frames_recognise(operands[0]);
	if (!job->backend) {
		if (!is_command && !stat(operands[0], &status) && S_ISREG(status.st_mode) &&
		    !(status.st_mode & 0111))
			errx(EXIT_FAILURE, "%s %s", operands[0],
			     access(operands[0], R_OK) ?
				     "cannot be read" :
				     "is not a trace of apitrace or gfxreconstruct");
		job->workload.argv = operands;
		return;
	}
	job->trace = operands[0];
	if (operands[1])
		cli_usage_error("options go before the trace, and '%s' is after it", operands[1]);
	if (job->is_live || job->keep_trace)
		cli_usage_error("--live and --keep-trace need a command, and %s is a trace",
				job->trace);
	if (job->settings.backend && job->settings.backend != job->backend)
		cli_usage_error("%s is a trace of %s", job->trace, job->backend->name);
}

/* A launch option has no terminal to complain on, and stays for every later start of the game. */
static void suit_steam(struct cli_frames_job *job, bool wants_replay)
{
	struct frames_settings *settings = &job->settings;
	const char *first = job->output;

	if (job->trace || (!getenv("SteamAppId") && !getenv("SteamGameId")))
		return;
	if (!job->is_live && !wants_replay) {
		job->is_live = true;
		settings->every = settings->every ?: STEAM_EVERY;
	}
	for (int i = 2; !job->overwrite && !access(job->output, F_OK); i++)
		job->output = cli_need(arena_printf(&settings->arena, "%s.%d", first, i));
}

static void check_way(struct cli_frames_job *job, const struct cli_list *given)
{
	bool wants_replay = given[VARIANTS].count || given[REPEAT].count || given[PASSES].count ||
			    given[SEED].count || job->keep_trace;

	if (!job->output || !strcmp(job->output, "-"))
		cli_usage_error("give the capture a file name with -o FILE");
	if (job->trace && job->is_live)
		cli_usage_error("--override and --every need a command");
	suit_steam(job, wants_replay || job->settings.frames.count);
	if (job->is_live && wants_replay)
		cli_usage_error(
			"--variants, --repeat, --passes, --seed and --keep-trace are for a replay; a live run takes --override");
	if (job->is_live && job->settings.frames.count > 1)
		cli_usage_error("a live run takes one range of --frames");
}

int cmd_frames(int argc, char **argv)
{
	static struct cli_frames_job job;
	struct cli_list given[NR_SETTINGS] = {};
	enum cli_format format = CLI_TEXT;
	const char *path = NULL;
	bool lists = false;
	/* Those that are settings come first, in the order of their numbers. */
	const struct cli_option options[] = {
		{ "frames", 0, "LIST", "such as 100,200-204; by default 60, or else the last",
		  cli_append, &given[FRAMES] },
		{ "variants", 0, "LIST", "to run; all by default. A+B is one with both effects",
		  cli_append, &given[VARIANTS] },
		{ "repeat", 'r', "N", "measurements of each; 5 by default", cli_append,
		  &given[REPEAT] },
		{ "passes", 0, "N", "that make one measurement; by default, as time allows",
		  cli_append, &given[PASSES] },
		{ "seed", 0, "N", "of the order of the passes", cli_append, &given[SEED] },
		{ "draws", 0, "LIST", "limit the variants or the override to these draws",
		  cli_append, &given[DRAWS] },
		{ "override", 0, "LIST", "live, with these variants left on", cli_append,
		  &given[OVERRIDE] },
		{ "every", 0, "N", "live, with the draws of every Nth frame timed", cli_append,
		  &given[EVERY] },
		{ "api", 0, "API", "gl or vulkan; by default, what the program uses", cli_append,
		  &given[API] },
		{ "clock", 0, "CLOCK", "gpu, wall or cpu; by default, what suits the renderer",
		  cli_append, &given[CLOCK] },
		{ "mode", 0, "MODE",
		  "counters of default: allowlisted drivers; force: all; off: none", cli_append,
		  &given[MODE] },
		{ "output", 'o', "FILE", "the capture to write", cli_set_text, &job.output },
		{ "overwrite", 0, NULL, "replace FILE if it exists", cli_set_flag, &job.overwrite },
		{ "live", 0, NULL, "time the command's frames as it runs, with no trace",
		  cli_set_flag, &job.is_live },
		{ "keep-trace", 0, "FILE", "keep the command's trace", cli_set_text,
		  &job.keep_trace },
		CLI_SETTINGS_OPTION(&path),
		CLI_EVENT_OPTION(&job.events),
		CLI_CATALOG_OPTIONS(&job.discovery),
		{ "list", 0, NULL, "show the variants", cli_set_flag, &lists },
		CLI_FORMAT_OPTIONS(&format),
		{},
	};
	char **operands = cli_parse(argc, argv, &usage, options);
	int status = EXIT_SUCCESS;

	cli_frames_load_settings(&job.settings, path);
	for (int i = 0; i < NR_SETTINGS; i++)
		apply(&job.settings, options[i].name, &given[i],
		      i == FRAMES || i == VARIANTS || i == DRAWS || i == OVERRIDE);
	if (lists) {
		list_variants(&job.settings, format);
	} else {
		if (format != CLI_TEXT)
			cli_usage_error("--csv and --json go with --list, or with `xpmu report`");
		take_operands(&job, operands);
		job.is_live |= job.settings.override.effects || job.settings.every;
		check_way(&job, given);
		/* Only now, because more can be defined than can run at once. */
		if (!job.is_live && !job.settings.nr_chosen)
			cli_frames_set(&job.settings, "variants", "all");
		status = cli_frames_capture(&job);
	}
	frames_settings_free(&job.settings);
	free(job.events.items);
	return status;
}
