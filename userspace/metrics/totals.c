// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <sys/param.h>

#include "driver/model/env.h"
#include "library.h"
#include "number.h"
#include "totals.h"

/* For seems_running(). A count is lone if another in its file falls. */
#define MIN_RISES 2
#define MIN_CREEPING_RISES 4
#define MIN_LONE_RISES 8
#define UNLIKELY_RISES 30
#define MAX_CREEP 1e-3

/* @number counts from 0, in the order of the file. */
struct period {
	const char *name;
	size_t number;
};

/**
 * struct tally - of a counter's readings
 * @sum: of their numbers.
 * @integral: of those over time, as for a gauge.
 * @measured_s: that time.
 * @counted: their shares of time, summed.
 * @nr_readings: how many.
 * @nr_gaps: those with no number, for a reason other than idleness.
 * @nr_numbers: those with one.
 * @nr_periods: that they are of.
 */
struct tally {
	double sum;
	double integral;
	double measured_s;
	double counted;
	size_t nr_readings;
	size_t nr_gaps;
	size_t nr_numbers;
	size_t nr_periods;
};

/* A counter's sum in one period, or NaN. */
struct step {
	double sum;
	size_t period;
};

/**
 * struct total - one counter so far
 * @name: as the file has it.
 * @index: in the values.
 * @all: its readings.
 * @start: those of the file's first period.
 * @period: that of its last reading.
 * @first_part: of that period.
 * @step: the same.
 * @first: the first step that ended with a number.
 * @last: the last.
 * @nr_rises: from one of those to the next.
 * @has_fallen: the same.
 * @last_number: for telling a repeat from a contradiction.
 * @is_repeating: the rest of the period's readings are of another copy.
 * @is_gauge: it is averaged, not summed.
 * @is_stale: the last reading is. An earlier one has been made up for.
 * @status: the worst other.
 * @follower: had the reading after its last one, and so most likely has the next.
 * @next: the one that was added before it.
 */
struct total {
	const char *name;
	size_t index;
	struct tally all;
	struct tally start;
	const struct period *period;
	char first_part[XPMU_NAME_SIZE];
	struct step step;
	struct step first;
	struct step last;
	size_t nr_rises;
	bool has_fallen;
	double last_number;
	bool is_repeating;
	bool is_gauge;
	bool is_stale;
	__u32 status;
	struct total *follower;
	struct total *next;
};

struct reading totals_reading(const char *name, const char *text)
{
	struct reading reading = {
		name,	   text,       .period = "", .part = "",
		.gpu = "", .times = 1, .counted = 1, .span_s = 1,
	};

	reading.is_gauge = strchr(text, '%');
	return reading;
}

static int get_total(struct totals *totals, const struct reading *reading, struct total **total)
{
	struct metrics_values *values = totals->values;
	int index;

	*total = totals->recent ? totals->recent->follower : NULL;
	if (!*total || strcmp((*total)->name, reading->name) != 0)
		*total = index_find(&totals->counters, reading->name);
	if (*total)
		return 0;
	index = metrics_values_add(values, reading->name);
	if (index < 0)
		return index;
	values->inputs[index].gpu = arena_line(&values->arena, reading->gpu);
	*total = index_get(&totals->counters, &totals->arena, reading->name, sizeof(**total));
	if (!*total || values->arena.failed)
		return -ENOMEM;
	(*total)->index = index;
	(*total)->first.sum = NAN;
	(*total)->is_gauge = library_is_gauge(totals->library, values->inputs[index].counter);
	(*total)->next = totals->last;
	totals->last = *total;
	return 0;
}

static int add_fault(struct totals *totals, const struct total *total,
		     const struct reading *reading, size_t line, const char *problem)
{
	struct metrics_values *values = totals->values;

	if (!values->faults[total->index])
		values->faults[total->index] = arena_printf(&values->arena,
							    "%s: line %zu: '%.40s' of %.80s %s",
							    totals->sheet->path, line,
							    reading->text, reading->name, problem);
	return values->arena.failed ? -ENOMEM : 0;
}

static const struct period *get_period(struct totals *totals, const char *name)
{
	if (totals->period && !strcmp(totals->period->name, name))
		return totals->period;
	totals->period = index_find(&totals->periods, name);
	if (totals->period)
		return totals->period;
	totals->period = index_get(&totals->periods, &totals->arena, name, sizeof(*totals->period));
	if (totals->period)
		totals->period->number = totals->nr_periods++;
	return totals->period;
}

