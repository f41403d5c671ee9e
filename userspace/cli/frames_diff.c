// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu diff, of captures of frames */
#include <math.h>

#include "frames.h"
#include "reports.h"
#include "userspace/frames/compare.h"
#include "userspace/report/compare.h"

static const struct cli_usage usage = {
	.synopsis = "[OPTION...] A B",
	.description =
		"Compares the baselines of the frames that two replays share, and their draws; or the mean\n"
		"frame time of two live runs. A change counts if it is both significant and at least the\n"
		"threshold. The exit status is then 1; it is 0 with none, and 2 if nothing could be compared.",
};

struct job {
	double threshold_percent;
	bool only_worse;
	bool by_rates;
	enum cli_format format;
};

static void print_number(struct cli_table *table, __u32 number, const char *otherwise)
{
	if (number == FRAMES_WHOLE_FRAME)
		cli_table_text(table, otherwise);
	else
		cli_table_integer(table, number);
}

/* Text leaves out the draws that have not changed. */
static int print_differences(const struct job *job, const struct frames_differences *list)
{
	static const struct cli_column columns[] = {
		{ "frame", CLI_RIGHT, 0 },
		{ "draw", CLI_RIGHT, 0 },
		{ "a_ns", CLI_RIGHT, 0 },
		{ "b_ns", CLI_RIGHT, 0 },
		{ "change", CLI_RIGHT | CLI_TEXT_ONLY, 0 },
		{ "change_percent", CLI_DATA_ONLY, 0 },
		{ "p", CLI_RIGHT, 0 },
		{ "verdict", 0, 0 },
		{ "label", CLI_OPTIONAL, 0 },
		{},
	};
	struct cli_table *table = cli_table_new(stdout, job->format, columns);
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < list->count; i++) {
		const struct frames_difference *row = &list->items[i];
		double percent = 100 * (row->mean_ns[1] / row->mean_ns[0] - 1);
		enum report_verdict verdict = report_judge(percent, row->p_value,
							   job->threshold_percent,
							   METRICS_LOW_IS_GOOD);

		if (verdict == REPORT_WORSE || (verdict == REPORT_BETTER && !job->only_worse))
			status = EXIT_DIFFERENT;
		if (job->format == CLI_TEXT && row->draw != FRAMES_WHOLE_FRAME &&
		    verdict <= REPORT_UNCLEAR)
			continue;
		print_number(table, row->frame, "mean");
		print_number(table, row->draw, "all");
		for (int side = 0; side < 2; side++)
			cli_report_number(table, job->format, round(row->mean_ns[side]));
		cli_report_change(table, percent);
		cli_table_number(table, row->p_value, 3);
		cli_table_text(table, report_verdict_name(verdict));
		cli_table_text(table, row->label);
	}
	cli_table_end(table);
	return status;
}

int diff_frames(int argc, char **argv)
{
	static struct frames_settings settings;
	struct job job = { .threshold_percent = CLI_THRESHOLD_PERCENT };
	const struct cli_option options[] = { CLI_DIFF_OPTIONS(&job),
					      CLI_FORMAT_OPTIONS(&job.format),
					      {} };
	char **paths = cli_parse(argc, argv, &usage, options);
	struct frames_capture captures[2];
	struct frames_differences differences = {};
	int status;

	if (!paths[0] || !paths[1] || paths[2])
		cli_usage_error("give two captures");
	cli_frames_load_settings(&settings, NULL);
	for (int side = 0; side < 2; side++) {
		if (frames_capture_read(&captures[side], paths[side]))
			errx(EXIT_TROUBLE, "%s", xpmu_error());
		cli_frames_warn_of(&captures[side], paths[side]);
	}
	if (frames_compare(captures, &settings, &differences))
		errx(EXIT_TROUBLE, "%s", xpmu_error());
	if (!differences.count)
		errx(EXIT_TROUBLE, "the captures have no frame in common");
	cli_check_exits(captures[0].ending.exit_status, captures[1].ending.exit_status);
	status = print_differences(&job, &differences);

	free(differences.items);
	for (int side = 0; side < 2; side++)
		frames_capture_free(&captures[side]);
	frames_settings_free(&settings);
	return status;
}
