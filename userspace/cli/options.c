// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>

#include "driver/model/names.h"
#include "options.h"
#include "table.h"
#include "userspace/capture/run.h"
#include "userspace/lib/lookup.h"

/* For a long form, getopt_long() gives this plus the option's index. */
#define FIRST_LONG 256
/* And this for one that only announces an operand. */
#define ANNOUNCES_OPERAND (2 * FIRST_LONG)
#define MAX_DURATION_NS 1e18

/**
 * struct perf_option - what a user of perf would type for one of our options
 * @command: the only one in which it means that, or NULL.
 * @name: perf's long form.
 * @letter: its short form, or 0.
 * @ours: the long form here. With none, its argument is an operand here.
 * @differs: it is refused, with a pointer to @ours, because the meaning is not quite the same.
 */
static const struct perf_option {
	const char *command;
	const char *name;
	char letter;
	const char *ours;
	bool differs;
} perf_options[] = {
	{ NULL, "all-cpus", 0, "all", false },
	{ NULL, "interval-print", 0, "interval", false },
	{ NULL, "interval-count", 0, "count", false },
	{ NULL, "sort", 's', "sort", false },
	{ NULL, "cpu", 'C', "cpu", false },
	{ "report", "input", 'i', NULL, false },
	{ NULL, "field-separator", 'x', "csv", true },
	{ NULL, "json-output", 'j', "json", true },
	{ NULL, "timeout", 0, "duration", true },
	{ NULL, "tid", 't', "pid", true },
	{ "stat", "detailed", 'd', "event", true },
	{ "top", "delay", 'd', "interval", true },
	{},
};

/* What getopt_long() takes. */
struct grammar {
	struct option longs[FIRST_LONG];
	size_t nr_longs;
	char letters[FIRST_LONG];
};

static const char *command_name;

struct cli_subject cli_subject;

void cli_usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vwarnx(format, args);
	va_end(args);
	if (cli_subject.path) {
		fprintf(stderr, "See `xpmu %s --help ", command_name);
		capture_print_word(stderr, cli_subject.path);
		fprintf(stderr, "` for the options of a capture of %s.\n", cli_subject.kind);
	} else {
		fprintf(stderr, "See `xpmu %s --help`.\n", command_name);
	}
	exit(EXIT_USAGE);
}

static void print_help(const struct cli_usage *usage, const struct cli_option *options)
{
	printf("usage: xpmu %s %s\n\n%s\n\n", command_name, usage->synopsis, usage->description);
	for (const struct cli_option *option = options; option->name; option++) {
		char letter[] = { '-', option->letter, ',', '\0' }, form[64];

		snprintf(form, sizeof(form), "%s %s", option->name, option->argument ?: "");
		printf("  %3s --%-18s %s\n", option->letter ? letter : "", form, option->help);
	}
}

static const struct cli_option *find_option(const struct cli_option *options, const char *name)
{
	for (; options->name; options++) {
		if (!strcmp(options->name, name))
			return options;
	}
	return NULL;
}

static bool applies(const struct perf_option *perf, const struct cli_option *options)
{
	return (!perf->command || !strcmp(perf->command, command_name)) &&
	       (!perf->ours || find_option(options, perf->ours));
}

static void add_option(struct grammar *grammar, const char *name, char letter, bool has_argument,
		       int code)
{
	grammar->longs[grammar->nr_longs++] = (struct option){ name, has_argument, NULL, code };
	if (letter)
		sprintf(strchr(grammar->letters, '\0'), "%c%s", letter, has_argument ? ":" : "");
}

static void describe(struct grammar *grammar, const struct cli_option *options)
{
	add_option(grammar, "help", 'h', false, 'h');
	for (const struct cli_option *option = options; option->name; option++)
		add_option(grammar, option->name, option->letter, option->argument,
			   FIRST_LONG + (int)(option - options));
	for (const struct perf_option *perf = perf_options; perf->name; perf++) {
		const struct cli_option *ours = find_option(options, perf->ours ?: "");

		if (applies(perf, options) && !perf->differs)
			add_option(grammar, perf->name, perf->letter, ours && ours->argument,
				   ours ? FIRST_LONG + (int)(ours - options) : ANNOUNCES_OPERAND);
	}
}

/* NULL for one of perf's that only announces an operand. */
static const struct cli_option *option_of(const struct cli_option *options, int code)
{
	if (code >= FIRST_LONG)
		return code == ANNOUNCES_OPERAND ? NULL : &options[code - FIRST_LONG];
	for (const struct cli_option *option = options; option->name; option++) {
		if (option->letter == code)
			return option;
	}
	for (const struct perf_option *perf = perf_options; perf->name; perf++) {
		if (perf->letter == code && perf->ours)
			return find_option(options, perf->ours);
	}
	return NULL;
}

