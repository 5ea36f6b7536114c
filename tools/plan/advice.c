// SPDX-License-Identifier: MIT
/* What to change if the streams do not fit. Each change is tried on the whole plan. */
#include <stdlib.h>
#include <sys/param.h>

#include "tools/plan/plan.h"

/* Times are advised in multiples of this many microseconds. */
#define GRAIN_US 100

/*
 * Moves *@value towards @limit in multiples of @grain, and returns the nearest value at which the
 * streams fit, or 0 if they do not fit even at the limit. It leaves *@value as it was.
 */
static unsigned int search(struct plan *plan, unsigned int *value, unsigned int from,
			   unsigned int limit, unsigned int grain)
{
	unsigned int before = *value, bad = from, good = limit;

	*value = limit;
	if (from == limit || !plan_admit(plan))
		good = 0;
	while (good) {
		unsigned int low = MIN(bad, good), high = MAX(bad, good);

		*value = MAX((low + high) / 2 / grain, low / grain + 1) * grain;
		if (*value >= high)
			break;
		if (plan_admit(plan))
			good = *value;
		else
			bad = *value;
	}
	*value = before;
	return good;
}

static void advise(json_t *list, const struct workload *w, const char *key, unsigned int value,
		   const char *remark)
{
	const char *words;

	if (!value)
		return;
	words = w ? text("Set %s = %u in [%s]%s.", key, value, w->name, remark) :
		    text("Set %s = %u%s.", key, value, remark);
	json_array_append_new(list, json_pack("{s:o,s:s,s:i,s:o}", "section",
					      w ? json_text(w->name) : json_null(), "key", key,
					      "value", value, "text", json_text(words)));
}

static void advise_on_entry(json_t *list, struct plan *plan, const struct entry *entry)
{
	struct workload *w = entry->workload;
	struct accelq_reservation *r = &w->reservation;
	unsigned int budget_us = 0, value;

	for (size_t i = 0; i < entry->count; i++)
		budget_us += entry->streams[i].default_budget_us;
	budget_us = r->budget_us ?: budget_us;

	if (r->deadline_us)
		advise(list, w, "deadline-us",
		       search(plan, &r->deadline_us, r->deadline_us, r->period_us, GRAIN_US), "");

	value = search(plan, &r->period_us, r->period_us, ACCELQ_MAX_PERIOD_US, GRAIN_US);
	advise(list, w, "period-us", value, text(", which is %.3g frames/s", 1e6 / MAX(value, 1)));

	value = search(plan, &r->budget_us, budget_us, MIN(budget_us, GRAIN_US), GRAIN_US);
	advise(list, w, "budget-us", value, ", and use a model that needs no more than that");
}

json_t *plan_advise(struct plan *plan)
{
	struct board *board = &plan->board;
	unsigned int least_us =
		MIN(roundup(plan->least_call_limit_us, GRAIN_US), board->call_limit_us);
	json_t *list = json_array();

	advise(list, NULL, "call-limit-us",
	       search(plan, &board->call_limit_us, board->call_limit_us, least_us, GRAIN_US),
	       ", and write the same to the driver's call_limit_us in sysfs");
	for (size_t i = 0; i < plan->count; i++)
		advise_on_entry(list, plan, &plan->entries[i]);
	advise(list, NULL, "num-cores",
	       search(plan, &board->num_cores, board->num_cores, ACCELQ_MAX_CORES, 1),
	       ", and use a design with that many cores");
	plan_admit(plan);
	return list;
}
