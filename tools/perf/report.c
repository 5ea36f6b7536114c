// SPDX-License-Identifier: MIT
/* What accelq perf prints. */
#include <inttypes.h>

#include "tools/perf/perf.h"

static const char *const part_names[PARTS] = { "latency", "waiting", "running", "preempted",
					       "rest" };

/* Also the frames that a starved process never got to look at. */
static uint64_t dropped(const struct runner *r)
{
	const struct tally *t = r->tally;
	uint64_t frames = (uint64_t)((t->end_ns - t->begin_ns) * arrivals_per_s(r->workload) / 1e9);

	return t->dropped + (frames > t->next_frame ? frames - t->next_frame : 0);
}

static uint64_t missed(const struct runner *r)
{
	const struct tally *t = r->tally;

	return r->workload->deadline_ms ? t->late + dropped(r) + t->submitted - t->completed : 0;
}

static const char *arrivals_text(const struct workload *w)
{
	if (!w->rate)
		return "as fast as it can";
	return text("%.4g frames/s%s", arrivals_per_s(w),
		    w->jitter_us ? text(" with %s of jitter", time_text(w->jitter_us * 1e3)) : "");
}

static void print_runner(const struct runner *r, uint64_t ns)
{
	const struct workload *w = r->workload;
	const struct tally *t = r->tally;

	say("%s: priority %u, %u thread%s, %s", w->name, t->priority, w->threads,
	    w->threads > 1 ? "s" : "", arrivals_text(w));
	if (t->granted.period_us)
		say("  reserved %s of every %s, which %" PRIu64 " frames overran",
		    time_text(t->granted.budget_us * 1e3), time_text(t->granted.period_us * 1e3),
		    (uint64_t)t->overruns);
	say("  %.1f jobs/s, %" PRIu64 " jobs, %" PRIu64 " preemptions%s", 1e9 * t->in_time / ns,
	    (uint64_t)t->completed, (uint64_t)t->preemptions,
	    t->submitted > t->completed ?
		    text(", %" PRIu64 " never finished", t->submitted - t->completed) :
		    "");
	if (w->deadline_ms)
		say("  %" PRIu64 " of %" PRIu64 " frames missed the deadline of %s (%" PRIu64
		    " dropped)",
		    missed(r), t->submitted + dropped(r), time_text(w->deadline_ms * 1e6),
		    dropped(r));
	if (!t->completed)
		return;

	say("  %-11s %9s %9s %9s", "ms", "p50", "p99", "max");
	for (int p = 0; p < PARTS; p++)
		say("  %s%-*s %9.3f %9.3f %9.3f", p ? "  " : "", p ? 9 : 11, part_names[p],
		    histogram_percentile(&t->parts[p], 50) / 1e6,
		    histogram_percentile(&t->parts[p], 99) / 1e6, t->parts[p].max / 1e6);
}

static json_t *reservation_json(const struct accelq_reservation *granted)
{
	if (!granted->period_us)
		return json_null();
	return json_pack("{s:i,s:i,s:i}", "period_us", granted->period_us, "deadline_us",
			 granted->deadline_us, "budget_us", granted->budget_us);
}

static json_t *runner_json(const struct runner *r, uint64_t ns)
{
	const struct workload *w = r->workload;
	const struct tally *t = r->tally;
	json_t *json = json_pack("{s:o,s:o,s:i,s:i,s:i,s:o,s:f,s:f,s:i,s:f}", "name",
				 json_text(w->name), "model", json_text(w->session.path),
				 "priority", t->priority, "threads", w->threads, "cores", t->cores,
				 "reservation", reservation_json(&t->granted), "rate", w->rate,
				 "drift_percent", w->drift_percent, "jitter_us", w->jitter_us,
				 "deadline_ms", w->deadline_ms);

	json_object_update_new(json,
			       json_pack("{s:f,s:I,s:I,s:I,s:I,s:I,s:I}", "jobs_per_s",
					 1e9 * t->in_time / ns, "jobs", (json_int_t)t->completed,
					 "preemptions", (json_int_t)t->preemptions, "missed",
					 (json_int_t)missed(r), "overruns", (json_int_t)t->overruns,
					 "dropped", (json_int_t)dropped(r), "unfinished",
					 (json_int_t)(t->submitted - t->completed)));
	for (int p = 0; t->completed && p < PARTS; p++)
		json_object_set_new(json, text("%s_us", part_names[p]),
				    json_pack("{s:f,s:f,s:f}", "p50",
					      histogram_percentile(&t->parts[p], 50) / 1e3, "p99",
					      histogram_percentile(&t->parts[p], 99) / 1e3, "max",
					      t->parts[p].max / 1e3));
	return json;
}

uint64_t report_runners(const struct runner *runners, size_t count, uint64_t ns, bool json)
{
	json_t *list = json ? json_array() : NULL;
	uint64_t misses = 0;

	for (size_t i = 0; i < count; i++) {
		misses += missed(&runners[i]);
		if (json) {
			json_array_append_new(list, runner_json(&runners[i], ns));
			continue;
		}
		fputs(i ? "\n" : "", stdout);
		print_runner(&runners[i], ns);
	}
	if (json)
		print_json(json_pack("{s:f,s:o}", "duration_s", ns / 1e9, "models", list), false);
	return misses;
}
