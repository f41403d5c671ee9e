/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Draws lines of any length into a part of the screen that scrolls, and clips what does not fit. */
#ifndef XPMU_TOP_CANVAS_H
#define XPMU_TOP_CANVAS_H

#include <curses.h>

#include "history.h"

enum top_color {
	TOP_PLAIN,
	TOP_ACCENT,
	TOP_GOOD,
	TOP_DOUBT,
	TOP_BAD,
	TOP_METRIC,
};

/**
 * struct top_canvas
 * @top: the first row of the screen.
 * @height: how many rows. With 0 it only counts lines.
 * @scroll: the line that is shown at @top.
 * @line: the one that is being drawn.
 * @column: where the next text goes.
 */
struct top_canvas {
	int top;
	int height;
	int scroll;
	int line;
	int column;
};

void top_colors_init(void);

/* @plain where the locale has no Unicode. */
const char *top_symbol(const char *unicode, const char *plain);

/* Pads or cuts @text to @width columns, on the left if that is negative. 0 is its own width. */
void top_put(struct top_canvas *canvas, attr_t style, int width, const char *text);
void top_printf(struct top_canvas *canvas, attr_t style, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Repeats one character up to the screen's edge. */
void top_fill(struct top_canvas *canvas, attr_t style, const char *character);
void top_end_line(struct top_canvas *canvas);

/* Wraps @text at the current column, and ends its last line. */
void top_paragraph(struct top_canvas *canvas, attr_t style, const char *text);

/* The largest of the last @width values; NaN if there is none. */
double top_peak(const struct top_history *history, int width);

/* From 0 to @ceiling, with the latest on the right. A missing value is a gap. */
void top_sparkline(struct top_canvas *canvas, attr_t style, int width,
		   const struct top_history *history, double ceiling);

#endif
