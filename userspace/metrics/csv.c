// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the rows of each layout of a CSV file into readings, and finds the elapsed time. */
#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "driver/model/names.h"
#include "layout.h"
#include "library.h"
#include "number.h"
#include "totals.h"
#include "userspace/lib/error.h"

#define LINE_NUMBER_SIZE 24

/**
 * struct reader
 * @totals: so far.
 * @layout: the file's.
 * @nr_rows: that have been read.
 * @first_s: the least time.
 * @last_s: the greatest.
 * @first_span_s: the length of the first row's interval, where xpmu has written it.
 * @times: of a column for each counter: the cells of %COLUMN_PERIOD so far.
 * @nr_times: how many differ.
 * @last_time: the last row's item of @times.
 * @period: names the interval of that row.
 * @time_fault: what is wrong with one of the times, or NULL.
 * @is_timed: perf's first row had a time.
 * @nr_runs: how many of perf's headings have passed.
 * @all_tasks: the file says that task counters counted every task.
 */
struct reader {
	struct totals totals;
	struct layout layout;
	size_t nr_rows;
	double first_s;
	double last_s;
	double first_span_s;
	struct index times;
	size_t nr_times;
	const void *last_time;
	char period[LINE_NUMBER_SIZE];
	const char *time_fault;
	bool is_timed;
	unsigned int nr_runs;
	bool all_tasks;
};

/* A time that cannot be read spoils only what needs the elapsed time. */
static void note_time(struct reader *reader, const char *cell, double seconds, size_t line)
{
	const struct sheet *sheet = reader->totals.sheet;
	const char *problem;
	double time;

	if (!seconds)
		return;
	problem = sheet_number(sheet, cell, &time);
	if (!problem) {
		reader->first_s = fmin(reader->first_s, time * seconds);
		reader->last_s = fmax(reader->last_s, time * seconds);
	} else if (!reader->time_fault) {
		reader->time_fault = arena_printf(&reader->totals.values->arena,
						  "%s: line %zu: the time '%.40s' %s", sheet->path,
						  line, cell, problem);
	}
}

static bool counts_nanoseconds(const char *name)
{
	return !fnmatch("*@(task[-_]clock*|cpu[-_]clock*|_ns?(/))", name,
			FNM_CASEFOLD | FNM_EXTMATCH);
}

/* Perf gives its clocks in milliseconds, and xpmu in nanoseconds. */
static void apply_unit(struct reading *reading, const char *unit)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "ns", 1 },     { "nsec", 1 },  { "us", 1e3 },
		      { "usec", 1e3 }, { "ms", 1e6 },  { "msec", 1e6 },
		      { "s", 1e9 },    { "sec", 1e9 }, { "seconds", 1e9 } };
	bool is_elapsed = !strcasecmp(reading->name, "elapsed");

	reading->is_gauge |= !strcmp(unit, "%");
	if (!unit[0] || (!is_elapsed && !counts_nanoseconds(reading->name)))
		return;
	for (size_t i = 0; i < XPMU_COUNT(units); i++) {
		if (cell_has_letters(unit, units[i].name)) {
			reading->times = units[i].ns / (is_elapsed ? 1e9 : 1);
			return;
		}
	}
	reading->fault = "has a unit other than ns, us, ms or s";
}

static int read_pair(struct reader *reader, const struct sheet_row *row)
{
	long name = sheet_find_cell(row, 0, cell_is_text),
	     value = sheet_find_cell(row, 0, cell_is_value);
	struct reading reading = totals_reading(sheet_cell(row, name),
						sheet_cell(row, value < 0 ? name + 1 : value));

	if (name < 0)
		return 0;
	apply_unit(&reading, value > name ? sheet_cell(row, value + 1) : "");
	if (sheet_count_cells(row, cell_is_value) > 1)
		reading.fault = "is one of several values; add a header that names one 'value'";
	return totals_add(&reader->totals, &reading, row->line);
}

static bool is_summary(const char *cell)
{
	static const char *const words[] = { "total", "totals",	 "grandtotal", "sum", "summary",
					     "mean",  "average", "avg",	       "min", "max" };

	for (size_t i = 0; isalpha((unsigned char)*cell) && i < XPMU_COUNT(words); i++) {
		if (cell_has_letters(cell, words[i]))
			return true;
	}
	return false;
}

