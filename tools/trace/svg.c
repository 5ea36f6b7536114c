// SPDX-License-Identifier: MIT
/* A part of a timeline as a picture: a row for each core, then one for each process. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/trace/trace.h"

#define WIDTH 960
#define LEFT 150
#define RIGHT (WIDTH - 24)
#define TOP 20
#define ROW 44
#define BAR 24
#define LABEL_WIDTH 92
#define STUB_COLOUR "#24292f"
#define ALARM_COLOUR "#cf222e"
#define LEGEND_COLOUR "#6e7781"

/* Okabe and Ito's, which colour-blind readers can tell apart. */
static const char *const colours[] = { "#0072b2", "#d55e00", "#009e73", "#cc79a7",
				       "#e69f00", "#56b4e9", "#8c8c00" };

/* A process's row has a layer for each phase, and these. A core's row has three in their place. */
enum {
	LAYER_LABELS = PHASES,
	LAYER_DEADLINES,
	LAYERS
};

enum {
	LAYER_CALLS,
	LAYER_STUBS,
	LAYER_HOLDS
};

struct picture {
	const struct timeline *t;
	FILE *file;
	uint64_t from, to;
	int *rows; /* by process: its number among those shown, from 1 */
	int num_rows;
	/* By row: how far right something is drawn, so that the size follows the pixels. */
	double (*drawn)[LAYERS];
};

static double x_of(const struct picture *p, uint64_t ns)
{
	return LEFT + (double)(MIN(MAX(ns, p->from), p->to) - p->from) * (RIGHT - LEFT) /
			      (p->to - p->from);
}

static int y_of(int row)
{
	return TOP + row * ROW + ROW - BAR;
}

static int row_of(const struct picture *p, const struct process *process)
{
	return p->t->num_cores + p->rows[process->index] - 1;
}

static const char *colour_of(const struct picture *p, const struct process *process)
{
	return colours[(p->rows[process->index] - 1) % COUNT(colours)];
}

static bool shown(const struct picture *p, const struct slice *slice)
{
	return slice->end > p->from && slice->begin < p->to;
}

static void put_text(const struct picture *p, double x, int y, const char *style, const char *words)
{
	fprintf(p->file, "<text x=\"%.1f\" y=\"%d\"%s>", x, y, style);
	for (words = clean(words); *words; words++)
		fprintf(p->file, strchr("<>&", *words) ? "&#%d;" : "%c", *words);
	fputs("</text>\n", p->file);
}

static void put_rect(const struct picture *p, double x, double width, int y, int height,
		     const char *colour, const char *style)
{
	fprintf(p->file, "<rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" fill=\"%s\"%s/>\n",
		x, y, width, height, colour, style);
}

static void put_phase(const struct picture *p, int phase, double x, double width, int y,
		      const char *colour)
{
	if (phase == PHASE_BLOCKED)
		put_rect(p, x, width, y + BAR / 2 - 1, 1, colour, "");
	else if (phase == PHASE_WAITING)
		put_rect(p, x, width, y + BAR / 2 - 2, 4, colour, "");
	else
		put_rect(p, x, width, y, BAR, colour,
			 phase == PHASE_PREEMPTED ? " fill-opacity=\"0.22\"" : "");
}

/* A hold lasts for microseconds, so it stands out above and below its core's row. */
static void put_hold(const struct picture *p, double x, double width, int y, const char *colour)
{
	put_rect(p, x, width, y - 3, BAR + 6, "#fff", text(" stroke=\"%s\"", colour));
}

static void put_deadline(const struct picture *p, double x, int y, const char *colour)
{
	fprintf(p->file, "<path d=\"M%.1f %dl-4 7h8z\" fill=\"%s\"/>\n", x, y + BAR - 5, colour);
}

/* Gives a slice's place, unless it would add less than half a pixel to what is @drawn. */
static bool place(const struct picture *p, const struct slice *slice, double *drawn, double *x,
		  double *width)
{
	if (!shown(p, slice) || x_of(p, slice->end) < *drawn + 0.5)
		return false;
	*x = x_of(p, slice->begin);
	*drawn = x_of(p, slice->end);
	*width = fmax(*drawn - *x, 1);
	return true;
}

