// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/param.h>

#include "panes.h"
#include "text.h"
#include "userspace/lib/note.h"

#define INDENT 1
#define GAP 2
#define MAX_NAMES 3
#define NUMBER_WIDTH 7
#define MAX_UNIT_WIDTH 14
#define STATUS_WIDTH 11
#define MIN_NAME_WIDTH 8
#define MIN_SPARK_WIDTH 8
#define PID_WIDTH 8
#define GPU_WIDTH 12
#define ENGINE_WIDTH 8
#define BYTES_WIDTH 9

/* @spark and @peak are 0 where the screen is too narrow. */
struct widths {
	int name;
	int unit;
	int spark;
	int peak;
};

static bool has_history(const struct top_row *row)
{
	return !isnan(top_peak(&row->history, TOP_HISTORY));
}

static struct widths widths_for(const struct top *top)
{
	struct widths widths = { .unit = strlen("MiB/s") };
	int rest;

	for (const struct top_row *row = top->rows; row < top->rows + top->nr_rows; row++) {
		widths.name = MAX(widths.name, (int)strlen(row->name));
		if (has_history(row))
			widths.unit = MAX(widths.unit, MIN((int)strlen(row->unit), MAX_UNIT_WIDTH));
	}
	rest = COLS - (INDENT + 1 + NUMBER_WIDTH + 1 + widths.unit + 1 + STATUS_WIDTH);
	widths.name = MAX(MIN(widths.name, rest), MIN_NAME_WIDTH);
	rest -= widths.name + 1;
	if (rest >= 4 * MIN_SPARK_WIDTH)
		widths.peak = strlen(" max 1023 MiB/s");
	if (rest >= MIN_SPARK_WIDTH)
		widths.spark = MIN(rest - widths.peak, TOP_HISTORY);
	return widths;
}

static void draw_rule(struct top_canvas *canvas)
{
	canvas->column++;
	top_fill(canvas, A_DIM, top_symbol("─", "-"));
	top_end_line(canvas);
}

static void draw_section(struct top_canvas *canvas, const struct top_row *row,
			 const struct top_row *end)
{
	const struct xpmu_identity *id = &row->device.id;
	attr_t style = A_BOLD | COLOR_PAIR(TOP_ACCENT);
	bool simulated = false;

	for (const struct top_row *other = row; other < end && top_same_section(row, other);
	     other++)
		simulated |= other->simulated;
	if (!row->device.name[0] || live_is_cpu(&row->device))
		top_put(canvas, style, 0, row->device.name[0] ? "CPU" : "Other metrics");
	else
		top_printf(canvas, style, "GPU %s", id->gpu);
	if (simulated) {
		canvas->column += GAP;
		top_put(canvas, A_REVERSE | COLOR_PAIR(TOP_DOUBT), 0, " simulated ");
	}
	if (row->device.name[0] && !live_is_cpu(&row->device))
		top_printf(canvas, A_NORMAL, "  %s %s", id->driver, id->model);
	draw_rule(canvas);
}

static void draw_finding(struct top_canvas *canvas, const struct metrics_finding *finding)
{
	static const enum top_color colors[] = {
		[METRICS_GOOD] = TOP_GOOD,
		[METRICS_WARNING] = TOP_BAD,
	};

	canvas->column = INDENT + GAP;
	top_printf(canvas, A_BOLD | COLOR_PAIR(colors[finding->level]),
		   "%s: ", metrics_level_name(finding->level));
	top_paragraph(canvas, A_NORMAL, finding->advice);
}

static void draw_history(struct top_canvas *canvas, const struct top_row *row,
			 const struct widths *widths)
{
	double peak = top_peak(&row->history, widths->spark);
	struct top_quantity most = top_quantity_of(peak, row->unit);
	bool keeps_unit = !strcmp(most.unit, top_quantity_of(row->value, row->unit).unit);
	int end = canvas->column + widths->spark + widths->peak + 1;

	top_sparkline(canvas, COLOR_PAIR(row->is_metric ? TOP_METRIC : TOP_ACCENT), widths->spark,
		      &row->history, strcmp(row->unit, "%") ? peak : fmax(peak, 100));
	if (widths->peak && !isnan(peak) && !row->is_verdict)
		top_printf(canvas, A_DIM, " max %s %.5s", most.number, keeps_unit ? "" : most.unit);
	canvas->column = end;
}

static const char *own_name(const struct top_row *row)
{
	const char *dot = strchr(row->name, '.');

	return dot ? dot + 1 : row->name;
}

