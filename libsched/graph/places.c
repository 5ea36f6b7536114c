// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "libsched/graph/places.h"

/**
 * struct place - how a graph uses the buffers of one stage
 * @cpu_uses: This is the mask of the regions that steps on the CPU read or write.
 * @cpu_writes: This is the mask of the regions that steps on the CPU write.
 * @stage_step: This step runs the stage.
 * @cpu_steps: For each region, this is the last step on the CPU that uses it.
 * @held: This is the run that keeps the graph's place at these buffers, or NULL.
 * @last_step: The graph needs @held until this step is done.
 * @reached: No earlier job uses the buffers any more.
 */
struct place {
	unsigned int cpu_uses;
	unsigned int cpu_writes;
	size_t stage_step;
	size_t cpu_steps[ACCELQ_MAX_REGIONS];
	struct run *held;
	size_t last_step;
	bool reached;
};

struct places {
	const struct graph *graph;
	struct run *const *stages;
	size_t num_held;
	struct place at[];
};

/* A step on the CPU reads its inputs, and then writes one result. */
static unsigned int num_operands(const struct graph_step *step)
{
	return 1 + (step->action == GRAPH_RUN_OPERATOR ? step->op.num_inputs : 1);
}

/* Returns the tensor of a stage in which an operand lies, or NULL if it lies in none. */
static const struct graph_slot *operand(const struct graph_step *step, unsigned int index)
{
	bool result = index + 1 == num_operands(step);
	const struct graph_value *value = step->value;

	if (step->action == (result ? GRAPH_COPY_IN : GRAPH_COPY_OUT))
		return &step->slot;
	if (step->action == GRAPH_RUN_OPERATOR && !result)
		value = step->inputs[index];
	return value->home == GRAPH_STAGE ? &value->slot : NULL;
}

static unsigned int region_of(const struct places *places, const struct graph_slot *slot)
{
	return run_region(places->stages[slot->stage], slot->tensor);
}

static void note_cpu_step(struct places *places, size_t index)
{
	const struct graph_step *step = &places->graph->steps[index];

	for (unsigned int i = 0; i < num_operands(step); i++) {
		const struct graph_slot *slot = operand(step, i);
		struct place *place;
		unsigned int region;

		if (!slot)
			continue;

		place = &places->at[slot->stage];
		region = region_of(places, slot);
		place->cpu_uses |= 1U << region;
		place->cpu_steps[region] = index;
		if (i + 1 == num_operands(step))
			place->cpu_writes |= 1U << region;
	}
}

struct places *places_create(const struct graph *graph, struct run *const *stages)
{
	struct places *places =
		calloc(1, sizeof(*places) + graph->num_stages * sizeof(places->at[0]));

	if (!places)
		return NULL;

	places->graph = graph;
	places->stages = stages;
	for (size_t i = 0; i < graph->num_steps; i++) {
		if (graph->steps[i].action == GRAPH_RUN_STAGE)
			places->at[graph->steps[i].slot.stage].stage_step = i;
		else
			note_cpu_step(places, i);
	}
	return places;
}

bool places_needed(const struct places *places)
{
	for (size_t i = 0; i < places->graph->num_stages; i++) {
		unsigned int shared = run_shared_regions(places->stages[i]);

		if (places->at[i].stage_step ? shared : shared & places->at[i].cpu_uses)
			return true;
	}
	return false;
}

/* A place that ends early fails the jobs that were to read its bytes. */
static int leave(struct places *places, struct place *place, bool early)
{
	struct run *held = place->held;

	place->held = NULL;
	places->num_held--;
	return (early ? run_cancel(held) : run_release(held)) ?: run_outcome(held);
}

/* Binding all the twins first keeps the time between the first place and the last short. */
static int prepare_place(struct places *places, size_t stage)
{
	unsigned int shared = run_shared_regions(places->stages[stage]);
	struct place *place = &places->at[stage];

	place->reached = false;
	place->last_step = place->stage_step;
	for (unsigned int r = 0; r < ACCELQ_MAX_REGIONS; r++)
		if (shared & place->cpu_uses & 1U << r && place->cpu_steps[r] > place->last_step)
			place->last_step = place->cpu_steps[r];
	return shared ? run_bind_twins(places->stages[stage], place->cpu_writes) : 0;
}

/* Returns -EAGAIN if a job that shares a buffer has come between the first place and another. */
static int take_together(struct places *places)
{
	struct run_options options = { .held = true };

	for (size_t i = 0; i < places->graph->num_stages; i++) {
		struct run *held = run_twin(places->stages[i], RUN_TWIN_PLACE);

		if (!held || !run_handle(held))
			continue;

		if (!run_prepare(held, &options))
			runs_submit(&held, 1, false);
		if (run_status(held))
			return run_explain(run_status(held));

		if (options.leader && run_is_ready(held) && !run_is_ready(options.leader)) {
			int err = run_outcome(held);

			return err == -ESTALE ? -EAGAIN : err;
		}
		places->at[i].held = held;
		places->num_held++;
		options.leader = options.leader ?: held;
	}
	return 0;
}

int places_take(struct places *places)
{
	int err = 0;

	if (!places_needed(places))
		return 0;

	for (size_t i = 0; i < places->graph->num_stages && !err; i++)
		err = prepare_place(places, i);
	if (err)
		return err;

	do {
		err = take_together(places);
		for (size_t i = 0; err && i < places->graph->num_stages; i++)
			if (places->at[i].held)
				leave(places, &places->at[i], false);
	} while (err == -EAGAIN);
	return run_explain(err);
}

/* Even a stage that shares nothing joins, which shows the driver that the graph is moving. */
const struct run *places_leader(const struct places *places, unsigned int stage)
{
	const struct run *leader = places->at[stage].held;

	for (size_t i = 0; !leader && places->num_held; i++)
		leader = places->at[i].held;
	return leader;
}

int places_check(struct places *places, const struct graph_step *step, int *stage)
{
	*stage = -1;
	for (unsigned int i = 0; places->num_held && i < num_operands(step); i++) {
		const struct graph_slot *slot = operand(step, i);
		const struct place *place = slot ? &places->at[slot->stage] : NULL;

		if (!place || !place->held ||
		    !(run_shared_regions(places->stages[slot->stage]) &
		      1U << region_of(places, slot)))
			continue;
		if (run_is_ready(place->held))
			return -ESTALE;
		if (!place->reached)
			*stage = slot->stage;
	}
	return 0;
}

void places_reached(struct places *places, unsigned int stage)
{
	places->at[stage].reached = true;
}

static int explain_loss(int status)
{
	if (status != -ESTALE)
		return run_explain(status);
	return error_set(
		status,
		"the job made no progress on the CPU for fence_timeout_ms (in sysfs) while another process waited for a buffer that they share");
}

int places_pass(struct places *places, size_t step)
{
	for (size_t i = 0; places->num_held && i < places->graph->num_stages; i++) {
		struct place *place = &places->at[i];
		int err = place->held && place->last_step <= step ? leave(places, place, false) : 0;

		if (err)
			return explain_loss(err);
	}
	return 0;
}

int places_give_up(struct places *places, int err)
{
	int cause = 0;

	for (size_t i = 0; i < places->graph->num_stages; i++) {
		struct place *place = &places->at[i];
		bool lost = place->held && run_is_ready(place->held);
		int status = place->held ? leave(places, place, true) : 0;

		if (lost && !cause)
			cause = status;
	}
	return err == -ESTALE && cause ? explain_loss(cause) : err;
}