static void draw_axis(const struct picture *p, int bottom)
{
	double span = p->to - p->from, step = pow(10, floor(log10(span / 4)));
	bool ms = span >= 2e6;

	step *= span / step > 20 ? 5 : span / step > 10 ? 2 : 1;
	for (int i = 0; i * step <= span; i++) {
		double x = LEFT + i * step * (RIGHT - LEFT) / span;

		put_rect(p, x - 0.5, 1, TOP + 8, bottom - TOP - 8, "#e1e4e8", "");
		put_text(p, x, bottom + 16, " text-anchor=\"middle\" class=\"note\"",
			 text("%g %s", i * step / (ms ? 1e6 : 1e3), ms ? "ms" : "\xc2\xb5s"));
	}
}

static bool is_stub(const struct slice *start)
{
	return start->step > STEP_CALL;
}

static void draw_cores(const struct picture *p)
{
	const struct timeline *t = p->t;
	double x, width;

	for (unsigned int c = 0; c < t->num_cores; c++)
		put_text(p, 16, y_of(c) + 17, " class=\"name\"", text("core %u", c));
	/* Stubs are often thinner than a pixel, so they go on top of the calls. */
	for (int stubs = LAYER_CALLS; stubs <= LAYER_STUBS; stubs++)
		for (const struct slice *s = t->starts; s < t->starts + t->num_starts; s++)
			if (is_stub(s) == stubs &&
			    place(p, s, &p->drawn[s->core][stubs], &x, &width))
				put_rect(p, x, width > 4 ? width - 1 : width, y_of(s->core), BAR,
					 stubs ? STUB_COLOUR : colour_of(p, s->process), "");
	for (const struct slice *s = t->holds; s < t->holds + t->num_holds; s++)
		if (place(p, s, &p->drawn[s->core][LAYER_HOLDS], &x, &width))
			put_hold(p, x, width, y_of(s->core), colour_of(p, s->process));
	for (const struct event *e = t->resets; e < t->resets + t->num_resets; e++) {
		if (e->ns < p->from || e->ns > p->to)
			continue;
		put_rect(p, x_of(p, e->ns) - 1, 2, y_of(e->core) - 4, BAR + 8, ALARM_COLOUR, "");
		put_text(p, x_of(p, e->ns), y_of(e->core) - 6,
			 " text-anchor=\"middle\" class=\"note\"",
			 e->stopped ? "reset" : "offline");
	}
}

/* Puts words above a row, unless they would run into the ones before or out of the picture. */
static bool put_label(const struct picture *p, int row, double x, const char *style,
		      const char *words)
{
	double *drawn = &p->drawn[row][LAYER_LABELS];

	if (x < *drawn || x + LABEL_WIDTH > WIDTH)
		return false;
	*drawn = x + LABEL_WIDTH;
	put_text(p, x, y_of(row) - 6, style, words);
	return true;
}

static bool is_reserved(const struct job *job)
{
	return job->origin && job->origin->deadline_us;
}

/* A late job is labelled with how late it was, and an urgent one with how long it waited. */
static void label_wait(const struct picture *p, const struct slice *s, int row)
{
	const struct job *job = s->job;
	double x = x_of(p, s->begin);

	if ((job->priority < ACCELQ_PRIORITY_URGENT && !is_reserved(job)) || s->begin < p->from ||
	    !job->start || job->missed || job->unseen_ns)
		return;
	if (put_label(p, row, x, " class=\"note\"",
		      text("waited %s", time_text(s->end - s->begin))))
		put_rect(p, x - 0.75, 1.5, y_of(row) - 2, BAR + 2, colour_of(p, s->process), "");
}

static void mark_deadline(const struct picture *p, const struct job *job, int row)
{
	uint64_t due = is_reserved(job) ? job_due_ns(job) : 0;
	double *drawn = &p->drawn[row][LAYER_DEADLINES], x = x_of(p, due);

	if ((due < p->from && !job->missed) || due > p->to || x < *drawn + (job->missed ? 0.5 : 8))
		return;
	*drawn = x;
	if (due >= p->from)
		put_deadline(p, x, y_of(row), job->missed ? ALARM_COLOUR : STUB_COLOUR);
	if (!job->missed)
		return;
	put_rect(p, x, x_of(p, job->end) - x, y_of(row) - 3, 2, ALARM_COLOUR, "");
	put_label(p, row, x, " class=\"late\"", text("%s late", time_text(job_late_ns(job))));
}

