// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>

#include "driver/model/names.h"
#include "options.h"
#include "table.h"

/* getopt_long() gives this plus an option's index, if the option has no letter. */
#define FIRST_LONG 256
#define MAX_DURATION_NS 1e18

static const char *command_name;

void cli_usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vwarnx(format, args);
	va_end(args);
	fprintf(stderr, "See `xpmu %s --help`.\n", command_name);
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

static int code_of(const struct cli_option *options, size_t index)
{
	return options[index].letter ?: FIRST_LONG + (int)index;
}

static void apply(const struct cli_option *options, int code)
{
	const char *expected;
	size_t i = 0;

	while (code_of(options, i) != code)
		i++;
	expected = options[i].set(options[i].target, optarg);
	if (expected && options[i].argument)
		cli_usage_error("--%s takes %s, not '%s'", options[i].name, expected, optarg);
	if (expected)
		cli_usage_error("--%s: %s", options[i].name, expected);
}

char **cli_parse(int argc, char **argv, const struct cli_usage *usage,
		 const struct cli_option *options)
{
	char letters[FIRST_LONG], *end = stpcpy(letters, usage->runs_command ? "+:h" : ":h");
	struct option longs[FIRST_LONG] = { { "help", no_argument, NULL, 'h' } };
	int code;

	command_name = argv[0];
	for (size_t i = 0; options[i].name; i++) {
		bool has_argument = options[i].argument;

		longs[i + 1] =
			(struct option){ options[i].name, has_argument, NULL, code_of(options, i) };
		if (options[i].letter)
			end += sprintf(end, "%c%s", options[i].letter, has_argument ? ":" : "");
	}
	/* 0 starts a new scan, so that a command can parse its own subcommand. */
	optind = 0;
	while ((code = getopt_long(argc, argv, letters, longs, NULL)) != -1) {
		if (code == 'h') {
			print_help(usage, options);
			exit(EXIT_SUCCESS);
		}
		if (code == ':')
			cli_usage_error("%s needs an argument", argv[optind - 1]);
		if (code == '?' && optopt && optopt < FIRST_LONG && !strchr(letters, optopt))
			cli_usage_error("unknown option '-%c'", optopt);
		if (code == '?')
			cli_usage_error(optopt ? "'%s' takes no argument" : "unknown option '%s'",
					argv[optind - 1]);
		apply(options, code);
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
