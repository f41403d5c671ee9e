// SPDX-License-Identifier: GPL-2.0-or-later
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "panes.h"
#include "screen.h"

#define ESCAPE_DELAY_MS 50
#define MIN_LINES_FOR_KEYS 6
#define MIN_PROCESS_PANE (1 + TOP_PROCESS_HEADING + 1)

static bool watch(int epoll_fd, int fd)
{
	return !epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN });
}

bool top_screen_open(struct top_screen *screen)
{
	sigset_t resize;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !newterm(NULL, stdout, stdin))
		return false;
	sigemptyset(&resize);
	sigaddset(&resize, SIGWINCH);
	sigprocmask(SIG_BLOCK, &resize, NULL);
	screen->resize_fd = signalfd(-1, &resize, SFD_CLOEXEC | SFD_NONBLOCK);
	screen->fd = epoll_create1(EPOLL_CLOEXEC);
	if (!tigetstr("cup") || !watch(screen->fd, STDIN_FILENO) ||
	    !watch(screen->fd, screen->resize_fd)) {
		top_screen_close(screen);
		return false;
	}
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	top_colors_init();
	return true;
}

void top_screen_close(struct top_screen *screen)
{
	endwin();
	close(screen->resize_fd);
	close(screen->fd);
}

static void draw_title(const struct top_screen *screen, const struct top *top)
{
	struct top_canvas canvas = { .height = 1 };
	long long seconds = top->time_s;
	bool simulated = false;

	/* The sections say so too, but they scroll. */
	for (size_t i = 0; i < top->nr_rows; i++)
		simulated |= top->rows[i].simulated;
	top_put(&canvas, A_REVERSE | A_BOLD, 0, " xpmu top ");
	top_printf(&canvas, A_REVERSE | A_BOLD, "%s%s", screen->is_paused ? " PAUSED " : "",
		   simulated ? " simulated values " : "");
	if (top->pid)
		top_printf(&canvas, A_REVERSE, " process %d", top->pid);
	else
		top_put(&canvas, A_REVERSE, 0, " all tasks");
	top_printf(&canvas, A_REVERSE, ", every %g s, for %lld:%02lld",
		   (double)screen->interval_ns / XPMU_NS_PER_S, seconds / 60, seconds % 60);
	top_fill(&canvas, A_REVERSE, " ");
}

static void draw_keys(const struct top_screen *screen, const char *position)
{
	const char *const keys[][2] = {
		{ "q", "quit" },
		{ "h", "help" },
		{ "p", screen->is_paused ? "go on" : "pause" },
		{ top_symbol("↑↓", "j/k"), "scroll" },
		{ "Tab", "pane" },
		{ "s", "sort" },
	};
	struct top_canvas canvas = { .top = LINES - 1, .height = 1 };

	for (size_t i = 0; i < XPMU_COUNT(keys); i++) {
		top_printf(&canvas, A_BOLD, " %s", keys[i][0]);
		top_printf(&canvas, A_DIM, " %s ", keys[i][1]);
	}
	canvas.column = MAX(canvas.column, COLS - (int)strlen(position));
	top_put(&canvas, COLOR_PAIR(TOP_DOUBT), 0, position);
}

static void draw_pane(struct top_canvas *canvas, enum top_pane pane, const struct top *top)
{
	if (pane == TOP_HELP)
		top_draw_help(canvas);
	else if (pane == TOP_PROCESSES)
		top_draw_processes(canvas, &top->processes);
	else if (top->time_s)
		top_draw_counters(canvas, top);
}

static int length_of(enum top_pane pane, const struct top *top)
{
	struct top_canvas canvas = {};

	draw_pane(&canvas, pane, top);
	return canvas.line;
}

static void show_pane(struct top_screen *screen, enum top_pane pane, const struct top *top,
		      struct top_canvas canvas, int length)
{
	char position[64] = "";

