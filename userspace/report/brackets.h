/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a capture's brackets and frames cost, in the form that every output uses. Instances stay in
 * the file. Errors are as in libxpmu.
 */
#ifndef XPMU_REPORT_BRACKETS_H
#define XPMU_REPORT_BRACKETS_H

#include "curve.h"
#include "frame_index.h"
#include "recursion.h"
#include "report.h"
#include "spread.h"
#include "trace.h"

#define BRACKETS_DEFAULT_WORST 5
#define BRACKETS_MAX_WORST 1000

/* The least, the median, two in the tail, and the greatest. */
#define BRACKETS_PERCENTILES       \
	{                          \
		0, 50, 90, 99, 100 \
	}

/* One counter over a group's complete instances. @statuses has a bit for each that they have. */
struct bracket_quantity {
	struct spread spread;
	__u32 statuses;
};

/**
 * struct bracket_group - the instances of one name that overlap the capture's window
 * @name: which.
 * @qualified: "MODULE:NAME" for a function whose name is another bracket's too; else NULL.
 * @id: as in &struct bracket.
 * @is_wanted: the filter lets it through.
 * @stops_at_jumps: none is complete, so those that end at a tail jump stand in for such.
 * @all_lengths: of all of them.
 * @lengths: of those that are complete.
 * @counters: each one's.
 * @worst: the longest that are complete, from the longest on.
 * @nr_worst: how many.
 */
struct bracket_group {
	const struct bracket_name *name;
	char *qualified;
	size_t id;
	bool is_wanted;
	bool stops_at_jumps;
	struct spread all_lengths;
	struct spread lengths;
	struct bracket_quantity *counters;
	struct bracket **worst;
	size_t nr_worst;
};

/* For where only a name is shown. */
static inline const char *bracket_label(const struct bracket_group *group)
{
	return group->qualified ?: group->name->name;
}

static inline bool bracket_is_series(const struct bracket_group *group)
{
	return group->name->type == BRACKET_FRAME;
}

static inline bool bracket_is_in_figures(const struct bracket_group *group,
					 const struct bracket *bracket)
{
	return bracket->ending == (group->stops_at_jumps ? BRACKET_JUMPED : BRACKET_COMPLETE);
}

/**
 * struct report_brackets
 * @report: of the counters.
 * @stored: the capture's.
 * @curve: for the counters that were not read at the ends.
 * @frames: all, whatever the window and the filter.
 * @recursion: among the complete brackets.
 * @column_of: each counter's, or -1.
 * @values: room for each counter's.
 * @max_worst: of each group.
 * @by_id: a group for each name.
 * @groups: those with instances: frames and then brackets, by their total time.
 * @nr_groups: how many.
 */
struct report_brackets {
	struct report *report;
	struct capture_brackets stored;
	struct curve curve;
	struct frame_index frames;
	struct recursion recursion;
	int *column_of;
	struct xpmu_value *values;
	size_t max_worst;
	struct bracket_group *by_id;
	struct bracket_group **groups;
	size_t nr_groups;
};

/**
 * struct bracket_instance - lasts until the next is made
 * @bracket: as stored.
 * @group: its group.
 * @frame: its number, or that of the frame that it began in; or -1.
 * @values: of each counter; only @value and @status are set.
 */
struct bracket_instance {
	const struct bracket *bracket;
	const struct bracket_group *group;
	long frame;
	const struct xpmu_value *values;
};

typedef int bracket_visitor(const struct bracket_instance *instance, void *data);

const char *bracket_type_name(enum bracket_type type);
const char *bracket_ending_name(enum bracket_ending ending);

/**
 * struct bracket_choice - what a report wants
 * @globs: only the names that match one, if there are any.
 * @nr_globs: how many.
 * @needs_frames: also all frames, if those match only other brackets.
 * @max_worst: of each group. With 0 the groups get only their lengths, for which no sample is decoded.
 */
struct bracket_choice {
	const char *const *globs;
	size_t nr_globs;
	bool needs_frames;
	size_t max_worst;
};

/* Sets @report->brackets, for the capture's window. report_close() frees it. */
int report_brackets_open(struct report *report, const struct bracket_choice *choice);
void report_brackets_close(struct report_brackets *brackets);

struct bracket_instance report_bracket_instance(struct report_brackets *brackets,
						const struct bracket *bracket);

/* Visits up to about @max instances: all of the small groups, and the longest of the others. */
int report_brackets_walk(struct report_brackets *brackets, __u64 max, bracket_visitor *visit,
			 void *data);

/* The worst status of those that have a value, or else why none has. */
enum xpmu_status bracket_quantity_status(const struct bracket_quantity *quantity);

/* Each metric over a group's complete instances together, or NULL. */
const struct xpmu_value *report_group_metrics(struct report_brackets *brackets,
					      const struct bracket_group *group);

/* Empty if it is not known. */
const char *report_bracket_thread_name(const struct report_brackets *brackets,
				       const struct bracket *bracket);

/* The value of the page's "brackets". */
int report_brackets_write_json(struct report_brackets *brackets, FILE *out);
int report_brackets_write_trace(struct report_brackets *brackets, struct report_trace *trace);

#endif
