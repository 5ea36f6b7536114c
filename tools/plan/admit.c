// SPDX-License-Identifier: MIT
/* The driver's admission, applied to the streams in the order in which accelq perf opens them. */
#include "tools/plan/plan.h"

void plan_core(const struct plan *plan, int core, struct core_set *set)
{
	set->set = (struct accelq_stream_set){
		.streams = set->streams,
		.call_us = accelq_longest_call_us(plan->board.call_limit_us),
		.clear_us = plan->clear_us,
	};
	for_each_stream(stream, plan)
		if (stream->core == core)
			set->streams[set->set.count++] = stream->request;
}

static void core_with(const struct plan *plan, int core, const struct stream *stream,
		      struct core_set *set)
{
	plan_core(plan, core, set);
	set->streams[set->set.count++] = stream->request;
}

static unsigned int cores_of(const struct plan *plan, const struct entry *entry)
{
	return entry->workload->session.cores ?: (1U << plan->board.num_cores) - 1;
}

static void reset_streams(struct entry *entry)
{
	stages_divide(entry->stages, entry->count, &entry->workload->reservation);
	for (size_t i = 0; i < entry->count; i++) {
		const struct accelq_reservation *wanted = &entry->stages[i].reservation;
		struct stream *stream = &entry->streams[i];

		stream->request.period_us = wanted->period_us;
		stream->request.deadline_us = wanted->deadline_us ?: wanted->period_us;
		stream->request.budget_us = wanted->budget_us ?: stream->default_budget_us;
		stream->core = -1;
	}
}

bool plan_admit(struct plan *plan)
{
	bool all = true;

	for (size_t i = 0; i < plan->count; i++)
		reset_streams(&plan->entries[i]);

	for_each_stream(stream, plan) {
		struct accelq_stream_set sets[ACCELQ_MAX_CORES];
		struct core_set cores[ACCELQ_MAX_CORES];

		for (unsigned int c = 0; c < plan->board.num_cores; c++) {
			core_with(plan, c, stream, &cores[c]);
			sets[c] = cores[c].set;
		}
		stream->core = accelq_place(sets, cores_of(plan, stream->entry));
		all &= stream->core >= 0;
	}
	return all;
}

uint32_t plan_response_us(const struct plan *plan, const struct stream *stream)
{
	uint32_t deadline_us = stream->request.deadline_us, fits = 0, too_much = deadline_us;
	struct core_set core;

	plan_core(plan, stream->core, &core);
	while (fits + 1 < too_much) {
		uint32_t slack_us = (fits + too_much) / 2;

		if (accelq_overloaded_window(&core.set, deadline_us, slack_us))
			too_much = slack_us;
		else
			fits = slack_us;
	}
	return deadline_us - fits;
}

/* The figures are those of the least loaded core, with all the streams that were placed there. */
const char *plan_refusal(const struct plan *plan, const struct stream *stream)
{
	uint64_t load_ppm = UINT64_MAX;
	unsigned int best = 0;
	struct core_set core;
	uint32_t window_us;

	for (unsigned int c = 0; c < plan->board.num_cores; c++) {
		core_with(plan, c, stream, &core);
		if ((cores_of(plan, stream->entry) >> c & 1) &&
		    accelq_load_ppm(&core.set) < load_ppm) {
			load_ppm = accelq_load_ppm(&core.set);
			best = c;
		}
	}

	core_with(plan, best, stream, &core);
	if (core.set.count > ACCELQ_MAX_RESERVATIONS)
		return text("core %u already has %d reservations, which is the limit", best,
			    ACCELQ_MAX_RESERVATIONS);
	if (load_ppm > ACCELQ_MAX_LOAD_PPM)
		return text(
			"it would take core %u to %.1f%% reserved, which is above the limit of %g%%",
			best, load_ppm / 1e4, ACCELQ_MAX_LOAD_PPM / 1e4);
	window_us = accelq_overloaded_window(&core.set, 0, 0);
	return text(
		"the jobs that are due within %s could need %s of core %u, including the wait for a call that is already running",
		time_text(window_us * 1e3), time_text(accelq_demand_us(&core.set, window_us) * 1e3),
		best);
}
