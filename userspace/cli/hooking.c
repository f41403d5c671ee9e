// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "driver/model/env.h"
#include "hooking.h"
#include "userspace/capture/run.h"
#include "userspace/functions/target.h"

#define DEFAULT_ATTACH_TIMEOUT_NS (10 * XPMU_NS_PER_S)
/* A wait that may have no end is explained after this long. */
#define PATIENCE_NS XPMU_NS_PER_S

/* An exit at any step takes the hooks out, and an unfinished capture away. */
static struct cli_hooking *unclosed;

static void close_at_exit(void)
{
	if (unclosed)
		cli_hooking_close(unclosed);
}

int cli_hooking_exclude(struct cli_hooking *hooking, struct symbols_module *module, __u8 *wishes)
{
	size_t count = symbols_info(module)->nr_functions;
	bool *excluded = calloc(count + 1, sizeof(*excluded));
	int error = excluded ? exclusions_match(&hooking->exclusions, module, excluded) :
			       xpmu_no_memory();

	for (size_t i = 0; !error && i < count; i++) {
		if (excluded[i])
			wishes[i] = PLAN_LEAVE;
	}
	free(excluded);
	return error;
}

static int choose_unexcluded(struct symbols_module *module, __u8 *wishes, void *hooking)
{
	return cli_hooking_exclude(hooking, module, wishes);
}

static void notify(const char *message, void *data)
{
	(void)data;
	cli_warn_printable("%s", message);
}

const char *cli_hooking_parse_target(struct cli_hooking *hooking, int argc, char **argv,
				     const struct cli_usage *usage,
				     const struct cli_option *options)
{
	char **rest = cli_parse(argc, argv, usage, options);
	const char *function = rest[0];

	if (!function || !*function || !strcmp(rest[-1], "--"))
		cli_usage_error("name a function, before any command");
	rest[0] = argv[0];
	hooking->workload.argv = cli_parse(argc - (int)(rest - argv), rest, usage, options);
	return function;
}

static void check_options(const struct cli_hooking *hooking)
{
	if (!hooking->output || !strcmp(hooking->output, "-"))
		cli_usage_error("give the capture a file name with -o FILE");
	if (cli_workload_has_command(&hooking->workload) == !!hooking->workload.pid)
		cli_usage_error("give either a command to run, or a process with -p PID");
	for (size_t i = 0; i < hooking->symbol_paths.count; i++) {
		const char *path = hooking->symbol_paths.items[i];
		struct stat status;

		if (stat(path, &status) || !S_ISDIR(status.st_mode))
			cli_usage_error("--symbol-path takes a folder, and '%s' is none", path);
	}
}

static void read_exclusions(struct cli_hooking *hooking)
{
	cli_check_written(exclusions_read_own(&hooking->exclusions));
	for (size_t i = 0; i < hooking->exclude_files.count; i++)
		cli_check_written(
			exclusions_read(&hooking->exclusions, hooking->exclude_files.items[i]));
	for (size_t i = 0; i < hooking->excludes.count; i++) {
		if (exclusions_add(&hooking->exclusions, hooking->excludes.items[i]) < 0)
			cli_usage_error("--exclude: %s", xpmu_error());
	}
}

static void print_options(FILE *out, const char *name, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		fprintf(out, " --%s ", name);
		capture_print_word(out, words[i]);
	}
}

/* Reports offer commands that must find the same functions again. */
static void keep_options(struct cli_hooking *hooking)
{
	size_t size;
	FILE *out = cli_need(open_memstream(&hooking->profile.options, &size));

	print_options(out, "process", &hooking->options.process, !!hooking->options.process);
	print_options(out, "module", hooking->modules.items, hooking->modules.count);
	print_options(out, "symbol-path", hooking->symbol_paths.items, hooking->symbol_paths.count);
	if (fclose(out))
		cli_need(NULL);
}

void cli_hooking_close_file(struct cli_hooking *hooking)
{
	capture_file_close(hooking->file);
	hooking->file = NULL;
}

