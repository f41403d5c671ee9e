// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu diff, of captures of frames */
#include <math.h>

#include "changes.h"
#include "frames.h"
#include "userspace/frames/compare.h"

static const struct cli_usage usage = {
	.synopsis = "[OPTION...] A B",
	.description =
		"Compares the baselines of the frames that two replays share, and their draws; or the mean\n"
		"frame time of two live runs. A change counts if it is both significant and at least the\n"
		"threshold. The exit status is then 1; it is 0 with none, and 2 if nothing could be compared.",
};

static void print_number(struct cli_table *table, __u32 number, const char *otherwise)
{
	if (number == FRAMES_WHOLE_FRAME)
		cli_table_text(table, otherwise);
	else
		cli_table_integer(table, number);
}

/* Text leaves out the draws that have not changed. */
static int print_differences(struct cli_diff *diff, const struct frames_differences *list)
{
	static const struct cli_column columns[] = {
		{ "frame", CLI_RIGHT, 0 },
		{ "draw", CLI_RIGHT, 0 },
		{ "a_ns", CLI_RIGHT, 0 },
		{ "b_ns", CLI_RIGHT, 0 },
		CLI_CHANGE_COLUMNS,
		{ "label", CLI_OPTIONAL, 0 },
		{},
	};
	struct cli_table *table = cli_table_new(stdout, diff->format, columns);
	size_t nr_unlike = 0;

	for (size_t i = 0; i < list->count; i++) {
		const struct frames_difference *row = &list->items[i];
		double percent = 100 * (row->mean_ns[1] / row->mean_ns[0] - 1);
		enum report_verdict verdict = report_judge(percent, row->p_value,
							   diff->threshold_percent,
							   METRICS_LOW_IS_GOOD);

		cli_diff_count(diff, verdict);
		nr_unlike += row->is_unlike;
		if (diff->format == CLI_TEXT && row->draw != FRAMES_WHOLE_FRAME &&
		    verdict <= REPORT_UNCLEAR)
			continue;
		print_number(table, row->frame, "mean");
		print_number(table, row->draw, "all");
		for (int side = 0; side < 2; side++)
			cli_report_number(table, diff->format, round(row->mean_ns[side]));
		cli_table_change(table, percent, row->p_value, verdict);
		cli_table_text(table, row->label);
	}
	cli_table_end(table);
	if (nr_unlike)
		warnx("the captures show different things; draws of another size or label, which get no verdict: %zu",
		      nr_unlike);
	if (list->nr_unmatched)
		warnx("frames that are compared only as a whole, since their calls differ or were timed in other ways: %zu",
		      list->nr_unmatched);
	return cli_diff_status(diff);
}

int diff_frames(int argc, char **argv)
{
	static struct frames_settings settings;
	struct cli_diff diff = {};
	const struct cli_option options[] = { CLI_DIFF_OPTIONS(&diff), {} };
	struct frames_capture captures[2];
	struct frames_differences differences = {};
	int status;

	cli_diff_parse(&diff, argc, argv, &usage, options);
	cli_frames_load_settings(&settings, NULL);
	for (int side = 0; side < 2; side++) {
		cli_check(frames_capture_read(&captures[side], diff.paths[side]));
		cli_frames_warn_of(&captures[side], diff.paths[side]);
	}
	cli_check(frames_compare(captures, &settings, &differences));
	if (!differences.count)
		errx(EXIT_TROUBLE, "the captures have no frame in common");
	cli_diff_check_exits(&diff, captures[0].ending.exit_status, captures[1].ending.exit_status);
	status = print_differences(&diff, &differences);

	free(differences.items);
	for (int side = 0; side < 2; side++)
		frames_capture_free(&captures[side]);
	frames_settings_free(&settings);
	return status;
}