static void apply(const struct cli_option *option)
{
	const char *expected = option ? option->set(option->target, optarg) : NULL;

	if (expected && option->argument)
		cli_usage_error("--%s takes %s, not '%s'", option->name, expected, optarg);
	if (expected)
		cli_usage_error("--%s: %s", option->name, expected);
}

/* Takes a long form, without its dashes, or else a @letter. */
static const char *guess_option(const struct cli_option *options, const char *name, int letter)
{
	for (const struct perf_option *perf = perf_options; perf->name; perf++) {
		if (applies(perf, options) &&
		    (letter ? letter == perf->letter : !strcmp(name, perf->name)))
			return perf->ours;
	}
	for (; options->name && !letter; options++) {
		if (xpmu_edit_distance(name, options->name) <= strlen(options->name) / 3)
			return options->name;
	}
	return NULL;
}

/* @word is the last that getopt_long() is done with, which a letter need not be in. */
static void refuse(const struct cli_option *options, const char *word)
{
	char typed[XPMU_NAME_SIZE] = { '-', (char)optopt };
	const char *guess;

	if (optopt >= FIRST_LONG || optopt == 'h')
		cli_usage_error("'%s' takes no argument", word);
	if (!optopt)
		snprintf(typed, sizeof(typed), "%.*s", (int)strcspn(word, "="), word);
	guess = guess_option(options, typed + strlen("--"), optopt);
	if (guess)
		cli_usage_error("unknown option '%s'; did you mean '--%s'?", typed, guess);
	cli_usage_error("unknown option '%s'", typed);
}

char **cli_parse(int argc, char **argv, const struct cli_usage *usage,
		 const struct cli_option *options)
{
	struct grammar grammar = {};
	int code;

	command_name = argv[0];
	stpcpy(grammar.letters, usage->runs_command ? "+:" : ":");
	describe(&grammar, options);
	/* 0 starts a new scan, so that a command can parse its own subcommand. */
	optind = 0;
	while ((code = getopt_long(argc, argv, grammar.letters, grammar.longs, NULL)) != -1) {
		if (code == 'h') {
			print_help(usage, options);
			cli_close_output(stdout, NULL);
			exit(EXIT_SUCCESS);
		}
		if (code == ':')
			cli_usage_error("%s needs an argument", argv[optind - 1]);
		if (code == '?')
			refuse(options, argv[optind - 1]);
		apply(option_of(options, code));
	}
	return argv + optind;
}

const char *cli_set_flag(void *target, const char *text)
{
	(void)text;
	*(bool *)target = true;
	return NULL;
}

const char *cli_set_text(void *target, const char *text)
{
	*(const char **)target = text;
	return NULL;
}

const char *cli_append(void *target, const char *text)
{
	struct cli_list *list = target;

	list->items = cli_need(reallocarray(list->items, list->count + 1, sizeof(*list->items)));
	list->items[list->count++] = text;
	return NULL;
}

const char *cli_set_count(void *target, const char *text)
{
	char *end;
	long long count = strtoll(text, &end, 10);

	if (*end || count < 1 || count > INT_MAX)
		return "a whole number from 1 to 2147483647";
	*(int *)target = (int)count;
	return NULL;
}

const char *cli_set_mode(void *target, const char *text)
{
	for (size_t mode = 0; mode < XPMU_COUNT(xpmu_mode_names); mode++) {
		if (!strcasecmp(text, xpmu_mode_names[mode])) {
			*(enum xpmu_mode *)target = mode;
			return NULL;
		}
	}
	return "default, force or off";
}

static const char *set_format(enum cli_format *target, enum cli_format format)
{
	if (*target != CLI_TEXT && *target != format)
		return "give only one of --csv and --json";
	*target = format;
	return NULL;
}

const char *cli_set_csv(void *target, const char *text)
{
	(void)text;
	return set_format(target, CLI_CSV);
}

const char *cli_set_json(void *target, const char *text)
{
	(void)text;
	return set_format(target, CLI_JSON);
}

static const char *set_duration(__u64 *target, const char *text, double unit_ns)
{
	static const struct {
		const char *suffix;
		double ns;
	} units[] = { { "ns", 1 },  { "us", 1e3 }, { "ms", 1e6 },
		      { "s", 1e9 }, { "m", 60e9 }, { "h", 3600e9 } };
	char *end;
	double number = strtod(text, &end);
	double ns = *end ? 0 : number * unit_ns;

	for (size_t i = 0; i < XPMU_COUNT(units); i++) {
		if (!strcmp(end, units[i].suffix))
			ns = number * units[i].ns;
	}
	if (!(ns >= 1 && ns <= MAX_DURATION_NS))
		return "a time above 0, such as 2, 0.5 or 100ms";
	*target = (__u64)ns;
	return NULL;
}

const char *cli_set_seconds(void *target, const char *text)
{
	return set_duration(target, text, XPMU_NS_PER_S);
}

const char *cli_set_milliseconds(void *target, const char *text)
{
	return set_duration(target, text, XPMU_NS_PER_MS);
}
