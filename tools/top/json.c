// SPDX-License-Identifier: MIT
/* accelq top --json. */
#include "tools/top/top.h"

static json_t *with_counters(json_t *json, const struct snapshot *s, const struct usage *u)
{
	json_object_update_new(
		json,
		json_pack("{s:f,s:I,s:I,s:I,s:I,s:I,s:I,s:f,s:f}", "jobs_per_s",
			  top_jobs_per_s(s, u), "jobs", (json_int_t)u->value[JOBS], "busy_ns",
			  (json_int_t)u->value[BUSY_NS], "preemptions",
			  (json_int_t)u->value[PREEMPTIONS], "resets", (json_int_t)u->value[RESETS],
			  "misses", (json_int_t)u->value[MISSES], "overruns",
			  (json_int_t)u->value[OVERRUNS], "mean_wait_us", top_mean_wait_ns(u) / 1e3,
			  "worst_wait_us", top_worst_wait_ns(u) / 1e3));
	return json;
}

static json_t *model_json(const struct snapshot *s, const struct usage *u)
{
	json_t *reservation = u->period_us ? json_pack("{s:i,s:i,s:i,s:i}", "core", u->core,
						       "period_us", u->period_us, "deadline_us",
						       u->deadline_us, "budget_us", u->budget_us) :
					     json_null();

	return with_counters(json_pack("{s:o,s:o,s:f}", "name", json_text(u->model), "reservation",
				       reservation, "share_percent",
				       top_percent(s, u, s->num_cores)),
			     s, u);
}

static json_t *process_json(const struct snapshot *s, const struct usage *u)
{
	json_t *priorities = json_array(), *models = json_array();

	for (int p = COUNT(u->priorities) - 1; p >= 0; p--)
		if (u->priorities[p])
			json_array_append_new(priorities, json_integer(p));
	for_each_usage(model, &s->models)
		if (model->pid == u->pid)
			json_array_append_new(models, model_json(s, model));
	return with_counters(json_pack("{s:i,s:o,s:o,s:o,s:f,s:I,s:I,s:f,s:o}", "pid", u->pid,
				       "name", json_text(u->name), "user", json_text(top_user(u)),
				       "priorities", priorities, "share_percent",
				       top_percent(s, u, s->num_cores), "memory_bytes",
				       (json_int_t)u->value[MEMORY_BYTES], "in_flight",
				       (json_int_t)u->value[IN_FLIGHT], "oldest_us",
				       u->value[OLDEST_NS] / 1e3, "models", models),
			     s, u);
}

json_t *top_json(struct top *top)
{
	json_t *cores = json_array(), *processes = json_array();
	const struct snapshot *s = &top->snapshot;

	top_sort(top);
	for (unsigned int c = 0; c < s->num_cores; c++)
		json_array_append_new(cores,
				      with_counters(json_pack("{s:i,s:b,s:f}", "core", c, "online",
							      s->cores[c].online, "load_percent",
							      top_percent(s, &s->cores[c], 1)),
						    s, &s->cores[c]));
	for_each_usage(process, &s->processes)
		json_array_append_new(processes, process_json(s, process));
	return json_pack("{s:f,s:o,s:o}", "interval_s", s->interval_ns / 1e9, "cores", cores,
			 "processes", processes);
}