/* Rows that share a time are parts of one interval, such as its CPUs. Returns 1 for those. */
static int repeats_time(struct reader *reader, const char *cell, const char *line)
{
	const void *time = cell[0] ? index_find(&reader->times, cell) : NULL;
	bool repeats = time;

	if (!repeats) {
		reader->nr_times++;
		time = index_get(&reader->times, &reader->totals.arena, cell, sizeof(cell));
	}
	if (!repeats || time != reader->last_time)
		snprintf(reader->period, sizeof(reader->period), "%s", line);
	reader->last_time = time;
	return time ? repeats : -ENOMEM;
}

static int read_wide(struct reader *reader, const struct sheet_row *row)
{
	const char *time = sheet_cell(row, reader->layout.columns[COLUMN_PERIOD]);
	const char *device = sheet_cell(row, MAX(reader->layout.columns[COLUMN_DEVICE],
						 reader->layout.columns[COLUMN_GPU]));
	/* A number there may be a load, and tells devices apart only if it must. */
	const char *gpu = cell_is_text(device) ? device : "";
	int repeats, error = 0;
	char line[LINE_NUMBER_SIZE];

	if (sheet_find_cell(row, 0, number_is_valid) < 0 ||
	    sheet_find_cell(row, 0, is_summary) >= 0)
		return 0;
	if (row->count > reader->layout.header.count && cell_is_value(row->cells[row->count - 1]))
		return xpmu_fail(-EINVAL, "%s: line %zu has more cells than the header",
				 reader->totals.sheet->path, row->line);
	reader->nr_rows++;
	note_time(reader, time, reader->layout.seconds, row->line);
	snprintf(line, sizeof(line), "%zu", row->line);
	repeats = repeats_time(reader, time, line);
	if (repeats < 0)
		return repeats;
	for (size_t i = 0; !error && i < reader->layout.header.count; i++) {
		struct reading reading =
			totals_reading(reader->layout.header.cells[i], sheet_cell(row, i));

		reading.period = reader->period;
		reading.part = line;
		reading.gpu = gpu;
		if (device[0] && repeats)
			reading.fault = TOTALS_OTHER_DEVICE;
		if (reading.name[0] && (long)i != reader->layout.columns[COLUMN_PERIOD])
			error = totals_add(&reader->totals, &reading, row->line);
	}
	return error;
}

static int read_perf(struct reader *reader, const struct sheet_row *row)
{
	const struct sheet *sheet = reader->totals.sheet;
	long usual = reader->layout.columns[COLUMN_VALUE];
	/* Above the first reading, only the numbers after it tell a spoilt one from a title. */
	bool is_data = reader->nr_rows || sheet_find_cell(row, usual + 3, number_is_valid) >= 0;
	long value = is_data && layout_has_event_after(row, usual) ? usual :
								     layout_find_perf_value(row);
	long percent = value + 3;
	bool is_timed = value > 0 && cell_is_value(row->cells[0]);
	char period[2 * XPMU_NAME_SIZE];
	struct reading reading;

	reader->nr_runs += !strncasecmp(row->cells[0], "# started on", strlen("# started on"));
	if (value < 0 || (reader->is_timed && is_summary(row->cells[0])))
		return 0;
	if (!reader->nr_rows++)
		reader->is_timed = is_timed;
	if (is_timed != reader->is_timed ||
	    (value > is_timed && cell_is_value(row->cells[is_timed])))
		return xpmu_fail(
			-EINVAL,
			"%s: line %zu has its cells out of place; if decimal commas split them, "
			"run perf with -x ';' or LC_ALL=C",
			sheet->path, row->line);
	reading = totals_reading(row->cells[value + 2], row->cells[value]);
	snprintf(period, sizeof(period), "%u %s", reader->nr_runs, is_timed ? row->cells[0] : "");
	reading.period = period;
	reading.part = value > is_timed ? row->cells[is_timed] : "";
	apply_unit(&reading, row->cells[value + 1]);
	reading.may_repeat = true;
	note_time(reader, row->cells[0], is_timed, row->line);

	while (cell_is_text(sheet_cell(row, percent)) || strchr(sheet_cell(row, percent), '%'))
		percent++;
	if (!sheet_number(sheet, sheet_cell(row, percent + 1), &reading.counted))
		reading.counted = fmin(fmax(reading.counted / 100, 0), 1);
	else
		reading.counted = 1;
	/* While its task sleeps, perf has an event as not counted, for 100% of no time. */
	reading.is_idle = reading.counted == 1;
	return totals_add(&reader->totals, &reading, row->line);
}

