/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the live view draws. */
#ifndef XPMU_TOP_PANES_H
#define XPMU_TOP_PANES_H

#include "canvas.h"
#include "top.h"

/* The lines that top_draw_process_heading() takes. */
#define TOP_PROCESS_HEADING 2

void top_draw_counters(struct top_canvas *canvas, const struct top *top);
void top_draw_process_heading(struct top_canvas *canvas, const struct top_processes *processes,
			      enum top_order order, bool has_focus);
void top_draw_processes(struct top_canvas *canvas, const struct top_processes *processes);
void top_draw_help(struct top_canvas *canvas);

#endif