void cli_hooking_prepare(struct cli_hooking *hooking, const char *kind)
{
	struct hooks_options *options = &hooking->options;
	struct capture_run *run = &hooking->profile.run;

	check_options(hooking);
	read_exclusions(hooking);
	unclosed = hooking;
	atexit(close_at_exit);

	cli_check(capture_file_create(hooking->output, hooking->overwrite, &hooking->file));
	cli_check(capture_run_describe(run, kind, hooking->workload.argv));
	run->mode = hooking->mode;
	if (hooking->workload.pid)
		snprintf(run->target, sizeof(run->target), CAPTURE_TARGET_PROCESS,
			 hooking->workload.pid);
	else
		snprintf(run->target, sizeof(run->target), CAPTURE_TARGET_COMMAND);
	keep_options(hooking);
	cli_hooking_select(hooking);

	options->modules = hooking->modules.items;
	options->nr_modules = hooking->modules.count;
	options->has_matched = cli_need(calloc(options->nr_modules + 1, sizeof(bool)));
	options->symbols.paths = hooking->symbol_paths.items;
	options->symbols.nr_paths = hooking->symbol_paths.count;
	options->setup = hooking->setup;
	options->notify = notify;
	if (!options->choose) {
		options->choose = choose_unexcluded;
		options->data = hooking;
	}
}

void cli_hooking_start(struct cli_hooking *hooking)
{
	struct cli_workload *workload = &hooking->workload;

	cli_check(hooks_create(&hooking->options, &hooking->profile, &hooking->hooks));
	cli_workload_prepare(workload);
	cli_check(workload->child ? hooks_follow(hooking->hooks, workload->child) :
				    hooks_attach(hooking->hooks, workload->pid));
	cli_workload_start(workload);
	capture_run_set_start(&hooking->profile.run, workload->start_ns);
}

static void note_failure(struct cli_hooking *hooking)
{
	char *failure = hooking->profile.ending.failure;

	cli_warn_printable("%s", xpmu_error());
	if (!*failure)
		xpmu_set_reason(failure, "%s", xpmu_error());
}

enum cli_event cli_hooking_wait(struct cli_hooking *hooking, __u64 deadline_ns)
{
	struct cli_workload *workload = &hooking->workload;
	enum cli_event event = cli_workload_wait(workload, hooks_fd(hooking->hooks), deadline_ns);

	if (event == CLI_ENDED && workload->child) {
		workload->child = 0;
		event = workload->interrupted || workload->timed_out ? CLI_ENDED : CLI_READABLE;
	}
	if (event != CLI_READABLE)
		return event;
	if (hooks_update(hooking->hooks) < 0) {
		note_failure(hooking);
		return CLI_ENDED;
	}
	if (!workload->pid && !workload->child && !hooks_outlast_command(hooking->hooks))
		return CLI_ENDED;
	return event;
}

/* If none matched, the run fails and says that. */
static void name_unmatched_modules(const struct cli_hooking *hooking)
{
	for (size_t i = 0; hooks_modules(hooking->hooks) && i < hooking->modules.count; i++) {
		if (!hooking->options.has_matched[i])
			warnx("no executable or library matched --module %s",
			      hooking->modules.items[i]);
	}
}

void cli_hooking_stop(struct cli_hooking *hooking)
{
	hooking->profile.elapsed_ns = xpmu_clock_ns() - hooking->workload.start_ns;
	if (hooks_finish(hooking->hooks) < 0)
		note_failure(hooking);
	name_unmatched_modules(hooking);
	cli_check(profile_numbering_create(hooks_modules(hooking->hooks), &hooking->numbering));
}

/* Returns when to look again. The function may yet come with a library or another program. */
static __u64 warn_if_absent(const struct cli_hooking *hooking, const struct cli_target *target)
{
	const struct hooks_module *modules = hooks_modules(hooking->hooks);

	if (!modules)
		return xpmu_clock_ns() + PATIENCE_NS;
	if (target_check(modules, target->function)) {
		cli_warn_printable("so far, %s", xpmu_error());
		warnx("still waiting, in case code that is loaded later has it; Ctrl-C gives up");
	}
	return XPMU_U64_MAX;
}

void cli_hooking_await(struct cli_hooking *hooking, struct cli_target *target,
		       bool (*is_done)(void *data))
{
	__u64 deadline_ns, check_ns = xpmu_clock_ns() + PATIENCE_NS;

	if (hooking->workload.pid && !target->timeout_ns)
		target->timeout_ns = DEFAULT_ATTACH_TIMEOUT_NS;
	deadline_ns = target->timeout_ns ? hooking->workload.start_ns + target->timeout_ns :
					   XPMU_U64_MAX;
	target->outcome = CLI_READABLE;
	/* With those options, the user may be waiting for something that is not loaded yet. */
	if (hooking->workload.pid && !hooking->options.process && !hooking->modules.count &&
	    target_check(hooks_modules(hooking->hooks), target->function))
		target->outcome = CLI_ENDED;
	while (target->outcome == CLI_READABLE && !is_done(hooking->options.data)) {
		if (cli_hooking_wait(hooking, MIN(deadline_ns, check_ns)) == CLI_ENDED)
			target->outcome = CLI_ENDED;
		else if (xpmu_clock_ns() >= deadline_ns)
			target->outcome = CLI_DEADLINE;
		else if (xpmu_clock_ns() >= check_ns)
			check_ns = warn_if_absent(hooking, target);
	}
	cli_hooking_stop(hooking);
}