static bool is_true(const char *cell)
{
	return !strcasecmp(cell, "true") || !strcasecmp(cell, "yes") || !strcmp(cell, "1");
}

static __u32 parse_status(const char *cell)
{
	for (__u32 status = 0; status < XPMU_COUNT(xpmu_status_names); status++) {
		if (!strcasecmp(cell, xpmu_status_names[status]))
			return status;
	}
	return XPMU_STATUS_EXACT;
}

static bool is_xpmus(const struct reader *reader)
{
	return reader->layout.columns[COLUMN_STATUS] >= 0 &&
	       reader->layout.columns[COLUMN_SIMULATED] >= 0;
}

/* The last interval is mostly short, and a late one long. */
static void read_span(struct reader *reader, const char *cell, struct reading *reading)
{
	double span_s;

	if (sheet_number(reader->totals.sheet, cell, &span_s) || !(span_s > 0))
		span_s = reader->first_span_s;
	if (!reader->nr_rows++)
		reader->first_span_s = span_s;
	if (span_s > 0)
		reading->span_s = span_s;
}

static int read_long(struct reader *reader, const struct sheet_row *row)
{
	const struct sheet *sheet = reader->totals.sheet;
	char name[FORMULA_MAX_NAME + 1];
	const char *cells[NR_COLUMNS];
	struct reading reading;
	double number;

	for (size_t i = 0; i < NR_COLUMNS; i++)
		cells[i] = sheet_cell(row, reader->layout.columns[i]);
	if (is_xpmus(reader) && cells[COLUMN_KIND][0])
		return xpmu_fail(-EINVAL,
				 "%s has the rates of `xpmu top`, not counts; use `xpmu stat -I`",
				 sheet->path);
	if (!cells[COLUMN_NAME][0] || is_summary(cells[COLUMN_PERIOD]) ||
	    !strcasecmp(cells[COLUMN_SCOPE], "metric") ||
	    (is_xpmus(reader) && !strcasecmp(cells[COLUMN_TYPE], "metric")) ||
	    !strcasecmp(cells[COLUMN_NAME],
			reader->layout.header.cells[reader->layout.columns[COLUMN_NAME]]))
		return 0;
	if (strpbrk(cells[COLUMN_NAME], "./"))
		cells[COLUMN_DEVICE] = "";
	snprintf(name, sizeof(name), "%s%s%s", cells[COLUMN_DEVICE],
		 cells[COLUMN_DEVICE][0] ? "." : "", cells[COLUMN_NAME]);
	reading = totals_reading(name, cells[COLUMN_VALUE]);
	reading.period = cells[COLUMN_PERIOD];
	reading.gpu = cells[COLUMN_GPU];
	apply_unit(&reading, cells[COLUMN_UNIT]);
	reading.status = parse_status(cells[COLUMN_STATUS]);
	reading.is_count = cells[COLUMN_RATE][0];
	reading.is_gauge |= reader->layout.columns[COLUMN_RATE] >= 0 && reading.text[0] &&
			    reading.status < XPMU_STATUS_ASLEEP;
	if (is_xpmus(reader) && reader->layout.columns[COLUMN_SPAN] >= 0)
		read_span(reader, cells[COLUMN_SPAN], &reading);
	reading.may_repeat = reader->layout.columns[COLUMN_COUNTED] >= 0;
	reading.simulated = is_true(cells[COLUMN_SIMULATED]);
	if (!sheet_number(sheet, cells[COLUMN_COUNTED], &number))
		reading.counted =
			fmin(strchr(cells[COLUMN_COUNTED], '%') ? number / 100 : number, 1);
	if (row->count > reader->layout.header.count &&
	    cell_is_value(row->cells[reader->layout.header.count]))
		reading.fault =
			"is in a row with more cells than the header; quote a number with commas";
	reader->all_tasks |= is_true(cells[COLUMN_ALL_TASKS]);
	note_time(reader, cells[COLUMN_PERIOD], reader->layout.seconds, row->line);
	if (reader->layout.seconds && sheet_number(sheet, reading.period, &number))
		reading.fault = "is in a row whose time is not a number";
	return totals_add(&reader->totals, &reading, row->line);
}

