// SPDX-License-Identifier: MIT
/* accelq top on a terminal. */
#include <curses.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/top/top.h"

#define FIRST_INTERVAL_NS 200000000

static int next_row;

/* Inserting, unlike adding, does not wrap at the right edge. */
static void draw_row(int row, enum top_style style, const char *line)
{
	mvinsstr(row, 0, line);
	if (has_colors())
		mvchgat(row, 0, -1, A_NORMAL, style, NULL);
	else
		mvchgat(row, 0, -1, style == TOP_HEADING ? A_REVERSE : A_NORMAL, 0, NULL);
}

static void draw_line(enum top_style style, const char *line)
{
	if (next_row < LINES - 1)
		draw_row(next_row, style, line);
	next_row++;
}

static void draw(struct top *top)
{
	erase();
	next_row = 0;
	top_render(top, COLS, draw_line);
	draw_row(LINES - 1, TOP_HEADING,
		 text(" q quit   sort: s share, m memory, w worst wait, p priority%s",
		      next_row >= LINES ? text("   (%d more)", next_row - LINES + 1) : ""));
	refresh();
}

void top_screen(struct top *top)
{
	uint64_t due = top->snapshot.ns + MIN(top->interval_ns, FIRST_INTERVAL_NS);
	unsigned int updates = 0;

	setlocale(LC_CTYPE, "");
	catch_interrupts();
	if (!newterm(NULL, stdout, stdin))
		fail(EXIT_FAILURE, "the terminal type '%s' is unknown; set TERM, or use --batch",
		     getenv("TERM") ?: "");
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	curs_set(0);
	start_color();
	use_default_colors();
	init_pair(TOP_HEADING, COLOR_BLACK, COLOR_GREEN);
	init_pair(TOP_URGENT, COLOR_CYAN, -1);
	init_pair(TOP_BAD, COLOR_RED, -1);

	while (!interrupted) {
		int64_t left_ms = ((int64_t)(due - now_ns())) / 1000000;
		int key;

		/* curses waits on through a signal, so it must not wait long. */
		timeout(MIN(MAX(left_ms, 0), 250));
		key = getch();
		if (key == 'q')
			break;
		if (key > 0 && key < 128 && strchr(TOP_SORT_KEYS, key))
			top->sort = (char)key;

		if (left_ms <= 0) {
			if (top->count && updates == top->count)
				break;
			snapshot_update(&top->snapshot, top->path, top->device);
			due = top->snapshot.ns + top->interval_ns;
			updates++;
		} else if (key == ERR || !updates) {
			continue;
		}
		draw(top);
	}
	endwin();
}