	canvas.scroll = MAX(MIN(screen->scroll[pane], length - canvas.height), 0);
	screen->scroll[pane] = canvas.scroll;
	draw_pane(&canvas, pane, top);
	if (pane != screen->focus)
		return;
	screen->page = MAX(canvas.height, 1);
	if (length > canvas.height)
		snprintf(position, sizeof(position), "lines %d-%d of %d ", canvas.scroll + 1,
			 canvas.scroll + canvas.height, length);
	if (LINES >= MIN_LINES_FOR_KEYS)
		draw_keys(screen, position);
}

/* Processes get a third of the lines, and any that the counters leave. Of too few, all or none. */
static int process_height(const struct top_screen *screen, const struct top *top, int room,
			  int counters)
{
	int wanted = MAX(MIN_PROCESS_PANE - 1 + (int)top->processes.count, MIN_PROCESS_PANE);
	int height = MIN(wanted, MAX(room / 3, room - counters));

	if (screen->focus == TOP_HELP || !top->processes.nr_gpus || !top->time_s)
		return 0;
	if (height < MIN_PROCESS_PANE)
		return screen->focus == TOP_PROCESSES ? room : 0;
	return height;
}

void top_screen_draw(struct top_screen *screen, struct top *top)
{
	enum top_pane upper = screen->focus == TOP_HELP ? TOP_HELP : TOP_COUNTERS;
	int room = LINES - 1 - (LINES >= MIN_LINES_FOR_KEYS), length = length_of(upper, top);
	int lower = process_height(screen, top, room, length);
	struct top_canvas canvas = { .top = 1, .height = MIN(room - lower, length) };

	if (screen->focus == TOP_PROCESSES && !lower)
		screen->focus = TOP_COUNTERS;
	erase();
	draw_title(screen, top);
	show_pane(screen, upper, top, canvas, length);
	if (lower) {
		canvas = (struct top_canvas){ .top = 1 + canvas.height + !!canvas.height,
					      .height = TOP_PROCESS_HEADING };
		top_processes_sort(&top->processes, screen->order, screen->reversed);
		top_draw_process_heading(&canvas, &top->processes, screen->order,
					 screen->focus == TOP_PROCESSES);
		canvas = (struct top_canvas){ .top = canvas.top + TOP_PROCESS_HEADING };
		canvas.height = MAX(1 + room - canvas.top, 0);
		show_pane(screen, TOP_PROCESSES, top, canvas, top->processes.count);
	}
	refresh();
}

static int scroll_of(int key, int page)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
		return -page;
	case KEY_NPAGE:
		return page;
	case KEY_HOME:
		return -SHRT_MAX;
	case KEY_END:
		return SHRT_MAX;
	default:
		return 0;
	}
}

static void take_key(struct top_screen *screen, int key)
{
	int *scroll = &screen->scroll[screen->focus];

	switch (key) {
	case 'p':
	case ' ':
		screen->is_paused = !screen->is_paused;
		break;
	case '\t':
		screen->focus = screen->focus == TOP_COUNTERS ? TOP_PROCESSES : TOP_COUNTERS;
		break;
	case 'h':
	case '?':
	case KEY_F(1):
		screen->focus = screen->focus == TOP_HELP ? TOP_COUNTERS : TOP_HELP;
		break;
	case 's':
		screen->order = (screen->order + 1) % TOP_NR_ORDERS;
		break;
	case 'r':
		screen->reversed = !screen->reversed;
		break;
	case '\f':
		clearok(curscr, true);
		break;
	default:
		*scroll = MAX(MIN(*scroll + scroll_of(key, screen->page), SHRT_MAX), 0);
	}
}

bool top_screen_take_input(struct top_screen *screen)
{
	struct pollfd terminal = { STDIN_FILENO, 0, 0 };
	struct signalfd_siginfo info;
	struct winsize size;
	int key;

	if (poll(&terminal, 1, 0) > 0)
		return false;
	if (read(screen->resize_fd, &info, sizeof(info)) > 0 &&
	    !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col) {
		resizeterm(size.ws_row, size.ws_col);
		clearok(curscr, true);
	}
	while ((key = getch()) != ERR && key != 'q')
		take_key(screen, key);
	return key != 'q';
}
