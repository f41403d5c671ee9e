// SPDX-License-Identifier: GPL-2.0-or-later
#include <langinfo.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "canvas.h"
#include "text.h"

#define MAX_TEXT_SIZE 1024
#define LEVELS 7

void top_colors_init(void)
{
	static const short colors[] = {
		[TOP_ACCENT] = COLOR_CYAN, [TOP_GOOD] = COLOR_GREEN,	 [TOP_DOUBT] = COLOR_YELLOW,
		[TOP_BAD] = COLOR_RED,	   [TOP_METRIC] = COLOR_MAGENTA,
	};
	const char *refusal = getenv("NO_COLOR");

	if ((refusal && refusal[0]) || !has_colors() || start_color() == ERR)
		return;
	use_default_colors();
	for (int pair = TOP_ACCENT; pair <= TOP_METRIC; pair++)
		init_pair(pair, colors[pair], -1);
}

const char *top_symbol(const char *unicode, const char *plain)
{
	return strcmp(nl_langinfo(CODESET), "UTF-8") ? plain : unicode;
}

static bool is_visible(const struct top_canvas *canvas)
{
	return canvas->line >= canvas->scroll && canvas->line < canvas->scroll + canvas->height;
}

static void put_char(struct top_canvas *canvas, attr_t style, wchar_t wide)
{
	int width = wcwidth(wide);

	if (is_visible(canvas) && canvas->column + width <= COLS) {
		attrset(style);
		mvaddnwstr(canvas->top + canvas->line - canvas->scroll, canvas->column, &wide, 1);
	}
	canvas->column += width;
}

static int width_of(const char *text, size_t length)
{
	int width = 0;

	for (const char *end = text + length; text < end;)
		width += wcwidth(top_take_char(&text));
	return width;
}

void top_put(struct top_canvas *canvas, attr_t style, int width, const char *text)
{
	int own = width_of(text, strlen(text)), end = canvas->column + (abs(width) ?: own);
	bool is_cut = canvas->column + own > end;

	while (width < 0 && canvas->column < end - own)
		put_char(canvas, style, L' ');
	while (*text) {
		wchar_t wide = top_take_char(&text);

		if (canvas->column + wcwidth(wide) > end - is_cut)
			break;
		put_char(canvas, style, wide);
	}
	if (is_cut)
		put_char(canvas, style, L'~');
	while (canvas->column < end)
		put_char(canvas, style, L' ');
}

void top_printf(struct top_canvas *canvas, attr_t style, const char *format, ...)
{
	char text[MAX_TEXT_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	top_put(canvas, style, 0, text);
}

void top_fill(struct top_canvas *canvas, attr_t style, const char *character)
{
	wchar_t wide = top_take_char(&character);

	while (canvas->column < COLS)
		put_char(canvas, style, wide);
}

void top_end_line(struct top_canvas *canvas)
{
	canvas->line++;
	canvas->column = 0;
}

void top_paragraph(struct top_canvas *canvas, attr_t style, const char *text)
{
	int indent = MIN(canvas->column, COLS / 4);

	while (*(text += strspn(text, " \n"))) {
		const char *end = text + strcspn(text, " \n");

		if (canvas->column > indent && canvas->column + width_of(text, end - text) > COLS) {
			top_end_line(canvas);
			canvas->column = indent;
		}
		while (text < end)
			put_char(canvas, style, top_take_char(&text));
		canvas->column++;
	}
	top_end_line(canvas);
}

double top_peak(const struct top_history *history, int width)
{
	double peak = NAN;

	for (int age = 0; age < width; age++)
		peak = fmax(peak, top_history_get(history, age));
	return peak;
}

void top_sparkline(struct top_canvas *canvas, attr_t style, int width,
		   const struct top_history *history, double ceiling)
{
	/* A full block would run into the line above. */
	const char *symbols = top_symbol("▁▂▃▄▅▆▇", "_.-=+*#");
	wchar_t levels[LEVELS];

	for (int i = 0; i < LEVELS; i++)
		levels[i] = top_take_char(&symbols);
	while (width--) {
		double value = top_history_get(history, width);
		double level = value > 0 ? fmin(round((LEVELS - 1) * value / ceiling), LEVELS - 1) :
					   0;

		put_char(canvas, style, isnan(value) ? L' ' : levels[(int)level]);
	}
}