/* A process's jobs share its row, and running ones cover the others. */
static void draw_processes(const struct picture *p)
{
	const struct timeline *t = p->t;
	double x, width;

	for (size_t i = 0; i < t->num_processes; i++) {
		const struct process *process = t->processes[i];

		if (!p->rows[i])
			continue;
		put_text(p, 16, y_of(row_of(p, process)) + 9, " class=\"name\"", process->name);
		put_text(p, 16, y_of(row_of(p, process)) + 24, " class=\"note\"",
			 process->reserved ?
				 text("pid %d, reserved", process->pid) :
				 text("pid %d, priority %u", process->pid, process->priority));
	}
	for (const struct slice *s = t->phases; s < t->phases + t->num_phases; s++) {
		const struct process *process = s->process;
		int row = row_of(p, process);

		if (!shown(p, s))
			continue;
		if (place(p, s, &p->drawn[row][s->phase], &x, &width))
			put_phase(p, s->phase, x, width, y_of(row), colour_of(p, process));
		if (s->phase == PHASE_WAITING)
			label_wait(p, s, row);
		if (s->end == s->job->end || s->end >= p->to)
			mark_deadline(p, s->job, row);
	}
}

static void draw_legend(const struct picture *p, int y)
{
	int x = LEFT;

	for (int phase = 0; phase < PHASES; phase++, x += 110) {
		put_phase(p, phase, x, 20, y, LEGEND_COLOUR);
		put_text(p, x + 26, y + 16, " class=\"note\"", phase_names[phase]);
	}
	put_deadline(p, x + 14, y - 10, STUB_COLOUR);
	put_text(p, x + 26, y + 16, " class=\"note\"", "deadline");

	y += ROW - 10;
	put_rect(p, LEFT, 20, y, BAR, LEGEND_COLOUR, "");
	put_text(p, LEFT + 26, y + 16, " class=\"note\"", "one start: a call, or a span of calls");
	put_rect(p, LEFT + 236, 4, y, BAR, STUB_COLOUR, "");
	put_text(p, LEFT + 246, y + 16, " class=\"note\"", "save, restore or clear");
	put_hold(p, LEFT + 452, 4, y, LEGEND_COLOUR);
	put_text(p, LEFT + 466, y + 16, " class=\"note\"",
		 "held idle for a job that is about to come");
}

/* Gives a row to each process that has a job or a hold in the picture, in the trace's order. */
static void find_rows(struct picture *p)
{
	const struct timeline *t = p->t;

	for (const struct slice *s = t->phases; s < t->phases + t->num_phases; s++)
		p->rows[s->process->index] |= shown(p, s);
	for (const struct slice *s = t->holds; s < t->holds + t->num_holds; s++)
		p->rows[s->process->index] |= shown(p, s);
	for (size_t i = 0; i < t->num_processes; i++)
		if (p->rows[i])
			p->rows[i] = ++p->num_rows;
}

void svg_write(const struct timeline *t, uint64_t from, uint64_t to, FILE *file)
{
	struct picture p = {
		t, file, from, to, must_alloc(t->num_processes, sizeof(int)), 0, NULL
	};
	int bottom, height;

	find_rows(&p);
	p.drawn = must_alloc(t->num_cores + p.num_rows, sizeof(*p.drawn));
	bottom = y_of(t->num_cores + p.num_rows) - 10;
	height = bottom + 104;

	fprintf(file,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" font-family=\"sans-serif\">\n"
		"<title>Jobs on accelq%u, from %.3f ms into the trace</title>\n"
		"<style>.name{font-size:14px;fill:#1f2328}.note{font-size:11px;fill:#57606a}\n"
		".late{font-size:11px;fill:%s}</style>\n",
		WIDTH, height, WIDTH, height, t->device, (from - t->begin) / 1e6, ALARM_COLOUR);
	put_rect(&p, 0, WIDTH, 0, height, "#fff", "");
	draw_axis(&p, bottom);
	draw_cores(&p);
	draw_processes(&p);
	draw_legend(&p, bottom + 32);
	fputs("</svg>\n", file);
	free(p.drawn);
	free(p.rows);
}