static void draw_row(struct top_canvas *canvas, const struct top_row *row,
		     const struct widths *widths)
{
	struct top_quantity quantity = top_quantity_of(row->value, row->unit);
	bool is_exact = !strcmp(row->status, xpmu_status_name(XPMU_STATUS_EXACT));
	int device = own_name(row) - row->name;

	canvas->column = INDENT;
	/* Where there is no room for both, the counter's name says more than the device's. */
	if ((int)strlen(row->name) <= widths->name)
		top_printf(canvas, A_DIM, "%.*s", device, row->name);
	top_put(canvas, A_NORMAL, INDENT + widths->name - canvas->column, row->name + device);
	canvas->column++;
	top_put(canvas, isnan(row->value) ? A_DIM : A_BOLD, -NUMBER_WIDTH,
		top_verdict(row) ?: quantity.number);
	canvas->column++;
	top_put(canvas, A_NORMAL, widths->unit, quantity.unit);
	canvas->column++;
	if (widths->spark)
		draw_history(canvas, row, widths);
	if (!is_exact || row->user_only)
		top_put(canvas, COLOR_PAIR(TOP_DOUBT), 0, is_exact ? "user only" : row->status);
	top_end_line(canvas);
	if (row->finding.level != METRICS_SILENT)
		draw_finding(canvas, &row->finding);
}

static bool lacks_alike(const struct top_row *left, const struct top_row *right)
{
	return isnan(right->value) && !strcmp(left->device.name, right->device.name) &&
	       left->is_metric == right->is_metric && !strcmp(left->status, right->status) &&
	       (left->is_metric || !strcmp(left->reason, right->reason));
}

/* Draws rows that lack a value for one reason, and returns the row after them. */
static const struct top_row *draw_missing(struct top_canvas *canvas, const struct top_row *first,
					  const struct top_row *end, const struct widths *widths)
{
	const struct top_row *row = first;
	bool says_why = first->reason[0];
	char others[XPMU_TEXT_SIZE] = "", text[3 * XPMU_TEXT_SIZE];
	int unseen = 0, length = 0;

	draw_row(canvas, row++, widths);
	for (; row < end && lacks_alike(first, row); row++) {
		if (has_history(row))
			draw_row(canvas, row, widths);
		else if (unseen++ < MAX_NAMES && length < XPMU_TEXT_SIZE)
			length += snprintf(others + length, sizeof(others) - length, "%s%s",
					   length ? ", " : "Also n/a: ", own_name(row));
	}
	if (unseen > MAX_NAMES && length < XPMU_TEXT_SIZE)
		snprintf(others + length, sizeof(others) - length, " and %d more",
			 unseen - MAX_NAMES);
	/* A metric that had a value comes and goes with the load, and must not move the rest. */
	says_why &= !first->is_metric || !has_history(first);
	if (unseen || says_why) {
		canvas->column = INDENT + GAP;
		snprintf(text, sizeof(text), "%s%s%s", says_why ? first->reason : "",
			 says_why && unseen ? ". " : "", others);
		top_paragraph(canvas, A_DIM, text);
	}
	return row;
}

static void draw_notes(struct top_canvas *canvas, struct xpmu_context *context)
{
	const struct xpmu_note *note;
	char text[3 * XPMU_TEXT_SIZE];

	for (size_t i = 0; (note = xpmu_context_note(context, i)); i++) {
		if (!i) {
			top_end_line(canvas);
			top_put(canvas, A_BOLD | COLOR_PAIR(TOP_ACCENT), 0, "Notes");
			draw_rule(canvas);
		}
		snprintf(text, sizeof(text), "%s: %s", note->provider, xpmu_note_text(note));
		canvas->column = INDENT;
		top_paragraph(canvas, A_DIM, text);
	}
}

/* A reason names the rights that all tasks take, and knows nothing of this command's options. */
static void draw_hint(struct top_canvas *canvas, const struct top *top)
{
	bool is_refused = false;

	for (const struct top_row *row = top->rows; row < top->rows + top->nr_rows; row++)
		is_refused |= live_is_cpu(&row->device) &&
			      !strcmp(row->status, xpmu_status_name(XPMU_STATUS_BLOCKED));
	if (top->pid || !is_refused)
		return;
	top_end_line(canvas);
	canvas->column = INDENT;
	top_paragraph(canvas, A_NORMAL,
		      "Following a process of your own takes fewer rights: xpmu top -p PID");
}

void top_draw_counters(struct top_canvas *canvas, const struct top *top)
{
	const struct top_row *row = top->rows, *end = row + top->nr_rows;
	struct widths widths = widths_for(top);

	while (row < end) {
		if (row == top->rows || !top_same_section(row - 1, row)) {
			canvas->line += row > top->rows;
			draw_section(canvas, row, end);
		}
		if (isnan(row->value))
			row = draw_missing(canvas, row, end, &widths);
		else
			draw_row(canvas, row++, &widths);
	}
	draw_hint(canvas, top);
	draw_notes(canvas, top->context);
}

