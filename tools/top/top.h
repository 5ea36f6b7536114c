/* SPDX-License-Identifier: MIT */
/* What the forms of accelq top share. */
#ifndef TOOLS_TOP_H
#define TOOLS_TOP_H

#include "tools/cli.h"
#include "tools/usage.h"

#define TOP_SORT_KEYS "smwp"

struct top {
	const char *path;
	unsigned int device, count;
	uint64_t interval_ns;
	char sort; /* one of TOP_SORT_KEYS */
	struct snapshot snapshot;
};

enum top_style {
	TOP_PLAIN,
	TOP_HEADING,
	TOP_URGENT,
	TOP_BAD,
};

/* table.c */

/* These figures are for the interval before the snapshot. */
double top_percent(const struct snapshot *s, const struct usage *u, unsigned int cores);
double top_jobs_per_s(const struct snapshot *s, const struct usage *u);
double top_mean_wait_ns(const struct usage *u);
uint64_t top_worst_wait_ns(const struct usage *u);
const char *top_user(const struct usage *u);
void top_sort(struct top *top);

/* Fits the lines into @width columns. A width of 0 sets no limit. */
void top_render(struct top *top, int width, void (*line)(enum top_style style, const char *text));

/* screen.c */
void top_screen(struct top *top);

/* json.c */
json_t *top_json(struct top *top);

/* prometheus.c */
void top_prometheus(const struct top *top);

#endif