static void leave_period(struct total *total)
{
	if (total->period && !total->period->number)
		total->start = total->all;
	if (!total->period || isnan(total->step.sum))
		return;
	if (isnan(total->first.sum)) {
		total->first = total->step;
	} else {
		total->nr_rises += total->step.sum > total->last.sum;
		total->has_fallen |= total->step.sum < total->last.sum;
	}
	total->last = total->step;
}

/* Returns 1 if the counter has had this reading already. */
static int enter_period(struct totals *totals, struct total *total, const struct reading *reading)
{
	const struct period *period = get_period(totals, reading->period);

	if (!period)
		return -ENOMEM;
	if (period == total->period) {
		total->is_repeating |=
			!strncmp(total->first_part, reading->part, sizeof(total->first_part) - 1);
		return total->is_repeating;
	}
	/* The times start over, as for a second CPU. */
	if (total->all.nr_periods == totals->nr_periods)
		return 1;
	leave_period(total);
	total->period = period;
	total->step = (struct step){ NAN, period->number };
	total->all.nr_periods++;
	total->is_repeating = false;
	strncpy(total->first_part, reading->part, sizeof(total->first_part) - 1);
	return 0;
}

static void take(struct total *total, const struct reading *reading, double number, __u32 status)
{
	total->all.nr_readings++;
	total->last_number = number;
	total->is_gauge = (total->is_gauge || reading->is_gauge) && !reading->is_count;
	total->is_stale = status == XPMU_STATUS_STALE;
	if (!isnan(number)) {
		number *= reading->times;
		total->all.sum += number;
		total->all.integral += number * reading->span_s;
		total->all.measured_s += reading->span_s;
		total->step.sum = isnan(total->step.sum) ? number : total->step.sum + number;
		total->all.nr_numbers++;
	}
	if (status == XPMU_STATUS_NOT_COUNTED) {
		total->all.nr_gaps += !reading->is_idle;
		total->all.counted += reading->is_idle;
		return;
	}
	total->all.counted += reading->counted;
	if (!total->is_stale)
		total->status = MAX(total->status, status);
}

int totals_add(struct totals *totals, const struct reading *reading, size_t line)
{
	const char *problem = reading->fault;
	__u32 status = reading->status, absence;
	double number = NAN;
	struct total *total;
	int result = get_total(totals, reading, &total);

	if (result)
		return result;
	if (totals->recent)
		totals->recent->follower = total;
	totals->recent = total;
	totals->values->inputs[total->index].simulated |= reading->simulated;
	if (number_is_absent(reading->text, &absence))
		status = status >= XPMU_STATUS_ASLEEP ? status : absence;
	else
		problem = problem ?: sheet_number(totals->sheet, reading->text, &number);
	totals->nr_numbers += reading->text[0] && (!problem || number_is_valid(reading->text));
	if (!problem && number < 0 && !total->is_gauge && !reading->is_gauge)
		problem = "is negative, which no count is";
	if (reading->gpu[0] && strcmp(reading->gpu, totals->values->inputs[total->index].gpu) != 0)
		problem = problem ?: TOTALS_OTHER_DEVICE;
	if (problem)
		return add_fault(totals, total, reading, line, problem);

	result = enter_period(totals, total, reading);
	if (!result)
		take(total, reading, number, status);
	else if (result > 0 && !reading->may_repeat && number != total->last_number)
		return add_fault(totals, total, reading, line,
				 "is its second value; add a time column, or keep one");
	return MIN(result, 0);
}

/* A count that is missing from some periods is scaled up, as a multiplexed one is. */
static struct xpmu_value sum_of(const struct total *total, size_t nr_periods, bool has_start)
{
	struct tally tally = total->all;
	double present, known;

	/* A gauge's level at the start is as good as any other, unless it only fills the row. */
	if (has_start && !total->start.sum && tally.nr_numbers > total->start.nr_numbers) {
		tally.measured_s -= total->start.measured_s;
		tally.counted -= total->start.counted;
		tally.nr_readings -= total->start.nr_readings;
		tally.nr_gaps -= total->start.nr_gaps;
		tally.nr_periods -= total->start.nr_periods;
		nr_periods--;
	}
	present = (double)tally.nr_periods / nr_periods;
	known = present * (tally.nr_readings - tally.nr_gaps) / tally.nr_readings;
	return (struct xpmu_value){
		.value = total->is_gauge ? tally.integral / tally.measured_s : tally.sum / known,
		.counted = present * tally.counted / tally.nr_readings,
	};
}