static int read_row(void *argument, const struct sheet_row *row)
{
	struct reader *reader = argument;

	if (reader->layout.kind == LAYOUT_PERF)
		return read_perf(reader, row);
	/* A comment, but not a spreadsheet's #DIV/0! or #N/A. */
	if (row->cells[0][0] == '#' && !cell_is_value(row->cells[0]) &&
	    !strpbrk(row->cells[0], "!?"))
		return 0;
	if (reader->layout.kind == LAYOUT_PAIRS)
		return read_pair(reader, row);
	if (row->line <= reader->layout.header.line)
		return 0;
	return reader->layout.kind == LAYOUT_WIDE ? read_wide(reader, row) : read_long(reader, row);
}

static bool is_from_a_profiler(const struct reader *reader)
{
	return reader->layout.kind == LAYOUT_PERF || is_xpmus(reader) ||
	       reader->layout.columns[COLUMN_COUNTED] >= 0;
}

/* Perf and xpmu give each interval's end, counted from the start. Others could count from anywhere. */
static double elapsed_of(const struct reader *reader)
{
	size_t count = reader->nr_times ?: reader->totals.nr_periods;

	if (reader->totals.starts_at_first_row)
		return reader->last_s - reader->first_s;
	if (reader->layout.kind == LAYOUT_PERF)
		return reader->nr_runs > 1 ? NAN : reader->last_s;
	if (reader->first_span_s > 0)
		return reader->first_span_s + fmax(reader->last_s - reader->first_s, 0);
	if (reader->layout.columns[COLUMN_COUNTED] >= 0 || (count == 1 && reader->last_s > 0))
		return reader->last_s;
	return (reader->last_s - reader->first_s) * count / (count - 1.0);
}

static int add_facts(const struct reader *reader)
{
	static const struct metric_row all_tasks = { "all_tasks", "1", .hidden = true };
	struct metrics_values *values = reader->totals.values;
	double elapsed = elapsed_of(reader);
	int index = 0;

	if (elapsed > 0 || reader->time_fault)
		index = metrics_values_add_elapsed(values, elapsed);
	if (index < 0)
		return index;
	if (reader->time_fault)
		values->faults[index] = reader->time_fault;
	return reader->all_tasks ? library_add_metric(reader->totals.library, &all_tasks, false) :
				   0;
}

int metrics_values_read_csv(struct metrics_values *values, struct metrics_library *library,
			    const char *path, char decimal_mark, enum metrics_rows rows)
{
	struct sheet sheet;
	struct reader reader = { .totals = { &sheet, values, library },
				 .first_s = NAN,
				 .last_s = NAN };
	int error = sheet_open(&sheet, path, decimal_mark);

	error = error ?: layout_find(&reader.layout, &sheet);
	error = error ?: sheet_walk(&sheet, read_row, &reader);
	if (!error && !reader.totals.nr_numbers)
		error = xpmu_fail(
			-EINVAL,
			"%s has no counter values: give rows of a name and a value, a column "
			"for each counter, or the output of `perf stat -x,` or `xpmu stat --csv`",
			sheet.path);
	if (rows == METRICS_ROWS_UNKNOWN && is_from_a_profiler(&reader))
		rows = METRICS_ROWS_INTERVALS;
	error = error ?: totals_store(&reader.totals, rows, reader.first_s == 0);
	error = error ?: add_facts(&reader);
	index_free(&reader.times);
	totals_free(&reader.totals);
	arena_free(&reader.layout.arena);
	sheet_close(&sheet);
	return error;
}
