// SPDX-License-Identifier: MIT
/*
 * When frames come. Sensors have clocks of their own, so sooner or later their frames meet in every
 * phase. Exact round rates would stay in the one phase in which they began, and hide the bad ones.
 */
#include <math.h>
#include <stdlib.h>

#include "tools/perf/perf.h"

/* The phases come round within this time, so that a long run may be ended early. */
#define MAX_SWEEP_S 10.0
/* More drift would make the load noticeably lighter than the one that was asked for. */
#define MAX_DRIFT_PERCENT 2.0

static bool needs_drift(const struct workload *w)
{
	return w->rate && w->drift_percent < 0;
}

/* Returns the sum of the periods of the workloads that are faster than @w, or equal and earlier. */
static double lag_s(const struct setup *setup, const struct workload *w)
{
	double sum = 0;

	for_each_workload(other, setup)
		if (other->rate > w->rate || (other->rate == w->rate && other < w))
			sum += 1 / other->rate;
	return sum;
}

/*
 * During a sweep each workload falls behind every faster one by at least that one's period. Frames
 * only ever come later, since a reservation does not cover those that come too soon.
 */
void arrivals_choose_drifts(struct setup *setup)
{
	double sweep_s = fmin(setup->duration_s, MAX_SWEEP_S);

	for_each_workload(w, setup)
		if (needs_drift(w))
			sweep_s = fmax(sweep_s, lag_s(setup, w) * 100 / MAX_DRIFT_PERCENT);
	for_each_workload(w, setup)
		w->drift_percent = needs_drift(w) ? lag_s(setup, w) * 100 / sweep_s :
						    fmax(w->drift_percent, 0);
}

double arrivals_per_s(const struct workload *w)
{
	return w->rate / (1 + w->drift_percent / 100);
}

/* Several threads ask about one frame, so its jitter is a hash: the last step of SplitMix64. */
static double fraction_of(uint64_t key)
{
	key = (key + 1) * 0x9e3779b97f4a7c15;
	key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9;
	key = (key ^ key >> 27) * 0x94d049bb133111eb;
	return (key ^ key >> 31) / 0x1p64;
}

uint64_t arrival_of(const struct runner *runner, uint64_t frame)
{
	const struct workload *w = runner->workload;

	return runner->tally->begin_ns +
	       llround(frame * 1e9 / arrivals_per_s(w) +
		       w->jitter_us * 1e3 * fraction_of(frame * MAX_WORKLOADS + runner->index));
}
