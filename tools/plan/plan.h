/* SPDX-License-Identifier: MIT */
/* What the driver would make of the reservations in an INI file. */
#ifndef TOOLS_PLAN_H
#define TOOLS_PLAN_H

#include "common/admission.h"
#include "tools/workload/workload.h"
#include "uapi/accelq.h"

/* The reservation of one stage. */
struct stream {
	struct entry *entry;
	char *name;
	struct accelq_stream request; /* This is what the driver's admission gets. */
	uint32_t default_budget_us;
	int core; /* This is -1 if the driver refuses the stream. */
};

/* A workload that has a reservation. Each of its stages has a stream. */
struct entry {
	struct workload *workload;
	struct stage stages[MAX_STAGES];
	struct stream streams[MAX_STAGES];
	size_t count;
	double run_ns; /* This is the estimated time that one frame needs on a core. */
};

struct plan {
	struct board board;
	uint32_t clear_us;
	/* With a call limit of this or more, every model is cut as it is now. */
	uint32_t least_call_limit_us;
	struct entry *entries;
	size_t count;
};

/* Returns the stream after @stream, or the first for NULL, or NULL after the last. */
static inline struct stream *plan_next(const struct plan *plan, struct stream *stream)
{
	struct entry *entry = stream ? stream->entry + 1 : plan->entries;

	if (stream && stream + 1 < stream->entry->streams + stream->entry->count)
		return stream + 1;
	return entry < plan->entries + plan->count ? entry->streams : NULL;
}

#define for_each_stream(s, plan) \
	for (struct stream * (s) = plan_next(plan, NULL); s; s = plan_next(plan, s))

/* The streams of one core, with room for one that is too many. */
struct core_set {
	struct accelq_stream_set set;
	struct accelq_stream streams[ACCELQ_MAX_RESERVATIONS + 1];
};

/* streams.c. Reads and cuts every model, and adds an entry for each that has a reservation. */
void plan_measure(struct plan *plan, struct setup *setup);
void plan_free(struct plan *plan);

/* admit.c */

/* Places the streams in the file's order, and returns whether all have found a core. */
bool plan_admit(struct plan *plan);
/* Collects the streams that have been placed on a core. */
void plan_core(const struct plan *plan, int core, struct core_set *set);
/* Returns the longest that a job of a stream that was placed can take from its submission. */
uint32_t plan_response_us(const struct plan *plan, const struct stream *stream);
const char *plan_refusal(const struct plan *plan, const struct stream *stream);

/* advice.c. Returns a list of single changes, each of which makes all the streams fit. */
json_t *plan_advise(struct plan *plan);

#endif
