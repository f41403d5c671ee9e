/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The live view's terminal, layout and keys. */
#ifndef XPMU_TOP_SCREEN_H
#define XPMU_TOP_SCREEN_H

#include "top.h"

enum top_pane {
	TOP_COUNTERS,
	TOP_PROCESSES,
	TOP_HELP,
	TOP_NR_PANES,
};

/**
 * struct top_screen - zero it, and set the first two
 * @interval_ns: for the title.
 * @order: of the processes.
 * @reversed: likewise.
 * @is_paused: the caller is not to update the figures.
 * @fd: readable when top_screen_take_input() has something to do.
 * @resize_fd: tells of SIGWINCH.
 * @focus: the pane that the keys scroll.
 * @scroll: each pane's first line.
 * @page: the height of the one in focus.
 */
struct top_screen {
	__u64 interval_ns;
	enum top_order order;
	bool reversed;
	bool is_paused;
	int fd;
	int resize_fd;
	enum top_pane focus;
	int scroll[TOP_NR_PANES];
	int page;
};

/* False if standard input and output are not a terminal that can show it. */
bool top_screen_open(struct top_screen *screen);
void top_screen_close(struct top_screen *screen);

void top_screen_draw(struct top_screen *screen, struct top *top);

/* False if the user quit, or the terminal has gone. */
bool top_screen_take_input(struct top_screen *screen);

#endif