void cli_hooking_explain_miss(const struct cli_hooking *hooking, const struct cli_target *target,
			      const char *miss)
{
	if (*hooking->profile.ending.failure)
		return;
	if (target_check(hooks_modules(hooking->hooks), target->function))
		cli_warn_printable("%s", xpmu_error());
	else if (target->outcome == CLI_DEADLINE)
		warnx("timed out: '%s' %s within %g s", target->function, miss,
		      (double)target->timeout_ns / XPMU_NS_PER_S);
	else
		warnx("'%s' %s before %s", target->function, miss,
		      hooking->workload.interrupted ? "the interrupt" : "the program ended");
}

static void explain_nothing(const struct cli_hooking *hooking)
{
	const struct profile *profile = &hooking->profile;
	const char *reason = "no program was seen to start";

	if (profile->nr_functions)
		reason = profile->functions[0].skipped;
	else if (profile->nr_modules)
		reason = *profile->modules[0].notice ?
				 profile->modules[0].notice :
				 "there are neither symbols nor unwind tables; try --symbol-path";
	else if (hooking->options.process && hooking->modules.count)
		reason = "nothing matched both --process and --module";
	else if (hooking->options.process)
		reason = "no program matched --process";
	else if (hooking->modules.count)
		reason = "no executable or library matched --module";

	if (profile->nr_functions)
		cli_warn_printable("no function could be hooked; the first, %s: %s",
				   profile->functions[0].name, reason);
	else
		cli_warn_printable("no function could be hooked: %s", reason);
}

bool cli_hooking_describe(struct cli_hooking *hooking)
{
	const struct hooks_module *hooked = hooks_modules(hooking->hooks);
	struct profile *profile = &hooking->profile;
	size_t nr_hooked = 0;

	cli_check(profile_describe(profile, hooked, &hooking->numbering));
	for (size_t i = 0; i < profile->nr_modules; i++, hooked = hooked->next) {
		const struct profile_module *module = &profile->modules[i];

		nr_hooked += module->nr_hooked;
		if (hooked->refusal)
			continue;
		if (*module->notice)
			cli_warn_printable("%s: %s", basename(module->path), module->notice);
		cli_warn_printable("%s: hooked %u of %u functions, from %s", basename(module->path),
				   module->nr_hooked, module->nr_functions, module->source);
	}
	if (!nr_hooked)
		explain_nothing(hooking);
	return nr_hooked;
}

int cli_hooking_end(struct cli_hooking *hooking, bool failed)
{
	struct capture_ending *ending = &hooking->profile.ending;
	struct cli_workload *workload = &hooking->workload;
	__u64 notice_ns = xpmu_clock_ns() + PATIENCE_NS;

	while (workload->child && cli_workload_wait(workload, -1, notice_ns) != CLI_ENDED) {
		cli_warn_printable("%s runs on without hooks; waiting for its end, or for Ctrl-C",
				   workload->argv[0]);
		notice_ns = 0;
	}
	ending->was_stopped = cli_workload_was_stopped(workload);
	ending->exit_status = cli_workload_finish(workload);
	return (int)ending->exit_status ?: failed || *ending->failure;
}

void cli_hooking_close(struct cli_hooking *hooking)
{
	unclosed = NULL;
	if (hooking->hooks)
		hooks_free(hooking->hooks);
	if (hooking->setup)
		ledger_setup_free(hooking->setup);
	cli_hooking_close_file(hooking);
	profile_free(&hooking->profile);
	exclusions_free(&hooking->exclusions);
	cli_formulas_close(&hooking->formulas);
	free(hooking->numbering.rows);
	free(hooking->options.has_matched);
	free(hooking->modules.items);
	free(hooking->symbol_paths.items);
	free(hooking->excludes.items);
	free(hooking->exclude_files.items);
	free(hooking->events.items);
}