static struct xpmu_value difference_of(const struct total *total, size_t nr_periods)
{
	double known = ((double)total->last.period - total->first.period) / (nr_periods - 1);

	return (struct xpmu_value){
		.value = (total->last.sum - total->first.sum) / known,
		.counted = fabs(known) * total->all.counted / total->all.nr_readings,
	};
}

static bool is_count(const struct total *total)
{
	return total->all.nr_numbers && !total->is_gauge;
}

static bool only_rises(const struct total *total)
{
	return is_count(total) && total->nr_rises && !total->has_fallen;
}

/*
 * A load can also go without a fall for a while: by chance, as it warms up, or on a ramp. But a
 * total that began with the file soon doubles, and one that began long before creeps up by less
 * than a load's noise.
 */
static bool seems_running(const struct total *total, bool is_lone)
{
	double first = total->first.sum, growth = total->last.sum - first;
	size_t rises = total->nr_rises;

	if (!only_rises(total) || rises < (is_lone ? MIN_LONE_RISES : MIN_RISES))
		return false;
	if (rises >= UNLIKELY_RISES)
		return true;
	if (4 * rises < 3 * (total->last.period - total->first.period))
		return false;
	return growth >= first ||
	       (rises >= MIN_CREEPING_RISES && growth < first * MAX_CREEP * (double)rises);
}

static const char *doubt_of(const struct total *total, enum metrics_rows rows, bool is_suspect)
{
	if (!is_count(total))
		return NULL;
	if (rows == METRICS_ROWS_TOTALS && total->has_fallen)
		return "falls, so it is no running total";
	if (rows == METRICS_ROWS_UNKNOWN && is_suspect)
		return "never falls, so it may be a running total; give --rows totals or --rows intervals";
	return NULL;
}

static void store(struct totals *totals, const struct total *total, bool is_running)
{
	struct xpmu_value *value = &totals->values->values[total->index];

	if (!total->all.nr_numbers) {
		if (total->status >= XPMU_STATUS_ASLEEP)
			value->status = total->status;
		return;
	}
	*value = is_running && !total->is_gauge ?
			 difference_of(total, totals->nr_periods) :
			 sum_of(total, totals->nr_periods,
				totals->starts_at_first_row && !is_running);
	value->status = MAX(total->status, total->is_stale ? XPMU_STATUS_STALE : 0);
	if (value->counted < 1)
		value->status = MAX(value->status, XPMU_STATUS_ESTIMATED);
}

int totals_store(struct totals *totals, enum metrics_rows rows, bool starts_at_zero)
{
	bool is_running = rows == METRICS_ROWS_TOTALS && totals->nr_periods > 1;
	bool has_counts = false, starts_empty = true, has_fall = false, has_rise = false;
	bool all_suspect = false;
	struct metrics_values *values = totals->values;

	for (struct total *total = totals->last; total; total = total->next) {
		leave_period(total);
		if (!is_count(total))
			continue;
		has_counts = true;
		starts_empty &= !total->start.sum;
		has_fall |= total->has_fallen;
		has_rise |= total->nr_rises > 0;
		all_suspect |= seems_running(total, false);
	}
	totals->starts_at_first_row = is_running || (starts_at_zero && has_counts && starts_empty &&
						     totals->nr_periods > 1);
	for (const struct total *total = totals->last; total; total = total->next) {
		/* The total of a rare event shows only by its neighbours. */
		bool is_suspect = has_fall ? seems_running(total, true) : all_suspect;
		const char *doubt = doubt_of(total, rows, is_suspect);

		store(totals, total, is_running);
		values->may_be_running[total->index] =
			rows == METRICS_ROWS_UNKNOWN &&
			(has_fall ? only_rises(total) : has_rise && is_count(total));
		if (doubt && !values->faults[total->index])
			values->faults[total->index] = arena_printf(&values->arena, "%s: %.80s %s",
								    totals->sheet->path,
								    total->name, doubt);
	}
	return values->arena.failed ? -ENOMEM : 0;
}

void totals_free(struct totals *totals)
{
	index_free(&totals->counters);
	index_free(&totals->periods);
	arena_free(&totals->arena);
}
