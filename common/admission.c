// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * This is the processor-demand test for earliest deadline first, with limited preemption: in no
 * window of time may the jobs that come and are due within it need more than its length.
 */
#include "common/admission.h"
#include "uapi/accelq.h"

#ifdef __KERNEL__
#include <linux/math64.h>
#else
#define div_u64(dividend, divisor) ((dividend) / (divisor))
#endif

void accelq_stream_add_call(struct accelq_stream *stream, uint32_t restore_us, uint32_t run_us,
			    uint32_t save_us)
{
	uint32_t stub_us = restore_us > save_us ? restore_us : save_us;

	if (accelq_bound_us(run_us) > stream->call_us)
		stream->call_us = accelq_bound_us(run_us);
	if (stub_us && 2 * accelq_bound_us(stub_us) > stream->stub_us)
		stream->stub_us = 2 * accelq_bound_us(stub_us);
}

static bool accelq_has_several_users(const struct accelq_stream_set *set)
{
	for (unsigned int i = 0; set->count > 1 && i < set->count; i++)
		if (set->streams[i].user != set->streams[0].user ||
		    set->streams[i].user == ACCELQ_SEVERAL_USERS)
			return true;
	return false;
}

/* A job preempts at most one other, which is saved and restored, and each needs clear banks. */
uint32_t accelq_switch_us(const struct accelq_stream_set *set, unsigned int i)
{
	bool clears = accelq_has_several_users(set) || set->streams[i].user == ACCELQ_SEVERAL_USERS;
	uint32_t stub_us = 0;

	for (unsigned int k = 0; k < set->count; k++)
		if (k != i && set->streams[k].stub_us > stub_us)
			stub_us = set->streams[k].stub_us;
	return stub_us + (clears ? 2 * set->clear_us : 0);
}

static uint64_t accelq_cost_us(const struct accelq_stream_set *set, unsigned int i)
{
	return (uint64_t)set->streams[i].budget_us + accelq_switch_us(set, i);
}

uint64_t accelq_load_ppm(const struct accelq_stream_set *set)
{
	uint64_t ppm = 0;

	for (unsigned int i = 0; i < set->count; i++)
		ppm += div_u64(accelq_cost_us(set, i) * 1000000 + set->streams[i].period_us - 1,
			       set->streams[i].period_us);
	return ppm;
}

/* A job that is due later may have just begun a start, and may be another user's. */
static uint64_t accelq_blocking_us(const struct accelq_stream_set *set)
{
	return (uint64_t)(set->call_us > set->clear_us ? set->call_us : set->clear_us) +
	       set->clear_us;
}

/* A stream can overrun by a call and its stubs, which it repays only later. */
static uint64_t accelq_overrun_us(const struct accelq_stream_set *set, unsigned int i)
{
	return set->count > 1 ? (uint64_t)set->streams[i].call_us + set->streams[i].stub_us : 0;
}

uint64_t accelq_demand_us(const struct accelq_stream_set *set, uint32_t window_us)
{
	uint64_t us = accelq_blocking_us(set), least_overrun = ~0ULL;

	for (unsigned int i = 0; i < set->count; i++) {
		const struct accelq_stream *stream = &set->streams[i];
		uint64_t overrun = accelq_overrun_us(set, i);

		if (window_us < stream->deadline_us)
			continue;

		us += ((window_us - stream->deadline_us) / stream->period_us + 1) *
			      accelq_cost_us(set, i) +
		      overrun;
		if (overrun < least_overrun)
			least_overrun = overrun;
	}
	/* The stream whose job is in question keeps to its budget. */
	return least_overrun == ~0ULL ? 0 : us - least_overrun;
}

/* Returns the last deadline before @end_us, if every stream begins at 0; or 0 if there is none. */
static uint32_t accelq_deadline_before(const struct accelq_stream_set *set, uint32_t end_us)
{
	uint32_t last = 0;

	for (const struct accelq_stream *s = set->streams; s < set->streams + set->count; s++) {
		uint32_t deadline = end_us - 1 - (end_us - 1 - s->deadline_us) % s->period_us;

		if (s->deadline_us < end_us && deadline > last)
			last = deadline;
	}
	return last;
}

/*
 * At a load of 90% or less, the demand of a window is under nine tenths of it plus one job of each
 * stream and the fixed costs. That bounds the windows to look at. Demand grows with the window, so
 * each that fits vouches for all the shorter ones down to its demand.
 */
uint32_t accelq_overloaded_window(const struct accelq_stream_set *set, uint32_t from_us,
				  uint32_t slack_us)
{
	uint64_t end_us = accelq_blocking_us(set) + slack_us;
	uint32_t window_us;

	for (unsigned int i = 0; i < set->count; i++)
		end_us += accelq_cost_us(set, i) + accelq_overrun_us(set, i);
	end_us = 10 * end_us + 1;

	while ((window_us = accelq_deadline_before(set, end_us)) && window_us >= from_us) {
		end_us = accelq_demand_us(set, window_us) + slack_us;
		if (end_us > window_us)
			return window_us;
	}
	return 0;
}

bool accelq_set_fits(const struct accelq_stream_set *set)
{
	return set->count <= ACCELQ_MAX_RESERVATIONS &&
	       accelq_load_ppm(set) <= ACCELQ_MAX_LOAD_PPM && !accelq_overloaded_window(set, 0, 0);
}

int accelq_place(const struct accelq_stream_set *sets, unsigned int cores)
{
	int best = -1;

	for (int c = 0; cores >> c; c++)
		if ((cores >> c & 1) && accelq_set_fits(&sets[c]) &&
		    (best < 0 || accelq_load_ppm(&sets[c]) < accelq_load_ppm(&sets[best])))
			best = c;
	return best;
}
