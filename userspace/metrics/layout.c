// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <strings.h>

#include "driver/model/env.h"
#include "layout.h"

#define MAX_PERF_PREFIX 3

/* Headings have only their letters here. @seconds is the unit of a time. */
static const struct heading {
	const char *letters;
	enum column column;
	double seconds;
} headings[] = {
	{ "counter", COLUMN_NAME, 0 },
	{ "countername", COLUMN_NAME, 0 },
	{ "event", COLUMN_NAME, 0 },
	{ "name", COLUMN_NAME, 0 },
	{ "value", COLUMN_VALUE, 0 },
	{ "total", COLUMN_VALUE, 0 },
	{ "count", COLUMN_VALUE, 0 },
	{ "times", COLUMN_PERIOD, 1 },
	{ "timems", COLUMN_PERIOD, 1e-3 },
	{ "timeus", COLUMN_PERIOD, 1e-6 },
	{ "timens", COLUMN_PERIOD, 1e-9 },
	{ "time", COLUMN_PERIOD, 0 },
	{ "timestamp", COLUMN_PERIOD, 0 },
	{ "frame", COLUMN_PERIOD, 0 },
	{ "sample", COLUMN_PERIOD, 0 },
	{ "status", COLUMN_STATUS, 0 },
	{ "counted", COLUMN_COUNTED, 0 },
	{ "scope", COLUMN_SCOPE, 0 },
	{ "persecond", COLUMN_RATE, 0 },
	{ "simulated", COLUMN_SIMULATED, 0 },
	{ "alltasks", COLUMN_ALL_TASKS, 0 },
	{ "device", COLUMN_DEVICE, 0 },
	{ "gpu", COLUMN_GPU, 0 },
	{ "unit", COLUMN_UNIT, 0 },
	{ "type", COLUMN_TYPE, 0 },
	{ "kind", COLUMN_KIND, 0 },
	{ "intervals", COLUMN_SPAN, 0 },
	{ "elapseds", COLUMN_SPAN, 0 },
};

static int keep_header(struct layout *layout, const struct sheet_row *row)
{
	struct arena *arena = &layout->arena;

	layout->header = *row;
	layout->header.cells = arena_array(arena, row->count, sizeof(*row->cells));
	for (size_t i = 0; layout->header.cells && i < row->count; i++)
		layout->header.cells[i] =
			arena_line(arena, row->cells[i] + (row->cells[i][0] == '#'));
	layout->seconds = 0;
	for (size_t i = 0; i < NR_COLUMNS; i++)
		layout->columns[i] = -1;
	for (const struct heading *each = headings; each < headings + XPMU_COUNT(headings);
	     each++) {
		for (size_t i = 0; i < row->count && layout->columns[each->column] < 0; i++) {
			if (!cell_has_letters(row->cells[i], each->letters))
				continue;
			layout->columns[each->column] = i;
			layout->seconds = each->seconds ?: layout->seconds;
		}
	}
	return arena->failed ? -ENOMEM : 0;
}

bool layout_has_event_after(const struct sheet_row *row, long value)
{
	return !cell_is_value(sheet_cell(row, value + 1)) &&
	       cell_is_text(sheet_cell(row, value + 2));
}

long layout_find_perf_value(const struct sheet_row *row)
{
	for (long i = 0; i <= MAX_PERF_PREFIX; i++) {
		if (cell_is_value(sheet_cell(row, i)) && layout_has_event_after(row, i))
			return i;
	}
	return -1;
}

static bool is_perfs(const struct layout *layout, const struct sheet_row *row)
{
	long value = layout_find_perf_value(row);
	const char *unit = sheet_cell(row, value + 1);

	return value >= 0 && layout->header.count < row->count &&
	       (!unit[0] || !strcasecmp(unit, "msec") || !strcasecmp(unit, "ns"));
}

/* Rows above the header, such as a title or "Frames,300", do not settle anything. */
static int sniff_row(void *argument, const struct sheet_row *row)
{
	struct layout *layout = argument;
	size_t values = sheet_count_cells(row, cell_is_value),
	       texts = sheet_count_cells(row, cell_is_text);
	int error;

	if (++layout->nr_sniffed > SHEET_SNIFFED_ROWS)
		return 1;
	if (!values && (texts > 1 || layout->header.count <= 1)) {
		error = keep_header(layout, row);
		if (error || layout->columns[COLUMN_NAME] < 0 || layout->columns[COLUMN_VALUE] < 0)
			return error;
		layout->kind = LAYOUT_LONG;
	} else if (is_perfs(layout, row)) {
		layout->kind = LAYOUT_PERF;
		layout->columns[COLUMN_VALUE] = layout_find_perf_value(row);
	} else if (values && (values > 1 || !texts) &&
		   sheet_count_cells(&layout->header, cell_is_text) >= values) {
		layout->kind = LAYOUT_WIDE;
	}
	return layout->kind != LAYOUT_PAIRS;
}

int layout_find(struct layout *layout, const struct sheet *sheet)
{
	return keep_header(layout, &(struct sheet_row){}) ?: sheet_walk(sheet, sniff_row, layout);
}