void top_draw_process_heading(struct top_canvas *canvas, const struct top_processes *processes,
			      enum top_order order, bool has_focus)
{
	static const struct {
		const char *name;
		int width;
		enum top_order order;
	} columns[] = {
		{ "PID", -PID_WIDTH, TOP_BY_PID },
		{ "COMMAND", XPMU_COMMAND_SIZE - 1, TOP_BY_COMMAND },
		{ "BUSY", -NUMBER_WIDTH, TOP_BY_BUSY },
		{ "MEMORY", -BYTES_WIDTH, TOP_BY_MEMORY },
		{ "ENGINE", ENGINE_WIDTH, TOP_NR_ORDERS },
		{ "GPU", GPU_WIDTH, TOP_NR_ORDERS },
	};

	top_put(canvas, A_BOLD | COLOR_PAIR(TOP_ACCENT) | (has_focus ? A_REVERSE : 0), 0,
		"Processes");
	if (processes->gap)
		top_printf(canvas, COLOR_PAIR(TOP_DOUBT), "  %s", processes->gap);
	draw_rule(canvas);
	for (size_t i = 0; i < XPMU_COUNT(columns); i++) {
		top_put(canvas, columns[i].order == order ? A_REVERSE : A_DIM, columns[i].width,
			columns[i].name);
		canvas->column += GAP;
	}
}

static void put_amount(struct top_canvas *canvas, int width, double value, const char *unit,
		       enum xpmu_status status)
{
	struct top_quantity quantity = top_quantity_of(value, unit);
	char text[sizeof(quantity) + 2];

	snprintf(text, sizeof(text), "%s%s%s%s", status == XPMU_STATUS_ESTIMATED ? "~" : "",
		 quantity.number, quantity.unit[0] ? " " : "", quantity.unit);
	top_put(canvas, isnan(value) ? A_DIM : A_BOLD, -width,
		status == XPMU_STATUS_ASLEEP ? xpmu_status_name(status) : text);
	canvas->column += GAP;
}

static void put_cell(struct top_canvas *canvas, int width, const char *text)
{
	top_put(canvas, A_NORMAL, width, text);
	canvas->column += GAP;
}

void top_draw_processes(struct top_canvas *canvas, const struct top_processes *processes)
{
	for (size_t i = 0; i < processes->count; i++) {
		const struct top_process *row = &processes->rows[i];
		char pid[16];

		snprintf(pid, sizeof(pid), "%d", row->pid);
		put_cell(canvas, -PID_WIDTH, pid);
		put_cell(canvas, XPMU_COMMAND_SIZE - 1, row->command);
		put_amount(canvas, NUMBER_WIDTH, row->busy, "%", row->busy_status);
		put_amount(canvas, BYTES_WIDTH, row->bytes, "B", row->bytes_status);
		put_cell(canvas, ENGINE_WIDTH, row->engine);
		put_cell(canvas, GPU_WIDTH, row->clients->gpu.id.gpu);
		if (COLS - canvas->column > MIN_SPARK_WIDTH)
			top_sparkline(canvas, COLOR_PAIR(TOP_GOOD),
				      MIN(COLS - canvas->column - 1, TOP_HISTORY), &row->history,
				      100);
		top_end_line(canvas);
	}
}

void top_draw_help(struct top_canvas *canvas)
{
	static const char *const lines[][2] = {
		{ "q", "Quit." },
		{ "p, Space", "Pause, or go on." },
		{ "Up, Down", "Scroll; also k, j, Page Up, Page Down, Home and End." },
		{ "Tab", "Scroll the processes instead of the counters, or back." },
		{ "s", "Sort processes by busy time, memory, pid or command." },
		{ "r", "Reverse their order." },
		{ "h, ?", "Show this help, or leave it." },
		{ "", "" },
		{ "Values",
		  "Counts are rates, times are shares, and levels are the interval's mean." },
		{ "Sparklines", "From 0 to their maximum, or to 100%. A gap is a missing value." },
		{ "n/a", "There is no value, which is not the same as 0. The status says why." },
		{ "estimated", "Counted for part of the time, or without some processes." },
		{ "BUSY", "The process's share of the time on its busiest engine." },
	};

	for (size_t i = 0; i < XPMU_COUNT(lines); i++) {
		canvas->column = INDENT;
		top_put(canvas, A_BOLD, STATUS_WIDTH + 1, lines[i][0]);
		top_paragraph(canvas, A_NORMAL, lines[i][1]);
	}
}
