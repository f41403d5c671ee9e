// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <sys/param.h>

#include "driver/model/env.h"
#include "library.h"
#include "number.h"
#include "totals.h"

/**
 * struct total - one counter so far
 * @name: as the file has it.
 * @index: in the values.
 * @sum: of its numbers.
 * @counted: the shares of time of its readings, summed.
 * @nr_readings: those that it took.
 * @nr_gaps: those of them with no number, for a reason other than idleness.
 * @nr_numbers: those with one.
 * @nr_periods: in how many it has a reading.
 * @period: the last of those.
 * @first_part: of that period.
 * @last_number: for telling a repeat from a contradiction.
 * @is_repeating: the rest of the period's readings are of another copy.
 * @is_gauge: it is averaged, not summed.
 * @is_stale: the last reading is. An earlier one has been made up for.
 * @status: the worst other.
 * @next: the one that was added before it.
 */
struct total {
	const char *name;
	size_t index;
	double sum;
	double counted;
	size_t nr_readings;
	size_t nr_gaps;
	size_t nr_numbers;
	size_t nr_periods;
	const void *period;
	char first_part[XPMU_NAME_SIZE];
	double last_number;
	bool is_repeating;
	bool is_gauge;
	bool is_stale;
	__u32 status;
	struct total *next;
};

struct reading totals_reading(const char *name, const char *text)
{
	struct reading reading = {
		name, text, .period = "", .part = "", .gpu = "", .times = 1, .counted = 1,
	};

	reading.is_gauge = strchr(text, '%');
	return reading;
}

static int get_total(struct totals *totals, const struct reading *reading, struct total **total)
{
	struct metrics_values *values = totals->values;
	int index;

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

/* Returns 1 if the counter has had this reading already. */
static int enter_period(struct totals *totals, struct total *total, const struct reading *reading)
{
	const void *period = index_find(&totals->periods, reading->period);

	if (!period) {
		period = index_get(&totals->periods, &totals->arena, reading->period,
				   sizeof(char *));
		totals->nr_periods++;
	}
	if (!period)
		return -ENOMEM;
	if (period == total->period) {
		total->is_repeating |=
			!strncmp(total->first_part, reading->part, sizeof(total->first_part) - 1);
		return total->is_repeating;
	}
	total->period = period;
	total->nr_periods++;
	total->is_repeating = false;
	snprintf(total->first_part, sizeof(total->first_part), "%s", reading->part);
	return 0;
}

static void take(struct total *total, const struct reading *reading, double number, __u32 status)
{
	total->nr_readings++;
	total->last_number = number;
	total->is_gauge = (total->is_gauge || reading->is_gauge) && !reading->is_count;
	total->is_stale = status == XPMU_STATUS_STALE;
	if (!isnan(number)) {
		total->sum += number * reading->times;
		total->nr_numbers++;
	}
	if (status == XPMU_STATUS_NOT_COUNTED) {
		total->nr_gaps += !reading->is_idle;
		total->counted += reading->is_idle;
		return;
	}
	total->counted += reading->counted;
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
static struct xpmu_value value_of(const struct total *total, size_t nr_periods)
{
	double present = (double)total->nr_periods / nr_periods;
	double known = present * (total->nr_readings - total->nr_gaps) / total->nr_readings;
	struct xpmu_value value = {
		.value = total->sum / (total->is_gauge ? total->nr_numbers : known),
		.counted = present * total->counted / total->nr_readings,
		.status = MAX(total->status, total->is_stale ? XPMU_STATUS_STALE : 0),
	};

	if (value.counted < 1)
		value.status = MAX(value.status, XPMU_STATUS_ESTIMATED);
	return value;
}

void totals_end(struct totals *totals)
{
	for (const struct total *total = totals->last; total; total = total->next) {
		struct xpmu_value *value = &totals->values->values[total->index];

		if (total->nr_numbers)
			*value = value_of(total, totals->nr_periods);
		else if (total->status >= XPMU_STATUS_ASLEEP)
			value->status = total->status;
	}
	index_free(&totals->counters);
	index_free(&totals->periods);
	arena_free(&totals->arena);
}
